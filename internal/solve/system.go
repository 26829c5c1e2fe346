package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A system is a linearisation as a sparse least-squares problem.
//
// Each joint has unknowns of its own, which both sides' rows must match. That
// leaves the solution as it is, but an element then touches only its joints, and
// is eliminated alone. Likewise each element's part of an integral is an unknown.
//
// The blocks are the elements, in order, then the scalars, then those helpers.
type system struct {
	*linalg.SparseQR
	slab *slab
	// kept is how many of each element's coefficients are unknowns. The step takes the rest to zero.
	kept  []int
	start step
}

// A step is a change in each element's coefficients, and in the free scalars.
type step struct {
	elements [][]float64
	scalars  []float64
}

// A link is rows of an element that must match a block of helpers.
type link struct {
	rows  linalg.Matrix
	block int
	// weights scales the rows and the helpers, or is nil.
	weights []float64
}

func (s *slab) newSystem(l *linearisation) *system {
	n := len(s.elements)
	sys := &system{slab: s, kept: make([]int, n), start: l.start}
	number := map[*element]int{}
	for i, e := range s.elements {
		number[e], sys.kept[i] = i, len(e.c)
	}
	sizes, links := append(slices.Clone(sys.kept), s.free), make([][]link, n)
	for k, j := range s.joints {
		for side, e := range j.sides {
			links[number[e]] = append(links[number[e]], link{rows: l.joints[k][side], block: len(sizes)})
		}
		sizes = append(sizes, l.joints[k][0].Rows)
	}
	var parts []int
	weights := make([]float64, len(s.Integrals))
	for k, scale := range s.integralScales {
		weights[k] = 3 * math.Sqrt(float64(n)) / scale // so that the chain is as stiff as its last link
	}
	for i, rows := range l.integrals {
		if rows.Rows > 0 {
			links[i], parts = append(links[i], link{rows, len(sizes), weights}), append(parts, len(sizes))
			sizes = append(sizes, rows.Rows)
		}
	}
	var strips []*linalg.Strip
	for i := range s.elements {
		strips = append(strips, sys.strip(i, l.own[i], links[i]))
	}
	if s.free > 0 {
		strips = append(strips, sys.totalStrip(l.totals, parts))
	}
	sys.SparseQR = linalg.NewSparseQR(sizes, strips)
	return sys
}

// coarse plans the same system in the elements' coarse bases.
func (sys *system) coarse() *system {
	coarse, dropped := &system{slab: sys.slab, start: sys.start}, sys.Vector()
	for i, e := range sys.slab.elements {
		coarse.kept = append(coarse.kept, e.coarse*len(sys.slab.Fields))
		kernel.Affine(sys.Block(dropped, i), sys.start.elements[i], -1, 0)
	}
	coarse.SparseQR = sys.Restricted(coarse.kept, dropped)
	return coarse
}

func (sys *system) scalarBlock() int { return len(sys.kept) }

func (sys *system) strip(i int, own linalg.Matrix, links []link) *linalg.Strip {
	s := sys.slab
	strip := &linalg.Strip{Blocks: []int{i}, Rows: own.Rows, Place: s.elements[i].centre()}
	if s.free > 0 {
		strip.Blocks = append(strip.Blocks, sys.scalarBlock())
	}
	for _, l := range links {
		if strip.Rows += l.rows.Rows; !slices.Contains(strip.Blocks, l.block) {
			strip.Blocks = append(strip.Blocks, l.block)
		}
	}
	strip.Fill = func(columns func(int) linalg.Matrix) {
		row := 0
		for k, l := range append([]link{{rows: own}}, links...) {
			view := func(block int) linalg.Matrix {
				m := columns(block)
				return m.Slice(row, row+l.rows.Rows, 0, m.Cols)
			}
			coefficients, scalars, right := s.split(l.rows)
			views := []linalg.Matrix{view(i), view(linalg.RightSide)}
			views[0].CopyFrom(coefficients)
			copy(views[1].Col(0), right)
			if s.free > 0 {
				views = append(views, view(sys.scalarBlock()))
				views[2].CopyFrom(scalars)
			}
			if k > 0 {
				helpers := view(l.block)
				for d := range helpers.Rows {
					helpers.Set(d, d, -1)
				}
				for _, m := range append(views, helpers) {
					for j := 0; j < m.Cols && l.weights != nil; j++ {
						kernel.Mul(m.Col(j), m.Col(j), l.weights)
					}
				}
			}
			row += l.rows.Rows
		}
	}
	return strip
}

// totalStrip holds the rows on the scalars, and those that make each integral the sum of its parts.
func (sys *system) totalStrip(totals linalg.Matrix, parts []int) *linalg.Strip {
	s := sys.slab
	strip := &linalg.Strip{Blocks: append(parts, sys.scalarBlock()), Rows: totals.Rows + len(s.Integrals), Place: s.box.High}
	strip.Fill = func(columns func(int) linalg.Matrix) {
		scalars, right := columns(sys.scalarBlock()), columns(linalg.RightSide)
		scalars.Slice(0, totals.Rows, 0, s.free).CopyFrom(totals.Columns(0, s.free))
		copy(right.Col(0), totals.Col(s.free))
		for k, integral := range s.Integrals {
			if row, scalar, weight := totals.Rows+k, len(s.Parameters)+k, 1/s.integralScales[k]; integral.Constrains {
				for _, part := range parts {
					columns(part).Set(row, k, weight)
				}
				scalars.Set(row, scalar, -weight)
				right.Set(row, 0, weight*sys.start.scalars[scalar])
			}
		}
	}
	return strip
}

// step reads a vector of the system's unknowns.
func (sys *system) step(x []float64) step {
	d := step{make([][]float64, len(sys.kept)), nil}
	for i, start := range sys.start.elements {
		d.elements[i] = make([]float64, len(start))
		kernel.Affine(d.elements[i], start, -1, 0)
		copy(d.elements[i], sys.Block(x, i))
	}
	if sys.slab.free > 0 {
		d.scalars = sys.Block(x, sys.scalarBlock())
	}
	return d
}

// response returns the step that minimises the rows when those that pass a test
// are given the weighted right sides from load, and the rest have none.
func (sys *system) response(wanted func(*row) bool, load func(*site, *row) []float64) step {
	s, x := sys.slab, sys.Vector()
	for i, e := range s.elements {
		gradient := make([]float64, len(e.c))
		s.eachRow(e, wanted, func(at *site, r *row, m *sampler) {
			weights := load(at, r)
			r.amplify(linalg.View(m.N, 1, weights))
			kernel.Mul(weights, weights, r.weights)
			m.tangent(r.r, s.scalars).pull(gradient, sys.Block(x, sys.scalarBlock()), weights)
		})
		copy(sys.Block(x, i), gradient)
	}
	sys.SolveNormal(x)
	return sys.step(x)
}
