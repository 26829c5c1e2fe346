package evolve

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/step"
	"github.com/pounet/pounet/internal/train"
)

// A pass is one integration over the span, to one goal.
type pass struct {
	Control
	*archive
	history history
	book    *checkpoint.Book
	shadows []*shadow
	// share is that of the span which it is to cover, in mostSteps at most.
	share     float64
	mostSteps int
	// stopped says why it went no further, unless it is nil.
	stopped error
	// doubts has the error that rules leave in each scalar, or is nil. Miscount is the relative one that they leave in any gauge (cubature.go).
	miscount float64
	doubts   []float64
	function *model.Model
	tiles    *solution.Tiling
}

// A record is what a pass has found, in a form that a checkpoint can hold.
type record struct {
	Method string
	// Legs counts those that are done. Low and High bound the times that they reached, and Stuck says that no step led further.
	Legs      int
	Low, High float64
	Stuck     bool
	// Mark is where the next leg stood, or nil.
	Mark []float64

	Pieces []piece
	Bytes  int64
	// Squares has, for each field, the integral over time of its mean square error, as far as each step knows its own.
	Squares []float64
	// Scalars are the parameters and the integrals, and Magnitudes the sizes of what adds up to each.
	Scalars, Magnitudes []float64
	// Spreads and Terms are those of [Form.Sizes].
	Spreads, Terms []float64
	Counts         step.Counts
	// Lasting is a mesh for the whole span, or nil, and Restless says that the system on it may amplify a tiny wave.
	Lasting  []Change
	Restless bool
	// Projected says that a flow had to jump, to meet its constraints.
	Projected bool
}

// A leg is the part of a pass that goes one way from the initial values. Its times are the form's.
type leg struct {
	*solver
	*pass
	form    Form
	stepper *step.Stepper
	// sign takes its times to the problem's.
	sign, end float64
	stops     []float64
	// due lists the integrals that are still to be found.
	due    []int
	gauges []gauge
	// shortened counts the steps that were, for their sake.
	shortened int
	// recalling is the pass, or the shadow, whose steps the problem reads.
	recalling *pass
}

func (s *solver) newPass(control Control) *pass {
	t, scalars := s.Time, len(s.Parameters)+len(s.Integrals)
	r := &record{Low: t.Start, High: t.Start, Squares: make([]float64, len(s.Fields)), Scalars: make([]float64, scalars), Magnitudes: make([]float64, scalars)}
	for k := copy(r.Scalars, control.Parameters); k < scalars; k++ {
		if !math.IsNaN(t.Instants[k-len(s.Parameters)]) {
			r.Scalars[k] = math.NaN()
		}
	}
	return &pass{Control: control, archive: s.newArchive(control, r), share: 1, mostSteps: math.MaxInt}
}

// reach returns the time at a share of the way to one end of the span.
func (s *solver) reach(end, share float64) float64 { return end - (1-share)*(end-s.Time.Start) }

// integrate runs a pass. Its errors are faults of the problem; what merely ends it early is in the pass.
func (s *solver) integrate(p *pass) error {
	t := s.Time
	if p.recall(); p.Stuck {
		p.stopped = step.ErrStuck
	}
	for _, end := range slices.DeleteFunc([]float64{t.High, t.Low}, func(end float64) bool { return end == t.Start })[p.Legs:] {
		l, err := s.newLeg(p, s.reach(end, p.share))
		if err != nil {
			return err
		}
		if err = l.run(); err != nil && !endsEarly(err) {
			return err
		}
		l.conclude()
		if p.stopped = cmp.Or(err, p.stopped); err != nil && !errors.Is(err, step.ErrStuck) {
			return nil
		}
		p.Legs, p.Stuck = p.Legs+1, p.stopped != nil
		p.store(nil)
	}
	return nil
}

func endsEarly(err error) bool {
	return errors.Is(err, step.ErrStuck) || errors.Is(err, errNoTime) || errors.Is(err, solution.ErrNoRoom)
}

var errNoTime = errors.New("the time limit has come")

