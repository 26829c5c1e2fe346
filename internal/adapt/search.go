package adapt

import (
	"slices"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// Where the learners after the first can help, in scaled error and in size.
const (
	bumpsAbove   = 1e-5
	mixtureAbove = 2e-3

	fewestForBumps   = 8
	mostForBumps     = 40000 // the model has a part for each point
	mostBumpInputs   = 24
	fewestForMixture = 100

	// margin leaves room between the estimated error and the tolerance, as the
	// first fit to pass is a slightly lucky one.
	margin = 0.7
)

// A search finds the model of one output.
type search struct {
	*batch
	run    train.Run
	output int
	// points are the distinct ones in the user's units, and usual is their likeliest view.
	points train.Samples
	usual  view
	// smoothest is the view that has suited bumps best.
	smoothest view
	// goal is the scaled error at which to stop.
	goal       float64
	candidates []candidate
	// bumps is that candidate, if there is one, and design is its own.
	bumps  *candidate
	design bump.Design
	// nearlyExact says that of some patches.
	nearlyExact bool
	// kept is the model that ends the search, and keptGaps its errors between levels.
	kept     *candidate
	keptGaps []model.Gap
}

func newSearch(b *batch, points train.Samples, output int) *search {
	goal := max(margin*b.Tolerance/b.errorUnit(output), 5*roundOff(b.outputs[output]))
	return &search{batch: b, run: b.run, output: output, points: points, goal: goal}
}

func (s *search) keep(c candidate, gaps []model.Gap) { s.kept, s.keptGaps = &c, gaps }

// finding returns what is known of the kept model's errors at the rows, given each row's point.
func (s *search) finding(pointOf []int) finding {
	misses := cloud.Choose(s.kept.misses, pointOf)
	if s.points.X.Rows < len(pointOf) { // a row misses as its point does, but for the difference in their residuals
		atRows, atPoints := s.kept.node.Values(s.run.Pool, s.rows.X, 1).Data, s.kept.node.Values(s.run.Pool, s.points.X, 1).Data
		for i, point := range pointOf {
			u, _ := s.outputs[s.output].Apply(s.rows.Y.At(i, s.output))
			misses[i] += (u - s.usual.Y.At(point, 0)) - (atRows[i] - atPoints[point])
		}
	}
	return finding{method: s.kept.method, misses: misses, gaps: s.keptGaps}
}

// closest returns the candidate that misses single points least.
func (s *search) closest() candidate {
	return cloud.Greatest(s.candidates, func(c candidate) float64 { return -c.onLevels })
}

// isNearlyExact says whether a few points, beside a jump or a singularity, hold
// all of a candidate's error. Smoother learners do no better there, and far worse elsewhere.
func isNearlyExact(c candidate) bool {
	return 1000*cloud.Typical(c.misses) < c.onLevels && cloud.SizeOfMost(c.misses, 0.97) < c.onLevels/3
}

func (s *search) wantsBetterThan(level float64) bool {
	reached := func(c candidate) bool { return s.meets(c, max(level, s.goal/margin)) }
	return s.run.Context.Err() == nil && !s.nearlyExact && !slices.ContainsFunc(s.candidates, reached)
}

// choose returns the smallest candidate that meets the tolerance, or else the best mean of them.
func (s *search) choose() (candidate, []model.Gap) {
	if s.Sampled {
		return s.forRefitting()
	}
	if s.Tolerance > 0 {
		bySize := slices.SortedStableFunc(slices.Values(s.candidates), func(a, b candidate) int { return a.node.Size() - b.node.Size() })
		for _, c := range bySize {
			if s.meets(c, s.goal/margin) {
				return c, s.gaps(c)
			}
		}
	}
	if s.bumps != nil && !s.isTable() && s.error(*s.bumps) <= clearlyWorse*s.bumps.onLevels {
		// Noise would drown a comparison between levels. Bumps that do not sag
		// there tell how much the function changes, and need no refit for it.
		return s.stack(false), s.gaps(*s.bumps)
	}
	c := s.stack(len(s.grid) > 0)
	return c, s.gaps(c)
}

// isTable says whether the data are a clean grid, whose error lies between its levels.
func (s *search) isTable() bool {
	const clean = 0.02
	isClean := func(c candidate) bool { return c.onLevels < clean && c.onLevels < s.error(c)/2 }
	// Bumps can tell without a refit.
	return s.bumps != nil && isClean(*s.bumps) || slices.ContainsFunc(s.candidates, isClean)
}
