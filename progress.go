package pounet

import (
	"slices"
	"sync"
	"time"

	"github.com/pounet/pounet/internal/train"
)

// Progress is the state of training.
type Progress struct {
	// Phase names the work in a few words.
	Phase string
	// Done of Total steps of this phase are behind; Total is 0 if not known.
	Done, Total int
	// Error is the best relative error so far, or NaN if there is none yet.
	Error float64
}

// A stopwatch passes on the trainers' reports, one at a time, and times their phases.
type stopwatch struct {
	sync.Mutex
	listener func(Progress)
	phases   []Phase
	current  int
	since    time.Time
}

func newStopwatch(listener func(Progress), first string) *stopwatch {
	return &stopwatch{listener: listener, phases: []Phase{{Name: first}}, since: time.Now()}
}

func (s *stopwatch) report(p train.Progress) {
	s.Lock()
	defer s.Unlock()
	if s.enter(p.Phase); s.listener != nil {
		s.listener(Progress(p))
	}
}

// enter starts a phase, or goes back to one.
func (s *stopwatch) enter(name string) {
	s.lap()
	if s.current = slices.IndexFunc(s.phases, func(phase Phase) bool { return phase.Name == name }); s.current < 0 {
		s.current, s.phases = len(s.phases), append(s.phases, Phase{Name: name})
	}
}

// lap adds the time since the last lap to the current phase, and returns all phases.
func (s *stopwatch) lap() []Phase {
	now := time.Now()
	s.phases[s.current].Time += now.Sub(s.since)
	s.since = now
	return s.phases
}
