package model

import (
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/parallel"
)

// A picture or a mesh shows a few of perhaps hundreds of outputs and inputs. These methods spend nothing on the rest.

// ValuesOf is [Model.Derivatives] of order 0, but may leave any outputs other than these unset.
func (m *Model) ValuesOf(pool *parallel.Pool, outputs []int, dst, x []float64) {
	o := &order{space: jet.Values, monomials: []int{0}, factors: []float64{1}}
	o.skips = func(first, count int) bool {
		return !slices.ContainsFunc(outputs, func(k int) bool { return first <= k && k < first+count })
	}
	m.inParallel(pool, o, dst, x)
}

// ValuesAndSlopes gives, at each point and for each output, the value and then the derivative along each of some inputs.
func (m *Model) ValuesAndSlopes(pool *parallel.Pool, along []int, dst, x []float64) {
	o := &order{space: jet.NewSpace(len(along), 1), inputs: along}
	for monomial := range 1 + len(along) {
		o.monomials, o.factors = append(o.monomials, monomial), append(o.factors, 1)
	}
	m.inParallel(pool, o, dst, x)
}
