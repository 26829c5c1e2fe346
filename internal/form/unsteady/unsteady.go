// Package unsteady is the space of any initial-value problem that has a weak form: that of package galerkin, on a mesh that follows the solution.
package unsteady

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/space"
	"github.com/pounet/pounet/internal/step"
	"github.com/pounet/pounet/internal/train"
)

// A Form is a problem, and how to make its first mesh.
type Form struct {
	*problem.Problem
	Run     train.Run
	Memory  int64
	NewMesh func() *mesh.Mesh
}

// The settings are what all of a pass's meshes share.
type settings struct {
	run      train.Run
	memory   int64
	strategy hp.Strategy
	// pairs is how many of the stages' complex shifts may get factors of their own.
	stages, pairs int
	// isRaised says that the pass has an earlier one's mesh, with higher degrees.
	isRaised bool
}

// A meshed is the space on one mesh.
type meshed struct {
	*galerkin.System
	settings
	pieces []hp.Piece
	// made lists the changes that led here from the first mesh, and peaks has the highest degree that each element has had.
	made    []evolve.Change
	peaks   map[*mesh.Element]int
	traits  step.Traits
	pencil  *galerkin.Pencil
	shifts  []complex128
	factors []galerkin.Shifted
	// divisions counts those for which the present real factors have stood in for the complex ones.
	divisions int
	cells     []evolve.Cell
	// quadratures has that of each integral, once it has been needed.
	quadratures []*galerkin.Quadrature
}

// forWaves is the stages of a pass that follows tiny waves. At four steps a period, three would damp one by 0.7% in each, and these by a millionth.
const forWaves = 5

// First returns the space to start from.
func (f Form) First(control evolve.Control) (evolve.Space, error) {
	m, strategy := f.NewMesh(), hp.StrategyInTime(len(f.Coordinates))
	// A change of mesh costs all the factors, so it takes fewer degrees at a time than a steady round, but starts lower.
	strategy.First, strategy.Least, strategy.Most, strategy.Step = [...]int{8, 5, 4}[len(f.Coordinates)-1], 4, min(strategy.Most, 16), min(strategy.Step, 4)
	if slices.Contains(f.Weak.Kinds, problem.Bending) {
		strategy.Least += galerkin.CoarseGap
	}
	form, err := galerkin.New(f.Run.Pool, f.Problem, m)
	if err != nil {
		return nil, err
	}
	form.Given = control.Parameters
	m.Resolve(f.Run.Pool, func(axis int) float64 { return min(f.Spacing[axis]*float64(2*strategy.First), m.Box.Width(axis)*0.75) })
	first := hp.Piece{Degree: max(strategy.First, strategy.Least)}
	if control.Finer {
		first.Degree++
	}
	pieces := slices.Repeat([]hp.Piece{first}, len(m.Elements))
	for _, change := range control.Mesh {
		pieces = hp.Apply(m, f.Run.Pool, pieces, change)
	}
	for i := range pieces { // past the strategy's most if need be, so that the passes differ everywhere
		pieces[i].Degree = max(pieces[i].Degree+control.Raise, strategy.Least)
	}
	s := &meshed{System: &galerkin.System{Form: form}, made: slices.Clip(control.Mesh)}
	s.settings = settings{run: f.Run, memory: f.Memory, strategy: strategy, stages: evolve.StagesFor(control.Goal, 0), isRaised: control.Raise > 0}
	// Complex factors cost eight times what real ones do. Where the Jacobians change, they are only near the truth anyway, and the real
	// ones serve for all. The fewer the stages, the nearer those are.
	if s.pairs = s.stages / 2; f.Time.Order() == 1 && !form.Constant {
		s.stages, s.pairs = evolve.StagesFor(control.Goal, -1), 0
	}
	if control.Longest > 0 && s.stages < forWaves {
		s.stages, s.pairs = forWaves, min(s.pairs, 1)*(forWaves/2)
	}
	return s.with(pieces)
}

// with returns the space on the mesh as it is now.
func (s *meshed) with(pieces []hp.Piece) (evolve.Space, error) {
	degrees, peaks := make([]int, len(pieces)), make(map[*mesh.Element]int, len(pieces))
	for i, e := range s.Mesh.Elements {
		degrees[i], peaks[e] = pieces[i].Degree, max(pieces[i].Degree, s.peaks[e])
	}
	system, err := s.Discretise(degrees)
	if err != nil {
		return nil, err
	}
	s.pencil, s.factors = nil, nil
	next := &meshed{System: system, settings: s.settings, pieces: pieces, made: s.made, peaks: peaks, pencil: system.Pencil()}
	// The rest of the memory is for the model, and for garbage.
	fits := func() bool { return 2*8*next.pencil.Words(next.pairs) <= float64(next.memory) }
	if !fits() && s.Time.Order() == 1 {
		next.pairs = 0
	}
	if !fits() {
		return nil, solution.ErrNoRoom
	}
	next.traits = next.findTraits()
	return next, nil
}

func (*meshed) Method() string       { return " and Galerkin's method" }
func (s *meshed) Stages(float64) int { return s.stages }

func (s *meshed) Traits() step.Traits {
	t := s.traits
	t.Exact = s.Constant && len(s.factors) > 1
	return t
}

