package solve

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/form/collocation"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// Collocation conserves nothing, so it can lose the load on a slender body, or bridge a film, and leave no residual
// to speak of. In the plane and in space, Galerkin's method therefore has the last word wherever it can.

// solveFromRough finds parameters that have no guess to go with them. Only least squares can feel its way to a mode from nothing.
func solveFromRough(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	roughly, first := settings, run
	roughly.Tolerance, first.Book = max(settings.Tolerance, onPath), run.Book.Section("rough")
	rough, err := collocation.Solve(first, p, roughly)
	if err != nil || rough.OutOfTime || slices.ContainsFunc(rough.StandardErrors, func(e float64) bool { return math.IsInf(e, 0) }) {
		return rough, err
	}
	return solveWeakly(run, p.StartingAt(rough.Parameters), settings, seedFrom(rough, linalg.Matrix.Clone))
}

// collocate solves a problem by collocation, and checks the result by other means.
func collocate(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	// Least squares gives up whatever is cheap: a load at a singular corner, or a condition that is one too many. Its
	// estimate has then been up to understated times too low. One that gets down to smooth shows that nothing was given up.
	const understated, smooth = 1000, 1e-6
	const losesLoad = "collocation can lose a load at a singular corner"
	risk, surplus := "", ""
	if p.Surplus != nil && len(p.Equations) == len(p.Fields) {
		surplus = p.Surplus()
	}
	var forward *problem.Problem
	if p.Forward != nil && len(p.Coordinates) > 1 {
		forward = p.Forward(p.Starts())
	}
	switch {
	case carriesLoad(forward) && !suitsGalerkin(run, forward): // so nothing checks it
		risk = losesLoad
	case len(p.Data) > 0 || settings.Degree != nil:
	case len(p.Coordinates) == 1:
		if p.Weak != nil && !p.Weak.MayDegenerate && p.Weak.Volume.Watch(problem.UnfoundLaws) != nil {
			risk = "collocation can give up a narrow law of the solution"
		}
	case p.MayShock():
		risk = "collocation can give a shock the wrong speed"
	case surplus != "":
		risk = "a condition is probably one too many: " + surplus
	case carriesLoad(p) || carriesLoad(p.Member) && !suitsGalerkin(run, p.Member):
		risk = losesLoad
	}
	if risk != "" {
		settings.Tolerance = min(settings.Tolerance, max(settings.Tolerance/understated, smooth))
	}
	result, err := leastSquares(run, p, settings)
	if err == nil && len(p.Data) == 0 && p.Unbounded == nil { // on an infinite range, the cuts are compared
		result = sharpenNumbers(run, p, settings, result)
	}
	if errors.Is(err, problem.ErrNoSolution) && surplus != "" {
		err = fmt.Errorf("%w. One is probably too many: %s", err, surplus)
	}
	if err == nil && risk != "" && result.Error > smooth {
		result.Doubt(min(1, understated*result.Error))
		result.Notes = append(result.Notes, "the estimate has a wide margin, as "+risk)
	}
	if err == nil && carriesLoad(p) && hasPointLoad(p) {
		result.Doubt(1)
		result.Notes = append(result.Notes, "collocation can lose so narrow a load without a trace; write it with delta")
	}
	if err != nil || result.Error >= 1 {
		return result, err
	}
	if p.CrossesPole != nil {
		if points := withSides(result.Model, randomPoints(result.Model, nil, run.Seed)); p.CrossesPole(points, seedFrom(result, linalg.Matrix.Clone)(points), result.Parameters) {
			return result, fmt.Errorf("%w: what it found takes a denominator through zero. A closer [guess] may help", problem.ErrNotConverged)
		}
	}
	switch {
	case p.Forward != nil:
		audit(run, p, p.Forward(result.Parameters), &result, settings.Memory)
	case settings.Degree != nil && len(p.Coordinates) > 1 && p.Weak != nil: // that degree may be all that kept it from Galerkin's method
		audit(run, p, p.StartingAt(result.Parameters), &result, settings.Memory)
	}
	return result, nil
}

// sharpenNumbers holds each number to the tolerance of its own value. Collocation judges an integral against its terms, which may cancel.
func sharpenNumbers(run train.Run, p *problem.Problem, settings solution.Settings, result solution.Result) solution.Result {
	// A number's error is a sum of bounds, each of which has a margin of slack. One under distinct times its error may be zero.
	const slack, distinct = 3, 3
	worst := func(r solution.Result) (share float64) {
		for k, doubt := range r.NumberErrors {
			if value := math.Abs(r.Numbers[k]); value > distinct*doubt {
				share = max(share, doubt/value/slack)
			}
		}
		return share
	}
	if share := worst(result); result.Error <= settings.Tolerance && share > settings.Tolerance {
		settings.Tolerance *= result.Error / share / slack
		run.Book = run.Book.Section("numbers")
		if finer, err := leastSquares(run, p, settings); err == nil && finer.Error < result.Error {
			finer.Work = finer.Plus(result.Work)
			result = finer
		}
	}
	result.Error = max(result.Error, worst(result))
	return result
}

