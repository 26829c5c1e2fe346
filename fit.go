package pounet

import (
	"context"
	"time"

	"github.com/pounet/pounet/internal/adapt"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

// Fit trains a model on the data.
//
// A missed tolerance, the time limit and a cancelled context are not errors:
// Fit returns the best model so far, and [Info.Status] says why it stopped.
func Fit(ctx context.Context, data Data, options Options) (*Model, error) {
	watch := newStopwatch(options.Progress)
	run := train.Run{Context: ctx, Pool: parallel.NewPool(options.Threads), Seed: options.Seed, Report: watch.report}
	if options.TimeLimit > 0 {
		var cancel context.CancelFunc
		run.Context, cancel = context.WithDeadline(ctx, time.Now().Add(options.TimeLimit))
		defer cancel()
	}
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
	result, err := adapt.Fit(run, samples, settings)
	if err != nil {
		return nil, inputError{err}
	}

	for j := range samples.X.Cols {
		low, high := cloud.Range(samples.X.Col(j))
		info.Ranges = append(info.Ranges, [2]float64{low, high})
	}
	for _, field := range result.Model.Fields {
		info.Parts, info.Coefficients = info.Parts+field.Node.Parts(), info.Coefficients+field.Node.Size()
	}
	for _, accuracy := range result.Accuracy {
		info.Accuracy = append(info.Accuracy, Accuracy(accuracy))
		info.EstimatedError = max(info.EstimatedError, accuracy.EstimatedError)
	}
	switch {
	case ctx.Err() != nil:
		info.Status = Unfinished
	case options.Tolerance > 0 && !(info.EstimatedError <= options.Tolerance):
		info.Status = ToleranceMissed
	case result.Hurried:
		info.Status = OutOfTime
	default:
		info.Status = Done
	}
	info.Phases = watch.lap()
	return &Model{info: info, function: result.Model, pool: run.Pool}, nil
}
