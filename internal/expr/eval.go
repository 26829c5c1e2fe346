package expr

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// Tables are the functions that a program calls.
type Tables interface {
	// Eval sets the one column of y to a table's value at x.
	Eval(table int, b jet.Batch, y, x linalg.Matrix)
}

// ComputedTables are tables of which some give a derivative's values directly, and have no jets.
type ComputedTables interface {
	// Compute sets those at some rows of inputs, if the table is one such.
	Compute(table int, orders []int, x linalg.Matrix, values []float64) bool
}

// Eval sets the columns of y to the results, where those of x are the inputs.
// All are jets. It is safe for concurrent use.
func (p *Program) Eval(b jet.Batch, y, x linalg.Matrix, tables Tables) {
	p.once.Do(p.prepare)
	defer b.Release(b.Mark())
	m := machine{b, x, b.NewMatrix(p.plan.registers), tables}
	for i := range p.plan.instructions {
		m.run(&p.plan.instructions[i])
	}
	for j, result := range p.plan.results {
		copy(y.Col(j), m.read(result))
	}
}

type machine struct {
	jet.Batch
	inputs, registers linalg.Matrix
	tables            Tables
}

func (m *machine) read(register int) []float64 {
	if register < m.inputs.Cols {
		return m.inputs.Col(register)
	}
	return m.registers.Col(register - m.inputs.Cols)
}

func (m *machine) run(in *instruction) {
	var args [3][]float64
	for i, arg := range in.Args[:min(len(in.Args), len(args))] {
		args[i] = m.read(arg)
	}
	dst, a, b := m.read(in.target), args[0], args[1]
	if in.affine {
		m.Affine(dst, a, in.scale, in.shift)
		return
	}
	switch in.Op {
	case Const:
		m.Constant(dst, in.Value)
	case Add:
		kernel.Add(dst, a, b)
	case Sub:
		kernel.Sub(dst, a, b)
	case Mul:
		m.Mul(dst, a, b)
	case Div:
		m.divide(dst, a, b)
	case Less:
		clear(dst[m.N:])
		for i := range m.N {
			dst[i] = less(a[i], b[i])
		}
	case Select:
		m.choose(dst, a, b, args[2])
	case Atan2:
		m.angle(dst, a, b)
	case Call:
		m.call(dst, in)
	case Exp:
		m.Exp(dst, a)
	case Tanh:
		m.Tanh(dst, a)
	default:
		m.function(dst, a, in.Op, in.Value)
	}
}

func (m *machine) divide(dst, a, b []float64) {
	if m.Order() > 0 {
		m.Reciprocal(dst, b)
		m.Mul(dst, dst, a)
	}
	kernel.Div(dst[:m.N], a, b)
}

func (m *machine) choose(dst, test, yes, no []float64) {
	copy(dst, no)
	for start := 0; start < len(dst); start += m.N {
		for i, holds := range test[:m.N] {
			if holds != 0 {
				dst[start+i] = yes[start+i]
			}
		}
	}
}

// angle sets dst to atan2(y, x). Its derivatives are those of the angle from
// the point itself, whose tangent is a cross product over a dot product.
func (m *machine) angle(dst, y, x []float64) {
	if m.Order() > 0 {
		defer m.Release(m.Mark())
		cross, dot, tangent := m.New(), m.New(), m.New()
		for k := range dst {
			x0, y0 := x[k%m.N], y[k%m.N]
			cross[k], dot[k] = x0*y[k]-y0*x[k], x0*x[k]+y0*y[k]
		}
		m.divide(tangent, cross, dot)
		m.function(dst, tangent, Atan, 0)
	}
	for i := range m.N {
		dst[i] = math.Atan2(y[i], x[i])
	}
}

// function sets dst to a function of one argument, or to a power.
func (m *machine) function(dst, a []float64, op Op, exponent float64) {
	switch {
	case m.Order() > 0:
		defer m.Release(m.Mark())
		series, values := m.Series(), jet.Batch{Space: jet.Values, Arena: m.Arena, N: m.N}
		taylor(op, exponent, m.Order()).Eval(values, linalg.View(m.N, m.Order()+1, series), linalg.View(m.N, 1, a[:m.N]), nil)
		m.Compose(dst, a, series)
	case op == Sin:
		kernel.Sin(dst, a)
	case op == Cos:
		kernel.Cos(dst, a)
	case op == Sqrt:
		kernel.Sqrt(dst, a)
	case op == Pow:
		for i, v := range a {
			dst[i] = math.Pow(v, exponent)
		}
	default:
		f := operations[op].unary
		for i, v := range a {
			dst[i] = f(v)
		}
	}
}
