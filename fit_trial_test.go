package pounet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet"
)

// A target is a function on the unit box.
type target func(x []float64) float64

func franke(p []float64) float64 {
	x, y := 9*p[0], 9*p[1]
	return 0.75*math.Exp(-((x-2)*(x-2)+(y-2)*(y-2))/4) + 0.75*math.Exp(-(x+1)*(x+1)/49-(y+1)/10) +
		0.5*math.Exp(-((x-7)*(x-7)+(y-3)*(y-3))/4) - 0.2*math.Exp(-(x-4)*(x-4)-(y-7)*(y-7))
}

func ripple(x []float64) float64 { return math.Sin(4*x[0]+1) * math.Exp(x[len(x)-1]) }

func triangle(z float64) float64 { return 4*math.Abs(z-math.Floor(z+0.5)) - 1 }

// A sample is points as rows, and a value at each.
type sample struct {
	x [][]float64
	y []float64
}

func sampleAt(x [][]float64, f target) sample {
	s := sample{x: x}
	for _, point := range x {
		s.y = append(s.y, f(point))
	}
	return s
}

func scattered(seed uint64, rows, inputs int, f target) sample {
	random, x := rand.New(rand.NewPCG(seed, 1)), make([][]float64, rows)
	for i := range x {
		for range inputs {
			x[i] = append(x[i], random.Float64())
		}
	}
	return sampleAt(x, f)
}

func gridded(f target, levels ...int) sample {
	x := [][]float64{{}}
	for _, count := range levels {
		var longer [][]float64
		for _, point := range x {
			for level := range count {
				longer = append(longer, append(slices.Clone(point), float64(level)/float64(count-1)))
			}
		}
		x = longer
	}
	return sampleAt(x, f)
}

// noisy adds normal noise, whose standard deviation may vary.
func (s sample) noisy(seed uint64, size target) sample {
	random := rand.New(rand.NewPCG(seed, 2))
	s.y = slices.Clone(s.y)
	for i, point := range s.x {
		s.y[i] += size(point) * random.NormFloat64()
	}
	return s
}

func constantly(v float64) target { return func([]float64) float64 { return v } }

// moved returns the same values at other points.
func (s sample) moved(move func(x []float64) []float64) sample {
	s.x = slices.Clone(s.x)
	for i, point := range s.x {
		s.x[i] = move(point)
	}
	return s
}

func (s sample) points() []float64 { return slices.Concat(s.x...) }

func (s sample) data() pounet.Data {
	data := pounet.Data{Outputs: []pounet.Column{{Values: s.y}}}
	for j := range s.x[0] {
		data.Inputs = append(data.Inputs, pounet.Column{Values: sampleAt(s.x, func(x []float64) float64 { return x[j] }).y})
	}
	return data
}

func mustFit(t *testing.T, data pounet.Data, options pounet.Options) *pounet.Model {
	t.Helper()
	model, err := pounet.Fit(t.Context(), data, options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// misses returns the sizes of a model's errors.
func (s sample) misses(model *pounet.Model) []float64 {
	misses := make([]float64, len(s.y))
	model.Eval(misses, s.points())
	for i, y := range s.y {
		misses[i] = math.Abs(misses[i] - y)
	}
	return misses
}

// errorOf returns a model's RMS error over the values' standard deviation.
func (s sample) errorOf(model *pounet.Model) float64 {
	return floats.Norm(s.misses(model), 2) / math.Sqrt(float64(len(s.y))) / stat.StdDev(s.y, nil)
}

// requireAccuracy fails unless the error is under the limit and the model's
// estimate is at most 10 times too hopeful and 30 times too gloomy.
func (s sample) requireAccuracy(t *testing.T, model *pounet.Model, limit float64) {
	t.Helper()
	got, claim := s.errorOf(model), model.Info().EstimatedError
	if !(got <= limit) {
		t.Errorf("the error is %.2g, over the limit %.2g", got, limit)
	}
	if !(got <= max(10*claim, 1e-11) && claim <= 30*max(got, limit)) {
		t.Errorf("the error is %.2g, and the model claims %.2g", got, claim)
	}
}
