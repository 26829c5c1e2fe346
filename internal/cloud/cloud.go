// Package cloud answers geometric questions about a set of points, which are
// the rows of a matrix.
package cloud

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// Range returns the least and the greatest of some values.
func Range(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		low, high = widened(low, high, v)
	}
	return low, high
}

// widened returns a range that holds a value too, unless that is NaN.
func widened(low, high, v float64) (newLow, newHigh float64) {
	if v < low {
		low = v
	}
	if v > high {
		high = v
	}
	return low, high
}

// Count returns 0, 1, ..., n-1.
func Count(n int) []int { return Spread(n, n) }

// Spread returns up to count indices, evenly spread over [0, n).
func Spread(n, count int) []int {
	indices := make([]int, min(n, count))
	for i := range indices {
		indices[i] = i * n / len(indices)
	}
	return indices
}

// Choose returns the values at some indices.
func Choose[T any](values []T, indices []int) []T {
	chosen := make([]T, len(indices))
	for i, index := range indices {
		chosen[i] = values[index]
	}
	return chosen
}

// Map returns what a function makes of each value.
func Map[T, U any](values []T, f func(T) U) []U {
	mapped := make([]U, len(values))
	for i, v := range values {
		mapped[i] = f(v)
	}
	return mapped
}

// Greatest returns the first of some values whose merit is greatest.
func Greatest[T any](values []T, merit func(T) float64) T {
	return slices.MaxFunc(values, func(a, b T) int { return cmp.Compare(merit(a), merit(b)) })
}

// PickColumns returns a copy of some columns.
func PickColumns(m linalg.Matrix, columns []int) linalg.Matrix {
	picked := linalg.New(m.Rows, len(columns))
	for k, j := range columns {
		copy(picked.Col(k), m.Col(j))
	}
	return picked
}

// Where lists the indices of the values that pass a test.
func Where[T any](values []T, test func(T) bool) (indices []int) {
	for i, v := range values {
		if test(v) {
			indices = append(indices, i)
		}
	}
	return indices
}

// Filter returns the values that pass a test.
func Filter[T any](values []T, test func(T) bool) []T {
	passed := make([]T, 0, len(values))
	for _, v := range values {
		if test(v) {
			passed = append(passed, v)
		}
	}
	return slices.Clip(passed)
}

// Order lists the points as the leaves of a k-d tree do. Neighbours in the list
// are close in space, and an even spread over it is a stratified sample.
func Order(x linalg.Matrix) []int {
	points := make([]keyed, x.Rows)
	for i := range points {
		points[i].index = i
	}
	order(x, points)
	return indices(points)
}

// Likeness returns the correlation between the values at neighbours, for points
// in the order of [Order]. It is near 0 for noise.
func Likeness(values []float64) float64 {
	return kernel.Dot(values[1:], values[:len(values)-1]) / kernel.SumSquares(values)
}

type keyed struct {
	key   float64
	index int
}

func indices(points []keyed) []int {
	list := make([]int, len(points))
	for i, p := range points {
		list[i] = p.index
	}
	return list
}

func order(x linalg.Matrix, points []keyed) {
	if len(points) < 3 {
		return
	}
	widest, width := x.Col(0), -1.0
	for j := range x.Cols {
		column, low, high := x.Col(j), math.Inf(1), math.Inf(-1)
		for i := 0; i < len(points); i += 1 + len(points)/64 {
			low, high = widened(low, high, column[points[i].index])
		}
		if high-low > width {
			widest, width = column, high-low
		}
	}
	for i := range points {
		points[i].key = widest[points[i].index]
	}
	half := len(points) / 2
	selectSmallest(points, half)
	order(x, points[:half])
	order(x, points[half:])
}

// selectSmallest moves the k smallest keys before position k, and the next one
// to it, in linear time on average.
func selectSmallest(points []keyed, k int) {
	for len(points) > 1 {
		a, b, c := points[len(points)/5].key, points[len(points)/2].key, points[len(points)*6/7].key // not the ends, which sorted keys would spoil
		pivot := max(min(a, b), min(max(a, b), c))
		less := moveLess(points, pivot)
		if k < less {
			points = points[:less]
			continue
		}
		if less == 0 { // the pivot is the least, so its equals go first
			if less = moveLess(points, math.Nextafter(pivot, math.Inf(1))); k < less || less == 0 {
				return
			}
		}
		points, k = points[less:], k-less
	}
}

// moveLess moves the keys under a pivot to the front, and counts them. It swaps every key, as a branch would be mispredicted half the time.
func moveLess(points []keyed, pivot float64) (less int) {
	for i, p := range points {
		points[i], points[less] = points[less], p
		step := 0
		if p.key < pivot {
			step = 1
		}
		less += step
	}
	return less
}

// Quantile returns the value that the given share of the values lie below.
func Quantile(values []float64, share float64) float64 { return quantiles(values, share)[0] }

// quantiles is Quantile for several shares, which ascend.
func quantiles(values []float64, shares ...float64) (found []float64) {
	points, passed := make([]keyed, len(values)), 0
	for i, v := range values {
		points[i].key = v
	}
	for _, share := range shares {
		k := min(len(values)-1, int(share*float64(len(values))))
		selectSmallest(points[passed:], k-passed)
		found, passed = append(found, points[k].key), k
	}
	return found
}

// Typical returns the size that four in five of the values stay under.
func Typical(values []float64) float64 { return SizeOfMost(values, 0.8) }

// SizeOfMost returns the size that the given share of the values stay under.
func SizeOfMost(values []float64, share float64) float64 {
	sizes := make([]float64, len(values))
	kernel.AbsDiff(sizes, values, 0)
	return Quantile(sizes, share)
}

// Smallest returns up to count of the candidates, those with the smallest keys, in order of index.
func Smallest(keys []float64, candidates []int, count int) []int {
	points := make([]keyed, len(candidates))
	for i, c := range candidates {
		points[i] = keyed{keys[c], c}
	}
	if count < len(points) {
		selectSmallest(points, count)
		points = points[:count]
	}
	slices.SortFunc(points, func(a, b keyed) int { return cmp.Compare(a.index, b.index) })
	return indices(points)
}

// SquaredDistances returns those from one of the points to each.
func SquaredDistances(x linalg.Matrix, from int) []float64 {
	sums := make([]float64, x.Rows)
	SetSquaredDistances(sums, make([]float64, x.Rows), x, from)
	return sums
}

// SetSquaredDistances is [SquaredDistances] into given memory. It overwrites the offsets too.
func SetSquaredDistances(sums, offsets []float64, x linalg.Matrix, from int) {
	clear(sums)
	for j := range x.Cols {
		kernel.Affine(offsets, x.Col(j), 1, -x.At(from, j))
		kernel.MulAdd(sums, offsets, offsets)
	}
}
