package space

import (
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Table is the values of a box basis at a rule's points, as a matrix that can be multiplied with.
//
// If the rule is a tensor product, the matrix is never formed. A polynomial is then summed over one axis
// at a time (Orszag, 1980), in about pᵈ⁺¹ operations and not p²ᵈ.
type Table struct {
	basis *Basis
	// dense is the matrix itself, unless factors has one for each axis: its points by its degrees.
	dense   linalg.Matrix
	factors [3]linalg.Matrix
	// many has the points, if the matrix would be too large for the cache. It is then formed a chunk at a time, whenever it is used.
	many linalg.Matrix
}

// chunk is the points whose table fits in the cache, at the usual degrees.
const chunk = 256

// eachChunk visits the table of each chunk of some points, with the range of its rows.
func (b *Basis) eachChunk(arena *jet.Arena, points linalg.Matrix, visit func(table linalg.Matrix, lo, hi int)) {
	for lo := 0; lo < points.Rows; lo += chunk {
		mark, hi := arena.Mark(), min(lo+chunk, points.Rows)
		visit(b.Tabulate(arena, points.Slice(lo, hi, 0, points.Cols), nil, nil), lo, hi)
		arena.Release(mark)
	}
}

// At returns the table for a rule, in the arena.
func (b *Basis) At(arena *jet.Arena, rule geom.Rule) Table {
	if !b.separates(rule) {
		return b.atPoints(arena, rule.Points)
	}
	t := Table{basis: b}
	for axis := range rule.Counts {
		t.factors[axis] = legendre(arena, nodesOf(arena, rule, axis), b.Box.Low[axis], b.Box.High[axis], b.Degree, 0)
	}
	return t
}

// Within returns the table for those of a rule's points that are in a box, and their rows. If there are none, the table is of no use.
func (b *Basis) Within(arena *jet.Arena, rule geom.Rule, box geom.Box) (t Table, rows []int32) {
	if rows = arena.Indices(rule.Points.Rows)[:0]; !b.separates(rule) {
		for i := range rule.Weights {
			if box.Holds(rule.Points, i) {
				rows = append(rows, int32(i))
			}
		}
		points := Matrix(arena, len(rows), rule.Points.Cols)
		for axis := range points.Cols {
			from, to := rule.Points.Col(axis), points.Col(axis)
			for i, row := range rows {
				to[i] = from[row]
			}
		}
		return b.atPoints(arena, points), rows
	}
	t, rows = Table{basis: b}, append(rows, 0)
	stride := 1
	for axis, count := range rule.Counts {
		nodes := nodesOf(arena, rule, axis)
		lo, _ := slices.BinarySearch(nodes, box.Low[axis])
		hi, _ := slices.BinarySearch(nodes, box.High[axis])
		if lo == hi {
			return t, nil
		}
		before := rows
		rows = rows[:len(rows)*(hi-lo)]
		for node := hi - 1; node >= lo; node-- { // the first of those overwrite the rows that they come from
			for i, row := range before {
				rows[(node-lo)*len(before)+i] = row + int32(node*stride)
			}
		}
		t.factors[axis], stride = legendre(arena, nodes[lo:hi], b.Box.Low[axis], b.Box.High[axis], b.Degree, 0), stride*count
	}
	return t, rows
}

func (b *Basis) separates(rule geom.Rule) bool { return len(rule.Counts) > 1 && b.Axes == nil }

func (b *Basis) atPoints(arena *jet.Arena, points linalg.Matrix) Table {
	if points.Rows > 4*chunk || points.Rows == 0 {
		return Table{basis: b, many: points}
	}
	return Table{basis: b, dense: b.Tabulate(arena, points, nil, nil)}
}

// nodesOf returns a tensor rule's places on an axis, which rise.
func nodesOf(arena *jet.Arena, rule geom.Rule, axis int) []float64 {
	nodes, column, stride := arena.Floats(rule.Counts[axis]), rule.Points.Col(axis), 1
	for _, count := range rule.Counts[:axis] {
		stride *= count
	}
	for i := range nodes {
		nodes[i] = column[i*stride]
	}
	return nodes
}

// Evaluate sets each column of values to those of the polynomial with a column of coefficients.
func (t Table) Evaluate(arena *jet.Arena, values, coefficients linalg.Matrix) {
	if t.dense.Cols > 0 {
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, t.dense, coefficients, 0, values)
		return
	}
	if t.many.Cols > 0 {
		t.basis.eachChunk(arena, t.many, func(table linalg.Matrix, lo, hi int) {
			linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, table, coefficients, 0, values.Slice(lo, hi, 0, values.Cols))
		})
		return
	}
	defer arena.Release(arena.Mark())
	places, factors, size := t.layout(arena)
	tensor := Matrix(arena, coefficients.Cols, size)
	clear(tensor.Data)
	for j := range coefficients.Cols {
		for term, c := range coefficients.Col(j) {
			tensor.Data[int(places[term])*tensor.Rows+j] += factors[term] * c
		}
	}
	// Each product sums over the last index, and puts the new one first. So the polynomials' index ends up last.
	data := tensor.Data
	for axis := len(t.basis.below) - 1; axis >= 0; axis-- {
		if factor := t.factors[axis]; factor.Rows > 1 {
			next := Matrix(arena, factor.Rows, len(data)/factor.Cols)
			linalg.Gemm(nil, linalg.Plain, linalg.Transposed, 1, factor, linalg.View(next.Cols, factor.Cols, data), 0, next)
			data = next.Data
		}
	}
	values.CopyFrom(linalg.View(values.Rows, values.Cols, data))
}

// Integrate adds to each column of moments the sums of a column of values times each polynomial.
func (t Table) Integrate(arena *jet.Arena, moments, values linalg.Matrix) {
	if t.dense.Cols > 0 {
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, t.dense, values, 1, moments)
		return
	}
	if t.many.Cols > 0 {
		t.basis.eachChunk(arena, t.many, func(table linalg.Matrix, lo, hi int) {
			linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, table, values.Slice(lo, hi, 0, values.Cols), 1, moments)
		})
		return
	}
	defer arena.Release(arena.Mark())
	data := values.Data
	for _, factor := range t.factors {
		if factor.Rows > 1 {
			rest := len(data) / factor.Rows
			turned, next := Matrix(arena, rest, factor.Rows), Matrix(arena, rest, factor.Cols)
			kernel.Transpose(turned.Data, data, rest, factor.Rows, factor.Rows, rest)
			linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, turned, factor, 0, next)
			data = next.Data
		}
	}
	places, factors, _ := t.layout(arena)
	for j := range moments.Cols {
		column := moments.Col(j)
		for term := range column {
			column[term] += factors[term] * data[int(places[term])*moments.Cols+j]
		}
	}
}

// layout returns each term's place in a tensor of coefficients, and that tensor's size. An axis with one
// point has no index there: its polynomials' values at the point are the factors.
func (t Table) layout(arena *jet.Arena) (places []int32, factors []float64, size int) {
	terms := t.basis.terms
	places, factors, size = arena.Indices(len(terms)), arena.Floats(len(terms)), 1
	clear(places)
	for term := range factors {
		factors[term] = 1
	}
	for axis, powers := range t.basis.powers {
		if factor := t.factors[axis]; factor.Rows == 1 {
			for term, power := range powers {
				factors[term] *= factor.Data[power]
			}
		} else {
			for term, power := range powers {
				places[term] += power * int32(size)
			}
			size *= factor.Cols
		}
	}
	return places, factors, size
}
