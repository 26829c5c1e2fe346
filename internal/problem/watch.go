package problem

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Watch looks for what a rule's points miss of a function of the solution, such as a window of temperature.
//
// Each of its laws is a part f(d) of an expression that depends on one quantity d alone. On an element, d takes every
// value between its least and its greatest. So whatever interval arithmetic finds of f in that range, beyond its
// values at the points, is somewhere between them.
type Watch struct {
	signature
	// program gives d and f for each law, and laws gives f and its slope from d and the scalars.
	program *expr.Program
	laws    []*expr.Program
	// mayTurn says for each law whether its d is made of several quantities, as a distance is, and so may peak between the points.
	mayTurn []bool
	// isSmooth says for each whether it is among the [SmoothLaws], so that no face lies on a step of it by design.
	isSmooth []bool
}

// A Scope says which laws a watch has.
type Scope int

// The scopes. Each of the first three has more than the last.
const (
	// SmoothLaws are those of the solution, less its tests, for a rule that follows them.
	SmoothLaws Scope = iota
	// UnfoundLaws are all of the solution, and the kinks and tables of given functions. Their other narrow parts are [Problem.Peaks].
	UnfoundLaws
	AllLaws
	// MixedLaws are only those of several fields, or of a derivative. Steps in time have [Bands] for those of one field's value.
	MixedLaws
	// SolvedLaws are all those of the solution.
	SolvedLaws
)

// Watch returns one for a residual, or nil if nothing in it can hide.
func (r *Residual) Watch(scope Scope) *Watch { return r.system.newWatch(scope, r.node) }

// Watch returns one for an integrand, or nil if nothing in it can hide.
func (in *Integrand) Watch(scope Scope) *Watch { return in.system.newWatch(scope, in.terms...) }

// MayHide says whether the weak form has anything that needs a watch.
func (w *Weak) MayHide() bool {
	return w.Volume.Watch(UnfoundLaws) != nil || slices.ContainsFunc(w.Conditions, func(c Functional) bool { return c.Watch(UnfoundLaws) != nil }) ||
		slices.ContainsFunc(w.Integrals, func(i Functional) bool { return i.Watch(SmoothLaws) != nil })
}

func (s *system) inScope(law expr.Node, scope Scope) bool {
	switch scope {
	case SmoothLaws:
		return s.g.Uses(law, slotClass) && len(s.find(expr.Less, slotClass, law)) == 0
	case UnfoundLaws:
		return s.g.Uses(law, slotClass) || s.g.Op(law) == expr.Select || s.g.Op(law) == expr.Call
	case MixedLaws:
		return s.g.Uses(law, slotClass) && s.fieldOf(law) < 0
	case SolvedLaws:
		return s.g.Uses(law, slotClass)
	default:
		return true
	}
}

// HasMixedLaws says whether an evolution may have any.
func (p *Problem) HasMixedLaws() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.ContainsFunc(p.roots(), func(root expr.Node) bool {
		return slices.ContainsFunc(p.laws(p.withPlainTests(root)), func(pair [2]expr.Node) bool { return p.inScope(pair[1], MixedLaws) })
	})
}

func (s *system) newWatch(scope Scope, roots ...expr.Node) *Watch {
	const mostLaws = 64
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var pairs []expr.Node
	w := new(Watch)
	for _, root := range roots {
		if scope == AllLaws {
			root = s.resolve(root)
		}
		if len(s.depths) == 0 {
			root = s.g.Replacement(s.give, expr.Zero)(root)
		}
		for _, pair := range s.laws(s.withPlainTests(root)) {
			if len(pairs) < 2*mostLaws && s.inScope(pair[1], scope) && !slices.Contains(pairs, pair[1]) {
				quantity := s.g.Variable(slotClass)
				pairs = append(pairs, s.resolve(pair[0]), s.resolve(pair[1]))
				law := s.g.Rewrite(pair[1], pair[0], quantity)
				// A power's only narrow part is at zero, which a squared slope reaches in any problem.
				w.mayTurn = append(w.mayTurn, s.degree(pair[0]) > 1 && len(s.g.Variables(slotClass|coordinateClass, pair[0])) > 1 && s.g.Uses(pair[0], slotClass) &&
					len(s.find(expr.Pow, slotClass, law))+len(s.find(expr.Sqrt, slotClass, law)) == 0)
				w.isSmooth = append(w.isSmooth, s.inScope(pair[1], SmoothLaws))
				w.laws = append(w.laws, s.g.Compile(append([]expr.Node{quantity}, s.scalars...), []expr.Node{law, s.g.Partial(quantity)(law)}))
			}
		}
	}
	if pairs == nil {
		return nil
	}
	var variables []expr.Node
	w.signature, variables, _ = s.signature(pairs...)
	w.program = s.g.Compile(variables, pairs)
	return w
}

