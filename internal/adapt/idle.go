package adapt

import (
	"slices"

	"github.com/pounet/pounet/internal/adapt/patch"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// patchesWithoutIdle fits patches in the inputs that matter, and lists those.
// An input with a weak effect shows only once the strong ones are explained, so
// what each fit leaves is searched for more.
func patchesWithoutIdle(run train.Run, s train.Samples, settings patch.Settings) (fitted train.Fitted, inputs []int, settled bool) {
	inputs = cloud.Count(s.X.Cols)
	if s.X.Cols > 1 && settings.Parts == 0 && settings.Degree == nil {
		if active := patch.ActiveInputs(run, s, settings.Goal); len(active) > 0 {
			inputs = active
		}
	}
	fitted, settled = patchesOn(run, s, inputs, settings)
	for len(inputs) < s.X.Cols && rms(s, fitted.Misses.Data) > settings.Goal && run.Context.Err() == nil {
		left := train.Samples{X: s.X, Y: fitted.Misses, Weights: s.Weights}
		more := slices.Compact(slices.Sorted(slices.Values(append(patch.ActiveInputs(run, left, settings.Goal), inputs...))))
		if len(more) > len(inputs) {
			if wider, done := patchesOn(run, s, more, settings); rms(s, wider.Misses.Data) < rms(s, left.Y.Data) {
				fitted, inputs, settled = wider, more, done
				continue
			}
		}
		// What looks like noise in these inputs may be a pattern in the others.
		return fitted, inputs, settled && cloud.Typical(left.Y.Data) <= 1000*settings.Goal
	}
	return fitted, inputs, settled
}

// patchesOn fits patches in some of the inputs.
func patchesOn(run train.Run, s train.Samples, inputs []int, settings patch.Settings) (train.Fitted, bool) {
	if len(inputs) == s.X.Cols {
		return patch.Fit(run, s, settings)
	}
	// In fewer inputs the points have other neighbours, and some may coincide.
	narrow := train.Samples{X: cloud.PickColumns(s.X, inputs), Y: s.Y, Weights: s.Weights}
	for _, slopes := range s.Slopes {
		narrow.Slopes = append(narrow.Slopes, cloud.PickColumns(slopes, inputs))
	}
	order := cloud.Order(narrow.X)
	points, pointOf := mergeRepeats(narrow.Pick(order))
	fitted, settled := patch.Fit(run, points, settings)
	misses := linalg.New(s.X.Rows, 1)
	for k, i := range order {
		misses.Data[i] = fitted.Misses.At(pointOf[k], 0) + (s.Y.At(i, 0) - points.Y.At(pointOf[k], 0))
	}
	fitted.Root, fitted.Misses = model.Node{Mapped: &model.Mapped{Uses: inputs, Inner: fitted.Root}}, misses
	return fitted, settled
}
