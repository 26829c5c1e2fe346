package pounet_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet"
)

// Logistic growth is nonlinear in both parameters, and one is inside a condition.
func TestIntervalsOfParametersCoverTheTruth(t *testing.T) {
	const rate, start, readings = 1.3, 0.05, 60
	growth := func(t float64) float64 { return 1 / (1 + (1/start-1)*math.Exp(-rate*t)) }
	truth, covered := map[string]float64{"rate": rate, "start": start}, map[string]int{}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		times, seen := make([]float64, readings), make([]float64, readings)
		for i := range times {
			times[i] = 5 * float64(i+1) / readings
			seen[i] = growth(times[i]) + 0.01*random.NormFloat64() // 1% of the final size
		}
		model, err := pounet.Solve(t.Context(), pounet.Problem{
			Unknowns:     []string{"n"},
			Equations:    []string{"n' = rate*n*(1 - n)"},
			Conditions:   []string{"n = start at t = 0"},
			Domain:       []pounet.Range{{Name: "t", Low: 0, High: 5}},
			Parameters:   map[string]any{"rate": 1, "start": 0.1},
			Observations: [][]pounet.Column{{{Name: "t", Values: times}, {Name: "n", Values: seen}}},
		}, pounet.SolveOptions{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		info := model.Info()
		for name, want := range truth {
			if math.Abs(info.Parameters[name]-want) <= 1.96*info.StandardErrors[name] {
				covered[name]++
			}
		}
	}
	t.Logf("of 100 intervals, these cover the truth: %v", covered)
	for name := range truth {
		if covered[name] < 88 || covered[name] > 99 {
			t.Errorf("the 95%% interval of %s covers the truth %d times in 100, want 88 to 99", name, covered[name])
		}
	}
}
