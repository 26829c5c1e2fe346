package patch

import (
	"math"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
)

// An ancestry is what the cells above one have found.
type ancestry struct {
	// error is that of the parent's own best fit, on this cell.
	error float64
	// front is that fit, if it was a front and far better than a polynomial.
	front *model.Front
	// futile counts the last halvings that gained little.
	futile int
}

// grow returns the best subtree for a cell.
func (f *fitter) grow(c cell, above ancestry) fit {
	plain, isNoise := f.plain(c)
	best := plain.fit
	best.settled = best.error <= f.Goal
	if plain.dim == 0 { // one point has nothing to divide
		return f.finish(c, best)
	}
	if !best.settled && !isNoise && plain.stalled && f.Degree == nil {
		best = f.learnPartition(c, plain, above.front)
	}
	here := ancestry{}
	if best.error < plain.error/frontGain {
		here.front = best.node.Front
	}
	if f.Degree == nil && above.error > 0 && best.error > 0.8*above.error {
		here.futile = above.futile + 1
	}
	if best.settled || isNoise || f.over() || isSpent(c, plain, best, above, here) {
		return f.finish(c, best)
	}
	cut, ok := f.cut(c, plain, 0.5)
	if !ok || min(len(cut.Sides[0].Points), len(cut.Sides[1].Points)) < fewestPoints(plain) {
		return f.finish(c, best)
	}
	halved := f.halve(c, cut, func(side cell, s int) fit {
		return f.grow(side, ancestry{side.error(cloud.Choose(best.misses, cut.Sides[s].Points)), here.front, here.futile})
	})
	if c.beats(halved, best) {
		return halved
	}
	return best
}

// isSpent says whether halving has stopped paying.
func isSpent(c cell, plain leaf, best fit, above, here ancestry) bool {
	dim := plain.dim
	switch {
	case here.front != nil && above.front != nil: // fronts are dear
		return best.error > above.error/frontGain
	case !plain.stalled && dim == len(plain.polynomial().Axes) && c.size() < 2*termsPerAxis*dim: // it lacks points, and halves have fewer
		return here.futile > 0
	}
	// Waves and kinks can take many halvings to resolve, which is cheap only in few dimensions.
	return dim > 3 && here.futile*dim >= 6
}

// learnPartition returns the best of the plain polynomial, pieces and a front.
func (f *fitter) learnPartition(c cell, plain leaf, guide *model.Front) fit {
	front := func(c cell, plain leaf) (fit, bool) { return f.front(c, plain, guide) }
	best := plain.fit
	for _, learn := range []func(cell, leaf) (fit, bool){f.pieces, front} {
		if learned, ok := learn(c, plain); ok && c.beats(learned, best) && (learned.settled || learned.error < 0.8*best.error) {
			best = learned
		}
		if best.settled {
			break
		}
	}
	return best
}

// plain fits one polynomial to the cell, and says whether it leaves only noise.
func (f *fitter) plain(c cell) (l leaf, isNoise bool) {
	sample := c.sample(trialPoints)
	l = f.leaf(sample, f.Goal).tamed(sample)
	if c.size() > trialPoints {
		l.fit = f.widen(c, l.fit)
		if l.error <= f.Goal || c.size() > mostPoints || f.over() || !l.stalled && l.error > 30*f.Goal && c.X.Cols < 4 {
			return l, false
		}
		if cloud.Likeness(l.misses) > 0.2 && (len(l.polynomial().Axes) < 4 || l.stalled) {
			return l, false
		}
		l = f.leaf(c, f.Goal).tamed(c)
	}
	return l, l.stalled && 8*len(l.polynomial().Terms) < c.size() && isWhite(l.misses)
}

// isWhite says whether misses look like noise: no likeness between neighbours,
// and no few points that hold most of their size.
func isWhite(misses []float64) bool {
	n, squares := float64(len(misses)), make([]float64, len(misses))
	kernel.Mul(squares, misses, misses)
	kurtosis := n * kernel.Dot(squares, squares) / math.Pow(kernel.Sum(squares), 2)
	return cloud.Likeness(misses) < 2/math.Sqrt(n) && kurtosis < 8
}

func fewestPoints(l leaf) int {
	return 6 + 6*l.dim*min(l.dim, 4)
}
