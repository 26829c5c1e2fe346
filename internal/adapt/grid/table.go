package grid

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

// A Table is points at the nodes of a tensor product of levels, some of which may be missing.
type Table struct {
	// Axes has one for each input. In a list of the nodes, the first varies fastest.
	Axes   []Axis
	Shape  Shape
	NodeOf []int // for each point
	// HoleShare is the share of the nodes among the points that are missing: those
	// that lie between others along two axes or more.
	HoleShare float64

	// curves, if not nil, are the points of each line along the input free, in
	// the order of their places on it. Their nodes are only the nearest ones.
	curves [][]int
	free   int
	places []float64
	// jittered says that the points all but lie on their nodes, so that a curve has a value at no others.
	jittered bool
}

// A Shape is the number of levels on each axis.
type Shape []int

// Stride returns the step between neighbours along an axis or, past the last, the number of nodes.
func (s Shape) Stride(axis int) int {
	stride := 1
	for _, count := range s[:axis] {
		stride *= count
	}
	return stride
}

// Size returns the number of nodes.
func (s Shape) Size() int { return s.Stride(len(s)) }

// Lines returns the first node of each line along an axis.
func (s Shape) Lines(axis int) []int {
	stride, starts := s.Stride(axis), make([]int, 0, s.Size()/s[axis])
	for block, size := 0, s.Size(); block < size; block += stride * s[axis] {
		for start := block; start < block+stride; start++ {
			starts = append(starts, start)
		}
	}
	return starts
}

// SomeLines is [Shape.Lines] for at most count of them. The golden ratio keeps the sample out of step with the other axes.
func (s Shape) SomeLines(axis, count int) []int {
	starts := s.Lines(axis)
	if len(starts) <= count {
		return starts
	}
	return cloud.Map(cloud.Count(count), func(k int) int {
		_, place := math.Modf(float64(k) * math.Phi)
		return starts[int(place*float64(len(starts)))]
	})
}

func newTable(axes []Axis) *Table {
	t := &Table{Axes: axes, NodeOf: make([]int, len(axes[0].LevelOf))}
	for _, axis := range axes {
		stride := t.Shape.Size()
		for i, level := range axis.LevelOf {
			t.NodeOf[i] += level * stride
		}
		t.Shape = append(t.Shape, len(axis.Levels))
	}
	values, crossings := t.Values(make([]float64, len(t.NodeOf))), make([]int, t.Shape.Size())
	for axis := range t.Shape {
		t.Shape.EachLine(axis, values, func(start, stride int, known []int) {
			for level := known[0]; level < known[len(known)-1]; level++ {
				if node := start + level*stride; math.IsNaN(values[node]) {
					crossings[node]++
				}
			}
		})
	}
	holes := float64(len(cloud.Where(crossings, func(lines int) bool { return lines > 1 })))
	t.HoleShare = holes / (holes + float64(len(t.NodeOf)))
	return t
}

// IsWhole says whether there is a point at every node.
func (t *Table) IsWhole() bool { return t.curves == nil && len(t.NodeOf) == t.Shape.Size() }

// Fringe lists the missing nodes that are between points, or a step or two past them.
func (t *Table) Fringe() []int {
	const reach = 2
	values, near := t.Values(make([]float64, len(t.NodeOf))), make([]bool, t.Shape.Size())
	for axis, count := range t.Shape {
		t.Shape.EachLine(axis, values, func(start, stride int, known []int) {
			for level := max(0, known[0]-reach); level <= min(known[len(known)-1]+reach, count-1); level++ {
				near[start+level*stride] = true
			}
		})
	}
	return cloud.Filter(cloud.Count(len(values)), func(node int) bool { return near[node] && math.IsNaN(values[node]) })
}

// Places returns the inputs at some nodes, as rows.
func (t *Table) Places(nodes []int) linalg.Matrix {
	x := linalg.New(len(nodes), len(t.Axes))
	for j, axis := range t.Axes {
		for i, node := range nodes {
			x.Set(i, j, axis.Levels[node/t.Shape.Stride(j)%t.Shape[j]])
		}
	}
	return x
}

