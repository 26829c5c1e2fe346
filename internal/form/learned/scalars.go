package learned

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
)

// Parameters are further columns of the least-squares problem, and observations further rows. Integrals are taken of the finished solution.

// observationWeight is a table's weight, relative to the equations. It is small, so that noise moves the parameters and hardly distorts the solution.
const observationWeight = 0.1

// drawAll returns a system of all the laws, and of the observations.
func (s *solver) drawAll(u pursuit.Expansion, n int, floor float64) (*system, error) {
	sys, err := s.draw(s.laws, u, n, floor)
	if err == nil && len(s.Data) > 0 {
		for k := range s.Data {
			sys.observe(k, observationWeight/s.spread(k))
		}
		sys.linearise(u)
	}
	return sys, err
}

// observe adds rows whose norm is a factor times the RMS miss of a table.
func (sys *system) observe(table int, factor float64) {
	data, first := sys.Data[table], len(sys.blocks)
	n := len(data.Values)
	rule := geom.Rule{Points: data.Points, Weights: slices.Repeat([]float64{1 / float64(n)}, n)}
	sys.add(sys.outputs[data.Output], rule, slices.Repeat([]float64{factor / math.Sqrt(float64(n))}, n))
	for _, b := range sys.blocks[first:] {
		b.observed = data.Values[b.First-sys.blocks[first].First:][:b.Z.Rows]
		b.Near = nil
	}
}

// spread returns how much a table's values vary.
func (s *solver) spread(table int) float64 {
	values := s.Data[table].Values
	m := solution.MomentsOf(values, slices.Repeat([]float64{1}, len(values)))
	return cmp.Or(m.Std(), m.RMS(), 1)
}

// scatterOf returns the RMS residual of a table, and whether smooth functions explain far more of it than they would of noise.
func (s *solver) scatterOf(table int, u pursuit.Expansion) (rms float64, isSmooth bool) {
	// Of pure noise, each function would explain one row's share. A trend counts if they explain chance times that, and beyondChance shares more.
	const rowsPerTerm, chance, beyondChance = 4, 2, 20
	sys := s.newSystem()
	sys.observe(table, 1)
	sys.linearise(u)
	u, modes := sys.withGravestModes(u)
	entries := slices.Concat(modes, u.Entries(0, len(u.Fields)))
	entries = entries[:min(len(entries), sys.Rows/rowsPerTerm)]
	sp := sys.NewSpan(sys.Misfit, nil)
	before := sp.Cost()
	if len(entries) > 0 {
		sp.Take(u, entries)
	}
	return math.Sqrt(before), (1-sp.Cost()/before)*float64(sys.Rows) > float64(chance*len(sp.Entries)+beyondChance)
}

// describeScalars sets a result's parameters, numbers and scatter.
func (s *solver) describeScalars(r *solution.Result, u pursuit.Expansion, e estimate) {
	r.Parameters, r.StandardErrors = u.Parameters, slices.Clone(e.Parameters)
	scalars, doubts := slices.Clone(u.Parameters), cloud.Map(e.Parameters, func(bound float64) hp.Doubt { return hp.Doubt{Bound: bound} })
	s.anchor(u)
	for k, integrand := range s.integrands {
		in := s.integrate(integrand, u, e.Integrands[k])
		scalars = append(scalars, in.Value)
		doubts = append(doubts, hp.Doubt{Bound: in.Error + in.Measure*e.Integrands[k], Magnitude: max(in.Size, in.Measure*e.Terms[k])})
	}
	hp.SetNumbers(r, s.Numbers, scalars, doubts)
	for k, data := range s.Data {
		rms, isSmooth := s.scatterOf(k, u)
		// A solution that has not converged leaves a smooth residual too, which says nothing against the observations.
		const plainly = 3
		if r.Scatter = append(r.Scatter, rms); isSmooth && rms > plainly*e.RMS[data.Output] && rms/s.spread(k) > s.Tolerance {
			r.Contradicted = true
			r.Doubt(rms / s.spread(k))
		}
	}
}

// A quantity that is under zeroWithin times its error counts as zero.
const zeroWithin = 3

// relative returns an error over its value or, if that is zero within the error, over the size of its terms.
func relative(doubt, value, size float64) float64 {
	if value = math.Abs(value); value < zeroWithin*doubt {
		value = max(value, size)
	}
	if share := doubt / (value + math.SmallestNonzeroFloat64); share < solution.LargestError {
		return share
	}
	return solution.LargestError
}

// integrate takes an integrand with some RMS error, to the tolerance or to well within what that error allows.
func (s *solver) integrate(integrand *law, u pursuit.Expansion, rms float64) scatter.Integral {
	// A number may be made of several integrals, and the solution has an error of its own.
	const share = 0.25
	values := func(rule geom.Rule) []float64 { return s.plain(integrand, rule).residuals(u) }
	return s.points.Integrate(integrand.place, values, func(in scatter.Integral) bool {
		return relative(in.Error, in.Value, in.Size) <= share*s.Tolerance || !(in.Error > share*rms*in.Measure) || s.run.Context.Err() != nil
	})
}
