package problem

import (
	"fmt"
	"math"
	"testing"
)

func TestOnlyAPolynomialHasADegree(t *testing.T) {
	for source, want := range map[string]float64{
		"exp(2)/3": 1, "x*u/7": 2, "(x + u)^3*u_x - x": 4, "x^40": 40,
		"1/(x + 1)": math.Inf(1), "x^2.5": math.Inf(1), "exp(u)": math.Inf(1), "if(u < 0.5, 1, 2)": math.Inf(1), "abs(x - 0.3)": math.Inf(1),
	} {
		spec, err := Parse("test.toml", fmt.Appendf(nil, "unknowns = ['u']\nequations = ['u_xx = %s']\nconditions = ['u = 0 on boundary']\ndomain.x = [0, 1]", source))
		if err != nil {
			t.Fatal(err)
		}
		p, err := Compile(spec, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Equations[0].Degree; got != want {
			t.Errorf("with the source %s the degree is %g, not %g", source, got, want)
		}
	}
}
