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
	exam exam
	// Thorough is the random state from which a large exam was drawn, once one has been.
	Thorough []byte
	Best     []float64
	// Least is their distance from the reference, and Mark is what that was when it last halved.
	Least, Mark float64
	MarkStep    int
}

// train leaves the best parameters that it finds in the watch.
func (s *solver) train() error {
	terms := s.lossTerms()
	from, resumed := s.resume()
	if !resumed {
		if err := s.fitGuess(); err != nil {
			return err
		}
		// A residual that is not finite is the problem's fault at the start, and later the optimizer's.
		if err := s.draw(terms, adamRows); err != nil {
			return err
		}
		from = round{Adam: train.NewAdam(len(s.parameters), s.set.Rate)}
	}
	if from.Adam == nil {
		s.gaussNewton(terms, from)
	} else if s.adam(terms, from) && s.set.Optimizer != train.Adam {
		s.watch.MarkStep = 0
		s.gaussNewton(terms, round{})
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
func (s *solver) adam(terms []term, from round) bool {
	optimizer := from.Adam
	for step := from.Step; s.proceed("Adam", step, s.set.Epochs); s.mark(round{Step: step, Adam: optimizer.Clone()}) {
		if step == s.set.Epochs {
			return true
		}
		if s.draw(terms, adamRows) != nil {
			s.parameters = s.watch.Best
			return true
		}
		for end := min(step+adamRound, s.set.Epochs); step < end && s.run.Context.Err() == nil; step++ {
			optimizer.Step(s.parameters, s.rows.gradient(s.parameters))
		}
	}
	return false
}

func (s *solver) gaussNewton(terms []term, from round) {
	g := train.Geodesic{GaussNewton: train.GaussNewton{Pool: s.run.Pool, Rows: s.rows, Parameters: s.parameters}, Damping: from.Damping}
	budget := max(leastBudget, int(rowsPerParameter*float64(len(s.parameters))))
	for step := from.Step; s.draw(terms, budget) == nil; s.mark(round{Step: step, Damping: g.Damping}) {
		moved := false
		for range gaussNewtonRound {
			if s.run.Context.Err() != nil || !g.Step() {
				break
			}
			moved = true
		}
		s.parameters, step = g.Parameters, step+gaussNewtonRound
		if !s.proceed("Gauss-Newton", step, mostSteps) || !moved || step >= min(mostSteps, s.watch.MarkStep+patience) {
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
	if _, distance := s.grade(w.exam, s.parameters); distance < w.Least {
		w.Best, w.Least = slices.Clone(s.parameters), distance
	}
	if w.Least <= goal && w.Thorough == nil { // a thin layer of error may have slipped between the points
		w.Thorough = s.points.state()
		w.exam = s.newExam(finalPoints)
		_, w.Least = s.grade(w.exam, w.Best)
	}
	if w.Least < w.Mark/2 {
		w.Mark, w.MarkStep = w.Least, step
	}
	s.run.Report(train.Progress{Phase: phase, Done: step, Total: total, Error: w.Least + s.reference.Error})
	return s.run.Context.Err() == nil && w.Least > goal
}
