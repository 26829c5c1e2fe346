package step

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// ErrStuck says that no step succeeds, however short.
var ErrStuck = errors.New("the steps have become too short")

// When to change the step's size, and when to linearise again.
const (
	// safety is the share of the size that would just meet the tolerance.
	safety = 0.8
	// A size changes by a factor between these. A mode that grows must be met by a step that can follow it (growth.go).
	leastChange, mostChange = 0.1, 4.0
	// Factors are kept unless the size could grow by this much: costly ones, and others that need no new Jacobians.
	worthRefactoring, worthChanging = 1.8, 1.15
	// afterFailure is the share of a size that is tried when Newton's method has failed.
	afterFailure = 0.4
	// Costly Jacobians are renewed once an iteration leaves staleRate of the error, and steps stay short enough for slowRate.
	staleRate, slowRate = 0.15, 0.3
	// The first step is firstShare of the span, and none is over mostShare of it.
	firstShare, mostShare = 2e-3, 0.125
	// A step spans at least leastUnits of round-off in the time, and leastShare of the span.
	leastUnits, leastShare = 0x1p-46, 1e-24
)

// A Stepper takes one step after another. It alternates between [Stepper.Propose] and [Stepper.Accept].
type Stepper struct {
	Counts
	// Time is the one that it has reached, and Size that of the step that it will try next.
	Time, Size float64
	// Dither, unless it is nil, adds a few units of round-off to each step, so that the result shows what round-off can do.
	Dither *rand.Rand
	// Wary makes it look for growing oscillations even while the solution holds its steps back (flutter.go).
	// Goal is the relative error to which it follows one.
	Wary bool
	Goal float64
	// Expose, unless it is nil, is shown each polynomial that is tried, for equations that read it at other times than their own.
	Expose func(*Step)

	system System
	traits Traits
	pool   *parallel.Pool
	span   float64
	step   Step
	// fresh says that there is no step to go on from, as after a restart.
	fresh bool
	// trend is the highest derivative at the start, or nil. isLoose says that the start has yet to be fitted to the constraints.
	trend   []float64
	isLoose bool
	// last is the latest accepted step.
	last struct {
		size, error float64
		// fading is the factor by which the size that meets the tolerance grew over it, or 0 if that is unknown.
		fading       float64
		coefficients linalg.Matrix
	}
	// milestone is where it was some thousands of steps ago.
	milestone struct {
		steps int
		time  float64
	}
	// rejected says that an attempt has failed since that step.
	rejected bool
	weights  []float64
	iteration
	checker
	flutter
}

// New returns a stepper of an odd number of stages, for a span of time. It needs a [Stepper.Restart].
func New(pool *parallel.Pool, stages int, start, span float64) *Stepper {
	s := &Stepper{Time: start, Size: firstShare * span, Goal: 1, pool: pool, span: span, step: Step{method: methodOf(stages)}}
	s.milestone.time, s.flutter = start, flutter{looked: math.Inf(-1)}
	return s
}

// Restart goes on with other equations, from y and, at the second order, ẏ. Algebraic entries need not be consistent.
// If the state has the next derivative too, the solution is taken to be smooth, and is first fitted to the constraints.
func (s *Stepper) Restart(system System, state [][]float64) {
	n, stages := len(state[0]), len(s.step.nodes)
	if s.traits = system.Traits(); !s.traits.Constant {
		s.jacobian = missing
	}
	if s.step.start, s.fresh = slices.Clone(state[0]), true; s.traits.Order > 1 {
		s.step.rate = slices.Clone(state[1])
	}
	if s.trend = nil; len(state) > s.traits.Order {
		s.trend = slices.Clone(state[s.traits.Order])
	}
	s.isLoose = s.trend != nil && s.traits.Order == 1 && len(s.traits.Algebraic) > 0
	if system != s.system || n != len(s.weights) { // last, as the state may lie in this memory
		s.system, s.weights = system, make([]float64, n)
		s.step.Stages, s.step.increments = s.step.Stages.renewed(n, stages, s.traits.Order), renewed(s.step.increments, n, stages)
		s.step.Coefficients, s.last.coefficients = renewed(s.step.Coefficients, n, stages+1), renewed(s.last.coefficients, n, stages+1)
		s.iteration, s.checker = s.iteration.renewed(n, stages), s.checker.renewed(n, s.traits.Order)
	}
	if s.expected = 1; s.trend == nil {
		s.last.fading = 0
	}
}

