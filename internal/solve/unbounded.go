package solve

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// solveUnbounded moves the cuts of infinite ranges outwards, until two solutions in a row agree. Their gap is
// about the error of the first, so it bounds that of the second while it shrinks by half or more.
func solveUnbounded(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	// The strides grow, as a solution that fades by a power needs a far cut. Past farthest, round-off blurs the near field.
	const longestStride, farthest, mostStalls = 32, 1e9, 3
	// The ranges to show are the first whose gap to the next is under plain.
	const plain = 0.1
	own := settings
	own.Tolerance /= 3 // each solution's error is in the gap
	// On a line more digits cost little, and show an integral that diverges slowly.
	if len(p.Inputs()) == 1 && len(p.Integrals) > 0 {
		own.Tolerance = min(own.Tolerance, max(own.Tolerance/1000, 1e-11))
	}
	var last *cutSolution
	stride, stalls := float64(firstStride), 0
	result, err := sequence{name: "cut", closer: furtherOut, mayWorsen: true, next: func(run train.Run) (_ solution.Result, _ bool, err error) {
		var now *cutSolution
		if last == nil {
			now, err = solveFirstCut(run, p, own)
		} else {
			now, err = last.solveFurther(run, own, stride)
		}
		if err != nil {
			return solution.Result{}, false, err
		}
		if last != nil {
			if now.compare(last, run.Seed); now.gap < plain || last.gap < plain {
				now.Ranges = last.Ranges
			}
			if now.gap > last.gap/2 {
				stalls, own.Tolerance = stalls+1, max(own.Tolerance/10, 1e-13)
			}
		}
		if last = now; now.reach > firstStride {
			stride = min(2*stride, longestStride)
		}
		isUnsettled := now.gap > settings.Tolerance || slices.ContainsFunc(now.drifts, func(drift float64) bool { return drift > 0 })
		return now.conclude(settings.Tolerance), isUnsettled && stalls < mostStalls && now.reach*stride <= farthest && now.Error < 1, nil
	}}.follow(run)
	if err == nil && result.Error < 1 && len(last.Result.Numbers) > 0 && last.HasEndlessTerm(argumentsOf(last.Problem, last.Result)) {
		last.tail = 1
	}
	if err == nil && last.tail > max(result.Error, settings.Tolerance) { // an earlier term knew nothing of that
		result.Doubt(last.tail)
		result.Notes = append(result.Notes, "a number goes on changing as the infinite range is cut off further out, however little; an integral in it may diverge")
		return result, nil
	}
	if err == nil && last.gap <= settings.Tolerance && p.Time != nil && len(p.Unbounded.Cuts) == 1 && p.Unbounded.Cuts[0].Input == p.Time.Axis {
		last.Work = result.Work
		return last.outlast(run, settings)
	}
	return result, err
}

const (
	firstStride = 4
	furtherOut  = "with the range cut off further out"
)

// solveFirstCut tries a few, as a range that is too short may have no solution: a density may have to vanish at both its ends.
func solveFirstCut(run train.Run, p *problem.Problem, settings solution.Settings) (*cutSolution, error) {
	const mostRetries = 2
	first, refusal := solveCut(run, p, settings, 1)
	for retry, err := 1, refusal; retry <= mostRetries && p.Time == nil && errors.Is(err, problem.ErrNoSolution); retry++ {
		if p, err = p.Unbounded.Further(firstStride); err != nil {
			break
		}
		run.Book = run.Book.Section("retry")
		if first, err = solveCut(run, p, settings, math.Pow(firstStride, float64(retry))); err == nil {
			return first, nil
		}
	}
	return first, refusal
}

// solveFurther returns the solution with cuts that are some times as far out.
func (s *cutSolution) solveFurther(run train.Run, settings solution.Settings, stride float64) (*cutSolution, error) {
	p, err := s.Unbounded.Further(stride)
	if err != nil {
		return nil, err
	}
	// On a long range, Newton's method can stray to another solution.
	if p.Time == nil && !p.Hard && slices.ContainsFunc(p.Equations, func(r *problem.Residual) bool { return !r.Linear }) {
		p = p.StartingAt(s.Result.Parameters)
		p.GuessFrom(s.whole)
	}
	return solveCut(run, p, settings, stride*s.reach)
}

