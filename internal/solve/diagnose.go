package solve

import (
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// checkPlaces refuses a condition that applies nowhere.
func (s *slab) checkPlaces() error {
	used := make([]bool, len(s.Conditions))
	for _, e := range s.elements {
		for _, at := range e.sites[1:] {
			if r := at.rows[0]; r.role == condition {
				used[r.index] = true
			}
		}
	}
	if k := slices.Index(used, false); k >= 0 {
		return s.Conditions[k].Place.Empty()
	}
	return nil
}

// diagnose says why the problem has no single answer.
func (s *slab) diagnose(o outcome) error {
	grown := false
	for field, scale := range s.scales {
		grown = grown || scale > 1e7*s.balance[field]
	}
	switch {
	case s.clock >= 0 && (s.before != nil || o.verdict == tooLong):
		c := s.Coordinates[s.clock]
		return fmt.Errorf("no solution past %s = %.6g: it blows up or stops being smooth there", c.Name, s.box.Low[s.clock])
	case o.verdict == undetermined && !grown:
		return fmt.Errorf("many solutions: something can be added to one without breaking any equation or condition, so a condition is probably missing")
	case o.verdict == undetermined:
		return fmt.Errorf("no solution: the problem is at a resonance, or its sources do not balance its conditions")
	case !s.linear:
		return fmt.Errorf("no solution was found: %s cannot be met along with the rest. There may be none for these constants, or one that needs a closer [guess]", s.worstRow())
	}
	return fmt.Errorf("no solution: %s cannot be met along with the rest, so the conditions probably contradict each other or the equations", s.worstRow())
}

// worstRow names the equation or condition with the largest weighted residual.
func (s *slab) worstRow() string {
	squares, worst := map[string]float64{}, s.Equations[0].Source
	for _, e := range s.elements {
		s.eachRow(e, func(r *row) bool { return r.role == equation || r.role == condition }, func(_ *site, r *row, m *sampler) {
			values := m.value(r.r, s.scalars)
			r.weighted(values)
			if squares[r.r.Source] += kernel.Dot(values, values); squares[r.r.Source] > squares[worst] {
				worst = r.r.Source
			}
		})
	}
	return worst
}
