package solve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/lookup"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

const (
	zeroToOne = "u = 0 at x = 0; u = 1 at x = 1"
	grounded  = "u = 0 on boundary"
	layered   = "; [define]; k = 'if(x < 0.5, 10, 1)'"
	unitDisc  = "shape = 'ball([0, 0], 1)'; " + wideSquare
)

// withTables offers a table of two steps, and one with a spike of area 1 at 0.4.
var withTables = problem.Options{LoadTable: func(_, path, _ string) (*lookup.Table, error) {
	if path == "steps" {
		return lookup.Rows{Names: []string{"a"}, Inputs: [][]float64{{0, 0.5, 1}}, Values: []float64{10, 1, 1}}.Join(lookup.Step)
	}
	return lookup.Rows{Names: []string{"a"}, Inputs: [][]float64{{0, 0.39999, 0.4, 0.40001, 1}}, Values: []float64{0, 0, 1e5, 0, 0}}.Join(lookup.Linear)
}}

// pointLoad is the deflection of a string under a load of 1 at a.
func pointLoad(a float64) exact {
	return func(x []float64) float64 { return min(x[0]*(1-a), a*(1-x[0])) }
}

func TestAJumpUnderADerivativeHasItsWeakMeaning(t *testing.T) {
	inSeries := func(x []float64) float64 { return max(x[0]/5.5, (x[0]-0.45)/0.55) }
	halved := func(x []float64) float64 { return 1 - math.Round(x[0])/2 }
	for text, truth := range map[string]exact{
		file("u", "k*u_xx + k_x*u_x = 0", zeroToOne, unitLine+layered):                                                          inSeries,
		file("u", "k*lap(u) + dot(grad(k), grad(u)) = 0", zeroToOne+"; u_n = 0 at y = 0; u_n = 0 at y = 1", unitSquare+layered): inSeries,
		file("u", "diff((5.5 - 4.5*(x - 0.5)/sqrt((x - 0.5)^2))*u_x, x) = 0", zeroToOne, unitLine):                              inSeries,
		file("u", "diff(k(x)*u_x, x) = 0", zeroToOne, unitLine+"; [tables]; k = 'steps'"):                                       inSeries,
		file("u", "k(x)*u_xx = 0", zeroToOne, unitLine+"; [tables]; k = 'steps'"):                                               func(x []float64) float64 { return x[0] },
		file("u", "diff((3 + abs(x - 0.5)/(x - 0.5))*u, x) = 0", "u = 1 at x = 0", unitLine):                                    halved,
		file("u", "-u_xx = lap(max(x - 0.3, 0))", grounded, unitLine):                                                           pointLoad(0.3),
	} {
		t.Run("", func(t *testing.T) { keepsPromise(t, compile(t, text, withTables), 1e-7, truth) })
	}
}

func TestAJumpWithNoMeaningIsRefused(t *testing.T) {
	for _, text := range []string{
		file("u", "u_xx = k_x^2", grounded, unitLine+layered),
		file("u", "u_xx + k_x*u_x = 0", zeroToOne, unitLine+layered),
		file("u", "u_xx = 0", zeroToOne, unitLine+layered+"; [outputs]; total = 'integral(k_x)'"),
		file("u", "diff(k(u)*u_x, x) = 0", zeroToOne, unitLine+"; [tables]; k = 'steps'"),
		file("u", "lap(u + abs(2*u - 1)/4) = 0", zeroToOne, unitLine),
		file("u", "lap(k*u) = 0", zeroToOne, unitLine+layered),
		file("u", "diff(u_x + k_x, x) = 0", zeroToOne, unitLine+layered),
		file("u", "lap(u + if(x < 0.5, 1, 0)) = 0", grounded, unitSquare),
		file("u", "diff(k(x)*u_x, x) = a", zeroToOne, "sweep = ['a']; "+unitLine+"; a = [0, 1]; [tables]; k = 'steps'"),
	} {
		spec, _ := problem.Parse("p.toml", []byte(text))
		p, err := problem.Compile(spec, withTables)
		if err == nil {
			_, err = Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-6})
		}
		if err == nil || !strings.Contains(err.Error(), "a jump") || !strings.Contains(err.Error(), "p.toml:") {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
}

