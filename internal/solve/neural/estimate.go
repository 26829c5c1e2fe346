package neural

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A small loss does not prove a small error. The error e of a network with the residual r solves L·e = r, where L is the linearised
// problem. The estimate solves that by least squares at new points, among the changes of the network's own parameters and of a
// polynomial. That gives a part e₁ of the error, and leaves a part r₂ of the residual. How much error such a residual causes
// is seen from earlier states of the same training: their distance from this one, over that of their residuals. With that gain,
//
//	estimate  =  solvedMargin·|e₁| + leftMargin·gain·|r₂| + the effect of the noise in any observations.
const (
	solvedMargin, leftMargin = 1.5, 2
	// The polynomial has up to examTerms, and the network's own parameters take part if they are no more than examParameters.
	examTerms, examParameters = 300, 5000
	// Outputs are measured at so many points.
	outputPoints = 10_000
	// A gain above singular is that of round-off: some change in the solution shows in no row.
	singular = 1e8
)

// A grade is the estimated errors of the solution with some parameters.
type grade struct {
	// rms and relative are by output, and scalars by the problem's parameter.
	rms, relative, scalars []float64
	worst                  float64
}

// correcting returns a solver whose trial is this one's plus a polynomial of zero, and the same function's parameters in it.
func (s *solver) correcting(parameters []float64, terms float64, isFixed bool) *solver {
	own, c := *s, *s.candidate
	trial, size := corrected{polynomial: newPolynomial(s.inputs(), len(s.Fields), terms), base: s.trial}, s.trial.Size()
	if own.parameters = slices.Concat(make([]float64, trial.polynomial.Size()), parameters); isFixed {
		trial.fixed, own.parameters = parameters, slices.Concat(make([]float64, trial.polynomial.Size()), parameters[size:])
	}
	c.trial = trial
	own.candidate, own.rows = &c, &rows{candidate: &c, pool: s.run.Pool}
	return &own
}

// meter returns the rows that are a residual at the points of a rule, times its weights.
func (s *solver) meter(r *problem.Residual, rule geom.Rule) *rows {
	return &rows{candidate: s.candidate, pool: s.run.Pool, blocks: newProbe(r, len(s.Coordinates)).blocks(rule, nil, 0), count: len(rule.Weights)}
}

// values returns a residual at the points of a rule.
func (s *solver) values(r *problem.Residual, rule geom.Rule, parameters []float64) []float64 {
	rule.Weights = slices.Repeat([]float64{-1}, len(rule.Weights))
	return s.meter(r, rule).Residuals(parameters)
}

// isSingular says whether some change in the problem's parameters, or a polynomial, can be added without changing any row.
func (s *solver) isSingular(parameters []float64) bool {
	c := s.correcting(parameters, pilotTerms, true)
	if _, err := c.draw(c.lossTerms(), leastBudget+2*len(c.parameters)); err != nil {
		return false
	}
	size, rule := len(c.parameters), s.points.At(nil, leastBudget+len(c.parameters))
	changes := []linalg.Matrix{linalg.Identity(size).Slice(c.trial.Size(), size, 0, size)}
	for field, scale := range s.fields {
		rule.Weights = slices.Repeat([]float64{1 / (scale.Unit * math.Sqrt(float64(rule.Points.Rows)))}, rule.Points.Rows)
		m := c.meter(s.Derivative(field, make([]int, len(s.Coordinates))), rule)
		m.Residuals(c.parameters)
		changes = append(changes, m.Jacobian())
	}
	c.rows.Residuals(c.parameters)
	return linalg.Gain(s.run.Pool, linalg.Stack(changes...), c.rows.Jacobian()) > singular
}

// An exam is the linearised problem about some parameters, at new points.
type exam struct {
	*solver
	// changes has the step that gives e₁, and then some that noise would cause.
	changes linalg.Matrix
	// left is the norm of r₂, and residuals the rows of the equations and conditions.
	left      float64
	residuals []float64
}

