package spline

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/adapt/grid"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

const (
	highestDegree = 9
	roundOff      = 1e-15
	// mostTerms is about the most coefficients that one point may depend on.
	mostTerms = 4096
	// trialLines is how many lines of a table choose an axis's scheme.
	trialLines = 64
	// mostWarped is the most levels at which scales are worth trying beside the plain ones.
	mostWarped = 256
	// With under fewestTapered levels, cubic ends would leave too few gaps to the quintic.
	fewestTapered = 10
	// Past mostInAllFolds levels, one fold of them is enough to choose by.
	mostInAllFolds = 1000
)

// A toll is a complexity penalty: the logarithm of the factor by which a scheme must beat the others. Linear
// interpolation pays one for its kinks. Each two degrees, and an unusual scale, pay one because the best of
// many tries is partly lucky; those two are divided by the number of levels that hold the error. All were set
// on random tables, where the result is not sensitive to them.
const kinkToll, degreeToll, scaleToll, leastScaleToll = 0.1, 0.5, 0.4, 0.05

// A spline that is not leastGain times better than the line has met a step or a kink, and rings beside it. It pays swingToll.
const leastGain, swingToll = 1.25, 0.3

// A scale in which the cubic is lostScale times worse than in another gets no further tries.
const lostScale = 5

// A fold is the levels that one turn of cross-validation sees, and those that it holds out.
type fold struct{ seen, held []int }

func foldsOf(axis grid.Axis) []fold {
	folds := make([]fold, axis.Folds())
	for k := range folds {
		for level := range axis.Levels {
			if axis.Fold(level) == k {
				folds[k].held = append(folds[k].held, level)
			} else {
				folds[k].seen = append(folds[k].seen, level)
			}
		}
	}
	return folds
}

// predict returns the values at the held levels, given those at the seen ones, which it overwrites.
func (f fold) predict(degree int, places []float64, seen linalg.Matrix) linalg.Matrix {
	axis, coefficients := interpolate(degree, cloud.Choose(places, f.seen), seen)
	return evaluate(axis, coefficients, cloud.Choose(places, f.held))
}

// A trial scores schemes on some lines along one axis.
type trial struct {
	axis  grid.Axis
	folds []fold
	// lines are the values, and gains what an error in each costs.
	lines, gains linalg.Matrix
	// middleGains are those in the middle of each gap.
	middleGains linalg.Matrix
	// weights are the axis's usual ones for its levels.
	weights []float64
	// highest is the highest degree to try. mayDouble says whether to try the monotone cubic, which doubles the coefficients.
	highest   int
	mayDouble bool
	// shared is as in [Fit].
	shared bool
}

func newTrial(table *grid.Table, axis int, values, gains []float64) trial {
	own, starts := table.Axes[axis], table.Shape.SomeLines(axis, trialLines)
	folds, highest := foldsOf(own), highestDegree
	for highest > 3 && math.Pow(float64(highest+1), float64(len(table.Axes))) > mostTerms {
		highest -= 2
	}
	if len(own.Levels) > mostInAllFolds {
		folds = folds[:1]
	}
	t := trial{
		axis: own, folds: folds, lines: gather(table.Shape, axis, starts, values), gains: gather(table.Shape, axis, starts, gains),
		middleGains: linalg.New(len(starts), len(own.Widths)), weights: own.LevelWeights(own.Narrowing), highest: highest, mayDouble: true,
	}
	for i := range t.middleGains.Data {
		t.middleGains.Data[i] = math.Sqrt(t.gains.Data[i] * t.gains.Data[i+len(starts)])
	}
	return t
}

// An entry is a scheme, and how it did in a trial.
type entry struct {
	scheme
	// middles are its values in the middle of each gap, times their gains.
	middles linalg.Matrix
	// leftOut is the error in the gaps that the levels left out imply, and omitted that which the series does.
	leftOut, omitted float64
	// lower is the leftOut of the next lower degree. Linear interpolation has its own.
	lower  float64
	series series
	// atEnds is the result of [trial.doubtAtEnds], and unresolved is its RMS over the gaps.
	atEnds     []float64
	unresolved float64
	// caution is the factor by which its residual at each level understates its errors.
	caution []float64
	// witnesses is the number of levels that, in effect, hold its error.
	witnesses float64
	// toll is the logarithm of the factor by which it must win.
	toll float64
}

// error takes a geometric mean of leftOut and omitted, as either may be small by luck.
func (e entry) error() float64 {
	const seriesShare = 0.3
	return max(e.unresolved, e.leftOut*math.Pow(e.omitted/e.leftOut, seriesShare))
}

