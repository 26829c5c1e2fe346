package cloud

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/poly"
)

// A Cut shares points between two overlapping sides. Each side's points reach
// across the whole ramp, so neither part is ever extrapolated there.
type Cut struct {
	Ramp  *partition.Ramp
	Sides [2]Side
}

// A Side lists its points, ascending, and its part's weight at each.
type Side struct {
	Points  []int
	Weights []float64
}

// CutAlong cuts across a direction, so that about the share first of the points
// is on the first side and the share overlap on both. It returns false if the
// points have too few distinct coordinates for each side to be smaller.
func CutAlong(x linalg.Matrix, direction []float64, first, overlap float64) (Cut, bool) {
	t := Along(x, direction)
	least, greatest := Range(t)
	q := quantiles(t, min(0.1, first-overlap/2), first-overlap/2, first+overlap/2, max(0.9, first+overlap/2))
	low, high, tie := q[1], q[2], 2*jitter*(q[3]-q[0])
	if high-low <= tie { // one level of a grid: the ramp runs to its neighbours
		below, above := least, greatest
		for _, v := range t {
			if v < low-tie {
				below = max(below, v)
			} else if v > high+tie {
				above = min(above, v)
			}
		}
		low, high = below, above
	}
	if low-tie <= least || high+tie >= greatest {
		return Cut{}, false
	}
	cut := Cut{Ramp: &partition.Ramp{Normal: make([]float64, x.Cols), Offset: -low / (high - low)}}
	kernel.Affine(cut.Ramp.Normal, direction, 1/(high-low), 0)
	phi := linalg.New(x.Rows, 2)
	cut.Ramp.Eval(jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: x.Rows}, phi, x)
	for s, share := range [2]float64{first, 1 - first} {
		room := int((share+overlap/2)*float64(x.Rows)) + 2
		cut.Sides[s] = Side{make([]int, 0, room), make([]float64, 0, room)}
	}
	for i, v := range t {
		for s, belongs := range [2]bool{v <= high+tie, v >= low-tie} {
			if side := &cut.Sides[s]; belongs {
				side.Points, side.Weights = append(side.Points, i), append(side.Weights, max(0, phi.At(i, s)))
			}
		}
	}
	return cut, true
}

// Halve cuts across the input of the greatest weighted extent that allows it.
// Nil weights count all inputs alike.
func Halve(x linalg.Matrix, weights []float64, overlap float64) (Cut, bool) {
	directions, merits := poly.Identity(x.Cols).Axes, make([]float64, x.Cols)
	for j := range directions {
		low, high := Range(x.Col(j))
		if merits[j] = high - low; weights != nil {
			merits[j] *= weights[j]
		}
	}
	return CutBest(x, directions, merits, 0.5, overlap)
}

// Slant returns a direction along which the corners of a box all differ.
func Slant(dim int) []float64 {
	direction := make([]float64, dim)
	for j := range direction {
		direction[j] = math.Exp(float64(j) / float64(dim))
	}
	return direction
}

// CutBest cuts across the direction of the highest positive merit that allows
// it. It overwrites the merits.
func CutBest(x linalg.Matrix, directions [][]float64, merits []float64, first, overlap float64) (Cut, bool) {
	for {
		best := -1
		for k, merit := range merits {
			if merit > 0 && (best < 0 || merit > merits[best]) {
				best = k
			}
		}
		if best < 0 {
			return Cut{}, false
		}
		if cut, ok := CutAlong(x, directions[best], first, overlap); ok {
			return cut, true
		}
		merits[best] = math.Inf(-1)
	}
}

// Join returns the node that blends the two sides' nodes.
func (c Cut) Join(first, second model.Node) model.Node {
	return model.Node{Blend: &model.Blend{Partition: partition.Partition{Ramp: c.Ramp}, Parts: []model.Node{first, second}}}
}

// Mix blends values given at each side's points into values at all count points.
func (c Cut) Mix(count int, first, second []float64) []float64 {
	mixed := make([]float64, count)
	for s, values := range [2][]float64{first, second} {
		for i, point := range c.Sides[s].Points {
			mixed[point] += c.Sides[s].Weights[i] * values[i]
		}
	}
	return mixed
}
