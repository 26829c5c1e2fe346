package solve

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

func span(end float64) string { return fmt.Sprintf("[domain]; t = [0, %v]", end) }

// stepsKeepPromise also checks which method did.
func stepsKeepPromise(t *testing.T, p *problem.Problem, method string, tolerance float64, truth exact) solution.Result {
	t.Helper()
	result := keepsPromise(t, p, tolerance, truth)
	if !strings.HasSuffix(result.Method, method) {
		t.Errorf("the method is %q, not %q", result.Method, method)
	}
	return result
}

func TestOrdinaryEquations(t *testing.T) {
	for _, c := range []struct {
		name, text string
		tolerance  float64
		truth      exact
	}{
		{"stiff", file("u", "u' = -1e9*(u - cos(t)) - sin(t)", "u = 1 at t = 0", span(10)), 1e-10, func(x []float64) float64 { return math.Cos(x[0]) }},
		{"five hundred periods", file("u", "u'' = -u", "u = 1 at t = 0; u' = 0 at t = 0", span(3200)), 1e-9, func(x []float64) float64 { return math.Cos(x[0]) }},
		{"down thirty decades and back", file("u", "u' = 280*(2*t - 1)*u", "u = 1 at t = 0", span(1)), 1e-8, func(x []float64) float64 { return math.Exp(280 * x[0] * (x[0] - 1)) }},
		{"a tiny unstable mode", file("u", "u' = 100*u*(1 - u)", "u = 1e-30 at t = 0", span(1)), 1e-7, func(x []float64) float64 { return 1 / (1 + 1e30*math.Exp(-100*x[0])) }},
		{"a tiny oscillation that grows", file("u; v", "u' = g*(u - 1) - 60*v; v' = g*v + 60*(u - 1)", "u = 1 + 1e-9 at t = 0; v = 0 at t = 0", span(25)+"; [define]; g = '1 - (u - 1)^2 - v^2'"), 1e-3,
			func(x []float64) float64 { return 1 + math.Cos(60*x[0])/math.Sqrt(1+1e18*math.Exp(-2*x[0])) }},
		{"a tank that runs dry", file("u", "u' = -sqrt(u)", "u = 1 at t = 0", span(5)), 1e-8, func(x []float64) float64 { return math.Pow(max(0, 1-x[0]/2), 2) }},
		{"a pulse whose tails are round-off", file("u", "u' = 500*(tanh(8e3*(t - 7) + 4) - tanh(8e3*(t - 7) - 4))", "u = 0 at t = 0", span(60)), 1e-6,
			func(x []float64) float64 { return min(1, max(0, 0.5+1e3*(x[0]-7))) }},
		{"a removable pole", file("u", "u' = exp(-u)*(exp(u) - 1)/(1 - exp(-u))", "u = -1 at t = 0", span(2)), 1e-8, func(x []float64) float64 { return x[0] - 1 }},
		{"a constraint with no start", file("u; v", "u' = -v; v^3 + v = u^3 + u", "u = 2 at t = 0", span(3)), 1e-9, func(x []float64) float64 { return 2 * math.Exp(-x[0]) }},
		{"a switch in time", file("u", "u' = if(1 < t < 1.000001, 1e6, 0)", "u = 0 at t = 0", span(3)), 1e-8, func(x []float64) float64 { return min(1, max(0, 1e6*(x[0]-1))) }},
		{"a thermostat that slides, and then falls behind", file("u", "u' = if(u < 1, 2, 0) - u - max(0, t - 2)", "u = 0 at t = 0", span(5)), 1e-9, func(x []float64) float64 {
			if t := x[0]; t > 3 {
				return 5 - t - math.Exp(3-t)
			}
			return min(1, -2*math.Expm1(-x[0]))
		}},
		{"a contact", file("u", "u'' = if(u < 0, -1e4*u, 0)", "u = 1 at t = 0; u' = -1 at t = 0", span(2)), 1e-9, func(x []float64) float64 {
			if after := x[0] - 1; after > 0 && after < math.Pi/100 {
				return -math.Sin(100*after) / 100
			}
			return max(1-x[0], x[0]-1-math.Pi/100)
		}},
		{"latent heat in a band far below the tolerance", file("u", "(1 + 1e4/sqrt(pi)*exp(-((u - 1)/1e-4)^2))*u' = 1", "u = 0 at t = 0", span(3)), 1e-2,
			func(x []float64) float64 { return min(x[0], max(1, x[0]-1)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			stepsKeepPromise(t, compile(t, c.text, problem.Options{}), "Radau steps", c.tolerance, c.truth)
		})
	}
}

func TestADiodeDoesNotHideBehindAnOldJacobian(t *testing.T) {
	p := compile(t, file("v", "1e-4*v' = 1e-9*(exp((5*sin(100*pi*t) - v)/0.05) - 1) - v/1000", "v = 0 at t = 0", span(0.1)), problem.Options{})
	for _, tolerance := range []float64{1e-3, 1e-4, 1e-6} {
		// A pass that skips a peak of the current disagrees with the next, and more must follow.
		if result := mustSolve(t, p, solution.Settings{Tolerance: tolerance}); result.Rounds > 2 {
			t.Errorf("at %g it took %d passes", tolerance, result.Rounds)
		}
	}
}

func TestAThousandOrdinaryEquations(t *testing.T) {
	const n = 1000
	var unknowns, equations, conditions []string
	for i := 1; i <= n; i++ {
		unknowns, conditions = append(unknowns, fmt.Sprint("u", i)), append(conditions, fmt.Sprintf("u%d = sin(%[1]d*pi/%d) at t = 0", i, n+1))
		equations = append(equations, fmt.Sprintf("u%d' = 1e5*(u%d - 2*u%[1]d + u%[3]d)", i, i-1, i+1))
	}
	text := file(strings.Join(unknowns, "; "), strings.Join(equations, "; "), strings.Join(conditions, "; "), span(2)+fmt.Sprintf("; [define]; u0 = 0; u%d = 0", n+1))
	stepsKeepPromise(t, compile(t, text, problem.Options{}), "Radau steps", 1e-7, func(x []float64) float64 {
		return sin(math.Pi/(n+1)) * math.Exp(-4e5*math.Pow(sin(math.Pi/(2*n+2)), 2)*x[0])
	})
}

// quenched is the solution of u_t = u_xx on the unit line, from u = 1, with u = 0 at the ends.
func quenched(x, t float64) float64 {
	u := 1.0
	for k := range 12 {
		u -= float64(1-k%2*2) * (math.Erfc((float64(k)+x)/math.Sqrt(4*t)) + math.Erfc((float64(k+1)-x)/math.Sqrt(4*t)))
	}
	return u
}

func TestFieldsInTime(t *testing.T) {
	const waves, line, tensor, mesh, tau = "sines and cosines", "a line of cells", "a tensor mesh", "Galerkin's method", "the tau method"
	const like, ring = "u = w at t = 0; u = w on boundary", "periodic = ['x']; [domain]; x = [0, '2*pi']; "
	plucked := func(z float64) float64 { return max(min(z/0.3, (1-z)/0.7), -(1+z)/0.7) }
	sech := func(z float64) float64 { return 1 / math.Cosh(z) }
	for _, c := range []struct {
		name, text, method string
		tolerance          float64
		truth              exact
	}{
		{"dispersion", file("u", "u_t + u_xxx = 0", "u = sin(x) + cos(2*x) at t = 0", ring+"t = [0, 5]"), waves, 1e-9,
			func(x []float64) float64 { return sin(x[0]+x[1]) + math.Cos(2*x[0]+8*x[1]) }},
		{"a pressure finds its own start", file("p; u; v", "u_t + u*u_x + v*u_y + p_x = lap(u)/10; v_t + u*v_x + v*v_y + p_y = lap(v)/10; u_x + v_y = 0",
			"u = sin(x)*cos(y) at t = 0; v = -cos(x)*sin(y) at t = 0; p = exp(-0.4*t)/2 at x = 0, y = 0", "periodic = ['x', 'y']; [domain]; x = [0, '2*pi']; y = [0, '2*pi']; t = [0, 2]"),
			waves, 1e-7, func(x []float64) float64 { return (math.Cos(2*x[0]) + math.Cos(2*x[1])) / 4 * math.Exp(-0.4*x[2]) }},
		{"a clashing start", file("u", "u_t = u_xx", "u = 1 at t = 0; u = 0 on boundary", "[domain]; x = [0, 1]; t = [0, 0.3]"), line, 1e-6,
			func(x []float64) float64 { return quenched(x[0], x[1]) }},
		{"and in the plane", file("u", "u_t = lap(u)", "u = 1 at t = 0; u = 0 on boundary", unitSquare+"; t = [0, 0.1]"), tensor, 1e-4,
			func(x []float64) float64 { return quenched(x[0], x[2]) * quenched(x[1], x[2]) }},
		{"three hundred periods", file("u", "u_tt = u_xx", "u = sin(pi*x) at t = 0; u_t = 0 at t = 0; u = 0 on boundary", "[domain]; x = [0, 1]; t = [0, 600]"), line, 1e-7,
			func(x []float64) float64 { return sin(math.Pi*x[0]) * math.Cos(math.Pi*x[1]) }},
		{"a plucked string", file("u", "u_tt = u_xx", "u = min(x/0.3, (1 - x)/0.7) at t = 0; u_t = 0 at t = 0; u = 0 on boundary", "[domain]; x = [0, 1]; t = [0, 0.25]"), line, 1e-3,
			func(x []float64) float64 { return (plucked(x[0]-x[1]) + plucked(x[0]+x[1])) / 2 }},
		{"a disc", file("u", "u_t = lap(u)", like, unitDisc+"; t = [0, 0.2]; [define]; w = 'exp(-(x^2 + y^2)/(4*t + 0.3))/(4*t + 0.3)'"), mesh, 1e-4,
			func(x []float64) float64 { return math.Exp(-(x[0]*x[0]+x[1]*x[1])/(4*x[2]+0.3)) / (4*x[2] + 0.3) }},
		{"a front in a porous medium", file("u", "u_t = diff(u*u_x, x)", like, "[domain]; x = [-1, 1.5]; t = [0, 0.6]; [define]; w = 'max(0, 2*(2*t - x))'"), line, 1e-3,
			func(x []float64) float64 { return max(0, 2*(2*x[1]-x[0])) }},
		{"conditions that take turns", file("u", "u_t = u_xx", "u = x^2 at t = 0; u = 2*t at x = 0; u = 1 + 2*t at x = 1 where t < 0.4; u_x = 2 at x = 1 where t > 0.4", unitStrip), line, 1e-8,
			func(x []float64) float64 { return x[0]*x[0] + 2*x[1] }},
		{"a gate beside a start with a jump", file("w; u", "w_t = u; u_t = u_xx", "w = 0 at t = 0; u = if(x < 0, 1, 0) at t = 0; u_x = 0 on boundary", "[domain]; x = [-3, 3]; t = [0, 0.1]"), line, 1e-5,
			func(x []float64) float64 {
				z := x[0] / math.Sqrt(4*x[1])
				return x[1] * ((0.5+z*z)*math.Erfc(z) - z*math.Exp(-z*z)/math.SqrtPi - 2*min(z, 0)*z)
			}},
		{"a hyperbolic system", file("p; v", "v_t + p_x = 0; p_t + v_x = 0", "p = cos(pi*x) at t = 0; v = 0 at t = 0; v = 0 on boundary", "[domain]; x = [0, 1]; t = [0, 20]"), tau, 1e-7,
			func(x []float64) float64 { return math.Cos(math.Pi*x[0]) * math.Cos(math.Pi*x[1]) }},
		{"a soliton between walls", file("u", "u_t + 6*u*u_x + u_xxx = 0", like+"; u_x = w_x at x = 8", "[domain]; x = [-8, 8]; t = [0, 1]; [define]; w = '2/cosh(x + 2 - 4*t)^2'"), tau, 1e-5,
			func(x []float64) float64 { return 2 * math.Pow(sech(x[0]+2-4*x[1]), 2) }},
		{"a mixed derivative", file("u", "u_t + u_x + u*u_x = diff(u_xx, t)", like, "[domain]; x = [-20, 30]; t = [0, 5]; [define]; w = '3/cosh((x - 2*t)/sqrt(8))^2'"), tau, 1e-6,
			func(x []float64) float64 { return 3 * math.Pow(sech((x[0]-2*x[1])/math.Sqrt(8)), 2) }},
		{"two sweeps", file("u", "u' = -k*u", "u = a at t = 0", "sweep = ['a', 'k']; [domain]; k = [0.1, 3]; t = [0, 2]; a = [1, 2]"), "the sweeps", 1e-7,
			func(x []float64) float64 { return x[2] * math.Exp(-x[0]*x[1]) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			stepsKeepPromise(t, compile(t, c.text, problem.Options{}), c.method, c.tolerance, c.truth)
		})
	}
}

func TestLatentHeatIsConserved(t *testing.T) {
	// Once all has melted, the mean is the start, plus the heat that came in, less the latent heat of 1.
	for _, capacity := range []string{"if(abs(u) < 0.01, 50, 0)", "50/sqrt(pi)*exp(-(50*u)^2)"} {
		text := file("u", "(1 + "+capacity+")*u_t = 20*u_xx", "u = -0.5 at t = 0; 20*u_x = 2 at x = 1; u_x = 0 at x = 0", unitStrip+"; [outputs]; mean = 'integral(u, at t = 1)'")
		if result := mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-2}); !(math.Abs(result.Numbers[0]-0.5) < 5e-3 && result.Error <= 1e-2) {
			t.Errorf("with %s the mean is %g, not 0.5, and the estimate %.2g", capacity, result.Numbers[0], result.Error)
		}
	}
}

