package hp

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// A dependence is how a scalar depends on the solution and on the rules.
type dependence struct {
	gradient []float64 // by x
	doubts   []float64 // from each element's rule
	// magnitude is the size of what adds up to it.
	magnitude float64
	// swing is a share of how far it moves if the fields change by their own spread. It is the yardstick of a number that should be zero, such as a norm of the error.
	swing float64
}

func (e *estimator) newDependence() dependence {
	return dependence{gradient: make([]float64, e.Size), doubts: make([]float64, len(e.Indicators))}
}

func (d *dependence) add(slope float64, other dependence) {
	if slope != 0 {
		kernel.Axpy(d.gradient, slope, other.gradient)
		kernel.Axpy(d.doubts, math.Abs(slope), other.doubts)
		d.magnitude += math.Abs(slope) * other.magnitude
		d.swing += math.Abs(slope) * other.swing
	}
}

// estimateNumbers finds the integrals, and the errors of the parameters and of the outputs that are numbers.
func (e *estimator) estimateNumbers() {
	parameters, scalars := len(e.System.Parameters), make([]dependence, len(e.Scalars))
	for k := range scalars {
		scalars[k] = e.newDependence()
		entry := e.ScalarEntry(k)
		if entry >= 0 {
			scalars[k].gradient[entry], scalars[k].magnitude = 1, math.Abs(e.X[entry])
		}
		if k < parameters {
			scalars[k].magnitude = max(scalars[k].magnitude, math.Abs(e.System.Parameters[k].Start))
			e.Parameters = append(e.Parameters, e.judge(e.X[entry], scalars[k]))
			continue
		}
		integral := e.Integrate(k-parameters, e.X, e.Scalars)
		if scalars[k].magnitude = integral.Magnitude; entry >= 0 {
			continue
		}
		e.Scalars[k], scalars[k].gradient = integral.Value, integral.Gradient
		kernel.AbsDiff(scalars[k].doubts, integral.Doubts, 0)
		if e.isPointValue(k - parameters) { // it has one term, which says nothing if it is zero
			for i, slope := range integral.Gradient {
				scalars[k].magnitude += math.Abs(slope * e.X[i])
			}
		}
		if !e.Weak.Integrals[k-parameters].Linear {
			if swing := math.Abs(e.Integrate(k-parameters, e.shrunk(), e.Scalars).Value - integral.Value); swing > integral.Magnitude/leastSpread && !math.IsInf(swing, 1) {
				scalars[k].swing = leastSpread * swing
			}
		}
		if e.Weak.Integrals[k-parameters].Gauges > 0 { // its gradient does not show how the place of a jump moves
			coarse := slices.Clone(e.X)
			kernel.Sub(coarse, coarse, e.difference)
			for i, part := range e.Integrate(k-parameters, coarse, e.Scalars).Parts {
				scalars[k].doubts[i] += e.tail(e.Indicators[i].Ratio) * math.Abs(part-integral.Parts[i])
			}
		}
		for inner, slope := range integral.Slopes[:k] {
			scalars[k].add(slope, scalars[inner])
		}
	}
	for _, number := range e.System.Numbers {
		value, slopes := galerkin.Number(number.Value, e.Scalars)
		d := e.newDependence()
		for j, scalar := range number.Value.Scalars {
			d.add(slopes[j], scalars[scalar])
		}
		e.Numbers = append(e.Numbers, Number{value, e.judge(value, d)})
	}
}

// shrunk returns the solution, less as much of itself as changes no field by more than its spread.
func (e *estimator) shrunk() []float64 {
	share, x := 0.5, make([]float64, e.Size)
	for field, m := range e.Moments(e.X) {
		share = min(share, e.Yardsticks[field]/(m.RMS()+tiny))
	}
	kernel.Axpy(x, 1-share, e.X)
	return x
}

// isPointValue says whether an integral is of the fields' values at one point.
func (e *estimator) isPointValue(integral int) bool {
	in := e.Weak.Integrals[integral]
	return in.Place != nil && len(in.Place.At) == len(e.Coordinates) && !slices.ContainsFunc(in.Slots, func(s problem.Slot) bool { return s.Order() > 0 })
}

// judge returns the error of a number, and counts it in the whole.
func (e *estimator) judge(value float64, d dependence) float64 {
	if !kernel.IsFinite(value) {
		return math.Inf(1)
	}
	adjoint := slices.Clone(d.gradient)
	e.Tangent[galerkin.Fine].Solve(linalg.Transposed, adjoint)
	return e.judgeBy(value, d, adjoint)
}

