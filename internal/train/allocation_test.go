//go:build !race

// The race detector empties sync.Pool at random, which makes products allocate.

package train

import "testing"

func TestAnEpochAllocatesNothingBeyondItsQR(t *testing.T) {
	for inputs := 1; inputs <= 2; inputs++ {
		for name, set := range methods(1) {
			trainer := NewTrainer(nil, 0, scatter(1, blockRows+100, inputs, ripple), set)
			gradient := make([]float64, len(trainer.state.Parameters))
			inQR := 0.0 // the closures of its parallel loops
			if o, ok := trainer.objective.(*blendLoss); ok && o.solver != nil {
				inQR = testing.AllocsPerRun(10, func() { o.solver.qr.Factor(nil, o.solver.whole) })
			}
			if n := testing.AllocsPerRun(10, func() { trainer.objective.evaluate(trainer.state.Parameters, 0, 0, gradient) }); n > inQR {
				t.Errorf("%s with %d inputs allocates %g times", name, inputs, n)
			}
		}
	}
}
