package train

import (
	"math"
	"time"

	"github.com/pounet/pounet/internal/checkpoint"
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
		f.train()
	}

	smoothing := f.chooseSmoothing()
	root := f.trainer.objective.node(f.trainer.state.Best, smoothing)
	fitted := Fitted{Root: root, Misses: f.heldMisses(root), Method: set.Method()}
	if set.Optimizer != Adam {
		fitted.Root = newBlendLoss(run.Pool, sorted(s), set).node(f.trainer.state.Best, smoothing)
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

// A bookmark is where training stands between two epochs.
type bookmark struct {
	State     state
	NextCheck int
	Ended     bool
}

// train runs the epochs that the run's book does not hold yet. It marks its place
// there when it stops, and often enough besides for a killed run to lose little.
func (f *fitting) train() {
	const key, interval = "epoch", 100 * time.Millisecond
	mark, found := checkpoint.Load[bookmark](f.run.Book, key)
	if found {
		f.trainer.state, f.nextCheck = mark.State, mark.NextCheck
	}
	for due, stop := time.Now().Add(interval), mark.Ended; !stop; {
		ended := !f.trainer.epoch(f.proceed)
		if stop = ended || f.run.Context.Err() != nil; f.run.Book != nil && (stop || time.Now().After(due)) {
			f.run.Book.Store(key, bookmark{f.trainer.state.clone(), f.nextCheck, ended})
			due = time.Now().Add(interval)
		}
	}
}

func (f *fitting) proceed(e Epoch) bool {
	phase := "training"
	if f.set.Optimizer == TwoPhase && e.Phase == 1 {
		phase = "training with a ridge"
	}
	rms := math.Sqrt(e.Least / float64(f.seen.Y.Rows*f.seen.Y.Cols))
	f.run.Report(Progress{Phase: phase, Done: e.Index + 1, Total: e.Total, Error: rms})
	return !f.meetsTolerance(rms)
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
