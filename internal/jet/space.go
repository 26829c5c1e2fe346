// Package jet does arithmetic on batches of truncated Taylor series.
//
// Every model is written once, as a function of jets. Fed the series of the
// coordinates to order 0 it gives values; to order 1, gradients; to order 2,
// Hessians; all exact to round-off.
//
// A jet at N points is a []float64 of Size()·N numbers: the N values, then the
// N Taylor coefficients of each further monomial of its [Space]. Sums and
// multiples of jets are those of the plain slices, so vector kernels and matrix
// products apply as they are. A matrix of jets holds one jet in each column.
package jet

import (
	"fmt"
	"slices"
)

// A Space is the set of monomials that a series keeps, in order of degree.
type Space struct {
	order     int
	monomials [][]int // each lists its axes, ascending, with repeats
	position  map[string]int
	products  []product
}

// A product says that monomial left times monomial right is monomial result.
// Those with a constant left factor are implied.
type product struct{ left, right, result int }

// Values is the space of order 0, in any dimension.
var Values = NewSpace(0, 0)

// NewSpace returns the monomials in dim variables of degree up to order.
func NewSpace(dim, order int) *Space {
	return newSpace(dim, order, func([]int) bool { return true })
}

// NewSpaceFor returns a space with few monomials beside those of the given
// derivatives, which each list their axes. It has no others to look up.
func NewSpaceFor(dim int, derivatives [][]int) *Space {
	order := 0
	for _, axes := range derivatives {
		order = max(order, len(axes))
	}
	return newSpace(dim, order, func(m []int) bool {
		return len(m) == 1 || slices.ContainsFunc(derivatives, func(axes []int) bool { return divides(m, axes) })
	})
}

func divides(factor, monomial []int) bool {
	rest := slices.Clone(monomial)
	for _, axis := range factor {
		i := slices.Index(rest, axis)
		if i < 0 {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return true
}

// newSpace takes the monomials that pass a test, which their factors must pass too.
func newSpace(dim, order int, wanted func(monomial []int) bool) *Space {
	s := &Space{order: order, monomials: [][]int{{}}, position: map[string]int{}}
	for i := 0; i < len(s.monomials); i++ {
		m := s.monomials[i]
		s.position[fmt.Sprint(m)] = i
		for axis := range dim {
			if next := append(slices.Clone(m), axis); len(m) < order && slices.IsSorted(next) && wanted(next) {
				s.monomials = append(s.monomials, next)
			}
		}
	}
	for left := 1; left < len(s.monomials); left++ {
		for right, m := range s.monomials {
			if len(s.monomials[left])+len(m) > order {
				break
			}
			if result, _ := s.Derivative(slices.Concat(s.monomials[left], m)...); result > 0 {
				s.products = append(s.products, product{left, right, result})
			}
		}
	}
	return s
}

// Size returns the number of monomials.
func (s *Space) Size() int { return len(s.monomials) }

// Order returns the highest degree kept.
func (s *Space) Order() int { return s.order }

// Derivative locates the derivative along the given axes: it is factor times
// the coefficient of that monomial.
func (s *Space) Derivative(axes ...int) (monomial int, factor float64) {
	axes = slices.Sorted(slices.Values(axes))
	factor, repeats := 1, 0.0
	for i, axis := range axes {
		if i == 0 || axis != axes[i-1] {
			repeats = 0
		}
		repeats++
		factor *= repeats
	}
	return s.position[fmt.Sprint(axes)], factor
}
