package solve

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// Each of these has a solution that Newton's method does not reach from the state of rest.
func TestStubbornProblems(t *testing.T) {
	toEnd := func(x []float64) float64 { return min(x[0], 1-x[0]) }
	onFloor := func(x []float64) float64 { return -0.5 + 4*math.Pow(max(0, math.Sqrt(0.125)-toEnd(x)), 2) }
	for name, c := range map[string]struct {
		text      string
		tolerance float64
		truth     exact
	}{
		"a floor":   {file("u", "min(8 - u'', u + 0.5) = 0", grounded, unitLine), 1e-5, onFloor},
		"a ceiling": {file("u", "max(1000*(u - 0.5), -u'' - 8) = 0", grounded, unitLine), 1e-5, func(x []float64) float64 { return -onFloor(x) }},
		"a membrane on a floor": {file("u", "min(4 - lap(u), u + 0.75 - log(2)/2) = 0", grounded, unitDisc), 1e-3, func(x []float64) float64 {
			r := max(0.5, math.Hypot(x[0], x[1]))
			return r*r - 1 - math.Log(r)/2
		}},
		"a dead core": {file("u", "u'' = 100*sqrt(u)", "u = 1 at x = 0; u' = 0 at x = 1", unitLine), 1e-5,
			func(x []float64) float64 { return math.Pow(max(0, 1-x[0]/math.Sqrt(0.12)), 4) }},
		"a power from zero": {file("u", "u'' = 20*u^0.6", zeroToOne, unitLine), 1e-6, func(x []float64) float64 { return math.Pow(x[0], 5) }},
		"a steep exponential": {file("u", "u'' = exp(40*u)", "u = 1 at x = 0; u = -log(sqrt(20) + exp(-20))/20 at x = 1", unitLine), 1e-6,
			func(x []float64) float64 { return -math.Log(math.Sqrt(20)*x[0]+math.Exp(-20)) / 20 }},
		"a water table": {file("u", "diff(u*u_x, x) = 0", zeroToOne, unitLine), 1e-4, func(x []float64) float64 { return math.Sqrt(x[0]) }},
		"a power law": {file("u", "div(sqrt(u_x^2 + u_y^2)*grad(u)) = -2", grounded, unitDisc), 1e-3,
			func(x []float64) float64 { return 2.0 / 3 * (1 - math.Pow(math.Hypot(x[0], x[1]), 1.5)) }},
		"a fluid that thins with shear": {file("u", "diff(abs(u_x)^(-0.6)*u_x, x) = -1", grounded, unitLine), 1e-5,
			func(x []float64) float64 { return (math.Pow(0.5, 3.5) - math.Pow(0.5-toEnd(x), 3.5)) / 3.5 }},
		"a low order of reaction": {file("u", "u'' = 60*u^0.2", "u = 1 at x = 0; u' = 0 at x = 1", unitLine), 1e-5,
			func(x []float64) float64 { return math.Pow(max(0, 1-4*x[0]), 2.5) }},
		"a conductivity with a kink": {file("u", "diff((1 + 200*max(0, u - 0.5))*u_x, x) = 0", zeroToOne, unitLine), 1e-6,
			func(x []float64) float64 { return min(26*x[0], 0.5) + (math.Sqrt(1+400*max(0, 26*x[0]-0.5))-1)/200 }},
		// The first step of Newton's method passes the pole, and lands on a parabola that meets the equation at every point.
		"a saturating uptake": {file("u", "u'' = 400*u/(1e-7 + u)", "u = 1 at x = 0; u' = 0 at x = 1", unitLine), 1e-4,
			func(x []float64) float64 { return math.Pow(max(0, 1-math.Sqrt(200)*x[0]), 2) }},
		"natural convection": {file("u", "u'' = -32", "u' = 0 at x = 0; -u' = (u - 20)^1.25 at x = 1", unitLine), 1e-6,
			func(x []float64) float64 { return 52 - 16*x[0]*x[0] }},
		"four sweeps": {file("u", "u_aa = b + c*d + e", grounded, "sweep = ['b', 'c', 'd', 'e']; [domain]; a = [0, 1]; b = [0, 1]; c = [0, 1]; d = [0, 1]; e = [0, 1]"), 1e-6,
			func(x []float64) float64 { return (x[1] + x[2]*x[3] + x[4]) * x[0] * (x[0] - 1) / 2 }},
		"a steep law far below zero": {file("u", "-u'' + exp(u + 3e5) = sin(x) + exp(sin(x))", "", "periodic = ['x']; [domain]; x = [0, '2*pi']"), 1e-6,
			func(x []float64) float64 { return math.Sin(x[0]) - 3e5 }},
	} {
		t.Run(name, func(t *testing.T) { keepsPromise(t, compile(t, c.text, problem.Options{}), c.tolerance, c.truth) })
	}
}