// withPlainTests writes each comparison of two functions of the solution as one of their difference with a constant.
// The two ends of a window that moves, as in f(x) < u < f(x) + 1, are then tests of one quantity.
func (s *system) withPlainTests(root expr.Node) expr.Node {
	g := s.g
	var split func(n expr.Node) (rest expr.Node, constant float64)
	split = func(n expr.Node) (expr.Node, float64) {
		for k, arg := range g.Operands(n) {
			if v, isConstant := g.Value(arg); isConstant && (g.Op(n) == expr.Add || g.Op(n) == expr.Sub && k == 1) {
				rest, constant := split(g.Operands(n)[1-k])
				return rest, constant + map[expr.Op]float64{expr.Add: v, expr.Sub: -v}[g.Op(n)]
			}
		}
		return n, 0
	}
	tests := s.find(expr.Less, slotClass, root)
	for _, test := range slices.Backward(tests[:min(len(tests), mostZones)]) {
		a, p := split(g.Operands(test)[0])
		b, q := split(g.Operands(test)[1])
		switch {
		case g.Op(a) == expr.Const || g.Op(b) == expr.Const:
		case a < b:
			root = g.Rewrite(root, test, g.Less(g.Sub(a, b), g.Const(q-p)))
		default:
			root = g.Rewrite(root, test, g.Less(g.Const(p-q), g.Sub(b, a)))
		}
	}
	return root
}

// laws returns each part of an expression that may be narrow, after the one quantity that it depends on.
func (s *system) laws(root expr.Node) (pairs [][2]expr.Node) {
	const varying = coordinateClass | slotClass | normalClass | testClass
	g, quantity := s.g, map[expr.Node]expr.Node{}
	g.Walk([]expr.Node{root}, varying, func(n expr.Node) {
		var inner []expr.Node
		for _, arg := range g.Operands(n) {
			if g.Uses(arg, varying) {
				inner = append(inner, quantity[arg])
			}
		}
		if quantity[n] = n; len(slices.Compact(inner)) == 1 {
			quantity[n] = inner[0]
		}
	})
	seen := map[expr.Node]bool{}
	isCurved := func(n expr.Node) bool {
		return !s.isPolynomial(n) && !s.isPolynomial(g.Rewrite(n, quantity[n], s.field(0)))
	}
	// The whole of a function of one quantity is a law too, as broad parts may add up to a narrow one.
	var visit func(n expr.Node, isWhole bool)
	visit = func(n expr.Node, isWhole bool) {
		if seen[n] || !g.Uses(n, coordinateClass|slotClass) {
			return
		}
		seen[n] = true
		args, isLaw := g.Operands(n), quantity[n] != n
		switch g.Op(n) {
		case expr.Select:
			// A test matters only by what it selects, and a single comparison hides no more than a sliver, unless it is curved in the solution.
			test := args[0]
			degree := s.degree(g.Operands(test)...)
			if isLaw || g.Op(test) == expr.Less && (degree <= 1 || !g.Uses(test, slotClass) && !math.IsInf(degree, 1)) || quantity[test] == test {
				args = args[1:]
			}
		case expr.Div:
			isLaw = isLaw && (g.Uses(args[1], varying) || isWhole && isCurved(n))
		case expr.Exp, expr.Tanh, expr.Sech, expr.Erf, expr.Erfc, expr.Atan, expr.Pow, expr.Call, expr.Less:
		default:
			isLaw = isLaw && isWhole && isCurved(n)
		}
		// A multiple hides nothing that its quantity does not.
		if _, rest := g.Multiple(n); isLaw && rest != quantity[n] && !g.Uses(n, giveClass|recalledClass) {
			pairs = append(pairs, [2]expr.Node{quantity[n], n})
		}
		for _, arg := range args {
			visit(arg, quantity[arg] != quantity[n])
		}
	}
	visit(root, true)
	return pairs
}

