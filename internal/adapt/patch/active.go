package patch

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/train"
)

// ActiveInputs lists, for each output, the inputs whose terms in one polynomial
// explain more than chance would. On a thin set any input can stand in for
// others, so there it lists them all.
func ActiveInputs(run train.Run, s train.Samples, aims []Aim) [][]int {
	const mostPairs = 400
	s.Slopes = nil
	c, dim := wholeCell(s).sample(trialPoints), s.X.Cols
	frames := cloud.Frames(c.X)
	if len(frames) > 1 || !frames[0].Equal(cloud.Box(c.X)) || c.size() < max(60, 4*dim) {
		return slices.Repeat([][]int{cloud.Count(dim)}, len(aims))
	}
	// An input may act only in a product, so all pairs get their turn.
	f := &fitter{run: run, space: jet.Values, patience: min(mostPairs, dim*(dim-1)/2), mostTerms: 60 + 4*dim + dim*dim/2}
	active := make([][]int, len(aims))
	for output, l := range f.leaves(c, goalsOf(aims)) {
		p, goal := l.polynomial(), aims[output].Goal
		for k, axis := range p.Axes {
			if effect, terms := effectOfAxis(p, k); effect > max(goal*goal/100, (30+8*terms)*l.error*l.error/float64(c.size())) {
				active[output] = append(active[output], cloud.Where(axis, func(v float64) bool { return v > 0 })...)
			}
		}
	}
	return active
}

// effectOfAxis returns the mean square of the terms that hold an axis, and their number.
func effectOfAxis(p *poly.Polynomial, axis int) (effect, terms float64) {
	for j, term := range p.Terms {
		if term[axis] == 0 {
			continue
		}
		square := p.Coefficients[0][j] * p.Coefficients[0][j]
		for _, power := range term {
			if power > 0 {
				square *= 0.4 // about a Chebyshev polynomial's mean square
			}
		}
		effect, terms = effect+square, terms+1
	}
	return effect, terms
}
