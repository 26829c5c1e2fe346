package galerkin

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/space"
)

// Gauges measure a solution, with a row for each field and a column for each element.
type Gauges struct {
	// Energy is the integral of the field's squared gradient, times its diffusivity.
	Energy linalg.Matrix
	// Mismatch has the same units. It measures how far the element's own flux on its
	// faces is from the numerical one, which is about the energy of its error.
	Mismatch linalg.Matrix
	// Oscillation is about the L² error that comes of the equation's terms not being polynomials on the element. Only
	// [System.Overintegrate] finds it. It is what shows a narrow source whose net effect on the polynomials is nil.
	Oscillation linalg.Matrix
	// Miscounts has a row for each global equation, with what [System.Overintegrate] adds to it.
	Miscounts linalg.Matrix
}

// Residual sets r = F(x).
func (s *System) Residual(r, x []float64) Gauges {
	return s.residual(r, x, func(_ *jet.Arena, e *element) sites { return sites{[]site{e.volume}, e.boundary, e.sides, e.loads} })
}

// sites are those of an element that a pass integrates.
type sites struct{ volumes, boundary, sides, loads []site }

// isExact says whether a site's rule leaves nothing to check: it is of a linear term whose coefficients are polynomials of low degree.
func (s *System) isExact(e *element, at site) bool {
	return at.Linear && at.Degree <= 3 && (!e.Cut || s.dim() == 3)
}

// Overintegrate sets r = F(x), by rules with more points, and other ones.
func (s *System) Overintegrate(r, x []float64) Gauges {
	g := s.residual(r, x, func(arena *jet.Arena, e *element) sites {
		all, dense := sites{[]site{e.volume}, e.boundary, e.sides, e.loads}, s.denserSites(arena, e, x)
		if dense.volumes != nil {
			all.volumes = dense.volumes
		}
		if dense.boundary != nil {
			all.boundary = dense.boundary
		}
		return all
	})
	g.Miscounts = linalg.New(s.shared.Size, len(s.elements))
	for _, c := range s.globals.constraints {
		if c.integral >= 0 {
			s.shared.Of(r)[c.row] += s.miscount(g.Miscounts, c, x)
		}
	}
	return g
}

// Recheck does the same, given r = F(x) and its gauges. It integrates only the sites whose rules change.
func (s *System) Recheck(r, x []float64, usual Gauges) Gauges {
	if s.shared.Size > 0 {
		return s.Overintegrate(r, x)
	}
	change := make([]float64, len(r))
	g := s.residual(change, x, func(arena *jet.Arena, e *element) sites {
		dense := s.denserSites(arena, e, x)
		if dense.volumes != nil {
			dense.volumes = append(dense.volumes, negated(e.volume))
		}
		if dense.boundary != nil {
			dense.boundary = append(dense.boundary, cloud.Map(e.boundary, negated)...)
		}
		return dense
	})
	kernel.Add(r, r, change)
	kernel.Add(g.Energy.Data, g.Energy.Data, usual.Energy.Data)
	kernel.Add(g.Mismatch.Data, g.Mismatch.Data, usual.Mismatch.Data)
	kernel.Relu(g.Mismatch.Data, g.Mismatch.Data) // round-off may have left less than nothing
	return g
}

// negated returns a site whose integrals have the other sign.
func negated(at site) site {
	at.Weights = slices.Clone(at.Weights)
	kernel.Affine(at.Weights, at.Weights, -1, 0)
	return at
}

// denserSites returns those that check an element's volume and its boundary. Either is nil if it needs no check.
func (s *System) denserSites(arena *jet.Arena, e *element, x []float64) (dense sites) {
	count := s.denser(e)
	if !s.isExact(e, e.volume) {
		dense.volumes = []site{s.volumeSite(e.Element, count)}
	}
	// Two rules that both ignore a kink can agree by chance. In a solid it crosses so many elements that they do not.
	if s.Weak.Switches != nil && s.dim() < 3 {
		if parts := s.Mesh.Section(e.Element, s.Mesh.Box, count, s.levelSets(e.Index, s.Weak.Switches, x, s.Scalars(x))...); len(parts) > 1 {
			dense.volumes = []site{{Rule: geom.Join(parts, s.dim(), false), Integrand: s.Weak.Volume}}
		}
	}
	if slices.ContainsFunc(e.boundary, func(at site) bool { return !s.isExact(e, at) }) {
		dense.boundary, _ = s.boundarySites(arena, e.interior, count) // if that fails, the usual ones stay
	}
	return dense
}

// miscount sets a constraint's row to what denser rules add to its integral on each element, and returns the sum.
func (s *System) miscount(dst linalg.Matrix, c constraint, x []float64) float64 {
	doubts := s.Integrate(c.integral, x, s.Scalars(x)).Doubts
	for i, doubt := range doubts {
		dst.Set(c.row, i, doubt)
	}
	return kernel.Sum(doubts)
}

// denser returns how many points along an axis check those of an element's usual rules.
func (s *System) denser(e *element) int {
	count := e.Degree + 4 + e.Degree/4
	for axis, spacing := range s.Spacing {
		count = max(count, int(math.Ceil(e.Element.Box.Width(axis)/spacing)))
	}
	return count
}

