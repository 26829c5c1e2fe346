package problem

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// An integral that diverges may have so small a factor that all rules agree on it. Its formula gives it away, whatever that factor.
// If a denominator D vanishes as the power k of the distance from a set of codimension m, and the integrand grows as D⁻ᵃ, there
// is no integral from k·a = m on. The power a is read off with D set to tiny constants, and all else as the solution has it there.

// A Found is a solution, at points of the model's inputs.
type Found struct {
	Slots      func(slots []Slot, points linalg.Matrix) linalg.Matrix
	Outside    func(point []float64) int
	Parameters []float64
}

// An inquest is into one integral of a solution.
type inquest struct {
	*Problem
	Found
	site      site
	integrand expr.Node
	// free lists the inputs that it is over.
	free []int
	// samples are points of its place.
	samples linalg.Matrix
	// doubt is the share of its spread by which a slot may be wrong.
	doubt float64
}

// newInquest returns nil for an integral that is over part of a box, or that reads more than the fields at each point.
func (p *Problem) newInquest(k int, found Found, samples linalg.Matrix) *inquest {
	place, r := p.Integrals[k].Place, p.Integrals[k].Integrand
	q := &inquest{Problem: p, Found: found, site: r.site, integrand: p.resolve(r.node), samples: samples.Clone()}
	if p.g.Uses(q.integrand, anyClass&^(coordinateClass|timeClass|slotClass|parameterClass)) || place != nil && (place.OnBoundary || place.IsNarrowed()) ||
		slices.ContainsFunc(r.Slots, func(slot Slot) bool { return slot.Field >= len(p.Fields) }) {
		return nil
	}
	fix := func(input int, at float64) { copy(q.samples.Col(input), slices.Repeat([]float64{at}, samples.Rows)) }
	box, _ := place.narrow(p.box())
	for axis, c := range p.axes {
		if box.Width(axis) == 0 {
			fix(p.InputOf(axis), box.Low[axis])
		} else if c.Role == Space || len(p.Inputs()) == 1 {
			q.free = append(q.free, p.InputOf(axis))
		}
	}
	if t := p.time; t != nil && math.IsNaN(t.Instants[k]) {
		q.free = append(q.free, t.Axis)
	} else if t != nil {
		fix(t.Axis, min(t.Instants[k], t.High))
	}
	return q
}

// HasDenominators says whether an integral has one that varies, in few enough coordinates to search.
func (p *Problem) HasDenominators() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.Inputs()) <= mostSearched && slices.ContainsFunc(p.Integrals, func(in Integral) bool {
		_, divisors := p.divisors(p.resolve(in.Integrand.node))
		return divisors != nil
	})
}

// divisors returns the factors of an expression's denominators, and the expression with its tangents as quotients.
func (s *system) divisors(root expr.Node) (_ expr.Node, divisors []expr.Node) {
	const varying = coordinateClass | timeClass | slotClass
	g := s.g
	for _, n := range s.find(expr.Tan, varying, root) {
		angle := g.Operands(n)[0]
		root = g.Rewrite(root, n, g.Div(g.Apply(expr.Sin, angle), g.Apply(expr.Cos, angle)))
	}
	var add func(n expr.Node)
	add = func(n expr.Node) {
		switch args := g.Operands(n); {
		case !g.Uses(n, varying) || g.Op(n) == expr.Exp || slices.Contains(divisors, n):
		case g.Op(n) == expr.Mul, g.Op(n) == expr.Pow, g.Op(n) == expr.Sqrt:
			for _, factor := range args {
				add(factor)
			}
		case g.Op(n) == expr.Select && n == g.Abs(args[2]):
			add(args[2])
		default:
			divisors = append(divisors, n)
		}
	}
	g.Walk([]expr.Node{root}, varying, func(n expr.Node) {
		if args := g.Operands(n); g.Op(n) == expr.Div {
			add(args[1])
		} else if g.Op(n) == expr.Pow {
			if power, _ := g.Value(args[1]); power < 0 {
				add(args[0])
			}
		}
	})
	return root, divisors
}