// estimateEigenvalue finds the error of a mode's. It then scales the forcing, for the tangent to give that of the mode.
func (e *estimator) estimateEigenvalue() {
	of := e.State.Eigenvalue
	for _, adjoint := range of.Adjoints {
		d := dependence{doubts: make([]float64, len(e.Indicators)), magnitude: of.Gap}
		e.Error.Eigenvalue = math.Hypot(e.Error.Eigenvalue, e.judgeBy(of.Size, d, adjoint))
	}
	kernel.Affine(e.forcing, e.forcing, of.Resonance, 0)
}

// settle returns an adjoint's highest modes, and adds the product of its lower modes with the forcing to the doubts.
// That product is computed and not extrapolated, so the elements' parts of it may be summed with their signs.
// In a plate they are mostly the round-off of the penalties, and far larger than their sum.
func (e *estimator) settle(doubts, adjoint []float64) (top []float64) {
	top = slices.Clone(adjoint)
	e.Truncate(top)
	parts := e.weigh(top)
	kernel.Sub(top, adjoint, top)
	net := math.Abs(kernel.Sum(parts))
	kernel.AbsDiff(parts, parts, 0)
	kernel.Axpy(doubts, net/(kernel.Sum(parts)+tiny), parts)
	return top
}

// judgeBy is judge, given the number's adjoint.
func (e *estimator) judgeBy(value float64, d dependence, adjoint []float64) float64 {
	weighed := adjoint
	if e.Weak.Kinds[0] == problem.Bending {
		d.doubts = slices.Clone(d.doubts)
		weighed = e.settle(d.doubts, adjoint)
	}
	parts := e.weigh(weighed)
	// The weights take the adjoint to converge as the solution does. That of a value at a point is far rougher.
	spreads := e.Moments(adjoint)
	for i, indicator := range e.Indicators {
		parts[i] *= max(1, min(e.decay(i, adjoint, spreads), 1)/indicator.Ratio)
	}
	// The elements' parts may cancel where their true errors do not.
	size := math.Hypot(kernel.Sum(parts), math.Sqrt(kernel.SumSquares(parts))) + kernel.Sum(d.doubts)
	size, relative := e.countScalar(value, size, max(d.magnitude, d.swing))
	if relative > negligible*e.goal {
		kernel.AbsDiff(parts, parts, 0)
		kernel.Add(parts, parts, d.doubts)
		e.blame(relative, parts)
		for i, doubt := range d.doubts { // an integrand can be rough where the solution is not
			e.Indicators[i].Spent = e.Indicators[i].Spent && doubt < spent*d.magnitude
		}
	}
	return size
}

// countScalar adds round-off to a number's error, and counts that in the whole. The magnitude is that of what adds up to the number.
func (e *Error) countScalar(value, size, magnitude float64) (absolute, relative float64) {
	const roundOff = 0x1p-48
	size += roundOff * magnitude
	// A number is judged against itself. One that is zero, as far as we can tell, is judged against its magnitude.
	unit := max(math.Abs(value), leastSpread*magnitude, tiny)
	if math.Abs(value) < 3*size {
		unit = max(unit, magnitude)
	}
	e.Relative = max(e.Relative, size/unit)
	return size, size / unit
}

// AddNumber appends an output that is one number.
func (e *Error) AddNumber(value, size, magnitude float64) {
	if kernel.IsFinite(value) {
		size, _ = e.countScalar(value, size, magnitude)
	}
	e.Numbers = append(e.Numbers, Number{value, size})
}

