package adapt

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/adapt/mixture"
	"github.com/pounet/pounet/internal/adapt/patch"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/train"
)

// Where the learners after the first can help, in scaled error and in size.
const (
	bumpsAbove   = 1e-5
	mixtureAbove = 2e-3

	fewestForBumps   = 8
	mostForBumps     = 40000 // the model has a part for each point
	mostForLogBumps  = 4000
	mostBumpInputs   = 24
	fewestForMixture = 100

	// margin leaves room between the estimated error and the tolerance, as the
	// first fit to pass is a slightly lucky one.
	margin = 0.7
)

// A search finds the model of one output.
type search struct {
	*job
	run    train.Run
	output int
	grid   []gridAxis
	// views are the distinct points, scaled in each of the job's ways.
	views []train.Samples
	// goal is the scaled error at which to stop.
	goal       float64
	candidates []candidate
}

// A candidate is a model of the output, with its misses in scaled units.
type candidate struct {
	method string
	node   model.Node
	misses []float64
	// between holds the misses at whole levels left out, for each axis of the grid.
	between [][]float64
}

// A refit trains a candidate's kind of model again, on other samples.
type refit func(train.Run, train.Samples) (model.Node, bool)

func newSearch(j *job, run train.Run, points train.Samples, output int, grid []gridAxis) *search {
	s := &search{job: j, run: run, output: output, grid: grid}
	s.goal = max(margin*j.Tolerance/j.errorUnit(output), 5*roundOff(j.outputs[output]))
	for _, scales := range j.views {
		s.views = append(s.views, scaleSamples(points, scales, j.outputs[output:output+1]))
	}
	return s
}

func (s *search) best() candidate {
	for view := range s.views {
		if settled := s.tryPatches(view); settled && s.gapsAreSmall() || s.Parts > 0 || s.Degree != nil {
			return s.inUnits(s.candidates[view])
		}
	}
	x := s.views[0].X
	suitsBumps := x.Rows >= fewestForBumps && x.Rows <= mostForBumps && x.Cols <= mostBumpInputs
	if suitsBumps && s.wantsBetterThan(bumpsAbove) {
		s.tryBumps()
		if s.wantsBetterThan(bumpsAbove) {
			s.tryLogBumps()
		}
	}
	if s.wantsBetterThan(mixtureAbove) && x.Rows >= fewestForMixture && x.Cols > 1 {
		if trend := s.tryMixture(); s.isTable() && suitsBumps && s.wantsBetterThan(mixtureAbove) {
			s.tryCorrected(trend)
		}
	}
	if s.Tolerance > 0 {
		good := slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return s.error(c) > s.goal/margin })
		if len(good) > 0 {
			return s.inUnits(slices.MinFunc(good, func(a, b candidate) int { return a.node.Size() - b.node.Size() }))
		}
	}
	return s.inUnits(s.stack())
}

// gapsAreSmall says whether the last candidate is good enough between the grid's levels too.
func (s *search) gapsAreSmall() bool {
	return withGaps(0, s.gaps(s.candidates[len(s.candidates)-1])) <= max(s.goal, bumpsAbove)
}

// isTable says whether the data are a clean grid, whose error lies between its levels.
func (s *search) isTable() bool {
	return slices.ContainsFunc(s.candidates, func(c candidate) bool { return rms(s.views[0], c.misses) < min(0.01, s.error(c)/2) })
}

func (s *search) wantsBetterThan(level float64) bool {
	reached := func(c candidate) bool { return s.error(c) <= max(level, s.goal/margin) }
	return s.run.Context.Err() == nil && !slices.ContainsFunc(s.candidates, reached)
}

func (s *search) error(c candidate) float64 { return withGaps(rms(s.views[0], c.misses), s.gaps(c)) }

func (s *search) tryPatches(view int) (settled bool) {
	settings := patch.Settings{Goal: s.goal, Floor: roundOff(s.outputs[s.output]), Parts: s.Parts, Degree: s.Degree, Phase: "growing patches"}
	var fitted train.Fitted
	s.within(s.run, 0.6, func(run train.Run) { fitted, settled = patch.Fit(run, s.views[view], settings) })
	s.add(view, fitted, func(run train.Run, seen train.Samples) (model.Node, bool) {
		again, _ := patch.Fit(run, seen, settings)
		return again.Root, true
	})
	return settled
}

