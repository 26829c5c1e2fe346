package patch

import (
	"cmp"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
)

// tryAlone refits outputs that may gain by leaving the others, and lists those
// that stay. Alone they get pieces, fronts, and cuts and terms of their own. A kink
// or a front leaves a large error in a few places, so such outputs go first, and
// the rest for as long as it mostly pays.
func (f *fitter) tryAlone(whole cell, aims []Aim, fits []fit) (staying []int) {
	const outstanding, errorGain, sizeGain = 1e3, 10, 4
	suspicions := cloud.Map(fits, func(shared fit) float64 {
		return shared.error * shared.error / (cloud.SizeOfMost(shared.misses, 0.5) + 1e-100)
	})
	usual := cloud.Quantile(suspicions, 0.25)
	suspects := cloud.Filter(cloud.Count(len(fits)), func(k int) bool { return !fits[k].plain && fits[k].error > 2*errorGain*aims[k].Floor })
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(suspicions[b], suspicions[a]) })
	staying, credit := cloud.Count(len(fits)), 0
	for _, k := range suspects {
		if f.over() || credit < -2 || credit < 0 && suspicions[k] < outstanding*usual {
			break
		}
		own := whole.outputs([]int{k})
		// One that has met its goal can gain only in size.
		if fits[k].error <= aims[k].Goal && len(staying) > 1 && !f.mayFitIn(own, aims[k], fits[k].node.Size()/sizeGain) {
			credit--
			continue
		}
		shared, alone := fits[k], f.fitWhole(own, aims[k:k+1])[0]
		gain := max(shared.error, aims[k].Goal) / max(alone.error, aims[k].Goal)
		smaller := gain >= 1 && sizeGain*alone.node.Size() < shared.node.Size()
		if gain > errorGain || smaller || alone.hasSeam && whole.beats(alone, shared) || len(staying) == 1 {
			fits[k], staying, credit = alone, slices.DeleteFunc(staying, func(other int) bool { return other == k }), credit+1
		} else {
			credit--
		}
	}
	return staying
}

// mayFitIn says whether an output alone may need under so many coefficients. On
// many points it asks a sample, as more points seldom need fewer.
func (f *fitter) mayFitIn(own cell, aim Aim, coefficients int) bool {
	const thinning = 8
	return own.size() < thinning*trialPoints || f.fitWhole(own.sample(own.size()/thinning), []Aim{aim})[0].node.Size() < coefficients
}

// regroup refits the outputs that stay, as their trees were shaped by those that left.
func (f *fitter) regroup(whole cell, aims []Aim, fits []fit, staying []int) {
	if len(staying) == 0 || f.over() {
		return
	}
	if again := f.fitWhole(whole.outputs(staying), cloud.Choose(aims, staying)); !f.over() {
		for i, k := range staying {
			fits[k] = again[i]
		}
	}
}
