package problem

import (
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/geom"
)

// A Weak is a steady problem's equations as integrands of a hybridised interior penalty method.
//
// Each equation is paired with a field u, and written as -div σ + s = 0, with a flux σ and a
// source s that have at most first derivatives (conservation.go). On an element K with
// outward normal n, and for each test function v, that becomes
//
//	∫K σ·∇v + s·v  -  ∫∂K σ̂·(v - v̂)  -  ∫∂K (A n j)·∇v + (B n j)·v  =  0,
//
// where j = u - û is the jump from the field to its trace û on a face, A = ∂σ/∂∇u and
// B = ∂s/∂∇u. The last integral moves the jump into the derivatives. The numerical flux is
//
//	σ̂ = σ(û, ∇u)·n - γ (n A n) j - τ j,
//
// with a penalty γ, and τ the outward speed of transport where that is positive (upwinding).
// The rows of v̂ make σ̂ continuous, so each element conserves what the equation does.
// On the boundary the conditions give j and correct the normal derivative (boundary.go).
// Fourth-order equations take the same steps twice (plate.go).
type Weak struct {
	// Kinds has that of each field.
	Kinds []Kind
	// Traces are the unknowns on faces.
	Traces []Trace
	// Volume has as gauges the energy density of each field. Face, like each boundary
	// integrand, has that of the error which each trace's mismatch shows.
	Volume, Face *Integrand
	// Hinge is that at a point between two elements of a plate that [Weak.Twists].
	Hinge *Integrand
	// Switches, unless it is nil, has a gauge for each test on the solution in the laws of a steady problem, which is negative where that holds.
	Switches *Integrand
	// Drift has two gauges for each field: its diffusivity n A n, and its outward speed.
	Drift *Integrand
	// Depths, unless it is nil, has a term for each field with an obstacle: how far it has passed that.
	Depths *Integrand
	// MayDegenerate says that a diffusivity depends on the solution, and HasSteepPower that a law has a power of it below 1, or a pole.
	MayDegenerate, HasSteepPower bool
	// Regularised, unless it is nil, has a gauge for each diffusivity or base to which the give is added.
	Regularised *Integrand
	// Denominators, unless it is nil, has a gauge for that of each pole in the sources.
	Denominators *Integrand
	// Radicands have a gauge for each function of the solution whose root is taken at their place.
	Radicands []Functional
	// Conditions are those on surfaces, and Pins those at single points.
	Conditions, Pins []Functional
	// Loads are the sources at single points. Each has one term, with its test.
	Loads []Functional
	// Radius is the axis of r under a symmetry, or -1.
	Radius int
	// Integrals match the problem's.
	Integrals []Functional
	// Outputs match the problem's, but are in the unknowns themselves, also under hard constraints.
	Outputs []*Integrand
	// Guesses has for each field its start, or nil.
	Guesses []*Integrand
	// Shape is the domain, and Zones are shapes across whose surface a condition or an integrand may jump.
	Shape *geom.Shape
	Zones []*geom.Shape

	*system
	laws       []law // by field
	twisting   twisting
	measure    expr.Node
	boundaries map[string]*Boundary
}

// A Kind says how a field is discretised.
type Kind int

// The kinds of field.
const (
	Diffusive   Kind = iota // of the second order
	Transported             // of the first order, in its own equation
	Pressure                // the multiplier of a constraint on diffusive fields
	Algebraic               // with no derivative anywhere
	Bending                 // of the fourth order
)

// A Trace is the value or the normal slope of a field, on faces.
type Trace struct {
	Field int
	Slope bool
	// Full says that it needs the degree of the elements, and not one less, as upwinding does.
	Full bool
}

// A Functional is an integrand of one term, at a place, or over the domain if that is nil.
type Functional struct {
	*Integrand
	Place *Place
}

// maxWeakAxes is the most coordinates for which a mesh pays.
const maxWeakAxes = 3

// A statementSet is the conditions and guesses as they were stated, before hard constraints changed them.
type statementSet struct {
	conditions []statement
	guesses    []expr.Node
}

func (c *compiler) stated() statementSet {
	set := statementSet{conditions: slices.Clone(c.conditions), guesses: make([]expr.Node, len(c.guesses))}
	for field, guess := range c.guesses {
		if set.guesses[field] = -1; guess != nil {
			set.guesses[field] = guess.node
		}
	}
	return set
}

