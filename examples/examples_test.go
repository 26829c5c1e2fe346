package examples

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet"
)

func TestEachExampleMeetsTheTolerance(t *testing.T) {
	paths, err := filepath.Glob("*.toml")
	if err != nil || len(paths) != len(exact) {
		t.Fatalf("there are %d problems and %d exact solutions (%v)", len(paths), len(exact), err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".toml")
		t.Run(name, func(t *testing.T) {
			problem, err := pounet.LoadProblem(path)
			if err != nil {
				t.Fatal(err)
			}
			model, err := pounet.Solve(t.Context(), problem, pounet.SolveOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if status := model.Info().Status; status != pounet.Done {
				t.Errorf("the status is %q", status)
			}
			truth := exact[name]()
			truth.checkFields(t, model)
			truth.checkNumbers(t, model.Info())
		})
	}
}

// checkFields measures each output's error as the tolerance does, at random points.
func (s solution) checkFields(t *testing.T, model *pounet.Model) {
	info, random := model.Info(), rand.New(rand.NewPCG(1, 1))
	point, values := make([]float64, len(info.Inputs)), make([]float64, len(info.Outputs))
	got, want := make([][]float64, len(values)), make([][]float64, len(values))
	for len(got[0]) < 4000 {
		for j, r := range info.Ranges {
			point[j] = r[0] + (r[1]-r[0])*random.Float64()
		}
		truth := s.at(point)
		if truth == nil {
			continue
		}
		model.Eval(values, point)
		for j, v := range values {
			got[j], want[j] = append(got[j], v), append(want[j], truth[j])
		}
	}
	for j, name := range info.Outputs {
		rms := floats.Distance(got[j], want[j], 2) / math.Sqrt(float64(len(got[j])))
		requireTolerance(t, name, rms/stat.StdDev(want[j], nil))
	}
}

func (s solution) checkNumbers(t *testing.T, info pounet.Info) {
	for _, found := range []map[string]float64{info.Parameters, info.Numbers} {
		for name, got := range found {
			requireTolerance(t, name, math.Abs(got/s.numbers[name]-1))
		}
	}
	if count := len(info.Parameters) + len(info.Numbers); count != len(s.numbers) {
		t.Errorf("got %d parameters and numbers, want %d", count, len(s.numbers))
	}
}

func requireTolerance(t *testing.T, name string, miss float64) {
	t.Helper()
	t.Logf("the true error of %s is %.1e", name, miss)
	if !(miss <= pounet.DefaultTolerance) {
		t.Errorf("%s misses the tolerance", name)
	}
}
