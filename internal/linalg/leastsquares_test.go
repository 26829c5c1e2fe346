package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/parallel"
)

// solvedBySVD returns the shortest solution, given the rank.
func solvedBySVD(a, b Matrix, ridge float64, rank int) Matrix {
	if rank == 0 {
		return New(a.Cols, b.Cols)
	}
	tall, sides := New(a.Rows+a.Cols, a.Cols), New(a.Rows+a.Cols, b.Cols)
	tall.rows(0, a.Rows).CopyFrom(a)
	tall.rows(a.Rows, tall.Rows).setDiagonal(math.Sqrt(ridge))
	sides.rows(0, a.Rows).CopyFrom(b)
	var svd mat.SVD
	var x mat.Dense
	svd.Factorize(toGonum(Plain, tall), mat.SVDThin) //nolint:misspell // gonum's name
	svd.SolveTo(&x, toGonum(Plain, sides), rank)
	return fromGonum(&x)
}

func solvedAtAnyThreadCount(t *testing.T, s *LeastSquares, a, b Matrix, ridge float64) (x Matrix, rank int) {
	t.Helper()
	junk := paddedNormal(rand.New(rand.NewPCG(0, 0)), a.Cols, b.Cols)
	x = atAnyThreadCount(t, junk, func(pool *parallel.Pool, x Matrix) { rank = s.Solve(pool, a, b, ridge, x) })
	return x, rank
}

func TestLeastSquaresMatchesTheSVD(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	var s LeastSquares
	for _, c := range []struct{ rows, cols, rank int }{
		{0, 0, 0}, {0, 3, 0}, {3, 0, 0}, {5, 4, 0}, {1, 1, 1}, {1, 6, 1}, {20, 50, 20}, {20, 50, 7},
		{30, 30, 30}, {2000, 4, 4}, {2000, 48, 48}, {3001, 25, 24}, {500, 130, 70},
	} {
		a := gonumProduct(Plain, Plain, paddedNormal(rng, c.rows, c.rank), paddedNormal(rng, c.rank, c.cols))
		b := paddedNormal(rng, c.rows, 1+rng.IntN(30))
		for _, ridge := range []float64{0, 0.3} {
			if ridge > 0 {
				c.rank = c.cols
			}
			x, rank := solvedAtAnyThreadCount(t, &s, a, b, ridge)
			if rank != c.rank {
				t.Errorf("%v, ridge %v: rank %d", c, ridge, rank)
			}
			requireWithin(t, 1e-9, fmt.Sprint(c, ridge), x, solvedBySVD(a, b, ridge, c.rank))
		}
	}
}

func TestLeastSquaresSharesAmongRepeatedColumnsAtAnyScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	for _, rows := range []int{2, 37, 1900, 50000} {
		for _, size := range []float64{1e-290, 0.1, 1e290} {
			a, b := New(rows, 5), New(rows, 1)
			for i := range rows {
				v := size * rng.NormFloat64()
				for j, entry := range []float64{size, v, 0, size, v} {
					a.Set(i, j, entry)
				}
				b.Set(i, 0, 2*size+4*v)
			}
			x, rank := solvedAtAnyThreadCount(t, new(LeastSquares), a, b, 0)
			if rank != 2 {
				t.Errorf("%d rows of size %v: rank %d, want 2", rows, size, rank)
			}
			requireWithin(t, 1e-12, "x", x, View(5, 1, []float64{1, 2, 0, 1, 2}))
		}
	}
}

// Wide Gaussians have singular values that fall smoothly through round-off, as overlapping parts do.
func TestLeastSquaresReachesRoundOffWithNoGapInTheSpectrum(t *testing.T) {
	a, b := New(1001, 120), New(1001, 1)
	for i := range a.Rows {
		s := float64(i) / 1000
		b.Set(i, 0, math.Sin(2*math.Pi*s))
		for j := range a.Cols {
			d := s - float64(j)/60 + 0.5
			a.Set(i, j, math.Exp(-20*d*d))
		}
	}
	x, rank := solvedAtAnyThreadCount(t, new(LeastSquares), a, b, 0)
	requireWithin(t, 1e-13, "a x", gonumProduct(Plain, Plain, a, x), b)
	length := func(m Matrix) float64 { return mat.Norm(toGonum(Plain, m), 2) }
	if got, shortest := length(x), length(solvedBySVD(a, b, 0, rank)); got > 1.2*shortest {
		t.Errorf("|x| = %v, where the SVD's is %v", got, shortest)
	}

	noisy := paddedNormal(rand.New(rand.NewPCG(1, 1)), a.Rows, 1)
	x, _ = solvedAtAnyThreadCount(t, new(LeastSquares), a, noisy, 0)
	before := length(noisy)
	if Gemm(nil, Plain, Plain, -1, a, x, 1, noisy); length(noisy) >= before {
		t.Errorf("fitting noise of length %v leaves %v", before, length(noisy))
	}
}

func TestLeastSquaresSeesSingularityBehindALargeDiagonal(t *testing.T) {
	const n = 80
	a := New(n, n)
	for j := range n {
		for i := range j {
			a.Set(i, j, -1)
		}
		a.Set(j, j, 1)
	}
	b := paddedNormal(rand.New(rand.NewPCG(9, 9)), n, 1)
	x, _ := solvedAtAnyThreadCount(t, new(LeastSquares), a, b, 0)
	requireWithin(t, 1e-10, "x", x, solvedBySVD(a, b, 0, n-1))
}

func TestLeastSquaresPassesOnWhatIsNotFinite(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	for _, v := range []float64{math.NaN(), math.Inf(1)} {
		a, x := paddedNormal(rng, 40, 5), New(5, 1)
		a.Set(17, 3, v)
		if rank := new(LeastSquares).Solve(nil, a, paddedNormal(rng, 40, 1), 0, x); rank != 0 || !math.IsNaN(x.At(0, 0)) {
			t.Errorf("with %v in a: rank %d, x = %v", v, rank, x.Data)
		}
	}
}