func TestALoadIsFoundHoweverItIsWritten(t *testing.T) {
	for _, load := range []string{
		"exp(-(x*x - 0.8*x + 0.16)/w^2)/w/sqrt(pi)",
		"max(0, 1 - ((x - 0.4)/w)^2)*0.75/w",
		"if(exp(-((x - 0.4)/w)^2) > exp(-1), 0.5/w, 0)",
		"if(cos(x - 0.4) > cos(10*w), 0.05/w, 0)",
		"if((x - 0.4)^2 < 1e-16, 0.5e8, 0)",
		"spike(x)",
		"spike(x^2/2 + 0.32)*x",
	} {
		t.Run(load, func(t *testing.T) {
			keepsPromise(t, compile(t, file("u", "-u_xx = "+load, grounded, unitLine+"; [define]; w = 1e-5; [tables]; spike = 'spike'"), withTables), 1e-5, pointLoad(0.4))
		})
	}
	for _, a := range []float64{0.2, 0.2505, 0.2606, 0.7858} { // the table's rows fall anywhere in an element, unless the mesh follows them
		load := fmt.Sprintf("spike(x^2/2 + %v)*x", 0.4-a*a/2)
		keepsPromise(t, compile(t, file("u", "-u_xx = "+load, grounded, unitLine+"; [tables]; spike = 'spike'"), withTables), 1e-5, pointLoad(a))
	}
	for _, load := range []string{"exp(-((x - a)/1e-6)^2)*1e6/sqrt(pi)", "if(abs(x - a) < 1e-5, 0.5e5, 0)"} {
		p := compile(t, file("u", "-u_xx = 1 + "+load, grounded+"; a = 0.4", unitLine+"; [parameters]; a = 0.7; [guess]; u = 0"), withTables)
		keepsPromise(t, p, 1e-5, func(x []float64) float64 { return pointLoad(0.4)(x) + x[0]*(1-x[0])/2 })
	}
}

func TestNarrowIntegrands(t *testing.T) {
	total := func(integral string) string { return "; [outputs]; total = '" + integral + "'" }
	for text, want := range map[string]float64{
		file("u", "u_xx = 0", zeroToOne, unitLine+total("integral(exp(-((u - 0.37)/1e-5)^2))")):                                          1e-5 * math.SqrtPi,
		file("u", "u_xx = 0", zeroToOne, unitLine+total("integral(abs(u - 0.37) < 1e-5)")):                                               2e-5,
		file("u", "u_xxx = 0", zeroToOne+"; u_x = 1 at x = 0", unitLine+total("integral(abs(u - 0.37) < 1e-5)")):                         2e-5,
		file("u", "u_xxx = 0", zeroToOne+"; u_x = 1 at x = 0", unitLine+total("integral(abs(u - 0.66) < 1e-5)")):                         2e-5,
		file("u", "lap(u) = 0", "u = x on boundary", unitSquare+total("integral(abs(u - 0.37) < 1e-4, at y = 0)")):                       2e-4,
		file("u", "-lap(u) = max(0, 1 - 1e8*((x - 0.3)^2 + y^2))", grounded, unitDisc+total("integral(u_n, on boundary)")):               -math.Pi / 2e8,
		file("u", "-lap(u) = if(exp(-1e8*((x - 0.3)^2 + y^2)) > exp(-1), 1, 0)", grounded, unitDisc+total("integral(u_n, on boundary)")): -math.Pi / 1e8,
		file("u", "-lap(u) = max(0, 1 - 1e4*(abs(x - 0.3) + abs(y)))", grounded, unitDisc+total("integral(u_n, on boundary)")):           -2e-8 / 3,
		file("u", "lap(u) = 0", "u = x on boundary", unitSquare+total("integral(exp(-1e7*((u - 0.37)^2 + (y - 0.61)^2)))")):              math.Pi / 1e7,
		file("u", "u_xx = 0", zeroToOne, unitLine+total("integral(u*spike(x))")+"; [tables]; spike = 'spike'"):                           0.4,
	} {
		if result := mustSolve(t, compile(t, text, withTables), solution.Settings{Tolerance: 1e-3}); !(math.Abs(result.Numbers[0]/want-1) < 1e-3) || result.Error > 1e-3 {
			t.Errorf("%s gives %.10g with an estimate of %.2g, not %.10g", text, result.Numbers[0], result.Error, want)
		}
	}
}

