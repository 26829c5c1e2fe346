package model

import (
	"errors"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/parallel"
)

// A Spread is the standard deviation of one output's errors. Its sources add in squares.
type Spread struct {
	// Local is the spread at points like the data.
	Local Node  `json:"local"`
	Gaps  []Gap `json:"gaps,omitempty"`
	// Loss is the RMS change that came of making the model smaller.
	Loss float64 `json:"loss,omitempty"`
	// Far is the spread far outside the data.
	Far float64 `json:"far"`
	// Cover, if not nil, replaces the model's cover, as this output had values in other rows than the first output.
	Cover *Cover `json:"cover,omitempty"`
	// Knee, if not zero, makes the spread relative: it is multiplied by the
	// hypotenuse of the output and Knee.
	Knee float64 `json:"knee,omitempty"`
}

// A Gap is the further spread midway between the levels of a gridded input.
type Gap struct {
	Input  int       `json:"input"`
	Levels []float64 `json:"levels"`
	Spread float64   `json:"spread"`
	// Factors, if not empty, multiplies the spread in each gap.
	Factors []float64 `json:"factors,omitempty"`
}

func (s Spread) check(inputs int) error {
	for _, g := range s.Gaps {
		if g.Input < 0 || g.Input >= inputs {
			return errors.New("a gap names an input that does not exist")
		}
		if len(g.Factors) > 0 && len(g.Factors) != len(g.Levels)-1 {
			return errors.New("a gap's factors do not suit its levels")
		}
	}
	if s.Cover != nil {
		if err := s.Cover.check(inputs); err != nil {
			return err
		}
	}
	return s.Local.Check(inputs, 1)
}

func (g Gap) at(point []float64) float64 {
	v := point[g.Input]
	above, _ := slices.BinarySearch(g.Levels, v)
	if above == 0 || above == len(g.Levels) {
		return 0
	}
	t := (v - g.Levels[above-1]) / (g.Levels[above] - g.Levels[above-1])
	spread := g.Spread * 4 * t * (1 - t)
	if len(g.Factors) > 0 {
		spread *= g.Factors[above-1]
	}
	return spread
}

// Std gives each output's spread at each point.
func (m *Model) Std(pool *parallel.Pool, dst, x []float64) {
	if cases := m.Cases(); cases != nil {
		cases.std(pool, dst, x, m.Inputs, len(m.Spreads))
		return
	}
	x = m.Cover.wrapped(x)
	if slices.ContainsFunc(m.Spreads, func(s Spread) bool { return s.Knee != 0 }) {
		m.Derivatives(pool, 0, dst, x)
	}
	for j, spread := range m.Spreads {
		spread.Local.inChunks(jet.Values, 0, len(x)/m.Inputs, func(b jet.Batch, lo int) {
			local, scaled := b.NewMatrix(1), b.Floats(m.Inputs)
			points, void := m.coordinates(b, m.order(0), x[lo*m.Inputs:])
			spread.Local.Eval(b, local, points)
			for i, std := range local.Col(0) {
				point, result := x[(lo+i)*m.Inputs:][:m.Inputs], &dst[(lo+i)*len(m.Spreads)+j]
				if spread.Loss != 0 {
					std = math.Hypot(std, spread.Loss)
				}
				if spread.Cover != nil {
					std = math.Hypot(std, spread.Far*spread.Cover.distance(point, scaled))
				} else if m.Domain == nil {
					std = math.Hypot(std, spread.Far*m.distance(point, scaled))
				}
				for _, gap := range spread.Gaps {
					std = math.Hypot(std, gap.at(point))
				}
				if spread.Knee != 0 {
					std *= math.Hypot(*result, spread.Knee)
				}
				*result = std + void[i]
			}
		})
	}
}
