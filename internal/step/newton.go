package step

import (
	"context"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

const (
	// settled is the share of the tolerance that an iteration may leave. It is small, as unlike
	// the polynomial's error it stays at the step's end, and adds up.
	settled = 0.01
	// A correction below stagnant that does not shrink is round-off.
	stagnant       = 0.3
	mostIterations = 14
	// ofEigenvectors bounds the share of a correction that their round-off spoils.
	ofEigenvectors = 1e-7
	// brief is the share of its time that an impulse's step is shorter than.
	brief = 0x1p-30
	// sameSize is how far a step's size may be from that of the factors, as round-off in the time moves it.
	sameSize = 1e-6
)

// An age is that of the Jacobians.
type age int

const (
	missing age = iota
	current
	old
)

// An iteration is the state of the simplified Newton method.
type iteration struct {
	jacobian age
	// served counts the steps that have been accepted with them.
	served int
	// factored is the step size of the factors, or 0.
	factored float64
	// rate is the share of the error that the last iteration left. The error after a correction is expected times that correction.
	rate, expected float64

	residual, transformed linalg.Matrix
	weighted              []float64
	ahead                 linalg.Matrix
	places                []float64
	mixer                 mixer
}

func (it *iteration) renewed(n, stages int) iteration {
	return iteration{
		residual: renewed(it.residual, n, stages), transformed: renewed(it.transformed, n, stages), weighted: make([]float64, n),
		ahead: linalg.New(stages, stages+1), places: make([]float64, stages), mixer: it.mixer,
	}
}

// solveStages reports whether the iteration converged.
func (s *Stepper) solveStages(ctx context.Context, h float64) bool {
	step := &s.step
	s.predict(h)
	for j := range step.nodes {
		for _, i := range s.traits.Unseen {
			step.increments.Set(i, j, 0)
		}
	}
	s.try(step, h)
	if s.prepare(h); s.traits.Constant && s.traits.Costly && s.system.Traits().Exact != s.traits.Exact {
		s.traits.Exact, s.expected = !s.traits.Exact, 1
	}
	if s.isLoose {
		s.tighten()
		s.try(step, h)
	}
	// What the last step showed is trusted a little less with each that does not confirm it.
	expected := math.Pow(max(s.expected, 0x1p-52), 0.8)
	var sizes [mostIterations]float64
	// So brief a step is an impulse, and the round-off in its times would excuse far too much.
	switch {
	case s.Expose != nil || h < brief*math.Abs(s.Time):
		expected = 1
	case s.traits.Exact:
		expected = min(expected, ofEigenvectors)
	case !s.traits.Constant: // equations that were all but linear may have ceased to be, so a correction over the tolerance needs a second
		expected = max(expected, settled)
	}
	s.rate, s.expected = min(s.rate, expected)/2, 1
	if s.mixer.count = 0; s.fresh && s.isRough() {
		s.system.Weigh(s.weights, step.start, step.Stages)
	}
	for k := 0; k < mostIterations && ctx.Err() == nil; k++ {
		s.iterate(h)
		s.system.Weigh(s.weights, step.start, step.Stages)
		size := s.norm(s.residual)
		if !kernel.IsFinite(size) {
			return false
		}
		if sizes[k] = size; k > 0 {
			// Mixing gains little in one iteration and much in the next, so its rate is that of the last two.
			back := 1
			if s.isRough() {
				back = min(k, 2)
			}
			s.rate = math.Pow(size/sizes[k-back], 1/float64(back))
			expected = s.rate / max(0, 1-s.rate)
		}
		switch {
		case size == 0 || expected*size <= settled:
			for s.expected = min(expected, 1); k+1 < blindIterations && s.isBlind(h); k++ {
				s.iterate(h)
			}
			if sizes[0] < stagnant && s.isRough() { // so near its floor, the rate says nothing of longer steps
				s.rate = 0
			}
			return true
		case k > 0 && size < s.floor() && s.rate > 0.5:
			if sizes[0] < 1 || !s.isRough() { // after a large first correction, rough Jacobians are the likelier cause
				s.rate = 0
			}
			return true
		// An entry that starts from zero may first move in the second iteration, or the third.
		case k > 0 && s.rate > 4, k > 2 && !(expected*size*math.Pow(s.rate, float64(mostIterations-1-k)) <= settled):
			return false
		}
	}
	return false
}

// floor returns the size below which a correction that does not shrink is round-off. Where the Jacobians leave terms out, it may
// instead be fast modes that diverge. A step that kept those would pass them on as noise, which calls for ever finer spaces.
func (s *Stepper) floor() float64 {
	// Noise is a share of the tolerance that a space's estimate overlooks. Round-off stays below a share of the solution.
	const noise, roundOff = 0.04, 1e-11
	if s.traits.Approximate {
		return min(stagnant, max(noise, roundOff/s.Goal))
	}
	return stagnant
}

// isRough says whether the Jacobians may be far from the true ones.
func (s *Stepper) isRough() bool { return !s.traits.Exact && (s.traits.Approximate || s.traits.Costly) }

// iterate corrects the stages once. It leaves the correction in the residual.
func (s *Stepper) iterate(h float64) {
	s.Iterations++
	s.system.Residual(s.residual, s.step.Stages)
	s.divideStages()
	kernel.Sub(s.step.increments.Data, s.step.increments.Data, s.residual.Data)
	if s.isRough() {
		s.mixer.mix(s.step.increments, s.residual, s.weights)
	}
	s.try(&s.step, h)
}

// try sets a step's stages from its increments, and exposes the polynomial that it would have if it were accepted.
func (s *Stepper) try(step *Step, h float64) {
	if step.setStages(h); s.Expose == nil {
		return
	}
	trial := *step
	trial.start, trial.increments, trial.Coefficients = slices.Clone(step.start), step.increments.Clone(), step.Coefficients.Clone()
	if s.startsAlgebraicAnew() {
		trial.extrapolateStart(s.traits.Algebraic)
	}
	trial.setCoefficients()
	s.Expose(&trial)
}

// tighten takes one step of Newton's method on the equations at the start, with the real shift. A state from another mesh
// misses constraints such as div u = 0, and no step could follow the jolt that mends that.
func (s *Stepper) tighten() {
	n, miss := len(s.trend), s.residual.Columns(0, 1)
	s.system.Residual(miss, Points{[]float64{s.Time}, []linalg.Matrix{linalg.View(n, 1, s.step.start), linalg.View(n, 1, s.trend)}})
	if s.system.Divide(0, miss.Data[:n], nil); kernel.IsFinite(kernel.Sum(miss.Data[:n])) {
		kernel.Sub(s.step.start, s.step.start, miss.Data)
	}
	s.isLoose = false
}

// predict extrapolates the last step's polynomial, without the degrees that would do more harm than good.
func (s *Stepper) predict(h float64) {
	step, c := &s.step, s.last.coefficients
	if s.fresh {
		step.increments.Zero()
		for j := 0; j < len(step.nodes) && s.trend != nil && s.traits.Order == 1; j++ {
			kernel.Axpy(step.increments.Col(j), h*step.nodes[j], s.trend)
		}
		return
	}
	kernel.Affine(s.places, step.nodes, h/s.last.size, 1)
	setChebyshev(s.ahead, s.places)
	degree, least, next := 0, math.Inf(1), 0.0
	for k := c.Cols - 1; k > 0; k-- {
		// A series is best cut at its least term. Two are taken together, as one may vanish by symmetry.
		term := s.norm(c.Columns(k, k+1)) * s.ahead.At(len(step.nodes)-1, k)
		if k < c.Cols-1 && term+next < least {
			degree, least = k, term+next
			if next < term {
				degree++
			}
		}
		next = term
	}
	kernel.Affine(s.ahead.Data, s.ahead.Data, 1, -1)
	combine(step.increments, 1, c.Columns(0, degree+1), s.ahead.Columns(0, degree+1), 0)
}

// prepare linearises and factors, as far as is needed.
func (s *Stepper) prepare(h float64) {
	step := &s.step
	if s.jacobian == missing {
		// The middle of the step is nearest to all of it. Factors that are likely to last, as those before did, are made further on.
		stage := len(step.nodes) / 2
		if s.traits.Costly && s.served > 1 {
			stage++
		}
		s.system.Linearise(step.Stages.Pick(stage))
		s.jacobian, s.factored, s.served = current, 0, 0
	}
	if math.Abs(h-s.factored) > sameSize*h {
		shifts := make([]complex128, len(step.eigenvalues))
		for k, mu := range step.eigenvalues {
			shifts[k] = mu / complex(h, 0)
		}
		s.system.Factor(shifts)
		s.factored, s.Factorisations = h, s.Factorisations+1
	}
}

// divideStages turns the residual into Newton's correction.
func (s *Stepper) divideStages() {
	w := s.transformed
	combine(w, 1, s.residual, s.step.inverse, 0)
	divide := func(k int) {
		if k == 0 {
			s.system.Divide(0, w.Col(0), nil)
		} else {
			s.system.Divide(k, w.Col(2*k-1), w.Col(2*k))
		}
	}
	switch batcher, can := s.system.(Batcher); {
	case can && batcher.DivideStages(w):
	case s.pool == nil:
		for k := range s.step.eigenvalues {
			divide(k)
		}
	default:
		s.pool.For(len(s.step.eigenvalues), divide)
	}
	combine(s.residual, 1, w, s.step.vectors, 0)
}