func (s *solver) newExam(parameters []float64) (e exam, err error) {
	const rowsEach, noiseTrials, damping = 5, 8, 1e-11
	e.solver = s.correcting(parameters, examTerms, s.trial.Size() > examParameters)
	if _, err := e.draw(e.lossTerms(), 2*leastBudget+rowsEach*min(len(e.parameters), examParameters/2)); err != nil {
		return e, err
	}
	rows, size := e.rows.Residuals(e.parameters), len(e.parameters)
	jacobian, g := e.rows.Jacobian(), train.GaussNewton{Pool: s.run.Pool, Normal: linalg.New(size, size), Ridge: make([]float64, size)}
	linalg.Gram(s.run.Pool, jacobian, g.Normal)
	// The polynomial's columns may be far larger than the network's, and are each damped by their own size.
	first, mean := e.trial.(corrected).polynomial.Size(), 0.0
	for k := first; k < size; k++ {
		mean += g.Normal.At(k, k) / float64(size-first)
	}
	sides := linalg.New(len(rows), 1+noiseTrials*min(1, len(s.Data)))
	copy(sides.Col(0), rows)
	for k := 1; k < sides.Cols; k++ {
		for i := e.rows.exact; i < len(rows); i++ {
			sides.Set(i, k, rows[i]*s.points.Random.NormFloat64())
		}
	}
	e.changes = linalg.New(size, sides.Cols)
	linalg.Gemm(s.run.Pool, linalg.Transposed, linalg.Plain, 1, jacobian, sides, 0, e.changes)
	for share := damping; ; share *= 100 {
		for k := range size {
			if g.Ridge[k] = share * mean; k < first {
				g.Ridge[k] = share * cmp.Or(g.Normal.At(k, k), 1)
			}
		}
		if factor, ok := g.Factor(0); ok || share > 1 {
			factor.Solve(s.run.Pool, e.changes)
			break
		}
	}
	linalg.Gemv(linalg.Plain, -1, jacobian, e.changes.Col(0), 1, sides.Col(0))
	e.residuals, e.left = rows[:e.rows.exact], upperNorm(sides.Col(0)[:e.rows.exact])
	return e, nil
}

func upperNorm(rows []float64) float64 {
	n := float64(len(rows))
	return math.Sqrt(n) * scatter.UpperRMS(rows, slices.Repeat([]float64{1 / n}, len(rows)))
}

// grade estimates the errors of some parameters.
func (s *solver) grade(parameters []float64) (g grade, err error) {
	e, err := s.newExam(parameters)
	if err != nil {
		return g, err
	}
	// The earlier states, and by how much their residuals differ.
	earlier, gaps, own := [][]float64(nil), []float64(nil), *e.rows
	own.candidate = s.candidate
	for _, state := range s.watch.Marks {
		gap := own.Residuals(state)[:own.exact]
		kernel.Sub(gap, gap, e.residuals)
		if size := math.Sqrt(kernel.SumSquares(gap)); size > 0 && kernel.IsFinite(size) {
			earlier, gaps = append(earlier, state), append(gaps, size)
		}
	}
	// of returns the error in some quantities, given them as a function of a solver and its parameters.
	of := func(quantities func(*solver, []float64) []float64, shares []float64, unit float64) float64 {
		const step = 1e-4
		now, gain := quantities(s, parameters), 0.0
		distance := func(other []float64) float64 {
			kernel.Sub(other, other, now)
			return scatter.UpperRMS(other, shares)
		}
		for k, state := range earlier {
			gain = max(gain, distance(quantities(s, state))/gaps[k])
		}
		if len(earlier) < 2 { // the rows are scaled so that a smooth residual has about this gain
			gain = max(gain, unit)
		}
		effects := make([]float64, e.changes.Cols)
		for k := range effects {
			moved := slices.Clone(e.parameters)
			kernel.Axpy(moved, step, e.changes.Col(k))
			effects[k] = distance(quantities(e.solver, moved)) / step
		}
		noise := math.Sqrt(kernel.SumSquares(effects[1:]) / float64(max(1, len(effects)-1)))
		if sum := solvedMargin*effects[0] + leftMargin*gain*e.left + noise; sum < solution.LargestError {
			return sum
		}
		return solution.LargestError
	}
	rule := s.points.At(nil, outputPoints)
	for _, output := range s.Outputs {
		values := func(in *solver, parameters []float64) []float64 { return in.values(output.Value, rule, parameters) }
		_, sizes, _ := s.survey(newProbe(output.Value, len(s.Coordinates)), rule, nil)
		moments, terms := solution.MomentsOf(values(s, parameters), rule.Weights), kernel.Sum(sizes)/float64(len(rule.Weights))
		rms := of(values, rule.Weights, terms)
		g.rms, g.relative = append(g.rms, rms), append(g.relative, min(solution.LargestError, rms/moments.Yardstick(rms, terms)))
	}
	g.worst = slices.Max(g.relative)
	for k, value := range s.scalars(parameters) {
		g.scalars = append(g.scalars, of(func(in *solver, parameters []float64) []float64 { return in.scalars(parameters)[k : k+1] }, []float64{1}, s.units[k]))
		g.worst = max(g.worst, g.scalars[k]/cmp.Or(math.Abs(value), s.units[k]))
	}
	return g, nil
}
