package geom

import (
	"math"
	"slices"
)

// A frame maps up to three axes of a box, its slots, each onto [-1, 1].
// In it a cell of any size, place or aspect looks alike, but for its round-off.
type frame struct {
	box  Box
	axes []int
	// For each slot: the box's middle and half-width, and the round-off of a coordinate within the frame.
	middle, half, grain vec
}

func newFrame(box Box, axes []int) frame {
	f := frame{box: box, axes: axes}
	for slot, axis := range axes {
		f.middle[slot], f.half[slot] = box.middle(axis), box.Width(axis)/2
		f.grain[slot] = roundOff * (1 + box.magnitude(axis)/f.half[slot])
	}
	return f
}

// slot returns the slot of an axis, or -1.
func (f *frame) slot(axis int) int { return slices.Index(f.axes, axis) }

// global returns the coordinate, within the box, of a place in a slot.
func (f *frame) global(slot int, u float64) float64 {
	x, axis := f.middle[slot]+f.half[slot]*u, f.axes[slot]
	switch {
	case u <= -1 || x < f.box.Low[axis]:
		return f.box.Low[axis]
	case u >= 1 || x > f.box.High[axis]:
		return f.box.High[axis]
	}
	return x
}

// A wall is a face in a frame. Unless it has a series, it is constant + slope·d + d·square·d,
// where d is the offset from its origin.
type wall struct {
	origin, slope vec
	constant      float64
	square        [maxSlots]vec
	series        *series
	curved, seam  bool
	slack         float64 // the round-off of its values near zero
	piece         piece
	flipped       bool // whether its sign is the opposite of its piece's
}

func (w *wall) bend(d vec) vec {
	return vec{w.square[0].dot(d), w.square[1].dot(d), w.square[2].dot(d)}
}

func (w *wall) value(u *vec) float64 {
	if w.series != nil {
		value, _ := w.series.eval(*u)
		return value
	}
	x, y, z := u[0]-w.origin[0], u[1]-w.origin[1], u[2]-w.origin[2]
	value := w.constant + w.slope[0]*x + w.slope[1]*y + w.slope[2]*z
	if w.curved {
		q := &w.square
		value += x*(q[0][0]*x+2*(q[0][1]*y+q[0][2]*z)) + y*(q[1][1]*y+2*q[1][2]*z) + q[2][2]*z*z
	}
	return value
}

func (w *wall) eval(u vec) (value float64, gradient vec) {
	if w.series != nil {
		return w.series.eval(u)
	}
	return w.value(&u), w.slope.plus(2, w.bend(u.minus(w.origin)))
}

// curvature bounds the wall's second derivative in any direction.
func (w *wall) curvature() float64 {
	if w.series != nil {
		return w.series.curvature
	}
	return 2 * vec{w.square[0].norm(), w.square[1].norm(), w.square[2].norm()}.norm()
}

// roots appends each t at which a curved wall is zero at from + t along, where along has unit length.
// Where it touches zero to within round-off, there is one root.
func (w *wall) roots(roots []float64, from, along vec) []float64 {
	if w.series != nil {
		return w.series.roots(roots, from, along, w.slack)
	}
	start := w.origin.minus(from).dot(along)
	value, gradient := w.eval(from.plus(start, along))
	return quadraticRoots(roots, w.bend(along).dot(along), gradient.dot(along), value, start, w.slack)
}

// crossings appends the places at which the wall is zero on the line through u along a slot.
func (w *wall) crossings(roots []float64, u vec, slot int) []float64 {
	if w.series != nil {
		return w.series.crossings(roots, u, slot, w.slack)
	}
	u[slot] = w.origin[slot]
	slope := w.slope[slot]
	if w.curved {
		slope += 2 * w.square[slot].dot(u.minus(w.origin))
	}
	return quadraticRoots(roots, w.square[slot][slot], slope, w.value(&u), u[slot], w.slack)
}

// quadraticRoots appends start + t for each root t of a t² + b t + c.
func quadraticRoots(roots []float64, a, b, c, start, slack float64) []float64 {
	if a == 0 {
		if b == 0 {
			return roots
		}
		return append(roots, start-c/b)
	}
	discriminant := b*b - 4*a*c
	switch {
	case math.Abs(discriminant) <= 4*math.Abs(a)*slack:
		return append(roots, start-b/(2*a))
	case discriminant < 0:
		return roots
	}
	q := -(b + math.Copysign(math.Sqrt(discriminant), b)) / 2
	return append(roots, start+q/a, start+c/q)
}

// probes are places in general position, enough to determine a quadric.
var probes = [...]vec{
	{0.91, 0.83, -0.77}, {-0.87, 0.79, 0.93}, {0.81, -0.95, 0.71}, {-0.73, -0.89, -0.97},
	{0.13, 0.57, 0.29}, {-0.41, 0.07, -0.61}, {0.53, -0.31, -0.19}, {-0.23, -0.67, 0.47},
	{0.97, 0.11, 0.37}, {-0.03, 0.99, -0.43}, {-0.59, 0.39, 0.05},
}

// coincides reports whether the wall is a multiple of another to round-off, and whether a positive one.
func (w *wall) coincides(other *wall, grain vec) (same, positive bool) {
	var mixed, square float64
	for i := range probes[:4] {
		value := other.value(&probes[i])
		mixed, square = mixed+value*w.value(&probes[i]), square+value*value
	}
	ratio := mixed / square
	agree := func(u vec) bool {
		value, gradient := w.eval(u)
		slack := w.slack + math.Abs(ratio)*other.slack
		if w.curved {
			slack += gradient.norm() * grain.reach()
		}
		return math.Abs(value-ratio*other.value(&u)) <= 2*slack
	}
	for _, u := range probes {
		if !agree(u) {
			return false, false
		}
	}
	return agree(w.origin), ratio > 0
}
