package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

// Fit trains one of the paper's models on samples whose inputs lie in [-1, 1]
// and whose outputs have mean 0 and standard deviation 1.
//
// A tenth of the points is held out, and the misses are measured there. LSGD
// then makes its last linear solve on all the points; Adam has no such solve.
// The error, if any, is that of [Settings.Validate].
func Fit(run Run, s Samples, set Settings) (Fitted, error) {
	if err := set.Validate(s); err != nil {
		return Fitted{}, err
	}
	set = set.withDefaults(s)
	f := &fitting{run: run, set: set, all: s, folds: deal(run.Seed, s)}
	f.seen, f.held = split(s, f.folds, 0)
	f.trainer = NewTrainer(run.Pool, run.Seed, f.seen, set)
	if f.hasParameters() {
		f.trainer.Train(f.proceed)
	}

	smoothing := f.chooseSmoothing()
	root := f.trainer.objective.node(f.trainer.best, smoothing)
	fitted := Fitted{Root: root, Misses: f.heldMisses(root), Method: set.method()}
	if set.Optimizer != Adam {
		fitted.Root = newBlendLoss(run.Pool, sorted(s), set).node(f.trainer.best, smoothing)
	}
	return fitted, nil
}

// fitting is the state of one call of Fit.
type fitting struct {
	run             Run
	set             Settings
	all, seen, held Samples // held is fold 0
	folds           [][]int
	trainer         *Trainer
	nextCheck       int // epochs until the tolerance may be checked again
}

// hasParameters reports whether there is more to do than a linear solve.
func (f *fitting) hasParameters() bool { return f.set.Optimizer == Adam || f.set.Parts > 1 }

func (f *fitting) proceed(e Epoch) bool {
	phase := "training"
	if f.set.Optimizer == TwoPhase && e.Phase == 1 {
		phase = "training with a ridge"
	}
	rms := math.Sqrt(e.Least / float64(f.seen.Y.Rows*f.seen.Y.Cols))
	f.run.Report(Progress{Phase: phase, Done: e.Index + 1, Total: e.Total, Error: rms})
	return f.run.Context.Err() == nil && !f.meetsTolerance(rms)
}

// meetsTolerance asks the held-out points, once the training error allows it.
func (f *fitting) meetsTolerance(rms float64) bool {
	// Stopping at the first error that passes would pick a lucky one.
	const margin, interval = 0.7, 10
	goal := margin * f.set.Tolerance
	if f.nextCheck--; rms > goal || f.nextCheck > 0 {
		return false
	}
	f.nextCheck = interval
	return f.held.X.Rows == 0 || worstError(f.run.Pool, f.trainer.Best(), f.held) <= goal
}

// smoothings are the penalties, for each row, that the last solve chooses from.
var smoothings = []float64{1e-26, 1e-22, 1e-18, 1e-15, 1e-12, 1e-10, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3}

// chooseSmoothing returns the penalty of the last solve. The paper's is zero,
// but with few or noisy rows that can be wild between them, so folds decide.
// One part with rows to spare is ordinary regression, and is left exact.
func (f *fitting) chooseSmoothing() float64 {
	const enoughPoints = 200
	blend, _ := f.trainer.objective.(*blendLoss)
	if f.set.Optimizer == Adam || f.set.Parts == 1 && blend.c.Rows < f.seen.X.Rows {
		return 0
	}
	penalties := []float64{damping(f.trainer.least)}
	for _, smoothing := range smoothings {
		if penalty := smoothing * float64(f.all.X.Rows); penalty > penalties[0] && len(f.folds) > 1 {
			penalties = append(penalties, penalty)
		}
	}
	scores := make([]float64, len(penalties))
	for fold, points := 0, 0; len(penalties) > 1 && fold < len(f.folds) && points < enoughPoints; fold++ {
		seen, held := split(f.all, f.folds, fold)
		if fold > 0 {
			blend = newBlendLoss(f.run.Pool, seen, f.set)
		}
		for i, penalty := range penalties {
			f.run.Report(Progress{Phase: "checking between rows", Error: math.NaN()})
			scores[i] += math.Pow(worstError(f.run.Pool, blend.node(f.trainer.best, penalty), held), 2)
		}
		if points += held.X.Rows; f.run.Context.Err() != nil {
			break
		}
	}
	return penalties[floats.MinIdx(scores)]
}

// heldMisses returns the misses of root at the held-out points, and NaN elsewhere.
func (f *fitting) heldMisses(root model.Node) linalg.Matrix {
	all, held := linalg.New(f.all.Y.Rows, f.all.Y.Cols), misses(f.run.Pool, root, f.held)
	for i := range all.Data {
		all.Data[i] = math.NaN()
	}
	for j := range held.Cols {
		for i, miss := range held.Col(j) {
			all.Set(f.folds[0][i], j, miss)
		}
	}
	return all
}
