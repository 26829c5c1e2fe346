package learned

import (
	"math"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/phrase"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/solution"
)

// finish returns the best solution of a solve that has not met its tolerance.
func (s *solver) finish(isOutOfMemory bool) (solution.Result, error) {
	if isOutOfMemory && s.Round == 1 {
		return solution.Result{}, solution.ErrNoRoom
	}
	s.anchor(s.Best)
	e, err := s.examine(s.Best)
	if err != nil {
		return solution.Result{}, err
	}
	result, err := s.result(s.Best, e)
	result.OutOfMemory = isOutOfMemory
	return result, err
}

func (s *solver) result(u pursuit.Expansion, e estimate) (solution.Result, error) {
	r := solution.Result{Error: e.Error, Relative: e.Relative, RMS: e.RMS, Method: "a sparse polynomial", Work: solution.Work{Rounds: s.Round, Flops: s.search.Flops}}
	if len(u.Levels) > 0 {
		r.Method = "a learned partition with " + phrase.Count(len(u.Levels), "level")
	}
	if !s.isLinear() && r.Error < 1 {
		if err := s.checkPosed(u); err != nil {
			return r, err
		}
	}
	s.describeScalars(&r, u, e)
	r.Doubt(s.unseen(u))
	r.Model = s.Model(func(_ int, slots []problem.Slot) model.Node { return s.node(u, slots) }, u.Parameters)
	for _, rms := range r.RMS {
		r.Model.Spreads = append(r.Model.Spreads, model.Spread{Local: model.Node{Polynomial: poly.Constant(u.Axes, rms)}})
	}
	r.Model.Record = s.record(u)
	return r, nil
}

// node returns the function of the coordinates whose outputs are some derivatives of the fields.
func (s *solver) node(u pursuit.Expansion, slots []problem.Slot) model.Node {
	return u.Node(s.points.Box.Low, s.points.Box.High, 0, cloud.Map(slots, func(slot problem.Slot) pursuit.Derivative {
		return pursuit.Derivative{Field: slot.Field, Axes: s.AxesOf(slot)}
	}))
}

// record returns the equations' residuals at some even points, and the rounds.
func (s *solver) record(u pursuit.Expansion) *model.Record {
	const numbers = 4000
	s.points.Anchors = nil
	rule := s.points.At(nil, min(model.RecordRows/2, numbers/u.Axes))
	r := &model.Record{History: s.History, Residuals: make([]float64, len(rule.Weights))}
	for _, equation := range s.laws[:len(s.Equations)] {
		sys := s.plain(equation, rule)
		sys.linearise(u)
		size, _ := sys.sensitivity()
		for i, miss := range sys.Misfit {
			r.Residuals[i] = max(r.Residuals[i], solution.Recorded(math.Abs(miss)*math.Sqrt(float64(sys.Rows))/(size+math.SmallestNonzeroFloat64)))
		}
	}
	for axis := range u.Axes {
		r.Points = append(r.Points, model.RoundPlaces(rule.Points.Col(axis)))
	}
	return r
}
