package pounet

import (
	"context"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

// A training is one call of [Fit] or [Solve].
type training struct {
	train.Run
	caller  context.Context // without the time limit
	watch   *stopwatch
	release context.CancelFunc
}

func (o Options) begin(ctx context.Context) training {
	t := training{caller: ctx, watch: newStopwatch(o.Progress), release: func() {}}
	t.Run = train.Run{Context: ctx, Pool: parallel.NewPool(o.Threads), Seed: o.Seed, Report: t.watch.report}
	if o.TimeLimit > 0 {
		t.Context, t.release = context.WithTimeout(ctx, o.TimeLimit)
	}
	return t
}

// finish completes the description of a trained function. Hurried says that the
// time limit cut some of the work short.
func (t training) finish(function *model.Model, info Info, hurried bool) *Model {
	for _, field := range function.Fields {
		info.Parts, info.Coefficients = info.Parts+field.Node.Parts(), info.Coefficients+field.Node.Size()
	}
	switch {
	case t.caller.Err() != nil:
		info.Status = Unfinished
	case info.Tolerance > 0 && !(info.EstimatedError <= info.Tolerance):
		info.Status = ToleranceMissed
	case hurried:
		info.Status = OutOfTime
	default:
		info.Status = Done
	}
	info.Phases = t.watch.lap()
	return &Model{info: info, function: function, pool: t.Pool}
}
