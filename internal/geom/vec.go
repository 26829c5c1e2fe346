package geom

import "math"

// maxSlots is the most axes that a curved face, or a frame, has.
const maxSlots = 3

// A vec is a point or direction on up to three axes. Unused elements are zero.
type vec [maxSlots]float64

func toVec(x []float64) (v vec) {
	copy(v[:], x)
	return v
}

func unitVec(slot int) (v vec) {
	v[slot] = 1
	return v
}

func (a vec) dot(b vec) float64   { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }
func (a vec) norm() float64       { return math.Sqrt(a.dot(a)) }
func (a vec) minus(b vec) vec     { return vec{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }
func (a vec) times(k float64) vec { return vec{k * a[0], k * a[1], k * a[2]} }

// plus returns a + k b.
func (a vec) plus(k float64, b vec) vec { return vec{a[0] + k*b[0], a[1] + k*b[1], a[2] + k*b[2]} }

func (a vec) unit() vec {
	n := a.norm()
	return vec{a[0] / n, a[1] / n, a[2] / n}
}

func (a vec) cross(b vec) vec {
	return vec{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

// reach returns the largest magnitude of an element.
func (a vec) reach() float64 { return max(math.Abs(a[0]), math.Abs(a[1]), math.Abs(a[2])) }
