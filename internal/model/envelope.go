package model

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// An Envelope is the greatest of its parts, or the least: the blend under a sharp
// softmax whose logits are the parts themselves. Its kinks are exact.
type Envelope struct {
	Least bool   `json:"least,omitempty"`
	Parts []Node `json:"parts"`
}

// Check implements kind.
func (n *Envelope) Check(inputs, outputs int) error {
	if outputs != 1 || len(n.Parts) == 0 {
		return errors.New("an envelope needs parts, and has one output")
	}
	for _, part := range n.Parts {
		if err := part.Check(inputs, 1); err != nil {
			return err
		}
	}
	return nil
}

// Size implements kind.
func (n *Envelope) Size() int { return total(n.Parts, Node.Size) }

func total(nodes []Node, count func(Node) int) (sum int) {
	for _, node := range nodes {
		sum += count(node)
	}
	return sum
}

// Eval implements kind.
func (n *Envelope) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	n.Parts[0].Eval(b, y, x)
	best, next := y.Col(0), b.NewMatrix(1)
	for _, part := range n.Parts[1:] {
		part.Eval(b, next, x)
		for i, v := range next.Data[:b.N] {
			if (v < best[i]) == n.Least {
				for k := i; k < len(best); k += b.N {
					best[k] = next.Data[k]
				}
			}
		}
	}
}
