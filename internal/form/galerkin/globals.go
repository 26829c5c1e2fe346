package galerkin

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// The global unknowns are the parameters, the integrals that equations or conditions use, and Lagrange multipliers.
// Their equations are the conditions on scalars alone, those at points, and the definitions of those integrals.
//
// Each parameter takes up one condition. A further one fixes what the equations leave free, such as the
// level of a pressure. It gets a multiplier: a source where it applies, which must come out as zero.
type globals struct {
	size int
	// index has the place among them of each of the problem's scalars, or -1.
	index       []int
	constraints []constraint
	totalRows   []int
	order       int // of the constraints' derivatives
}

// A constraint is an equation that has an integral, or a value at a point.
type constraint struct {
	problem.Functional
	row int
	// integral is its number among the problem's, or -1 for a point.
	integral int
	// multiplier is the place of its own, or -1.
	multiplier int
}

// A constraintSite is an element's part of one.
type constraintSite struct {
	site
	*constraint
}

func (f *Form) findGlobals() error {
	g, parameters := &f.globals, len(f.Parameters)
	g.index, f.Given = slices.Repeat([]int{-1}, parameters), f.Starts()
	for ; g.size < parameters && f.Time == nil; g.size++ {
		g.index[g.size] = g.size
	}
	surplus := len(f.Totals) + len(f.Weak.Pins) - g.size
	for k, integral := range f.Integrals {
		if g.index = append(g.index, -1); !isIntegrable(integral.Place) {
			return ErrUnsuitable
		}
		if integral.Constrains {
			g.index[parameters+k], g.size = g.size, g.size+1
			g.constraints = append(g.constraints, constraint{f.Weak.Integrals[k], g.size - 1, k, -1})
		}
	}
	// A constraint's row is that of its multiplier, which keeps the elements' matrices symmetric.
	multiply := func(c *constraint) {
		if surplus > 0 && c.multiplier < 0 && c.Linear && len(c.Slots) > 0 {
			c.multiplier, c.row, g.size, surplus = g.size, g.size, g.size+1, surplus-1
		}
	}
	for _, pin := range f.Weak.Pins {
		g.constraints = append(g.constraints, constraint{pin, -1, -1, -1})
		multiply(&g.constraints[len(g.constraints)-1])
	}
	for _, total := range f.Totals {
		f.Linear = f.Linear && total.Linear
		if i := slices.IndexFunc(g.constraints, func(c constraint) bool {
			return c.multiplier < 0 && c.integral >= 0 && slices.Contains(total.Scalars, parameters+c.integral)
		}); i >= 0 {
			multiply(&g.constraints[i])
		}
	}
	if surplus != 0 {
		return ErrUnsuitable
	}
	for row := range g.size {
		if !slices.ContainsFunc(g.constraints, func(c constraint) bool { return c.row == row }) {
			g.totalRows = append(g.totalRows, row)
		}
	}
	for i, c := range g.constraints {
		if f.Linear, g.order = f.Linear && c.Linear, max(g.order, 1, f.plan(c.Integrand).order); c.row < 0 {
			g.constraints[i].row, g.totalRows = g.totalRows[0], g.totalRows[1:]
		}
	}
	return nil
}

func (f *Form) startingScalars() []float64 {
	scalars := make([]float64, len(f.globals.index))
	copy(scalars, f.Starts())
	return scalars
}

// Scalars returns the problem's: its parameters and its integrals. Those that only outputs use are zero.
func (s *System) Scalars(x []float64) []float64 {
	scalars := make([]float64, len(s.globals.index))
	copy(scalars, s.Given)
	for k, index := range s.globals.index {
		if index >= 0 {
			scalars[k] = s.shared.Of(x)[index]
		}
	}
	return scalars
}

// ScalarEntry returns the place in x of one of the problem's scalars, or -1 if only outputs use it.
func (s *System) ScalarEntry(scalar int) int {
	if index := s.globals.index[scalar]; index >= 0 {
		return s.shared.Start + index
	}
	return -1
}

// Imbalance returns, for each field, the source that the multipliers add to each unit of volume, and a condition that has one.
func (s *System) Imbalance(x []float64) (sources []float64, condition string) {
	sources = make([]float64, len(s.Fields))
	if slices.Contains(s.Weak.Kinds, problem.Bending) { // a plate can rest on a point
		return sources, ""
	}
	without, with, difference := slices.Clone(x), make([]float64, s.Size), make([]float64, s.Size)
	for _, c := range s.globals.constraints {
		if c.multiplier >= 0 {
			s.shared.Of(without)[c.multiplier], condition = 0, c.Source()
		}
	}
	if condition == "" {
		return sources, ""
	}
	s.Residual(with, x)
	s.Residual(difference, without)
	kernel.Sub(difference, difference, with)
	for field, m := range s.Moments(difference) {
		sources[field] = math.Abs(m.Mean)
	}
	return sources, condition
}

