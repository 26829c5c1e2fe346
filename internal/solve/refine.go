package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
)

// A need says how far an element is from resolving the solution.
type need struct {
	// excess is its part of the residual, over the part that it may have.
	excess float64
	// rate is the factor by which its last shell of terms is smaller than the one before.
	rate float64
	// unresolved says that the last shell is not even small beside the first terms.
	unresolved bool
	// axes holds each axis's part in the last shell, relative to the largest.
	axes []float64
}

const highestDegree = 60

// assess sets each element's need, so that meeting all would cut the residual by a
// factor. That is given as a function of the residual that the last terms foretell.
//
// It looks at what each shell of terms does for the rows, beyond what lower terms
// could do in its place. Unlike the coefficients, that is sound in a cut element;
// unlike the residual, it does not spread to the neighbours.
func (s *slab) assess(d descent, cut func(foretold float64) float64) {
	x := d.system.Vector()
	for i, e := range s.elements {
		copy(d.system.Block(x, i), e.c)
	}
	effects, fields := d.system.Times(x), len(s.Fields)
	parts := make([]float64, len(s.elements))
	for i, e := range s.elements {
		effect := d.system.Block(effects, i)
		size := func(from, to int) float64 {
			return math.Sqrt(kernel.Dot(effect[from*fields:to*fields], effect[from*fields:]))
		}
		last, before := size(e.coarse, len(e.terms)), size(e.coarser, e.coarse)
		e.need = need{rate: min(1, max(0.01, last/(before+1e-300))), axes: make([]float64, len(e.degrees))}
		e.need.unresolved = last > 0.2*size(1, len(e.terms))
		for t := e.coarse; t < len(e.terms); t++ {
			squares := kernel.Dot(effect[t*fields:(t+1)*fields], effect[t*fields:])
			for j, power := range e.terms[t] {
				e.need.axes[j] += squares * math.Pow(float64(power)/float64(max(1, e.degrees[j])), 2)
			}
		}
		largest := slices.Max(e.need.axes)
		for j, squares := range e.need.axes {
			e.need.axes[j] = math.Sqrt((squares + 1e-300) / (largest + 1e-300))
		}
		parts[i] = last*e.need.rate + 1e-300
	}
	allowed := fillLevel(parts, cut(math.Sqrt(kernel.Dot(parts, parts))))
	for i, e := range s.elements {
		e.need.excess = parts[i] / allowed
	}
	s.confirmLeans()
}

// confirmLeans keeps a new element's lean only if it took most of its parent's
// trouble, which is the mark of a singularity, and not of a wave.
func (s *slab) confirmLeans() {
	const dominance = 4
	families := map[*element][]*element{}
	for _, e := range s.elements {
		if e.parent != nil {
			families[e.parent], e.parent = append(families[e.parent], e), nil
		}
	}
	for _, family := range families {
		var doubtful []*int
		for _, e := range family {
			for j, lean := range e.lean {
				if abs(lean) > 2 && e.need.rate > 0.3 { // graded at once, so its rivals are near the singularity too
					continue
				}
				rivals := func(other *element) bool {
					return other.lean[j]*lean < 0 && dominance*other.need.excess > e.need.excess && other.need.rate > 0.7*e.need.rate
				}
				if slices.ContainsFunc(family, rivals) {
					doubtful = append(doubtful, &e.lean[j])
				}
			}
		}
		for _, lean := range doubtful {
			*lean = 0
		}
	}
}

// leaning returns for how many splits in a row the trouble has stayed on one side of all these axes.
func (e *element) leaning(axes []int) int {
	least := 0
	for k, j := range axes {
		if k == 0 || abs(e.lean[j]) < least {
			least = abs(e.lean[j])
		}
	}
	return least
}

// fillLevel returns the cap on the parts that cuts their norm by the given factor.
func fillLevel(parts []float64, cut float64) float64 {
	largest := slices.Max(parts)
	sorted := make([]float64, len(parts))
	kernel.Affine(sorted, parts, 1/largest, 0)
	slices.Sort(sorted)
	room := kernel.Dot(sorted, sorted) / (cut * cut)
	for i, part := range sorted {
		if left := float64(len(sorted) - i); part*part*left > room {
			return largest * math.Sqrt(room/left)
		}
		room -= part * part
	}
	return largest * math.Sqrt(1+room)
}

// A change is what to do with an element: new degrees, and the axes to split.
type change struct {
	degrees []int
	split   []int
}

