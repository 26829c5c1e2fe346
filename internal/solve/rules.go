package solve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// A density says how many points cover a box: enough for a basis of these
// degrees, times a factor along each axis.
type density struct {
	degrees []int
	factor  float64
	// exact asks for a rule that integrates, where rows need only determine a polynomial.
	exact bool
}

// mostGridAxes is the most on which a grid of points is affordable.
const mostGridAxes = 4

func freeAxes(box geom.Box) (axes []int) {
	for j := range box.Low {
		if box.Width(j) > 0 {
			axes = append(axes, j)
		}
	}
	return axes
}

func (d density) counts(scale float64, extra int) []int {
	counts := make([]int, len(d.degrees))
	for j, degree := range d.degrees {
		counts[j] = int(d.factor * float64(int(scale*float64(degree))+extra))
	}
	return counts
}

// cover returns a rule for a material's part of a box, which may be a slice of the element's.
func (s *solver) cover(e *element, box geom.Box, d density) geom.Rule {
	free := freeAxes(box)
	switch {
	case len(d.degrees) > mostGridAxes && !d.exact:
		return s.strew(e, box, d)
	case d.exact && !e.cut:
		most := int(math.Pow(2e5, 1/float64(max(1, len(free)))))
		counts := d.counts(1.25, 3)
		for j := range counts {
			counts[j] = min(counts[j], most)
		}
		return geom.Tensor(box, counts)
	case !e.cut && len(free) >= 3:
		counts := d.counts(1.1, 2)
		return bodyCentred(geom.Tensor(box, counts), counts, free)
	case !e.cut:
		return geom.Tensor(box, d.counts(1, 2+3/len(d.degrees)))
	}
	// A slice that lies in a flat surface belongs to the element's side of it.
	inner := box.Clone()
	for j, at := range box.Low {
		if box.Width(j) == 0 {
			nudge := 1e-11*e.box.Width(j) + 4*ulp(at)
			inner.Low[j] = min(max(at, e.box.Low[j]+nudge), e.box.High[j]-nudge)
			inner.High[j] = inner.Low[j]
		}
	}
	counts := d.counts(1, 2)
	if len(free) >= 3 && !d.exact {
		counts = d.counts(0.7, 2)
	}
	rule := d.thin(s.Materials[e.material].Volume(inner, counts), len(free))
	for j, at := range box.Low {
		if box.Width(j) == 0 && len(rule.Weights) > 0 {
			kernel.Affine(rule.Points.Col(j), rule.Points.Col(j), 0, at)
		}
	}
	return rule
}

// surface returns a rule for the curved boundary of an element's material in a box.
func (s *solver) surface(e *element, box geom.Box, d density) geom.Rule {
	rule := s.Materials[e.material].Surface(box, d.counts(1, 2))
	if len(d.degrees) < 3 {
		return rule
	}
	return d.thin(rule, len(d.degrees)) // a curved trace has more freedom than a flat one, but less than the volume
}

// thin cuts a rule over so many axes down to a few points for each term. The
// rules of shapes in three dimensions have far more, as integrals need them.
func (d density) thin(rule geom.Rule, axes int) geom.Rule {
	pointsPerTerm := 3.5
	if rule.Normals.Cols > 0 {
		pointsPerTerm = 1.5
	}
	wanted := pointsPerTerm * countTerms(d.degrees) * math.Pow(d.factor, float64(axes))
	if d.exact || axes < 3 || float64(len(rule.Weights)) <= wanted {
		return rule
	}
	var kept []int
	for i := range rule.Weights {
		if _, place := math.Modf(float64(i) * math.Phi); place*float64(len(rule.Weights)) < wanted {
			kept = append(kept, i)
		}
	}
	return pickKeepingMeasure(rule, kept)
}

func pickKeepingMeasure(rule geom.Rule, kept []int) geom.Rule {
	picked := rule.Pick(kept)
	kernel.Affine(picked.Weights, picked.Weights, kernel.Sum(rule.Weights)/kernel.Sum(picked.Weights), 0)
	return picked
}

