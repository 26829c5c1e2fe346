// Package evolve solves initial-value problems: ordinary equations, and fields that change with time.
//
// A [Form] turns the problem into a system for package step. A pass (pass.go) takes that through the span, with each step's
// error within a goal, and keeps the steps as polynomials of space and time (archive.go).
//
// What the errors of the steps add up to, or grow into, no pass can know of itself. So there are at least two, with
// other steps and other meshes, and their difference gives the estimate (compare.go). If that is over the tolerance,
// further passes follow, to tighter goals (converge.go).
package evolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/step"
	"github.com/pounet/pounet/internal/train"
)

const (
	// loosest is the goal of a first pass at most. One that is looser says little of the solution.
	loosest = 0.02
	// Under hard constraints the steps keep hardShare times within the tolerance, as writing them in that form adds to their error.
	hardShare = 2
	// Making a model of the steps takes about one part in finishing of the time that they took.
	finishing = 16
	// Round-off sets the tightest goals: with no space, with it, and where a step may integrate over the past.
	tightestOrdinary, tightestField, tightestSum = 1e-15, 2e-14, 5e-14
)

// A solver is one solve.
type solver struct {
	*problem.Problem
	solution.Settings
	job     train.Run
	newForm func(Control) (Form, error)

	work    solution.Work
	history []model.Step
	trend
	// sightings are the growing oscillations that the passes have found.
	sightings []step.Sighting
	drafts    drafts
}

// An answer is a pass, and what is known of its error.
type answer struct {
	*pass
	known hp.Error
	// confirmed says that the pass is stuck where another was.
	confirmed bool
}

// Solve returns the best solution that it finds with a kind of form. Its errors are faults of the problem, or [ErrUnsuitable].
// If the form fails only at a tight goal, that error comes with what the looser passes found.
func Solve(run train.Run, p *problem.Problem, settings solution.Settings, newForm func(Control) (Form, error)) (solution.Result, error) {
	if deadline, limited := run.Context.Deadline(); limited {
		var cancel func()
		run.Context, cancel = context.WithDeadline(run.Context, deadline.Add(-time.Until(deadline)/finishing))
		defer cancel()
	}
	s := &solver{Problem: p, Settings: settings, job: run, newForm: newForm}
	if p.Time.Hard != nil {
		s.Tolerance /= hardShare
	}
	if len(p.Parameters) > 0 {
		return s.findParameters()
	}
	if p.Time.Ordinary == nil && (p.Weak == nil || !p.Weak.HasObstacle()) { // a softer penalty has served as its draft
		s.drafts.due = draftsDue(run.Context)
	}
	first, err := s.next(Control{Goal: s.firstGoal()})
	if err != nil {
		return solution.Result{}, err
	}
	best, limit, err := s.convergeFrom(first, s.Tolerance)
	if err == nil && limit == nil {
		best, limit, err = s.heedRegrowth(best)
	}
	if err == nil && limit == nil {
		best, limit, err = s.heedSeeds(best)
	} else if errors.Is(err, ErrUnsuitable) && best.pass != nil && best.isWhole() {
		result, fault := s.result(best, nil)
		return result, cmp.Or(fault, err)
	}
	if err != nil {
		return solution.Result{}, err
	}
	best.doubtRoundOff(s.Tolerance)
	return s.result(best, limit)
}

func (s *solver) firstGoal() float64 {
	// At a looser goal than this share of the give, a step's iteration cannot feel the force that lifts a field off its obstacle.
	const ofGive = 2e-4
	goal := min(s.Tolerance, loosest)
	if s.Weak != nil && s.Weak.HasObstacle() {
		goal = min(goal, ofGive*s.Weak.Give())
	}
	return max(goal, gap*s.tightest())
}

func (s *solver) tightest() float64 {
	switch {
	case s.Time.Overlaps():
		return tightestSum
	case s.Time.Ordinary != nil:
		return tightestOrdinary
	}
	return tightestField
}

// next returns a pass that a checkpoint keeps.
func (s *solver) next(control Control) (*pass, error) {
	p := s.newPass(control)
	p.book = s.job.Book.Section("pass", control.Goal, control.Finer, control.Parameters, len(control.Mesh), control.Raise, control.Dwindling)
	// A tighter goal calls for a few times the steps. A pass that takes far more is chasing round-off.
	const anyway, slowest = 50000, 50
	if s.work.Rounds > 0 {
		p.mostSteps = anyway + slowest*s.work.TimeSteps
	}
	return p, s.run(p)
}

// run integrates a pass, and counts its work.
func (s *solver) run(p *pass) error {
	if err := s.integrate(p); err != nil {
		return err
	}
	if len(p.Pieces) == 0 && errors.Is(p.stopped, step.ErrStuck) {
		return ErrUnsuitable
	}
	s.work = s.work.Plus(solution.Work{Rounds: 1, Steps: p.Counts.Iterations, Factorisations: p.Counts.Factorisations, TimeSteps: p.Counts.Steps})
	if s.retakeIntegrals(p); errors.Is(p.stopped, errNoTime) { // if it is kept, the result is checked
		return nil
	}
	return s.checkSigns(p, 1)
}

// checkSigns returns an error if a pass with some relative error has gone where the equations have no meaning.
func (s *solver) checkSigns(p *pass, relative float64) error {
	const plain = 0.2 // a share that no error excuses
	if len(s.Time.Signed) == 0 || len(p.Pieces) == 0 {
		return nil
	}
	points, _ := s.sample(p, p.Low, p.High)
	return s.tiling(p).CheckSigns(points, min(plain, math.Sqrt(max(s.Tolerance, relative))))
}

func (p *pass) isWhole() bool { return p.stopped == nil }

func (s *solver) result(best answer, limit error) (solution.Result, error) {
	t, tiling := s.Time, s.tiling(best.pass)
	if t.Hard != nil {
		wasWithin := best.known.Relative <= s.Tolerance
		if tiling = s.harden(&best); wasWithin && !(best.known.Relative <= hardShare*s.Tolerance) {
			return solution.Result{}, ErrUnsuitable
		}
	}
	result, err := best.known.Result(s.Problem, s.InSpace(linalg.View(1, len(s.Inputs()), best.Pieces[0].Box.Centre())).Data)
	points, _ := s.sample(best.pass, best.Low, best.High)
	if err = cmp.Or(s.tiling(best.pass).CheckTables(points), s.checkSigns(best.pass, best.known.Relative), err); err != nil {
		return result, err
	}
	result.Method, result.Work = "polynomial tiles, by Radau steps"+best.Method, s.work
	if s.drafts.work != nil {
		result.Work = result.Plus(s.drafts.work.work)
	}
	result.OutOfMemory, result.OutOfTime = errors.Is(limit, solution.ErrNoRoom), errors.Is(limit, errNoTime)
	if !best.isWhole() {
		if err := s.explainEnd(best); err != nil {
			return result, err
		}
		result.Notes = append(result.Notes, fmt.Sprintf("the solution covers only %s from %.6g to %.6g, as %v", t.Name, best.Low, best.High, best.stopped))
	}
	result.Notes = append(result.Notes, s.notesOnPressure(best)...)
	result.Model = tiling.Function()
	span := &result.Model.Domain.Ranges[t.Axis]
	span.Low, span.High = best.Low, best.High
	tiling.Annotate(result.Model, result.RMS, s.history, s.job.Seed)
	return result, nil
}
