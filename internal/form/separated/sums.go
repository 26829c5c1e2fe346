package separated

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
)

const (
	// A stretch's strength grows as the root of the points. Data on a wall may jump at an edge, which needs a stronger one than a source or a
	// start does. Those two were the best for lap(u) = -1, a hot side and a quench, in 5 to 100 dimensions.
	usualStrength, jumpStrength, periodicStrength = 0.38, 0.58, 0.01
	// mostFactors bounds the size of a solution. With a time, a factor is a table in two variables, which costs as much as timedCost others.
	mostFactors, timedCost = 60_000, 30
)

// A sum is the solution of one round.
type sum struct {
	*Form
	fineness
	pool *parallel.Pool
	// lines has the line of each axis, and distinct has each of them once.
	lines, distinct []*line

	// The terms are expressions in the inputs, which call the tables.
	graph  *expr.Graph
	inputs []expr.Node
	tables model.Tables
	terms  []term

	observation
}

// A term is a weight, which may depend on the time, and a factor for each axis.
type term struct {
	weight  expr.Node
	factors []expr.Node
}

// A load is a product that the operator acts on.
type load struct {
	scale  float64
	orbits []*orbit
	// stiff is the axis of its wall, or any for a source.
	stiff int
}

// newSum returns nil if the operator does not make every function decay, and there is no time, or if the sum would be too large.
func (f *Form) newSum(pool *parallel.Pool, fine fineness, stretching float64) *sum {
	s := &sum{Form: f, fineness: fine, pool: pool, graph: expr.NewGraph()}
	s.graph.Lift()
	for range f.Coordinates {
		s.inputs = append(s.inputs, s.graph.Variable(1))
	}
	g := newGrid(fine.points)
	s.addLines(g, stretching)
	loadsOf := func(products []problem.Product) []load {
		return cloud.Map(products, func(p problem.Product) load { return s.loadOf(g, p) })
	}
	loads, starts := loadsOf(f.sources), loadsOf(f.starts)
	for k, a := range f.axes {
		for end, w := range a.walls {
			for _, own := range loadsOf(w.data) {
				own.stiff, own.orbits[k] = k, s.lines[k].orbitOf(s.lines[k].fromWalls.Col(end))
				loads = append(loads, own)
			}
		}
	}
	// A load has about so many terms.
	factors := len(f.axes) * (len(starts) + len(loads)*int(-math.Log(fine.slack)/s.spacing()))
	halved, gone := s.decay()
	switch {
	case f.time != none && timedCost*factors <= mostFactors:
		s.addInTime(loads, starts, halved)
	case f.time == none && factors <= mostFactors && !math.IsInf(gone, 1):
		s.addSteady(loads, gone)
	default:
		return nil
	}
	if slices.ContainsFunc(s.tables, func(t model.Table) bool { return t.Node.Check(t.Inputs, 1) != nil }) { // a solution has overflowed
		return nil
	}
	return s
}

func (s *sum) addLines(g *grid, stretching float64) {
	strength := usualStrength
	if s.hasWallData() {
		strength = jumpStrength
	}
	for _, a := range s.axes {
		m := stretch{a.Low, a.High, stretching * strength * math.Sqrt(float64(s.points))}
		if a.Periodic {
			m.strength = periodicStrength
		}
		l := s.newLine(g, a, m)
		k := slices.IndexFunc(s.distinct, l.isLike)
		if k < 0 {
			k, s.distinct = len(s.distinct), append(s.distinct, l)
		}
		s.lines = append(s.lines, s.distinct[k])
	}
}

func (s *sum) loadOf(g *grid, p problem.Product) load {
	own := load{scale: p.Scale}
	for k, l := range s.lines {
		own.orbits = append(own.orbits, l.orbitOf(g.project(s.ValuesOf(p.Factors[s.axes[k].index], l.places))))
	}
	return own
}

// spacing returns the step of the trapezoidal rule in log t, whose relative error is about 15·exp(-π²/step).
func (s *sum) spacing() float64 { return math.Pi * math.Pi / math.Log(15/s.slack) }

// earlySlack is the slack of the terms at the earliest times. Those are small but steep: at a wall, their slope is the square root of their size.
func (s *sum) earlySlack() float64 {
	if s.wantsSlopes() {
		return s.slack * s.slack
	}
	return s.slack
}