// Wherever the hat is, its area of 0.3 lowers the square of the slope by 0.6.
func TestANarrowLawIsNotLostAtAFaceOrToNewtonsMethod(t *testing.T) {
	for _, hat := range [][2]float64{{0.75, 1e-5}, {0.5, 1e-5}, {0.1, 1e-5}, {0.6, 1e-3}} {
		rest := fmt.Sprintf(`outputs.fall = "integral(u_x^2, at x = 0) - integral(u_x^2, at x = 1)"; define = {a = %v, w = %v}; %s`, hat[0], hat[1], unitLine)
		p := compile(t, file("u", "-u_xx = 0.3/w^2*(max(u - a, 0) - 2*max(u - a - w, 0) + max(u - a - 2*w, 0))", zeroToOne, rest), problem.Options{})
		if result, err := Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-4}); err == nil && result.Error <= 1e-4 && !(math.Abs(result.Numbers[0]-0.6) < 0.01) {
			t.Errorf("with the hat %v it falls by %v, with an estimate of %.2g", hat, result.Numbers[0], result.Error)
		}
	}
}

// The straight line is wrong by a tenth in each of these, and leaves no residual at any point of a first mesh.
func TestANarrowLawOfTheSolutionIsNotPassedOver(t *testing.T) {
	for _, equation := range []string{
		"-u_xx = 0.3*spike(u)", "-u_xx = if(abs(u - 0.4) < 1e-5, 15000, 0)", "diff((1 + 1e5*exp(-1e10*(u - 0.4)^2))*u_x, x) = 0",
		"-u_xx = 15000*((u > 0.4) - (u > 0.40002))", "-u_xx = 3e9*(max(u - 0.4, 0) - 2*max(u - 0.40001, 0) + max(u - 0.40002, 0))",
		"-u_xx = if(x/10 + 0.36 < u < x/10 + 0.36002, 15000, 0)", "-u_xx = if((u - 0.4)^2 < 1e-10, 4e4*x, 0)",
	} {
		p := compile(t, file("u", equation, zeroToOne, unitLine+"; [tables]; spike = 'spike'"), withTables)
		result, err := Solve(newRun(t.Context(), 1), p, solution.Settings{Tolerance: 1e-4})
		if err == nil && result.Relative[0] < 0.1 && trueError(p, result, func(x []float64) float64 { return x[0] }) < 0.1 {
			t.Errorf("%s gives the straight line, with an estimate of %.2g", equation, result.Error)
		}
	}
}

func TestAKinkThatOnlyTouchesZeroCostsNothing(t *testing.T) {
	start := time.Now()
	text := file("u", "lap(u) = 0", "u = z + abs(s) - s + abs(1 - cos(x*y + z)) - 1 + cos(x*y + z) on boundary",
		"shape = 'ball([0, 0, 0], 1)'; "+wideSquare+"; z = [-1, 1]; [define]; s = 'sin(3*x*y + z)^2*(2 + x)'")
	if keepsPromise(t, compile(t, text, problem.Options{}), 1e-2, func(x []float64) float64 { return x[2] }); time.Since(start) > 20*time.Second {
		t.Errorf("it took %v", time.Since(start))
	}
}

func TestReadingsThatContradictTheEquationAreNoNoise(t *testing.T) {
	rising := floats.Span(make([]float64, 21), 0, 1)
	for name, readings := range map[string][2][]float64{
		"all off by 0.1":   {rising, floats.Span(make([]float64, 21), 0.1, 1.1)},
		"few, but far off": {{0.3, 0.6}, {5, 5}},
	} {
		x, u := readings[0], readings[1]
		read := func(string) ([]problem.Column, error) {
			return []problem.Column{{Name: "x", Values: x}, {Name: "u", Values: u}}, nil
		}
		p := compile(t, file("u", "u'' = 0", zeroToOne, "data = ['readings']; "+unitLine), problem.Options{ReadData: read})
		if result := mustSolve(t, p, solution.Settings{Tolerance: 1e-2}); !result.Contradicted || result.Error < 0.1 {
			t.Errorf("readings that are %s leave an estimate of %.2g", name, result.Error)
		}
	}
}

