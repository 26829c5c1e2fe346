package profile

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/adapt/mixture"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

var (
	seeds     = flag.Uint64("seeds", 1, "how many random functions of each kind to fit")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first")
)

const inputs = 6

// The quantities have a standard deviation of about 1.
type quantities struct{ first, second, radius float64 }

// draw returns some samples of a function of random quantities, and the same function's at many other points. A model has
// most of its error at one point in thousands, so with fewer the true error itself would be ten times off.
func draw(seed uint64, f func(quantities) float64, noise float64) (samples, truth train.Samples) {
	random, numbers := rand.New(rand.NewPCG(seed, 1)), linalg.New(inputs, 3)
	for i := range numbers.Data {
		numbers.Data[i] = random.NormFloat64() * math.Sqrt(3.0/inputs)
	}
	floats.Scale(0.2, numbers.Col(2))
	at := func(points int, noise float64) train.Samples {
		s, x := train.Samples{X: linalg.New(points, inputs), Y: linalg.New(points, 1)}, make([]float64, inputs)
		for i := range points {
			for j := range x {
				x[j] = 2*random.Float64() - 1
				s.X.Set(i, j, x[j])
			}
			s.Y.Data[i] = f(quantities{floats.Dot(x, numbers.Col(0)), floats.Dot(x, numbers.Col(1)), floats.Distance(x, numbers.Col(2), 2)}) + noise*random.NormFloat64()
		}
		return s
	}
	return at(900, noise), at(100_000, 0)
}

// A kind is a function, the noise of its samples, and the error that a fit to them should reach.
type kind struct {
	f           func(quantities) float64
	noise, want float64
}

var kinds = map[string]kind{
	"a ridge":       {func(q quantities) float64 { return math.Atan(4 * q.first) }, 0, 1e-4},
	"a wave":        {func(q quantities) float64 { return math.Sin(2 * q.first) }, 0, 1e-3},
	"a radius":      {func(q quantities) float64 { return math.Cos(2 * q.radius * q.radius) }, 0, 1e-3},
	"two ridges":    {func(q quantities) float64 { return math.Tanh(2*q.first) + math.Sin(q.second) }, 0, 1e-3},
	"a noisy ridge": {func(q quantities) float64 { return math.Tanh(3 * q.first) }, 0.03, 0.015},
}

// fit returns the error of a fit, or infinity if none betters the pilot. It fails unless the estimate is within ten times of that.
func (k kind) fit(t *testing.T, seed uint64) float64 {
	run := train.Run{Context: t.Context(), Report: func(train.Progress) {}}
	samples, truth := draw(seed, k.f, k.noise)
	rough := mixture.FitOne(run, samples)
	pilot := Pilot{func(x linalg.Matrix) []float64 { return rough.Values(nil, x, 1).Data }, math.Hypot(k.noise, rms(truth, residuals(run, truth, rough)))}
	fitted, isBetter := Fit(run, samples, pilot, 1e-6)
	if !isBetter {
		return math.Inf(1)
	}
	got := rms(truth, residuals(run, truth, fitted.Root))
	ratio := rms(samples, fitted.Misses.Data) / math.Hypot(got, k.noise)
	t.Logf("seed %d: the error is %.1e beside the pilot's %.1e, and the estimate is %.2g times it", seed, got, pilot.Error, ratio)
	if !(ratio > 0.1 && ratio < 10) {
		t.Fail()
	}
	return got
}

// With -seeds 10 -first-seed N -v this is the measurement that docs/many.md reports.
func TestFindsDirectionsAndRadii(t *testing.T) {
	for name, k := range kinds {
		t.Run(name, func(t *testing.T) {
			var errors []float64
			for seed := range *seeds {
				errors = append(errors, k.fit(t, *firstSeed+seed))
			}
			if median := cloud.Quantile(errors, 0.5); !(median < k.want) {
				t.Errorf("the median error is %.1e", median)
			}
		})
	}
}

// The first errs thousands of times more than its residual shows. In the second, an outer point that is left out misses by far more than new ones do.
func TestTheEstimateCountsTheTails(t *testing.T) {
	for name, seed := range map[string]uint64{"a radius": 4, "a ridge": 2} {
		if got := kinds[name].fit(t, seed); !(got < kinds[name].want) {
			t.Errorf("%s: the error is %.1e", name, got)
		}
	}
}

func TestFindsNothingInNoise(t *testing.T) {
	samples, _ := draw(0, func(quantities) float64 { return 0 }, 1)
	pilot := Pilot{func(x linalg.Matrix) []float64 { return x.Col(0) }, 1}
	if fitted, isBetter := Fit(train.Run{Context: t.Context()}, samples, pilot, 1e-6); isBetter {
		t.Errorf("got a %s", fitted.Method)
	}
}
