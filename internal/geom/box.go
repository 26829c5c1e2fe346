package geom

import (
	"slices"

	"github.com/pounet/pounet/internal/linalg"
)

// A Box is a range on each coordinate. An axis whose ends are equal is flat,
// which makes the box a face, an edge or a point.
type Box struct{ Low, High []float64 }

// Clone returns a copy with storage of its own.
func (b Box) Clone() Box { return Box{slices.Clone(b.Low), slices.Clone(b.High)} }

// Width returns the extent along an axis.
func (b Box) Width(axis int) float64 { return b.High[axis] - b.Low[axis] }

// Slice returns the box made flat at the given place on an axis.
func (b Box) Slice(axis int, at float64) Box {
	b = b.Clone()
	b.Low[axis], b.High[axis] = at, at
	return b
}

// A Rule is points, as rows, with positive weights that sum to the measure of what they cover.
type Rule struct {
	Points  linalg.Matrix
	Weights []float64
	// Normals has the outward unit normal at each point of a surface, and is otherwise empty.
	Normals linalg.Matrix
}
