package ordinary

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/sparse"
	"github.com/pounet/pounet/internal/step"
)

// Each entry's error is held to a share of its own size, however small that gets, as what has dwindled may grow again.
// Scales are what else that depends on.
type scales struct {
	// low and high bound each entry so far.
	low, high []float64
	// terms has the size of each row's, and noise the change that their round-off makes in each entry. noiseSum is its integral over time.
	terms, noise, noiseSum []float64
	// allowed has each entry's error in the latest step.
	allowed []float64
	// moments are those of each field over time.
	moments []solution.Moments
	flips   int
	// rescues counts the steps in a row that needed [Form.Rescue], and loose says that the present one does.
	rescues int
	loose   bool
}

func newScales(n, fields int) scales {
	return scales{
		low: slices.Repeat([]float64{math.Inf(1)}, n), high: slices.Repeat([]float64{math.Inf(-1)}, n),
		terms: make([]float64, n), noise: make([]float64, n), noiseSum: make([]float64, n), allowed: make([]float64, n), moments: make([]solution.Moments, fields),
	}
}

const (
	// roundOff is the error that a step cannot avoid, over the size of an entry or of its terms.
	roundOff = 0x1p-50
	// An entry is followed down to deepest of its greatest size, and from faintest of the others' as it first rises.
	// A thorough pass goes down to where numbers end.
	deepest, faintest, tiniest = 1e-40, 1e-6, 1e-290
	// Until a first pass has shown how much an entry varies, that is taken to be at least this share of its size.
	leastSpread = 1e-3
	// An algebraic entry may follow from another's rate, whose round-off at the stages is this much above that of the real shift.
	ofRates = 64
	// A standard deviation is about this share of a range.
	ofRange = 0.25
)

func (s *scales) remember(y []float64) {
	for i, v := range y {
		s.low[i], s.high[i] = min(s.low[i], v), max(s.high[i], v)
	}
}

// Weigh implements [step.System].
func (f *Form) Weigh(weights, start []float64, stages step.Points) {
	y := stages.Jets[0]
	middle, end, largest := y.Col(y.Cols/2), y.Col(y.Cols-1), 0.0
	for i, v := range end {
		largest = greater(largest, greater(f.high[i], math.Abs(v)))
	}
	// A shorter step has more round-off in what follows from a rate. Once that drowns an entry, no other is followed to a tiny size.
	const drowned = 1e-5
	isDrowning := roundOff*slices.Max(f.noise) > drowned*largest && largest > 0
	for field := range f.Fields {
		for i := f.firsts[field]; i < f.firsts[field+1]; i++ {
			size, peak := greater(math.Abs(start[i]), greater(math.Abs(middle[i]), math.Abs(end[i]))), greater(-f.low[i], f.high[i])
			spread, faint := greater(ofRange*(greater(f.high[i], end[i])+greater(-f.low[i], -end[i])), leastSpread*size), faintest*largest
			if f.Yardsticks != nil && i == f.firsts[field] {
				spread = greater(f.Yardsticks[field], tiniest)
				faint = faintest * spread
			}
			floor := deepest * peak
			if f.Thorough {
				floor, faint = 0, faint*faintest*faintest
			}
			if peak < faint && f.low[i] <= 0 && f.high[i] >= 0 {
				floor = faint
			}
			if isDrowning {
				floor = greater(floor, spread)
			}
			noise := f.noise[i]
			if f.Time.Orders[field] == 0 {
				noise *= ofRates
			}
			allowed := f.Goal * greater(-greater(-size, -spread), floor)
			if f.Control.Bands != nil && i == f.firsts[field] {
				values := expr.Between(start[i], end[i])
				allowed = min(allowed, f.InBand(f.Control.Bands.Width(field, values)))
			}
			allowed += roundOff*(size+noise) + tiniest
			if f.loose {
				allowed = greater(allowed, f.Goal*peak)
				if peak == 0 {
					allowed = greater(allowed, size/f.Goal)
				}
			}
			f.allowed[i], weights[i] = allowed, 1/allowed
		}
	}
}

// greater is max, without its cost for NaN and the sign of zero.
func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