// decay returns the times by which exp(tL) has halved the function 1, and left next to nothing of it. They may be infinite. That function
// holds the slowest mode, as the mode has one sign.
func (s *sum) decay() (halved, gone float64) {
	// The times run from far under that of diffusion along an axis to far over it. What has not gone by then is a mode that round-off alone moves.
	const shortest, longest = 1e-12, 1e5
	diffusion := cloud.Map(s.axes, func(a axis) float64 {
		return (a.High - a.Low) * (a.High - a.Low) / s.coefficient(a, 2, []float64{(a.Low + a.High) / 2})[0]
	})
	var ts []float64
	for t := math.Exp2(math.Round(math.Log2(shortest * slices.Min(diffusion)))); t < longest*slices.Max(diffusion); t *= 2 {
		ts = append(ts, t)
	}
	norms := map[*line][]float64{}
	for _, l := range s.distinct {
		norms[l] = cloud.Map(l.evolve(s.pool, linalg.Column(slices.Repeat([]float64{1}, s.points)), ts), func(m linalg.Matrix) float64 { return l.norm(m.Data) })
	}
	halved = math.Inf(1)
	for j, t := range ts {
		norm := 1.0
		for _, l := range s.lines {
			norm *= norms[l][j]
		}
		if norm < 0.5 {
			halved = min(halved, t)
		}
		if norm < s.slack*s.slack {
			return halved, t
		}
	}
	return halved, math.Inf(1)
}

func (s *sum) follow(ts []float64) {
	for _, l := range s.distinct {
		l.follow(s.pool, ts)
	}
}

// addSteady adds the integrals of some loads from 0 to a time by which they have gone.
func (s *sum) addSteady(loads []load, gone float64) {
	step, ts := s.spacing(), []float64{gone}
	for ts[0] > slices.Min(cloud.Map(s.distinct, (*line).instant)) {
		ts = slices.Insert(ts, 0, ts[0]*math.Exp(-step))
	}
	s.follow(ts)
	weights := cloud.Map(ts, func(t float64) float64 { return step * t })
	weights[0] /= -math.Expm1(-step) // it stands for all earlier times too
	largest := 0.0
	for _, own := range loads {
		for j, weight := range weights {
			largest = max(largest, weight*own.norm(j, none))
		}
	}
	known := map[*float64]int{}
	factor := func(k int, values []float64) expr.Node {
		if _, isKnown := known[&values[0]]; !isKnown {
			known[&values[0]] = s.addTable(linalg.Product(linalg.Plain, s.lines[k].series, linalg.Column(values)))
		}
		return s.graph.Call(known[&values[0]], []int{0}, []expr.Node{s.lines[k].express(s.graph, s.inputs[s.axes[k].index])})
	}
	for _, own := range loads {
		head, last := own.head(weights, s.earlySlack()*largest)
		for j := last; j < len(ts); j++ {
			t := term{weight: s.graph.Const(own.scale * weights[j])}
			if j > last && weights[j]*own.norm(j, none) < s.earlySlack()*largest {
				continue
			}
			for k, o := range own.orbits {
				values := o.states[j]
				if j == last && k == own.stiff {
					values, t.weight = head, s.graph.Const(own.scale)
				}
				t.factors = append(t.factors, factor(k, values))
			}
			s.terms = append(s.terms, t)
		}
	}
}

// norm returns the RMS of a load at one of the times, without the factor of an axis, which may be none.
func (own load) norm(j, without int) float64 {
	norm := math.Abs(own.scale)
	for k, o := range own.orbits {
		if k != without {
			norm *= o.norms[j]
		}
	}
	return norm
}

// head returns the weighted sum of a load's stiff factor over the times up to last. Until then its other factors change so
// little that all those terms are one, to within an RMS error.
func (own load) head(weights []float64, within float64) (head []float64, last int) {
	stiff := own.orbits[own.stiff]
	head, room := make([]float64, len(stiff.start)), make([]float64, len(stiff.start))
	for j, weight := range weights {
		change := 0.0
		for k, o := range own.orbits {
			if kernel.Sub(room, o.states[j], o.start); k != own.stiff {
				change = math.Hypot(change, o.norm(room)/o.norms[0])
			}
		}
		if j > 0 && !(change*own.norm(0, own.stiff)*(stiff.norm(head)+weight*stiff.norms[j]) <= within) {
			break
		}
		kernel.Axpy(head, weight, stiff.states[j])
		last = j
	}
	return head, last
}

