package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

func uniform(rng *rand.Rand, rows, cols int) linalg.Matrix {
	m := linalg.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = 2*rng.Float64() - 1
	}
	return m
}

func values(n int) jet.Batch { return jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: n} }

// play returns a tape's outputs, and the gradient of their product with dy.
func play(tape Tape, parameters []float64, dy linalg.Matrix) (y, gradient []float64) {
	b, outputs := values(dy.Rows), linalg.New(dy.Rows, dy.Cols)
	gradient = make([]float64, len(parameters))
	tape.Forward(b, parameters, outputs)
	tape.Backward(b, parameters, dy, gradient)
	return outputs.Data, gradient
}

func TestTapeDifferentiatesTheSavedNetwork(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, activation := range []Activation{ReLU, Tanh, Sigmoid} {
		for range 12 {
			s := Shape{1 + rng.IntN(3), 1 + rng.IntN(3), 1 + rng.IntN(6), 1 + rng.IntN(4), activation, rng.IntN(2) == 0}
			x, dy, parameters := uniform(rng, 13, s.Inputs), uniform(rng, 13, s.Outputs), uniform(rng, s.Size(), 1).Data
			if err := s.Network(parameters).Check(s.Inputs, s.Outputs); err != nil {
				t.Fatal(err)
			}
			saved := func(parameters []float64) []float64 {
				y := linalg.New(x.Rows, s.Outputs)
				s.Network(parameters).Eval(values(x.Rows), y, x)
				return y.Data
			}
			y, gradient := play(s.NewTape(x), parameters, dy)
			if !floats.EqualApprox(y, saved(parameters), 1e-13) {
				t.Errorf("%+v: the tape and the saved network differ", s)
			}
			loss := func(parameters []float64) float64 { return floats.Dot(saved(parameters), dy.Data) }
			if want := fd.Gradient(nil, loss, parameters, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(gradient, want, 1e-7) {
				t.Errorf("%+v: gradient %v, want %v", s, gradient, want)
			}
		}
	}
}

func TestKnotsGiveWhatEveryPointGives(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 200 {
		s := Shape{1, 1 + rng.IntN(4), 1 + rng.IntN(20), 1 + rng.IntN(8), ReLU, trial%2 == 0}
		x := uniform(rng, 1+rng.IntN(1+2*trial), 1)
		if trial%3 == 0 { // repeated points, some on the kinks that an MLP starts with at 0
			for i, v := range x.Data {
				x.Data[i] = math.Round(16*v) / 16
			}
		}
		slices.Sort(x.Data)
		parameters, dy := s.Start(rng, 1), uniform(rng, x.Rows, s.Outputs)
		dense := s.NewTape(x).(*kinkTape).atKnots
		y, gradient := play(s.NewTape(x), parameters, dy)
		wantY, wantGradient := play(&dense, parameters, dy)
		if !floats.EqualApprox(y, wantY, 1e-12) || !floats.EqualApprox(gradient, wantGradient, 1e-10) {
			t.Errorf("trial %d, %+v at %d points: the knots give another answer", trial, s, x.Rows)
		}
	}
}

func TestBoxNeuronsSwitchInsideTheBoxAndPeakOnIt(t *testing.T) {
	const side, peak = 1.5, 0.25
	l := Layer{Weights: make([]float64, 5*40), Biases: make([]float64, 40)}
	l.drawBox(rand.New(rand.NewPCG(3, 3)), side, peak)
	for j, bias := range l.Biases {
		lowest, highest := bias, bias
		for _, w := range l.matrix().Col(j) {
			lowest, highest = lowest+side*min(w, 0), highest+side*max(w, 0)
		}
		if lowest >= 0 || math.Abs(highest-peak) > 1e-13 {
			t.Errorf("neuron %d ranges from %g to %g", j, lowest, highest)
		}
	}
}
