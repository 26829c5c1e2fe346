package export

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
)

// A Slice says which part of a model a mesh shows.
type Slice struct {
	// At fixes inputs by name. Of the rest, the first three span the mesh, with
	// time counted last. Any others are fixed mid-range, or time at its end.
	At map[string]float64
	// Cells is the number along each axis, or 0 to choose.
	Cells int
}

const (
	mostCells = 4_000_000
	// mostNumbers bounds the inputs and derivatives that are held for all vertices.
	mostNumbers = 1 << 28
	// bisections find a point on the boundary, to a billionth of a cell.
	bisections = 30
)

// A Mesh is a grid over some of a model's inputs, cut to its domain.
type Mesh struct {
	model.Named
	pool *parallel.Pool
	// axes are the inputs that it spans, and fixed has the values of the rest.
	axes  []int
	fixed []float64
	// points has a row of all the inputs for each vertex.
	points []float64
	cells  [][]int
	inside []bool
	// cuts holds the vertex on the boundary, for an edge from inside to outside.
	cuts map[[2]int]int
}

// NewMesh returns a mesh of boxes, with simplices where the boundary cuts them.
func NewMesh(pool *parallel.Pool, named model.Named, s Slice) (*Mesh, error) {
	m := &Mesh{Named: named, pool: pool, cuts: map[[2]int]int{}}
	if err := m.chooseAxes(s.At); err != nil {
		return nil, err
	}
	dim := len(m.axes)
	if s.Cells == 0 {
		s.Cells = []int{1000, 200, 40}[dim-1]
	}
	limit := min(mostCells, mostNumbers/(m.Inputs*(1+len(m.OutputNames))))
	if s.Cells < 1 || math.Pow(float64(s.Cells), float64(dim)) > float64(limit) {
		return nil, fmt.Errorf("a mesh cannot have %d cells along each of %d axes: the limit is %d in all", s.Cells, dim, limit)
	}
	strides := []int{1}
	for k := range dim {
		strides = append(strides, strides[k]*(s.Cells+1))
	}
	point := slices.Clone(m.fixed)
	for vertex := range strides[dim] {
		for k, axis := range m.axes {
			point[axis] = m.Along(axis, float64(vertex/strides[k]%(s.Cells+1))/float64(s.Cells))
		}
		m.points = append(m.points, point...)
	}
	for point := range slices.Chunk(m.points, m.Inputs) {
		m.inside = append(m.inside, m.contains(point))
	}
	for vertex := range strides[dim] {
		if !slices.ContainsFunc(strides[:dim], func(stride int) bool { return vertex/stride%(s.Cells+1) == s.Cells }) {
			m.addBox(vertex, strides[:dim])
		}
	}
	if len(m.cells) == 0 {
		return nil, errors.New("no point of the mesh lies in the domain: fix the inputs elsewhere, or ask for more cells")
	}
	m.renumber()
	return m, nil
}

func (m *Mesh) chooseAxes(at map[string]float64) error {
	for name, v := range at {
		if !slices.Contains(m.InputNames, name) {
			return fmt.Errorf("the model has no input %q to fix: its inputs are %q", name, m.InputNames)
		} else if !kernel.IsFinite(v) {
			return fmt.Errorf("the input %q cannot be fixed at %g", name, v)
		}
	}
	for j, name := range m.InputNames {
		v, fixed := at[name]
		if !fixed {
			v = m.Along(j, 0.5)
		}
		if m.fixed = append(m.fixed, v); !fixed && m.Ranges[j][0] < m.Ranges[j][1] {
			m.axes = append(m.axes, j)
		}
	}
	if k := slices.Index(m.axes, m.Clock()); k >= 0 {
		m.axes, m.fixed[m.Clock()] = append(slices.Delete(m.axes, k, k+1), m.Clock()), m.Along(m.Clock(), 1)
	}
	if m.axes = m.axes[:min(3, len(m.axes))]; len(m.axes) == 0 {
		return errors.New("a mesh needs an input that is not fixed")
	}
	return nil
}

