package evolve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/solution"
)

// A field that dies away, or comes to rest, to within its error is lost to a pass. If that state later turns unstable, two passes may both stay in it, and agree.

// heedRegrowth solves again if that may have happened, and follows such a field as far as numbers allow.
func (s *solver) heedRegrowth(best answer) (_ answer, limit, err error) {
	const notable = 10
	if !s.MayRegrow() || len(best.Pieces) == 0 {
		return best, nil, nil
	}
	if gain, _ := s.regrowth(best.pass); gain < math.Log(notable) {
		return best, nil, nil
	}
	control := Control{Goal: s.firstGoal(), Dwindling: true}
	if s.Time.Ordinary != nil {
		control = Control{Goal: gap * gap * s.tightest(), Yardsticks: best.Spreads, Thorough: true}
	}
	s.trend = trend{}
	check, err := s.recheck(&best, control)
	if err != nil || !check.isWhole() {
		return best, check.stopped, err
	}
	if best, limit, err = s.convergeFrom(check, s.Tolerance); err == nil {
		if _, overdue := s.regrowth(best.pass); overdue && s.Time.Ordinary != nil {
			best.known.AddOverall(1)
		}
	}
	return best, limit, err
}

// regrowth returns the logarithm of how much a pass's lost fields would grow, with the equations frozen in some cells of some
// steps. It also says whether even their round-off would so have passed the tolerance.
func (s *solver) regrowth(p *pass) (gain float64, overdue bool) {
	const mostSteps, mostCells, mostFields, roundOff, tiniest = 32, 6, 16, 0x1p-53, 1e-280
	time := s.Time.Axis
	var steps [][]solution.Part
	for _, part := range s.tiling(p).Parts {
		if len(steps) == 0 || part.Box.Low[time] != steps[len(steps)-1][0].Box.Low[time] {
			steps = append(steps, nil)
		}
		steps[len(steps)-1] = append(steps[len(steps)-1], part)
	}
	peaks, swings := make([]float64, len(s.Fields)), make([]float64, len(s.Fields))
	exponent, before, grain, hasSunk := 0.0, 0.0, math.Inf(1), false
	for _, cells := range cloud.Choose(steps, append(cloud.Spread(len(steps)-1, mostSteps), len(steps)-1)) {
		var lost []int
		for field := range s.Fields {
			size, swing := 0.0, 0.0
			for _, cell := range cells {
				c := cell.Coefficients(s.Outputs[field].Value.Slots[0])
				size, swing = max(size, math.Sqrt(kernel.SumSquares(c))), max(swing, math.Sqrt(kernel.SumSquares(c[1:])))
			}
			if s.Time.Orders[field] > 0 && s.isLost(p, size/peaks[field], swing/size, swings[field]/size) {
				lost, grain = append(lost, field), min(grain, max(roundOff*size, tiniest)/peaks[field])
				if !s.ShowsGrowth() && s.isLost(p, size/peaks[field], 1, 0) { // it has died away, and only further passes can tell
					gain = math.Inf(1)
				}
			}
			peaks[field], swings[field] = max(peaks[field], size), max(swings[field], swing)
		}
		cells = cloud.Choose(cells, cloud.Spread(len(cells), mostCells))
		rate, end := math.Inf(-1), max(cells[0].Box.High[time]-s.Time.Start, s.Time.Start-cells[0].Box.Low[time])
		for i := 0; i < len(cells) && lost != nil && len(lost) <= mostFields; i++ {
			if at := s.frozenIn(p, cells[i].Box, cells[i].Material); at != nil {
				rate = slices.Max(append(s.Growth(at, lost, 0, []float64{0}), rate))
			}
		}
		// What rests in an unstable state from the first is held there, as by a switch.
		if hasSunk = lost != nil && (hasSunk || rate < 0 || len(s.Coordinates) > 0); !hasSunk {
			rate, grain = math.Inf(-1), math.Inf(1)
		}
		if exponent, before = exponent+rate*(end-before), end; !(exponent > 0) {
			exponent = 0
		}
		gain, overdue = max(gain, exponent), overdue || hasSunk && exponent > math.Log(s.Tolerance/grain)
	}
	return gain, overdue
}

// isLost says whether a field is, given its size over its peak, and its variation now and at most over its size. With space, the
// frozen equations say little of a state at rest, as diffusion may hold it.
func (s *solver) isLost(p *pass, share, swing, mostSwing float64) bool {
	const followed, blurred = 1e-30, 30 // an ordinary unknown is so far down, and a variation is within so many goals
	if s.Time.Ordinary == nil {
		return share < min(s.Tolerance, loosest)
	}
	return share < followed || swing < blurred*p.Goal && mostSwing > blurred*p.Goal
}

// dwindling returns the share of its usual error that a field may have now.
func (f *fields) dwindling(field int) float64 {
	const least = 1e-100
	if past := f.history[field]; f.Dwindling && field < len(f.Fields) && past.Measure > 0 && f.present[field].RMS() < past.RMS() {
		return max(least, f.present[field].RMS()/past.RMS())
	}
	return 1
}
