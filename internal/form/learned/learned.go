// Package learned solves equations in many dimensions, by finding the few quantities that the solution depends on.
//
// The equations and conditions at random points are the rows of a least-squares problem (rows.go). A round draws new points, and
// lets package pursuit improve the solution for those rows, with any parameters (scalars.go) and under Newton's method (newton.go).
// The solve ends when the estimate (estimate.go) meets the tolerance.
package learned

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// ErrUnsuitable says that the problem needs another method.
var ErrUnsuitable = errors.New("learned partitions do not suit this problem")

const (
	// mostWork bounds the floating-point operations of a solve, to about a minute of one core. glanceWork bounds those of [Glance].
	mostWork, glanceWork = 2e12, 4e10
	// A solve ends when its residual has not fallen by a fifth in patience rounds.
	patience, progress = 8, 0.8
	// The parameters are held fixed in the first rounds. While the fields are still shapeless, they would drift to make up for that.
	heldRounds = 1
	// A round has leastRows, and rowsPerTerm for each coefficient.
	leastRows, rowsPerTerm = 2000, 6
	// trainingFloor is the least weight of a point, over that of an even sample. It keeps the error in the corners to about thirty times the RMS error.
	trainingFloor = 1e-3
	// In many dimensions nearly every point is near the boundary, so the conditions say most about the solution.
	conditionShare, conditionWeight = 0.45, 2
)

// A solver is one solve.
type solver struct {
	*problem.Problem
	solution.Settings
	run    train.Run
	points scatter.Sampler
	// laws are the equations and then the conditions. values are the fields themselves.
	laws, values, outputs, integrands []*law
	// isHolding keeps the parameters as they are.
	isHolding bool
	// narrows are the narrow peaks of the given functions, towards which points are drawn.
	narrows [][]float64
	// scales holds each field's unit in the latest rows, and terms the size of the terms of the equations in which it appears.
	scales, terms []float64
	search        pursuit.Search
	state
}

// A state is all that a solve needs to go on from the end of a round.
type state struct {
	pursuit.Schedule
	Work    float64
	Current pursuit.Expansion
	// Worst holds points at which the residual was largest.
	Worst [][]float64
	// Kept has, for each law, the rows of high leverage in the last fit.
	Kept []keptRows
	// Best is the expansion with the Least residual at new points. Mark was that residual in MarkRound, the last round that made progress.
	Best        pursuit.Expansion
	Least, Mark float64
	MarkRound   int
	// Ratio is the last estimated error over the residual at that time, and Examined is that residual.
	Ratio, Examined float64
	History         []model.Step
}

// Solve returns the best solution that it finds, for a problem with no [Obstacle]: one within the tolerance, unless its error says otherwise.
func Solve(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	return newSolver(run, p, settings).solve()
}

// Glance is Solve with a second or two of work, for a problem that has another method.
func Glance(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	run.Book = nil
	s := newSolver(run, p, settings)
	s.search.MostFlops = glanceWork
	return s.solve()
}

func (s *solver) solve() (solution.Result, error) {
	run := s.run
	if len(s.points.At(nil, leastRows).Weights) < leastRows/10 {
		return solution.Result{}, scatter.ErrTooSmall
	}
	if saved, found := checkpoint.Load[state](run.Book, "round"); found {
		s.state, s.search.Flops = saved, saved.Work
	} else if err := s.start(); err != nil {
		return solution.Result{}, err
	}
	for {
		s.Round++
		s.reseed()
		s.anchor(s.Current)
		rows := leastRows*len(s.Fields) + rowsPerTerm*(s.Current.Size()+2*len(s.Coordinates))
		s.isHolding = s.Round <= heldRounds
		sys, err := s.drawAll(s.Current, rows, trainingFloor)
		if err != nil && s.Round == 1 {
			return solution.Result{}, err
		} else if err != nil { // the solution has left the range of a function, between the last round's points
			return s.finish(false)
		}
		if e, isMet := s.judge(sys); isMet {
			return s.result(s.Current, e)
		}
		if isFull := !s.fits(rows); isFull || s.Round > 1 && s.search.IsOver() || s.hasStalled() {
			return s.finish(isFull)
		}
		s.aim()
		sys.addKept(s.Current)
		s.Current = s.improve(sys, s.Current)
		if s.Work = s.search.Flops; run.Context.Err() == nil {
			run.Book.Store("round", s.state)
		}
	}
}

