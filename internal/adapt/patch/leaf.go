package patch

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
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
	// dim is the dimension of the cell's points, which may be less than the polynomial's.
	dim int
}

func (l leaf) polynomial() *poly.Polynomial { return l.node.Polynomial }

// tamed returns the leaf of a cell, ready to be part of a model.
func (l leaf) tamed(c cell) leaf {
	tame(l.polynomial(), cloud.Overshoot(l.polynomial().Frame, c.X))
	return l
}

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
		limits, budget := f.powerLimits(r, frame, z), r.budget(min(f.mostTerms, termsPerAxis*z.Cols))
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
	best.dim = len(frames[0].Axes)
	return best
}

// budget returns how many of the terms wanted the rows can carry.
func (r rows) budget(wanted int) int { return max(1, min(wanted, r.Len()*6/10)) }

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
		s.addTerms(z, terms)
		frontier.measure(s.effects())
		now := s.judge(model.Node{}, s.misses())
		stages = append(stages, stage{len(s.terms), now.error})
		if count == 0 || now.error*s.toll(len(s.terms)-count) < best.error {
			best.fit, count = now, len(s.terms)
		}
		hopeless := tried > 2*count+4*z.Cols+8+f.patience || now.error > 30*best.error && tried > count+8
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

// evaluate returns the jet of a polynomial at the rows.
func evaluate(b jet.Batch, p *poly.Polynomial, x linalg.Matrix) []float64 {
	y := b.NewMatrix(1)
	p.Eval(b, y, x)
	return y.Col(0)
}
