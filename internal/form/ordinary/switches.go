package ordinary

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/step"
)

// A test on the solution keeps its truth through a step, so the step is smooth. If the polynomial then shows that the
// test has changed, the step is cut there, and the next starts with the other truth.
//
// If that leads straight back, as with a thermostat or dry friction, the solution slides along the switch, in Filippov's sense.
// The equations are then a blend of those on its two sides, (1 - θ)·F + θ·F_beyond. The last entry of the state is θ,
// and its equation keeps the switch's level at zero. Sliding ends when θ leaves [0, 1].
type switches struct {
	truths []float64
	// beyond is nil unless the solution slides, along the switch with that number.
	beyond []float64
	along  int
	// thawed says that each point has its own truths, for one step.
	thawed bool
	// pending are the truths after the step under review, or nil. earlier are those before the last change, until a step is made.
	pending, earlier []float64
	changes          int
	// switched is the state after the last change at a step's end.
	switched []float64
}

func (f *Form) setTruths(b jet.Batch, x linalg.Matrix, truths []float64) {
	first := x.Cols - f.programs.Switches
	if f.thawed && truths != nil {
		levels := f.run(f.programs.Levels, b, x)
		for k := range truths {
			for j, level := range levels.Col(k) {
				x.Set(j, first+k, truthOf(level))
			}
		}
		return
	}
	for k, truth := range truths {
		b.Constant(x.Col(first+k), truth)
	}
}

func truthOf(level float64) float64 {
	if level < 0 {
		return 1
	}
	return 0
}

// blend mixes a program's results with those beyond the switch, and returns the switch's level. It returns nil unless the solution slides.
func (f *Form) blend(results linalg.Matrix, program *expr.Program, b jet.Batch, x linalg.Matrix, at step.Points) []float64 {
	if f.beyond == nil {
		return nil
	}
	f.setTruths(b, x, f.beyond)
	other := f.run(program, b, x)
	for j := range b.N {
		for i := range results.Cols {
			results.Col(i)[j] += at.Jets[0].At(f.size()-1, j) * (other.At(j, i) - results.At(j, i))
		}
	}
	return f.run(f.programs.Levels, b, x).Col(f.along)
}

// lineariseSliding sets the column of θ.
func (f *Form) lineariseSliding(column []float64, b jet.Batch, x linalg.Matrix) {
	clear(column)
	if f.beyond == nil {
		column[len(f.Fields)] = 1
		return
	}
	f.across(column, b, x, f.truths, f.beyond)
}

// across sets how the equations change from some truths to others.
func (f *Form) across(change []float64, b jet.Batch, x linalg.Matrix, from, to []float64) {
	f.setTruths(b, x, from)
	before := f.run(f.programs.Residuals, b, x)
	f.setTruths(b, x, to)
	for i := range f.Fields {
		change[i] = -before.At(0, i)
	}
	kernel.Add(change[:len(f.Fields)], change, f.run(f.programs.Residuals, b, x).Data)
}

// called returns the truths that the solution calls for at the first of some points where they are not the present ones, and that point. Otherwise it returns nil.
func (f *Form) called(at step.Points) (truths []float64, point int) {
	defer f.arena.Release(f.arena.Mark())
	b, x := f.inputs(at, nil)
	levels := f.run(f.programs.Levels, b, x)
	for j := range b.N {
		for k, truth := range f.truths {
			if level := levels.At(j, k); truthOf(level) != truth && !math.IsNaN(level) && (f.beyond == nil || f.beyond[k] == truth) {
				if truths == nil {
					truths = slices.Clone(f.truths)
				}
				truths[k] = 1 - truth
			}
		}
		switch share := at.Jets[0].At(f.size()-1, j); {
		case truths != nil:
			return truths, j
		case f.beyond != nil && share < 0:
			return f.truths, j
		case f.beyond != nil && share > 1:
			return f.beyond, j
		}
	}
	return nil, 0
}

// Review implements [evolve.Form].
func (f *Form) Review(s *step.Step, from evolve.State) (evolve.State, error) {
	if f.findsBand(s, from[0]) {
		return from, nil
	}
	if f.pending = nil; f.programs.Switches == 0 || f.thawed {
		return nil, nil
	}
	truths, stage := f.called(s.Stages)
	shares := s.Shares()
	before, after := shares[stage], shares[stage+1]
	if start, within := f.grazed(s); within > 0 && (truths == nil || within < after) {
		if sooner, _ := f.called(s.At(within)); sooner != nil {
			truths, before, after = sooner, start, within
		}
	}
	if truths == nil {
		return nil, nil
	}
	// A change within this share of the step is one at its start.
	const atOnce = 0x1p-40
	for after > atOnce && after-before > 0x1p-50*after {
		// Many places are tried at once, as that costs about the same as one.
		const places = 16
		tried := make([]float64, places)
		for j := range tried {
			tried[j] = before + (after-before)*float64(j+1)/(places+1)
		}
		found, j := f.called(s.At(tried...))
		if found == nil {
			j = places
		} else {
			truths, after = found, tried[j]
		}
		if j > 0 {
			before = tried[j-1]
		}
	}
	if after > atOnce && s.Start+after*(s.End-s.Start) > s.Start+0x1p-48*math.Abs(s.Start) {
		s.Cut(after)
		f.pending = truths
		return nil, nil
	}
	y := slices.Clone(from[0])
	f.change(truths, y, s.Beginning())
	return evolve.State{y}, nil
}

