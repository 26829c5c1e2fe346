package patch

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// A cell is the samples that one subtree is fitted to, in the order of [cloud.Order].
type cell struct {
	train.Samples
	// share is the subtree's weight in the whole model at each point.
	share []float64
}

func wholeCell(s train.Samples) cell { return cell{s, slices.Repeat([]float64{1}, s.X.Rows)} }

func (c cell) size() int { return c.X.Rows }

func (c cell) pick(points []int) cell {
	return cell{c.Pick(points), cloud.Choose(c.share, points)}
}

// sample returns the cell thinned evenly to at most count points.
func (c cell) sample(count int) cell {
	if c.size() <= count {
		return c
	}
	return c.pick(cloud.Spread(c.size(), count))
}

func (c cell) side(s cloud.Side) cell {
	side := c.pick(s.Points)
	kernel.Mul(side.share, side.share, s.Weights)
	return side
}

// error returns the RMS of misses, each counted as much as it shows in the whole model.
func (c cell) error(misses []float64) float64 {
	sum, total := 0.0, math.SmallestNonzeroFloat64
	for i, miss := range misses {
		w := c.Weight(i) * c.share[i]
		sum, total = sum+w*c.share[i]*miss*miss, total+w
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return math.Sqrt(sum / total)
}

// toll is the factor by which more coefficients must cut the error. The best of
// many leave-one-out errors is a lucky one, and this keeps luck from winning.
func (c cell) toll(coefficients int) float64 {
	return math.Exp(0.002 + 0.5*float64(coefficients)/float64(c.size()))
}

// beats says whether a is the better fit to the cell. Around a jump a few points
// hold all the squared error, so a fit also wins, or loses, by far at the rest.
func (c cell) beats(a, b fit) bool {
	const nearlyAll, digits = 0.97, 1000
	if !a.settled && a.error > b.error/3 && cloud.SizeOfMost(a.misses, nearlyAll) > digits*cloud.SizeOfMost(b.misses, nearlyAll) {
		return false
	}
	// What only imitates a jump does not own up to its uncertain place, so its error is no guide.
	if a.hasSeam && digits*cloud.SizeOfMost(a.misses, 0.5) < cloud.SizeOfMost(b.misses, 0.5) {
		return true
	}
	toll := c.toll(a.node.Size()-b.node.Size()) * 1.02
	return a.settled || a.error*toll < b.error || a.error < 1.5*b.error && 2*toll*cloud.Typical(a.misses) < cloud.Typical(b.misses)
}

// A fit is one candidate for a cell.
type fit struct {
	node model.Node
	// misses are the cell's values less those predicted without sight of each,
	// and error is their size.
	misses []float64
	error  float64
	// settled says that no further work on the cell can pay.
	settled bool
	// hasSeam says that the error includes the cost of a seam's uncertain place.
	hasSeam bool
}

func (c cell) judge(node model.Node, misses []float64) fit {
	return fit{node: node, misses: misses, error: c.error(misses)}
}

// rows are a cell's samples as jets: of order 1 if it has slopes, else of order 0.
type rows struct {
	cell
	jet.Batch
	x linalg.Matrix
	// y is the targets times scale, the root of the rows' weights.
	y, scale []float64
}

// fringeWeight is the weight of a point where the cell has no share. Tapering
// buys accuracy in the middle, where it counts, with the fringe's.
const fringeWeight = 0.05

func (f *fitter) rows(c cell, arena *jet.Arena) rows {
	r := rows{cell: c, Batch: jet.Batch{Space: f.space, Arena: arena, N: c.size()}}
	r.x, r.y, r.scale = r.Coordinates(c.X), r.New(), r.New()
	copy(r.y, c.Y.Col(0))
	for i, share := range c.share {
		r.scale[i] = math.Sqrt(c.Weight(i) * (fringeWeight + (1-fringeWeight)*share))
	}
	for j := range r.Size() - 1 {
		// A slope counts as much as the change that it makes between neighbours.
		low, high := cloud.Range(c.X.Col(j))
		spacing := (high - low) / 4 / math.Pow(float64(c.size()), 1/float64(c.X.Cols))
		y, scale := r.Part(r.y, 1+j), r.Part(r.scale, 1+j)
		for i, slope := range c.Slopes[0].Col(j) {
			if y[i], scale[i] = slope, spacing*r.scale[i]; math.IsNaN(slope) {
				y[i], scale[i] = 0, 0
			}
		}
	}
	kernel.Mul(r.y, r.y, r.scale)
	return r
}

// weigh scales each column of m, a matrix of jets, like the rows.
func (r rows) weigh(m linalg.Matrix) {
	for j := range m.Cols {
		kernel.Mul(m.Col(j), m.Col(j), r.scale)
	}
}

// residuals returns the cell's values less the node's.
func (f *fitter) residuals(c cell, node model.Node) []float64 {
	residuals := node.Values(f.run.Pool, c.X, 1).Data
	kernel.Sub(residuals, c.Y.Col(0), residuals)
	return residuals
}

// widen turns a fit to c.sample(count) into one for all of c.
func (f *fitter) widen(c cell, sampled fit) fit {
	if len(sampled.misses) == c.size() {
		return sampled
	}
	misses := f.residuals(c, sampled.node)
	for i, point := range cloud.Spread(c.size(), len(sampled.misses)) {
		misses[point] = sampled.misses[i]
	}
	return c.judge(sampled.node, misses)
}