func TestBoundaryLayersNeedNoGuess(t *testing.T) {
	const wall, rest = "f = 0 at x = 0; f' = 0 at x = 0; f' = 1 at x = 30", "[domain]; x = [0, 30]; [outputs]; shear = 'integral(f_xx, at x = 0)'"
	for equation, want := range map[string]float64{"2*f''' + f*f'' = 0": 0.332057336, "f''' + f*f'' + 1 - f'^2 = 0": 1.232587657} { // Blasius, and Hiemenz
		result := mustSolve(t, compile(t, file("f", equation, wall, rest), problem.Options{}), solution.Settings{Tolerance: 1e-6})
		if miss := math.Abs(result.Numbers[0] - want); miss > 1e-6*want || result.Error > 1e-6 || !(result.NumberErrors[0] > 0) {
			t.Errorf("%s has a shear of %.9g with an error of %.2g, not %g", equation, result.Numbers[0], result.NumberErrors[0], want)
		}
	}
}

func TestAFoldIsNoProofIfTheReactionCanIgnite(t *testing.T) {
	text := file("u", "u'' + 8*exp(u/(1 + u/5)) = 0", grounded, unitLine+"; [outputs]; peak = 'integral(u, at x = 0.5)'")
	// Shooting from the middle, by Runge and Kutta's midpoint rule, must come to 0 at the wall.
	const steps = 20000
	u, slope, h := mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-6}).Numbers[0], 0.0, 0.5/steps
	rate := func(u float64) float64 { return -8 * math.Exp(u/(1+u/5)) }
	for range steps {
		u, slope = u+h*(slope+h/2*rate(u)), slope+h*rate(u+h/2*slope)
	}
	if !(math.Abs(u) < 1e-3) {
		t.Errorf("the wall is at %g", u)
	}
}

func TestVerdictsRestOnEvidence(t *testing.T) {
	const holed = "shape = 'box - hole'; " + unitSquare
	const hole = "; [shapes]; hole = 'ball([0.4, 0.5], 0.01)'"
	for text, want := range map[string]error{
		file("u", "lap(u) = -a", "u = 0 on box", "sweep = ['a']; "+holed+"; a = [1, 2]"+hole):                                                                       problem.ErrManySolutions,
		file("u", "lap(u) = -a", "u = 0 on box; integral(u) = 0.03", holed+hole+"; [parameters]; a = 1"):                                                            problem.ErrManySolutions,
		file("u", "lap(u) = -1", "u = 0 on box; u = 0 at x = 0.2, y = 0.2", holed+hole):                                                                             problem.ErrManySolutions,
		file("u", "lap(u) = 0", "u = 1 on a; u_n = 0 on b", "shape = 'a + b'; "+unitSquare+"; [shapes]; a = 'ball([0.3, 0.5], 0.2)'; b = 'ball([0.8, 0.5], 0.01)'"): problem.ErrManySolutions,
		file("u", "u'' = u^2 + 100", grounded, unitLine):                                                                                                            problem.ErrNoSolution,
		file("u", "u'' = a*u/(1e-3 + u)", "u = 1 on boundary", "sweep = ['a']; "+unitLine+"; a = [300, 400]"):                                                       problem.ErrNotConverged,
		file("u; v", "sxx_x + sxy_y = 0; sxy_x + syy_y = 0", "u = 0 at x = 0; sxx = 1 at x = 30; sxy = 0 on boundary; syy = 0 on boundary where 0 < x < 30",
			"domain = {x = [0, 30], y = [0, 1]}; [define]; sxx = 'u_x'; syy = 'v_y'; sxy = '(u_y + v_x)/2'"): problem.ErrManySolutions,
		// This has none, as u would be negative. But nothing here shows that.
		file("u", "u'' = 10 + sqrt(u)", grounded, unitLine): problem.ErrNotConverged,
	} {
		if _, err := Solve(newRun(t.Context(), 1), compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-3}); !errors.Is(err, want) {
			t.Errorf("%s gives the error %v, want %v", text, err, want)
		}
	}
}

