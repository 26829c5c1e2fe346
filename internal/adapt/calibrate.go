package adapt

import (
	"math"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
)

// calibrate turns the errors that validation implies in a table's gaps into those to be expected. The calibration
// sets each axis's total. Disagreement with other good models only moves it among the gaps.
func (s *search) calibrate(e estimate, c *candidate) {
	const good = 2
	own := s.error(c)
	rivals := cloud.Filter(s.candidates, func(rival *candidate) bool { return rival != c && s.mayWin(rival) })
	for a, errors := range e.inGaps {
		axis := s.grid.Axes[a]
		validated := axis.Mean(errors)
		if !(validated > 0) {
			continue
		}
		differences := cloud.Map(rivals, func(rival *candidate) []float64 { return s.disagreement(c, rival).inGaps[a] })
		expected := validated * s.calibration(c, a, validated, rivals, cloud.Map(differences, axis.Mean))
		expected = max(expected, min(validated, roundOff(s.outputs[s.output]))) // which does not fall with the gaps
		kernel.Affine(errors, errors, expected/validated, 0)
		if c.disagreement != nil {
			raise(errors, c.disagreement[a], 1)
		}
		for k, rival := range rivals {
			if s.error(rival) <= good*own {
				raise(errors, differences[k], math.Sqrt2/2) // each of the two has its share of the difference
			}
		}
		kernel.Affine(errors, errors, expected/axis.Mean(errors), 0)
	}
	s.correctByInterpolants(e, c)
	s.doubtFewLevels(e)
}

// doubtFewLevels raises an axis's errors that are far under the first terms of Newton's series, if it has four or five levels.
// So few values can lie near a smooth curve by chance, whatever the function does between them. On random tables
// this halves the estimates that are ten times too low. With more levels it only made others too high.
func (s *search) doubtFewLevels(e estimate) {
	const power, mostRise = 0.3, 2
	shares := map[int]float64{4: 0.5, 5: 0.125} // of those terms, towards which the errors rise
	for a, errors := range e.inGaps {
		if axis := s.grid.Axes[a]; s.interpolant.spline != nil && axis.Mean(errors) > roundOff(s.outputs[s.output]) {
			plausible := shares[len(axis.Levels)] * s.interpolant.spline.Evidence(axis.Input).Step
			kernel.Affine(errors, errors, max(1, min(math.Pow(plausible/axis.Mean(errors), power), mostRise)), 0)
		}
	}
}

// raise takes errors up to a share of some differences, where those are known.
func raise(errors, differences []float64, share float64) {
	for gap, difference := range differences {
		if share*difference > errors[gap] {
			errors[gap] = share * difference
		}
	}
}

// calibration returns the factor for the validated error V along one axis, given the distances there from some rivals.
//
// Validation scales errors down to the gaps as if the function had kinks, and the winner of a comparison at a few
// levels looks better than it is. The factor corrects for both, by evidence that does not share that luck:
//
//	D, the RMS distance from the other models and spline schemes, each weighted by one over its squared error;
//	T, the least terms of Newton's series, which no degree can do much better than;
//	G, the spline's gain over the next lower degree;
//	S, the first terms of that series, beside which V is small only if the function is smooth.
//
// It is √(levels/axes)·(D/V)^0.38·(T/V)^0.35·G^0.14·(V/S)^0.16. The constants are from a regression of the
// true error on 3,200 random tables and 440 tables of fluids, in which ten times too low cost the most.
func (s *search) calibration(c *candidate, a int, validated float64, rivals []*candidate, distances []float64) float64 {
	const distancePower, termPower, gainPower, smoothPower = 0.38, 0.35, 0.14, 0.16
	// No table of the regression had over mostLevels. A ratio beyond mostLuck is no luck: the model has found the function.
	const mostLevels, mostLuck = 40, 300
	axis, best := s.grid.Axes[a], s.interpolant
	if best.spline == nil {
		return 1
	}
	evidence := best.spline.Evidence(axis.Input)
	if evidence.Disagreement == nil {
		return 1
	}
	credence := func(other *candidate) float64 { return min(1, s.error(c)/(s.error(other)+1e-300)) }
	distance, total := credence(best.candidate)*axis.Mean(evidence.Disagreement), 1.0
	for k, rival := range rivals {
		distance, total = math.Hypot(distance, credence(rival)*distances[k]), math.Hypot(total, credence(rival))
	}
	return math.Sqrt(float64(min(len(axis.Levels), mostLevels))/float64(len(s.grid.Axes))) *
		boundedPower(distance/total/validated, mostLuck, distancePower) * boundedPower(evidence.Least/validated, mostLuck, termPower) *
		boundedPower(evidence.Gain, mostLuck, gainPower) * math.Pow(min(1, validated/evidence.Step), smoothPower)
}

// boundedPower returns a power of a ratio, which is first brought within a factor of 1.
func boundedPower(ratio, factor, power float64) float64 {
	return math.Pow(max(1/factor, min(ratio, factor)), power)
}
