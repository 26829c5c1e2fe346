package galerkin

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/space"
)

// A sampler evaluates integrands on one element, and gathers their integrals against its polynomials.
//
// It differentiates coefficients, and not tables. So a site needs only the values of the box basis:
// one product with that table gives every derivative of every field, and one more gives every integral.
//
// A site has too few points to pay for those products, or for a pass through its integrand. So they serve all of a system's
// [Instants] at once: a column of values then has the site's points at one instant after another.
type sampler struct {
	*System
	*jet.Arena
	e          *element
	blocks     []Block
	x, scalars []float64

	// These have a column for each derivative up to order, in the order of [space.Terms], within that for each field,
	// and within that for each instant. They hold coefficients in the box basis, and integrals that are still to be taken against those derivatives.
	jets, moments linalg.Matrix
	order         int
}

// sampler returns one for an element, with derivatives up to an order.
func (s *System) sampler(arena *jet.Arena, i int, x, scalars []float64, order int) *sampler {
	m := &sampler{System: s, Arena: arena, e: s.elements[i], blocks: s.blocks[i], x: x, scalars: scalars, order: order}
	count := s.instants.count()
	fields := len(s.Fields) * count
	m.jets = space.Matrix(arena, m.e.Size(), fields*space.Size(s.dim(), order))
	m.moments = space.Matrix(arena, m.jets.Rows, m.jets.Cols)
	m.moments.Zero()
	scratch := arena.Floats(m.jets.Rows)
	for column := range m.jets.Cols {
		c := m.jets.Col(column)
		if column < fields {
			m.setInBox(c, column/count, x[column%count*s.Size:])
			continue
		}
		axis, lower := space.Lower(s.dim(), order, column/fields)
		m.e.Differentiate(c, m.jets.Col(lower*fields+column%fields), scratch, axis)
	}
	return m
}

// setInBox sets a field's coefficients in the box basis.
func (m *sampler) setInBox(c []float64, field int, x []float64) {
	clear(c[copy(c, m.blocks[field].Of(x)):])
	m.e.ToBox(c)
}

// A sample is the solution at a site's points.
type sample struct {
	*site
	table  space.Table
	fields linalg.Matrix // with a column for each derivative of each field
	// On a face, roots are those of the weights, for each instant.
	roots []float64
}

// at returns a sample with the derivatives that a site's integrand uses.
func (m *sampler) at(at *site) sample {
	p := m.blank(at)
	all := p.byInstant(p.fields.Data)
	p.table.Evaluate(m.Arena, all, m.jets.Columns(0, all.Cols))
	return p
}

// blank returns one whose fields are still to be set.
func (m *sampler) blank(at *site) sample {
	columns := len(m.Fields) * space.Size(m.dim(), m.plan(at.Integrand).order)
	p := sample{site: at, table: m.e.At(m.Arena, at.Rule), fields: space.Matrix(m.Arena, at.Points.Rows*m.instants.count(), columns)}
	if at.face != nil {
		p.roots = m.instants.repeat(m.Arena, at.face.roots)
	}
	return p
}

// byInstant returns some columns of values, with one for each instant of each.
func (p sample) byInstant(values []float64) linalg.Matrix {
	return linalg.View(p.Points.Rows, len(values)/max(1, p.Points.Rows), values)
}

// eval returns the results of a site's integrand.
func (m *sampler) eval(p sample, withPartials bool) linalg.Matrix {
	at := m.arguments(m.Arena, m.e.interior, p.site, m.scalars)
	for k, o := range m.plan(p.Integrand).trials {
		switch {
		case o.rate > 0:
			m.rate(at.Slots.Col(k), p, o)
		case o.trace < 0:
			copy(at.Slots.Col(k), p.fields.Col(o.column))
		default:
			m.jump(at.Slots.Col(k), p, o.trace)
		}
	}
	return p.Eval(m.Arena, at, withPartials)
}

