package solve

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/problem"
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

// assess sets each element's need, so that meeting all would cut the residual by the given factor.
//
// It looks at what each shell of terms does for the rows, beyond what lower terms
// could do in its place. Unlike the coefficients, that is sound in a cut element;
// unlike the residual, it does not spread to the neighbours.
func (s *slab) assess(d descent, cut float64) {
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
	allowed := fillLevel(parts, cut)
	for i, e := range s.elements {
		e.need.excess = parts[i] / allowed
	}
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
func (s *slab) mostTerms() float64 {
	dim := len(s.Coordinates)
	if s.Parts > 0 {
		return 6500 / float64(len(s.Fields))
	}
	terms := []float64{34, 240, 800, 1500, 6500}[min(dim, 5)-1]
	if dim > 1 {
		terms /= math.Pow(float64(len(s.Fields)), 0.4)
	}
	if len(s.elements) == 1 && dim > 1 && dim <= mostGridAxes && s.clock < 0 {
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
		if part < 0.3 && (part*n.excess < 1 || part < 0.03) || e.degrees[j] == 0 {
			continue
		}
		more := shell * math.Log(1.5*max(1.3, part*n.excess)) / -math.Log(min(n.rate, 0.9))
		wanted[j] += int(min(1000, math.Ceil(more)))
		raised[j] = min(wanted[j], e.degrees[j]+max(2, min(e.degrees[j]*4/(2+dim), 24/dim)), highestDegree)
		if part >= 0.3 {
			axes = append(axes, j)
		}
	}
	// Come back to the limit, the axis that was raised most first.
	for countTerms(raised) > s.mostTerms() && !slices.Equal(raised, e.degrees) {
		most := 0
		for j := range raised {
			if raised[j]-e.degrees[j] > raised[most]-e.degrees[most] {
				most = j
			}
		}
		raised[most]--
	}
	gained := slices.Equal(raised, wanted) || countTerms(raised) > 1.25*countTerms(e.degrees)
	hopeless := n.rate > 0.35 && !n.unresolved && countTerms(wanted) > 1.5*s.mostTerms() && countTerms(e.degrees) > s.mostTerms()/8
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
	for _, j := range axes {
		if !n.unresolved && !e.cut && countTerms(e.degrees) > s.mostTerms()/2 {
			lowered[j] = max(s.firstDegrees[j], lowered[j]*7/8)
		}
	}
	return change{lowered, axes}
}

// isSmallest says whether float64 can hardly tell the halves of an element apart.
func (s *slab) isSmallest(e *element, axis int) bool {
	return e.box.Width(axis) < max(1e-14*s.box.Width(axis), 3e4*ulp(math.Abs(e.box.Low[axis])+math.Abs(e.box.High[axis])))
}

// changes plans for the elements that need it most.
func (s *slab) changes() map[*element]change {
	worst := 0.0
	for _, e := range s.elements {
		worst = max(worst, e.need.excess)
	}
	changes := map[*element]change{}
	for _, e := range s.elements {
		if e.need.excess > max(1, worst/1000) || e.need.excess == worst {
			if c := s.plan(e); len(c.split) > 0 || !slices.Equal(c.degrees, e.degrees) {
				changes[e] = c
			}
		}
	}
	return changes
}

// apply replaces the elements that change.
func (s *slab) apply(changes map[*element]change) {
	results := make([][]*element, len(s.elements))
	s.run.Pool.For(len(s.elements), func(i int) {
		e := s.elements[i]
		c, changed := changes[e]
		if !changed {
			results[i] = []*element{e}
			return
		}
		// An element that is split again and again towards one place is graded there at once.
		depth := 0
		for _, j := range c.split {
			depth = max(depth, min(4, abs(e.lean[j])-2))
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
		at, _ := s.feature(e, j)
		var halves []piece
		for _, whole := range boxes {
			low, high := piece{whole.box.Clone(), slices.Clone(whole.lean)}, piece{whole.box.Clone(), slices.Clone(whole.lean)}
			low.box.High[j], low.lean[j] = at, min(0, whole.lean[j])-1
			high.box.Low[j], high.lean[j] = at, max(0, whole.lean[j])+1
			halves = append(halves, low, high)
		}
		boxes = halves
	}
	for _, p := range boxes {
		child := s.newElement(p.box, e.material, c.degrees)
		if child == nil {
			continue
		}
		child.lean = p.lean
		leading := slices.DeleteFunc(slices.Clone(c.split), func(j int) bool { return abs(e.lean[j]) < 3 })
		strays := func(j int) bool { return p.lean[j]*e.lean[j] < 0 || s.isSmallest(child, j) }
		if depth > 0 && len(leading) == len(c.split) && !slices.ContainsFunc(leading, strays) {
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
			if s.Parts > 0 || coordinate.Role != problem.Space || coordinate.Periodic || !low && !high || s.isSmallest(e, j) ||
				!e.strengths.isStiff(j, e.box.Width(j)/s.box.Width(j), s.orders) {
				continue
			}
			changes[e] = change{e.degrees, []int{j}}
			if e.lean = slices.Clone(e.lean); low != high {
				if e.lean[j] = 5; low {
					e.lean[j] = -5
				}
			}
			break
		}
	}
	s.apply(changes)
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
		if s.Degree == nil && countTerms(degrees) < 2*s.mostTerms() && !slices.Equal(degrees, e.degrees) {
			changes[e] = change{degrees: degrees}
		}
	}
	s.apply(changes)
	return len(changes) > 0
}
