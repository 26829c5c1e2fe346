// Package patch is the hp-adaptive fit: a tree of overlapping cells with a
// polynomial in each, which reaches round-off on clean data.
//
// A cell first raises its polynomial's degree for as long as the leave-one-out
// error falls (leaf.go). If that stalls, it looks for a reason that a partition
// can learn: smooth pieces that meet at kinks or jumps (pieces.go), or a steep
// front (front.go). Failing those, it halves and fits each side alone (grow.go). Of all
// that it tried, it keeps what predicts best.
package patch

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// Settings steer the fit.
type Settings struct {
	// Goal is the RMS error at which to stop, and Floor that of round-off.
	Goal, Floor float64
	// Parts and Degree, if set, fix the number of cells and their total degree.
	Parts  int
	Degree *int
	// Phase is the name under which progress is reported.
	Phase string
}

const (
	// trialPoints is the sample on which a large cell tries its polynomial.
	trialPoints = 3000
	// trialTerms bounds the polynomial of a [Trial].
	trialTerms = 250
	// mostPoints is the most that one polynomial averages noise over. It bounds the memory.
	mostPoints = 60000
	// fewestLevels is the least that a cut may leave on an axis of a grid.
	fewestLevels = 8
	// frontGain is the least that halving a front must gain, to be done again.
	frontGain = 20
)

type fitter struct {
	Settings
	run   train.Run
	space *jet.Space
	// manyLevels lists the inputs that the caller will not check between levels.
	manyLevels []int
	// mostTerms bounds a polynomial, and patience is how many more terms than
	// usual it may try without gain.
	mostTerms, patience int
	total               int
	done                atomic.Int64 // thousandths of a point
}

// Fit fits one output. The points must be distinct and in the order of
// [cloud.Order]. It also says whether the fit has settled: met the goal, or
// explained all but the exact place of a jump.
func Fit(run train.Run, s train.Samples, settings Settings) (fitted train.Fitted, settled bool) {
	f := &fitter{Settings: settings, run: run, space: jet.Values, mostTerms: mostTerms, total: s.X.Rows}
	if s.Slopes != nil {
		f.space = jet.NewSpace(s.X.Cols, 1)
	}
	f.manyLevels = cloud.Where(cloud.Count(s.X.Cols), func(j int) bool { return cloud.FewLevels(s.X.Col(j)) == nil })
	run.Counter(f.Phase, f.total)
	whole := wholeCell(s)
	var best fit
	if f.Parts > 0 {
		best = f.divide(whole, f.Parts)
	} else {
		best = f.grow(whole, ancestry{})
	}
	misses := linalg.View(len(best.misses), 1, best.misses)
	return train.Fitted{Root: best.node, Misses: misses, Method: "adaptive polynomial patches"}, best.settled
}

// Trial returns the misses of one polynomial on a sample, as a quick measure of
// how well the samples' scales suit polynomials. The misses at the other points are NaN.
func Trial(run train.Run, s train.Samples, goal float64) []float64 {
	s.Slopes = nil
	f := &fitter{Settings: Settings{Goal: goal}, run: run, space: jet.Values, mostTerms: trialTerms}
	misses, points := slices.Repeat([]float64{math.NaN()}, s.X.Rows), cloud.Spread(s.X.Rows, trialPoints)
	for i, miss := range f.leaf(wholeCell(s.Pick(points)), goal).misses {
		misses[points[i]] = miss
	}
	return misses
}

func (f *fitter) over() bool { return f.run.Context.Err() != nil }

func (f *fitter) finish(c cell, best fit) fit {
	done := f.done.Add(int64(1000*kernel.Sum(c.share))) / 1000
	f.run.Report(train.Progress{Phase: f.Phase, Done: min(f.total, int(done)), Total: f.total, Error: math.NaN()})
	return best
}

// divide returns a subtree of the given number of parts, or as near as the points allow.
func (f *fitter) divide(c cell, parts int) fit {
	if parts > 1 && !f.over() {
		counts := [2]int{parts / 2, parts - parts/2}
		if cut, ok := f.cut(c, f.leaf(c.sample(trialPoints), f.Goal), float64(counts[0])/float64(parts)); ok {
			return f.halve(c, cut, func(side cell, s int) fit { return f.divide(side, counts[s]) })
		}
	}
	return f.finish(c, f.leaf(c, f.Goal).tamed(c).fit)
}

func (f *fitter) halve(c cell, cut cloud.Cut, fitSide func(side cell, s int) fit) fit {
	var sides [2]fit
	f.run.Pool.For(2, func(s int) { sides[s] = fitSide(c.side(cut.Sides[s]), s) })
	joined := c.judge(cut.Join(sides[0].node, sides[1].node), cut.Mix(c.size(), sides[0].misses, sides[1].misses))
	joined.settled = sides[0].settled && sides[1].settled || joined.error <= f.Goal
	joined.hasSeam = sides[0].hasSeam || sides[1].hasSeam
	return joined
}

// cut divides a cell across the axis that its polynomial resolved worst: the one
// with the highest powers in its last terms.
func (f *fitter) cut(c cell, l leaf, first float64) (cloud.Cut, bool) {
	p, sample := l.polynomial(), c.sample(trialPoints)
	if f.Degree != nil && *f.Degree < 2 { // a slope says nothing of what is unresolved
		higher := fitter{Settings: Settings{Degree: new(*f.Degree + 1)}, run: f.run, space: f.space}
		p = higher.leaf(sample, 0).polynomial()
	}
	merits := make([]float64, len(p.Axes))
	last := len(p.Terms) / 2
	for k, axis := range p.Axes {
		if levels := cloud.Levels(cloud.Along(sample.X, axis)); levels != nil && len(levels) < 2*fewestLevels-2 && f.Parts == 0 && l.error < 0.01 {
			continue
		}
		for j, term := range p.Terms[last:] {
			merits[k] += math.Abs(p.Coefficients[0][last+j]) * float64(term[k]*term[k])
		}
		// Extent breaks ties, and keeps cells from turning into needles.
		merits[k] = (merits[k] + 1e-300) / math.Sqrt(math.Sqrt(kernel.Dot(axis, axis)))
	}
	return cloud.CutBest(c.X, p.Axes, merits, first, overlap(c.size(), l.dim))
}

// overlap returns the share of a cell's points that both sides get: a few layers
// of points, so that the total over all cells stays in proportion to the rows.
func overlap(points, dim int) float64 {
	return min(0.2, 6/math.Pow(float64(points), 1/float64(min(max(dim, 2), 3))))
}
