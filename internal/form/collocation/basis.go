package collocation

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A basis is the terms with Σ power[j]/degrees[j] ≤ 1: a total degree that can
// differ by axis. The terms of degrees - 2·shell come first, then the rest of
// those of degrees - shell, so each coarser basis is a leading part.
type basis struct {
	degrees []int
	terms   []poly.Term
	// coarser and coarse count the terms of those two lower bases.
	coarser, coarse int
	// lines holds, for each axis, the runs of terms that differ only in its
	// power, each by rising power.
	lines [][][]int
	index map[string]int
}

// shell is the step between the bases that an estimate compares. It is two,
// as symmetry can make every other degree idle.
const shell = 2

type basisCache struct{ sync.Map }

func (c *basisCache) get(degrees []int) *basis {
	key := keyOf(degrees)
	if b, ok := c.Load(key); ok {
		return b.(*basis)
	}
	b, _ := c.LoadOrStore(key, newBasis(degrees))
	return b.(*basis)
}

func keyOf(powers []int) string {
	key := make([]byte, len(powers))
	for j, power := range powers {
		key[j] = byte(power)
	}
	return string(key)
}

// level returns Σ term[j]/(degrees[j] - less), which is at most 1 within that basis.
func level(term poly.Term, degrees []int, less int) (sum float64) {
	for j, power := range term {
		if power > 0 {
			sum += float64(power) / float64(max(0, degrees[j]-less))
		}
	}
	return sum - 1e-9
}

func eachTerm(degrees []int, term poly.Term, axis int, visit func(poly.Term)) {
	if axis == len(degrees) {
		visit(term)
		return
	}
	for term[axis] = 0; level(term, degrees, 0) <= 1; term[axis]++ {
		eachTerm(degrees, term, axis+1, visit)
	}
	term[axis] = 0
}

// countTerms returns about the size of the basis of these degrees: exactly, if they are equal.
func countTerms(degrees []int) float64 {
	count, k, sorted := 1.0, 0.0, append(make([]int, 0, 16), degrees...)
	slices.Sort(sorted)
	for _, degree := range slices.Backward(sorted) {
		if degree > 0 {
			k++
			count *= (float64(degree) + k) / k
		}
	}
	return count
}

func newBasis(degrees []int) *basis {
	b := &basis{degrees: slices.Clone(degrees), index: map[string]int{}, lines: make([][][]int, len(degrees))}
	var shells [3][]poly.Term
	eachTerm(degrees, make(poly.Term, len(degrees)), 0, func(term poly.Term) {
		k := 0
		for k < 2 && level(term, degrees, (2-k)*shell) > 1 {
			k++
		}
		shells[k] = append(shells[k], slices.Clone(term))
	})
	for _, terms := range shells {
		slices.SortStableFunc(terms, func(s, t poly.Term) int { return cmp.Compare(level(s, degrees, 0), level(t, degrees, 0)) })
		b.terms = append(b.terms, terms...)
	}
	b.coarser, b.coarse = len(shells[0]), len(shells[0])+len(shells[1])
	for t, term := range b.terms {
		b.index[keyOf(term)] = t
	}
	for axis := range degrees {
		for _, term := range b.terms {
			if term[axis] > 0 {
				continue
			}
			var line []int
			key := []byte(keyOf(term))
			for t, ok := b.index[string(key)]; ok; t, ok = b.index[string(key)] {
				line = append(line, t)
				key[axis]++
			}
			b.lines[axis] = append(b.lines[axis], line)
		}
	}
	return b
}

// along applies a map of one axis's Chebyshev coefficients to those of a
// polynomial with several fields, which are c[term·fields + field].
func (b *basis) along(axis int, m linalg.Matrix, c []float64) []float64 {
	fields, result := len(c)/len(b.terms), make([]float64, len(c))
	for _, line := range b.lines[axis] {
		for k, from := range line {
			for i, entry := range m.Col(k)[:len(line)] {
				for f := 0; f < fields && entry != 0; f++ {
					result[line[i]*fields+f] += entry * c[from*fields+f]
				}
			}
		}
	}
	return result
}

// take returns the coefficients in this basis of a polynomial in another, less the terms that it lacks.
func (b *basis) take(from *basis, c []float64) []float64 {
	if from == b {
		return slices.Clone(c)
	}
	fields := len(c) / len(from.terms)
	result := make([]float64, fields*len(b.terms))
	for t, term := range from.terms {
		if to, ok := b.index[keyOf(term)]; ok {
			copy(result[to*fields:], c[t*fields:(t+1)*fields])
		}
	}
	return result
}

// derivativeMap differentiates a Chebyshev series on an interval of the given width.
func derivativeMap(degree int, width float64) linalg.Matrix {
	m := linalg.New(degree+1, degree+1)
	for k := range degree + 1 {
		for i := k - 1; i >= 0; i -= 2 {
			m.Set(i, k, float64(k*min(2, i+1))*2/width)
		}
	}
	return m
}

// intervalMap re-expands a Chebyshev series in z about the variable w with
// z = scale·w + shift. Where z is beyond [-1, 1], the series counts as zero.
func intervalMap(degree int, scale, shift float64) linalg.Matrix {
	n := degree + 1
	nodes := n + n%2 // no node at the middle, where two halves meet
	w, z, weights := make([]float64, nodes), make([]float64, nodes), make([]float64, nodes)
	for i := range nodes {
		w[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(nodes))
		if at := scale*w[i] + shift; math.Abs(at) <= 1+1e-9 {
			z[i], weights[i] = at, 1
		}
	}
	old, fresh := linalg.New(nodes, n), linalg.New(nodes, n)
	jet.WithArena(func(arena *jet.Arena) {
		b := jet.Batch{Space: jet.Values, Arena: arena, N: nodes}
		poly.Chebyshev(b, old, z)
		poly.Chebyshev(b, fresh, w)
	})
	for k := range n {
		kernel.Mul(old.Col(k), old.Col(k), weights)
	}
	kernel.Affine(fresh.Col(0), w, 0, 0.5)
	m := linalg.New(n, n)
	linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 2/float64(nodes), fresh, old, 0, m)
	return m
}