func TestANegativeDiffusivityIsRefused(t *testing.T) {
	p := compile(t, file("u", "u_t = diff(u*u_x, x) - 80", "u = x + 0.1 at t = 0; u = x + 0.1 - 80*t on boundary", "[domain]; x = [0, 1]; t = [0, 0.01]"), problem.Options{})
	if _, err := Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-2}); !errors.Is(err, problem.ErrNoSolution) || !strings.Contains(err.Error(), "negative") {
		t.Errorf("the error is %v", err)
	}
}

func TestHardConstraintsHoldInTime(t *testing.T) {
	const front = "0.5 - tanh(10*(x - 0.2 - t/2))"
	truth := func(x []float64) float64 { return 0.5 - math.Tanh(10*(x[0]-0.2-x[1]/2)) }
	p := compile(t, file("u", "u_t + u*u_x = u_xx/20", "u = w at t = 0; u = w on boundary", unitStrip+"; [define]; w = '"+front+"'"), problem.Options{Hard: true})
	result, got := stepsKeepPromise(t, p, "a line of cells", 1e-3, truth), []float64{0}
	for _, at := range [][]float64{{0, 0.37}, {1, 0.9}, {0.23, 0}} {
		if result.Model.Derivatives(nil, 0, got, at); math.Abs(got[0]-truth(at)) > 1e-14 {
			t.Errorf("at %v a condition is missed by %.2g", at, got[0]-truth(at))
		}
	}
}

