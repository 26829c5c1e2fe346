package linalg

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// Wide fronts cost several times less by Cholesky's method on AᵀA than by QR,
// and give the same R but for round-off. That round-off grows with the square of
// the condition number, so the solution is then corrected from the rows
// themselves. If that does not converge fast, all is factored again by QR.
const (
	widestQR = 160
	// mostCorrection is the largest first correction, beside the solution, that is trusted.
	mostCorrection = 1e-4
)

// factorNormal factors a front from its children's products, and says whether it could.
func (s *SparseQR) factorNormal(pool *parallel.Pool, f *front) bool {
	starts, width := s.layOut(f)
	store := borrow()
	defer store.release()
	a := store.matrix(width+1, width+1) // on and below the diagonal; the right side is the last row
	a.Zero()
	for _, child := range f.children {
		if !child.normal {
			child.store = borrow()
			child.products = child.store.matrix(child.left.Cols, child.left.Cols)
			Gram(pool, child.left, child.products)
		}
		s.addProducts(a, starts, child)
		child.store.release()
		child.products, child.store = Matrix{}, nil
	}
	n := f.ownSize
	own, below, rest := a.Slice(0, n, 0, n), a.Slice(n, width+1, 0, n), a.Slice(n, width+1, n, width+1)
	var factor Cholesky
	if n > 0 && !factor.Factor(pool, own) {
		return false
	}
	factor.Whiten(pool, below)
	f.r, f.store = New(n, width+1), borrow()
	if f.products = f.store.matrix(rest.Rows, rest.Cols); n == 0 {
		f.products.Zero()
	} else {
		f.r.transposeFrom(a.Columns(0, n))
		Gram(pool, f.r.Columns(n, width+1), f.products)
	}
	for j := range rest.Cols {
		kernel.Sub(f.products.Col(j)[j:], rest.Col(j)[j:], f.products.Col(j)[j:])
	}
	return true
}

// addProducts adds a child's products to a. Both list their blocks in the order
// of elimination, so the child's lower triangle lands in the parent's.
func (s *SparseQR) addProducts(a Matrix, starts map[int]int, child *front) {
	type run struct{ from, to, length int }
	var runs []run
	from := 0
	for _, block := range append(slices.Clip(child.border), RightSide) {
		if last := len(runs) - 1; last >= 0 && runs[last].to+runs[last].length == starts[block] {
			runs[last].length += s.size(block)
		} else {
			runs = append(runs, run{from, starts[block], s.size(block)})
		}
		from += s.size(block)
	}
	for k, columns := range runs {
		for j := range columns.length {
			to, source := a.Col(columns.to+j), child.products.Col(columns.from+j)
			for _, rows := range runs[k:] {
				skip := max(0, columns.from+j-rows.from)
				part := to[rows.to+skip : rows.to+rows.length]
				kernel.Add(part, part, source[rows.from+skip:])
			}
		}
	}
}

// correct improves the solution from the rows that went into products, and says whether it is sound.
func (s *SparseQR) correct() bool {
	for range 2 {
		change := s.Vector()
		s.addGradient(s.root, change)
		s.SolveNormal(change)
		kernel.Add(s.solution, s.solution, change)
		moved, size := norm(s.shared(change)), norm(s.shared(s.solution))
		if math.IsNaN(moved) || moved > mostCorrection*size {
			return false
		}
		if moved <= 1e-8*size {
			break
		}
	}
	return true
}

// shared returns the entries of x that were eliminated from products.
func (s *SparseQR) shared(x []float64) (entries []float64) {
	s.visit(s.root, false, func(f *front) {
		if f.normal {
			entries = append(entries, s.gather(x, f.own)...)
		}
	})
	return entries
}

// addGradient adds Aᵀ(b - A·x) for the rows that the fronts below f put into products.
func (s *SparseQR) addGradient(f *front, gradient []float64) {
	if f.normal {
		for _, child := range f.children {
			s.addGradient(child, gradient)
		}
		return
	}
	rows, residual := f.left.Columns(0, f.borderSize), slices.Clone(f.left.Col(f.borderSize))
	Gemv(Plain, -1, rows, s.gather(s.solution, f.border), 1, residual)
	sum := s.gather(gradient, f.border)
	Gemv(Transposed, 1, rows, residual, 1, sum)
	s.scatter(gradient, f.border, sum)
}
