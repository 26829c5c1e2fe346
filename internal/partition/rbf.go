package partition

import (
	"errors"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// An RBF is the partition φ = softmax(-|x - centre|² / width²).
type RBF struct {
	Centres [][]float64 `json:"centres"`
	Widths  []float64   `json:"widths"`
}

// Check implements kind.
func (r *RBF) Check(inputs, parts int) error {
	if !poly.Rectangular(r.Centres, parts, inputs) || len(r.Widths) != parts || slices.Contains(r.Widths, 0) {
		return errors.New("an RBF partition does not suit its inputs or parts")
	}
	return nil
}

// Eval implements kind.
func (r *RBF) Eval(b jet.Batch, phi, x linalg.Matrix) {
	for part, centre := range r.Centres {
		radialLogit(b, phi.Col(part), x, centre, r.Widths[part])
	}
	Normalise(b, phi)
}

func radialLogit(b jet.Batch, logit []float64, x linalg.Matrix, centre []float64, width float64) {
	defer b.Release(b.Mark())
	offset := b.New()
	clear(logit)
	for j, c := range centre {
		b.Affine(offset, x.Col(j), 1, -c)
		b.MulAdd(logit, offset, offset)
	}
	b.Affine(logit, logit, -1/(width*width), 0)
}