func (s *system) isPolynomial(roots ...expr.Node) bool {
	return !math.IsInf(s.degree(roots...), 1)
}

// Reader returns a residual that stands for the watch's slots. It cannot be evaluated.
func (w *Watch) Reader() *Residual { return &Residual{signature: w.signature} }

// A Sighting has, for each law of a watch, the integral of its size over some rules, and that of what they miss.
type Sighting struct {
	seen, missed []float64
	// spans and values have the ranges of each law's quantity and of the law itself, at the points.
	spans, values []expr.Interval
	// rims has each law's range at the element's sides, where that is far from its values at the points, and rim is the measure of what lies beyond those.
	rims         []expr.Interval
	rim, measure float64
	watch        *Watch
	scalars      []float64
}

// Look adds a rule in an element's box to a sighting. The function gives the watch's arguments at any points there.
func (w *Watch) Look(arena *jet.Arena, sighting *Sighting, box geom.Box, rule geom.Rule, arguments func(geom.Rule) Arguments) {
	if sighting.seen == nil {
		sighting.seen, sighting.missed = make([]float64, len(w.laws)), make([]float64, len(w.laws))
		sighting.spans = slices.Repeat([]expr.Interval{expr.Nowhere()}, len(w.laws))
		sighting.values, sighting.rims = slices.Clone(sighting.spans), slices.Clone(sighting.spans)
	}
	at := arguments(rule)
	sighting.watch, sighting.scalars, sighting.measure = w, at.Scalars, sighting.measure+kernel.Sum(rule.Weights)
	wider := Stretched(rule, box)
	own, outer := w.evaluate(arena, at), w.evaluate(arena, arguments(wider))
	for k := range w.laws {
		values := own.Col(2*k + 1)
		seen, span := hull(values), hull(own.Col(2*k))
		if seen.Undefined || span.Undefined || math.IsInf(seen.Magnitude()+span.Magnitude(), 1) || span.Width() == 0 {
			continue
		}
		kernel.AbsDiff(values, values, 0)
		sighting.seen[k] += kernel.Dot(values, rule.Weights)
		sighting.spans[k], sighting.values[k] = sighting.spans[k].Hull(span), sighting.values[k].Hull(seen)
		e := w.excess(k, seen, at.Scalars)
		// A law that is still rising where the element ends is a neighbour's, or lies outside the domain.
		reach := hull(outer.Col(2 * k))
		for _, end := range []float64{reach.Low, reach.High} {
			if at := expr.Between(end, end); kernel.IsFinite(end) && e.over(at).High == 0 {
				span = span.Hull(at)
			} else if kernel.IsFinite(end) && w.isSmooth[k] {
				sighting.rims[k] = hull(outer.Col(2*k + 1))
				sighting.rim = max(sighting.rim, (1-span.Width()/reach.Width())*kernel.Sum(rule.Weights))
			}
		}
		for _, sign := range []float64{-1, 1} {
			if w.mayTurn[k] && rule.Normals.Cols == 0 {
				extreme := e.climb(wider.Points, outer.Col(2*k), sign, func(near geom.Rule) []float64 { return w.evaluate(arena, arguments(near)).Col(2 * k) })
				span = span.Hull(extreme)
			}
		}
		e.add(span, e.over(span))
		sighting.missed[k] += e.sum / span.Width() * kernel.Sum(rule.Weights)
	}
}

// IsSteep says whether some points show a law that covers half its range within a few percent of that of its quantity. The ends of that
// do not count, as any root or exponential is steep there.
func (w *Watch) IsSteep(arena *jet.Arena, at Arguments) bool {
	const bins, ends = 64, 2
	values := w.evaluate(arena, at)
	for k := range w.laws {
		quantity, law := values.Col(2*k), values.Col(2*k+1)
		span, whole, parts := hull(quantity), hull(law), slices.Repeat([]expr.Interval{expr.Nowhere()}, bins+1)
		if !(span.Width() > finest*span.Magnitude()) || !kernel.IsFinite(span.Width()+whole.Width()) {
			continue
		}
		for i, v := range quantity {
			bin := int(bins * (v - span.Low) / span.Width())
			parts[bin] = parts[bin].Hull(expr.Between(law[i], law[i]))
		}
		for bin := ends; bin+1 < bins-ends; bin++ {
			if both := parts[bin].Hull(parts[bin+1]); !both.IsEmpty() && both.Width() > whole.Width()/2+finest*whole.Magnitude() {
				return true
			}
		}
	}
	return false
}

