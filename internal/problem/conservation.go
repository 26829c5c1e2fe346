package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/linalg"
)

// A law is an equation in the form -div(flux) + source = 0.
type law struct {
	site   site
	flux   []expr.Node // by axis
	source expr.Node
	// moment is the m of an equation of the fourth order, whose flux is then -grad m and lower terms.
	moment expr.Node
	// loads are the parts of the source that act at points.
	loads []load
}

// conservationLaws pairs each field with an equation, and writes that as a law. It returns nil if it cannot.
func (c *compiler) conservationLaws(p *Problem, conditions []statement) (kinds []Kind, laws []law) {
	kinds, equations := c.pairEquations()
	if equations == nil {
		return nil, nil
	}
	d := divider{compiler: c, kinds: kinds, conditions: conditions}
	for field, equation := range equations {
		found, ok := d.law(field, c.penalised(equation))
		if !ok {
			return nil, nil
		}
		laws = append(laws, found)
	}
	if !c.orient(p, kinds, laws) {
		return nil, nil
	}
	return kinds, laws
}

// pairEquations returns each field's kind and equation, or nil.
func (c *compiler) pairEquations() (kinds []Kind, equations []statement) {
	fields := len(c.orders)
	has := func(equation statement, test func(Slot) bool) bool {
		return slices.ContainsFunc(c.g.Variables(slotClass, c.expand(equation.node)), func(v expr.Node) bool { return test(c.slots[v]) })
	}
	// kindIn says what a field would be, if an equation were its own.
	kindIn := func(field int, equation statement) (Kind, bool) {
		order := c.orders[field]
		own := func(s Slot) bool { return s.Field == field && s.Order() == order }
		switch {
		case order == 2 || order == maxOrder && fields == 1:
			return map[int]Kind{2: Diffusive, maxOrder: Bending}[order], !slices.ContainsFunc(c.space, func(axis int) bool {
				return !has(equation, func(s Slot) bool { return own(s) && s.Orders[axis] == order })
			})
		case order > 1 || has(equation, func(s Slot) bool { return s.Order() > 1 || s.Order() == 1 && s.Field != field && c.orders[s.Field] < 2 }):
			return 0, false
		case c.time != nil && c.time.Orders[field] > 0 && !has(equation, func(s Slot) bool { return s.Field == field && s.Rate > 0 }):
			return 0, false
		case has(equation, own):
			return [...]Kind{Algebraic, Transported}[order], true
		}
		return Pressure, order == 1 && has(equation, func(s Slot) bool { return s.Order() == 1 })
	}
	// Kuhn's augmenting paths.
	owner := slices.Repeat([]int{-1}, fields)
	var place func(field int, tried []bool) bool
	place = func(field int, tried []bool) bool {
		for k := range fields {
			e := (field + k) % fields
			if _, suits := kindIn(field, c.equations[e]); suits && !tried[e] {
				if tried[e] = true; owner[e] < 0 || place(owner[e], tried) {
					owner[e] = field
					return true
				}
			}
		}
		return false
	}
	for field := range fields {
		if !place(field, make([]bool, fields)) {
			return nil, nil
		}
	}
	kinds, equations = make([]Kind, fields), make([]statement, fields)
	for e, field := range owner {
		kinds[field], _ = kindIn(field, c.equations[e])
		equations[field] = c.equations[e]
	}
	// On a line, an equation of the first order is an initial-value problem, unless a jump sits under its derivative.
	if len(c.axes) == 1 && c.time == nil && slices.Contains(kinds, Transported) && c.match() == nil {
		return nil, nil
	}
	// An algebraic field has no trace, so a face cannot tell how a speed that it passes on changes across a jump.
	for field, kind := range kinds {
		isSetBy := func(other int) bool {
			return kinds[other] == Algebraic && has(equations[other], func(s Slot) bool { return s.Field == field }) && slices.ContainsFunc(c.space, func(axis int) bool {
				return c.mentions(c.partial(c.expand(equations[field].node), c.slope(field, axis)), c.field(other))
			})
		}
		if kind == Transported && slices.ContainsFunc(cloud.Count(fields), isSetBy) {
			return nil, nil
		}
	}
	return kinds, equations
}