func ulp(v float64) float64 { return math.Abs(v) * 0x1p-52 }

// bodyCentred keeps the points of a grid whose indices are all even or all odd.
// They still determine a polynomial whose total degree is below the counts.
func bodyCentred(grid geom.Rule, counts, free []int) geom.Rule {
	var kept []int
	for i := range grid.Weights {
		odd, rest := 0, i
		for _, j := range free {
			odd, rest = odd+rest%counts[j]%2, rest/counts[j]
		}
		if odd == 0 || odd == len(free) {
			kept = append(kept, i)
		}
	}
	return pickKeepingMeasure(grid, kept)
}

// strew covers a box of many dimensions with random points, a few for each term.
func (s *solver) strew(e *element, box geom.Box, d density) geom.Rule {
	free, dim := freeAxes(box), float64(len(d.degrees))
	count := 1.2 * countTerms(d.degrees)
	if len(free) < len(d.degrees) {
		count *= 1.2 / dim // shared among the faces
	}
	n := int((count + 40) * math.Pow(d.factor, dim))
	if len(free) == 0 {
		n = 1
	}
	stream, measure := uint64(n), 1.0
	for _, bound := range slices.Concat(box.Low, box.High) {
		stream = stream*0x9e3779b97f4a7c15 + math.Float64bits(bound)>>11
	}
	random := rand.New(rand.NewPCG(s.run.Seed, stream))
	points := linalg.New(n, len(d.degrees))
	for j, low := range box.Low {
		for i, stratum := range random.Perm(n) {
			points.Set(i, j, low+box.Width(j)*(float64(stratum)+random.Float64())/float64(n))
		}
	}
	for _, j := range free {
		measure *= box.Width(j)
	}
	rule := geom.Rule{Points: points, Weights: slices.Repeat([]float64{measure / float64(n)}, n)}
	if e.cut {
		return keep(rule, s.Materials[e.material].Contains(points), true)
	}
	return rule
}

func keep(rule geom.Rule, flags []bool, wanted bool) geom.Rule {
	var rows []int
	for i, flag := range flags {
		if flag == wanted {
			rows = append(rows, i)
		}
	}
	return rule.Pick(rows)
}

// facing gives a rule the normal that points along an axis, to the given side.
func facing(rule geom.Rule, axis int, sign float64) geom.Rule {
	if len(rule.Weights) > 0 {
		rule.Normals = linalg.New(rule.Points.Rows, rule.Points.Cols)
		kernel.Affine(rule.Normals.Col(axis), rule.Normals.Col(axis), 0, sign)
	}
	return rule
}

// beyond returns the points of a surface moved a little along their normals.
func beyond(rule geom.Rule, box geom.Box) linalg.Matrix {
	points, step := rule.Points.Clone(), make([]float64, len(rule.Weights))
	for j := range points.Cols {
		kernel.Affine(step, rule.Normals.Col(j), 1e-8*box.Width(j)+16*ulp(math.Abs(box.Low[j])+math.Abs(box.High[j])), 0)
		kernel.Add(points.Col(j), points.Col(j), step)
	}
	return points
}

// grazes says whether a rule is a speck on a face of a box. Round-off leaves such
// specks where a curved surface touches the face, and their normal is not the surface's.
func grazes(rule geom.Rule, box geom.Box) bool {
	axes := crossed(rule)
	if len(axes) != 1 {
		return false
	}
	for j := range box.Low {
		if low, high := cloud.Range(rule.Points.Col(j)); j != axes[0] && (high > low || len(box.Low) == 2) && high-low < 1e-3*box.Width(j) {
			return true
		}
	}
	return false
}

// exposed keeps the points of an element's surface that have no material beyond them.
func (s *solver) exposed(e *element, rule geom.Rule) geom.Rule {
	for _, material := range s.Materials {
		if len(rule.Weights) > 0 {
			rule = keep(rule, material.Contains(beyond(rule, e.box)), false)
		}
	}
	return rule
}

