package patch

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
)

// frontGain is the least that halving a front must gain, to be done again.
const frontGain = 20

// An ancestry is what the cells above one have found of an output.
type ancestry struct {
	// error is that of the parent's own best fit, on this cell.
	error float64
	// front is that fit, if it was a front and far better than a polynomial.
	front *model.Front
	// futile counts the last halvings that gained little.
	futile int
}

// A solo is a fitter of one output. Only such a fit looks for pieces and fronts.
type solo struct {
	*fitter
	Aim
}

// A state is how far the outputs have come in a cell that is not yet divided.
type state struct {
	plain []leaf
	best  []fit
	here  []ancestry
	// eager lists the outputs that would gain by halving the cell. going lists all that are fitted in
	// the halves, which keeps their trees alike.
	eager, going []int
}

// grow returns the best subtree of a cell for each output.
func (f *fitter) grow(c cell, aims []Aim, above []ancestry) []fit {
	s := f.tryWhole(c, aims, above)
	halved, ok := f.tryHalves(c, aims, s)
	if !ok {
		f.finish(c)
	}
	// A polynomial that stopped early is finished after all if its forecast is near what the halves reached.
	regrets := func(k int) bool {
		return s.plain[k].forecast > 0 && !halved[k].settled && s.plain[k].forecast < 3*min(halved[k].error, s.best[k].error)
	}
	if slices.ContainsFunc(cloud.Count(len(aims)), regrets) && !f.over() {
		for k, l := range f.plain(c, plan{goals: goalsOf(aims)}) {
			if l.settled = l.error <= aims[k].Goal; s.best[k].node.Polynomial != nil || c.beats(l.fit, s.best[k]) {
				s.best[k] = l.fit
			}
			if !slices.Contains(s.going, k) {
				halved[k] = s.best[k]
			}
		}
	}
	if !ok {
		return s.best
	}
	return f.choose(c, aims, s.eager, s.best, halved)
}

// tryWhole fits the cell without halving it.
func (f *fitter) tryWhole(c cell, aims []Aim, above []ancestry) state {
	s := state{plain: f.plain(c, plan{goals: goalsOf(aims), hasty: true})}
	for k, aim := range aims {
		l, best := s.plain[k], s.plain[k].fit
		best.settled = l.error <= aim.Goal
		best.plain = best.settled || l.isNoise || l.dim == 0 // one point has nothing to divide
		if f.learning && !best.plain && l.stalled && !isUnresolved(c, l) {
			best = solo{f, aim}.learnPartition(c, l, above[k])
		}
		s.best, s.here = append(s.best, best), append(s.here, f.descend(l, best, above[k]))
		if !best.settled && !best.plain && !isSpent(c, l, best, above[k], s.here[k]) {
			s.eager = append(s.eager, k)
		}
		if f.Together || !l.isNoise || l.error < 1000*aim.Floor {
			s.going = append(s.going, k)
		}
	}
	return s
}

// tryHalves returns the fits to the cell's halves, or false if it was not halved.
// An output that did not go there keeps its fit to the whole.
func (f *fitter) tryHalves(c cell, aims []Aim, s state) (halved []fit, ok bool) {
	if halved = slices.Clone(s.best); len(s.eager) == 0 || f.over() {
		return halved, false
	}
	cut, ok := f.cut(c, cloud.Choose(s.plain, s.eager), 0.5)
	if !ok || min(len(cut.Sides[0].Points), len(cut.Sides[1].Points)) < fewestPoints(s.plain[0]) {
		return halved, false
	}
	aims = cloud.Choose(aims, s.going)
	for i, both := range f.halve(c.outputs(s.going), goalsOf(aims), cut, func(side cell, which int) []fit {
		return f.grow(side, aims, cloud.Map(s.going, func(k int) ancestry {
			return ancestry{side.error(cloud.Choose(s.best[k].misses, cut.Sides[which].Points)), s.here[k].front, s.here[k].futile}
		}))
	}) {
		halved[s.going[i]] = both
	}
	return halved, true
}

// descend returns what a cell's halves inherit, but for their errors.
func (f *fitter) descend(plain leaf, best fit, above ancestry) (here ancestry) {
	if best.error < cmp.Or(plain.forecast, plain.error)/frontGain {
		here.front = best.node.Front
	}
	if f.Degree == nil && above.error > 0 && best.error > 0.8*above.error {
		here.futile = above.futile + 1
	}
	return here
}

