package evolve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/step"
)

// An Allowance is the RMS error that each field may have.
type Allowance struct {
	Errors []float64
	// Relaxed is the factor by which those are over the usual ones, just after a start.
	Relaxed float64
}

// Strictness returns the factor on the error of a cell that spans a share of the domain. Diffusion
// wipes out only what is small, so the wider a cell, the less it is relaxed.
func (a Allowance) Strictness(share float64) float64 { return max(1, a.Relaxed*share) }

// Weigh implements [step.System].
func (s system) Weigh(weights, start []float64, stages step.Points) {
	f, last := s.owner, len(stages.Times)-1
	if f.present = s.Moments(stages.Jets[0].Col(last)); f.steps == 0 {
		f.findBalance()
	}
	f.allow(stages.Times[last])
	// A lump that a test starts from zero has no size yet, and would allow no step across that.
	for k := 0; k < f.Time.Lumps.Coupled && f.Yardsticks == nil && f.steps > 0; k++ {
		if own := &f.enforced[len(f.Fields)+k]; start[k] == 0 {
			*own = max(*own, f.Goal*ofBalance*math.Abs(stages.Jets[1].At(k, last))*(f.Time.High-f.Time.Low))
		}
	}
	s.Space.Weigh(weights, f.enforced)
}

// allow sets the errors that a step may have, if it ends at some time.
func (f *fields) allow(time float64) {
	f.relaxed = f.goal(time) / f.Goal
	for field, m := range f.present {
		size := f.goal(time) * f.yardstick(field, time) * f.dwindling(field)
		if f.isPressure(field) {
			size = max(size, f.ofPressure(field, time))
		}
		f.allowed[field] = min(size, f.InBand(f.narrowest[field])) + roundOff*m.RMS() + 1e-290
		if f.enforced[field] = f.allowed[field]; f.isPressure(field) && f.isSudden(time) {
			f.enforced[field] = math.Inf(1)
		}
	}
}

func (f *fields) allowance() Allowance {
	errors := make([]float64, len(f.allowed))
	kernel.Affine(errors, f.enforced, f.slack(), 0)
	return Allowance{errors, f.relaxed}
}

// goal returns the relative error of such a step.
//
// Just after a start that clashes with the boundary, no step is accurate. But it counts for little in the mean over
// time, and diffusion soon wipes it out. So it may have a larger error: as the root of how short the time since then is.
func (f *fields) goal(time float64) float64 {
	const ceiling = 0.1
	if !f.Time.Diffuses {
		return f.Goal
	}
	return max(f.Goal, min(f.briefGoal(time), ceiling*math.Sqrt(math.Sqrt(f.Goal))))
}

// briefGoal is that error with no ceiling.
func (f *fields) briefGoal(time float64) float64 {
	const brief = 20
	return f.Goal * math.Sqrt((f.Time.High-f.Time.Low)/(brief*(time-f.since)))
}

// yardstick returns the best guess at a field's standard deviation over all of space and time.
func (f *fields) yardstick(field int, time float64) float64 {
	if f.Yardsticks != nil {
		return f.Yardsticks[field]
	}
	now, past := f.present[field], f.history[field]
	size := max(now.Std(), ofLevel*math.Abs(now.Mean), ofBalance*f.balance[field])
	if past.Measure > 0 {
		size = max(size, past.Std(), math.Abs(now.Mean-past.Mean)/2)
	}
	const least = 0.01                                             // of what is foreseen, however late that comes
	if size = max(size, least*f.foreseen[field]); time > f.since { // what is foreseen counts while the field grows fast enough to reach it
		return max(size, f.seen[field], min(f.foreseen[field], size*(f.Time.High-f.Time.Low)/(time-f.since)))
	}
	return size
}

// foresee guesses how far each field will go from rest, by long steps of Euler's linearly implicit method.
// Otherwise a first pass would hold it to its tiny size at the start.
func (f *fields) foresee(state State) {
	const share, atRest = 0.25, 0.01
	if f.Yardsticks != nil {
		return
	}
	span, n := f.Time.High-f.Time.Low, len(state[0])
	at := step.Points{Times: []float64{f.Time.Start}, Jets: []linalg.Matrix{linalg.View(n, 1, state[0]), linalg.New(n, 1), linalg.New(n, 1)}[:len(state)+1]}
	start, change := f.Moments(state[0]), linalg.New(n, 1)
	if !slices.ContainsFunc(start, func(m solution.Moments) bool { return m.Std() <= atRest*m.RMS() }) {
		return
	}
	f.Linearise(at)
	f.Factor([]complex128{complex(1/(share*span), 0)})
	for _, at.Times[0] = range f.tellingTimes() {
		f.Residual(change, at)
		f.Divide(0, change.Data, nil)
		for field, m := range f.Moments(change.Data) {
			if size := math.Hypot(m.Std(), m.Mean/2) / 2; start[field].Std() < atRest*size && kernel.IsFinite(size) {
				f.foreseen[field] = max(f.foreseen[field], size)
			}
		}
	}
}

// tellingTimes returns some that show the sizes of the given functions.
func (f *fields) tellingTimes() (times []float64) {
	const spread, mostPulses = 4, 3
	shares := []float64{0}
	for k := range spread {
		shares = append(shares, (float64(k)+0.5)/spread)
	}
	shares = append(shares, 1)
	for range mostPulses {
		if share := f.hidden(f.Time.Start, f.Time.High, shares, nil); !math.IsNaN(share) {
			shares = slices.Sorted(slices.Values(append(shares, share)))
		}
	}
	for _, share := range shares[1 : len(shares)-1] {
		times = append(times, f.Time.Start+share*(f.Time.High-f.Time.Start))
	}
	return times
}

func (f *fields) findBalance() {
	n := len(f.Fields)
	if b, hasLumps := f.Space.(*bordered); hasLumps {
		b.findBalance(f.balance[n:], f.history[n:])
	}
	if n == 1 {
		return
	}
	terms, sizes := linalg.New(n, n), make([]float64, n)
	for field, m := range f.present[:n] {
		sizes[field] = m.RMS()
	}
	for row, equation := range f.Equations {
		for k, slope := range f.TypicalSlopes(equation, sizes, f.Control.Parameters) {
			terms.Set(row, equation.Slots[k].Field, max(slope, terms.At(row, equation.Slots[k].Field)))
		}
	}
	copy(f.balance, galerkin.Balance(terms, f.present[:n]))
	if hasPressure(f.Problem) {
		f.balanceFlow(terms)
	}
}

func (f *fields) Allowed() (errors []float64, inSpace float64) {
	return f.allowed, f.unresolved * f.slack()
}

func (f *fields) Sizes() (yardsticks, terms []float64) {
	for field, m := range f.history {
		yardsticks = append(yardsticks, max(m.Std(), ofLevel*math.Abs(m.Mean), ofBalance*f.balance[field], 1e-290))
	}
	return yardsticks, f.balance
}
