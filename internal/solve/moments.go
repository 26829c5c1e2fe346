package solve

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/problem"
)

// moments are the mean and spread of a function over some of the domain.
type moments struct {
	measure, mean float64
	scatter       float64 // the integral of the squared distance from the mean
}

func momentsOf(values, weights []float64) moments {
	m := moments{measure: kernel.Sum(weights)}
	m.mean = kernel.Dot(values, weights) / m.measure
	for i, v := range values {
		m.scatter += weights[i] * (v - m.mean) * (v - m.mean)
	}
	return m
}

func (m moments) plus(o moments) moments {
	measure, gap := m.measure+o.measure, o.mean-m.mean
	return moments{measure, m.mean + gap*(o.measure/measure), m.scatter + o.scatter + gap*gap*m.measure*(o.measure/measure)}
}

func (m moments) std() float64 { return math.Sqrt(m.scatter / m.measure) }

func (m moments) rms() float64 { return math.Hypot(m.mean, m.std()) }

// A survey is the moments of some residuals over a slab, and of their changes under some steps.
type survey struct {
	values []moments
	// sizes holds the mean size of each one's terms, and gains that over the
	// scale of the field of the same index.
	sizes, gains []float64
	// bulks holds the mean size of the parts that make up each, which may cancel.
	bulks   []float64
	changes [][]moments // by step
}

func (s *slab) survey(residuals []*problem.Residual, steps ...step) survey {
	fresh := func() survey {
		v := survey{values: make([]moments, len(residuals)), sizes: make([]float64, len(residuals)), bulks: make([]float64, len(residuals)), changes: make([][]moments, len(steps))}
		for k := range steps {
			v.changes[k] = make([]moments, len(residuals))
		}
		return v
	}
	parts := make([]survey, len(s.elements))
	s.pool().For(len(parts), func(i int) {
		e := s.elements[i]
		parts[i] = fresh()
		s.sample(e, e.interior(), func(m *sampler) {
			for o, r := range residuals {
				t := m.tangent(r, s.scalars)
				parts[i].values[o], parts[i].sizes[o] = momentsOf(t.value, m.rule.Weights), e.volume*mean(s.termSizes(t, s.extentAlong))
				parts[i].bulks[o] = e.volume * t.bulk()
				for k, d := range steps {
					parts[i].changes[k][o] = momentsOf(t.change(d.elements[i], d.scalars), m.rule.Weights)
				}
			}
		})
	})
	total := fresh()
	for _, part := range parts {
		kernel.Add(total.sizes, total.sizes, part.sizes)
		kernel.Add(total.bulks, total.bulks, part.bulks)
		addMoments(total.values, part.values)
		for k := range steps {
			addMoments(total.changes[k], part.changes[k])
		}
	}
	volume := 0.0
	for _, e := range s.elements {
		volume += e.volume
	}
	kernel.Affine(total.sizes, total.sizes, 1/volume, 0)
	kernel.Affine(total.bulks, total.bulks, 1/volume, 0)
	for field, scale := range s.scales {
		total.gains = append(total.gains, total.sizes[field]/scale)
	}
	return total
}

// bulk returns about how much the fields' levels contribute to a residual, each taken as positive.
func (t tangent) bulk() (total float64) {
	for k, slot := range t.r.Slots {
		if sum(slot.Orders) == 0 && !t.cut {
			total += math.Abs(mean(t.partials.Col(k)) * t.c[slot.Field])
		}
	}
	return total
}

func addMoments(total, more []moments) {
	for o, m := range more {
		total[o] = total[o].plus(m)
	}
}

// yardstick returns what an error in a function is measured against: its standard
// deviation. One that is constant, as far as its error lets us tell, is judged on
// its own size or, if that is zero too, on the size of the terms it appears with.
func yardstick(m moments, doubt, terms float64) float64 {
	size := max(math.Abs(m.mean), terms)
	if m.std() > 1e-12*size && (m.std() > 3*doubt || m.std() > 1e-4*size) {
		return m.std()
	}
	if math.Abs(m.mean) > max(1e-12*terms, 3*doubt) {
		return math.Abs(m.mean)
	}
	return max(terms, 1e-300)
}
