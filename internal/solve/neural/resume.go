package neural

import (
	"slices"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/train"
)

// A round is an optimizer's state between draws of points.
type round struct {
	Step int
	// Adam is nil once Gauss-Newton, which has a Damping, has taken over.
	Adam    *train.Moments
	Damping float64
}

// A bookmark is all that training needs to go on from a round.
type bookmark struct {
	Round      round
	Parameters []float64
	Watch      watch
	Random     []byte
}

const bookmarkKey = "round"

// mark keeps a round in the run's book, unless it was cut short.
func (s *solver) mark(r round) {
	if s.run.Context.Err() == nil {
		s.run.Book.Store(bookmarkKey, bookmark{r, slices.Clone(s.parameters), s.watch, s.points.state()})
	}
}

// resume moves to the round in the run's book, if there is one.
func (s *solver) resume() (round, bool) {
	mark, found := checkpoint.Load[bookmark](s.run.Book, bookmarkKey)
	if !found {
		return round{}, false
	}
	if mark.Watch.exam = s.watch.exam; mark.Watch.Thorough != nil {
		s.points.setState(mark.Watch.Thorough)
		mark.Watch.exam = s.newExam(finalPoints)
	}
	s.parameters, s.watch = mark.Parameters, mark.Watch
	s.points.setState(mark.Random)
	return mark.Round, true
}

func (s sampler) state() []byte {
	state, _ := s.source.MarshalBinary() // it cannot fail
	return state
}

// setState takes what state returned, and so cannot fail.
func (s sampler) setState(state []byte) { _ = s.source.UnmarshalBinary(state) }
