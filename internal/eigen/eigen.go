// Package eigen finds the largest eigenvalues of a real operator, by a block Krylov method with thick restarts.
//
// It keeps an orthonormal basis V and its image AV. The eigenpairs (θ, s) of VᵀAV give the Ritz pairs (θ, Vs), and the
// residuals AVs - θVs of those that have not converged extend the basis. That spans what Arnoldi's method would
// (Morgan, 1996), but it can start from many good guesses. A block finds a repeated eigenvalue as often as it has columns.
package eigen

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// An Operator sets each column of dst to the image of that of src.
type Operator func(dst, src linalg.Matrix)

// A Pair is an eigenvalue and its vector, which has length 1.
type Pair struct {
	Value complex128
	// Im is nil for a real value.
	Re, Im []float64
	// Residual is the length of Ax - θx, over |θ|.
	Residual float64
}

// Settings steer a search.
type Settings struct {
	// Count is how many pairs must reach the Tolerance. Guards more must roughly converge after those, to show that none lies between.
	Count, Guards int
	Tolerance     float64
	// Steps bounds how often the basis grows.
	Steps int
}

const (
	// rough is the residual of a guard. One that starts at random cannot get so far while a larger eigenvalue is missing.
	rough = 1e-3
	// Room is how many times the start's columns the basis may have. A restart keeps half of them.
	Room = 4
)

// Largest returns the Count + Guards pairs of the largest modulus, in order, or fewer if the operator has no more.
// The start has at least so many columns, and it is overwritten. It reports whether they converged.
func Largest(ctx context.Context, pool *parallel.Pool, apply Operator, start linalg.Matrix, settings Settings) (pairs []Pair, converged bool) {
	s := search{pool: pool, apply: apply, most: Room * start.Cols}
	s.basis.Reset(start.Rows)
	s.basis.Reserve(s.most)
	s.images, s.projection = linalg.New(start.Rows, s.most), linalg.New(s.most, s.most)
	// A first image is free of what the operator cannot reach.
	block := linalg.New(start.Rows, start.Cols)
	apply(block, start)
	s.room = linalg.New(start.Rows, 2*(settings.Count+settings.Guards+1))
	for step := 0; ; step++ {
		grew := s.extend(block)
		values, coordinates := s.ritz()
		if values == nil {
			return nil, false
		}
		count := whole(values, settings.Count+settings.Guards)
		vectors, residuals := s.residuals(values[:count], coordinates.Columns(0, count))
		pairs = pairUp(values[:count], vectors, residuals)
		open := cloud.Filter(cloud.Count(count), func(k int) bool {
			return pairs[k].Residual > settings.Tolerance && (k < settings.Count || pairs[k].Residual > rough)
		})
		if len(open) == 0 || !grew || step == settings.Steps || ctx.Err() != nil {
			return pairs, len(open) == 0
		}
		block = residuals.Columns(0, len(open))
		for j, k := range open {
			copy(block.Col(j), residuals.Col(k))
		}
		if s.size()+block.Cols > s.most {
			s.restart(coordinates.Columns(0, whole(values, s.most/2)))
		}
	}
}

type search struct {
	pool  *parallel.Pool
	apply Operator
	most  int
	basis linalg.Basis
	// images has AV, and projection VᵀAV.
	images, projection linalg.Matrix
	// room has the latest Ritz vectors and their residuals.
	room linalg.Matrix
}

func (s *search) size() int { return s.basis.Q().Cols }

// extend adds what is new in a block, and reports whether anything was.
func (s *search) extend(block linalg.Matrix) bool {
	old := s.size()
	s.basis.Append(s.pool, block)
	if s.size() == old {
		return false
	}
	s.apply(s.images.Columns(old, s.size()), s.basis.Q().Columns(old, s.size()))
	s.project(old)
	return true
}

// project completes VᵀAV, given its leading rows and columns.
func (s *search) project(old int) {
	v, n := s.basis.Q(), s.size()
	linalg.Gemm(s.pool, linalg.Transposed, linalg.Plain, 1, v, s.images.Columns(old, n), 0, s.projection.Slice(0, n, old, n))
	if old > 0 {
		linalg.Gemm(s.pool, linalg.Transposed, linalg.Plain, 1, v.Columns(old, n), s.images.Columns(0, old), 0, s.projection.Slice(old, n, 0, old))
	}
}

