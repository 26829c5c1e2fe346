package adapt

import (
	"sync"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// A candidate is a model of the output, with its misses in scaled units.
type candidate struct {
	method string
	node   model.Node
	// misses are at single points left out, and onLevels is their size.
	misses   []float64
	onLevels float64
	// excess is the share by which the misses' mean square overstates the model's.
	excess float64
	// between returns the misses at whole levels left out, for each axis of the
	// grid. It may have to refit, so it is asked only where the answer matters.
	between func() [][]float64
	// tableShare is the share that its kind of model usually deserves on a table.
	tableShare float64
}

// add enters a model of the view's samples as a candidate of its search.
func (v view) add(method string, node model.Node, misses []float64, tableShare float64, between func() [][]float64) candidate {
	s := v.of
	c := candidate{method: v.method(method), node: v.node(node), misses: v.misses(misses), tableShare: tableShare}
	c.between = sync.OnceValue(func() [][]float64 { return cloud.Map(between(), v.misses) })
	c.onLevels = rms(s.points, c.misses)
	s.candidates = append(s.candidates, c)
	s.run.Report(train.Progress{Phase: "measuring errors", Error: s.closest().onLevels * s.errorUnit(s.output)})
	return c
}

// error returns a candidate's error at points like the data, between levels too.
func (s *search) error(c candidate) float64 { return withGaps(c.onLevels, s.gaps(c)) }

// meets says whether the error that a candidate would claim is at most level.
func (s *search) meets(c candidate, level float64) bool {
	onLevels := cautiousRMS(s.points, c.misses)
	return onLevels <= level && withGaps(onLevels, s.gaps(c)) <= level
}

// inUnits makes a candidate's node give the output in the user's units.
func (s *search) inUnits(c candidate) model.Node {
	mapped := model.Mapped{Inner: c.node}
	if c.node.Mapped != nil {
		mapped = *c.node.Mapped
	}
	mapped.Outputs, mapped.Bound = s.outputs[s.output:s.output+1], bound(s.usual.Y, s.Relative)
	return model.Node{Mapped: &mapped}
}
