package solve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/form/fourier"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/form/ordinary"
	"github.com/pounet/pounet/internal/form/tensor"
	"github.com/pounet/pounet/internal/form/unsteady"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A newForm makes the form for a pass.
type newForm = func(evolve.Control) (evolve.Form, error)

// solveInTime steps through an initial-value problem, with the first form that suits it.
func solveInTime(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	forms, err := formsFor(run, p, settings.Memory)
	if err != nil {
		return solution.Result{}, err
	}
	var abandoned solution.Result // the best of a form that could not reach the tolerance
	for k, form := range forms {
		own := run
		own.Book = run.Book.Section("form", k)
		result, err := stepThrough(own, p, settings, form)
		if errors.Is(err, galerkin.ErrUnsuitable) {
			if result.Model != nil && result.Error < 1 {
				abandoned = result
			}
			continue
		}
		if abandoned.Model != nil && (err != nil || abandoned.Error < result.Error) {
			abandoned.OutOfTime, abandoned.OutOfMemory = run.Context.Err() != nil || result.OutOfTime, result.OutOfMemory
			result, err = abandoned, nil
		}
		// Least squares lets the solution follow the observations before it meets the equations, and so finds parameters from further off.
		if err == nil && result.Contradicted && len(p.Coordinates) == 0 {
			if other, err := solveAtOnce(run, p, settings); err == nil && !other.Contradicted && slices.Max(other.Scatter) < slices.Max(result.Scatter)/2 {
				return other, nil
			}
		}
		if err == nil && result.Error < 1 {
			result.Doubt(unseenInSteps(run, p, result.Model, result.Parameters))
		}
		return published(p, result, err)
	}
	return solveAtOnce(run, p, settings)
}

// solveAtOnce takes time as one more coordinate.
func solveAtOnce(run train.Run, p *problem.Problem, settings solution.Settings) (solution.Result, error) {
	whole, err := p.Time.AtOnce()
	if err != nil {
		return solution.Result{}, err
	}
	result, err := solveOnce(run, whole, settings)
	// Its conditions have been counted, and a law that degenerates has a singular Jacobian with only one solution.
	if errors.Is(err, problem.ErrManySolutions) && slices.ContainsFunc(p.Equations, func(r *problem.Residual) bool { return !r.Linear }) {
		err = fmt.Errorf("%w: the equations are singular at what it found, as when a law degenerates or a condition is missing", problem.ErrNotConverged)
	}
	if len(whole.Numbers) != len(p.Numbers) { // only steps make one number of a total over time
		result.OutputNames, result.NumberNames = whole.Names, cloud.Map(whole.Numbers, func(o problem.Output) string { return o.Name })
	}
	return result, err
}

// formsFor returns those that may suit a problem, the fastest first.
func formsFor(run train.Run, p *problem.Problem, memory int64) (forms []newForm, err error) {
	if p.Time.Ordinary != nil {
		return []newForm{func(control evolve.Control) (evolve.Form, error) { return ordinary.New(p, control) }}, nil
	}
	add := func(first func(evolve.Control) (evolve.Space, error)) {
		forms = append(forms, func(control evolve.Control) (evolve.Form, error) {
			space, err := first(control)
			if err != nil {
				return nil, err
			}
			return evolve.Fields(p, control, space), nil
		})
	}
	if finer := p.ForInvasion(); finer != nil { // sines and cosines would spread their errors ahead of the front
		p = finer
	} else if f := fourier.New(run.Pool, p, memory); f != nil && (p.Weak == nil || f.HasSmoothData()) {
		add(f.First)
	}
	newMesh := func() *mesh.Mesh { return firstMesh(run.Pool, p) }
	form, err := (*galerkin.Form)(nil), galerkin.ErrUnsuitable
	if p.Weak != nil {
		form, err = galerkin.New(run.Pool, p, newMesh())
	}
	if errors.Is(err, galerkin.ErrUnsuitable) {
		if f := tensor.NewTau(p, newMesh()); f != nil {
			add(f.First)
		}
		return forms, nil
	} else if err != nil {
		return nil, err
	}
	switch sides := form.Sides(); {
	case len(sides) == 1:
		if f := tensor.NewRod(p, sides[0], form.Mesh); f != nil {
			add(f.First)
		} else if f := tensor.NewTau(p, form.Mesh); f != nil && p.Time.Line.Faces != nil {
			add(f.First)
		}
	case sides != nil:
		if f := tensor.NewTransient(run.Pool, p, sides, form.Mesh, memory); f != nil {
			add(f.First)
		}
	}
	add(unsteady.Form{Problem: p, Run: run, Memory: memory, NewMesh: newMesh}.First)
	return forms, nil
}