// boundary returns rules for the part of the domain's spatial boundary that an element has in a box.
func (s *solver) boundary(e *element, box geom.Box, d density) (rules []geom.Rule) {
	for j, coordinate := range s.Coordinates {
		if coordinate.Role != problem.Space {
			continue
		}
		for _, end := range []struct{ at, limit, sign float64 }{{e.box.Low[j], coordinate.Low, -1}, {e.box.High[j], coordinate.High, 1}} {
			if end.at < box.Low[j] || end.at > box.High[j] || end.at == end.limit && coordinate.Periodic {
				continue
			}
			if end.at != end.limit && s.Materials[0] == nil {
				continue
			}
			face := facing(s.cover(e, box.Slice(j, end.at), d), j, end.sign)
			if end.at != end.limit {
				if face = s.exposed(e, face); len(face.Weights) == 0 || grazes(face, box) {
					continue
				}
			}
			// Where a curved surface touches the face, the slice is a speck that grows fast further in.
			if inside := end.at - end.sign*(1e-8*e.box.Width(j)+400*ulp(end.at)); d.exact && e.cut && end.at == end.limit &&
				kernel.Sum(s.cover(e, box.Slice(j, inside), d).Weights) > 3*kernel.Sum(face.Weights) {
				continue
			}
			rules = append(rules, face)
		}
	}
	if e.cut {
		rules = append(rules, s.exposed(e, s.surface(e, box, d)))
	}
	return rules
}

// at returns rules for the part of a place that lies in an element.
func (s *solver) at(e *element, place *problem.Place, d density, boundaries map[string][]geom.Rule) (rules []geom.Rule) {
	box, normal, sign := e.box.Clone(), -1, 1.0
	for j, coordinate := range s.Coordinates {
		v, fixed := place.At[j]
		if !fixed {
			continue
		}
		// An integral takes an inner slice from one side only.
		if v < box.Low[j] || v > box.High[j] || d.exact && v == box.Low[j] && v > coordinate.Low && s.Materials[0] == nil {
			return nil
		}
		if coordinate.Role == problem.Space && normal < 0 {
			if normal = j; v == box.Low[j] && (v == coordinate.Low || s.Materials[0] != nil) {
				sign = -1
			}
		}
		box.Low[j], box.High[j] = v, v
	}
	switch key := boxKey(box); {
	case place.OnBoundary:
		if _, known := boundaries[key]; !known {
			boundaries[key] = s.boundary(e, box, d)
		}
		rules = slices.Clone(boundaries[key])
	case normal >= 0:
		rules = []geom.Rule{facing(s.cover(e, box, d), normal, sign)}
		if d.exact && sign < 0 && box.Low[normal] > s.domain.Low[normal] {
			rules[0] = s.exposed(e, rules[0])
		}
	default:
		rules = []geom.Rule{s.cover(e, box, d)}
	}
	arena := arenas.Get().(*jet.Arena)
	defer arenas.Put(arena)
	for i, rule := range rules {
		if len(rule.Weights) > 0 {
			rules[i] = rule.Pick(place.Select(arena, rule.Points))
			arena.Release(jet.Mark{})
		}
	}
	return slices.DeleteFunc(rules, func(rule geom.Rule) bool { return len(rule.Weights) == 0 })
}

func boxKey(box geom.Box) string { return fmt.Sprint(box.Low, box.High) }

// share returns a rule's measure as a share of the slab's, over the axes that it extends along.
func (s *slab) share(rule geom.Rule) float64 {
	n, share := len(rule.Weights), kernel.Sum(rule.Weights)
	across, curved := 0.0, false
	for j := range rule.Points.Cols {
		if isFlat(rule.Points.Col(j)) {
			continue
		}
		share /= s.box.Width(j)
		if rule.Normals.Cols > 0 {
			squares := kernel.Dot(rule.Normals.Col(j), rule.Normals.Col(j)) / float64(n)
			across, curved = across+squares*s.box.Width(j)*s.box.Width(j), curved || squares > 0
		}
	}
	if curved { // a surface has one dimension less than the axes that it crosses
		share *= math.Sqrt(across)
	}
	return min(share, 4)
}
