package collocation

import (
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/problem"
)

// unseenInRows returns the share of the equations' and conditions' laws that falls between the points.
// Refining would not help, as least squares gives up a narrow law once it sees it.
func (s *solver) unseenInRows() float64 {
	shares, scope := make([]float64, len(s.elements)), problem.UnfoundLaws
	if len(s.Coordinates) > mostGridAxes { // there are no peaks
		scope = problem.AllLaws
	}
	for _, equation := range s.Equations {
		s.look(shares, equation.Watch(scope), s.rowsAt(nil))
	}
	for _, condition := range s.Conditions {
		s.look(shares, condition.Residual.Watch(scope), s.rowsAt(condition.Place))
	}
	return kernel.Sum(shares)
}

// unseenInIntegrals returns each element's share of what falls between the points of the integrals.
func (s *solver) unseenInIntegrals() []float64 {
	shares := make([]float64, len(s.elements))
	for _, integral := range s.Integrals {
		// A narrow part that only some other rule hits is still missing from the integral.
		patches := func(e *element) []patch { return s.patches(e, integral) }
		if integral.Constrains {
			patches = s.rowsAt(integral.Place)
		}
		s.look(shares, integral.Integrand.Watch(problem.AllLaws), patches)
	}
	return shares
}

// rowsAt returns the function that gives an element's rules for its rows at a place, as one patch.
func (s *solver) rowsAt(place *problem.Place) func(*element) []patch {
	return func(e *element) []patch {
		if place == nil {
			return []patch{{part: e, rules: []geom.Rule{e.interior()}}}
		}
		return []patch{{part: e, rules: s.at(e, place, density{e.degrees, 1, false}, map[string][]geom.Rule{})}}
	}
}

// look raises each element's share to what the rules of its patches miss. The watch may be nil.
func (s *solver) look(shares []float64, watch *problem.Watch, patches func(*element) []patch) {
	if watch == nil {
		return
	}
	sightings := make([]problem.Sighting, len(shares))
	s.pool().For(len(shares), func(i int) {
		e := s.elements[i]
		arguments := func(at geom.Rule) (arguments problem.Arguments) {
			s.sample(e, at, func(m *sampler) {
				arguments = m.arguments(watch.Reader(), s.scalars)
				arguments.Slots = arguments.Slots.Clone()
			})
			return arguments
		}
		for _, p := range patches(e) {
			for _, rule := range p.rules {
				watch.Look(new(jet.Arena), &sightings[i], p.part.box, rule, arguments)
			}
		}
	})
	problem.Missed(shares, sightings)
}
