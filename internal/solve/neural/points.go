package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// A sampler draws random rules over the domain and its places.
type sampler struct {
	coordinates []problem.Coordinate
	box         geom.Box
	shape       *geom.Shape
	source      *rand.PCG
	random      *rand.Rand
}

func newSampler(p *problem.Problem, seed uint64) sampler {
	s := sampler{coordinates: p.Coordinates, shape: p.Materials[0], source: rand.NewPCG(seed, 0)}
	s.random = rand.New(s.source)
	for _, c := range p.Coordinates {
		s.box.Low, s.box.High = append(s.box.Low, c.Low), append(s.box.High, c.High)
	}
	return s
}

// inside returns about n points of the domain.
func (s sampler) inside(n int) geom.Rule { return s.cover(s.box, n) }

// cover returns about n points of the shape's part of a box, which may be flat.
func (s sampler) cover(box geom.Box, n int) geom.Rule {
	rule := s.scatter(box, n)
	if s.shape == nil {
		return rule
	}
	const leastShare = 0.05
	share := float64(len(s.within(rule, box).Weights)) / float64(len(rule.Weights))
	if share < leastShare {
		return s.shape.Volume(box, gridFor(box, n, 0))
	}
	return s.within(s.scatter(box, int(float64(n)/share)), box)
}

// scatter returns a Latin hypercube of n points, or one if the box is a point.
func (s sampler) scatter(box geom.Box, n int) geom.Rule {
	if slices.Equal(box.Low, box.High) {
		n = 1
	}
	points, measure := linalg.New(n, len(box.Low)), 1.0
	for j, low := range box.Low {
		column := points.Col(j)
		for i, stratum := range s.random.Perm(n) {
			column[i] = low + box.Width(j)*(float64(stratum)+s.random.Float64())/float64(n)
		}
		if box.Width(j) > 0 {
			measure *= box.Width(j)
		}
	}
	return geom.Rule{Points: points, Weights: slices.Repeat([]float64{measure / float64(n)}, n)}
}

// within keeps the points that are in the shape. On a flat box, which may lie in
// the shape's surface, it is enough that one side is.
func (s sampler) within(rule geom.Rule, box geom.Box) geom.Rule {
	var sides [2][]bool
	for side, nudge := range []float64{-1e-9, 1e-9} {
		moved := rule.Points.Clone()
		for j, at := range box.Low {
			if margin := math.Abs(nudge) * s.box.Width(j); box.Width(j) == 0 {
				near := min(max(at+nudge*s.box.Width(j), s.box.Low[j]+margin), s.box.High[j]-margin)
				kernel.Affine(moved.Col(j), moved.Col(j), 0, near)
			}
		}
		sides[side] = s.shape.Contains(moved)
	}
	var rows []int
	for i := range rule.Weights {
		if sides[0][i] || sides[1][i] {
			rows = append(rows, i)
		}
	}
	return rule.Pick(rows)
}

// gridFor returns the counts that put about n points on a set with so many
// dimensions fewer than a box.
func gridFor(box geom.Box, n, fewer int) []int {
	dimensions := -fewer
	for j := range box.Low {
		if box.Width(j) > 0 {
			dimensions++
		}
	}
	const most = 200
	count := int(math.Pow(float64(n), 1/float64(max(1, dimensions))))
	return slices.Repeat([]int{min(max(count, 2), most)}, len(box.Low))
}

// at returns a rule for a place, with about n points on each of its faces.
func (s sampler) at(place *problem.Place, n int) geom.Rule {
	box := s.box.Clone()
	for j, v := range place.At {
		box.Low[j], box.High[j] = v, v
	}
	var rule geom.Rule
	if place.OnBoundary {
		rule = s.boundary(box, n)
	} else {
		rule = s.cover(box, n) // the normal of a side is already in the residual
	}
	return rule.Pick(place.Select(new(jet.Arena), rule.Points))
}

// boundary returns a rule for the part of the spatial boundary that lies in a box.
func (s sampler) boundary(box geom.Box, n int) geom.Rule {
	var faces []geom.Rule
	for j, c := range s.coordinates {
		for side, end := range []float64{c.Low, c.High} {
			if c.Role == problem.Space && !c.Periodic && box.Low[j] <= end && end <= box.High[j] {
				face := s.cover(box.Slice(j, end), n)
				face.Normals = linalg.New(len(face.Weights), len(box.Low))
				kernel.Affine(face.Normals.Col(j), face.Normals.Col(j), 0, float64(2*side-1))
				faces = append(faces, face)
			}
		}
	}
	if s.shape != nil {
		faces = append(faces, s.shape.Surface(box, gridFor(box, n, 1)))
	}
	return join(faces, len(box.Low))
}

func join(faces []geom.Rule, dim int) (all geom.Rule) {
	for _, face := range faces {
		all.Weights = append(all.Weights, face.Weights...)
	}
	all.Points, all.Normals = linalg.New(len(all.Weights), dim), linalg.New(len(all.Weights), dim)
	lo := 0
	for _, face := range faces {
		if hi := lo + len(face.Weights); hi > lo {
			all.Points.Slice(lo, hi, 0, dim).CopyFrom(face.Points)
			all.Normals.Slice(lo, hi, 0, dim).CopyFrom(face.Normals)
			lo = hi
		}
	}
	return all
}

// choose draws at most n of a rule's points, each with a chance in proportion to
// its weight times its interest. Their new weights keep integrals unbiased.
func (s sampler) choose(weights, interest []float64, n int) (rows []int, chosen []float64) {
	spacing := kernel.Dot(weights, interest) / float64(n)
	position := s.random.Float64()
	for i, w := range weights {
		chance := min(1, w*interest[i]/spacing)
		if position += chance; position >= 1 {
			position--
			rows, chosen = append(rows, i), append(chosen, w/chance)
		}
	}
	return rows, chosen
}
