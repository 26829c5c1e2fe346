package solve

import (
	"sync"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
)

const highestOrder = 8

// A sampler evaluates one element's terms, and residuals of them, at the points of a rule.
type sampler struct {
	jet.Batch
	*element
	rule   geom.Rule
	fields int
	// tables holds the Chebyshev polynomials of each axis and their derivatives, as needed.
	tables [][highestOrder + 1]linalg.Matrix
}

var arenas = sync.Pool{New: func() any { return new(jet.Arena) }}

// sample calls use with a sampler. What comes from its arena is gone afterwards.
func (s *solver) sample(e *element, rule geom.Rule, use func(*sampler)) {
	arena := arenas.Get().(*jet.Arena)
	defer arenas.Put(arena)
	defer arena.Release(jet.Mark{})
	batch := jet.Batch{Space: jet.Values, Arena: arena, N: rule.Points.Rows}
	use(&sampler{batch, e, rule, len(s.Fields), make([][highestOrder + 1]linalg.Matrix, len(e.degrees))})
}

func (m *sampler) table(axis, order int) linalg.Matrix {
	table := &m.tables[axis][order]
	if table.Cols > 0 {
		return *table
	}
	*table = m.NewMatrix(m.degrees[axis] + 1)
	width := m.box.Width(axis)
	if order == 0 {
		z := m.New()
		kernel.Affine(z, m.rule.Points.Col(axis), 1, -m.box.Low[axis])
		kernel.Affine(z, z, 2/width, -1)
		poly.Chebyshev(m.Batch, *table, z)
		return *table
	}
	// T'_k/k = 2·T_{k-1} + T'_{k-2}/(k-2), and likewise for higher orders.
	lower := m.table(axis, order-1)
	clear(table.Col(0))
	for k := 1; k < table.Cols; k++ {
		kernel.Affine(table.Col(k), lower.Col(k-1), float64(k*min(2, k))*2/width, 0)
		if k > 2 {
			kernel.Axpy(table.Col(k), float64(k)/float64(k-2), table.Col(k-2))
		}
	}
	return *table
}

// eachLine visits the runs of terms along the first axis that survive a
// derivative, each with factor times what the other axes contribute to it.
func (m *sampler) eachLine(orders []int, factor []float64, visit func(line []int, rest []float64)) {
	room := m.New()
lines:
	for _, line := range m.lines[0] {
		term, rest := m.terms[line[0]], factor
		for j := 1; j < len(term); j++ {
			if term[j] < orders[j] {
				continue lines
			}
		}
		for j := 1; j < len(term); j++ {
			if term[j] > 0 {
				kernel.Mul(room, rest, m.table(j, orders[j]).Col(term[j]))
				rest = room
			}
		}
		if len(line) > orders[0] {
			visit(line, rest)
		}
	}
}

// slots returns a residual's slots, for the polynomials c.
func (m *sampler) slots(r *problem.Residual, c []float64) linalg.Matrix {
	values, ones, sum, picked := m.NewMatrix(len(r.Slots)), m.New(), m.New(), m.Floats(m.degrees[0]+1)
	values.Zero()
	m.Constant(ones, 1)
	for k, slot := range r.Slots {
		first := m.table(0, slot.Orders[0])
		m.eachLine(slot.Orders, ones, func(line []int, rest []float64) {
			for power, t := range line {
				picked[power] = c[t*m.fields+slot.Field]
			}
			linalg.Gemv(linalg.Plain, 1, first.Columns(0, len(line)), picked[:len(line)], 0, sum)
			kernel.MulAdd(values.Col(k), rest, sum)
		})
	}
	return values
}

func (m *sampler) arguments(r *problem.Residual, scalars []float64) problem.Arguments {
	return problem.Arguments{Points: m.rule.Points, Normals: m.rule.Normals, Material: m.material, Slots: m.slots(r, m.c), Scalars: scalars}
}

// value returns a residual at the element's present coefficients.
func (m *sampler) value(r *problem.Residual, scalars []float64) []float64 {
	value := m.New()
	r.Eval(m.Arena, m.arguments(r, scalars), value, linalg.Matrix{})
	return value
}

// A tangent is a residual with its partial derivatives, at a sampler's points.
type tangent struct {
	*sampler
	r        *problem.Residual
	value    []float64
	partials linalg.Matrix
}

func (m *sampler) tangent(r *problem.Residual, scalars []float64) tangent {
	t := tangent{m, r, m.New(), m.NewMatrix(len(r.Slots) + len(r.Scalars))}
	r.Eval(m.Arena, m.arguments(r, scalars), t.value, t.partials)
	return t
}

// addJacobian adds the derivatives of the residual, times weights, to the
// columns for the element's coefficients and to those for the scalars.
func (t tangent) addJacobian(coefficients, scalars linalg.Matrix, weights []float64) {
	factor := t.New()
	for k, slot := range t.r.Slots {
		kernel.Mul(factor, t.partials.Col(k), weights)
		first := t.table(0, slot.Orders[0])
		t.eachLine(slot.Orders, factor, func(line []int, rest []float64) {
			for power := slot.Orders[0]; power < len(line); power++ {
				kernel.MulAdd(coefficients.Col(line[power]*t.fields+slot.Field), rest, first.Col(power))
			}
		})
	}
	for k, scalar := range t.r.Scalars {
		kernel.MulAdd(scalars.Col(scalar), t.partials.Col(len(t.r.Slots)+k), weights)
	}
}

// pull adds Jᵀ·weights to the entries for the element's coefficients and to those for the scalars.
func (t tangent) pull(coefficients, scalars, weights []float64) {
	factor := t.New()
	for k, slot := range t.r.Slots {
		kernel.Mul(factor, t.partials.Col(k), weights)
		first := t.table(0, slot.Orders[0])
		t.eachLine(slot.Orders, factor, func(line []int, rest []float64) {
			for power, term := range line {
				coefficients[term*t.fields+slot.Field] += kernel.Dot(rest, first.Col(power))
			}
		})
	}
	for k, scalar := range t.r.Scalars {
		scalars[scalar] += kernel.Dot(t.partials.Col(len(t.r.Slots)+k), weights)
	}
}

// change returns the residual's change, to first order, for changes in the
// coefficients and in the scalars, which may be nil.
func (t tangent) change(coefficients, scalars []float64) []float64 {
	change, slots := t.New(), t.slots(t.r, coefficients)
	clear(change)
	for k := range slots.Cols {
		kernel.MulAdd(change, t.partials.Col(k), slots.Col(k))
	}
	for k, scalar := range t.r.Scalars {
		if scalars != nil {
			kernel.Axpy(change, scalars[scalar], t.partials.Col(slots.Cols+k))
		}
	}
	return change
}