// readings returns the options that give a problem 80 observations of u, with some noise.
func readings(noise float64, truth func(t float64) float64, x ...float64) problem.Options {
	random := rand.New(rand.NewPCG(1, 2))
	columns := []problem.Column{{Name: "t"}, {Name: "u"}, {Name: "x", Values: slices.Repeat(x, 80)}}
	for i := range 80 {
		at := float64(i+1) / 4
		columns[0].Values, columns[1].Values = append(columns[0].Values, at), append(columns[1].Values, truth(at)+noise*random.NormFloat64())
	}
	return problem.Options{ReadData: func(string) ([]problem.Column, error) { return columns[:2+len(x)], nil }}
}

func TestParametersFromAPoorStart(t *testing.T) {
	const observed = "data = ['readings']; [domain]; t = [0, 20]; "
	for _, c := range []struct {
		name, text string
		options    problem.Options
		want       []float64
	}{
		{"a wrong period", file("u", "u'' + c*u' + k*u = 0", "u = 1 at t = 0; u' = -0.1 at t = 0", observed+"[parameters]; c = 1; k = 1"),
			readings(0, func(t float64) float64 { return math.Exp(-t/10) * math.Cos(3*t) }), []float64{0.2, 9.01}},
		{"a wrong sign, and a start to find", file("u", "u' = k*u", "u = a at t = 0", observed+"[parameters]; k = 0.2; a = 0"),
			readings(0, func(t float64) float64 { return 2 * math.Exp(-0.3*t) }), []float64{-0.3, 2}},
		{"the time of a switch", file("u", "u' = if(t > s, q, 0) - u/2", "u = 0 at t = 0", observed+"[parameters]; s = 6; q = 30"),
			readings(0, func(t float64) float64 { return max(0, -2*math.Expm1((3.3-t)/2)) }), []float64{3.3, 1}},
		{"a diffusivity", file("u", "u_t = D*u_xx", "u = 1 at t = 0; u = 0 on boundary", observed+"x = [0, 1]; [parameters]; D = 1"),
			readings(0, func(t float64) float64 { return quenched(0.3, t/100) }, 0.3), []float64{0.01}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			result := mustSolve(t, compile(t, c.text, c.options), solution.Settings{Tolerance: 1e-6})
			for k, want := range c.want {
				if !(math.Abs(result.Parameters[k]/want-1) <= 1e-6 && result.Error <= 1e-6) || result.TimeSteps == 0 {
					t.Errorf("the parameters are %v, not %v, with an estimate of %.2g, by %s", result.Parameters, c.want, result.Error, result.Method)
				}
			}
		})
	}
}