// reseed gives a round its own random numbers, so that a resumed solve draws the same.
func (s *solver) reseed() {
	s.points.Random = rand.New(rand.NewPCG(s.run.Seed, uint64(s.Round)))
	s.search.Random = s.points.Random
}

// hasStalled says whether the residual has stopped falling. While a solve has been cheap, its searches get more tries, unless round-off is the cause.
func (s *solver) hasStalled() bool {
	const cheap, morePatience, nearRoundOff = 2e11, 4, 1e-9
	if s.search.Flops < cheap && s.Least > nearRoundOff {
		return s.Round >= s.MarkRound+morePatience*patience
	}
	return s.Round >= s.MarkRound+patience
}

// fits says whether a round with so many rows fits in memory. It holds about six matrices with a column for each term.
func (s *solver) fits(rows int) bool {
	const matrices, spareColumns = 6, 200
	return 8*matrices*float64(rows)*((1+pursuit.Growth)*float64(s.Current.Size())+spareColumns) < float64(s.Memory)
}

// aim tells the search what sum of squares is negligible: one that, by the last estimate, puts the error well within the tolerance.
func (s *solver) aim() {
	const margin = 20
	s.search.Negligible = math.Pow(max(s.Tolerance/s.Ratio/margin, roundOff), 2)
}

// judge notes the current expansion's residual in a new system, and estimates its error if that may meet the tolerance.
func (s *solver) judge(sys *system) (e estimate, isMet bool) {
	// An estimate is worth trying once the residual is within likely times the tolerance. A Ratio beyond mostRatio would end all pruning.
	const likely, mostRatio = 4, 1e4
	// The start is never kept as the best. Rows are scaled by the fields' own size, so its residual can be small though it is far from the solution.
	residual := linalg.Norm(sys.Misfit)
	if residual < s.Least || s.Round <= 2 {
		s.Best, s.Least = s.Current, residual
	}
	if residual < progress*s.Mark {
		s.Mark, s.MarkRound = residual, s.Round
	}
	if (residual*s.Ratio <= s.Tolerance || residual < min(likely*s.Tolerance, s.Examined/2)) && s.run.Context.Err() == nil {
		var err error
		if e, err = s.examine(s.Current); err == nil {
			if isMet = e.worst() <= s.Tolerance; residual > 0 {
				s.Ratio, s.Examined = min(e.worst()/residual, mostRatio), residual
			}
		}
	}
	s.History = append(slices.Clip(s.History), model.Step{Coefficients: s.Current.Size(), Error: solution.Recorded(residual * s.Ratio)})
	s.run.Report(train.Progress{Phase: "learning partitions", Done: s.Round, Error: s.Least * s.Ratio})
	return e, isMet
}

// improve returns the next expansion, given the system linearised about the last. It notes the rows with the largest residual or leverage.
func (s *solver) improve(sys *system, u pursuit.Expansion) pursuit.Expansion {
	s.Worst = nil
	for _, worst := range sys.WorstRows() {
		s.Worst = append(s.Worst, linalg.PickRows(sys.blocks[worst.Block].Points, []int{worst.Index}).Data[:u.Axes])
	}
	p, moved := sys.Improve(u, &s.Schedule, func(next pursuit.Expansion) (pursuit.Projection, bool) {
		p, moved := sys.fit(next)
		if !moved {
			sys.linearise(u)
		}
		return p, moved
	})
	if !moved {
		return u
	}
	s.Kept = sys.pivotalRows(p)
	return p.Pruned()
}
