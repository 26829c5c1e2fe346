package galerkin

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// Instants are times of an initial-value problem, and the derivatives of x there. Each of those is a vector for one time after another.
type Instants struct {
	Times []float64
	Rates [][]float64
}

func (in *Instants) count() int { return max(1, len(in.Times)) }

// repeat returns some values once for each instant.
func (in *Instants) repeat(arena *jet.Arena, values []float64) []float64 {
	return in.stack(arena, linalg.View(len(values), 1, values)).Data
}

// stack returns a matrix's rows once for each instant.
func (in *Instants) stack(arena *jet.Arena, m linalg.Matrix) linalg.Matrix {
	if in.count() == 1 {
		return m
	}
	all := space.Matrix(arena, m.Rows*in.count(), m.Cols)
	for j := range m.Cols {
		for rest := all.Col(j); len(rest) > 0; {
			rest = rest[copy(rest, m.Col(j)):]
		}
	}
	return all
}

// times returns that of each row, where some are stacked so, or the only one.
func (in *Instants) times(arena *jet.Arena, rows int) []float64 {
	if in.count() == 1 {
		return in.Times
	}
	all := arena.Floats(rows * in.count())
	for i := range all {
		all[i] = in.Times[i/rows]
	}
	return all
}

// At returns the system as it is at some times. The jets have x and its rates, with a column for each and no gaps between those.
// Only residuals can be found at more than one time.
func (s *System) At(times []float64, jets []linalg.Matrix) *System {
	at := *s
	at.instants = Instants{Times: times}
	for _, rates := range jets[1:] {
		at.instants.Rates = append(at.instants.Rates, rates.Data)
	}
	return &at
}

// Residuals sets each column of r to F at one of some times.
func (s *System) Residuals(r linalg.Matrix, times []float64, jets []linalg.Matrix) {
	if len(times) == 1 || !slices.ContainsFunc(s.globals.index, func(index int) bool { return index >= 0 }) {
		s.At(times, jets).Residual(r.Data, jets[0].Data)
		return
	}
	for j := range times { // each has scalars of its own
		s.Residuals(r.Columns(j, j+1), times[j:j+1], cloud.Map(jets, func(all linalg.Matrix) linalg.Matrix { return all.Columns(j, j+1) }))
	}
}

// Initial returns the nearest thing to the initial values of some rate.
func (s *System) Initial(rate int) []float64 {
	initial, x := s.Time.Initial, make([]float64, s.Size)
	dense := func(i int) geom.Rule {
		return geom.Join(s.Mesh.Section(s.elements[i].Element, s.Mesh.Box, s.denser(s.elements[i])), s.dim(), false)
	}
	s.projectOn(x, dense, func(arena *jet.Arena, i int, rule geom.Rule, values linalg.Matrix) {
		values.Zero()
		given := initial.Eval(arena, problem.Arguments{Points: rule.Points, Material: s.elements[i].Material, Scalars: s.Given}, false)
		for k, slot := range initial.Tests {
			if slot.Rate == rate {
				copy(values.Col(slot.Field), given.Col(k))
			}
		}
	})
	return x
}

// rate sets dst to a field's derivative in time, at a sample's points.
func (m *sampler) rate(dst []float64, p sample, o operand) {
	defer m.Release(m.Mark())
	c := space.Matrix(m.Arena, m.e.Size(), m.instants.count())
	for j := range c.Cols {
		m.setInBox(c.Col(j), o.field, m.instants.Rates[o.rate-1][j*m.Size:])
	}
	p.table.Evaluate(m.Arena, p.byInstant(dst), c)
}

// A Quadrature is the points of one of the problem's integrals, for a caller that needs it at many times.
type Quadrature struct{ sites [][]site }

// Quadrature returns that of an integral. It follows the integrand's tests on a solution, and holds for any other if there are none.
func (s *System) Quadrature(k int, x, scalars []float64) *Quadrature {
	return &Quadrature{s.sitesOf(s.Weak.Integrals[k], k, true, x, scalars)}
}

// Sum returns an integral, and that of its integrand's size.
func (s *System) Sum(q *Quadrature, x, scalars []float64) (value, magnitude float64) {
	values, magnitudes := make([]float64, len(q.sites)), make([]float64, len(q.sites))
	s.Each(len(q.sites), func(arena *jet.Arena, i int) {
		if len(q.sites[i]) == 0 {
			return
		}
		m := s.sampler(arena, i, x, scalars, s.orderOf(q.sites[i]))
		for _, at := range q.sites[i] {
			terms := m.eval(m.at(&at), false).Col(0)
			values[i] += kernel.Dot(terms, at.Weights)
			kernel.AbsDiff(terms, terms, 0)
			magnitudes[i] += kernel.Dot(terms, at.Weights)
		}
	})
	return kernel.Sum(values), kernel.Sum(magnitudes)
}
