package galerkin

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/space"
)

// Arguments returns those of an expression with these slots, at a rule's points in an element. They are in the arena.
func (s *System) Arguments(arena *jet.Arena, i int, x, scalars []float64, slots []problem.Slot, rule geom.Rule) problem.Arguments {
	e := s.elements[i]
	coefficients, values := space.Matrix(arena, e.Size(), len(slots)), space.Matrix(arena, rule.Points.Rows, len(slots))
	for k, slot := range slots {
		copy(coefficients.Col(k), e.Derivative(s.BoxCoefficients(i, slot.Field, x), slot.Orders))
	}
	defer arena.Release(arena.Mark())
	if len(slots) > 0 {
		e.At(arena, rule).Evaluate(arena, values, coefficients)
	}
	return problem.Arguments{Points: rule.Points, Normals: rule.Normals, Material: e.Material, Slots: values, Scalars: scalars, Times: s.instants.Times}
}

// Rule returns that of an element's volume.
func (s *System) Rule(element int) geom.Rule { return s.elements[element].volume.Rule }

// BoxCoefficients returns those of a field on an element, in its box basis.
func (s *System) BoxCoefficients(element, field int, x []float64) []float64 {
	c := make([]float64, s.elements[element].Size())
	copy(c, s.blocks[element][field].Of(x))
	s.elements[element].ToBox(c)
	return c
}

// Moments returns the mean and spread of each field. As the bases are orthonormal, the coefficients give them.
func (s *System) Moments(x []float64) []solution.Moments {
	all := make([]solution.Moments, len(s.Fields))
	for i, e := range s.elements {
		for field := range all {
			c := s.blocks[i][field].Of(x)
			all[field] = all[field].Plus(solution.Moments{Measure: e.measure, Mean: c[0] / math.Sqrt(e.measure), Scatter: kernel.SumSquares(c[1:])})
		}
	}
	return all
}

// Start returns the guesses, and for a field that has none, the mean of its values on the
// boundary. If it is given nowhere, that is the level. A flow starts from rest.
func (s *System) Start(level float64) []float64 {
	x, scalars := make([]float64, s.Size), s.startingScalars()
	sums, measures := make([]float64, len(s.Fields)), make([]float64, len(s.Fields))
	jet.WithArena(func(arena *jet.Arena) {
		for i, e := range s.elements {
			for _, at := range e.boundary {
				mark := arena.Mark()
				at.Integrand = at.conditions.Values
				m := s.sampler(arena, i, x, scalars, s.plan(at.Integrand).order)
				values := m.eval(m.at(&at), false)
				for field, given := range at.conditions.Given {
					if sum := kernel.Dot(values.Col(field), at.Weights); given && kernel.IsFinite(sum) {
						sums[field], measures[field] = sums[field]+sum, measures[field]+kernel.Sum(at.Weights)
					}
				}
				arena.Release(mark)
			}
		}
	})
	s.project(x, func(arena *jet.Arena, i int, values linalg.Matrix) {
		for field, guess := range s.Weak.Guesses {
			switch column := values.Col(field); {
			case s.Seed != nil:
				copy(column, s.Seed(s.Rule(i).Points).Col(field))
			case guess != nil:
				at := problem.Arguments{Points: s.Rule(i).Points, Material: s.elements[i].Material}
				copy(column, guess.Eval(arena, at, false).Col(0))
			case s.isVelocity(field):
				clear(column)
			case measures[field] > 0:
				kernel.Affine(column, s.Rule(i).Weights, 0, sums[field]/measures[field])
			default:
				kernel.Affine(column, s.Rule(i).Weights, 0, level)
			}
		}
	})
	copy(s.shared.Of(x), scalars[:len(s.Parameters)])
	for k, integral := range s.Integrals {
		if scalar := len(s.Parameters) + k; integral.Constrains {
			x[s.ScalarEntry(scalar)] = s.Integrate(k, x, s.Scalars(x)).Value
		}
	}
	return x
}

