package learned

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// Obstacle names what keeps a problem from this method, or returns "".
func Obstacle(p *problem.Problem) string {
	residuals := slices.Clone(p.Equations)
	for _, c := range p.Conditions {
		residuals = append(residuals, c.Residual)
	}
	for _, output := range p.Outputs {
		residuals = append(residuals, output.Value)
	}
	isHigh := func(r *problem.Residual) bool {
		return slices.ContainsFunc(r.Slots, func(slot problem.Slot) bool { return slot.Order() > 2 })
	}
	for _, integral := range p.Integrals {
		residuals = append(residuals, integral.Integrand)
	}
	hasIntegral := func(r *problem.Residual) bool {
		return slices.ContainsFunc(r.Scalars, func(k int) bool { return k >= len(p.Parameters) })
	}
	switch {
	case len(p.Totals) > 0 || slices.ContainsFunc(residuals, hasIntegral):
		return "an integral anywhere but in an output that is a number"
	case slices.ContainsFunc(p.Integrals, func(i problem.Integral) bool { return i.Place != nil && i.Place.OnBoundary }):
		return "an integral over the boundary"
	case len(p.Data) > 0 && len(p.Parameters) == 0:
		return "observations with no parameter to find"
	case p.Recalls:
		return "a delay, or an integral that varies"
	case len(p.Materials) > 1 || p.NeedsWeakForm != nil:
		return "a jump in an equation"
	case slices.ContainsFunc(residuals, isHigh):
		return "a derivative above the second"
	case len(p.Equations) != len(p.Fields):
		return "not one equation for each unknown"
	}
	return ""
}

func newSolver(run train.Run, p *problem.Problem, settings solution.Settings) *solver {
	s := &solver{Problem: p, Settings: settings, run: run, points: scatter.New(p, nil), terms: make([]float64, len(p.Fields))}
	s.state = state{Least: math.Inf(1), Mark: math.Inf(1), Ratio: 1, Examined: math.Inf(1)}
	s.search = pursuit.Search{Context: run.Context, Pool: run.Pool, Masks: s.masks(), MostFlops: mostWork}
	for _, r := range p.Equations {
		s.laws = append(s.laws, &law{probe: newProbe(p, r), share: (1 - conditionShare) / float64(len(p.Equations)), weight: 1})
	}
	conditions := periodicLaws(p)
	for _, c := range p.Conditions {
		conditions = append(conditions, &law{probe: newProbe(p, c.Residual), place: c.Place})
	}
	for _, c := range conditions {
		c.share, c.weight = conditionShare/float64(len(conditions)), conditionWeight*math.Sqrt(float64(len(p.Fields))/float64(len(conditions)))
		s.laws = append(s.laws, c)
	}
	for _, integral := range p.Integrals {
		s.integrands = append(s.integrands, &law{probe: newProbe(p, integral.Integrand), place: integral.Place})
	}
	for field := range p.Fields {
		s.values = append(s.values, &law{probe: newProbe(p, p.Derivative(field, make([]int, len(p.Coordinates))))})
	}
	for _, output := range p.Outputs {
		s.outputs = append(s.outputs, &law{probe: newProbe(p, output.Value)})
	}
	s.reseed()
	s.aim()
	s.narrows = s.points.Narrows(p)
	return s
}

// periodicLaws returns a law for each derivative of a field that must be continuous across the end of a period.
func periodicLaws(p *problem.Problem) (laws []*law) {
	for axis, c := range p.Coordinates {
		if !c.Periodic {
			continue
		}
		highest := make([]int, len(p.Fields))
		for _, r := range p.Equations {
			for _, slot := range r.Slots {
				highest[slot.Field] = max(highest[slot.Field], slot.Orders[axis])
			}
		}
		for field := range p.Fields {
			for order := range highest[field] {
				orders := make([]int, len(p.Coordinates))
				orders[axis] = order
				laws = append(laws, &law{probe: newProbe(p, p.Derivative(field, orders)), place: p.Seam(axis), wraps: true})
			}
		}
	}
	return laws
}

// masks returns the sets of axes on which a level may start: all of them, those of space, and those of time and the sweeps.
func (s *solver) masks() [][]float64 {
	all, space, rest := slices.Repeat([]float64{1}, len(s.Coordinates)), make([]float64, len(s.Coordinates)), make([]float64, len(s.Coordinates))
	for axis, c := range s.Coordinates {
		if rest[axis] = 1; c.Role == problem.Space {
			space[axis], rest[axis] = 1, 0
		}
	}
	switch {
	case kernel.Sum(space) == 0 || kernel.Sum(rest) == 0:
		return [][]float64{all}
	case kernel.Sum(rest) == 1:
		return [][]float64{all, space}
	}
	return [][]float64{all, space, rest}
}

// start fits any guess, and else the constants that best suit the conditions.
func (s *solver) start() error {
	const guessRounds, nearEnough = 6, 0.03
	u := s.zero()
	s.isHolding = true
	var guesses []*law
	for field, guess := range s.Guesses {
		if guess != nil {
			guesses = append(guesses, &law{probe: s.values[field].probe, given: guess, share: 1, weight: 1})
		}
	}
	s.anchor(u)
	if sys, err := s.draw(s.laws[len(s.Equations):], u, leastRows, trainingFloor); err == nil && sys.Rows > 0 {
		if p, moved := sys.fit(u); moved {
			u = p.U
		}
	}
	for round := 0; round < guessRounds && guesses != nil; round++ {
		sys, err := s.draw(guesses, u, leastRows, trainingFloor)
		if err != nil {
			return err
		}
		if linalg.Norm(sys.Misfit) < nearEnough {
			break
		}
		s.Due = 0
		u = s.improve(sys, u)
	}
	s.Current, s.Due, s.Failures, s.Kept, s.isHolding = u, 0, 0, nil, false
	if !s.isLinear() {
		return nil
	}
	return s.checkPosed(u)
}

func (s *solver) zero() pursuit.Expansion {
	u := pursuit.Expansion{Axes: len(s.Coordinates), Fields: make([]pursuit.Series, len(s.Fields)), Parameters: s.Starts()}
	for field := range u.Fields {
		u.Fields[field].Add(nil, 0)
	}
	return u
}
