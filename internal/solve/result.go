package solve

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/solution"
)

// result builds the model of a round.
func (s *solver) result(r *round) (solution.Result, error) {
	if r.Modes != nil {
		return s.modesResult(r, func(x []float64) []solution.Part { return s.parts(r.system, x) })
	}
	known := r.Error
	if r.Path.Load < 1 { // it solves another problem
		known.AddOverall(max(0, 1-known.Overall))
	}
	if known.Relative > s.Tolerance && s.last.Idle >= 1 {
		known.AddOverall(max(0, s.plateau()-known.Relative))
	}
	result, err := s.describe(known, s.parts(r.system, r.Fields()), s.history)
	result.Work, result.Amplification = s.last.Work, s.last.Amplification
	return result, err
}

// plateau returns the median estimate of the last rounds that gained nothing. Where round-off is the limit, each
// is a sample of the same noise, and the least is only the luckiest.
func (s *solver) plateau() float64 {
	rounds := s.history[max(0, len(s.history)-1-int(s.last.Idle)):]
	errors := slices.Sorted(slices.Values(cloud.Map(rounds, func(round model.Step) float64 { return round.Error })))
	return errors[(len(errors)-1)/2]
}

// parts returns the polynomials of a vector.
func (*solver) parts(system *galerkin.System, x []float64) []solution.Part {
	parts := make([]solution.Part, system.Elements())
	for i := range parts {
		e, basis := system.Element(i)
		modes := linalg.New(basis.Size(), len(system.Fields))
		for field := range modes.Cols {
			copy(modes.Col(field), system.BoxCoefficients(i, field, x))
		}
		parts[i] = solution.InBasis(e.Box, e.Material, basis, modes)
	}
	return parts
}

// describe returns the result for a solution in some parts.
func (s *solver) describe(known hp.Error, parts []solution.Part, history []model.Step) (solution.Result, error) {
	result, err := known.Result(s.Problem, parts[0].Box.Centre())
	if err != nil {
		return result, err
	}
	result.Method = "polynomial tiles, by Galerkin's method"
	tiling := solution.Tiling{Problem: s.Problem, Parts: parts, Scalars: known.Scalars, Pool: s.run.Pool}
	if s.Degree == nil && s.run.Context.Err() == nil && solution.MayRefit(s.Problem) { // refitting raises the degrees, and takes time
		tiling.Local = known.Local
	}
	result.Model = tiling.Model(result.RMS, history, s.run.Seed)
	return result, nil
}
