package evolve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/kronecker"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// Under hard constraints the steps find u itself. Each part is then written as G + D·N, by interpolating N at Chebyshev
// points. G carries the initial values through all of time, so the cells that they needed are kept.

// harden returns the solution as one of the problem with hard constraints, and adds the change that this makes to its error.
func (s *solver) harden(best *answer) solution.Tiling {
	hard := s.Time.Hard
	var slots []problem.Slot
	for _, output := range hard.Outputs {
		for _, slot := range output.Value.Slots {
			if !slices.ContainsFunc(slots, slot.Is) {
				slots = append(slots, slot)
			}
		}
	}
	parts := s.tiling(best.pass).Parts
	tiling := solution.Tiling{Problem: hard, Parts: make([]solution.Part, len(parts)), Scalars: best.Scalars}.Cached()
	s.job.Pool.For(len(parts), func(i int) { tiling.Parts[i] = s.hardenPart(parts[i], slots, best.known.Outputs) })
	points, weights := s.sample(best.pass, best.Low, best.High)
	soft, changes := s.values(best.pass, points), tiling.Function().Fields[0].Node.Values(s.job.Pool, points, len(s.Outputs))
	for k := range s.Outputs {
		kernel.Sub(changes.Col(k), changes.Col(k), soft.Col(k))
		best.known.Outputs[k] = math.Hypot(best.known.Outputs[k], solution.MomentsOf(changes.Col(k), weights).RMS())
		best.known.Relative = max(best.known.Relative, best.known.Outputs[k]/best.known.Yardsticks[k])
	}
	return tiling
}

// hardenPart returns a part with some slots of N. It leaves out the terms that are small beside each field's error.
func (s *solver) hardenPart(part solution.Part, slots []problem.Slot, errors []float64) solution.Part {
	const spare = 0.1
	dim := len(part.Box.Low)
	counts := make([]int, dim)
	for _, term := range part.Terms {
		for axis, degree := range term {
			counts[axis] = max(counts[axis], degree+2)
		}
	}
	var places [][]float64
	var tables, transforms []linalg.Matrix
	for axis, count := range counts {
		nodes, table, transform := poly.Interpolation(count)
		kernel.Affine(nodes, nodes, part.Box.Width(axis)/2, part.Box.Centre()[axis])
		places, tables, transforms = append(places, nodes), append(tables, table), append(transforms, transform)
	}
	points, terms := Grid(places), productTerms(counts)
	fields := make([][]float64, len(s.Fields))
	for field := range fields {
		u := make([]float64, points.Rows)
		for k, c := range part.Coefficients(s.Outputs[field].Value.Slots[0]) {
			place := 0
			for axis, degree := range slices.Backward(part.Terms[k]) {
				place = place*counts[axis] + degree
			}
			u[place] = c
		}
		u = kronecker.Apply(nil, linalg.Plain, tables, u)
		g, d, form := make([]float64, len(u)), linalg.New(len(u), 1), s.Time.Hard.Outputs[field].Value
		jet.WithArena(func(arena *jet.Arena) {
			form.Eval(arena, problem.Arguments{Points: points, Slots: linalg.New(len(u), 1)}, g, d)
		})
		for i := range u {
			u[i] = (u[i] - g[i]) / d.Data[i]
		}
		fields[field] = kronecker.Apply(nil, linalg.Plain, transforms, u)
	}
	series, kept := linalg.New(len(terms), len(slots)), []int{0}
	for k, slot := range slots {
		derivatives := make([]linalg.Matrix, dim)
		for axis, order := range slot.Orders {
			derivatives[axis] = poly.Differentiation(counts[axis], order, part.Box.Width(axis))
		}
		copy(series.Col(k), kronecker.Apply(nil, linalg.Plain, derivatives, fields[slot.Field]))
	}
	for i := 1; i < len(terms); i++ {
		for k, slot := range slots {
			if math.Abs(series.At(i, k))*s.Time.Hard.Extent(slot) > spare*errors[slot.Field]/math.Sqrt(float64(len(terms))) {
				kept = append(kept, i)
				break
			}
		}
	}
	series = linalg.PickRows(series, kept)
	part.Terms, part.Coefficients = cloud.Choose(terms, kept), func(slot problem.Slot) []float64 { return series.Col(slices.IndexFunc(slots, slot.Is)) }
	return part
}
