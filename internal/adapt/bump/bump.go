// Package bump fits measured and tabulated data, where the samples are too few
// or too rough for polynomials of high degree: one smooth bump on each point,
// with a constant of its own.
//
// The bumps' shape along each input, a warp of that input, and the ridge on the
// constants are learned together, by the evidence (evidence.go). The result is
// also the posterior mean of a Gaussian process with a product kernel. Large
// sets of points are cut into overlapping cells, so the cost stays linear.
package bump

import (
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// cellCentres is the most centres that are solved for at once.
const cellCentres = 3600

// A Grouping gives each point the number of its group, or -1 for none.
type Grouping []int

// Fit solves for the bumps' constants. The first column of its misses is for
// points left out one at a time. Each grouping adds a column, for whole groups
// left out. It returns false if the run ended first, or a system was singular.
func (d Design) Fit(run train.Run, s train.Samples, groupings []Grouping) (train.Fitted, bool) {
	if run.Context.Err() != nil {
		return train.Fitted{}, false
	}
	if countCentres(s) > cellCentres {
		return d.fitHalves(run, s, groupings)
	}
	system := newSystem(s)
	if !system.solve(run.Pool, d.parameters) || run.Context.Err() != nil {
		return train.Fitted{}, false
	}
	system.invert(run.Pool)
	misses := linalg.New(s.X.Rows, 1+len(groupings))
	groupings = append([]Grouping{cloud.Count(s.X.Rows)}, groupings...)
	run.Pool.For(len(groupings), func(k int) { system.leaveOut(misses.Col(k), groupings[k]) })
	return train.Fitted{Root: d.node(system), Misses: misses, Method: method}, true
}

const method = "learned bumps"

func (d Design) node(s *system) model.Node {
	bumps := &model.Bumps{Heights: s.heights}
	mapped := &model.Mapped{Inner: model.Node{Bumps: bumps}}
	for j := range s.centres.Cols {
		axis := d.parameters.axis(j)
		mapped.Inputs, bumps.Shapes = append(mapped.Inputs, axis.warp()), append(bumps.Shapes, axis.shape())
		bumps.Centres = append(bumps.Centres, s.warped.Col(j))
	}
	return model.Node{Mapped: mapped}
}

func (d Design) fitHalves(run train.Run, s train.Samples, groupings []Grouping) (train.Fitted, bool) {
	cut, ok := cloud.Halve(s.X, d.parameters.relevance(s.X.Cols), 0.2)
	if !ok {
		// Inputs of two or three levels leave no room for a ramp, but a slant across them all does.
		if cut, ok = cloud.CutAlong(s.X, cloud.Slant(s.X.Cols), 0.5, 0.2); !ok {
			return train.Fitted{}, false
		}
	}
	var sides [2]train.Fitted
	for k, side := range cut.Sides {
		var own []Grouping
		for _, grouping := range groupings {
			own = append(own, cloud.Choose(grouping, side.Points))
		}
		if sides[k], ok = d.Fit(run, s.Pick(side.Points), own); !ok {
			return train.Fitted{}, false
		}
	}
	misses := linalg.New(s.X.Rows, 1+len(groupings))
	for k := range misses.Cols {
		copy(misses.Col(k), cut.Mix(s.X.Rows, sides[0].Misses.Col(k), sides[1].Misses.Col(k)))
	}
	return train.Fitted{Root: cut.Join(sides[0].Root, sides[1].Root), Misses: misses, Method: method}, true
}
