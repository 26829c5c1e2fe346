package adapt

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/adapt/grid"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
)

// An estimate is a candidate's expected RMS error, in scaled units. Its parts add in squares.
type estimate struct {
	// atPoints is the error at points like the data's: on a grid, at its nodes.
	atPoints float64
	// inGaps is the further error in the middle of each gap, for each axis of the grid.
	inGaps [][]float64
}

func (s *search) total(e estimate) float64 {
	for a, errors := range e.inGaps {
		e.atPoints = math.Hypot(e.atPoints, grid.AcrossGap*s.grid.Axes[a].Mean(errors))
	}
	return e.atPoints
}

const (
	// noiseGain is an interpolant's error against a new observation, over the noise. The interpolant
	// carries the noise of its own data, which adds in squares to that of the observation.
	noiseGain = math.Sqrt2
	// holeShare is the error round a missing node of a table, over that at it.
	holeShare = 0.3
)

// atPoints returns the error at points like the data's, given the RMS of the leave-one-out
// residuals and of the plain ones. A table's nodes are known, but for noise and holes.
func (s *search) atPoints(leftOut float64, fitted func() float64) float64 {
	if s.grid.Table == nil {
		return leftOut
	}
	residual := fitted()
	return math.Hypot(max(residual, min(leftOut, math.Hypot(noiseGain*s.noise, residual))), holeShare*math.Sqrt(s.grid.Table.HoleShare)*leftOut)
}

func (s *search) errorAtPoints(c *candidate) float64 {
	return s.atPoints(c.pointError, func() float64 { return rms(s.sampledPoints(), c.residuals()) })
}

// validated returns the estimate from a candidate's own residuals.
func (s *search) validated(c *candidate) estimate {
	e := estimate{atPoints: s.errorAtPoints(c)}
	for a, errors := range c.levelErrors() {
		further := cloud.Map(errors, func(leftOut float64) float64 { return math.Sqrt(max(0, leftOut*leftOut-e.atPoints*e.atPoints)) })
		e.inGaps = append(e.inGaps, s.grid.Axes[a].GapErrors(further))
	}
	return e
}

// ownError is the total of the validated estimate. It is asked for often, and changes only with the noise.
func (s *search) ownError(c *candidate) float64 {
	if c.ownError == 0 || c.underNoise != s.noise {
		c.ownError, c.underNoise = s.total(s.validated(c)), s.noise
	}
	return c.ownError
}

// disagreement returns the RMS difference between two candidates in the middle of each gap of a table.
func (s *search) disagreement(a, b *candidate) (e estimate) {
	for k, p := range s.probes() {
		differences := slices.Clone(a.probed()[k])
		kernel.Sub(differences, differences, b.probed()[k])
		e.inGaps = append(e.inGaps, p.RMSByLevel(differences, func(int) float64 { return 1 })[:len(p.Widths)])
	}
	return e
}

// straying returns the part of a candidate's distance from the reference, between the levels, that the
// reference's own error cannot explain. It counts as error of the candidate: a model that adapts its form to
// the data may oscillate between levels even though none of its cross-validation refits did.
func (s *search) straying(c *candidate) float64 {
	const slack = 1.5 // three in four references are within this of their validated error
	// With one input, each point that is left out is a whole level. A model that predicts those farBetter has found the function.
	const farBetter = 30
	if s.reference == nil || c.steady || s.points.X.Cols == 1 && farBetter*c.pointError < s.reference.pointError {
		return 0
	}
	return max(0, s.total(s.disagreement(c, s.reference))-slack*s.ownError(s.reference))
}

// leastError returns a lower bound on a candidate's error that needs no refit. It rests on the fact that a
// point is no easier to predict without its whole level than without itself alone.
func (s *search) leastError(c *candidate) float64 {
	const narrowing = 0.2 // a gap's error over that at a level left out, which is 0.29 for even levels
	if c.steady || s.grid.Table == nil {
		return s.errorAtPoints(c)
	}
	return max(s.errorAtPoints(c), s.straying(c), narrowing*typicalSize(c.misses))
}

// mayReach says whether a candidate's error could be as low as some limit, and so is worth its refits. One
// refit comes first, without the levels that the yardstick misses most, and must do well enough there.
func (s *search) mayReach(c *candidate, limit float64) bool {
	return s.leastError(c) <= limit && (s.yardstick() == nil || c.firstTrial == nil || c.firstTrial() <= limit)
}

// yardstick returns a candidate on a grid whose errors between the levels take no refits, or nil.
func (s *search) yardstick() *candidate {
	if len(s.grid.Axes) == 0 {
		return nil
	}
	return cmp.Or(s.reference, s.process)
}

