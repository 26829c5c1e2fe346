package problem

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

func TestMeaning(t *testing.T) {
	const x, y, a, b = 0.3, 0.8, 0.7, -0.4
	u := math.Exp(a*x + b*y)
	condition := func(text string) string {
		return `equations = ["u = 0"] | conditions = ["` + text + `"]`
	}
	equation := func(text string) string { return `equations = ["` + text + `"]` }
	for text, want := range map[string]float64{
		equation("u_xxy - u_yyyy = -x^2"):                                                    (a*a*b-b*b*b*b)*u + x*x,
		equation("diff(if(u < 2, 3*u, u + 4), x) = 0"):                                       3 * a * u,
		equation("lap(lap(u)) = 0"):                                                          (a*a + b*b) * (a*a + b*b) * u,
		equation("div(x*u*grad(u) + [y, u]/2) = 0"):                                          u*u*(a+2*x*(a*a+b*b)) + b*u/2,
		equation("diff(u^2, y, 3) = dot(grad(u), [1, 2])"):                                   8*b*b*b*u*u - (a+2*b)*u,
		equation("if(0 < x < 0.5 and not u > 9, u, log(-1)) = 0"):                            u,
		equation("min(u, 5, x) + max(x, y) = abs(x - y) + (u >= 0)"):                         x + y - (y - x) - 1,
		equation("u = e + u_x") + ` | [define] | e = "2*u_x" | u_x = 4`:                      u - 12,
		equation("q_y = 0") + ` | [define] | q = "y*u"`:                                      u + y*b*u,
		equation("A*u^B = 0") + " | [parameters] | A = 1 | B = 1":                            2 * u * u * u,
		equation("diff(k(u), x, 2) = 0") + ` | tables.k = "square.csv"`:                      4 * a * a * u * u,
		condition("u_n + u_nn = normal(y) on boundary"):                                      (0.6*a+0.8*b)*(1+0.6*a+0.8*b)*u - 0.8,
		condition("u_n = normal(x) at y = 0"):                                                -b * u,
		equation("u_x1x10 = 0") + " | domain = {x1=[0,1], x10=[0,1]}":                        a * b * u,
		equation("lap(u) = u'") + " | sweep=['k'] | domain={x=[0,1], k=[0,1]}":               (a*a - a) * u,
		equation("lap(u) = u_t") + " | domain = {x=[0,1], t=[0,1]}":                          (a*a - b) * u,
		equation("lap(u) = 0") + " | geometry = 'cylindrical' | domain = {r=[0,1], z=[0,1]}": (a*a + a/x + b*b) * u,
		equation("lap(u) = 0") + " | geometry = 'spherical' | domain = {r=[0,1], t=[0,1]}":   (a*a + 2*a/x) * u,
	} {
		p := mustCompile(t, text, Options{})
		r := p.Equations[0]
		if p.Conditions != nil {
			r = p.Conditions[0].Residual
		}
		at := arguments(r, 0, x, y)
		value, partials := []float64{0}, linalg.New(1, len(r.Slots)+len(r.Scalars))
		if r.Eval(new(jet.Arena), at, value, partials); !near(value[0], want, 1e-14) {
			t.Errorf("%s: got %v, want %v", text, value[0], want)
		}
		for j, got := range partials.Data {
			var variable *float64
			if j < len(r.Slots) {
				variable = &at.Slots.Data[j]
			} else {
				variable = &at.Scalars[r.Scalars[j-len(r.Slots)]]
			}
			const h = 1e-7
			*variable += h
			if slope := (valueOf(r, at) - value[0]) / h; !near(got, slope, 1e-5) {
				t.Errorf("%s: partial %d is %v, and a difference gives %v", text, j, got, slope)
			}
			*variable -= h
		}
	}
}

func TestLinear(t *testing.T) {
	for text, want := range map[string]bool{
		"sin(x)*u_xx + abs(y)*u = A": true, "u*u_x = A": false, "A*u = 1": false, "u_xx = if(u > 0, 1, 2) + A": false,
	} {
		if got := mustCompile(t, `equations = ["`+text+`"] | parameters.A = 1`, Options{}).Equations[0].Linear; got != want {
			t.Errorf("%s: Linear is %v", text, got)
		}
	}
}

