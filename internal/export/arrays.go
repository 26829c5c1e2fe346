package export

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/tessellate"
)

// An array has some numbers for each vertex, or for each cell.
type array[T float64 | int32] struct {
	name       string
	components int
	values     []T
}

// A Grid is a mesh with a model's values on it: VTK's unstructured grid.
type Grid struct {
	mesh *tessellate.Mesh
	// atVertices has each output and its gradient, and then each vector.
	atVertices []array[float64]
	inCells    []array[int32]
}

// NewGrid evaluates a model on a mesh.
func NewGrid(pool *parallel.Pool, named model.Named, s tessellate.Slice) (*Grid, error) {
	mesh, err := tessellate.New(pool, named, s)
	if err != nil {
		return nil, err
	}
	g := &Grid{mesh: mesh}
	g.addOutputs(pool)
	for _, vector := range mesh.Vectors() {
		g.addVector(vector)
	}
	if slices.ContainsFunc(mesh.Cells, func(c tessellate.Cell) bool { return c.Part != nil }) {
		g.addParts("part", func(p *tessellate.Part) int { return p.Number })
		g.addParts("degree", func(p *tessellate.Part) int { return p.Degree })
		g.addParts("material", func(p *tessellate.Part) int { return p.Material })
	}
	return g, nil
}

// unused returns a name that no output has.
func (g *Grid) unused(name string) string {
	for slices.Contains(g.mesh.OutputNames, name) {
		name += "_"
	}
	return name
}

// addOutputs adds each output, and its gradient along the mesh's axes.
func (g *Grid) addOutputs(pool *parallel.Pool) {
	m := g.mesh
	vertices, outputs := len(m.Vertices), len(m.OutputNames)
	for _, name := range m.OutputNames {
		g.atVertices = append(g.atVertices, array[float64]{name, 1, make([]float64, vertices)}, array[float64]{g.unused("grad(" + name + ")"), 3, make([]float64, 3*vertices)})
	}
	const mostAtOnce = 1 << 20 // numbers
	each := 1 + len(m.Axes)
	step := max(1, min(vertices, mostAtOnce/max(outputs*each, m.Inputs)))
	results := make([]float64, step*outputs*each)
	for first := 0; first < vertices; first += step {
		count := min(step, vertices-first)
		m.ValuesAndSlopes(pool, m.Axes, results[:count*outputs*each], m.Points(m.Vertices[first:][:count]))
		for k := range outputs {
			for v := range count {
				result := results[(v*outputs+k)*each:][:each]
				g.atVertices[2*k].values[first+v] = result[0]
				copy(g.atVertices[2*k+1].values[3*(first+v):], result[1:])
			}
		}
	}
}

// addVector puts the components along the mesh's axes first, and then any across it for which there is room.
func (g *Grid) addVector(vector model.Vector) {
	values, spare := make([]float64, 3*len(g.mesh.Vertices)), len(g.mesh.Axes)
	for i, output := range vector.Outputs {
		component := slices.Index(g.mesh.Axes, g.mesh.Space()[i])
		if component < 0 {
			component, spare = spare, spare+1
		}
		for v := 0; component < 3 && v < len(g.mesh.Vertices); v++ {
			values[3*v+component] = g.atVertices[2*output].values[v]
		}
	}
	g.atVertices = append(g.atVertices, array[float64]{g.unused(vector.Name), 3, values})
}

func (g *Grid) addParts(name string, property func(*tessellate.Part) int) {
	g.inCells = append(g.inCells, array[int32]{g.unused(name), 1, cloud.Map(g.mesh.Cells, func(c tessellate.Cell) int32 {
		if c.Part == nil {
			return -1
		}
		return int32(property(c.Part))
	})})
}
