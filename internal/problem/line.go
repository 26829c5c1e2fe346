package problem

import (
	"slices"

	"github.com/pounet/pounet/internal/expr"
)

// A Line is an evolution along one axis, as it was typed, for a method that needs no weak form.
type Line struct {
	// Orders has each field's highest derivative along the axis.
	Orders []int
	// Ends has a term for each condition at the low end and the high one, or is nil where the axis is periodic.
	Ends [2]*Integrand
	// Faces is nil but for the upwind method (upwind.go), whose Orders are all zero, and whose Ends are tested as this is. A field
	// past the problem's own is that of the cell across the face.
	Faces *Integrand
	// Integrals match the problem's.
	Integrals []Functional
}

// line returns nil unless the solution is as smooth as the equations' derivatives, and the conditions are at the ends.
func (c *compiler) line(p *Problem) *Line {
	if len(c.axes) != 1 || c.domain != nil || c.radius >= 0 || p.fluxes != nil || p.NeedsWeakForm != nil || slices.ContainsFunc(c.conditions, func(s statement) bool {
		x, isFixed := s.place.At[0]
		return isFixed && x != c.axes[0].Low && x != c.axes[0].High || c.axes[0].Periodic
	}) {
		return nil
	}
	l := c.upwinded()
	if l == nil {
		l = c.joined()
	}
	for k := len(p.Parameters); k < len(c.scalars) && l != nil; k++ {
		in := c.integrals[c.scalars[k]]
		l.Integrals = append(l.Integrals, Functional{c.functional(in.site, in.node), in.place})
	}
	return l
}

// joined returns the line for the tau method, or nil unless the ends have as many conditions as the derivatives need.
func (c *compiler) joined() *Line {
	l, axis, missing := &Line{Orders: c.orders}, c.axes[0], total(c.orders)
	if axis.Periodic {
		return l
	}
	for end, at := range []float64{axis.Low, axis.High} {
		var b builder
		for _, s := range c.conditions {
			if s.place.holdsAtEnd(at) {
				b.tests, b.terms, missing = append(b.tests, c.value(0)), append(b.terms, c.onFace(s.node, c.faceAt(0, at))), missing-1
			}
		}
		l.Ends[end] = c.integrand(c.equations[0].site, b, expr.One)
	}
	if missing != 0 {
		return nil
	}
	return l
}

// owners pairs each equation with a field: if it can, one whose highest derivative in time it has.
func (c *compiler) owners() []int {
	uses := func(equation int, test func(Slot) bool) bool {
		return slices.ContainsFunc(c.g.Variables(slotClass, c.expand(c.equations[equation].node)), func(v expr.Node) bool { return test(c.slots[v]) })
	}
	owners := slices.Repeat([]int{-1}, len(c.equations))
	for _, suits := range []func(field, equation int) bool{
		func(field, e int) bool {
			return uses(e, func(s Slot) bool { return s.Field == field && s.Rate == max(1, c.time.Orders[field]) })
		},
		func(field, e int) bool {
			return uses(e, func(s Slot) bool { return s.Field == field && s.Order() == c.orders[field] })
		},
		func(_, _ int) bool { return true },
	} {
		for field := range owners {
			for e := 0; e < len(owners) && !slices.Contains(owners, field); e++ {
				if owners[e] < 0 && suits(field, e) {
					owners[e] = field
				}
			}
		}
	}
	return owners
}

// StaysContinuous says whether every field of an evolution with a weak form does so in space. One that
// does not diffuse is as continuous as its own equation and initial values are.
func (p *Problem) StaysContinuous() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var roots []expr.Node
	for field, kind := range p.Weak.Kinds {
		if kind == Diffusive {
			continue
		}
		if kind != Algebraic {
			return false
		}
		roots = append(roots, p.resolve(p.Weak.laws[field].source))
		for k, slot := range p.Time.Initial.Tests {
			if slot.Field == field {
				roots = append(roots, p.resolve(p.Time.Initial.terms[k]))
			}
		}
	}
	mayJump := slices.ContainsFunc(p.g.Variables(slotClass, roots...), func(v expr.Node) bool { return p.slots[v].Order() > 0 })
	for _, op := range []expr.Op{expr.Less, expr.Floor, expr.Call} {
		mayJump = mayJump || p.find(op, coordinateClass, roots...) != nil
	}
	return len(p.Features) == 0 || !mayJump
}
