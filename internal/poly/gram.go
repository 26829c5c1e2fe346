package poly

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Gram adds up, over rows, what gives the weighted products of all pairs of some terms.
//
// As T_a·T_b = (T_{a+b} + T_{|a-b|})/2, those products follow from the weighted
// sums of single terms of twice the degree. In a few dimensions these moments are
// far fewer than the pairs. They are one matrix product: of the terms in all axes
// but the last (heads), and the powers of the last.
type Gram struct {
	terms []Term
	// heads is nil where it is cheaper to sum the pairs themselves.
	heads  []Term
	powers int
	// headOf holds each head's index, at the sum of its powers times strides.
	headOf  []int
	strides []int
}

// mostMomentAxes is the most axes in which moments can be fewer than pairs.
const mostMomentAxes = 4

// NewGram plans the sums for some terms.
func NewGram(terms []Term) Gram {
	g, last := Gram{terms: terms}, len(terms[0])-1
	if last < 0 || last >= mostMomentAxes {
		return g
	}
	degree, cells := 0, 1
	for _, term := range terms {
		degree = max(degree, term[:last].Degree())
	}
	limits := make([]int, last+1)
	for axis := range last {
		limits[axis] = 2*highestPower(terms, axis) + 1
		g.strides, cells = append(g.strides, cells), cells*limits[axis]
	}
	g.powers, g.headOf = 2*highestPower(terms, last)+1, make([]int, cells)
	for cell := range g.headOf {
		head := make(Term, last)
		for axis, stride := range g.strides {
			head[axis] = cell / stride % limits[axis]
		}
		if head.Degree() <= 2*degree {
			g.headOf[cell], g.heads = len(g.heads), append(g.heads, head)
		}
	}
	if 2*len(g.heads)*g.powers > len(terms)*len(terms) {
		return Gram{terms: terms}
	}
	return g
}

// Len returns the number of sums.
func (g Gram) Len() int {
	if g.heads == nil {
		return len(g.terms) * len(g.terms)
	}
	return len(g.heads) * g.powers
}

// Add adds rows at the local coordinates z to the sums. Design holds the terms
// there, and may be overwritten.
func (g Gram) Add(b jet.Batch, sums []float64, z, design linalg.Matrix, weights []float64) {
	defer b.Release(b.Mark())
	if g.heads == nil {
		roots, products := b.New(), linalg.View(design.Cols, design.Cols, b.Floats(len(sums)))
		for i, w := range weights {
			roots[i] = math.Sqrt(w)
		}
		design.ScaleRows(roots)
		products.Zero()
		linalg.Gram(nil, design, products)
		kernel.Add(sums, sums, products.Data)
		return
	}
	heads, powers := b.NewMatrix(len(g.heads)), b.NewMatrix(g.powers)
	Tabulate(b, heads, z.Columns(0, z.Cols-1), g.heads)
	Chebyshev(b, powers, z.Col(z.Cols-1))
	powers.ScaleRows(weights)
	linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, powers, heads, 1, linalg.View(g.powers, len(g.heads), sums))
}

// Matrix returns the products, in its lower triangle.
func (g Gram) Matrix(sums []float64) linalg.Matrix {
	if g.heads == nil {
		return linalg.View(len(g.terms), len(g.terms), sums)
	}
	products, last := linalg.New(len(g.terms), len(g.terms)), len(g.strides)
	for j, a := range g.terms {
		for i := j; i < len(g.terms); i++ {
			b, sum := g.terms[i], 0.0
			for signs := range 1 << last {
				cell := 0
				for axis, stride := range g.strides {
					cell += stride * combined(a[axis], b[axis], signs>>axis&1 == 0)
				}
				moments := sums[g.headOf[cell]*g.powers:]
				sum += moments[combined(a[last], b[last], true)] + moments[combined(a[last], b[last], false)]
			}
			products.Set(i, j, sum/float64(int(2)<<last))
		}
	}
	return products
}

func combined(a, b int, add bool) int {
	if add {
		return a + b
	}
	return max(a-b, b-a)
}
