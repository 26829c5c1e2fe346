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
	"math"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// cellCentres is the most centres that are solved for at once. In few inputs
// a bump has few neighbours that matter, and centresPerInput will do.
const cellCentres, centresPerInput = 3600, 900

// A Grouping gives each point the number of its group, or -1 for none.
type Grouping []int

// Fit solves for each output's constants, with one factorisation for all. The
// first column of an output's misses is for points left out one at a time. Each
// grouping adds a column, for whole groups left out. It returns nothing if the
// run ended first, or a system was singular.
func (d Design) Fit(run train.Run, s train.Samples, groupings []Grouping) (fits []train.Fitted) {
	if run.Context.Err() != nil {
		return nil
	}
	if countCentres(s) > mostCentres(run, min(cellCentres, centresPerInput*s.X.Cols), 1) {
		return d.fitHalves(run, s, groupings)
	}
	system := newSystem(s)
	if !system.solve(run.Pool, d.Parameters) || run.Context.Err() != nil {
		return nil
	}
	for output := range s.Y.Cols {
		fits = append(fits, train.Fitted{Root: d.node(system, output), Misses: linalg.New(s.X.Rows, 1+len(groupings)), Method: method})
	}
	column := func(k int) [][]float64 {
		return cloud.Map(fits, func(f train.Fitted) []float64 { return f.Misses.Col(k) })
	}
	if len(groupings) == 0 && s.Slopes == nil {
		system.leaveOneOut(run.Pool, column(0))
		return fits
	}
	system.invert(run.Pool)
	groupings = append([]Grouping{cloud.Count(s.X.Rows)}, groupings...)
	run.Pool.For(len(groupings), func(k int) { system.leaveOut(column(k), groupings[k]) })
	return fits
}

const method = "learned bumps"

// mostCentres returns how many of the centres wanted each of some systems may have, in one lane of memory.
func mostCentres(run train.Run, wanted, systems int) int {
	const squares, fewest = 4, 100 // three matrices, and what leaving groups out takes
	return max(fewest, int(min(float64(wanted), math.Sqrt(float64(run.Room.Lane()/systems/squares)))))
}

func (d Design) node(s *system, output int) model.Node {
	bumps := &model.Bumps{Heights: s.heights.Col(output)}
	mapped := &model.Mapped{Inner: model.Node{Bumps: bumps}}
	for j := range s.centres.Cols {
		axis := d.Parameters.axis(j)
		mapped.Inputs, bumps.Shapes = append(mapped.Inputs, axis.warp()), append(bumps.Shapes, axis.shape())
		bumps.Centres = append(bumps.Centres, s.warped.Col(j))
	}
	return model.Node{Mapped: mapped}
}

func (d Design) fitHalves(run train.Run, s train.Samples, groupings []Grouping) (fits []train.Fitted) {
	cut, ok := cloud.Halve(s.X, d.Parameters.relevance(s.X.Cols), 0.2)
	if !ok {
		// Inputs of two or three levels leave no room for a ramp, but a slant across them all does.
		if cut, ok = cloud.CutAlong(s.X, cloud.Slant(s.X.Cols), 0.5, 0.2); !ok {
			return nil
		}
	}
	var sides [2][]train.Fitted
	run.InLanes(2, func(k int) {
		points := cut.Sides[k].Points
		sides[k] = d.Fit(run, s.Pick(points), cloud.Map(groupings, func(grouping Grouping) Grouping { return cloud.Choose(grouping, points) }))
	})
	if sides[0] == nil || sides[1] == nil {
		return nil
	}
	for output, first := range sides[0] {
		second, misses := sides[1][output], linalg.New(s.X.Rows, 1+len(groupings))
		for k := range misses.Cols {
			copy(misses.Col(k), cut.Mix(s.X.Rows, first.Misses.Col(k), second.Misses.Col(k)))
		}
		fits = append(fits, train.Fitted{Root: cut.Join(first.Root, second.Root), Misses: misses, Method: method})
	}
	return fits
}
