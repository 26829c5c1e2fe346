package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
)

// A compressed file may unpack to freeUnpacked bytes, or to maxRatio times its size.
const (
	freeUnpacked = 1 << 28
	maxRatio     = 100
)

// checkUnpacked refuses a small file that would fill the memory.
func checkUnpacked(packed int, unpacked float64) error {
	if unpacked > max(freeUnpacked, maxRatio*float64(packed)) {
		return fmt.Errorf("the file unpacks to more than %d MiB and more than %d times its size, which is the limit; "+
			"if it is a real table, save it with no compression", freeUnpacked>>20, maxRatio)
	}
	return nil
}

// A countingReader counts the bytes that pass through it.
type countingReader struct {
	io.Reader
	count int
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += n
	return n, err
}

// A gzipReader holds a stream to the limit on unpacking, and explains its errors.
type gzipReader struct {
	packed, unpacked countingReader
}

func gunzip(r io.Reader) (*bufio.Reader, error) {
	g := &gzipReader{packed: countingReader{Reader: r}}
	unzipped, err := gzip.NewReader(&g.packed)
	if err != nil {
		return nil, damaged("gzip", err)
	}
	g.unpacked.Reader = unzipped
	return bufio.NewReaderSize(g, 1<<16), nil
}

func (g *gzipReader) Read(p []byte) (int, error) {
	if err := checkUnpacked(g.packed.count, float64(g.unpacked.count)); err != nil {
		return 0, err
	}
	n, err := g.unpacked.Read(p)
	if _, system := errors.AsType[*fs.PathError](err); err != nil && !system && !errors.Is(err, io.EOF) {
		err = damaged("gzip", err)
	}
	return n, err
}

// readArchive reads one of the formats that are zip files.
func (t *Table) readArchive(file []byte, options Options) error {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return damaged("zip", err)
	}
	size := 0.0
	for _, member := range archive.File {
		size += float64(member.UncompressedSize64) // reading fails if it is more
	}
	if err := checkUnpacked(len(file), size); err != nil {
		return err
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(f.Name, suffix) })
	}
	switch workbook := has("workbook.xml"); {
	case !workbook && !has(".npy"):
		return errors.New("this zip file is neither an .xlsx workbook nor an .npz file; unpack it or, if it is a spreadsheet, save it as .xlsx")
	case workbook && options.Arrays != nil:
		return errNoArrays
	case workbook:
		return t.readWorkbook(file, archive, options)
	case options.Sheet != "":
		return errNoSheets
	}
	return t.readNpz(archive, options)
}

// unzip returns a member of an archive, once it has passed its checksum.
func unzip(member *zip.File) ([]byte, error) {
	contents := bytes.NewBuffer(make([]byte, 0, member.UncompressedSize64+bytes.MinRead))
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		_, err = contents.ReadFrom(r)
	}
	if err != nil {
		return nil, damaged("zip", fmt.Errorf("%s: %w", excerpt(member.Name), err))
	}
	return contents.Bytes(), nil
}
