// Package tessellate covers a model's domain with cells so small that straight lines show the function.
//
// It divides the ranges into blocks at the faces of a solution's own parts, lays a grid on each block,
// and cuts the cells that a boundary crosses. Each material has its own vertices, so a jump stays sharp.
package tessellate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/memory"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
)

// A Slice says which part of a model a mesh shows.
type Slice struct {
	// At fixes inputs by name. Of the rest, the first three span the mesh, with
	// time counted last. Any others are fixed mid-range, or time at its end.
	At map[string]float64
	// Cells is the number along each axis of an even grid. With 0 the mesh follows a solution's own parts.
	Cells int
}

const (
	mostCells = 4_000_000
	// If the cells are chosen here, there are at most so many, and their vertices hold at most 128 MB.
	mostChosenCells = 500_000
	usualNumbers    = 1 << 24
)

// A Mesh is cells over one to three of a model's inputs.
type Mesh struct {
	model.Named
	// Axes are the inputs that it spans, and Fixed has the values of the rest.
	Axes  []int
	Fixed []float64
	// Vertices have their coordinates along the axes.
	Vertices []Place
	Cells    []Cell
}

// A Place has a coordinate for each of a mesh's axes, and then zeros.
type Place = [3]float64

// A Cell is a simplex or a box, with its vertices in VTK's order.
type Cell struct {
	Vertices []int32
	// Part is the one that it lies in, or nil if the mesh does not follow any.
	Part *Part
}

// A Part is one of a solution's polynomials. The numbers count from 0.
type Part struct{ Number, Material, Degree int }

// New returns a mesh of boxes, with simplices where a boundary cuts them.
func New(pool *parallel.Pool, named model.Named, s Slice) (*Mesh, error) {
	m := &Mesh{Named: named}
	if err := m.chooseAxes(s.At); err != nil {
		return nil, err
	}
	blocks, err := m.blocks(s.Cells)
	if err != nil {
		return nil, err
	}
	patches := make([]patch, len(blocks))
	pool.For(len(blocks), func(i int) { patches[i] = m.cover(blocks[i]) })
	if m.join(patches); len(m.Cells) == 0 {
		return nil, errors.New("no point of the mesh lies in the domain: fix the inputs elsewhere, or ask for more cells")
	}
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
		if !fixed && m.IsLabel(j) {
			return fmt.Errorf("the input %q is a label, so fix it at one of its values", name)
		}
		if m.Fixed = append(m.Fixed, v); !fixed && m.Ranges[j][0] < m.Ranges[j][1] {
			m.Axes = append(m.Axes, j)
		}
	}
	if k := slices.Index(m.Axes, m.Clock()); k >= 0 {
		m.Axes, m.Fixed[m.Clock()] = append(slices.Delete(m.Axes, k, k+1), m.Clock()), m.Along(m.Clock(), 1)
	}
	if m.Axes = m.Axes[:min(3, len(m.Axes))]; len(m.Axes) == 0 {
		return errors.New("a mesh needs an input that is not fixed")
	}
	return nil
}

// blocks returns a single block with an even grid of so many cells a side or, for 0, blocks that follow the parts.
func (m *Mesh) blocks(cells int) ([]block, error) {
	var whole block
	for k, axis := range m.Axes {
		whole.low[k], whole.high[k], whole.counts[k] = m.Ranges[axis][0], m.Ranges[axis][1], cells
	}
	// A vertex has the inputs, and each output with three slopes.
	dim, perVertex := float64(len(m.Axes)), m.Inputs+4*len(m.OutputNames)
	if cells == 0 {
		most := min(usualNumbers/perVertex, mostChosenCells)
		whole.tiles = m.tiles()
		blocks := m.divide(whole, most)
		m.chooseCounts(blocks, most)
		return blocks, nil
	}
	const numberBytes = 16 // with room for the garbage collector
	limit := min(mostCells, memory.Available()/numberBytes/int64(perVertex))
	if cells < 1 || math.Pow(float64(cells), dim) > float64(limit) {
		return nil, fmt.Errorf("a mesh cannot have %d cells along each of %g axes: the limit is %d in all", cells, dim, limit)
	}
	return []block{whole}, nil
}

// Points returns a row of all the model's inputs for each place.
func (m *Mesh) Points(places []Place) []float64 {
	points := slices.Repeat(m.Fixed, len(places))
	for i, place := range places {
		for k, axis := range m.Axes {
			points[i*m.Inputs+axis] = place[k]
		}
	}
	return points
}

// A vertex is a place, as one material sees it.
type vertex struct {
	place    Place
	material int
}

// A patch is some cells, with their own list of vertices.
type patch struct {
	vertices []vertex
	// within has each vertex's place or, if that belongs to a neighbour, one a hair away in its own material.
	within []Place
	cells  []Cell
}

// join takes the patches' cells, and merges the vertices that coincide.
func (m *Mesh) join(patches []patch) {
	vertices, cells := 0, 0
	for _, p := range patches {
		vertices, cells = vertices+len(p.vertices), cells+len(p.cells)
	}
	numbers := make(map[vertex]int32, vertices)
	m.Vertices, m.Cells = make([]Place, 0, vertices), make([]Cell, 0, cells)
	for _, p := range patches {
		joined := slices.Repeat([]int32{-1}, len(p.vertices))
		for _, cell := range p.cells {
			for i, v := range cell.Vertices {
				if joined[v] < 0 {
					number, known := numbers[p.vertices[v]]
					if !known {
						number = int32(len(m.Vertices))
						numbers[p.vertices[v]], m.Vertices = number, append(m.Vertices, p.within[v])
					}
					joined[v] = number
				}
				cell.Vertices[i] = joined[v]
			}
		}
		m.Cells = append(m.Cells, p.cells...)
	}
}
