// Package rational fits a function of one input by partial fractions, which hold
// resonances and poles in a few coefficients where polynomials need hundreds.
//
// Poles are added a pair at a time, where the residual is largest, and all are
// then moved by vector fitting (Gustavsen and Semlyen). If σ = 1 + Σ c_k·φ_k has the
// present poles, σ·y ≈ Σ r_k·φ_k + a + b·x is linear in all its coefficients, and
// the zeros of σ are better poles.
package rational

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

const (
	// FewestPoints leaves a pair of poles twice the points that it needs.
	FewestPoints = 12
	mostPairs    = 30
	// mostMoves is how often the poles are moved after each pair is added.
	mostMoves = 5
	// The search ends after patience pairs in a row have each gained less than leastGain, or after twice as many
	// have left spurious poles, as all do at a kink.
	patience, leastGain = 3, 1.1
	// leastProgress is the gain that keeps the search going, however many the points.
	leastProgress = 1.02
	// Under noiseless, vector fitting is all but unbiased.
	noiseless = 1e-6
	// On noise, a pair of poles removes less than the share chanceGain/points of the error.
	chanceGain = 20
	// Under nearRoundOff, more poles would only follow the last digits.
	nearRoundOff = 1e-13
	// A pair of poles gains leastLeap at once only if the function is rational. Beside a kink each gains far less.
	leastLeap = 100
	// searchPoints is the most that the poles are sought on.
	searchPoints = 4000
)

// poles has the real ones, and one of each complex pair.
type poles []complex128

// A fit is the least-squares fit with some poles.
type fit struct {
	poles        poles
	coefficients []float64
	residuals    []float64 // weighted
	error        float64
}

// A Result is a rational function, with its leave-one-out residuals.
type Result struct {
	train.Fitted
	// Resonant says that a pole lies near enough to the data to hold polynomials up, and
	// Leapt that the last poles gained digits at once, as they do if the function is rational.
	Resonant, Leapt bool
}

// Fit fits one output at distinct points of order 1, until its RMS error is under the goal.
// It returns false if no fit is free of spurious poles.
func Fit(run train.Run, s train.Samples, goal float64) (Result, bool) {
	r := newRows(s.Pick(cloud.Spread(s.X.Rows, searchPoints)))
	now, best, least, leap := r.fit(nil), fit{}, math.Inf(1), 0.0
	for pairs, idle, unsound := 1, 0, 0; pairs <= mostPairs && 2*(4*pairs+2) <= len(r.x) && idle < patience && unsound < 2*patience && least > max(goal, nearRoundOff) && run.Context.Err() == nil; pairs++ {
		before := now.error
		now = r.relocate(append(slices.Clone(now.poles), r.worstPlace(now.residuals)), goal)
		if now.error > before/2 && now.error > noiseless && cloud.Likeness(now.residuals) < 0.9 {
			now = r.polish(run, now)
		}
		now = r.pruned(now)
		// Among many points, a small gain is no luck.
		gain := min(leastGain, 1+chanceGain/float64(len(r.x)))
		if idle++; max(gain, leastProgress)*now.error < before {
			idle = 0
		}
		sound := r.isSound(now, before/now.error)
		if unsound++; sound {
			unsound = 0
		}
		if sound && gain*now.error < least && len(now.poles) > 0 {
			if score := r.error(r.leaveOneOut(now)); gain*score < least {
				best, least, leap = now, score, before/now.error
			}
		}
	}
	if best.poles == nil {
		return Result{}, false
	}
	if len(r.x) < s.X.Rows {
		r = newRows(s)
		best = r.fit(best.poles)
	}
	const near = 0.1
	resonant := slices.ContainsFunc(best.poles, func(p complex128) bool { return r.distance(p) < near })
	return Result{train.Fitted{Root: best.node(), Misses: linalg.View(len(r.x), 1, r.leaveOneOut(best)), Method: "rational function"}, resonant, leap > leastLeap}, true
}

func (f fit) node() model.Node {
	const none = 1e-150 // a width whose square is still above 0
	node, rest := &model.Rational{Constant: f.coefficients[0], Slope: f.coefficients[1]}, f.coefficients[2:]
	for _, p := range f.poles {
		fraction := model.Fraction{Centre: real(p), Width: none, Odd: rest[0]}
		if rest = rest[1:]; imag(p) > 0 {
			fraction.Width, fraction.Even, rest = imag(p), -imag(p)*rest[0], rest[1:]
		}
		node.Fractions = append(node.Fractions, fraction)
	}
	return model.Node{Rational: node}
}

// relocate moves some poles for as long as that pays.
func (r *rows) relocate(from poles, goal float64) fit {
	best := r.fit(from)
	for move := 0; move < mostMoves && best.error > goal/10; move++ {
		if from = zeros(from, r.denominator(from)); from == nil {
			break
		}
		now := r.fit(from)
		gain := best.error / now.error
		if gain > 1 {
			best = now
		}
		if move > 0 && !(gain > leastProgress) {
			break
		}
	}
	return best
}

// denominator returns the c_k for which (1 - Σ c_k·φ_k)·y is nearest to a sum of the fractions φ_k and a line.
func (r *rows) denominator(of poles) []float64 {
	defer r.arena.Release(r.arena.Mark())
	r.span(of)
	products := r.fractions(of, 1)
	products.ScaleRows(r.y)
	r.extend(products)
	return r.solve(r.arena.Floats(len(r.x)))[2+products.Cols:]
}

// zeros returns those of 1 - Σ c_k·φ_k, or nil if they cannot be found. With
// φ = (x - A)⁻¹b, they are the eigenvalues of A + b·cᵀ.
func zeros(of poles, c []float64) (found poles) {
	if !kernel.IsFinite(kernel.Sum(c)) {
		return nil
	}
	a, k := mat.NewDense(len(c), len(c), nil), 0
	for _, p := range of {
		a.SetRow(k, c)
		a.Set(k, k, c[k]+real(p))
		if k++; imag(p) > 0 {
			a.Set(k-1, k, c[k]+imag(p))
			a.Set(k, k-1, -imag(p))
			a.Set(k, k, real(p))
			k++
		}
	}
	var eigen mat.Eigen
	if !eigen.Factorize(a, mat.EigenNone) { //nolint:misspell // gonum's name
		return nil
	}
	return slices.DeleteFunc(eigen.Values(nil), func(p complex128) bool { return imag(p) < 0 || cmplx.IsNaN(p) })
}