// ritz returns the eigenvalues of the projection, the largest first. A conjugate pair has the real and then the imaginary part of its first vector.
func (s *search) ritz() (values []complex128, coordinates linalg.Matrix) {
	n := s.size()
	h := s.projection.Slice(0, n, 0, n).Clone()
	var found mat.Eigen
	if n == 0 || !kernel.IsFinite(kernel.Sum(h.Data)) || !found.Factorize(mat.NewDense(n, n, h.Data).T(), mat.EigenRight) { //nolint:misspell // gonum's name
		return nil, coordinates
	}
	var vectors mat.CDense
	found.VectorsTo(&vectors)
	all := found.Values(nil)
	order := cloud.Count(n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cmplx.Abs(all[b]), cmplx.Abs(all[a])) })
	for j, k := range order {
		for i := range n {
			if h.Set(i, j, real(vectors.At(i, k))); imag(all[k]) < 0 {
				h.Set(i, j, -imag(vectors.At(i, k)))
			}
		}
	}
	return cloud.Choose(all, order), h
}

// whole returns a count of values that parts no conjugate pair.
func whole(values []complex128, count int) int {
	if count = min(count, len(values)); imag(values[count-1]) > 0 {
		count++
	}
	return count
}

// residuals returns some Ritz vectors and theirs, both laid out as the coordinates are.
func (s *search) residuals(values []complex128, coordinates linalg.Matrix) (vectors, residuals linalg.Matrix) {
	n := len(values)
	vectors, residuals = s.combine(s.room.Columns(0, n), s.basis.Q(), coordinates), s.combine(s.room.Columns(n, 2*n), s.images, coordinates)
	for k, value := range values {
		kernel.Axpy(residuals.Col(k), -real(value), vectors.Col(k))
		if imag(value) != 0 {
			kernel.Axpy(residuals.Col(k), imag(value), vectors.Col(k+int(math.Copysign(1, imag(value)))))
		}
	}
	return vectors, residuals
}

// combine sets some sums of the leading columns, and returns them.
func (s *search) combine(sums, columns, coordinates linalg.Matrix) linalg.Matrix {
	linalg.Gemm(s.pool, linalg.Plain, linalg.Plain, 1, columns.Columns(0, coordinates.Rows), coordinates, 0, sums)
	return sums
}

func pairUp(values []complex128, vectors, residuals linalg.Matrix) (pairs []Pair) {
	square := func(k int) float64 { return kernel.SumSquares(residuals.Col(k)) }
	for k, value := range values {
		p := Pair{Value: value, Re: vectors.Col(k), Residual: math.Sqrt(square(k)) / cmplx.Abs(value)}
		switch {
		case imag(value) > 0:
			p.Im, p.Residual = vectors.Col(k+1), math.Sqrt(square(k)+square(k+1))/cmplx.Abs(value)
		case imag(value) < 0:
			p.Re, p.Im, p.Residual = vectors.Col(k-1), make([]float64, vectors.Rows), pairs[k-1].Residual
			kernel.Axpy(p.Im, -1, vectors.Col(k))
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// restart keeps only the span of some coordinates.
func (s *search) restart(coordinates linalg.Matrix) {
	var span linalg.Basis
	span.Reset(coordinates.Rows)
	span.Append(nil, coordinates)
	vectors := s.combine(linalg.New(s.images.Rows, span.Q().Cols), s.basis.Q(), span.Q())
	images := s.combine(linalg.New(vectors.Rows, vectors.Cols), s.images, span.Q())
	s.basis.Reset(vectors.Rows)
	s.basis.Append(s.pool, vectors.Clone())
	// That may turn the vectors a little, or flip them, and their images must follow.
	turn := linalg.New(vectors.Cols, s.size())
	linalg.Gemm(s.pool, linalg.Transposed, linalg.Plain, 1, vectors, s.basis.Q(), 0, turn)
	s.combine(s.images.Columns(0, s.size()), images, turn)
	s.project(0)
}