// EachLine visits the lines along an axis that are not all NaN, with the levels at which they are not.
func (s Shape) EachLine(axis int, values []float64, visit func(start, stride int, known []int)) {
	stride, known := s.Stride(axis), make([]int, 0, s[axis])
	for _, start := range s.Lines(axis) {
		known = known[:0]
		for level := range s[axis] {
			if !math.IsNaN(values[start+level*stride]) {
				known = append(known, level)
			}
		}
		if len(known) > 0 {
			visit(start, stride, known)
		}
	}
}

// loft returns the table of a family of curves along one input, which it gives
// about as many levels as the longest curve has points. It is nil if the curves are too short.
func loft(axes []Axis, free int, places []float64, scale model.Scale) *Table {
	axes[free] = Axis{Levels: []float64{0}, LevelOf: make([]int, len(places))}
	family := newTable(axes)
	curves := make([][]int, family.Shape.Size())
	for i, node := range family.NodeOf {
		curves[node] = append(curves[node], i)
	}
	curves = slices.DeleteFunc(curves, func(curve []int) bool { return len(curve) == 0 })
	longest := len(cloud.Greatest(curves, func(curve []int) float64 { return float64(len(curve)) }))
	if sparsest*len(places) < longest*family.Shape.Size() {
		return nil
	}
	scaled := scale.ApplyAll(places)
	for k, curve := range curves {
		slices.SortFunc(curve, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
		curves[k] = slices.CompactFunc(curve, func(a, b int) bool { return math.Abs(scaled[a]-scaled[b]) <= leastGap })
	}
	// Levels that a solver or a sensor missed by a little are still levels.
	levels := cloud.Map(cloud.Levels(scaled), scale.Invert)
	sorted, jittered := slices.Sorted(slices.Values(places)), len(levels) > 1 && 2*len(levels) <= 3*longest
	if !jittered {
		levels = cloud.Map(cloud.Count(longest), func(k int) float64 { return sorted[(2*k+1)*len(sorted)/(2*longest)] })
	}
	levels[0], levels[len(levels)-1] = sorted[0], sorted[len(sorted)-1]
	apart := slices.CompactFunc(levels, func(a, b float64) bool {
		u, _ := scale.Apply(a)
		v, _ := scale.Apply(b)
		return math.Abs(u-v) <= leastGap
	})
	axes[free] = newAxis(free, apart, places, scale)
	t := newTable(axes)
	if t.curves, t.free, t.places, t.jittered = curves, free, axes[free].Scale.ApplyAll(places), jittered; !jittered {
		t.HoleShare = 0
	}
	return t
}

// Values returns those at the nodes, given those at the points, and NaN where there is none.
func (t *Table) Values(y []float64) []float64 {
	values := slices.Repeat([]float64{math.NaN()}, t.Shape.Size())
	if t.curves == nil {
		for i, node := range t.NodeOf {
			values[node] = y[i]
		}
		return values
	}
	axis, stride := t.Axes[t.free], t.Shape.Stride(t.free)
	wanted := axis.Places()
	for _, curve := range t.curves {
		first, last := curve[0], curve[len(curve)-1]
		places, own := cloud.Choose(t.places, curve), cloud.Choose(y, curve)
		levels := cloud.Choose(axis.LevelOf, curve)
		for level := axis.LevelOf[first]; level <= axis.LevelOf[last]; level++ {
			if _, has := slices.BinarySearch(levels, level); t.jittered && !has {
				continue
			}
			values[t.NodeOf[first]+(level-axis.LevelOf[first])*stride], _ = Interpolate(places, own, wanted[level])
		}
	}
	return values
}

// AtPoints returns the values at each point's node.
func (t *Table) AtPoints(values []float64) []float64 { return cloud.Choose(values, t.NodeOf) }

// Steps lists the points that have a neighbour at the next level of an axis.
func (t *Table) Steps(axis int) []int {
	values, stride := t.Values(make([]float64, len(t.NodeOf))), t.Shape.Stride(axis)
	return cloud.Filter(cloud.Count(len(t.NodeOf)), func(i int) bool {
		return t.Axes[axis].LevelOf[i]+1 < t.Shape[axis] && !math.IsNaN(values[t.NodeOf[i]+stride])
	})
}
