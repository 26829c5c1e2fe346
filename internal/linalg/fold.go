package linalg

import (
	"context"
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// foldRows is the most rows that are folded in at once, so that a block of reflectors stays in the cache.
const foldRows = 512

// Fold adds rows to a triangular factor, by an orthogonal map:
//
//	triangle  coupling         triangle  coupling
//	       rows           →        0       rest
//
// It works in place, and returns a view of the rest. The triangle may be zero or
// diagonal at first. If the context ends, none of them holds anything of use.
//
// A reflector mixes one row of the triangle with the new rows, so the zeros
// below the diagonal cost nothing.
func Fold(ctx context.Context, pool *parallel.Pool, triangle, coupling, rows Matrix) (rest Matrix) {
	n := triangle.Cols
	mustMatch(triangle.Rows == n && coupling.Rows == n && rows.Cols == n+coupling.Cols)
	store := borrow()
	defer store.release()
	for lo, size := 0, evenSize(rows.Rows, foldRows, lineWords); lo < rows.Rows && n > 0; lo += size {
		f := fold{triangle: triangle, coupling: coupling, rows: rows.rows(lo, min(lo+size, rows.Rows))}
		f.blocks = store.words(ceilDiv(n, qrBlock) * f.blockWords())
		if f.rows.Rows*n*rows.Cols < parallelWork {
			pool = nil
		}
		pipeline(ctx, pool, n, rows.Cols, f.factor, func(j, lo, hi int) { f.eliminate(j, min(qrBlock, n-j), lo, hi) })
	}
	return rows.Columns(n, rows.Cols)
}

// A fold is one batch of rows. A block of reflectors is I - [I; V] T [I; V]', and V
// takes the place of the columns that it has made zero.
type fold struct {
	triangle, coupling, rows Matrix
	blocks                   []float64 // T' and V' of each, with a stride of qrBlock
}

func (f *fold) blockWords() int { return qrBlock * (qrBlock + f.rows.Rows) }

func (f *fold) block(j int) (t, v []float64) {
	words := f.blocks[j/qrBlock*f.blockWords():]
	return words[:qrBlock*qrBlock], words[qrBlock*qrBlock:]
}

// eliminate applies count reflectors, from column j on, to columns [lo, hi).
func (f *fold) eliminate(j, count, lo, hi int) {
	var w, tw [qrBlock * kernel.PanelCols]float64
	t, v := f.block(j)
	m, stride, strip := f.rows.Rows, f.rows.Stride, kernel.StripRows()
	project := kernel.Panel{Rows: count, Depth: m, Alpha: 1, Beta: 1, A: v, AStride: qrBlock, AStrip: strip, BStride: stride, BStep: 1, C: w[:], CStride: qrBlock}
	mix := kernel.Panel{Rows: count, Depth: count, Alpha: 1, A: t, AStride: qrBlock, AStrip: strip, B: w[:], BStride: qrBlock, BStep: 1, C: tw[:], CStride: qrBlock}
	remove := kernel.Panel{Rows: m, Depth: count, Alpha: -1, Beta: 1, A: f.rows.Data[j*stride:], AStride: stride, AStrip: strip, B: tw[:], BStride: qrBlock, BStep: 1, CStride: stride}
	for ; lo < hi; lo += kernel.PanelCols {
		cols := min(kernel.PanelCols, hi-lo)
		project.Cols, mix.Cols, remove.Cols = cols, cols, cols
		project.B, remove.C = f.rows.Data[lo*stride:], f.rows.Data[lo*stride:]
		for c := range cols {
			copy(w[c*qrBlock:], f.top(lo + c)[j:j+count])
		}
		project.Multiply()
		mix.Multiply()
		remove.Multiply()
		for c := range cols {
			top := f.top(lo + c)[j : j+count]
			kernel.Sub(top, top, tw[c*qrBlock:])
		}
	}
}

// top returns a column of the triangle, or of the coupling after it.
func (f *fold) top(j int) []float64 {
	if j < f.triangle.Cols {
		return f.triangle.Data[j*f.triangle.Stride:]
	}
	return f.coupling.Data[(j-f.triangle.Cols)*f.coupling.Stride:]
}

// factor makes the block of reflectors for columns [j, end), a panel at a time.
func (f *fold) factor(j, end int) {
	var upright [qrBlock * qrBlock]float64 // T
	var products [qrBlock * kernel.PanelCols]float64
	var taus [kernel.PanelCols]float64
	t, v := f.block(j)
	clear(t)
	m, stride, strip := f.rows.Rows, f.rows.Stride, kernel.StripRows()
	for lo := j; lo < end; lo += kernel.PanelCols {
		hi := min(lo+kernel.PanelCols, end)
		if lo > j {
			f.eliminate(j, lo-j, lo, hi)
		}
		for k := lo; k < hi; k++ {
			taus[k-lo] = f.reflect(k, hi)
		}
		panel := f.rows.Data[lo*stride:]
		kernel.Transpose(v[lo-j:], panel, qrBlock, stride, m, hi-lo)
		inner := kernel.Panel{Rows: hi - j, Cols: hi - lo, Depth: m, Alpha: 1, A: v, AStride: qrBlock, AStrip: strip, B: panel, BStride: stride, BStep: 1, C: products[:], CStride: qrBlock}
		inner.Multiply()
		// Above the diagonal, a column of T is -tau T V'v.
		extend := kernel.Panel{Cols: 1, A: upright[:], AStride: qrBlock, AStrip: strip, BStep: 1}
		for c, tau := range taus[:hi-lo] {
			k := lo + c - j
			column := upright[k*qrBlock:][:k+1]
			if column[k] = tau; k > 0 {
				extend.Rows, extend.Depth, extend.Alpha, extend.B, extend.C = k, k, -tau, products[c*qrBlock:], column
				extend.Multiply()
			}
			for i, entry := range column {
				t[i*qrBlock+k] = entry
			}
		}
	}
}

// reflect makes the reflector for column k, and applies it to the columns after it, up to end.
func (f *fold) reflect(k, end int) (tau float64) {
	var dots [kernel.PanelCols]float64
	m, stride := f.rows.Rows, f.rows.Stride
	v, head := f.rows.Data[k*stride:], &f.top(k)[k]
	inner := kernel.Panel{Rows: 1, Cols: end - k, Depth: m, Alpha: 1, A: v, B: v, BStride: stride, C: dots[:], CStride: 1}
	if inner.Dots(); dots[0] < 0x1p-1000 {
		return 0
	}
	beta := -math.Copysign(math.Sqrt(*head**head+dots[0]), *head)
	scale := 1 / (*head - beta)
	tau, *head = (beta-*head)/beta, beta
	kernel.Affine(v[:m], v, scale, 0)
	for c := 1; c < end-k; c++ {
		entry := &f.top(k + c)[k]
		w := tau * (*entry + scale*dots[c])
		*entry -= w
		kernel.Axpy(v[c*stride:][:m], -w, v)
	}
	return tau
}