func (e entry) score() float64 { return math.Log(e.error()) + e.toll }

// try leaves out each fold of levels.
func (t trial) try(s scheme, places []float64, terms series) entry {
	squares := make([]float64, len(places))
	for _, f := range t.folds {
		seen, release := linalg.Scratch(t.lines.Rows, len(f.seen))
		for k, level := range f.seen {
			copy(seen.Col(k), t.lines.Col(level))
		}
		predicted := f.predict(s.degree, places, seen)
		release()
		for k, level := range f.held {
			residuals := predicted.Col(k)
			kernel.Sub(residuals, residuals, t.lines.Col(level))
			kernel.Mul(residuals, residuals, t.gains.Col(level))
			squares[level] = kernel.SumSquares(residuals) / float64(len(residuals)*len(t.folds)) * float64(t.axis.Folds())
		}
	}
	const safety = 1.5
	// A high degree, or a scale that widens a gap, can miss there by more than the usual share of that.
	weights := t.axis.LevelWeights(func(gap, level int) float64 {
		return max(t.axis.Narrowing(gap, level), safety*polynomialNarrowing(places, s.degreeIn(gap, len(places)-1), gap, level))
	})
	e := entry{scheme: s, middles: t.inMiddles(s, places), leftOut: math.Sqrt(kernel.Dot(weights, squares)) + roundOff}
	e.series, e.omitted = terms, roundOff+t.mean(func(gap int) float64 { return terms.from(gap, s.degreeIn(gap, terms.Rows)+1) })
	e.atEnds = t.doubtAtEnds(e.middles)
	e.unresolved = t.axis.Mean(e.atEnds)
	for level, weight := range weights {
		e.caution = append(e.caution, math.Sqrt(weight/t.weights[level]))
	}
	kernel.Mul(squares, squares, weights)
	kernel.Affine(squares, squares, 1/(kernel.Sum(squares)+1e-300), 0)
	e.witnesses = 1 / max(1/float64(len(places)), kernel.SumSquares(squares))
	return e
}

// doubtAtEnds returns how far some values in the middles of the gaps may be off in the two end gaps.
//
// A peak or a step lies between the last levels if a line bends sharply at its last inner level, bends the
// other way at the level before, and turns or flattens in the end gap. No level beyond can be left out, so
// validation cannot test a scheme there. The truth tends to be nearer to the chord than a high degree is, so
// the distance from the chord counts as error.
func (t trial) doubtAtEnds(middles linalg.Matrix) []float64 {
	// This share of the distance counts. A bend is sharp beside the line's greatest one, and a secant is flat beside the one before.
	const share, sharp, flat = 0.6, 0.5, 0.6
	widths, doubt := t.axis.Widths, make([]float64, len(t.axis.Widths))
	last := len(widths) - 1
	if last < 2 {
		return doubt
	}
	bends := make([]float64, last) // at the inner levels
	for line := range t.lines.Rows {
		secant := func(gap int) float64 { return (t.lines.At(line, gap+1) - t.lines.At(line, gap)) / widths[gap] }
		for k := range bends {
			bends[k] = (secant(k+1) - secant(k)) * (widths[k] + widths[k+1])
		}
		greatest := floats.Norm(bends, math.Inf(1))
		for _, end := range []struct{ gap, bend, inwards int }{{0, 0, 1}, {last, last - 1, -1}} {
			bend, before := bends[end.bend], secant(end.gap+end.inwards)
			if math.Abs(bend) >= sharp*greatest && bend*bends[end.bend+end.inwards] < 0 && secant(end.gap)*before < flat*before*before {
				chord := t.middleGains.At(line, end.gap) * (t.lines.At(line, end.gap) + t.lines.At(line, end.gap+1)) / 2
				doubt[end.gap] = math.Hypot(doubt[end.gap], share*(middles.At(line, end.gap)-chord)/math.Sqrt(float64(t.lines.Rows)))
			}
		}
	}
	return doubt
}

// differences returns the RMS difference between two entries in the middle of each gap.
func differences(a, b entry) []float64 {
	return cloud.Map(cloud.Count(a.middles.Cols), func(gap int) float64 {
		return floats.Distance(a.middles.Col(gap), b.middles.Col(gap), 2) / math.Sqrt(float64(a.middles.Rows))
	})
}

