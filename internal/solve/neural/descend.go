package neural

import (
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/train"
)

const (
	// Adam takes few rows at a time, and Gauss-Newton several for each parameter.
	adamRows, leastBudget, rowsPerParameter = 512, 1000, 3
	// A round is the steps between draws of new points. The residual is measured at each.
	adamRound, gaussNewtonRound = 50, 5
	// Gauss-Newton gives up after mostSteps, or when the residual has not halved for patience steps.
	mostSteps, patience = 600, 200
)

// A watch keeps the best parameters so far.
type watch struct {
	Best []float64
	// Least is their residual at new points, and Mark is its value when it last halved.
	Least, Mark float64
	MarkStep    int
	// Marks are the parameters at the last few such times.
	Marks [][]float64
	// Ratio is the last estimated error over the residual at that time, and Examined is that residual.
	Ratio, Examined float64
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
		if _, err := s.draw(terms, adamRows); err != nil {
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
	if _, err := s.draw(terms, 0); err != nil {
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
	for step := from.Step; ; s.mark(round{Step: step, Adam: optimizer.Clone()}) {
		residual, err := s.draw(terms, adamRows)
		if err != nil {
			s.parameters = slices.Clone(s.watch.Best)
			return true
		}
		if proceeds := s.proceed("Adam", step, s.set.Epochs, residual); !proceeds || step == s.set.Epochs {
			return proceeds
		}
		for end := min(step+adamRound, s.set.Epochs); step < end && s.run.Context.Err() == nil; step++ {
			optimizer.Step(s.parameters, s.rows.gradient(s.parameters))
		}
	}
}

func (s *solver) gaussNewton(terms []term, from round) {
	units := s.stepUnits()
	g := train.Geodesic{GaussNewton: train.GaussNewton{Pool: s.run.Pool, Rows: scaled{s.rows, units}}, Damping: from.Damping}
	budget := max(leastBudget, int(rowsPerParameter*float64(len(s.parameters))))
	for step, moved := from.Step, true; ; s.mark(round{Step: step, Damping: g.Damping}) {
		residual, err := s.draw(terms, budget)
		if err != nil || !s.proceed("Gauss-Newton", step, mostSteps, residual) || !moved || step >= min(mostSteps, s.watch.MarkStep+patience) {
			return
		}
		moved = false
		if step > 0 && step%wakeSteps == 0 {
			s.wake()
		}
		g.Parameters = slices.Clone(s.parameters)
		kernel.Div(g.Parameters, g.Parameters, units)
		for range gaussNewtonRound {
			if s.run.Context.Err() != nil || !g.Step() {
				break
			}
			moved = true
		}
		kernel.Mul(g.Parameters, g.Parameters, units)
		s.parameters, step = g.Parameters, step+gaussNewtonRound
	}
}

// proceed notes the residual at new points, estimates the error if that may meet the tolerance, and says whether training should go on.
func (s *solver) proceed(phase string, step, total int, residual float64) bool {
	// An estimate costs several steps. So one is made when the last says that it may pass by this
	// margin, and else only when the residual has fallen by a factor of stale.
	const margin, stale, keptMarks = 0.9, 10, 3
	w := &s.watch
	isBest := residual < w.Least
	if isBest {
		w.Best, w.Least = slices.Clone(s.parameters), residual
	}
	if isBest && s.run.Context.Err() == nil && (residual*w.Ratio <= margin*s.set.Tolerance || residual < min(w.Examined/stale, stale*stale*s.set.Tolerance)) {
		if g, err := s.grade(w.Best); err == nil && residual > 0 {
			if w.Ratio, w.Examined = g.worst/residual, residual; g.worst <= s.set.Tolerance {
				s.met = g
			}
		}
	}
	if w.Least < w.Mark/2 {
		w.Mark, w.MarkStep, w.Marks = w.Least, step, append(slices.Clip(w.Marks[max(0, len(w.Marks)+1-keptMarks):]), w.Best)
	}
	s.run.Report(train.Progress{Phase: phase, Done: step, Total: total, Error: w.Least * w.Ratio})
	return s.run.Context.Err() == nil && s.met.rms == nil && w.Least > 0
}
