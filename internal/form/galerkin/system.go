// Package galerkin turns a weak form on a mesh into a system of equations F(x) = 0, with its Jacobian.
//
// The vector x has each element's coefficients, field by field, then each face's traces, and
// last the global unknowns (globals.go). An element meets others only through the traces, so it is
// integrated (residual.go), linearised (jacobian.go) and condensed (tangent.go) by itself.
//
// Every block of x is in order of degree. Its leading part, two degrees lower, belongs to the
// coarse space, in which the estimate of error solves again.
package galerkin

import (
	"errors"
	"slices"

	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// CoarseGap is how many degrees lower the coarse space is. One would not do, as a symmetric solution lacks every other degree.
const CoarseGap = 2

// ErrUnsuitable says that the problem's conditions do not give a weak form on this domain.
var ErrUnsuitable = errors.New("the problem has no weak form")

// A Form is a problem on a mesh that may change. It keeps what it has worked out for the elements that stay.
type Form struct {
	*problem.Problem
	Mesh *mesh.Mesh
	// Linear says that the Jacobian is the same for every x.
	Linear bool
	// Constant says that it is the same at every time too.
	Constant bool
	// Seed, unless it is nil, takes the place of the guesses.
	Seed Seed
	// Wedges are the singularities that the shape and the conditions foretell, if [Form.FindWedges] has looked.
	Wedges []Wedge
	// Given has the parameters of an evolution, which are no unknowns of its steps.
	Given []float64

	pool         *parallel.Pool
	globals      globals
	orientations []float64  // by field
	shift        complex128 // the μ of an eigenproblem's leaves
	plans        planCache
	elements     map[*mesh.Element]*element
	faces        map[*mesh.Face]*face
}

// A Seed returns a row for each of some points, which starts with the values of the fields.
type Seed func(points linalg.Matrix) linalg.Matrix

// New prepares a problem that has a weak form.
func New(pool *parallel.Pool, p *problem.Problem, m *mesh.Mesh) (*Form, error) {
	f := &Form{Problem: p, Mesh: m, pool: pool, orientations: slices.Repeat([]float64{1}, len(p.Fields))}
	f.Linear = p.Weak.Volume.Linear && p.Weak.Face.Linear &&
		!slices.ContainsFunc(p.Weak.Conditions, func(c problem.Functional) bool { return !c.Linear })
	f.Constant = p.Weak.Volume.Constant && p.Weak.Face.Constant &&
		!slices.ContainsFunc(slices.Concat(p.Weak.Conditions, p.Weak.Pins), func(c problem.Functional) bool { return !c.Constant })
	if err := f.findGlobals(); err != nil {
		return nil, err
	}
	return f, f.checkConditions()
}

// A System is a form with a degree for each element.
type System struct {
	*Form
	// Size is the length of x.
	Size int

	elements []*element
	// blocks has those of each element: its fields, and then the traces of each of its faces.
	blocks [][]Block
	// traces is the part of x that faces have, and shared that of the global unknowns.
	traces, shared frontal.Span
	measure        float64
	instants       Instants
	patterns       [2]*pattern
}

// A Block is the unknowns of one field on an element or a face.
type Block struct {
	frontal.Span
	// Coarse counts those in the coarse space.
	Coarse int
	Field  int
	// Face is nil for an element's own.
	Face *mesh.Face
	// Full says that a trace has the higher degree of its two elements, and not the lower.
	Full bool
}

// Top returns the part of a vector that is in the block, and not in the coarse space.
func (b Block) Top(x []float64) []float64 { return b.Of(x)[b.Coarse:] }

// Discretise returns the system for the mesh as it is now, with these degrees.
func (f *Form) Discretise(degrees []int) (*System, error) {
	m := f.Mesh
	faces := make([]*face, len(m.Faces))
	f.Each(len(faces), func(arena *jet.Arena, i int) {
		a, b := degrees[m.Faces[i].Sides[0].Index], degrees[m.Faces[i].Sides[1].Index]
		if faces[i] = f.faces[m.Faces[i]]; faces[i] == nil || faces[i].sides != [2]int{min(a, b), max(a, b)} {
			faces[i] = f.newFace(arena, m.Faces[i], min(a, b), max(a, b))
		}
	})
	s, faults := &System{Form: f, elements: make([]*element, len(m.Elements))}, make([]error, len(m.Elements))
	f.Each(len(s.elements), func(arena *jet.Arena, i int) {
		s.elements[i], faults[i] = f.element(arena, m.Elements[i], degrees[i], faces)
	})
	if i := slices.IndexFunc(faults, func(err error) bool { return err != nil }); i >= 0 {
		return nil, faults[i]
	}
	f.DropLeaves() // earlier systems stay only to be evaluated
	f.elements, f.faces = make(map[*mesh.Element]*element, len(s.elements)), make(map[*mesh.Face]*face, len(faces))
	for _, e := range s.elements {
		f.elements[e.Element] = e
	}
	for i, face := range faces {
		f.faces[m.Faces[i]] = face
	}
	if f.Weak.Twists() {
		faces = s.addCorners(faces)
	}
	s.layOut(faces)
	s.placeConstraints()
	return s, nil
}

// DropLeaves lets go of the elements' factors.
func (f *Form) DropLeaves() {
	for _, e := range f.elements {
		e.leaves = [2]*frontal.Leaf{}
	}
}

// Each calls body for the numbers below n, in parallel, with scratch memory.
func (f *Form) Each(n int, body func(arena *jet.Arena, i int)) {
	f.pool.For(n, func(i int) { jet.WithArena(func(arena *jet.Arena) { body(arena, i) }) })
}

func (f *Form) dim() int { return len(f.Coordinates) }

// fieldDegree returns that of a field, in an element of some degree. A pressure needs one less, to be stable.
func (f *Form) fieldDegree(field, degree int) int {
	if f.Weak.Kinds[field] == problem.Pressure {
		return degree - 1
	}
	return degree
}

func (s *System) layOut(faces []*face) {
	next := func(size, coarse, field int, face *mesh.Face) Block {
		s.Size += size
		return Block{frontal.Span{Start: s.Size - size, Size: size}, coarse, field, face, false}
	}
	s.blocks = make([][]Block, len(s.elements))
	for i, e := range s.elements {
		s.measure += e.measure
		for field := range s.Fields {
			degree := s.fieldDegree(field, e.Degree)
			s.blocks[i] = append(s.blocks[i], next(space.Size(s.dim(), degree), space.Size(s.dim(), max(0, degree-CoarseGap)), field, nil))
		}
	}
	s.traces.Start = s.Size
	traces := make([][]Block, len(faces))
	for i, face := range faces {
		for t, trace := range s.Weak.Traces[:len(face.degrees)] {
			traces[i] = append(traces[i], next(face.Size(face.degrees[t]), face.Size(face.degrees[t]-CoarseGap), trace.Field, face.of))
			traces[i][t].Full = trace.Full
		}
	}
	for i, e := range s.elements {
		for _, at := range e.sides {
			if at.face != nil {
				s.blocks[i] = append(s.blocks[i], traces[at.number]...)
			}
		}
	}
	s.traces.Size = s.Size - s.traces.Start
	s.shared = next(s.globals.size, 0, 0, nil).Span
}

// Elements returns how many there are.
func (s *System) Elements() int { return len(s.elements) }

// Element returns one, and its polynomials.
func (s *System) Element(i int) (*mesh.Element, *space.Basis) {
	return s.elements[i].Element, s.elements[i].Basis
}

// Blocks returns those of an element: first its fields, and then its faces' traces.
func (s *System) Blocks(element int) []Block { return s.blocks[element] }

// Measure returns that of the domain.
func (s *System) Measure() float64 { return s.measure }

// Coefficients returns how many the elements have, which is the size of the model.
func (s *System) Coefficients() int { return s.traces.Start }

// Truncate sets to zero all of a vector that is outside the coarse space.
func (s *System) Truncate(x []float64) {
	for _, blocks := range s.blocks {
		for _, b := range blocks {
			clear(b.Top(x))
		}
	}
}
