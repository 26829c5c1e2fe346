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

// mark saves a round in the run's checkpoint, unless it was cut short.
func (s *solver) mark(r round) {
	if s.run.Context.Err() == nil {
		random, _ := s.source.MarshalBinary() // it cannot fail
		s.run.Book.Store(bookmarkKey, bookmark{r, slices.Clone(s.parameters), s.watch, random})
	}
}

// resume moves to the round in the run's checkpoint, if there is one.
func (s *solver) resume() (round, bool) {
	mark, found := checkpoint.Load[bookmark](s.run.Book, bookmarkKey)
	if !found {
		return round{}, false
	}
	s.parameters, s.watch = mark.Parameters, mark.Watch
	_ = s.source.UnmarshalBinary(mark.Random) // it is what mark wrote
	return mark.Round, true
}
