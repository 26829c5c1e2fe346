package problem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/dispersion"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// FaintestSeed returns the size of an evolution's, over that of the field which it acts on, or +Inf if there is none. The
// fields have some sizes.
//
// A seed is a given term that varies, and is tiny beside what it is added to. Such a term is written so that something may grow from it.
func (p *Problem) FaintestSeed(sizes, scalars []float64) float64 {
	const stiffest = 1e3 // a source moves a short wave so many times less than the longest
	if p.onlyDiffuses() {
		return math.Inf(1)
	}
	// Each root is paired with how far it moves if the fields do by their own size.
	var roots []expr.Node
	var units []float64
	for _, r := range p.stated() {
		unit := 0.0
		for k, slope := range p.TypicalSlopes(r, sizes, scalars) {
			if field := r.Slots[k].Field; field < len(sizes) {
				unit = max(unit, slope*sizes[field])
			}
		}
		roots, units = append(roots, r.node), append(units, stiffest*unit)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for k, slot := range p.Time.Initial.Tests {
		roots, units = append(roots, p.g.Sub(p.slot(slot), p.Time.Initial.terms[k])), append(units, sizes[slot.Field]/p.Extent(slot))
	}
	faintest := p.rippleSeed()
	for k, root := range roots {
		root = p.resolve(root)
		for _, call := range slices.Backward(p.calls(root)) { // what is recalled has no bounds
			root = p.g.Rewrite(root, call, p.g.Variable(recalledClass))
		}
		for _, seed := range p.seedsIn(root, sizes) {
			_, changes := p.sizesOf(sizes, p.g.Sub(root, p.g.Rewrite(root, seed, expr.Zero)))
			if size := slices.Max(changes[0]) / units[k]; size > 0 {
				faintest = min(faintest, size)
			}
		}
	}
	return faintest
}

// rippleSeed returns the seed that an integral in the equations stands for, or +Inf. One with a wavy weight picks out a short wave
// of the solution, and may feed it from however little there is, as in the tail of a smooth function.
func (p *Problem) rippleSeed() float64 {
	// The coarsest cells hold a weight with fewer than wavy changes of sign. Off a line, no pass can afford to see less than affordable.
	const count, wavy, affordable = 200, 6, 1e-6
	g := p.g
	for axis, c := range p.axes {
		x, weights := p.coordinates[axis], []expr.Node{}
		for _, lump := range p.Time.Lumps.All[:p.Time.Lumps.Coupled] {
			if lump.Integral >= 0 {
				weights = append(weights, p.resolve(p.Integrals[lump.Integral].Integrand.node))
			}
		}
		for _, equation := range p.Equations {
			for _, call := range p.calls(p.resolve(equation.node)) {
				if u := p.callee(call).sum; u != nil && !g.Uses(g.Add(g.Operands(call)[0], g.Operands(call)[1]), timeClass) {
					weights = append(weights, g.Replacement(u.variable, x)(p.generic(coordinateClass)(u.integrand)))
				}
			}
		}
		points := linalg.New(count, len(p.axes))
		for j, own := range p.axes {
			copy(points.Col(j), slices.Repeat([]float64{own.Low + (own.High-own.Low)/math.Phi}, count))
		}
		floats.Span(points.Col(axis), c.Low, c.High)
		for _, weight := range weights {
			for _, call := range slices.Backward(p.calls(weight)) {
				weight = g.Rewrite(weight, call, g.Const(unknowable))
			}
			values, changes := p.evaluate(points, p.generic(anyClass&^coordinateClass)(weight)).Col(0), 0
			for i, v := range values[1:] {
				if v*values[i] < 0 {
					changes++
				}
			}
			if changes >= wavy {
				return affordable * float64(min(1, len(p.axes)-1))
			}
		}
	}
	return math.Inf(1)
}

// Growth returns how fast ripples of some wavenumbers in some fields grow along an axis, with the equations frozen at one point. It may return nil.
// The function gives the arguments there, for some slots.
func (p *Problem) Growth(at func([]Slot) Arguments, fields []int, axis int, wavenumbers []float64) []float64 {
	var terms []dispersion.Term
	rows := 0
	for _, r := range p.Equations {
		slots := cloud.Map(r.Slots, p.withRate)
		if len(fields) < len(p.Fields) && !slices.ContainsFunc(slots, func(slot Slot) bool { return slot.Rate > 0 && slices.Contains(fields, slot.Field) }) {
			continue
		}
		slopes := linalg.New(1, len(r.Slots)+len(r.Scalars))
		frozen := at(r.Slots)
		jet.WithArena(func(arena *jet.Arena) { r.Eval(arena, frozen, []float64{0}, slopes) })
		for k, slot := range slots {
			if p.Time != nil && frozen.Times[0] < p.Time.Start && slot.Rate%2 == 1 { // steps go back in time there
				slopes.Data[k] = -slopes.Data[k]
			}
			if column := slices.Index(fields, slot.Field); column >= 0 && (slot.Order() == 0 || slot.Order() == slot.Orders[axis]) {
				terms = append(terms, dispersion.Term{Equation: rows, Field: column, Rate: slot.Rate, Order: slot.Order(), Value: slopes.Data[k]})
			}
		}
		rows++
	}
	if rows != len(fields) {
		return nil
	}
	return dispersion.Growth(rows, terms, wavenumbers)
}

// withRate returns a slot whose derivatives in time are its Rate, even if the time is one of the coordinates.
func (p *Problem) withRate(slot Slot) Slot {
	if clock := p.axisOfTime(); p.Time == nil && clock >= 0 {
		rate := slot.Orders[clock]
		slot = slot.shifted(clock, -rate)
		slot.Rate = rate
	}
	return slot
}

// MayFormPatterns says whether ripples of some length may grow faster than all longer ones. That takes two fields, or derivatives above the second.
func (p *Problem) MayFormPatterns() bool {
	return len(p.axes) > 0 && !p.Recalls && !p.isFlow() && len(p.Equations) == len(p.Fields) &&
		(len(p.Fields) > 1 || slices.ContainsFunc(p.Equations[0].Slots, func(slot Slot) bool { return slot.Order()+slot.Rate > 2 }))
}

// ShowsGrowth says whether [Problem.Growth] has all of an evolution's terms, as it does not with integrals or delays.
func (p *Problem) ShowsGrowth() bool {
	return !p.Recalls && p.Time.Lumps.Coupled == 0 && len(p.Equations) == len(p.Fields)
}

// MayRegrow says whether a field may die away and then grow again.
func (p *Problem) MayRegrow() bool {
	if !p.ShowsGrowth() {
		return !p.isFlow()
	}
	if p.Time.Ordinary != nil {
		return !p.Time.Ordinary.Constant
	}
	return !p.isFlow() && p.Time.Order() == 1 && !p.onlyDiffuses()
}

func (p *Problem) isFlow() bool { return p.Weak != nil && slices.Contains(p.Weak.Kinds, Pressure) }

// onlyDiffuses says whether the maximum principle rules out growth: there is one field, and its equation has only derivatives of that.
func (p *Problem) onlyDiffuses() bool {
	return p.Time.Diffuses && len(p.Fields) == 1 && p.Weak.Kinds[0] == Diffusive && !p.Equations[0].Reaches() &&
		!slices.ContainsFunc(p.Equations[0].Slots, func(slot Slot) bool { return slot.Order()+slot.Rate == 0 })
}

// stated returns the equations and the conditions.
func (p *Problem) stated() []*Residual {
	all := slices.Clone(p.Equations)
	for _, condition := range p.Conditions {
		all = append(all, condition.Residual)
	}
	return all
}

func (s *system) seedsIn(root expr.Node, sizes []float64) (seeds []expr.Node) {
	const tiny, varying, mostSeeds = 1e-3, coordinateClass | timeClass, 16
	var pairs []expr.Node // each term, and what it is added to
	for _, sum := range slices.Concat(s.find(expr.Add, varying, root), s.find(expr.Sub, varying, root)) {
		for k, term := range s.g.Operands(sum) {
			if s.g.Uses(term, varying) && !s.g.Uses(term, anyClass&^varying) {
				pairs = append(pairs, term, s.g.Operands(sum)[1-k])
			}
		}
	}
	if pairs == nil {
		return nil
	}
	// The bound keeps a narrow peak from passing for a seed, and the median from making one of its neighbour.
	bounds, samples := s.sizesOf(sizes, pairs...)
	for k := 0; k < len(pairs) && len(seeds) < mostSeeds; k += 2 {
		if beside := samples[k+1]; bounds[k] < tiny*beside[len(beside)/2] {
			seeds = append(seeds, pairs[k])
		}
	}
	return seeds
}

// sizesOf returns a bound on the size of each expression, and its sizes at some points, in order. The fields vary by about some sizes.
func (s *system) sizesOf(sizes []float64, nodes ...expr.Node) (bounds []float64, samples [][]float64) {
	const count = 9
	variables, inputs, ranges := s.g.Variables(anyClass, nodes...), s.inputNodes(), s.Inputs()
	bounder := s.g.Compile(variables, nodes).Bounder(s.tables)
	over := func(shares func(input int) (low, high float64)) []expr.Interval {
		for k, v := range variables {
			value := 1 / math.Sqrt(float64(2+k))
			if slot, isSlot := s.slots[v]; isSlot && slot.Field < len(sizes) {
				value *= sizes[slot.Field] / s.Extent(slot)
			}
			bounder.Values[k] = expr.Between(value, value)
			if input := slices.Index(inputs, v); input >= 0 {
				low, high := shares(input)
				c := ranges[input]
				bounder.Values[k] = expr.Between(c.Low+low*(c.High-c.Low), c.Low+high*(c.High-c.Low))
			}
		}
		return bounder.Over(nil)
	}
	for _, bound := range over(func(int) (float64, float64) { return 0, 1 }) {
		bounds = append(bounds, bound.Magnitude())
	}
	samples = make([][]float64, len(nodes))
	for i := range count {
		for k, value := range over(func(input int) (float64, float64) {
			_, share := math.Modf(float64(i+1) * math.Sqrt(float64(input)+math.Phi))
			return share, share
		}) {
			samples[k] = append(samples[k], value.Magnitude())
		}
	}
	for _, own := range samples {
		slices.Sort(own)
	}
	return bounds, samples
}
