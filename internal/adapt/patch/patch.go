// Package patch is the hp-adaptive fit: a tree of overlapping cells with a
// polynomial in each, which reaches round-off on clean data.
//
// A cell first raises its polynomial's degree for as long as the leave-one-out
// error falls (leaf.go). If that stalls, it looks for a reason that a partition
// can learn: smooth pieces that meet at kinks or jumps (pieces.go), or a steep
// front (front.go). Failing those, it halves and fits each side alone (grow.go). Of all
// that it tried, it keeps what predicts best.
//
// Several outputs share the cuts, and each cell's terms and factorisation. Each
// still gets a tree of its own, and trees of one shape can be joined (join.go).
package patch

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// Settings steer the fit.
type Settings struct {
	// Parts and Degree, if set, fix the number of cells and their total degree.
	Parts  int
	Degree *int
	// Together keeps all outputs to trees of one shape, whatever that costs them.
	Together bool
	// Plain keeps to polynomials and halving, with no pieces or fronts.
	Plain bool
	// Phase is the name under which progress is reported.
	Phase string
}

// An Aim is one output's: Goal is the RMS error at which to stop, and Floor that of round-off.
type Aim struct{ Goal, Floor float64 }

// A Tree is the model of one output.
type Tree struct {
	Root model.Node
	// Misses are the values less those predicted without sight of each.
	Misses []float64
	// Settled says that it met the goal, or explained all but the exact place of a jump.
	Settled bool
	// Learned says that it has pieces or a front.
	Learned bool
}

const (
	// trialPoints is the sample on which a large cell tries its polynomial.
	trialPoints = 3000
	// trialTerms bounds the polynomial of a [Trial].
	trialTerms = 250
	// mostPoints is the most that one polynomial averages noise over. It bounds the memory.
	mostPoints = 60000
)

type fitter struct {
	Settings
	run   train.Run
	space *jet.Space
	// manyLevels lists the inputs that the caller will not check between levels.
	manyLevels []int
	// mostTerms bounds a polynomial, and patience is how many more terms than
	// usual it may try without gain.
	mostTerms, patience int
	// learning says that pieces and fronts are being sought.
	learning bool
	total    int
	done     atomic.Int64 // thousandths of a point
}

// Fit returns a tree for each output. The points must be distinct and in the
// order of [cloud.Order]. A slope is used where all the outputs know it.
func Fit(run train.Run, s train.Samples, aims []Aim, settings Settings) []Tree {
	f := &fitter{Settings: settings, run: run, space: jet.Values, mostTerms: mostTerms, total: s.X.Rows}
	if s.Slopes != nil {
		f.space = jet.NewSpace(s.X.Cols, 1)
	}
	f.manyLevels = cloud.Where(cloud.Count(s.X.Cols), func(j int) bool { return cloud.FewLevels(s.X.Col(j)) == nil })
	whole := wholeCell(s)
	fits := f.fitWhole(whole, aims)
	if len(aims) > 1 && !f.Together && !f.Plain && f.Parts == 0 {
		if staying := f.tryAlone(whole, aims, fits); len(staying) < len(aims) {
			f.regroup(whole, aims, fits, staying)
		}
	}
	return cloud.Map(fits, func(best fit) Tree { return Tree{best.node, best.misses, best.settled, best.learned} })
}

func (f *fitter) fitWhole(whole cell, aims []Aim) []fit {
	f.learning = len(aims) == 1 && !f.Together && !f.Plain && f.Degree == nil
	f.done.Store(0)
	f.run.Counter(f.Phase, f.total)
	if f.Parts > 0 {
		return f.divide(whole, goalsOf(aims), f.Parts)
	}
	return f.grow(whole, aims, make([]ancestry, len(aims)))
}

// Trial returns each output's misses by one polynomial on a sample, as a quick
// measure of how well the samples' scales suit polynomials. The misses at the other points are NaN.
func Trial(run train.Run, s train.Samples, aims []Aim) [][]float64 {
	s.Slopes = nil
	f := &fitter{run: run, space: jet.Values, mostTerms: trialTerms}
	points := cloud.Spread(s.X.Rows, trialPoints)
	return cloud.Map(f.leaves(wholeCell(s.Pick(points)), goalsOf(aims)), func(l leaf) []float64 {
		misses := slices.Repeat([]float64{math.NaN()}, s.X.Rows)
		for i, miss := range l.misses {
			misses[points[i]] = miss
		}
		return misses
	})
}

func goalsOf(aims []Aim) []float64 { return cloud.Map(aims, func(a Aim) float64 { return a.Goal }) }

func (f *fitter) over() bool { return f.run.Context.Err() != nil }

func (f *fitter) finish(c cell) {
	done := f.done.Add(int64(1000*kernel.Sum(c.share))) / 1000
	f.run.Report(train.Progress{Phase: f.Phase, Done: min(f.total, int(done)), Total: f.total, Error: math.NaN()})
}