func (m *Mesh) point(vertex int) []float64 { return m.points[vertex*m.Inputs:][:m.Inputs] }

func (m *Mesh) contains(point []float64) bool { return m.Domain == nil || m.Outside(point) == 0 }

// Corners are numbered with a bit for each axis.
var (
	// boxCorners is VTK's order, of which lines and quadrilaterals take the start.
	boxCorners = []int{0, 1, 3, 2, 4, 5, 7, 6}
	// boxSimplices is Kuhn's division of a box, with each simplex right-handed.
	boxSimplices = [][][]int{
		{{0, 1}},
		{{0, 1, 3}, {0, 3, 2}},
		{{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}},
	}
)

func (m *Mesh) addBox(origin int, strides []int) {
	vertices := func(corners []int) []int {
		list := slices.Repeat([]int{origin}, len(corners))
		for i, corner := range corners {
			for k, stride := range strides {
				list[i] += (corner >> k & 1) * stride
			}
		}
		return list
	}
	if box := vertices(boxCorners[:1<<len(strides)]); !slices.ContainsFunc(box, m.isOutside) {
		m.cells = append(m.cells, box)
	} else if slices.ContainsFunc(box, m.isInside) {
		for _, corners := range boxSimplices[len(strides)-1] {
			m.addSimplex(vertices(corners))
		}
	}
}

// A vertex after those of the grid is on the boundary: neither inside nor outside.
func (m *Mesh) isInside(vertex int) bool  { return vertex < len(m.inside) && m.inside[vertex] }
func (m *Mesh) isOutside(vertex int) bool { return vertex < len(m.inside) && !m.inside[vertex] }

// addSimplex splits a simplex on each edge that the boundary crosses, and keeps
// the pieces inside. Neighbours take shared edges in the same order, so they match.
func (m *Mesh) addSimplex(simplex []int) {
	sorted := slices.Sorted(slices.Values(simplex))
	in, out := slices.IndexFunc(sorted, m.isInside), slices.IndexFunc(sorted, m.isOutside)
	switch {
	case in < 0:
	case out < 0:
		m.cells = append(m.cells, simplex)
	default:
		cut := m.cut(sorted[in], sorted[out])
		for _, end := range []int{sorted[in], sorted[out]} {
			// Where the inner vertex is on the boundary itself, its piece is flat.
			if end == sorted[in] || !slices.Equal(m.point(cut), m.point(sorted[in])) {
				piece := slices.Clone(simplex)
				piece[slices.Index(piece, end)] = cut
				m.addSimplex(piece)
			}
		}
	}
}

func (m *Mesh) cut(in, out int) int {
	edge := [2]int{in, out}
	if vertex, known := m.cuts[edge]; known {
		return vertex
	}
	inner, outer, middle := slices.Clone(m.point(in)), slices.Clone(m.point(out)), slices.Clone(m.fixed)
	for range bisections {
		for _, j := range m.axes {
			middle[j] = inner[j]/2 + outer[j]/2
		}
		if m.contains(middle) {
			copy(inner, middle)
		} else {
			copy(outer, middle)
		}
	}
	m.cuts[edge] = len(m.points) / m.Inputs
	m.points = append(m.points, inner...)
	return m.cuts[edge]
}

// renumber removes the vertices that no cell has, and merges those at one place.
func (m *Mesh) renumber() {
	var kept []float64
	numbers := map[[3]float64]int{}
	for _, cell := range m.cells {
		for i, vertex := range cell {
			place := m.place(vertex)
			if _, known := numbers[place]; !known {
				numbers[place], kept = len(numbers), append(kept, m.point(vertex)...)
			}
			cell[i] = numbers[place]
		}
	}
	m.points = kept
}

// place returns a vertex's coordinates in space.
func (m *Mesh) place(vertex int) (xyz [3]float64) {
	for k, axis := range m.axes {
		xyz[k] = m.point(vertex)[axis]
	}
	return xyz
}
