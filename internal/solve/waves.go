package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/problem"
)

// expectWaves splits a line's elements until each can hold the waves that the
// equations themselves make. Until then least squares prefers a solution that
// dies away, and refinement would creep along behind it, an element a round.
func (s *slab) expectWaves() {
	const phasePerElement, degree, mostElements = 22, 32, 4096
	for len(s.Coordinates) == 1 && s.clock < 0 && s.Parts == 0 && s.Degree == nil && len(s.elements) <= mostElements/2 {
		changes := map[*element]change{}
		for _, e := range s.elements {
			if s.wavenumber(e)*e.box.Width(0) > phasePerElement && !s.isSmallest(e, 0) {
				changes[e] = change{[]int{degree}, []int{0}}
			}
		}
		if len(changes) == 0 {
			return
		}
		s.apply(changes, false)
		s.layOut()
	}
}

// wavenumber returns the mean over an element of √(c/a), for equations with the
// terms a·u_xx + c·u, where a and c have the same sign.
func (s *slab) wavenumber(e *element) (highest float64) {
	s.eachRow(e, withRole(equation), func(_ *site, r *row, m *sampler) {
		t := m.tangent(r.r, s.scalars)
		for a, slot := range r.r.Slots {
			c := slices.IndexFunc(r.r.Slots, func(other problem.Slot) bool { return other.Field == slot.Field && other.Orders[0] == 0 })
			if slot.Orders[0] != 2 || c < 0 || !t.isFinite() {
				continue
			}
			sum := 0.0
			for i, coefficient := range t.partials.Col(a) {
				if ratio := t.partials.At(i, c) / coefficient; ratio > 0 && coefficient != 0 {
					sum += math.Sqrt(ratio)
				}
			}
			highest = max(highest, sum/float64(m.N))
		}
	})
	return highest
}