// evaluate returns a column for each law's quantity, and then one for the law.
func (w *Watch) evaluate(arena *jet.Arena, at Arguments) linalg.Matrix {
	values := linalg.New(at.Points.Rows, len(w.program.Results))
	w.run(arena, w.program, at, values.Rows, func(lo int, y linalg.Matrix) { values.Slice(lo, lo+y.Rows, 0, y.Cols).CopyFrom(y) })
	return values
}

func hull(values []float64) expr.Interval {
	return expr.Between(slices.Min(values), slices.Max(values))
}

// Stretched moves a rule's points apart, so that they reach the ends of what it covers.
func Stretched(rule geom.Rule, box geom.Box) geom.Rule {
	const stretch = 1.1 // the outermost of five Gauss points is at 0.91
	rule.Points, rule.Counts = rule.Points.Clone(), nil
	for axis := range box.Low {
		column := rule.Points.Col(axis)
		middle := slices.Min(column)/2 + slices.Max(column)/2
		for i, v := range column {
			column[i] = min(max(middle+stretch*(v-middle), box.Low[axis]), box.High[axis])
		}
	}
	return rule
}

// An excess is the integral of how far a law lies outside an allowed range.
type excess struct {
	law     *expr.Bounder
	allowed expr.Interval
	sum     float64
	cells   int
	// highest is the greatest distance that was found, and peak the quantity there.
	highest, peak float64
}

// excess returns that of a law, given the range that some points see of it. One that stays within the
// spread of that, on either side, is the estimate's business.
func (w *Watch) excess(law int, seen expr.Interval, scalars []float64) *excess {
	slack := seen.Width() + 1e-12*seen.Magnitude()
	e := &excess{law: w.laws[law].Bounder(w.system.tables), allowed: expr.Between(seen.Low-slack, seen.High+slack)}
	for j, v := range scalars {
		e.law.Values[1+j] = expr.Between(v, v)
	}
	return e
}

// over bounds that distance on a span of the law's quantity.
func (e *excess) over(span expr.Interval) expr.Interval {
	e.law.Values[0] = span
	bounds := e.law.Over(nil)
	f, change := bounds[0], bounds[1].Magnitude()*span.Width()/2
	if f.IsEmpty() {
		return expr.Interval{}
	}
	if change < f.Width()/2 && e.law.IsSmooth() { // the mean value form sees terms cancel
		e.law.Values[0] = expr.Between(span.Low/2+span.High/2, span.Low/2+span.High/2)
		middle := e.law.Over(nil)[0]
		f.Low, f.High = middle.Low-change, middle.High+change
	}
	return expr.Interval{Low: max(0, f.Low-e.allowed.High, e.allowed.Low-f.High), High: max(0, f.High-e.allowed.High, e.allowed.Low-f.Low)}
}

// climb returns the greatest value (sign 1) or the least (-1) of a law's quantity among and between some points, or
// nothing once the law is seen to have no excess there. It shrinks a small grid round the best point so far.
func (e *excess) climb(points linalg.Matrix, values []float64, sign float64, quantity func(geom.Rule) []float64) expr.Interval {
	const mostSteps, shrinking = 80, 0.35
	var whole geom.Box
	for axis := range points.Cols {
		whole.Low, whole.High = append(whole.Low, slices.Min(points.Col(axis))), append(whole.High, slices.Max(points.Col(axis)))
	}
	for step, near := 0, whole.Clone(); ; step++ {
		seen := hull(values)
		best := map[float64]float64{-1: seen.Low, 1: seen.High}[sign]
		reached, ahead := expr.Between(best, best), expr.Between(best-seen.Width(), best+seen.Width())
		if seen.Undefined || !kernel.IsFinite(seen.Width()) || e.over(ahead).High == 0 {
			return expr.Nowhere()
		}
		if step == mostSteps || seen.Width() <= finest*seen.Magnitude() || e.over(reached).Low > e.over(ahead).High/2 {
			return reached
		}
		for axis, at := range row(points, slices.Index(values, best)) {
			reach := shrinking * near.Width(axis)
			near.Low[axis], near.High[axis] = max(whole.Low[axis], at-reach), min(whole.High[axis], at+reach)
		}
		grid := geom.Tensor(near, slices.Repeat([]int{3}, points.Cols))
		grid.Counts = nil
		points, values = grid.Points, quantity(grid)
	}
}

