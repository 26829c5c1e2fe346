package geom

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/linalg"
)

func TestBadPrimitives(t *testing.T) {
	refusal := func(_ *Shape, err error) string { return fmt.Sprint(err) }
	origin := []float64{0, 0}
	for _, c := range [][2]string{
		{refusal(Ball(xy, origin, 0)), "radius is 0"},
		{refusal(Ball(xy, origin, math.NaN())), "radius is NaN"},
		{refusal(Ball(xyz, origin, 1)), "has 2 coordinates, and needs 3"},
		{refusal(Ball([]int{0, 1, 2, 3}, make([]float64, 4), 1)), "1 to 3 coordinates"},
		{refusal(Rect(xy, origin, []float64{1, 0})), "rect is empty"},
		{refusal(Rect(xy, origin, []float64{1, math.Inf(1)})), "not finite"},
		{refusal(Cylinder(xy, origin, origin, 1)), "zero length"},
		{refusal(Polygon(xy, pairs(0, 0, 1, 1, 1, 0, 0, 1))), "crosses itself"},
		{refusal(Polygon(xy, pairs(0, 0, 2, 0, 1, 0, 1, 1))), "crosses itself"},
		{refusal(Polygon(xy, pairs(0, 0, 0.1, 0.3, 0.3, 0.9))), "zero area"},
		{refusal(Polygon(xy, pairs(0, 0, 1, 1, 1, 1, 0, 0))), "at least 3"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestContainsAndOnSurface(t *testing.T) {
	wedge := must(Polygon(xy, pairs(0, 0, 1, 0.3, 0.7, 1)))
	wave := implicit(xy, func(x []float64) float64 { return 1e6 * (x[1] - math.Sin(x[0])) })
	for i, c := range []struct {
		shape      *Shape
		x, y       float64
		inside, on bool
	}{
		{nil, 3, 4, true, false},
		{ell(), -0.5, 0, true, false}, // in line with an edge
		{ell(), 0.5, -1e-300, false, true},
		{ell(), 0.5, -0.5, false, false},
		{wedge, 1e-20, 0.31e-20, true, true},
		{wedge, 1e-20, 0.29e-20, false, true},
		{Union(rect(0, 1, 0, 1), rect(1, 2, 0, 1)), 1, 0.5, true, true},
		{rect(0, 1, 0, 1), 1, 2, false, false},
		{Complement(ball(5, 0, 0)), 3, 4 + 1e-12, true, true},
		{wave, 1, math.Sin(1) - 1e-10, true, true},
		{wave, 1, math.Sin(1) + 1e-8, false, false},
	} {
		point := linalg.View(1, 2, []float64{c.x, c.y})
		if inside, on := c.shape.Contains(point)[0], c.shape.OnSurface(point, 1e-9)[0]; inside != c.inside || on != c.on {
			t.Errorf("case %d: inside is %v and on the surface is %v", i, inside, on)
		}
	}
}

func TestFit(t *testing.T) {
	square := box(-1, 1, -1, 1)
	for i, c := range []struct {
		shape      *Shape
		box, tight Box
		fill       Fill
	}{
		{nil, square, square, Full},
		{HalfSpace([]float64{0, 1}, 0.0037), square, box(-1, 1, -1, 0.0037), Full},
		{ell(), square, square, Cut},
		{ell(), box(0.1, 2, -1, 2), box(0.1, 1, 0, 1), Full},
		{ell(), box(0, 1, -1, 0), box(0, 1, -1, 0), Empty},
		{ell(), box(0, 1e-10, -1e-10, 1e-10), box(0, 1e-10, 0, 1e-10), Full},
		{Union(rect(0, 0.1+0.2, 0, 1), rect(0.3, 0.7, 0, 1)), square, box(0, 0.7, 0, 1), Full},
		{Intersect(rect(0, 0.1+0.2, 0, 1), rect(0.3, 0.7, 0, 1)), square, square, Empty},
		{Complement(ball(1e-9, 0.3, 0.1)), square, square, Cut},
		{Complement(ball(1, 0, 0)), square, square, Cut},
		{ball(1, 2, 0), square, square, Empty},
		{ball(0.5, 1, 0), square, box(0.5, 1, -0.5, 0.5), Cut},
		{ball(0.5, 0, 0, 1), box(-1, 1, -1, 1, -1, 1), box(-0.5, 0.5, -0.5, 0.5, 0.5, 1), Cut},
	} {
		if tight, fill := c.shape.Fit(c.box); fill != c.fill || !reflect.DeepEqual(tight, c.tight) {
			t.Errorf("case %d: got %v and %v, want %v and %v", i, tight, fill, c.tight, c.fill)
		}
	}
}

func TestCorners(t *testing.T) {
	describe := func(boxes []Box) (texts []string) {
		for _, b := range boxes {
			texts = append(texts, strings.ReplaceAll(fmt.Sprintf("%.12f", b), "-0.000000000000", "0.000000000000"))
		}
		slices.Sort(texts)
		return texts
	}
	for i, c := range []struct {
		shape *Shape
		box   Box
		want  []Box
	}{
		{nil, box(0, 1), nil},
		{ball(0.5, 0, 0), box(-1, 1, -1, 1), nil},
		{Union(ball(0.5, -0.3, 0), ball(0.5, 0.3, 0)), box(-1, 1, -1, 1), []Box{box(0, 0, 0.4, 0.4), box(0, 0, -0.4, -0.4)}},
		{ell(), box(-0.5, 1, -0.5, 0.5, 0, 9), []Box{
			box(0, 0, 0, 0, 0, 9), box(1, 1, 0, 0, 0, 9), box(0, 1, 0, 0, 0, 9), box(0, 0, -0.5, 0, 0, 9), box(1, 1, 0, 0.5, 0, 9),
		}},
		{rect(0, 2, 0, 2, 0, 2), box(-1, 1, -1, 1, -1, 1), []Box{
			box(0, 0, 0, 0, 0, 0), box(0, 1, 0, 0, 0, 0), box(0, 0, 0, 1, 0, 0), box(0, 0, 0, 0, 0, 1),
			box(0, 0, 0, 1, 0, 1), box(0, 1, 0, 0, 0, 1), box(0, 1, 0, 1, 0, 0),
		}},
	} {
		if got, want := describe(c.shape.Corners(c.box)), describe(c.want); !slices.Equal(got, want) {
			t.Errorf("case %d: got %v, want %v", i, got, want)
		}
	}
}
