package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/parallel"
)

// randomStrips returns a grid of strips, each with a block of its own, one shared
// with each neighbour and one shared by all, and the same problem as dense matrices.
func randomStrips(random *rand.Rand, width, height, extra int) (sizes []int, strips []*Strip, a *mat.Dense, b *mat.VecDense) {
	newBlock := func() int {
		sizes = append(sizes, extra+random.IntN(6))
		return len(sizes) - 1
	}
	global := newBlock()
	for i := range width * height {
		own := newBlock()
		sizes[own]++
		strips = append(strips, &Strip{Blocks: []int{own, global}, Place: []float64{float64(i % width), float64(i / width)}})
		for _, neighbour := range []int{i - 1, i - width} {
			if neighbour >= 0 {
				shared := newBlock()
				strips[i].Blocks, strips[neighbour].Blocks = append(strips[i].Blocks, shared), append(strips[neighbour].Blocks, shared)
			}
		}
	}
	offsets, rows := []int{0}, 0
	for _, size := range sizes {
		offsets = append(offsets, offsets[len(offsets)-1]+size)
	}
	for _, strip := range strips {
		for _, block := range strip.Blocks {
			strip.Rows += sizes[block]
		}
		strip.Rows += random.IntN(3)
		rows += strip.Rows + sizes[strip.Blocks[0]]
	}
	a, b, rows = mat.NewDense(rows, offsets[len(sizes)], nil), mat.NewVecDense(rows, nil), 0
	for _, strip := range strips {
		first, own := rows, strip.Blocks[0]
		rows += sizes[own] + strip.Rows
		for i := first; i < rows; i++ {
			b.SetVec(i, random.NormFloat64())
			for _, block := range strip.Blocks {
				for j := offsets[block]; j < offsets[block+1]; j++ {
					if row := i - first; block != own || row >= sizes[own] || row <= j-offsets[own] {
						a.Set(i, j, random.NormFloat64())
					}
				}
			}
		}
		strip.Fill = func(columns func(int) (top, rows Matrix)) {
			set := func(block, i, j int, v float64) {
				if top, rest := columns(block); i < top.Rows {
					top.Set(i, j, v)
				} else {
					rest.Set(i-top.Rows, j, v)
				}
			}
			for i := range sizes[own] + strip.Rows {
				set(RightSide, i, 0, b.AtVec(first+i))
				for _, block := range strip.Blocks {
					for j := range sizes[block] {
						set(block, i, j, a.At(first+i, offsets[block]+j))
					}
				}
			}
		}
	}
	return sizes, strips, a, b
}

func TestSparseQRAgreesWithDense(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var storage Storage
	for _, shape := range [][3]int{{1, 1}, {2, 1}, {3, 1}, {17, 1}, {4, 5}, {7, 6}, {3, 3, 40}} {
		sizes, strips, a, b := randomStrips(random, shape[0], shape[1], shape[2])
		s := NewSparseQR(sizes, strips, &storage)
		if err := s.Factor(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		x := s.Solution()

		var want, product, normal mat.VecDense
		if err := want.SolveVec(a, b); err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(x, want.RawVector().Data, 1e-9) {
			t.Errorf("%v: the solution differs from gonum's", shape)
		}
		product.MulVec(a, &want)
		if got := floats.Norm(s.Times(x), 2); math.Abs(got/product.Norm(2)-1) > 1e-9 {
			t.Errorf("%v: |R·x| is %g, and |A·x| is %g", shape, got, product.Norm(2))
		}
		normal.MulVec(a.T(), b)
		if s.SolveNormal(normal.RawVector().Data); !floats.EqualApprox(x, normal.RawVector().Data, 1e-7) {
			t.Errorf("%v: the normal equations give another solution", shape)
		}

		// With some unknowns fixed, the gradient of |A·x|² vanishes in the others.
		kept := slices.Clone(sizes)
		for _, strip := range strips {
			kept[strip.Blocks[0]] /= 2
		}
		restricted := s.Restricted(kept, x)
		if err := restricted.Factor(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		least := slices.Clone(x)
		for block := range kept {
			copy(s.Block(least, block), restricted.Block(restricted.Solution(), block))
		}
		product.MulVec(a, mat.NewVecDense(len(least), least))
		normal.MulVec(a.T(), &product)
		for block, count := range kept {
			if gradient := s.Block(normal.RawVector().Data, block)[:count]; !(floats.Norm(gradient, 2) < 1e-9) {
				t.Errorf("%v: block %d of the restricted problem has the gradient %g", shape, block, gradient)
			}
		}

		s.root.orthogonal()
		if s.Factor(t.Context(), nil) != nil || !floats.EqualApprox(x, s.Solution(), 1e-9) {
			t.Errorf("%v: QR alone gives another solution", shape)
		}

		threaded := NewSparseQR(sizes, strips, &storage)
		if threaded.Factor(t.Context(), parallel.NewPool(2)) != nil || !slices.Equal(x, threaded.Solution()) {
			t.Errorf("%v: the solution depends on the threads", shape)
		}
	}
}

// On an n by n grid, nested dissection takes of the order of n³ operations, where
// a banded order would take n⁴.
func TestSparseQRDissects(t *testing.T) {
	work := func(n int) float64 {
		random := rand.New(rand.NewPCG(3, 4))
		sizes, strips := []int{}, make([]*Strip, n*n)
		for i := range strips {
			strips[i] = &Strip{Blocks: []int{len(sizes)}, Place: []float64{float64(i % n), float64(i / n)}}
			sizes = append(sizes, 1)
			for _, neighbour := range []int{i - 1, i - n} {
				if neighbour >= 0 && (neighbour != i-1 || i%n > 0) {
					strips[i].Blocks, strips[neighbour].Blocks = append(strips[i].Blocks, len(sizes)), append(strips[neighbour].Blocks, len(sizes))
					sizes = append(sizes, 1)
				}
			}
		}
		random.Shuffle(len(strips), func(i, j int) { strips[i], strips[j] = strips[j], strips[i] })
		operations, _ := NewSparseQR(sizes, strips, new(Storage)).Cost()
		return operations
	}
	if order := math.Log2(work(64)/work(16)) / 2; order > 3.3 {
		t.Errorf("the work grows as n^%.2f", order)
	}
}
