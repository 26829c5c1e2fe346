package solve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// hessianErrors returns the error in u_xx that nine in ten random points stay below: of those where parts blend, and of those within a further margin of that.
func hessianErrors(m *model.Model, truth exact) (blended, beside float64) {
	random, x, hessian := rand.New(rand.NewPCG(1, 2)), make([]float64, m.Inputs), make([]float64, m.Inputs*m.Inputs)
	isShared := func(margins float64) bool {
		return len(cloud.Filter(m.Fields[0].Node.Tiles.Tiles, func(t model.Tile) bool {
			for j, v := range x {
				if max(t.Low[j]-v, v-t.High[j]) > margins*t.Margin[j] {
					return false
				}
			}
			return true
		})) > 1
	}
	var within, next []float64
	for range 10000 {
		for j := range x {
			x[j] = random.Float64()
		}
		if m.Outside(x) > 0 || !isShared(2) {
			continue
		}
		if m.Derivatives(nil, 2, hessian, x); isShared(1) {
			within = append(within, math.Abs(hessian[0]-truth(x)))
		} else {
			next = append(next, math.Abs(hessian[0]-truth(x)))
		}
	}
	slices.Sort(within)
	slices.Sort(next)
	return within[len(within)*9/10], next[len(next)*9/10]
}

func TestTheHessianIsAsGoodWherePartsBlend(t *testing.T) {
	bump := func(steepness float64) (define string, uxx exact) {
		return fmt.Sprintf(`; [define]; g = "1/(1 + %g*((x-0.37)^2 + (y-0.61)^2))"`, steepness), func(x []float64) float64 {
			dx, dy := x[0]-0.37, x[1]-0.61
			q := 1 + steepness*(dx*dx+dy*dy)
			return -2*steepness/q/q + 8*steepness*steepness*dx*dx/q/q/q
		}
	}
	const separable, free = "lap(u) = lap(g)", "lap(u) + x*u = lap(g) + x*g"
	for _, c := range []struct {
		name, equation, domain             string
		steepness, tolerance, limit, ratio float64
	}{
		{"tensor mesh", separable, unitSquare, 100, 1e-6, 5e-5, 1.6},
		{"free mesh", free, unitSquare, 100, 1e-6, 5e-5, 1.6},
		{"cut mesh", separable, "shape = 'ball([0.5, 0.5], 0.5)'; " + unitSquare, 100, 1e-6, 5e-5, 1.6},
		{"solid", free, unitCube, 10, 1e-4, 5e-2, 3},
	} {
		define, truth := bump(c.steepness)
		result := mustSolve(t, compile(t, file("u", c.equation, "u = g on boundary", c.domain+define), problem.Options{}), solution.Settings{Tolerance: c.tolerance})
		blended, beside := hessianErrors(result.Model, truth)
		t.Logf("%s: %.1e and %.1e", c.name, blended, beside)
		if !(blended < min(c.ratio*beside, c.limit)) {
			t.Errorf("%s: u_xx is off by %.2g where parts blend, and by %.2g beside that", c.name, blended, beside)
		}
	}
}

// A fit's points are too far apart to see the layer, so the large parts must not reach into it.
func TestASlopeAcrossAThinStripKeepsItsAccuracy(t *testing.T) {
	const rest = `domain.x = [0, 1]; domain.y = [0, 0.02]; [define]; g = "sin(4*x + 3*y)"; [outputs]; slope = "u_y"`
	p := compile(t, file("u", "lap(u) + x*u = lap(g) + x*g", "u = g at x = 0; u = g at x = 1; u_y = diff(g, y) on boundary where 0 < x < 1", rest), problem.Options{})
	m, got := mustSolve(t, p, solution.Settings{Tolerance: 1e-5}).Model, make([]float64, 2)
	var misses []float64
	for i := range 200 {
		x := []float64{float64(i) / 200, 0.002 * float64(i%10)}
		m.Derivatives(nil, 0, got, x)
		misses = append(misses, got[1]-3*math.Cos(4*x[0]+3*x[1]))
	}
	if miss := stat.PopStdDev(misses, nil); !(miss < 2e-5) {
		t.Errorf("the slope is off by %.1e", miss)
	}
}

func TestBlendingKeepsAThinLayer(t *testing.T) {
	const g = "sin(1 + x + 2*y) + exp((x - 1)/2e-5)"
	p := compile(t, file("u", "u_x - 2e-5*lap(u) = diff(g, x) - 2e-5*lap(g)", "u = g on boundary", unitSquare+`; [define]; g = "`+g+`"`), problem.Options{})
	m, got := mustSolve(t, p, solution.Settings{Tolerance: 1e-5}).Model, make([]float64, 1)
	for y := 0.05; y < 1; y += 0.1 {
		m.Derivatives(nil, 0, got, []float64{1 - 2e-5, y})
		if want := math.Sin(2-2e-5+2*y) + 1/math.E; !(math.Abs(got[0]-want) < 2e-3) {
			t.Errorf("in the layer at y = %.2f, u is %g, want %g", y, got[0], want)
		}
	}
}

func TestBlendingKeepsAKinkThatTheSolutionMakes(t *testing.T) {
	tent := func(x []float64) float64 { return min(x[0], 1-x[0]) }
	checkAll(t, []solvedCase{
		{"a distance", file("u", "u'^2 = 1 + 1e-7*u''", "u = 0 on boundary", `guess.u = "min(x, 1 - x)"; `+unitLine), 1e-5, tent},
		{"a switch", file("u; v", "u' = sign(v); v'' = 0", "u = 0 at x = 0; v = 0.5 - x on boundary", unitLine), 1e-6, tent},
	})
}