// choose keeps each output's fit to the whole cell or to its halves. Of the outputs that asked for the
// halving, the one with most at stake decides. The others follow, so that the trees have one shape, unless
// that would multiply their error by errorLoss or their size by sizeLoss.
func (f *fitter) choose(c cell, aims []Aim, eager []int, whole, halved []fit) []fit {
	const errorLoss, sizeLoss = 20, 3
	loss := func(k int, a, b []fit) float64 { return max(a[k].error, aims[k].Goal) / max(b[k].error, aims[k].Goal) }
	judge := cloud.Greatest(eager, func(k int) float64 { return math.Abs(math.Log(loss(k, whole, halved))) })
	kept, other := whole, halved
	if c.beats(halved[judge], whole[judge]) {
		kept, other = halved, whole
	}
	for k := range kept {
		if k != judge && !f.Together && (loss(k, kept, other) > errorLoss || other[k].settled && kept[k].node.Size() > sizeLoss*other[k].node.Size()) {
			kept[k] = other[k]
		}
	}
	return kept
}

// isSpent says whether halving has stopped paying.
func isSpent(c cell, plain leaf, best fit, above, here ancestry) bool {
	dim := plain.dim
	switch {
	case here.front != nil && above.front != nil: // a front is costly, so its halving must gain much
		return best.error > above.error/frontGain
	case !plain.stalled && dim == len(plain.polynomial().Axes) && c.size() < 2*termsPerAxis*dim: // the polynomial lacks points, and the halves would have fewer
		// On a grid, the axis that holds the error may not be the one that was just cut.
		return here.futile > 0 && !plain.capped || here.futile >= dim
	}
	// Waves and kinks can take many halvings to resolve, which is cheap only in few dimensions.
	return dim > 3 && here.futile*dim >= 6
}

// isUnresolved says whether a polynomial explains little, and misses neighbours differently all
// over the cell. In few dimensions, smooth pieces or a front would leave neighbours alike.
func isUnresolved(c cell, plain leaf) bool {
	return cloud.Likeness(plain.misses) < 0.4 && isWavy(c, plain)
}

// isWavy says whether a polynomial in few dimensions explains little, and misses all over the cell. It would
// miss one front only nearby.
func isWavy(c cell, plain leaf) bool {
	return plain.dim <= 2 && cloud.Typical(plain.misses) > plain.error && 2*plain.error > stat.PopStdDev(c.Y.Col(0), nil)
}

// learnPartition returns the best of the plain polynomial, pieces and a front.
func (f solo) learnPartition(c cell, plain leaf, above ancestry) fit {
	best, rival := plain.fit, plain
	rival.error = cmp.Or(plain.forecast, plain.error)
	consider := func(learned fit, ok bool) {
		if ok && c.beats(learned, best) && (learned.settled || learned.error < 0.8*min(best.error, rival.error)) {
			best = learned
			best.learned = true
		}
	}
	// Seams that a larger cell did not show need room for a few seeds on each side.
	const fewestSeeds = 8
	if above.error == 0 || plain.dim == 1 || c.size() >= fewestSeeds*seedSize(plain.dim) {
		consider(f.pieces(c, plain))
	}
	// Within this factor of the goal, halving reaches it sooner than a front would.
	const nearGoal = 10
	if !best.settled && plain.error > nearGoal*f.Goal && !f.hasUncheckedGaps(c) && !isWavy(c, plain) {
		consider(f.front(c, rival, above.front))
	}
	return best
}

// plain fits one polynomial to each output: on a sample, and on all the points if any gains by that.
func (f *fitter) plain(c cell, p plan) []leaf {
	goals := p.goals
	sample := c.sample(trialPoints)
	leaves := tamed(sample, f.leavesBy(sample, p))
	if c.size() > trialPoints {
		f.widenLeaves(c, leaves)
		// On clean data, more points cut the error by about the square of their ratio at most, and never by mostGain.
		const mostGain = 30
		hope := min(mostGain, math.Pow(float64(c.size())/trialPoints, 2))
		wantsAll := func(k int) bool {
			l := leaves[k]
			return l.error > goals[k] && l.forecast == 0 && (l.stalled || l.error <= hope*goals[k] || c.X.Cols >= 4) &&
				(cloud.Likeness(l.misses) <= 0.2 || len(l.polynomial().Axes) >= 4 && !l.stalled)
		}
		if c.size() > mostPoints || f.over() || !slices.ContainsFunc(cloud.Count(len(goals)), wantsAll) {
			return leaves
		}
		leaves = tamed(c, f.leaves(c, goals))
	}
	for k, l := range leaves {
		leaves[k].isNoise = l.stalled && l.forecast == 0 && 8*len(l.polynomial().Terms) < c.size() && IsWhite(l.misses)
	}
	return leaves
}

// IsWhite says whether misses look like noise: no likeness between neighbours,
// and no few points that hold most of their size.
func IsWhite(misses []float64) bool {
	n, squares := float64(len(misses)), make([]float64, len(misses))
	kernel.Mul(squares, misses, misses)
	kurtosis := n * kernel.SumSquares(squares) / math.Pow(kernel.Sum(squares), 2)
	return cloud.Likeness(misses) < 2/math.Sqrt(n) && kurtosis < 8
}

func fewestPoints(l leaf) int {
	return 6 + 6*l.dim*min(l.dim, 4)
}