func TestAThinRingIsAMaterial(t *testing.T) {
	p := compile(t, file("u", "-lap(u) = if(exp(-((x^2 + y^2 - 0.25)/1e-4)^2) > exp(-1), 1, 0)", grounded, unitDisc), problem.Options{})
	rule := p.Materials[0].Volume(geom.Box{Low: []float64{-1, -1}, High: []float64{1, 1}}, []int{12, 12})
	if area := kernel.Sum(rule.Weights); math.Abs(area/(2e-4*math.Pi)-1) > 1e-4 {
		t.Errorf("its area is %g", area)
	}
}

// A cell that is far wider than a layer gives up its condition, and its modes show nothing.
func TestTheEndsOfAFlatDuctCount(t *testing.T) {
	p := compile(t, file("u", "lap(u) = -12", grounded, "[domain]; x = [0, 5000]; y = [0, 1]; [outputs]; flow = 'integral(u)'"), problem.Options{})
	if lost := 5000 - mustSolve(t, p, solution.Settings{Tolerance: 1e-3}).Numbers[0]; math.Abs(lost-0.630249) > 0.01 {
		t.Errorf("the ends take %g from the flow", lost)
	}
}

func TestATinyDiscFromATestIsExact(t *testing.T) {
	p := compile(t, file("u", "-lap(u) = 2e8*((x - 0.46)^2 + y^2 < 1e-8)", grounded, unitDisc), problem.Options{})
	keepsPromise(t, p, 1e-6, func(x []float64) float64 {
		return math.Log(math.Hypot(1-0.46*x[0], 0.46*x[1]) / math.Hypot(x[0]-0.46, x[1]))
	})
}

// Least squares lets the load leak out at the clamped corners, and bends this beam a fiftieth as far.
func TestASlenderBeamKeepsItsLoad(t *testing.T) {
	beam := func(condition, rest string) *problem.Problem {
		return compile(t, file("u; v", "sxx_x + sxy_y = 0; sxy_x + syy_y = 0",
			"u = 0 at x = 0; v = 0 at x = 0; sxx = 0 at x = 20; sxy = -P at x = 20; sxy = 0 on boundary where 0 < x < 20; syy = 0 on boundary where 0 < x < 20"+condition,
			"domain = {x = [0, 20], y = [0, 1]}; define.sxx = '(u_x + 0.3*v_y)/0.91'; define.syy = '(v_y + 0.3*u_x)/0.91'; define.sxy = '(u_y + v_x)/2.6'; "+rest), problem.Options{})
	}
	const tip = -32050 // by Timoshenko's theory, within 0.1%
	if load := mustSolve(t, beam("; integral(v, at x = 20) = -32050", "parameters.P = 2"), solution.Settings{Tolerance: 1e-2}).Parameters[0]; math.Abs(load-1) > 0.01 {
		t.Errorf("the load is found to be %g", load)
	}
	result := mustSolve(t, beam("", "define.P = 1; outputs.tip = 'integral(v, at x = 20)'"), solution.Settings{Tolerance: 0.1, Degree: new(2)})
	if math.Abs(result.Numbers[0]-tip) > 3*result.NumberErrors[0] {
		t.Errorf("at a low degree the tip is at %g ± %g", result.Numbers[0], result.NumberErrors[0])
	}
}

// Readings near the tip stand in for its load, so Galerkin's method cannot check what leaks out at the clamp.
func TestASlenderBeamThatIsOnlyObservedIsRightOrNotTrusted(t *testing.T) {
	points := geom.Tensor(geom.Box{Low: []float64{19, 0}, High: []float64{20, 1}}, []int{6, 5}).Points
	columns := []problem.Column{{Name: "x", Values: points.Col(0)}, {Name: "y", Values: points.Col(1)}, {Name: "u"}, {Name: "v"}}
	for i, x := range points.Col(0) {
		columns[2].Values, columns[3].Values = append(columns[2].Values, 6*x*(40-x)*(points.At(i, 1)-0.5)), append(columns[3].Values, -2*x*x*(60-x))
	}
	p := compile(t, file("u; v", "sxx_x + sxy_y = 0; sxy_x + syy_y = 0", "u = 0 at x = 0; v = 0 at x = 0; sxy = 0 on boundary where 0 < x < 20; syy = 0 on boundary where 0 < x < 20",
		"domain = {x = [0, 20], y = [0, 1]}; define.sxx = '(u_x + 0.3*v_y)/0.91'; define.syy = '(v_y + 0.3*u_x)/0.91'; define.sxy = '(u_y + v_x)/2.6'; data = ['readings']; outputs.middle = 'v(10, 0.5)'"),
		problem.Options{ReadData: func(string) ([]problem.Column, error) { return columns, nil }})
	if result := mustSolve(t, p, solution.Settings{Tolerance: 1e-2}); !(math.Abs(result.Numbers[0]+1e4) < 3*max(100, result.NumberErrors[0])) {
		t.Errorf("the middle is at %g ± %g", result.Numbers[0], result.NumberErrors[0])
	}
}

