package linalg

import "github.com/pounet/pounet/internal/kernel"

// solveLeaf is the widest triangle that divide does not split.
const solveLeaf = 8 * kernel.PanelCols

// A triangle is the lower or the upper triangle of a square matrix. If it is unit, its diagonal is taken as 1.
type triangle struct {
	Matrix
	upper, unit bool
}

// divide overwrites b with b op(L)^-1, for the lower triangle L of l.
func divide(b Matrix, op Op, l Matrix) { triangle{Matrix: l}.divide(b, op) }

// backwards says whether dividing by op(t) finds the last column first.
func (t triangle) backwards(op Op) bool { return (op == Plain) != t.upper }

func (t triangle) part(from, to int) triangle {
	return triangle{t.Slice(from, to, from, to), t.upper, t.unit}
}

// divide overwrites b with b op(t)^-1. Working from the right makes every step
// a combination of whole columns of b, and so a panel of a product.
func (t triangle) divide(b Matrix, op Op) {
	n := t.Rows
	if b.Rows == 0 || n == 0 {
		return
	}
	if n <= solveLeaf {
		t.divideLeaf(b, op)
		return
	}
	h := roundUp(n/2, solveLeaf/2)
	first, second, corner := b.Columns(0, h), b.Columns(h, n), t.Slice(h, n, 0, h)
	tFirst, tSecond := t.part(0, h), t.part(h, n)
	if t.upper {
		corner = t.Slice(0, h, h, n)
	}
	if t.backwards(op) {
		first, second, tFirst, tSecond = second, first, tSecond, tFirst
	}
	tFirst.divide(first, op)
	Gemm(nil, Plain, op, -1, first, corner, 1, second)
	tSecond.divide(second, op)
}

// divideLeaf solves panel by panel, and within a panel column by column.
func (t triangle) divideLeaf(b Matrix, op Op) {
	n, backwards := t.Rows, t.backwards(op)
	panel := kernel.Panel{Rows: b.Rows, AStride: b.Stride, AStrip: kernel.StripRows(), CStride: b.Stride}
	panel.BStride, panel.BStep = strides(op, &t.Matrix)
	// eliminate takes the solved columns [k0, k1) out of columns [j0, j1), and scales those.
	// Its arguments count columns in the order of solving.
	eliminate := func(j0, j1, k0, k1 int, scale float64) {
		panel.Cols, panel.Depth, panel.Alpha, panel.Beta = j1-j0, k1-k0, -scale, scale
		if backwards {
			j0, k0 = n-j1, n-k1
		}
		panel.C = b.Data[j0*b.Stride:]
		if panel.Depth > 0 {
			panel.A, panel.B = b.Data[k0*b.Stride:], t.Data[j0*panel.BStride+k0*panel.BStep:]
			panel.Multiply()
		} else if scale != 1 {
			kernel.Affine(panel.C[:b.Rows], panel.C, scale, 0)
		}
	}
	for j0 := 0; j0 < n; j0 += kernel.PanelCols {
		j1 := min(n, j0+kernel.PanelCols)
		eliminate(j0, j1, 0, j0, 1)
		for j := j0; j < j1; j++ {
			d, scale := j, 1.0
			if backwards {
				d = n - 1 - j
			}
			if !t.unit {
				scale = 1 / t.At(d, d)
			}
			eliminate(j, j+1, j0, j, scale)
		}
	}
}

// solveLower overwrites x with op(L)^-1 x.
func solveLower(op Op, l Matrix, x []float64) { triangle{Matrix: l}.solve(op, x) }

// solveUpper overwrites x with op(R)^-1 x, for the leading len(x) columns of R.
func solveUpper(op Op, r Matrix, x []float64) { triangle{Matrix: r, upper: true}.solve(op, x) }

// solve overwrites x with op(t)^-1 x, for the leading len(x) rows and columns. It takes a few columns in each
// product, as with one at a time each would wait for the last one's result.
func (t triangle) solve(op Op, x []float64) {
	const together = 8
	n, upwards := len(x), t.backwards(!op)
	panel := kernel.Panel{Cols: 1, Alpha: -1, Beta: 1, AStride: t.Stride, AStrip: kernel.StripRows(), BStep: 1}
	for done := 0; done < n; done += together {
		lo, hi := done, min(n, done+together)
		if upwards {
			lo, hi = n-hi, n-lo
		}
		// The rest of those columns is in the rows from first, which have the others of x.
		own, others, first := x[lo:hi], x[hi:], hi
		if t.upper {
			others, first = x[:lo], 0
		}
		if op == Transposed && len(others) > 0 {
			panel.Rows, panel.Depth, panel.A, panel.B, panel.C = len(own), len(others), t.Data[lo*t.Stride+first:], others, own
			panel.Dots()
		}
		t.solveCorner(op, own, t.Data[lo*t.Stride+lo:])
		if op == Plain && len(others) > 0 {
			panel.Rows, panel.Depth, panel.A, panel.B, panel.C = len(others), len(own), t.Data[lo*t.Stride+first:], own, others
			panel.Multiply()
		}
	}
}

// solveCorner does so for a small block on the diagonal, which starts the data.
func (t *triangle) solveCorner(op Op, x, data []float64) {
	across, down := strides(op, &t.Matrix)
	i, step := 0, 1
	if t.backwards(!op) {
		i, step = len(x)-1, -1
	}
	for first := i; uint(i) < uint(len(x)); i += step {
		v := x[i]
		for k := first; k != i; k += step {
			v -= data[i*down+k*across] * x[k]
		}
		if x[i] = v; !t.unit {
			x[i] = v / data[i*(across+down)]
		}
	}
}
