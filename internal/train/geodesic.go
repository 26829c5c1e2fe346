package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// Geodesic is Gauss-Newton for rows that can be met almost exactly, along a
// narrow and curved valley, as a network's can. It takes no Ridge.
//
// A straight step soon leaves such a valley. So the step s is bent towards the
// minimum of |r(θ + s)|² + λ|s|², by repeating
//
//	s ← s + (JᵀJ + λ)⁻¹ (Jᵀ r(θ + s) - λs)
//
// with the factorisation at θ. From s = 0, the first round is the usual step and
// the second adds geodesic acceleration. A round costs far less than JᵀJ.
type Geodesic struct {
	GaussNewton
	// Damping is what the next step starts with, or 0 before the first.
	Damping  float64
	jacobian linalg.Matrix
}

const mostRounds = 4

// Step takes one step, and reports whether any lowers the cost. The rows may
// change between steps, which keep their damping.
func (g *Geodesic) Step() bool {
	g.moveTo(g.Parameters)
	start, residuals, cost := g.Parameters, g.residuals, g.Misfit
	if g.damping = cmp.Or(g.Damping, firstDamping); g.Normal.Cols == 0 {
		g.Normal = linalg.New(len(start), len(start))
	}
	g.jacobian = g.Rows.Jacobian()
	linalg.Gram(g.Pool, g.jacobian, g.Normal)
	for ; g.damping < mostDamping; g.damping *= 4 {
		if best, least := g.bend(start, residuals); least < cost {
			g.Parameters, g.Misfit, g.Damping = best, least, max(leastDamping, g.damping/3)
			return true
		}
	}
	g.Parameters, g.Misfit, g.Damping = start, cost, firstDamping
	return false
}

// bend returns the best parameters that the rounds reach at the present damping, and their cost.
func (g *Geodesic) bend(start, residuals []float64) (best []float64, least float64) {
	least, shift := math.Inf(1), g.shift()
	factor, ok := g.Factor(shift)
	if !ok {
		return nil, least
	}
	step, change := make([]float64, len(start)), linalg.New(len(start), 1)
	for range mostRounds {
		linalg.Gemv(linalg.Transposed, 1, g.jacobian, residuals, 0, change.Data)
		kernel.Axpy(change.Data, -shift, step)
		factor.Solve(g.Pool, change)
		kernel.Add(step, step, change.Data)
		trial := slices.Clone(start)
		kernel.Add(trial, trial, step)
		if g.moveTo(trial); !(g.Misfit < least) {
			break
		}
		best, least, residuals = trial, g.Misfit, g.residuals
	}
	return best, least
}
