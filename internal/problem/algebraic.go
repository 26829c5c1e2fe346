package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/kernel"
)

// A constraint on positions, as x² + y² = 1 is in a pendulum, says nothing of its force until it is differentiated twice. The system
// then has the index 3, and a short step finds that force from round-off alone. If the initial values meet the constraint and its
// rate, its second derivative has the same solutions, with the index 1. Any drift from the constraint is an error like the others.
// A constraint on velocities has the index 2, and is differentiated once unless it is linear, which steps can take as it is.

// lowerIndex returns ordinary equations with such constraints replaced.
func (c *compiler) lowerIndex(equations []expr.Node) []expr.Node {
	// A constraint that is missed by less than plainMiss may still be met to a tolerance.
	const mostDerivatives, roundOff, plainMiss = 4, 1e-12, 1e-6
	g, lowered := c.g, slices.Clone(equations)
	// A step finds the highest derivative of each field, and carries the lower ones along.
	found := func(n expr.Node) []expr.Node {
		return cloud.Filter(g.Variables(slotClass, n), func(v expr.Node) bool { return c.slots[v].Rate >= c.time.orderOf(c.slots[v].Field) })
	}
	// An equation such as x' = v gives one of those outright.
	explicit := map[expr.Node]expr.Node{}
	for _, n := range equations {
		if own := found(n); len(own) == 1 && c.slots[own[0]].Rate > 0 && len(found(g.Partial(own[0])(n))) == 0 {
			explicit[own[0]] = g.Div(g.Replacement(own[0], expr.Zero)(n), g.Scale(-1, g.Partial(own[0])(n)))
		}
	}
	substitute := g.Substitution(slotClass, func(v expr.Node) expr.Node {
		if value, isGiven := explicit[v]; isGiven {
			return value
		}
		return v
	})
	for i, n := range equations {
		derivatives := 0
		for ; derivatives < mostDerivatives && len(found(n)) == 0; derivatives++ {
			miss := c.missAtStart(n)
			if miss > plainMiss {
				c.flaw(c.equations[i].site.errorf("%w: the initial values do not meet %s; give them to all their digits, or as formulas",
					ErrNoSolution, [...]string{"this constraint", "a derivative in time of this constraint"}[min(derivatives, 1)]))
			}
			if !(miss <= roundOff) {
				break
			}
			n = substitute(c.time.along(n))
		}
		if len(found(n)) > 0 && (derivatives > 1 || derivatives == 1 && c.degree(equations[i]) > 1) {
			lowered[i] = n
		}
	}
	return lowered
}

// missAtStart returns the size of a smooth expression at the initial values, over that of its terms. It is NaN if that is not known.
func (c *compiler) missAtStart(n expr.Node) float64 {
	g := c.g
	if g.Uses(n, anyClass&^(slotClass|timeClass)) || c.find(expr.Less, anyClass, n) != nil || c.find(expr.Call, anyClass, n) != nil {
		return math.NaN()
	}
	var values, slopes expr.Node
	for _, v := range g.Variables(slotClass, n) {
		values, slopes = g.Add(values, g.Abs(v)), g.Add(slopes, g.Abs(g.Partial(v)(n)))
	}
	drift := g.Scale(c.time.High-c.time.Low, g.Abs(g.Partial(c.time.node)(n)))
	miss, isKnown := g.Value(c.atStart(n))
	scale, _ := g.Value(c.atStart(g.Add(g.Mul(values, slopes), drift)))
	if !isKnown || !kernel.IsFinite(miss+scale) {
		return math.NaN()
	}
	return math.Abs(miss) / (scale + math.SmallestNonzeroFloat64)
}

// atStart returns an expression at the initial time, with the initial values of the fields that have a derivative.
func (c *compiler) atStart(n expr.Node) expr.Node {
	return c.at(c.time.Start)(c.g.Substitution(slotClass, func(v expr.Node) expr.Node {
		if k := slices.IndexFunc(c.initial.tests, func(s Slot) bool { return c.slot(s) == v }); k >= 0 && c.time.Orders[c.slots[v].Field] > 0 {
			return c.initial.terms[k]
		}
		return v
	})(n))
}

// startAtRoots gives a guess to each algebraic unknown whose own equation is undefined at zero, where Newton's method would start.
func (c *compiler) startAtRoots() {
	for _, equation := range c.equations {
		n := c.atStart(c.resolve(c.expand(equation.node)))
		variables := c.g.Variables(anyClass, n)
		k := slices.IndexFunc(c.initial.tests, func(s Slot) bool { return len(variables) == 1 && c.slot(s) == variables[0] })
		if k < 0 || c.initial.terms[k] != expr.Zero || c.g.Uses(n, recalledClass) {
			continue
		}
		bounder := c.g.Compile(variables, []expr.Node{n}).Bounder(c.tables)
		f := func(v float64) float64 {
			value := bounder.Over([]expr.Interval{expr.Between(v, v)})[0]
			return (value.Low + value.High) / 2
		}
		if !kernel.IsFinite(f(0)) {
			c.initial.terms[k] = c.g.Const(someRoot(f))
		}
	}
}

// someRoot returns the least positive one, or else a negative one, or else 0.
func someRoot(f func(float64) float64) float64 {
	const least, most, ratio, halvings = 1e-40, 1e40, 1.1, 50
	for _, sign := range []float64{1, -1} {
		for size := least; size < most; size *= ratio {
			a, b := sign*size, sign*size*ratio
			before := f(a)
			if !(before*f(b) <= 0) {
				continue
			}
			for range halvings {
				if middle := (a + b) / 2; f(middle)*before > 0 {
					a = middle
				} else {
					b = middle
				}
			}
			if math.Abs(f(a)) <= math.Abs(before) { // and so it is no pole
				return a
			}
		}
	}
	return 0
}
