package tensor

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/space"
	"github.com/pounet/pounet/internal/sparse"
	"github.com/pounet/pounet/internal/step"
)

// A Rod is an initial-value problem on one line. With one axis nothing need separate: the whole Jacobian is banded, and is factored.
type Rod struct {
	*Form
	mesh *mesh.Mesh
	// tau is nil, unless the equations are taken as they were typed (tau.go).
	tau *problem.Line
}

// NewRod returns the form, or nil if the problem does not suit it. The conditions at an end are nil on an axis of symmetry, or if it is periodic.
func NewRod(p *problem.Problem, ends [2]*problem.Boundary, m *mesh.Mesh) *Rod {
	if !hasPlainIntegrals(p) || !p.StaysContinuous() {
		return nil
	}
	return &Rod{&Form{Problem: p, sides: [][2]*problem.Boundary{ends}}, m, nil}
}

// A banded is the space on one line of cells. Each field has size coefficients: those of the line's functions, scaled to a norm of about 1.
type banded struct {
	*Rod
	line
	scalars []float64
	bands   *problem.Bands
	first   []hp.Piece
	size    int
	// blocks has the modes of each cell's own functions.
	blocks []linalg.Matrix
	// sites cover the volume, with one for each material, and then the ends.
	sites []site
	// integralSites has those of each integral, once it has been needed.
	integralSites [][]site
	joints

	// The pencil and the arena pass from one space to the next, for their memory. isLaidOut says that the pencil has this one's pattern.
	pencil    *sparse.Pencil
	isLaidOut bool
	arena     *jet.Arena
	product   evolve.Product
}

// First returns the space to start from.
func (r *Rod) First(control evolve.Control) (evolve.Space, error) {
	cells := firstCells(vertices(r.mesh, 0), r.Spacing[0], control.Finer)
	return (&banded{Rod: r, scalars: control.Parameters, bands: control.Bands, first: cells, pencil: new(sparse.Pencil), arena: new(jet.Arena)}).with(cells)
}

func (s *banded) with(cells []hp.Piece) (*banded, error) {
	const mostCells = 1000
	if len(cells) > mostCells {
		return nil, solution.ErrNoRoom
	}
	next := &banded{Rod: s.Rod, line: line{cells: cells, starts: []int{0}}, scalars: s.scalars, bands: s.bands, first: s.first, pencil: s.pencil, arena: s.arena}
	for k, cell := range cells {
		next.starts = append(next.starts, next.starts[k]+cell.Degree+1)
	}
	if s.tau != nil {
		next.layOutTau()
	} else {
		next.layOut()
	}
	return next, nil
}

// layOut makes the continuous functions, and the sites of the weak form.
func (s *banded) layOut() {
	for k, cell := range s.cells {
		block := newLine(s.cells[k:k+1], 0).modes
		for j := range block.Cols {
			width := cell.Box.Width(0)
			if neighbour := s.neighbour(k, j); neighbour >= 0 {
				width += s.cells[neighbour].Box.Width(0)
			}
			size := math.Sqrt(kernel.SumSquares(block.Col(j)) * width / cell.Box.Width(0))
			kernel.Affine(block.Col(j), block.Col(j), 1/size, 0)
		}
		s.blocks, s.size = append(s.blocks, block), s.size+cell.Degree
	}
	if !s.Coordinates[0].Periodic {
		s.size++
	}
	s.sites = s.cover(nil, s.Weak.Volume, extraPoints(s.Weak.Volume))
	for end, side := range s.sides[0] {
		if side != nil {
			s.sites = append(s.sites, s.end(end, side.Integrand))
		}
	}
}

// neighbour returns the other cell that has one of a cell's functions, or -1.
func (s *banded) neighbour(cell, function int) int {
	k, isHat := cell-1+2*min(function, 1), function == 0 || function == s.cells[cell].Degree
	switch {
	case isHat && s.Coordinates[0].Periodic:
		return (k + len(s.cells)) % len(s.cells)
	case !isHat || k == len(s.cells):
		return -1
	}
	return k
}

// entry returns the place in the state of one of a cell's functions.
func (s *banded) entry(field, cell, function int) int {
	i := s.starts[cell] + function
	if s.tau == nil { // neighbours share a hat
		i -= cell
	}
	if i == s.size {
		i = 0
	}
	return field*s.size + i
}

func (s *banded) Factor(shifts []complex128)         { s.pencil.Factor(shifts) }
func (s *banded) Divide(shift int, re, im []float64) { s.pencil.Divide(shift, re, im) }

func (s *banded) Method() string {
	switch {
	case s.tau == nil:
		return " on a line of cells"
	case s.tau.Faces != nil:
		return " on a line of upwind cells"
	}
	return " and the tau method"
}

func (s *banded) Stages(goal float64) int {
	if s.Traits().Constant && s.Time.Order() > 1 {
		return evolve.StagesFor(goal, 6)
	}
	return evolve.StagesFor(goal, 1)
}

func (s *banded) Traits() step.Traits {
	t := step.Traits{Order: s.Time.Order(), Constant: !slices.ContainsFunc(s.sites, func(at site) bool { return !at.Constant })}
	t.Algebraic = evolve.AlgebraicEntries(s.Time.Orders, s.size)
	if s.tau != nil {
		t.Algebraic = append(t.Algebraic, s.spare...)
		t.Constant = t.Constant && !slices.ContainsFunc(s.ends, func(at site) bool { return !at.Constant })
	}
	t.Exact = t.Constant
	return t
}

// setModes sets a column of dst for each state, with a field's coefficients in each cell's orthonormal polynomials.
func (s *banded) setModes(dst, states linalg.Matrix, field int) {
	defer s.arena.Release(s.arena.Mark())
	for k, block := range s.blocks {
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, block, s.local(states, field, k), 0, dst.Slice(s.starts[k], s.starts[k+1], 0, dst.Cols))
	}
}

