// Package linalg is dense, column-major linear algebra.
package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// Gemm sets c = alpha op(a) op(b) + beta c.
func Gemm(_ *parallel.Pool, opA, opB Op, alpha float64, a, b Matrix, beta float64, c Matrix) {
	k, ta, tb := a.Cols, blas.NoTrans, blas.NoTrans
	if opA {
		k, ta = a.Rows, blas.Trans
	}
	if opB {
		tb = blas.Trans
	}
	if beta == 0 {
		c.Zero()
	}
	for j := range c.Cols {
		kernel.Affine(c.Col(j), c.Col(j), beta, 0)
	}
	if k > 0 && c.Rows > 0 && c.Cols > 0 {
		gonum.Implementation{}.Dgemm(tb, ta, c.Cols, c.Rows, k, alpha, b.Data, b.Stride, a.Data, a.Stride, 1, c.Data, c.Stride)
	}
}

// Gemv sets y = alpha op(a) x + beta y.
func Gemv(op Op, alpha float64, a Matrix, x []float64, beta float64, y []float64) {
	Gemm(nil, op, Plain, alpha, a, View(len(x), 1, x), beta, View(len(y), 1, y))
}

// Gram sets the lower triangle of c to that of a'a.
func Gram(pool *parallel.Pool, a, c Matrix) { Gemm(pool, Transposed, Plain, 1, a, a, 0, c) }

// Cholesky is the factorisation L L'.
type Cholesky struct{ l Matrix }

// Factor overwrites the lower triangle of a with L.
func (c *Cholesky) Factor(_ *parallel.Pool, a Matrix) bool {
	c.l = a
	for j := range a.Cols {
		col := a.Col(j)[j:]
		for k := range j {
			kernel.Axpy(col, -a.At(j, k), a.Col(k)[j:])
		}
		if !(col[0] > 0) {
			return false
		}
		kernel.Affine(col, col, 1/math.Sqrt(col[0]), 0)
	}
	return true
}

// Solve overwrites b with the solution.
func (c *Cholesky) Solve(_ *parallel.Pool, b Matrix) {
	for j := range b.Cols {
		x := b.Col(j)
		for i := range x {
			x[i] /= c.l.At(i, i)
			kernel.Axpy(x[i+1:], -x[i], c.l.Col(i)[i+1:])
		}
		for i := len(x) - 1; i >= 0; i-- {
			x[i] = (x[i] - kernel.Dot(x[i+1:], c.l.Col(i)[i+1:])) / c.l.At(i, i)
		}
	}
}

// LogDet returns the logarithm of the determinant.
func (c *Cholesky) LogDet() (sum float64) {
	for i := range c.l.Rows {
		sum += 2 * math.Log(c.l.At(i, i))
	}
	return sum
}

// Inverse writes the inverse to dst.
func (c *Cholesky) Inverse(pool *parallel.Pool, dst Matrix) {
	dst.Zero()
	for i := range dst.Rows {
		dst.Set(i, i, 1)
	}
	c.Solve(pool, dst)
}

// Whiten overwrites b with b L^-T.
func (c *Cholesky) Whiten(_ *parallel.Pool, b Matrix) {
	for j := range b.Cols {
		for k := range j {
			kernel.Axpy(b.Col(j), -c.l.At(j, k), b.Col(k))
		}
		kernel.Affine(b.Col(j), b.Col(j), 1/c.l.At(j, j), 0)
	}
}

// LeastSquares is a reusable workspace.
type LeastSquares struct{}

// Solve minimises |a x - b|² + ridge |x|².
func (*LeastSquares) Solve(_ *parallel.Pool, a, b Matrix, ridge float64, x Matrix) (rank int) {
	x.Zero()
	if a.Rows == 0 || a.Cols == 0 || b.Cols == 0 {
		return 0
	}
	da, db := mat.NewDense(a.Rows+a.Cols, a.Cols, nil), mat.NewDense(a.Rows+a.Cols, b.Cols, nil)
	for j := range a.Cols {
		da.Set(a.Rows+j, j, math.Sqrt(ridge))
		for i, v := range a.Col(j) {
			da.Set(i, j, v)
		}
	}
	for j := range b.Cols {
		for i, v := range b.Col(j) {
			db.Set(i, j, v)
		}
	}
	var svd mat.SVD
	if !svd.Factorize(da, mat.SVDThin) || svd.Rank(1e-15) == 0 {
		return 0
	}
	var dx mat.Dense
	svd.SolveTo(&dx, db, svd.Rank(1e-15))
	for j := range x.Cols {
		mat.Col(x.Col(j), j, &dx)
	}
	return svd.Rank(1e-15)
}
