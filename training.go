package pounet

import (
	"context"
	"slices"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/team"
	"github.com/pounet/pounet/internal/train"
)

// A training is one call of [Fit] or [Solve].
type training struct {
	train.Run
	// The run's context is the caller's, made failable, and then given the time limit.
	caller, failable context.Context
	cancel           context.CancelCauseFunc
	watch            *stopwatch
	endTimer         context.CancelFunc
	interrupted      bool // in another process
}

func (o Options) begin(ctx context.Context, watch *stopwatch) training {
	t := training{caller: ctx, watch: watch, endTimer: func() {}}
	t.failable, t.cancel = context.WithCancelCause(ctx)
	t.Run = train.Run{Context: t.failable, Pool: parallel.NewPool(o.Threads), Seed: o.Seed, Report: watch.report}
	if o.TimeLimit > 0 {
		t.Context, t.endTimer = context.WithTimeout(t.failable, o.TimeLimit)
	}
	watch.enter("preparing")
	return t
}

func (t training) release() {
	t.endTimer()
	t.cancel(nil)
}

// shareInterruption counts as interrupted a run that was cut short because any
// process was, as a signal may have reached only some of a team.
func (t *training) shareInterruption(members team.Team, hurried bool) {
	t.interrupted = slices.Contains(team.Share(members, t.caller.Err() != nil), true) && hurried
}

// finish completes the description of a trained function. Hurried says that the
// time limit cut some of the work short.
func (t training) finish(function *model.Model, info Info, hurried bool) (*Model, error) {
	info.CutShort = hurried || t.Context.Err() != nil
	if err := t.closeCheckpoint(info.CutShort); err != nil {
		return nil, err
	}
	for _, field := range function.Fields {
		info.Parts, info.Coefficients = info.Parts+field.Node.Parts(), info.Coefficients+field.Node.Size()
	}
	switch {
	case t.interrupted || t.caller.Err() != nil:
		info.Status = Unfinished
	case info.Tolerance > 0 && !(info.EstimatedError <= info.Tolerance):
		info.Status = ToleranceMissed
	case hurried:
		info.Status = OutOfTime
	default:
		info.Status = Done
	}
	info.Phases = t.watch.lap()
	return &Model{info: info, function: function, pool: t.Pool}, nil
}
