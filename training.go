package pounet

import (
	"context"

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

// shareStop takes on the cause of another process's stop, if that cut the work
// short: a signal or the time limit may have reached only some of a team.
func (t *training) shareStop(members team.Team, hurried bool) {
	type stop struct{ Stopped, Interrupted bool }
	for _, other := range team.Share(members, stop{t.Context.Err() != nil, t.caller.Err() != nil}) {
		if hurried && other.Stopped {
			t.cancel(nil)
		}
		if hurried && other.Interrupted {
			t.caller = t.failable // which is now cancelled
		}
	}
}

// finish completes the description of a trained function. Hurried says that the
// time limit cut some of the work short.
func (t training) finish(function *model.Model, info Info, hurried bool) (*Model, error) {
	if err := t.closeCheckpoint(); err != nil {
		return nil, err
	}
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
	info.Phases, info.CutShort = t.watch.lap(), t.Context.Err() != nil
	return &Model{info: info, function: function, pool: t.Pool}, nil
}