// Divergence says where an integral of a solution with some relative error diverges, or returns "". It starts from some points of the domain.
func (p *Problem) Divergence(found Found, samples linalg.Matrix, relative float64) string {
	const leastDoubt, mostDoubt = 1e-6, 0.1
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for k := range p.Integrals {
		q := p.newInquest(k, found, samples)
		if q == nil || q.free == nil || samples.Rows == 0 {
			continue
		}
		var divisors []expr.Node
		q.integrand, divisors = p.divisors(q.integrand)
		q.doubt = min(max(math.Sqrt(relative), leastDoubt), mostDoubt) // a derivative at a point is far worse than the mean of the values
		for i, divisor := range divisors {
			others := slices.Delete(slices.Clone(divisors), i, i+1)
			for _, zero := range q.zeros(divisor) {
				// Two poles at one place may cancel.
				if q.diverges(divisor, zero) && !slices.ContainsFunc(others, func(other expr.Node) bool { return q.order(q.functional(q.site, other), zero) > 0 }) {
					return fmt.Sprintf("an integral in %s does not exist, as its integrand has a pole at %s", q.site.source(), p.describeRow(q.arguments(nil, zero), 0))
				}
			}
		}
	}
	return ""
}

func (q *inquest) arguments(slots []Slot, points linalg.Matrix) Arguments {
	at := Arguments{Points: q.InSpace(points), Scalars: q.Found.Parameters}
	if len(slots) > 0 {
		at.Slots = q.Slots(slots, points)
	}
	if q.time != nil {
		at.Times = points.Col(q.time.Axis)
	}
	return at
}

func (q *inquest) values(f *Integrand, points linalg.Matrix) []float64 {
	return f.Eval(new(jet.Arena), q.arguments(f.Slots, points), false).Col(0)
}

// around returns the points of the domain that are a share of its width from a point, along each free input.
func (q *inquest) around(point linalg.Matrix, share float64) linalg.Matrix {
	var columns [][]float64
	for _, input := range q.free {
		for _, sign := range []float64{-1, 1} {
			c, moved := q.Inputs()[input], row(point, 0)
			if moved[input] = min(max(moved[input]+sign*share*(c.High-c.Low), c.Low), c.High); moved[input] != point.At(0, input) && q.Outside(moved) == 0 {
				columns = append(columns, moved)
			}
		}
	}
	points := linalg.New(len(columns), point.Cols)
	for i, moved := range columns {
		for j, v := range moved {
			points.Set(i, j, v)
		}
	}
	return points
}

// zeros returns some of a divisor's, each as a row. A compass search starts from the samples at which it is least.
func (q *inquest) zeros(divisor expr.Node) (zeros []linalg.Matrix) {
	// A search ends where its steps change the divisor by under flat of itself.
	const starts, mostSteps, firstStep, lastStep, flat = 4, 400, 0x1p-6, 0x1p-52, 1e-3
	f := q.functional(q.site, divisor)
	sizes := cloud.Map(q.values(f, q.samples), math.Abs)
	order := slices.SortedFunc(slices.Values(cloud.Count(len(sizes))), func(a, b int) int { return cmp.Compare(sizes[a], sizes[b]) })
	for _, i := range order[:min(starts, len(order))] {
		point, size := q.samples.Slice(i, i+1, 0, q.samples.Cols), sizes[i]
		for step, steps := firstStep, 0; size > 0 && step > lastStep && steps < mostSteps; steps++ {
			near := q.around(point, step)
			if near.Rows == 0 {
				break
			}
			seen := cloud.Map(q.values(f, near), math.Abs)
			if best := slices.Min(seen); best < (1-flat)*size {
				j := slices.Index(seen, best)
				point, size = near.Slice(j, j+1, 0, near.Cols), best
			} else if step /= 2; !(slices.Max(seen) > (1+flat)*size) {
				break
			}
		}
		if q.order(f, point) > 0 {
			zeros = append(zeros, point)
		}
	}
	return zeros
}