// polynomialNarrowing returns the error in the middle of a gap over that at one of its ends
// left out, for a polynomial through the nearest places and a function whose next derivative is constant.
func polynomialNarrowing(places []float64, degree, gap, level int) float64 {
	count := min(max(degree, 1)+2, len(places))
	first := max(0, min(level-count/2, len(places)-count))
	middle, ratio, farthest := (places[gap]+places[gap+1])/2, 1.0, 0.0
	for k := first; k < first+count; k++ {
		distance := math.Abs(middle - places[k])
		if ratio, farthest = ratio*distance, max(farthest, distance); k != level {
			ratio /= math.Abs(places[level] - places[k])
		}
	}
	return ratio / farthest
}

// entries tries every scale, each with degrees that rise for as long as that pays.
func (t trial) entries() (all []entry) {
	levels, bestCubic := t.axis.Levels, math.Inf(1)
	for k, scale := range t.scales() {
		places := scheme{scale: scale}.places(levels)
		if !(slices.Min(cloud.Gaps(places)) > 0) {
			continue
		}
		first, terms := len(all), t.series(places, t.middles(scale))
		line := t.try(scheme{scale, 1}, places, terms)
		if line.leftOut < 100*roundOff {
			return []entry{line}
		}
		line.toll, line.lower = kinkToll, line.leftOut
		if t.shared { // no smooth basis holds its kinks
			line.toll += kinkToll
		}
		higher := t.rising(line, places, lostScale*bestCubic)
		if all = slices.Concat(all, []entry{line}, higher); len(higher) > 0 {
			bestCubic = min(bestCubic, higher[0].error())
		}
		if isLost := len(higher) > 0 && higher[0].error() > lostScale*bestCubic; t.mayDouble && !isLost && !hasHighOrder(all) {
			e := t.try(scheme{scale, monotone}, places, terms)
			e.lower = line.leftOut
			all = append(all, e)
		}
		for i := first; i < len(all) && k > 0; i++ {
			all[i].toll += leastScaleToll + scaleToll/all[i].witnesses
		}
	}
	return slices.DeleteFunc(all, func(e entry) bool { return !kernel.IsFinite(e.error()) })
}

// rising tries the degrees above a line's, in its scale, for as long as that pays. It stops at a cubic whose error is over a limit.
func (t trial) rising(line entry, places []float64, limit float64) (all []entry) {
	for degree, before := 3, line; degree <= min(t.highest, len(places)); degree += 2 {
		e := t.try(scheme{line.scale, degree}, places, line.series)
		e.toll, e.lower = tollOfDegree(degree, e), before.leftOut
		if leastGain*e.leftOut > line.leftOut {
			e.toll += swingToll
		}
		if all = append(all, e); degree == 3 && e.error() > limit {
			break
		}
		if degree > 3 && e.leftOut > before.leftOut {
			if degree == 5 && len(places) >= fewestTapered { // it may have lost only at the ends
				if e = t.try(scheme{line.scale, tapered}, places, line.series); e.leftOut < before.leftOut {
					e.toll, e.lower = tollOfDegree(degree, e), before.leftOut
					all = append(all, e)
				}
			}
			break
		}
		before = e
	}
	return all
}

// hasHighOrder says whether some degree is so far ahead of every cubic spline that the monotone cubic, which is
// the slowest to try, has no chance.
func hasHighOrder(entries []entry) bool {
	const farAhead = 10
	least, cubic := math.Inf(1), math.Inf(1)
	for _, e := range entries {
		if least = min(least, e.error()); e.degree == 3 {
			cubic = min(cubic, e.error())
		}
	}
	return farAhead*least < cubic && !math.IsInf(cubic, 1)
}

func tollOfDegree(degree int, e entry) float64 {
	return degreeToll * float64(degree-2) / 2 / e.witnesses
}

// A choice is the scheme of an axis, with what its trial showed.
type choice struct {
	scheme
	// error and caution are its entry's.
	error    float64
	caution  []float64
	evidence Evidence
}

// Evidence is what an axis's trial showed of the error between its levels. Sizes are RMS, times the gains.
type Evidence struct {
	// Disagreement is the difference from the other good schemes, in the middle of each gap.
	Disagreement []float64
	// Step is the size of the first terms of Newton's series, and Least that of the smallest ones.
	Step, Least float64
	// Gain is the ratio of the next lower degree's error to its own, at the levels left out.
	Gain float64
}

func (t trial) evidence(e entry, disagreement []float64) Evidence {
	return Evidence{disagreement, t.mean(func(gap int) float64 { return e.series.from(gap, 1) }), t.mean(e.series.least), e.lower / e.leftOut}
}

// untried returns a degree in an axis's usual scale.
func untried(axis grid.Axis, degree int) choice {
	return choice{scheme: scheme{axis.Scale, degree}, caution: slices.Repeat([]float64{1}, len(axis.Levels))}
}

