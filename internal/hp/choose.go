package hp

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
)

// A Piece is an element to be, and what refinement remembers of it.
type Piece struct {
	Box    geom.Box
	Degree int
	// Layers counts those that have been graded round it, if it is the innermost. Lambda, unless it is zero, is the exponent of a singularity that it touches.
	Layers int
	Lambda float64
	// Predicted, unless it is zero, is the error that a higher degree should have left it with.
	Predicted float64
}

// A Change is the pieces that take an element's place. It is empty if the element stays as it is.
type Change []Piece

// A Candidate is a marked element, with all that the choice between h and p depends on.
type Candidate struct {
	Piece
	Indicator Indicator
	Need      Need
	// Axes are those that can be split, first the ones along which the highest modes vary most. Active counts those.
	Axes   []int
	Active int
	// Sides says for each active axis towards which end those modes gather, or is 0.
	Sides []float64
	// Halved has, for the first one, two or three of Axes, the factor by which halving them shrinks those modes.
	Halved []float64
	// Concentrated says that they gather there far more than an unresolved wave's do by chance. Only then is a place that is no feature graded.
	Concentrated bool
	// AtFeature says that they gather at an edge or a vertex of the domain or its data.
	AtFeature bool
	// Feature, unless it is nil, is the two halves on either side of a feature that the element has inside it.
	Feature []geom.Box
	// Layer is the thinnest that the equations allow at one of its sides.
	Layer galerkin.Layer
	// Cut says that it does not fill its box.
	Cut bool
	// Pinned says that the error at one of its points counts in full.
	Pinned bool
	// Narrowest is the width below which round-off would swamp a piece of it.
	Narrowest float64
	// Keep returns the least degree that holds the present solution on a part of the element.
	Keep func(geom.Box) int
}

// The constants of the predictions. docs/solve.md has the measurements that set them.
const (
	// grading is the ratio between the widths of neighbouring layers.
	grading = 0.25
	// A layer's error falls by ringRate with each degree, and equals its parent's at ringShare of the parent's degree.
	ringRate, ringShare = 0.4, 0.4
	// The next degrees gain less than the last: the ratio t for two counts as t^rateExponent for one.
	rateExponent = 0.4
	// Halving gains less than the present modes predict, by the power halvingExponent, as one half stays as near to the
	// closest singularity. For the same reason the cut is moved towards that, by offCentre of the width.
	halvingExponent, offCentre = 0.65, 0.1
	// An exponent λ below singularAnywhere shows a singularity, as does one below singularAtFeature at a feature.
	singularAnywhere, singularAtFeature = 1.25, 3
	// At a corner, the exponent is about trueShare of what the first degrees show.
	trueShare = 0.7
	// An element whose error is missedBy times its prediction is split, as in Melenk and Wohlmuth (2001).
	missedBy = 3
)

// Decide predicts what a higher degree would cost to meet the need, and what smaller elements would, and returns the cheaper.
func (c Candidate) Decide(s Strategy) Change {
	// The polluting error is a product of two errors, the solution's and its adjoint's.
	need, p := min(c.Need.Local, math.Sqrt(c.Need.Polluting)), float64(c.Degree)
	if c.Pinned {
		need = min(need, c.Need.Polluting)
	}
	// A smooth solution's error falls by a rate with each degree.
	rate, lambda := min(math.Pow(c.Indicator.Ratio, rateExponent), slowest), c.exponent()
	missed := c.Predicted > 0 && c.Indicator.Local+c.Indicator.Polluting > missedBy*c.Predicted
	singular := slices.ContainsFunc(c.Sides, func(side float64) bool { return side != 0 }) &&
		(lambda < singularAnywhere && c.Concentrated || (c.AtFeature || c.Layers > 0) && (lambda < singularAtFeature || missed))
	enough := p + math.Log(need)/math.Log(rate)
	if singular {
		enough = p * min(math.Pow(need, -0.5/lambda), 10)
	}

	raised := c.Piece
	raised.Degree = max(c.Degree+1, s.degree(min(enough, p+s.Step)))
	gain := math.Pow(need, min(1, float64(raised.Degree-c.Degree)/(enough-p)))
	raised.Predicted = gain * (c.Indicator.Local + gain*c.Indicator.Polluting)

	var split Change
	switch {
	case s.KeepMesh || c.Active == 0 || grading*c.Box.Width(c.Axes[0]) < c.Narrowest:
		if c.Degree >= s.Most {
			return nil
		}
		return Change{raised}
	case c.Indicator.Unseen:
		split = Change{{Box: c.Box, Degree: c.Degree}}
		for _, axis := range c.Axes {
			split = split.divide(axis, c.Box.Centre()[axis])
		}
		return split
	case c.hidesLayer():
		return c.resolveLayer(s)
	case c.Feature != nil && rate > ringRate:
		split = Change{{Box: c.Feature[0], Degree: c.Degree}, {Box: c.Feature[1], Degree: c.Degree}}
	case singular:
		split = c.grade(s, lambda)
	default:
		split = c.halve(s, need, rate)
	}
	total := 0.0
	for k, piece := range split {
		if split[k].Degree = max(piece.Degree, c.Keep(piece.Box)); c.Pinned { // an error at the point does not shrink with the piece
			split[k].Degree = max(split[k].Degree, min(c.Degree, s.First+galerkin.CoarseGap))
		}
		total += c.cost(s, float64(split[k].Degree))
	}
	if enough <= float64(s.Most) && c.cost(s, enough) <= total && !missed {
		return Change{raised}
	}
	return split
}