// sizeTerms finds the sum of the sizes of each row's terms.
func (f *Form) sizeTerms(at step.Points) {
	if clear(f.terms); f.programs.Sizes != nil {
		defer f.arena.Release(f.arena.Mark())
		b, x := f.inputs(at, f.truths)
		x.Data[0] += f.sign * 0x1p-44 * math.Abs(x.Data[0]) // past a stop, as the next step is
		sizes := f.run(f.programs.Sizes, b, x)
		for i := range sizes.Cols {
			if size := sizes.At(0, i); kernel.IsFinite(size) {
				f.terms[i] = size
			}
		}
	}
	f.pencil.Each(func(e sparse.Entry, rate int, value float64) {
		f.terms[e.Row] += math.Abs(value * at.Jets[rate].Data[e.Column])
		if e.Row < len(f.Fields) && f.programs.Driven[e.Row] { // the time has round-off too
			f.terms[e.Row] += math.Abs(value * at.Jets[1].Data[e.Column] * at.Times[0])
		}
	})
}

// measureNoise divides those by the present factors.
func (f *Form) measureNoise() {
	// The signs alternate from one call to the next, so that no pattern of them hides an entry's noise for long.
	const fading = 0.25
	defer f.arena.Release(f.arena.Mark())
	change := f.arena.Floats(len(f.terms))
	f.flips++
	for i, size := range f.terms {
		change[i] = size * float64(1-2*(i&f.flips&1))
	}
	f.pencil.Divide(0, change, nil)
	for i, v := range change {
		if v = math.Abs(v); v < sparse.Unbounded {
			f.noise[i] = greater(v, fading*f.noise[i])
		}
	}
}

// Allowed implements [evolve.Form].
func (f *Form) Allowed() (errors []float64, inSpace float64) {
	errors = make([]float64, len(f.Fields))
	for field := range errors {
		errors[field] = f.allowed[f.firsts[field]]
	}
	return errors, 0
}

// Sizes implements [evolve.Form].
func (f *Form) Sizes() (yardsticks, terms []float64) {
	for field, m := range f.moments {
		mean := f.noiseSum[f.firsts[field]] / (m.Measure + tiniest) // not the greatest, which one tiny step inflates in what follows from a rate
		yardsticks, terms = append(yardsticks, m.FieldYardstick(roundOff*mean, mean)), append(terms, mean)
	}
	return yardsticks, terms
}

// Keep implements [evolve.Form].
func (f *Form) Keep(t *checkpoint.Tape) error {
	t.Pass(&f.scales, &f.switches)
	return nil
}

// Rescue implements [evolve.Form]. Where a solution starts from zero or ends there with a root, no step can keep its relative
// error small. So a very short one may have an error that is small beside the entry's greatest size.
func (f *Form) Rescue(from evolve.State, time float64) (evolve.State, error) {
	const mostRescues = 30
	if f.loose || f.rescues > mostRescues {
		return nil, nil
	}
	f.loose, f.thawed, f.beyond = true, true, nil
	f.rescues++
	y := slices.Clone(from[0])
	f.settle(y, time)
	return evolve.State{y}, nil
}

// Advance implements [evolve.Form].
func (f *Form) Advance(s *step.Step, _ bool) (next evolve.State, sharp bool, err error) {
	end := s.Last()
	f.remember(end.Jets[0].Data[:f.size()])
	for field := range f.Fields {
		i := f.firsts[field]
		f.moments[field], f.noiseSum[i] = f.moments[field].Plus(evolve.MomentsInTime(s, i)), f.noiseSum[i]+(s.End-s.Start)*f.noise[i]
	}
	if f.programs.Constant || f.size() >= costlySize || f.Thorough { // the factors stay, or a dwindling entry may outlast them
		f.sizeTerms(end)
		f.measureNoise()
	}
	if s.End-s.Start > lasting*(f.Time.High-f.Time.Low) {
		f.rescues = 0
	}
	f.loose = false
	if f.switchOver(end) {
		return evolve.State{f.switched}, true, nil
	}
	return nil, false, nil
}

// lasting is the share of the span from which a step shows that the trouble is over.
const lasting = 1e-9
