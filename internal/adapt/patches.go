package adapt

import (
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/adapt/patch"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// retryRange is how far under their goal patches may aim, to meet a tolerance.
const retryRange = 5

// searchPatches grows patches in each view that is worth it, likeliest first,
// and returns the searches that this does not end.
func (b *batch) searchPatches(all []*search) []*search {
	b.growPatches(cloud.Map(all, func(s *search) view { return s.usual }))
	for _, scales := range b.views[1:] {
		if open := stillOpen(all); len(open) > 0 && b.run.Context.Err() == nil {
			b.growPatches(b.viewsOf(open, scales))
		}
	}
	for _, views := range b.powerLawViews(stillOpen(all)) {
		b.growPatches(views)
	}
	return stillOpen(all)
}

func stillOpen(searches []*search) []*search {
	return slices.DeleteFunc(slices.Clone(searches), func(s *search) bool { return s.kept != nil })
}

// inStep says whether several outputs must have trees of one shape.
func (j *job) inStep() bool { return j.Together && len(j.outputs) > 1 }

// growPatches adds patches as a candidate of each view's search, and keeps those that end it.
func (b *batch) growPatches(views []view) {
	aims := aimsOf(views)
	candidates, trees := b.tryPatches(views, aims)
	// Patches stop at their goal, but the claim adds caution and the gaps to that.
	for again := b.Tolerance > 0; again; {
		again, aims = false, slices.Clone(aims)
		for k, v := range views {
			if goal := aims[k].Goal; goal > v.of.goal/retryRange && candidates[k].onLevels <= goal && v.of.wantsBetterThan(0) {
				aims[k].Goal, again = goal/3, true
			}
		}
		if again {
			candidates, _ = b.tryPatches(views, aims)
		}
	}
	for k, c := range candidates {
		s := views[k].of
		if b.Parts > 0 || b.Degree != nil || b.inStep() || b.Tolerance > 0 && s.meets(c, s.goal/margin) ||
			b.Tolerance == 0 && trees[k].Settled && withGaps(0, s.gaps(c)) <= max(s.goal, bumpsAbove) {
			s.keep(c, s.gaps(c))
		}
	}
}

func aimsOf(views []view) []patch.Aim {
	return cloud.Map(views, func(v view) patch.Aim {
		return patch.Aim{Goal: v.of.goal, Floor: roundOff(v.of.outputs[v.of.output])}
	})
}

func (b *batch) tryPatches(views []view, aims []patch.Aim) (candidates []candidate, trees []narrowTree) {
	settings := patch.Settings{Parts: b.Parts, Degree: b.Degree, Together: b.inStep(), Phase: "growing patches"}
	trees = step(b, b.run, 0.6, func(run train.Run) []narrowTree { return patchesWithoutIdle(run, samplesOf(views), aims, settings) })
	between := sync.OnceValue(func() [][][]float64 {
		trusted, inputs := cloud.Map(trees, func(t narrowTree) []float64 { return t.Misses }), cloud.Map(trees, func(t narrowTree) []int { return t.Inputs })
		// What all the levels did not show, fewer will not.
		settings.Plain = !slices.ContainsFunc(trees, func(t narrowTree) bool { return t.Learned })
		return b.missesBetweenLevels(b.run, views, trusted, func(run train.Run, _ int, seen train.Samples) []model.Node {
			return cloud.Map(patchesOn(run, seen, inputs, aims, settings), func(t narrowTree) model.Node { return t.Root })
		})
	})
	for k, v := range views {
		candidates = append(candidates, v.add("adaptive polynomial patches", trees[k].Root, trees[k].Misses, 0, func() [][]float64 { return between()[k] }))
	}
	return candidates, trees
}

func (b *batch) suitsChain(x linalg.Matrix) bool {
	return x.Cols == 1 && len(b.grid) == 0 && !b.Sampled && !b.Together && x.Rows >= patch.FewestForChain && x.Rows <= mostForBumps
}

// tryChain adds interpolants as a candidate if they are worth their size, as only on clean data they can be.
func (s *search) tryChain() {
	const unresolved = 0.15 // interpolants that miss by more swing wildly
	gain := 1.5
	if isNearlyExact(s.closest()) {
		gain = 3 // beside a jump, less is luck
	}
	tree := patch.Chain(s.run, s.usual.Samples, roundOff(s.outputs[s.output]))
	if !slices.ContainsFunc(tree.Misses, math.IsNaN) && rms(s.points, tree.Misses) < min(unresolved, s.closest().onLevels/gain) {
		s.usual.add("local polynomial interpolants", tree.Root, tree.Misses, 0, func() [][]float64 { return nil })
	}
}

// powerLawViews returns views with positive inputs in the logarithm, and then
// with the output too, for the outputs that this makes clearly easier for
// polynomials. Formulas of physics are often near products of powers.
func (b *batch) powerLawViews(open []*search) (promising [][]view) {
	if len(open) == 0 || open[0].points.X.Cols < 3 || b.run.Context.Err() != nil {
		return nil
	}
	powers := b.viewsOf(open, powerScales(open[0].points.X))
	kinds := [][]view{cloud.Map(open, func(s *search) view { return s.usual }), nil, inLogarithm(powers, leastPowerRatio)}
	if powers[0].unusual {
		kinds[1] = powers
	} else if len(kinds[2]) == 0 {
		return nil
	}
	lowest, best := map[*search]float64{}, map[*search]int{}
	for kind, views := range kinds {
		for k, e := range b.trialErrors(views) {
			if s := views[k].of; kind == 0 {
				lowest[s] = e / 2
			} else if e < lowest[s] {
				lowest[s], best[s] = e, kind
			}
		}
	}
	for kind, views := range kinds {
		if views = slices.DeleteFunc(views, func(v view) bool { return best[v.of] != kind }); kind > 0 && len(views) > 0 {
			promising = append(promising, views)
		}
	}
	return promising
}

func (b *batch) trialErrors(views []view) []float64 {
	if len(views) == 0 {
		return nil
	}
	return step(b, b.run, 1, func(run train.Run) (errors []float64) {
		for k, misses := range patch.Trial(run, samplesOf(views), aimsOf(views)) {
			errors = append(errors, rms(views[k].Samples, views[k].misses(misses)))
		}
		return errors
	})
}
