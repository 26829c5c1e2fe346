package table

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// openNpz sets the arrays of an .npz file side by side.
func (f *file) openNpz(stored *io.SectionReader, archive *zip.Reader, options Options) error {
	arrays, err := f.openArrays(stored, archive, options.Arrays)
	if err != nil {
		return err
	}
	columns, err := unravelMesh(arrays, options.Decimal)
	if columns != nil {
		f.notef("the arrays are a mesh of shape %s, so each is one column", arrays[0].describeShape())
		return f.gatherArrays(columns, arrays[0].items(), options)
	}
	if err == nil {
		columns, err = sideBySide(arrays, options.Decimal)
	}
	if err != nil {
		return err
	}
	return f.gatherArrays(columns, arrays[0].shape[0], options)
}

// unpack returns a member of an archive, once it has passed its checksum.
func (f *file) unpack(stored *io.SectionReader, member *zip.File) (contents *io.SectionReader, err error) {
	err = readMember(member, func(r io.Reader) error {
		if member.Method != zip.Store {
			contents, err = f.spool.add(r)
			return err
		}
		size, readErr := io.Copy(io.Discard, r)
		offset, offsetErr := member.DataOffset()
		contents = io.NewSectionReader(stored, offset, size)
		return cmp.Or(readErr, offsetErr)
	})
	return contents, err
}

var positionalKey = regexp.MustCompile(`^arr_\d+$`)

// openArrays opens the arrays with the given keys or, with none, all but single values.
func (f *file) openArrays(stored *io.SectionReader, archive *zip.Reader, wanted []string) ([]*array, error) {
	var keys []string
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		if key, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			keys, members[key] = append(keys, key), member
		}
	}
	chosen := wanted
	if wanted == nil {
		chosen = keys
	}
	var arrays []*array
	for _, key := range chosen {
		if members[key] == nil {
			return nil, fmt.Errorf("--arrays: there is no array %s; the file has %s", excerpt(key), excerpts(keys))
		}
		contents, err := f.unpack(stored, members[key])
		if err != nil {
			return nil, err
		}
		a, err := openArray(contents)
		if wanted == nil && a != nil && len(a.shape) == 0 {
			f.notef("skipped the single value %s", excerpt(key))
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("array %s: %w", excerpt(key), err)
		}
		a.name, arrays = key, append(arrays, a)
	}
	if len(arrays) == 0 {
		return nil, errors.New("there is no table: each array is a single value")
	}
	return arrays, nil
}

func sideBySide(arrays []*array, decimal byte) ([]series, error) {
	var all []series
	var shapes []string
	vectors, square, ragged := 0, false, false
	for _, a := range arrays {
		columns, err := a.columns(decimal)
		if err != nil {
			return nil, fmt.Errorf("array %s: %w", excerpt(a.name), err)
		}
		if positionalKey.MatchString(a.name) && a.fields[0].name == "" {
			for _, s := range columns {
				clear(s.names)
			}
		}
		if len(a.shape) == 1 {
			vectors++
		}
		square = square || len(a.shape) == 2 && a.shape[0] == a.shape[1] && a.shape[0] > 1
		ragged = ragged || a.shape[0] != arrays[0].shape[0]
		all, shapes = append(all, columns...), append(shapes, excerpt(a.name)+" "+a.describeShape())
	}
	// Two vectors and a square matrix are more likely axes and values than rows.
	if ragged || square && vectors >= 2 {
		return nil, fmt.Errorf("the arrays %s do not have one row for each sample; choose some with --arrays or, "+
			"if they are a grid, save its axes as numpy.meshgrid gives them", strings.Join(shapes, ", "))
	}
	return all, nil
}

// unravelMesh returns a column for each array if they are what numpy.meshgrid
// gives, with values at its nodes. If not, it returns none.
func unravelMesh(arrays []*array, decimal byte) ([]series, error) {
	shape := arrays[0].shape
	if len(shape) < 2 || len(arrays) < len(shape) || slices.Min(shape) < 2 ||
		slices.ContainsFunc(arrays, func(a *array) bool { return !slices.Equal(a.shape, shape) || a.fields[0].name != "" }) {
		return nil, nil
	}
	var columns []series
	mesh := false
	for _, a := range arrays {
		flat, err := a.inRowOrder()
		if err != nil {
			return nil, err
		}
		s := flat.series([]string{positionalKey.ReplaceAllString(a.name, "")}, 0, decimal)
		if columns = append(columns, s); !mesh {
			// Each row of a mesh's last coordinate is the same.
			if mesh, err = repeats(s, a.items(), shape[len(shape)-1]); err != nil {
				return nil, err
			}
		}
	}
	if !mesh {
		return nil, nil
	}
	return columns, nil
}

// repeats reports whether one column of an array is its first values over and over.
func repeats(s series, rows, period int) (bool, error) {
	var b block
	var first []float64
	size := period * max(1, chunkSize/8/period)
	for lo := 0; lo < rows; lo += size {
		for b.reset(1, min(size, rows-lo)); len(b.lines) < b.stride; {
			b.lines = append(b.lines, lo+len(b.lines)+1)
		}
		if err := s.read(&b, 0); err != nil {
			return false, err
		}
		if lo == 0 {
			first = slices.Clone(b.values[:period])
		}
		for values := range slices.Chunk(b.values, period) {
			if !slices.Equal(values, first) {
				return false, nil
			}
		}
	}
	return true, nil
}

func (a *array) items() int { return int(a.data.Size() / int64(a.itemSize)) }

// inRowOrder returns the array in C's order, which is in memory if it was in Fortran's.
func (a *array) inRowOrder() (*array, error) {
	if !a.fortran {
		return a, nil
	}
	stored := make([]byte, a.data.Size())
	if n, err := a.data.ReadAt(stored, 0); n < len(stored) {
		return nil, damaged("NumPy", err)
	}
	sorted := make([]byte, 0, len(stored))
	for i := range a.items() {
		place := 0
		for _, n := range slices.Backward(a.shape) {
			place, i = place*n+i%n, i/n
		}
		sorted = append(sorted, stored[place*a.itemSize:][:a.itemSize]...)
	}
	flat := *a
	flat.fortran, flat.data = false, sectionOf(sorted)
	return &flat, nil
}