// estimateDerived finds the errors of the outputs that are expressions, such as a stress, from their linearisation.
func (e *estimator) estimateDerived() {
	for _, output := range e.Weak.Outputs[len(e.Fields):] {
		var moments solution.Moments
		local, spread, terms, bulk := make([]float64, len(e.Indicators)), 0.0, 0.0, 0.0
		jet.WithArena(func(arena *jet.Arena) {
			for i, indicator := range e.Indicators {
				mark, rule := arena.Mark(), e.Rule(i)
				at := e.Arguments(arena, i, e.X, e.Scalars, output.Slots, rule)
				results := output.Eval(arena, at, true)
				moments = moments.Plus(solution.MomentsOf(results.Col(0), rule.Weights))
				squaredChange := func(step []float64) float64 {
					slots := e.Arguments(arena, i, step, nil, output.Slots, rule).Slots
					change := arena.Floats(slots.Rows)
					clear(change)
					for k, partial := range output.Partials {
						if partial.Argument < slots.Cols {
							kernel.MulAdd(change, output.Slope(results, k), slots.Col(partial.Argument))
						}
					}
					kernel.Mul(change, change, change)
					return kernel.Dot(change, rule.Weights)
				}
				local[i], spread = e.tail(indicator.Ratio)*math.Sqrt(squaredChange(e.difference)), spread+squaredChange(e.change)
				terms, bulk = max(terms, e.termSize(output, results)), bulk+kernel.Sum(rule.Weights)*bulkOf(output, at, results)
				arena.Release(mark)
			}
		})
		rms := math.Sqrt((kernel.SumSquares(local)+spread)/moments.Measure) + 0x1p-51*max(moments.RMS(), bulk/moments.Measure)
		const small = 2000 // coefficients
		unit := moments.DerivedYardstick(rms, terms, e.Coefficients() < small)
		e.Outputs, e.Yardsticks, e.Relative = append(e.Outputs, rms), append(e.Yardsticks, unit), max(e.Relative, rms/unit)
		for i, size := range local {
			e.Indicators[i].Local = max(e.Indicators[i].Local, size/math.Sqrt(moments.Measure)/unit)
		}
	}
}

// tail returns the error of a gradient, over the change that the last two degrees made in it.
func (*estimator) tail(ratio float64) float64 { return localMargin * ratio / math.Sqrt(1-ratio*ratio) }

// bulkOf returns the sum of the sizes of an output's terms at one point. They may cancel, and leave their round-off.
func bulkOf(output *problem.Integrand, at problem.Arguments, results linalg.Matrix) (bulk float64) {
	for k, partial := range output.Partials {
		if row := results.Rows / 2; partial.Argument < len(output.Slots) {
			bulk += math.Abs(output.Slope(results, k)[row] * at.Slots.At(row, partial.Argument))
		}
	}
	return bulk
}

// termSize returns about how large an output's largest term is, for fields that vary across the domain.
func (e *estimator) termSize(output *problem.Integrand, results linalg.Matrix) (size float64) {
	for k, partial := range output.Partials {
		if partial.Argument < len(output.Slots) {
			slot := output.Slots[partial.Argument]
			size = max(size, math.Abs(output.Slope(results, k)[results.Rows/2])*e.Yardsticks[slot.Field]/e.Extent(slot.Orders))
		}
	}
	return size
}

// AddMisfits counts a further change in the outputs, given the integral of its square over each element, and the measure of them all.
func (e *Error) AddMisfits(misfits linalg.Matrix, measure float64) {
	for output, unit := range e.Yardsticks {
		for i, misfit := range misfits.Col(output) {
			indicator, relative := &e.Indicators[i], math.Sqrt(misfit/measure)/unit
			indicator.Local, indicator.Spent = math.Hypot(indicator.Local, relative), indicator.Spent && relative < 10*indicator.Local
		}
		e.Outputs[output] = math.Hypot(e.Outputs[output], math.Sqrt(kernel.Sum(misfits.Col(output))/measure))
		e.Relative = max(e.Relative, e.Outputs[output]/unit)
	}
}

// Result returns what a solve reports of the error. If an output is not a number, it blames that on a point.
func (e Error) Result(p *problem.Problem, point []float64) (solution.Result, error) {
	result := solution.Result{
		Error: min(solution.LargestError, e.Relative), RMS: slices.Clone(e.Outputs),
		Parameters: append([]float64(nil), e.Scalars[:len(p.Parameters)]...), StandardErrors: slices.Clone(e.Parameters),
	}
	for k, rms := range result.RMS {
		if math.IsNaN(rms) && k < len(p.Fields) {
			return result, p.Outputs[k].Value.Failure(point)
		} else if math.IsNaN(rms) {
			return result, p.Outputs[k].Value.NotFinite(point)
		}
		result.RMS[k] = min(rms, math.MaxFloat64)
		result.Relative = append(result.Relative, min(solution.LargestError, rms/e.Yardsticks[k]))
	}
	for _, number := range e.Numbers {
		result.Numbers, result.NumberErrors = append(result.Numbers, number.Value), append(result.NumberErrors, number.Error)
	}
	result.Doubt(e.Overall)
	return result, nil
}
