package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/lookup"
)

// A Lookout finds what a step would pass over: a pulse, a window or a threshold that lies between the points at which the
// equations are evaluated. It bounds each part of them that is no polynomial. It is not safe for concurrent use.
type Lookout struct {
	bounder *expr.Bounder
	// slopes bounds each part's derivative along a direction. The box has the inputs, and then that direction.
	slopes *expr.Bounder
	box    []expr.Interval
	// seen has each part's range at the samples of a step, and peaks its greatest size in any.
	seen  []expr.Interval
	peaks []float64
	start float64
	// delays gives further inputs from the time: the values that an ordinary equation reads at given times before.
	delays *expr.Program
	tables lookup.Tables
}

// Lookout returns one whose inputs are the time, and then the slots of an [Ordinary], or else the coordinates and the coupled lumps. It
// returns nil if nothing can hide. Where there is space, it watches only functions of those.
func (p *Problem) Lookout(parameters []float64) *Lookout {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	g, inputs, unwatched := p.g, append([]expr.Node{p.time.node}, p.coordinates...), slotClass|normalClass|integralClass|recalledClass
	if o := p.time.Ordinary; o != nil {
		inputs, unwatched = o.inputs[:1+len(o.Slots)], integralClass|recalledClass
	}
	var watched []expr.Node
	roots := slices.Concat(p.roots(), p.lumpIntegrands())
	for i, root := range roots {
		roots[i] = p.withScalars(parameters)(p.resolve(root))
	}
	for _, lump := range p.time.Lumps.All[:p.time.Lumps.Coupled] {
		inputs = append(inputs, g.Variable(timeClass))
		for i, root := range roots {
			roots[i] = g.Rewrite(root, lump.value, inputs[len(inputs)-1])
		}
	}
	var delays []expr.Node
	for _, call := range p.calls(p.sum(roots)) {
		if p.time.Ordinary != nil && p.callee(call).sum == nil && !g.Uses(g.Operands(call)[0], anyClass&^timeClass) {
			delays, inputs = append(delays, call), append(slices.Clip(inputs), g.Variable(timeClass))
			for i, root := range roots {
				roots[i] = g.Rewrite(root, call, inputs[len(inputs)-1])
			}
		}
	}
	isRough := map[expr.Node]bool{}
	g.Walk(roots, timeClass|slotClass, func(n expr.Node) {
		op, args := g.Op(n), g.Operands(n)
		isPlain := len(args) == 0 || op == expr.Add || op == expr.Sub || op == expr.Mul || op == expr.Div && !g.Uses(args[1], timeClass|slotClass)
		ofSolution := g.Uses(n, slotClass)
		isPlain = isPlain || ofSolution && (op == expr.Sin || op == expr.Cos)
		isRough[n] = !isPlain || slices.ContainsFunc(args, func(arg expr.Node) bool { return isRough[arg] })
		// A sum or a product of two such parts can hide what neither does, as two steps make a window.
		combines := isPlain && len(args) == 2 && isRough[args[0]] && isRough[args[1]] &&
			(!ofSolution || slices.Equal(g.Variables(slotClass, args[0]), g.Variables(slotClass, args[1])))
		// A step of the solution shows by itself, and a law of one field has [Bands].
		shows := ofSolution && (op == expr.Tanh || op == expr.Erf || op == expr.Erfc || op == expr.Atan || p.fieldOf(n) >= 0)
		if (!isPlain || combines) && !shows && !g.Uses(n, unwatched) {
			watched = append(watched, n)
		}
	})
	if watched == nil {
		return nil
	}
	return &Lookout{
		bounder: g.Compile(inputs, watched).Bounder(p.tables), slopes: g.CompileSlopes(inputs, watched).Bounder(p.tables),
		box: make([]expr.Interval, 2*len(inputs)), seen: make([]expr.Interval, len(watched)), peaks: make([]float64, len(watched)), start: p.time.Start,
		delays: g.Compile(inputs[:1], delays), tables: p.tables,
	}
}

// roots returns the expressions of the equations and the conditions.
func (p *Problem) roots() (roots []expr.Node) {
	for _, r := range p.stated() {
		roots = append(append(roots, r.node), r.strengths...)
	}
	if p.time != nil {
		for _, law := range p.time.Lumps.Laws {
			roots = append(roots, law.node)
		}
	}
	return roots
}

// lumpIntegrands returns those of the integrals that are functions of the time.
func (p *Problem) lumpIntegrands() (roots []expr.Node) {
	for _, lump := range p.time.Lumps.All {
		if lump.Integral >= 0 && len(p.Integrals[lump.Integral].Integrand.Scalars) == 0 {
			roots = append(roots, p.Integrals[lump.Integral].Integrand.node)
		}
	}
	return roots
}

// Nearer than this share of a step to a removable pole, a part is mostly round-off.
const finestShare = 0x1p-36

