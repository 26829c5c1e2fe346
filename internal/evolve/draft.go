package evolve

import (
	"context"
	"math"
	"time"
)

// A limit on time or memory can end a tight pass early in the span. So a solve of fields that turns out long is interrupted for
// drafts: passes to loose goals, which are cheap. They have no effect on the model of a solve that ends by itself.
type drafts struct {
	// due is when to make them, or zero once they are made.
	due time.Time
	// best is the tightest that covers the span or, if none does, the first.
	best answer
	work *solver
}

// draftsDue returns the time from which a solve counts as long.
func draftsDue(ctx context.Context) time.Time {
	const patience, ofLimit = 10 * time.Second, 6
	wait := patience
	if deadline, limited := ctx.Deadline(); limited {
		wait = min(wait, time.Until(deadline)/ofLimit)
	}
	return time.Now().Add(wait)
}

// draftIfDue makes the drafts if their time has come by some instant.
func (s *solver) draftIfDue(by time.Time) {
	d := &s.drafts
	if d.due.IsZero() || by.Before(d.due) || s.job.Context.Err() != nil {
		return
	}
	d.due, d.work = time.Time{}, &solver{Problem: s.Problem, Settings: s.Settings, job: s.job, newForm: s.newForm}
	d.work.Memory /= 2 // the interrupted pass keeps its own
	control := Control{}
	for k := 1 + math.Floor(math.Log(loosest/leastGap/s.firstGoal())/math.Log(gap)); k > 0; k-- {
		control.Goal = min(loosest, s.firstGoal()*math.Pow(gap, k))
		p, err := d.work.next(control)
		switch {
		case err != nil || len(p.Pieces) == 0 || !p.isWhole() && d.best.pass != nil:
			return
		case d.best.pass == nil:
			d.best = d.work.alone(p)
		default:
			d.best = d.work.judge(p, d.best.pass, false)
		}
		if !p.isWhole() {
			return
		}
		control.Yardsticks, control.Finer = p.Spreads, true
	}
}
