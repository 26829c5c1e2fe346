package mesh

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/parallel"
)

// points is enough along an axis for the curves here to be integrated to nine digits.
const points = 14

func must(s *geom.Shape, err error) *geom.Shape {
	if err != nil {
		panic(err)
	}
	return s
}

func ball(r float64, centre ...float64) *geom.Shape {
	return must(geom.Ball([]int{0, 1, 2}[:len(centre)], centre, r))
}

func unitBox(dim int) geom.Box {
	return geom.Box{Low: make([]float64, dim), High: slices.Repeat([]float64{1}, dim)}
}

// domain returns a shape in the unit box. With an inclusion, that is the second material.
func domain(dim int, shape *geom.Shape, inclusion ...*geom.Shape) Domain {
	d := Domain{Box: unitBox(dim), Shape: shape, Materials: []*geom.Shape{shape}, Periodic: make([]bool, dim)}
	for _, inner := range inclusion {
		d.Materials = []*geom.Shape{geom.Subtract(shape, inner), geom.Intersect(shape, inner)}
	}
	return d
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-8) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func measure(rules ...geom.Rule) (sum float64) {
	for _, rule := range rules {
		sum += floats.Sum(rule.Weights)
	}
	return sum
}

// refine splits elements at random. Half of the cuts are in the middle, so that many meet each other, or a side of the shape.
func refine(m *Mesh, seed uint64, splits int) {
	random, pool := rand.New(rand.NewPCG(1, seed)), parallel.NewPool(2)
	for k := range splits {
		leaves := m.leaves()
		e, axis, share := leaves[random.IntN(len(leaves))], random.IntN(len(m.Periodic)), 0.5
		if random.IntN(2) == 0 {
			share = 0.1 + 0.8*random.Float64()
		}
		if m.Split(e, axis, e.Box.Low[axis]+share*e.Box.Width(axis)); k%3 == 0 {
			m.Update(pool)
		}
	}
	m.Update(pool)
}

// checkClosed checks by the divergence theorem that an element's faces and boundary enclose it, with outward normals.
func checkClosed(t *testing.T, m *Mesh, e *Element) {
	t.Helper()
	rules := e.Boundary(points)
	for _, f := range e.Faces {
		side := slices.Index(f.Sides[:], e)
		if side < 0 || m.Faces[f.Index] != f {
			t.Fatalf("the element in %v has a face that is stale, or not its own", e.Box)
		}
		rules = append(rules, f.Rules(points)[side])
	}
	for axis := range e.Box.Low {
		flux := 0.0
		for _, rule := range rules {
			for i, weight := range rule.Weights {
				flux += weight * rule.Normals.At(i, axis) * (1 + rule.Points.At(i, axis))
			}
		}
		near(t, "the flux out of an element", flux, measure(e.Volume(points)))
	}
}

func TestRefinementKeepsVolumesAndAreas(t *testing.T) {
	ell := must(geom.Polygon([]int{0, 1}, [][]float64{{0, 0}, {1, 0}, {1, 0.5}, {0.5, 0.5}, {0.5, 1}, {0, 1}}))
	ring, torus := domain(2, nil), domain(3, nil)
	ring.Periodic[0], torus.Periodic[0], torus.Periodic[2] = true, true, true
	zoned := domain(2, nil)
	zoned.Zones = []*geom.Shape{ball(0.4, 1, 0.45)}
	for name, c := range map[string]struct {
		Domain
		volume, boundary, between float64 // the last is the area between materials
	}{
		"line":        {domain(1, nil), 1, 2, 0},
		"square":      {domain(2, nil), 1, 4, 0},
		"cube":        {domain(3, nil), 1, 6, 0},
		"one period":  {ring, 1, 2, 0},
		"two periods": {torus, 1, 2, 0},
		"zoned":       {zoned, 1, 4, 0},
		"L":           {domain(2, ell), 0.75, 4, 0},
		"hole":        {domain(2, geom.Complement(ball(0.3, 0.5, 0.4))), 1 - 0.09*math.Pi, 4 + 0.6*math.Pi, 0},
		"tetrahedron": {domain(3, geom.HalfSpace([]float64{1, 1, 1}, 1)), 1.0 / 6, 1.5 + math.Sqrt(3)/2, 0},
		"inclusion":   {domain(2, nil, ball(0.3, 0.5, 0.4)), 1, 4, 0.6 * math.Pi},
		"layers":      {domain(2, ell, geom.HalfSpace([]float64{0, 1}, 0.5)), 0.75, 4, 0.5},
		"wedges":      {domain(2, nil, geom.HalfSpace([]float64{1, 1}, 1)), 1, 4, math.Sqrt2},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				m := New(c.Domain)
				refine(m, seed, 25)
				volume, boundary, between := 0.0, 0.0, 0.0
				for i, e := range m.Elements {
					volume, boundary = volume+measure(e.Volume(points)), boundary+measure(e.Boundary(points)...)
					if checkClosed(t, m, e); e.Index != i {
						t.Errorf("element %d has the index %d", i, e.Index)
					}
				}
				for _, f := range m.Faces {
					for _, e := range f.Sides {
						if m.Elements[e.Index] != e || !slices.Contains(e.Faces, f) || f.Sides[0] == f.Sides[1] {
							t.Fatalf("the face in %v is not seen from both sides", f.Box())
						}
					}
					if f.Sides[0].Material != f.Sides[1].Material {
						between += measure(f.Rules(points)[0])
					}
				}
				near(t, "the volume", volume, c.volume)
				near(t, "the boundary", boundary, c.boundary)
				near(t, "the area between materials", between, c.between)
			}
		})
	}
}

