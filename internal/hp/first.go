package hp

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
)

// How strong a singularity is depends on the loads, so a first mesh goes only part of the way into it. The first round
// then sees the singularity by itself, and the smooth parts of the error too. docs/solve.md has the measured effect.
const (
	// Unresolved is about the error of a mesh that only follows the features.
	Unresolved = 1e-2
	// foreseen is the share of the layers that would take the polluting error from there to the tolerance.
	foreseen = 0.5
)

// Foresee returns the changes that grade the pieces of a first mesh into some wedges.
func Foresee(pieces []Piece, wedges []galerkin.Wedge, tolerance float64) []Change {
	return cloud.Map(pieces, func(p Piece) Change { return p.graded(wedges, foreseen*math.Log(tolerance/Unresolved)) })
}

// graded returns a piece's layers towards the wedges that it touches, until the logarithm of what they gain is a need. Their degrees fall by one each.
func (p Piece) graded(wedges []galerkin.Wedge, need float64) (pieces Change) {
	ends, strongest := endsAt(p.Box, wedges)
	if strongest.Units == nil {
		return Change{{Box: p.Box, Degree: p.Degree}}
	}
	if p.Layers > 0 {
		p.Degree, p.Lambda = max(min(p.Degree, supple), p.Degree-1), strongest.Lambda
	}
	if float64(p.Layers+1)*2*strongest.Lambda*math.Log(grading) < need {
		return Change{p}
	}
	parts := Change{p}
	if axis := slices.Index(ends, [2]bool{true, true}); axis >= 0 {
		parts = parts.divide(axis, p.Box.Centre()[axis])
	} else {
		parts = p.peeled(ends, strongest.Units)
	}
	for _, part := range parts {
		pieces = append(pieces, part.graded(wedges, need)...)
	}
	return pieces
}

// endsAt returns, for each axis, which ends of a box lie at some wedges, and the strongest of those.
func endsAt(box geom.Box, wedges []galerkin.Wedge) (ends [][2]bool, strongest galerkin.Wedge) {
	ends, strongest.Lambda = make([][2]bool, len(box.Low)), math.Inf(1)
	for _, w := range wedges {
		if !w.Meets(box) {
			continue
		}
		// The box may touch only an end of an edge, or have the wedge in the middle of a side.
		common := w.Common(box)
		if common.Flats() > 2 || !isEdge(common, box) {
			continue
		}
		for axis, at := range common.Low {
			if common.Width(axis) == 0 {
				ends[axis] = [2]bool{ends[axis][0] || at == box.Low[axis], ends[axis][1] || at == box.High[axis]}
			}
		}
		if w.Lambda < strongest.Lambda {
			strongest = w
		}
	}
	return ends, strongest
}

// isEdge says whether a flat box lies at the ends of another, along each axis on which it is flat.
func isEdge(flat, box geom.Box) bool {
	for axis, at := range flat.Low {
		if flat.Width(axis) == 0 && at != box.Low[axis] && at != box.High[axis] {
			return false
		}
	}
	return true
}

// peeled returns one layer round some ends of a piece, and the tip within it. That is about square, in some units.
func (p Piece) peeled(ends [][2]bool, units []float64) (parts Change) {
	const mostShare = 0.55 // of a width that is worth cutting
	widest := 0.0
	for axis, end := range ends {
		if end[0] || end[1] {
			widest = max(widest, p.Box.Width(axis)/units[axis])
		}
	}
	p.Layers++
	for axis, end := range ends {
		share := grading * widest * units[axis] / p.Box.Width(axis)
		if outer := p; (end[0] || end[1]) && share < mostShare && CanSplit(p.Box, axis, share) {
			outer.Box, p.Box = peel(p.Box, axis, end[0], share*p.Box.Width(axis))
			parts = append(parts, outer)
		}
	}
	return append(parts, p)
}

// peel cuts a box at some depth from the low or the high end of an axis.
func peel(box geom.Box, axis int, low bool, depth float64) (outer, inner geom.Box) {
	if low {
		inner, outer = box.Halves(axis, box.Low[axis]+depth)
		return outer, inner
	}
	return box.Halves(axis, box.High[axis]-depth)
}
