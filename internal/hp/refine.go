package hp

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// A new element of low degree can pollute more than its parent did, so that refinement raises the error. Two rules prevent that.
// Its degree is at least supple, below which the coarse space of an elastic body has motions that cost no energy. And the
// part of the present solution that it cannot hold is at most keptShare of its parent's allowed error.
const supple, keptShare = 4, 0.25

// Choose returns a change for each element, given the pieces that they are.
func Choose(s State, e Error, needs []Need, pieces []Piece, strategy Strategy) []Change {
	top := slices.Clone(s.X)
	s.Truncate(top)
	kernel.Sub(top, s.X, top)
	marked := cloud.Where(needs, func(need Need) bool { return !need.IsMet() })
	candidates, changes := make([]Candidate, len(marked)), make([]Change, len(needs))
	s.Each(len(marked), func(arena *jet.Arena, k int) {
		i := marked[k]
		candidates[k] = Candidate{Piece: pieces[i], Indicator: e.Indicators[i], Need: needs[i]}
		examiner{s, arena, i, e.Yardsticks}.examine(&candidates[k], top, strategy.Active)
	})
	shareVertices(candidates)
	s.Each(len(marked), func(arena *jet.Arena, k int) {
		c, x := candidates[k], examiner{s, arena, marked[k], e.Yardsticks}
		least, level := strategy.Least, c.Need.Level
		if c.Indicator.Polluting > 0 && len(s.Coordinates) > 1 { // on a line, a low degree does no harm beyond its element
			least, level = max(least, min(c.Degree, supple)), min(level, keptShare*c.Indicator.Local*math.Sqrt(c.Need.Polluting))
		}
		c.Narrowest = x.narrowest(c.leaning())
		c.Keep = func(box geom.Box) int { return max(least, x.degreeToKeep(box, level)) }
		changes[marked[k]] = c.Decide(strategy)
	})
	return changes
}

// shareVertices makes a vertex that is singular to one candidate so to all that have it. The highest modes show
// it in only some, and the rest would gain degrees in vain: the modes of an L-shaped membrane took twice as long.
func shareVertices(candidates []Candidate) {
	for _, finder := range cloud.Filter(candidates, Candidate.hasSingularVertex) {
		vertex, lambda := finder.leaning().Low, finder.exponent()
		for k := range candidates {
			if c := &candidates[k]; c.leanTo(vertex) {
				c.AtFeature, c.Lambda = true, min(lambda, cmp.Or(c.Lambda, lambda))
			}
		}
	}
}

func (c Candidate) hasSingularVertex() bool {
	return c.AtFeature && !slices.Contains(c.Sides, 0) && c.exponent() < singularAtFeature
}

// leaning returns the side, edge or corner of a candidate's box at which its highest modes gather.
func (c Candidate) leaning() geom.Box {
	box := c.Box
	for axis, side := range c.Sides {
		if side != 0 {
			box = box.Slice(axis, [2]float64{box.Low[axis], box.High[axis]}[int(side+1)/2])
		}
	}
	return box
}

// leanTo sets a candidate's sides to those of a point, whatever its highest modes show. It reports whether that is one of its corners.
func (c *Candidate) leanTo(point []float64) bool {
	for axis, at := range point {
		if at != c.Box.Low[axis] && at != c.Box.High[axis] || len(c.Axes) < len(point) {
			return false
		}
	}
	c.Sides, c.Active = make([]float64, len(point)), len(point)
	for axis, middle := range c.Box.Centre() {
		c.Sides[axis] = math.Copysign(1, point[axis]-middle)
	}
	return true
}

// An examiner looks at the solution on one element.
type examiner struct {
	State
	*jet.Arena
	index      int
	yardsticks []float64
}

const (
	// Lean is how far from an element's middle, in half widths, the highest modes must gather to lean to one end.
	Lean = 0.35
	// Concentrated is how far they must to leave no doubt. Without that test, a bracket took 2.5 times as long.
	Concentrated = 0.6
)

