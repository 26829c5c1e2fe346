// Package solve finds the solution of a problem, to a tolerance.
//
// A steady problem with a weak form is solved by Galerkin's method, in rounds (rounds.go): discretise,
// solve (equilibrium.go), estimate, and refine. An eigenproblem takes the same rounds (modes.go), and an
// initial-value problem takes steps (time.go). A problem in many dimensions learns its partition (many.go),
// and any other goes to least-squares collocation. Sweeps repeat one of those, as do deltas, maxima and infinite ranges (sequence.go).
package solve

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/memory"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// Solve returns the best solution that it finds: one within the tolerance, unless
// its error says otherwise. Its errors are faults of the problem.
func Solve(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	settings.Memory = cmp.Or(settings.Memory, memory.Available())
	solve := solveOutputs
	if p.Blurred != nil {
		solve = solveBlurred
	}
	result, err := solve(run, p, settings)
	if errors.Is(err, errComplex) {
		if p, err = p.Spectrum.Complexified(); err == nil {
			run.Book = run.Book.Section("complex")
			return Solve(run, p, settings)
		}
	}
	return result, err
}

// solveOutputs finds the fields, and then any extrema.
func solveOutputs(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	if p.Extrema != nil {
		return solveForExtrema(run, p, settings)
	}
	return solveFields(run, p, settings)
}

// solveFields finds all but the extrema.
func solveFields(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	if p.Unbounded != nil {
		return solveUnbounded(run, p, settings)
	}
	return solveBounded(run, p, settings)
}

func solveBounded(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	if err := cmp.Or(p.Flaw, checkConditions(run, p.Member)); err != nil {
		return solution.Result{}, err
	}
	result, err := solveOnce(run, p, settings)
	posed := p
	// A peak whose place depends on a parameter can be found only when that is known.
	const mostMoves = 4
	for moves := 0; err == nil && len(p.Parameters) > 0; moves++ {
		moved := p.WithPeaksAt(result.Parameters)
		if moved == nil {
			break
		}
		if moves == mostMoves || run.Context.Err() != nil {
			result.Doubt(1)
			break
		}
		p, run.Book = moved, nil // its rounds are those of the first solve
		result, err = solveOnce(run, p, settings)
	}
	if err == nil && result.Error < 1 {
		if why := weakensEstimate(p, result); why != "" {
			result, err = confirmByRefining(run, p, settings, result, why)
		}
	}
	if err == nil {
		checkIntegrals(p, &result, run.Seed)
	}
	if err == nil && posed.Misgiving != nil {
		if why := posed.Misgiving(result.Parameters, posed.Data); why != "" {
			own := slices.Clone(result.StandardErrors) // the doubt is of the fields
			result.Doubt(1)
			result.StandardErrors, result.Notes = own, append(result.Notes, why)
		}
	}
	return result, err
}

func solveOnce(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	if p.Spectrum != nil {
		return solveForModes(run, p, settings)
	}
	if p.Time != nil {
		return solveInTime(run, p, settings)
	}
	if p.Transients != nil {
		if result, err := solveSweep(run, p, settings); !errors.Is(err, galerkin.ErrUnsuitable) {
			return result, err
		}
	}
	if p.Weak == nil {
		result, err := solveStrongly(run, p, settings)
		if err == nil {
			doubtRegrowth(p, &result, run.Seed)
		}
		return published(p, result, err)
	}
	// Beside a pole of the power a, the error is about 1.7/(1 - a) times the estimate.
	margin := max(1, 0.8/(1-p.Pole))
	settings.Tolerance /= margin
	result, err := solveSteady(run, p, settings)
	if margin > 1 {
		result.Doubt(margin * result.Error)
	}
	return result, err
}

// solveSteady solves a problem that has a weak form.
func solveSteady(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	result, err := solveWeakly(run, p, settings, nil)
	if _, isSingular := errors.AsType[resonance](err); isSingular && settings.Parts == 0 {
		again := run
		again.Book = run.Book.Section("odd mesh")
		result, err = solveWeakly(again, onOddMesh(p), settings, nil)
	}
	if errors.Is(err, errNoStart) && len(p.Coordinates) > 1 {
		result, err = solveFromRough(run, p, settings)
	}
	if errors.Is(err, galerkin.ErrUnsuitable) {
		if err := checkConditions(run, p); err != nil { // it may have given up before it counted them
			return solution.Result{}, err
		}
		return solveInstead(run, p, settings, err)
	}
	// Where round-off is the limit, QR loses half as many digits. On a line it costs next to nothing to try.
	if err == nil && len(p.Coordinates) == 1 && result.Error > settings.Tolerance && !result.OutOfTime && !result.OutOfMemory {
		other, err := collocate(run, p, settings)
		if err == nil && other.Error < result.Error && agree(result, other) {
			other.Amplification = result.Amplification
			return other, nil
		}
	}
	return result, err
}

// solveInstead tries collocation, given why Galerkin's method gave up.
func solveInstead(run train.Run, p *problem.Problem, settings solution.Settings, why error) (solution.Result, error) {
	result, err := collocate(run, p, settings)
	if known, found := errors.AsType[unsuitable](why); found && errors.Is(err, problem.ErrNotConverged) {
		err = known.verdict
	}
	return result, err
}