// Pinned says whether a condition at a point lies in an element.
func (s *System) Pinned(element int) bool {
	return slices.ContainsFunc(s.elements[element].constraints, func(c constraintSite) bool { return c.Place != nil && len(c.Place.At) > 1 })
}

// LoadIn returns the point of a source that does, or nil.
func (s *System) LoadIn(element int) []float64 {
	if loads := s.elements[element].loads; len(loads) > 0 {
		return linalg.PickRows(loads[0].Points, []int{0}).Data
	}
	return nil
}

func (s *System) placeConstraints() {
	for _, load := range s.Weak.Loads {
		for i, sites := range s.sitesOf(load, -1, false, nil, nil) {
			s.elements[i].loads = append(s.elements[i].loads, sites...)
		}
	}
	for k := range s.globals.constraints {
		c := &s.globals.constraints[k]
		for i, sites := range s.sitesOf(c.Functional, c.integral, false, nil, nil) {
			for _, at := range sites {
				s.elements[i].constraints = append(s.elements[i].constraints, constraintSite{at, c})
			}
		}
	}
}

// gradient returns the operands that a functional depends on, and its partial derivative by each. Those by scalars follow.
func (m *sampler) gradient(in *problem.Integrand, results linalg.Matrix) (operands []operand, slopes func(k int) []float64) {
	for _, partial := range in.Partials {
		if partial.Argument < len(in.Slots) {
			operands = append(operands, m.plan(in).trials[partial.Argument])
		}
	}
	return operands, func(k int) []float64 { return in.Slope(results, k) }
}

// constrain adds the element's part of each constraint to its row, and the multipliers' sources to the moments.
func (m *sampler) constrain(rows []float64) {
	for i := range m.e.constraints {
		c, mark := &m.e.constraints[i], m.Mark()
		p := m.at(&c.site)
		results := m.eval(p, c.multiplier >= 0)
		for j := range m.instants.count() {
			own := results.Slice(j*len(c.Weights), (j+1)*len(c.Weights), 0, results.Cols)
			rows[j*m.shared.Size+c.row] += kernel.Dot(own.Col(0), c.Weights)
			for k := 0; k < own.Cols && c.multiplier >= 0; k++ {
				kernel.Affine(own.Col(k), own.Col(k), m.shared.Of(m.x[j*m.Size:])[c.multiplier], 0)
			}
		}
		if c.multiplier >= 0 {
			operands, factors := m.gradient(c.Integrand, results)
			m.integrate(p, operands, factors, [2][]float64{})
		}
		m.Release(mark)
	}
}

func (a *assembler) addConstraint(c *constraint, results linalg.Matrix) {
	at, row := a.site, a.global(c.row)
	operands, factors := a.gradient(at.Integrand, results)
	for k, o := range operands {
		if a.addVector(o, factors(k), row, false); c.multiplier >= 0 {
			a.addVector(o, factors(k), a.global(c.multiplier), true)
		}
	}
	for k := len(operands); k < len(at.Partials) && a.Time == nil; k++ {
		scalar := at.Scalars[at.Partials[k].Argument-len(at.Slots)]
		a.k.Col(a.global(a.globals.index[scalar]))[row] += kernel.Dot(factors(k), at.Weights)
	}
}

// addTotals adds the parts of the global equations that no element has, and unless k is the zero Matrix, their derivatives.
func (s *System) addTotals(rows []float64, k linalg.Matrix, scalars []float64) {
	add := func(row, scalar int, slope float64) {
		if k.Cols > 0 {
			k.Col(s.globals.index[scalar])[row] += slope
		}
	}
	for _, c := range s.globals.constraints {
		if scalar := len(s.Parameters) + c.integral; c.integral >= 0 {
			rows[c.row] -= scalars[scalar]
			add(c.row, scalar, -1)
		}
	}
	for t, total := range s.Totals {
		value, slopes := Number(total, scalars)
		rows[s.globals.totalRows[t]] += value
		for j, scalar := range total.Scalars {
			add(s.globals.totalRows[t], scalar, slopes[j])
		}
	}
}

// Number evaluates a residual that depends on scalars alone, with its derivative by each of them.
func Number(r *problem.Residual, scalars []float64) (value float64, slopes []float64) {
	values, partials := []float64{0}, linalg.New(1, len(r.Scalars))
	jet.WithArena(func(arena *jet.Arena) { r.Eval(arena, problem.Arguments{Scalars: scalars}, values, partials) })
	return values[0], partials.Data
}