// outlast follows a transient that seems to have settled for ages more, in which a slow drift or growth would show.
// That takes few steps, as they grow with the time. It returns the first solution that the next age leaves as it is.
func (s *cutSolution) outlast(run train.Run, settings solution.Settings) (solution.Result, error) {
	const age, mostAges = 1e4, 4
	own, ages := settings, 0
	own.Tolerance /= 3
	return sequence{name: "age", closer: furtherOut, next: func(run train.Run) (solution.Result, bool, error) {
		work, isSettled, goesOn := s.Work, false, true
		if ages++; ages > 1 {
			later, err := s.solveFurther(run, own, age)
			if err != nil {
				return solution.Result{}, false, err
			}
			settled := solution.Result{Model: s.whole, Ranges: later.Ranges, RMS: s.RMS, Relative: s.Relative}
			work, goesOn = later.Work, later.Error < 1 && ages <= mostAges
			if isSettled = later.Error < 1 && distance(settled, later.Result, run.Seed) <= settings.Tolerance; goesOn && !isSettled {
				s, later.gap = later, 0
			}
		}
		term := *s
		if isSettled = isSettled || slices.Contains(s.growing, true); !isSettled {
			term.gap = 1
		}
		term.Work = work
		return term.conclude(settings.Tolerance), goesOn && !isSettled, nil
	}}.follow(run)
}

// A cutSolution is one on ranges that are cut off.
type cutSolution struct {
	solution.Result
	*problem.Problem
	// reach is that of its cuts, over the first ones'.
	reach float64
	// whole is its model past the cuts too, and growing says which outputs do so there.
	whole   *model.Model
	growing []bool
	// solved has the error of each number on these ranges.
	solved []float64
	// gap is the largest relative difference from the solution before, or 1 if there is none.
	gap float64
	// drifts has each number's change since then, or 0 if that is lost in their errors. Tail is the largest relative sum of those to come.
	drifts []float64
	tail   float64
}

func solveCut(run train.Run, p *problem.Problem, settings solution.Settings, reach float64) (*cutSolution, error) {
	// An output grows if its slope at a cut, kept up over the whole reach, would change it by this share of its spread.
	// Its slope over the last stretch must also be that over a longer one, to the same share.
	const share, stretch, longer = 0.1, 0.01, 0.3
	result, err := solveBounded(run, p, settings)
	if err != nil {
		return nil, err
	}
	s := &cutSolution{Result: result, Problem: p, reach: reach, gap: 1, growing: make([]bool, len(result.RMS))}
	s.BoundNumbers()
	s.Ranges, s.solved = p.Ranges(), slices.Clone(s.NumberErrors)
	points := s.graded(run.Seed)
	values, grows := valuesAt(result.Model, points), make([][]bool, len(p.Unbounded.Cuts))
	for k, cut := range p.Unbounded.Cuts {
		var at [3]linalg.Matrix
		for j, back := range []float64{0, stretch, longer} {
			moved := points.Clone()
			kernel.Affine(moved.Col(cut.Input), moved.Col(cut.Input), 0, cut.At-back*(cut.At-cut.From))
			at[j] = valuesAt(result.Model, moved)
		}
		for output := range s.growing {
			rise := func(from int) float64 {
				return floats.Distance(at[0].Col(output), at[from].Col(output), 2) / math.Sqrt(float64(points.Rows))
			}
			slope := rise(1) / stretch
			grows[k] = append(grows[k], p.Spectrum == nil && slope > share*s.yardstick(output, values.Col(output)) && math.Abs(rise(2)/longer-slope) < share*slope)
			s.growing[output] = s.growing[output] || grows[k][output]
		}
	}
	s.whole = p.Unbounded.Extend(result.Model, func(cut, output int) bool { return grows[cut][output] })
	return s, nil
}

// graded returns points of the domain. The first half lie within the first cuts, and the rest evenly in the logarithm of the distance beyond those.
func (s *cutSolution) graded(seed uint64) linalg.Matrix {
	const count, tries = 2000, 100
	m, random := s.Result.Model, rand.New(rand.NewPCG(seed, 5))
	points, x, found := linalg.New(count, m.Inputs), make([]float64, m.Inputs), 0
	for try := 0; found < count && try < tries*count; try++ {
		scale := 1 / s.reach
		if found >= count/2 {
			scale = math.Pow(s.reach, -random.Float64())
		}
		for j, r := range m.Domain.Ranges {
			x[j] = r.Low + random.Float64()*(r.High-r.Low)
			if k := slices.IndexFunc(s.Unbounded.Cuts, func(cut problem.Cut) bool { return cut.Input == j }); k >= 0 {
				x[j] = s.Unbounded.Cuts[k].From + scale*(x[j]-s.Unbounded.Cuts[k].From)
			}
			points.Set(found, j, x[j])
		}
		found += 1 - m.Outside(x)
	}
	return points.Slice(0, found, 0, m.Inputs)
}

// valuesAt returns a column for each of a model's outputs.
func valuesAt(m *model.Model, points linalg.Matrix) linalg.Matrix {
	values, first := linalg.New(points.Rows, m.Outputs()), 0
	for _, field := range m.Fields {
		values.Columns(first, first+field.Outputs).CopyFrom(field.Node.Values(nil, points, field.Outputs))
		first += field.Outputs
	}
	return values
}

