package linalg

import "github.com/pounet/pounet/internal/kernel"

// minimumNorm solves a rank-deficient problem by a complete orthogonal decomposition.
//
// QR with column pivoting stops when all that is left is noise, which gives
// S P'x = c, with S wide and of full rank. With S' = Z [U; 0] from a second QR,
// the shortest solution is P'x = Z [U'^-1 c; 0].
type minimumNorm struct {
	pivoted        pivotedQR
	qr             QR
	vector, sStore buffer
}

// solve overwrites [R c; 0 d], sets x and returns the rank.
func (m *minimumNorm) solve(rc Matrix, noise float64, x Matrix) int {
	n := x.Rows
	rank, possible := m.pivoted.factor(rc, n, noise)
	for j := n; j < rc.Cols; j++ {
		rank = usefulRank(rc.Col(j), rank, possible)
	}
	s := m.sStore.matrix(n, rank)
	s.transposeFrom(rc.Slice(0, rank, 0, n))
	m.qr.Factor(nil, s)
	x.Zero()
	x.rows(0, rank).CopyFrom(rc.Slice(0, rank, n, rc.Cols))
	for j := range x.Cols {
		solveUpper(Transposed, m.qr.R(), x.Col(j)[:rank])
	}
	m.qr.Apply(nil, Plain, x)
	shuffled := m.vector.words(n)
	for j := range x.Cols {
		copy(shuffled, x.Col(j))
		for i, column := range m.pivoted.columns {
			x.Set(column.index, j, shuffled[i])
		}
	}
	return rank
}

// usefulRank returns the least rank in [lo, hi] that leaves at most twice the
// squared residual that hi does. At rank k the residual is c[k:].
func usefulRank(c []float64, lo, hi int) int {
	least := kernel.Dot(c[hi:], c[hi:])
	for lo < hi && kernel.Dot(c[lo:hi], c[lo:hi]) > least {
		lo++
	}
	return lo
}
