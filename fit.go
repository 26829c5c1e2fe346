package pounet

import (
	"context"

	"github.com/pounet/pounet/internal/adapt"
	"github.com/pounet/pounet/internal/cloud"
)

// Fit trains a model on the data.
//
// A missed tolerance, the time limit and a cancelled context are not errors:
// Fit returns the best model so far, and [Info.Status] says why it stopped.
func Fit(ctx context.Context, data Data, options Options) (*Model, error) {
	t := options.begin(ctx)
	defer t.release()
	samples, err := data.samples()
	if err != nil {
		return nil, err
	}
	info := Info{Tolerance: options.Tolerance, Relative: options.Relative, Rows: samples.X.Rows, Parameters: map[string]float64{}}
	if info.Inputs, info.Outputs, err = data.names(); err != nil {
		return nil, err
	}
	settings, err := options.settings(samples)
	if err != nil {
		return nil, err
	}
	result, err := adapt.Fit(t.Run, samples, settings)
	if err != nil {
		return nil, inputError{err}
	}

	for j := range samples.X.Cols {
		low, high := cloud.Range(samples.X.Col(j))
		info.Ranges = append(info.Ranges, [2]float64{low, high})
	}
	for _, accuracy := range result.Accuracy {
		info.Accuracy = append(info.Accuracy, Accuracy(accuracy))
		info.EstimatedError = max(info.EstimatedError, accuracy.EstimatedError)
	}
	return t.finish(result.Model, info, result.Hurried), nil
}
