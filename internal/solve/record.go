package solve

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

// largestRecorded stands for an error or a residual that is not finite.
const largestRecorded = 1e30

func recorded(v float64) float64 {
	if v < largestRecorded {
		return model.RoundError(v)
	}
	return largestRecorded
}

// remember adds a round to the history.
func (s *slab) remember(now outcome) {
	step := model.Step{Error: recorded(now.total())}
	for _, e := range s.elements {
		step.Coefficients += len(e.c)
	}
	s.addToHistory(step)
}

// addToHistory adds a step. In a march, it replaces all that was known of this slab and of later times.
func (s *slab) addToHistory(step model.Step) {
	if s.clock >= 0 {
		for len(s.history) > 0 && s.history[len(s.history)-1].End > s.box.Low[s.clock] {
			s.history = s.history[:len(s.history)-1]
		}
		step.End = s.box.High[s.clock]
	}
	s.history = append(s.history, step)
}

// record measures the residual at points that the solver has not seen.
func (s *solver) record(elements []*element) *model.Record {
	points, owned := s.probes(elements)
	residuals, sizes := linalg.New(points.Rows, len(s.Equations)), make([]float64, len(s.Equations))
	var inside []int
	for owner, own := range owned {
		if len(own) == 0 {
			continue
		}
		s.sample(elements[owner], geom.Rule{Points: linalg.PickRows(points, own)}, func(m *sampler) {
			for k, equation := range s.Equations {
				t := m.tangent(equation, s.scalars)
				sizes[k] += s.sumOfTerms(t)
				for i, point := range own {
					residuals.Set(point, k, math.Abs(t.value[i]))
				}
			}
		})
		inside = append(inside, own...)
	}

	r := &model.Record{Slabs: s.clock >= 0, History: cloud.Choose(s.history, cloud.Spread(len(s.history), model.RecordRows))}
	for j := range points.Cols {
		r.Points = append(r.Points, model.RoundPlaces(cloud.Choose(points.Col(j), inside)))
	}
	for _, point := range inside {
		worst := 0.0
		for k, size := range sizes {
			worst = max(worst, residuals.At(point, k)*float64(len(inside))/size)
		}
		r.Residuals = append(r.Residuals, recorded(worst))
	}
	return r
}

// sumOfTerms adds up the sizes of a residual's terms over its points. Where they
// all vanish, as in u_xx = 0, it goes by their size for a field that varies.
func (s *solver) sumOfTerms(t tangent) (total float64) {
	slots := t.slots(t.r, t.c)
	for k := range slots.Cols {
		term := slots.Col(k)
		kernel.Mul(term, term, t.partials.Col(k))
		kernel.AbsDiff(term, term, 0)
		total += kernel.Sum(term)
	}
	return max(total, kernel.Sum(s.termSizes(t, s.domain.Width)))
}

// probes returns random points in the domain's box, and those that each element holds.
func (s *solver) probes(elements []*element) (points linalg.Matrix, owned [][]int) {
	dim, random := len(s.Coordinates), rand.New(rand.NewPCG(s.run.Seed, 0))
	points = linalg.New(min(model.RecordRows, 400*dim*dim), dim)
	for j := range dim {
		for i := range points.Rows {
			points.Set(i, j, s.domain.Low[j]+random.Float64()*s.domain.Width(j))
		}
	}
	owned = make([][]int, len(elements))
	for material, shape := range s.Materials {
		for i, within := range shape.Contains(points) {
			holds := func(e *element) bool {
				for j, low := range e.box.Low {
					if v := points.At(i, j); v < low || v > e.box.High[j] {
						return false
					}
				}
				return e.material == material
			}
			if !within {
				continue
			}
			if owner := slices.IndexFunc(elements, holds); owner >= 0 {
				owned[owner] = append(owned[owner], i)
			}
		}
	}
	return points, owned
}
