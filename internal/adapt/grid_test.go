package adapt

import (
	"math"
	"testing"
)

func TestMidGapError(t *testing.T) {
	none, half := math.NaN(), math.Pow(0.5, gapOrder)
	for name, c := range map[string]struct {
		widths, leftOut []float64
		want            float64
	}{
		"even":             {[]float64{1, 1, 1, 1}, []float64{none, 3, 3, 3, none}, 3 * half},
		"some measured":    {[]float64{1, 1, 1, 1}, []float64{none, 3, none, none, none}, 3 * half},
		"none measured":    {[]float64{1, 1}, []float64{none, none, none}, 0},
		"jump in one gap":  {[]float64{1, 1, 1, 1, 1}, []float64{none, 0, 3, 3, 0, none}, 3 * half / math.Sqrt(5)},
		"jump in a narrow": {[]float64{8, 8, 1, 8, 8}, []float64{none, 0, 3, 3, 0, none}, 3 * half / 4 / math.Sqrt(33)},
	} {
		if got := midGapError(c.widths, c.leftOut); !(math.Abs(got-c.want) < 1e-12) {
			t.Errorf("%s: got %g, want %g", name, got, c.want)
		}
	}
}
