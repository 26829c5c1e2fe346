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
	levelOf []int     // for each point
	few     bool
}

const (
	// Each fold leaves out every levelFolds-th inner level of one axis.
	levelFolds = 3
	// refitPoints bounds the work of the folds, as the sum of their sizes.
	refitPoints = 12000
	// gapShare takes the error at a level left out, in a gap of twice the width,
	// to that in a real gap. It is about right for a function with kinks, and
	// cautious for a smooth one.
	gapShare = 0.4
)

func findGrid(x linalg.Matrix, scales []model.Scale) (grid []gridAxis) {
	scaled := scaleColumns(x, scales)
	for j, scale := range scales {
		levels := cloud.Levels(scaled.Col(j))
		if len(levels) < 3 {
			continue
		}
		axis := gridAxis{input: j, few: cloud.FewLevels(scaled.Col(j)) != nil}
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
func (s *search) innerLevels() (groupings []bump.Grouping) {
	for _, axis := range s.grid {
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

// A refit trains a candidate's kind of model again, on the samples that one fold keeps.
type refit func(run train.Run, fold int, seen train.Samples) (model.Node, bool)

// missesBetweenLevels returns, for each axis, the misses of refits at the levels
// that they left out, and NaN at the other points. A learner whose misses at
// single points already hold between many levels gives them as trusted.
func (s *search) missesBetweenLevels(samples train.Samples, trusted []float64, again refit) [][]float64 {
	if len(s.grid) == 0 {
		return nil
	}
	n := samples.X.Rows
	between := make([][]float64, len(s.grid))
	for a := range between {
		between[a] = slices.Repeat([]float64{math.NaN()}, n)
	}
	folds := min(levelFolds, max(1, refitPoints/(n*len(s.grid)*(1+len(samples.Slopes)*samples.X.Cols))))
	progress := s.run.Counter("checking between levels", folds*len(s.grid))
	quiet, groupings := s.run, s.innerLevels()
	quiet.Report = func(train.Progress) {}
	s.run.Pool.For(folds*len(s.grid), func(task int) {
		defer progress()
		a := task / folds
		if trusted != nil && !s.grid[a].few {
			if task%folds == 0 {
				copy(between[a], trusted)
			}
			return
		}
		var seen, held []int
		for i, level := range groupings[a] {
			if level >= 0 && level%levelFolds == task%folds {
				held = append(held, i)
			} else {
				seen = append(seen, i)
			}
		}
		if len(held) == 0 {
			return
		}
		if node, ok := again(quiet, task, samples.Pick(seen)); ok {
			for k, predicted := range node.Values(nil, train.PickRows(samples.X, held), 1).Data {
				between[a][held[k]] = samples.Y.At(held[k], 0) - predicted
			}
		}
	})
	return between
}

// gaps returns the error that a candidate adds between the levels of each axis.
func (s *search) gaps(c candidate) (gaps []model.Gap) {
	for a, axis := range s.grid {
		leftOut := rms(s.points, c.between()[a])
		excess := math.Sqrt(max(0, leftOut*leftOut-c.onLevels*c.onLevels))
		gaps = append(gaps, model.Gap{Input: axis.input, Levels: axis.levels, Spread: gapShare * excess})
	}
	return gaps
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
