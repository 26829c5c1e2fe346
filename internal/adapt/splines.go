package adapt

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/adapt/grid"
	"github.com/pounet/pounet/internal/adapt/spline"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// splines interpolate a table, as it is and in the logarithm.
type splines struct{}

func (splines) suits(s *search) bool {
	return s.grid.Table != nil && s.isFree()
}

func (splines) learn(b *batch, open []*search) {
	views := cloud.Map(open, func(s *search) view { return s.usual })
	views = append(views, inLogarithm(views, leastPowerRatio)...)
	interpolants := make([]interpolant, len(views))
	b.run.Counter("fitting splines", 0)
	b.run.InLanes(len(views), func(k int) {
		interpolants[k] = b.validateSpline(views[k], spline.Fit(b.grid.Table, views[k].Y.Col(0), views[k].gains(), len(b.outputs) > 1))
	})
	for k, made := range interpolants {
		if made.candidate = b.enter(made.proposal)[0]; made.candidate == views[k].of.reference {
			views[k].of.interpolant = made
		}
	}
	for _, s := range open {
		if s.isEnough(s.reference) {
			s.keep(s.reference)
		}
	}
}

// isEnough says whether a spline that meets the tolerance should end the search. It should not if it is far
// under the tolerance, as patches may then be much smaller. Otherwise patches are skipped on a small table,
// where they have little to gain, and on a large one, where they are slow. With no tolerance they are skipped only if a large
// table's spline is as good as its many printed digits, as patches would take a hundred times as long to match that.
func (s *search) isEnough(spline *candidate) bool {
	const spare, small, large = 10, 1000, 5000
	const ofRounding, manyDigits = 4, 1e-8
	if s.Tolerance == 0 {
		return s.points.X.Rows >= large && s.rounding > 0 && s.meets(spline, min(ofRounding*s.rounding, manyDigits))
	}
	return (s.points.X.Rows <= small || s.points.X.Rows >= large) && s.meets(spline, s.goal/margin) && !s.meets(spline, s.goal/spare)
}

// An interpolant is a spline, as it was proposed and entered.
type interpolant struct {
	spline    *spline.Spline
	proposal  proposal
	candidate *candidate
}

// logarithmToll is the factor by which a spline of the logarithm must win. A smaller gain may be chance,
// and is not worth an exponential at each evaluation.
const logarithmToll = 1.05

func (b *batch) validateSpline(v view, fitted *spline.Spline) interpolant {
	levelMisses := cloud.Map(b.grid.Axes, func(axis grid.Axis) []float64 { return fitted.LevelResiduals(axis.Input) })
	if v.logarithm != nil {
		levelMisses = cloud.Map(levelMisses, func(misses []float64) []float64 { return scaled(misses, logarithmToll) })
	}
	// A point left out would be filled in along the axis that predicts best.
	misses := unmeasured(v.X.Rows)
	for _, along := range slices.SortedStableFunc(slices.Values(levelMisses), func(a, b []float64) int {
		return cmp.Compare(rms(v.Samples, v.misses(a)), rms(v.Samples, v.misses(b)))
	}) {
		for i, miss := range misses {
			if math.IsNaN(miss) {
				misses[i] = along[i]
			}
		}
	}
	v.inputs = nil // the spline has scales of its own
	return interpolant{spline: fitted, proposal: proposal{
		views: []view{v}, fits: []train.Fitted{{Root: fitted.Node(), Misses: linalg.View(len(misses), 1, misses), Method: fitted.Method()}},
		validate: func([]int) [][][]float64 { return [][][]float64{levelMisses} }, steady: true,
		disagreement: cloud.Map(b.grid.Axes, func(axis grid.Axis) []float64 { return fitted.Evidence(axis.Input).Disagreement }),
	}}
}

// restrained guards against a model that passed validation by luck, and oscillates between a table's levels.
// If the model is further from the monotone spline than linear interpolation can be from the truth, it returns
// a mean of the two, in which the model's share falls from a half as one over the distance squared. The noise that the model
// smooths away does not count as distance, and a model that is all but exact is left alone.
func (s *search) restrained(c *candidate) *candidate {
	const allButExact = 0.02 // of linear interpolation's error
	// That error allows for kinks. On a smooth function it falls as the square of the gap, and is this share of it.
	const smoothShare = 0.63
	if s.interpolant.candidate == nil || s.error(c) < allButExact*s.linearError() {
		return c
	}
	monotone, smoothed := spline.FitMonotone(s.grid.Table, s.usual.Y.Col(0)), rms(s.sampledPoints(), c.residuals())
	excess := s.total(s.disagreement(c, s.newCandidate("", monotone.Node(), c.misses, nil))) / math.Hypot(smoothShare*s.linearError(), smoothed)
	if !(excess > 1) {
		return c
	}
	share := 1 / (2 * excess * excess)
	return s.mix([]*candidate{c, s.enter(s.validateSpline(s.usual, monotone).proposal)[0]}, []float64{share, 1 - share})
}

// filledSplines take the values at a table's holes from a candidate that predicts single points far
// better than the spline's own guesses do. The spline still carries the model between the levels.
type filledSplines struct{}

func (filledSplines) suits(s *search) bool {
	return s.interpolant.spline != nil && s.grid.Table.HoleShare > 0 &&
		clearlyWorse*math.Hypot(s.closest().pointError, s.noise) < s.interpolant.candidate.pointError
}

func (filledSplines) learn(b *batch, open []*search) {
	holes := b.grid.Table.Fringe()
	for _, s := range open {
		source, p := s.closest(), s.interpolant.proposal
		values := source.node.Values(b.run.Pool, b.grid.Table.Places(holes), 1).Data
		if v := p.views[0]; v.logarithm != nil {
			low, high := cloud.Range(s.usual.Y.Col(0)) // past which a value may have no logarithm
			values = v.logarithm.ApplyAll(cloud.Map(values, func(y float64) float64 {
				return max(low-math.Abs(low-v.logarithm.Origin)/2, min(y, high+math.Abs(high-v.logarithm.Origin)/2))
			}))
		}
		p.fits = []train.Fitted{p.fits[0]}
		p.fits[0].Root = s.interpolant.spline.Filled(holes, values).Node()
		c := b.enter(p)[0]
		c.pointError = math.Hypot(source.pointError, s.noise)
		c.ownError, c.misses = 0, scaled(source.misses, c.pointError/max(source.pointError, math.SmallestNonzeroFloat64))
		s.candidates = slices.DeleteFunc(s.candidates, func(other *candidate) bool { return other.isSpline && other != c })
	}
}
