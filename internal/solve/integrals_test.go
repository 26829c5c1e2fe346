package solve

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// In each of these u is 1 + s, so that steps and cells need nothing fine, and only the integrand is hard.
func TestAnIntegralOfATransientFollowsItsIntegrand(t *testing.T) {
	const peak = "u + exp(-((%s)/1e-4)^2)/1e-4/sqrt(pi)"
	warming := func(output string) string {
		return file("u", "u_t = u_xx + 1", "u = 1 at t = 0; u_x = 0 on boundary", "outputs.total = '"+output+"'; "+unitStrip)
	}
	for integrand, want := range map[string]float64{
		fmt.Sprintf(peak, "S - 0.3"): 2.5,
		fmt.Sprintf(peak, "u - 1.3"): 2.5,
		"sin(200*u)^2":               0.5 - (math.Sin(800)-math.Sin(400))/800,
		"abs(u - 1.3) < 1e-3":        2e-3,
		"u > 1.3":                    0.7,
		"u/S^0.75":                   4.8,
	} {
		inTime, inSpace := strings.ReplaceAll(integrand, "S", "t"), strings.ReplaceAll(integrand, "S", "x")
		texts := []string{
			file("u", "u' = 1", "u = 1 at t = 0", "domain.t = [0, 1]; outputs.total = 'integral("+inTime+")'"),
			file("u", "u_t = u_xx", "u = 1 + x at t = 0; u = 1 + x on boundary", "outputs.total = 'integral("+inSpace+", at t = 1)'; "+unitStrip),
		}
		if want != 4.8 {
			texts = append(texts, warming("integral("+strings.ReplaceAll(inTime, "u", "u(0.5, t)")+", t, 0, 1)"))
		}
		if want == 2.5 {
			texts = append(texts, warming("integral(integral("+inTime+"), t, 0, 1)"))
		}
		for _, text := range texts {
			t.Run("", func(t *testing.T) { findsNumber(t, text, 1e-6, want, 1e-6) })
		}
	}
}

func TestAnIntegralOverAShapeAtAnInstantFollowsItsIntegrand(t *testing.T) {
	findsNumber(t, file("u", "u_t = lap(u)", "u = x at t = 0; u = x on boundary",
		"outputs.total = 'integral(exp(-((u - 0.3)^2 + y^2)/1e-6), at t = 1)'; domain = {x = [-1, 1], y = [-1, 1], t = [0, 1]}; shape = 'ball([0, 0], 1)'"), 1e-4, pi*1e-6, 1e-4)
}

func TestAnIntegralOnASideOrAPeriodFollowsItsIntegrand(t *testing.T) {
	const square = "; domain = {x = [0, 1], y = [0, 1], t = [0, 1]}"
	findsNumber(t, file("u", "u_t = lap(u)", "u = x at t = 0; u = x on boundary", "outputs.total = 'integral(exp(-((u - 0.3)/1e-4)^2), on boundary at t = 1)'"+square), 1e-4, 2e-4*math.SqrtPi, 1e-4)
	findsNumber(t, file("u", "u_t = 1e-9*lap(u)", "u = sin(2*pi*x) at t = 0", "periodic = ['x', 'y']; outputs.total = 'integral(u > 0.5, at t = 1)'"+square), 1e-3, 1.0/3, 1e-3)
}

func TestAPoleAtASideIsWeighedByItsPower(t *testing.T) {
	total := func(integrand string) string {
		return file("u", "u'' = 0", "u = 1 + x on boundary", "outputs.total = 'integral("+integrand+")'; "+unitLine)
	}
	for integrand, want := range map[string]float64{"u + 1e-3/x^0.9": 1.51, "(u - 1)/x": 1} {
		if result := mustSolve(t, compile(t, total(integrand), problem.Options{}), solution.Settings{Tolerance: 1e-3}); !(math.Abs(result.Numbers[0]/want-1) < 2e-3 && result.Error <= 1e-3) {
			t.Errorf("%s gives %v with an estimate of %.2g, want %v", integrand, result.Numbers[0], result.Error, want)
		}
	}
	spec, _ := problem.Parse("p.toml", []byte(total("u + 1e-9/(1 - x)")))
	if _, err := problem.Compile(spec, problem.Options{}); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("an integral that diverges gives the error %v", err)
	}
}