// add halves a span until its bounds are within a factor of 2, or it can add little.
func (e *excess) add(span, bounds expr.Interval) {
	const mostCells, little = 400, 0.02
	middle := span.Low/2 + span.High/2
	switch e.cells++; {
	case bounds.High <= 2*bounds.Low:
		if e.sum += bounds.High * span.Width(); bounds.High > e.highest {
			e.highest, e.peak = bounds.High, middle
		}
	case bounds.High*span.Width() <= little*e.sum, e.cells > mostCells, span.Width() <= finest*span.Magnitude():
	default:
		halves := [2]expr.Interval{expr.Between(span.Low, middle), expr.Between(middle, span.High)}
		own, first := [2]expr.Interval{e.over(halves[0]), e.over(halves[1])}, 0
		if own[1].High > own[0].High {
			first = 1
		}
		e.add(halves[first], own[first])
		e.add(halves[1-first], own[1-first])
	}
}

// Missed raises each element's entry of shares to the largest share of any law's whole integral that its sighting misses.
func Missed(shares []float64, sightings []Sighting) {
	looked := cloud.Filter(sightings, func(s Sighting) bool { return s.seen != nil })
	if len(looked) == 0 {
		return
	}
	whole := make([]float64, len(looked[0].seen))
	for k := range whole {
		missBetween(looked, k)
	}
	for _, s := range looked {
		for k, seen := range s.seen {
			whole[k] += seen + s.missed[k]
		}
	}
	for i, s := range sightings {
		for k, missed := range s.missed {
			if share := missed / whole[k]; share > shares[i] {
				shares[i] = share
			}
		}
	}
}

// missBetween looks at a law over the range of all the sightings. What no point has seen there may lie between two of them, as
// in the jump across a face. It counts against the sightings that come nearest to it.
func missBetween(sightings []Sighting, law int) {
	span, seen, measure, known := expr.Nowhere(), expr.Nowhere(), 0.0, 0.0
	for _, s := range sightings {
		span, seen, measure, known = span.Hull(s.spans[law]), seen.Hull(s.values[law]), measure+s.measure, known+s.missed[law]
	}
	if span.IsEmpty() {
		return
	}
	// A step can lie beyond an element's last point. Its height is what the others see, as a pole's has no bound.
	for _, s := range sightings {
		if rim, own := s.rims[law], s.values[law]; !rim.IsEmpty() && !rim.Undefined {
			s.missed[law] += s.rim * max(0, min(rim.High, seen.High)-own.High, own.Low-max(rim.Low, seen.Low))
		}
	}
	span.Undefined = false
	e := sightings[0].watch.excess(law, seen, sightings[0].scalars)
	bounds := e.over(span)
	if math.IsInf(bounds.High, 1) { // a pole, as a power law has at rest, is never seen whole
		return
	}
	e.add(span, bounds)
	distance := func(s Sighting) float64 { return max(0, s.spans[law].Low-e.peak, e.peak-s.spans[law].High) }
	const neighbours = 2
	nearest := slices.SortedStableFunc(slices.Values(sightings), func(a, b Sighting) int { return cmp.Compare(distance(a), distance(b)) })
	for _, s := range nearest[:min(neighbours, len(nearest))] {
		s.missed[law] += max(0, e.sum/span.Width()*measure-known) / neighbours
	}
}

// Unsettled raises each element's entry of shares to that by which a law's integral moves between two sightings, if in all it moves by much.
// They are of a solution before and after a correction, which is then too large for the law however small it is for the solution.
func Unsettled(shares []float64, before, after []Sighting) {
	const much = 0.1
	first := slices.IndexFunc(before, func(s Sighting) bool { return s.seen != nil })
	for k := 0; first >= 0 && k < len(before[first].seen); k++ {
		whole, moves := math.SmallestNonzeroFloat64, make([]float64, len(shares))
		for i, s := range before {
			if s.seen != nil {
				whole, moves[i] = whole+max(s.seen[k], after[i].seen[k]), math.Abs(after[i].seen[k]-s.seen[k])
			}
		}
		for i := 0; i < len(shares) && kernel.Sum(moves) > much*whole; i++ {
			shares[i] = max(shares[i], moves[i]/whole)
		}
	}
}
