package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// The estimate of a steady solve linearises the equations. A law with a narrow peak or a steep step is far
// from linear over the error itself, and that estimate is then too low, by 10 times or by 1,000.
// So can it be where the equations amplify round-off, of which it has only one sample.

// weakensEstimate says which of those holds, or returns "".
func weakensEstimate(p *problem.Problem, result solution.Result) string {
	// Round-off has escaped the estimate from an amplification of 1,000 on. Off a line, every slender body has that, and a second solve costs too much.
	const sensitive = 300
	switch {
	case len(p.Coordinates) == 1 && result.Amplification > sensitive:
		return "the equations amplify round-off"
	case meetsNarrowLaw(p, result):
		return "the solution passes through a narrow law"
	}
	return ""
}

// meetsNarrowLaw says whether a steady solution passes through one. Any that its parts do not show has been counted as unseen.
func meetsNarrowLaw(p *problem.Problem, result solution.Result) (meets bool) {
	const points, mostCount = 1000, 100 // among all the parts, and along an axis of one
	if p.Weak == nil || p.Time != nil || p.Spectrum != nil || p.Weak.HasObstacle() {
		return false
	}
	watch, m := p.Weak.Volume.Watch(problem.SolvedLaws), result.Model
	if watch == nil || slices.ContainsFunc(watch.Scalars, func(k int) bool { return k >= len(result.Parameters) }) || m.Outputs() < len(p.Fields) {
		return false
	}
	tiles := cellsOf(m, problem.Extremum{})
	count := 2 + int(math.Pow(points/float64(len(tiles)), 1/float64(m.Inputs)))
	counts := slices.Repeat([]int{min(count, mostCount)}, m.Inputs)
	rule := geom.Join(cloud.Map(tiles, func(tile geom.Box) geom.Rule { return geom.Tensor(tile, counts) }), m.Inputs, false)
	inside := rule.Keep(p.Weak.Shape.Contains(rule.Points), true).Points
	jet.WithArena(func(arena *jet.Arena) {
		meets = watch.IsSteep(arena, problem.Arguments{Points: inside, Slots: solution.SlotsAt(arena, p, m, watch.Slots, inside), Scalars: result.Parameters})
	})
	return meets
}

// confirmByRefining solves more and more finely than a first solution, and takes the error from their differences.
func confirmByRefining(run train.Run, p *problem.Problem, settings solution.Settings, first solution.Result, why string) (solution.Result, error) {
	// With nothing finer to compare it with, an estimate is understated times too low. One above resolved says nothing at all.
	const understated, resolved, mostSolves = 30, 1e-5, 5
	last, solves := first, 0
	return sequence{name: "confirm", closer: "at a tighter tolerance", mayWorsen: true, next: func(run train.Run) (solution.Result, bool, error) {
		now, own := first, settings
		if solves++; solves > 1 {
			var err error
			own.Tolerance = max(last.Error, exactness) / extremumGain
			if now, err = solveOnce(run, p, own); err != nil {
				return now, false, err
			}
		}
		doubt := 1.0
		switch {
		case solves > 1 && now.Error < last.Error/leastGain:
			doubt = distance(now, last, run.Seed) / leastGain
		case now.Error < resolved && (solves > 1 || now.Error > own.Tolerance):
			doubt = max(understated*now.Error, distance(now, last, run.Seed))
		}
		term := now.Clone()
		if term.Doubt(min(1, doubt)); term.Error > settings.Tolerance {
			term.Notes = append(term.Notes, why+", and no finer solution could confirm this one")
		}
		last = now
		return term, term.Error > settings.Tolerance && now.Error <= own.Tolerance && solves < mostSolves, nil
	}}.follow(run)
}
