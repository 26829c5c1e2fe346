package solve

import (
	"context"
	"math"
	"testing"

	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// solveUpTo stops a solve in time as one of its passes starts, counted from 1.
func solveUpTo(t *testing.T, pass int, text string, tolerance float64) (solution.Result, error) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	run, started, done := newRun(ctx, 1), 1, 0
	run.Report = func(now train.Progress) {
		if now.Phase != "stepping" {
			return
		}
		if now.Done < done {
			started++
		}
		if done = now.Done; started == pass {
			stop()
		}
	}
	return Solve(run, compile(t, text, problem.Options{}), solution.Settings{Tolerance: tolerance})
}

// An error can blow up too, so that one pass is no evidence.
func TestOnePassThatBlowsUpIsNoVerdict(t *testing.T) {
	result, err := solveUpTo(t, 2, file("u", "u' = u^2", "u = 1 at t = 0", "[domain]; t = [0, 2]"), 1e-6)
	if err != nil || result.Error < 1 {
		t.Errorf("the estimate is %g, and the error %v", result.Error, err)
	}
}

// The infection starts just after t = 0, so that no cells are laid ahead of its front, and ever tighter passes are needed.
// A tensor mesh cannot hold the round patch at the fourth pass's goal, and a free mesh starts again.
func TestWhatAnAbandonedSpaceFoundIsKept(t *testing.T) {
	epidemic := file("S; I", "S_t = 0.001*lap(S) - 3*tanh(50*t)*S*I; I_t = 0.001*lap(I) + 3*tanh(50*t)*S*I - I",
		"S = 1 at t = 0; I = if(x^2 + y^2 < 0.01, 0.1, 0) at t = 0; S_n = 0 on boundary; I_n = 0 on boundary", unitSquare+"; t = [0, 10]")
	result, err := solveUpTo(t, 4, epidemic, 1e-3)
	if err != nil {
		t.Fatal(err)
	}
	if end := result.Model.Domain.Ranges[2].High; end != 10 || !(result.Error < 0.5) || !result.OutOfTime {
		t.Errorf("it ends at %g with the estimate %g, and out of time is %v", end, result.Error, result.OutOfTime)
	}
}

// The fastest waves limit these steps. If an iteration leaves them growing, they pass for detail, and the waves multiply without end.
func TestAnIterationLeavesNoNoiseInTheHighestWaves(t *testing.T) {
	const tolerance = 1e-6
	p := compile(t, file("c", "c_t - y*c_x + x*c_y = 0", "c = exp(-30*((x - 0.4)^2 + y^2)) at t = 0",
		"periodic = ['x', 'y']; [domain]; x = [-1.5, 1.5]; y = [-1.5, 1.5]; t = [0, 6]"), problem.Options{})
	result := mustSolve(t, p, solution.Settings{Tolerance: tolerance, Memory: 300 << 20})
	got := trueError(p, result, func(x []float64) float64 {
		return math.Exp(-30 * (math.Pow(x[0]-0.4*math.Cos(x[2]), 2) + math.Pow(x[1]-0.4*math.Sin(x[2]), 2)))
	})
	if !(got <= tolerance && result.Error <= tolerance) {
		t.Errorf("the estimate is %.2g, and the true error %.2g", result.Error, got)
	}
}

// An error ahead of these fronts grows by e⁴⁰ or e²⁵. The truth is Ablowitz and Zeppetella's wave.
func TestAFrontInvadesAnUnstableState(t *testing.T) {
	const wave = "1/(1 + exp(x/sqrt(6) - 5*t/6))^2"
	for domain, equation := range map[string]string{
		"x = [-20, 120]; t = [0, 40]":            "u_t = u_xx + u*(1 - u)",
		"x = [-20, 80]; y = [0, 5]; t = [0, 25]": "u_t = lap(u) + u*(1 - u)",
	} {
		p := compile(t, file("u", equation, "u = "+wave+" at t = 0; u = "+wave+" on boundary", "[domain]; "+domain), problem.Options{})
		result := keepsPromise(t, p, 1e-4, func(x []float64) float64 { return math.Pow(1+math.Exp(x[0]/math.Sqrt(6)-5*x[len(x)-1]/6), -2) })
		if result.Rounds > 3 {
			t.Errorf("%s takes %d passes", domain, result.Rounds)
		}
	}
}

func TestAFieldThatOnlyAnIntegralRevivesIsFollowed(t *testing.T) {
	const start, dying = "u = 2 + cos(pi*x) at t = 0; u_x = 0 on boundary", "u_t = 0.01*u_xx - 120*u + "
	p := compile(t, file("u", dying+"if(t < 0.5, 0, 240)*integral(u)", start, unitStrip), problem.Options{})
	truth := func(x []float64) float64 {
		return 2*math.Exp(-120*min(x[1], 1-x[1])) + math.Cos(math.Pi*x[0])*math.Exp(-(120+0.01*math.Pi*math.Pi)*x[1])
	}
	keepsPromise(t, p, 1e-6, truth)
	// Written so, it is recalled at each point, as a delay is.
	p = compile(t, file("u", dying+"if(t < 0.5, 0, 240)*integral(u(s, t), s, 0, 1)", start, unitStrip), problem.Options{})
	keepsPromise(t, p, 1e-4, truth)
}

func TestCollocationDoubtsAFieldThatItHasLost(t *testing.T) {
	const tolerance = 1e-4
	for equation, isLost := range map[string]bool{"u_t = 0.01*u_xx + 160*(2*t - 1)*u": true, "u_t = 4*u_xx + 10*u": false, "u_t = 0.01*u_xx - 40*u": false} {
		p := compile(t, file("u", equation, "u = sin(pi*x) at t = 0; u = 0 on boundary", unitStrip), problem.Options{AtOnce: true})
		if result := mustSolve(t, p, solution.Settings{Tolerance: tolerance}); result.Error > 0.1 != isLost || !isLost && result.Error > tolerance {
			t.Errorf("%s has the estimate %.2g", equation, result.Error)
		}
	}
}
