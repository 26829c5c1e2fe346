// Package partition holds partitions of unity: sets of functions φ ≥ 0 that
// sum to 1 everywhere.
package partition

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// A Partition is exactly one of its fields.
type Partition struct {
	RBF     *RBF     `json:"rbf,omitempty"`
	ResNet  *ResNet  `json:"resnet,omitempty"`
	Ramp    *Ramp    `json:"ramp,omitempty"`
	Softmax *Softmax `json:"softmax,omitempty"`
	Shares  Shares   `json:"shares,omitempty"`
}

// kind is what each field of a Partition can do.
type kind interface {
	// Check reports whether it is sound for these numbers of inputs and parts.
	Check(inputs, parts int) error
	// Eval sets the columns of phi to the parts' weights at x.
	Eval(b jet.Batch, phi, x linalg.Matrix)
}

func (p *Partition) kind() kind {
	switch {
	case p.RBF != nil:
		return p.RBF
	case p.ResNet != nil:
		return p.ResNet
	case p.Ramp != nil:
		return p.Ramp
	case p.Softmax != nil:
		return p.Softmax
	case p.Shares != nil:
		return &p.Shares
	}
	return nil
}

// Check reports whether p is sound for these numbers of inputs and parts.
func (p *Partition) Check(inputs, parts int) error {
	if p.kind() == nil || parts == 0 {
		return errors.New("a partition is empty")
	}
	return p.kind().Check(inputs, parts)
}

// Eval sets the columns of phi to the parts' weights at x.
func (p *Partition) Eval(b jet.Batch, phi, x linalg.Matrix) { p.kind().Eval(b, phi, x) }

// Shares are weights that are the same everywhere: the partition of an ensemble.
type Shares []float64

// Check implements kind.
func (s Shares) Check(_, parts int) error {
	if len(s) != parts {
		return errors.New("an ensemble's shares do not match its parts")
	}
	return nil
}

// Eval implements kind.
func (s Shares) Eval(b jet.Batch, phi, _ linalg.Matrix) {
	for part, share := range s {
		b.Constant(phi.Col(part), share)
	}
}
