package solve

import (
	"math"
	"slices"
)

// A watch keeps the best solution so far, and notices when more work stops paying.
type watch struct {
	goal float64
	best outcome

	// mark is the error when it last halved, and the rest are the work and round then.
	mark     float64
	markWork float64
	idle     int

	stuck, suspicions int
	lastLeft          float64
	forgotten         bool
}

// forget makes the next solution replace the best, whose estimate proved hollow.
func (w *watch) forget() { w.forgotten, w.mark = true, math.Inf(1) }

func (w *watch) see(s *slab, now outcome, reweighed bool) {
	if w.idle++; now.total() < w.mark/2 || reweighed {
		w.mark, w.markWork, w.idle = now.total(), s.work, 0
	}
	// An estimate near 1 says only that the solution is not resolved.
	if now.total() <= w.best.total() || w.best.total() > 0.1 || w.forgotten || now.error <= w.goal && now.noise.error == 0 {
		now.elements, now.state = slices.Clone(s.elements), s.state()
		w.best = now
	}
	w.forgotten, w.best.hardest, w.best.rounds = reweighed, now.hardest, now.rounds
	s.report(s, w.best.total())
}

func (w *watch) stalled(s *slab) bool {
	switch {
	case w.best.noise.real:
		return w.idle >= 3
	case w.mark < 1e-10:
		return w.idle >= 4
	case w.mark < 0.01:
		return w.idle >= 6 && s.work > 8*w.markWork+2e10
	}
	return w.idle >= 12 && s.work > 5e11
}

// settle returns the best solution with a verdict. If that is an answer, it puts the slab there.
func (w *watch) settle(s *slab, v verdict) outcome {
	if w.best.verdict = v; v == converged || v == exhausted {
		s.returnTo(w.best)
	}
	return w.best
}

func (s *slab) returnTo(o outcome) {
	s.elements = o.elements
	s.restore(o.state)
}
