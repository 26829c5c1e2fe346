package paper

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// Cross returns sin(2πs) at 1001 points on the two axes of [-1, 1]².
func Cross() train.Samples {
	const half = 250
	s := train.Samples{X: linalg.New(4*half+1, 2), Y: linalg.New(4*half+1, 1)}
	i := 0
	for axis := range 2 {
		for step := -half; step <= half; step++ {
			if step == 0 && axis == 1 {
				continue
			}
			at := float64(step) / half
			s.X.Set(i, axis, at)
			s.Y.Set(i, 0, math.Sin(2*math.Pi*at))
			i++
		}
	}
	return s
}

// A Wave is the triangle wave on [0, 1] with this many pieces, raised to the
// power Degree. It is that of the paper's figures, which differ from its formula.
type Wave struct{ Pieces, Degree int }

func (w Wave) at(x float64) float64 {
	z := x * float64(w.Pieces) / 2
	return math.Pow(4*math.Abs(z-math.Floor(z+0.5))-1, float64(w.Degree))
}

func (w Wave) name() string {
	if w.Degree == 1 {
		return "triangle"
	}
	return "quadratic"
}

// Samples returns the wave at 2000 random points, always the same ones.
func (w Wave) Samples() train.Samples {
	rng, xs := rand.New(rand.NewPCG(0, 0)), make([]float64, 2000)
	for i := range xs {
		xs[i] = rng.Float64()
	}
	return w.samplesAt(xs)
}

// grid returns evenly spaced points of [0, 1], and the wave's samples there.
func (w Wave) grid(count int) ([]float64, train.Samples) {
	xs := floats.Span(make([]float64, count), 0, 1)
	return xs, w.samplesAt(xs)
}

// samplesAt scales the points to [-1, 1], as the trainers expect.
func (w Wave) samplesAt(xs []float64) train.Samples {
	s := train.Samples{X: linalg.New(len(xs), 1), Y: linalg.New(len(xs), 1)}
	for i, x := range xs {
		s.X.Data[i], s.Y.Data[i] = 2*x-1, w.at(x)
	}
	return s
}
