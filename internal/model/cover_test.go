package model

import (
	"math/rand/v2"
	"testing"
)

func TestOutsideIsInNoBox(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	m := &Model{Inputs: 2, Cover: Cover{Scales: []Scale{{Unit: 1}, {Unit: 1}}}}
	for range 70 {
		x, y := 2*random.Float64()-1.1, 2*random.Float64()-1.1
		m.Cover.Lows, m.Cover.Highs = append(m.Cover.Lows, []float64{x, y}), append(m.Cover.Highs, []float64{x + 0.25, y + 0.15})
	}
	for range 20000 {
		x, want := []float64{2.4*random.Float64() - 1.2, float64(random.IntN(301)-150) / 128}, 1
		for k, low := range m.Cover.Lows {
			if high := m.Cover.Highs[k]; low[0] <= x[0] && x[0] <= high[0] && low[1] <= x[1] && x[1] <= high[1] {
				want = 0
			}
		}
		if got := m.Outside(x); got != want {
			t.Fatalf("%v: %d outside, want %d", x, got, want)
		}
	}
}