func (s *solver) newLeg(p *pass, end float64) (*leg, error) {
	t, control := s.Time, p.Control
	control.Backward, control.Bands = end < t.Start, s.Bands(control.Parameters)
	l := &leg{solver: s, pass: p, sign: math.Copysign(1, end-t.Start), gauges: make([]gauge, len(s.gauged())), recalling: p}
	p.remember()
	start := l.sign * t.Start
	control.Carry = l.carry
	l.end = l.sign * end
	for _, stop := range t.Stops {
		if control.Backward { // the last instant is then the one after
			stop = math.Nextafter(stop+0x1p-49*math.Abs(stop), math.Inf(1))
		}
		l.stops = append(l.stops, l.sign*stop)
	}
	for k, instant := range t.Instants {
		if !(l.sign*instant < start) {
			l.due, l.stops = append(l.due, k), append(l.stops, l.sign*instant)
		}
	}
	l.stops = append(slices.DeleteFunc(l.stops, func(stop float64) bool { return !(stop > start && stop < l.end) }), l.end)
	slices.Sort(l.stops)
	var err error
	if l.form, err = s.newForm(control); err != nil {
		return nil, err
	}
	pool := s.job.Pool
	if t.Ordinary != nil {
		pool = nil
	}
	// Two passes with the same steps would agree in their round-off too, so each has limits of its own on their size.
	_, phase := math.Modf(float64(s.work.Rounds) / math.Phi)
	l.stepper = step.New(pool, l.form.Stages(), start, (t.High-t.Low)*(1+phase/4))
	if p.Opening > 0 && p.Opening < l.stepper.Size/2 {
		l.stepper.Size = p.Opening
	}
	// With few entries that is not enough: the one rounding that sets off an unstable mode is often the same in both.
	if t.Ordinary != nil && !p.Finer && len(s.Parameters) == 0 {
		l.stepper.Dither = rand.New(rand.NewPCG(s.job.Seed, uint64(s.work.Rounds)))
	}
	l.stepper.Goal, l.stepper.Sightings, l.stepper.Wary = p.Goal, slices.Clip(s.sightings), s.sightings != nil || !p.Finer
	if s.Time.Overlaps() {
		l.stepper.Expose = func(trial *step.Step) { l.recalling.try(l.form, trial) }
	}
	return l, nil
}

// run is the main loop: propose a step, let the form review it, and keep it.
func (l *leg) run() error {
	state, err := l.begin()
	if err != nil {
		return err
	}
	for limit := math.Inf(1); ; {
		if state != nil {
			l.stepper.Restart(l.form.System(), state)
		}
		for len(l.stops) > 0 && l.stops[0] <= l.stepper.Time+l.stepper.Least() {
			l.stops = l.stops[1:]
		}
		if len(l.stops) == 0 {
			return nil
		}
		if l.draftIfDue(time.Now()); l.book.IsDue() {
			l.mark()
		}
		if l.stepper.Steps > l.mostSteps {
			return step.ErrStuck
		}
		l.remember()
		l.stepper.Size = min(l.stepper.Size, l.form.Longest())
		taken, err := l.stepper.Propose(l.job.Context, min(limit, l.withinDelay()))
		switch limit = math.Inf(1); {
		case errors.Is(err, step.ErrStuck):
			if state, err = l.form.Rescue(l.stepper.State(), l.stepper.Time); state == nil {
				return cmp.Or(err, step.ErrStuck)
			}
			l.stepper.Size = rescueSize * l.stepper.Least()
			continue
		case err != nil:
			l.mark()
			return errNoTime
		}
		if state, err = l.form.Review(taken, l.stepper.State()); err != nil {
			return err
		}
		if state != nil {
			continue
		}
		if hidden := l.form.Hidden(taken) * (taken.End - taken.Start); hidden > 2*l.stepper.Least() && taken.Start+hidden < taken.End {
			limit = taken.Start + hidden
			continue
		}
		gauges := l.readGauges(l.record, taken)
		if l.missesGauges(gauges, taken) {
			limit = (taken.Start + taken.End) / 2
			continue
		}
		if state, err = l.keep(taken, gauges); err != nil {
			return err
		}
	}
}

// rescueSize is that of the step after a rescue, over the least.
const rescueSize = 64

