package linalg

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// Wide fronts cost several times less by Cholesky's method on AᵀA than by QR,
// and give the same R but for round-off. That round-off grows with the square of
// the condition number, so the solution is then corrected from the rows
// themselves. If that does not converge fast, all is factored again by QR.
const (
	widestQR = 64
	// mostCorrection is the largest first correction, beside the solution, that is trusted.
	mostCorrection = 1e-2
	// A correction of lastCorrection leaves far less, and it takes at most mostCorrections to get there.
	lastCorrection, mostCorrections = 1e-7, 5
)

// factorNormal factors a front from its children's products, and says whether it could.
// Products lie on and below the diagonal, with the right side as the last row.
func (s *SparseQR) factorNormal(f *front) bool {
	n, width := f.ownSize, f.ownSize+f.borderSize
	for _, child := range f.children {
		if !child.normal {
			s.multiplyLeft(child)
		}
		defer func() {
			child.release()
			child.products, child.release = Matrix{}, nil
		}()
	}
	s.zero(&f.r, width+1, n)
	s.addProducts(f, f.r, 0)
	f.triangle, f.coupling, f.right = f.r.rows(0, n), f.r.rows(n, width), make([]float64, n)
	if !factorLower(s.pool, f.triangle) {
		return false
	}
	below := f.r.rows(n, width+1)
	whiten(s.pool, below, f.triangle)
	for j := range f.right {
		f.right[j] = f.r.At(width, j)
	}
	if f != s.root {
		f.products, f.release = Scratch(below.Rows, below.Rows)
		update := product{opB: Transposed, alpha: -1, a: below, b: below, c: f.products, lower: true}
		update.run(s.pool)
		s.addProducts(f, f.products, n)
	}
	return true
}

// multiplyLeft gives an orthogonal front the products of the rows that it leaves.
func (s *SparseQR) multiplyLeft(f *front) {
	n, last := f.borderSize, make([]float64, f.borderSize+1)
	f.products, f.release = Scratch(n+1, n+1)
	Gram(s.pool, f.left, f.products.Slice(0, n, 0, n))
	Gemv(Transposed, 1, f.left, f.leftRight, 0, last)
	for j, product := range last {
		f.products.Set(n, j, product)
	}
}

// addProducts adds the children's products to a part of a front's, which starts at
// (first, first). All list their blocks in the order of elimination, so a child's
// lower triangle lands in its parent's.
func (s *SparseQR) addProducts(f *front, part Matrix, first int) {
	const columnsAtOnce = 256
	s.pool.Ranges(part.Cols, columnsAtOnce, func(lo, hi int) {
		for _, child := range f.children {
			for k, columns := range child.runs {
				for j := max(columns.to, first+lo); j < min(columns.to+columns.length, first+hi); j++ {
					from := columns.from + j - columns.to
					to, source := part.Col(j-first), child.products.Col(from)
					for _, rows := range child.runs[k:] {
						skip := max(0, from-rows.from)
						sum := to[rows.to+skip-first : rows.to+rows.length-first]
						kernel.Add(sum, sum, source[rows.from+skip:])
					}
				}
			}
		}
	})
}

// correct improves the wide fronts' unknowns from the rows that went into their products, and says whether they are sound.
func (s *SparseQR) correct() bool {
	for range mostCorrections {
		change := s.Vector()
		s.forward(s.root, change, s.gradient)
		s.descend(s.root, func(f *front) {
			if f.normal {
				s.backward(f, change)
			}
		})
		kernel.Add(s.solution, s.solution, change)
		moved, size := norm(change), norm(s.solution)
		if math.IsNaN(moved) || moved > mostCorrection*size {
			return false
		}
		if moved <= lastCorrection*size {
			return true
		}
	}
	return false
}

// gradient returns Aᵀ(b - A·x) for the rows that an orthogonal front leaves.
func (s *SparseQR) gradient(f *front) []float64 {
	rows, residual, x := f.left, slices.Clone(f.leftRight), s.gather(s.solution, f.border, f.borderSize)
	Gemv(Plain, -1, rows, x, 1, residual)
	Gemv(Transposed, 1, rows, residual, 0, x)
	return x
}