// mostTerms returns the size past which splitting an element costs less than raising its degree.
func (s *slab) mostTerms(e *element) float64 {
	dim := len(s.Coordinates)
	if s.Parts > 0 {
		return 6500 / float64(len(s.Fields))
	}
	terms := []float64{34, 240, 800, 1500, 6500}[min(dim, 5)-1]
	if dim > 1 {
		terms /= math.Pow(float64(len(s.Fields)), 0.4)
	}
	if e.cut && dim == 3 {
		return terms / 2 // it takes several times the points
	}
	if len(s.elements) == 1 && !e.cut && dim > 1 && dim <= mostGridAxes && s.clock < 0 {
		terms *= 3 // a lone element has no joints to pay for
	}
	return terms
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
		axes = append(axes, j)
	}
	// Come back to the limit, the highest axis first, but leave every axis a fair degree.
	fair := 1
	for countTerms(slices.Repeat([]int{(fair + 1) * 4 / 3}, dim)) <= s.mostTerms(e) {
		fair++
	}
	for countTerms(raised) > s.mostTerms(e) {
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
	hopeless := n.rate > 0.3 && e.leaning(axes) > 0 && countTerms(wanted) > 1.5*s.mostTerms(e)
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
		case hopeless && e.leaning(axes) > 1 || e.degrees[j] > fair*5/3:
			lowered[j] = max(s.firstDegrees[j], lowered[j]*3/4)
		case !n.unresolved && e.degrees[j] > fair:
			lowered[j] = lowered[j] * 7 / 8
		}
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
	if top.leaning(s.plan(top).split) > 0 && top.need.rate > 0.3 {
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

// apply replaces the elements that change, and trims the others if asked.
func (s *slab) apply(changes map[*element]change, trim bool) {
	results := make([][]*element, len(s.elements))
	s.run.Pool.For(len(s.elements), func(i int) {
		e := s.elements[i]
		c, changed := changes[e]
		if !changed && trim {
			c.degrees = s.trimmed(e)
			changed = countTerms(c.degrees) < 0.8*countTerms(e.degrees)
		}
		if !changed {
			results[i] = []*element{e}
			return
		}
		// An element that is split again and again towards one place is graded there at once.
		depth := min(6, e.leaning(c.split)-1, int(math.Log2(e.need.excess)/2.5))
		if e.cut || e.need.rate < 0.3 {
			depth = 0
		}
		results[i] = s.divide(e, e, c, depth)
	})
	s.elements = slices.Concat(results...)
}

func abs(n int) int { return max(n, -n) }

// divide returns the pieces of e after a change, with the solution of source. The
// piece that lies the way e leans is divided again, depth times.
func (s *slab) divide(e, source *element, c change, depth int) (pieces []*element) {
	type piece struct {
		box  geom.Box
		lean []int
	}
	boxes := []piece{{e.box, e.lean}}
	for _, j := range c.split {
		at, found := s.feature(e, j)
		if !found && !e.cut && e.leaning(c.split) >= 2 && e.need.rate > 0.3 {
			at += math.Copysign(0.2, float64(e.lean[j])) * e.box.Width(j) // steeper grading needs fewer levels
		}
		var halves []piece
		for _, whole := range boxes {
			low, high := piece{whole.box.Clone(), slices.Clone(whole.lean)}, piece{whole.box.Clone(), slices.Clone(whole.lean)}
			low.box.High[j], low.lean[j] = at, min(0, whole.lean[j])-1
			high.box.Low[j], high.lean[j] = at, max(0, whole.lean[j])+1
			if found { // any trouble is at the feature
				low.lean[j], high.lean[j] = 1, -1
			}
			halves = append(halves, low, high)
		}
		boxes = halves
	}
	for _, p := range boxes {
		child := s.newElement(p.box, e.material, c.degrees)
		if child == nil {
			continue
		}
		child.lean, child.need = p.lean, e.need
		if len(c.split) > 0 {
			child.parent = source
		}
		strays := func(j int) bool { return p.lean[j]*e.lean[j] < 0 || s.isSmallest(child, j) }
		if depth > 0 && !slices.ContainsFunc(c.split, strays) {
			pieces = append(pieces, s.divide(child, source, c, depth-1)...)
			continue
		}
		s.inherit(child, source, -1)
		pieces = append(pieces, child)
	}
	return pieces
}

// feature returns the place of the problem's feature that crosses an element
// nearest to its middle, or the middle if there is none. The solution is smooth
// on either side, so that is the place to split.
func (s *slab) feature(e *element, axis int) (place float64, found bool) {
	middle, nearest := e.centre()[axis], 0.4999*e.box.Width(axis)
	place = middle
	for _, feature := range s.Features {
		if distance := math.Abs(feature.Low[axis] - middle); feature.Width(axis) == 0 && distance < nearest && touch(feature, e.box) {
			place, nearest, found = feature.Low[axis], distance, true
		}
	}
	return place, found
}

// gradeLayers grades the stiff elements towards the edges of the domain that they
// touch, and says whether there were any. Until a layer there is nearly resolved,
// nothing in the solution shows where it is.
func (s *slab) gradeLayers() bool {
	changes := map[*element]change{}
	for _, e := range s.elements {
		for j, coordinate := range s.Coordinates {
			low, high := e.box.Low[j] == coordinate.Low, e.box.High[j] == coordinate.High
			if s.Parts > 0 || !s.nearEdge(e, j, 0) || s.isSmallest(e, j) ||
				!e.strengths.isStiff(j, e.box.Width(j)/s.box.Width(j), s.orders) {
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