// addInTime adds exp(tL) of some starts, and the integrals of some loads from 0 to t. Each orbit is one table, in ξ and the logarithm of the time.
func (s *sum) addInTime(loads, starts []load, halved float64) {
	g, c := s.graph, s.Coordinates[s.time]
	span := c.High - c.Low
	halved = min(halved, span)
	// Before the time t = first, the solution is only a boundary layer of width √t, whose RMS is of order t^(3/4).
	first := halved * math.Pow(s.slack, 4.0/3)
	nodes, _, transform := poly.Interpolation(s.points)
	half := math.Log1p(span/first) / 2
	s.follow(cloud.Map(nodes, func(eta float64) float64 { return first * math.Expm1(half*(1+eta)) }))
	elapsed, known := g.Min(g.Max(g.Sub(s.inputs[s.time], g.Const(c.Low)), expr.Zero), g.Const(span)), map[*orbit]int{}
	add := func(own load, weight expr.Node, share float64) {
		t, eta := term{weight: g.Scale(own.scale, weight)}, g.Sub(g.Scale(1/half, g.Apply(expr.Log, g.Add(expr.One, g.Scale(share/first, elapsed)))), expr.One)
		for k, o := range own.orbits {
			if _, isKnown := known[o]; !isKnown {
				series := linalg.New(s.points, s.points)
				linalg.Gemm(s.pool, linalg.Plain, linalg.Transposed, 1, linalg.View(s.points, s.points, slices.Concat(o.states...)), transform, 0, series)
				known[o] = s.addTable(linalg.Product(linalg.Plain, o.series, series))
			}
			t.factors = append(t.factors, g.Call(known[o], []int{0, 0}, []expr.Node{o.express(g, s.inputs[s.axes[k].index]), eta}))
		}
		s.terms = append(s.terms, t)
	}
	for _, own := range starts {
		add(own, expr.One, 1)
	}
	// The rule is in y, where 1 - exp(-eʸ) is the share of the elapsed time. Its first point stands for all earlier ones.
	step := s.spacing()
	for y, more := s.earlySlack()*halved/span, -1/math.Expm1(-step); y < -math.Log(s.slack); y, more = y*math.Exp(step), 1 {
		for _, own := range loads {
			add(own, g.Scale(more*step*y*math.Exp(-y), elapsed), -math.Expm1(-y))
		}
	}
}

// addTable adds the polynomial with some coefficients, less those that do not matter. With one column it has one input, and else two.
func (s *sum) addTable(coefficients linalg.Matrix) int {
	inputs := min(2, coefficients.Cols)
	least := s.slack * linalg.Norm(coefficients.Data) / float64(s.points*len(s.axes))
	p := &poly.Polynomial{Frame: poly.Identity(inputs), Coefficients: make([][]float64, 1)}
	for i, c := range coefficients.Data {
		if i == 0 || !(math.Abs(c) <= least) {
			p.Terms, p.Coefficients[0] = append(p.Terms, poly.Term{i % coefficients.Rows, i / coefficients.Rows}[:inputs]), append(p.Coefficients[0], c)
		}
	}
	s.tables = append(s.tables, model.Table{Inputs: inputs, Node: model.Node{Polynomial: p}})
	return len(s.tables) - 1
}

// derivative differentiates an expression along some axes.
func (s *sum) derivative(n expr.Node, axes []int) expr.Node {
	for _, axis := range axes {
		n = s.graph.Partial(s.inputs[axis])(n)
	}
	return n
}

func (s *sum) formula(results []expr.Node) model.Node {
	return model.Node{Formula: &model.Formula{Program: s.graph.Compile(s.inputs, results), Tables: s.tables}}
}

// node returns the function whose outputs are some derivatives of the unknown.
func (s *sum) node(slots []problem.Slot) model.Node {
	u := expr.Zero
	for _, t := range s.terms {
		product := t.weight
		for _, factor := range t.factors {
			product = s.graph.Mul(product, factor)
		}
		u = s.graph.Add(u, product)
	}
	u = s.graph.Add(u, s.graph.Const(s.offset))
	return s.formula(cloud.Map(slots, func(slot problem.Slot) expr.Node { return s.derivative(u, s.AxesOf(slot)) }))
}