func TestNoiseGivesTheStandardErrorOfTheory(t *testing.T) {
	const noise = 0.01
	p := compile(t, file("u", "u' = k", "u = 0 at t = 0", "data = ['readings']; [domain]; t = [0, 20]; [parameters]; k = 1"), readings(noise, func(t float64) float64 { return t / 20 }))
	result, want := mustSolve(t, p, solution.Settings{Tolerance: 1e-6}), noise/math.Sqrt(80*81*161/6.0/16)
	if got := result.StandardErrors[0]; math.Abs(got/want-1) > 0.25 || math.Abs(result.Parameters[0]-0.05) > 3*want || result.Contradicted {
		t.Errorf("k is %g with a standard error of %.2g, not %.2g", result.Parameters[0], got, want)
	}
}

func TestParametersThatDataCannotGive(t *testing.T) {
	const observed = "data = ['readings']; [domain]; t = [0, 20]; [parameters]; k = 0.2"
	twins := compile(t, file("u", "u' = -k*b*u", "u = 1 at t = 0", observed+"; b = 1"), readings(0, func(t float64) float64 { return math.Exp(-0.3 * t) }))
	if result := mustSolve(t, twins, solution.Settings{Tolerance: 1e-6}); !math.IsInf(result.StandardErrors[0], 1) || result.Error < 1 {
		t.Errorf("of a product, the factors have the standard errors %v", result.StandardErrors)
	}
	wrong := compile(t, file("u", "u' = -k*u", "u = 1 at t = 0", observed), readings(0, func(t float64) float64 { return 1 / (1 + t) }))
	if result := mustSolve(t, wrong, solution.Settings{Tolerance: 1e-2}); !result.Contradicted || result.Error <= 1e-2 {
		t.Errorf("a wrong law has an estimate of %.2g", result.Error)
	}
}

