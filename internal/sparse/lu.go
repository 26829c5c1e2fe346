// Package sparse factors complex sparse matrices that share one pattern, as the shifted Jacobians of a time step do.
//
// The pivots are chosen once, and with them the pattern of the factors. Each matrix then costs only its arithmetic.
package sparse

import (
	"math"
	"slices"
	"sync"
)

// An Entry is a place in a matrix. A pattern may list one twice, and its values then add up.
type Entry struct{ Row, Column int }

// An Order is a sequence of pivots, and the pattern of the factors.
type Order struct {
	// rows and columns have those of each pivot.
	rows, columns []int
	// Row k of the factors has the entries from starts[k] to starts[k+1], which lie in the columns of these pivots.
	starts, diagonals []int
	pivots            []int32
	// places has that of each of the matrix's entries, and strengths each pivot's share of its row when it was chosen.
	places    []int
	strengths []float64
}

func size(v complex128) float64 { return math.Abs(real(v)) + math.Abs(imag(v)) }

// A line is a row that is still to be eliminated. Its entries are in no order.
type line struct {
	columns []int
	values  []complex128
	// lower has the columns that have been eliminated from it.
	lower []int
}

// An elimination is what is left of a matrix.
type elimination struct {
	rows []line
	// users has the rows that have had an entry in each column.
	users [][]int
	// places has each column's place in the row in hand, or -1.
	places []int
	// byRow has the matrix's entries in each.
	byRow [][]int32
}

// A tournament finds the first of the shortest rows. Its second half has a key for each row, and each other entry the least of two more.
type tournament []int64

const done = math.MaxInt64

func (t tournament) put(row, length int) { t.set(row, int64(length)<<32|int64(row)) }

func (t tournament) set(row int, key int64) {
	for at := len(t)/2 + row; at > 0 && t[at] != key; at /= 2 {
		t[at] = key
		key = min(key, t[at^1])
	}
}

func (t tournament) has(row int) bool { return t[len(t)/2+row] != done }

func (t tournament) take() (row int) {
	row = int(int32(t[1]))
	t.set(row, done)
	return row
}

// eliminations keeps their memory, as a mesh that follows the solution needs new pivots at every few steps.
var eliminations = sync.Pool{New: func() any { return new(elimination) }}

// resized returns a slice of some length, in the same memory if that is enough. It keeps what that held.
// A mesh that has grown is likely to grow again, so the memory then doubles at least.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], max(n-cap(s), cap(s)))
	}
	return s[:n]
}

// start makes it a whole matrix.
func (e *elimination) start(n int, entries []Entry, values []complex128) {
	e.rows, e.users, e.places, e.byRow = resized(e.rows, n), resized(e.users, n), resized(e.places, n), resized(e.byRow, n)
	for i, r := range e.rows {
		e.rows[i], e.users[i], e.places[i], e.byRow[i] = line{r.columns[:0], r.values[:0], r.lower[:0]}, e.users[i][:0], -1, e.byRow[i][:0]
	}
	for k, entry := range entries {
		e.byRow[entry.Row] = append(e.byRow[entry.Row], int32(k))
	}
	for i, own := range e.byRow {
		for _, k := range own {
			e.add(i, entries[k].Column, values[k])
		}
		e.close(i)
	}
}

// open takes a row in hand, and close puts it down.
func (e *elimination) open(row int) {
	for place, column := range e.rows[row].columns {
		e.places[column] = place
	}
}

func (e *elimination) close(row int) {
	for _, column := range e.rows[row].columns {
		e.places[column] = -1
	}
}

// add adds to an entry of the row in hand.
func (e *elimination) add(row, column int, v complex128) {
	r := &e.rows[row]
	if place := e.places[column]; place >= 0 {
		r.values[place] += v
		return
	}
	e.places[column], e.users[column] = len(r.columns), append(e.users[column], row)
	r.columns, r.values = append(r.columns, column), append(r.values, v)
}

// subtract clears a column of one row, by a multiple of another, given the reciprocal of that one's entry there.
func (e *elimination) subtract(row, pivotRow, column int, inverse complex128) {
	e.open(row)
	r, pivot, place := &e.rows[row], &e.rows[pivotRow], e.places[column]
	multiple := r.values[place] * inverse
	for k, other := range pivot.columns {
		if at := e.places[other]; at >= 0 {
			r.values[at] -= multiple * pivot.values[k]
		} else {
			e.add(row, other, -multiple*pivot.values[k])
		}
	}
	e.close(row)
	last := len(r.columns) - 1
	r.columns[place], r.values[place] = r.columns[last], r.values[last]
	r.columns, r.values, r.lower = r.columns[:last], r.values[:last], append(r.lower, column)
}

func (r *line) at(column int) complex128 {
	if place := slices.Index(r.columns, column); place >= 0 {
		return r.values[place]
	}
	return 0
}

// largest returns the column of the largest entry, or the first of several.
func (r *line) largest() (column int, most float64) {
	column, most = r.columns[0], size(r.values[0])
	for k, v := range r.values {
		if size(v) > most || size(v) == most && r.columns[k] < column {
			column, most = r.columns[k], size(v)
		}
	}
	return column, most
}

