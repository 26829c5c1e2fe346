package solve

import (
	"errors"
	"math"
	"testing"

	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

const (
	swing    = "x' = u; y' = v; u' = -L*x; v' = -L*y - 1; "
	restings = "; y = 0 at t = 0; u = 0 at t = 0; v = 0 at t = 0"
)

// Released level with its pivot, a pendulum pulls with three times its depth, and its period is 4K(1/√2).
func TestAConstraintOnVelocitiesHolds(t *testing.T) {
	const period = 7.416298709205488
	p := compile(t, file("x; y; u; v; L", swing+"x*u + y*v = 0", "x = 1 at t = 0"+restings, "[domain]; t = [0, 10]"), problem.Options{})
	result, state := mustSolve(t, p, solution.Settings{Tolerance: 1e-8}), make([]float64, 5)
	for time, x := range map[float64]float64{period / 4: 0, period / 2: -1, period: 1} {
		if result.Model.Derivatives(nil, 0, state, []float64{time}); !(math.Abs(state[0]-x)+math.Abs(state[4]+3*state[1]) < 1e-7) {
			t.Errorf("at %g the state is %v", time, state)
		}
	}
}

func TestInitialValuesThatMissAConstraintAreRefused(t *testing.T) {
	for _, start := range []string{"x = 1.001 at t = 0" + restings, "x = 1 at t = 0; y = 0 at t = 0; u = 1 at t = 0; v = 0 at t = 0"} {
		p := compile(t, file("x; y; u; v; L", swing+"x^2 + y^2 = 1", start, "[domain]; t = [0, 1]"), problem.Options{})
		if _, err := Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-6}); !errors.Is(err, problem.ErrNoSolution) {
			t.Errorf("%s: the error is %v", start, err)
		}
	}
}