// examine completes a candidate, given the part of the solution that is in the highest modes.
func (x examiner) examine(c *Candidate, top []float64, active float64) {
	element, _ := x.Element(x.index)
	c.Box, c.Cut, c.Pinned, c.Layer = element.Box, element.Cut, x.Pinned(x.index), x.Layer(x.Arena, x.index, x.X)
	x.locate(c, top, active)
	if point := x.LoadIn(x.index); point != nil && x.Weak.Kinds[0] != problem.Bending && c.leanTo(point) {
		c.Concentrated, c.Indicator.Ratio = true, slowest
	}
	c.Halved, c.AtFeature = x.halved(c.Axes), x.isFeature(c.leaning())
	// In a long element the highest modes may gather along a side, and layers towards that would be needles.
	for _, w := range x.Wedges {
		if w.Flats() == len(w.Low) && c.exponent() < singularAtFeature && c.leaning().Meets(w.Box) && c.leanTo(w.Low) {
			c.AtFeature, c.Lambda = true, w.Lambda
		}
	}
	if axis, at := mesh.AlongFeature(c.Box, x.Features); axis >= 0 {
		low, high := c.Box.Halves(axis, at)
		c.Feature = []geom.Box{low, high}
	}
}

// narrowest returns the least width of a plate's elements at a place. The round-off in one's matrix acts as a spring
// to the ground, whose energy goes as the square of the deflection over the width.
func (x examiner) narrowest(leaning geom.Box) float64 {
	// With this share of the span, at the full deflection, the factors keep about three digits.
	const share = 1e-3
	if x.Weak.Kinds[0] != problem.Bending || len(x.Coordinates) == 1 {
		return 0
	}
	at := geom.Rule{Points: linalg.View(1, len(x.Coordinates), leaning.Centre())}
	deflection := x.Arguments(x.Arena, x.index, x.X, nil, []problem.Slot{{Orders: make([]int, len(x.Coordinates))}}, at).Slots.Data[0]
	return share * math.Sqrt(x.Measure()) * min(1, math.Abs(deflection)/x.yardsticks[0])
}

// locate sets a candidate's axes and sides, from the part of the solution that is in the highest modes.
func (x examiner) locate(c *Candidate, top []float64, active float64) {
	element, basis := x.Element(x.index)
	rule, box, dim := x.Rule(x.index), element.Box, len(basis.Box.Low)
	table, n := basis.At(x.Arena, rule), len(rule.Weights)
	energies, centroids := make([]float64, dim), make([]float64, dim)
	slope, values, position := x.Floats(basis.Size()), x.Floats(n), x.Floats(n)
	for field := range x.Fields {
		for axis := range dim {
			basis.Differentiate(slope, x.BoxCoefficients(x.index, field, top), x.Floats(len(slope)), axis)
			kernel.Affine(slope, slope, box.Width(axis)/x.yardsticks[field], 0)
			table.Evaluate(x.Arena, linalg.View(n, 1, values), linalg.View(len(slope), 1, slope))
			kernel.Mul(values, values, values)
			kernel.Mul(values, values, rule.Weights)
			kernel.Affine(position, rule.Points.Col(axis), 1, -box.Low[axis])
			kernel.Affine(position, position, 2/box.Width(axis), -1)
			energies[axis], centroids[axis] = energies[axis]+kernel.Sum(values), centroids[axis]+kernel.Dot(values, position)
		}
	}
	c.Axes, c.Sides = cloud.Filter(cloud.Count(dim), func(axis int) bool { return CanSplit(box, axis, 0.5) }), make([]float64, dim)
	slices.SortStableFunc(c.Axes, func(a, b int) int { return cmp.Compare(energies[b], energies[a]) })
	for _, axis := range c.Axes {
		if energies[axis] < active*slices.Max(energies) {
			break
		}
		if c.Active++; math.Abs(centroids[axis]) > Lean*energies[axis] {
			c.Sides[axis], c.Concentrated = math.Copysign(1, centroids[axis]), c.Concentrated || math.Abs(centroids[axis]) > Concentrated*energies[axis]
		}
	}
}

