package evolve

import (
	"math"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/step"
)

// ErrUnsuitable says that a form cannot take the problem after all.
var ErrUnsuitable = galerkin.ErrUnsuitable

// A Control says how accurate a pass must be.
type Control struct {
	// Goal is the error that a step may have, over each field's yardstick.
	Goal float64
	// Yardsticks are those that an earlier pass found, or nil.
	Yardsticks []float64
	// Finer says that this pass is compared with one before, so it should not start from the same space.
	Finer bool
	// Thorough says that earlier passes disagreed, so nothing is too small to matter.
	Thorough bool
	// Dwindling holds a field that has become small to its own size.
	Dwindling bool
	// Mesh, unless it is nil, is that of an earlier pass (lasting.go). This one keeps to it, with Raise more degrees, as far as that is fine enough.
	Mesh  []Change
	Raise int
	// Longest, unless it is zero, bounds the steps, and Opening the first.
	Longest, Opening float64
	// Backward says that the form's time is the problem's with the other sign.
	Backward bool
	// Parameters are the problem's. They may be nudged between two calls, so a form keeps no copy of them.
	Parameters []float64
	// Bands are those that the fields have met, or nil.
	Bands *problem.Bands
	// Carry is told of each change of space.
	Carry func(Transfer)
}

// A State is y and, in a system of the second order, ẏ. Where the solution is smooth, the next derivative may follow.
type State = [][]float64

// A Form turns a problem into a system for the stepper, and changes that as the solution calls for.
type Form interface {
	Expansion
	// Method names it, and Stages returns how many suit it.
	Method() string
	Stages() int
	// System returns the present one.
	System() step.System
	// Initial returns the state at the start, and Values the initial values alone, in the present system.
	Initial() (State, error)
	Values() (State, error)
	// Level returns that of the switch at which the step under review ends, or 0 if there is none.
	Level(at step.Points) float64
	// Review may cut a step short. If the step must be taken again, with another system, it returns the state to take it from.
	Review(s *step.Step, from State) (State, error)
	// Longest returns the longest step that it can trust, beyond what a step's own error shows.
	Longest() float64
	// Hidden returns a share of a step at which it passed over something, or NaN.
	Hidden(s *step.Step) float64
	// Advance follows a step that is accepted. If the system changes there, it returns the state to go on from.
	// It is sharp if the solution may have a kink there.
	Advance(s *step.Step, atStop bool) (next State, sharp bool, err error)
	// Rescue follows a step that failed at every size. It returns a state from which to try again, or nil.
	Rescue(from State, time float64) (State, error)
	// Allowed returns the error that each field may have in the step under review, and the share of that which space takes.
	Allowed() (errors []float64, inSpace float64)
	// Sizes returns each field's yardstick over the pass so far, and the size of the terms that it would be judged against if it were zero.
	Sizes() (yardsticks, terms []float64)
	// Keep writes all that it has learnt or, in a new form, reads that back.
	Keep(t *checkpoint.Tape) error
	// Integrate returns one of the problem's integrals at one time, and that of its integrand's size.
	Integrate(k int, at step.Points, scalars []float64) (value, magnitude float64)
}

// An Expansion writes a state in polynomials of space.
type Expansion interface {
	Cells() []Cell
	// Expand sets a column of dst for each state: the coefficients of a slot, for the terms of one cell after another. What
	// is left of the slot's rate is still to be taken.
	Expand(dst, states linalg.Matrix, slot problem.Slot) (rateLeft int)
}

// A Cell is a box of space, with some products of Chebyshev polynomials.
type Cell struct {
	Box      geom.Box
	Material int
	// Frame gives their coordinates. If it has no axes, they are those of the box.
	Frame poly.Frame
	Terms []poly.Term
}

// Series returns one state's coefficients of a field, for the terms of one cell after another.
func Series(e Expansion, y []float64, field int) []float64 {
	cells, terms := e.Cells(), 0
	for _, cell := range cells {
		terms += len(cell.Terms)
	}
	series := linalg.New(terms, 1)
	e.Expand(series, linalg.View(len(y), 1, y), problem.Slot{Field: field, Orders: make([]int, len(cells[0].Box.Low))})
	return series.Data
}

// MomentsInTime returns those of one entry over a step.
func MomentsInTime(s *step.Step, entry int) solution.Moments {
	m := solution.Moments{Measure: s.End - s.Start}
	for j, weight := range s.Weights() {
		m.Mean += weight * s.Stages.Jets[0].At(entry, j)
	}
	for j, weight := range s.Weights() {
		deviation := s.Stages.Jets[0].At(entry, j) - m.Mean
		m.Scatter += m.Measure * weight * deviation * deviation
	}
	return m
}

// StagesFor returns how many suit a goal: two for every three digits, and some more where long steps cost little.
func StagesFor(goal float64, more int) int {
	return min(max(int(1.5-2*math.Log10(goal)/3)+more, 3)|1, step.MostStages)
}