// Hidden returns a share of a step at which some part is far outside the range that it has at the samples, or NaN.
// The samples are the inputs at some shares of the step, in order, and between gives them at any other.
func (w *Lookout) Hidden(shares []float64, samples [][]float64, between func(share float64) []float64) float64 {
	// Bounds that are too wide shrink with their interval, and each of these looks halves one.
	const mostLooks = 200
	if own := between; len(w.delays.Results) > 0 {
		samples, between = cloud.Map(samples, w.withDelays), func(share float64) []float64 { return w.withDelays(own(share)) }
	}
	if samples[0][0] == w.start {
		if share := w.fadesAtOnce(shares[1], samples[1:], between); !math.IsNaN(share) {
			return share
		}
	}
	for j := range w.seen {
		w.seen[j] = expr.Nowhere()
	}
	// Most steps are cleared as a whole, by a few of their samples.
	low, high := slices.Clone(samples[0]), slices.Clone(samples[0])
	for i, sample := range samples {
		for k, v := range sample {
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
		if i == 0 || i == len(samples)/2 || i == len(samples)-1 {
			w.see(sample)
		}
	}
	if w.excess(low, high) <= 1 {
		return math.NaN()
	}
	for _, sample := range samples {
		w.see(sample)
	}
	type gap struct {
		from, to, excess float64
		first, last      []float64
	}
	var open []gap
	consider := func(from, to float64, first, last []float64) {
		if excess := w.excessInside(first, last); excess > 1 && to-from > finestShare {
			open = append(open, gap{from, to, excess, first, last})
		}
	}
	for i := range shares[1:] {
		consider(shares[i], shares[i+1], samples[i], samples[i+1])
	}
	for looks := 0; len(open) > 0 && looks < mostLooks; looks++ {
		worst := 0
		for i, g := range open {
			if g.excess >= open[worst].excess {
				worst = i
			}
		}
		g := open[worst]
		open = slices.Delete(open, worst, worst+1)
		share := (g.from + g.to) / 2
		middle := between(share)
		if w.excess(middle, middle) > 1 {
			return share
		}
		consider(g.from, share, g.first, middle)
		consider(share, g.to, middle, g.last)
	}
	return math.NaN()
}

func (w *Lookout) withDelays(sample []float64) []float64 {
	values := linalg.New(1, len(w.delays.Results))
	jet.WithArena(func(arena *jet.Arena) {
		w.delays.Eval(plain(arena, 1), values, linalg.View(1, 1, sample[:1]), w.tables)
	})
	return slices.Concat(sample, row(values, 0))
}

// fadesAtOnce is Hidden for the gap before the first step's first sample. A step does not evaluate the equations at its
// beginning, so a part that is large only there is hidden too, unless its area is slight, as that of a weak singularity is.
func (w *Lookout) fadesAtOnce(first float64, samples [][]float64, between func(share float64) []float64) float64 {
	const roundOff = 0x1p-44
	for j := range w.seen {
		w.seen[j] = expr.Nowhere()
	}
	for _, sample := range samples {
		w.see(sample)
	}
	for share := first / 2; share > finestShare; share /= 2 {
		if at := between(share); math.Abs(at[0]-w.start) > roundOff*math.Abs(w.start) && share*w.excess(at, at) > 1 {
			return share
		}
	}
	return math.NaN()
}

func (w *Lookout) see(sample []float64) {
	for j, value := range w.over(sample, sample) {
		if w.seen[j] = w.seen[j].Hull(value); !value.IsEmpty() && kernel.IsFinite(value.Magnitude()) {
			w.peaks[j] = max(w.peaks[j], value.Magnitude())
		}
	}
}

func (w *Lookout) over(first, last []float64) []expr.Interval {
	for i := range len(w.box) / 2 {
		w.box[i] = expr.Between(first[i], last[i])
	}
	return w.bounder.Over(w.box)
}

// excess returns how far the bounds between two points pass what was seen, over the width of that.
func (w *Lookout) excess(first, last []float64) (worst float64) {
	for j, bounds := range w.over(first, last) {
		worst = max(worst, w.beyond(j, bounds))
	}
	return worst
}

// excessInside is that of the parts that may have an extreme on the straight way between two points. Terms that nearly cancel have
// bounds that are far too wide, but their sum mostly rises or falls all the way.
func (w *Lookout) excessInside(first, last []float64) (worst float64) {
	if worst = w.excess(first, last); worst <= 1 || !w.bounder.IsSmooth() {
		return worst
	}
	n := len(w.box) / 2
	for i := range n {
		w.box[n+i] = expr.Between(last[i]-first[i], last[i]-first[i])
	}
	worst = 0
	for j, slope := range w.slopes.Over(w.box) {
		if slope.Contains(0) || slope.Undefined || math.IsInf(w.bounder.Results[j].Magnitude(), 1) {
			worst = max(worst, w.beyond(j, w.bounder.Results[j]))
		}
	}
	return worst
}

// beyond returns how far a part's bounds pass what was seen, over the width of that.
func (w *Lookout) beyond(part int, bounds expr.Interval) float64 {
	const roundOff = 1e-12
	seen := w.seen[part]
	// A part that overflows shows in those that it is a part of.
	if beyond := max(bounds.High-seen.High, seen.Low-bounds.Low); beyond > 0 && !seen.IsEmpty() && !math.IsInf(seen.Magnitude(), 1) {
		return beyond / (seen.Width() + roundOff*w.peaks[part] + math.SmallestNonzeroFloat64)
	}
	return 0
}

// Probes returns the places at which to watch given functions: the peaks, and some that are spread over the box.
func (p *Problem) Probes() linalg.Matrix {
	const spread, mostPeaks = 3, 16
	peaks := p.Peaks[:min(len(p.Peaks), mostPeaks)]
	probes := p.spreadPoints(spread + len(peaks))
	for i, peak := range peaks {
		for axis := range p.axes {
			probes.Set(spread+i, axis, peak.Centre[axis])
		}
	}
	return probes
}

// spreadPoints returns some that are spread evenly over the box, and lie at no special places.
func (p *Problem) spreadPoints(count int) linalg.Matrix {
	points := linalg.New(count, len(p.axes))
	for axis, c := range p.axes {
		for i := range count {
			_, share := math.Modf(float64(i+1) * math.Sqrt([...]float64{2, 3, 5}[axis]))
			points.Set(i, axis, c.Low+share*(c.High-c.Low))
		}
	}
	return points
}