func (s *search) tryBumps() {
	if fitted, again, ok := s.learnBumps(s.views[0]); ok {
		s.add(0, fitted, again)
	}
}

// tryLogBumps fits bumps to the logarithm of an output of one sign, where effects often multiply.
func (s *search) tryLogBumps() {
	linear, scale := s.views[0], s.outputs[s.output]
	low, high := cloud.Range(s.rows.Y.Col(s.output))
	if s.Relative || low*high <= 0 || max(low/high, high/low) < 3 || linear.X.Rows > mostForLogBumps {
		return
	}
	logarithm := standardise(model.Scale{Origin: -scale.Centre / scale.Unit, Knee: max(1e-9, min(math.Abs(low), math.Abs(high))/scale.Unit/10)}, linear)
	inLog := func(samples train.Samples) train.Samples {
		return scaleSamples(samples, slices.Repeat([]model.Scale{{Unit: 1}}, samples.X.Cols), []model.Scale{logarithm})
	}
	fromLog := func(node model.Node) model.Node {
		return model.Node{Mapped: &model.Mapped{Outputs: []model.Scale{logarithm}, Bound: bound(inLog(linear).Y) / 3, Inner: node}}
	}
	logs := inLog(linear)
	fitted, again, ok := s.learnBumps(logs)
	if !ok {
		return
	}
	for i, miss := range fitted.Misses.Data {
		fitted.Misses.Data[i] = linear.Y.At(i, 0) - logarithm.Invert(logs.Y.At(i, 0)-miss)
	}
	fitted.Root, fitted.Method = fromLog(fitted.Root), "learned bumps in the logarithm"
	s.add(0, fitted, func(run train.Run, seen train.Samples) (model.Node, bool) {
		node, ok := again(run, inLog(seen))
		return fromLog(node), ok
	})
}

func (s *search) learnBumps(samples train.Samples) (train.Fitted, refit, bool) {
	var design bump.Design
	s.within(s.run, 0.5, func(run train.Run) { design = bump.Learn(run, samples, "learning bumps") })
	fitted, ok := design.Fit(s.run, samples)
	return fitted, func(run train.Run, seen train.Samples) (model.Node, bool) {
		again, ok := design.Fit(run, seen)
		return again.Root, ok
	}, ok
}

func (s *search) tryMixture() (trend model.Node) {
	var fitted train.Fitted
	s.within(s.run, 0.7, func(run train.Run) { fitted = mixture.Fit(run, s.views[0], "learning linear parts") })
	s.add(0, fitted, func(run train.Run, seen train.Samples) (model.Node, bool) { return mixture.FitOne(run, seen), true })
	return fitted.Root
}

// tryCorrected fits bumps to what a trend leaves. On a clean table, the bumps
// then match the levels, and the trend, which cannot swing, carries the model between.
func (s *search) tryCorrected(trend model.Node) {
	fitted, again, ok := s.learnBumps(less(s.views[0], trend))
	if !ok {
		return
	}
	fitted.Root, fitted.Method = sum(trend, fitted.Root), "learned linear parts with bumps"
	s.add(0, fitted, func(run train.Run, seen train.Samples) (model.Node, bool) {
		trend := mixture.FitOne(run, seen)
		correction, ok := again(run, less(seen, trend))
		return sum(trend, correction), ok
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

func (s *search) add(view int, fitted train.Fitted, again refit) {
	mapped := &model.Mapped{Inputs: s.job.views[view], Inner: fitted.Root}
	c := candidate{method: fitted.Method, node: model.Node{Mapped: mapped}, misses: fitted.Misses.Col(0)}
	c.between = s.missesBetweenLevels(s.views[view], again)
	if e := s.error(c); len(s.candidates) == 0 || !math.IsNaN(e) {
		s.candidates = append(s.candidates, c)
		s.run.Report(train.Progress{Phase: "measuring errors", Error: e * s.errorUnit(s.output)})
	}
}

// inUnits makes a candidate's node give the output in the user's units.
func (s *search) inUnits(c candidate) candidate {
	mapped := model.Mapped{Inner: c.node}
	if c.node.Mapped != nil {
		mapped = *c.node.Mapped
	}
	mapped.Outputs, mapped.Bound = s.outputs[s.output:s.output+1], bound(s.views[0].Y)
	c.node = model.Node{Mapped: &mapped}
	return c
}
