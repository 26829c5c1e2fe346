package train

import (
	"context"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/linalg"
)

// valley is Rosenbrock's function as two rows, with its minimum at (1, 1).
type valley struct{ x float64 }

func (v *valley) Residuals(p []float64) []float64 {
	v.x = p[0]
	return []float64{10 * (p[0]*p[0] - p[1]), 1 - p[0]}
}

func (v *valley) Jacobian() linalg.Matrix { return linalg.View(2, 2, []float64{-20 * v.x, 1, 10, 0}) }

// twins is the one row p₀ + p₁ = 3, which leaves a direction free.
type twins struct{}

func (twins) Residuals(p []float64) []float64 { return []float64{3 - p[0] - p[1]} }
func (twins) Jacobian() linalg.Matrix         { return linalg.View(1, 2, []float64{1, 1}) }

func TestGaussNewtonFindsTheMinimum(t *testing.T) {
	for name, c := range map[string]struct {
		solver GaussNewton
		want   []float64
	}{
		"valley":   {GaussNewton{Rows: new(valley), Parameters: []float64{-1.2, 1}}, []float64{1, 1}},
		"singular": {GaussNewton{Rows: twins{}, Parameters: []float64{0, 0}}, []float64{1.5, 1.5}},
		"ridge":    {GaussNewton{Rows: twins{}, Parameters: []float64{5, 0}, Ridge: []float64{1, 0.5}}, []float64{0.75, 1.5}},
	} {
		if c.solver.Minimise(Run{Context: t.Context()}, 50, 1e-12); !floats.EqualApprox(c.solver.Parameters, c.want, 1e-7) {
			t.Errorf("%s: got %v, want %v", name, c.solver.Parameters, c.want)
		}
	}
}

func TestGaussNewtonStopsWithItsRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	solver := GaussNewton{Rows: twins{}, Parameters: []float64{0, 0}}
	if solver.Minimise(Run{Context: ctx}, 50, 0); solver.Parameters[0] != 0 {
		t.Errorf("it went on to %v", solver.Parameters)
	}
}