func TestBatchesMatchSinglePoints(t *testing.T) {
	r := mustCompile(t, `equations = ["u*u_x = sin(x*y)"]`, Options{}).Equations[0]
	const n = 700
	at := Arguments{Points: linalg.New(n+5, 2).Slice(5, n+5, 0, 2), Slots: linalg.New(n, 2)}
	for i := range n {
		one := arguments(r, 0, float64(i)/n, 0.5)
		at.Points.Slice(i, i+1, 0, 2).CopyFrom(one.Points)
		at.Slots.Slice(i, i+1, 0, 2).CopyFrom(one.Slots)
	}
	arena, values, partials := new(jet.Arena), make([]float64, n), linalg.New(n, 2)
	if allocations := testing.AllocsPerRun(5, func() { r.Eval(arena, at, values, partials) }); allocations > 0 {
		t.Errorf("Eval allocates %v times", allocations)
	}
	for i, got := range values {
		if want := valueOf(r, arguments(r, 0, float64(i)/n, 0.5)); got != want || partials.At(i, 0) != at.Slots.At(i, 1) {
			t.Fatalf("point %d: got %v, want %v", i, got, want)
		}
	}
}

func TestScalars(t *testing.T) {
	p := mustCompile(t, `equations = ["lap(u) = E*u"] | conditions = ["integral(u^2) = 1"] | geometry = "spherical" | domain.r = [0, "L"]
		[define] | L = 1 | unused = "integral(u^3)" | [parameters] | E = "2*L" | [outputs] | flow = "integral(u_n, at r = L)/E" | g = "u_r"`,
		Options{Set: map[string]string{"L": "2*2"}})
	got := fmt.Sprint(p.Coordinates[0].High, p.Parameters, len(p.Integrals), p.Integrals[0].Constrains, p.Integrals[1].Constrains,
		p.Integrals[1].Place.At, p.Totals[0].Scalars, p.Numbers[0].Name, p.Numbers[0].Value.Scalars, p.Outputs[1].Name)
	if want := "4 [{E 8}] 2 true false map[0:4] [1]flow[0 2]g"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	integrand := p.Integrals[0].Integrand
	if got, want := valueOf(integrand, arguments(integrand, 0, 0.5)), math.Pi*math.Exp(0.7); !near(got, want, 1e-14) {
		t.Errorf("the integrand with its measure is %v, want %v", got, want)
	}
}

func TestSelect(t *testing.T) {
	points := linalg.View(5, 2, []float64{0, 1, 0.5, 0.5, 0.7, 0.5, 0.5, 1, 0.3, 0.5})
	for place, want := range map[string][]int{
		"on boundary":                   {1, 2, 3, 4}, // less the axis
		"on box":                        {1, 2},
		"on hole":                       {3, 4},
		"on boundary where z < 1":       {1, 3, 4},
		"on hole where r == 0.7":        {4},
		"on boundary where inside(top)": {2},
	} {
		p := mustCompile(t, `equations = ["lap(u) = 0"] | conditions = ["u = 0 `+place+`"] | geometry = "cylindrical" | shape = "box - hole"
			domain = {r = [0, 1], z = [0, 1]} | [shapes] | hole = "ball([0.5, 0.5], 0.2)" | top = "rect([0, 0.9], [1, 1])"`, Options{})
		if got := p.Conditions[0].Place.Select(new(jet.Arena), points); !slices.Equal(got, want) {
			t.Errorf("%s keeps %v, want %v", place, got, want)
		}
	}
}

func TestFeatures(t *testing.T) {
	p := mustCompile(t, `equations = ["lap(u) = abs(x - 0.25)"]
		conditions = ["u = 0 at y = 0 where x > 0.5", "u = max(y, 0.75) on boundary where x < 1", "u_y = 0 at y = 0.125"]`, Options{})
	if got, want := fmt.Sprint(p.Features), "[{[0.25 0] [0.25 1]} {[0.5 0] [0.5 0]} {[0 0.75] [1 0.75]} {[0 0.125] [1 0.125]}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestObservations(t *testing.T) {
	data := mustCompile(t, `equations = ["lap(u) = 0"] | data = "u,y,x"`, Options{}).Data
	if got := fmt.Sprint(data[0].Points.Data, data[0].Values); len(data) != 1 || got != "[0.1 1 0 1] [7 9]" {
		t.Errorf("got %s", got)
	}
}

func TestTableRange(t *testing.T) {
	for equation, want := range map[string]string{
		"k(u) = 0": "", "if(u < 0.5, k(3*u), 0) = u": "", "u_x = k(3*u)": "p.toml:2: the solution leaves the range of table k: a is 3 at x = 0, y = 0",
	} {
		p := mustCompile(t, `equations = ["`+equation+`"] | tables.k = "square.csv"`, Options{})
		err := p.CheckTables(new(jet.Arena), p.Equations[0], arguments(p.Equations[0], 0, 0, 0))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", equation, err, want)
		}
	}
}