// carriesLoad says whether a steady problem, which may be nil, is that of a plate or an elastic body in the plane or in space.
func carriesLoad(p *problem.Problem) bool {
	if p == nil || p.Weak == nil || p.Time != nil || len(p.Coordinates) == 1 {
		return false
	}
	kinds := p.Weak.Kinds
	return kinds[0] == problem.Bending || !slices.Contains(kinds, problem.Pressure) && slices.ContainsFunc(p.Weak.Volume.Partials, func(partial problem.Partial) bool {
		test, slots := p.Weak.Volume.Tests[partial.Term], p.Weak.Volume.Slots
		if partial.Argument >= len(slots) {
			return false
		}
		// A shear: the flux of one field along an axis has the slope of another along another.
		trial := slots[partial.Argument]
		return test.Order() == 1 && trial.Order() == 1 && test.Field != trial.Field && !slices.Equal(test.Orders, trial.Orders)
	})
}

// hasPointLoad says whether a given function has a peak that is tiny along every axis.
func hasPointLoad(p *problem.Problem) bool {
	const tiny = 1e-3 // of the domain
	return slices.ContainsFunc(p.Peaks, func(peak problem.Peak) bool {
		for axis, c := range p.Coordinates {
			if peak.Reach[axis] > tiny*(c.High-c.Low) {
				return false
			}
		}
		return true
	})
}

func suitsGalerkin(run train.Run, p *problem.Problem) bool {
	_, err := galerkin.New(run.Pool, p, firstMesh(run.Pool, p))
	return err == nil
}

// withSides moves a few of some points to the sides of a model's box, where its extremes often are.
func withSides(m *model.Model, points linalg.Matrix) linalg.Matrix {
	for i := range points.Rows / 10 {
		x, axis := make([]float64, m.Inputs), i/2%m.Inputs
		for j := range x {
			x[j] = points.At(i, j)
		}
		if x[axis] = [2]float64{m.Domain.Ranges[axis].Low, m.Domain.Ranges[axis].High}[i%2]; m.Outside(x) == 0 {
			points.Set(i, axis, x[axis])
		}
	}
	return points
}

// audit compares a result with Galerkin's solution of a forward problem, and counts any gap as error. That problem may be
// nil, or have no solution of its own, as when observations stand in for conditions. Then there is no check.
func audit(run train.Run, p, forward *problem.Problem, result *solution.Result, memory int64) {
	if forward == nil || forward.Weak == nil || run.Context.Err() != nil {
		return
	}
	found := seedFrom(*result, p.WithSweeps)
	// The faults that it looks for are gross, so the check need not be fine.
	const finest = 1e-3
	run.Book, run.Report = nil, func(train.Progress) {}
	check, failure := solveWeakly(run, forward, solution.Settings{Tolerance: max(result.Error, finest), Memory: memory}, found)
	if errors.Is(failure, solution.ErrNothingYet) { // what has not been checked is not done
		result.OutOfTime = true
		result.Doubt(1)
	}
	if failure != nil || check.Error >= 1 {
		return
	}
	// One member's error may be this many times that of a whole sweep.
	const uneven = 3
	share := 0.0
	for k, gap := range gaps(check, found, run.Seed) {
		if gap > uneven*(result.RMS[k]+check.RMS[k]) {
			share = max(share, gap*result.Relative[k]/result.RMS[k])
		}
	}
	if result.Doubt(share); share > 0 {
		result.Notes = append(result.Notes, "a check by Galerkin's method disagrees with this solution, which may have lost a load or a flux")
	}
}

// seedFrom returns a solution's outputs as a function of points, which a map turns into its own inputs.
func seedFrom(result solution.Result, inputs func(linalg.Matrix) linalg.Matrix) galerkin.Seed {
	return func(points linalg.Matrix) linalg.Matrix {
		return result.Model.Fields[0].Node.Values(nil, inputs(points), len(result.RMS))
	}
}

// gaps returns the RMS difference in each output between a solution and some other function.
func gaps(result solution.Result, other galerkin.Seed, seed uint64) []float64 {
	points := randomPoints(result.Model, nil, seed)
	own, gaps := result.Model.Fields[0].Node.Values(nil, points, len(result.RMS)), make([]float64, len(result.RMS))
	others := other(points)
	for k := range gaps {
		gaps[k] = floats.Distance(own.Col(k), others.Col(k), 2) / math.Sqrt(float64(points.Rows))
	}
	return gaps
}

// agree says whether a second solution lies within the error of a first, with some room for doubt of that.
func agree(first, second solution.Result) bool {
	const doubt = 10
	for k, gap := range gaps(first, seedFrom(second, linalg.Matrix.Clone), 0) {
		if !(gap <= doubt*first.RMS[k]) {
			return false
		}
	}
	return true
}
