package linalg

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// luLeaf is the widest panel that is factored column by column.
const luLeaf = 8

// LU is the factorisation P S A = L U of a square matrix, where S scales each row to
// a largest element of 1, and P is the exchanges of partial pivoting. After Factor,
// the other methods are safe for concurrent use.
type LU struct {
	factors Matrix
	scales  []float64
	pivots  []int // row j was exchanged with row pivots[j]
}

// Factor overwrites a with L and U, and keeps a view of it. A pivot of zero becomes one of
// the size of round-off, so a singular matrix gives huge solutions, and none that are not finite.
func (f *LU) Factor(pool *parallel.Pool, a Matrix) {
	mustMatch(a.Rows == a.Cols)
	f.factors, f.scales, f.pivots = a, make([]float64, a.Rows), make([]int, a.Rows)
	sizes := make([]float64, a.Rows)
	for j := range a.Cols {
		kernel.AbsDiff(sizes, a.Col(j), 0)
		kernel.Max(f.scales, sizes, f.scales)
	}
	for i, largest := range f.scales {
		if f.scales[i] = 1; largest > 0 {
			f.scales[i] = 1 / largest
		}
	}
	a.ScaleRows(f.scales)
	factorTall(pool, a, f.pivots)
}

// factorTall factors a matrix with no more columns than rows, by halves, as in Toledo (1997).
func factorTall(pool *parallel.Pool, a Matrix, pivots []int) {
	m, n := a.Rows, a.Cols
	if n <= luLeaf {
		pivotPanel(a, pivots)
		return
	}
	h := roundUp(n/2, luLeaf)
	factorTall(pool, a.Columns(0, h), pivots[:h])
	exchangeRows(a.Columns(h, n), pivots[:h])
	lower, right := triangle{Matrix: a.Slice(0, h, 0, h), unit: true}, a.Slice(0, h, h, n)
	inBlocks(pool, right.Cols, h, func(lo, hi int, store *buffer) {
		x := store.matrix(hi-lo, h)
		x.transposeFrom(right.Columns(lo, hi))
		lower.divide(x, Transposed)
		right.Columns(lo, hi).transposeFrom(x)
	})
	Gemm(pool, Plain, Plain, -1, a.Slice(h, m, 0, h), right, 1, a.Slice(h, m, h, n))
	factorTall(pool, a.Slice(h, m, h, n), pivots[h:])
	exchangeRows(a.Slice(h, m, 0, h), pivots[h:])
	for j := h; j < n; j++ {
		pivots[j] += h
	}
}

func pivotPanel(a Matrix, pivots []int) {
	const tinyPivot = 0x1p-60
	for j := range a.Cols {
		col, largest := a.Col(j), 0.0
		pivots[j] = j
		for i, v := range col[j:] {
			if v = math.Abs(v); v > largest {
				pivots[j], largest = j+i, v
			}
		}
		for k := range a.Cols {
			other := a.Col(k)
			other[j], other[pivots[j]] = other[pivots[j]], other[j]
		}
		if largest == 0 {
			col[j] = tinyPivot
		}
		kernel.Affine(col[j+1:], col[j+1:], 1/col[j], 0)
		for k := j + 1; k < a.Cols; k++ {
			other := a.Col(k)
			kernel.Axpy(other[j+1:], -other[j], col[j+1:])
		}
	}
}

func exchangeRows(a Matrix, pivots []int) {
	for j := range a.Cols {
		exchange(a.Col(j), pivots)
	}
}

func exchange(x []float64, pivots []int) {
	for i, other := range pivots {
		x[i], x[other] = x[other], x[i]
	}
}

// Divide overwrites b with b times the matrix's inverse.
func (f *LU) Divide(pool *parallel.Pool, b Matrix) {
	n := f.factors.Rows
	mustMatch(b.Cols == n)
	rows := make([]int, n) // of A, in the order of P A
	for i := range rows {
		rows[i] = i
	}
	for i, other := range f.pivots {
		rows[i], rows[other] = rows[other], rows[i]
	}
	inBlocks(pool, b.Rows, n, func(lo, hi int, store *buffer) {
		x := store.matrix(hi-lo, n)
		x.CopyFrom(b.rows(lo, hi))
		triangle{Matrix: f.factors, upper: true}.divide(x, Plain)
		triangle{Matrix: f.factors, unit: true}.divide(x, Plain)
		for j, row := range rows {
			kernel.Affine(b.Col(row)[lo:hi], x.Col(j), f.scales[row], 0)
		}
	})
}

// Solve overwrites x with op(A)^-1 x.
func (f *LU) Solve(op Op, x []float64) {
	if op == Plain {
		kernel.Mul(x, x, f.scales)
		exchange(x, f.pivots)
		triangle{Matrix: f.factors, unit: true}.solve(Plain, x)
		solveUpper(Plain, f.factors, x)
		return
	}
	solveUpper(Transposed, f.factors, x)
	triangle{Matrix: f.factors, unit: true}.solve(Transposed, x)
	for i := len(x) - 1; i >= 0; i-- {
		x[i], x[f.pivots[i]] = x[f.pivots[i]], x[i]
	}
	kernel.Mul(x, x, f.scales)
}
