package tessellate

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/model"
)

// edgesAcross are the fewest that lie along the diagonal of a given surface's box, so that straight lines show the function.
const edgesAcross = 100

// givenSurface returns the surface from a mesh or an STL file, if the domain is just its inside. Unlike a cut grid, it has sharp edges in every direction.
func (m *Mesh) givenSurface() (_ Surface, given bool) {
	solid := m.soleSolid()
	if solid == nil {
		return Surface{}, false
	}
	var diagonal Place
	m.Vertices = make([]Place, len(solid.Vertices[0]))
	for k, row := range solid.Vertices {
		for v, x := range row {
			m.Vertices[v][k] = x
		}
		diagonal[k] = slices.Max(row) - slices.Min(row)
	}
	var triangles []Triangle
	for corners := range slices.Chunk(solid.Corners, 3) {
		triangles = append(triangles, Triangle{int32(corners[0]), int32(corners[1]), int32(corners[2])})
	}
	// The ranges may cut the solid, or the domain may be what lies round it.
	beyond := m.materials(cloud.Map(triangles, m.justBeyond))
	if slices.Contains(m.materials(m.Vertices), outside) || 2*len(cloud.Filter(beyond, func(material int) bool { return material == outside })) <= len(beyond) {
		return Surface{}, false
	}
	return m.surfaceOf(m.halveLongEdges(triangles, r3.Norm(r3.Vec{X: diagonal[0], Y: diagonal[1], Z: diagonal[2]})/edgesAcross)), true
}

// soleSolid returns the solid on the mesh's axes, if nothing else in the domain's shape depends on a coordinate.
func (m *Mesh) soleSolid() *model.Solid {
	if m.Domain.Shape == nil {
		return nil
	}
	steps := cloud.Filter(m.Domain.Shape.Steps, func(s expr.Step) bool { return len(s.Args) > 0 && slices.Min(s.Args) < m.Inputs })
	if len(steps) != 1 || steps[0].Op != expr.Call || !slices.Equal(steps[0].Args, m.Axes) {
		return nil
	}
	return m.Domain.Tables[steps[0].Table].Node.Solid
}

// halveLongEdges splits each triangle across its longest edge, until none is longer than this or there are too many.
func (m *Mesh) halveLongEdges(queue []Triangle, longest float64) (done []Triangle) {
	middles := map[[2]int32]int32{}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		length := func(k int) float64 { return r3.Norm(r3.Sub(m.vector(t[k]), m.vector(t[(k+1)%3]))) }
		k := cloud.Greatest([]int{0, 1, 2}, length)
		if length(k) <= longest || len(done)+len(queue) >= mostChosenCells {
			done = append(done, t)
			continue
		}
		a, b, c := t[k], t[(k+1)%3], t[(k+2)%3]
		ends := [2]int32{min(a, b), max(a, b)}
		if _, known := middles[ends]; !known {
			p := r3.Scale(0.5, r3.Add(m.vector(a), m.vector(b)))
			middles[ends], m.Vertices = int32(len(m.Vertices)), append(m.Vertices, Place{p.X, p.Y, p.Z})
		}
		queue = append(queue, Triangle{a, middles[ends], c}, Triangle{middles[ends], b, c})
	}
	return done
}
