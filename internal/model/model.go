package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// A Model is a function in the user's units, with what is known of its errors.
//
// Its methods take points as rows laid end to end, and fill dst likewise. A
// point with a NaN or an infinity gives NaNs.
type Model struct {
	Inputs int `json:"inputs"`
	// Fields give the outputs, in order.
	Fields  []Field  `json:"fields"`
	Spreads []Spread `json:"spreads"` // one for each output
	// A fit has a Cover, and a solution a Domain.
	Cover  Cover   `json:"cover,omitzero"`
	Domain *Domain `json:"domain,omitempty"`
	Record *Record `json:"record,omitempty"`

	orders    [3]order
	sieveOnce sync.Once
	sieve     sieve
}

// A Field is a node that gives some of a model's outputs.
type Field struct {
	Outputs int  `json:"outputs"`
	Node    Node `json:"node"`
}

// An order says where the derivatives of one order are found in a jet.
type order struct {
	once      sync.Once
	space     *jet.Space
	monomials []int
	factors   []float64
	// inputs are the jet's variables, if those are not all the model's.
	inputs []int
	// skips may say that the field of some consecutive outputs is not wanted.
	skips func(first, count int) bool
}

// seed turns the values of an input into its jet.
func (o *order) seed(b jet.Batch, column []float64, input int) {
	if o.inputs == nil {
		b.Seed(column, input)
	} else if variable := slices.Index(o.inputs, input); variable >= 0 {
		b.Seed(column, variable)
	} else {
		clear(column[b.N:])
	}
}

func (m *Model) order(k int) *order {
	o := &m.orders[k]
	o.once.Do(func() {
		o.space = jet.NewSpace(m.Inputs, k)
		axes := make([]int, k)
		for entry := range int(math.Pow(float64(m.Inputs), float64(k))) {
			for i := range axes { // the digits of entry
				axes[i], entry = entry%m.Inputs, entry/m.Inputs
			}
			monomial, factor := o.space.Derivative(axes...)
			o.monomials, o.factors = append(o.monomials, monomial), append(o.factors, factor)
		}
	})
	return o
}

// Check reports whether m is sound, so that evaluating it cannot panic.
func (m *Model) Check() error {
	if m.Inputs < 1 {
		return errors.New("the model has no inputs")
	}
	outputs := 0
	for _, field := range m.Fields {
		if field.Outputs < 1 || field.Outputs > len(m.Spreads) {
			return errors.New("a field has a wrong number of outputs")
		}
		if err := field.Node.Check(m.Inputs, field.Outputs); err != nil {
			return err
		}
		outputs += field.Outputs
	}
	if outputs < 1 || outputs != len(m.Spreads) {
		return errors.New("the number of outputs is wrong")
	}
	for _, spread := range m.Spreads {
		if err := spread.check(m.Inputs); err != nil {
			return err
		}
	}
	if err := m.Record.check(m.Inputs, outputs); err != nil {
		return err
	}
	if m.Domain != nil {
		return m.Domain.check(m.Inputs)
	}
	return m.Cover.check(m.Inputs)
}

// CheckLengths panics unless x is whole points, and dst has so many numbers for each output at each.
func (m *Model) CheckLengths(dst, x, perOutput int) {
	if x%m.Inputs != 0 {
		panic(fmt.Sprintf("pounet: x has %d numbers, which is not a whole number of points of %d", x, m.Inputs))
	}
	if want := x / m.Inputs * len(m.Spreads) * perOutput; dst != want {
		panic(fmt.Sprintf("pounet: dst has %d numbers, and %d points need %d", dst, x/m.Inputs, want))
	}
}

// Evaluate is Derivatives for a user's slices, whose lengths it checks.
func (m *Model) Evaluate(pool *parallel.Pool, k int, dst, x []float64) {
	m.CheckLengths(len(dst), len(x), [...]int{1, m.Inputs, m.Inputs * m.Inputs}[k])
	switch {
	case !m.isOnePoint(x):
		m.Derivatives(pool, k, dst, x)
	case k == 0:
		m.valueAt(dst, x)
	default:
		m.derivativesAt(m.order(k), dst, x)
	}
}

// Derivatives gives, at each point and for each output, all derivatives of order
// k: the value, the gradient, or the full Hessian.
func (m *Model) Derivatives(pool *parallel.Pool, k int, dst, x []float64) {
	m.inParallel(pool, m.order(k), dst, x)
}

func (m *Model) inParallel(pool *parallel.Pool, o *order, dst, x []float64) {
	count := len(x) / m.Inputs
	if count <= blendLength { // a closure for the pool would allocate
		m.derivatives(o, dst, x, 0, count)
		return
	}
	pool.Ranges(count, blendLength, func(start, end int) { m.derivatives(o, dst, x, start, end) })
}

func (m *Model) derivatives(o *order, dst, x []float64, start, end int) {
	each := len(o.monomials)
	width, next := each*len(m.Spreads), 0
	for _, field := range m.Fields {
		first := next
		if next += field.Outputs; o.skips != nil && o.skips(first, field.Outputs) {
			continue
		}
		field.Node.inChunks(o.space, start, end, func(b jet.Batch, lo int) {
			y := b.NewMatrix(field.Outputs)
			points, void := m.coordinates(b, o, x[lo*m.Inputs:])
			field.Node.Eval(b, y, points)
			results := linalg.View(b.N, y.Cols*each, b.Floats(b.N*y.Cols*each))
			for k := range results.Cols {
				column := results.Data[k*b.N:][:b.N]
				copy(column, void)
				kernel.Axpy(column, o.factors[k%each], b.Part(y.Col(k/each), o.monomials[k%each]))
			}
			kernel.Transpose(dst[lo*width+first*each:], results.Data, width, b.N, b.N, results.Cols)
		})
	}
}

// coordinates returns the jets of a batch of points. Those that are not finite,
// or outside the domain, are replaced, and void is NaN for them and 0 for the rest.
func (m *Model) coordinates(b jet.Batch, o *order, x []float64) (points linalg.Matrix, void []float64) {
	points, void = b.NewMatrix(m.Inputs), b.Floats(b.N)
	clear(void)
	for j := range points.Cols {
		column := points.Col(j)
		for i := range void {
			v := x[i*m.Inputs+j]
			if !kernel.IsFinite(v) {
				v, void[i] = 0, math.NaN()
			}
			column[i] = v
		}
		o.seed(b, column, j)
	}
	if m.Domain != nil {
		m.Domain.admit(b, points, void)
	}
	return points, void
}
