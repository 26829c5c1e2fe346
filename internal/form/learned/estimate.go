package learned

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
)

// The error e of a solution with the residual r solves L·e = r, where L is the linearised problem. The estimate solves that by least
// squares at points that had no part in the fit, among the solution's own terms, the domain's gravest modes, and the
// new terms that best match r. That gives a part e₁ of the error and leaves a part r₂ of the residual. The new terms also
// show how much error a unit of such residual causes. With that gain,
//
//	estimate  =  solvedMargin·|e₁| + leftMargin·gain·|r₂|.
const (
	solvedMargin, leftMargin = 1.5, 2
	// leastGain allows for a residual that is unlike any new term. The rows are scaled so that a smooth one has a gain of about 1.
	leastGain = 0.5
	// The estimate's basis has at most ownTerms of the solution's terms, and newTerms others.
	ownTerms, newTerms = 400, 40
	// examFloor is the least weight of a point, over that of an even sample. It lets a narrow source count, whose volume random points cannot measure.
	examFloor = 1e-6
	// A gain above singular is that of round-off: some mode changes the solution, and no row.
	singular = 1e8
)

// An estimate is each output's error, in its units and relative to its standard deviation.
type estimate struct {
	RMS, Relative []float64
	// Parameters has the error of each. Integrands has the RMS error of each, and Terms the size of its terms if it is zero within that.
	Parameters, Integrands, Terms []float64
	// Error is the worst relative error of an output or a parameter. Aside is the worst of an integrand, with a margin for the numbers that are made of it.
	Error, Aside float64
}

func (e estimate) worst() float64 { return max(e.Error, e.Aside) }

// withGravestModes returns the expansion with the levels of a box's and a ball's lowest modes, and the entries of those and other smooth
// functions. A resonance or a missing condition shows in them first.
func (sys *system) withGravestModes(u pursuit.Expansion) (pursuit.Expansion, []pursuit.Entry) {
	const cosineDegree, radialDegree = 16, 8
	box, ball := pursuit.Level{IsProduct: true}, pursuit.Level{}
	for axis := range u.Axes {
		k := slices.Index(sys.points.Space, axis)
		if k < 0 {
			box.Series.Add(pursuit.Power(axis, 0), 1)
			continue
		}
		for degree := 0; degree <= cosineDegree; degree += 2 { // cos(πz/2), by Jacobi and Anger's expansion
			box.Series.Add(pursuit.Power(axis, degree), float64(min(2, 1+degree)*(1-degree%4))*math.Jn(degree, math.Pi/2))
		}
		half, offset := sys.points.Box.Width(axis)/2, 0.0
		if hull := sys.points.Hull; hull != nil {
			offset = sys.points.Box.Low[axis] + half - hull.Centre[k]
		}
		ball.Series.Add(pursuit.Power(axis, 1), 2*half*offset)
		ball.Series.Add(pursuit.Power(axis, 2), half*half/2)
	}
	modes := pursuit.Expansion{Axes: u.Axes, Levels: []pursuit.Level{box, ball}}
	if len(sys.points.Space) == 0 || !sys.FindRanges(modes) {
		modes.Levels = nil
	}
	u = u.Clone()
	var entries []pursuit.Entry
	for field := range u.Fields {
		entries = append(entries, pursuit.Entry{Part: field})
		for axis := range u.Axes {
			entries = append(entries, pursuit.Entry{Part: field, Term: pursuit.Power(axis, 1)})
		}
		for k, most := range []int{1, radialDegree}[:len(modes.Levels)] {
			for degree := 1; degree <= most; degree++ {
				entries = append(entries, pursuit.Entry{Part: field, Term: pursuit.Power(u.Axes+len(u.Levels)+k, degree)})
			}
		}
	}
	u.Levels = append(u.Levels, modes.Levels...)
	return u, entries
}

