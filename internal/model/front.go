package model

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A Front is Profile(x, s), where s = tanh(Level(x)).
//
// It is a blend in a better-conditioned form. If the profile has degree K in s,
// the K+1 Bernstein polynomials of s are a partition of unity, namely the
// softmax of 2k·Level + log(K choose k), and each multiplies a polynomial in x.
type Front struct {
	Level   *poly.Polynomial `json:"level"`
	Profile *poly.Polynomial `json:"profile"`
}

// Check implements kind.
func (n *Front) Check(inputs, outputs int) error {
	if err := errors.Join(n.Level.Check(inputs, 1), n.Profile.Check(inputs+1, outputs)); err != nil {
		return err
	}
	if len(n.Profile.Axes) == 0 {
		return errors.New("a front's profile has no axis")
	}
	return nil
}

// Size implements kind.
func (n *Front) Size() int { return n.Level.Size() + n.Profile.Size() }

func (n *Front) parts() int {
	degree := 0
	for _, term := range n.Profile.Terms {
		degree = max(degree, term[len(term)-1])
	}
	return degree + 1
}

// Eval implements kind.
func (n *Front) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	n.Profile.Eval(b, y, n.Lift(b, x))
}

// Lift returns the profile's inputs: x and s.
func (n *Front) Lift(b jet.Batch, x linalg.Matrix) linalg.Matrix {
	lifted := b.NewMatrix(x.Cols + 1)
	lifted.Columns(0, x.Cols).CopyFrom(x)
	s := lifted.Columns(x.Cols, x.Cols+1)
	n.Level.Eval(b, s, x)
	b.Tanh(s.Col(0), s.Col(0))
	return lifted
}
