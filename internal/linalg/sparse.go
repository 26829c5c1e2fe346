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
// tree: multifrontal QR. The strips, where the matrix is worst conditioned, are
// always reduced orthogonally; normal.go has the shortcut for wide fronts. The matrix must have full rank.
type SparseQR struct {
	offsets []int
	root    *front
	work    float64
	stored  float64
	ranks   []int // of the blocks, in the order of elimination
	ranked  int

	solution []float64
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
	s := &SparseQR{offsets: make([]int, len(sizes)+1), ranks: make([]int, len(sizes))}
	for block, size := range sizes {
		s.offsets[block+1] = s.offsets[block] + size
	}
	touches := make([]int, len(sizes))
	for _, strip := range strips {
		for _, block := range strip.Blocks {
			touches[block]++
		}
	}
	own := make([]*Strip, len(strips))
	for i, strip := range strips {
		own[i] = new(*strip)
	}
	s.root, _ = s.dissect(own, touches)
	s.sortBorders(s.root)
	return s
}

// Cost returns about how many operations Factor takes, and how many numbers it holds.
func (s *SparseQR) Cost() (operations, stored float64) { return s.work, s.stored }

// Vector returns zeros, one for each unknown.
func (s *SparseQR) Vector() []float64 { return make([]float64, s.offsets[len(s.offsets)-1]) }

// Block returns a view of one block of a vector.
func (s *SparseQR) Block(x []float64, block int) []float64 {
	return x[s.offsets[block]:s.offsets[block+1]]
}

func (s *SparseQR) size(block int) int {
	if block == RightSide {
		return 1
	}
	return s.offsets[block+1] - s.offsets[block]
}

// Factor fills the strips, factors them and solves, unless the context ends first.
func (s *SparseQR) Factor(ctx context.Context, pool *parallel.Pool) error {
	for ctx.Err() == nil {
		if s.factor(ctx, pool, s.root) && s.solve() {
			return nil
		}
		s.root.orthogonal()
	}
	return ctx.Err()
}

// Shrink frees all but R. The factorisation can then not be repeated or restricted.
func (s *SparseQR) Shrink() { s.root.shrink() }

func (f *front) shrink() {
	f.left, f.strip = Matrix{}, nil
	for _, child := range f.children {
		child.shrink()
	}
}

// orthogonal makes a front and all below it use QR alone.
func (f *front) orthogonal() {
	f.normal = false
	for _, child := range f.children {
		child.orthogonal()
	}
}

// factor factors a front and all below it, and says whether it could.
func (s *SparseQR) factor(ctx context.Context, pool *parallel.Pool, f *front) bool {
	done := [2]bool{true, true}
	pool.For(len(f.children), func(i int) { done[i] = s.factor(ctx, pool, f.children[i]) })
	if !done[0] || !done[1] || ctx.Err() != nil {
		return false
	}
	if f.normal {
		return s.factorNormal(pool, f)
	}
	store := borrow()
	defer store.release()
	a := s.assemble(f, store)
	f.r, f.left = Reduce(ctx, pool, a, f.ownSize)
	if 3*f.left.Rows > 4*f.borderSize && f.strip == nil {
		f.left, _ = Reduce(ctx, pool, f.left, f.borderSize)
	} else {
		f.left = f.left.Clone()
	}
	return ctx.Err() == nil
}

// layOut returns the first column of each of a front's blocks, and the number before the right side.
func (s *SparseQR) layOut(f *front) (starts map[int]int, width int) {
	starts = map[int]int{}
	for _, block := range slices.Concat(f.own, f.border) {
		starts[block], width = width, width+s.size(block)
	}
	starts[RightSide] = width
	return starts, width
}

func (s *SparseQR) assemble(f *front, store *buffer) Matrix {
	rows := 0
	for _, child := range f.children {
		rows += child.left.Rows
	}
	if f.strip != nil {
		rows = f.strip.Rows
	}
	starts, width := s.layOut(f)
	a := store.matrix(max(rows, f.ownSize), width+1)
	a.Zero()
	columns := func(block int) Matrix { return a.Columns(starts[block], starts[block]+s.size(block)) }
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
		row += child.left.Rows
	}
	return a
}

// Reduce turns a by an orthogonal map so that its first n columns are triangular.
// It returns a copy of the first n rows and a view of the rest, less those columns.
// If the context ends first, both hold nothing of use.
func Reduce(ctx context.Context, pool *parallel.Pool, a Matrix, n int) (top, rest Matrix) {
	if n = min(n, a.Rows); isTriangular(a.Columns(0, n)) {
		return a.rows(0, n).Clone(), a.Slice(n, a.Rows, n, a.Cols)
	}
	q := factorisations.Get().(*QR)
	defer factorisations.Put(q)
	q.factor(ctx, pool, a, n)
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

// Solution returns the least-squares solution.
func (s *SparseQR) Solution() []float64 { return s.solution }

func (s *SparseQR) solve() (sound bool) {
	s.solution = s.Vector()
	s.visit(s.root, false, func(f *front) { s.scatter(s.solution, f.own, f.r.Col(f.r.Cols-1)) })
	s.backSubstitute(s.solution)
	return !s.root.normal || s.correct()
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