// choose eliminates the shortest row first. Its pivot is in the preferred column, unless that is -1, is taken,
// or has cancelled, and else is the largest.
func (o *Order) choose(n int, entries []Entry, values []complex128, preferred []int) {
	const cancelled = 1e-3
	e, pivotOf, own := eliminations.Get().(*elimination), slices.Repeat([]int{-1}, n), make([]float64, n)
	defer eliminations.Put(e)
	e.start(n, entries, values)
	o.rows, o.columns, o.strengths = o.rows[:0], o.columns[:0], o.strengths[:0]
	left := slices.Repeat(tournament{done}, 2*n)
	for i := range n {
		own[i] = size(e.rows[i].at(preferred[i]))
		left.put(i, len(e.rows[i].columns))
	}
	for k := range n {
		i := left.take()
		row := &e.rows[i]
		if len(row.columns) == 0 { // the matrix is singular
			e.add(i, slices.Index(pivotOf, -1), 0)
			e.close(i)
		}
		j, largest := row.largest()
		if size(row.at(preferred[i])) > cancelled*own[i] {
			j = preferred[i]
		}
		pivot := row.at(j)
		o.rows, o.columns, o.strengths = append(o.rows, i), append(o.columns, j), append(o.strengths, size(pivot)/largest)
		pivotOf[j] = k
		inverse := reciprocal(pivot)
		for _, other := range e.users[j] {
			if left.has(other) {
				e.subtract(other, i, j, inverse)
				left.put(other, len(e.rows[other].columns))
			}
		}
	}
	o.layOut(e, pivotOf, entries)
}

// layOut makes the pattern of the factors, from a finished elimination.
func (o *Order) layOut(e *elimination, pivotOf []int, entries []Entry) {
	o.starts, o.diagonals, o.pivots, o.places = append(o.starts[:0], 0), o.diagonals[:0], o.pivots[:0], resized(o.places, len(entries))
	for k, i := range o.rows {
		for _, columns := range [2][]int{e.rows[i].lower, e.rows[i].columns} {
			for _, column := range columns {
				o.pivots = append(o.pivots, int32(pivotOf[column]))
			}
		}
		slices.Sort(o.pivots[o.starts[k]:])
		for at := o.starts[k]; at < len(o.pivots); at++ {
			e.places[o.pivots[at]] = at
		}
		o.diagonals, o.starts = append(o.diagonals, e.places[k]), append(o.starts, len(o.pivots))
		for _, entry := range e.byRow[i] {
			o.places[entry] = e.places[pivotOf[entries[entry].Column]]
		}
	}
}

// Unbounded is less than any quotient by a zero pivot, and more than any other.
const Unbounded = 1e100

// reciprocal is finite even for 0. A singular matrix then leaves an unknown as it is if its row holds, and cannot hide a row that fails.
func reciprocal(v complex128) complex128 {
	if v == 0 {
		return Unbounded * Unbounded
	}
	scale := 1 / size(v)
	re, im := real(v)*scale, imag(v)*scale
	scale /= re*re + im*im
	return complex(re*scale, -im*scale)
}

// Factors are L and U, with the reciprocals of the pivots on the diagonal. They are not safe for concurrent use.
type Factors struct {
	*Order
	values, work []complex128
}

// Factor reuses the receiver's memory. It reports whether the order still suits these values.
func (f *Factors) Factor(o *Order, values []complex128) (suits bool) {
	// A pivot that has lost this share of its strength could cost half of the digits.
	const weakened = 1e-8
	f.Order, f.values, f.work = o, resized(f.values, len(o.pivots)), resized(f.work, len(o.rows))
	clear(f.values)
	for k, place := range o.places {
		f.values[place] += values[k]
	}
	suits = true
	for k, diagonal := range o.diagonals {
		start, end, work := o.starts[k], o.starts[k+1], f.work
		for at := start; at < end; at++ {
			work[o.pivots[at]] = f.values[at]
		}
		for at := start; at < diagonal; at++ {
			earlier := o.pivots[at]
			first, last := o.diagonals[earlier], o.starts[earlier+1]
			multiple := work[earlier] * f.values[first]
			f.values[at] = multiple
			upper := f.values[first+1 : last]
			for u, column := range o.pivots[first+1 : last] {
				work[column] -= multiple * upper[u]
			}
		}
		largest := 0.0
		for at := diagonal; at < end; at++ {
			if f.values[at] = work[o.pivots[at]]; size(f.values[at]) > largest {
				largest = size(f.values[at])
			}
		}
		suits = suits && size(work[k]) >= weakened*o.strengths[k]*largest
		f.values[diagonal] = reciprocal(work[k])
	}
	return suits
}

// Divide overwrites a vector with the matrix's inverse times it. If the matrix is real, im may be nil.
func (f *Factors) Divide(re, im []float64) {
	x := f.work
	reduce := func(v complex128, from, to int) complex128 {
		values := f.values[from:to]
		for at, column := range f.pivots[from:to] {
			v -= values[at] * x[column]
		}
		return v
	}
	for k, row := range f.rows {
		x[k] = reduce(entry(re, im, row), f.starts[k], f.diagonals[k])
	}
	for k, diagonal := range slices.Backward(f.diagonals) {
		x[k] = reduce(x[k], diagonal+1, f.starts[k+1]) * f.values[diagonal]
		set(re, im, f.columns[k], x[k])
	}
}

func entry(re, im []float64, i int) complex128 {
	if im == nil {
		return complex(re[i], 0)
	}
	return complex(re[i], im[i])
}

func set(re, im []float64, i int, v complex128) {
	if re[i] = real(v); im != nil {
		im[i] = imag(v)
	}
}
