package galerkin

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// CheckTables returns an error if a solution reads a table outside its range. Under hard constraints, x holds each N.
func (s *System) CheckTables(x, scalars []float64) error {
	if !s.HasTables() {
		return nil
	}
	faults := make([]error, len(s.elements))
	s.Each(len(faults), func(arena *jet.Arena, i int) {
		check := func(r *problem.Residual, rule geom.Rule) {
			faults[i] = cmp.Or(faults[i], s.Problem.CheckTables(arena, r, s.Arguments(arena, i, x, scalars, r.Slots, rule)))
		}
		for _, equation := range s.Equations {
			check(equation, s.Rule(i))
		}
		for _, at := range s.elements[i].boundary {
			for _, condition := range s.Conditions {
				if in := s.onPlace(arena, condition.Place, at.Rule); len(in) > 0 && len(condition.Place.At) < 2 {
					check(condition.Residual, at.Pick(in))
				}
			}
		}
	})
	return cmp.Or(faults...)
}

// meanSquares returns the integral of the square of some part of each gauge, over the domain's measure.
func (s *System) meanSquares(in problem.Functional, x, scalars []float64, part func(float64) float64) []float64 {
	means, measure := make([]float64, in.Gauges), s.Measure()
	for i := range s.elements {
		jet.WithArena(func(arena *jet.Arena) {
			for _, rule := range s.rulesOn(arena, i, in.Place) {
				values := in.Eval(arena, s.Arguments(arena, i, x, scalars, in.Slots, rule), false)
				for k := range means {
					for j, v := range values.Col(k) {
						means[k] += rule.Weights[j] / measure * part(v) * part(v)
					}
				}
			}
		})
	}
	return means
}

// Negativity returns the largest share of a radicand's RMS size that is negative.
func (s *System) Negativity(x, scalars []float64) (worst float64) {
	for _, in := range s.Weak.Radicands {
		whole := s.meanSquares(in, x, scalars, math.Abs)
		for k, part := range s.meanSquares(in, x, scalars, func(v float64) float64 { return min(v, 0) }) {
			if part > 0 {
				worst = max(worst, math.Sqrt(part/whole[k]))
			}
		}
	}
	return worst
}

// CrossesPole says whether a denominator takes both signs.
func (s *System) CrossesPole(x []float64) bool {
	in := s.Weak.Denominators
	if !s.Weak.HasPoleNow() {
		return false
	}
	signs := make([][2]bool, in.Gauges)
	jet.WithArena(func(arena *jet.Arena) {
		look := func(i int, rule geom.Rule) {
			defer arena.Release(arena.Mark())
			values := in.Eval(arena, s.Arguments(arena, i, x, s.Scalars(x), in.Slots, rule), false)
			for k, seen := range signs {
				signs[k] = [2]bool{seen[0] || slices.Min(values.Col(k)) < 0, seen[1] || slices.Max(values.Col(k)) > 0}
			}
		}
		for i, e := range s.elements {
			look(i, s.Rule(i))
			for _, at := range e.boundary {
				look(i, at.Rule)
			}
		}
	})
	return slices.Contains(signs, [2]bool{true, true})
}

// Softest returns the least RMS size, other than zero, of the things to which the give is added.
func (s *System) Softest(x []float64) float64 {
	least := math.Inf(1)
	for _, square := range s.meanSquares(problem.Functional{Integrand: s.Weak.Regularised}, x, s.Scalars(x), math.Abs) {
		if square > 0 {
			least = min(least, math.Sqrt(square))
		}
	}
	return least
}

// AxisMisfit returns how badly a solution meets the conditions on the axis of symmetry, over the size that
// their terms would have for fields of these scales. The weak form ignores them, as a regular solution needs none.
func (s *System) AxisMisfit(x, scales []float64) (worst float64) {
	if s.Weak.Radius < 0 {
		return 0
	}
	jet.WithArena(func(arena *jet.Arena) {
		misses, sizes := make([]float64, len(s.Weak.Conditions)), make([]float64, len(s.Weak.Conditions))
		for i, e := range s.elements {
			for _, p := range s.pieces(arena, e.Element, 2) {
				for k := 0; k < len(p.conditions) && s.onAxis(p.Rule); k++ {
					condition := s.Weak.Conditions[p.conditions[k]]
					results := condition.Eval(arena, s.Arguments(arena, i, x, s.Scalars(x), condition.Slots, p.Rule), true)
					kernel.AbsDiff(results.Data, results.Data, 0)
					misses[p.conditions[k]] += kernel.Dot(results.Col(0), p.Weights)
					for j, partial := range condition.Partials {
						if partial.Argument < len(condition.Slots) {
							slot := condition.Slots[partial.Argument]
							sizes[p.conditions[k]] += kernel.Dot(condition.Slope(results, j), p.Weights) * scales[slot.Field] / s.Extent(slot.Orders)
						}
					}
				}
			}
		}
		for k, miss := range misses {
			if miss > 0 {
				worst = math.Max(worst, miss/sizes[k])
			}
		}
	})
	return worst
}

// FreeLevel returns a field to which a constant can be added with no effect on the residual at x, or -1.
func (s *System) FreeLevel(x []float64) int {
	const roundOff = 1e-11
	base, shifted := make([]float64, s.Size), make([]float64, s.Size)
	s.Residual(base, x)
	effect := func(field, elements int) float64 {
		level := make([]float64, s.Size)
		s.project(level, func(_ *jet.Arena, i int, values linalg.Matrix) {
			if values.Zero(); i < elements {
				kernel.Affine(values.Col(field), values.Col(field), 0, 1)
			}
		})
		kernel.Add(level, level, x)
		s.Residual(shifted, level)
		kernel.Sub(shifted, shifted, base)
		return math.Sqrt(kernel.SumSquares(shifted))
	}
	for field, kind := range s.Weak.Kinds {
		if kind == problem.Pressure && len(s.elements) > 1 && effect(field, len(s.elements)) < roundOff*effect(field, 1) {
			return field
		}
	}
	return -1
}

// HasLoosePiece says whether some connected piece of the domain has no condition on the value of some field.
func (s *System) HasLoosePiece() bool {
	if len(s.Totals)+len(s.Weak.Pins) > 0 {
		return false
	}
	for field := range s.Fields {
		queue := cloud.Where(s.elements, func(e *element) bool {
			return slices.ContainsFunc(e.boundary, func(at site) bool { return at.conditions.Given[field] })
		})
		held := make([]bool, len(s.elements))
		for ; len(queue) > 0; queue = queue[1:] {
			if i := queue[0]; !held[i] {
				held[i] = true
				for _, face := range s.elements[i].Faces {
					queue = append(queue, face.Sides[0].Index+face.Sides[1].Index-i)
				}
			}
		}
		if slices.Contains(held, false) {
			return true
		}
	}
	return false
}
