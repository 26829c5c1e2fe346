package linalg

import (
	"context"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// SparseQR solves a least-squares problem whose unknowns come in blocks, and
// whose rows come in dense strips that each touch a few blocks:
//
//	          a   b   c   ab  bc   right side
//	strip A   ▒▒          ▒▒           ▒
//	strip B       ▒▒      ▒▒  ▒▒       ▒
//	strip C           ▒▒      ▒▒       ▒
//
// Each strip alone eliminates the block that only it touches, and is left with
// rows in ab and bc. Those of A and B together eliminate ab, and so on up a
// tree: multifrontal QR. Being orthogonal throughout, it does not square the
// condition number as normal equations would. The matrix must have full rank.
type SparseQR struct {
	offsets []int
	root    *front
	work    float64
	widest  int
}

// A Strip is some rows of the matrix and of the right side.
type Strip struct {
	Blocks []int
	Rows   int
	// Place is where it lies, on the same axes for all: strips that are near share blocks.
	Place []float64
	// Fill writes the rows into zeroed views of the columns of each block, and of RightSide.
	Fill func(columns func(block int) Matrix)
}

// RightSide stands for the right side among a strip's blocks.
const RightSide = -1

// NewSparseQR plans the factorisation, for blocks of the given sizes.
func NewSparseQR(sizes []int, strips []*Strip) *SparseQR {
	s := &SparseQR{offsets: make([]int, len(sizes)+1)}
	for block, size := range sizes {
		s.offsets[block+1] = s.offsets[block] + size
	}
	touches := make([]int, len(sizes))
	for _, strip := range strips {
		for _, block := range strip.Blocks {
			touches[block]++
		}
	}
	s.root, _ = s.dissect(slices.Clone(strips), touches)
	return s
}

// Cost returns about how many operations Factor takes, and the width of its widest dense step.
func (s *SparseQR) Cost() (operations float64, width int) { return s.work, s.widest }

// Vector returns zeros, one for each unknown.
func (s *SparseQR) Vector() []float64 { return make([]float64, s.offsets[len(s.offsets)-1]) }

// Block returns a view of one block of a vector.
func (s *SparseQR) Block(x []float64, block int) []float64 {
	return x[s.offsets[block]:s.offsets[block+1]]
}

func (s *SparseQR) size(block int) int { return s.offsets[block+1] - s.offsets[block] }

// Factor fills the strips and factors them, unless the context ends first.
func (s *SparseQR) Factor(ctx context.Context, pool *parallel.Pool) error {
	s.factor(ctx, pool, s.root)
	return ctx.Err()
}

func (s *SparseQR) factor(ctx context.Context, pool *parallel.Pool, f *front) {
	pool.For(len(f.children), func(i int) { s.factor(ctx, pool, f.children[i]) })
	if ctx.Err() != nil {
		return
	}
	store := borrow()
	defer store.release()
	a := s.assemble(f, store)
	f.r, f.left = Reduce(pool, a, f.ownSize)
	if 3*f.left.Rows > 4*f.borderSize {
		f.left, _ = Reduce(pool, f.left, f.borderSize)
	} else {
		f.left = f.left.Clone()
	}
}

func (s *SparseQR) assemble(f *front, store *buffer) Matrix {
	rows, width := 0, 0
	for _, child := range f.children {
		rows += child.left.Rows
	}
	if f.strip != nil {
		rows = f.strip.Rows
	}
	starts := map[int]int{}
	for _, block := range slices.Concat(f.own, f.border) {
		starts[block], width = width, width+s.size(block)
	}
	a := store.matrix(max(rows, f.ownSize), width+1)
	a.Zero()
	columns := func(block int) Matrix {
		if block == RightSide {
			return a.Columns(width, width+1)
		}
		return a.Columns(starts[block], starts[block]+s.size(block))
	}
	if f.strip != nil {
		f.strip.Fill(columns)
	}
	row := 0
	for _, child := range f.children {
		column := 0
		for _, block := range append(slices.Clip(child.border), RightSide) {
			to := columns(block).rows(row, row+child.left.Rows)
			to.CopyFrom(child.left.Columns(column, column+to.Cols))
			column += to.Cols
		}
		row, child.left = row+child.left.Rows, Matrix{}
	}
	return a
}

// Reduce turns a by an orthogonal map so that its first n columns are triangular.
// It returns a copy of the first n rows and a view of the rest, less those columns.
func Reduce(pool *parallel.Pool, a Matrix, n int) (top, rest Matrix) {
	if n = min(n, a.Rows); isTriangular(a.Columns(0, n)) {
		return a.rows(0, n).Clone(), a.Slice(n, a.Rows, n, a.Cols)
	}
	q := factorisations.Get().(*QR)
	defer factorisations.Put(q)
	q.factor(pool, a, n)
	return q.R().Clone(), a.Slice(n, a.Rows, n, a.Cols)
}

var factorisations = sync.Pool{New: func() any { return new(QR) }}

func isTriangular(a Matrix) bool {
	for j := range a.Cols {
		if slices.ContainsFunc(a.Col(j)[j+1:], func(v float64) bool { return v != 0 }) {
			return false
		}
	}
	return true
}

// Solve returns the least-squares solution.
func (s *SparseQR) Solve() []float64 {
	x := s.Vector()
	s.visit(s.root, false, func(f *front) { s.scatter(x, f.own, f.r.Col(f.r.Cols-1)) })
	s.backSubstitute(x)
	return x
}

// SolveNormal overwrites x with (AᵀA)⁻¹x.
func (s *SparseQR) SolveNormal(x []float64) {
	s.visit(s.root, true, func(f *front) {
		own, border := s.gather(x, f.own), s.gather(x, f.border)
		solveUpper(Transposed, f.r, own)
		Gemv(Transposed, -1, f.coupling(), own, 1, border)
		s.scatter(x, f.own, own)
		s.scatter(x, f.border, border)
	})
	s.backSubstitute(x)
}

// Times returns R·x, whose norm is that of A·x. Its entry for an unknown is what
// that one adds to the rows beyond what the unknowns eliminated before it can.
func (s *SparseQR) Times(x []float64) []float64 {
	product := s.Vector()
	s.visit(s.root, false, func(f *front) {
		rows := make([]float64, f.ownSize)
		for j, v := range s.gather(x, f.own) {
			kernel.Axpy(rows[:j+1], v, f.r.Col(j))
		}
		Gemv(Plain, 1, f.coupling(), s.gather(x, f.border), 1, rows)
		s.scatter(product, f.own, rows)
	})
	return product
}

func (s *SparseQR) backSubstitute(x []float64) {
	s.visit(s.root, false, func(f *front) {
		own := s.gather(x, f.own)
		Gemv(Plain, -1, f.coupling(), s.gather(x, f.border), 1, own)
		solveUpper(Plain, f.r, own)
		s.scatter(x, f.own, own)
	})
}

func (f *front) coupling() Matrix { return f.r.Columns(f.ownSize, f.ownSize+f.borderSize) }

// visit calls do on each front that eliminates something: after its children, or before.
func (s *SparseQR) visit(f *front, childrenFirst bool, do func(*front)) {
	if !childrenFirst && f.ownSize > 0 {
		do(f)
	}
	for _, child := range f.children {
		s.visit(child, childrenFirst, do)
	}
	if childrenFirst && f.ownSize > 0 {
		do(f)
	}
}

func (s *SparseQR) gather(x []float64, blocks []int) (values []float64) {
	for _, block := range blocks {
		values = append(values, s.Block(x, block)...)
	}
	return values
}

func (s *SparseQR) scatter(x []float64, blocks []int, values []float64) {
	for _, block := range blocks {
		values = values[copy(s.Block(x, block), values):]
	}
}
