package solve

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
)

// isSpeck says whether one box is far smaller than another along all these axes.
func isSpeck(speck, box geom.Box, axes []int) bool {
	return !slices.ContainsFunc(axes, func(j int) bool { return 6*speck.Width(j) > box.Width(j) })
}

// speck returns the bounds of an element's curved surface and the axes that it
// crosses, if it is a small hole or inclusion. Otherwise there are no axes.
func (s *slab) speck(e *element) (bounds geom.Box, axes []int) {
	if !e.cut || len(e.degrees) > 3 {
		return bounds, nil
	}
	surface, turn := s.Materials[e.material].Surface(e.box, slices.Repeat([]int{6}, len(e.degrees))), 0.0
	bounds, axes = e.box.Clone(), crossed(surface)
	for _, j := range axes {
		bounds.Low[j], bounds.High[j] = cloud.Range(surface.Points.Col(j))
		low, high := cloud.Range(surface.Normals.Col(j))
		turn = max(turn, high-low)
	}
	if len(axes) < 2 || turn < 0.8 || !isSpeck(bounds, e.box, axes) || slices.ContainsFunc(axes, func(j int) bool { return s.isSmallest(&element{box: bounds}, j) }) {
		return bounds, nil
	}
	return bounds, axes
}

// closeIn divides a box of e into rings round a speck, each a third as wide as the
// one outside it. Until the speck is resolved, the solution hardly shows what it needs.
func (s *slab) closeIn(e *element, box geom.Box, degrees []int, speck geom.Box, axes []int) (pieces []*element) {
	boxes := []geom.Box{box}
	for _, j := range axes {
		third, cuts := box.Width(j)/3, []float64{box.Low[j]}
		low := min(max((speck.Low[j]+speck.High[j]-third)/2, box.Low[j]), box.High[j]-third)
		for _, at := range []float64{low, low + third} {
			if min(at-box.Low[j], box.High[j]-at) > third/4 {
				cuts = append(cuts, at)
			}
		}
		cuts = append(cuts, box.High[j])
		var parts []geom.Box
		for _, whole := range boxes {
			for k, end := range cuts[1:] {
				part := whole.Clone()
				part.Low[j], part.High[j] = cuts[k], end
				parts = append(parts, part)
			}
		}
		boxes = parts
	}
	for _, part := range boxes {
		if touch(part, speck) && isSpeck(speck, part, axes) {
			pieces = append(pieces, s.closeIn(e, part, degrees, speck, axes)...)
		} else if child := s.newElement(part, e.material, degrees); child != nil {
			s.inherit(child, e, -1)
			pieces = append(pieces, child)
		}
	}
	return pieces
}
