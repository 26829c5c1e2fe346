package solve

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/train"
)

// file writes a problem file. Its lists are separated by semicolons, and rest
// holds further keys and then the tables.
func file(unknowns, equations, conditions, rest string) string {
	list := func(items string) string {
		if items == "" {
			return "[]"
		}
		return `["` + strings.ReplaceAll(items, "; ", `", "`) + `"]`
	}
	return fmt.Sprintf("unknowns = %s\nequations = %s\nconditions = %s\n%s\n", list(unknowns), list(equations), list(conditions), strings.ReplaceAll(rest, "; ", "\n"))
}

const (
	unitLine   = "[domain]; x = [0, 1]"
	unitSquare = "[domain]; x = [0, 1]; y = [0, 1]"
	wideSquare = "[domain]; x = [-1, 1]; y = [-1, 1]"
	unitStrip  = "[domain]; x = [0, 1]; t = [0, 1]"
)

func compile(t *testing.T, text string, options problem.Options) *problem.Problem {
	t.Helper()
	spec, err := problem.Parse("test.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := problem.Compile(spec, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func newRun(ctx context.Context, threads int) train.Run {
	return train.Run{Context: ctx, Pool: parallel.NewPool(threads), Report: func(train.Progress) {}}
}

func mustSolve(t *testing.T, p *problem.Problem, settings Settings) Result {
	t.Helper()
	result, err := Solve(newRun(t.Context(), 1), p, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// An exact function gives the first output at a point.
type exact func(x []float64) float64

// trueError returns the RMS error of the first output at random points of the
// domain, over the standard deviation of the truth or, for a constant, over 1.
func trueError(p *problem.Problem, result Result, truth exact) float64 {
	random, x, y := rand.New(rand.NewPCG(5, 6)), make([]float64, len(p.Coordinates)), make([]float64, len(p.Outputs))
	var values []float64
	squares := 0.0
	for range 4000 {
		for j, c := range p.Coordinates {
			x[j] = c.Low + (c.High-c.Low)*random.Float64()
		}
		if result.Model.Outside(x) == 0 {
			result.Model.Derivatives(nil, 0, y, x)
			values, squares = append(values, truth(x)), squares+math.Pow(y[0]-truth(x), 2)
		}
	}
	unit := stat.PopStdDev(values, nil)
	if unit == 0 {
		unit = 1
	}
	return math.Sqrt(squares/float64(len(values))) / unit
}

// keepsPromise checks that a solve says it met the tolerance, and did.
func keepsPromise(t *testing.T, p *problem.Problem, tolerance float64, truth exact) Result {
	t.Helper()
	result := mustSolve(t, p, Settings{Tolerance: tolerance})
	if got := trueError(p, result, truth); !(got <= tolerance && result.Error <= tolerance) {
		t.Errorf("asked for %g: the estimate is %.2g, and the true error %.2g", tolerance, result.Error, got)
	}
	return result
}