// choose returns the scheme whose error is least, counting how far it lies from the
// other good ones. So one that was lucky at the levels, and swings between them, loses.
func (t trial) choose() choice {
	const mostGood = 8
	const smoothShare = 0.3 // an entry's error allows for a kink, and the true one is usually this share of it
	if len(t.folds) == 0 {
		return untried(t.axis, 1)
	}
	good := t.entries()
	if len(good) == 0 {
		return untried(t.axis, 1)
	}
	slices.SortStableFunc(good, func(a, b entry) int { return cmp.Compare(a.score(), b.score()) })
	good = good[:min(len(good), mostGood)]
	credences := cloud.Map(good, func(e entry) float64 { return math.Exp(-2 * (e.score() - good[0].score())) })
	kernel.Affine(credences, credences, 1/kernel.Sum(credences), 0)
	var best choice
	least := math.Inf(1)
	for k, e := range good {
		disagreement := slices.Clone(e.atEnds)
		for other, credence := range credences {
			for gap, difference := range differences(e, good[other]) {
				disagreement[gap] = math.Hypot(disagreement[gap], math.Sqrt(credence)*difference)
			}
		}
		if loss := math.Hypot(smoothShare*math.Exp(e.score()), t.axis.Mean(disagreement)); loss < least || k == 0 {
			best, least = choice{e.scheme, e.error(), e.caution, t.evidence(e, disagreement)}, loss
			kernel.Affine(best.caution, e.caution, e.error()/e.leftOut, 0)
		}
	}
	return best
}

// swing returns how far a scheme lies from the cubic spline in its scale, between the levels.
func (t trial) swing(s scheme) float64 {
	places := s.places(t.axis.Levels)
	return t.axis.Mean(differences(entry{middles: t.inMiddles(s, places)}, entry{middles: t.inMiddles(scheme{s.scale, 3}, places)}))
}

// inMiddles returns a scheme's values in the middle of each gap, times their gains.
func (t trial) inMiddles(s scheme, places []float64) linalg.Matrix {
	axis, coefficients := interpolate(s.degree, places, t.lines.Clone())
	values := evaluate(axis, coefficients, t.middles(s.scale))
	kernel.Mul(values.Data, values.Data, t.middleGains.Data)
	return values
}

// mean returns the RMS over the gaps of some size in each.
func (t trial) mean(size func(gap int) float64) float64 {
	return t.axis.Mean(cloud.Map(cloud.Count(len(t.axis.Widths)), size))
}

// middles returns those of the gaps, in some scale.
func (t trial) middles(scale model.Scale) []float64 {
	return scale.ApplyAll(cloud.Map(cloud.Count(len(t.axis.Widths)), t.axis.Middle))
}

// steepens says whether the lines grow ever steeper over the last gaps towards an end,
// which is a step of 1 or -1 from the next gap. So they do near a singularity, and not past a peak.
func (t trial) steepens(end, step int) bool {
	const gaps = 3
	if 2*t.axis.Widths[end] < t.axis.Widths[end-step] { // levels that crowd towards an end suggest it too
		return true
	}
	slopes := func(gap int) []float64 {
		s := make([]float64, t.lines.Rows)
		kernel.Sub(s, t.lines.Col(gap+1), t.lines.Col(gap))
		kernel.Affine(s, s, 1/t.axis.Widths[gap], 0)
		return s
	}
	for k := range min(gaps, len(t.axis.Widths)) - 1 {
		if outer, inner := slopes(end-k*step), slopes(end-(k+1)*step); kernel.Dot(outer, inner) <= kernel.SumSquares(inner) {
			return false
		}
	}
	return true
}

// scales returns those worth trying, the usual one first: plain, the logarithm, and
// logarithms of the distance from a point just past an end where the lines steepen.
func (t trial) scales() []model.Scale {
	levels, usual := t.axis.Levels, t.axis.Scale
	last := len(levels) - 1
	low, high := levels[0], levels[last]
	scales := []model.Scale{usual, {}}
	from := func(origin, distance float64) {
		scales = append(scales, model.Scale{Origin: origin, Knee: distance / 1e3})
	}
	if last < mostWarped {
		if low > 0 || high < 0 {
			from(0, min(math.Abs(low), math.Abs(high)))
		}
		for _, gaps := range []float64{0.3, 2} {
			before, after := gaps*(levels[1]-low), gaps*(high-levels[last-1])
			if t.steepens(0, -1) {
				from(low-before, before)
			}
			if t.steepens(last-1, 1) {
				from(high+after, after)
			}
		}
	}
	for k, scale := range scales[1:] {
		scales[k+1] = scale.Spanning(levels)
	}
	return slices.Compact(scales)
}
