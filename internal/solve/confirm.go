package solve

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// confirm checks a solution that seems good enough: that no other fits as well,
// and that nothing hides between the points.
func (s *slab) confirm(w *watch, now outcome, goal float64) (v verdict, done bool, err error) {
	fine := math.Inf(1)
	if len(s.Data) == 0 {
		fine = s.weakest(now.system)
	}
	if s.mustBeUnique() {
		coarse := s.weakest(now.coarse)
		if suspect := fine < min(0.1, 0.35*coarse); fine < singular || suspect && w.suspicions >= 4 {
			return undetermined, true, nil
		} else if suspect && s.enrich() {
			w.suspicions++
			w.forget()
			return 0, false, nil
		}
	}
	// Round-off is a residual too, and the weakest change of the solution magnifies it most.
	if roundOff := 0x1p-53 / fine * min(100, max(1, 1e-3/fine)); roundOff > goal && s.clock >= 0 && fine < 1e-4 {
		return tooLong, true, nil
	} else if w.best.raise(roundOff); roundOff > goal {
		return exhausted, true, nil
	}
	hidden, err := s.audit(now.misfit)
	if err != nil {
		return 0, true, err
	}
	if excess := math.Sqrt(kernel.Sum(hidden)); excess*now.error < goal*now.residual || excess < goal/10 {
		return converged, true, nil
	}
	w.best.raise(math.Sqrt(kernel.Sum(hidden)) + goal)
	w.forget()
	changes := map[*element]change{}
	for i, e := range s.elements {
		if axes := slices.DeleteFunc(freeAxes(e.box), func(j int) bool { return s.isSmallest(e, j) }); hidden[i] > slices.Max(hidden)/100 {
			changes[e] = change{e.degrees, axes}
		}
	}
	if len(s.Coordinates) > mostGridAxes || s.Parts > 0 {
		return exhausted, !s.enrich(), nil
	}
	s.apply(changes, false)
	return 0, false, nil
}

// singular is the weighted residual below which a change of the solution counts as causing none.
const singular = 1e-11

// mustBeUnique says whether to look for other solutions. Observations pick the
// smoothest, and later slabs are as well posed as the first.
func (s *slab) mustBeUnique() bool { return s.before == nil && len(s.Data) == 0 }

// weakest estimates the least weighted residual that a change of the solution by
// its own scale can cause, by one step of inverse iteration from random values.
func (s *slab) weakest(sys *system) float64 {
	x, random := sys.Vector(), rand.New(rand.NewPCG(s.run.Seed, 2))
	for i, e := range s.elements {
		gradient := make([]float64, len(e.c))
		s.sample(e, e.interior(), func(m *sampler) {
			for field, r := range s.values {
				load := rootShares(m.rule)
				for p := range load {
					load[p] *= random.NormFloat64() * math.Sqrt(e.volume) / s.scales[field]
				}
				m.tangent(r, s.scalars).pull(gradient, nil, load)
			}
		})
		copy(sys.Block(x, i), gradient)
	}
	for k := range min(len(s.Parameters), s.free) {
		sys.Block(x, sys.scalarBlock())[k] = random.NormFloat64() / s.scalarScale(k)
	}
	sys.SolveNormal(x)
	rows, mode := sys.Times(x), sys.step(x)
	for i, kept := range sys.kept {
		clear(mode.elements[i][kept:])
	}
	return math.Sqrt(kernel.Dot(rows, rows)) / s.length(mode)
}

// audit evaluates the rows at several times as many points, which finds a narrow
// source or pulse that the usual points fell either side of. It returns the
// squared residual that each element has beyond what it showed.
func (s *slab) audit(seen misfit) (hidden []float64, err error) {
	const auditPoints = 8000
	points := 0
	for _, e := range s.elements {
		points += len(e.interior().Weights)
	}
	share := s.box.Width(max(0, s.clock)) / s.domain.Width(max(0, s.clock))
	factor := math.Pow(auditPoints*max(share, 0.2)/float64(points), 1/float64(len(s.Coordinates)))
	hidden = make([]float64, len(s.elements))
	faults := make([]error, len(s.elements))
	s.run.Pool.For(len(s.elements), func(i int) {
		dense := *s.elements[i]
		s.placeRows(&dense, density{dense.degrees, min(max(factor, 1.15), 60), false})
		dense.strengths = s.newStrengths()
		s.eachRow(&dense, isStated, func(at *site, r *row, m *sampler) {
			t := m.tangent(r.r, s.scalars)
			faults[i] = cmp.Or(faults[i], t.fault())
			s.weighRow(at, r, t)
			r.weighted(t.value)
			hidden[i] += kernel.Dot(t.value, t.value)
		})
		hidden[i] = max(0, hidden[i]-9*seen.elements[i])
	})
	return hidden, cmp.Or(faults...)
}
