package evolve

import (
	"math"
	"math/rand/v2"

	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/solution"
)

// sample returns points in the pass's parts, with weights. Small parts get more than their share, as that is where the trouble is.
func (s *solver) sample(p *pass, low, high float64) (points linalg.Matrix, weights []float64) {
	// On a line, a few points in each step cost little. With space, as many as this find a mean to a few percent.
	const forStep, inSpace = 3, 1500
	axis, dim, random := s.Time.Axis, len(s.Inputs()), rand.New(rand.NewPCG(s.job.Seed, 7))
	count, whole := inSpace*len(s.Coordinates), 0.0
	if dim == 1 {
		count = max(forStep*len(p.Pieces), inSpace/10)
	}
	for _, part := range p.Pieces {
		whole += part.Box.Measure()
	}
	columns, due := make([][]float64, dim), random.Float64()
	for _, part := range p.Pieces {
		expected := float64(count) * (part.Box.Measure()/whole + 1/float64(len(p.Pieces))) / 2
		for due += expected; due >= 1; due-- {
			time := part.Box.Low[axis] + random.Float64()*part.Box.Width(axis)
			if time < low || time > high {
				continue
			}
			for j := range columns {
				if columns[j] = append(columns[j], time); j != axis {
					columns[j][len(weights)] = part.Box.Low[j] + random.Float64()*part.Box.Width(j)
				}
			}
			weights = append(weights, part.Box.Measure()/whole/expected)
		}
	}
	points = linalg.New(len(weights), dim)
	for j, column := range columns {
		copy(points.Col(j), column)
	}
	if s.Weak != nil && s.Weak.Shape != nil {
		for i, inside := range s.Weak.Shape.Contains(s.InSpace(points)) {
			if !inside {
				weights[i] = 0
			}
		}
	}
	return points, weights
}

func (s *solver) tiling(p *pass) solution.Tiling {
	if p.remember(); p.tiles == nil {
		p.tiles = new(solution.Tiling{Problem: s.Problem, Parts: p.parts(), Scalars: p.Scalars}.Cached())
		p.tiles.KeepKinks(p.ownErrors())
	}
	return *p.tiles
}

// ownErrors returns the RMS of each field's, as far as its steps know them.
func (p *pass) ownErrors() (errors []float64) {
	for _, square := range p.Squares {
		errors = append(errors, math.Sqrt(square/(p.High-p.Low)))
	}
	return errors
}

func (s *solver) function(p *pass) *model.Model {
	if p.function == nil {
		p.function = s.tiling(p).Function()
	}
	return p.function
}

// values returns a column for each output.
func (s *solver) values(p *pass, points linalg.Matrix) linalg.Matrix {
	return s.function(p).Fields[0].Node.Values(s.job.Pool, points, len(s.Outputs))
}

// compare returns the error of a pass: a share of how far another is from it, over the times that both reached, and what its own steps know.
func (s *solver) compare(p, other *pass, share float64) (e hp.Error) {
	const roundOff = 0x1p-51
	points, weights := s.sample(p, max(p.Low, other.Low), min(p.High, other.High))
	values, changes, own := s.values(p, points), s.values(other, points), p.ownErrors()
	for k := range s.Outputs {
		value, change := values.Col(k), changes.Col(k)
		kernel.Sub(change, change, value)
		for i, weight := range weights {
			if weight == 0 {
				value[i], change[i] = 0, 0
			}
		}
		moments := solution.MomentsOf(value, weights)
		rms := share*solution.MomentsOf(change, weights).RMS() + roundOff*moments.RMS()
		var unit float64
		if k < len(s.Fields) {
			rms = math.Hypot(rms, own[k])
			unit = moments.FieldYardstick(rms, p.Terms[k])
		} else {
			const small = 1 << 16 // bytes
			unit = moments.DerivedYardstick(rms, s.termSize(k, p), p.Bytes < small && s.sharpSteps(p) == 0 && (s.Time.Diffuses || len(s.Coordinates) < 2 || s.Weak == nil))
		}
		e.Outputs, e.Yardsticks, e.Relative = append(e.Outputs, rms), append(e.Yardsticks, unit), max(e.Relative, rms/unit)
	}
	e.Scalars = p.Scalars
	var doubts []hp.Doubt
	for k, magnitude := range p.Magnitudes {
		doubts = append(doubts, hp.Doubt{Change: share * (p.Scalars[k] - other.Scalars[k]), Magnitude: magnitude})
		if p.doubts != nil {
			doubts[k].Bound = p.doubts[k]
		}
	}
	// A whole number can agree by chance, so it is given no less than the goal.
	e.AddNumbers(s.Numbers, p.Scalars, doubts, p.Goal)
	if e.AddOverall(p.miscount); math.IsNaN(e.Relative) {
		e.Relative = math.Inf(1)
	}
	return e
}

// termSize returns about how large the largest term of a derived output is, for fields that vary across the domain.
func (s *solver) termSize(output int, p *pass) (size float64) {
	r := s.Outputs[output].Value
	for k, slope := range s.TypicalSlopes(r, p.Spreads, p.Scalars) {
		size = max(size, slope*p.Spreads[r.Slots[k].Field])
	}
	return size
}