// weaken returns the weak form, or nil.
func (c *compiler) weaken(p *Problem, stated statementSet) *Weak {
	if len(c.space) != len(c.axes) || len(c.axes) > maxWeakAxes || len(c.equations) != len(p.Fields) || (len(c.spec.Data) > 0 || !c.isLocal()) && c.time == nil {
		return nil
	}
	isMixed := func(v expr.Node) bool { return c.slots[v].Rate > 0 && c.slots[v].Order() > 0 }
	if len(c.axes) == 0 || slices.ContainsFunc(c.g.Variables(slotClass, c.used(c.equations, stated.conditions)...), isMixed) {
		return nil
	}
	w := &Weak{system: c.system, measure: c.measure(), Radius: c.radius, Shape: c.domainShape(), boundaries: map[string]*Boundary{}}
	if w.Kinds, w.laws = c.conservationLaws(p, stated.conditions); w.laws == nil {
		return nil
	}
	for field := range w.laws {
		w.addLoads(p, field)
	}
	for range 1 + len(p.Fields) { // the penalty and the orientations
		c.normals = append(c.normals, c.g.Variable(normalClass))
	}
	var tested []expr.Node
	for _, s := range stated.conditions {
		switch fixed := len(s.place.At); {
		case fixed == len(c.axes) && fixed > 1:
			w.Pins = append(w.Pins, Functional{w.functional(s.site, s.node), s.place})
		case fixed > 1:
			return nil
		default:
			w.Conditions = append(w.Conditions, Functional{w.functional(s.site, w.extendCondition(s)), s.place})
			tested = append(tested, s.node, s.place.where)
		}
	}
	for _, v := range c.scalars[len(p.Parameters):] {
		s := c.integrals[v]
		w.Integrals, tested = append(w.Integrals, Functional{w.functional(s.site, s.node), s.place}), append(tested, s.node)
		if s.place != nil {
			tested = append(tested, s.place.where)
		}
	}
	for _, s := range c.outputs {
		if !c.isNumber(s.node) {
			w.Outputs = append(w.Outputs, w.functional(s.site, s.node))
		}
	}
	w.Guesses = make([]*Integrand, len(p.Fields))
	for field, guess := range stated.guesses {
		if guess >= 0 {
			w.Guesses[field] = w.functional(c.guesses[field].site, c.withScalars(p.Starts())(guess))
		}
	}
	w.Zones = c.zones(append(tested, c.initial.terms...)...)
	if c.time != nil {
		w.extendRoots(expr.Zero)
		w.keepDiffusing()
	} else {
		w.findSwitches()
		w.regularise()
	}
	w.compileDepths()
	w.findTraces()
	if w.findTwisting(); w.Twists() {
		w.Hinge = w.corner(w.laws[0].site, w.slot(w.jump(valueTrace)), w.jump(valueTrace))
	}
	w.Volume, w.Face, w.Drift = w.volume(), w.face(), w.drift()
	return w
}

// findSwitches leaves out an obstacle's, as the error of its penalty is larger than that of any rule.
func (w *Weak) findSwitches() {
	var parts []expr.Node
	for _, l := range w.laws {
		parts = append(append(parts, l.source), l.flux...)
	}
	if gauges := w.levelsOfTests(parts...); len(gauges) > 0 && !w.HasObstacle() {
		w.Switches = w.integrand(w.laws[0].site, builder{gauges: gauges}, expr.One)
	}
}

func (w *Weak) findTraces() {
	for field, kind := range w.Kinds {
		switch kind {
		case Diffusive, Transported:
			w.Traces = append(w.Traces, Trace{Field: field, Full: w.speed(field) != expr.Zero})
		case Bending:
			w.Traces = append(w.Traces, Trace{Field: field, Full: true}, Trace{Field: field, Slope: true})
		default:
		}
	}
}

// The Normals of an integrand's [Arguments] have further columns: first the penalty γ, and then for
// each field 1 or -1, the sign that makes its speed that of the flow away from its conditions.
func (w *Weak) penalty() expr.Node              { return w.normals[len(w.axes)] }
func (w *Weak) orientation(field int) expr.Node { return w.normals[len(w.axes)+1+field] }

// FaceColumns returns how many columns those Normals have.
func (w *Weak) FaceColumns() int { return len(w.normals) }

// jump returns the slot of a trace's jump. Those are numbered as fields, after the real ones.
func (w *Weak) jump(trace int) Slot { return w.value(len(w.Kinds) + trace) }

func (s *system) value(field int) Slot       { return Slot{Field: field, Orders: make([]int, len(s.axes))} }
func (s *system) slope(field, axis int) Slot { return s.value(field).shifted(axis, 1) }

func (s *system) partial(n expr.Node, by Slot) expr.Node { return s.g.Partial(s.slot(by))(n) }