// halved returns by what factor the highest modes shrink if the first one, two or three of some axes are halved.
// A polynomial's leading coefficient halves with each degree that it has along them.
func (x examiner) halved(axes []int) (gains []float64) {
	_, basis := x.Element(x.index)
	terms, squares := space.Terms(len(x.Coordinates), basis.Degree), make([]float64, len(axes)+1)
	for field, block := range x.Blocks(x.index)[:len(x.Fields)] {
		for k, c := range block.Top(x.X) {
			part := c * c / x.yardsticks[field] / x.yardsticks[field]
			squares[0] += part
			for count, axis := range axes {
				part = math.Ldexp(part, -2*terms[block.Coarse+k][axis])
				squares[count+1] += part
			}
		}
	}
	for count, part := range squares[1:] {
		if gains = append(gains, math.Sqrt(part/squares[0])); !(gains[count] > 0) { // no modes show the way
			gains[count] = math.Pow(0.5, float64(basis.Degree*(count+1))/float64(len(axes)))
		}
	}
	return gains
}

// isFeature says whether a side, edge or corner of an element lies at an edge or a vertex of the domain or its data.
func (x examiner) isFeature(box geom.Box) bool {
	limits := 0
	for axis, at := range box.Low {
		if box.Width(axis) == 0 && (at == x.Mesh.Box.Low[axis] || at == x.Mesh.Box.High[axis]) {
			limits++
		}
	}
	isEnd := limits == len(box.Low) && x.Time == nil // in time, a front only passes it
	return limits > 1 || isEnd || box.Flats() > 0 && slices.ContainsFunc(x.Features, func(f geom.Box) bool { return f.Flats() > 1 && f.Meets(box) })
}

// degreeToKeep returns the least degree that holds the solution on a part of the element, to within a level of local error.
func (x examiner) degreeToKeep(box geom.Box, level float64) int {
	defer x.Release(x.Mark())
	_, whole := x.Element(x.index)
	part, dim, fields := space.New(box, whole.Degree), len(box.Low), len(x.Fields)
	rule := geom.Tensor(box, slices.Repeat([]int{whole.Degree + 1}, dim))
	coefficients, values := space.Matrix(x.Arena, part.Size(), fields), space.Matrix(x.Arena, len(rule.Weights), fields)
	for field := range fields {
		kernel.Affine(coefficients.Col(field), x.BoxCoefficients(x.index, field, x.X), localMargin/x.yardsticks[field], 0)
	}
	whole.At(x.Arena, rule).Evaluate(x.Arena, values, coefficients)
	values.ScaleRows(rule.Weights)
	coefficients.Zero()
	part.At(x.Arena, rule).Integrate(x.Arena, coefficients, values)
	for degree := whole.Degree; degree > 0; degree-- {
		for field := range fields {
			if kernel.SumSquares(coefficients.Col(field)[space.Size(dim, degree-1):]) > level*level*x.Measure() {
				return degree
			}
		}
	}
	return 0
}

// Raise returns the changes that add some degrees to every element, up to a limit.
func Raise(pieces []Piece, by, most int) []Change {
	changes := make([]Change, len(pieces))
	for i, piece := range pieces {
		if piece.Degree < most {
			piece.Degree, piece.Predicted = min(piece.Degree+by, most), 0
			changes[i] = Change{piece}
		}
	}
	return changes
}

// Apply changes the mesh, and returns the pieces that its elements now are, given those that they were.
func Apply(m *mesh.Mesh, pool *parallel.Pool, before []Piece, changes []Change) []Piece {
	pieces := map[*mesh.Element]Piece{}
	for i, e := range m.Elements {
		switch change := changes[i]; len(change) {
		case 0:
			before[i].Predicted = 0
			pieces[e] = before[i]
		case 1:
			pieces[e] = change[0]
		default:
			boxes := make([]geom.Box, len(change))
			for k, piece := range change {
				boxes[k] = piece.Box
			}
			for _, part := range m.Replace(e, boxes...) {
				pieces[part] = change[part.Origin]
			}
		}
	}
	m.Update(pool)
	after := make([]Piece, len(m.Elements))
	for i, e := range m.Elements {
		after[i] = pieces[e]
	}
	return after
}
