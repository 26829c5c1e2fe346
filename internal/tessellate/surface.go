package tessellate

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
)

// A Triangle has its vertices anticlockwise, as seen from outside.
type Triangle = [3]int32

// triangles has those round a cell, by its number of vertices. A box's diagonals are those of boxSimplices.
var triangles = map[int][]Triangle{
	4: {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}},
	8: {{0, 2, 1}, {0, 3, 2}, {4, 5, 6}, {4, 6, 7}, {0, 1, 5}, {0, 5, 4}, {3, 6, 2}, {3, 7, 6}, {0, 4, 7}, {0, 7, 3}, {1, 2, 6}, {1, 6, 5}},
}

// A Surface is the boundary of a solution's domain on three axes. Its mesh has vertices, and no cells.
type Surface struct {
	*Mesh
	Triangles []Triangle
}

// NewSurface returns the boundary of the domain, where some inputs are fixed so that three are left.
func NewSurface(pool *parallel.Pool, named model.Named, at map[string]float64) (Surface, error) {
	m := &Mesh{Named: named}
	if err := m.chooseAxes(at); err != nil {
		return Surface{}, err
	}
	if s, given := m.givenSurface(); given {
		return s, nil
	}
	m, err := New(pool, named, Slice{At: at})
	if err != nil {
		return Surface{}, err
	}
	// Where two blocks meet, their faces need not match. So a lone face is kept only if the domain ends at it.
	lone := m.loneFaces()
	ends := cloud.Where(m.materials(cloud.Map(lone, m.justBeyond)), func(material int) bool { return material == outside })
	return m.surfaceOf(cloud.Choose(lone, ends)), nil
}

// surfaceOf leaves the mesh with only the vertices of some triangles.
func (m *Mesh) surfaceOf(triangles []Triangle) Surface {
	var kept []Place
	numbers := map[int32]int32{}
	for i, t := range triangles {
		for corner, v := range t {
			if _, known := numbers[v]; !known {
				numbers[v], kept = int32(len(kept)), append(kept, m.Vertices[v])
			}
			triangles[i][corner] = numbers[v]
		}
	}
	m.Vertices, m.Cells = kept, nil
	return Surface{m, triangles}
}

// loneFaces returns the faces that only one cell has.
func (m *Mesh) loneFaces() []Triangle {
	var faces []Triangle
	var shared []bool
	open := map[Triangle]int{}
	for _, cell := range m.Cells {
		for _, corners := range triangles[len(cell.Vertices)] {
			face := Triangle{cell.Vertices[corners[0]], cell.Vertices[corners[1]], cell.Vertices[corners[2]]}
			key := face
			slices.Sort(key[:])
			if twin, known := open[key]; known {
				shared[twin] = true
				delete(open, key)
			} else {
				open[key], faces, shared = len(faces), append(faces, face), append(shared, false)
			}
		}
	}
	return cloud.Choose(faces, cloud.Where(shared, func(is bool) bool { return !is }))
}

// justBeyond returns a place over a face's middle, beyond any curved surface that the face is a chord of.
func (m *Mesh) justBeyond(face Triangle) Place {
	const height = 0.05 // over the perimeter
	t := r3.Triangle{m.vector(face[0]), m.vector(face[1]), m.vector(face[2])}
	perimeter := r3.Norm(r3.Sub(t[0], t[1])) + r3.Norm(r3.Sub(t[1], t[2])) + r3.Norm(r3.Sub(t[2], t[0]))
	p := r3.Add(t.Centroid(), r3.Scale(height*perimeter, r3.Unit(t.Normal())))
	return Place{p.X, p.Y, p.Z}
}

func (m *Mesh) vector(vertex int32) r3.Vec {
	p := m.Vertices[vertex]
	return r3.Vec{X: p[0], Y: p[1], Z: p[2]}
}