func TestAChannelFlowSurvivesChangesOfMesh(t *testing.T) {
	// Stokes' layer over a wall that swings, in a stream that swings too.
	const profile = "exp(-4*y)*cos(8*t - 4*y)"
	text := file("u; v; p", "u_t + u*u_x + v*u_y + p_x = lap(u)/4; v_t + u*v_x + v*v_y + p_y = lap(v)/4; u_x + v_y = 0",
		"u = w at t = 0; v = 0 at t = 0; u = w on boundary; v = 0 on boundary; p = 0 at x = 0, y = 0", unitSquare+"; t = [0, 0.5]; [define]; w = '"+profile+" + sin(8*t)'")
	stepsKeepPromise(t, compile(t, text, problem.Options{}), "Galerkin's method", 1e-2, func(x []float64) float64 {
		return math.Exp(-4*x[1])*math.Cos(8*x[2]-4*x[1]) + sin(8*x[2])
	})
}

func TestTheModelGrowsNoFasterThanTheSpan(t *testing.T) {
	size := func(end int) float64 {
		text := file("u", "u_t + u_x = 0", "u = exp(sin(x)) at t = 0", fmt.Sprintf("periodic = ['x']; [domain]; x = [0, '2*pi']; t = [0, %d]", end))
		return float64(mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-5}).Model.Fields[0].Node.Size())
	}
	if ratio := size(400) / size(40); ratio > 13 {
		t.Errorf("ten times the span takes %.1f times the coefficients", ratio)
	}
}

