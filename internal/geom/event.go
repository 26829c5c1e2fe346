package geom

import (
	"math"
	"slices"
)

// An event is a point at which sections across a slot change in kind:
// a vertex, or a point where a surface or an edge turns back.
type event struct {
	at    vec
	walls group
}

// A group is up to three walls.
type group struct {
	count   int
	members [maxSlots]int
}

func (g group) with(wall int) group {
	g.members[g.count] = wall
	g.count++
	return g
}

// mask returns a bit for each wall. Walls may share a bit, which costs only a few points.
func (g group) mask() (mask uint64) {
	for _, wall := range g.members[:g.count] {
		mask |= 1 << (wall % 64)
	}
	return mask
}

// A space is the point, line, plane or whole frame through a point along orthonormal directions.
type space struct {
	at    vec
	dim   int
	basis [maxSlots]vec
}

// cut returns the part of the space where a linear function, which has the given value at a point, is zero.
func (s *space) cut(point vec, value float64, slope vec) (part space, ok bool) {
	var within, normal vec
	for j := range s.dim {
		within[j] = slope.dot(s.basis[j])
		normal = normal.plus(within[j], s.basis[j])
	}
	square := within.dot(within)
	if square <= 1e-28*slope.dot(slope) {
		return part, false
	}
	part = space{at: s.at.plus(-(value+slope.dot(s.at.minus(point)))/square, normal), dim: s.dim - 1}
	switch s.dim {
	case 2:
		part.basis[0] = s.basis[1].times(within[0]).plus(-within[1], s.basis[0]).unit()
	case 3:
		least := 0
		for slot := range normal {
			if math.Abs(normal[slot]) < math.Abs(normal[least]) {
				least = slot
			}
		}
		part.basis[0] = normal.cross(unitVec(least)).unit()
		part.basis[1] = normal.cross(part.basis[0]).unit()
	}
	return part, true
}

// level returns the directions within the space along which a slot is constant. If it is
// constant all over, any will do: the points where a curve turns then show that the curve is there.
func (s *space) level(slot int) space {
	if part, ok := s.cut(s.at, 0, unitVec(slot)); ok {
		return part
	}
	return space{at: s.at, dim: s.dim - 1, basis: s.basis}
}

// findEvents lists the events of a stage in the section through u.
func (s *sweep) findEvents(level int, u vec) {
	st := &s.stages[level]
	st.events, st.branches = st.events[:0], st.branches[:0]
	whole := space{at: u, dim: level + 1}
	for j, slot := range s.order[:level+1] {
		whole.at[slot], whole.basis[j] = 0, unitVec(slot)
	}
	search := search{s, st, s.order[:level], s.order[level]}
	if s.target >= 0 && !s.walls[s.target].curved {
		search.meetPlane(&whole, group{}, s.target, 0)
	} else {
		search.meetPlanes(&whole, group{}, 0)
	}
}

// A search goes through the sets of walls and sides of the box that can meet in a section.
type search struct {
	*sweep
	stage *stage
	inner []int // the slots that are swept before this one
	slot  int
}

// meetPlanes finds the events in a space, and in its cuts by the planes from first on.
// Planes are numbered as the walls, and then two sides for each inner slot.
func (s *search) meetPlanes(in *space, walls group, first int) {
	if in.dim == 0 {
		if walls.count > 0 && (s.target < 0 || walls.members[0] == s.target) {
			s.record(in.at, walls)
		}
		return
	}
	if s.target >= 0 && s.walls[s.target].curved {
		s.meetCurved(in, walls, group{}.with(s.target), 0)
	} else {
		for k, i := range s.curved {
			s.meetCurved(in, walls, group{}.with(i), k+1)
		}
	}
	if in.dim == 1 && s.target >= 0 && s.walls[s.target].curved {
		return
	}
	for i := first; i < len(s.walls); i++ {
		if !s.walls[i].curved && i != s.target {
			s.meetPlane(in, walls, i, i+1)
		}
	}
	for side := max(0, first-len(s.walls)); side < 2*len(s.inner); side++ {
		if part, ok := in.cut(vec{}, float64(side%2*2-1), unitVec(s.inner[side/2])); ok {
			s.meetPlanes(&part, walls, len(s.walls)+side/2*2+2)
		}
	}
}

