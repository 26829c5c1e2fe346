package scatter

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/problem"
)

// A hull is a convex set that is easy to fill evenly: a ball on some axes, and a box on the rest.
type hull struct {
	box geom.Box
	// free lists the axes along which it is not flat. Of those, round are the ball's and straight the others.
	free, round, straight []int
	centre                []float64 // by axis
	radius                float64
	// isHollow leaves only the ball's surface.
	isHollow bool
}

// hullOf returns the smaller of two hulls for the domain's part of a box, unless that part is surely empty.
func (s Sampler) hullOf(box geom.Box) (h hull, exists bool) {
	if s.Hull != nil {
		if h, exists = s.inBall(*s.Hull, box); !exists || h.isSmallerThanBox() {
			return h, exists
		}
	}
	h = hull{box: box}
	for axis := range box.Low {
		if box.Width(axis) > 0 {
			h.free = append(h.free, axis)
		}
	}
	h.straight = h.free
	return h, true
}

// inBall returns the hull that is a ball's section by the flats of a box.
func (s Sampler) inBall(ball problem.Ball, box geom.Box) (h hull, exists bool) {
	h = hull{box: box, centre: make([]float64, len(box.Low))}
	square := ball.Radius * ball.Radius
	for axis, low := range box.Low {
		switch k := slices.Index(s.Space, axis); {
		case box.Width(axis) == 0 && k >= 0:
			square -= (low - ball.Centre[k]) * (low - ball.Centre[k])
		case k >= 0:
			h.round, h.centre[axis] = append(h.round, axis), ball.Centre[k]
		case box.Width(axis) > 0:
			h.straight = append(h.straight, axis)
		}
	}
	h.free, h.radius = slices.Concat(h.round, h.straight), math.Sqrt(square)
	return h, square > 0
}

func (h hull) isSmallerThanBox() bool {
	return h.logVolume() < hull{box: h.box, straight: h.free}.logVolume()
}

// logVolume returns the logarithm of the volume along the free axes.
func (h hull) logVolume() (sum float64) {
	if n := float64(len(h.round)); n > 0 {
		logGamma, _ := math.Lgamma(n/2 + 1)
		sum = n*math.Log(math.SqrtPi*h.radius) - logGamma
	}
	for _, axis := range h.straight {
		sum += math.Log(h.box.Width(axis))
	}
	return sum
}

// even sets x to a random point.
func (h hull) even(random *rand.Rand, x []float64) {
	copy(x, h.box.Low)
	for _, axis := range h.straight {
		x[axis] += h.box.Width(axis) * random.Float64()
	}
	if len(h.round) == 0 {
		return
	}
	for _, axis := range h.round {
		x[axis] = h.centre[axis] + random.NormFloat64()
	}
	h.moveTo(x, h.radius*math.Pow(random.Float64(), 1/float64(len(h.round))))
}

// fromCentre returns a point's distance from the ball's centre.
func (h hull) fromCentre(x []float64) float64 {
	square := 0.0
	for _, axis := range h.round {
		square += (x[axis] - h.centre[axis]) * (x[axis] - h.centre[axis])
	}
	return math.Sqrt(square)
}

// moveTo changes that distance.
func (h hull) moveTo(x []float64, distance float64) {
	factor := distance / h.fromCentre(x)
	for _, axis := range h.round {
		x[axis] = h.centre[axis] + factor*(x[axis]-h.centre[axis])
	}
}

// clamp moves a point into the hull and its box.
func (h hull) clamp(x []float64) {
	for axis, low := range h.box.Low {
		x[axis] = min(max(x[axis], low), h.box.High[axis])
	}
	if h.fromCentre(x) > h.radius {
		h.moveTo(x, h.radius)
	}
}

// gauge returns the least λ for which anchor + (x - anchor)/λ is in the hull, on the ball's axes and some straight ones.
func (h hull) gauge(anchor, x []float64, straight []int) (least float64) {
	for _, axis := range straight {
		if step := x[axis] - anchor[axis]; step > 0 {
			least = max(least, step/(h.box.High[axis]-anchor[axis]))
		} else if step < 0 {
			least = max(least, step/(h.box.Low[axis]-anchor[axis]))
		}
	}
	room, along, square := h.radius*h.radius, 0.0, 0.0
	for _, axis := range h.round {
		offset, step := anchor[axis]-h.centre[axis], x[axis]-anchor[axis]
		room, along, square = room-offset*offset, along+offset*step, square+step*step
	}
	if square > 0 {
		least = max(least, square/(math.Sqrt(along*along+max(0, room)*square)-along))
	}
	return min(1, least)
}
