package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/parallel"
)

// An orthogonal map keeps the products of the columns.
func TestFoldKeepsProducts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][3]int{{1, 1, 0}, {0, 3, 1}, {4, 0, 2}, {5, 31, 1}, {70, 49, 30}, {1100, 100, 7}} {
		m, n, width := shape[0], shape[1], shape[1]+shape[2]
		before := New(n+m, width)
		for j := range width {
			for i := range before.Rows {
				if i >= n || i <= j && i%3 > 0 {
					before.Set(i, j, random.NormFloat64())
				}
			}
		}
		folded := func(pool *parallel.Pool) Matrix {
			a := before.Clone()
			Fold(t.Context(), pool, a.Slice(0, n, 0, n), a.Slice(0, n, n, width), a.rows(n, n+m))
			a.Slice(n, n+m, 0, n).Zero()
			return a
		}
		after, gap := folded(nil), New(width, width)
		Gemm(nil, Transposed, Plain, 1, before, before, 0, gap)
		Gemm(nil, Transposed, Plain, -1, after, after, 1, gap)
		if size := norm(gap.Data); math.IsNaN(size) || size > 1e-13*float64(n+m) {
			t.Errorf("%v: the products change by %g", shape, size)
		}
		for j := range n {
			if norm(after.Col(j)[j+1:]) != 0 {
				t.Errorf("%v: column %d is not triangular", shape, j)
			}
		}
		if !slices.Equal(after.Data, folded(parallel.NewPool(2)).Data) {
			t.Errorf("%v: the result depends on the threads", shape)
		}
	}
}
