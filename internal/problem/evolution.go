package problem

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/kernel"
)

// An Evolution is the time of an initial-value problem. The [Problem] that has it is in space alone: its
// Coordinates lack time, its Slots have a Rate, and its [Arguments] have Times.
type Evolution struct {
	// Coordinate is the time, and Axis its place among the model's inputs. In an ordinary equation it may have any name.
	Coordinate
	Axis int
	// Start is the time of the initial values. Only in an ordinary equation can it be past Low.
	Start float64
	// Orders has the highest derivative in time of each field.
	Orders []int
	// Initial has a term for each initial value, whose test says what it is the value of. A field of order 0 has its guess.
	Initial *Integrand
	// Strong has a term for each equation, as it was typed. Its test is the field that it is paired with.
	Strong *Integrand
	// Diffuses says that each field which changes by itself does so by diffusion, and so carries no waves.
	Diffuses bool
	// Line is nil unless that suits one axis.
	Line *Line
	// Signed lists what the weak form lets pass through zero, though it has no meaning there.
	Signed []Signed
	// Instants has the time of each of the problem's integrals, NaN for one over all time, or +Inf for a lump.
	Instants []float64
	// Stops are the last instants before a given function jumps or has a kink, in order. Jumps are those at which a test changes.
	Stops, Jumps []float64
	// Hard, unless it is nil, is the problem with hard constraints, in whose form the solution is to be written.
	Hard *Problem
	// Lumps are the numbers that change along with the fields.
	Lumps Lumps
	// Lag is about the shortest delay: +Inf if nothing is recalled from the past, and 0 if something may be from the present.
	Lag float64
	// Ordinary is nil unless there is no space.
	Ordinary *Ordinary

	// flaw, unless it is nil, is why its compilation ended, and why no other method should take the problem.
	flaw   error
	node   expr.Node
	tests  []expr.Node // the written ones on the solution
	along  expr.Map
	atOnce func() (*Problem, error)
}

// A Signed is a function of the solution that may not be negative.
type Signed struct {
	*Residual
	Name string
}

// timeAxis stands for the time where an axis is named, once it is none of the problem's.
const timeAxis = -2

// AtOnce returns the same problem, with time as one more coordinate.
func (e *Evolution) AtOnce() (*Problem, error) { return e.atOnce() }

// Inputs returns the coordinates of the model.
func (s *system) Inputs() []Coordinate {
	if s.time == nil {
		return s.axes
	}
	return slices.Insert(slices.Clone(s.axes), s.time.Axis, s.time.Coordinate)
}

func (s *system) inputNodes() []expr.Node {
	if s.time == nil {
		return slices.Clone(s.coordinates)
	}
	return slices.Insert(slices.Clone(s.coordinates), s.time.Axis, s.time.node)
}

// evolution compiles a problem again with its time set apart, or returns nil if it is no initial-value problem.
// It may find a flaw in the problem as it was first built.
func (c *compiler) evolution(built *Problem) (p *Problem) {
	axis := slices.IndexFunc(c.axes, func(a Coordinate) bool { return a.Role == Time || len(c.axes) == 1 })
	isObserved := c.isObserved()
	if c.options.AtOnce || c.options.Hard && (isObserved || c.domain != nil) || axis < 0 || c.axes[axis].Periodic || len(c.totals) > 0 || isObserved != (len(c.spec.Parameters) > 0) ||
		len(c.equations) != len(c.spec.Unknowns) && !c.hasPartialUnknown() || len(c.axes) > 1+maxWeakAxes ||
		slices.ContainsFunc(c.axes, func(a Coordinate) bool { return a.Role == Sweep }) || len(c.axes) == 1 && !c.startsAtOnePoint() {
		return nil
	}
	e := newCompiler(c.spec, c.options)
	e.time = &Evolution{Coordinate: c.axes[axis], Axis: axis, Start: math.NaN(), atOnce: func() (*Problem, error) {
		options := c.options
		options.AtOnce = true
		return Compile(c.spec, options)
	}}
	e.options.Hard = false
	e.spec.Domain, e.tables, e.tableNames = slices.Delete(slices.Clone(c.spec.Domain), axis, axis+1), slices.Clone(c.tables[:len(c.tableNames)]), c.tableNames
	// What is refused now is still a sound problem, which least squares can take.
	var refused error
	defer func() { built.Flaw = cmp.Or(built.Flaw, e.time.flaw) }()
	defer catch(&refused)
	e.declared = c.declared
	e.declareTime()
	e.declareLumps(c)
	return e.finish(e.read())
}

