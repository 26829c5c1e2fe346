package linalg

import (
	"context"
	"math"
	"sync"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// LeastSquares solves linear least-squares problems, and keeps its storage
// between them. The zero value is ready.
//
// QR reduces [a b] to a triangle [R c; 0 d], where the row d holds the lengths of
// the residuals. A tall problem is first cut into bands of rows, each reduced on
// its own while it is in the cache; their triangles, stacked on the ridge's rows,
// are reduced again. Only if R is then nearly singular does it pay for pivoting.
type LeastSquares struct {
	last            reducer
	triangle, probe buffer
	deficient       minimumNorm
}

// Solve sets x to minimise |a x - b|² + ridge |x|², column by column, and returns
// the numerical rank. Directions in which a is no more than the round-off of its
// largest column are left out of x. Columns are not scaled: that would make the
// coefficients of tiny columns huge. If a is not finite, x is NaN and the rank 0.
func (s *LeastSquares) Solve(pool *parallel.Pool, a, b Matrix, ridge float64, x Matrix) (rank int) {
	n := a.Cols
	mustMatch(b.Rows == a.Rows && x.Rows == n && x.Cols == b.Cols)
	triangle := s.reduce(pool, a, b, ridge)
	height := triangle.Rows - 1
	r, c := triangle.Slice(0, height, 0, n), triangle.Slice(0, height, n, triangle.Cols)
	largest := largestEntry(r)
	switch {
	case largest == 0:
		x.Zero()
		return 0
	case math.IsNaN(largest) || math.IsInf(largest, 0):
		x.scale(math.NaN())
		return 0
	}
	// Scaling by a power of two is exact, and keeps the squares that follow in range.
	triangle.scale(math.Ldexp(1, -max(math.Ilogb(largest), -1022)))
	noise := roundOff(r)
	if r.Rows < n || !s.clearlyRegular(r, noise) {
		return s.deficient.solve(triangle, noise, x)
	}
	x.CopyFrom(c)
	for j := range x.Cols {
		solveUpper(Plain, r, x.Col(j))
	}
	return n
}

// A reducer is the storage for one QR of a copy.
type reducer struct {
	qr    QR
	store buffer
}

var reducers = sync.Pool{New: func() any { return new(reducer) }}

// beside returns a copy of [a b], whose columns are aligned.
func (r *reducer) beside(a, b Matrix) Matrix {
	both := r.store.matrix(a.Rows, a.Cols+b.Cols)
	both.Columns(0, a.Cols).CopyFrom(a)
	both.Columns(a.Cols, both.Cols).CopyFrom(b)
	return both
}

// reduce overwrites [a b], and sets dst to [R c; 0 d]. It has a row more than R.
func (r *reducer) reduce(pool *parallel.Pool, dst, both Matrix, sides int) {
	height := dst.Rows - 1
	r.qr.factor(context.Background(), pool, both, height)
	dst.rows(0, height).CopyFrom(r.qr.R())
	dst.rows(height, dst.Rows).Zero()
	for j := both.Cols - sides; j < both.Cols && height < both.Rows; j++ {
		length, _ := reflector(both.Col(j), height)
		dst.Set(height, j, length)
	}
}

// bandCount returns the number of bands for a problem. Each is far taller than
// wide, so that the second reduction costs little.
func bandCount(rows, cols int) int {
	const leastRows, leastRatio = 960, 8
	return max(1, rows/max(leastRows, leastRatio*cols))
}

func (s *LeastSquares) reduce(pool *parallel.Pool, a, b Matrix, ridge float64) Matrix {
	var both Matrix
	if bands := bandCount(a.Rows, a.Cols); bands == 1 && ridge == 0 {
		both = s.last.beside(a, b)
	} else {
		both = s.stack(pool, a, b, ridge, bands)
	}
	triangle := s.triangle.matrix(min(both.Rows, a.Cols)+1, both.Cols)
	s.last.reduce(pool, triangle, both, b.Cols)
	return triangle
}

// stack returns the triangles of the bands, above the rows of the ridge.
func (s *LeastSquares) stack(pool *parallel.Pool, a, b Matrix, ridge float64, bands int) Matrix {
	height, ridgeRows := min(a.Rows, a.Cols)+1, 0
	if ridge != 0 {
		ridgeRows = a.Cols
	}
	stack := s.last.store.matrix(bands*height+ridgeRows, a.Cols+b.Cols)
	stack.rows(bands*height, stack.Rows).setDiagonal(math.Sqrt(ridge))
	if a.Rows*a.Cols*a.Cols < parallelWork/2 {
		pool = nil
	}
	pool.For(bands, func(i int) {
		band, _ := reducers.Get().(*reducer)
		defer reducers.Put(band)
		lo, hi := i*a.Rows/bands, (i+1)*a.Rows/bands
		band.reduce(pool, stack.rows(i*height, (i+1)*height), band.beside(a.rows(lo, hi), b.rows(lo, hi)), b.Cols)
	})
	return stack
}

// largestEntry returns the greatest magnitude in the upper triangle, or NaN if there is one.
func largestEntry(r Matrix) float64 {
	// The bits of magnitudes sort as the numbers do, with NaN last.
	var largest uint64
	for j := range r.Cols {
		for _, v := range r.Col(j)[:min(j+1, r.Rows)] {
			largest = max(largest, math.Float64bits(v)<<1)
		}
	}
	return math.Float64frombits(largest >> 1)
}

// roundOff returns the size below which a pivot is surely noise.
func roundOff(r Matrix) float64 {
	const epsilon = 0x1p-52
	longest := 0.0
	for j := range r.Cols {
		longest = max(longest, kernel.Dot(r.Col(j), r.Col(j)))
	}
	return 2 * epsilon * math.Sqrt(longest)
}

// clearlyRegular reports whether R's least singular value is well above noise.
// A large diagonal does not show that, so it takes a step of inverse iteration
// from signs chosen for growth, as LINPACK does.
func (s *LeastSquares) clearlyRegular(r Matrix, noise float64) bool {
	const margin = 100 * doubtful // the estimate can be too high
	y := s.probe.words(r.Cols)
	for j := range y {
		known := kernel.Dot(y[:j], r.Col(j))
		y[j] = -(known + math.Copysign(1, known)) / r.At(j, j)
	}
	before := kernel.Dot(y, y)
	solveUpper(Plain, r, y)
	return math.Sqrt(before/kernel.Dot(y, y)) > margin*noise
}