// isVelocity says whether a field is in the constraint of a pressure.
func (f *Form) isVelocity(field int) bool {
	volume := f.Weak.Volume
	return slices.ContainsFunc(volume.Partials, func(p problem.Partial) bool {
		return f.Weak.Kinds[volume.Tests[p.Term].Field] == problem.Pressure && p.Argument < len(volume.Slots) &&
			volume.Slots[p.Argument].Field == field && volume.Slots[p.Argument].Order() == 1
	})
}

// Transfer returns the nearest thing to a solution of an earlier system, whose elements have since been replaced or kept.
func (s *System) Transfer(old *System, from []float64) []float64 {
	x, parents := make([]float64, s.Size), make([]int, len(s.elements))
	for parent, e := range old.elements {
		for _, leaf := range e.Leaves() {
			parents[leaf.Index] = parent
		}
	}
	s.project(x, func(arena *jet.Arena, i int, values linalg.Matrix) {
		m := old.sampler(arena, parents[i], from, nil, 0)
		m.e.At(arena, s.Rule(i)).Evaluate(arena, values, m.jets)
	})
	copy(s.shared.Of(x), old.shared.Of(from))
	return x
}

// project sets the fields in a zero vector to the polynomials nearest to some values at each
// element's points, and each trace to the mean of its two sides.
func (s *System) project(x []float64, fill func(arena *jet.Arena, element int, values linalg.Matrix)) {
	s.projectOn(x, s.Rule, func(arena *jet.Arena, i int, _ geom.Rule, values linalg.Matrix) { fill(arena, i, values) })
}

// projectOn does so with other rules.
func (s *System) projectOn(x []float64, ruleOf func(element int) geom.Rule, fill func(arena *jet.Arena, element int, rule geom.Rule, values linalg.Matrix)) {
	traces := [2][]float64{x, make([]float64, len(x))}
	s.Each(len(s.elements), func(arena *jet.Arena, i int) {
		rule := ruleOf(i)
		values := space.Matrix(arena, len(rule.Weights), len(s.Fields))
		fill(arena, i, rule, values)
		s.projectElement(arena, i, rule, x, values)
		m := s.sampler(arena, i, x, nil, s.plan(s.Weak.Face).order)
		for k := 0; k < len(m.e.sides) && m.e.sides[k].face != nil; k++ {
			p := m.at(&m.e.sides[k])
			for t := range p.face.degrees {
				block, table, sign := m.trace(p.site, t)
				linalg.Gemv(linalg.Transposed, sign/2, table, m.followed(p, t), 0, block.Of(traces[p.side]))
			}
		}
	})
	kernel.Add(s.traces.Of(x), s.traces.Of(x), s.traces.Of(traces[1]))
}

// projectElement does that for one element's fields. On a cut one, the fictitious part would spill some 1e-7 of
// the values into the highest modes. So the low degrees go first, and leave little for it to spill.
func (s *System) projectElement(arena *jet.Arena, i int, rule geom.Rule, x []float64, values linalg.Matrix) {
	e, stages := s.elements[i], 1
	if e.Cut {
		stages = 3
	}
	table, rest := e.At(arena, rule), space.Matrix(arena, values.Rows, values.Cols)
	for stage := 1; stage <= stages; stage++ {
		m := s.sampler(arena, i, x, nil, 0)
		table.Evaluate(arena, rest, m.jets)
		kernel.Sub(rest.Data, values.Data, rest.Data)
		rest.ScaleRows(rule.Weights)
		table.Integrate(arena, m.moments, rest)
		m.collect(x)
		for _, block := range m.blocks[:len(s.Fields)] {
			clear(block.Of(x)[min(block.Size, space.Size(s.dim(), e.Degree*stage/stages)):])
		}
	}
}

