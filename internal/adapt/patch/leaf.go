package patch

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
)

const (
	highestPower = 48
	// termsPerAxis bounds a polynomial's size. Past it, halving the cell is the
	// cheaper way to accuracy in few dimensions.
	termsPerAxis = 160
	mostTerms    = 1200
	largestBlock = 48
	// wildness is the most that a polynomial's terms may add up to, over the range of its values.
	wildness = 10
)

// A leaf is a fit by one polynomial.
type leaf struct {
	fit
	// stalled says that doubling the terms had stopped paying, as it does at a
	// kink, a jump, a steep front or noise.
	stalled bool
}

func (l leaf) polynomial() *poly.Polynomial { return l.node.Polynomial }

// leaf returns the polynomial with the least leave-one-out error, or the first
// that meets the goal.
func (f *fitter) leaf(c cell, goal float64) leaf {
	w := borrow()
	defer w.giveBack()
	r := f.rows(c, &w.arena)
	frames := cloud.Frames(c.X)
	if f.Degree != nil && f.Parts == 1 { // plain regression, where no input may be dropped
		frames = []poly.Frame{cloud.Box(c.X)}
	}
	var best leaf
	for i, frame := range frames {
		z := r.local(frame)
		limits, budget := powerLimits(r, z), r.budget(termsPerAxis*z.Cols)
		found := f.expand(newSeries(f.run.Pool, r, &w.basis), z, limits, budget, goal)
		// Where the points do not fill the frame, huge terms can cancel on them
		// and nowhere else. A ridge of the error over the values' range stops that.
		if low, high := cloud.Range(c.Y.Col(0)); f.Degree == nil && magnitude(found.polynomial(), 0) > wildness*(high-low) {
			ridge := found.error * math.Sqrt(float64(r.N)) / (wildness * (high - low))
			found = f.expand(newSeries(f.run.Pool, r, &w.basis).withRidge(ridge, budget), z, limits, budget, goal)
		}
		if found.polynomial().Frame = frame; i == 0 || found.error < 0.8*best.error {
			best = found
		}
		if best.error <= goal {
			break
		}
	}
	return best
}

// budget returns how many of the terms wanted the rows can carry.
func (r rows) budget(wanted int) int { return max(1, min(wanted, mostTerms, r.Len()*6/10)) }

func (r rows) local(frame poly.Frame) linalg.Matrix {
	z := r.NewMatrix(len(frame.Axes))
	for k := range z.Cols {
		frame.Coordinate(r.Batch, z.Col(k), r.x, k)
	}
	return z
}

// expand grows a series in the coordinates z, up to budget terms, and returns
// the best stage. The polynomial's frame is left to the caller.
func (f *fitter) expand(s *series, z linalg.Matrix, limits []int, budget int, goal float64) leaf {
	if f.Degree != nil {
		return f.expandToDegree(s, z)
	}
	type stage struct {
		terms int
		error float64
	}
	var (
		stages   []stage
		best     leaf
		count    int // of terms in the best stage
		frontier = newFrontier(limits)
	)
	for {
		tried := len(frontier.taken)
		terms := frontier.propose(min(max(1, tried/4), largestBlock, budget-len(s.terms)))
		if len(terms) == 0 {
			break
		}
		frontier.measure(s.addTerms(z, terms))
		now := s.judge(model.Node{}, s.misses())
		stages = append(stages, stage{len(s.terms), now.error})
		if count == 0 || now.error*s.toll(len(s.terms)-count) < best.error {
			best.fit, count = now, len(s.terms)
		}
		hopeless := tried > 2*count+4*z.Cols+8 || now.error > 30*best.error && tried > count+8
		if best.error <= goal || hopeless || f.over() {
			break
		}
	}
	half := stages[max(0, slices.IndexFunc(stages, func(s stage) bool { return 2*s.terms >= count }))]
	best.stalled = best.error > half.error/6
	best.node.Polynomial = s.polynomial(count, goal)
	return best
}

