package mesh

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// A Focus is a small thing that the solution varies round, on the scale of its distance from it.
type Focus struct {
	Centre []float64
	// Reach is its size along each axis, or +Inf where it is not small.
	Reach []float64
}

const (
	// These are ratios between the sizes of the rings of elements round a focus.
	wideRings, closeRings = 4.0, 2.0
	// leastShare is the thinnest part that is split off for a vertex or an edge. A later round can go closer.
	leastShare = 0.02
	// Past mostForVertices elements, a first mesh follows only whole faces. A polygon with
	// so many vertices stands for a curve, and is hardly singular at any of them.
	mostForVertices = 400
	// mostFirst bounds a first mesh.
	mostFirst = 20000
)

// Follow splits the elements along features, which are flat boxes where the solution may not be
// smooth, and in rings round the foci and the shape's round holes.
//
// A solution goes on smoothly only as far as a hole's centre, so it converges slowly in any element that is much larger than its distance from
// that. If the mesh is to hug the holes, their rings are closer, and the innermost elements are no wider than the radius.
func (m *Mesh) Follow(features []geom.Box, foci []Focus, hug bool) {
	m.splitAll(func(e *Element, count int) (axis int, at float64) {
		axis, at = alongFeature(e.Box, features, count < mostForVertices)
		holes := e.holes()
		for k, focus := range slices.Concat(foci, holes) {
			ratio := wideRings
			if hug && k >= len(foci) {
				ratio = closeRings
			}
			if axis < 0 {
				axis, at = focus.ring(e.Box, ratio)
			}
		}
		for _, hole := range holes {
			if axis < 0 && hug {
				axis, at = hole.tangent(e.Box)
			}
		}
		return axis, at
	})
}

// splitAll splits each element, and its pieces in turn, until choose returns an axis of -1. That is told how many there are.
func (m *Mesh) splitAll(choose func(e *Element, count int) (axis int, at float64)) {
	queue := m.leaves()
	for count := len(queue); len(queue) > 0 && count < mostFirst; queue = queue[1:] {
		if axis, at := choose(queue[0], count); axis >= 0 {
			pieces := m.Split(queue[0], axis, at)
			queue, count = append(queue, pieces...), count+len(pieces)-1
		}
	}
}

// AlongFeature returns the split that best follows one of some features, or an axis of -1.
func AlongFeature(box geom.Box, features []geom.Box) (axis int, at float64) {
	return alongFeature(box, features, true)
}

// alongFeature returns the split that follows a feature over the largest share of a box, or an axis of -1.
func alongFeature(box geom.Box, features []geom.Box, vertices bool) (axis int, at float64) {
	// Two features that are closer than this share are one, told apart by round-off.
	const sameFeature = 1e-9
	axis, best := -1, 0.0
	for _, feature := range features {
		common := feature.Common(box)
		for j, place := range feature.Low {
			margin := min(place-box.Low[j], box.High[j]-place) / box.Width(j)
			if feature.Width(j) > 0 || margin < sameFeature {
				continue
			}
			cover := 1.0
			for k := range box.Low {
				switch {
				case common.Width(k) < 0, common.Width(k) == 0 && feature.Width(k) > 0:
					cover = 0
				case k != j:
					cover *= max(common.Width(k)/box.Width(k), 0.01)
				}
			}
			if merit := cover * (1 + margin/10); merit > best && (spans(common, j) || vertices && margin > leastShare) {
				axis, at, best = j, place, merit
			}
		}
	}
	return axis, at
}

// HasHoles says whether any element reaches a round hole.
func (m *Mesh) HasHoles() bool {
	return slices.ContainsFunc(m.Elements, func(e *Element) bool { return e.holes() != nil })
}

// holes returns a focus for each round surface of an element that has its centre outside the material.
func (e *Element) holes() (foci []Focus) {
	if !e.Cut {
		return nil
	}
	for _, round := range e.shape.Rounds(e.Box) {
		focus := Focus{e.Box.Centre(), slices.Repeat([]float64{math.Inf(1)}, len(e.Box.Low))}
		for j, axis := range round.Axes {
			focus.Centre[axis], focus.Reach[axis] = round.Centre[j], round.Radius
		}
		if !e.shape.Contains(linalg.View(1, len(focus.Centre), focus.Centre))[0] {
			foci = append(foci, focus)
		}
	}
	return foci
}

// ring returns the split that takes the outermost ring off a box, or parts the innermost at the centre.
// The axis is -1 if the box is small enough for its distance.
func (f Focus) ring(box geom.Box, ratio float64) (axis int, at float64) {
	// Distances are in units of the reach. A box that ends within leastRing has no ring to give.
	const leastRing = 3
	axis, near, far := -1, 1.0, 0.0
	for j, centre := range f.Centre {
		low, high := (box.Low[j]-centre)/f.Reach[j], (box.High[j]-centre)/f.Reach[j]
		near = max(near, low, -high)
		if end := max(high, -low); end > far {
			axis, far, at = j, end, math.Copysign(end, low+high)
		}
	}
	if axis >= 0 && far > max(ratio, leastRing)*near {
		// Whole powers keep the rings of neighbours in line. The innermost ends at twice the reach.
		radius := 2 * math.Pow(ratio, math.Floor(math.Log(far/leastRing)/math.Log(ratio)))
		if at = f.Centre[axis] + math.Copysign(radius, at)*f.Reach[axis]; isWellInside(box, axis, at) {
			return axis, at
		}
	}
	for j, centre := range f.Centre {
		if near == 1 && !math.IsInf(f.Reach[j], 1) && isWellInside(box, j, centre) {
			return j, centre
		}
	}
	return -1, 0
}

// tangent returns a split at the end of the reach that leaves no sliver, or an axis of -1.
func (f Focus) tangent(box geom.Box) (axis int, at float64) {
	const sliver = 0.4 // of the reach
	for axis, reach := range f.Reach {
		for _, at := range []float64{f.Centre[axis] - reach, f.Centre[axis] + reach} {
			if min(at-box.Low[axis], box.High[axis]-at) > sliver*reach {
				return axis, at
			}
		}
	}
	return -1, 0
}

func isWellInside(box geom.Box, axis int, at float64) bool {
	return min(at-box.Low[axis], box.High[axis]-at) > leastShare*box.Width(axis)
}

// Resolve halves the elements until none is wider along any axis than it may be.
func (m *Mesh) Resolve(pool *parallel.Pool, widest func(axis int) float64) {
	m.splitAll(func(e *Element, _ int) (int, float64) {
		for axis := range m.Box.Low {
			if e.Box.Width(axis) > widest(axis) {
				return axis, e.Box.Centre()[axis]
			}
		}
		return -1, 0
	})
	m.Update(pool)
}