func (c *compiler) startsAtOnePoint() bool {
	onSurface := func(place *Place) bool { return place != nil && place.OnBoundary }
	for _, integral := range c.integrals {
		if onSurface(integral.place) {
			return false
		}
	}
	return (len(c.conditions) > 0 || c.Recalls || c.needsRoot()) && c.radius < 0 && c.domain == nil && !slices.ContainsFunc(c.conditions, func(s statement) bool {
		return onSurface(s.place) || s.place.At[0] != c.conditions[0].place.At[0]
	})
}

// needsRoot says whether the problem is one equation with no derivative and no guess, which is undefined where its unknown is zero.
// Steps can follow its root from one end, down to any size.
func (c *compiler) needsRoot() bool {
	n := c.resolve(c.expand(c.equations[0].node))
	return len(c.equations) == 1 && c.guesses[0] == nil && c.highestOrder(n, anyField) == 0 &&
		!kernel.IsFinite(c.constant(c.generic(anyClass)(c.g.Replacement(c.field(0), expr.Zero)(n))))
}

// decline ends the compilation of an evolution.
func (c *compiler) decline() { c.failWhole("this is no initial-value problem") }

func (c *compiler) declareTime() {
	t := c.time
	t.node = c.g.Variable(timeClass)
	name, _ := c.entry("domain", Entry{Name: t.Name})
	c.declare(c.names, "a coordinate", name).value = number(t.node)
	t.along = c.g.Derivation(timeClass|slotClass, func(v expr.Node) expr.Node {
		slot, isSlot := c.slots[v]
		if !isSlot {
			return expr.One
		}
		slot.Rate++
		return c.slot(slot)
	})
}

// rate returns the derivative in time. That of a jump is an impulse, which no step can take.
func (c *compiler) rate(n expr.Node) expr.Node {
	n = c.expand(n)
	if c.jumpMoves(n) || len(c.breaks(timeAxis, 0, n)) > 0 || len(c.timedJumps(n)) > 0 {
		c.decline()
	}
	return c.time.along(n)
}

func (s *system) rateOf(field, rate int) Slot {
	slot := s.value(field)
	slot.Rate = rate
	return slot
}

// takeInitialValues moves them out of the conditions.
func (c *compiler) takeInitialValues() {
	t, g := c.time, c.g
	t.Orders = make([]int, len(c.spec.Unknowns))
	for _, v := range g.Variables(slotClass, c.used(c.equations)...) {
		t.Orders[c.slots[v].Field] = max(t.Orders[c.slots[v].Field], c.slots[v].Rate)
	}
	values := map[expr.Node]expr.Node{}
	c.conditions = slices.DeleteFunc(c.conditions, func(s statement) bool {
		if s.place.instant == nil {
			return false
		}
		slot, value := c.initialValue(s)
		otherwise, stated := values[slot]
		if !stated {
			otherwise = g.Const(math.NaN())
		} else if s.place.where == expr.One {
			c.decline()
		}
		values[slot], t.Start = g.Select(s.place.where, value, otherwise), *s.place.instant
		return true
	})
	if (c.Recalls || len(c.axes) == 0) && math.IsNaN(t.Start) {
		t.Start = t.Low
	}
	for field, order := range t.Orders {
		for rate := range max(1, order) {
			value, stated := values[c.slot(c.rateOf(field, rate))]
			switch guess := c.guesses[field]; {
			case stated != (order > 0):
				c.decline()
			case !stated && guess != nil:
				value = c.at(t.Start)(guess.node)
			}
			c.initial.tests, c.initial.terms = append(c.initial.tests, c.rateOf(field, rate)), append(c.initial.terms, value)
		}
	}
	if len(c.axes) == 0 && !math.IsNaN(t.Start) {
		c.startAtRoots()
	}
	if math.IsNaN(t.Start) || (len(c.axes) > 0 || c.Recalls || c.pulses != nil) && t.Start != t.Low || len(c.axes) > 0 && t.Order() > 2 || c.g.Uses(c.sum(c.used(c.equations, c.conditions)), integralClass) {
		c.decline()
	}
}

