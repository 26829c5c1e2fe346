package partition

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Ramp shares space between two parts with compact support. Along
// t = Normal·x + Offset, the first has all the weight below 0 and the second
// above 1; between, the weight moves over with three continuous derivatives.
type Ramp struct {
	Normal []float64 `json:"normal"`
	Offset float64   `json:"offset"`
}

// smoothStep is 35t⁴ - 84t⁵ + 70t⁶ - 20t⁷, which is exactly 0 at 0 and 1 at 1.
var smoothStep = []float64{0, 0, 0, 0, 35, -84, 70, -20}

// Check implements kind.
func (r *Ramp) Check(inputs, parts int) error {
	if len(r.Normal) != inputs || parts != 2 {
		return errors.New("a ramp does not suit its inputs or parts")
	}
	return nil
}

// Eval implements kind.
func (r *Ramp) Eval(b jet.Batch, phi, x linalg.Matrix) {
	first, second := phi.Col(0), phi.Col(1)
	b.Constant(first, r.Offset)
	for j, slope := range r.Normal {
		if slope != 0 {
			kernel.Axpy(first, slope, x.Col(j))
		}
	}
	// Two reflections clamp t to [0, 1], and leave 1 - t.
	b.Relu(first, first)
	b.Affine(first, first, -1, 1)
	b.Relu(first, first)
	b.Polynomial(first, first, smoothStep)
	b.Affine(second, first, -1, 1)
}
