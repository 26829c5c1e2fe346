package train

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// A dampedSolver minimises |A c - y|² + Σ λ_j c_j², by one QR in place of
//
//	[ A   y ]
//	[ √λ  0 ]
//
// Overlapping parts make A singular to working precision, with no gap in its
// singular values. Cutting it off at a numerical rank loses over a digit of the
// fit. A floor under λ at the size of round-off does not, and needs no pivoting.
type dampedSolver struct {
	// design is A. The caller fills it before each solve.
	design linalg.Matrix
	whole  linalg.Matrix
	qr     linalg.QR
}

func newDampedSolver(rows, unknowns, outputs int) *dampedSolver {
	// An odd number of cache lines in a column aligns them all, and spreads them over the cache's sets.
	lines := (rows+unknowns+7)/8 | 1
	whole := linalg.New(8*lines, unknowns+outputs)
	return &dampedSolver{design: whole.Slice(0, rows, 0, unknowns), whole: whole}
}

// solve sets c. The penalties λ repeat from part to part.
func (s *dampedSolver) solve(pool *parallel.Pool, y linalg.Matrix, penalties []float64, c linalg.Matrix) {
	rows, n := s.design.Rows, s.design.Cols
	s.whole.Slice(0, rows, n, s.whole.Cols).CopyFrom(y)
	s.whole.Slice(rows, s.whole.Rows, 0, s.whole.Cols).Zero()
	// The parts share the rows out, so a column is about √(rows/parts) long.
	roundOff := 0x1p-54 * math.Sqrt(float64(rows*len(penalties))/float64(n))
	for j := range n {
		s.whole.Set(rows+j, j, max(roundOff, math.Sqrt(penalties[j%len(penalties)])))
	}
	s.qr.Factor(pool, s.whole)
	r := s.qr.R()
	for output := range c.Cols {
		x := c.Col(output)
		copy(x, r.Col(n+output))
		for j := n - 1; j >= 0; j-- {
			x[j] /= r.At(j, j)
			kernel.Axpy(x[:j], -x[j], r.Col(j))
		}
	}
}
