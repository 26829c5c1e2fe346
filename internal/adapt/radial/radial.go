// Package radial interpolates scattered points by radial basis functions, in
// small overlapping cells. It suits clean data with detail at every scale, such as terrain.
//
// The functions are all but Hardy's multiquadrics. Their width, in proportion
// to the spacing in each cell, is that with the least leave-one-out error, which
// the inverse's diagonal gives (Rippa).
package radial

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/adapt/cells"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

const (
	// A cell has at most pointsPerPair times the square of the inputs, within these bounds.
	pointsPerPair, fewestInCell, mostInCell = 40, 160, 700
	// trialCells is how many cells choose the width.
	trialCells = 4
	// Widths are in spacings. They are sought from the usual one, in steps.
	narrowest, usualWidth, widest, widthStep = 0.25, 2, 64, 2
	// Under sharp, a narrower function would cancel no less.
	sharp = 1e-4
	// layers of points lie in a ramp between cells.
	layers = 4
)

// A Width is that of the functions, over the mean distance between nearest points.
type Width float64

func cellSize(s train.Samples) int {
	if s.X.Rows <= mostInCell {
		return mostInCell
	}
	return max(fewestInCell, min(pointsPerPair*s.X.Cols*s.X.Cols, mostInCell))
}

// IsRough says that data which call for this width have detail down to their spacing.
func (w Width) IsRough() bool { return w <= usualWidth*math.Sqrt2 }

// Choose returns the width for one output, and about the RMS error that it gives.
// The points must be distinct and in the order of [cloud.Order].
func Choose(run train.Run, s train.Samples) (Width, float64) {
	n, count := s.X.Rows, 1
	for n > count*cellSize(s) { // halving keeps each block a cell of the order
		count *= 2
	}
	blocks := cloud.Map(cloud.Spread(count, trialCells), func(k int) *cell {
		k += count / trialCells / 3 // which keeps the blocks out of like corners
		return newCell(s.Pick(cloud.Count(n)[k*n/count : (k+1)*n/count]))
	})
	best, least := Width(usualWidth), math.Inf(1)
	improves := func(width Width) bool {
		squares := make([]float64, len(blocks))
		run.Pool.For(len(blocks), func(k int) { squares[k] = blocks[k].meanSquare(width) / float64(len(blocks)) })
		if !(kernel.Sum(squares) < least) {
			return false
		}
		best, least = width, kernel.Sum(squares)
		return run.Context.Err() == nil
	}
	improves(best)
	for _, step := range []Width{widthStep, 1.0 / widthStep, math.Sqrt2} {
		for next := best * step; next >= narrowest && next <= widest && improves(next); {
			next *= step
		}
	}
	for _, block := range blocks {
		block.release()
	}
	return best, math.Sqrt(least)
}

// Fit interpolates one output. It returns nothing if the run ends first, or points all but coincide.
func (w Width) Fit(run train.Run, s train.Samples) []train.Fitted {
	size := cellSize(s)
	return cells.Method{
		Holds:   func(s train.Samples) bool { return s.X.Rows <= size },
		Overlap: func(points int) float64 { return min(0.2, layers/math.Pow(float64(points), 1/float64(s.X.Cols))) },
		Fit: func(s train.Samples, _ []int) []train.Fitted {
			const hopeless = 1e-9
			c := newCell(s)
			defer c.release()
			for width := w; width > hopeless; width /= widthStep * widthStep {
				if node, residuals := c.interpolate(width); residuals != nil {
					return []train.Fitted{{Root: model.Node{Radial: node}, Misses: linalg.View(s.X.Rows, 1, residuals), Method: "local radial basis functions"}}
				}
			}
			return nil
		},
	}.FitAll(run, s)
}

// A cell is a few samples, and the squared distances between them.
type cell struct {
	train.Samples
	squares           linalg.Matrix
	spacing, diameter float64
	// release gives back the memory of the squares.
	release func()
}

func newCell(s train.Samples) *cell {
	n := s.X.Rows
	c, offsets := &cell{Samples: s, diameter: 1e-100}, make([]float64, n)
	c.squares, c.release = linalg.Scratch(n, n)
	for i := range n {
		column := c.squares.Col(i)
		cloud.SetSquaredDistances(column, offsets, s.X, i)
		column[i] = column[(i+1)%n] // so that the least is to another point
		nearest, farthest := cloud.Range(column)
		c.spacing, c.diameter, column[i] = c.spacing+math.Sqrt(nearest)/float64(n), max(c.diameter, math.Sqrt(farthest)), 0
	}
	return c
}

// meanSquare returns that of the leave-one-out residuals, or infinity if there is no interpolant.
func (c *cell) meanSquare(width Width) float64 {
	_, residuals := c.interpolate(width)
	if residuals == nil {
		return math.Inf(1)
	}
	// The few worst are at the cell's edge, where a blend will hardly use it.
	limit := cloud.SizeOfMost(residuals, 0.95)
	residuals = cloud.Map(residuals, func(r float64) float64 { return min(math.Abs(r), limit) })
	return kernel.SumSquares(residuals) / float64(len(residuals))
}

// interpolate returns the interpolant and its leave-one-out residuals, or nil if round-off would spoil it.
func (c *cell) interpolate(width Width) (*model.Radial, []float64) {
	const rate = 1.5 // over the diameter: lower ones only add round-off
	n := c.X.Rows
	node := &model.Radial{
		Kernel:   model.RadialKernel{Rate: rate / c.diameter, Width: max(1e-100, float64(width)*c.spacing)},
		Constant: kernel.Sum(c.Y.Col(0)) / float64(n), Weights: make([]float64, n),
	}
	system, release := linalg.Scratch(n, n)
	defer release()
	jet.WithArena(func(arena *jet.Arena) {
		for i := range n {
			column := system.Col(i)[i:]
			copy(column, c.squares.Col(i)[i:])
			node.Kernel.Eval(jet.Batch{Space: jet.Values, Arena: arena, N: n - i}, column)
		}
	})
	var factor linalg.Cholesky
	if !factor.Factor(nil, system) {
		return nil, nil
	}
	kernel.Affine(node.Weights, c.Y.Col(0), 1, -node.Constant)
	factor.Solve(nil, linalg.View(n, 1, node.Weights))
	if width > sharp && !(math.Sqrt(kernel.SumSquares(node.Weights)) <= train.MostCancellation) {
		return nil, nil
	}
	for j := range c.X.Cols {
		node.Centres = append(node.Centres, slices.Clone(c.X.Col(j)))
	}
	residuals := factor.InverseDiagonal(nil)
	kernel.Div(residuals, node.Weights, residuals)
	return node, residuals
}
