package evolve

import (
	"errors"
	"math"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/step"
	"github.com/pounet/pounet/internal/train"
)

const (
	// A pass is compared with one whose goal was looser: by gap at first, and by leastGap or more if that does not settle it.
	// With no space a digit more costs only a tenth more, and the first gap is wideGap.
	gap, leastGap, wideGap = 20, 4, 1000
	// A pass of over frontSteps, where a diffusivity or a root may vanish, is following the edge of that. Its steps
	// grow in number faster than its goal falls: 36 times for the usual gap, and 10 times for narrowGap. So it is with a jump or a kink that travels.
	frontSteps, narrowGap = 150, 7
	// The finer one's error is taken to be caution times what it would be if errors went as the root of the goal.
	// At the usual gap that is 0.4 of their difference, where a twentieth is typical. It is leastShare at least, as round-off follows no goal.
	caution, leastShare = 1.4, 0.2
)

// convergeFrom runs further passes until two agree to a tolerance. The limit is what ended that sooner, or nil.
func (s *solver) convergeFrom(check *pass, tolerance float64) (best answer, limit, err error) {
	control, tightest, apart := check.Control, s.tightest(), s.firstGap(check)
	for stalls := 0; err == nil; {
		if !check.isWhole() && !errors.Is(check.stopped, step.ErrStuck) {
			return s.unchecked(best, check)
		}
		if control.Goal, control.Finer = max(check.Goal/apart, tightest), true; check.isWhole() { // one that has blown up has no measure of the fields
			control.Yardsticks = check.Spreads
		}
		var fine *pass
		if fine, err = s.next(s.onMeshOf(check, control, galerkin.CoarseGap)); err != nil {
			break
		}
		if !fine.isWhole() && !errors.Is(fine.stopped, step.ErrStuck) {
			return s.overtaken(best, check, fine)
		}
		if check, fine, err = s.steadied(check, fine); err != nil {
			break
		}
		// A pass that has had to refine its mesh was at first no finer than a check on what that became.
		now := s.judge(fine, check, stalls > 0 || check.Raise < 0 && !fine.hasKeptMesh())
		if stalls++; best.pass == nil || now.known.Relative < best.known.Relative/2 || now.known.Relative > 0.1 {
			stalls = 0
		} else { // the passes do not converge, so neither is known to be the better
			now = s.judge(fine, check, true)
		}
		if best.pass == nil || now.known.Relative < best.known.Relative || !best.isWhole() {
			best = now
		} else if doubt := s.compare(best.pass, fine, 1); doubt.Relative > best.known.Relative { // its own pair agreed by chance
			best.known = doubt
		}
		if now.confirmed {
			return now, fine.stopped, nil
		}
		if best.known.Relative <= tolerance || check.Goal <= gap*tightest || stalls > 1 || best.known.BlamesPressure(s.Weak, tolerance) {
			return best, best.stopped, nil
		}
		if fine.Lasting != nil {
			check, apart = fine, narrowGap
			continue
		}
		// The next pair aims well within the tolerance. The last pass can be its first, if it is about tight enough and needs no dither.
		const aim, leap, near = 0.4, 1e-4, 3
		control.Goal, control.Thorough = max(check.Goal*max(aim*tolerance/now.known.Relative, leap), gap*tightest), true
		apart = min(gap, max(leastGap, gap*fine.Goal/control.Goal))
		if check = fine; fine.Goal > near*control.Goal || s.Time.Ordinary != nil {
			control.Finer = false
			check, err = s.next(control)
		}
	}
	return best, nil, err
}

// firstGap returns the ratio between the goals of the first pass and the second.
func (s *solver) firstGap(first *pass) float64 {
	switch {
	case s.Time.Ordinary != nil:
		return max(gap, min(wideGap, first.Goal/(wideGap*s.tightest())))
	case len(s.Time.Signed) > 0 && s.work.TimeSteps > frontSteps, s.sharpSteps(first) > frontSteps:
		return narrowGap
	case s.Time.Diffuses && len(s.Fields) == 1 && s.Weak.Volume.Constant: // its errors fade, so the first pass is mostly within its goal
		return narrowGap
	}
	return gap
}

// sharpSteps counts those of a pass on a line that have a tiny cell, if nothing diffuses.
func (s *solver) sharpSteps(p *pass) (count int) {
	const tiny = 0.01 // of the domain
	if s.Time.Diffuses || len(s.Coordinates) != 1 {
		return 0
	}
	axis, extent, last := s.InputOf(0), s.Coordinates[0], math.NaN()
	for _, piece := range p.Pieces {
		box := piece.Box
		if time := box.Low[s.Time.Axis]; time != last && box.Width(axis) < tiny*(extent.High-extent.Low) {
			count, last = count+1, time
		}
	}
	return count
}