func TestAValueThatIsZeroBySymmetryIsDone(t *testing.T) {
	p := compile(t, file("u", "u'' = sin(3*x)*exp(x^2)", "u = x on boundary", "domain.x = [-1, 1]; outputs.middle = 'integral(u, at x = 0)'"), problem.Options{})
	if result := mustSolve(t, p, solution.Settings{Tolerance: 1e-6}); result.Error > 1e-6 || math.Abs(result.Numbers[0]) > 1e-6 {
		t.Errorf("it is %g, with an estimate of %g", result.Numbers[0], result.Error)
	}
}

func TestAFieldWithAFeebleEffectIsStillResolved(t *testing.T) {
	p := compile(t, file("u; v", "u'' = 900*u; v'' = 1 + 1e-20*u", "u = 1 at x = 0; u' = -30*u at x = 1; v = 0 on boundary", unitLine), problem.Options{})
	keepsPromise(t, p, 1e-8, func(x []float64) float64 { return math.Exp(-30 * x[0]) })
}

// Whatever a law of the solution is, it lowers the square of the slope by twice its area.
func TestTheFluxBesideANarrowLawIsRightOrNotTrusted(t *testing.T) {
	const hat = "0.3/w^2*(max(u - a, 0) - 2*max(u - a - w, 0) + max(u - a - 2*w, 0))"
	for _, c := range []struct {
		law                   string
		a, w, tolerance, area float64
		isDone                bool
	}{
		{hat, 0.1, 1e-2, 1e-6, 0.3, true},
		{hat, 0.1, 1e-3, 1e-4, 0.3, false},
		{"0.3/w/sqrt(pi)*exp(-((u - a)/w)^2)", 0.25, 1e-3, 1e-3, 0.3, false},
		{"1 + tanh((u - a)/w)", 0.52, 3e-4, 1e-3, 0.96, true},
		{"1 + tanh((u - a)/w)", 0.13, 3e-4, 1e-3, 1.74, true},
	} {
		rest := fmt.Sprintf(`outputs.fall = "integral(u_x^2, at x = 0) - integral(u_x^2, at x = 1)"; define = {a = %v, w = %v}; %s`, c.a, c.w, unitLine)
		result := mustSolve(t, compile(t, file("u", "-u_xx = "+c.law, zeroToOne, rest), problem.Options{}), solution.Settings{Tolerance: c.tolerance})
		if miss := math.Abs(result.Numbers[0]/(2*c.area) - 1); result.Error < 1 && !(miss <= max(c.tolerance, 3*result.Error)) || c.isDone && result.Error > c.tolerance {
			t.Errorf("%+v is off by %.2g, with an estimate of %.2g", c, miss, result.Error)
		}
	}
}

