package linalg

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// minimumNorm solves a rank-deficient problem by a complete orthogonal decomposition.
//
// QR with column pivoting stops when all that is left is noise, which gives
// S P'x = c, with S wide and of full rank. With S' = Z [U; 0] from a second QR,
// the shortest solution is P'x = Z [U'^-1 c; 0].
type minimumNorm struct {
	columns                 []pivotColumn
	qr                      QR
	vector, weights, sStore buffer
}

// Of a column that depends exactly on others, QR leaves up to residue times the
// usual noise. Yet where the pivots fall smoothly, those that small still hold a
// digit of the solution. So one is dropped only if it is a cliff below the one before.
const residue, cliff = 32, 1000

type pivotColumn struct {
	index int // before pivoting
	// The squared norm below the finished rows: now, and when last summed afresh.
	left, summed float64
}

// solve overwrites [R c], sets x and returns the rank.
func (m *minimumNorm) solve(rc Matrix, noise float64, x Matrix) int {
	n := x.Rows
	rank := m.pivot(rc, n, noise)
	s := m.sStore.matrix(n, rank)
	s.transposeFrom(rc.Slice(0, rank, 0, n))
	m.qr.Factor(nil, s)
	x.Zero()
	x.rows(0, rank).CopyFrom(rc.Slice(0, rank, n, rc.Cols))
	for j := range x.Cols {
		solveUpper(Transposed, m.qr.R(), x.Col(j)[:rank])
	}
	m.qr.Apply(nil, Plain, x)
	pivoted := m.vector.words(n)
	for j := range x.Cols {
		copy(pivoted, x.Col(j))
		for i, column := range m.columns {
			x.Set(column.index, j, pivoted[i])
		}
	}
	return rank
}

// pivot eliminates among the first n columns of a, longest first, and returns how many were above noise.
func (m *minimumNorm) pivot(a Matrix, n int, noise float64) int {
	m.columns = slices.Grow(m.columns[:0], n)
	for j := range n {
		norm := kernel.Dot(a.Col(j), a.Col(j))
		m.columns = append(m.columns, pivotColumn{index: j, left: norm, summed: norm})
	}
	v := m.vector.words(a.Rows)
	previous := 0.0
	for k := range a.Rows {
		best := m.longest(k)
		size := math.Sqrt(m.columns[best].left)
		if size <= noise || size <= min(residue*noise, previous/cliff) {
			return k
		}
		previous = size
		copy(v, a.Col(best))
		copy(a.Col(best), a.Col(k))
		m.columns[k], m.columns[best] = m.columns[best], m.columns[k]
		col := a.Col(k)
		copy(col[:k], v)
		clear(col[k:])
		beta, tau := reflector(v, k)
		col[k] = beta

		top := k &^ (lineWords - 1) // v is zero above k, so starting higher only aligns the vectors
		rest, w := a.Slice(top, a.Rows, k+1, a.Cols), m.weights.words(a.Cols-k-1)
		Gemv(Transposed, tau, rest, v[top:], 0, w)
		Gemm(nil, Plain, Plain, -1, View(rest.Rows, 1, v[top:]), View(1, len(w), w), 1, rest)
		m.shorten(a, k)
	}
	return a.Rows
}

// longest returns the column from k on that has the most left.
func (m *minimumNorm) longest(k int) int {
	best, most := k, m.columns[k].left
	for j := k + 1; j < len(m.columns); j++ {
		if left := m.columns[j].left; left > most {
			best, most = j, left
		}
	}
	return best
}

// shorten takes row k out of the norms, and sums afresh those that have lost half their digits.
func (m *minimumNorm) shorten(a Matrix, k int) {
	const halfTheDigits = 0x1p-26
	for j := k + 1; j < len(m.columns); j++ {
		c, entry := &m.columns[j], a.Data[j*a.Stride+k]
		if c.left -= entry * entry; c.left < halfTheDigits*c.summed {
			below := a.Col(j)[k+1:]
			c.left = kernel.Dot(below, below)
			c.summed = c.left
		}
	}
}
