package adapt

import (
	"math"
	"sync"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/adapt/mixture"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/train"
)

// The shares on a table, from holding whole levels out of several engine decks.
// Few levels cannot tell the learners apart, but many tables can.
const bumpsShare, correctedShare = 0.15, 0.7

// tryMixture adds linear parts as a candidate.
func (s *search) tryMixture() {
	v, before := s.smoothest, s.closest()
	rival := math.Inf(1) // on a grid, linear parts pay between the levels
	if len(s.grid) == 0 && v.logarithm == nil {
		rival = before.onLevels
	}
	mean := step(s.batch, s.run, 0.7, func(run train.Run) mixture.Mean { return mixture.Fit(run, v.Samples, rival, "learning linear parts") })
	var trends sync.Map // by fold, as two candidates need them
	again := func(run train.Run, fold int, seen train.Samples) []model.Node {
		trend, known := trends.Load(fold)
		if !known {
			trend = mixture.FitOne(run, seen)
			trends.Store(fold, trend)
		}
		return []model.Node{trend.(model.Node)}
	}
	s.mixtures.count(s.addRefitted(mean.Fitted, 0, again).onLevels*math.Sqrt(1-mean.Excess), before.onLevels)
	s.candidates[len(s.candidates)-1].excess = mean.Excess
	if s.bumps != nil && s.isTable() && s.wantsBetterThan(mixtureAbove) {
		s.tryCorrected(mean.Root, again)
	}
}

// addRefitted enters a model of the smoothest view, which must be refitted to be judged between levels.
func (s *search) addRefitted(fitted train.Fitted, tableShare float64, again refit) candidate {
	return s.smoothest.add(fitted.Method, fitted.Root, fitted.Misses.Col(0), tableShare, func() [][]float64 {
		return s.missesBetweenLevels(s.run, []view{s.smoothest}, nil, again)[0]
	})
}

// tryCorrected fits bumps to what a trend leaves. On a clean table, the bumps
// then match the levels, and the trend, which cannot swing, carries the model between.
func (s *search) tryCorrected(trend model.Node, trendAgain refit) {
	left := less(s.smoothest.Samples, trend)
	design := s.learnBumps(s.run, []view{{Samples: left}}, bump.Design{}).Design
	fits := step(s.batch, s.run, 1, func(run train.Run) []train.Fitted { return design.Fit(run, left, nil) })
	if len(fits) == 0 {
		return
	}
	corrected := train.Fitted{Root: sum(trend, fits[0].Root), Misses: fits[0].Misses, Method: "learned linear parts with bumps"}
	s.addRefitted(corrected, correctedShare, func(run train.Run, fold int, seen train.Samples) []model.Node {
		trend := trendAgain(run, fold, seen)[0]
		return cloud.Map(design.Fit(run, less(seen, trend), nil), func(correction train.Fitted) model.Node { return sum(trend, correction.Root) })
	})
}

// less returns the samples of one output less a node's values and slopes.
func less(s train.Samples, node model.Node) train.Samples {
	b := jet.Batch{Space: jet.NewSpace(s.X.Cols, len(s.Slopes)), Arena: new(jet.Arena), N: s.X.Rows}
	y := b.NewMatrix(1)
	node.Eval(b, y, b.Coordinates(s.X))
	left := train.Samples{X: s.X, Y: s.Y.Clone(), Weights: s.Weights}
	kernel.Sub(left.Y.Data, left.Y.Data, y.Data)
	for _, slopes := range s.Slopes {
		slopes = slopes.Clone()
		kernel.Sub(slopes.Data, slopes.Data, y.Data[b.N:])
		left.Slopes = append(left.Slopes, slopes)
	}
	return left
}

// sum returns a + b, as twice their mean.
func sum(a, b model.Node) model.Node {
	mean := &model.Blend{Partition: partition.Partition{Shares: []float64{0.5, 0.5}}, Parts: []model.Node{a, b}}
	return model.Node{Mapped: &model.Mapped{Outputs: []model.Scale{{Unit: 2}}, Inner: model.Node{Blend: mean}}}
}
