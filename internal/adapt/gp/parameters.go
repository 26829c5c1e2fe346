package gp

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// Hyperparameters are what the evidence is maximised over: the logarithm of the
// ridge, then an [axis] for each input. They are unbounded, and a weak prior
// draws each towards 0.
type Hyperparameters []float64

// An axis is one input's parameters, at these places.
type axis []float64

const (
	profiles = len(model.Profiles)

	rates      = 0 // one for each profile
	weights    = rates + profiles
	knee       = weights + profiles
	slopeRidge = knee + 1
	axisSize   = slopeRidge + 1
)

// Where the parameters are 0, the rougher profile is narrower and weaker.
var (
	firstRates   = [profiles]float64{2, 12}
	firstWeights = [profiles]float64{1, 0.02}
)

// priorVariance is that of each parameter.
const priorVariance = 9

func start(s train.Samples) Hyperparameters { return make(Hyperparameters, 1+axisSize*s.X.Cols) }

func (p Hyperparameters) axis(j int) axis { return axis(p[1+j*axisSize : 1+(j+1)*axisSize]) }

// ridge is the variance of the noise over that of the function.
func (p Hyperparameters) ridge() float64 { return math.Exp(2*p[0] - 5) }

// raiseRidge multiplies the ridge, or the least that counts, by a factor.
func (p Hyperparameters) raiseRidge(factor float64) {
	p[0] += math.Log(factor*max(1, leastRidge/p.ridge())) / 2
}

// relevance says how fast the kernel falls off along each input.
func (p Hyperparameters) relevance(inputs int) []float64 {
	relevance := make([]float64, inputs)
	for j := range relevance {
		s := p.axis(j).shape()
		relevance[j] = kernel.Dot(s.Weights[:], s.Rates[:])
	}
	return relevance
}

func (a axis) shape() (s model.Shape) {
	for k := range profiles {
		s.Rates[k], s.Weights[k] = firstRates[k]*math.Exp(a[rates+k]), firstWeights[k]*math.Exp(a[weights+k])
	}
	s.Flat = 1 / (1 + kernel.Sum(s.Weights[:]))
	kernel.Affine(s.Weights[:], s.Weights[:], s.Flat, 0)
	return s
}

// narrow gives the rougher profile its first weight, and about a ten-thousandth of the input's range as its length.
func (a axis) narrow() { a[rates+profiles-1], a[weights+profiles-1] = 7, 0 }

// warp takes [-1, 1] to [0, 1]: evenly for a large knee, like a logarithm for a small one.
func (a axis) warp() model.Scale { return warpAt(a[knee]) }

func warpAt(knee float64) model.Scale {
	k := 2 * math.Exp(knee)
	// Starting a knee below the data puts them where the curve bends one way.
	low, high := math.Asinh(2), math.Asinh(2+4/k)
	return model.Scale{Origin: -1 - k, Knee: k / 2, Centre: low, Unit: high - low}
}

// slopeRidge is the ridge on a slope along this input.
func (a axis) slopeRidge() float64 { return math.Exp(2*a[slopeRidge] - 3) }

func (p Hyperparameters) shapes(inputs int) []model.Shape {
	shapes := make([]model.Shape, inputs)
	for j := range shapes {
		shapes[j] = p.axis(j).shape()
	}
	return shapes
}
