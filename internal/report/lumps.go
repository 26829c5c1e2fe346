package report

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/chart"
	"github.com/pounet/pounet/internal/cloud"
)

// findLumps marks the quantities of a solution that stay the same when many points all move to one place in space.
func (v *view) findLumps() {
	const roundOff = 1e-9 // of the largest value; blending parts that agree leaves some
	if space := len(v.Space()); space == 0 || space == v.Inputs {
		return
	}
	points := v.pointsInside()
	if len(points) < 2 {
		return
	}
	v.anchor = points[0]
	there, here := v.values(v.shown, slices.Concat(points...)), v.values(v.shown, slices.Concat(cloud.Map(points, v.atAnchor)...))
	for k, q := range v.shown {
		low, high := cloud.Range(there[k])
		same := func(a, b float64) bool { return math.Abs(a-b) <= roundOff*max(-low, high) }
		v.shown[k].isLump = !q.isVector && low < high && slices.EqualFunc(there[k], here[k], same)
	}
}

// pointsInside returns the landmarks and some random points, but for those outside the domain.
func (v *view) pointsInside() [][]float64 {
	const draws, seed = 500, 1
	points, random := v.landmarks(), rand.New(rand.NewPCG(seed, seed))
	for range draws {
		points = append(points, cloud.Map(cloud.Count(v.Inputs), func(j int) float64 { return v.Along(j, random.Float64()) }))
	}
	return cloud.Filter(points, func(point []float64) bool { return v.Outside(point) == 0 })
}

// atAnchor returns a point's time and sweeps, at the anchor's place in space.
func (v *view) atAnchor(point []float64) []float64 {
	point = slices.Clone(point)
	for _, j := range v.Space() {
		point[j] = v.anchor[j]
	}
	return point
}

// lump draws such a quantity over the first two of its own inputs.
func (v *view) lump(k int) *chart.Panel {
	inputs := cloud.Filter(v.ranked, func(j int) bool { return !slices.Contains(v.Space(), j) })
	s := v.slice(v.atAnchor(v.base), inputs[:min(2, len(inputs))]...)
	if len(s.inputs) == 1 {
		return v.curve(v.title(k), s, k)
	}
	return v.paint(v.title(k), s, k, v.key(k, s.values[k]))
}

// fields returns the places of the other quantities, which are drawn over space.
func (v *view) fields() []int {
	return cloud.Filter(cloud.Count(len(v.shown)), func(k int) bool { return !v.shown[k].isLump })
}