// TermSizes returns, with a row for each equation and a column for each field, the typical size
// of the field's terms in the equation, if the field varied by 1 across the domain.
func (s *System) TermSizes(x []float64) linalg.Matrix {
	const samples = 6
	sizes, volume, plan := linalg.New(len(s.Fields), len(s.Fields)), s.Weak.Volume, s.plan(s.Weak.Volume)
	jet.WithArena(func(arena *jet.Arena) {
		for i := 0; i < len(s.elements); i += 1 + len(s.elements)/samples {
			rule := s.Rule(i)
			results := volume.Eval(arena, s.Arguments(arena, i, x, s.Scalars(x), volume.Slots, rule.Pick([]int{len(rule.Weights) / 2})), true)
			for k, partial := range volume.Partials {
				if partial.Argument >= len(volume.Slots) {
					continue
				}
				test, trial := plan.tests[partial.Term], plan.trials[partial.Argument]
				size := math.Abs(volume.Slope(results, k)[0]) / s.Extent(test.orders) / s.Extent(trial.orders)
				if size > sizes.At(test.field, trial.field) {
					sizes.Set(test.field, trial.field, size)
				}
			}
		}
	})
	return sizes
}

// HalfWaves returns how many an element of a linear problem would have across it, of the shortest wave that the equations allow.
func (s *System) HalfWaves(element int) (count float64) {
	volume, plan, e := s.Weak.Volume, s.plan(s.Weak.Volume), s.elements[element]
	// own returns the column of a field's term with no derivative, or with the highest along an axis, on both sides.
	own := func(field, axis, order int) int {
		return slices.IndexFunc(volume.Partials, func(p problem.Partial) bool {
			test := plan.tests[p.Term]
			return p.Argument < len(volume.Slots) && test.is(plan.trials[p.Argument]) && test.field == field && test.rank() == order && test.orders[axis] == order
		})
	}
	for field, kind := range s.Weak.Kinds {
		order, reaction := map[problem.Kind]int{problem.Diffusive: 1, problem.Bending: 2}[kind], own(field, 0, 0)
		if order == 0 || reaction < 0 {
			continue
		}
		jet.WithArena(func(arena *jet.Arena) {
			at := problem.Arguments{Points: e.volume.Points, Material: e.Material, Slots: space.Matrix(arena, e.volume.Points.Rows, len(volume.Slots)), Scalars: s.startingScalars()}
			clear(at.Slots.Data)
			results := volume.Eval(arena, at, true)
			for axis := range s.dim() {
				squares := arena.Floats(results.Rows)
				kernel.Div(squares, volume.Slope(results, reaction), volume.Slope(results, own(field, axis, order)))
				// The median takes no notice of a pole at one end.
				slices.Sort(squares)
				count = max(count, math.Pow(max(0, -squares[len(squares)/2]), 0.5/float64(order))*e.Element.Box.Width(axis)/math.Pi)
			}
		})
	}
	return count
}

// Extent returns the product of the domain's widths, each to the power of an order.
func (f *Form) Extent(orders []int) float64 {
	product := 1.0
	for axis, order := range orders {
		product *= math.Pow(f.Mesh.Box.Width(axis), float64(order))
	}
	return product
}

// Balance returns for each field the size at which its terms would match those of the others, in the equation where that is least.
// It is what a field that is zero can be measured against. It is itself zero for a field that some equation has alone.
func Balance(terms linalg.Matrix, moments []solution.Moments) []float64 {
	balance := make([]float64, len(moments))
	for field := range balance {
		var candidates []float64
		for row := range terms.Rows {
			others, isAlone := 0.0, terms.At(row, field) > 0
			for other, m := range moments {
				if other != field {
					others, isAlone = others+terms.At(row, other)*m.Std(), isAlone && terms.At(row, other) == 0
				}
			}
			if size := others / terms.At(row, field); isAlone || size > 0 && kernel.IsFinite(size) {
				candidates = append(candidates, size)
			}
		}
		if candidates != nil {
			balance[field] = slices.Min(candidates)
		}
	}
	return balance
}
