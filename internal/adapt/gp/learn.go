package gp

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// Numbers of centres. The shapes are learned on all at once up to wholeCentres,
// and beyond that on a few blocks.
const (
	wholeCentres = 1300
	blockCentres = 720
	mostBlocks   = 4
)

const (
	mostSteps = 24
	// longestStep is the most that one step changes a parameter, which is a logarithm.
	longestStep = 2
	// leastGain is the gain in the logarithm of the evidence, for each centre, that is worth a step.
	// It is about the share of the error that the step removes. Past manyCentres a step is slow, and must gain slowGain.
	leastGain, slowGain, manyCentres = 1e-3, 3e-3, 600
	// After a step that fails, the next one to be tried promises at most shorterStep of its gain. Slight damping
	// leaves a step all but unchanged, and each trial costs a factorisation.
	shorterStep = 0.6
	// ownGain is that which a step must promise, for an output to get hyperparameters of its own.
	// It is about twice the share of the error that the step would remove.
	ownGain = 0.05
)

// Learned is hyperparameters for the first of some outputs, and a list of all that they suit.
type Learned struct {
	Hyperparameters Hyperparameters
	Suits           []int
}

// Learn finds hyperparameters for the first output, starting from others if they
// are given. The points must be distinct and in the order of [cloud.Order].
func Learn(run train.Run, s train.Samples, from Hyperparameters, phase string) Learned {
	e := &evidence{pool: run.Pool, blocks: trainingBlocks(run, s)}
	learned := Learned{e.maximise(run, from, start(s), phase), []int{0}}
	if batched := e.withBatches(run, s.X, learned.Hyperparameters); batched != nil {
		learned.Hyperparameters = e.maximise(run, batched, start(s), phase)
	}
	if s.Y.Cols == 1 || math.IsInf(e.cost(learned.Hyperparameters), 1) {
		return learned
	}
	// To test whether the hyperparameters suit another output costs a Newton step, so the testing stops once most
	// outputs have failed it.
	for e.output = 1; e.output < min(s.Y.Cols, 3*len(learned.Suits)+1) && run.Context.Err() == nil; e.output++ {
		gradient, curvature := e.derivatives(learned.Hyperparameters)
		count, _ := e.totals()
		if _, promise := newtonStep(learned.Hyperparameters, gradient, curvature, 0); promise < ownGain*count {
			learned.Suits = append(learned.Suits, e.output)
		}
	}
	return learned
}

// maximise takes damped Newton steps from p or, if that is nil or singular, from the fallback.
func (e *evidence) maximise(run train.Run, p, fallback Hyperparameters, phase string) Hyperparameters {
	cost := math.Inf(1)
	if p != nil {
		cost = e.cost(p)
	}
	if math.IsInf(cost, 1) {
		p = fallback
		cost = e.cost(p)
	}
	progress, damping := run.Counter(phase, mostSteps), train.Damping(0)
	for step := 0; step < mostSteps && !math.IsInf(cost, 1) && run.Context.Err() == nil; step++ {
		gradient, curvature := e.derivatives(p)
		before, refused := cost, math.Inf(1)
		count, _ := e.totals()
		worthwhile := leastGain * count
		if count > manyCentres {
			worthwhile = slowGain * count
		}
		damping.Step(curvature, func(shift float64) bool {
			trial, promise := newtonStep(p, gradient, curvature, shift)
			if promise < worthwhile || promise > shorterStep*refused || run.Context.Err() != nil {
				return false
			}
			refused = promise
			now := e.cost(trial)
			if now < cost {
				p, cost = trial, now
			}
			return cost < before
		})
		if progress(); before-cost < worthwhile {
			break
		}
	}
	return p
}

// withBatches returns hyperparameters with more evidence, in which the points that share a value of some input
// share an offset too, or nil. Such an input may mark a day or a batch. Its kernel is then far narrower than any
// at the start, and Newton's steps would have to cross a plateau to get there.
func (e *evidence) withBatches(run train.Run, x linalg.Matrix, p Hyperparameters) (best Hyperparameters) {
	// Batches have two points or more on average. An input with few values is a setting, which is wanted between them too.
	marks := cloud.Filter(cloud.Count(x.Cols), func(j int) bool {
		values := len(slices.Compact(slices.Sorted(slices.Values(x.Col(j)))))
		return values > cloud.MostFewLevels && 2*values <= x.Rows
	})
	if len(marks) == 0 || run.Context.Err() != nil {
		return nil
	}
	least := e.cost(p)
	for _, block := range e.blocks {
		least -= slowGain * float64(block.values.Rows)
	}
	for _, j := range marks {
		trial := slices.Clone(p)
		trial.axis(j).narrow()
		if cost := e.cost(trial); cost < least {
			best, least = trial, cost
		}
	}
	return best
}

// newtonStep returns where a damped step leads, and the fall in cost that its
// slope promises. A parameter whose step is too long gets more damping of its own.
func newtonStep(p Hyperparameters, gradient []float64, curvature linalg.Matrix, damping float64) (Hyperparameters, float64) {
	shifts := slices.Repeat([]float64{damping}, len(p))
	for range 50 {
		step := slices.Clone(gradient)
		factor, ok := train.FactorShifted(nil, curvature, 0, shifts)
		if ok {
			factor.Solve(nil, linalg.View(len(step), 1, step))
		}
		short := ok
		for k, change := range step {
			if !ok || math.Abs(change) > longestStep {
				shifts[k], short = 2*shifts[k]+0.1, false
			}
		}
		if short {
			promise := kernel.Dot(step, gradient)
			kernel.Sub(step, p, step)
			return step, promise
		}
	}
	return p, 0
}

// trainingBlocks returns all the points, or a few blocks of them: cells of
// neighbours, and by turns even samples that see the long range too.
func trainingBlocks(run train.Run, s train.Samples) []*system {
	n, centres := s.X.Rows, countCentres(s)
	if centres <= mostCentres(run, wholeCentres, 1) {
		return []*system{newBlock(s)}
	}
	// Halving keeps each block a cell of the k-d order.
	count := 2
	for 2*count <= n && centres > mostCentres(run, blockCentres, mostBlocks)*count {
		count *= 2
	}
	blocks := make([]*system, min(count, mostBlocks))
	for k := range blocks {
		var points []int
		if k%2 == 1 {
			for i := k; i < n; i += count {
				points = append(points, i)
			}
		} else {
			// The offset keeps the blocks out of like corners of their cells.
			cell := k*count/len(blocks) + k%max(1, count/mostBlocks)
			points = cloud.Count(n)[cell*n/count : (cell+1)*n/count]
		}
		blocks[k] = newBlock(s.Pick(points))
	}
	return blocks
}