// endsWith says whether two passes are stuck at about the same time. An error that grows can stop one too, but at a time that moves with the goal.
func (p *pass) endsWith(other *pass) bool {
	const share = 0.01
	return !p.isWhole() && !other.isWhole() && math.Abs(p.High-other.High)+math.Abs(p.Low-other.Low) <= share*(p.High-p.Low)
}

// judge compares two passes. If they may not converge, their whole difference counts.
func (s *solver) judge(fine, check *pass, doubtful bool) answer {
	share := max(leastShare, caution/(math.Sqrt(max(leastGap, check.Goal/fine.Goal))-1))
	if doubtful {
		share = max(1, share)
	}
	now := answer{fine, s.compare(fine, check, share), fine.endsWith(check)}
	if least := s.leastError(fine.Goal, now.known.Relative); now.known.Relative < least {
		now.known = s.compare(fine, check, share*least/(now.known.Relative+math.SmallestNonzeroFloat64))
	}
	s.notePair(fine.Goal, now.known.Relative, doubtful)
	if !fine.isWhole() || !check.isWhole() {
		now.known.Relative = max(now.known.Relative, 1)
	}
	s.history = append(s.history, model.Step{Coefficients: s.function(fine).Fields[0].Node.Size(), Error: solution.Recorded(now.known.Relative)})
	s.job.Report(train.Progress{Phase: "refining", Error: now.known.Relative})
	return now
}

// A trend is what earlier pairs of passes say of the next. Where one mode outgrows all other errors, two passes can agree by chance.
type trend struct {
	// perGoal is the last pair's error over its finer goal, or 0.
	perGoal float64
	// amplified is the last pair whose error was far over its goal. If that is no less at a tighter one, it has grown from round-off, and is the floor.
	amplified struct{ goal, error float64 }
	floor     float64
}

// leastError returns the least that a pair may claim, given its finer goal and the error that it shows.
func (t *trend) leastError(goal, shown float64) float64 {
	const luck = 3
	if goal < t.amplified.goal && shown > t.amplified.error/2 {
		t.floor = t.amplified.error
	}
	return max(t.perGoal*goal, t.floor) / luck
}

// An error over resolved says only that two passes have parted. One that is farOver times their goal has grown.
const resolved, farOver = 0.1, 1e5

// doubtRoundOff widens an error that has grown, and that tighter passes have left large. They share the round-off
// of the given functions, so their difference is only a part of what has grown from that.
func (a *answer) doubtRoundOff(tolerance float64) {
	const large, unshared = 0.01, 10
	if relative := a.known.Relative; relative > min(tolerance, large) && relative > farOver*a.Goal && relative < 1 {
		if relative *= unshared; relative > resolved {
			relative = 1
		}
		a.known.AddOverall(relative - a.known.Relative)
	}
}

func (t *trend) notePair(goal, relative float64, doubtful bool) {
	if t.perGoal = 0; relative < resolved && !doubtful {
		t.perGoal = relative / goal
	}
	if t.perGoal > farOver {
		t.amplified.goal, t.amplified.error = goal, relative
	}
}

// unchecked returns the best answer, given that a limit has ended a pass which has no other to be compared with.
func (s *solver) unchecked(best answer, p *pass) (_ answer, limit, err error) {
	if best.pass != nil {
		return best, p.stopped, nil
	}
	s.draftIfDue(s.drafts.due)
	switch draft := s.drafts.best; {
	case draft.pass != nil && draft.isWhole() && p.isWhole():
		return s.judge(p, draft.pass, false), nil, nil
	case draft.pass != nil && draft.High > p.High && !errors.Is(p.stopped, step.ErrStuck):
		s.history = s.drafts.work.history
		return draft, p.stopped, nil
	case len(p.Pieces) == 0 && errors.Is(p.stopped, errNoTime):
		return best, nil, solution.ErrNothingYet
	case len(p.Pieces) == 0:
		return best, nil, p.stopped
	}
	return s.alone(p), p.stopped, nil
}

// alone returns a pass whose error is unknown.
func (s *solver) alone(p *pass) answer {
	now := s.judge(p, p, true)
	now.known.Relative, now.known.Outputs, now.confirmed = max(now.known.Relative, 1), now.known.Yardsticks, false
	return now
}

// overtaken does so, given that a limit has ended the finer pass. The other is then the answer, as it covers the span.
func (s *solver) overtaken(best answer, check, fine *pass) (_ answer, limit, err error) {
	if best.pass == nil {
		best, _, err = s.unchecked(best, check)
	}
	return best, fine.stopped, err
}
