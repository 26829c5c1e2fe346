package adapt

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/pounet/pounet/internal/adapt/grid"
	"github.com/pounet/pounet/internal/adapt/patch"
	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// mostInBatch bounds a batch's outputs. With more, the work that they share is too small a part to matter.
const mostInBatch = 64

// A batch searches for a few outputs at once, so that they share each learner's work.
type batch struct {
	*job
	run  train.Run
	grid grid.Grid
	// On a table, residuals are taken at the sampled points, and candidates are compared at the probes.
	sampled []int
	probes  func() []probe
	// steps counts those taken.
	steps int
}

// A tally counts how often some work that outputs cannot share has paid, and how often not.
type tally struct{ paid, futile int }

// count takes an output's error with the work, and without.
func (t *tally) count(with, without float64) {
	if with < 0.99*without {
		t.paid++
	} else {
		t.futile++
	}
}

// spares says whether a search can skip the work: it has mostly been futile for other outputs, and this one's
// misses already look like noise.
func (t tally) spares(s *search) bool {
	return t.futile > 2*t.paid+1 && len(s.grid.Axes) == 0 && isNoise(s.closest().misses, 0)
}

// inTurn does such work for each search that it may help. The work gets a share of the time that is left, and returns the error that it reached.
func (b *batch) inTurn(open []*search, work func(s *search, share float64) (pointError float64)) {
	var worth tally
	for k, s := range open {
		if before := s.closest().pointError; !worth.spares(s) && b.run.Context.Err() == nil {
			worth.count(work(s, 0.7/float64(len(open)-k)), before)
		}
	}
}

// searchAll returns the fields of all outputs, and what was found of each output.
func (j *job) searchAll() ([]model.Field, []finding) {
	points, pointOf := j.mergeTwins()
	j.points = points.X.Rows
	levels, most := grid.Find(points.X, j.views[0], !j.Sampled && !j.onlyPatches()), j.makeRoom()
	j.fillsBox = levels.Table != nil && levels.Table.IsWhole()
	var (
		nodes    []model.Node
		findings []finding
	)
	for first, count := 0, 0; first < len(j.outputs); first += count {
		left := len(j.outputs) - first
		for count = 1; count < min(left, most) && (j.Together || sameSlopesKnown(points, first, first+count)); {
			count++
		}
		j.within(j.run, 0.9*float64(count)/float64(left), func(run train.Run) {
			run.Book = run.Book.Section("outputs from", first)
			b := &batch{job: j, run: run, grid: levels, sampled: cloud.Spread(points.X.Rows, mostSampled)}
			b.probes = sync.OnceValue(func() []probe { return b.makeProbes(points.X) })
			for _, s := range b.search(points, first, count) {
				if j.Exact {
					j.failure = cmp.Or(j.failure, s.passThrough())
				}
				nodes, findings = append(nodes, s.inUnits(s.kept)), append(findings, s.finding(pointOf))
			}
		})
	}
	return patch.Fields(nodes, j.Together), findings
}

// makeRoom divides the memory between copies of the rows and the learners' own
// work. It returns how many outputs a batch may have.
func (j *job) makeRoom() (most int) {
	// Each view, candidate and level of cells copies the columns that it needs.
	const jobCopies, batchCopies = 2, 8
	outputs, column := len(j.outputs), int64(8*j.rows.X.Rows)
	if most = mostInBatch; j.Together {
		most = outputs
	}
	if j.Memory > 0 {
		output := column * int64(1+min(1, len(j.rows.Slopes))*j.rows.X.Cols)
		free := j.Memory - jobCopies*int64(outputs)*output - (jobCopies+batchCopies)*int64(j.rows.X.Cols+2)*column
		if !j.Together {
			most = min(most, max(1, int(free/2/(batchCopies*output))))
		}
		j.run.Room = train.NewRoom(max(j.Memory/4, free-batchCopies*output*int64(min(most, outputs))))
	}
	batches := (outputs + most - 1) / most
	return (outputs + batches - 1) / batches
}

// sameSlopesKnown says whether two outputs have slopes at the same places, as they must to share rows.
func sameSlopesKnown(s train.Samples, a, b int) bool {
	return s.Slopes == nil || slices.EqualFunc(s.Slopes[a].Data, s.Slopes[b].Data, func(u, v float64) bool { return math.IsNaN(u) == math.IsNaN(v) })
}

// step does some work in a share of the time that its run has left, or loads the result from the checkpoint. A
// search is deterministic, so a step's number is its key there. Once any work has been cut short, later steps
// differ from those of an unbroken run, and are neither loaded nor stored.
func step[T any](b *batch, run train.Run, share float64, work func(train.Run) T) T {
	b.steps++
	key := strconv.Itoa(b.steps)
	result, found := checkpoint.Load[T](run.Book, key)
	if !found || b.hurried || run.Context.Err() != nil {
		b.within(run, share, func(run train.Run) { result = work(run) })
	}
	if !found && !b.hurried {
		run.Book.Store(key, result)
	}
	return result
}

// gather returns the samples of several outputs at the same points.
func gather(each []train.Samples) train.Samples {
	if len(each) == 1 {
		return each[0]
	}
	all := train.Samples{X: each[0].X, Y: linalg.New(each[0].X.Rows, len(each)), Weights: each[0].Weights}
	for k, s := range each {
		copy(all.Y.Col(k), s.Y.Col(0))
		all.Slopes = append(all.Slopes, s.Slopes...)
	}
	return all
}
