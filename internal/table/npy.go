package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"
	"golang.org/x/text/encoding/charmap"
)

// An array is an .npy file whose header has been read.
type array struct {
	name     string // its key in an .npz file
	shape    []int
	fortran  bool
	fields   []field // one with no name, unless it is an array of records
	itemSize int
	data     []byte

	decoder *npy.Reader
	source  *bytes.Reader // the decoder's
}

// A field is one value in each of an array's items.
type field struct {
	name, dtype  string
	kind         byte
	offset, size int
}

func (t *Table) readNpy(file []byte, options Options) error {
	a, err := openArray(file)
	if err != nil {
		return err
	}
	columns, err := a.columns(options.Decimal)
	if err != nil {
		return err
	}
	return t.gather(columns, options.Pool)
}

func openArray(file []byte) (*array, error) {
	// Version 3 differs from 2 only in that its names are UTF-8, and not Latin-1.
	unicode := bytes.HasPrefix(file, []byte(npyMagic+"\x03"))
	if unicode {
		file[len(npyMagic)] = 2
	}
	source := bytes.NewReader(file)
	decoder, err := npy.NewReader(source)
	if err != nil {
		return nil, damaged("NumPy", err)
	}
	header := decoder.Header.Descr
	a := &array{shape: header.Shape, fortran: header.Fortran, data: file[len(file)-source.Len():], decoder: decoder, source: source}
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
	if size > float64(len(a.data)) || slices.ContainsFunc(a.shape, func(n int) bool { return n < 0 }) {
		return nil, damaged("NumPy", fmt.Errorf("the shape %s needs %.0f bytes, and there are %d", a.describeShape(), size, len(a.data)))
	}
	a.data = a.data[:int(size)]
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
	var columns []series
	for c := range width {
		first, step := c, width
		if a.fortran {
			first, step = c*rows, 1
		}
		for _, f := range a.fields {
			s, err := a.decode(f, rows, func(row int) int { return first + row*step }, decimal)
			if err != nil {
				return nil, err
			}
			if width > 1 && a.name != "" {
				s.name += strconv.Itoa(c + 1)
			}
			columns = append(columns, s)
		}
	}
	return columns, nil
}

// decode makes a column of one field of the items item(0) to item(rows-1).
func (a *array) decode(f field, rows int, item func(row int) int, decimal byte) (series, error) {
	s := series{name: f.name}
	if f.name == "" {
		s.name = a.name
	}
	if !strings.ContainsRune("biufSU", rune(f.kind)) {
		return opaque(s.name, "dtype "+strings.Trim(f.dtype, "'"), rows), nil
	}
	packed := make([]byte, 0, rows*f.size)
	for row := range rows {
		packed = append(packed, a.data[item(row)*a.itemSize+f.offset:][:f.size]...)
	}
	a.source.Reset(packed)
	a.decoder.Header.Descr.Type, a.decoder.Header.Descr.Shape = f.dtype, []int{rows}
	var decoded npy.Array
	if err := a.decoder.Read(&decoded); err != nil && !errors.Is(err, io.EOF) {
		return s, damaged("NumPy", err)
	}
	if texts, ok := decoded.Data().([]string); ok {
		for _, text := range texts {
			s.addText([]byte(strings.Trim(text, "\x00 ")), decimal)
		}
		return s, nil
	}
	s.values = widenAny(decoded.Data())
	return s, nil
}

func widenAny(data any) []float64 {
	switch data := data.(type) {
	case []bool:
		return convert(data, indicator)
	case []float16.Num:
		return convert(data, func(v float16.Num) float64 { return half(v.Uint16()) })
	case []int8:
		return widen(data)
	case []int16:
		return widen(data)
	case []int32:
		return widen(data)
	case []int64:
		return widen(data)
	case []uint8:
		return widen(data)
	case []uint16:
		return widen(data)
	case []uint32:
		return widen(data)
	case []uint64:
		return widen(data)
	case []float32:
		return widen(data)
	}
	return data.([]float64)
}

func widen[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32](data []T) []float64 {
	return convert(data, func(v T) float64 { return float64(v) })
}

func convert[T any](data []T, value func(T) float64) []float64 {
	values := make([]float64, len(data))
	for i, v := range data {
		values[i] = value(v)
	}
	return values
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
