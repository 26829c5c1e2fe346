package chart

import (
	"math"
	"strconv"
	"testing"
)

func TestTicksAreDistinctAndStandWhereTheySay(t *testing.T) {
	for _, values := range [][]float64{
		{0, 1}, {-1, 1}, {0.31, 0.87}, {101325 - 0.1, 101325 + 0.1}, {1e-12, 1e12}, {1e-250, 3e-250}, {-1.7e308, 1.7e308},
		{2, 45}, {7, 7}, {0, 0}, {1, 1 + 1e-12}, {math.NaN(), math.Inf(1)}, {},
	} {
		for _, log := range []bool{false, true} {
			a := Axis{Log: log}.Over(values).Padded()
			ticks := a.ticks()
			if len(ticks) < 2 {
				t.Errorf("%+v has the ticks %v", a, ticks)
			}
			for i, tick := range ticks {
				v, err := strconv.ParseFloat(tick.Label, 64)
				if err != nil || math.Abs(a.Share(v)-tick.Value) > 2e-3 || i > 0 && tick.Value <= ticks[i-1].Value {
					t.Errorf("%+v has the wrong tick %v", a, tick)
				}
			}
		}
	}
}
