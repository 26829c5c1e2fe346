package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

func quiet(t *testing.T) train.Run {
	return train.Run{Context: t.Context(), Report: func(train.Progress) {}}
}

// sine returns weighted samples of sin(3x)·y with noise, some with known slopes.
func sine(seed uint64, rows int) train.Samples {
	random := rand.New(rand.NewPCG(seed, 1))
	s := train.Samples{X: linalg.New(rows, 2), Y: linalg.New(rows, 1), Slopes: []linalg.Matrix{linalg.New(rows, 2)}}
	for i := range rows {
		x, y := 2*random.Float64()-1, 2*random.Float64()-1
		s.X.Set(i, 0, x)
		s.X.Set(i, 1, y)
		s.Y.Set(i, 0, math.Sin(3*x)*y+0.05*random.NormFloat64())
		s.Slopes[0].Set(i, 0, []float64{3 * math.Cos(3*x) * y, math.NaN()}[i%2])
		s.Slopes[0].Set(i, 1, []float64{math.Sin(3 * x), math.NaN()}[i/2%2])
		s.Weights = append(s.Weights, 0.5+random.Float64())
	}
	return s
}

func TestGradientIsThatOfTheEvidence(t *testing.T) {
	e, random := evidence{blocks: []*system{newBlock(sine(1, 30)), newBlock(sine(2, 21))}}, rand.New(rand.NewPCG(3, 3))
	p := start(sine(1, 1))
	for k := range p {
		p[k] = random.NormFloat64() / 2
	}
	e.cost(p)
	gradient, curvature := e.derivatives(p)
	for k, got := range gradient {
		const step = 1e-3
		ahead, behind := slices.Clone(p), slices.Clone(p)
		ahead[k], behind[k] = p[k]+step, p[k]-step
		if want := (e.cost(ahead) - e.cost(behind)) / (2 * step); !(math.Abs(got-want) < 1e-3) {
			t.Errorf("derivative %d is %g, and a difference gives %g", k, got, want)
		}
	}
	if !new(linalg.Cholesky).Factor(nil, curvature) {
		t.Error("the curvature is not positive definite")
	}
}

func TestMissesAreThoseOfRefits(t *testing.T) {
	s := sine(1, 40)
	requireMissesOfRefits(t, s, true)
	s.Slopes = nil
	requireMissesOfRefits(t, s, false)
}

func requireMissesOfRefits(t *testing.T, s train.Samples, grouped bool) {
	t.Helper()
	design, thirds := Learn(quiet(t), s, nil, "").Hyperparameters, make([]int, 40)
	for i := range thirds {
		thirds[i] = i%4 - 1
	}
	groupings := [][]int{cloud.Count(40)}
	if grouped {
		groupings = append(groupings, thirds)
	}
	fitted := design.Fit(quiet(t), s, groupings[1:])[0]
	for column, grouping := range groupings {
		for i, group := range grouping {
			got := fitted.Misses.At(i, column)
			if group < 0 {
				if !math.IsNaN(got) {
					t.Errorf("point %d is in no group, but has the miss %g", i, got)
				}
				continue
			}
			refit := design.Fit(quiet(t), s.Pick(cloud.Where(grouping, func(other int) bool { return other != group })), nil)[0]
			if want := s.Y.At(i, 0) - refit.Root.Values(nil, linalg.PickRows(s.X, []int{i}), 1).At(0, 0); !(math.Abs(got-want) < 1e-5) {
				t.Errorf("in column %d, point %d misses by %g, and a refit by %g", column, i, got, want)
			}
		}
	}
}

func TestAnInputThatMarksBatchesIsFound(t *testing.T) {
	const rows, batches, noise = 400, 130, 0.05
	for _, spread := range []float64{0, 3 * noise} {
		random, s := rand.New(rand.NewPCG(1, 2)), train.Samples{X: linalg.New(rows, 2), Y: linalg.New(rows, 1)}
		var mark, offset float64
		for i := range rows {
			if i%(rows/batches) == 0 {
				mark, offset = 2*random.Float64()-1, spread*random.NormFloat64()
			}
			s.X.Set(i, 0, 2*random.Float64()-1)
			s.X.Set(i, 1, mark)
			s.Y.Set(i, 0, math.Sin(3*s.X.At(i, 0))+mark+offset+noise*random.NormFloat64())
		}
		smooth := start(s)
		smooth.axis(1)[weights+profiles-1] = -5
		e := evidence{blocks: []*system{newBlock(s)}}
		if found := e.withBatches(quiet(t), s.X, smooth); (found != nil) != (spread > 0) {
			t.Errorf("with offsets of %g, got %v", spread, found)
		}
	}
}

func TestTheCornersOfABoxCanBeHalved(t *testing.T) {
	const inputs = 12
	s := train.Samples{X: linalg.New(1<<inputs, inputs), Y: linalg.New(1<<inputs, 1)}
	for i := range s.X.Rows {
		for j := range inputs {
			s.X.Set(i, j, float64(i>>j&1*2-1))
		}
		s.Y.Set(i, 0, s.X.At(i, 0))
	}
	fits := start(s).Fit(quiet(t), s, nil)
	if fits == nil || cloud.Typical(fits[0].Misses.Data) > 0.2 {
		t.Errorf("the fit failed, or its misses are large")
	}
}
