package solve

import (
	"math"
	"math/cmplx"

	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// stepThrough solves an initial-value problem with one form. If it has an obstacle, it does so with ever stiffer
// penalties, and what each changes shows the error that it leaves.
func stepThrough(run train.Run, p *problem.Problem, settings solution.Settings, form newForm) (solution.Result, error) {
	if p.Weak == nil || !p.Weak.HasObstacle() {
		return evolve.Solve(run, p, settings, form)
	}
	if len(p.Coordinates) > 1 { // the steps' goals would be too tight for an edge that moves in the plane
		return solution.Result{}, evolve.ErrUnsuitable
	}
	// The penalty's error is somewhat under the give, and the steps' is to be well under that.
	const ofGive = 0.01
	// The last give aims at a share of the tolerance, and falls by leastFall or more, so that its effect stands out.
	const aim, leastFall, leastGive = 0.6, 2, 1e-12
	var last solution.Result
	give, fall, gap := firstGive, 0.0, math.NaN()
	return sequence{name: "give", closer: "with a stiffer obstacle", next: func(run train.Run) (solution.Result, bool, error) {
		own := settings
		own.Tolerance = ofGive * give
		p.Weak.SetGive(give)
		now, err := evolve.Solve(run, p, own, form)
		if err != nil {
			return solution.Result{}, false, err
		}
		isStuck, bias := now.Error > 1e2*own.Tolerance, 1.0
		if last.Model != nil {
			// The error goes as a power of the give: 1 for contact over an area, and 1/2 at a point.
			before, power := gap, 0.5
			if gap = distance(now, last, run.Seed); before > gap {
				power = min(1, max(power, math.Log(before/gap)/math.Log(mostStiffening)))
			}
			bias = 1.5 * gap / (math.Pow(fall, power) - 1)
		}
		now.Doubt(min(1, now.Error+bias))
		goesOn := now.Error > settings.Tolerance && !isStuck && give >= leastGive
		last, fall = now, min(mostStiffening, max(leastFall, bias/(aim*settings.Tolerance)))
		give /= fall
		return now, goesOn, nil
	}}.follow(run)
}

// distance returns the largest relative difference between two solutions, in any output, parameter or number.
func distance(a, b solution.Result, seed uint64) (gap float64) {
	const tiny = math.SmallestNonzeroFloat64
	points := randomPoints(a.Model, a.Ranges, seed)
	now, then := valuesAt(a.Model, points), valuesAt(b.Model, points)
	for k, value := range a.Eigenvalues {
		gap = max(gap, cmplx.Abs(value-b.Eigenvalues[k])/max(cmplx.Abs(value), a.EigenvalueErrors[k]/max(a.Error, 1e-16), tiny))
	}
	for k := 0; k < len(a.RMS) && a.Eigenvalues == nil; k++ { // a repeated mode may have turned
		kernel.Sub(then.Col(k), then.Col(k), now.Col(k))
		gap = max(gap, rms(then.Col(k))/max(a.RMS[k]/max(a.Relative[k], tiny), tiny))
	}
	// A number's error, over the whole one, shows what it is judged against if it is zero.
	count := func(values, others, errors []float64) {
		for k, value := range values {
			gap = max(gap, math.Abs(value-others[k])/max(math.Abs(value), errors[k]/max(a.Error, 1e-16), tiny))
		}
	}
	a.BoundNumbers()
	count(a.Numbers, b.Numbers, a.NumberErrors)
	count(a.Parameters, b.Parameters, a.StandardErrors)
	return gap
}
