package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pounet/pounet/internal/parallel"
)

// Limits on a table; docs/tables.md states them.
const (
	maxColumns = 10_000
	maxLine    = 1 << 20
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options steer reading. The zero value works everything out, on one thread.
type Options struct {
	// Decimal is the decimal mark, '.' or ',', or 0 to tell it from the file.
	Decimal byte
	// Sheet is the name, or the number from 1, of a workbook's sheet.
	Sheet string
	// Arrays names the arrays of an .npz file to set side by side.
	Arrays []string
	Pool   *parallel.Pool

	separator separator // if it is known
}

// How the formats other than text begin.
const (
	gzipMagic    = "\x1f\x8b"
	npyMagic     = "\x93NUMPY"
	parquetMagic = "PAR1"
	zipMagic     = "PK\x03\x04"
	oleMagic     = "\xd0\xcf\x11\xe0"
)

// ReadFile reads a table as text, .npy, .npz, Parquet or .xlsx, any of which may
// be gzipped. The contents tell the format. Its errors name the file.
func ReadFile(path string, options Options) (*Table, error) {
	if path == Stdin {
		return read(os.Stdin, "standard input", options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, path, options)
}

func read(r io.Reader, name string, options Options) (*Table, error) {
	t := &Table{Name: name}
	if err := t.readAny(bufio.NewReaderSize(r, 1<<16), options); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	return t, nil
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic)) // the next read repeats any error
	return string(start) == magic
}

func (t *Table) readAny(r *bufio.Reader, options Options) (err error) {
	if startsWith(r, gzipMagic) {
		if r, err = gunzip(r); err != nil {
			return err
		}
	}
	switch {
	case startsWith(r, zipMagic):
		return readWhole(r, "zip", options, t.readArchive)
	case startsWith(r, oleMagic):
		return errors.New("this is an .xls workbook, or one with a password; save it as .xlsx, with none")
	case options.Sheet != "":
		return errNoSheets
	case options.Arrays != nil:
		return errNoArrays
	case startsWith(r, npyMagic):
		return readWhole(r, "NumPy", options, t.readNpy)
	case startsWith(r, parquetMagic+"\x15"): // a page or the footer follows, where a CSV header might not
		return readWhole(r, "Parquet", options, t.readParquet)
	}
	return t.readText(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), options)
}

var (
	errNoSheets = errors.New("--sheet is for workbooks, and this is not one")
	errNoArrays = errors.New("--arrays is for .npz files, and this is not one")
)

// readWhole hands all of a file to the reader of a binary format.
func readWhole(r io.Reader, format string, options Options, reader func([]byte, Options) error) (err error) {
	var file bytes.Buffer
	if _, err := file.ReadFrom(r); err != nil {
		return err
	}
	defer blameFile(format, &err)
	return reader(file.Bytes(), options)
}

// blameFile, when deferred, turns a panic into an error: the formats' libraries
// trust the sizes and offsets that they read.
func blameFile(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(format, fmt.Errorf("%v", cause))
	}
}

func damaged(format string, cause error) error {
	return fmt.Errorf("the %s file is damaged or cut short: %w", format, cause)
}

func (t *Table) readText(text io.Reader, options Options) error {
	batches := &batcher{source: text, line: 1}
	chunks, err := batches.next()
	if err != nil {
		return err
	}
	l, err := findLayout(sampleOf(chunks), options)
	if err != nil {
		return err
	}
	t.Columns, t.Notes = nameColumns(l.names, l.width), append(t.Notes, l.notes...)
	t.headerLine, t.commented, t.title = l.line, l.commented, l.title
	body := body{table: t, layout: l}
	for len(chunks) > 0 {
		parsed := make([]parsedChunk, len(chunks))
		options.Pool.For(len(chunks), func(i int) { parsed[i] = l.parseRows(chunks[i]) })
		for _, p := range parsed {
			if err := body.add(p); err != nil {
				return err
			}
		}
		if chunks, err = batches.next(); err != nil {
			return err
		}
	}
	return body.finish()
}
