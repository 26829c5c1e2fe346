package model

import (
	"errors"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// A Scale takes a quantity v in the user's units to one of order 1:
//
//	u = (g(v) - Centre) / Unit
//
// g is the identity or, with a Knee, asinh((v - Origin)/Knee): a logarithm for
// values well beyond the knee that is still defined for all.
type Scale struct {
	Centre float64 `json:"centre"`
	Unit   float64 `json:"unit"`
	Origin float64 `json:"origin,omitempty"`
	Knee   float64 `json:"knee,omitempty"`
}

// Apply returns u for v, and du/dv.
func (s Scale) Apply(v float64) (u, slope float64) {
	slope = 1 / s.Unit
	if s.Knee != 0 {
		v -= s.Origin
		v, slope = math.Asinh(v*(1/s.Knee)), slope/math.Hypot(s.Knee, v)
	}
	return (v - s.Centre) * (1 / s.Unit), slope
}

// Differences sets dst to a - b in scaled units.
func (s Scale) Differences(dst, a, b []float64) {
	for i := range dst {
		u, _ := s.Apply(a[i])
		v, _ := s.Apply(b[i])
		dst[i] = u - v
	}
}

// Invert returns v for u.
func (s Scale) Invert(u float64) float64 {
	v := u*s.Unit + s.Centre
	if s.Knee != 0 {
		v = math.Sinh(v)*s.Knee + s.Origin
	}
	return v
}

func (s Scale) forward(b jet.Batch, u, v []float64) {
	if s.Knee != 0 {
		b.Affine(u, v, 1, -s.Origin)
		b.Affine(u, u, 1/s.Knee, 0)
		b.Asinh(u, u)
		v = u
	}
	b.Affine(u, v, 1, -s.Centre)
	b.Affine(u, u, 1/s.Unit, 0)
}

func (s Scale) backward(b jet.Batch, u []float64) {
	b.Affine(u, u, s.Unit, s.Centre)
	if s.Knee != 0 {
		b.Sinh(u, u)
		b.Affine(u, u, s.Knee, s.Origin)
	}
}

// Mapped is a node that works on scaled inputs and outputs. Either list of
// scales may be empty, which leaves those as they are.
type Mapped struct {
	// Uses, if not empty, lists the only inputs that Inner gets, in place of Inputs.
	Uses    []int   `json:"uses,omitempty"`
	Inputs  []Scale `json:"inputs,omitempty"`
	Outputs []Scale `json:"outputs,omitempty"`
	// Bound, if not zero, is where the scaled outputs begin to saturate; they
	// never pass twice that.
	Bound float64 `json:"bound,omitempty"`
	Inner Node    `json:"inner"`
}

// farthest bounds the scaled inputs, so that their powers do not overflow.
const farthest = 1e6

// Check implements kind.
func (n *Mapped) Check(inputs, outputs int) error {
	flat := func(s Scale) bool { return s.Unit == 0 }
	suits := func(scales []Scale, count int) bool { return len(scales) == 0 || len(scales) == count }
	if !suits(n.Inputs, inputs) || !suits(n.Outputs, outputs) || n.Bound < 0 || slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), flat) {
		return errors.New("the scales do not suit the inputs and outputs")
	}
	if len(n.Uses) == 0 {
		return n.Inner.Check(inputs, outputs)
	}
	if len(n.Inputs) > 0 || slices.Min(n.Uses) < 0 || slices.Max(n.Uses) >= inputs {
		return errors.New("the inputs that a node uses do not suit it")
	}
	return n.Inner.Check(len(n.Uses), outputs)
}

// Size implements kind.
func (n *Mapped) Size() int { return n.Inner.Size() }

// Eval implements kind.
func (n *Mapped) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	n.Inner.Eval(b, y, n.InnerInputs(b, x))
	for j, scale := range n.Outputs {
		if n.Bound > 0 {
			b.Saturate(y.Col(j), n.Bound, n.Bound)
		}
		scale.backward(b, y.Col(j))
	}
}

// InnerInputs returns what the inner node gets at x.
func (n *Mapped) InnerInputs(b jet.Batch, x linalg.Matrix) linalg.Matrix {
	u := x
	if count := len(n.Inputs) + len(n.Uses); count > 0 {
		u = b.NewMatrix(count)
	}
	for k, j := range n.Uses {
		copy(u.Col(k), x.Col(j))
	}
	for j, scale := range n.Inputs {
		scale.forward(b, u.Col(j), x.Col(j))
		b.Saturate(u.Col(j), farthest, farthest)
	}
	return u
}

// InnerOutputs returns what the inner node must give for the outputs to be y, short of saturation.
func (n *Mapped) InnerOutputs(b jet.Batch, y linalg.Matrix) linalg.Matrix {
	if len(n.Outputs) == 0 {
		return y
	}
	u := b.NewMatrix(y.Cols)
	for j, scale := range n.Outputs {
		scale.forward(b, u.Col(j), y.Col(j))
	}
	return u
}
