package train

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// smoothings are the penalties, for each row, that the last solve chooses from.
var smoothings = []float64{1e-26, 1e-22, 1e-18, 1e-15, 1e-12, 1e-10, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3}

// chooseSmoothing returns the penalty of the last solve. The paper's is zero,
// but with few or noisy rows that can be wild between them, so folds decide.
// One part with rows to spare is ordinary regression, and is left exact.
func (f *fitting) chooseSmoothing() float64 {
	const (
		enoughPoints = 200
		quickSolve   = 1e9 // rows times unknowns², up to which a cancelled fit can wait
	)
	blend, _ := f.trainer.objective.(*blendLoss)
	if f.set.Optimizer == Adam || f.set.Parts == 1 && blend.c.Rows < f.seen.X.Rows {
		return 0
	}
	rows, unknowns := float64(f.all.X.Rows), float64(blend.c.Rows)
	penalties := []float64{damping(f.trainer.state.Least)}
	if len(f.folds) == 1 {
		return penalties[0]
	}
	for _, smoothing := range smoothings {
		if rows*smoothing > penalties[0] {
			penalties = append(penalties, rows*smoothing)
		}
	}

	scores := make([]float64, len(penalties))
	for fold, points := 0, 0; fold < len(f.folds) && points < enoughPoints; fold++ {
		seen, held := split(f.all, f.folds, fold)
		if points += held.X.Rows; fold > 0 {
			blend = newBlendLoss(f.run.Pool, seen, f.set)
		}
		for i, penalty := range penalties {
			if f.run.Context.Err() != nil && (rows+unknowns)*unknowns*unknowns > quickSolve {
				return penalties[0]
			}
			f.run.Report(Progress{Phase: "checking between rows", Error: math.NaN()})
			scores[i] += math.Pow(worstError(f.run.Pool, blend.node(f.trainer.state.Best, penalty), held), 2)
		}
	}
	return penalties[floats.MinIdx(scores)]
}
