package solve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/newton"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
	"github.com/pounet/pounet/internal/train"
)

// A solution is the only one near it if the Jacobian is regular, and stays so as the space grows. Both are
// tested with the response to an irregular load, which is mostly the system's weakest mode.

// A probe is what that response shows.
type probe struct {
	// singular says that the response is round-off's doing: solving for what the Jacobian makes of it does not give it back.
	singular bool
	// blurred says that it is so, although the system is regular: its weakest mode has a stiffness, which the factors have lost.
	blurred bool
	// agrees says that the coarse space has about the same response.
	agrees bool
	// size is that of the response, over that of the load, and amplification is that over the solution's.
	size, amplification float64
}

// irregularLoad returns one in each element's lowest modes, of about the size of each equation's terms.
func (e *equations) irregularLoad(x []float64) []float64 {
	load, moments := make([]float64, e.Size), e.Moments(x)
	for field := range e.Fields {
		size := 0.0
		for other, m := range moments {
			size += e.terms.At(field, other) * m.Std()
		}
		if size == 0 {
			size = max(e.terms.At(field, field), math.SmallestNonzeroFloat32)
		}
		for i := range e.Elements() {
			block := e.Blocks(i)[field]
			for k := range min(block.Coarse, space.Size(len(e.Coordinates), 1)) {
				_, random := math.Modf(float64((block.Start+k+1)*(i+3)) * math.Phi)
				block.Of(load)[k] = size * math.Sqrt(kernel.Sum(e.Rule(i).Weights)) * (random - 0.25)
			}
		}
	}
	return load
}

// withoutPressures returns a load or a change with none in their blocks. They follow from the flow. If one is given at a
// point, any net source drains there, and the response never settles.
func (e *equations) withoutPressures(change []float64) []float64 {
	change = slices.Clone(change)
	for field, kind := range e.Weak.Kinds {
		for i := 0; i < e.Elements() && kind == problem.Pressure; i++ {
			clear(e.Blocks(i)[field].Of(change))
		}
	}
	return change
}

func (e *equations) probe(x []float64) (p probe) {
	// The response is made this large beside x. A linear system has no limit, and then round-off in F(x) does not count.
	share := 1e-4
	if e.Linear {
		share = 1e6
	}
	// The response has come back, and the two levels agree, within these shares. A nonlinear system's Jacobian is some steps old.
	const closely, agreement = 0.35, 0.5
	fine := e.withoutPressures(e.irregularLoad(x))
	coarse, image, base := slices.Clone(fine), make([]float64, e.Size), make([]float64, e.Size)
	load := kernel.SumSquares(fine)
	e.Divide(fine)
	e.tangent[galerkin.Coarse].Solve(linalg.Plain, coarse)
	kernel.Sub(coarse, coarse, fine)
	norm := e.Norm(x, make([]float64, e.Size))
	if norm(fine) == 0 {
		norm = e.Norm(x, fine)
	}
	p.size, p.agrees = math.Sqrt(kernel.SumSquares(fine)/load), norm(e.withoutPressures(coarse)) < agreement*norm(e.withoutPressures(fine))
	p.amplification = norm(fine)
	kernel.Affine(fine, fine, share/p.amplification, 0)
	kernel.Add(coarse, x, fine)
	e.Residual(image, coarse)
	e.Residual(base, x)
	kernel.Sub(image, image, base)
	e.Divide(image)
	returned := norm(image) / share
	kernel.Sub(image, image, fine)
	p.singular = !(norm(image) < closely*share) && !(e.Weak.HasSteepPower && returned > closely) // such a law is far from linear over any change
	// With no resonance, a free mode is a constant or a rigid motion, and next to nothing comes back of it.
	const nothing, refinable = 1e-4, 0.7
	if p.singular && e.Linear && !e.canResonate() && returned > nothing && !e.HasLoosePiece() {
		p.singular, p.blurred = !(norm(image) < refinable*share), true
	}
	return p
}

// canResonate says whether any equation or condition sets the value of a field against slopes.
func (e *equations) canResonate() bool {
	mixes := func(in *problem.Integrand) bool {
		return slices.ContainsFunc(in.Slots, func(s problem.Slot) bool { return s.Order() == 0 }) && slices.ContainsFunc(in.Slots, func(s problem.Slot) bool { return s.Order() > 0 })
	}
	return mixes(e.Weak.Volume) || slices.ContainsFunc(e.Weak.Conditions, func(c problem.Functional) bool { return mixes(c.Integrand) })
}

// checkUnique refuses a singular problem. It sets the round's doubt if the space must grow before that can be ruled out.
func (s *solver) checkUnique(now *round, e *equations, isMet bool) error {
	// A solution that is this far off may be growing without bound, and a response that grows less than this has settled.
	const suspicious, settled = 0.1, 2
	if now.Unique || !isMet && s.last != nil && now.Error.Relative < suspicious {
		return nil
	}
	p := e.probe(now.X)
	if p.singular && !s.Linear { // Newton's method can end at once, with a Jacobian from far away
		if err := e.Linearise(now.X); err != nil {
			return err
		}
		p = e.probe(now.X)
	}
	if err := e.interruption(); err != nil {
		return err
	}
	if s.Weak.Regularised == nil && s.Weak.Switches == nil && !s.Weak.HasSteepPower { // near such a law's kink the tangent says little
		now.Amplification = max(now.Amplification, p.amplification)
	}
	// On a steeply graded mesh round-off can spoil the test. A system that was regular turns singular only by nearing a resonance.
	const resonant = 1e3
	if now.Response = cmp.Or(now.Response, p.size); p.singular && (s.last == nil || p.size > resonant*now.Response) {
		err := s.explainSingular(e, now.X, p)
		if s.Linear && e.canResonate() {
			return resonance{err}
		}
		return err
	}
	factors, isDirect := e.tangent[galerkin.Fine].(*frontal.Factors)
	now.Unique = p.agrees && s.Linear && isDirect && factors.Definite()
	if isMet && !p.agrees && (s.last == nil || p.size > settled*s.last.Doubt) {
		now.Doubt = p.size
	}
	return nil
}

