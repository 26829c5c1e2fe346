package solve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/form/tensor"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/newton"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A solver is one solve by Galerkin's method.
type solver struct {
	*galerkin.Form
	solution.Settings
	run train.Run
	// patient takes the place of the run's context until there is a solution to fall back on.
	patient context.Context
	limits  hp.Strategy
	// separable is nil unless the problem separates.
	separable *tensor.Form

	// pieces says what each element of the mesh is.
	pieces []hp.Piece
	// last is the latest round, and best the one with the least error.
	last, best *round
	history    []model.Step
}

// A round is a solution on one mesh, and the changes that it calls for. A checkpoint keeps its exported fields.
type round struct {
	system *galerkin.System

	// X is the solution, and Hard its form under hard constraints.
	X, Hard []float64
	Path    newton.Path
	Error   hp.Error
	// Changes is nil if this is the last round.
	Changes []hp.Change
	// Work is that of all rounds so far, and Words the memory of this one.
	Work  solution.Work
	Words float64
	// Idle counts the rounds since the error last fell much.
	Idle float64
	// Unique says that the Jacobian has proved regular (diagnose.go). Doubt, unless it is zero, is the size of a response to a test load that still grows with the space.
	Unique bool
	Doubt  float64
	// Response is the size of the first round's, and Amplification the greatest of any, over the solution's.
	Response, Amplification float64
	// Limited says that a limit on memory ends the solve here.
	Limited bool
	// Insists says that continuation has stalled, so that Newton's method gets the settings of the last resort.
	Insists bool
	// Regularised says that thinning out has left a give, and Stalls counts the rounds in which that got no further.
	Regularised bool
	Stalls      int
	// Give is the reciprocal of an obstacle's penalty, or the size of a degenerate law's regularisation. It falls from round
	// to round. Bias is the part of the error that it causes, which goes as its Power.
	Give, Bias, Power float64
	// MustFactor says that an iteration has failed on this problem.
	MustFactor bool
	// Modes are those of an eigenproblem.
	Modes []mode
	Shifting
}

// Fields returns the vector of what the model holds.
func (r *round) Fields() []float64 {
	if r.Hard != nil {
		return r.Hard
	}
	return r.X
}

const (
	mostRounds = 100
	// Refinement ends after mostIdle rounds that do not bring the error below idleGain of the best.
	mostIdle, idleGain = 5, 0.7
	// Until a layer or a front is found, the error stays above unresolved, and jumps about. Such a round counts for less.
	unresolved, unresolvedShare = 0.02, 0.25
)

// solveWeakly starts from a seed, unless that is nil.
func solveWeakly(run train.Run, p *problem.Problem, settings solution.Settings, seed galerkin.Seed) (solution.Result, error) {
	patient, release := withGrace(run.Context)
	defer release()
	s := &solver{Settings: settings, run: run, patient: patient}
	if err := s.prepare(p, seed); err != nil {
		return solution.Result{}, err
	}
	if s.separable != nil {
		if result, solved := s.solveSeparable(s.separable); solved {
			return result, nil
		}
	}
	for number := 1; ; number++ {
		now, err := s.nextRound(strconv.Itoa(number), s.last != nil && s.last.MustFactor)
		if errors.Is(err, errIteration) {
			now, err = s.nextRound(strconv.Itoa(number), true)
		}
		if s.best != nil && (errors.Is(err, solution.ErrNoRoom) || errors.Is(err, errNoTime)) {
			return s.conclude(err)
		}
		if errors.Is(err, errNoTime) {
			return solution.Result{}, solution.ErrNothingYet
		}
		hasFailed := errors.Is(err, galerkin.ErrUnsuitable) || errors.Is(err, problem.ErrNotConverged)
		if hasFailed && s.best != nil && s.best.Path.Load == 1 && s.best.Error.Relative < onPath/10 {
			return s.conclude(nil) // Newton's method has failed on a finer mesh, or round-off has swamped it, and what was found stands
		}
		if err != nil {
			return solution.Result{}, err
		}
		switch s.accept(now); {
		case now.Limited:
			return s.conclude(solution.ErrNoRoom)
		case s.hasInfinitePressure(now): // more layers would only swamp the velocity in round-off
			s.best = now
			return s.conclude(nil)
		case now.Changes == nil || now.Idle >= mostIdle || number == mostRounds:
			return s.conclude(nil)
		}
		s.pieces = hp.Apply(s.Mesh, run.Pool, s.pieces, now.Changes)
	}
}