func rms(values []float64) float64 {
	return math.Sqrt(kernel.SumSquares(values) / float64(len(values)))
}

// yardstick returns the spread of an output's values or, if that is less, what its solver measured it against.
func (s *cutSolution) yardstick(output int, values []float64) float64 {
	return max(stat.PopStdDev(values, nil), s.RMS[output]/max(s.Relative[output], math.SmallestNonzeroFloat64), math.SmallestNonzeroFloat64)
}

// compare sets the gap, and counts it in each error. Modes that are repeated may have turned, so only their eigenvalues are compared.
func (s *cutSolution) compare(before *cutSolution, seed uint64) {
	s.gap = 0
	// count adds a difference to a number's error. That error, over the whole one, shows what a number that is zero is judged against.
	count := func(doubt *float64, size, difference float64) {
		if unit := max(size, *doubt/max(s.Error, 1e-16)); difference > 0 {
			s.gap, *doubt = max(s.gap, difference/unit), max(*doubt, difference)
		}
	}
	for k, value := range s.Eigenvalues {
		count(&s.EigenvalueErrors[k], cmplx.Abs(value), cmplx.Abs(value-before.Eigenvalues[k]))
	}
	for k, value := range s.Result.Parameters {
		if difference := math.Abs(value - before.Result.Parameters[k]); len(s.Data) == 0 || difference > s.StandardErrors[k] {
			count(&s.StandardErrors[k], math.Abs(value), difference)
		}
	}
	for k, value := range s.Result.Numbers[:min(len(s.Result.Numbers), len(before.Result.Numbers))] {
		s.followDrift(before, k)
		count(&s.NumberErrors[k], math.Abs(value), math.Abs(value-before.Result.Numbers[k]))
	}
	if s.Spectrum != nil {
		return
	}
	points := s.graded(seed)
	now, then := valuesAt(s.Result.Model, points), valuesAt(before.whole, points)
	for k, grows := range s.growing {
		values, gaps := now.Col(k), then.Col(k)
		unit := s.yardstick(k, values)
		if kernel.Sub(gaps, gaps, values); grows { // it is judged by its near field, and further out by its own size
			var mean float64
			mean, unit = stat.PopMeanStdDev(values[:len(values)/2], nil)
			kernel.Div(gaps, gaps, cloud.Map(values, func(v float64) float64 { return max(1, math.Abs(v-mean)/unit) }))
		}
		relative := min(rms(gaps)/unit, solution.LargestError)
		if math.IsNaN(relative) {
			relative = 1
		}
		s.gap, s.Relative[k], s.RMS[k] = max(s.gap, relative), max(s.Relative[k], relative), max(relative, s.Relative[k])*unit
	}
}

// followDrift sets that of a number, and sums those to come as a geometric series. However small they are, they may have no sum.
func (s *cutSolution) followDrift(before *cutSolution, k int) {
	// A drift stands out if it is beyondDoubt times the errors, and more than round-off in a constant adds up to over the range.
	const beyondDoubt, roundOff = 2, 1e-14
	value := s.Result.Numbers[k]
	drift, last := math.Abs(value-before.Result.Numbers[k]), 0.0
	if k < len(before.drifts) {
		last = before.drifts[k]
	}
	if !(drift > beyondDoubt*(s.solved[k]+before.solved[k])+roundOff*s.reach*math.Abs(value)) {
		if s.drifts = append(s.drifts, 0); last > 0 && drift > last/2 { // it has not shrunk, but the errors have grown
			s.tail = max(s.tail, before.tail)
		}
		return
	}
	if s.drifts = append(s.drifts, drift); last > 0 {
		ratio := min(1, drift/last)
		s.tail = max(s.tail, min(1, drift*ratio/(1-ratio)/math.Abs(value)))
	}
}

// conclude returns the solution over the whole ranges.
func (s *cutSolution) conclude(tolerance float64) solution.Result {
	result := s.Clone()
	result.Model = s.whole
	if result.Error = max(result.Error, s.gap); s.gap > tolerance {
		result.Doubt(min(1, s.gap))
		result.Notes = append(result.Notes, "the solution still changes as its infinite range is cut off further out; it may not settle to a constant or a straight line")
	}
	cuts := cloud.Map(s.Unbounded.Cuts, func(cut problem.Cut) string { return fmt.Sprintf("%s = %.3g", s.Inputs()[cut.Input].Name, cut.At) })
	result.Notes = append(result.Notes, "past "+strings.Join(cuts, ", ")+", the model goes on as a constant or a straight line")
	return result
}
