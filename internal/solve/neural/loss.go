package neural

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
)

// A term of the loss is the mean square of a residual over a place, in units of
// the size of the residual's terms.
type term struct {
	*probe
	place *problem.Place
	// sample returns about n points of the place, and any targets there.
	sample func(n int) (geom.Rule, []float64)
	// share is its part of the rows, or 0 if its points are given. weight multiplies the rows.
	share, weight float64
}

const (
	// conditionShare is the number of rows of all conditions, over that of all equations.
	conditionShare = 0.3
	// A term has at least leastRows, and at most mostGiven of points that are given.
	leastRows, mostGiven = 32, 4096
	// oversampling is how many points are looked at for each that is kept.
	oversampling = 6
	// lengthsPerBox is how many lengths of variation a field is taken to have along an axis.
	lengthsPerBox = 4
	// dataWeight is small so that noise in observations hardly bends the equations.
	dataWeight = 0.1
)

// lossTerms returns the residual loss of the problem.
func (s *solver) lossTerms() (terms []term) {
	dim := len(s.Coordinates)
	for _, r := range s.Equations {
		sample := func(n int) (geom.Rule, []float64) { return s.points.At(nil, n), nil }
		terms = append(terms, term{probe: newProbe(r, dim), sample: sample, share: 1 / float64(len(s.Equations)), weight: 1})
	}
	for _, c := range s.Conditions {
		sample := func(n int) (geom.Rule, []float64) { return s.points.At(c.Place, n), nil }
		terms = append(terms, term{probe: newProbe(c.Residual, dim), place: c.Place, sample: sample, share: conditionShare / float64(len(s.Conditions)), weight: 1})
	}
	for _, r := range s.Totals {
		terms = append(terms, fixedTerm(r, linalg.New(1, dim), nil, 1))
	}
	for _, data := range s.Data {
		terms = append(terms, fixedTerm(s.Outputs[data.Output].Value, data.Points, data.Values, dataWeight))
	}
	return terms
}

func fixedTerm(r *problem.Residual, points linalg.Matrix, targets []float64, weight float64) term {
	rule := geom.Rule{Points: points, Weights: slices.Repeat([]float64{1}, points.Rows)}
	return term{probe: newProbe(r, points.Cols), sample: func(int) (geom.Rule, []float64) { return rule, targets }, weight: weight}
}

// guessTerms returns the loss whose minimum is the problem's guess, or nil if it has none.
func (s *solver) guessTerms() (terms []term) {
	for field, guess := range s.Guesses {
		if guess == nil {
			continue
		}
		rule := s.points.At(nil, leastBudget)
		targets := make([]float64, len(rule.Weights))
		guess.Eval(new(jet.Arena), problem.Arguments{Points: rule.Points}, targets, linalg.Matrix{})
		terms = append(terms, fixedTerm(s.Derivative(field, make([]int, len(s.Coordinates))), rule.Points, targets, 1))
	}
	return terms
}

// draw gives the rows new points, about n for the equations. It returns the root of the loss, from several times as many.
func (s *solver) draw(terms []term, n int) (residual float64, err error) {
	s.rows.blocks, s.rows.count, s.rows.exact = nil, 0, 0
	for _, t := range terms {
		wanted := mostGiven
		if t.share > 0 {
			wanted = max(leastRows, int(t.share*float64(n)))
		}
		own, err := s.addRows(t, wanted)
		if err != nil {
			return 0, err
		}
		if residual = math.Hypot(residual, own); t.weight != dataWeight {
			s.rows.exact = s.rows.count
		}
	}
	return residual, nil
}

// addRows spreads a third of a term's rows evenly, and puts a third where the residual is large. The rest go where it
// is sensitive to the parameters, as in a thin overlap of parts, which a step would otherwise spoil unseen.
func (s *solver) addRows(t term, wanted int) (residual float64, err error) {
	rule, targets := t.sample(oversampling * wanted)
	if len(rule.Weights) == 0 && t.place != nil {
		return 0, t.place.Empty()
	} else if len(rule.Weights) == 0 {
		return 0, scatter.ErrTooSmall
	}
	misses, sizes, err := s.survey(t.probe, rule, targets)
	if err != nil {
		return 0, err
	}
	shares := slices.Clone(rule.Weights)
	kernel.Affine(shares, shares, 1/kernel.Sum(shares), 0)
	miss := cmp.Or(kernel.Dot(shares, misses), 1)
	size := cmp.Or(kernel.Dot(shares, sizes), miss)
	residual = t.weight * solution.MomentsOf(misses, shares).RMS() / size
	if len(shares) > wanted {
		var chosen []int
		kernel.Affine(misses, misses, 1/miss, 1)
		kernel.Add(misses, misses, s.sensitivities(t.probe, rule, shares))
		chosen, shares = s.points.Choose(shares, misses, wanted)
		if rule = rule.Pick(chosen); targets != nil {
			targets = cloud.Choose(targets, chosen)
		}
	}
	for i, share := range shares {
		shares[i] = t.weight * math.Sqrt(share) / size
	}
	rule.Weights = shares
	s.rows.blocks = append(s.rows.blocks, t.blocks(rule, targets, s.rows.count)...)
	s.rows.count += len(shares)
	return residual, nil
}

// survey returns a residual's magnitude at each point, and the size of its terms there.
func (s *solver) survey(p *probe, rule geom.Rule, targets []float64) (misses, sizes []float64, err error) {
	misses, sizes = make([]float64, len(rule.Weights)), make([]float64, len(rule.Weights))
	typical := s.typicalSizes(p.Residual)
	eachBlock(s.run.Pool, p.blocks(rule, targets, 0), func(_ int, b jet.Batch, k block) {
		t := s.evaluate(b, k, s.parameters, true)
		kernel.AbsDiff(k.own(misses), t.values, 0)
		for i, size := range typical {
			kernel.AbsDiff(t.values, t.partials.Col(i), 0)
			kernel.Axpy(k.own(sizes), size, t.values)
		}
	})
	for i := range misses {
		if !(misses[i]+sizes[i] < math.Inf(1)) {
			return nil, nil, p.NotFinite(linalg.PickRows(rule.Points, []int{i}).Data)
		}
	}
	return misses, sizes, nil
}

// typicalSizes returns how much each of a residual's slots and scalars may be expected to vary.
func (s *solver) typicalSizes(r *problem.Residual) (sizes []float64) {
	for _, slot := range r.Slots {
		size := s.fields[slot.Field].Unit
		for _, axis := range axesOf(slot) {
			size *= lengthsPerBox / s.points.Box.Width(axis)
		}
		sizes = append(sizes, size)
	}
	for _, scalar := range r.Scalars {
		sizes = append(sizes, s.units[scalar])
	}
	return sizes
}

// sensitivities returns how much a residual changes at each point with a random change of the parameters, over the mean of that.
func (s *solver) sensitivities(p *probe, rule geom.Rule, shares []float64) []float64 {
	const step = 1e-6
	moved := slices.Clone(s.parameters)
	for k := range moved {
		moved[k] += step * s.points.Random.NormFloat64()
	}
	changes := s.values(p.Residual, rule, moved)
	kernel.Sub(changes, changes, s.values(p.Residual, rule, s.parameters))
	kernel.AbsDiff(changes, changes, 0)
	if mean := kernel.Dot(changes, shares); mean > 0 && kernel.IsFinite(mean) {
		kernel.Affine(changes, changes, 1/mean, 0)
	} else {
		clear(changes)
	}
	return changes
}