// modesOf returns those of one state, in the arena.
func (s *banded) modesOf(y []float64, field int) []float64 {
	modes := space.Matrix(s.arena, s.starts[len(s.cells)], 1)
	s.setModes(modes, linalg.View(len(y), 1, y), field)
	return modes.Data
}

// projector returns what sets a field to the continuous function that is nearest to some modes.
func (s *banded) projector() func(y []float64, field int, modes []float64) {
	if s.tau != nil {
		return s.tauProjector()
	}
	mass := sparse.NewPencil(s.size)
	for k, block := range s.blocks {
		gram := linalg.Product(linalg.Transposed, block, block)
		for j := range gram.Cols {
			for i, v := range gram.Col(j) {
				if v != 0 {
					mass.Add(s.entry(0, k, i), s.entry(0, k, j), 1, v)
				}
			}
		}
	}
	mass.Factor([]complex128{1})
	return func(y []float64, field int, modes []float64) {
		dst := y[field*s.size:][:s.size]
		clear(dst)
		for k, block := range s.blocks {
			for j := range block.Cols {
				dst[s.entry(0, k, j)] += kernel.Dot(block.Col(j), modes[s.starts[k]:])
			}
		}
		mass.Divide(0, dst, nil)
	}
}

func (s *banded) Values() (evolve.State, error) {
	defer s.arena.Release(s.arena.Mark())
	initial, state, project := s.Time.Initial, evolve.NewState(s.Time.Order(), s.size*len(s.Fields)), s.projector()
	modes := linalg.New(s.starts[len(s.cells)], len(initial.Tests))
	for k, cell := range s.cells {
		rule := geom.Tensor(cell.Box, []int{2 * cell.Degree})
		values := initial.Eval(s.arena, problem.Arguments{Points: rule.Points, Material: s.material(k), Scalars: s.scalars}, false)
		table := space.New(cell.Box, cell.Degree).Tabulate(s.arena, rule.Points, rule.Weights, nil)
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, table, values, 0, modes.Slice(s.starts[k], s.starts[k+1], 0, modes.Cols))
	}
	if !kernel.IsFinite(kernel.Sum(modes.Data)) {
		return nil, evolve.ErrUnsuitable
	}
	for k, slot := range initial.Tests {
		project(state[slot.Rate], slot.Field, modes.Col(k))
	}
	return state, nil
}

func (s *banded) Moments(y []float64) []solution.Moments {
	defer s.arena.Release(s.arena.Mark())
	all := make([]solution.Moments, len(s.Fields))
	for field := range all {
		modes := s.modesOf(y, field)
		for k, cell := range s.cells {
			c, width := modes[s.starts[k]:s.starts[k+1]], cell.Box.Width(0)
			all[field] = all[field].Plus(solution.Moments{Measure: width, Mean: c[0] / math.Sqrt(width), Scatter: kernel.SumSquares(c[1:])})
		}
	}
	return all
}

func (s *banded) Weigh(weights, allowed []float64) {
	for i := range weights {
		weights[i] = 1 / (allowed[i/s.size] * math.Sqrt(s.mesh.Box.Width(0)))
	}
}

func (s *banded) profiles(ys [][]float64, allowed evolve.Allowance) []profile {
	defer s.arena.Release(s.arena.Mark())
	fibres := linalg.New(len(ys)*len(s.Fields), s.starts[len(s.cells)])
	for i, y := range ys {
		for field, size := range allowed.Errors {
			for j, c := range s.modesOf(y, field) {
				fibres.Set(i*len(s.Fields)+field, j, c/(size*math.Sqrt(s.mesh.Box.Width(0))))
			}
		}
	}
	return []profile{{s.line, fibres, s.first, s.Spacing[0], allowed}}
}

func (s *banded) Error(ys [][]float64, allowed evolve.Allowance) float64 {
	return errorOf(s.profiles(ys, allowed))
}

func (s *banded) Plan(ys [][]float64, allowed evolve.Allowance, aim float64, mayCoarsen bool) evolve.Change {
	return adapt(s.profiles(ys, allowed), aim, mayCoarsen)
}

// Divided has no need to, as the rules follow the bands.
func (*banded) Divided([]int) (evolve.Change, error) { return nil, nil }

func (s *banded) Changed(cells evolve.Change) (evolve.Space, evolve.Transfer, error) {
	next, err := s.with(cells[0])
	if err != nil {
		return nil, nil, err
	}
	transfer, project := carrier(next.cells, s.cells), next.projector()
	return next, func(y []float64) []float64 {
		defer s.arena.Release(s.arena.Mark())
		moved := make([]float64, next.size*len(s.Fields))
		for field := range s.Fields {
			project(moved, field, transfer(s.modesOf(y, field)))
		}
		return moved
	}, nil
}

func (s *banded) Cells() []evolve.Cell {
	if s.product.Cells == nil {
		s.product = evolve.NewProduct([][]hp.Piece{s.cells})
		for k := range s.cells {
			s.product.Cells[k].Material = s.material(k)
		}
	}
	return s.product.Cells
}

func (s *banded) Expand(dst, states linalg.Matrix, slot problem.Slot) int {
	s.setModes(dst, states, slot.Field)
	for k, cell := range s.cells {
		basis := space.New(cell.Box, cell.Degree)
		for j := range dst.Cols {
			own := dst.Col(j)[s.starts[k]:s.starts[k+1]]
			copy(own, basis.Chebyshev(basis.Derivative(own, slot.Orders)))
		}
	}
	return slot.Rate
}