// hasInfinitePressure says whether a round shows that. A finite one at a corner lags too, but only by the root of the velocity's error.
func (s *solver) hasInfinitePressure(r *round) bool {
	const beyondDoubt = 1e-4
	return r.Path.Load == 1 && s.Spectrum == nil && (r.Idle > 0 || s.Tolerance < beyondDoubt) && r.Error.BlamesPressure(s.Weak, s.Tolerance)
}

// nextRound discretises, solves, estimates and plans, unless an earlier run has.
func (s *solver) nextRound(key string, mustFactor bool) (*round, error) {
	if s.best != nil && s.run.Context.Err() != nil {
		return nil, errNoTime
	}
	system, err := s.discretise()
	if err != nil {
		return nil, err
	}
	if kept, found := checkpoint.Load[round](s.run.Book, key); found {
		kept.system = system
		return &kept, nil
	}
	now := &round{system: system, MustFactor: mustFactor}
	if s.last != nil {
		now.Path, now.Work, now.Idle, now.Unique, now.Response = s.last.Path, s.last.Work, s.last.Idle, s.last.Unique, s.last.Response
		now.Stalls, now.Amplification = s.last.Stalls, s.last.Amplification
	}
	if now.Insists = s.last != nil && (s.last.Insists || s.last.isAtDeadEnd()); s.Weak.HasObstacle() {
		now.Insists = true
		s.setGive(now)
	}
	find := s.findSolution
	if s.Spectrum != nil {
		find = s.findModes
	}
	state, err := find(now)
	if err == nil {
		err = s.plan(now, state)
	}
	if err == nil {
		s.run.Book.Store(key, *now)
		s.run.Report(train.Progress{Phase: "refining", Error: now.Error.Relative})
	}
	return now, err
}

// findSolution sets a round's solution and its error.
func (s *solver) findSolution(now *round) (hp.State, error) {
	e, err := s.solve(now)
	if err != nil {
		return hp.State{}, err
	}
	state := e.state()
	if now.Error = hp.Estimate(state, s.goal(now)); s.Hard {
		hard, misfits := now.system.Harden(now.X, now.Error.Scalars)
		now.Hard = hard
		now.Error.AddMisfits(misfits, now.system.Measure())
	}
	if now.Give > 0 {
		s.countBias(now, e)
	}
	if now.Path.Load == 1 {
		err = s.checkUnique(now, e, now.Error.Relative <= s.Tolerance)
	}
	return state, cmp.Or(e.interruption(), err)
}

// solve finds the round's solution.
func (s *solver) solve(now *round) (*equations, error) {
	e := &equations{System: now.system, ctx: s.run.Context, round: now, tolerance: max(s.Tolerance/10, 1e-15)}
	if s.last == nil {
		e.ctx = s.patient
		if err := s.checkPressure(now.system); err != nil {
			return nil, err
		}
	} else { // a round lowers the error by at most Leap, so Newton's method need not go far below that
		e.tolerance = max(e.tolerance, min(s.last.Error.Relative, 1)*s.limits.Leap/30)
		if s.last.Regularised {
			e.neededGive = s.last.Give * s.giveFactor()
		}
		if s.Weak.Regularised != nil { // after an idle round, the estimate may be seeing what Newton's method has left in the smallest elements
			e.tolerance = max(e.tolerance/math.Pow(1000, math.Floor(s.last.Idle)), 1e-15)
		}
	}
	var err error
	if e.cost, err = s.afford(now); err != nil {
		return nil, err
	}
	now.Work.Rounds, now.Words = now.Work.Rounds+1, e.cost.Words
	switch solved := e.equilibrate(s.last); {
	case e.interruption() != nil:
		return nil, e.interruption()
	case solved:
		return e, nil
	case e.tangent[galerkin.Fine] != nil && e.Linear:
		if found := e.probe(make([]float64, e.Size)); found.singular {
			err = s.explainSingular(e, make([]float64, e.Size), found)
		}
	}
	return nil, cmp.Or(e.interruption(), err, galerkin.ErrUnsuitable)
}

