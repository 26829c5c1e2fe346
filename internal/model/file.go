package model

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
)

// The file is a line of header and a packed JSON document; docs/model-file.md describes both.
// In version 1 the document was plain.
const (
	formatVersion = 2
	magic         = "pounet model"
	headerFormat  = magic + " %d %d %x\n" // version, length and SHA-256 of the rest
	longestHeader = 256
	largestFile   = 1 << 31
)

// A FormatError says why a file is not a model that this version can read.
type FormatError string

func (e FormatError) Error() string { return string(e) }

// ErrNotModel is the error for a file of some other kind.
const ErrNotModel = FormatError("not a pounet model file")

// ErrMisdescribed is for the caller of [Read], which alone understands the description.
const ErrMisdescribed = FormatError("the model file is damaged: its description does not suit its function")

type document struct {
	About any    `json:"about"`
	Model *Model `json:"model"`
}

// Write writes a model, and the caller's description of it.
func Write(w io.Writer, m *Model, about any) error {
	body, err := json.Marshal(document{about, m})
	if err != nil {
		return err
	}
	if len(body) > largestFile {
		return fmt.Errorf("the model takes %d bytes, and the limit is %d", len(body), int64(largestFile))
	}
	body = pack(body)
	if _, err := fmt.Fprintf(w, headerFormat, formatVersion, len(body), sha256.Sum256(body)); err != nil {
		return err
	}
	_, err = w.Write(body)
	return err
}

// FileSize returns how many bytes Write would write, or more than any file has if it would fail.
func FileSize(m *Model, about any) int {
	var file bytes.Buffer
	if Write(&file, m, about) != nil {
		return math.MaxInt32
	}
	return file.Len()
}

// Read reads what Write wrote, and fills about. If the fault is in the contents,
// the error is a [FormatError].
func Read(r io.Reader, about any) (*Model, error) {
	bulk := newLifted()
	body, err := readDocument(r, bulk)
	if err != nil {
		return nil, err
	}
	doc := document{about, new(Model)}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&doc); err == nil && doc.Model == nil {
		err = errors.New("it holds no model")
	}
	if err == nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		err = errors.New("text follows the model")
	}
	if err == nil {
		bulk.putBack(reflect.ValueOf(doc.Model))
		err = doc.Model.Check()
	}
	if err != nil {
		return nil, FormatError("the model file is damaged: " + err.Error())
	}
	return doc.Model, nil
}

// StartsAsModel reports whether a file is meant as a model, whether or not it is whole.
func StartsAsModel(r io.Reader) bool {
	start := make([]byte, len(magic))
	_, err := io.ReadFull(r, start)
	return err == nil && string(start) == magic
}

// readDocument returns the JSON of a model file of any version, less the polynomials that go to bulk.
func readDocument(file io.Reader, bulk *lifted) ([]byte, error) {
	r := bufio.NewReaderSize(file, longestHeader)
	header, err := r.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, err
	}
	if !bytes.HasPrefix(header, []byte(magic)) {
		return nil, ErrNotModel
	}
	var (
		version, length int64
		checksum        []byte
	)
	_, err = fmt.Sscanf(string(header), headerFormat, &version, &length, &checksum)
	if version > formatVersion {
		return nil, FormatError(fmt.Sprintf("the model file has format %d, from a newer pounet; this one reads up to %d, so upgrade it", version, formatVersion))
	}
	if err != nil || version < 1 || length > largestFile {
		return nil, FormatError("the model file is damaged: its first line is malformed")
	}
	body, err := io.ReadAll(io.LimitReader(r, length+1))
	if err != nil {
		return nil, err
	}
	if int64(len(body)) < length {
		return nil, FormatError(fmt.Sprintf("the model file is damaged: it ends after %d of %d bytes", len(body), length))
	}
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], checksum) {
		return nil, FormatError("the model file is damaged: its checksum does not match")
	}
	if version == 1 {
		return body, nil
	}
	if body, err = unpack(body, bulk); err != nil {
		return nil, FormatError("the model file is damaged: " + err.Error())
	}
	return body, nil
}

// GobEncode lets a node be part of a checkpoint, as the model file's JSON.
func (n Node) GobEncode() ([]byte, error) { return json.Marshal(n) }

// GobDecode is the inverse of GobEncode.
func (n *Node) GobDecode(encoded []byte) error { return json.Unmarshal(encoded, n) }
