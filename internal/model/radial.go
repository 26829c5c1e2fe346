package model

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A Radial is Constant + Σ_α Weights[α]·Kernel(|x - Centres[·][α]|²).
type Radial struct {
	Kernel   RadialKernel `json:"kernel"`
	Constant float64      `json:"constant"`
	Centres  [][]float64  `json:"centres"` // one row for each input
	Weights  []float64    `json:"weights"`
}

// A RadialKernel is exp(-Rate·√(r² + Width²)). At a low rate it acts as Hardy's
// multiquadric does, but it is positive definite.
type RadialKernel struct {
	Rate  float64 `json:"rate"`
	Width float64 `json:"width"`
}

// Eval turns squared distances into the kernel's values.
func (k RadialKernel) Eval(b jet.Batch, squares []float64) {
	defer b.Release(b.Mark())
	b.Affine(squares, squares, 1, k.Width*k.Width)
	series := b.Series() // of the square root
	kernel.Sqrt(series[:b.N], squares)
	for order := 1; order <= b.Order(); order++ {
		term := b.Part(series, order)
		kernel.Div(term, b.Part(series, order-1), squares)
		kernel.Affine(term, term, 1.5/float64(order)-1, 0)
	}
	b.Compose(squares, squares, series)
	b.Affine(squares, squares, -k.Rate, 0)
	b.Exp(squares, squares)
}

// Check implements kind.
func (n *Radial) Check(inputs, outputs int) error {
	if outputs != 1 || !poly.Rectangular(n.Centres, inputs, len(n.Weights)) {
		return errors.New("a set of radial functions does not suit its inputs or outputs")
	}
	return nil
}

// Size implements kind.
func (n *Radial) Size() int { return len(n.Weights) + 1 }

// Eval implements kind.
func (n *Radial) Eval(b jet.Batch, y, x linalg.Matrix) {
	sumOverCentres(b, y.Col(0), x, n.Centres, n.Weights, func(centres jet.Batch, terms []float64, offsets linalg.Matrix) {
		defer centres.Release(centres.Mark())
		values := centres.New()
		clear(values)
		for j := range offsets.Cols {
			centres.MulAdd(values, offsets.Col(j), offsets.Col(j))
		}
		n.Kernel.Eval(centres, values)
		centres.Mul(terms, values, terms)
	})
	b.Affine(y.Col(0), y.Col(0), 1, n.Constant)
}

// sumOverCentres sets y to the sum of the weights, once multiply has applied a function of
// the offsets from their centres. It takes one point at a time, with the centres as its batch.
func sumOverCentres(b jet.Batch, y []float64, x linalg.Matrix, places [][]float64, weights []float64, multiply func(centres jet.Batch, terms []float64, offsets linalg.Matrix)) {
	clear(y)
	tile := max(16, 4*tileLength/b.Size())
	for lo := 0; lo < len(weights); lo += tile {
		mark := b.Mark()
		centres := b.WithPoints(min(tile, len(weights)-lo))
		terms, offsets := centres.New(), centres.NewMatrix(x.Cols)
		for i := range b.N {
			for j := range x.Cols {
				offset := offsets.Col(j)
				kernel.Affine(offset[:centres.N], places[j][lo:], -1, x.At(i, j))
				for m := 1; m < b.Size(); m++ {
					kernel.Affine(centres.Part(offset, m), offset, 0, x.At(m*b.N+i, j))
				}
			}
			copy(terms, weights[lo:lo+centres.N])
			clear(terms[centres.N:])
			multiply(centres, terms, offsets)
			for m := range b.Size() {
				y[m*b.N+i] += kernel.Sum(centres.Part(terms, m))
			}
		}
		b.Release(mark)
	}
}