func TestAnIntegralThatDivergesSlowlyIsNotTrusted(t *testing.T) {
	for _, text := range []string{
		file("u", "u'' = u", "u = 1 at x = 0; u = 0 at x = inf", "domain.x = [0, inf]; outputs.total = 'integral(u + 1e-9/(1 + x))'"),
		file("u", "u'' = u - 1e-9/(1 + x)", "u = 1 at x = 0; u = 0 at x = inf", "domain.x = [0, inf]; outputs.total = 'integral(u)'"),
		file("u", "u' = -u", "u = 1 at t = 0", "domain.t = [0, inf]; outputs.total = 'integral(u + 1e-9/(1 + t))'"),
		file("u", "u' = -u", "u = 1 at t = 0", "domain.t = [0, inf]; outputs.total = 'integral(u + 1e-20/(1 + t))'"),
		file("u", "u'' = u", "u = 1 - x on boundary", "outputs.total = 'integral(u + 1e-12/abs(x - 0.3))'; "+unitLine),
		file("u", "u' = -1", "u = 1 at x = 0", "outputs.total = 'integral(u + 1e-12*tan(2*x))'; "+unitLine),
		file("u", "lap(u) = 0", "u = x + y on boundary", "outputs.total = 'integral(u + 1e-12/abs(u - 0.7))'; "+unitSquare),
		file("u", "lap(u) = 0", "u = x on boundary", "outputs.total = 'integral(u + 1e-12/((x - 0.3)^2 + (y - 0.4)^2))'; "+unitSquare),
	} {
		if result := mustSolve(t, compile(t, text, problem.Options{}), solution.Settings{Tolerance: 1e-6}); result.Error < 0.1 {
			t.Errorf("%s has an estimate of %.2g", text, result.Error)
		}
	}
	findsNumber(t, file("u", "u'' = u", "u = 1 at x = 0; u = 0 at x = inf", "domain.x = [0, inf]; outputs.total = 'integral(u + 1e-9/(1 + x)^1.2)'"), 1e-6, 1+5e-9, 1e-8)
}

func TestADenominatorMayVanishWhereTheIntegralExists(t *testing.T) {
	const sineIntegral = 0.946083070367183
	for integrand, want := range map[string]float64{
		"u/x":                         sineIntegral,
		"u/abs(u)":                    1,
		"if(x > 0.4, 1/(x - 0.3), 0)": math.Log(7),
		"1/(1e-12 + (x - 0.3)^2)":     1e6 * (math.Atan(0.3e6) + math.Atan(0.7e6)),
	} {
		findsNumber(t, file("u", "u'' = -u", "u = sin(x) on boundary", "outputs.total = 'integral("+integrand+")'; "+unitLine), 1e-6, want, 3e-6)
	}
	findsNumber(t, file("u", "u'' = u - 1", "u = 0 at x = 0; u = 1 at x = inf", "domain.x = [0, inf]; outputs.total = 'integral(1 - u)'"), 1e-6, 1, 3e-6)
}

func TestCollocationHoldsANumberToItsOwnValue(t *testing.T) {
	const want = 2.0348053192075 // by quadrature of 1/√(sin x)
	p := compile(t, file("u", "u''' = -cos(x)", "u = sin(x) on boundary; u' = 1 at x = 0", "outputs.total = 'integral(1/sqrt(abs(u))) - 2'; "+unitLine), problem.Options{})
	if result := mustSolve(t, p, solution.Settings{Tolerance: 1e-4}); !(math.Abs(result.Numbers[0]/(want-2)-1) < 3e-4 && result.Error <= 1e-4) {
		t.Errorf("got %v with an estimate of %.2g, want %v", result.Numbers[0], result.Error, want-2)
	}
}
