package network

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Pullback takes the adjoints of a function's outputs, and sets each row of
// jacobian to the derivatives in the parameters of the result at that point.
type Pullback func(adjoints, jacobian linalg.Matrix)

// Trace sets the columns of y to the jets of the outputs at x. The pullback
// lasts until the batch's arena is released.
//
// Where a [Tape] sums a gradient over points, this keeps the points apart, and
// the result at each may depend on derivatives in x: what a residual's row needs.
func (s Shape) Trace(b jet.Batch, parameters []float64, y, x linalg.Matrix) Pullback {
	inputs, activations := make([]linalg.Matrix, s.Depth+1), make([]linalg.Matrix, s.Depth)
	if inputs[0] = x; s.Residual {
		inputs[0] = b.NewMatrix(x.Cols)
		for j := range x.Cols {
			b.Affine(inputs[0].Col(j), x.Col(j), 0.5, 0.5)
		}
	}
	for l := range s.Depth {
		a := b.NewMatrix(s.Width)
		s.layer(parameters, l).apply(b, a, inputs[l])
		for j := range a.Cols {
			s.Activation.apply(b, a.Col(j))
		}
		if activations[l], inputs[l+1] = a, a; s.skips(l) {
			inputs[l+1] = b.NewMatrix(s.Width)
			kernel.Add(inputs[l+1].Data, inputs[l].Data, a.Data)
		}
	}
	s.layer(parameters, s.Depth).apply(b, y, inputs[s.Depth])

	return func(dz, jacobian linalg.Matrix) {
		defer b.Release(b.Mark())
		dh, room, slope := b.NewMatrix(s.Width), b.NewMatrix(s.Width), b.New()
		for l := s.Depth; ; l-- {
			layerColumns(b, jacobian.Columns(s.offset(l), jacobian.Cols), dz, inputs[l])
			if l == 0 {
				return
			}
			s.pullInput(parameters, l, dh, dz)
			dz = room
			for j := range dz.Cols {
				s.Activation.slope(b, slope, activations[l-1].Col(j))
				b.Pull(dz.Col(j), dh.Col(j), slope)
			}
		}
	}
}

// layerColumns fills the leading columns of jacobian, for a layer's weights and biases.
func layerColumns(b jet.Batch, jacobian, dz, input linalg.Matrix) {
	for j := range dz.Cols {
		for i := range input.Cols {
			b.Contract(jacobian.Col(j*input.Cols+i), dz.Col(j), input.Col(i))
		}
		copy(jacobian.Col(dz.Cols*input.Cols+j), dz.Col(j))
	}
}

// pullInput takes dh from the derivatives in layer l's output to those in its
// input, given those in its sums.
func (s Shape) pullInput(parameters []float64, l int, dh, dz linalg.Matrix) {
	carried := 0.0
	if s.skips(l) {
		carried = 1
	}
	linalg.Gemm(nil, linalg.Plain, linalg.Transposed, 1, dz, s.layer(parameters, l).matrix(), carried, dh)
}

// slope sets dst to the jet of the activation's derivative, where its own is h.
func (a Activation) slope(b jet.Batch, dst, h []float64) {
	switch a {
	case ReLU:
		b.Constant(dst, 1)
		kernel.Gate(dst[:b.N], dst, h)
	case Tanh:
		b.Mul(dst, h, h)
		b.Affine(dst, dst, -1, 1)
	case Sigmoid:
		b.Mul(dst, h, h)
		kernel.Sub(dst, h, dst)
	}
}
