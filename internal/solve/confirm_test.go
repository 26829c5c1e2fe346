package solve

import (
	"math"
	"testing"

	"github.com/pounet/pounet/internal/problem"
)

// Each of these was once called done while wrong, or given up needlessly.
func TestProblemsThatHideTheirErrors(t *testing.T) {
	bell := func(z float64) float64 { return math.Exp(-z * z) }
	for _, c := range []struct {
		name, text string
		hard       bool
		tolerance  float64
		truth      exact
	}{
		{"a load between all points", file("u", "u'' = 2e6/sqrt(pi)*exp(-((x - 0.37)/1e-6)^2)", "u = 0.37 at x = 0; u = 0.63 at x = 1", unitLine),
			false, 1e-7, func(x []float64) float64 { return math.Abs(x[0] - 0.37) }},
		{"a kick between all points", file("u", "u' = 1 + 1e6/cosh((t - 0.61)/1e-6)^2", "u = 0 at t = 0", "[domain]; t = [0, 1]"),
			false, 1e-7, func(x []float64) float64 { return x[0] + 1 + math.Tanh((x[0]-0.61)/1e-6) }},
		{"a train of kicks", file("u", "u' = 1 + 1e5*sqrt(pi)*exp(-(1e5*cos(pi*t))^2)", "u = 0 at t = 0", "[domain]; t = [0, 7]"),
			false, 1e-6, func(x []float64) float64 { return x[0] + math.Round(x[0]) }},
		{"a speck of a source in a plate", file("u", "lap(u) = 4e8*exp(-1e8*s)", "u = x + log(s) on boundary", unitSquare+"; [define]; s = '(x - 0.37)^2 + (y - 0.58)^2'"),
			false, 1e-4, func(x []float64) float64 { return x[0] + 2*math.Log(math.Hypot(x[0]-0.37, x[1]-0.58)) }},
		{"a start between all points", file("u", "u_t = u_xx", "u = x + 1e3*exp(-((x - 0.47)/1e-4)^2) at t = 0; u = x on boundary", "[domain]; x = [0, 1]; t = [0, 1e-3]"),
			false, 1e-3, func(x []float64) float64 {
				width := math.Sqrt(1e-8 + 4*x[1])
				return x[0] + 0.1/width*bell((x[0]-0.47)/width)
			}},
		{"a nearly insulated rod", file("u", "-u'' + 1e-6*u = -diff(w, x, 2) + 1e-6*w", "u' = w' on boundary", unitLine+"; [define]; w = 'x + 1e-3*tanh(20*(x - 0.4))'"),
			false, 1e-3, func(x []float64) float64 { return x[0] + 1e-3*math.Tanh(20*(x[0]-0.4)) }},
		{"a ripple on a large offset", file("u", "u_t + u_x = 0", "u = 1e6 + exp(6*cos(x) - 6) at t = 0", "periodic = ['x']; [domain]; x = [0, '2*pi']; t = [0, 10]"),
			false, 1e-4, func(x []float64) float64 { return 1e6 + math.Exp(6*math.Cos(x[0]-x[1])-6) }},
		{"a slow start on an offset", file("u", "u' = 8*(u - 80)*(81 - u)", "u = 80 + 1/(1 + exp(5)) at t = 0", "[domain]; t = [0, 1]"),
			false, 1e-4, func(x []float64) float64 { return 80 + 1/(1+math.Exp(5-8*x[0])) }},
		{"a start that varies by little more than round-off", file("u", "u' = 8*t^7*u^2", "u = 0.5 at t = 0", "[domain]; t = [0, 1]"),
			false, 1e-9, func(x []float64) float64 { return 1 / (2 - math.Pow(x[0], 8)) }},
		{"hard ends are no initial values", file("u", "u'' + u^3 = -w + w^3", "u = w on boundary", unitLine+"; [define]; w = 'sin(x)'"),
			true, 1e-8, func(x []float64) float64 { return math.Sin(x[0]) }},
		{"a growing mode is no second solution", file("u", "u_t = 0.015*u_xx + 15*u + w_t - 0.015*w_xx - 15*w", "u = w at t = 0; u = w on boundary", unitStrip+"; [define]; w = 'sin(3*x + 2*t)'"),
			false, 1e-2, func(x []float64) float64 { return math.Sin(3*x[0] + 2*x[1]) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			keepsPromise(t, compile(t, c.text, problem.Options{Hard: c.hard}), c.tolerance, c.truth)
		})
	}
}

func TestAnIntegralCountsAPeakBetweenAllPoints(t *testing.T) {
	p := compile(t, file("u", "u'' = 0", "u = x on boundary", unitLine+"; [outputs]; total = 'integral(u*(1 + 1e6/sqrt(pi)*exp(-((x - 0.3)/1e-6)^2)))'"), problem.Options{})
	if got := mustSolve(t, p, Settings{Tolerance: 1e-8}).Numbers[0]; math.Abs(got-0.8) > 1e-8 {
		t.Errorf("the integral is %.10g, not 0.8", got)
	}
}
