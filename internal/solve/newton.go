package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// A misfit is the squared weighted residuals of a slab.
type misfit struct {
	// elements holds each element's, with half of its joints', and without observations.
	elements []float64
	// data holds each table of observations'.
	data []float64
	// equations is the sum of all but the data, and total has those and the roughness too.
	equations, total float64
}

// misfit evaluates the rows, with the weights of the last linearisation.
func (s *slab) misfit() misfit {
	n := len(s.elements)
	m := misfit{elements: make([]float64, n), data: make([]float64, len(s.Data))}
	data := make([][]float64, n)
	s.run.Pool.For(n, func(i int) {
		data[i] = make([]float64, len(s.Data))
		s.eachRow(s.elements[i], isOwn, func(_ *site, r *row, p *sampler) {
			values := p.value(r.r, s.scalars)
			if r.weighted(values); r.role == observation {
				data[i][r.index] += kernel.Dot(values, values)
			} else {
				m.elements[i] += kernel.Dot(values, values)
			}
		})
	})
	jumps, number := make([]float64, len(s.joints)), map[*element]int{}
	s.run.Pool.For(len(jumps), func(k int) {
		s.sampleBoth(s.joints[k], func(sides [2]*sampler) {
			for _, r := range s.joints[k].rows {
				jump := sides[0].value(r.r, s.scalars)
				kernel.Sub(jump, jump, sides[1].value(r.r, s.scalars))
				r.weighted(jump)
				jumps[k] += kernel.Dot(jump, jump) / 4 // each side's row misses by half
			}
		})
	})
	for i, e := range s.elements {
		number[e] = i
		kernel.Add(m.data, m.data, data[i])
	}
	for k, j := range s.joints {
		m.elements[number[j.sides[0]]] += jumps[k]
		m.elements[number[j.sides[1]]] += jumps[k]
	}
	m.equations = kernel.Sum(m.elements)
	for k, weight := range s.totalWeights {
		value, _ := s.evaluateTotal(s.Totals[k])
		m.equations += weight * weight * value * value
	}
	if m.total = m.equations + kernel.Sum(m.data); s.smoothness > 0 {
		m.total += s.smoothness * s.smoothness * s.dataWeight * s.dataWeight * s.roughness()
	}
	return m
}

// state returns a copy of the coefficients and the scalars.
func (s *slab) state() step {
	state := step{scalars: slices.Clone(s.scalars)}
	for _, e := range s.elements {
		state.elements = append(state.elements, slices.Clone(e.c))
	}
	return state
}

func (s *slab) restore(state step) {
	for i, e := range s.elements {
		copy(e.c, state.elements[i])
	}
	copy(s.scalars, state.scalars)
}

// move sets the slab to start + length·d.
func (s *slab) move(start, d step, length float64) {
	s.restore(start)
	for i, e := range s.elements {
		kernel.Axpy(e.c, length, d.elements[i])
	}
	kernel.Axpy(s.scalars[:len(d.scalars)], length, d.scalars)
	s.updateIntegrals()
}

// length returns the size of a step relative to the scales, in the field or parameter that it moves most.
func (s *slab) length(d step) float64 {
	squares, longest := make([]float64, len(s.Fields)), 0.0
	for i, e := range s.elements {
		if !e.cut { // the coefficients tell the size, to a small factor
			for k, c := range d.elements[i] {
				squares[k%len(squares)] += e.volume * c * c
			}
			continue
		}
		s.sample(e, e.interior(), func(m *sampler) {
			for field, r := range s.values {
				values := m.slots(r, d.elements[i]).Col(0)
				kernel.Mul(values, values, values)
				squares[field] += e.volume * kernel.Dot(values, m.rule.Weights) / kernel.Sum(m.rule.Weights)
			}
		})
	}
	for field, sum := range squares {
		longest = max(longest, math.Sqrt(sum)/s.scales[field])
	}
	for k := range min(len(s.Parameters), len(d.scalars)) {
		longest = max(longest, math.Abs(d.scalars[k])/s.scalarScale(k))
	}
	return longest
}

// A descent is where Gauss-Newton ended on one set of elements.
type descent struct {
	rows   *linearisation
	system *system
	misfit misfit
	// left estimates the relative distance that is still to go.
	left  float64
	steps int
}

// descend takes damped Gauss-Newton steps until the distance left is within
// accuracy, the misfit stops falling, or the steps are used up.
func (s *slab) descend(accuracy float64, steps int, linear bool) (descent, error) {
	var d descent
	s.updateIntegrals()
	for last := math.Inf(1); ; {
		var err error
		if d.rows, err = s.linearise(); err != nil {
			return d, err
		}
		d.system = s.newSystem(d.rows)
		if !s.afford(d.system) {
			return d, errTooLarge
		}
		if err := d.system.Factor(s.patience(), s.run.Pool); err != nil {
			return d, err
		}
		d.steps++
		direction := d.system.step(d.system.Solution())
		if linear {
			s.move(d.rows.start, direction, 1)
			d.misfit = s.misfit()
			// A step to a large offset leaves round-off that a second one removes.
			if d.steps < min(2, steps) && s.length(direction) > 300 {
				continue
			}
			return d, nil
		}
		length, before := s.length(direction), s.misfit().total
		damping := s.search(&d, direction, length, before)
		// A first step is taken to converge quadratically, and later ones at the rate seen.
		d.left = length * min(1, max(10*length, 2*length/last))
		if last = length; damping < 1 {
			d.left, last = length, length/2
		}
		stalled := d.misfit.total > 0.98*before && (damping < 1 || d.left > length/2)
		if d.left <= accuracy || stalled || d.steps >= steps || s.interrupted() {
			return d, nil
		}
	}
}

// invert takes a long step in a parameter as one in its reciprocal, if that lowers
// the misfit. A straight step in a denominator overshoots through zero, and then runs away.
func (s *slab) invert(d *descent, direction step, damping float64) {
	for k := range s.Parameters {
		start, straight := d.rows.start.scalars[k], s.scalars[k]
		if share := damping * direction.scalars[k] / start; math.Abs(share) > 0.1 && start != 0 {
			s.scalars[k] = start / (1 - share)
			if m := s.misfit(); m.total < d.misfit.total {
				d.misfit = m
			} else {
				s.scalars[k] = straight
			}
		}
	}
}

// search halves a step until it lowers the misfit, moves there, and returns the share taken.
func (s *slab) search(d *descent, direction step, length, before float64) float64 {
	// Near the solution a step is sound even if heavy rows, or round-off, say otherwise.
	short := 3e-3
	if s.dataWeight < 0.1 {
		short = 0.1
	}
	for damping := 1.0; damping*min(length, 1e6) > 1e-4 || damping == 1; damping /= 2 {
		s.move(d.rows.start, direction, damping)
		d.misfit = s.misfit()
		if s.invert(d, direction, damping); d.misfit.total < before || length < short && !math.IsNaN(d.misfit.total) {
			return damping
		}
		if damping < 1e-9 {
			break
		}
	}
	s.restore(d.rows.start)
	d.misfit = s.misfit()
	return 0
}