// acrossFace returns how an expression changes with a field's derivative of some order along the normal.
func (s *system) acrossFace(n expr.Node, field, order int) (sum expr.Node) {
	for _, v := range s.g.Variables(slotClass, n) {
		if slot := s.slots[v]; slot.Field == field && slot.Order() == order && slot.Rate == 0 {
			term := s.g.Partial(v)(n)
			for axis, times := range slot.Orders {
				term = s.g.Mul(term, s.g.Pow(s.normals[axis], s.g.Const(float64(times))))
			}
			sum = s.g.Add(sum, term)
		}
	}
	return sum
}

// normalFlux returns σ·n for a field's equation.
func (w *Weak) normalFlux(field int) expr.Node {
	return w.dot(w.laws[field].flux, w.normals[:len(w.axes)])
}

// diffusivity returns n A n between an equation and a field.
func (w *Weak) diffusivity(row, field int) expr.Node {
	return w.acrossFace(w.normalFlux(row), field, 1)
}

// speed returns that at which a field is carried out through a face.
func (w *Weak) speed(field int) expr.Node {
	return w.g.Sub(w.acrossFace(w.laws[field].source, field, 1), w.acrossFace(w.normalFlux(field), field, 0))
}

// wholeSpeed returns the size of the velocity that carries a field.
func (w *Weak) wholeSpeed(field int) (sum expr.Node) {
	for axis := range w.axes {
		sum = w.g.Add(sum, w.g.Abs(w.onFace(w.speed(field), face{axis: axis, outward: 1})))
	}
	return sum
}

// isKinked says whether a steady diffusive flux has a table or a test on the value of a field. Its slope then jumps. In the
// numerical flux, that would leave Newton's method no root whenever a face lies at the kink, which is where refinement puts it.
func (w *Weak) isKinked(row, field int) bool {
	flux := w.normalFlux(row)
	return w.time == nil && w.Kinds[row] == Diffusive && slices.ContainsFunc(slices.Concat(w.find(expr.Less, slotClass, flux), w.find(expr.Call, slotClass, flux)), func(n expr.Node) bool {
		return slices.Contains(w.g.Variables(slotClass, n), w.field(field))
	})
}

// fall returns σ(u)·n - σ(û)·n for the jump of one field: by the tangent or, past kinks, exactly.
func (w *Weak) fall(at side, row, field int, jump expr.Node) expr.Node {
	g, flux := w.g, w.normalFlux(row)
	if w.isKinked(row, field) {
		return g.Sub(flux, g.Replacement(w.field(field), g.Sub(w.field(field), jump))(flux))
	}
	return g.Mul(w.overJumps(at, field, w.acrossFace(flux, field, 0)), jump)
}

// overJumps returns the speed at which a side's jumps carry a field.
func (w *Weak) overJumps(at side, field int, speed expr.Node) expr.Node {
	jumps := map[expr.Node]expr.Node{}
	for t, trace := range w.Traces {
		if w.Kinds[field] == Transported && w.Kinds[trace.Field] == Transported {
			jumps[w.field(trace.Field)] = at.jumps[t]
		}
	}
	return w.meanOverJumps(speed, jumps)
}

// upwinded returns τ j, with the sign of the equation.
func (w *Weak) upwinded(at side, field int, jump expr.Node) expr.Node {
	// A face that the flow runs along would leave its trace undetermined, but for this share of the speed.
	const leastShare = 1e-3
	g, speed := w.g, w.overJumps(at, field, w.speed(field))
	isInward := func(speed expr.Node) expr.Node { return g.Less(g.Mul(speed, w.diffusivity(field, field)), expr.Zero) }
	switch {
	case w.isKinked(field, field):
		const tieBreak = 1e-200 // with no jump, the tangent's speed decides
		carried := g.Sub(g.Mul(w.acrossFace(w.laws[field].source, field, 1), jump), w.fall(at, field, field, jump))
		return g.Select(isInward(g.Add(g.Mul(carried, jump), g.Scale(tieBreak, speed))), expr.Zero, carried)
	case w.Kinds[field] != Transported:
		return g.Mul(g.Select(isInward(speed), expr.Zero, speed), jump)
	}
	sign := w.orientation(field)
	return g.Mul(g.Mul(sign, g.Max(g.Mul(sign, speed), g.Scale(leastShare, w.overJumps(at, field, w.wholeSpeed(field))))), jump)
}

func (w *Weak) volume() *Integrand {
	var b builder
	for field, law := range w.laws {
		if w.Kinds[field] == Bending {
			w.bendingVolume(&b, field)
			continue
		}
		b.add(w.g, w.value(field), law.source)
		energy := expr.Zero
		for axis, flux := range law.flux {
			b.add(w.g, w.slope(field, axis), flux)
			slope := w.slot(w.slope(field, axis))
			energy = w.g.Add(energy, w.g.Mul(w.g.Abs(w.g.Partial(slope)(flux)), w.g.Mul(slope, slope)))
		}
		b.gauges = append(b.gauges, energy)
	}
	return w.integrand(w.laws[0].site, b, w.measure)
}