// mayWin says whether a candidate could meet the tolerance, or beat the reference.
func (s *search) mayWin(c *candidate) bool {
	return s.reference == nil || c.steady || s.leastError(c) <= s.goal/margin || s.mayReach(c, s.error(s.reference))
}

// error returns the error by which candidates are compared.
func (s *search) error(c *candidate) float64 { return math.Hypot(s.ownError(c), s.straying(c)) }

// claim returns the estimate that a candidate would be saved with.
func (s *search) claim(c *candidate) estimate {
	e := s.validated(c)
	if s.grid.Table == nil {
		e.atPoints = cautiousRMS(s.points, c.misses)
		return e
	}
	s.calibrate(e, c)
	e.atPoints = math.Hypot(max(e.atPoints, min(noiseGain*s.rounding, c.pointError)), s.straying(c))
	return e
}

// linearError returns about that of linear interpolation in a table.
func (s *search) linearError() float64 {
	var e estimate
	for a, axis := range s.grid.Axes {
		e.inGaps = append(e.inGaps, axis.GapErrors(axis.RMSByLevel(s.linearMisses()[a], s.points.Weight)))
	}
	return s.total(e)
}

// meets says whether the error that a candidate would claim is at most level.
func (s *search) meets(c *candidate, level float64) bool {
	return s.leastError(c) <= level && (s.grid.Table != nil || cautiousRMS(s.points, c.misses) <= level) && s.total(s.claim(c)) <= level
}

// reviseNoise corrects the noise that a table's differences show. There is none if
// some candidate predicts points better than noise would let it. There is more if a
// smoother leaves what looks like noise, and predicts levels clearly better than interpolation does.
func (s *search) reviseNoise(interpolant *candidate) {
	const (
		luck          = 0.7   // the least share of the noise that chance may leave in some misses
		gain          = 1.1   // of a smoother over an interpolant, on noise: in theory 1.2 or more
		medianDeviate = 0.674 // of a normal one
		spread        = 0.25  // the least median size of noise, over its RMS
	)
	if s.closest().pointError < luck*s.noise {
		s.noise = 0
	}
	// Noise would show in most residuals, where a feature too narrow for the differences shows in a few.
	if misses := s.closest().misses; len(measured(misses)) > 0 {
		s.noise = min(s.noise, cloud.SizeOfMost(cloud.Choose(misses, measured(misses)), 0.5)/medianDeviate)
	}
	leftOut := func(c *candidate) (sum float64) {
		for _, misses := range c.levelMisses() {
			sum = math.Hypot(sum, rms(s.points, misses))
		}
		return sum
	}
	for _, c := range s.candidates {
		left := rms(s.sampledPoints(), c.residuals())
		// Noise would show along every axis, and so in the interpolant's misses along its best one.
		if left > s.noise && luck*left < interpolant.pointError && s.straying(c) < left && isNoise(c.residuals(), 0) &&
			cloud.SizeOfMost(c.residuals(), 0.5) > spread*left && s.mayWin(c) && gain*leftOut(c) < leftOut(interpolant) {
			s.noise = left
		}
	}
}

// mostSavedLevels is the most that a model's spread keeps for one input.
const mostSavedLevels = 64

// gaps returns an estimate's errors between levels as a model keeps them.
// Those of an axis with very many levels are moved to the points.
func (s *search) gaps(e estimate) (atPoints float64, gaps []model.Gap) {
	atPoints = e.atPoints
	for a, errors := range e.inGaps {
		axis := s.grid.Axes[a]
		gap := model.Gap{Input: axis.Input, Levels: axis.Levels, Spread: axis.Mean(errors)}
		if s.grid.Table != nil && len(axis.Levels) > mostSavedLevels {
			atPoints = withGaps(atPoints, []model.Gap{gap})
			continue
		}
		if s.grid.Table != nil && gap.Spread > 0 {
			// Which gap holds the error is less sure than how much there is, so each keeps some.
			const shared = 0.25
			gap.Factors = cloud.Map(errors, func(e float64) float64 {
				if math.IsNaN(e) {
					return 1
				}
				return model.RoundError(math.Sqrt(shared + (1-shared)*(e/gap.Spread)*(e/gap.Spread)))
			})
		}
		gaps = append(gaps, gap)
	}
	return atPoints, gaps
}

// withGaps returns the error between levels, given that on them.
func withGaps(onLevels float64, gaps []model.Gap) float64 {
	for _, gap := range gaps {
		onLevels = math.Hypot(onLevels, grid.AcrossGap*gap.Spread)
	}
	return onLevels
}