// A divider finds the divergence in equations.
type divider struct {
	*compiler
	kinds      []Kind
	conditions []statement
}

func (s *system) highestOrder(n expr.Node, test func(field int) bool) (highest int) {
	for _, v := range s.g.Variables(slotClass, n) {
		if slot := s.slots[v]; test(slot.Field) {
			highest = max(highest, slot.Order())
		}
	}
	return highest
}

func anyField(int) bool { return true }

func (d divider) law(field int, equation statement) (l law, ok bool) {
	g := d.g
	l = law{site: equation.site, flux: make([]expr.Node, len(d.axes)), source: d.expand(equation.node), loads: slices.Clone(equation.loads)}
	if kind := d.kinds[field]; kind == Pressure || kind == Algebraic {
		return l, true
	}
	// A variable marks the place of the loads, to show what the equation was divided by.
	marker := g.Variable(imaginaryClass)
	marked := g.Add(equation.node, g.Scale(float64(min(1, len(l.loads))), marker))
	flux, source, ok := d.divergence(marked, -1, d.besideTables)
	if !ok {
		flux, source, ok = d.divergence(marked, -1, d.factors)
	}
	if !ok {
		return l, false
	}
	for k := range l.loads {
		l.loads[k].size = g.Mul(l.loads[k].size, d.expand(g.Partial(marker)(source)))
	}
	l.source = d.expand(g.Replacement(marker, expr.Zero)(source))
	for axis := range flux {
		l.flux[axis] = g.Scale(-1, d.expand(flux[axis]))
	}
	if d.kinds[field] == Bending {
		l.moment, ok = d.moment(flux, l.flux)
	}
	tooHigh := func(n expr.Node) bool { return d.highestOrder(n, anyField) > 1 }
	hasPressureSlope := func(n expr.Node) bool {
		return d.highestOrder(n, func(field int) bool { return d.kinds[field] == Pressure }) > 0
	}
	all := append(slices.Clone(l.flux), l.source)
	return l, ok && !slices.ContainsFunc(all, tooHigh) && !slices.ContainsFunc(all, hasPressureSlope)
}

// besideTables is [compiler.factors], with any positive table of the coordinates among those that may jump. The slope
// of a table can be far rougher than its values, and a·lap(u) needs none once it is divided by a.
func (d divider) besideTables(n expr.Node) (smooth, jumping expr.Node) {
	if len(d.find(expr.Call, coordinateClass, n)) == 0 {
		return d.factors(n)
	}
	if combine, isProduct := map[expr.Op]func(a, b expr.Node) expr.Node{expr.Mul: d.g.Mul, expr.Div: d.g.Div}[d.g.Op(n)]; isProduct {
		first, firstJump := d.besideTables(d.g.Operands(n)[0])
		second, secondJump := d.besideTables(d.g.Operands(n)[1])
		return combine(first, second), combine(firstJump, secondJump)
	}
	if !d.g.Uses(n, anyClass&^coordinateClass) && d.least(n) > 0 {
		return expr.One, n
	}
	return d.factors(n)
}

