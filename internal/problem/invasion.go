package problem

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// A front that invades an unstable state, as in Fisher's equation or an epidemic, is pulled along by its leading edge, which falls off
// as exp(-κx) and is far below any tolerance. Here κ is the wavenumber from which ripples of that state no longer grow. An error ahead
// of the edge grows until the front arrives. But what a cell leaks into the next falls by a decade or more in each. So if cells are
// only a few times 1/κ wide, the leak falls off faster than the edge does, and never matters.

// ForInvasion returns the problem with a Spacing that makes them so, or nil if it starts in no such state.
func (p *Problem) ForInvasion() *Problem {
	// Cells of eight points are then 6/κ wide. At twice that, errors were a hundred times their goal.
	const perLength, points = 0.75, 8
	// An axis that needs fewer than leastCells is too short for such a front.
	const leastCells = 3
	mostCells := [...]float64{400, 24, 4}
	if len(p.axes) == 0 || p.Weak == nil || !p.ShowsGrowth() || !p.MayRegrow() || p.Time.HasAlgebraic() {
		return nil
	}
	at := p.unstableRest()
	if at == nil {
		return nil
	}
	var finer *Problem
	for axis, c := range p.axes {
		const ratio, count = 1.25, 48
		width := c.High - c.Low
		wavenumbers := cloud.Map(cloud.Count(count), func(k int) float64 { return math.Pow(ratio, float64(k)) / width })
		k := slices.IndexFunc(p.Growth(at, cloud.Count(len(p.Fields)), axis, wavenumbers), func(rate float64) bool { return rate < 0 })
		if k < 0 || width*wavenumbers[k] < leastCells*points*perLength {
			continue
		}
		if finer == nil {
			finer = new(*p)
			finer.Spacing = slices.Clone(p.Spacing)
		}
		finer.Spacing[axis] = min(p.Spacing[axis], max(perLength/wavenumbers[k], width/(points*mostCells[len(p.axes)-1])))
	}
	return finer
}

// unstableRest returns the arguments at a place where the initial values are at rest, and from which
// a ripple would grow notably over the span. It returns nil if it finds none.
func (p *Problem) unstableRest() func([]Slot) Arguments {
	// Values are at rest if they are within slight of their range from a state that is. The least growth is an exponent.
	const count, slight, leastGrowth = 16, 1e-4, 8
	points, arena := p.spreadPoints(count), new(jet.Arena)
	for material, shape := range p.Materials {
		given := Arguments{Points: points, Material: material, Scalars: p.Starts(), Times: []float64{p.Time.Start}}
		initial, values, ranges := p.Time.Initial.Eval(arena, given, false), make([][]float64, len(p.Fields)), make([]float64, len(p.Fields))
		for k, slot := range p.Time.Initial.Tests {
			values[slot.Field], ranges[slot.Field] = initial.Col(k), slices.Max(initial.Col(k))-slices.Min(initial.Col(k))
		}
		for _, i := range cloud.Where(shape.Contains(points), func(inside bool) bool { return inside }) {
			at := func(slots []Slot) Arguments {
				own := given
				own.Points, own.Slots = linalg.PickRows(points, []int{i}), linalg.New(1, len(slots))
				for k, slot := range slots {
					if slot.Order()+slot.Rate == 0 {
						own.Slots.Data[k] = values[slot.Field][i]
					}
				}
				return own
			}
			if slices.ContainsFunc(p.Equations, func(r *Residual) bool { return !r.isNearRoot(arena, at(r.Slots), slight, ranges) }) {
				continue
			}
			if rates := p.Growth(at, cloud.Count(len(p.Fields)), 0, []float64{0}); rates != nil && rates[0]*(p.Time.High-p.Time.Low) > leastGrowth {
				return at
			}
		}
	}
	return nil
}

// isNearRoot says whether the residual at a point is within what a share of some changes in the fields' values would make of it.
func (r *Residual) isNearRoot(arena *jet.Arena, at Arguments, share float64, changes []float64) bool {
	const roundOff = 1e-14
	value, slopes, slack := []float64{0}, linalg.New(1, len(r.Slots)+len(r.Scalars)), 0.0
	r.Eval(arena, at, value, slopes)
	for k, slot := range r.Slots {
		if slot.Order()+slot.Rate == 0 {
			slack += math.Abs(slopes.Data[k]) * (share*changes[slot.Field] + roundOff*math.Abs(at.Slots.Data[k]))
		}
	}
	return math.Abs(value[0]) <= slack
}
