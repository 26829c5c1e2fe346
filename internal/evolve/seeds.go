package evolve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// heedSeeds checks an answer whose goal was too loose to see a seed: a faint term of a given function, or its tail among short waves that grow. Both its passes may have left the
// seed's wave out of their spaces, or damped it by long steps, and so agree. A pass that sees the seed shows whether it grows.
func (s *solver) heedSeeds(best answer) (_ answer, limit, err error) {
	const seen = 0.03 // the goal, over the size of a seed that it follows roughly
	// On a restless mesh the errors seed every wave anyway, and the steps let those grow (lasting.go).
	if best.Restless || best.known.Relative > s.Tolerance {
		return best, nil, nil
	}
	goal := max(seen*min(s.FaintestSeed(best.Spreads, best.Scalars), s.Tolerance/s.unheldGrowth(best.pass)), gap*s.tightest())
	if goal >= best.Goal {
		return best, nil, nil
	}
	check, err := s.recheck(&best, Control{Goal: goal, Yardsticks: best.Spreads, Thorough: true, Dwindling: best.Dwindling})
	if err != nil || !check.isWhole() {
		return best, check.stopped, err
	}
	if s.perGoal = 0; s.compare(best.pass, check, 1).Relative > s.Tolerance {
		return s.convergeFrom(check, s.Tolerance)
	}
	return best, nil, nil
}

// recheck returns a further pass. If that ends early, the answer that it was to check counts as unknown.
func (s *solver) recheck(best *answer, control Control) (*pass, error) {
	check, err := s.next(control)
	if !check.isWhole() {
		best.known.AddOverall(1)
	}
	return check, err
}

// unheldGrowth returns the factor by which ripples that are too short for a pass's cells would grow over the span, beyond those
// that the cells hold, as in a Turing pattern. It looks at a few places at the end, and is 0 if that is nowhere notable.
func (s *solver) unheldGrowth(p *pass) (factor float64) {
	// The wavenumbers rise by a ratio, from a few steps below that which a cell holds.
	const places, ratio, held, count, notable = 6, 1.25, 8, 28, 1e3
	if !s.MayFormPatterns() {
		return 0
	}
	time := s.Time.Axis
	last := cloud.Filter(p.Pieces, func(own piece) bool { return own.Box.High[time] == p.High })
	for _, own := range cloud.Choose(last, cloud.Spread(len(last), places)) {
		at := s.frozenIn(p, own.Box, own.Material)
		if at == nil {
			continue
		}
		for axis := range s.Coordinates {
			input, degree := s.InputOf(axis), 1
			for _, term := range own.Terms {
				degree = max(degree, term[input])
			}
			wavenumbers := cloud.Map(cloud.Count(count), func(k int) float64 {
				return float64(degree) / own.Box.Width(input) * math.Pow(ratio, float64(k+1-held))
			})
			if rates := s.Growth(at, cloud.Count(len(s.Fields)), axis, append([]float64{0}, wavenumbers...)); rates != nil {
				gain := math.Exp((slices.Max(rates[1+held:]) - max(0, slices.Max(rates[:1+held]))) * (p.High - p.Low))
				if gain > max(notable, factor) {
					factor = gain
				}
			}
		}
	}
	return factor
}

// frozenIn returns the arguments of a pass at the centre of a box, or nil if that is outside the domain.
func (s *solver) frozenIn(p *pass, box geom.Box, material int) func([]problem.Slot) problem.Arguments {
	point := linalg.View(1, len(box.Low), box.Centre())
	if s.Weak != nil && !s.Weak.Shape.Contains(s.InSpace(point))[0] {
		return nil
	}
	return func(slots []problem.Slot) problem.Arguments {
		values := solution.SlotsAt(new(jet.Arena), s.Problem, s.function(p), slots, point)
		return problem.Arguments{Points: s.InSpace(point), Times: point.Col(s.Time.Axis), Slots: values, Scalars: p.Scalars, Material: material}
	}
}