func (s *system) sum(nodes []expr.Node) (sum expr.Node) {
	for _, n := range nodes {
		sum = s.g.Add(sum, n)
	}
	return sum
}

// initialValue reads a condition as the value of one derivative in time.
func (c *compiler) initialValue(s statement) (slot, value expr.Node) {
	slot, value, isExplicit := c.solveForSlot(s.node)
	t, which := c.time, c.slots[slot]
	if !isExplicit || len(s.place.At) > 0 || s.place.OnBoundary || !math.IsNaN(t.Start) && *s.place.instant != t.Start || which.Order() > 0 || which.Rate >= t.Orders[which.Field] {
		c.decline()
	}
	return slot, c.at(*s.place.instant)(value)
}

// at returns the map that fixes the time.
func (s *system) at(time float64) expr.Map { return s.g.Replacement(s.time.node, s.g.Const(time)) }

// snapshots returns a function at some times, or else itself.
func (s *system) snapshots(n expr.Node) (nodes []expr.Node) {
	const intervals = 4
	if !s.g.Uses(n, timeClass) {
		return []expr.Node{n}
	}
	for k := range intervals + 1 {
		nodes = append(nodes, s.at(s.time.Low+float64(k)/intervals*(s.time.High-s.time.Low))(n))
	}
	return nodes
}

func (c *compiler) buildEvolution(p *Problem) {
	t, where := c.time, c.equations[0].site
	var strong builder
	for _, equation := range c.equations {
		strong.terms = append(strong.terms, c.expand(equation.node))
	}
	p.Time, t.Initial = t, c.integrand(where, c.initial, expr.One)
	for _, v := range c.scalars[len(p.Parameters):] {
		if place := c.integrals[v].place; place != nil && place.when != expr.One {
			c.decline()
		}
		t.Instants = append(t.Instants, c.integrals[v].instant)
	}
	c.buildLumps(p)
	if t.Lag = c.survey(); t.Lag < 0 { // it looks ahead
		c.decline()
	}
	t.Stops, t.Jumps = c.findStops(c.used(c.equations, c.conditions, c.outputs, c.lumped))
	t.Stops = c.withEchoes(t.Stops)
	if len(c.axes) == 0 {
		if slices.ContainsFunc(p.Equations, func(r *Residual) bool { return r.Reaches() && len(r.Slots) == 0 }) { // the first kind
			c.decline()
		}
		t.Ordinary = c.ordinary(c.lowerIndex(strong.terms))
		return
	}
	// A step cannot tell how a jump in space moves with a parameter.
	roots := append(c.used(c.equations, c.conditions), c.initial.terms...)
	if slices.ContainsFunc(c.find(expr.Less, parameterClass, roots...), func(test expr.Node) bool { return c.written[test] && c.g.Uses(test, parameterClass) }) {
		c.decline()
	}
	for _, field := range c.owners() {
		strong.tests = append(strong.tests, c.value(field))
	}
	t.Strong, t.Line = c.integrand(where, strong, expr.One), c.line(p)
	t.Diffuses = p.Weak != nil
	for field := 0; field < len(t.Orders) && t.Diffuses; field++ {
		t.Diffuses = t.Orders[field] == 0 || t.Orders[field] == 1 && p.Weak.Kinds[field] != Transported && c.partial(p.Weak.laws[field].source, c.rateOf(field, 1)) != expr.Zero
	}
	t.tests = slices.DeleteFunc(c.find(expr.Less, slotClass, strong.terms...), func(test expr.Node) bool { return !c.written[test] })
}
