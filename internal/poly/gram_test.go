package poly

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// The truth is T_k(cos θ) = cos kθ.
func TestGramHoldsTheWeightedProducts(t *testing.T) {
	random, byMoments := rand.New(rand.NewPCG(1, 2)), 0
	for dim, degree := range []int{0, 9, 8, 7, 6, 3} {
		var terms []Term
		for j, term := range TotalDegree(dim, degree) {
			if j == 0 || random.IntN(8) > 0 {
				terms = append(terms, term)
			}
		}
		g, want := NewGram(terms), linalg.New(len(terms), len(terms))
		sums := make([]float64, g.Len())
		if g.heads != nil {
			byMoments++
		}
		for _, n := range []int{1, 37} {
			b := jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: n}
			z, design, weights := linalg.New(n, dim), linalg.New(n, len(terms)), make([]float64, n)
			for i := range weights {
				weights[i] = random.Float64()
				values := make([]float64, len(terms))
				for j := range values {
					values[j] = 1
				}
				for axis := range dim {
					angle := math.Pi * random.Float64()
					z.Set(i, axis, math.Cos(angle))
					for j, term := range terms {
						values[j] *= math.Cos(float64(term[axis]) * angle)
					}
				}
				for j, u := range values {
					for k, v := range values {
						want.Set(j, k, want.At(j, k)+weights[i]*u*v)
					}
				}
			}
			Tabulate(b, design, z, terms)
			g.Add(b, sums, z, design, weights)
		}
		got := g.Matrix(sums)
		for j := range terms {
			for k := range j + 1 {
				if math.Abs(got.At(j, k)-want.At(j, k)) > 1e-11 {
					t.Fatalf("%d axes: the product of %v and %v is %g, want %g", dim, terms[j], terms[k], got.At(j, k), want.At(j, k))
				}
			}
		}
	}
	if byMoments < 3 {
		t.Errorf("only %d cases went by moments", byMoments)
	}
}
