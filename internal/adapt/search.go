package adapt

import (
	"slices"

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
	// retryRange is how far under their goal patches may aim, to meet a tolerance.
	retryRange = 5
)

// A search finds the model of one output.
type search struct {
	*job
	run    train.Run
	output int
	grid   []gridAxis
	// points are the distinct ones in the user's units, and usual is their likeliest view.
	points train.Samples
	usual  view
	// smoothest is the view that has suited bumps best.
	smoothest view
	// goal is the scaled error at which to stop.
	goal       float64
	candidates []candidate
	// bumps is that candidate, if there is one.
	bumps *candidate
}

func newSearch(j *job, run train.Run, points train.Samples, output int, grid []gridAxis) *search {
	s := &search{job: j, run: run, output: output, grid: grid, points: points}
	s.goal = max(margin*j.Tolerance/j.errorUnit(output), 5*roundOff(j.outputs[output]))
	s.usual = s.view(j.views[0])
	s.smoothest = s.usual
	return s
}

// best runs the learners, and returns the model to keep and its errors between levels.
func (s *search) best() (candidate, []model.Gap) {
	for v := range s.patchViews {
		if c, settled := s.growPatches(v); s.Parts > 0 || s.Degree != nil || settled {
			return c, s.gaps(c)
		}
	}
	x := s.points.X
	if !s.Sampled && x.Rows >= fewestForBumps && x.Rows <= mostForBumps && x.Cols <= mostBumpInputs && s.wantsBetterThan(bumpsAbove) {
		s.tryBumps()
	}
	if !s.Together && x.Rows >= fewestForMixture && x.Cols > 1 && s.wantsBetterThan(mixtureAbove) {
		s.tryMixture()
	}
	if s.Sampled {
		return s.forRefitting()
	}
	return s.choose()
}

// growPatches adds patches as a candidate, and says whether that ends the search.
func (s *search) growPatches(v view) (c candidate, settled bool) {
	c, settled = s.tryPatches(v, s.goal)
	if s.Tolerance == 0 {
		return c, settled && withGaps(0, s.gaps(c)) <= max(s.goal, bumpsAbove)
	}
	// Patches stop at their goal, but the claim adds caution and the gaps to that.
	for goal := s.goal; goal > s.goal/retryRange && c.onLevels <= goal && s.wantsBetterThan(0); {
		goal /= 3
		c, _ = s.tryPatches(v, goal)
	}
	return c, s.meets(c, s.goal/margin)
}

// patchViews yields the views in which patches are worth growing, likeliest first.
func (s *search) patchViews(yield func(view) bool) {
	if !yield(s.usual) {
		return
	}
	for _, scales := range s.views[1:] {
		if s.run.Context.Err() != nil || !yield(s.view(scales)) {
			return
		}
	}
	if v, promising := s.powerLawView(); promising {
		yield(v)
	}
}

func (s *search) wantsBetterThan(level float64) bool {
	reached := func(c candidate) bool { return s.meets(c, max(level, s.goal/margin)) }
	return s.run.Context.Err() == nil && !slices.ContainsFunc(s.candidates, reached)
}

// choose returns the smallest candidate that meets the tolerance, or else the best mean of them.
func (s *search) choose() (candidate, []model.Gap) {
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
	return slices.ContainsFunc(s.candidates, func(c candidate) bool { return c.onLevels < clean && c.onLevels < s.error(c)/2 })
}