// grazed looks for a test that changes and changes back between two points of a step. It returns the share of the point before
// the first such change, and one at which it has changed, or zeros.
func (f *Form) grazed(s *step.Step) (before, within float64) {
	const places, mostZooms = 9, 12
	defer f.arena.Release(f.arena.Mark())
	// leeway is how far a test is from changing.
	leeway := func(at step.Points) linalg.Matrix {
		b, x := f.inputs(at, nil)
		levels := f.run(f.programs.Levels, b, x)
		for k, truth := range f.truths {
			kernel.Affine(levels.Col(k), levels.Col(k), 1-2*truth, 0)
		}
		return levels
	}
	atStages := leeway(s.Stages)
	for k, truth := range f.truths {
		for j := 0; j < atStages.Rows && (f.beyond == nil || f.beyond[k] == truth); j++ {
			shares, values, least := s.Shares()[1:], atStages.Col(k), j
			// A smooth level dips below a point by less than it rises to the next.
			for zoom := 0; zoom < mostZooms && values[least] >= 0; zoom++ {
				left, right := max(least-1, 0), min(least+1, len(values)-1)
				if !(values[least] <= min(values[left], values[right]) && 2*values[least] < max(values[left], values[right])) || zoom > 0 && least == 0 {
					break
				}
				low := shares[left]
				if least == 0 {
					low /= places
				}
				shares = floats.Span(make([]float64, places), low, shares[right])
				values = leeway(s.At(shares...)).Col(k)
				least = floats.MinIdx(values)
			}
			if values[least] < 0 && least > 0 && (within == 0 || shares[least] < within) {
				before, within = shares[0], shares[least]
			}
		}
	}
	return before, within
}

// Level implements [evolve.Form].
func (f *Form) Level(at step.Points) float64 {
	defer f.arena.Release(f.arena.Mark())
	for k, truth := range f.pending {
		if truth != f.truths[k] && f.beyond == nil {
			b, x := f.inputs(at, nil)
			return f.run(f.programs.Levels, b, x).At(0, k)
		}
	}
	return 0
}

// switchOver follows an accepted step. It reports whether the equations change there.
func (f *Form) switchOver(end step.Points) bool {
	if f.earlier, f.changes = nil, 0; f.thawed {
		f.thawed = false
		f.pending, _ = f.called(end)
	}
	if f.pending != nil {
		f.switched = slices.Clone(end.Jets[0].Col(0))
		f.change(f.pending, f.switched, end)
	}
	return f.pending != nil
}

// change takes on other truths, with a state that it may alter.
func (f *Form) change(truths, y []float64, at step.Points) {
	// Tests that only round-off decides could change for ever.
	const mostChanges = 8
	wasSliding := f.beyond != nil
	f.beyond, y[f.size()-1] = nil, 0
	switch f.changes++; {
	case f.changes > mostChanges+f.programs.Switches:
		f.thawed = true
	case wasSliding || !slices.Equal(truths, f.earlier):
		f.truths, f.earlier = truths, f.truths
	case f.jumps(truths, at):
		f.beyond, y[f.size()-1] = truths, 0.5
		for f.along = 0; truths[f.along] == f.truths[f.along]; {
			f.along++
		}
	default:
		f.thawed = true
	}
}

// jumps says whether the equations differ with other truths, as they do not at a mere kink.
func (f *Form) jumps(truths []float64, at step.Points) bool {
	defer f.arena.Release(f.arena.Mark())
	b, x := f.inputs(at, nil)
	change := make([]float64, len(f.Fields))
	f.across(change, b, x, f.truths, truths)
	for i, v := range change {
		if math.Abs(v) > math.Sqrt(f.Goal)*f.terms[i] && v != 0 {
			return true
		}
	}
	return false
}

// settle gives the algebraic entries of a state the values that the others call for, and the switches their truths.
func (f *Form) settle(y []float64, time float64) {
	thawed := f.thawed
	if f.thawed = true; slices.Contains(f.Time.Orders, 0) {
		step.Settle(f, evolve.State{y}, time, f.Time.High-f.Time.Low)
	}
	if f.thawed = thawed; f.programs.Switches > 0 {
		at := step.Points{Times: []float64{time}, Jets: []linalg.Matrix{linalg.View(len(y), 1, y), linalg.New(len(y), 1)}}
		if truths, _ := f.called(at); truths != nil {
			f.truths = truths
		}
	}
}
