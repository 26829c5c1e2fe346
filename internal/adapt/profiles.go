package adapt

import (
	"github.com/pounet/pounet/internal/adapt/profile"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// profiles fit many inputs that act through a few quantities, such as a direction or a radius.
type profiles struct{}

func (profiles) suits(s *search) bool {
	// In fewer inputs patches find fronts and rings. A level has a coefficient or two for each input.
	const fewestInputs, pointsPerInput = 4, 20
	x := s.points.X
	return !s.onlyPatches() && s.Parts == 0 && s.Degree == nil && x.Cols >= fewestInputs && x.Rows >= pointsPerInput*x.Cols &&
		len(s.grid.Axes) == 0 && s.wantsSmoother(fineEnough)
}

func (profiles) learn(b *batch, open []*search) {
	b.inTurn(open, func(s *search, share float64) float64 {
		v, best := s.usual, s.closest()
		pilot := profile.Pilot{Error: best.pointError, At: func(x linalg.Matrix) []float64 {
			x = x.Clone()
			for j, scale := range v.inputs {
				for i, scaled := range x.Col(j) {
					x.Set(i, j, scale.Invert(scaled))
				}
			}
			return best.node.Values(nil, x, 1).Data
		}}
		fits := step(b, b.run, share, func(run train.Run) []train.Fitted {
			run.Counter("learning directions and radii", 0)
			if fitted, isBetter := profile.Fit(run, v.Samples, pilot, s.goal); isBetter {
				return []train.Fitted{fitted}
			}
			return nil
		})
		b.enter(proposal{views: []view{v}, fits: fits})
		return s.closest().pointError
	})
}
