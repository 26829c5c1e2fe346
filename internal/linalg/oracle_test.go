package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/parallel"
)

// paddedNormal returns a random matrix with a gap between its columns.
func paddedNormal(rng *rand.Rand, rows, cols int) Matrix {
	m := New(rows+3, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m.rows(1, rows+1)
}

// withGaps returns a copy of m and of what lies between its columns.
func withGaps(m Matrix) Matrix {
	m.Data = slices.Clone(m.Data)
	return m
}

func toGonum(op Op, m Matrix) mat.Matrix {
	transpose := mat.NewDense(m.Cols, m.Rows, m.Clone().Data)
	if op == Transposed {
		return transpose
	}
	return transpose.T()
}

func fromGonum(g mat.Matrix) Matrix {
	m := New(g.Dims())
	for j := range m.Cols {
		mat.Col(m.Col(j), j, g)
	}
	return m
}

// gonumProduct returns opA(a) opB(b).
func gonumProduct(opA, opB Op, a, b Matrix) Matrix {
	rows, depth := a.shape(opA)
	_, cols := b.shape(opB)
	if rows*cols*depth == 0 {
		return New(rows, cols)
	}
	var c mat.Dense
	c.Mul(toGonum(opA, a), toGonum(opB, b))
	return fromGonum(&c)
}

func requireWithin(t *testing.T, tolerance float64, what string, got, want Matrix) {
	t.Helper()
	for j := range want.Cols {
		for i, w := range want.Col(j) {
			if miss := math.Abs(got.At(i, j) - w); miss > tolerance || math.IsNaN(miss) {
				t.Fatalf("%s, %d by %d: element (%d, %d) is %v, want %v", what, got.Rows, got.Cols, i, j, got.At(i, j), w)
			}
		}
	}
}

// atAnyThreadCount runs change on copies of m, alone and in a pool, and returns their common result.
func atAnyThreadCount(t *testing.T, m Matrix, change func(*parallel.Pool, Matrix)) Matrix {
	t.Helper()
	alone, shared := withGaps(m), withGaps(m)
	change(nil, alone)
	change(parallel.NewPool(4), shared)
	requireWithin(t, 0, "with threads", shared, alone)
	for i, v := range m.Data {
		if m.Rows > 0 && i%m.Stride >= m.Rows && (alone.Data[i] != v || shared.Data[i] != v) {
			t.Fatalf("%d by %d: wrote between the columns", m.Rows, m.Cols)
		}
	}
	return alone
}

// keepUpper copies what is above the diagonal of src to dst.
func keepUpper(dst, src Matrix) {
	for j := range dst.Cols {
		copy(dst.Col(j)[:j], src.Col(j))
	}
}
