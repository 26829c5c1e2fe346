package partition

import (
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
