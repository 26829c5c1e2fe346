package bump

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
)

// totalCost returns minus the logarithm of the evidence of independent blocks,
// with the prior, and its gradient.
//
// If a block's values y have covariance v·A, with A = K + R and h = A⁻¹y, then
// at the best v, which is Σ yᵀh / n,
//
//	cost = (n·log v + Σ log det A) / 2,    d cost = Σ trace((A⁻¹ - hhᵀ/v)·dA) / 2.
func totalCost(pool *parallel.Pool, blocks []*system, p parameters) (cost float64, gradient []float64) {
	gradient = make([]float64, len(p))
	cost = p.prior(gradient)
	solved := make([]bool, len(blocks))
	pool.For(len(blocks), func(k int) { solved[k] = blocks[k].solve(pool, p) })
	count, energy := 0.0, 1e-300
	for k, s := range blocks {
		if !solved[k] {
			return math.MaxFloat64, gradient
		}
		count, energy, cost = count+float64(len(s.values)), energy+kernel.Dot(s.values, s.heights), cost+s.logDet/2
	}
	for _, s := range blocks {
		s.addGradient(pool, gradient, p, energy/count)
	}
	return cost + count/2*math.Log(energy/count), gradient
}

func (s *system) addGradient(pool *parallel.Pool, gradient, p parameters, variance float64) {
	s.eachRidge(p, func(row, column, parameter int, ridge float64) {
		if row != column {
			ridge *= 2
		}
		gradient[parameter] += ridge * (s.inverse.At(row, column) - s.heights[row]*s.heights[column]/variance)
	})
	shapes, drift := p.shapes(s.centres.Cols), s.warpDrift(p)
	byColumn := linalg.New(len(p), len(s.values))
	s.eachColumn(pool, func(b jet.Batch, i int) {
		// The diagonal of K is constant, and the rest of the column stands for its mirror image too.
		weighted := b.New()
		kernel.Affine(weighted, s.heights[i:], -s.heights[i]/variance, 0)
		kernel.Add(weighted, weighted, s.inverse.Col(i)[i:])
		kernel.Mul(weighted, weighted, s.bumps.Col(i)[i:])
		weighted[0] = 0
		offset, moved := b.New(), b.New()
		for j := range shapes {
			kernel.Affine(offset, s.warped.Col(j)[i:], 1, -s.warped.At(i, j))
			kernel.Affine(moved, drift.Col(j)[i:], 1, -drift.At(i, j))
			shapeGradient(b, parameters(byColumn.Col(i)).axis(j), &shapes[j], weighted, offset, moved)
		}
	})
	for i := range byColumn.Cols {
		kernel.Add(gradient, gradient, byColumn.Col(i))
	}
}

// shapeGradient sets g to the gradient of Σ weighted·log(shape(offset)), where
// the offsets move with the knee at the rates moved.
func shapeGradient(b jet.Batch, g axis, shape *model.Shape, weighted, offset, moved []float64) {
	defer b.Release(b.Mark())
	var room [3]float64
	r, share, decays, values := b.New(), b.New(), b.NewMatrix(profiles), b.NewMatrix(profiles)
	kernel.AbsDiff(r, offset, 0)
	kernel.Affine(share, r, 0, shape.Flat)
	for k, profile := range model.Profiles {
		decay, value := decays.Col(k), values.Col(k)
		kernel.Affine(decay, r, -shape.Rates[k], 0)
		kernel.Exp(decay, decay)
		kernel.Horner(value, r, model.Stretch(&room, profile.Factor, shape.Rates[k], shape.Weights[k]))
		kernel.Mul(value, value, decay)
		kernel.Add(share, share, value)
	}
	kernel.Div(share, weighted, share)
	total := kernel.Sum(weighted)
	for k := range profiles {
		g[weights+k] = kernel.Dot(share, values.Col(k)) - shape.Weights[k]*total
	}
	kernel.Mul(share, share, offset)
	for k, profile := range model.Profiles {
		slope, rate := values.Col(k), shape.Rates[k]
		kernel.Horner(slope, r, model.Stretch(&room, profile.Slope, rate, shape.Weights[k]*rate*rate))
		kernel.Mul(slope, slope, decays.Col(k))
		kernel.Mul(slope, slope, share)
		g[rates+k] = kernel.Dot(slope, offset)
		g[knee] += kernel.Dot(slope, moved)
	}
}

// warpDrift returns the derivatives of the warped centres in each input's knee.
func (s *system) warpDrift(p parameters) linalg.Matrix {
	const step = 1e-5
	drift := linalg.New(s.centres.Rows, s.centres.Cols)
	for j := range drift.Cols {
		below, above := warpAt(p.axis(j)[knee]-step), warpAt(p.axis(j)[knee]+step)
		for i, v := range s.centres.Col(j) {
			low, _ := below.Apply(v)
			high, _ := above.Apply(v)
			drift.Set(i, j, (high-low)/(2*step))
		}
	}
	return drift
}
