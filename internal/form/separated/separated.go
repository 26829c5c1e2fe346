// Package separated solves a linear equation on a box in many dimensions, as a sum of products of functions of one coordinate.
//
// Let the equation be L u + f = 0, where L = L₁ + … + L_d has a part for each axis, and f is a product f₁ ⋯ f_d. The parts commute, so
//
//	u  =  ∫₀^∞ exp(tL) f dt  ≈  Σⱼ wⱼ · exp(tⱼL₁)f₁ ⋯ exp(tⱼL_d)f_d.
//
// The trapezoidal rule in log t gains a digit with a few more terms, whatever the dimension and however singular the edges are
// (Grasedyck, 2004). Each factor is a small problem on a line (line.go), and data on a side are a source beside it. With a time, the
// integral ends there and exp(tL)u₀ is added. So the cost is linear in the dimension.
//
// form.go reads the problem, sums.go builds one solution, and the rounds here refine it until two agree (estimate.go).
package separated

import (
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/phrase"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A fineness is the resolution of one round.
type fineness struct {
	// points is the number on each line, and slack the relative error that each of the other approximations may cause.
	points int
	slack  float64
}

// rounds refine everything at once, so that no error is common to two of them. The last has nearly the highest degree of a polynomial.
var rounds = []fineness{{12, 1e-2}, {18, 1e-3}, {26, 1e-4}, {36, 1e-5}, {50, 1e-6}, {68, 1e-7}, {90, 1e-8}, {118, 3e-10}, {152, 1e-11}, {196, 3e-13}}

// Solve returns the first solution that meets the tolerance, or else the best. It reports false if it has none, as when the operator is
// singular or indefinite.
func (f *Form) Solve(run train.Run, settings solution.Settings) (solution.Result, bool) {
	// Points that crowd to the walls are missed in between, by a narrow or a wavy source. That gets a second try with a weak stretch.
	const weak = 0.3
	j := f.newJudge(run, settings.Tolerance)
	for _, stretching := range []float64{1, weak} {
		if !j.isDone() {
			f.refine(j, stretching)
		}
	}
	if j.best == nil {
		return solution.Result{}, false
	}
	result := j.conclude()
	for _, rms := range result.RMS {
		result.Model.Spreads = append(result.Model.Spreads, model.Spread{Local: model.Node{Polynomial: poly.Constant(len(f.Coordinates), rms)}})
	}
	result.Method, result.Rounds, result.Model.Recorded().History = "a sum of "+phrase.Count(len(j.best.terms), "product"), len(j.history), j.history
	result.OutOfTime = result.Error > settings.Tolerance && run.Context.Err() != nil
	return result, true
}

// refine solves round after round, and has a judge compare each with the next.
func (f *Form) refine(j *judge, stretching float64) {
	// A round's error is seldom far under its slack, so one whose slack is over so many tolerances is of no use.
	const useless = 300
	var last *sum
	for k, fine := range rounds {
		if fine.slack > useless*j.tolerance && k < len(rounds)/2 {
			continue
		}
		next := f.newSum(j.run.Pool, fine, stretching)
		if next == nil {
			return
		}
		if j.observe(next); last != nil {
			j.consider(last, next)
		}
		if last = next; j.isDone() {
			return
		}
	}
}
