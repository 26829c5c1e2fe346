// Package bump fits measured and tabulated data, where the samples are too few
// or too rough for polynomials of high degree: one smooth bump on each point,
// with a constant of its own.
//
// The bumps' shape along each input, a warp of that input, and the ridge on the
// constants are learned together, by the evidence (evidence.go). The result is
// also the posterior mean of a Gaussian process with a product kernel. Large
// sets of points are cut into overlapping cells, so the cost stays linear.
package bump

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// Numbers of centres. The shapes are learned on all at once up to wholeCentres,
// and beyond that on a few blocks of neighbours.
const (
	wholeCentres = 1300
	blockCentres = 720
	mostBlocks   = 4
	cellCentres  = 3600

	evaluations = 60
)

// A Design is the learned shapes, warps and ridge, which can be fitted to any samples.
type Design struct{ parameters parameters }

// Learn finds the design for one output. The points must be distinct and in the
// order of [cloud.Order].
func Learn(run train.Run, s train.Samples, phase string) Design {
	blocks := trainingBlocks(s)
	best, lowest := start(s), math.Inf(1)
	var gradient []float64
	progress := run.Counter(phase, evaluations)
	cost := func(x []float64) float64 {
		var value float64
		if value, gradient = totalCost(run.Pool, blocks, x); value < lowest {
			lowest = value
			copy(best, x)
		}
		progress()
		return value
	}
	problem := optimize.Problem{
		Func: cost,
		// A line search asks for the gradient only where it has just asked for the cost.
		Grad:   func(dst, _ []float64) { copy(dst, gradient) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, run.Context.Err() },
	}
	settings := &optimize.Settings{FuncEvaluations: evaluations, Converger: &optimize.FunctionConverge{Absolute: 0.3, Iterations: 4}}
	// However the search ends, the best point that it saw is what we want.
	_, _ = optimize.Minimize(problem, start(s), settings, &optimize.LBFGS{Store: 30, Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4, CurvatureFactor: 0.9}})
	return Design{best}
}

func trainingBlocks(s train.Samples) []*system {
	n, each := s.X.Rows, centresPerPoint(s)
	if n*each <= wholeCentres {
		return []*system{newSystem(s)}
	}
	// Halving keeps each block a cell of the k-d order.
	count := 2
	for count < n && n*each > blockCentres*count {
		count *= 2
	}
	var blocks []*system
	for k := range min(count, mostBlocks) {
		if k%2 == 1 { // thinned from the whole, to see the long range too
			var spread []int
			for i := k; i < n; i += count {
				spread = append(spread, i)
			}
			blocks = append(blocks, newSystem(s.Pick(spread)))
			continue
		}
		// The offset keeps the blocks out of like corners of their cells.
		b := k*count/min(count, mostBlocks) + k%max(1, count/mostBlocks)
		blocks = append(blocks, newSystem(s.Pick(cloud.Count(n)[b*n/count:(b+1)*n/count])))
	}
	return blocks
}

func centresPerPoint(s train.Samples) int {
	if s.Slopes == nil {
		return 1
	}
	return 1 + s.X.Cols
}

// Fit solves for the bumps' constants. It returns false if the run ended first,
// or the system was singular.
func (d Design) Fit(run train.Run, s train.Samples) (train.Fitted, bool) {
	node, misses, ok := d.fit(run, s)
	return train.Fitted{Root: node, Misses: linalg.View(len(misses), 1, misses), Method: "learned bumps"}, ok
}

func (d Design) fit(run train.Run, s train.Samples) (node model.Node, misses []float64, ok bool) {
	if run.Context.Err() != nil {
		return node, nil, false
	}
	if s.X.Rows*centresPerPoint(s) > cellCentres {
		if cut, ok := cloud.Halve(s.X, d.parameters.relevance(s.X.Cols), 0.2); ok {
			first, firstMisses, firstOK := d.fit(run, s.Pick(cut.Sides[0].Points))
			second, secondMisses, secondOK := d.fit(run, s.Pick(cut.Sides[1].Points))
			if !firstOK || !secondOK {
				return node, nil, false
			}
			return cut.Join(first, second), cut.Mix(s.X.Rows, firstMisses, secondMisses), true
		}
		if s.X.Rows*centresPerPoint(s) > 2*cellCentres {
			return node, nil, false
		}
	}
	system := newSystem(s)
	if !system.solve(run.Pool, d.parameters) {
		return node, nil, false
	}
	bumps := &model.Bumps{Heights: system.heights}
	mapped := &model.Mapped{Inner: model.Node{Bumps: bumps}}
	for j := range s.X.Cols {
		axis := d.parameters.axis(j)
		mapped.Inputs, bumps.Shapes = append(mapped.Inputs, axis.warp()), append(bumps.Shapes, axis.shape())
		bumps.Centres = append(bumps.Centres, system.warped.Col(j))
	}
	return model.Node{Mapped: mapped}, system.misses(), true
}