func (s *System) residual(r, x []float64, sitesOf func(*jet.Arena, *element) sites) Gauges {
	fields, scalars := len(s.Fields), s.Scalars(x)
	g := Gauges{Energy: linalg.New(fields, len(s.elements)), Mismatch: linalg.New(fields, len(s.elements)), Oscillation: linalg.New(fields, len(s.elements))}
	// Each side of a face has a vector of its own, so that elements can be integrated at once.
	traces, constraints := [2][]float64{r, make([]float64, len(r))}, linalg.New(s.shared.Size*s.instants.count(), len(s.elements))
	clear(r)
	// Every linear solve starts from zero, where only the sites with loads have anything to add.
	isZero := s.Linear && s.instants.Rates == nil && !slices.ContainsFunc(x, func(v float64) bool { return v != 0 })
	adds := func(at *site) bool { return !isZero || slices.Contains(at.Loads, true) }
	s.Each(len(s.elements), func(arena *jet.Arena, i int) {
		e := s.elements[i]
		own := sitesOf(arena, e)
		if own.volumes == nil && own.boundary == nil {
			return
		}
		m := s.sampler(arena, i, x, scalars, max(s.orderOf(own.volumes, own.boundary, own.sides), s.globals.order))
		for k := range own.volumes {
			volume := &own.volumes[k]
			if adds(volume) {
				m.add(volume, traces, func(gauge int, sum float64) { g.Energy.Col(i)[gauge] += sum })
			}
			if volume.Points.Rows != e.volume.Points.Rows && math.IsInf(volume.Degree, 1) {
				m.oscillation(g.Oscillation.Col(i), volume)
			}
		}
		for _, surfaces := range [][]site{own.boundary, own.sides} {
			for k := range surfaces {
				if adds(&surfaces[k]) {
					m.add(&surfaces[k], traces, func(gauge int, sum float64) { g.Mismatch.Col(i)[s.Weak.Traces[gauge].Field] += sum })
				}
			}
		}
		for k := range own.loads {
			m.add(&own.loads[k], traces, nil)
		}
		m.constrain(constraints.Col(i))
		m.collect(r)
	})
	kernel.Add(r, r, traces[1])
	for j := range s.instants.count() {
		shared := s.shared.Of(r[j*s.Size:])
		for i := range s.elements {
			kernel.Add(shared, shared, constraints.Col(i)[j*len(shared):])
		}
		s.addTotals(shared, linalg.Matrix{}, scalars)
	}
	return g
}

// add integrates a site's terms against the test functions, and passes on the integrals of its gauges.
func (m *sampler) add(at *site, traces [2][]float64, take func(gauge int, sum float64)) {
	defer m.Release(m.Mark())
	p := m.at(at)
	results := m.eval(p, false)
	m.integrate(p, m.plan(at.Integrand).tests, results.Col, traces)
	for gauge := range at.Gauges {
		if sum := kernel.Dot(at.Weights, results.Col(len(at.Tests)+gauge)); !math.IsNaN(sum) {
			take(gauge, sum)
		}
	}
}

// oscillation sets each field's: the part of each term that the element's polynomials cannot hold,
// over the stiffness of the field's own equation at the shortest wavelength that they can.
func (m *sampler) oscillation(dst []float64, at *site) {
	defer m.Release(m.Mark())
	p, plan, widest := m.at(at), m.plan(at.Integrand), 0.0
	for axis := range m.dim() {
		widest = max(widest, m.e.Element.Box.Width(axis))
	}
	wavenumber := func(o operand) float64 { return math.Pow(2*float64(m.e.Degree+1)/widest, float64(o.rank())) }
	terms := m.eval(p, false).Columns(0, len(at.Tests))
	weighted, moments := space.Matrix(m.Arena, terms.Rows, terms.Cols), space.Matrix(m.Arena, m.e.Size(), terms.Cols)
	weighted.CopyFrom(terms)
	weighted.ScaleRows(at.Weights)
	moments.Zero()
	p.table.Integrate(m.Arena, moments, weighted)
	for k := range moments.Cols {
		m.e.FromBoxMoments(moments.Col(k))
		m.e.ToBox(moments.Col(k))
	}
	p.table.Evaluate(m.Arena, weighted, moments)
	for k, test := range plan.tests {
		rest := weighted.Col(k)
		kernel.Sub(rest, rest, terms.Col(k))
		kernel.Mul(rest, rest, rest)
		dst[test.field] += wavenumber(test) * math.Sqrt(kernel.Dot(rest, at.Weights))
	}
	usual := m.eval(m.at(&m.e.volume), true)
	stiffness := make([]float64, len(dst))
	for k, partial := range at.Partials {
		if test := plan.tests[partial.Term]; partial.Argument < len(at.Slots) && plan.trials[partial.Argument].field == test.field {
			slopes := at.Slope(usual, k)
			stiffness[test.field] += math.Sqrt(kernel.SumSquares(slopes)/float64(len(slopes))) * wavenumber(test) * wavenumber(plan.trials[partial.Argument])
		}
	}
	for field, size := range stiffness {
		if dst[field] /= size; size == 0 {
			dst[field] = 0
		}
	}
}
