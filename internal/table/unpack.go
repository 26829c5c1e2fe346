package table

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// A compressed file may unpack to freeUnpacked bytes, or to maxRatio times its size.
const (
	freeUnpacked = 1 << 28
	maxRatio     = 100
)

// checkUnpacked refuses a small file that would fill the memory.
func checkUnpacked(packed int64, unpacked float64) error {
	if unpacked > max(freeUnpacked, maxRatio*float64(packed)) {
		return fmt.Errorf("the file unpacks to more than %d MiB and more than %d times its size, which is the limit; "+
			"if it is a real table, save it with no compression", freeUnpacked>>20, maxRatio)
	}
	return nil
}

// A countingReader counts the bytes that pass through it.
type countingReader struct {
	io.Reader
	count int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count += int64(n)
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
	if err != nil && !isSystemError(err) && !errors.Is(err, io.EOF) {
		err = damaged("gzip", err)
	}
	return n, err
}

// openArchive opens one of the formats that are zip files.
func (f *file) openArchive(stored *io.SectionReader, options Options) error {
	archive, err := zip.NewReader(stored, stored.Size())
	if err != nil {
		return damaged("zip", err)
	}
	size := 0.0
	for _, member := range archive.File {
		size += float64(member.UncompressedSize64) // reading fails if it is more
	}
	if err := checkUnpacked(stored.Size(), size); err != nil {
		return err
	}
	has := func(suffix string) bool {
		return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return strings.HasSuffix(member.Name, suffix) })
	}
	switch workbook := has("workbook.xml"); {
	case !workbook && !has(".npy"):
		return errors.New("this zip file is neither an .xlsx workbook nor an .npz file; unpack it or, if it is a spreadsheet, save it as .xlsx")
	case workbook && options.Arrays != nil:
		return errNoArrays
	case workbook:
		return f.openWorkbook(stored, archive, options)
	case options.Sheet != "":
		return errNoSheets
	}
	return f.openNpz(stored, archive, options)
}

// readMember hands a member of an archive to use, which must read to its end, where its checksum is tested.
func readMember(member *zip.File, use func(io.Reader) error) error {
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		err = use(r)
	}
	if err != nil && !isSystemError(err) {
		return damaged("zip", fmt.Errorf("%s: %w", excerpt(member.Name), err))
	}
	return err
}

func unzip(member *zip.File) (contents []byte, err error) {
	err = readMember(member, func(r io.Reader) error {
		contents, err = io.ReadAll(r)
		return err
	})
	return contents, err
}

func isSystemError(err error) bool {
	_, system := errors.AsType[*fs.PathError](err)
	return system
}
