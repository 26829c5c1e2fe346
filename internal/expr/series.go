package expr

import (
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A cache keeps what is costly to build and never changes.
type cache[K comparable, V any] struct {
	sync.RWMutex
	values map[K]V
}

func (c *cache[K, V]) get(key K, build func() V) V {
	c.RLock()
	value, known := c.values[key]
	c.RUnlock()
	if !known {
		value = build()
		c.Lock()
		defer c.Unlock()
		if c.values == nil {
			c.values = map[K]V{}
		}
		c.values[key] = value
	}
	return value
}

type seriesKey struct {
	op       Op
	exponent float64
	order    int
}

var (
	taylorPrograms cache[seriesKey, *Program]
	spaces         cache[[2]int, *jet.Space]
)

// taylor returns the program for a function's Taylor coefficients. It comes
// from the symbolic rules, so that each derivative is written once.
func taylor(op Op, exponent float64, order int) *Program {
	return taylorPrograms.get(seriesKey{op, exponent, order}, func() *Program {
		g := NewGraph()
		x := g.Variable(1)
		terms, derive := []Node{g.binary(Pow, x, g.Const(exponent))}, g.Partial(x)
		if op != Pow {
			terms[0] = g.Apply(op, x)
		}
		for k := range order {
			terms = append(terms, g.Scale(1/float64(k+1), derive(terms[k])))
		}
		return g.Compile([]Node{x}, terms)
	})
}

// call sets dst to a derivative f of a table, at jets x₀ + δ. It expands the
// table about x₀ in its own inputs, and sums f's Taylor series in δ.
func (m *machine) call(dst []float64, in *instruction) {
	defer m.Release(m.Mark())
	x := m.NewMatrix(len(in.Args))
	for j, arg := range in.Args {
		copy(x.Col(j), m.read(arg))
	}
	if computed, can := m.tables.(ComputedTables); can && m.Order() == 0 && computed.Compute(in.Table, in.Orders, x, dst) {
		return
	}
	var axes []int
	for axis, order := range in.Orders {
		axes = append(axes, slices.Repeat([]int{axis}, order)...)
	}
	// In many dimensions, a table's own expansion is far shorter than the jets that it would be evaluated on.
	const leastSaving = 4
	if len(axes) == 0 && float64(m.Size()) <= leastSaving*math.Pow(float64(1+x.Cols), float64(m.Order())) {
		m.tables.Eval(in.Table, m.Batch, linalg.View(len(dst), 1, dst), x)
		return
	}
	order := len(axes) + m.Order()
	own := jet.Batch{Arena: m.Arena, N: m.N, Space: spaces.get([2]int{x.Cols, order}, func() *jet.Space { return jet.NewSpace(x.Cols, order) })}
	expansion, offsets := own.NewMatrix(1), x.Slice(0, m.N, 0, x.Cols)
	m.tables.Eval(in.Table, own, expansion, own.Coordinates(offsets))
	offsets.Zero()

	// Horner's rule: f = f(x₀) + Σ δᵢ·(∂ᵢf(x₀) + Σ δⱼ·(∂ᵢⱼf(x₀) + ...)/2).
	var sum func(dst []float64, axes []int, depth int)
	sum = func(dst []float64, axes []int, depth int) {
		monomial, factor := own.Derivative(axes...)
		clear(dst)
		kernel.Affine(dst[:m.N], own.Part(expansion.Col(0), monomial), factor, 0)
		if depth > m.Order() {
			return
		}
		inner := m.New()
		for axis := range x.Cols {
			sum(inner, append(axes, axis), depth+1)
			m.Affine(inner, inner, 1/float64(depth), 0)
			m.MulAdd(dst, x.Col(axis), inner)
		}
	}
	sum(dst, axes, 1)
}