func (w *Weak) face() *Integrand {
	side := w.newSide()
	for t := range w.Traces {
		side.jumps[t], side.tests[t] = w.slot(w.jump(t)), []term{{w.jump(t), expr.One}}
	}
	return w.integrand(w.laws[0].site, w.faceTerms(side), w.measure)
}

// A side is what a face or the boundary gives an element, for each trace: the jump, a correction
// ζ to the normal derivative in its flux, and what tests that flux.
type side struct {
	jumps, corrections []expr.Node
	tests              [][]term
}

// A term is a test function's derivative, with a factor.
type term struct {
	test   Slot
	factor expr.Node
}

func (w *Weak) newSide() side {
	n := len(w.Traces)
	return side{make([]expr.Node, n), make([]expr.Node, n), make([][]term, n)}
}

// mismatch returns γ j + ζ, by which the numerical flux's normal derivative falls short of the element's.
func (w *Weak) mismatch(at side, trace int) expr.Node {
	return w.g.Add(w.g.Mul(w.penalty(), at.jumps[trace]), at.corrections[trace])
}

// stiffening returns a diffusivity that grows as the square of that by which a jump changes a field's own. A power law
// has none where it has no slope, and without this in its penalty, a jump there would cost nothing.
func (w *Weak) stiffening(at side, field int) expr.Node {
	g, own := w.g, w.diffusivity(field, field)
	across := w.corrected(at)(own)
	return g.Div(w.square([]expr.Node{g.Sub(across, own)}), g.Apply(expr.Sqrt, g.Add(g.Const(1e-200), w.square([]expr.Node{across, own}))))
}

// faceTerms returns the integrals over ∂K.
func (w *Weak) faceTerms(at side) (b builder) {
	if w.Kinds[0] == Bending {
		return w.bendingTerms(at)
	}
	g := w.g
	for row, law := range w.laws {
		for t, trace := range w.Traces {
			b.subtract(g, w.value(row), g.Mul(w.overJumps(at, trace.Field, w.acrossFace(law.source, trace.Field, 1)), at.jumps[t]))
			for axis, flux := range law.flux {
				b.subtract(g, w.slope(row, axis), g.Mul(w.acrossFace(flux, trace.Field, 1), at.jumps[t]))
			}
		}
	}
	for r, own := range w.Traces {
		row := own.Field
		flux := g.Sub(w.normalFlux(row), w.upwinded(at, row, at.jumps[r]))
		for t, trace := range w.Traces {
			flux = g.Sub(flux, g.Mul(w.diffusivity(row, trace.Field), w.mismatch(at, t)))
			flux = g.Sub(flux, w.fall(at, row, trace.Field, at.jumps[t]))
		}
		flux = g.Sub(flux, g.Mul(w.stiffening(at, row), g.Mul(w.penalty(), at.jumps[r])))
		for _, test := range at.tests[r] {
			b.subtract(g, test.test, g.Mul(test.factor, flux))
		}
		mismatch := w.mismatch(at, r)
		diffused := g.Div(g.Mul(g.Abs(w.diffusivity(row, row)), g.Mul(mismatch, mismatch)), w.penalty())
		b.gauges = append(b.gauges, g.Add(diffused, g.Mul(g.Abs(w.overJumps(at, row, w.speed(row))), g.Mul(at.jumps[r], at.jumps[r]))))
	}
	return b
}

func (w *Weak) drift() *Integrand {
	var b builder
	for field, kind := range w.Kinds {
		diffusivity := w.diffusivity(field, field)
		if kind == Bending {
			diffusivity = w.stiffness(field)
		}
		const roundOff = 1e-12 // of the speed across a wall that the flow runs along
		isAlong := w.g.Less(w.g.Abs(w.speed(field)), w.g.Scale(roundOff, w.wholeSpeed(field)))
		b.gauges = append(b.gauges, diffusivity, w.g.Select(isAlong, expr.Zero, w.speed(field)))
	}
	return w.integrand(w.laws[0].site, b, expr.One)
}

// zones returns the shapes of the tests on coordinates in some expressions.
func (c *compiler) zones(roots ...expr.Node) (shapes []*geom.Shape) {
	truths := append(c.g.Variables(testClass, roots...), c.find(expr.Less, coordinateClass, roots...)...)
	for _, truth := range truths[:min(len(truths), mostZones)] {
		if c.g.Uses(truth, solvedClass|normalClass|timeClass) {
			continue
		}
		if shape, ok := c.shapeOf(truth); ok && shape != nil {
			shapes = append(shapes, shape)
		}
	}
	return shapes
}
