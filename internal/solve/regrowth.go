package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// doubtRegrowth counts the growth of an error in a solution over all of time at once. That has one error throughout, so a field
// which sinks below it is lost, and the solution stays at zero even where the true field grows back.
func doubtRegrowth(p *problem.Problem, result *solution.Result, seed uint64) {
	// A field is lost within near times its error, if it was once over far times that.
	const times, places, near, far, notable = 32, 12, 3, 100, 10
	clock := slices.IndexFunc(p.Coordinates, func(c problem.Coordinate) bool { return c.Role == problem.Time && !c.Periodic })
	hasIntegral := func(r *problem.Residual) bool {
		return r.Reaches() || len(r.Scalars) > 0 && slices.Max(r.Scalars) >= len(p.Parameters)
	}
	if clock < 0 || len(p.Equations) != len(p.Fields) || slices.ContainsFunc(p.Equations, hasIntegral) {
		return
	}
	span, points := p.Coordinates[clock], randomPoints(result.Model, nil, seed)
	points = linalg.PickRows(points, cloud.Spread(points.Rows, places))
	step, peaks := (span.High-span.Low)/times, make([]float64, len(p.Fields))
	moveTo := func(k int) {
		copy(points.Col(clock), slices.Repeat([]float64{span.Low + (float64(k)+0.5)*step}, points.Rows))
	}
	// The frozen equations leave out what diffusion takes away. That was at least their growth while the field sank.
	exponent, damping := 0.0, math.NaN()
	for k := 0; k < times && points.Rows > 0; k++ {
		moveTo(k)
		values := valuesAt(result.Model, points)
		lost := cloud.Filter(cloud.Count(len(p.Fields)), func(field int) bool {
			low, high := cloud.Range(values.Col(field))
			peaks[field] = max(peaks[field], -low, high)
			return max(-low, high) < near*result.RMS[field] && peaks[field] > far*result.RMS[field]
		})
		if len(lost) == 0 {
			continue
		}
		rate := fastestGrowth(p, result, points, lost)
		if math.IsNaN(damping) {
			moveTo(k - 1)
			damping = max(0, fastestGrowth(p, result, points, lost))
		}
		if exponent = max(0, exponent+(rate-damping)*step); exponent > math.Log(notable) {
			result.Doubt(min(1, result.Relative[lost[0]]*math.Exp(exponent)))
		}
	}
}

// fastestGrowth returns that of a uniform change in some fields, with the equations frozen at any of some points.
func fastestGrowth(p *problem.Problem, result *solution.Result, points linalg.Matrix, fields []int) float64 {
	rates := []float64{math.Inf(-1)}
	for material, shape := range p.Materials {
		for _, i := range cloud.Where(shape.Contains(points), func(inside bool) bool { return inside }) {
			point := linalg.PickRows(points, []int{i})
			rates = append(rates, p.Growth(func(slots []problem.Slot) problem.Arguments {
				values := solution.SlotsAt(new(jet.Arena), p, result.Model, slots, point)
				return problem.Arguments{Points: point, Slots: values, Scalars: result.Parameters, Material: material}
			}, fields, 0, []float64{0})...)
		}
	}
	return slices.Max(rates)
}