// order returns the power of the distance by which a function vanishes at a point, or 0 if it does not.
func (q *inquest) order(f *Integrand, point linalg.Matrix) float64 {
	// It must be under sunk of its size at the nearest distance, which round-off in the place blurs.
	const nearest, near, far, sunk = 0x1p-36, 0x1p-22, 0x1p-16, 0.02
	size := func(share float64) float64 { return largest(q.values(f, q.around(point, share))) }
	if !(math.Abs(q.values(f, point)[0]) <= sunk*size(nearest)) {
		return 0
	}
	return math.Log(size(far)/size(near)) / math.Log(far/near)
}

// diverges says whether the integral does so at a zero of a divisor.
func (q *inquest) diverges(divisor expr.Node, zero linalg.Matrix) bool {
	const beside, tiny, tinier, divergent = 1e-3, 1e-30, 1e-40, 0.999
	f, near := q.functional(q.site, divisor), q.around(zero, beside)
	seen := hull(q.values(f, near))
	codimension := 1
	if !(seen.Low < 0 && seen.High > 0) && len(q.free) > 1 { // it may be a sum of squares
		codimension = len(cloud.Filter(q.free, func(input int) bool { return len(f.Slots) > 0 || q.mentions(divisor, q.inputNodes()[input]) }))
	}
	with := func(share float64) *Integrand {
		return q.functional(q.site, q.g.Rewrite(q.integrand, divisor, q.g.Const(share*cmp.Or(max(0, seen.High), seen.Low))))
	}
	pole := with(tiny)
	strength := q.values(pole, zero)[0]
	power := math.Log(math.Abs(q.values(with(tinier), zero)[0]/strength)) / math.Log(tiny/tinier)
	// A numerator that vanishes too, within its error, changes by more than itself nearby, or with that error.
	at := q.arguments(pole.Slots, zero)
	for j, slot := range pole.Slots {
		at.Slots.Col(j)[0] += q.doubt * stat.PopStdDev(q.Slots([]Slot{slot}, q.samples).Col(0), nil)
	}
	isFirm := !slices.ContainsFunc(append(q.values(pole, near), pole.Eval(new(jet.Arena), at, false).At(0, 0)), func(v float64) bool { return !(math.Abs(v/strength-1) < 0.5) })
	return isFirm && power*q.order(f, zero) >= divergent*float64(max(1, codimension))
}

// HasEndlessTerm says whether an integral over an infinite line has a given part that diverges, which the solution is not seen to cancel.
func (p *Problem) HasEndlessTerm(found Found) bool {
	// The given part is compared at two distances, in reaches of the cut, with count points at each.
	const count, far, farther, fading = 16, 1e15, 1e30, 0.9
	if len(p.Inputs()) > 1 {
		return false
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for k := range p.Integrals {
		q := p.newInquest(k, found, linalg.New(0, 1))
		if q == nil || q.free == nil {
			continue
		}
		given := p.g.Substitution(slotClass, func(expr.Node) expr.Node { return expr.Zero })(q.integrand)
		for _, cut := range p.Unbounded.Cuts {
			total := func(n expr.Node, reaches float64) float64 {
				points := linalg.View(count, 1, cloud.Map(cloud.Count(count), func(i int) float64 { return cut.From + reaches*(cut.At-cut.From)*(0.25+0.5*float64(i)/count) }))
				return reaches * kernel.Sum(cloud.Map(q.values(p.functional(q.site, n), points), math.Abs))
			}
			if total(given, farther) > fading*total(given, far) && total(q.integrand, 1) > total(given, 1)/2 {
				return true
			}
		}
	}
	return false
}
