package network

import (
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Tape is a function of its parameters at a fixed block of points, with the
// memory to differentiate it. The batch is one of values at those points.
type Tape interface {
	// Forward sets the columns of y to the outputs.
	Forward(b jet.Batch, parameters []float64, y linalg.Matrix)
	// Backward takes a loss's derivatives in the last outputs of Forward, and
	// adds its derivatives in the parameters to gradient.
	Backward(b jet.Batch, parameters []float64, dy linalg.Matrix, gradient []float64)
}

// NewTape returns a tape at the rows of x. It is fastest for ReLU and one input
// whose values ascend.
func (s Shape) NewTape(x linalg.Matrix) Tape {
	x = s.Coordinates(x)
	dense := denseTape{Shape: s, x: x, memory: make([]float64, 2*s.Depth*s.Width*x.Rows)}
	if s.Activation == ReLU && s.Inputs == 1 && slices.IsSorted(x.Data) {
		return newKinkTape(dense)
	}
	return &dense
}

// A denseTape is back-propagation through every point.
type denseTape struct {
	Shape
	x      linalg.Matrix
	memory []float64
}

// activations returns what hidden layer l's neurons gave.
func (t *denseTape) activations(l int) linalg.Matrix {
	return linalg.View(t.x.Rows, t.Width, t.memory[l*t.x.Rows*t.Width:])
}

// input returns what layer l took.
func (t *denseTape) input(l int) linalg.Matrix {
	switch {
	case l == 0:
		return t.x
	case t.skips(l - 1):
		return t.activations(t.Depth + l - 1)
	}
	return t.activations(l - 1)
}

func (t *denseTape) Forward(b jet.Batch, parameters []float64, y linalg.Matrix) {
	for l := range t.Depth {
		a := t.activations(l)
		t.layer(parameters, l).apply(b, a, t.input(l))
		t.Activation.apply(b.WithPoints(len(a.Data)), a.Data)
		if t.skips(l) {
			kernel.Add(t.input(l+1).Data, t.input(l).Data, a.Data)
		}
	}
	t.layer(parameters, t.Depth).apply(b, y, t.input(t.Depth))
}

func (t *denseTape) Backward(b jet.Batch, parameters []float64, dy linalg.Matrix, gradient []float64) {
	defer b.Release(b.Mark())
	// dz is the derivative in layer l's sums, and dh in its input.
	dz, dh, room := dy, b.NewMatrix(t.Width), b.NewMatrix(t.Width)
	for l := t.Depth; ; l-- {
		own := t.layer(gradient, l)
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, t.input(l), dz, 1, own.matrix())
		for j := range own.Biases {
			own.Biases[j] += kernel.Sum(dz.Col(j))
		}
		if l == 0 {
			return
		}
		t.pullInput(parameters, l, dh, dz)
		dz = room
		t.Activation.chain(dz.Data, dh.Data, t.activations(l-1).Data)
	}
}

// chain sets dz to dh times the activation's slope where its values are h.
func (a Activation) chain(dz, dh, h []float64) {
	switch a {
	case ReLU:
		kernel.Gate(dz, dh, h)
		return
	case Tanh:
		kernel.Mul(dz, h, h)
		kernel.Affine(dz, dz, -1, 1)
	case Sigmoid:
		kernel.Affine(dz, h, -1, 1)
		kernel.Mul(dz, dz, h)
	}
	kernel.Mul(dz, dz, dh)
}
