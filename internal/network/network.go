// Package network holds dense feed-forward networks, plain and residual.
package network

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// An Activation is the function applied after each hidden layer.
type Activation string

// The activations.
const (
	ReLU    Activation = "relu"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
)

// A Layer maps h to W·h + Biases. Weights holds the rows of W one after another.
type Layer struct {
	Weights []float64 `json:"weights"`
	Biases  []float64 `json:"biases"`
}

// A Network is hidden layers followed by one linear layer. In a residual one,
// each hidden layer after the first adds its result to its input.
type Network struct {
	Activation Activation `json:"activation"`
	Residual   bool       `json:"residual"`
	Layers     []Layer    `json:"layers"`
}

// Check reports whether n is a sound function with these numbers of inputs and outputs.
func (n *Network) Check(inputs, outputs int) error {
	if n.Activation != ReLU && n.Activation != Tanh && n.Activation != Sigmoid {
		return errors.New("a network has an unknown activation")
	}
	for i, l := range n.Layers {
		skips := n.Residual && i > 0 && i < len(n.Layers)-1
		if len(l.Biases) == 0 || len(l.Weights) != inputs*len(l.Biases) || skips && len(l.Biases) != inputs {
			return errors.New("a network's layers do not fit together")
		}
		inputs = len(l.Biases)
	}
	if len(n.Layers) == 0 || inputs != outputs {
		return errors.New("a network has the wrong number of outputs")
	}
	return nil
}

// Size returns the number of weights and biases.
func (n *Network) Size() int {
	size := 0
	for _, l := range n.Layers {
		size += len(l.Weights) + len(l.Biases)
	}
	return size
}

// Eval sets the columns of y to the outputs at x.
func (n *Network) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	last := len(n.Layers) - 1
	for i, l := range n.Layers[:last] {
		h := b.NewMatrix(len(l.Biases))
		l.apply(b, h, x)
		for j := range h.Cols {
			n.Activation.apply(b, h.Col(j))
			if n.Residual && i > 0 {
				kernel.Add(h.Col(j), h.Col(j), x.Col(j))
			}
		}
		x = h
	}
	n.Layers[last].apply(b, y, x)
}

func (l Layer) apply(b jet.Batch, y, x linalg.Matrix) {
	linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, x, linalg.View(x.Cols, y.Cols, l.Weights), 0, y)
	for j, bias := range l.Biases {
		b.Affine(y.Col(j), y.Col(j), 1, bias)
	}
}

func (a Activation) apply(b jet.Batch, h []float64) {
	switch a {
	case ReLU:
		b.Relu(h, h)
	case Tanh:
		b.Tanh(h, h)
	case Sigmoid:
		b.Affine(h, h, 0.5, 0)
		b.Tanh(h, h)
		b.Affine(h, h, 0.5, 0.5)
	}
}