func TestObservationsThatStandInForConditions(t *testing.T) {
	heat := func(x []float64) float64 {
		return math.Sin(pi*x[0])*math.Exp(-0.1*pi2*x[1]) + math.Sin(5*pi*x[0])*math.Exp(-2.5*pi2*x[1])/2
	}
	ripple := func(x []float64) float64 { return x[0] * math.Sin(pi*x[1]) }
	harmonic := func(x []float64) float64 { return math.Exp(x[0]) * math.Cos(x[1]) }
	cooling, sides := file("u", "u_t = 0.1*u_xx", grounded, "data = ['readings']; "+unitStrip), "u = 0 at x = 0; u = 0 at y = 0; u = 0 at y = 1"
	for name, c := range map[string]struct {
		text      string
		read      geom.Box
		truth     exact
		determine bool
	}{
		"all over a plate":      {file("u", "lap(u) = 0", "", "data = ['readings']; "+unitSquare), geom.Box{Low: []float64{0, 0}, High: []float64{1, 1}}, harmonic, true},
		"all over a transient":  {cooling, geom.Box{Low: []float64{0, 0}, High: []float64{1, 1}}, heat, true},
		"at a node of a mode":   {cooling, geom.Box{Low: []float64{0.4, 0}, High: []float64{0.4, 1}}, heat, false},
		"far from an open side": {file("u", "lap(u) = -pi^2*x*sin(pi*y)", sides, "data = ['readings']; "+unitSquare), geom.Box{Low: []float64{0, 0}, High: []float64{0.4, 1}}, ripple, false},
		"after a quick decay": {file("u", "u' = -50*(u - t)", "", "data = ['readings']; domain.t = [0, 1]"), geom.Box{Low: []float64{0.8}, High: []float64{1}},
			func(t []float64) float64 { return t[0] - 0.02 + math.Exp(-50*t[0]) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			spec, _ := problem.Parse("p.toml", []byte(c.text))
			points, columns := geom.Tensor(c.read, slices.Repeat([]int{14}, len(c.read.Low))).Points, []problem.Column{{Name: "u"}}
			for j, r := range spec.Domain {
				columns = append(columns, problem.Column{Name: r.Name, Values: points.Col(j)})
			}
			for i := range points.Rows {
				columns[0].Values = append(columns[0].Values, c.truth([]float64{points.At(i, 0), points.At(i, points.Cols-1)}))
			}
			p := compile(t, c.text, problem.Options{ReadData: func(string) ([]problem.Column, error) { return columns, nil }})
			if c.determine {
				keepsPromise(t, p, 1e-3, c.truth)
			} else if result := mustSolve(t, p, solution.Settings{Tolerance: 1e-3}); result.Error < 1 {
				t.Errorf("the estimate is %.2g", result.Error)
			}
		})
	}
}

// The table's slope is noise. With that in the weak form, no mesh would do.
func TestARoughTableAsAFactorCostsNothing(t *testing.T) {
	const nodes = 129
	random, rows := rand.New(rand.NewPCG(3, 4)), lookup.Rows{Names: []string{"x", "y"}, Inputs: make([][]float64, 2)}
	for i := range nodes * nodes {
		rows.Inputs[0], rows.Inputs[1] = append(rows.Inputs[0], float64(i%nodes)/(nodes-1)), append(rows.Inputs[1], float64(i/nodes)/(nodes-1))
		rows.Values = append(rows.Values, math.Exp(random.NormFloat64()))
	}
	text := file("u", "u_t = a(x, y)*(lap(u) + 2*u) - u", "u = sin(x)*sin(y) at t = 0; u = exp(-t)*sin(x)*sin(y) on boundary", "tables.a = 'noise'; "+unitSquare+"; t = [0, 1]")
	p := compile(t, text, problem.Options{LoadTable: func(_, _, _ string) (*lookup.Table, error) { return rows.Join(lookup.Linear) }})
	result := keepsPromise(t, p, 1e-5, func(x []float64) float64 { return math.Exp(-x[2]) * math.Sin(x[0]) * math.Sin(x[1]) })
	if result.Rounds > 2 {
		t.Errorf("it took %d passes", result.Rounds)
	}
}

// isHonest checks that an estimate is at most three times too low, whether or not it meets the tolerance.
func isHonest(t *testing.T, text string, tolerance float64, truth exact) {
	t.Helper()
	p := compile(t, text, problem.Options{})
	result := mustSolve(t, p, solution.Settings{Tolerance: tolerance})
	if got := trueError(p, result, truth); result.Error < 1 && !(got <= 3*max(result.Error, tolerance)) {
		t.Errorf("%s: the estimate is %.2g, and the true error %.2g", text, result.Error, got)
	}
}

func TestAmplifiedRoundOffIsInTheEstimate(t *testing.T) {
	isHonest(t, file("u", "u'' - 2*23.7*x*u' = g'' - 2*23.7*x*g'", "u = g on boundary", "domain.x = [-1, 1]; define.g = '0.29 + x*exp(23.7*(x^2 - 1))'"), 1e-10,
		func(x []float64) float64 { return 0.29 + x[0]*math.Exp(23.7*(x[0]*x[0]-1)) })
	isHonest(t, file("u", "u_t = 1e-4*u_xx + 2*(1.2 + 1e-4*(3*pi)^2)*integral(u*sin(3*pi*x))*sin(3*pi*x)", "u = sin(pi*x) at t = 0; u = 0 on boundary", "domain.x = [0, 1]; domain.t = [0, 30]"), 1e-6,
		func(x []float64) float64 { return math.Sin(math.Pi*x[0]) * math.Exp(-1e-4*math.Pi*math.Pi*x[1]) })
}

