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
	defer b.Release(b.Mark())
	offset := b.New()
	for part, centre := range r.Centres {
		logit := phi.Col(part)
		clear(logit)
		for j, c := range centre {
			b.Affine(offset, x.Col(j), 1, -c)
			b.MulAdd(logit, offset, offset)
		}
		b.Affine(logit, logit, -1/(r.Widths[part]*r.Widths[part]), 0)
	}
	Normalise(b, phi)
}