// trace returns the block of a trace on a site's face, its polynomials there, and the sign with which the element sees it.
func (m *sampler) trace(at *site, t int) (block Block, table linalg.Matrix, sign float64) {
	block, sign = m.blocks[len(m.Fields)+at.first+t], 1
	if m.Weak.Traces[t].Slope && at.side == 1 {
		sign = -1
	}
	return block, at.face.Table.Columns(0, block.Size), sign
}

// eachPart calls visit with the columns of a sample, and the factors on them, that make up what a trace follows.
func (m *sampler) eachPart(at *site, roots []float64, t int, visit func(column int, factors []float64)) {
	trace := m.Weak.Traces[t]
	if !trace.Slope {
		visit(trace.Field, roots)
		return
	}
	factors := m.Floats(len(roots))
	for axis := range m.dim() {
		kernel.Mul(factors, roots, m.instants.repeat(m.Arena, at.Normals.Col(axis)))
		visit((1+axis)*len(m.Fields)+trace.Field, factors)
	}
}

// followed returns the element's value or slope that a trace follows, times the roots of the weights.
func (m *sampler) followed(p sample, t int) []float64 {
	values := m.Floats(p.fields.Rows)
	clear(values)
	m.eachPart(p.site, p.roots, t, func(column int, factors []float64) { kernel.MulAdd(values, factors, p.fields.Col(column)) })
	return values
}

// jump sets dst to the element's projection on a trace's polynomials, less the trace.
func (m *sampler) jump(dst []float64, p sample, t int) {
	block, table, sign := m.trace(p.site, t)
	modes := space.Matrix(m.Arena, block.Size, m.instants.count())
	for j := range modes.Cols {
		copy(modes.Col(j), block.Of(m.x[j*m.Size:]))
	}
	linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, table, p.byInstant(m.followed(p, t)), -sign, modes)
	linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, table, modes, 0, p.byInstant(dst))
	kernel.Div(dst, dst, p.roots)
}

// integrate adds to the moments the integrals of some columns of values, each against an operand.
// What falls to the traces goes into the vector for the element's side of the face.
func (m *sampler) integrate(p sample, against []operand, values func(k int) []float64, traces [2][]float64) {
	weighted, weights := space.Matrix(m.Arena, p.fields.Rows, p.fields.Cols), m.instants.repeat(m.Arena, p.Weights)
	clear(weighted.Data)
	for k, o := range against {
		if o.trace < 0 {
			kernel.MulAdd(weighted.Col(o.column), values(k), weights)
			continue
		}
		block, table, sign := m.trace(p.site, o.trace)
		projected, modes := m.Floats(p.fields.Rows), space.Matrix(m.Arena, block.Size, m.instants.count())
		kernel.Mul(projected, values(k), p.roots)
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, table, p.byInstant(projected), 0, modes)
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, table, modes, 0, p.byInstant(projected))
		for j := range modes.Cols {
			kernel.Axpy(block.Of(traces[p.side][j*m.Size:]), -sign, modes.Col(j))
		}
		m.eachPart(p.site, p.roots, o.trace, func(column int, factors []float64) { kernel.MulAdd(weighted.Col(column), factors, projected) })
	}
	all := p.byInstant(weighted.Data)
	p.table.Integrate(m.Arena, m.moments.Columns(0, all.Cols), all)
}

// collect adds to the element's part of a vector, for each instant, the integrals against its own polynomials.
func (m *sampler) collect(dst []float64) {
	count := m.instants.count()
	fields, scratch := len(m.Fields)*count, m.Floats(m.moments.Rows)
	for column := m.moments.Cols - 1; column >= fields; column-- {
		axis, lower := space.Lower(m.dim(), m.order, column/fields)
		m.e.AddDerivedMoments(m.moments.Col(lower*fields+column%fields), m.moments.Col(column), scratch, axis)
	}
	for column := range fields {
		own := m.blocks[column/count].Of(dst[column%count*m.Size:])
		m.e.FromBoxMoments(m.moments.Col(column))
		kernel.Add(own, own, m.moments.Col(column))
	}
}