// Each has a Jacobian of zero somewhere, so that Newton's method leaves the unknown as it is.
func TestASingularJacobianHidesNoResidual(t *testing.T) {
	for _, equation := range []string{"y*y' = 1", "y'^3 = t", "if(t < 1, 1, 0)*y' = 1"} {
		p := compile(t, file("y", equation, "y = 0 at t = 0", span(2)), problem.Options{})
		result, err := Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-4})
		if err == nil && result.Error <= 1e-4 {
			t.Errorf("%s has an estimate of %.2g", equation, result.Error)
		}
	}
}

func TestALimitLeavesTheWholeSpanAtALooserGoal(t *testing.T) {
	p := compile(t, steepening, problem.Options{})
	result, truth := mustSolve(t, p, solution.Settings{Tolerance: 1e-11, Memory: 2 << 20}), mustSolve(t, p, solution.Settings{Tolerance: 1e-9}).Model
	got := trueError(p, result, func(x []float64) float64 {
		u := []float64{0}
		truth.Derivatives(nil, 0, u, x)
		return u[0]
	})
	if !result.OutOfMemory || result.Model.Domain.Ranges[1] != truth.Domain.Ranges[1] || !(got < result.Error && result.Error < 1e-3) {
		t.Errorf("over %v the estimate is %.2g, and the error %.2g", result.Model.Domain.Ranges[1], result.Error, got)
	}
}

func TestKinksThatNothingSmoothsAreKept(t *testing.T) {
	kink := func(x []float64) float64 { return math.Abs(x[0]-0.3) * math.Exp(-x[len(x)-1]) }
	line := unitLine + "; t = [0, 2]"
	for text, truth := range map[string]exact{
		file("u; w", "u = abs(w); w'' = 0", "w = x - 0.5 on boundary", unitLine):                  func(x []float64) float64 { return math.Abs(x[0] - 0.5) },
		file("u", "u_t = abs(u)", "u = x - 0.5 at t = 0", line):                                   func(x []float64) float64 { return (x[0] - 0.5) * math.Exp(math.Copysign(x[1], x[0]-0.5)) },
		file("u", "u_t = -u", "u = abs(x - 0.3) at t = 0", line):                                  kink,
		file("u", "u_t = 1e-12*u_xx - u", "u = abs(x - 0.3) at t = 0; u_x = 0 on boundary", line): kink,
		file("u", "u_t + (x - 0.3)*u_x = 0", "u = abs(x - 0.3) at t = 0", line):                   kink,
		file("u", "u_tt = u", "u = abs(x - 0.3) at t = 0; u_t = -abs(x - 0.3) at t = 0", line):    kink,
		file("s; c", "s_t = -s; c_t = c_xx + s", "s = if(x < 0.3, 1, 0) at t = 0; c = 0 at t = 0; c = 0 on boundary", line): func(x []float64) float64 {
			return max(0, math.Copysign(math.Exp(-x[1]), 0.3-x[0]))
		},
	} {
		keepsPromise(t, compile(t, text, problem.Options{}), 1e-3, truth)
	}
}

