package cloud

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

const (
	// maxLevels is the most distinct values that count as levels.
	maxLevels = 256
	// MostFewLevels is the most that count as few.
	MostFewLevels = 32
	// jitter is the share of the range within which values are one level. Tables
	// written by an iterative solver miss their levels by about this much.
	jitter = 5e-4
)

// Levels returns the distinct values, ascending, if they are not many and they
// repeat, as on the axis of a gridded table. Otherwise it returns nil.
func Levels(values []float64) []float64 {
	low, high := Range(values)
	var levels []float64
	for i, v := range values {
		if i > 0 && v == values[i-1] || len(levels) > 0 && math.Abs(levels[NearestLevel(levels, v)]-v) <= jitter*(high-low) {
			continue
		}
		if len(levels) == maxLevels || 3*(len(levels)+1) > len(values) {
			return nil
		}
		place, _ := slices.BinarySearch(levels, v)
		levels = slices.Insert(levels, place, v)
	}
	return levels
}

// FewLevels returns the levels if they are so few that a fit needs them all, and
// so says nothing of its error between them. Otherwise it returns nil.
func FewLevels(values []float64) []float64 {
	if levels := Levels(values); len(levels) <= MostFewLevels {
		return levels
	}
	return nil
}

// NearestLevel returns the index of the level nearest to v.
func NearestLevel(levels []float64, v float64) int {
	above, _ := slices.BinarySearch(levels, v)
	if above == len(levels) || above > 0 && v-levels[above-1] < levels[above]-v {
		return above - 1
	}
	return above
}

// Gaps returns the widths between successive levels.
func Gaps(levels []float64) []float64 {
	gaps := make([]float64, len(levels)-1)
	kernel.Sub(gaps, levels[1:], levels[:len(gaps)])
	return gaps
}
