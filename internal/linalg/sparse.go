package linalg

import (
	"context"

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
	storage *Storage
	pool    *parallel.Pool

	solution []float64
}

// A Strip is some rows of the matrix and of the right side.
type Strip struct {
	// Blocks starts with the one that no other strip touches, which may be empty.
	Blocks []int
	// Rows counts those below the top, which has a row for each unknown of the first block.
	Rows int
	// Place is where it lies, on the same axes for all: strips that are near share blocks.
	Place []float64
	// Fill writes into zeroed views of the columns of each block, and of RightSide.
	// The top of the first block must be upper triangular.
	Fill func(columns func(block int) (top, rows Matrix))
}

// RightSide stands for the right side among a strip's blocks.
const RightSide = -1

// NewSparseQR plans the factorisation, for blocks of the given sizes. It takes
// over the storage, so one that was planned there before is no longer of use.
func NewSparseQR(sizes []int, strips []*Strip, storage *Storage) *SparseQR {
	s := &SparseQR{offsets: offsetsOf(sizes), storage: storage}
	storage.reset()
	s.plan(strips)
	return s
}

func offsetsOf(sizes []int) []int {
	offsets := make([]int, len(sizes)+1)
	for block, size := range sizes {
		offsets[block+1] = offsets[block] + size
	}
	return offsets
}

// Cost returns about how many operations Factor takes, and how many numbers it holds.
func (s *SparseQR) Cost() (operations, stored float64) { return s.work, s.stored }

// Vector returns zeros, one for each unknown.
func (s *SparseQR) Vector() []float64 { return make([]float64, s.offsets[len(s.offsets)-1]) }

// Block returns a view of one block of a vector.
func (s *SparseQR) Block(x []float64, block int) []float64 {
	return x[s.offsets[block]:s.offsets[block+1]]
}

func (s *SparseQR) size(block int) int { return s.offsets[block+1] - s.offsets[block] }

// Factor fills the strips, factors them and solves, unless the context ends first.
// It may be called again, for new rows of the same shape.
func (s *SparseQR) Factor(ctx context.Context, pool *parallel.Pool) error {
	s.pool = pool
	for fill := true; ctx.Err() == nil; fill = false {
		if s.factor(ctx, s.root, fill) && s.solve() {
			return nil
		}
		s.root.orthogonal()
	}
	return ctx.Err()
}

// orthogonal makes a front and all below it use QR alone.
func (f *front) orthogonal() {
	if f.normal {
		f.normal, f.r = false, Matrix{}
	}
	for _, child := range f.children {
		child.orthogonal()
	}
}

// factor factors a front and all below it, the strips only if asked, and says whether it could.
func (s *SparseQR) factor(ctx context.Context, f *front, fill bool) bool {
	done := [2]bool{true, true}
	s.eachChild(f, func(i int, child *front) { done[i] = s.factor(ctx, child, fill) })
	switch {
	case !done[0] || !done[1] || ctx.Err() != nil:
		return false
	case f.normal:
		return s.factorNormal(f)
	case f.strip == nil:
		s.factorOrthogonal(ctx, f)
	case fill && f.strip.Fill != nil:
		s.factorStrip(ctx, f)
	}
	return ctx.Err() == nil
}

func (s *SparseQR) eachChild(f *front, do func(int, *front)) {
	if s.pool == nil {
		for i, child := range f.children {
			do(i, child)
		}
		return
	}
	s.pool.For(len(f.children), func(i int) { do(i, f.children[i]) })
}

// zero clears a matrix, which it first takes from the storage if it is empty.
func (s *SparseQR) zero(m *Matrix, rows, cols int) {
	if m.Cols == 0 {
		*m = s.storage.matrix(rows, cols)
	}
	clear(m.Data)
}

// setViews takes the columns of a front's border and right side: the rows of R, and then those that are left.
func (f *front) setViews(m Matrix) {
	n, border, right := f.ownSize, m.Columns(0, f.borderSize), m.Col(f.borderSize)
	f.coupling, f.right, f.left, f.leftRight = border.rows(0, n), right[:n], border.rows(n, m.Rows), right[n:]
}

func (s *SparseQR) factorStrip(ctx context.Context, f *front) {
	n := f.ownSize
	s.zero(&f.triangle, n, n)
	s.zero(&f.r, n+f.strip.Rows, f.borderSize+1)
	rows, release := Scratch(f.strip.Rows, n+f.r.Cols)
	defer release()
	clear(rows.Data)
	top := f.r.rows(0, n)
	f.strip.Fill(func(block int) (Matrix, Matrix) {
		if block == f.own[0] {
			return f.triangle, rows.Columns(0, n)
		}
		start, end := s.columnsOf(f.border, block)
		return top.Columns(start, end), rows.Columns(n+start, n+end)
	})
	f.r.rows(n, f.r.Rows).CopyFrom(Fold(ctx, s.pool, f.triangle, top, rows))
	f.setViews(f.r)
}

// columnsOf returns the range of a block's columns among some, which the right side follows.
func (s *SparseQR) columnsOf(blocks []int, block int) (start, end int) {
	for _, other := range blocks {
		if other == block {
			return start, start + s.size(block)
		}
		start += s.size(other)
	}
	return start, start + 1
}

// factorOrthogonal reduces the rows that a front's children leave to one triangle, and leaves the end of that.
func (s *SparseQR) factorOrthogonal(ctx context.Context, f *front) {
	count, width := 0, f.ownSize+f.borderSize
	for _, child := range f.children {
		count += child.left.Rows
	}
	rows, release := Scratch(count, width+1)
	defer release()
	clear(rows.Data)
	count = 0
	for _, child := range f.children {
		to := rows.rows(count, count+child.left.Rows)
		for _, r := range child.runs[:len(child.runs)-1] {
			to.Columns(r.to, r.to+r.length).CopyFrom(child.left.Columns(r.from, r.from+r.length))
		}
		count += copy(to.Col(width), child.leftRight)
	}
	s.zero(&f.r, width, width+1)
	Fold(ctx, s.pool, f.r.Columns(0, width), f.r.Columns(width, width+1), rows)
	f.triangle = f.r.Slice(0, f.ownSize, 0, f.ownSize)
	f.setViews(f.r.Columns(f.ownSize, width+1))
}
