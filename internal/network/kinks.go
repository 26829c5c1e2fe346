package network

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A kinkTape runs a ReLU network of one input through a few of its points.
//
// Call a point a knot if it is the first, the last, or next to a place where a
// neuron switches. Between consecutive knots the same neurons are on, so every
// layer is affine in x, for these parameters and those nearby. The outputs at
// all points are then S·(outputs at the knots), where S interpolates linearly,
// and back-propagating S'·dy through the knots alone gives the whole gradient.
// Neither step is an approximation.
type kinkTape struct {
	atKnots denseTape
	x       []float64 // ascending
	isKnot  []bool    // for each point
	knots   []int32   // the points that are knots, ascending
	all     []int32   // every point
	spread  interpolation
}

func newKinkTape(dense denseTape) *kinkTape {
	n := dense.x.Rows
	t := &kinkTape{atKnots: dense, x: slices.Clone(dense.x.Data), isKnot: make([]bool, n)}
	for i := range n {
		t.all = append(t.all, int32(i))
	}
	return t
}

func (t *kinkTape) Forward(b jet.Batch, parameters []float64, y linalg.Matrix) {
	defer b.Release(b.Mark())
	t.findKnots(b, parameters)
	b = b.WithPoints(len(t.knots))
	t.atKnots.x = linalg.View(b.N, 1, t.atKnots.x.Data)
	t.gather(t.atKnots.x.Data)
	values := b.NewMatrix(y.Cols)
	t.atKnots.Forward(b, parameters, values)
	t.spread.between(t.x, t.knots, t.all)
	t.spread.apply(y, values)
}

func (t *kinkTape) Backward(b jet.Batch, parameters []float64, dy linalg.Matrix, gradient []float64) {
	defer b.Release(b.Mark())
	b = b.WithPoints(len(t.knots))
	gathered := b.NewMatrix(dy.Cols)
	t.spread.applyTransposed(gathered, dy)
	t.atKnots.Backward(b, parameters, gathered, gradient)
}

// findKnots goes through the layers with the knots found so far. A layer's sums
// are affine between those, so a change of sign locates each of its kinks.
func (t *kinkTape) findKnots(b jet.Batch, parameters []float64) {
	defer b.Release(b.Mark())
	shape, n := t.atKnots.Shape, len(t.x)
	clear(t.isKnot)
	t.isKnot[0], t.isKnot[n-1] = true, true
	t.listKnots()

	old := b.Indices(n)
	hRoom, zRoom, spare := b.Floats(n*shape.Width), b.Floats(n*shape.Width), b.Floats(n*shape.Width)
	h := linalg.View(len(t.knots), 1, hRoom)
	t.gather(h.Data)
	for l := range shape.Depth {
		z := linalg.View(h.Rows, shape.Width, zRoom)
		shape.layer(parameters, l).apply(b.WithPoints(h.Rows), z, h)
		t.markKinks(z)
		old = append(old[:0], t.knots...)
		t.listKnots()
		if l == shape.Depth-1 {
			return
		}
		t.spread.between(t.x, old, t.knots)
		next := linalg.View(len(t.knots), shape.Width, spare)
		t.spread.apply(next, z)
		kernel.Relu(next.Data, next.Data)
		if shape.skips(l) {
			carried := linalg.View(next.Rows, next.Cols, zRoom)
			t.spread.apply(carried, h)
			kernel.Add(next.Data, next.Data, carried.Data)
		}
		h, hRoom, spare = next, spare, hRoom
	}
}

// markKinks marks the points on both sides of each zero of the columns of z,
// which are given at the knots.
func (t *kinkTape) markKinks(z linalg.Matrix) {
	for j := range z.Cols {
		sums := z.Col(j)
		for k := 1; k < len(sums); k++ {
			if (sums[k-1] > 0) == (sums[k] > 0) {
				continue
			}
			lo, hi := int(t.knots[k-1]), int(t.knots[k])
			zero := t.x[lo] + (t.x[hi]-t.x[lo])*sums[k-1]/(sums[k-1]-sums[k])
			// A point exactly on the kink counts as off, like its neighbours on that side.
			if sums[k] > 0 {
				zero = math.Nextafter(zero, math.Inf(1))
			}
			before, _ := slices.BinarySearch(t.x[lo+1:hi], zero)
			t.isKnot[lo+before], t.isKnot[lo+before+1] = true, true
		}
	}
}

func (t *kinkTape) listKnots() {
	t.knots = t.knots[:0]
	for i, is := range t.isKnot {
		if is {
			t.knots = append(t.knots, int32(i))
		}
	}
}

func (t *kinkTape) gather(x []float64) {
	for k, point := range t.knots {
		x[k] = t.x[point]
	}
}

// An interpolation is a matrix whose rows each mix two values.
type interpolation []mix

// A mix lies the given share of the way from value left to value right.
type mix struct {
	left, right int32
	share       float64
}

// between makes s take values at the points from to values at the points to,
// which include them.
func (s *interpolation) between(x []float64, from, to []int32) {
	*s = (*s)[:0]
	k := int32(-1)
	for _, point := range to {
		if point == from[k+1] {
			k++
		}
		m := mix{left: k, right: k}
		if past := x[point] - x[from[k]]; past > 0 {
			m.right, m.share = k+1, past/(x[from[k+1]]-x[from[k]])
		}
		*s = append(*s, m)
	}
}

func (s interpolation) apply(dst, src linalg.Matrix) {
	for j := range dst.Cols {
		to, from := dst.Col(j)[:len(s)], src.Col(j)
		for i, m := range s {
			to[i] = from[m.left] + m.share*(from[m.right]-from[m.left])
		}
	}
}

func (s interpolation) applyTransposed(dst, src linalg.Matrix) {
	dst.Zero()
	for j := range dst.Cols {
		to, from := dst.Col(j), src.Col(j)[:len(s)]
		for i, m := range s {
			right := m.share * from[i]
			to[m.left] += from[i] - right
			to[m.right] += right
		}
	}
}