// divergence writes an expression as div(flux) + rest, but for a common factor that may jump, as split says. A term
// c·∂G is ∂(c·G) - G·∂c. If outer is an axis, the expression is itself a flux along that, and the
// divergence is a plain sum of derivatives.
func (d divider) divergence(n expr.Node, outer int, split func(expr.Node) (smooth, jumping expr.Node)) (flux []expr.Node, rest expr.Node, ok bool) {
	g := d.g
	variables := g.Variables(diffClass|slotClass, n)
	// Terms that must be integrated by parts go first, as they decide the common factor.
	slices.SortStableFunc(variables, func(a, b expr.Node) int { return d.urgency(b, outer) - d.urgency(a, outer) })
	flux, common, correction := make([]expr.Node, len(d.axes)), expr.Node(-1), expr.Zero
	var taken []expr.Node
	for _, v := range variables {
		urgency, coefficient := d.urgency(v, outer), g.Partial(v)(n)
		if urgency == 0 {
			break
		}
		smooth, jumping := split(coefficient)
		isLinear := d.highestOrder(d.expand(coefficient), anyField) < 2 && !slices.Contains(g.Variables(diffClass, coefficient), v)
		if !isLinear || jumping != common && common >= 0 || jumping != expr.One && (outer >= 0 || common < 0 && urgency < 2) {
			if urgency == 2 || d.jumpsWithin(v) {
				return nil, 0, false
			}
			continue
		}
		common, taken = jumping, append(taken, v)
		for _, part := range d.derivatives(v, outer) {
			flux[part.axis] = g.Add(flux[part.axis], d.product(smooth, part.inner))
			correction = g.Sub(correction, d.product(d.along[part.axis](smooth), part.inner))
			if part.axis == d.radius && !part.radial && outer < 0 {
				correction = g.Sub(correction, d.spreading(d.product(smooth, part.inner)))
			}
		}
	}
	rest = g.Substitution(diffClass|slotClass, func(v expr.Node) expr.Node {
		if slices.Contains(taken, v) {
			return expr.Zero
		}
		return v
	})(n)
	if common >= 0 {
		rest = g.Div(rest, common)
	}
	return flux, g.Add(rest, correction), true
}

// product returns one in which a step selects, so that the factor need have no value where the step is 0.
func (d divider) product(factor, n expr.Node) expr.Node {
	if args := d.g.Operands(n); d.g.Op(n) == expr.Select && args[1] == expr.Zero && args[2] == expr.One {
		return d.g.Select(args[0], expr.Zero, factor)
	}
	return d.g.Mul(factor, n)
}

// urgency is 2 for a derivative that must go into the flux, 1 for one that the user wrote as a flux, and otherwise 0.
func (d divider) urgency(v expr.Node, outer int) int {
	expanded := d.expand(v)
	switch _, isDiff := d.diffs[v]; {
	case d.highestOrder(expanded, anyField) > 1, d.highestOrder(expanded, func(field int) bool { return d.kinds[field] == Pressure }) > 0:
		return 2
	case isDiff && outer < 0:
		return 1
	}
	return 0
}

// derivatives reads a variable as a sum of derivatives. A mixed one can be read in two ways. That of a
// vector's component is read as part of grad div, which keeps Navier's equations definite, and any other half each way.
func (d divider) derivatives(v expr.Node, outer int) (parts []diff) {
	slot, isSlot := d.slots[v]
	if !isSlot {
		return []diff{d.diffs[v]}
	}
	if d.kinds[slot.Field] == Pressure {
		return []diff{{inner: d.g.Sub(d.field(slot.Field), d.level(slot.Field)), axis: slices.Index(slot.Orders, 1)}}
	}
	axes := slices.DeleteFunc(slices.Clone(d.space), func(axis int) bool { return slot.Orders[axis] == 0 })
	component, components := 0, 0
	for field, kind := range d.kinds {
		if kind == Diffusive {
			if field == slot.Field {
				component = components
			}
			components++
		}
	}
	switch {
	case slices.Contains(axes, outer):
		axes = []int{outer}
	case len(axes) > 1 && components >= len(d.axes):
		axes = slices.DeleteFunc(axes, func(axis int) bool { return axis == component })
	}
	for _, axis := range axes {
		parts = append(parts, diff{inner: d.g.Scale(1/float64(len(axes)), d.slot(slot.shifted(axis, -1))), axis: axis})
	}
	return parts
}