// The mode that grows is not in the solution, but round-off puts it there.
func TestTheEstimateSeesWhatRoundOffSetsOff(t *testing.T) {
	for end := 30.0; end < 43; end++ {
		p := compile(t, file("y", "y'' = y", "y = 1 at t = 0; y' = -1 at t = 0", span(end)), problem.Options{})
		result := mustSolve(t, p, solution.Settings{Tolerance: 1e-2})
		if got := trueError(p, result, func(x []float64) float64 { return math.Exp(-x[0]) }); result.Error < min(got, 1)/3 || result.Rounds > 30 {
			t.Errorf("up to %g, %d passes give an estimate of %.2g for an error of %.2g", end, result.Rounds, result.Error, got)
		}
	}
}

func TestWhatObservationsLeaveOpenIsDoubted(t *testing.T) {
	observe := func(first float64, places ...float64) problem.Options {
		columns := []problem.Column{{Name: "x"}, {Name: "t"}, {Name: "u"}}
		for i := range 20 * len(places) {
			x, at := places[i/20], first+(0.1-first)*float64(i%20)/19
			for k, v := range []float64{x, at, sin(math.Pi*x) * math.Exp(-math.Pi*math.Pi*at)} {
				columns[k].Values = append(columns[k].Values, v)
			}
		}
		return problem.Options{ReadData: func(string) ([]problem.Column, error) { return columns, nil }}
	}
	const rod = "[domain]; x = [0, 1]; t = [0, 0.1]"
	places := []float64{0.03, 0.11, 0.2, 0.27, 0.38, 0.46, 0.55, 0.61, 0.72, 0.83, 0.9, 0.96}
	observed := "data = ['readings.csv']\n" + file("u", "u_t = u_xx", "u = 0 on boundary", rod)
	for name, c := range map[string]struct {
		p    *problem.Problem
		note string
	}{
		"from the start": {compile(t, observed, observe(0, places...)), ""},
		"late":           {compile(t, observed, observe(0.05, places...)), "start at t = 0.05"},
		"backward": {
			compile(t, file("u", "u_t = k*u_xx", "u = sin(pi*x) at t = 0; u = 0 on boundary; integral(u, at t = 0.1) = 1", rod+"; [parameters]; k = 1"), problem.Options{}),
			"ill posed",
		},
	} {
		result := mustSolve(t, c.p, solution.Settings{Tolerance: 1e-4})
		if (result.Error >= 1) != (c.note != "") || !strings.Contains(strings.Join(result.Notes, " "), c.note) {
			t.Errorf("%s: the estimate is %.2g, with the notes %q", name, result.Error, result.Notes)
		}
	}
}

func TestTheSecondPassGradesFurtherIntoACrack(t *testing.T) {
	p := compile(t, file("u", "u_t = lap(u) + 3*cos(3*t)*s", "u = 0 at t = 0; u_y = 0 at y = 0 where x > 0; u = sin(3*t)*s elsewhere",
		"[domain]; x = [-1, 1]; y = [0, 1]; t = [0, 1]; [define]; s = '(x^2 + y^2)^0.25*cos(atan2(y, x)/2)'"), problem.Options{})
	truth := func(x []float64) float64 {
		return sin(3*x[2]) * math.Sqrt(math.Hypot(x[0], x[1])) * math.Cos(math.Atan2(x[1], x[0])/2)
	}
	if result := stepsKeepPromise(t, p, "Galerkin's method", 1e-5, truth); trueError(p, result, truth) > result.Error {
		t.Errorf("the estimate is %.2g, and the true error %.2g", result.Error, trueError(p, result, truth))
	}
}

func TestAWaveThatGrowsFromFarBelowTheToleranceIsFollowedOnAFreeMesh(t *testing.T) {
	// The fields stay uniform, and spiral out to a circle.
	text := file("u; v", "u_t = g*(u - 1) - 20*v + lap(u); v_t = g*v + 20*(u - 1) + lap(v)", "u = 1 + 1e-4 at t = 0; v = 0 at t = 0; u_n = 0 on boundary; v_n = 0 on boundary",
		unitDisc+"; t = [0, 3]; [define]; g = '4*(1 - (u - 1)^2 - v^2)'")
	stepsKeepPromise(t, compile(t, text, problem.Options{}), "Galerkin's method", 1e-2, func(x []float64) float64 {
		return 1 + math.Cos(20*x[2])/math.Sqrt(1+1e8*math.Exp(-8*x[2]))
	})
}

