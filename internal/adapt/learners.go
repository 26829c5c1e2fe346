package adapt

import (
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/adapt/mixture"
	"github.com/pounet/pounet/internal/adapt/patch"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/train"
)

// mostForLogBumps is the most points on which a second set of bumps is worth its cost.
const mostForLogBumps = 4000

// The shares on a table, from holding whole levels out of several engine decks.
// Few levels cannot tell the learners apart, but many tables can.
const bumpsShare, correctedShare = 0.15, 0.7

func (s *search) tryPatches(v view, goal float64) (c candidate, settled bool) {
	settings := patch.Settings{Goal: goal, Floor: roundOff(s.outputs[s.output]), Parts: s.Parts, Degree: s.Degree, Phase: "growing patches"}
	var (
		fitted train.Fitted
		inputs []int
	)
	s.within(s.run, 0.6, func(run train.Run) { fitted, inputs, settled = patchesWithoutIdle(run, v.Samples, settings) })
	trusted := slices.Clone(fitted.Misses.Col(0))
	return s.add(v, fitted, 0, func() [][]float64 {
		return s.missesBetweenLevels(v.Samples, trusted, func(run train.Run, _ int, seen train.Samples) (model.Node, bool) {
			again, _ := patchesOn(run, seen, inputs, settings)
			return again.Root, true
		})
	}), settled
}

// powerLawView returns the view with positive inputs in the logarithm, and perhaps
// the output too, if that suits polynomials clearly better. Formulas of physics
// are often near products of powers.
func (s *search) powerLawView() (best view, promising bool) {
	if s.points.X.Cols < 3 || s.run.Context.Err() != nil {
		return best, false
	}
	powers := s.view(powerScales(s.points.X))
	var views []view
	if powers.unusual {
		views = append(views, powers)
	}
	if logs, ok := s.inLogarithm(powers, leastPowerRatio); ok {
		views = append(views, logs)
	}
	if len(views) == 0 {
		return best, false
	}
	trial := func(v view) float64 { return rms(s.points, v.misses(patch.Trial(s.run, v.Samples, s.goal))) }
	lowest := trial(s.usual) / 2
	for _, v := range views {
		if e := trial(v); e < lowest {
			best, lowest, promising = v, e, true
		}
	}
	return best, promising
}

func (s *search) tryBumps() {
	const leastLogRatio = 3
	design := s.learnBumps(s.usual.Samples, bump.Design{})
	if s.bumps = s.addBumps(s.usual, design); s.bumps == nil || s.points.X.Rows > mostForLogBumps || !s.wantsBetterThan(bumpsAbove) {
		return
	}
	if logs, ok := s.inLogarithm(s.usual, leastLogRatio); ok {
		if c := s.addBumps(logs, s.learnBumps(logs.Samples, design)); c != nil && c.onLevels < s.bumps.onLevels {
			s.smoothest = logs
		}
	}
}

func (s *search) addBumps(v view, design bump.Design) *candidate {
	fitted, ok := design.Fit(s.run, v.Samples, s.innerLevels())
	if !ok {
		return nil
	}
	return new(s.add(v, fitted, bumpsShare, func() [][]float64 { return slices.Collect(slices.Chunk(fitted.Misses.Data, fitted.Misses.Rows))[1:] }))
}

func (s *search) learnBumps(samples train.Samples, from bump.Design) (design bump.Design) {
	s.within(s.run, 0.5, func(run train.Run) { design = bump.Learn(run, samples, from, "learning bumps") })
	return design
}

func (s *search) tryMixture() {
	var fitted train.Fitted
	s.within(s.run, 0.7, func(run train.Run) { fitted = mixture.Fit(run, s.smoothest.Samples, "learning linear parts") })
	var trends sync.Map // by fold, as two candidates need them
	again := func(run train.Run, fold int, seen train.Samples) (model.Node, bool) {
		trend, known := trends.Load(fold)
		if !known {
			trend = mixture.FitOne(run, seen)
			trends.Store(fold, trend)
		}
		return trend.(model.Node), true
	}
	s.add(s.smoothest, fitted, 0, func() [][]float64 { return s.missesBetweenLevels(s.smoothest.Samples, nil, again) })
	if s.bumps != nil && s.isTable() && s.wantsBetterThan(mixtureAbove) {
		s.tryCorrected(fitted.Root, again)
	}
}

// tryCorrected fits bumps to what a trend leaves. On a clean table, the bumps
// then match the levels, and the trend, which cannot swing, carries the model between.
func (s *search) tryCorrected(trend model.Node, trendAgain refit) {
	left := less(s.smoothest.Samples, trend)
	design := s.learnBumps(left, bump.Design{})
	fitted, ok := design.Fit(s.run, left, nil)
	if !ok {
		return
	}
	fitted.Root, fitted.Method = sum(trend, fitted.Root), "learned linear parts with bumps"
	s.add(s.smoothest, fitted, correctedShare, func() [][]float64 {
		return s.missesBetweenLevels(s.smoothest.Samples, nil, func(run train.Run, fold int, seen train.Samples) (model.Node, bool) {
			trend, _ := trendAgain(run, fold, seen)
			correction, ok := design.Fit(run, less(seen, trend), nil)
			return sum(trend, correction.Root), ok
		})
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
