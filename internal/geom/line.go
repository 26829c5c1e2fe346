package geom

import "math"

// intervals returns the parts of the line through u that are in the shape.
func (s *sweep) intervals(u vec) []span {
	st, slot := &s.stages[0], s.order[0]
	st.cuts, st.spans = st.cuts[:0], st.spans[:0]
	for i := range s.walls {
		if s.walls[i].seam {
			continue
		}
		s.roots = s.walls[i].crossings(s.roots[:0], u, slot)
		for _, t := range s.roots {
			if math.Abs(t) < 1 {
				st.addCut(cut{t, i, 1 << (i % 64)})
			}
		}
	}
	st.cuts = append(st.cuts, cut{at: 1, wall: -1})
	from, open := cut{at: -1, wall: -1}, false
	for _, to := range st.cuts {
		u[slot] = (from.at + to.at) / 2
		thin := false // an interval of round-off is neither a part nor a gap
		for i := range s.walls {
			value := s.walls[i].value(&u)
			s.negative[i] = allCases(value < 0)
			thin = thin || (i == from.wall || i == to.wall) && math.Abs(value) <= s.walls[i].slack
		}
		switch {
		case thin:
		case s.formula.eval(s.negative) == 0:
			open = false
		case open:
			last := &st.spans[len(st.spans)-1]
			last.high, last.ends = to.at, last.ends|to.mask
		default:
			st.spans, open = append(st.spans, span{low: from.at, high: to.at, ends: from.mask | to.mask}), true
		}
		from = to
	}
	return st.spans
}

// pierce returns the points at which the line through u meets the shape's boundary on the target.
func (s *sweep) pierce(u vec) []span {
	st, slot, target := &s.stages[0], s.order[0], &s.walls[s.target]
	st.spans = st.spans[:0]
	s.roots = target.crossings(s.roots[:0], u, slot)
	for _, t := range s.roots {
		u[slot] = t
		_, gradient := target.eval(u)
		// A curve that touches a side of the box may overstep it by round-off. A lone point may not be on it.
		margin := target.slack / math.Abs(gradient[slot])
		if s.top() == 0 {
			margin = -margin
		}
		if !(math.Abs(t) <= 1+margin) || math.Abs(gradient[slot]) <= target.slack {
			continue
		}
		point := span{low: t, high: t, ends: 1 << (s.target % 64)}
		sides, grazed, mine := s.sides(u, gradient)
		if sides == 0b00 || sides == 0b11 || !mine {
			if grazed { // further along, the target may own the boundary, so the span is not empty
				st.spans = append(st.spans, point)
			}
			continue
		}
		for j := range s.axes {
			gradient[j] /= s.half[j]
		}
		point.area = gradient.norm() / math.Abs(gradient[slot]) / s.half[slot]
		if (sides == 0b10) != target.flipped {
			point.area = -point.area
		}
		st.spans = append(st.spans, point)
	}
	return st.spans
}

// sides returns whether the shape is on the target's negative side (bit 0) and positive side (bit 1) at a point of it.
// Walls that run together there to round-off, as near a cusp, share the point, and the first of them owns it.
// The point is grazed if one of them nearly does so.
func (s *sweep) sides(u, gradient vec) (sides uint64, grazed, mine bool) {
	mine = true
	for i := range s.walls {
		w := &s.walls[i]
		if i == s.target {
			s.negative[i] = 0b01
			continue
		}
		value, other := w.eval(u)
		s.negative[i] = allCases(value < 0)
		ratio := other.dot(gradient) / gradient.dot(gradient)
		slack := w.slack + math.Abs(ratio)*s.walls[s.target].slack
		if w.seam || math.Abs(value) > 1e6*slack || other.plus(-ratio, gradient).norm() >= 1e-3*other.norm() {
			continue
		}
		grazed = true
		if math.Abs(value) <= slack {
			s.negative[i], mine = 0b01^allCases(ratio < 0), mine && s.target < i
		}
	}
	return s.formula.eval(s.negative) & 0b11, grazed, mine
}