func TestNaturalConvectionStartsFromNoDifference(t *testing.T) {
	text := file("T", "T_t = T_xx", "T = 20 at t = 0; T = 68 at x = 0; -T_x = (T - 20)^1.25 at x = 1", "domain = {x = [0, 1], t = [0, 9]}; outputs.end = 'integral(T, at x = 1, t = 9)'")
	if result := mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-4}); math.Abs(result.Numbers[0]-36) > 36e-4 || result.Error > 1e-4 {
		t.Errorf("the wall ends at %g, with an estimate of %.2g", result.Numbers[0], result.Error)
	}
}

// The reaction is slowest where there is most to react, so its solutions turn back twice.
func TestAFoldIsNoProofIfTheReactionIsInhibited(t *testing.T) {
	text := file("u", "u'' = 3e4*u/(1 + 100*u)^2", "u = 1 at x = 0; u' = 0 at x = 1", unitLine+"; [outputs]; slope = 'integral(u_x, at x = 0)'")
	want := -math.Sqrt(6 * (math.Log(101) - 100.0/101)) // by the first integral
	result, err := Solve(newRun(t.Context(), 1), compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-4})
	if err != nil && !errors.Is(err, problem.ErrNotConverged) || err == nil && math.Abs(result.Numbers[0]/want-1) > 3*max(1e-4, result.Error) {
		t.Errorf("the slope is %v, not %g, with the error %v", result.Numbers, want, err)
	}
}

func TestASlenderBodyIsNoResonance(t *testing.T) {
	for _, length := range []float64{800, 1200, 2000, 4000} {
		text := file("u; v", "sxx_x + sxy_y = 0; sxy_x + syy_y = 0", "u = 0 at x = 0; v = 0 at x = 0; sxx = 0 at x = L; sxy = 1 at x = L; sxy = 0 on boundary where 0 < x < L; syy = 0 on boundary where 0 < x < L",
			fmt.Sprintf("domain = {x = [0, 'L'], y = [0, 1]}; outputs.tip = 'integral(v, at x = L)/L^3'; [define]; L = %g; sxx = 'u_x'; syy = 'v_y'; sxy = '(u_y + v_x)/2'", length))
		result, err := Solve(newRun(t.Context(), 1), compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-2})
		if err != nil && !errors.Is(err, problem.ErrNotConverged) || err == nil && math.Abs(result.Numbers[0]/4-1) > 3*max(1e-2, result.Error) && result.Error < 1 {
			t.Errorf("a beam %g times as long as it is deep gives %v, with the error %v", length, result.Numbers, err)
		}
	}
}

func TestASurplusConditionIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		file("u", "lap(u) = 1", grounded+"; u_n = 3 at x = 1", unitSquare):                 `the equations take 1 condition, and have 2; the last is test.toml:3: "u_n = 3 at x = 1"`,
		file("u", "u' = -u", "u = 1 at t = 0; u = 0.3 at t = 1", "domain.t = [0, 1]"):      "along t the equations take 1 condition, and have 2",
		file("u", "u_t + u_x = 0", "u = sin(pi*x) at t = 0; u = 0 on boundary", unitStrip): "at x = 1, t = 0.112702 the equations take 0 conditions",
	} {
		if _, err := Solve(newRun(t.Context(), 1), compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-3}); !errors.Is(err, problem.ErrNoSolution) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
}

func TestAThinLayerIsGradedAtOnce(t *testing.T) {
	truth := func(x []float64) float64 { return x[0] - math.Exp((x[0]-1)/1e-7) }
	for _, text := range []string{
		file("u", "u_x - 1e-7*u_xx = 1", grounded, unitLine),
		file("u", "u_x - 1e-7*lap(u) = 1", "u = 0 at x = 0; u = 0 at x = 1; u_n = 0 at y = 0; u_n = 0 at y = 1", unitSquare),
	} {
		if result := keepsPromise(t, compile(t, text, problem.Options{}), 1e-8, truth); result.Rounds > 5 {
			t.Errorf("%s took %d rounds", text, result.Rounds)
		}
	}
}