// A resonance is a verdict on a singular system that may be the mesh's doing. Each element is solved with its faces held,
// and with round numbers one of those small problems can resonate though the whole does not.
type resonance struct{ error }

func (r resonance) Unwrap() error { return r.error }

// onOddMesh returns the problem with a first mesh whose widths are no round numbers.
func onOddMesh(p *problem.Problem) *problem.Problem {
	odd, box := *p, p.Region().Box
	odd.Features = slices.Clip(p.Features)
	for axis, low := range box.Low {
		odd.Features = append(odd.Features, box.Slice(axis, low+box.Width(axis)/math.Phi))
	}
	return &odd
}

// explainSingular says whether a problem whose Jacobian is singular has many solutions or none.
func (s *solver) explainSingular(e *equations, x []float64, found probe) error {
	if !s.Linear {
		return galerkin.ErrUnsuitable
	}
	if found.blurred {
		return fmt.Errorf("%w: round-off swamps the weakest mode, as when a body is too slender or a contrast too great", problem.ErrNotConverged)
	}
	// The load must do no work on the adjoint's weakest mode, but for the error of the rules.
	const balanced = 1e-4
	mode, load := e.irregularLoad(x), make([]float64, e.Size)
	e.tangent[galerkin.Fine].Solve(linalg.Transposed, mode)
	e.Residual(load, make([]float64, e.Size))
	roundOff := 1e-7 * math.Sqrt(kernel.SumSquares(load)*kernel.SumSquares(mode)) // there may be no load along the mode, which is only so accurate
	kernel.Mul(load, load, mode)
	net := kernel.Sum(load)
	if kernel.AbsDiff(load, load, 0); !kernel.IsFinite(net) {
		return galerkin.ErrUnsuitable
	}
	if math.Abs(net) > balanced*kernel.Sum(load)+roundOff {
		return fmt.Errorf("%w: the problem is at a resonance, or its sources do not balance its conditions", problem.ErrNoSolution)
	}
	return fmt.Errorf("%w: something can be added to one without breaking any equation or condition, so a condition is probably missing", problem.ErrManySolutions)
}

// checkConditions refuses a problem that lacks one on a piece of its boundary. Least squares would fill that in
// with whatever is smoothest. The problem may be nil.
func checkConditions(run train.Run, p *problem.Problem) error {
	if p == nil || p.Weak == nil || len(p.Coordinates) == 1 {
		return nil
	}
	if _, err := galerkin.New(run.Pool, p, firstMesh(run.Pool, p)); errors.Is(err, problem.ErrManySolutions) {
		return err
	}
	return nil
}

// checkPressure refuses a flow whose pressure has no level.
func (s *solver) checkPressure(system *galerkin.System) error {
	if !slices.Contains(s.Weak.Kinds, problem.Pressure) {
		return nil
	}
	if field := system.FreeLevel(system.Start(0)); field >= 0 {
		return fmt.Errorf("%w: nothing fixes the level of %[2]s; give its value at a point, or add integral(%[2]s) = 0", problem.ErrManySolutions, s.Fields[field])
	}
	return nil
}

// checkSolution refuses one that breaks a condition which the weak form does not enforce, or leaves a table.
func (s *solver) checkSolution(r *round) error {
	// A misfit that is this many times the estimate is not the discretisation's. Derivatives on the axis converge slowly.
	const beyondDoubt, roundOff, onAxis = 30, 1e-10, 0.01
	scales := r.Error.Yardsticks[:len(s.Fields)]
	if r.system.AxisMisfit(r.X, scales) > max(onAxis, beyondDoubt*r.Error.Relative) {
		return galerkin.ErrUnsuitable
	}
	if s.Weak.SetGive(r.Give); r.system.Negativity(r.X, r.Error.Scalars) > max(roundOff, s.Tolerance, 3*r.Error.Relative) { // it solves only the extended equation
		return galerkin.ErrUnsuitable
	}
	if sources, condition := r.system.Imbalance(r.X); condition != "" {
		terms := make([]float64, len(sources))
		linalg.Gemv(linalg.Plain, 1, r.system.TermSizes(r.X), scales, 0, terms)
		for field, source := range sources {
			if source > max(s.Tolerance, beyondDoubt*r.Error.Relative, roundOff)*terms[field] {
				return fmt.Errorf("%w: %s cannot be met along with the rest, so the conditions contradict each other, or the sources do not balance them", problem.ErrNoSolution, condition)
			}
		}
	}
	return r.system.CheckTables(r.Fields(), r.Error.Scalars)
}

// explainStall returns the error for a path that cannot go on. It is always unsuitable, as another method may find another branch.
func (s *solver) explainStall(path newton.Path) error {
	if !path.TurnsBack() {
		return galerkin.ErrUnsuitable
	}
	verdict := problem.ErrNotConverged
	if s.Weak.IsConvex() {
		verdict = problem.ErrNoSolution
	}
	return unsuitable{fmt.Errorf("%w: as the sources and conditions are raised, the solutions turn back at about %.2g of their full size. "+
		"If there is a separate one far from those, it needs a [guess]", verdict, path.Load)}
}

// An unsuitable is [galerkin.ErrUnsuitable], with a verdict that stands if collocation fails too.
type unsuitable struct{ verdict error }

func (u unsuitable) Error() string { return u.verdict.Error() }
func (unsuitable) Unwrap() error   { return galerkin.ErrUnsuitable }