// expandToDegree fits all terms of the degree that was asked for. Where the
// points cannot carry them all, it stops a degree short of interpolating.
func (f *fitter) expandToDegree(s *series, z linalg.Matrix) leaf {
	degree := *f.Degree
	for degree > 0 && poly.CountTotalDegree(z.Cols, degree) > float64(s.Len()) {
		degree--
	}
	for block := range slices.Chunk(poly.TotalDegree(z.Cols, degree), largestBlock) {
		s.addTerms(z, block)
	}
	return leaf{fit: s.judge(model.Node{Polynomial: s.polynomial(len(s.terms), 0)}, s.misses()), stalled: true}
}

// polynomial returns the fit with the first count terms, less any too small to
// matter beside the goal.
func (s *series) polynomial(count int, goal float64) *poly.Polynomial {
	p := &poly.Polynomial{Coefficients: make([][]float64, 1)}
	for j, c := range s.coefficients(count) {
		if j == 0 || math.Abs(c) >= goal/float64(10*count) {
			p.Terms, p.Coefficients[0] = append(p.Terms, s.terms[j]), append(p.Coefficients[0], c)
		}
	}
	return p
}

// powerLimits returns the highest safe power of each coordinate.
func powerLimits(r rows, z linalg.Matrix) []int {
	limits := make([]int, z.Cols)
	for k := range limits {
		limits[k] = highestPower
		if levels := cloud.Levels(z.Col(k)[:r.N]); levels != nil {
			limits[k] = min(highestPower, stablePower(levels)*min(2, r.Size()))
		}
	}
	return limits
}

// stablePower returns the highest degree at which a fit to these levels cannot
// swing between them. The samples cannot show such a swing, but the leverage of
// the midpoints bounds it: it is the squared gain from errors at the levels.
func stablePower(levels []float64) int {
	const mostLeverage = 12
	count := len(levels)
	// The orthonormal polynomials of the levels, by Stieltjes' recurrence, at
	// the levels and then at the midpoints.
	z := slices.Clone(levels)
	for i := 1; i < count; i++ {
		z = append(z, (levels[i-1]+levels[i])/2)
	}
	before, current := make([]float64, len(z)), slices.Repeat([]float64{1 / math.Sqrt(float64(count))}, len(z))
	leverage := make([]float64, count-1)
	for power := range count - 1 {
		kernel.MulAdd(leverage, current[count:], current[count:])
		if slices.Max(leverage) > mostLeverage {
			return max(1, power-1)
		}
		next := make([]float64, len(z))
		kernel.Mul(next, z, current)
		for _, earlier := range [][]float64{current, before} {
			kernel.Axpy(next, -kernel.Dot(next[:count], earlier[:count]), earlier)
		}
		kernel.Affine(next, next, 1/math.Sqrt(kernel.Dot(next[:count], next[:count])), 0)
		before, current = current, next
	}
	if kernel.MulAdd(leverage, current[count:], current[count:]); count > 2 && slices.Max(leverage) > mostLeverage {
		return count - 2
	}
	return count - 1
}

// tame sets how far p may be extrapolated: until its terms have grown to a few
// times their size on the data. Coefficients that decay fast reach far.
func tame(p *poly.Polynomial) {
	const growth = 4
	if p.Degree() < 2 {
		return
	}
	limit := growth * magnitude(p, 0)
	for p.Reach = 1; p.Reach > 1e-4 && magnitude(p, p.Reach) > limit; {
		p.Reach *= 0.7
	}
}

// magnitude bounds how far p strays from its constant term, within a reach.
func magnitude(p *poly.Polynomial, reach float64) (sum float64) {
	rate := math.Acosh(1 + 2*reach)
	for j, term := range p.Terms[1:] {
		sum += math.Abs(p.Coefficients[0][1+j]) * math.Cosh(rate*float64(term.Degree()))
	}
	return sum
}

// evaluate returns the jet of a polynomial at the rows.
func evaluate(b jet.Batch, p *poly.Polynomial, x linalg.Matrix) []float64 {
	y := b.NewMatrix(1)
	p.Eval(b, y, x)
	return y.Col(0)
}
