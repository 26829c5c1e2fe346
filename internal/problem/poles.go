package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// Points can step over a pole, as that of c/(K + c) at c = -K. The equations then hold at all of them, for a function that is no solution.

// A pole is a quotient that is infinite at some value of a field.
type pole struct {
	quotient, field expr.Node
	at              float64
}

// poles returns those in an expression, the outer ones first. A quotient such as sin(u)/u has none.
func (s *system) poles(root expr.Node) (poles []pole) {
	for _, n := range slices.Backward(slices.Sorted(slices.Values(s.find(expr.Div, slotClass, root)))) {
		above, below := s.resolve(s.g.Operands(n)[0]), s.resolve(s.g.Operands(n)[1])
		slots := s.g.Variables(slotClass, below)
		if len(slots) == 0 || s.highestOrder(below, anyField) > 0 || s.g.Uses(below, integralClass|normalClass|giveClass) ||
			s.least(below) >= 0 || s.least(s.g.Scale(-1, below)) >= 0 {
			continue
		}
		if at, found := s.findPole(above, below, slots[0]); found {
			poles = append(poles, pole{n, slots[0], at})
		}
	}
	return poles
}

// findPole looks for a zero of a denominator along one variable, by Newton's method, and sees whether the numerator lacks it.
func (s *system) findPole(above, below, by expr.Node) (place float64, isPole bool) {
	const mostSteps, found, nearby, shared = 200, 1e-13, 1e-3, 1e-6
	variables := s.g.Variables(anyClass, above, below)
	values := s.g.Compile(variables, []expr.Node{above, s.g.Div(below, s.g.Partial(by)(below))}).Bounder(s.tables)
	for k := range variables {
		values.Values[k] = expr.Between(1/math.Sqrt(float64(3+k)), 1/math.Sqrt(float64(3+k)))
	}
	at := func(v float64) (numerator, step float64) {
		values.Values[slices.Index(variables, by)] = expr.Between(v, v)
		results := values.Over(nil)
		return math.Abs(results[0].Low), results[1].Low
	}
	for v, steps := 0.3, 0; steps < mostSteps; steps++ {
		numerator, step := at(v)
		if math.Abs(step) <= found*math.Abs(v) || math.Abs(v) < found*found {
			beside, _ := at(v + nearby*max(math.Abs(v), found))
			return v, numerator > shared*beside
		}
		v -= step
	}
	return 0, false
}

// denominators returns that of each pole in some expressions, or 0 where it does not count.
func (s *system) denominators(roots ...expr.Node) (nodes []expr.Node) {
	for _, root := range roots {
		for _, p := range s.poles(root) {
			nodes = append(nodes, s.g.Select(s.g.Reaches(root, p.quotient), s.g.Operands(p.quotient)[1], expr.Zero))
		}
	}
	return nodes
}

// softenPoles keeps each denominator a give away from zero, on the side on which it is at rest. One that is zero at a negative
// value of its field takes the field's size instead, which leaves no spike. It returns what must then be positive.
func (w *Weak) softenPoles(root *expr.Node, give expr.Node) (bases []expr.Node) {
	g := w.g
	atRest, isSoft := g.Substitution(slotClass, func(expr.Node) expr.Node { return expr.Zero }), g.Less(expr.Zero, give)
	for _, p := range w.poles(*root) {
		above, below := g.Operands(p.quotient)[0], g.Operands(p.quotient)[1]
		sign := g.Select(g.Less(atRest(below), expr.Zero), g.Const(-1), expr.One)
		base, size := g.Mul(sign, below), g.Abs(below)
		if p.at < 0 {
			base, size = p.field, g.Abs(g.Replacement(p.field, g.Abs(p.field))(below))
		}
		*root = g.Rewrite(*root, p.quotient, g.Div(above, g.Select(isSoft, g.Mul(sign, g.Add(size, give)), below)))
		bases = append(bases, g.Select(isSoft, base, expr.Zero))
	}
	return bases
}

// fencePoles keeps an evolution on the side of each pole on which it starts, as a long step would pass over one.
// An ordinary equation is undefined beyond it, which shortens the step. A field may ring past it, and is then pushed back.
func (c *compiler) fencePoles(p *Problem) {
	g := c.g
	unknown := g.Substitution(slotClass, func(expr.Node) expr.Node { return g.Const(math.NaN()) })
	for i := range c.equations {
		equation := &c.equations[i].node
		for _, found := range c.poles(*equation) {
			above, below := g.Operands(found.quotient)[0], g.Operands(found.quotient)[1]
			// One in a branch may be meant to be passed.
			if g.Uses(g.Reaches(*equation, found.quotient), solvedClass) || g.Uses(below, diffClass) {
				continue
			}
			points := c.domainShape().Volume(c.box(), slices.Repeat([]int{4}, len(c.axes))).Points
			start := hull(c.evaluate(points, c.withScalars(p.Starts())(unknown(c.atStart(below)))).Col(0))
			if !(start.Low > 0 || start.High < 0) {
				continue
			}
			sign, size := math.Copysign(1, start.Low), g.Abs(below)
			if len(c.axes) == 0 {
				size = g.Apply(expr.Exp, g.Apply(expr.Log, g.Scale(sign, below)))
			}
			*equation = g.Rewrite(*equation, found.quotient, g.Div(above, g.Scale(sign, size)))
		}
	}
}

// poleFinder returns [Problem.CrossesPole], or nil if the equations have none.
func (c *compiler) poleFinder() func(points, outputs linalg.Matrix, parameters []float64) bool {
	var roots []expr.Node
	for _, equation := range c.equations {
		roots = append(roots, c.resolve(c.expand(equation.node)))
	}
	nodes, inputs := c.denominators(roots...), slices.Concat(c.coordinates, c.scalars[:len(c.spec.Parameters)])
	for field := range c.spec.Unknowns {
		inputs = append(inputs, c.field(field))
	}
	nodes = slices.DeleteFunc(nodes, func(n expr.Node) bool {
		return slices.ContainsFunc(c.g.Variables(anyClass, n), func(v expr.Node) bool { return !slices.Contains(inputs, v) })
	})
	if len(nodes) == 0 {
		return nil
	}
	program := c.g.Compile(inputs, nodes)
	return func(points, outputs linalg.Matrix, parameters []float64) bool {
		data, values := points.Clone().Data, linalg.New(points.Rows, len(nodes))
		for _, v := range parameters {
			data = append(data, slices.Repeat([]float64{v}, points.Rows)...)
		}
		data = append(data, outputs.Columns(0, len(c.spec.Unknowns)).Clone().Data...)
		program.Eval(plain(new(jet.Arena), points.Rows), values, linalg.View(points.Rows, len(inputs), data), c.tables)
		for k := range nodes {
			if seen := hull(values.Col(k)); seen.Low < 0 && seen.High > 0 {
				return true
			}
		}
		return false
	}
}
