package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pounet/pounet/internal/atomicfile"
)

// The file is this line, the SHA-256 of the rest, and its contents as a gob.
const magic = "pounet checkpoint\n"

type contents struct {
	Origin Origin
	Steps  map[string][]byte
}

// An Origin is what a run's steps depend on, each in a form that can be compared.
type Origin struct {
	Program, Data, Settings string
}

// A Refusal says why a file cannot be resumed from.
type Refusal struct{ Path, Cause string }

func (r Refusal) Error() string {
	return fmt.Sprintf("cannot resume from %s: %s; start afresh, or delete it", r.Path, r.Cause)
}

func (s *shelf) write() error {
	for key, value := range s.fresh {
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
			return err
		}
		s.encoded[key] = encoded.Bytes()
	}
	clear(s.fresh)
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(contents{s.Origin(), s.encoded}); err != nil {
		return err
	}
	return atomicfile.Write(s.Path, func(w io.Writer) error {
		if _, err := fmt.Fprintf(w, "%s%s", magic, sha256.Sum256(body.Bytes())); err != nil {
			return err
		}
		_, err := body.WriteTo(w)
		return err
	})
}

// Resume fills the book from its file, if there is one. If the fault is in the
// contents, the error is a [Refusal].
func (b *Book) Resume() error {
	file, err := os.ReadFile(b.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	rest, isCheckpoint := bytes.CutPrefix(file, []byte(magic))
	if !isCheckpoint {
		return Refusal{b.Path, "it is not a pounet checkpoint"}
	}
	checksum, body := rest[:min(len(rest), sha256.Size)], rest[min(len(rest), sha256.Size):]
	saved := contents{Steps: b.encoded}
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], checksum) || gob.NewDecoder(bytes.NewReader(body)).Decode(&saved) != nil {
		return Refusal{b.Path, "it is damaged"}
	}
	switch now := b.Origin(); {
	case saved.Origin.Program != now.Program:
		return Refusal{b.Path, "it was made by another version of pounet"}
	case saved.Origin.Data != now.Data:
		return Refusal{b.Path, "it was made from other data, or another problem"}
	case saved.Origin.Settings != now.Settings:
		return Refusal{b.Path, fmt.Sprintf("it was made with other settings: %s then, and %s now", saved.Origin.Settings, now.Settings)}
	}
	return nil
}