// onPath is the error of a mesh that can follow the path.
const onPath = 0.02

// isAtDeadEnd says that the path has stalled, and the mesh is not to blame.
func (r *round) isAtDeadEnd() bool { return r.Path.Stalled && r.Error.Relative <= onPath }

// goal returns the error that a round must have. Short of the full load, the mesh need only follow the path.
func (s *solver) goal(r *round) float64 {
	if r.Path.Load < 1 {
		return onPath
	}
	return s.Tolerance
}

// plan sets the round's changes, or leaves them nil if it is the last.
func (s *solver) plan(now *round, state hp.State) error {
	goal, reached := s.goal(now), now.Error.Relative
	switch {
	case s.best == nil || s.best.Path.Load < now.Path.Load || reached < idleGain*s.best.Error.Relative:
		now.Idle = 0
	case reached > unresolved:
		now.Idle += unresolvedShare
	default:
		now.Idle++
	}
	isChange := func(c hp.Change) bool { return len(c) > 0 }
	switch {
	case slices.ContainsFunc(s.pieces, func(p hp.Piece) bool { return p.Degree < s.limits.Least }):
		now.Changes = hp.Raise(s.pieces, s.limits.Least, s.limits.Least)
		return nil
	case now.Doubt > 0 && s.Degree == nil:
		if now.Changes = hp.Raise(s.pieces, galerkin.CoarseGap, s.limits.Most); slices.ContainsFunc(now.Changes, isChange) {
			return nil
		}
	case reached > goal:
	case now.isAtDeadEnd() && now.Insists:
		return s.explainStall(now.Path)
	case now.Path.Load == 1:
		return nil
	}
	if now.isBiased() && now.Stalls > 0 { // the mesh must be to blame, however well it holds this solution
		reached -= now.Bias
		goal = min(goal, reached/10)
	}
	// If the aim would not fit in memory, a lesser gain may.
	for aim := s.limits.Aim(goal, reached); ; aim = math.Sqrt(aim * reached) {
		now.Changes = hp.Choose(state, now.Error, hp.Mark(now.Error.Indicators, aim), s.pieces, s.limits)
		if s.mayFit(now) {
			break
		}
		if now.Limited = !(aim < idleGain*reached); now.Limited {
			return nil
		}
	}
	if now.Path.Load == 1 && !slices.ContainsFunc(now.Changes, isChange) && !(now.Bias > giveShare*goal) {
		now.Changes = nil
	}
	return nil
}

func (s *solver) accept(now *round) {
	if now.Doubt > 0 { // nothing is known of a solution that may be one of many
		now.Error.AddOverall(max(0, 1-now.Error.Overall))
	}
	if s.last = now; s.best == nil || now.hasStalled() != s.best.hasStalled() || now.Changes == nil && now.Error.Relative <= s.Tolerance || now.Path.Load > s.best.Path.Load ||
		now.Path.Load == s.best.Path.Load && !(s.best.Error.Relative <= now.Error.Relative) {
		s.best = now
	}
	s.history = append(s.history, model.Step{Coefficients: now.system.Coefficients(), Error: solution.Recorded(now.Error.Relative)})
}

// conclude returns the best round's solution. The limit is the error for one that ended the solve, or nil.
func (s *solver) conclude(limit error) (solution.Result, error) {
	if limit == nil && (s.best.Path.Load < 1 || s.best.isBiased() || math.IsInf(s.best.Error.Relative, 1)) {
		return solution.Result{}, galerkin.ErrUnsuitable
	}
	if s.best.Path.Load == 1 && s.Spectrum == nil {
		if err := s.checkSolution(s.best); err != nil && (limit == nil || !errors.Is(err, galerkin.ErrUnsuitable)) {
			return solution.Result{}, err
		}
	}
	if s.DropLeaves(); s.last.Words > worthCollecting {
		runtime.GC()
	}
	result, err := s.result(s.best)
	if s.Spectrum == nil && s.best.Error.BlamesPressure(s.Weak, s.Tolerance) {
		result.Notes = append(result.Notes, hp.SingularPressure)
	}
	result.OutOfMemory, result.OutOfTime = errors.Is(limit, solution.ErrNoRoom), errors.Is(limit, errNoTime)
	return result, err
}