func (s *search) meetPlane(in *space, walls group, i, next int) {
	w := &s.walls[i]
	if part, ok := in.cut(w.origin, w.constant, w.slope); ok {
		s.meetPlanes(&part, walls.with(i), next)
	}
}

// meetCurved finds the events of some curved walls in a space, and with those from first on as well.
func (s *search) meetCurved(in *space, planes, curved group, first int) {
	walls := planes
	for _, i := range curved.members[:curved.count] {
		walls = walls.with(i)
	}
	s.solve(*in, walls, curved)
	for k := first; k < len(s.curved) && curved.count < in.dim; k++ {
		if s.curved[k] != s.target {
			s.meetCurved(in, planes, curved.with(s.curved[k]), k+1)
		}
	}
}

// solve records the points of a space where curved walls meet or, if they meet in more, turn back.
func (s *search) solve(in space, walls, curved group) {
	// Two quadrics that curve alike, as balls do, meet where one of them meets a plane.
	first, rest := &s.walls[curved.members[0]], group{}.with(curved.members[0])
	for _, i := range curved.members[1:curved.count] {
		ratio, alike := first.curvesLike(&s.walls[i])
		if !alike {
			rest = rest.with(i)
			continue
		}
		value, slope := s.walls[i].eval(first.origin)
		var ok bool
		if in, ok = in.cut(first.origin, first.constant-ratio*value, first.slope.plus(-ratio, slope)); !ok {
			return
		}
	}
	found := func(at vec, turning bool) {
		if turning {
			s.stage.branches = append(s.stage.branches, branch{at[s.slot], walls.mask()})
		}
		s.record(at, walls)
	}
	// Where an edge turns back, sections grow like a square root. Where a surface does, they grow smoothly.
	turning := in.dim == rest.count+1
	if rest.count > 1 || first.series != nil && in.dim > 1 {
		for _, at := range s.newton(&in, rest) {
			found(at, turning)
		}
		return
	}
	if in.dim > 1 {
		level := in.level(s.slot)
		for _, direction := range level.basis[:level.dim] {
			var ok bool
			if in, ok = in.cut(first.origin, first.slope.dot(direction), first.bend(direction).times(2)); !ok {
				return
			}
		}
	}
	s.roots = first.roots(s.roots[:0], in.at, in.basis[0])
	for _, t := range s.roots {
		found(in.at.plus(t, in.basis[0]), turning)
	}
}

// curvesLike reports whether two walls are quadrics whose square terms are in some ratio.
func (w *wall) curvesLike(other *wall) (ratio float64, alike bool) {
	if w.series != nil || other.series != nil {
		return 0, false
	}
	var mixed, square float64
	for slot, row := range other.square {
		mixed, square = mixed+row.dot(w.square[slot]), square+row.dot(row)
	}
	ratio = mixed / square
	for slot, row := range other.square {
		if w.square[slot].plus(-ratio, row).norm() > 1e-13*w.curvature() {
			return 0, false
		}
	}
	return ratio, true
}

// record keeps an event if it is in the box, and each of its walls may bound the shape there.
func (s *search) record(at vec, walls group) {
	for slot, u := range at {
		if !(math.Abs(u) <= 1+1e-9+s.grain[slot]) {
			return
		}
	}
	column := walls.count
	for i := range s.walls {
		w := &s.walls[i]
		if k := slices.Index(walls.members[:walls.count], i); k >= 0 {
			s.negative[i] = truthColumns[k]
		} else if value := w.value(&at); math.Abs(value) > 16*w.slack {
			s.negative[i] = allCases(value < 0)
		} else {
			s.negative[i] = truthColumns[column%len(truthColumns)]
			column++
		}
	}
	table := s.formula.eval(s.negative)
	for k := range walls.count {
		if column <= len(truthColumns) && !depends(table, k) {
			return
		}
	}
	s.stage.events = append(s.stage.events, event{at, walls})
}
