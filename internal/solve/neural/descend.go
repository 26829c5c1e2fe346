package neural

import (
	"slices"

	"github.com/pounet/pounet/internal/train"
)

const (
	// Adam takes few rows at a time, and Gauss-Newton several for each parameter.
	adamRows, leastBudget, rowsPerParameter = 512, 1000, 2.5
	// A round is the steps between draws of new points. The error is measured after each.
	adamRound, gaussNewtonRound = 50, 5
	// Gauss-Newton gives up after mostSteps, or when the error has not halved for patience steps.
	mostSteps, patience = 600, 200
)

// A watch keeps the best parameters so far.
type watch struct {
	exam
	thorough bool // the exam is a large one
	best     []float64
	// least is their distance from the reference, and mark is what that was when it last halved.
	least, mark float64
	markStep    int
}

// train leaves the best parameters that it finds in the watch.
func (s *solver) train() error {
	terms := s.lossTerms()
	if err := s.fitGuess(); err != nil {
		return err
	}
	// A residual that is not finite is the problem's fault at the start, and later the optimizer's.
	if err := s.draw(terms, adamRows); err != nil {
		return err
	}
	if s.adam(terms) && s.set.Optimizer != train.Adam {
		s.gaussNewton(terms)
	}
	return nil
}

// fitGuess moves the start to the problem's guess, which picks one of several solutions.
func (s *solver) fitGuess() error {
	const guessSteps, guessRate = 300, 1e-2
	terms := s.guessTerms()
	if terms == nil {
		return nil
	}
	if err := s.draw(terms, 0); err != nil {
		return err
	}
	optimizer := train.NewAdam(len(s.parameters), guessRate)
	for step := 0; step < guessSteps && s.run.Context.Err() == nil; step++ {
		optimizer.Step(s.parameters, s.rows.gradient(s.parameters))
	}
	return nil
}

// adam reports whether there is more to do.
func (s *solver) adam(terms []term) bool {
	optimizer := train.NewAdam(len(s.parameters), s.set.Rate)
	for step := 0; s.proceed("Adam", step, s.set.Epochs); {
		if step == s.set.Epochs {
			return true
		}
		if s.draw(terms, adamRows) != nil {
			s.parameters = s.watch.best
			return true
		}
		for end := min(step+adamRound, s.set.Epochs); step < end && s.run.Context.Err() == nil; step++ {
			optimizer.Step(s.parameters, s.rows.gradient(s.parameters))
		}
	}
	return false
}

func (s *solver) gaussNewton(terms []term) {
	g := train.Geodesic{GaussNewton: train.GaussNewton{Pool: s.run.Pool, Rows: s.rows, Parameters: s.parameters}}
	budget := max(leastBudget, int(rowsPerParameter*float64(len(s.parameters))))
	s.watch.markStep = 0
	for step := 0; s.draw(terms, budget) == nil; {
		moved := false
		for range gaussNewtonRound {
			if s.run.Context.Err() != nil || !g.Step() {
				break
			}
			moved = true
		}
		s.parameters, step = g.Parameters, step+gaussNewtonRound
		if !s.proceed("Gauss-Newton", step, mostSteps) || !moved || step >= min(mostSteps, s.watch.markStep+patience) {
			return
		}
	}
}

// proceed measures the error and reports it. It says whether training should go on.
func (s *solver) proceed(phase string, step, total int) bool {
	// Stopping at the first error that passes would pick a lucky one. And closer
	// than the reference's own error, no gain can be seen.
	const margin = 0.5
	w, goal := &s.watch, max(margin*s.set.Tolerance-s.reference.Error, s.reference.Error/10)
	if _, distance := s.grade(w.exam, s.parameters); distance < w.least {
		w.best, w.least = slices.Clone(s.parameters), distance
	}
	if w.least <= goal && !w.thorough { // a thin layer of error may have slipped between the points
		w.exam, w.thorough = s.newExam(finalPoints), true
		_, w.least = s.grade(w.exam, w.best)
	}
	if w.least < w.mark/2 {
		w.mark, w.markStep = w.least, step
	}
	s.run.Report(train.Progress{Phase: phase, Done: step, Total: total, Error: w.least + s.reference.Error})
	return s.run.Context.Err() == nil && w.least > goal
}