// exponent returns the λ of a singularity r^λ that would explain the element's ratio: the error of its gradient falls as p^(-2λ).
func (c Candidate) exponent() float64 {
	p := float64(c.Degree)
	lambda := math.Log(c.Indicator.Ratio) / math.Log((p-galerkin.CoarseGap)/p) / 2
	if c.Lambda > 0 && c.AtFeature {
		return min(lambda, c.Lambda)
	}
	return lambda
}

// cost returns that of an element of some degree, in any unit.
func (c Candidate) cost(s Strategy, degree float64) float64 {
	const overhead = 20
	size := 1.0
	for k := range c.Box.Low {
		size *= (degree + float64(k+1)) / float64(k+1)
	}
	if c.Cut {
		return math.Pow(size+overhead, s.CutGrowth)
	}
	return math.Pow(size+overhead, s.Growth)
}

// halve splits the element along as many of its axes as is cheapest.
func (c Candidate) halve(s Strategy, need, rate float64) Change {
	const leastShare = 0.6 // of the degree
	p, count, degree, least := float64(c.Degree), 0, 0.0, math.Inf(1)
	for k, gain := range c.Halved {
		enough := max((p*math.Log(rate)+math.Log(need))/(math.Log(rate)+halvingExponent*math.Log(gain)/p), leastShare*p)
		if cost := math.Ldexp(c.cost(s, enough), k); cost < least || count == 0 || degree > float64(s.Most) {
			count, degree, least = k+1, enough, cost
		}
	}
	pieces := Change{{Box: c.Box, Degree: s.degree(min(degree, p+s.SplitStep))}}
	for _, axis := range c.Axes[:count] {
		pieces = pieces.divide(axis, c.Box.Low[axis]+c.Box.Width(axis)*(0.5+offCentre*c.Sides[axis]))
	}
	return pieces
}

func (pieces Change) divide(axis int, at float64) (halves Change) {
	for _, piece := range pieces {
		low, high := piece, piece
		low.Box, high.Box = piece.Box.Halves(axis, at)
		halves = append(halves, low, high)
	}
	return halves
}

// grade returns layers that shrink geometrically towards a singularity r^λ, with degrees that fall as they do (Gui and Babuška, 1986).
func (c Candidate) grade(s Strategy, lambda float64) (pieces Change) {
	if c.AtFeature {
		lambda *= trueShare
	}
	lambda = min(max(lambda, 0.5), 2)
	// These are logarithms: of the needs, and of what a layer gains for each.
	local, polluting := math.Log(c.Need.Local), math.Log(c.Need.Polluting)
	localGain, pollutingGain := (lambda+1)*math.Log(grading), 2*lambda*math.Log(grading)
	layers := max(1, int(math.Ceil(max(local/localGain, polluting/pollutingGain))))
	if !c.AtFeature { // it may be a boundary layer or a peak, and only that far off
		layers = min(layers, 2+c.Layers)
	}
	p, tip := float64(c.Degree), c.Box
	for layer := range layers {
		depth := float64(layer)
		need := min(local-depth*localGain, (polluting-math.Log(float64(layers))-depth*pollutingGain)/2)
		degree := s.degree(min(ringShare*p+need/math.Log(ringRate), p+s.Step))
		for axis, side := range c.Sides {
			if side == 0 || !CanSplit(tip, axis, grading) || grading*tip.Width(axis) < c.Narrowest {
				continue
			}
			outer, inner := peel(tip, axis, side < 0, grading*tip.Width(axis))
			pieces, tip = append(pieces, Piece{Box: outer, Degree: degree}), inner
		}
	}
	pieces = append(pieces, Piece{Box: tip, Degree: s.degree(min(p, float64(s.Least+1))), Layers: c.Layers + layers, Lambda: lambda})
	for _, axis := range c.Axes[:c.Active] {
		if c.Sides[axis] == 0 {
			pieces = pieces.divide(axis, c.Box.Low[axis]+c.Box.Width(axis)/2)
		}
	}
	return pieces
}

// layerCuts are the depths, in thicknesses, at which a layer gets faces. Past the last it is below round-off.
var layerCuts = []float64{36, 14, 4}

// hidesLayer says whether the element is far wider than a layer, and fails to converge as if that were there.
func (c Candidate) hidesLayer() bool {
	const stuck = 0.5
	share := c.Layer.Thickness / c.Box.Width(c.Layer.Axis)
	return c.Layer.Side != 0 && share*layerCuts[0] < grading && c.Indicator.Ratio > stuck && c.Axes[0] == c.Layer.Axis && CanSplit(c.Box, c.Layer.Axis, share)
}

// resolveLayer cuts strips of the layer's own thickness, which halving would take many rounds to reach.
func (c Candidate) resolveLayer(s Strategy) (pieces Change) {
	tip, axis, degree := c.Box, c.Layer.Axis, min(c.Degree, max(s.First, s.Least))
	for _, depth := range layerCuts {
		outer, inner := peel(tip, axis, c.Layer.Side < 0, depth*c.Layer.Thickness)
		pieces, tip = append(pieces, Piece{Box: outer, Degree: degree}), inner
	}
	return append(pieces, Piece{Box: tip, Degree: degree})
}

// CanSplit says whether a share of a box's width would still span enough floating-point numbers for its points.
func CanSplit(box geom.Box, axis int, share float64) bool {
	const ofPlace, least = 1e-13, 1e-90
	return share*box.Width(axis) > max(ofPlace*max(math.Abs(box.Low[axis]), math.Abs(box.High[axis])), least)
}