func (s *meshed) findTraits() step.Traits {
	t := step.Traits{Order: s.Time.Order(), Constant: s.Constant, Costly: true}
	for i := range s.Elements() {
		_, basis := s.Element(i)
		ghosts := basis.Ghosts()
		for field, block := range s.Blocks(i)[:len(s.Fields)] {
			for k := 0; k < block.Size && s.Time.Orders[field] == 0; k++ {
				t.Algebraic = append(t.Algebraic, block.Start+k)
			}
			for _, k := range ghosts {
				if k < block.Size {
					t.Unseen = append(t.Unseen, block.Start+k)
				}
			}
		}
	}
	for entry := s.Coefficients(); entry < s.Size; entry++ {
		t.Algebraic = append(t.Algebraic, entry)
	}
	return t
}

// at returns the system at the first of some points, and x there.
func (s *meshed) at(points step.Points) (*galerkin.System, []float64) {
	first := points.Pick(0)
	return s.At(first.Times, first.Jets), first.Jets[0].Data
}

func (s *meshed) Residual(r linalg.Matrix, at step.Points) { s.pencil.Residuals(r, at.Times, at.Jets) }

func (s *meshed) Linearise(at step.Points) { s.pencil.Linearise(s.at(at)) }

func (s *meshed) Factor(shifts []complex128) {
	s.shifts, s.factors, s.divisions = shifts, nil, 0
	if s.Time.Order() > 1 || s.Time.Lumps.Coupled > 0 && s.pairs > 0 { // a border is eliminated once, so it needs true quotients
		s.factorUpTo(len(shifts))
		return
	}
	if s.factorUpTo(1); len(shifts) > 1 {
		s.factors[0].Invert()
	}
}

// factorUpTo adds the factors of the first so many shifts.
func (s *meshed) factorUpTo(count int) {
	known := len(s.factors)
	s.factors = append(s.factors, make([]galerkin.Shifted, count-known)...)
	s.run.Pool.For(count-known, func(k int) { s.factors[known+k] = s.pencil.Factor(s.run.Context, s.shifts[known+k]) })
}

func (s *meshed) Divide(shift int, re, im []float64) {
	if shift < len(s.factors) {
		s.factors[shift].Divide(re, im)
		return
	}
	both := linalg.View(len(re), 2, slices.Concat(re, im))
	s.pencil.DivideNear(s.factors[0], real(s.shifts[0]), s.shifts[shift:shift+1], both)
	copy(re, both.Col(0))
	copy(im, both.Col(1))
}

// DivideColumns implements [step.Batcher].
func (s *meshed) DivideColumns(r linalg.Matrix) { s.factors[0].DivideColumns(r) }

// DivideStages implements [step.Batcher]. Nothing tells how long a step's size will last. So the complex factors
// are made once doing without them has cost as much, which is never worse than twice the best choice.
func (s *meshed) DivideStages(r linalg.Matrix) bool {
	if s.divisions++; s.pairs > 0 && len(s.factors) == 1 && float64(s.divisions) > float64(s.pairs)*s.pencil.PairCost() {
		s.factorUpTo(len(s.shifts))
	}
	if len(s.factors) > 1 {
		return false
	}
	s.pencil.DivideNear(s.factors[0], real(s.shifts[0]), s.shifts, r)
	return true
}

func (s *meshed) Values() (state evolve.State, err error) {
	for rate := range s.Time.Order() {
		if state = append(state, s.Initial(rate)); !kernel.IsFinite(kernel.Sum(state[rate])) {
			return nil, evolve.ErrUnsuitable
		}
	}
	return state, nil
}

func (s *meshed) Weigh(weights, allowed []float64) {
	for i := range s.Elements() {
		for field, block := range s.Blocks(i)[:len(s.Fields)] {
			weight := 1 / (allowed[field] * math.Sqrt(s.Measure()))
			for k := range block.Size {
				weights[block.Start+k] = weight
			}
		}
	}
	for _, entry := range s.traits.Unseen { // they drift, with no effect on the solution
		weights[entry] = 0
	}
}

func (s *meshed) Cells() []evolve.Cell {
	for i := len(s.cells); i < s.Elements(); i++ {
		e, basis := s.Element(i)
		s.cells = append(s.cells, evolve.Cell{Box: e.Box, Material: e.Material, Frame: basis.Frame(), Terms: space.Terms(len(s.Coordinates), basis.Degree)})
	}
	return s.cells
}

func (s *meshed) Expand(dst, states linalg.Matrix, slot problem.Slot) int {
	s.run.Pool.For(states.Cols, func(j int) {
		rest := dst.Col(j)
		for i := range s.Elements() {
			_, basis := s.Element(i)
			rest = rest[copy(rest, basis.Chebyshev(basis.Derivative(s.BoxCoefficients(i, slot.Field, states.Col(j)), slot.Orders))):]
		}
	})
	return slot.Rate
}

func (s *meshed) Integrate(k int, at step.Points, scalars []float64) (value, magnitude float64) {
	system, x := s.at(at)
	if s.quadratures == nil {
		s.quadratures = make([]*galerkin.Quadrature, len(s.Integrals))
	}
	if s.quadratures[k] == nil || s.Weak.Integrals[k].Gauges > 0 {
		s.quadratures[k] = system.Quadrature(k, x, scalars)
	}
	return system.Sum(s.quadratures[k], x, scalars)
}
