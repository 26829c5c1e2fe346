package patch

import (
	"math"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/train"
)

// ActiveInputs lists the inputs whose terms, in one polynomial, explain more
// than chance would. On a thin set any input can stand in for others, so there
// it lists them all.
func ActiveInputs(run train.Run, s train.Samples, goal float64) []int {
	const mostPairs = 400
	s.Slopes = nil
	c, dim := wholeCell(s).sample(trialPoints), s.X.Cols
	frames := cloud.Frames(c.X)
	if len(frames) > 1 || !frames[0].Equal(cloud.Box(c.X)) || c.size() < max(60, 4*dim) {
		return cloud.Count(dim)
	}
	// An input may act only in a product, so all pairs get their turn.
	f := &fitter{Settings: Settings{Goal: goal}, run: run, space: jet.Values, patience: min(mostPairs, dim*(dim-1)/2), mostTerms: 60 + 4*dim + dim*dim/2}
	l := f.leaf(c, goal)
	p := l.polynomial()
	var active []int
	for k, axis := range p.Axes {
		effect, chance := 0.0, 0.0
		for j, term := range p.Terms {
			if term[k] > 0 {
				// A Chebyshev polynomial's mean square is about a half.
				effect += p.Coefficients[0][j] * p.Coefficients[0][j] * math.Pow(0.4, float64(len(cloud.Where(term, isPositive))))
				chance++
			}
		}
		if effect > max(goal*goal/100, (30+8*chance)*l.error*l.error/float64(c.size())) {
			active = append(active, cloud.Where(axis, isPositive)...)
		}
	}
	return active
}

func isPositive[T int | float64](v T) bool { return v > 0 }