// Refactor says that the system's factors are no longer the stepper's.
func (s *Stepper) Refactor() { s.factored = 0 }

// State returns y and, at the second order, ẏ, at the time that the stepper has reached. After those comes the next derivative, if it is known.
func (s *Stepper) State() [][]float64 {
	state := [][]float64{s.step.start, s.step.rate}[:s.traits.Order]
	if s.trend != nil {
		state = append(state, s.trend)
	}
	return state
}

// Least returns the size of the shortest step.
func (s *Stepper) Least() float64 { return max(leastUnits*math.Abs(s.Time), leastShare*s.span) }

// Propose returns a step that is within the tolerance, and does not pass a limit.
func (s *Stepper) Propose(ctx context.Context, limit float64) (*Step, error) {
	if s.isCrawling() {
		return nil, ErrStuck
	}
	s.Size = min(s.Size, s.mostForFlutter())
	for before := (attempt{}); ctx.Err() == nil; s.rejected = true {
		// Equal steps up to the limit can share their factors.
		count := math.Ceil((limit - s.Time) / min(max(s.Size, s.Least()), mostShare*s.span) * (1 - 1e-9))
		h := (limit - s.Time) / count
		if s.step.Start, s.step.End = s.Time, s.Time+h; count == 1 {
			s.step.End = limit
		}
		h, s.Attempts = s.step.End-s.Time, s.Attempts+1
		// Those of a longer attempt may be from where an exponential is far steeper. They would shrink every correction, and the defect too.
		if !s.traits.Constant && !s.traits.Costly {
			s.jacobian = missing
		}
		switch converged := s.solveStages(ctx, h); {
		case ctx.Err() != nil:
			continue
		case !converged && s.jacobian == old:
			s.jacobian = missing
			continue
		case !converged:
			if s.Size = afterFailure * h; !s.traits.Constant {
				s.jacobian = missing
			}
		case s.check(h) <= 1:
			s.step.setCoefficients()
			return &s.step, nil
		default:
			s.Size, before = h*s.afterRejection(h, before), attempt{h, s.step.Error}
		}
		if h <= 1.5*s.Least() {
			return nil, ErrStuck
		}
	}
	return nil, ctx.Err()
}

type attempt struct{ size, error float64 }

// afterRejection returns the factor on a size whose error was too large, given the attempt before it.
// At a singularity the error falls more slowly than the order says.
func (s *Stepper) afterRejection(h float64, before attempt) float64 {
	// Where a start clashes with a side, the error goes as the fourth root of the size, over any number of decades.
	const slowest, slowestAtStart, leastAtStart = 0.5, 0.25, 1e-4
	order := float64(len(s.step.nodes) + 1)
	if before.size <= h || !kernel.IsFinite(before.error) {
		return max(leastChange, safety*math.Pow(s.step.Error, -1/order))
	}
	order = min(order, math.Log(before.error/s.step.Error)/math.Log(before.size/h))
	if s.fresh && order < 1 {
		return max(leastAtStart, math.Pow(safety/s.step.Error, 1/max(order, slowestAtStart)))
	}
	return max(leastChange, safety*math.Pow(s.step.Error, -1/max(order, slowest)))
}

// isCrawling says whether the steps have long been so short that they would never reach the end.
func (s *Stepper) isCrawling() bool {
	const steps, share = 5000, 1e-6
	if s.Steps%steps == 0 && s.Steps > s.milestone.steps {
		if s.Time-s.milestone.time < share*s.span {
			return true
		}
		s.milestone.steps, s.milestone.time = s.Steps, s.Time
	}
	return false
}

