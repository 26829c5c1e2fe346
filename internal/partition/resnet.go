package partition

import (
	"math/rand/v2"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/network"
)

// A ResNet is the partition whose logits are a network's outputs.
type ResNet struct {
	network.Network
}

// Eval implements kind.
func (r *ResNet) Eval(b jet.Batch, phi, x linalg.Matrix) {
	r.Network.Eval(b, phi, x)
	Normalise(b, phi)
}

// A ResNetShape is a ResNet partition in training. Its tape gives the logits.
type ResNetShape struct {
	network.Shape
}

// Start draws the parameters that training begins with.
func (s ResNetShape) Start(rng *rand.Rand, _ linalg.Matrix) []float64 { return s.Shape.Start(rng, 1) }

// Partition returns the partition that the parameters stand for.
func (s ResNetShape) Partition(parameters []float64) Partition {
	return Partition{ResNet: &ResNet{*s.Network(parameters)}}
}
