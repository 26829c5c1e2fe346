package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// A field that is only carried along a line, as in m·u_t + a·u_x = f, suits the discontinuous Galerkin method. Each cell takes its equation
// as it was typed, and where the flow enters, a term |a|·(u - upstream). That damps what the cell cannot resolve, so a kink
// or a jump leaves no ripples behind.

// upwinded returns the line for that method. It is nil unless each field is carried by itself, at a speed that no other field sets, or stays where it is.
func (c *compiler) upwinded() *Line {
	g, fields := c.g, len(c.orders)
	carriers, outward := make([]expr.Node, fields), make([]expr.Node, fields) // a·n, and a number with the sign of the flow out
	// The errors of a state at rest have a speed of either sign. One that crosses under the share still of the line in all counts as none.
	const still = 1e-4
	stillness := make([]expr.Node, fields)
	// entering is a·n where the flow enters. If the field sets it, this is the flux of Engquist and Osher.
	entering := func(field int, jump expr.Node) expr.Node {
		return c.meanOverJumps(g.Select(g.Less(outward[field], expr.Zero), carriers[field], expr.Zero), map[expr.Node]expr.Node{c.field(field): jump})
	}
	var faces builder
	for equation, field := range c.owners() {
		n := c.expand(c.equations[equation].node)
		a, m := c.partial(n, c.slope(field, 0)), c.partial(n, c.rateOf(field, 1))
		if g.Uses(g.Replacement(c.field(field), expr.One)(a), slotClass) || g.Uses(m, slotClass) || a != expr.Zero && m == expr.Zero || slices.ContainsFunc(g.Variables(slotClass, n), func(v expr.Node) bool {
			slot := c.slots[v]
			return slot.Order()+slot.Rate > 1 || slot.Order()+slot.Rate == 1 && slot.Field != field
		}) {
			return nil
		}
		carriers[field] = g.Mul(a, c.normals[0])
		outward[field] = g.Mul(carriers[field], m)
		if g.Uses(a, slotClass) {
			stillness[field] = g.Scale(still*c.box().Width(0)/(c.time.High-c.time.Low), g.Mul(m, m))
		}
		jump := g.Sub(c.field(field), c.field(fields+field))
		faces.subtract(g, c.value(field), g.Mul(entering(field, jump), jump))
	}
	if faces.terms == nil {
		return nil
	}
	l := &Line{Orders: make([]int, fields), Faces: c.integrand(c.equations[0].site, faces, expr.One)}
	for end, at := range []float64{c.axes[0].Low, c.axes[0].High} {
		if c.axes[0].Periodic {
			break
		}
		misses := c.inflows(at)
		if misses == nil {
			return nil
		}
		var b builder
		for field, miss := range misses {
			// A condition where the flow leaves, or none where it enters, is for another method to judge.
			isWrong := g.Less(outward[field], g.Scale(-1, stillness[field]))
			switch {
			case miss == expr.Zero:
			case stillness[field] == expr.Zero:
				isWrong = g.Less(expr.Zero, outward[field])
			default: // the user may not know which way it will flow, so one that is met does no harm
				_, starts := c.sizesOf(nil, c.resolve(c.atStart(c.field(field))))
				isWrong = g.Less(g.Mul(stillness[field], g.Add(g.Const(slices.Max(starts[0])), g.Abs(c.field(field)))), g.Mul(outward[field], g.Abs(miss)))
			}
			b.subtract(g, c.value(field), c.onFace(g.Select(isWrong, g.Const(math.NaN()), g.Mul(entering(field, miss), miss)), c.faceAt(0, at)))
		}
		l.Ends[end] = c.integrand(c.equations[0].site, b, expr.One)
	}
	return l
}

// meanOverJumps returns that of a speed between some fields' values and those past their jumps, by Gauss's rule. So a jump moves as Rankine
// and Hugoniot say. At the speed of one side it would stand still where that is at rest, and leave no residual.
func (s *system) meanOverJumps(speed expr.Node, jumps map[expr.Node]expr.Node) expr.Node {
	at := func(share float64) expr.Node {
		return s.g.Substitution(slotClass, func(v expr.Node) expr.Node { return s.g.Sub(v, s.g.Scale(share, jumps[v])) })(speed)
	}
	near, far := at(0.5-math.Sqrt(3)/6), at(0.5+math.Sqrt(3)/6)
	if near == speed {
		return speed
	}
	return s.g.Scale(0.5, s.g.Add(near, far))
}

// MayShock says whether an equation is of the first order in several coordinates, with a speed that the solution sets.
func (p *Problem) MayShock() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.ContainsFunc(p.Equations, func(r *Residual) bool {
		slopes := cloud.Filter(r.Slots, func(slot Slot) bool { return slot.Order() > 0 })
		return p.highestOrder(r.node, anyField) == 1 &&
			slices.ContainsFunc(slopes, func(slot Slot) bool { return !slices.Equal(slot.Orders, slopes[0].Orders) }) &&
			slices.ContainsFunc(slopes, func(slot Slot) bool { return p.g.Uses(p.partial(r.node, slot), slotClass) })
	})
}

// inflows returns how far each field is from the value that a condition gives it at an end, or zero. It returns nil if some condition is of another kind.
func (c *compiler) inflows(at float64) []expr.Node {
	misses := make([]expr.Node, len(c.orders))
	for _, s := range c.conditions {
		if !s.place.holdsAtEnd(at) {
			continue
		}
		v, value, isExplicit := c.solveForSlot(s.node)
		if slot := c.slots[v]; !isExplicit || slot.Order()+slot.Rate > 0 || misses[slot.Field] != expr.Zero {
			return nil
		}
		misses[c.slots[v].Field] = c.g.Sub(v, value)
	}
	return misses
}

// holdsAtEnd says whether a place on a line has one of its ends.
func (pl *Place) holdsAtEnd(at float64) bool {
	x, isFixed := pl.At[0]
	return (!isFixed || x == at) && len(pl.Select(new(jet.Arena), linalg.View(1, 1, []float64{at}))) > 0
}
