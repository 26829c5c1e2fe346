package neural

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// A network needs outputs of order 1, so each field's mean and spread must be known before it starts.
// They come from a pilot: a small polynomial, trained on the same loss.

// pilotTerms is the most that all its fields have together, unless degree 1 needs more.
const pilotTerms = 150

// findScales sets each field's offset and scale. It returns an error if a linear problem is singular.
func (s *solver) findScales() error {
	const passes, steps, leastGain = 3, 12, 0.01
	s.fields = slices.Repeat([]model.Scale{{Unit: 1}}, len(s.Fields))
	descend := func(terms []term) error {
		if _, err := s.draw(terms, leastBudget); err != nil || s.rows.count == 0 {
			return err
		}
		g := train.GaussNewton{Pool: s.run.Pool, Rows: s.rows, Parameters: s.parameters}
		g.Minimise(s.patient(), steps, leastGain)
		s.parameters = g.Parameters
		return nil
	}
	// Constants that suit the conditions are more likely than zero to be in the range of the equations' functions.
	terms, pilot := s.lossTerms(), newPolynomial(s.inputs(), len(s.Fields), pilotTerms)
	s.begin(polynomial{terms: pilot.terms[:1], outputs: pilot.outputs}, nil)
	if descend(terms[len(s.Equations):]) == nil {
		for field := range s.fields {
			s.fields[field].Centre = s.parameters[field]
		}
	}
	s.begin(pilot, nil)
	if err := descend(s.guessTerms()); err != nil {
		return err
	}
	for pass := range passes {
		if err := descend(terms); err != nil && pass == 0 {
			return err
		}
		s.rescale(pilot)
	}
	isLinear := !slices.ContainsFunc(terms, func(t term) bool { return !t.Linear })
	if isLinear && len(s.Data) == 0 && s.isSingular(s.parameters) {
		return fmt.Errorf("%w, or none: something can be added to a solution without changing any equation or condition", problem.ErrManySolutions)
	}
	return nil
}

// rescale gives each field the pilot's mean and spread, and leaves the pilot the function that it was.
func (s *solver) rescale(pilot polynomial) {
	// A field that the pilot leaves constant may yet vary by this share of its size, or of its last unit.
	const slight = 1e-6
	rule := s.points.At(nil, leastBudget)
	for field, old := range s.fields {
		m := solution.MomentsOf(s.values(s.Derivative(field, make([]int, len(s.Coordinates))), rule, s.parameters), rule.Weights)
		scale := model.Scale{Centre: m.Mean, Unit: m.Std()}
		if !(scale.Unit > slight*slight*math.Abs(m.Mean)) {
			scale.Unit = cmp.Or(slight*math.Abs(m.Mean), old.Unit)
		}
		if !kernel.IsFinite(scale.Centre + scale.Unit) {
			continue
		}
		c := pilot.coefficients(s.parameters).Col(field)
		kernel.Affine(c, c, old.Unit/scale.Unit, 0)
		c[0] += (old.Centre - scale.Centre) / scale.Unit
		s.fields[field] = scale
	}
}
