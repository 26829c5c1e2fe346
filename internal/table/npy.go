package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"golang.org/x/text/encoding/charmap"
)

// An array is an .npy file whose header has been read.
type array struct {
	name     string // its key in an .npz file
	shape    []int
	fortran  bool
	fields   []field // one with no name, unless it is an array of records
	itemSize int
	data     *io.SectionReader
}

// A field is one value in each of an array's items.
type field struct {
	name, dtype  string
	kind         byte
	offset, size int
}

func (f *file) openNpy(stored *io.SectionReader, options Options) error {
	a, err := openArray(stored)
	if err != nil {
		return err
	}
	columns, err := a.columns(options.Decimal)
	if err != nil {
		return err
	}
	return f.gatherArrays(columns, a.shape[0], options)
}

func (f *file) gatherArrays(columns []series, rows int, options Options) error {
	return f.gather(columns, rows, func(s span) (lo, hi int64) { return s.of(int64(rows)) }, options.Pool)
}

func openArray(stored *io.SectionReader) (*array, error) {
	start := make([]byte, len(npyMagic)+6) // the version, and the length of the header
	if _, err := io.ReadFull(stored, start); err != nil {
		return nil, damaged("NumPy", err)
	}
	// Version 3 differs from 2 only in that its names are UTF-8, and not Latin-1.
	version := &start[len(npyMagic)]
	unicode := *version == 3
	if unicode {
		*version = 2
	}
	if *version == 2 && int64(binary.LittleEndian.Uint32(start[len(npyMagic)+2:])) > min(stored.Size(), maxLine) {
		return nil, damaged("NumPy", errors.New("the header is too long"))
	}
	decoder, err := npy.NewReader(io.MultiReader(bytes.NewReader(start), stored))
	if err != nil {
		return nil, damaged("NumPy", err)
	}
	offset, _ := stored.Seek(0, io.SeekCurrent) // which cannot fail
	header := decoder.Header.Descr
	a := &array{shape: header.Shape, fortran: header.Fortran, data: io.NewSectionReader(stored, offset, stored.Size()-offset)}
	if !unicode {
		if header.Type, err = charmap.ISO8859_1.NewDecoder().String(header.Type); err != nil {
			return nil, err
		}
	}
	if err := a.findFields(header.Type); err != nil {
		return a, err
	}
	size := float64(a.itemSize)
	for _, n := range a.shape {
		size *= float64(n)
	}
	if size > float64(a.data.Size()) || slices.ContainsFunc(a.shape, func(n int) bool { return n < 0 }) {
		return nil, damaged("NumPy", fmt.Errorf("the shape %s needs %.0f bytes, and there are %d", a.describeShape(), size, a.data.Size()))
	}
	a.data = io.NewSectionReader(a.data, 0, int64(size))
	return a, nil
}

var (
	plainType  = regexp.MustCompile(`^'[<>|=]?([a-zA-Z])(\d{1,6})(\[\w+\])?'$`)
	firstField = regexp.MustCompile(`^\(('[^']*'|"[^"]*"), ('[^']*')\)(, |$)`)

	errPickled = errors.New("the array holds pickled Python objects, which are not read; save it with dtype=float")
)

// findFields reads a dtype: '<f8', say, or [('T', '<f8'), ('phase', '<U6')].
func (a *array) findFields(dtype string) error {
	rest, records := strings.CutPrefix(strings.TrimSuffix(dtype, "]"), "[")
	if !records {
		return a.addField("", dtype)
	}
	for rest != "" {
		m := firstField.FindStringSubmatch(rest)
		if m == nil {
			return fmt.Errorf("the dtype %s has fields with parts; save one value in each field", excerpt(dtype))
		}
		if err := a.addField(m[1][1:len(m[1])-1], m[2]); err != nil {
			return err
		}
		rest = rest[len(m[0]):]
	}
	a.fields = slices.DeleteFunc(a.fields, func(f field) bool { return f.name == "" }) // padding
	return checkColumns(len(a.fields))
}

func (a *array) addField(name, dtype string) error {
	m := plainType.FindStringSubmatch(dtype)
	if strings.HasPrefix(dtype, "'|O") {
		return errPickled
	} else if m == nil {
		return fmt.Errorf("the dtype %s is not known", excerpt(dtype))
	}
	f := field{name: name, dtype: dtype, kind: m[1][0], offset: a.itemSize}
	if f.size, _ = strconv.Atoi(m[2]); f.kind == 'U' {
		f.size *= 4
	}
	if f.size == 0 {
		return fmt.Errorf("the dtype %s holds nothing", dtype)
	}
	if f.kind == 'c' || f.kind == 'f' && f.size > 8 {
		return fmt.Errorf("the dtype %s is complex or longer than float64; save it as float64, with real and imaginary parts in separate columns", dtype)
	}
	if strings.IndexByte("biuf", f.kind) >= 0 && (!slices.Contains([]int{1, 2, 4, 8}, f.size) || f.kind == 'f' && f.size == 1) {
		return fmt.Errorf("the dtype %s is not known", excerpt(dtype))
	}
	a.fields, a.itemSize = append(a.fields, f), a.itemSize+f.size
	return nil
}

func (a *array) describeShape() string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(a.shape), "[]"), " ", ", ") + ")"
}

// columns returns the columns of a vector, a matrix or a vector of records.
func (a *array) columns(decimal byte) ([]series, error) {
	records := a.fields[0].name != ""
	if len(a.shape) == 0 || len(a.shape) > 2 || records && len(a.shape) > 1 {
		return nil, fmt.Errorf("an array of shape %s is no table; reshape it to have a row for each sample", a.describeShape())
	}
	rows, width := a.shape[0], 1
	if len(a.shape) == 2 {
		width = a.shape[1]
	}
	if err := checkColumns(width); err != nil {
		return nil, err
	}
	var names []string
	for c := range width {
		for _, f := range a.fields {
			name := cmp.Or(f.name, a.name)
			if width > 1 && name != "" {
				name += strconv.Itoa(c + 1)
			}
			names = append(names, name)
		}
	}
	if !a.fortran || width == 1 {
		return []series{a.series(names, 0, decimal)}, nil
	}
	columns := make([]series, width)
	for c := range columns {
		columns[c] = a.series(names[c:c+1], c*rows, decimal)
	}
	return columns, nil
}

// series returns the named columns, which are stored row by row from an item on.
func (a *array) series(names []string, firstItem int, decimal byte) series {
	rowSize := len(names) / len(a.fields) * a.itemSize
	return series{names, func(b *block, column int) error {
		space := byteSpace.Get().(*[]byte)
		defer byteSpace.Put(space)
		lo, hi := b.rowsAt()
		for row, step := lo, max(1, chunkSize/rowSize); row < hi; row += step {
			*space = resized(*space, min(step, hi-row)*rowSize)
			if n, err := a.data.ReadAt(*space, int64(firstItem)*int64(a.itemSize)+int64(row)*int64(rowSize)); n < len(*space) {
				return damaged("NumPy", err)
			}
			for c := range names {
				f := a.fields[c%len(a.fields)]
				cells := items{(*space)[c/len(a.fields)*a.itemSize+f.offset:], rowSize, len(*space) / rowSize}
				f.decode(b, column+c, row-lo, cells, decimal)
			}
		}
		return nil
	}}
}
