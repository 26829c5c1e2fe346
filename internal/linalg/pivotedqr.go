package linalg

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// A pivot under doubtful times the noise may be what QR leaves of a column that
// depends exactly on others. If it lies a cliff below the one before, it is. But
// where pivots fall smoothly, such ones can still hold a digit of the solution,
// so they are kept if they cut the residual.
const doubtful, cliff = 32, 1000

// pivotBlock is how many reflectors may wait to be applied.
const pivotBlock = 12

// pivotedQR is QR that eliminates the longest column first, and keeps only R.
//
// Choosing a column needs just the norms, so reflectors are applied in blocks,
// as in LAPACK's dgeqp3. Meanwhile the true matrix is a - V F'.
type pivotedQR struct {
	a, v, f                Matrix
	waiting                int // columns of v and f in use
	columns                []pivotColumn
	vStore, fStore, vector buffer
}

type pivotColumn struct {
	index int // before pivoting
	// The squared norm below the finished rows: now, and when last summed afresh.
	left, summed float64
}

// factor eliminates among the first n columns of a, whose last row is zero there.
// It returns how many pivots are surely not noise, and how many may not be.
func (p *pivotedQR) factor(a Matrix, n int, noise float64) (sure, possible int) {
	p.a, p.v, p.f = a, p.vStore.matrix(a.Rows, pivotBlock), p.fStore.matrix(a.Cols, pivotBlock)
	p.columns = slices.Grow(p.columns[:0], n)
	for j := range n {
		norm := kernel.Dot(a.Col(j), a.Col(j))
		p.columns = append(p.columns, pivotColumn{index: j, left: norm, summed: norm})
	}
	k := 0
	for previous := 0.0; k < a.Rows-1; k++ {
		best := p.longest(k)
		size := math.Sqrt(p.columns[best].left)
		if size > doubtful*noise {
			sure = k + 1
		} else if size <= max(noise, previous/cliff) {
			break
		}
		previous = size
		p.eliminate(k, best)
		p.shorten(k)
		if p.waiting == pivotBlock {
			p.flush(k + 1)
		}
	}
	p.flush(k)
	return sure, k
}

// longest returns the column from k on that has the most left.
func (p *pivotedQR) longest(k int) int {
	best, most := k, p.columns[k].left
	for j := k + 1; j < len(p.columns); j++ {
		if left := p.columns[j].left; left > most {
			best, most = j, left
		}
	}
	return best
}

// eliminate moves column best to k, finishes it, and adds its reflector to V and F.
func (p *pivotedQR) eliminate(k, best int) {
	a, col, v := p.a, p.a.Col(k), p.v.Col(p.waiting)
	p.catchUp(best)
	copy(v, a.Col(best))
	copy(a.Col(best), col)
	for i := range p.waiting {
		p.f.Set(best, i, p.f.At(k, i))
	}
	p.columns[k], p.columns[best] = p.columns[best], p.columns[k]
	copy(col[:k], v)
	clear(col[k:])
	beta, tau := reflector(v, k)
	col[k] = beta

	top := alignedBelow(k)
	f, overlaps := p.f.Col(p.waiting)[k+1:], p.vector.words(p.waiting)
	Gemv(Transposed, tau, a.Slice(top, a.Rows, k+1, a.Cols), v[top:], 0, f)
	Gemv(Transposed, 1, p.v.Slice(top, a.Rows, 0, p.waiting), v[top:], 0, overlaps)
	Gemv(Plain, -tau, p.f.Slice(k+1, a.Cols, 0, p.waiting), overlaps, 1, f)
	p.waiting++
}

// alignedBelow returns a row at which to start reflector k. It is zero above k, so that only aligns vectors.
func alignedBelow(k int) int { return k &^ (lineWords - 1) }

// shorten takes row k out of the norms, and sums afresh those that have lost half their digits.
func (p *pivotedQR) shorten(k int) {
	const halfTheDigits = 0x1p-26
	rest := p.columns[k+1:]
	owed := View(len(rest), 1, p.vector.words(len(rest)))
	Gemm(nil, Plain, Transposed, 1, p.f.Slice(k+1, len(p.columns), 0, p.waiting), p.v.Slice(k, k+1, 0, p.waiting), 0, owed)
	for i := range rest {
		c, j := &rest[i], k+1+i
		entry := p.a.Data[j*p.a.Stride+k] - owed.Data[i]
		if c.left -= entry * entry; c.left < halfTheDigits*c.summed {
			p.catchUp(j)
			below := p.a.Col(j)[k+1:]
			c.left = kernel.Dot(below, below)
			c.summed = c.left
		}
	}
}

// catchUp applies the waiting reflectors to column j alone.
func (p *pivotedQR) catchUp(j int) {
	f := p.f.Slice(j, j+1, 0, p.waiting)
	Gemm(nil, Plain, Transposed, -1, p.v.Columns(0, p.waiting), f, 1, p.a.Columns(j, j+1))
	for i := range f.Cols {
		f.Data[i*f.Stride] = 0
	}
}

// flush applies the waiting reflectors, which end before k, to the columns from k on.
func (p *pivotedQR) flush(k int) {
	a, top := p.a, alignedBelow(k-p.waiting)
	v, f := p.v.Slice(top, a.Rows, 0, p.waiting), p.f.Slice(k, a.Cols, 0, p.waiting)
	Gemm(nil, Plain, Transposed, -1, v, f, 1, a.Slice(top, a.Rows, k, a.Cols))
	p.waiting = 0
}
