package network

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A Shape is a network in training. Its parameters are one vector that holds
// each layer's weights and then its biases. Its inputs lie in [-1, 1]; a
// residual one maps them to [0, 1] first, as Box initialisation assumes.
type Shape struct {
	Inputs, Outputs int
	// Depth counts the hidden layers.
	Width, Depth int
	Activation   Activation
	Residual     bool
}

// Size returns the number of parameters.
func (s Shape) Size() int { return s.offset(s.Depth) + (s.Width+1)*s.Outputs }

func (s Shape) offset(l int) int {
	if l == 0 {
		return 0
	}
	return (s.Inputs + 1 + (l-1)*(s.Width+1)) * s.Width
}

// layer returns a view of layer l. Layer Depth is the linear one.
func (s Shape) layer(parameters []float64, l int) Layer {
	from, to := s.Width, s.Width
	if l == 0 {
		from = s.Inputs
	}
	if l == s.Depth {
		to = s.Outputs
	}
	own := parameters[s.offset(l):]
	return Layer{Weights: own[:from*to], Biases: own[from*to:][:to]}
}

// skips reports whether layer l adds its result to its input.
func (s Shape) skips(l int) bool { return s.Residual && l > 0 && l < s.Depth }

// Start draws the parameters that training begins with. The linear layer's
// weights are head times those of Glorot's uniform initialisation.
func (s Shape) Start(rng *rand.Rand, head float64) []float64 {
	parameters := make([]float64, s.Size())
	for l := range s.Depth {
		switch layer := s.layer(parameters, l); {
		case s.skips(l):
			growth := 1 / float64(s.Depth-1)
			layer.drawBox(rng, math.Pow(1+growth, float64(l+1)), growth)
		case s.Residual:
			layer.drawBox(rng, 1, 1)
		case s.Activation == ReLU:
			layer.drawUniform(rng, math.Sqrt2) // ReLU halves the variance
		default:
			layer.drawUniform(rng, 1)
		}
	}
	s.layer(parameters, s.Depth).drawUniform(rng, head)
	return parameters
}

func (l Layer) inputs() int { return len(l.Weights) / len(l.Biases) }

// matrix returns a view with one column for each neuron.
func (l Layer) matrix() linalg.Matrix { return linalg.View(l.inputs(), len(l.Biases), l.Weights) }

func (l Layer) drawUniform(rng *rand.Rand, gain float64) {
	bound := gain * math.Sqrt(6/float64(l.inputs()+len(l.Biases)))
	for i := range l.Weights {
		l.Weights[i] = bound * (2*rng.Float64() - 1)
	}
}

// drawBox is the Box initialisation of Cyr et al. (2019): each neuron's kink
// passes through a random point of [0, side]^n, and its maximum there is peak.
func (l Layer) drawBox(rng *rand.Rand, side, peak float64) {
	for j := range l.Biases {
		direction := l.matrix().Col(j)
		var atPoint, atCorner float64
		for i := range direction {
			direction[i] = rng.NormFloat64()
			atPoint += direction[i] * side * rng.Float64()
			atCorner += max(direction[i], 0) * side
		}
		scale := peak / (atCorner - atPoint)
		kernel.Affine(direction, direction, scale, 0)
		l.Biases[j] = -scale * atPoint
	}
}

// Network returns the function that the parameters stand for, with storage of its own.
func (s Shape) Network(parameters []float64) *Network {
	parameters = slices.Clone(parameters)
	n := &Network{Activation: s.Activation, Residual: s.Residual}
	for l := range s.Depth + 1 {
		n.Layers = append(n.Layers, s.layer(parameters, l))
	}
	if first := n.Layers[0]; s.Residual {
		kernel.Affine(first.Weights, first.Weights, 0.5, 0)
		for j := range first.Biases {
			first.Biases[j] += kernel.Sum(first.matrix().Col(j))
		}
	}
	return n
}

// Coordinates returns a copy of the points x as the first layer sees them.
func (s Shape) Coordinates(x linalg.Matrix) linalg.Matrix {
	x = x.Clone()
	if s.Residual {
		kernel.Affine(x.Data, x.Data, 0.5, 0.5)
	}
	return x
}
