package solve

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

// checkIntegrals counts a result as unknown if one of its integrals has a pole that leaves it no value.
func checkIntegrals(p *problem.Problem, result *solution.Result, seed uint64) {
	if !p.HasDenominators() || p.Spectrum != nil || result.Model.Fields[0].Outputs < len(p.Fields) {
		return
	}
	if why := p.Divergence(argumentsOf(p, *result), randomPoints(result.Model, nil, seed), result.Error); why != "" {
		result.Doubt(1)
		result.Notes = append(result.Notes, why)
	}
}

// argumentsOf returns a result as the problem's expressions read it.
func argumentsOf(p *problem.Problem, result solution.Result) problem.Found {
	return problem.Found{Parameters: result.Parameters, Outside: result.Model.Outside, Slots: func(slots []problem.Slot, points linalg.Matrix) (values linalg.Matrix) {
		jet.WithArena(func(arena *jet.Arena) { values = solution.SlotsAt(arena, p, result.Model, slots, points) })
		return values
	}}
}