// meter returns the system whose rows are a probe over its place, weighted so that their norm is its RMS.
func (s *solver) meter(of *law, u pursuit.Expansion, n int) *system {
	sys, rule := s.newSystem(), s.points.At(of.place, n)
	factors := make([]float64, len(rule.Weights))
	for i, share := range rule.Weights {
		factors[i] = math.Sqrt(share)
	}
	sys.add(of, rule, factors)
	sys.linearise(u)
	return sys
}

// unweighted divides the points' shares of the mean square out of some rows. It returns those shares too, which sum to the number of laws.
func (sys *system) unweighted(rows []float64) (values, shares []float64) {
	for _, b := range sys.blocks {
		for i, v := range b.Own(rows) {
			if share := b.Weights[i]; share > 0 {
				values, shares = append(values, v/math.Sqrt(share)), append(shares, share)
			}
		}
	}
	return values, shares
}

// isSingular says whether some smooth function can be added to a field without changing any row.
func (sys *system) isSingular(u pursuit.Expansion) bool {
	const points = 1000
	u, modes := sys.withGravestModes(u)
	var values []linalg.Matrix
	for _, unknown := range sys.outputs[:len(u.Fields)] {
		m := sys.meter(unknown, u, points+2*len(modes))
		size, _ := m.sensitivity()
		own := m.Design(u, modes)
		kernel.Affine(own.Data, own.Data, 1/size, 0)
		values = append(values, own)
	}
	return !(linalg.Gain(sys.run.Pool, linalg.Stack(values...), sys.Design(u, modes)) < singular)
}

// examine estimates an expansion's errors.
func (s *solver) examine(u pursuit.Expansion) (e estimate, err error) {
	const leastRows, rowsPerTerm, outputPoints, directions = 6000, 8, 3000, 8
	own := u.Entries(0, len(u.Fields))
	own = slices.Concat(own[:min(len(own), ownTerms)], u.LevelEntries())
	s.isHolding = false
	sys, err := s.drawAll(u, leastRows+rowsPerTerm*len(own), examFloor)
	if err != nil {
		return e, err
	}
	u, modes := sys.withGravestModes(u)
	sp := sys.NewSpan(sys.Misfit, nil)
	sp.Take(u, slices.Concat(modes, own))
	old := len(sp.Entries)
	sp.TakeBest(u, newTerms)
	if len(u.Parameters) > 0 {
		sp.Take(u, u.ParameterEntries())
	}

	// The first change is e₁. The next few each have a residual of norm 1, among those of the new terms
	// and the parameters. As many more are what the noise in any observations would cause.
	changes := linalg.New(len(sp.Entries), 1+2*directions)
	copy(changes.Col(0), sp.Coordinates)
	changes.Columns(1+directions, changes.Cols).CopyFrom(sys.noise(sp, directions))
	for k := 1; k <= directions; k++ {
		for j := old; j < changes.Rows; j++ {
			changes.Set(j, k, s.points.Random.NormFloat64())
		}
		linalg.Normalise(changes.Col(k))
	}
	changes, left := sp.Coefficients(changes), scatter.UpperRMS(sys.unweighted(sp.Residual))
	errorOf := func(effects linalg.Matrix, solved, size float64) float64 {
		typical := func(first int) float64 {
			return linalg.Norm(effects.Data[first*effects.Rows:][:directions*effects.Rows]) / math.Sqrt(directions)
		}
		return solvedMargin*solved + leftMargin*max(typical(1), leastGain*size)*left + typical(1+directions)
	}
	for k, value := range u.Parameters {
		doubt := math.Inf(1)
		if j := slices.IndexFunc(sp.Entries, func(e pursuit.Entry) bool { return e.IsParameter() && e.Parameter() == k }); j >= 0 {
			effects := linalg.PickRows(changes, []int{j}).Clone()
			doubt = errorOf(effects, math.Abs(effects.At(0, 0)), math.Abs(value))
		}
		e.Parameters, e.Error = append(e.Parameters, doubt), max(e.Error, relative(doubt, value, math.Abs(s.Parameters[k].Start)))
	}
	for k, output := range slices.Concat(s.outputs, s.integrands) {
		m := s.meter(output, u, outputPoints)
		effects := linalg.New(m.Rows, changes.Cols)
		linalg.Gemm(s.run.Pool, linalg.Plain, linalg.Plain, 1, m.Design(u, sp.Entries), changes, 0, effects)
		size, terms := m.sensitivity()
		rms := errorOf(effects, scatter.UpperRMS(m.unweighted(effects.Col(0))), size)

		kernel.Sub(m.Misfit, m.Misfit, effects.Col(0))
		moments := solution.MomentsOf(m.unweighted(m.Misfit))
		if k >= len(s.outputs) {
			const margin = 3
			if moments.RMS() > zeroWithin*rms {
				size = 0
			}
			e.Integrands, e.Terms = append(e.Integrands, rms), append(e.Terms, size)
			e.Aside = max(e.Aside, margin*relative(rms, moments.RMS(), size))
			continue
		}
		yardstick := moments.Yardstick(rms, terms)
		if k < len(u.Fields) {
			yardstick = moments.FieldYardstick(rms, terms)
		}
		if rms = max(rms, roundOff*moments.RMS()); !(rms/yardstick < solution.LargestError) {
			rms, yardstick = solution.LargestError, 1
		}
		e.RMS, e.Relative, e.Error = append(e.RMS, rms), append(e.Relative, rms/yardstick), max(e.Error, rms/yardstick)
	}
	return e, sys.checkTables(u)
}