// Accept moves to the end of the step that was last proposed.
func (s *Stepper) Accept() {
	step, end := &s.step, len(s.step.nodes)-1
	if s.Size = s.nextSize(); s.isLookDue(s.Size) {
		s.look()
	}
	s.last.size, s.last.error = step.End-step.Start, step.Error
	s.last.coefficients, step.Coefficients = step.Coefficients, s.last.coefficients
	if s.move(step.start, step.Stages.Jets[0].Col(end)); step.rate != nil {
		s.move(step.rate, step.Stages.Jets[1].Col(end))
	}
	s.trend = append(s.trend[:0], step.Stages.Jets[s.traits.Order].Col(end)...)
	switch s.served++; {
	case s.isStale():
		s.jacobian = missing
	case !s.traits.Constant:
		s.jacobian = old
	}
	s.Time, s.Steps, s.fresh, s.rejected = step.End, s.Steps+1, false, false
}

// isStale says whether the next step needs new Jacobians.
func (s *Stepper) isStale() bool { return !s.traits.Constant && s.rate > staleRate }

// move overwrites a state with the next.
func (s *Stepper) move(state, next []float64) {
	// An entry that has come to rest, as at a bound or an equilibrium, must stay there.
	const ofValue, ofChange = 0x1p-48, 1e-3
	if s.Dither == nil {
		copy(state, next)
		return
	}
	for i, v := range next {
		state[i] = v + (2*s.Dither.Float64()-1)*min(ofValue*math.Abs(v), ofChange*math.Abs(v-state[i]))
	}
}

func (s *Stepper) nextSize() float64 {
	// Below this an error is mostly round-off or Newton's, and says nothing of its trend.
	const noise = 1e-2
	h, order := s.factored, float64(len(s.step.nodes)+1)
	change := safety * math.Pow(s.step.Error, -1/order)
	if !s.fresh && s.step.Error > noise { // an error that is rising goes on rising
		change *= min(1, h/s.last.size*math.Pow(max(s.last.error, noise)/s.step.Error, 1/order))
	}
	change *= s.forFading(h, order)
	change = min(max(change, leastChange), mostChange, s.mostForGrowth(h))
	keeps := s.traits.Costly && !s.isStale()
	if (s.jacobian != old || s.traits.Costly && !keeps) && (s.traits.Approximate || !s.traits.Constant) {
		change = min(change, max(slowRate/s.rate, safety))
	}
	if s.rejected || keeps && change < worthRefactoring || s.traits.Constant && change < worthChanging {
		change = min(change, 1)
	}
	if keeps && change < 1 {
		if change /= math.Sqrt(safety); change > 1 { // it would still pass
			return h
		}
		change *= safety // so that the new factors last
	}
	if h < s.Size/2 && change >= 1 { // a limit had shortened it
		return max(s.Size, change*h)
	}
	return change * h
}

// forFading returns a further factor on the next size, while what a start set off is dying away. The size that
// meets the tolerance then grows with the time, and one that was right for the last step is far too short.
// A nonlinear system gains nothing by it, as a longer step takes more iterations.
func (s *Stepper) forFading(h, order float64) float64 {
	const most, noise = 2, 1e-5
	before := s.last.fading
	if s.last.fading = 1; before > 0 {
		s.last.fading = h / s.last.size * math.Pow(max(s.last.error, noise)/max(s.step.Error, noise), 1/order)
	}
	if !s.traits.Constant || s.traits.Approximate || s.traits.Order > 1 {
		return 1
	}
	return max(1, min(before, s.last.fading, most))
}

// norm returns the root of the mean square of some columns' weighted lengths.
func (s *Stepper) norm(columns linalg.Matrix) float64 {
	sum := 0.0
	for j := range columns.Cols {
		kernel.Mul(s.weighted, columns.Col(j), s.weights)
		sum += kernel.SumSquares(s.weighted)
	}
	return math.Sqrt(sum / float64(columns.Cols))
}
