package problem

import (
	"math"
	"testing"
)

func TestPeaksAreFoundFromTheirFormulas(t *testing.T) {
	broad := math.Inf(1)
	for _, c := range []struct {
		source string
		// reach is that of the one peak, at (0.3, 0.6), or nil if there is none.
		reach []float64
	}{
		{"exp(-((x - 0.3)/1e-7)^2 - ((y - 0.6)/1e-4)^2)", []float64{1e-7, 1e-4}},
		{"y*tanh((x - 0.3)/1e-5)", []float64{1e-5, broad}},
		{"1/(1 + exp((y - 0.6)/1e-6))", []float64{broad, 1e-6}},
		{"1/(1e-10 + (x - 0.3)^2 + (y - 0.6)^2)", []float64{1.3e-5, 1.3e-5}},
		{"cos(x - 0.3)^1e8", []float64{1.4e-4, broad}},
		{"exp(-20*(x - 0.3)^2)*sin(100*y)/(1 + x)", nil},
		{"1/sqrt((x - 0.3)^2 + (y - 0.6)^2)", nil},
	} {
		p, err := compileText(file(`equations = ["lap(u) = `+c.source+`"]`), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if len(p.Peaks) != min(1, len(c.reach)) {
			t.Errorf("%s has the peaks %v", c.source, p.Peaks)
			continue
		}
		for axis, want := range c.reach {
			got := p.Peaks[0]
			if got.Reach[axis] < want/2 || got.Reach[axis] > 2*want || math.Abs(got.Centre[axis]-[]float64{0.3, 0.6}[axis]) > want/10 {
				t.Errorf("%s has the peak %v, and should reach %v", c.source, got, c.reach)
			}
		}
	}
}
