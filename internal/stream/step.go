package stream

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/team"
	"github.com/pounet/pounet/internal/train"
)

// A step is something that regions do, with an outcome of type T for each.
type step[T any] struct {
	// key sets it apart from the regions' other steps.
	key string
	// phase names the working out of its outcomes.
	phase string
	// numbers is how many of them a region collects in a pass.
	numbers func(*region) int
	// take makes the passes for some regions. It returns a function that works
	// out the outcome of each, which only its owner calls, or nil if it was stopped.
	take func(wave []*region) func(index int) T
	// atOnce, if not zero, bounds how many outcomes are worked out together.
	atOnce int
}

// run returns the outcomes of the regions, with nil for any that the fit stopped before.
// It takes those that a checkpoint holds from there, and the rest in waves that fit in memory.
func (s step[T]) run(f *fitter, regions []*region) []*T {
	messages := make([][]byte, len(regions))
	for i, r := range regions {
		messages[i], _ = checkpoint.Load[[]byte](f.run.Book, s.key+" "+r.name)
	}
	messages = team.Decode[[][]byte](f.team.Broadcast(0, team.Encode(messages)))
	var wave []int
	numbers := 0
	for i, r := range regions {
		if len(messages[i]) > 0 {
			continue
		}
		if numbers += s.numbers(r); numbers > f.budget.passNumbers && len(wave) > 0 {
			s.runWave(f, regions, wave, messages)
			wave, numbers = nil, s.numbers(r)
		}
		wave = append(wave, i)
	}
	s.runWave(f, regions, wave, messages)
	outcomes := make([]*T, len(regions))
	for i, message := range messages {
		if len(message) > 0 {
			outcomes[i] = new(team.Decode[T](message))
		}
	}
	return outcomes
}

func (s step[T]) runWave(f *fitter, regions []*region, wave []int, messages [][]byte) {
	if len(wave) == 0 {
		return
	}
	outcome := s.take(cloud.Choose(regions, wave))
	if outcome == nil {
		return
	}
	var own []int
	for index := range wave {
		if f.owner(index) == f.team.Rank() {
			own = append(own, index)
		}
	}
	progress := f.run.Counter(s.phase, len(own))
	f.run.Pool.Limited(len(own), s.atOnce, func(i int) {
		messages[wave[own[i]]] = team.Encode(outcome(own[i]))
		progress()
	})
	whole := !f.agreeToStop()
	for index, i := range wave {
		messages[i] = f.team.Broadcast(f.owner(index), messages[i])
		if whole {
			f.run.Book.Store(s.key+" "+regions[i].name, messages[i])
		}
	}
}

// owner returns the rank that works out the outcome of one region of a wave.
func (f *fitter) owner(index int) int { return index % f.team.Size() }

// agreeToStop says whether any process has failed or been told to stop. All of
// them get the same answer, and so go on making the same calls.
func (f *fitter) agreeToStop() bool {
	if !f.stopped {
		votes := []float64{0}
		if f.failure != nil || f.run.Context.Err() != nil {
			votes[0] = 1
		}
		f.team.Sum(votes)
		f.stopped = votes[0] > 0
	}
	return f.stopped
}

// eachBlock visits this process's rows, with weights of at most 1.
func (f *fitter) eachBlock(mayStop bool, visit func(block rows)) {
	err := f.store.each(f.run.Pool, func(table linalg.Matrix) bool {
		block := rows{Samples: f.store.samples(table)}
		if f.store.Weighted {
			block.Weights = slices.Clone(block.Weights)
			for i, w := range block.Weights {
				block.Weights[i] = max(w/f.survey.High[f.store.Inputs+f.store.Outputs], 1e-100)
			}
		}
		visit(block)
		return !mayStop || f.run.Context.Err() == nil
	})
	if f.failure == nil {
		f.failure = err
	}
}

// pass hands each of some regions its rows, a block at a time, and says whether it got through.
// Regions may be visited at the same time.
func (f *fitter) pass(phase string, regions []*region, withSlopes bool, visit func(index int, some rows)) bool {
	if f.stopped {
		return false
	}
	wanted := map[*region]int{}
	for index, r := range regions {
		for above := r.parent; above != nil; above = above.parent {
			wanted[above] = -1
		}
		wanted[r] = index
	}
	roots := cloud.Filter(f.roots, func(root *region) bool {
		_, onTheWay := wanted[root]
		return onTheWay
	})
	done := 0
	f.eachBlock(true, func(block rows) {
		f.run.Report(train.Progress{Phase: phase, Done: done, Total: f.store.rows, Error: math.NaN()})
		done += block.count()
		if !withSlopes {
			block.Slopes = nil
		}
		f.run.Pool.For(len(roots), func(i int) {
			root := roots[i]
			root.route(f.run.Pool, rows{Samples: block.Outputs(cloud.Count(root.first + root.outputs)[root.first:])}, wanted, visit)
		})
	})
	return !f.agreeToStop()
}

// sumPass is a pass that adds up so many numbers for each region, over the whole team.
func (f *fitter) sumPass(phase string, regions []*region, numbers func(*region) int, add func(index int, sums []float64, some rows)) ([][]float64, bool) {
	ends := make([]int, 1, len(regions)+1)
	for i, r := range regions {
		ends = append(ends, ends[i]+numbers(r))
	}
	all, sums := make([]float64, ends[len(regions)]), make([][]float64, len(regions))
	for i := range sums {
		sums[i] = all[ends[i]:ends[i+1]]
	}
	if !f.pass(phase, regions, false, func(index int, some rows) { add(index, sums[index], some) }) {
		return nil, false
	}
	f.team.Sum(all)
	return sums, true
}