func TestSectionsAddUp(t *testing.T) {
	m := New(domain(2, geom.Complement(ball(0.3, 0.5, 0.4))))
	refine(m, 1, 25)
	slice, part := 0.0, 0.0
	for _, e := range m.Elements {
		slice += measure(m.InnerSlice(e, 0, 0.5, points)...)
		part += measure(m.Section(e, geom.Box{Low: []float64{0.1, 0}, High: []float64{0.5, 0.9}}, points, ball(0.2, 0, 0))...)
	}
	near(t, "the slice through the hole", slice, 0.4)
	near(t, "the area left of it", part, 0.36-0.045*math.Pi)
}

func TestEvenDivision(t *testing.T) {
	for _, c := range []struct{ dim, parts, faces int }{{1, 7, 6}, {2, 4, 4}, {2, 6, 7}, {2, 36, 60}, {3, 27, 54}, {2, 13, -1}} {
		m := New(domain(c.dim, nil))
		m.Divide(c.parts)
		m.Update(nil)
		boxes := Evenly(m.Box, c.parts)
		if len(m.Elements) != c.parts || len(boxes) != c.parts || c.faces >= 0 && len(m.Faces) != c.faces {
			t.Fatalf("%+v: %d elements, %d boxes and %d faces", c, len(m.Elements), len(boxes), len(m.Faces))
		}
		for i, e := range m.Elements {
			near(t, "an element's volume", e.Box.Measure(), 1/float64(c.parts))
			near(t, "its distance from its box", floats.Distance(e.Box.Centre(), boxes[i].Centre(), 2), 0)
		}
	}
}

func TestFollowSplitsAtAFeature(t *testing.T) {
	m := New(domain(2, nil))
	m.Follow([]geom.Box{unitBox(2).Slice(0, 0.3)}, nil, false)
	if m.Update(nil); len(m.Elements) != 2 || len(m.Faces) != 1 || m.Faces[0].Box().Low[0] != 0.3 {
		t.Errorf("%d elements and %d faces", len(m.Elements), len(m.Faces))
	}
}

func TestAMeshThatHugsAHoleCutsNoWideElement(t *testing.T) {
	const radius = 0.03
	for dim := 2; dim <= 3; dim++ {
		m := New(domain(dim, geom.Complement(ball(radius, []float64{0.4, 0.55, 0.5}[:dim]...))))
		m.Follow(nil, nil, true)
		m.Update(nil)
		cut := slices.DeleteFunc(m.Elements, func(e *Element) bool { return !e.Cut })
		if len(cut) != 1<<dim || slices.ContainsFunc(cut, func(e *Element) bool { return e.Box.Measure() > 1.01*math.Pow(radius, float64(dim)) }) {
			t.Errorf("with %d axes, %d elements are cut, such as %v", dim, len(cut), cut[0].Box)
		}
	}
}

// No element may be much wider than its distance from the focus, and yet there are few.
func TestFollowGradesTowardsAFocus(t *testing.T) {
	const reach = 1e-4
	centre := []float64{0.4, 0.55}
	peaked, holed := New(domain(2, nil)), New(domain(2, geom.Complement(ball(reach, centre...))))
	peaked.Follow(nil, []Focus{{centre, []float64{reach, reach}}}, false)
	holed.Follow(nil, nil, false)
	for name, m := range map[string]*Mesh{"peak": peaked, "hole": holed} {
		if m.Update(nil); len(m.Elements) > 150 {
			t.Errorf("%s: %d elements", name, len(m.Elements))
		}
		for _, e := range m.Elements {
			distance := max(reach, e.Box.Low[0]-centre[0], centre[0]-e.Box.High[0], e.Box.Low[1]-centre[1], centre[1]-e.Box.High[1])
			if width := max(e.Box.Width(0), e.Box.Width(1)); width > 3*wideRings*distance {
				t.Errorf("%s: an element is %g wide at a distance of %g", name, width, distance)
			}
		}
	}
}
