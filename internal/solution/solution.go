// Package solution is what every solver of equations returns: a model made of tiles, and what is known of its error.
package solution

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
)

// ErrNoRoom says that not even a first system fits.
var ErrNoRoom = errors.New("the problem has too many coordinates, unknowns, parts or degrees to fit in memory")

// ErrNothingYet says that a solve was stopped before its first solution.
var ErrNothingYet = fmt.Errorf("%w: it was stopped before it had anything to save", problem.ErrNotConverged)

// Settings steer a solve.
type Settings struct {
	Tolerance float64
	// Parts and Degree, if set, fix the number of parts and their total degree.
	Parts  int
	Degree *int
	// Memory is the most bytes that the solve may hold at once.
	Memory int64
}

// A Result is a solution, and what is known of its error.
type Result struct {
	Model *model.Model
	// Method describes the model in a short phrase.
	Method string
	// Error is the relative error of the worst output, parameter or number.
	Error float64
	// Relative and RMS hold each output's error: over its yardstick, and in its units.
	Relative, RMS []float64
	// Parameters, their StandardErrors and Numbers are in the problem's order. A
	// standard error is infinite if nothing determines the parameter.
	Parameters, StandardErrors, Numbers []float64
	// NumberErrors holds the estimated error of each number, in its units.
	NumberErrors []float64
	// An eigenproblem has its Eigenvalues, with their errors.
	Eigenvalues      []complex128
	EigenvalueErrors []float64
	// These are nil if the outputs and numbers are the problem's own.
	OutputNames, NumberNames []string
	// Places has, by name, the point at which each number that is a maximum or a minimum is reached.
	Places map[string][]float64
	// Ranges, unless it is nil, has those of the inputs that are worth showing, as some are infinite.
	Ranges [][2]float64
	// Scatter holds the standard deviation of each table of observations about the solution.
	Scatter []float64
	// Contradicted says that they differ from it smoothly, and so not by noise.
	Contradicted bool
	// Amplification is the relative change that a load of the size of the equations' own terms makes, or 0 if that is not known.
	Amplification float64
	// Notes are for the user.
	Notes []string
	// These say that refinement ended because the next round would not fit, or would not end in time.
	OutOfMemory, OutOfTime bool
	Work
}

// Work counts what a solve did.
type Work struct {
	// Rounds counts the meshes that were solved on, Steps those of Newton's method, and Factorisations the Jacobians.
	Rounds, Steps, Factorisations int
	// TimeSteps counts those of an initial-value problem, in which a round is a pass through time.
	TimeSteps int
	// Flops is about how many floating-point operations the factorisations took.
	Flops float64
}

// Plus returns the sum of two.
func (w Work) Plus(v Work) Work {
	return Work{w.Rounds + v.Rounds, w.Steps + v.Steps, w.Factorisations + v.Factorisations, w.TimeSteps + v.TimeSteps, w.Flops + v.Flops}
}

// Clone returns a result whose errors and notes can change on their own. It shares the model.
func (r Result) Clone() Result {
	for _, list := range []*[]float64{&r.Relative, &r.RMS, &r.StandardErrors, &r.NumberErrors, &r.EigenvalueErrors} {
		*list = slices.Clone(*list)
	}
	r.Notes = slices.Clone(r.Notes)
	return r
}

// Append adds the outputs and numbers of another solution on the same domain.
func (r *Result) Append(more Result) {
	if r.Model == nil {
		r.Model, r.Method = more.Model, more.Method
	} else {
		r.Model.Fields, r.Model.Spreads = append(r.Model.Fields, more.Model.Fields...), append(r.Model.Spreads, more.Model.Spreads...)
	}
	r.Error, r.Relative, r.RMS = max(r.Error, more.Error), append(r.Relative, more.Relative...), append(r.RMS, more.RMS...)
	r.Numbers, r.NumberErrors = append(r.Numbers, more.Numbers...), append(r.NumberErrors, more.NumberErrors...)
}

// BoundNumbers gives the numbers the whole result's error, if they have none of their own.
func (r *Result) BoundNumbers() {
	for _, number := range r.Numbers[len(r.NumberErrors):] {
		r.NumberErrors = append(r.NumberErrors, r.Error*math.Abs(number))
	}
}

// Doubt counts a relative error that may bear on every output, parameter and number.
func (r *Result) Doubt(share float64) {
	if !(share > 0) {
		return
	}
	r.Error = max(r.Error, min(share, LargestError))
	for k, relative := range r.Relative {
		if relative > 0 && relative < share {
			r.RMS[k] = min(r.RMS[k]/relative*share, math.MaxFloat64)
		}
		r.Relative[k] = max(relative, min(share, LargestError))
	}
	for k, value := range r.Parameters {
		r.StandardErrors[k] = max(r.StandardErrors[k], share*math.Abs(value))
	}
	for k, value := range r.Eigenvalues {
		r.EigenvalueErrors[k] = max(r.EigenvalueErrors[k], share*cmplx.Abs(value))
	}
	for k, own := range r.NumberErrors {
		r.NumberErrors[k] = max(own, share*math.Abs(r.Numbers[k]))
	}
}
