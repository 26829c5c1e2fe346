package learned

import (
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/train"
)

// Least squares would fill in a missing condition with whatever is simplest, and leave no residual. So the conditions are counted at
// points of the boundary. A point needs one for each field that diffuses across it. Where a single field is only carried across,
// all points where it enters need one, or else all where it leaves. Initial values have been counted with the problem.

// A crossing is what the equations do at a point of the boundary.
type crossing struct {
	point []float64
	// diffusing lists the fields with a second derivative along the normal, and drift is the factor of the first.
	diffusing  []int
	drift      float64
	conditions int
}

// checkConditions returns an error if one is missing, for the equations as they are linearised about an expansion.
func (s *solver) checkConditions(u pursuit.Expansion) error {
	var lacking, entering, leaving []crossing
	hasSurplus := false
	for _, c := range s.crossings(u) {
		switch {
		case c.conditions < len(c.diffusing):
			lacking = append(lacking, c)
		case c.conditions > len(c.diffusing) && len(c.diffusing) > 0:
			hasSurplus = true
		case c.conditions == 0 && c.drift < 0:
			entering = append(entering, c)
		case c.conditions == 0 && c.drift > 0:
			leaving = append(leaving, c)
		}
	}
	switch {
	case len(lacking) > 0 && !hasSurplus:
		return problem.MissingOnBoundary(s.Fields[lacking[0].diffusing[len(lacking[0].diffusing)-1]], s.Describe(lacking[0].point))
	case len(lacking) > 0 && len(s.points.Space) > 1: // a coordinate may be a time by another name
		return ErrUnsuitable
	case len(entering) > 0 && len(leaving) > 0 && len(u.Fields) == 1:
		return problem.MissingOnBoundary(s.Fields[0], s.Describe(entering[0].point))
	}
	return nil
}

func (s *solver) crossings(u pursuit.Expansion) (all []crossing) {
	const points, pointsInTime = 2000, 50
	if len(s.points.Space) > 0 {
		all = s.cross(u, s.points.At(s.points.Boundary, points), true)
	}
	for axis, c := range s.Coordinates {
		for side, end := range []float64{c.Low, c.High} {
			if c.Role == problem.Time && !c.Periodic {
				rule := s.points.At(nil, pointsInTime)
				rule.Normals = linalg.New(rule.Points.Rows, u.Axes)
				kernel.Affine(rule.Points.Col(axis), rule.Points.Col(axis), 0, end)
				kernel.Affine(rule.Normals.Col(axis), rule.Normals.Col(axis), 0, float64(2*side-1))
				all = append(all, s.cross(u, rule, false)...)
			}
		}
	}
	return all
}

// cross returns the crossings at some points of the boundary in space, or else at an end of the time.
func (s *solver) cross(u pursuit.Expansion, rule geom.Rule, inSpace bool) []crossing {
	crossings := make([]crossing, rule.Points.Rows)
	for i := range crossings {
		crossings[i].point = linalg.PickRows(rule.Points, []int{i}).Data[:u.Axes]
	}
	for _, place := range s.Places {
		for _, i := range place.Select(new(jet.Arena), rule.Points) {
			holds := inSpace || !place.OnBoundary
			for axis, at := range place.At {
				holds = holds && crossings[i].point[axis] == at
			}
			if holds {
				crossings[i].conditions++
			}
		}
	}
	for _, equation := range s.laws[:len(s.Equations)] {
		sys := s.plain(equation, rule)
		sys.linearise(u)
		for _, b := range sys.blocks {
			for field := range b.Operators {
				for i := range b.Z.Rows {
					c := &crossings[b.First+i]
					diffuses, drift := s.alongNormal(b, field, i)
					if c.drift += drift; diffuses && inSpace && !slices.Contains(c.diffusing, field) {
						c.diffusing = append(c.diffusing, field)
					}
				}
			}
		}
	}
	return crossings
}

// alongNormal says whether a row has a field's second derivative along the normal. If it could have none, it returns the factor of the first.
func (s *solver) alongNormal(b *block, field, row int) (diffuses bool, drift float64) {
	const slight = 1e-9
	operator, normal := b.Operators[field], make([]float64, 1+len(b.Axes))
	for k, axis := range b.Axes {
		normal[1+k] = b.Normals.At(row, axis) * s.points.Box.Width(axis)
	}
	linalg.Normalise(normal)
	second, size, mayDiffuse := 0.0, 0.0, false
	for column := 1; column < operator.Cols; column++ {
		size += math.Abs(operator.At(row, column))
		if p := column - len(normal); p >= 0 {
			share := normal[b.Pairs[p][0]] * normal[b.Pairs[p][1]]
			second, mayDiffuse = second+share*operator.At(row, column), mayDiffuse || share != 0
		} else {
			drift += normal[column] * operator.At(row, column)
		}
	}
	if mayDiffuse || !(math.Abs(drift) > slight*size) {
		drift = 0
	}
	return math.Abs(second) > slight*size, drift
}

// ErrSingular says that the problem has many solutions or none.
var ErrSingular = fmt.Errorf("%w, or none: something can be added to a solution without changing any equation or condition", problem.ErrManySolutions)

// CheckPosed returns an error if a linear problem with no [Obstacle] lacks a condition, or is singular.
func CheckPosed(run train.Run, p *problem.Problem) error {
	if s := newSolver(run, p, solution.Settings{}); s.isLinear() {
		return s.checkPosed(s.zero())
	}
	return nil
}

func (s *solver) isLinear() bool {
	return !slices.ContainsFunc(s.laws, func(l *law) bool { return !l.Linear })
}

// checkPosed returns an error if the problem, linearised about an expansion, does not fix its solution.
func (s *solver) checkPosed(u pursuit.Expansion) error {
	sys, err := s.drawAll(u, leastRows+rowsPerTerm*len(s.Fields)*len(s.Coordinates), trainingFloor)
	if err != nil {
		return err
	}
	if err := s.checkConditions(u); err != nil && len(s.Data) > 0 {
		return fmt.Errorf("%w: observations cannot stand in for a condition", ErrUnsuitable)
	} else if err != nil {
		return err
	}
	if sys.isSingular(u) {
		return ErrSingular
	}
	return nil
}
