package train

import (
	"math"
	"slices"
)

// The constants of Adam (Kingma and Ba, 2014). The floor is TensorFlow's, in
// which the paper's experiments were made.
const (
	meanDecay   = 0.9
	squareDecay = 0.999
	adamFloor   = 1e-7
)

// Moments are the state of Adam: running means of the gradient and of its square.
type Moments struct {
	Rate, Steps  float64
	Mean, Square []float64
}

// NewAdam returns the state before the first step.
func NewAdam(size int, rate float64) *Moments {
	return &Moments{Rate: rate, Mean: make([]float64, size), Square: make([]float64, size)}
}

// Clone returns a copy that later steps leave as it is.
func (a *Moments) Clone() *Moments {
	return &Moments{a.Rate, a.Steps, slices.Clone(a.Mean), slices.Clone(a.Square)}
}

// Step moves the parameters downhill.
func (a *Moments) Step(parameters, gradient []float64) {
	// The mean of a dead neuron would decay into subnormal numbers, which are slow.
	const negligible = 1e-150
	a.Steps++
	rate := a.Rate * math.Sqrt(1-math.Pow(squareDecay, a.Steps)) / (1 - math.Pow(meanDecay, a.Steps))
	means, squares := a.Mean[:len(gradient)], a.Square[:len(gradient)]
	for i, g := range gradient {
		g += negligible
		means[i] = meanDecay*means[i] + (1-meanDecay)*g
		squares[i] = squareDecay*squares[i] + (1-squareDecay)*g*g
		parameters[i] -= rate * means[i] / (math.Sqrt(squares[i]) + adamFloor)
	}
}
