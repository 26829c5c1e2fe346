package solve

import (
	"math"

	"github.com/pounet/pounet/internal/form/tensor"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

const (
	// A tensor mesh repeats a small cell all along the other axes. Past mostOnAxis functions on one, a free mesh is cheaper.
	mostOnAxis = 400
	// tensorCopies is about how many vectors a round on a tensor mesh holds at once, with those at its points.
	tensorCopies = 16
)

// solveSeparable refines a tensor mesh. It reports whether that met the tolerance, or ran out of time.
// Its rounds take too little time to be worth a checkpoint.
func (s *solver) solveSeparable(f *tensor.Form) (result solution.Result, solved bool) {
	// Each axis is refined as a line is. A mode costs the same in any cell here, and the edges of a box are only weakly
	// singular, so one cell of a high degree is often best. docs/solve.md has the measured effect.
	strategy := hp.StrategyFor(1)
	strategy.First, strategy.Least, strategy.Most, strategy.Step, strategy.Leap = 14, 4, 40, 16, 1e-4
	cells := make([][]hp.Piece, len(s.Coordinates))
	for axis, c := range s.Coordinates {
		// The first polynomials are fine enough to show any peak in the data.
		count := max(1, math.Ceil((c.High-c.Low)/s.Spacing[axis]/float64(strategy.First)))
		for _, box := range mesh.Evenly(geom.Box{Low: []float64{c.Low}, High: []float64{c.High}}, int(count)) {
			cells[axis] = append(cells[axis], hp.Piece{Box: box, Degree: strategy.First})
		}
	}
	var history []model.Step
	for best, idle := math.Inf(1), 0; idle < mostIdle && s.holds(cells); idle++ {
		now := f.Solve(cells, s.Tolerance)
		if now == nil {
			break
		}
		if !now.Settled {
			now.Relative = max(now.Relative, 1)
		}
		history = append(history, model.Step{Coefficients: now.Size(), Error: solution.Recorded(now.Relative)})
		s.run.Report(train.Progress{Phase: "refining", Error: now.Relative})
		if outOfTime := s.run.Context.Err() != nil; now.Relative <= s.Tolerance || outOfTime {
			parts := now.Parts(s.Tolerance)
			result, err := s.describe(now.Error, parts, history)
			result.Method, result.OutOfTime = result.Method+" on a tensor mesh", result.Error > s.Tolerance && outOfTime
			result.Work = solution.Work{Rounds: len(history), Steps: len(history), Factorisations: len(history)}
			return result, err == nil
		}
		if now.Relative < idleGain*best || now.Relative > unresolved {
			best, idle = min(best, now.Relative), -1
		}
		cells = refineLines(cells, now, strategy, s.Tolerance)
	}
	return result, false
}

// holds says whether a tensor mesh is within the limits.
func (s *solver) holds(cells [][]hp.Piece) bool {
	words := float64(tensorCopies)
	for _, line := range cells {
		size := 0
		for _, cell := range line {
			size += cell.Degree + 1
		}
		if words *= float64(size); size > mostOnAxis {
			return false
		}
	}
	return words <= s.words()
}

func refineLines(cells [][]hp.Piece, now *tensor.Solution, strategy hp.Strategy, goal float64) (next [][]hp.Piece) {
	needs, first := hp.Mark(now.Indicators, strategy.Aim(goal, now.Relative)), 0
	for i := range needs {
		if !now.Settled && needs[i].IsMet() { // any cell may be too coarse for the mode that resonates
			needs[i].Local, now.Indicators[i].Ratio = 0.25, 0.5
		}
	}
	for _, line := range cells {
		next = append(next, tensor.Refine(line, now.Indicators[first:], now.Sides[first:], needs[first:], strategy, func(geom.Box) int { return 0 }))
		first += len(line)
	}
	return next
}
