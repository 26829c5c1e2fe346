package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/problem"
)

const highestDegree = 60

// A change is what to do with an element: new degrees, and the axes to split.
type change struct {
	degrees []int
	split   []int
}

// isSolid says whether the domain is a shape in three or more dimensions of space.
// It takes many elements with many joints, so refinement must be sparing.
func (s *solver) isSolid() bool {
	isSpace := func(c problem.Coordinate) bool { return c.Role == problem.Space }
	return s.Materials[0] != nil && len(cloud.Where(s.Coordinates, isSpace)) > 2
}

// usualTerms returns the size past which splitting an element costs less than raising its degree.
func (s *slab) usualTerms(e *element) float64 {
	dim := len(s.Coordinates)
	terms := []float64{34, 240, 800, 1500, 6500}[min(dim, 5)-1]
	if dim > 1 {
		terms /= math.Pow(float64(len(s.Fields)), 0.4)
	}
	if e.cut && dim == 3 && len(s.elements) <= 8 {
		return terms / 2 // it may hold a whole hole, which no degree resolves
	}
	return terms
}

// mostTerms returns the size that an element may be raised to.
func (s *slab) mostTerms(e *element) float64 {
	switch dim := len(s.Coordinates); {
	case s.Parts > 0:
		return 6500 / float64(len(s.Fields))
	case len(s.elements) == 1 && !e.cut && dim > 1 && dim <= mostGridAxes && s.clock < 0:
		return 3 * s.usualTerms(e) // a lone element has no joints to pay for
	}
	return s.usualTerms(e)
}

// plan decides between raising the degree, while the terms decay fast, and splitting.
func (s *slab) plan(e *element) change {
	n, dim := e.need, len(e.degrees)
	raised, wanted := slices.Clone(e.degrees), slices.Clone(e.degrees)
	var axes []int
	for j, part := range n.axes {
		// The terms go furthest when all axes have a like part in the last shell.
		if part < 0.3 && (s.linear || !e.cut) && !n.unresolved {
			raised[j] = max(min(s.firstDegrees[j], raised[j]), raised[j]*7/8)
			wanted[j] = raised[j]
		}
		if part < 0.3 || e.degrees[j] == 0 {
			continue
		}
		more := shell * math.Log(1.5*max(1.3, part*n.excess)) / -math.Log(min(n.rate, 0.9))
		wanted[j] += int(min(1000, math.Ceil(more)))
		raised[j] = min(wanted[j], e.degrees[j]+max(2, min(e.degrees[j]*4/(2+dim), 24/dim)), highestDegree)
		if s.isSolid() && len(s.elements) > 8 { // the cost grows like the ninth power of the degree
			raised[j] = min(raised[j], e.degrees[j]+shell)
		}
		axes = append(axes, j)
	}
	// Come back to the limit, the highest axis first, but leave every axis a fair degree.
	fair := 1
	for countTerms(slices.Repeat([]int{(fair + 1) * 4 / 3}, dim)) <= s.usualTerms(e) {
		fair++
	}
	// An element that is nearly done may pass the limit, as splitting would overshoot.
	for countTerms(raised) > s.mostTerms(e) && countTerms(wanted) > 1.4*s.usualTerms(e) {
		most := -1
		for j, degree := range raised {
			if degree > max(e.degrees[j], fair) && (most < 0 || degree > raised[most]) {
				most = j
			}
		}
		if most < 0 {
			break
		}
		raised[most]--
	}
	gained := slices.Equal(raised, wanted) || slices.ContainsFunc(axes, func(j int) bool { return 8*raised[j] > 9*e.degrees[j] })
	// A slow rate may be that of a wave, unless the trouble leans one way or a surface is near.
	hopeless := (n.algebraic || n.rate > 0.3 && e.leaning(axes) > 0 || n.rate > 0.1 && e.cut && s.isSolid() && !n.unresolved) && countTerms(wanted) > 1.5*s.usualTerms(e)
	axes = slices.DeleteFunc(axes, func(j int) bool { return s.isSmallest(e, j) })
	if s.Degree != nil {
		if s.Parts > 0 {
			axes = nil
		}
		return change{e.degrees, axes}
	}
	if gained && !hopeless || dim > mostGridAxes || len(axes) == 0 || s.Parts > 0 {
		return change{degrees: raised}
	}
	lowered := slices.Clone(e.degrees)
	axes = slices.DeleteFunc(axes, func(j int) bool {
		return !hopeless && (e.degrees[j] < fair && raised[j] > e.degrees[j] || dim > 2 && n.axes[j] < 0.6)
	})
	for j := range lowered {
		switch {
		case !slices.Contains(axes, j):
			lowered[j] = min(raised[j], max(fair, e.degrees[j]))
		case e.cut && !s.linear: // dropping terms would change its polynomial inside too
		case hopeless && (e.leaning(axes) > 1 || e.degrees[j] > fair) || e.degrees[j] > fair*5/3:
			lowered[j] = max(s.firstDegrees[j], lowered[j]*3/4)
		case !n.unresolved && e.degrees[j] > fair:
			lowered[j] = lowered[j] * 7 / 8
		}
	}
	for len(axes) > 0 && (!e.cut || s.linear) && countTerms(lowered) > s.usualTerms(e) && slices.Max(lowered) > fair {
		lowered[slices.Index(lowered, slices.Max(lowered))]--
	}
	return change{lowered, axes}
}