const planeFlow = "u_t + u*u_x + v*u_y + p_x = lap(u) + f; v_t + u*v_x + v*v_y + p_y = lap(v); u_x + v_y = 0"

func TestAChannelStartsFromRestWithNoPressure(t *testing.T) {
	text := file("u; v; p", planeFlow, "u = 0 at t = 0; v = 0 at t = 0; u = 0 on boundary; v = 0 on boundary; p = 0 at x = 0, y = 0",
		"periodic = ['x']; "+unitSquare+"; t = [0, 0.2]; [define]; f = 1")
	result := stepsKeepPromise(t, compile(t, text, problem.Options{}), "Galerkin's method", 1e-3, func(x []float64) float64 {
		u := x[1] * (1 - x[1]) / 2
		for k := math.Pi; k < 200; k += 2 * math.Pi {
			u -= 4 / (k * k * k) * sin(k*x[1]) * math.Exp(-k*k*x[2])
		}
		return u
	})
	if len(result.Notes) > 0 {
		t.Errorf("it has the notes %q", result.Notes)
	}
}

// Between walls that it slips along, the flow is at once that of the inlet.
func TestAFlowJumpsWhenItsInflowDoes(t *testing.T) {
	text := file("u; v; p", planeFlow, "u = 0 at t = 0; v = 0 at t = 0; u = w at x = 0; v = 0 on boundary; u_y = 0 at y = 0; u_y = 0 at y = 1; u_x = p at x = 1",
		unitSquare+"; t = [0, 1]; [define]; f = 0; w = 'if(t < 0.5, 1, 3) + t^2'")
	result := stepsKeepPromise(t, compile(t, text, problem.Options{}), "Galerkin's method", 1e-4, func(x []float64) float64 {
		return 2 + math.Copysign(1, x[2]-0.5) + x[2]*x[2]
	})
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "jumps") {
		t.Errorf("it has the notes %q", result.Notes)
	}
}

func TestAnInfinitePressureDoesNotSpoilTheVelocity(t *testing.T) {
	const walls = "u = 1 at y = 1; u = 0 on boundary where y < 1; v = 0 on boundary; p = 0 at x = 0.5, y = 0"
	for name, text := range map[string]string{
		"steady":  file("u; v; p", "p_x = lap(u); p_y = lap(v); u_x + v_y = 0", walls, unitSquare),
		"in time": file("u; v; p", "u_t + p_x = lap(u); v_t + p_y = lap(v); u_x + v_y = 0", "u = 0 at t = 0; v = 0 at t = 0; "+walls, unitSquare+"; t = [0, 0.5]"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := compile(t, text, problem.Options{})
			result, centre := mustSolve(t, p, solution.Settings{Tolerance: 1e-2}), make([]float64, 3)
			result.Model.Derivatives(nil, 0, centre, []float64{0.5, 0.5, 0.5}[:len(p.Inputs())])
			// Stokes' flow at the middle of a square cavity.
			if math.Abs(centre[0]+0.2052) > 2e-3 || result.Relative[0] > 3e-2 || !slices.Contains(result.Notes, hp.SingularPressure) {
				t.Errorf("u is %g, with the estimates %.2g and the notes %q", centre[0], result.Relative, result.Notes)
			}
		})
	}
}

func TestAnAmericanPutMeetsItsTolerance(t *testing.T) {
	text := file("V", "min(V_t - 0.02*S^2*V_SS - 0.05*(S*V_S - V), V - payoff) = 0", "V = payoff at t = 0; V = payoff on boundary",
		"[domain]; S = [0, 4]; t = [0, 1]; [define]; payoff = 'max(1 - S, 0)'")
	result, price := mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-4}), make([]float64, 1)
	// A fine binomial tree gives this at the money.
	if result.Model.Derivatives(nil, 0, price, []float64{1, 1}); math.Abs(price[0]-0.0609) > 1e-4 || result.Error > 1e-4 {
		t.Errorf("the price is %.5f, with an estimate of %.2g", price[0], result.Error)
	}
}