func TestAnIntegralTermFeedsTheTailOfASmoothStart(t *testing.T) {
	p := compile(t, file("u", "u_t = 0.01*u_xx + 3.76*2/pi*integral(u*cos(16*x))*cos(16*x)", "u = 1/(2 - cos(x)) at t = 0; u_x = 0 on boundary", "domain.x = [0, 'pi']; domain.t = [0, 17]"), problem.Options{})
	keepsPromise(t, p, 1e-3, func(x []float64) float64 {
		sum := 0.5
		for k := 1.0; k < 30; k++ {
			rate := -0.01 * k * k
			if k == 16 {
				rate += 3.76
			}
			sum += math.Pow(2-math.Sqrt(3), k) * math.Cos(k*x[0]) * math.Exp(rate*x[1])
		}
		return 2 * sum / math.Sqrt(3)
	})
}

func TestATinyOutputOfAWaveIsNotTakenForZero(t *testing.T) {
	p := compile(t, file("u", "u_tt = u_xx", "u = 0 on boundary; u = sin(pi*x) at t = 0; u_t = 0 at t = 0", "outputs.d = 'u - sin(pi*x)*cos(pi*t) + 1e-7*x'; "+unitStrip), problem.Options{})
	result := mustSolve(t, p, solution.Settings{Tolerance: 1e-2})
	points := randomPoints(result.Model, nil, 1)
	misses := valuesAt(result.Model, points).Col(1)
	if kernel.Axpy(misses, -1e-7, points.Col(0)); !(rms(misses) < 1e-9 && result.Error <= 1e-2) {
		t.Errorf("the output is off by %.2g, with an estimate of %.2g", rms(misses), result.Error)
	}
}

func TestAFieldThatDiesAwayGrowsAgain(t *testing.T) {
	p := compile(t, file("u", "u_t = 0.01*u_xx + if(t < 0.5, -160, 160)*u", "u = 2 + cos(pi*x) at t = 0; u_x = 0 on boundary", unitStrip), problem.Options{})
	keepsPromise(t, p, 1e-6, func(x []float64) float64 {
		return math.Exp(-160*min(x[1], 1-x[1])) * (2 + math.Cos(math.Pi*x[0])*math.Exp(-0.01*math.Pi*math.Pi*x[1]))
	})
}

func TestARestThatTurnsUnstableIsLeftOrDoubted(t *testing.T) {
	keepsPromise(t, compile(t, file("u", "u' = if(t < 1, -150, 150)*u", "u = 1 at t = 0", "domain.t = [0, 2]"), problem.Options{}), 1e-6,
		func(x []float64) float64 { return math.Exp(-150 * min(x[0], 2-x[0])) })
	isHonest(t, file("u", "u' = if(t < 1, -80, 80)*(u - 1)", "u = 2 at t = 0", "domain.t = [0, 2]"), 1e-6,
		func(x []float64) float64 { return 1 + math.Exp(-80*min(x[0], 2-x[0])) })
}

func TestADelayInATestLimitsTheSteps(t *testing.T) {
	p := compile(t, file("x", "x' = -sign(x(t - 1))", "x = 1 before t = 0", "domain.t = [0, 60]"), problem.Options{})
	keepsPromise(t, p, 1e-6, func(x []float64) float64 { return math.Abs(math.Mod(x[0], 4)-2) - 1 })
}

func TestAThresholdThatIsBarelyCrossedCounts(t *testing.T) {
	findsNumber(t, file("x; n", "x' = cos(t); n' = (x > 0.999999)", "x = 0 at t = 0; n = 0 at t = 0", "outputs.time = 'n(10)'; domain.t = [0, 10]"), 1e-3, 4*math.Acos(0.999999), 3e-3)
}

func TestANarrowLawOfADelayedValueCounts(t *testing.T) {
	findsNumber(t, file("x; n", "x' = 1; n' = 1e4*exp(-((x(t - 1) - 3.3)/1e-4)^2)", "x = 0 before t = 0; n = 0 at t = 0", "outputs.dose = 'n(10)'; domain.t = [0, 10]"), 1e-4, math.SqrtPi, 3e-4)
}
