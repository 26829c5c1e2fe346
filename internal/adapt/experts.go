package adapt

import (
	"math"

	"github.com/pounet/pounet/internal/adapt/mixture"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// linearExperts fit many inputs, where cells are too many and neighbours too far.
type linearExperts struct{}

func (linearExperts) suits(s *search) bool {
	const fewestPoints = 100
	x := s.points.X
	// A draft in up to three inputs skips them, as patches do better once they are refitted to all the rows. So
	// does a table, whose splines keep its shape as well.
	return !s.onlyPatches() && x.Rows >= fewestPoints && x.Cols > 1 && (!s.Sampled || x.Cols > 3) && s.grid.Table == nil && s.wantsSmoother(mixture.BestError)
}

func (linearExperts) learn(b *batch, open []*search) {
	b.inTurn(open, func(s *search, share float64) float64 {
		v, rival := s.smoothest, math.Inf(1) // on a grid, they may pay between the levels
		if len(s.grid.Axes) == 0 && v.logarithm == nil {
			rival = s.closest().pointError
		}
		mean := step(b, b.run, share, func(run train.Run) mixture.Mean {
			return mixture.Fit(run, v.Samples, rival, "learning linear experts")
		})
		c := b.enter(b.byRefitting([]view{v}, []train.Fitted{mean.Fitted}, false, func(run train.Run, _ []int, seen train.Samples) []model.Node {
			return []model.Node{mixture.FitOne(run, seen)}
		}))[0]
		c.excess = mean.Excess
		return c.pointError * math.Sqrt(1-c.excess)
	})
}
