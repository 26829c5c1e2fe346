package adapt

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// A gridAxis is an input whose values repeat. Leaving out one point there says
// nothing of the error between levels, so whole levels are left out too.
type gridAxis struct {
	input   int
	levels  []float64 // in the user's units
	widths  []float64 // of the gaps, in scaled units
	levelOf []int     // for each point
	few     bool
}

const (
	// Each fold leaves out every levelFolds-th inner level of one axis.
	levelFolds = 3
	// refitPoints bounds the work of the folds, as the sum of their sizes.
	refitPoints = 12000
	// gapOrder is the power of a gap's width that the error in it rises as. It is
	// about right for a function with kinks, and cautious for a smooth one.
	gapOrder = 4.0 / 3
)

func findGrid(x linalg.Matrix, scales []model.Scale) (grid []gridAxis) {
	scaled := scaleColumns(x, scales)
	for j, scale := range scales {
		levels := cloud.Levels(scaled.Col(j))
		if len(levels) < 3 {
			continue
		}
		axis := gridAxis{input: j, widths: cloud.Gaps(levels), few: cloud.FewLevels(scaled.Col(j)) != nil}
		for _, u := range scaled.Col(j) {
			axis.levelOf = append(axis.levelOf, cloud.NearestLevel(levels, u))
		}
		for _, u := range levels {
			axis.levels = append(axis.levels, scale.Invert(u))
		}
		grid = append(grid, axis)
	}
	return grid
}

// innerLevels groups the points by level, for each axis. The outer levels get no
// group: to leave one out would test extrapolation.
func (b *batch) innerLevels() (groupings []bump.Grouping) {
	for _, axis := range b.grid {
		grouping := make(bump.Grouping, len(axis.levelOf))
		for i, level := range axis.levelOf {
			if grouping[i] = level - 1; level == len(axis.levels)-1 {
				grouping[i] = -1
			}
		}
		groupings = append(groupings, grouping)
	}
	return groupings
}

// A refit trains a candidate's kind of model again, on the samples that one fold
// keeps. It returns a node for each output, or none if it fails.
type refit func(run train.Run, fold int, seen train.Samples) []model.Node

// missesBetweenLevels returns, for each view and axis, the misses of refits at the
// levels that they left out, and NaN at the other points. A learner whose misses
// at single points already hold between many levels gives them as trusted.
func (b *batch) missesBetweenLevels(run train.Run, views []view, trusted [][]float64, again refit) [][][]float64 {
	if len(b.grid) == 0 {
		return make([][][]float64, len(views))
	}
	return step(b, run, 1, func(run train.Run) [][][]float64 {
		samples, between := samplesOf(views), make([][][]float64, len(views))
		n, groupings := samples.X.Rows, b.innerLevels()
		for k := range between {
			between[k] = cloud.Map(b.grid, func(axis gridAxis) []float64 {
				if trusted != nil && !axis.few {
					return trusted[k]
				}
				return slices.Repeat([]float64{math.NaN()}, n)
			})
		}
		folds := min(levelFolds, max(1, refitPoints/(n*len(b.grid)*(1+min(1, len(samples.Slopes))*samples.X.Cols))))
		progress := run.Counter("checking between levels", folds*len(b.grid))
		run.Report = func(train.Progress) {}
		run.InLanes(folds*len(b.grid), func(task int) {
			defer progress()
			a := task / folds
			isHeld := func(level int) bool { return level >= 0 && level%levelFolds == task%folds }
			held, seen := cloud.Where(groupings[a], isHeld), cloud.Where(groupings[a], func(level int) bool { return !isHeld(level) })
			if trusted != nil && !b.grid[a].few || len(held) == 0 {
				return
			}
			for k, node := range again(run, task, samples.Pick(seen)) {
				for i, predicted := range node.Values(nil, linalg.PickRows(samples.X, held), 1).Data {
					between[k][a][held[i]] = samples.Y.At(held[i], k) - predicted
				}
			}
		})
		return between
	})
}

// gaps returns the error that a candidate adds between the levels of each axis.
func (s *search) gaps(c candidate) (gaps []model.Gap) {
	for a, axis := range s.grid {
		excess := axis.errorsByLevel(s.points, c.between()[a])
		for level, leftOut := range excess {
			excess[level] = math.Sqrt(max(0, leftOut*leftOut-c.onLevels*c.onLevels))
		}
		gaps = append(gaps, model.Gap{Input: axis.input, Levels: axis.levels, Spread: midGapError(axis.widths, excess)})
	}
	return gaps
}

// errorsByLevel returns the RMS of the misses at each level, or NaN where none was measured.
func (axis gridAxis) errorsByLevel(s train.Samples, misses []float64) []float64 {
	errors, totals := make([]float64, len(axis.levels)), make([]float64, len(axis.levels))
	for _, i := range measured(misses) {
		errors[axis.levelOf[i]] += s.Weight(i) * misses[i] * misses[i]
		totals[axis.levelOf[i]] += s.Weight(i)
	}
	for level, total := range totals {
		errors[level] = math.Sqrt(errors[level] / total)
	}
	return errors
}

// midGapError returns the RMS error in the middles of gaps, given those at levels
// left out. Each gap counts by its width, and goes by the geometric mean of what
// its two ends imply: trouble within it shows at both, and trouble next door at one.
func midGapError(widths, leftOut []float64) float64 {
	sum, total := 0.0, math.SmallestNonzeroFloat64
	for gap, width := range widths {
		product, ends := 1.0, 0.0
		for level := max(1, gap); level <= min(gap+1, len(widths)-1); level++ {
			if !math.IsNaN(leftOut[level]) {
				opened := 2 * math.Sqrt(widths[level-1]*widths[level])
				product, ends = product*leftOut[level]*math.Pow(width/opened, gapOrder), ends+1
			}
		}
		if ends > 0 {
			sum, total = sum+width*math.Pow(product, 2/ends), total+width
		}
	}
	return math.Sqrt(sum / total)
}

// withGaps returns the error between levels, given that on them.
func withGaps(onLevels float64, gaps []model.Gap) float64 {
	// A gap's error rises as 4t(1-t) to its middle, whose RMS is this.
	acrossGap := math.Sqrt(8.0 / 15)
	for _, gap := range gaps {
		onLevels = math.Hypot(onLevels, acrossGap*gap.Spread)
	}
	return onLevels
}
