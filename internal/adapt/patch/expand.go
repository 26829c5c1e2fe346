package patch

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
)

const (
	highestPower = 48
	largestBlock = 48
	// mostSlack keeps the leverages accurate.
	mostSlack = 1e-9
)

// A stage is an output's error with the first terms of a series.
type stage struct {
	terms int
	error float64
}

// A course is the stages that one output has been through.
type course struct {
	stages []stage
	best   stage
	misses []float64 // of the best
}

// halfway returns the first stage with at least half the best one's terms.
func (c course) halfway() stage {
	return c.stages[slices.IndexFunc(c.stages, func(s stage) bool { return 2*s.terms >= c.best.terms })]
}

// stalled says that doubling the terms has stopped paying.
func (c course) stalled() bool { return c.best.error > c.halfway().error/6 }

// forecast returns the error to be expected with so many terms in dim axes, if it goes on falling exponentially with the degree.
func (c course) forecast(terms, dim int) float64 {
	degree := func(terms int) float64 { return math.Pow(float64(terms), 1/float64(dim)) }
	half := c.halfway()
	ahead := (degree(terms) - degree(c.best.terms)) / max(0.1, degree(c.best.terms)-degree(half.terms))
	return c.best.error * math.Pow(min(1, c.best.error/half.error), ahead)
}

// A plan says how far a series may grow.
type plan struct {
	goals  []float64
	limits []int // the highest power on each axis
	budget int   // of terms
	// hasty lets it stop early once the goals are out of reach, as the cell will then be halved.
	hasty bool
	// additive keeps it to a sum of functions of one axis each.
	additive bool
}

// isAtCap says whether a term has the highest power that a few levels allow.
func (p plan) isAtCap(term poly.Term) bool {
	for axis, limit := range p.limits {
		if term[axis] == limit && limit < highestPower {
			return true
		}
	}
	return false
}

// outOfReach says whether most of the open outputs will end far from their goals.
// The cost goes as the square of the terms, so it is asked from a quarter of the budget on.
func (p plan) outOfReach(courses []course, open []int, terms int) bool {
	const far = 10
	lost := cloud.Where(open, func(k int) bool {
		c := courses[k]
		// A series that has stalled goes on for longer, as kinks, jumps and noise are all recognised by the stall.
		sure := 4*terms >= p.budget && !c.stalled() || 5*terms >= 2*p.budget
		return sure && 3*c.best.terms > 2*terms && c.forecast(p.budget, len(p.limits)) > far*p.goals[k]
	})
	return 2*len(lost) > len(open) && 4*terms < 3*p.budget
}

// expand grows a series in the coordinates z, and returns
// each output's best stage. The polynomials' frame is left to the caller.
func (f *fitter) expand(s *series, z linalg.Matrix, p plan) []leaf {
	goals := p.goals
	courses, frontier, misses := make([]course, len(goals)), newFrontier(p.limits), make([]float64, s.N)
	leaves := make([]leaf, len(goals))
	frontier.additive = p.additive
	for open := cloud.Count(len(goals)); len(open) > 0; {
		tried := len(frontier.taken)
		terms := frontier.propose(min(max(1, tried/4), largestBlock, p.budget-len(s.terms)))
		if len(terms) == 0 {
			break
		}
		s.addTerms(z, terms)
		mark := s.Mark()
		leaveOut := s.leaveOut()
		s.basis.Slack = mostSlack
		open = slices.DeleteFunc(open, func(k int) bool {
			c := &courses[k]
			leaveOut(misses, k)
			now := stage{len(s.terms), s.error(misses)}
			if c.stages = append(c.stages, now); c.misses == nil || now.error*s.toll(now.terms-c.best.terms) < c.best.error {
				c.best, c.misses = now, append(c.misses[:0], misses...)
			}
			hopeless := tried > 2*c.best.terms+4*z.Cols+8+f.patience || now.error > 30*c.best.error && tried > c.best.terms+8
			if c.best.error <= goals[k] || hopeless || f.over() {
				return true
			}
			// Of what new terms explain, a share as large as the slack stays in the residual.
			s.basis.Slack = min(s.basis.Slack, goals[k]/c.best.error/4)
			return false
		})
		if s.Release(mark); p.hasty && p.outOfReach(courses, open, len(s.terms)) {
			for _, k := range open {
				leaves[k].forecast = courses[k].forecast(p.budget, z.Cols)
			}
			break
		}
		// A term counts by the most that it does for any output, beside what that still lacks.
		frontier.measure(s.effects(open, func(k int) float64 { return min(courses[k].best.error, unknowable) }))
	}
	coefficients := s.coefficients(cloud.Count(len(goals)), func(k int) int { return courses[k].best.terms })
	for k, c := range courses {
		node := model.Node{Polynomial: s.polynomial(coefficients.Col(k)[:c.best.terms], goals[k])}
		leaves[k].fit, leaves[k].stalled = fit{node: node, misses: c.misses, error: c.best.error}, c.stalled()
		leaves[k].capped = slices.ContainsFunc(node.Polynomial.Terms, p.isAtCap)
	}
	return leaves
}

// expandToDegree fits all terms of a degree. It lowers that to where there are no
// more terms than rows, or than budget.
func expandToDegree(s *series, z linalg.Matrix, degree, budget int) []leaf {
	for degree > 0 && poly.CountTotalDegree(z.Cols, degree) > float64(min(s.Len(), budget)) {
		degree--
	}
	for block := range slices.Chunk(poly.TotalDegree(z.Cols, degree), largestBlock) {
		s.addTerms(z, block)
	}
	leaveOut := s.leaveOut()
	return cloud.Map(cloud.Count(s.y.Cols), func(k int) leaf {
		misses := make([]float64, s.N)
		leaveOut(misses, k)
		return leaf{fit: s.judge(model.Node{Polynomial: s.polynomial(s.latest(k).Data, 0)}, misses), stalled: true}
	})
}

// polynomial returns the one with these coefficients of the first terms, less
// any too small to matter beside the goal.
func (s *series) polynomial(coefficients []float64, goal float64) *poly.Polynomial {
	count := len(coefficients)
	terms, kept := make([]poly.Term, 0, count), make([]float64, 0, count)
	for j, c := range coefficients {
		if j == 0 || math.Abs(c) >= goal/float64(10*count) {
			terms, kept = append(terms, s.terms[j]), append(kept, c)
		}
	}
	return &poly.Polynomial{Terms: terms, Coefficients: [][]float64{kept}}
}
