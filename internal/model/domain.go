package model

import (
	"errors"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Domain is where a solution exists. A model that has one is NaN outside it.
type Domain struct {
	Ranges []Range `json:"ranges"`
	// Shape, if not nil, takes a point in the ranges to 1 if it is inside, and else 0.
	Shape *expr.Program `json:"shape,omitempty"`
	// Tables are the solids that it calls.
	Tables Tables `json:"tables,omitempty"`
}

// A Range is the extent of one input.
type Range struct {
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	Periodic bool    `json:"periodic,omitempty"`
}

// Infinite is the bound of a range that has none.
const Infinite = 1e300

// Slack returns how far outside a point may lie and count as on the boundary.
// It covers round-off, and numbers that were printed to twelve digits.
func (r Range) Slack() float64 {
	size := 0.0
	for _, bound := range [2]float64{math.Abs(r.Low), math.Abs(r.High)} {
		if bound < Infinite {
			size = max(size, bound)
		}
	}
	return min(1e-11*size, 1e-3*(r.High-r.Low))
}

// Admit wraps a periodic input, or clamps another, and says if it was in range.
func (r Range) Admit(v float64) (admitted float64, inside bool) {
	if v >= r.Low && v <= r.High {
		return v, true
	}
	if period := r.High - r.Low; r.Periodic {
		v = r.Low + math.Mod(math.Mod(v-r.Low, period)+period, period)
	}
	admitted = max(r.Low, min(v, r.High))
	return admitted, math.Abs(admitted-v) <= r.Slack()
}

func (d *Domain) check(inputs int) error {
	if len(d.Ranges) != inputs || slices.ContainsFunc(d.Ranges, func(r Range) bool { return !(r.Low < r.High) || math.IsInf(r.High-r.Low, 0) }) {
		return errors.New("the domain does not suit the inputs")
	}
	if d.Shape == nil {
		return nil
	}
	return d.Tables.CheckProgram(d.Shape, inputs, 1)
}

// admit moves the values of the points into the ranges, and sets void to NaN for
// those outside the domain.
func (d *Domain) admit(b jet.Batch, points linalg.Matrix, void []float64) {
	values := points.Slice(0, b.N, 0, points.Cols)
	for j, r := range d.Ranges {
		column := values.Col(j)
		for i, v := range column {
			var inside bool
			if column[i], inside = r.Admit(v); !inside {
				column[i], void[i] = r.Low, math.NaN()
			}
		}
	}
	if d.Shape == nil {
		return
	}
	defer b.Release(b.Mark())
	b.Space = jet.Values
	inside := b.NewMatrix(1)
	d.Shape.Eval(b, inside, values, d.Tables)
	for i, v := range inside.Col(0) {
		if v == 0 {
			void[i] = math.NaN()
		}
	}
}

// outsideDomain visits the points that are finite and outside the domain.
func (m *Model) outsideDomain(x []float64, visit func(point int)) {
	Node{}.inChunks(jet.Values, 0, len(x)/m.Inputs, func(b jet.Batch, lo int) {
		_, void := m.coordinates(b, m.order(0), x[lo*m.Inputs:])
		for i, v := range void {
			if math.IsNaN(v) && kernel.AllFinite(x[(lo+i)*m.Inputs:][:m.Inputs]) {
				visit(lo + i)
			}
		}
	})
}
