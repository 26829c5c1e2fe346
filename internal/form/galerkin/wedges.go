package galerkin

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
)

// Near a vertex of angle ω, solutions of Laplace's equation go as r^λ, with λ = π/ω. If the value is given on one wall and the flux
// on the other, λ = π/2ω. At the right-angled corner of a material that conducts k times as well as what surrounds it,
// cos(λπ/2) = (k - 1)/2(k + 1). Those depend on no load, so they are known before any solve. They serve as guesses for other equations too.
const (
	// strong is the exponent below which a wedge counts. The vertices of a polygon that stands for a curve are above it.
	strong = 0.75
	// clamped is about the exponent where a held side of an elastic body meets a free one at a right angle.
	clamped = 0.7
	// A mesh of more than mostForWedges elements has so many that few of them matter.
	mostForWedges = 400
)

// A Wedge is a vertex in the plane, or an edge in space, near which solutions go as r^Lambda.
type Wedge struct {
	geom.Box
	Lambda float64
	// Units has the length along each axis that counts as 1 in r.
	Units []float64
}

// A wall is a point of the boundary, with its normal, and whether the value of each diffusing field is given there.
type wall struct {
	point, normal []float64
	given         []bool
}

// FindWedges sets those that lie at the corners of the mesh's elements.
func (f *Form) FindWedges() {
	if len(f.Mesh.Elements) > mostForWedges || f.dim() == 1 || f.Weak.Kinds[0] != problem.Diffusive || slices.Contains(f.Weak.Kinds, problem.Bending) {
		return
	}
	walls, seen := cloud.Map(f.Mesh.Elements, f.wallsOf), map[[2][3]float64]bool{}
	for i, e := range f.Mesh.Elements {
		if walls[i] == nil && len(f.Materials) == 1 {
			continue
		}
		for _, edge := range edgesOf(e.Box) {
			var key [2][3]float64
			copy(key[0][:], edge.Low)
			if copy(key[1][:], edge.High); seen[key] {
				continue
			}
			seen[key] = true
			if lambda := f.exponent(e, edge, walls); lambda < strong {
				f.Wedges = append(f.Wedges, Wedge{edge, lambda, cloud.Map(f.diffusivities(e), math.Sqrt)})
			}
		}
	}
}

// edgesOf returns the parts of a box's surface that are flat along two axes.
func edgesOf(box geom.Box) (edges []geom.Box) {
	for a := range box.Low {
		for b := range a {
			for _, side := range []geom.Box{box.Slice(a, box.Low[a]), box.Slice(a, box.High[a])} {
				edges = append(edges, side.Slice(b, box.Low[b]), side.Slice(b, box.High[b]))
			}
		}
	}
	return edges
}

func (f *Form) wallsOf(e *mesh.Element) (walls []wall) {
	diffusing := cloud.Where(f.Weak.Kinds, func(kind problem.Kind) bool { return kind == problem.Diffusive })
	jet.WithArena(func(arena *jet.Arena) {
		for _, p := range f.pieces(arena, e, 1) {
			if conditions, err := f.Weak.Boundary(p.conditions); err == nil && !f.onAxis(p.Rule) {
				given := cloud.Choose(conditions.Given, diffusing)
				for i := range p.Weights {
					walls = append(walls, wall{linalg.PickRows(p.Points, []int{i}).Data, linalg.PickRows(p.Normals, []int{i}).Data, given})
				}
			}
		}
	})
	return walls
}

// passesThrough says whether the wall's plane has a point, but for round-off in a box.
func (w wall) passesThrough(point []float64, box geom.Box) bool {
	const roundOff = 1e-9
	distance, size := 0.0, 0.0
	for axis, n := range w.normal {
		distance, size = distance+n*(w.point[axis]-point[axis]), size+math.Abs(n)*box.Width(axis)
	}
	return math.Abs(distance) < roundOff*size
}

// exponent returns that of an element's edge, or 1 if nothing is known against it, given the walls of each element.
func (f *Form) exponent(e *mesh.Element, edge geom.Box, walls [][]wall) float64 {
	middle := geom.Box{Low: edge.Centre(), High: edge.Centre()}
	var given [][]bool
	contrast := 1.0
	for i, other := range f.Mesh.Elements {
		if !other.Box.Meets(middle) {
			continue
		}
		for _, w := range walls[i] {
			if w.passesThrough(middle.Low, other.Box) {
				given = append(given, w.given)
			}
		}
		if other.Material != e.Material {
			ratio := f.diffusivities(other)[0] / f.diffusivities(e)[0]
			contrast = max(contrast, ratio, 1/ratio)
		}
	}
	if given == nil && contrast == 1 {
		return 1
	}
	angles := f.angles(e, edge)
	whole := kernel.Sum(angles)
	hasAll := func(is bool) bool {
		return slices.ContainsFunc(given, func(own []bool) bool { return !slices.Contains(own, !is) })
	}
	switch {
	case len(angles) > 1 && slices.Max(angles) != whole/2 || len(angles) > 2:
		return 2 / math.Pi * math.Acos((contrast-1)/(2*(contrast+1)))
	case given == nil:
		return 1
	case !slices.ContainsFunc(given, func(other []bool) bool { return !slices.Equal(other, given[0]) }):
		return 1 / whole
	case whole == 0.5 && len(given[0]) > 1 && !slices.Contains(f.Weak.Kinds, problem.Pressure) && hasAll(true) && hasAll(false):
		return clamped
	}
	return 0.5 / whole
}

// angles returns, in half turns, that of each material which lies round an element's edge.
func (f *Form) angles(e *mesh.Element, edge geom.Box) (angles []float64) {
	const count, share = 16, 1e-6
	across := cloud.Filter(cloud.Count(f.dim()), func(axis int) bool { return edge.Width(axis) == 0 })
	points, radius := linalg.New(count, f.dim()), share*min(e.Box.Width(across[0]), e.Box.Width(across[1]))
	for i := range count {
		point := edge.Centre()
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.5) / count)
		point[across[0]], point[across[1]] = point[across[0]]+radius*cos, point[across[1]]+radius*sin
		for axis, at := range point {
			points.Set(i, axis, at)
		}
	}
	for _, material := range f.Materials {
		inside := 0
		for i, is := range material.Contains(points) {
			if is && f.Mesh.Box.Holds(points, i) {
				inside++
			}
		}
		if inside > 0 {
			angles = append(angles, 2*float64(inside)/count)
		}
	}
	return angles
}

// diffusivities returns the first field's along each axis, in the middle of an element. If one has no size, they are all 1.
func (f *Form) diffusivities(e *mesh.Element) (along []float64) {
	rule := geom.Rule{Points: linalg.New(f.dim(), f.dim()), Normals: linalg.Identity(f.dim()), Weights: make([]float64, f.dim())}
	for axis, at := range e.Box.Centre() {
		kernel.Affine(rule.Points.Col(axis), rule.Weights, 0, at)
	}
	jet.WithArena(func(arena *jet.Arena) { along = cloud.Map(f.drift(arena, e, rule).Col(0), math.Abs) })
	if !(slices.Min(along) > 0 && kernel.AllFinite(along)) {
		return slices.Repeat([]float64{1}, len(along))
	}
	return along
}
