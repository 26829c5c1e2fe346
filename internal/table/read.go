package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"

	"github.com/pounet/pounet/internal/parallel"
)

// Limits on a table; docs/tables.md states them.
const (
	maxColumns = 10_000
	maxLine    = 1 << 20
	headCells  = 1 << 19 // what is read of a stream before its columns get their roles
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
	usual     notation  // for a file whose own cells do not show theirs
}

// How the formats other than text begin.
const (
	gzipMagic    = "\x1f\x8b"
	npyMagic     = "\x93NUMPY"
	parquetMagic = "PAR1"
	zipMagic     = "PK\x03\x04"
	oleMagic     = "\xd0\xcf\x11\xe0"
)

// ReadFile reads all of a table into memory. It is text, .npy, .npz, Parquet or
// .xlsx, any of which may be gzipped. The contents tell the format. Its errors name the file.
func ReadFile(path string, options Options) (*Table, error) {
	f, err := open(path, options)
	if err != nil {
		return nil, err
	}
	return f.readAll()
}

func (f *file) readAll() (*Table, error) {
	defer f.close()
	if err := f.keep(math.MaxInt); err != nil {
		return nil, err
	}
	f.Notes = withComments(f.Notes, f.comments)
	return &f.Table, nil
}

// A file is an open table. Its Table sums up the rows that have been read.
type file struct {
	Table
	// rowsOf is the format's reader, for one use.
	rowsOf func(span) iter.Seq2[*block, error]
	length int   // the number of rows, if the format tells it, or else unknown
	text   *text // nil for the typed formats

	pull    func() (*block, error, bool)
	spool   spool
	cleanup []func()
}

// open reads as much of a file as shows its columns.
func open(path string, options Options) (*file, error) {
	if path == Stdin {
		return openReader(os.Stdin, nil, nameOf(path), options)
	}
	disk, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var stored *io.SectionReader
	if info, err := disk.Stat(); err == nil && info.Mode().IsRegular() {
		stored = io.NewSectionReader(disk, 0, info.Size())
	}
	f, err := openReader(disk, stored, path, options)
	if err != nil {
		disk.Close()
		return nil, err
	}
	f.cleanup = append(f.cleanup, func() { disk.Close() })
	return f, nil
}

// openReader opens a stream. Stored has the same bytes, if they can be read in any order.
func openReader(r io.Reader, stored *io.SectionReader, name string, options Options) (*file, error) {
	f := &file{Table: Table{Name: name}, length: unknown}
	if err := f.openAny(bufio.NewReader(r), stored, options); err != nil {
		f.close()
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return f, nil
}

// openHead opens a file, and keeps its first rows.
func openHead(path string, options Options) (*file, error) {
	f, err := open(path, options)
	if err != nil {
		return nil, err
	}
	if err := f.keep(headCells); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) close() {
	for _, undo := range f.cleanup {
		undo()
	}
	f.cleanup = nil
	f.spool.close()
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic)) // the next read repeats any error
	return string(start) == magic
}

func (f *file) openAny(r *bufio.Reader, stored *io.SectionReader, options Options) (err error) {
	if startsWith(r, gzipMagic) {
		if r, err = gunzip(r); err != nil {
			return err
		}
		stored = nil
	}
	var format string
	var opener func(*io.SectionReader, Options) error
	switch {
	case startsWith(r, zipMagic):
		format, opener = "zip", f.openArchive
	case startsWith(r, oleMagic):
		return errors.New("this is an .xls workbook, or one with a password; save it as .xlsx, with none")
	case options.Sheet != "":
		return errNoSheets
	case options.Arrays != nil:
		return errNoArrays
	case startsWith(r, npyMagic):
		format, opener = "NumPy", f.openNpy
	case startsWith(r, parquetMagic+"\x15"): // a page or the footer follows, where a CSV header might not
		format, opener = "Parquet", f.openParquet
	default:
		return f.openText(r, stored, options)
	}
	if stored == nil {
		if stored, err = f.spool.add(r); err != nil {
			return err
		}
	}
	defer blameFile(format, &err)
	return opener(stored, options)
}

var (
	errNoSheets = errors.New("--sheet is for workbooks, and this is not one")
	errNoArrays = errors.New("--arrays is for .npz files, and this is not one")
)

// start sets the file to read the rows of a span.
func (f *file) start(s span) {
	var stop func()
	f.pull, stop = iter.Pull2(f.rowsOf(s))
	f.cleanup = append([]func(){stop}, f.cleanup...)
}

// next returns a block that is valid until the next call, or nil at the end.
func (f *file) next() (*block, error) {
	b, err, ok := f.pull()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	if f.partial = ok; ok {
		f.add(b)
	}
	return b, nil
}

// keep reads the file from its start into the table, until that has more than so many cells.
func (f *file) keep(cells int) error {
	f.start(whole)
	for f.Rows() <= cells/len(f.Columns) {
		b, err := f.next()
		if b == nil {
			return err
		}
		f.blocks = append(f.blocks, b.kept())
	}
	return nil
}

// rest yields the blocks that were kept, which it lets go, and then those not yet read.
func (f *file) rest(yield func(*block, error) bool) {
	kept := f.blocks
	f.blocks = nil
	for _, b := range kept {
		if !yield(b, nil) {
			return
		}
	}
	for {
		if b, err := f.next(); b == nil && err == nil || !yield(b, err) || err != nil {
			return
		}
	}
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