func TestATipThatPiercesBetweenThePointsCounts(t *testing.T) {
	p := compile(t, file("u", "min(-u'', u - 0.5 + 4*abs(x - 0.5)) = 0", grounded, unitLine), problem.Options{})
	result := mustSolve(t, p, solution.Settings{Tolerance: 1e-3})
	if got := trueError(p, result, func(x []float64) float64 { return min(x[0], 1-x[0]) }); !(got <= result.Error && result.Error < 1e-2) {
		t.Errorf("the estimate is %.2g, and the true error %.2g", result.Error, got)
	}
}

func TestEquationsWithAHardStart(t *testing.T) {

	for name, c := range map[string]struct {
		text  string
		truth exact
	}{
		"a value at the centre of a star": {file("u", "lap(u) = -u^5", "u = 1 at r = 0", "geometry = 'spherical'; domain.r = [0, 10]"),
			func(x []float64) float64 { return 1 / math.Sqrt(1+x[0]*x[0]/3) }},
		"Nernst's equation": {file("c", "E = 0.026*log(c/(1 - c))", "", "domain.E = [-0.2, 0.2]"),
			func(x []float64) float64 { return 1 / (1 + math.Exp(-x[0]/0.026)) }},
		"a titration": {file("h", "h - 1e-14/h = (5 - 0.1*v)/(50 + v)", "", "domain.v = [0, 100]"), func(x []float64) float64 {
			excess := (5 - 0.1*x[0]) / (50 + x[0])
			return (excess + math.Sqrt(excess*excess+4e-14)) / 2
		}},
		"a stone on a string": {file("x; y; f", "x'' = -f*x; y'' = -f*y; x^2 + y^2 = 1", "x = 1 at t = 0; y = 0 at t = 0; x' = 0 at t = 0; y' = 1 at t = 0", "domain.t = [0, 10]"),
			func(x []float64) float64 { return math.Cos(x[0]) }},
		"a bead on a ring": {file("x; y; u; v; f", "x' = u; y' = v; u' = -f*x - u; v' = -f*y - v; x^2 + y^2 = 1", "x = 1 at t = 0; y = 0 at t = 0; u = 0 at t = 0; v = 5 at t = 0", "domain.t = [0, 3]"),
			func(x []float64) float64 { return math.Cos(5 - 5*math.Exp(-x[0])) }},
	} {
		t.Run(name, func(t *testing.T) { keepsPromise(t, compile(t, c.text, problem.Options{}), 1e-5, c.truth) })
	}
}

func TestRainRunsOffASlope(t *testing.T) {
	p := compile(t, file("h", "h_t + diff(h^(5/3), x) = 1", "h = 0 at t = 0; h = 0 at x = 0", unitStrip), problem.Options{})
	keepsPromise(t, p, 1e-3, func(x []float64) float64 { return min(x[1], math.Pow(x[0], 0.6)) })
}

func TestAJumpBesideAStateAtRestMoves(t *testing.T) {
	p := compile(t, file("u", "u_t + u*u_x = 0", "u = (x > 0.3) at t = 0; u = 0 at x = 0", unitStrip), problem.Options{})
	keepsPromise(t, p, 1e-2, func(x []float64) float64 { return min(max((x[0]-0.3)/x[1], 0), 1) })
}

// Half of each domain, with its inner end held, has a free mode.
func TestAnElementsResonanceIsNotTheProblems(t *testing.T) {
	for text, truth := range map[string]exact{
		file("u", "u'' = 2", "u = 0 at x = -1; u' = u at x = 1", "domain.x = [-1, 1]"):              func(x []float64) float64 { return (x[0] + 1) * (x[0] + 1) },
		file("u", "u'' + 4*pi^2*u = 0", "u = 0 at x = 0; u' = 2*pi at x = 1", unitLine):             func(x []float64) float64 { return math.Sin(2 * math.Pi * x[0]) },
		file("u", "lap(u) = 2", "u = 0 at x = -1; u_x = u at x = 1; u_n = 0 elsewhere", wideSquare): func(x []float64) float64 { return (x[0] + 1) * (x[0] + 1) },
	} {
		keepsPromise(t, compile(t, text, problem.Options{}), 1e-9, truth)
	}
}
