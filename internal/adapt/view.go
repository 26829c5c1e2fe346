package adapt

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// A view is one output's distinct points, scaled in one way for a learner.
type view struct {
	train.Samples
	inputs []model.Scale
	// logarithm, if not nil, took the scaled output to the view's.
	logarithm *model.Scale
	// unusual says that the inputs' scales are not the likeliest ones.
	unusual bool
}

func (s *search) view(inputs []model.Scale) view {
	return view{Samples: scaleSamples(s.points, inputs, s.outputs[s.output:s.output+1]), inputs: inputs, unusual: !slices.Equal(inputs, s.views[0])}
}

// inLogarithm returns the view of the logarithm of an output of one sign, where
// effects often multiply. It declines unless the output spans the given ratio.
func (s *search) inLogarithm(v view, ratio float64) (view, bool) {
	scale := s.outputs[s.output]
	low, high := cloud.Range(s.points.Y.Col(0))
	if s.Relative || low <= 0 && high >= 0 || max(low/high, high/low) < ratio {
		return v, false
	}
	knee := max(1e-9, min(math.Abs(low), math.Abs(high))/scale.Unit/1e4)
	v.logarithm = new(standardise(model.Scale{Origin: -scale.Centre / scale.Unit, Knee: knee}, v.Samples))
	v.Samples = scaleSamples(v.Samples, slices.Repeat([]model.Scale{{Unit: 1}}, v.X.Cols), []model.Scale{*v.logarithm})
	return v, true
}

// node takes a model of the view's samples to one from the user's inputs to the scaled output.
func (v view) node(inner model.Node) model.Node {
	if v.logarithm != nil {
		inner = model.Node{Mapped: &model.Mapped{Outputs: []model.Scale{*v.logarithm}, Bound: bound(v.Y, true), Inner: inner}}
	}
	return model.Node{Mapped: &model.Mapped{Inputs: v.inputs, Inner: inner}}
}

// misses takes misses in the view's output to the scaled output, in place.
func (v view) misses(misses []float64) []float64 {
	if v.logarithm != nil {
		limit := 2 * bound(v.Y, true)
		for i, y := range v.Y.Col(0) {
			misses[i] = v.logarithm.Invert(y) - v.logarithm.Invert(max(-limit, min(limit, y-misses[i])))
		}
	}
	return misses
}

// method qualifies a learner's name for itself.
func (v view) method(name string) string {
	switch {
	case v.logarithm != nil:
		return name + " in the logarithm"
	case v.unusual:
		return name + " in other scales"
	}
	return name
}
