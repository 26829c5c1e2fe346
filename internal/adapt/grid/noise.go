package grid

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
)

// FewestForNoise is the least number of points that can show noise. In fewer, a feature as narrow as a gap looks the same.
const FewestForNoise = 12

// Noise returns about the standard deviation of the noise in values at the points.
//
// Differences of rising order, scaled to keep the size of noise, fall as long as
// they see a smooth function and then level off (Hamming). Taken along all axes
// at once they fall much sooner. If the levels run out first, the fall is taken to go on.
func (t *Table) Noise(y []float64) float64 {
	const (
		highestOrder = 8
		// So many differences give their typical size to a few percent.
		enough = 2000
		// Four in five normal deviates are under this.
		typicalDeviate = 1.28
	)
	if len(y) < FewestForNoise {
		return 0
	}
	values, sizes := t.Values(y), []float64{}
	spare, differences := make([]float64, len(values)), make([]float64, len(values))
	for order := 1; order <= min(highestOrder, slices.Max(t.Shape)-1); order++ {
		copy(differences, values)
		for axis, count := range t.Shape {
			if t.difference(spare, axis, differences, min(order, count-1)); slices.ContainsFunc(spare, isNumber) {
				differences, spare = spare, differences
			}
		}
		known := slices.DeleteFunc(differences, math.IsNaN)
		if sizes = append(sizes, cloud.Typical(cloud.Choose(known, cloud.Spread(len(known), enough)))/typicalDeviate); slices.Index(sizes, slices.Min(sizes)) < order-2 {
			return slices.Min(sizes)
		}
	}
	if last := len(sizes) - 1; last >= 2 {
		fall := min(1, sizes[last]/sizes[last-2])
		return slices.Min(sizes) * fall * fall
	}
	return 0
}

func isNumber(v float64) bool { return !math.IsNaN(v) }

// difference finds the divided differences of some values along an axis, with weights of length 1.
// Each is at the middle of the levels that it takes, and the other nodes are NaN.
func (t *Table) difference(differences []float64, axis int, values []float64, order int) {
	const mostWindows = 256 // of a line, which are enough for a quantile
	levels := t.Axes[axis].Places()
	for node := range differences {
		differences[node] = math.NaN()
	}
	// Most lines have the same levels as the last, so that one's weights are kept.
	var last []int
	var weights [][]float64
	step := 1 + len(levels)/mostWindows
	t.Shape.EachLine(axis, values, func(start, stride int, known []int) {
		if !slices.Equal(known, last) {
			last, weights = append(last[:0], known...), weights[:0]
			for k := 0; k+order < len(known); k += step {
				weights = append(weights, differenceWeights(cloud.Choose(levels, known[k:k+order+1])))
			}
		}
		for k, own := range weights {
			window, sum := known[k*step:][:len(own)], 0.0
			for i, weight := range own {
				sum += weight * values[start+window[i]*stride]
			}
			differences[start+window[order/2]*stride] = sum
		}
	})
}

func differenceWeights(places []float64) []float64 {
	weights, span := slices.Repeat([]float64{1}, len(places)), places[len(places)-1]-places[0]
	for i, place := range places {
		for k, other := range places {
			if k != i {
				weights[i] *= span / (place - other)
			}
		}
	}
	linalg.Normalise(weights)
	return weights
}

// LinearResiduals returns each point's value less the line through its neighbours
// along an axis, or NaN if it lacks one.
func (t *Table) LinearResiduals(axis int, y []float64) []float64 {
	values, levels := t.Values(y), t.Axes[axis].Places()
	residuals := slices.Repeat([]float64{math.NaN()}, len(values))
	t.Shape.EachLine(axis, values, func(start, stride int, known []int) {
		for k := 1; k+1 < len(known); k++ {
			below, at, above := known[k-1], known[k], known[k+1]
			share := (levels[at] - levels[below]) / (levels[above] - levels[below])
			residuals[start+at*stride] = values[start+at*stride] - (1-share)*values[start+below*stride] - share*values[start+above*stride]
		}
	})
	return t.AtPoints(residuals)
}
