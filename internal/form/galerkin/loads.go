package galerkin

import (
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// Where the Jacobians are constant, F = K x + M ẋ + N ẍ + F(t, 0). The products serve all the stages at once, and take a fraction of the time of integrating.

// Loads are that last term.
type loads struct {
	// steady is the part that never changes, and timed has the rest at some times.
	steady, timed linalg.Matrix
	times         []float64
}

func (p *Pencil) isAffine() bool { return p.Constant && p.shared.Size == 0 && p.matrices != nil }

// Residuals is that of the system, by products where it can be.
func (p *Pencil) Residuals(r linalg.Matrix, times []float64, jets []linalg.Matrix) {
	if !p.isAffine() {
		p.System.Residuals(r, times, jets)
		return
	}
	// A parameter may be nudged, and what is recalled may change, from one call to the next.
	changes := func(at *site) bool { return at.Timed || len(at.Scalars) > 0 }
	if p.steady.Cols == 0 {
		p.steady = linalg.New(p.Size, 1)
		p.addLoads(p.steady, times[:1], func(at *site) bool { return !changes(at) })
	}
	if p.Recalls || len(p.Parameters) > 0 || !slices.Equal(times, p.times) {
		if p.times = append(p.times[:0], times...); p.timed.Cols < len(times) {
			p.timed = linalg.New(p.Size, len(times))
		}
		p.timed.Zero()
		p.addLoads(p.timed.Columns(0, len(times)), times, changes)
	}
	for j := range r.Cols {
		kernel.Add(r.Col(j), p.steady.Data, p.timed.Col(j))
	}
	for rate, matrices := range p.matrices {
		p.addProduct(r, 1, matrices, jets[rate])
	}
}

// addLoads adds to a column for each time the terms that some of the sites have at zero.
func (s *System) addLoads(r linalg.Matrix, times []float64, counts func(*site) bool) {
	if !slices.ContainsFunc(s.elements, func(e *element) bool { return e.loaded(counts) != nil }) {
		return
	}
	// The second side of each face has columns of its own, so that elements can be integrated at once.
	zero, second := make([]float64, len(r.Data)), make([]float64, len(r.Data))
	s, scalars := s.At(times, []linalg.Matrix{r}), s.Scalars(zero)
	s.Each(len(s.elements), func(arena *jet.Arena, i int) {
		for _, at := range s.elements[i].loaded(counts) {
			m, arguments := s.sampler(arena, i, zero, scalars, s.plan(at.Integrand).order), s.arguments(arena, s.elements[i].interior, at, scalars)
			clear(arguments.Slots.Data)
			m.integrate(m.blank(at), s.plan(at.Integrand).tests, at.Eval(arena, arguments, false).Col, [2][]float64{r.Data, second})
			m.collect(r.Data)
		}
	})
	kernel.Add(r.Data, r.Data, second)
}

// loaded returns those of the element's sites that count, and have a load.
func (e *element) loaded(counts func(*site) bool) (found []*site) {
	add := func(at *site) {
		if counts(at) && slices.Contains(at.Loads, true) {
			found = append(found, at)
		}
	}
	add(&e.volume)
	for _, sites := range [][]site{e.boundary, e.sides, e.loads} {
		for k := range sites {
			add(&sites[k])
		}
	}
	return found
}