// trimmed returns an element's degrees less some of what it has to spare.
func (s *slab) trimmed(e *element) []int {
	degrees := slices.Clone(e.degrees)
	for j, part := range e.need.axes {
		if spare := 0.3 / (e.need.excess * max(part, 0.1)); spare > 1 && (!e.cut || s.linear) && s.Degree == nil {
			fewer := int(math.Log(spare) / -math.Log(min(e.need.rate, 0.1)) * 1.5)
			degrees[j] = max(min(s.firstDegrees[j], degrees[j]), degrees[j]-min(fewer, degrees[j]/3))
		}
	}
	return degrees
}

// isSmallest says whether float64 can hardly tell the halves of an element apart.
func (s *slab) isSmallest(e *element, axis int) bool {
	return e.box.Width(axis) < max(1e-14*s.box.Width(axis), 3e4*ulp(math.Abs(e.box.Low[axis])+math.Abs(e.box.High[axis])))
}

// changes plans for the elements that need it most.
func (s *slab) changes() map[*element]change {
	top := slices.MaxFunc(s.elements, func(a, b *element) int { return cmp.Compare(a.need.excess, b.need.excess) })
	worst, tolerated := top.need.excess, 300.0
	// A singularity roughens the other elements, so those may not need splitting in the end.
	// In a solid, a needless split is too dear in any case.
	if top.leaning(s.plan(top).split) > 0 && top.need.rate > 0.3 || s.isSolid() {
		tolerated = 10
	}
	changes := map[*element]change{}
	for _, e := range s.elements {
		if e.need.excess > max(1, worst/1000) || e.need.excess == worst {
			c := s.plan(e)
			if len(c.split) > 0 && e.need.excess > worst/tolerated || len(c.split) == 0 && !slices.Equal(c.degrees, e.degrees) {
				changes[e] = c
			}
		}
	}
	for _, e := range s.elements {
		if c, changed := changes[e]; changed && len(c.split) > 1 && e.leaning(c.split) > 0 && e.need.rate > 0.3 && !e.cut {
			s.gradeAround(e, c, changes)
		}
	}
	return changes
}

// gradeAround makes the same split in the other elements at the corner that e leans into.
func (s *slab) gradeAround(e *element, c change, changes map[*element]change) {
	corner := e.box.Clone()
	for _, j := range c.split {
		if e.lean[j] < 0 {
			corner.High[j] = corner.Low[j]
		} else {
			corner.Low[j] = corner.High[j]
		}
	}
	for _, other := range s.elements {
		if other == e || other.cut || !touch(corner, other.box) {
			continue
		}
		lean := slices.Clone(other.lean)
		for _, j := range c.split {
			switch corner.Low[j] {
			case other.box.Low[j]:
				lean[j] = -abs(e.lean[j])
			case other.box.High[j]:
				lean[j] = abs(e.lean[j])
			default:
				lean = nil
			}
			if lean == nil || other.box.Width(j) < e.box.Width(j)/2 {
				lean = nil
				break
			}
		}
		if lean != nil && len(c.split) == len(lean) {
			other.lean, other.need, changes[other] = lean, e.need, c
		}
	}
}

// gradeLayers grades the stiff elements towards the edges of the domain that they
// touch, and says whether there were any. Until a layer there is nearly resolved,
// nothing in the solution shows where it is.
func (s *slab) gradeLayers() bool {
	changes := map[*element]change{}
	for _, e := range s.elements {
		for j, coordinate := range s.Coordinates {
			if s.Parts > 0 || !s.nearEdge(e, j, 0) || s.isSmallest(e, j) ||
				!e.strengths.isStiff(j, e.box.Width(j)/s.box.Width(j), s.orders) {
				continue
			}
			low := e.box.Low[j] == coordinate.Low && !s.isInflow(e, j, coordinate.Low, 1)
			high := e.box.High[j] == coordinate.High && !s.isInflow(e, j, coordinate.High, -1)
			if !low && !high {
				continue
			}
			changes[e], e.need = change{e.degrees, []int{j}}, need{excess: 1000, rate: 1, axes: e.need.axes}
			if e.lean = slices.Clone(e.lean); low != high {
				if e.lean[j] = 5; low {
					e.lean[j] = -5
				}
			}
			break
		}
	}
	s.apply(changes, false)
	return len(changes) > 0
}

// enrich raises every degree, and says whether it could.
func (s *slab) enrich() bool {
	changes := map[*element]change{}
	for _, e := range s.elements {
		degrees := slices.Clone(e.degrees)
		for j := range degrees {
			degrees[j] = min(highestDegree, degrees[j]+shell)
		}
		if s.Degree == nil && countTerms(degrees) < 2*s.mostTerms(e) && !slices.Equal(degrees, e.degrees) {
			changes[e] = change{degrees: degrees}
		}
	}
	s.apply(changes, false)
	return len(changes) > 0
}
