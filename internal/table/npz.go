package table

import (
	"archive/zip"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// readNpz sets the arrays of an .npz file side by side.
func (t *Table) readNpz(archive *zip.Reader, options Options) error {
	arrays, err := t.openArrays(archive, options.Arrays)
	if err != nil {
		return err
	}
	columns, err := unravelMesh(arrays, options.Decimal)
	if columns != nil {
		t.notef("the arrays are a mesh of shape %s, so each is one column", arrays[0].describeShape())
	} else if err == nil {
		columns, err = sideBySide(arrays, options.Decimal)
	}
	if err != nil {
		return err
	}
	return t.gather(columns, options.Pool)
}

var positionalKey = regexp.MustCompile(`^arr_\d+$`)

// openArrays opens the arrays with the given keys or, with none, all but single values.
func (t *Table) openArrays(archive *zip.Reader, wanted []string) ([]*array, error) {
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
		file, err := unzip(members[key])
		if err != nil {
			return nil, err
		}
		a, err := openArray(file)
		if wanted == nil && a != nil && len(a.shape) == 0 {
			t.notef("skipped the single value %s", excerpt(key))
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
			for c := range columns {
				columns[c].name = ""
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
	for _, a := range arrays {
		s, err := a.decode(a.fields[0], len(a.data)/a.itemSize, a.item, decimal)
		if err != nil {
			return nil, err
		}
		if positionalKey.MatchString(s.name) {
			s.name = ""
		}
		columns = append(columns, s)
	}
	// Each row of a mesh's last coordinate is the same.
	last := shape[len(shape)-1]
	if !slices.ContainsFunc(columns, func(s series) bool { return slices.Equal(s.values[last:], s.values[:len(s.values)-last]) }) {
		return nil, nil
	}
	return columns, nil
}

// item finds where the array keeps the item that is i-th in C's order.
func (a *array) item(i int) int {
	if !a.fortran {
		return i
	}
	place := 0
	for _, n := range slices.Backward(a.shape) {
		place, i = place*n+i%n, i/n
	}
	return place
}