// keep accepts a step. It returns the state to restart from, or nil.
func (l *leg) keep(taken *step.Step, gauges linalg.Matrix) (State, error) {
	_, atStop := slices.BinarySearch(l.stops, taken.End)
	atStop = atStop && !slices.ContainsFunc(l.due, func(k int) bool { return l.sign*l.Time.Instants[k] == taken.End }) || slices.Contains(l.Time.Stops, taken.End)
	first := len(l.Pieces)
	followers := make([]*step.Step, len(l.shadows))
	for k, s := range l.shadows {
		var err error
		if followers[k], err = l.follow(s, taken); err != nil {
			return nil, err
		}
	}
	kept := l.add(l.form, taken, l.sign, nil, &gauges)
	for k, s := range l.shadows {
		l.vary(s)(func() {
			if l.Time.Overlaps() {
				s.try(l.form, followers[k])
			}
			s.add(l.form, followers[k], l.sign, kept, new(l.readGauges(s.record, followers[k])))
			l.findIntegrals(s.record, followers[k])
		})
	}
	l.remember()
	l.countGauges(gauges, taken)
	l.due = l.findIntegrals(l.record, taken)
	l.stepper.Accept() // first, as it may need the system that Advance can replace
	state, sharp, err := l.form.Advance(taken, atStop)
	if sharp || atStop {
		l.sharpen(first)
		for _, s := range l.shadows {
			s.sharpen(first)
		}
	}
	if state == nil && atStop {
		state = l.stepper.State()
	}
	if slices.Contains(l.Time.Jumps, taken.End) { // the form may have used them
		l.stepper.Refactor()
	}
	if atStop { // the highest derivative may jump
		state = state[:l.form.System().Traits().Order]
	}
	reached := l.sign * taken.End
	if taken.End+l.stepper.Least() >= l.end {
		reached = l.sign * l.end
	}
	l.Low, l.High = min(l.Low, reached), max(l.High, reached)
	l.job.Report(train.Progress{Phase: "stepping", Error: math.NaN(), Done: int(100 * (l.High - l.Low) / (l.Time.High - l.Time.Low)), Total: 100})
	if l.Bytes*int64(1+len(l.shadows)) > l.Memory/archiveShare {
		return nil, solution.ErrNoRoom
	}
	return state, err
}

// archiveShare is how many times its own size the memory must be, to hold two passes' polynomials, their models and a file.
const archiveShare = 8

// findIntegrals finds those at times within a step, and adds its part to those over all time. It returns those that are still due.
func (l *leg) findIntegrals(r *record, taken *step.Step) []int {
	h, first := taken.End-taken.Start, len(l.Control.Parameters)
	return slices.DeleteFunc(slices.Clone(l.due), func(k int) bool {
		instant := l.sign * l.Time.Instants[k]
		if math.IsNaN(instant) {
			for j, weight := range taken.Weights() {
				value, magnitude := l.form.Integrate(k, taken.Stages.Pick(j), r.Scalars)
				r.Scalars[first+k], r.Magnitudes[first+k] = r.Scalars[first+k]+h*weight*value, r.Magnitudes[first+k]+h*weight*magnitude
			}
			return false
		}
		if instant > taken.End+2*l.stepper.Least() {
			return false
		}
		r.Scalars[first+k], r.Magnitudes[first+k] = l.form.Integrate(k, taken.At((instant-taken.Start)/h), r.Scalars)
		return true
	})
}

// conclude adds what the leg has found to its pass.
func (l *leg) conclude() {
	yardsticks, terms := l.form.Sizes()
	for _, g := range l.gauges {
		yardsticks, terms = append(yardsticks, g.yardstick()), append(terms, 0)
	}
	if l.Spreads == nil {
		l.Spreads, l.Terms = yardsticks, terms
	}
	for field := range yardsticks {
		l.Spreads[field], l.Terms[field] = max(l.Spreads[field], yardsticks[field]), max(l.Terms[field], terms[field])
	}
	if f, hasSpace := l.form.(*fields); hasSpace {
		l.Lasting, l.Restless = f.lasting()
		l.Projected = f.hasJumped()
	}
	c := l.stepper.Counts
	if len(l.Control.Parameters) == 0 {
		l.sightings = l.stepper.Sightings
	}
	l.Method, l.Counts = l.form.Method(), step.Counts{
		Steps: l.Counts.Steps + c.Steps, Attempts: l.Counts.Attempts + c.Attempts,
		Iterations: l.Counts.Iterations + c.Iterations, Factorisations: l.Counts.Factorisations + c.Factorisations,
	}
}