// level returns the constant that a condition gives a pressure, or zero. The flux leaves it out, as an
// atmosphere would add nothing to it but round-off.
func (d divider) level(field int) expr.Node {
	for _, condition := range d.conditions {
		if variables := d.g.Variables(anyClass, condition.node); slices.Equal(variables, []expr.Node{d.field(field)}) {
			level := d.g.Div(d.g.Replacement(variables[0], expr.Zero)(condition.node), d.g.Partial(variables[0])(condition.node))
			if value, isConstant := d.g.Value(level); isConstant {
				return d.g.Const(-value)
			}
		}
	}
	return expr.Zero
}

// orient gives each law the sign that makes it definite, and a constraint the sign that makes the system
// symmetric. It reports whether the equations are elliptic, as far as some points in the domain show.
func (c *compiler) orient(p *Problem, kinds []Kind, laws []law) bool {
	const points = 32
	counts := slices.Repeat([]int{int(math.Pow(points, 1/float64(len(c.axes))) + 1)}, len(c.axes))
	generic := c.g.Substitution(solvedClass|giveClass|timeClass, func(v expr.Node) expr.Node {
		if c.g.Uses(v, timeClass) {
			return c.g.Const(c.time.Low + (c.time.High-c.time.Low)/math.E)
		}
		if k := slices.Index(c.scalars, v); k >= 0 && k < len(p.Parameters) {
			return c.g.Const(p.Parameters[k].Start)
		}
		return c.g.Const(1 / (3 + math.Sqrt(float64(v))))
	})
	// The points in an intricate part can take seconds to find, and a constant needs none.
	samples := make([]linalg.Matrix, len(p.Materials))
	pointsFor := func(n expr.Node, material int) linalg.Matrix {
		if !c.g.Uses(n, anyClass) {
			return linalg.View(1, len(c.axes), c.box().Centre())
		}
		if samples[material].Cols == 0 {
			samples[material] = p.Materials[material].Volume(c.box(), counts).Points
		}
		return samples[material]
	}
	// sign returns that which an expression has wherever it is not zero, or 0 if it has none.
	sign := func(n expr.Node) float64 {
		positive, negative := false, false
		for material := range samples {
			own := generic(c.materials[material](n))
			for _, v := range c.evaluate(pointsFor(own, material), own).Col(0) {
				positive, negative = positive || v > 0, negative || v < 0
			}
		}
		return map[[2]bool]float64{{true, false}: 1, {false, true}: -1}[[2]bool{positive, negative}]
	}
	for field, kind := range kinds {
		if kind != Diffusive && kind != Bending {
			continue
		}
		a := func(i, j int) expr.Node {
			if kind == Bending {
				return c.partial(laws[field].moment, c.slope(field, i).shifted(j, 1))
			}
			return c.g.Scale(0.5, c.g.Add(c.partial(laws[field].flux[i], c.slope(field, j)), c.partial(laws[field].flux[j], c.slope(field, i))))
		}
		for i := range c.axes {
			for j := range i {
				if sign(c.g.Sub(c.g.Mul(a(i, i), a(j, j)), c.g.Mul(a(i, j), a(i, j)))) != 1 {
					return false
				}
			}
		}
		leading := sign(a(0, 0))
		if leading == 0 {
			return false
		}
		laws[field].scale(c.g, leading)
	}
	for field, kind := range kinds {
		for row := 0; kind == Pressure && row < len(laws); row++ {
			if sign(c.g.Mul(c.partial(laws[row].flux[0], c.value(field)), c.partial(laws[field].source, c.slope(row, 0)))) < 0 {
				laws[field].scale(c.g, -1)
			}
		}
	}
	return true
}

func (l *law) scale(g *expr.Graph, factor float64) {
	l.source, l.moment = g.Scale(factor, l.source), g.Scale(factor, l.moment)
	for k := range l.loads {
		l.loads[k].size = g.Scale(factor, l.loads[k].size)
	}
	for axis, flux := range l.flux {
		l.flux[axis] = g.Scale(factor, flux)
	}
}
