package learned

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/newton"
	"github.com/pounet/pounet/internal/pursuit"
)

// fit makes the rows small. The system must be linearised about the expansion. Each pass fits the levels and the fields to the
// linearised rows. If that overshoots, Newton's method settles the fields for the old levels. It returns false if no pass helps.
func (sys *system) fit(u pursuit.Expansion) (best pursuit.Projection, moved bool) {
	// The passes end when the sum of squares is within a factor of settled of its prediction, or of its last value.
	const passes, settled = 4, 1.1
	isLinear := !slices.ContainsFunc(sys.blocks, func(b *block) bool { return !b.Linear })
	cost := kernel.SumSquares(sys.Misfit)
	for pass := 0; pass < passes && !sys.IsOver(); pass++ {
		if pass > 0 {
			sys.linearise(u)
		}
		p := sys.Fit(u)
		if isLinear || !kernel.IsFinite(p.Cost()) {
			return p, kernel.IsFinite(p.Cost())
		}
		predicted, now := p.Cost(), sys.costOf(p.U)
		if !(now < cost) {
			p = sys.settleFields(u, predicted)
			now, predicted = p.Cost(), 0
		}
		if !(now < cost) {
			break
		}
		if best, moved, u = p, true, p.U; now < settled*predicted || cost < settled*now || now < sys.Negligible {
			break
		}
		cost = now
	}
	return best, moved
}

func (sys *system) costOf(u pursuit.Expansion) float64 {
	rows := sys.residuals(u)
	return kernel.SumSquares(rows)
}

// fixedLevels are the rows as a function of a projection's coefficients, for Newton's method.
type fixedLevels struct {
	pursuit.Projection
	sys *system
	// tangent is the span of the same entries where the rows were last linearised, and jacobian has their columns.
	tangent  *pursuit.Span
	jacobian linalg.Matrix
}

func (f *fixedLevels) Residual(r, x []float64) { copy(r, f.sys.residuals(f.With(f.U, x))) }

func (f *fixedLevels) Linearise(x []float64) error {
	f.sys.linearise(f.With(f.U, x))
	f.tangent, f.jacobian = f.NewSpan(f.Misfit, nil), f.Design(f.U, f.Entries)
	f.tangent.Take(f.U, f.Entries)
	return f.Context.Err()
}

func (f *fixedLevels) Divide(r []float64) {
	found := f.tangent.ByKey(f.tangent.Coefficients(f.tangent.Project(linalg.Column(r))).Col(0))
	for j, e := range f.Entries {
		r[j] = found[e.Key()]
	}
}

// Norm is that of the change in the rows, as the terms are far from orthogonal.
func (f *fixedLevels) Norm(_, _ []float64) func([]float64) float64 {
	return func(change []float64) float64 {
		rows := make([]float64, f.Rows)
		linalg.Gemv(linalg.Plain, 1, f.jacobian, change, 0, rows)
		return linalg.Norm(rows)
	}
}

// settleFields solves the rows for an expansion's levels and terms, given about the least cost that those allow. It starts from the function that
// the rows were linearised about, and leaves them linearised about its result.
func (sys *system) settleFields(u pursuit.Expansion, least float64) pursuit.Projection {
	// A step of under this share of the residual hardly lowers it.
	const share = 0.3
	f := &fixedLevels{sys: sys, Projection: sys.SolveLinear(u, sys.Image, nil)}
	x := f.Coefficients(linalg.Column(f.Coordinates)).Col(0)
	settings := newton.Settings{Rows: sys.Rows, Tolerance: share * math.Sqrt(max(least, sys.Negligible)), Factorisations: 8, LeastDamping: 0.01}
	_, _ = newton.Solve(f, x, settings) // the caller judges where it has ended
	u = f.With(f.U, x)
	sys.linearise(u)
	settled := sys.SolveLinear(u, sys.Image, nil)
	settled.Residual = sys.Misfit
	return settled
}