// noise returns some random draws of the observations' noise, in the span's basis. They are as large as the observations' residuals, which then stop counting as error.
func (sys *system) noise(sp *pursuit.Span, draws int) linalg.Matrix {
	rows := linalg.New(sp.Rows, draws)
	for _, b := range sys.blocks {
		for i := range b.observed {
			for k := range draws {
				rows.Set(b.First+i, k, sp.Residual[b.First+i]*sys.points.Random.NormFloat64())
			}
			sp.Residual[b.First+i] = 0
		}
	}
	return sp.Project(rows)
}

// roundOff is about the least relative error of a sum of many terms.
const roundOff = 1e-15

// sensitivity returns about how much a meter's quantity changes if the fields change by their units, and the size of the terms that it is made of.
func (sys *system) sensitivity() (size, terms float64) {
	sizes := make([]float64, sys.Rows)
	for field, unit := range sys.scales {
		for _, b := range sys.blocks {
			b.measure(b.Own(sizes), b.Operators[field])
		}
		size, terms = size+unit*linalg.Norm(sizes), terms+sys.terms[field]*linalg.Norm(sizes)
	}
	return size, terms
}

// checkTables returns an error if the rows read a table outside its range.
func (sys *system) checkTables(u pursuit.Expansion) (err error) {
	for _, b := range sys.blocks {
		if err != nil || !sys.HasTables() {
			break
		}
		jet.WithArena(func(arena *jet.Arena) {
			slots := b.slots(arena, u, b.Z)
			err = sys.CheckTables(arena, b.Residual, problem.Arguments{Points: b.Points, Normals: b.Normals, Slots: slots, Scalars: u.Parameters})
		})
	}
	return err
}

// unseen returns how much of a narrow coefficient, such as one with a window of temperature, falls between the random points.
func (s *solver) unseen(u pursuit.Expansion) float64 {
	const points = 1000
	share := []float64{0}
	for _, l := range s.laws {
		watch := l.Watch(problem.UnfoundLaws)
		if watch == nil {
			continue
		}
		rule, reader, sightings := s.points.At(l.place, points), newProbe(s.Problem, watch.Reader()), make([]problem.Sighting, 1)
		if rule.Normals.Cols == 0 { // without them the watch would search on a full grid
			rule.Normals = linalg.New(len(rule.Weights), u.Axes)
		}
		watch.Look(new(jet.Arena), &sightings[0], s.points.Box, rule, func(at geom.Rule) problem.Arguments {
			slots := reader.slots(new(jet.Arena), u, s.scaled(at.Points))
			return problem.Arguments{Points: at.Points, Normals: at.Normals, Slots: slots, Scalars: u.Parameters}
		})
		problem.Missed(share, sightings)
	}
	return share[0]
}
