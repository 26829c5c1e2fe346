package geom

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestExactMeasures(t *testing.T) {
	const pi = math.Pi
	square, cube := box(-1, 1, -1, 1), box(-1, 1, -1, 1, -1, 1)
	disc, sphere := ball(0.4, 0, 0), ball(0.5, 0, 0, 0)
	pipe := func(from, to []float64) *Shape { return must(Cylinder(xyz, from, to, 0.3)) }
	circle := func(x []float64) float64 { return x[0]*x[0] + x[1]*x[1] - 0.16 }
	quartic := func(x []float64) float64 { return math.Exp(circle(x)) - 1 }
	for _, c := range []struct {
		name            string
		shape           *Shape
		box             Box
		volume, surface float64
		tolerance       float64
	}{
		{"everything", nil, square, 4, 0, 1e-14},
		{"nothing", Complement(nil), square, 0, 0, 0},
		{"interval", ball(0.25, 0.5), box(0, 1), 0.5, 2, 1e-14},
		{"disc", disc, square, 0.16 * pi, 0.8 * pi, 1e-11},
		{"quarter disc", disc, box(0, 1, 0, 1), 0.04 * pi, 0.2 * pi, 1e-11},
		{"inscribed hole", Complement(ball(1, 0, 0)), square, 4 - pi, 2 * pi, 1e-11},
		{"hole tangent to a wall", Subtract(rect(-0.4, 0.6, -0.5, 0.5), disc), square, 1 - 0.16*pi, 4 + 0.8*pi, 1e-11},
		{"tangent discs", Union(ball(0.25, -0.25, 0), ball(0.25, 0.25, 0)), square, pi / 8, pi, 1e-11},
		{"tiny island", ball(1e-6, 0.3, 0.2), square, 1e-12 * pi, 2e-6 * pi, 1e-6},
		{"micrometres", ball(4e-7, 5e-6, 0), box(4e-6, 6e-6, -1e-6, 1e-6), 16e-14 * pi, 8e-7 * pi, 1e-11},
		{"far and large", ball(4e5, 1e9, 0), box(999e6, 1001e6, -1e6, 1e6), 16e10 * pi, 8e5 * pi, 1e-10},
		{"used twice", Union(disc, Intersect(disc, ball(0.4, 0, 0))), square, 0.16 * pi, 0.8 * pi, 1e-11},
		{"less itself", Subtract(disc, ball(0.4, 0, 0)), square, 0, 0, 0},
		{"shared edge", Union(rect(-0.5, 0.1+0.2, 0, 0.5), rect(0.3, 0.5, 0, 0.5)), square, 0.5, 3, 1e-14},
		{"ell", ell(), square, 3, 2, 1e-14},
		{"ell with room", ell(), box(-2, 2, -2, 2), 3, 8, 1e-14},
		{"1000-gon", must(Polygon(xy, star(1000, func(int) float64 { return 1 }))), square, 500 * math.Sin(pi/500), 2000 * math.Sin(pi/1000), 1e-11},
		{"oblique bar", must(Cylinder(xy, []float64{0, 0}, []float64{0.3, 0.4}, 0.1)), square, 0.1, 1.4, 1e-14},
		{"quadric level set", implicit(xy, circle), square, 0.16 * pi, 0.8 * pi, 1e-11},
		{"level set on a ball", Intersect(implicit(xy, circle), disc), square, 0.16 * pi, 0.8 * pi, 1e-11},
		{"general level set", implicit(xy, quartic), square, 0.16 * pi, 0.8 * pi, 1e-10},
		{"distance", implicit(xy, func(x []float64) float64 { return math.Hypot(x[0], x[1]) - 0.4 }), square, 0.16 * pi, 0.8 * pi, 1e-10},
		{"kink", implicit(xy[:1], func(x []float64) float64 { return math.Abs(x[0]) - 0.3 }), square, 1.2, 4, 1e-12},
		{"disc in time", disc, box(-1, 1, -1, 1, 0, 1e6), 16e4 * pi, 8e5 * pi, 1e-11},
		{"disc at one time", disc, box(-1, 1, -1, 1, 0, 0), 0.16 * pi, 0.8 * pi, 1e-11},
		{"chord", ball(0.5, 0, 0), box(-1, 1, 0.3, 0.3), 0.8, 2, 1e-14},
		{"slice along an edge", ell(), box(-2, 2, 0, 0), 2, 2, 1e-14},
		{"vertex", ell(), box(1, 1, 0, 0), 1, 0, 0},
		{"point outside", ell(), box(0.5, 0.5, -0.5, -0.5), 0, 0, 0},
		{"shell", Subtract(ball(1, 0, 0, 0), ball(0.4, 0, 0, 0)), cube, 4 * pi / 3 * 0.936, 4 * pi * 1.16, 1e-8},
		{"octant of a shell", Subtract(ball(1, 0, 0, 0), ball(0.4, 0, 0, 0)), box(0, 1, 0, 1, 0, 1), pi / 6 * 0.936, pi / 2 * 1.16, 1e-8},
		{"cap", sphere, box(-1, 1, 0.2, 1, -1, 1), pi * 0.09 * 0.4, 0.3 * pi, 1e-8},
		{"lens", Intersect(sphere, ball(0.5, 0.2, 0.4, 0.4)), cube, 2 * pi * 0.04 * 1.3 / 3, 0.4 * pi, 1e-7},
		{"section of a ball", sphere, box(-1, 1, 0.3, 0.3, -1, 1), 0.16 * pi, 0.8 * pi, 1e-11},
		{"oblique cylinder", pipe([]float64{0, 0, 0}, []float64{0.2, 0.4, 0.4}), cube, 0.054 * pi, 0.54 * pi, 1e-7},
		{"crossed pipes", Intersect(pipe([]float64{-1, 0, 0}, []float64{1, 0, 0}), pipe([]float64{0, -1, 0}, []float64{0, 1, 0})), cube, 0.144, 1.44, 1e-7},
		{"napkin ring", Subtract(sphere, pipe([]float64{0, 0, -1}, []float64{0, 0, 1})), cube, pi * 0.512 / 6, 1.28 * pi, 1e-7},
		{"prism", Intersect(ell(), HalfSpace([]float64{0, 0, 2}, 1)), cube, 4.5, 6, 1e-14},
		{"level set in 3-D", implicit(xyz, func(x []float64) float64 { return math.Exp((circle(x)+x[2]*x[2])/4) - 1 }), cube, 0.256 * pi / 3, 0.64 * pi, 1e-7},
		{"half-space on 5 axes", HalfSpace([]float64{1, 0.1, 0.1, 0.1, 0.1}, 0.7), box(0, 1, 0, 1, 0, 1, 0, 1, 0, 1), 0.5, math.Sqrt(1.04), 1e-12},
	} {
		t.Run(c.name, func(t *testing.T) {
			counts := uniform(c.box, 8)
			near(t, "the volume", measure(c.shape.Volume(c.box, counts)), c.volume, c.tolerance*c.volume)
			surface := c.shape.Surface(c.box, counts)
			near(t, "the surface", measure(surface), c.surface, c.tolerance*c.surface)
			if i := slices.Index(c.shape.OnSurface(surface.Points, 1e-9*max(c.box.Width(0), c.box.Width(len(counts)-1))), false); i >= 0 {
				t.Errorf("%v is not on the surface", row(surface.Points, i))
			}
		})
	}
}

func TestMoments(t *testing.T) {
	square := box(-1, 1, -1, 1)
	power := func(x []float64) float64 { return math.Pow(x[0]*x[0]+x[1]*x[1], 6) }
	near(t, "r^12 on a disc", integral(ball(1, 0, 0).Volume(square, []int{16, 16}), power), math.Pi/7, 1e-11)
	wave := implicit(xy, func(x []float64) float64 { return x[1] - 0.3*math.Sin(x[0]) })
	height := func(x []float64) float64 { return x[1] }
	near(t, "y under a wave", integral(wave.Volume(box(0, 2*math.Pi, -1, 1), []int{12, 12}), height), 0.045*math.Pi-math.Pi, 1e-11)
}

func TestBallForAWhile(t *testing.T) {
	s, b := Intersect(ball(0.5, 0, 0, 0), HalfSpace([]float64{0, 0, 0, 1}, 0.75)), box(-1, 1, -1, 1, -1, 1, 0, 1)
	near(t, "the volume", measure(s.Volume(b, uniform(b, 4))), math.Pi/8, 1e-8)
	side := integral(s.Surface(b, uniform(b, 4)), func(x []float64) float64 { return 0.75 - x[3] })
	near(t, "the side's moment", side, math.Pi*9/32, 1e-8)
}

// Where walls touch they are the same to round-off for about 1e-8, and that stretch must count once.
func TestTangentWallsInSmallBoxes(t *testing.T) {
	for _, s := range []*Shape{
		Union(ball(0.5, 0.75, 0.25), rect(0, 0.75, 0, 0.75)),
		Union(ball(0.5, 0.75, 0.25), ball(0.75, 0.75, 0)),
		Intersect(ball(0.5, 0.75, 0.25), ball(0.75, 0.75, 0)),
	} {
		for width := 1e-10; width < 1e-4; width *= 3 {
			b := box(0.75-width, 0.75+2*width, 0.75-width, 0.75+width)
			near(t, fmt.Sprint("the length at ", width), measure(s.Surface(b, []int{8, 8}))/b.Width(0), 1, 3e-3)
		}
	}
}

func TestAxesInOtherUnits(t *testing.T) {
	b := box(0, 1e-6, 1e6, 3e6)
	dart := must(Polygon(xy, pairs(0, 1e6, 1e-6, 2e6, 0, 3e6, 0.5e-6, 2e6)))
	near(t, "a dart", measure(dart.Volume(b, []int{4, 4})), 0.5, 1e-14)
	oval := implicit(xy, func(x []float64) float64 { return math.Hypot(x[0]*1e6, x[1]/1e6-2) - 0.5 })
	near(t, "half an oval", measure(oval.Volume(b, []int{4, 4})), math.Pi/8, 1e-10)
}

func TestConcurrentUseGivesTheSameBits(t *testing.T) {
	s, b, counts := Subtract(ell(), ball(0.3, -0.2, 0.1)), box(-2, 2, -2, 2), []int{9, 9}
	want := [...]Rule{s.Volume(b, counts), s.Surface(b, counts)}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			ball(1, 0, 0, 0).Volume(box(0, 1, 0, 1, 0, 1), []int{3, 3, 3}) // leaves other things in shared storage
			if got := [...]Rule{s.Volume(b, counts), s.Surface(b, counts)}; !reflect.DeepEqual(got, want) {
				t.Error("the rules differ")
			}
		})
	}
	group.Wait()
}

func TestFullBoxGetsTheTensorRule(t *testing.T) {
	b, counts := box(0, 2, 5, 5, -1, 1), []int{3, 7, 2}
	tensor := Tensor(b, counts)
	near(t, "x^5 z^2", integral(tensor, func(x []float64) float64 { return math.Pow(x[0], 5) * x[2] * x[2] }), 64.0/9, 1e-13)
	if x := tensor.Points.Col(0); len(x) != 6 || !slices.IsSorted(x[:3]) || x[3] != x[0] {
		t.Errorf("the first axis is %v", x)
	}
	if got := Union(rect(-1, 0.7), rect(0.7, 3)).Volume(b, counts); !reflect.DeepEqual(got, tensor) {
		t.Errorf("two rects that fill the box give %v", got)
	}
	if got := tensor.Pick([]int{4}); !slices.Equal(row(got.Points, 0), row(tensor.Points, 4)) || got.Weights[0] != tensor.Weights[4] {
		t.Errorf("row 4 is %v", got)
	}
}

// A rule is fit for least squares if every polynomial has about the same norm in it as in a much finer one.
func TestLeastSquaresIsStable(t *testing.T) {
	const degree, count = 9, 10
	square := box(-1, 1, -1, 1)
	for name, s := range map[string]*Shape{
		"disc":        ball(0.7, 0.1, 0),
		"hole":        Complement(ball(0.3, 0.2, 0.1)),
		"ell":         ell(),
		"corner":      HalfSpace([]float64{1, 1}, -2+1e-7),
		"cap":         ball(3, 0, 3.9999),
		"ring":        Subtract(ball(1.9, -1, -1), ball(1.5, -1, -1)),
		"jagged star": must(Polygon(xy, star(14, func(i int) float64 { return 0.5 + 0.4*float64(i%2) }))),
	} {
		tight, _ := s.Fit(square)
		weighted := func(r Rule) *mat.Dense {
			var values []float64
			for i, w := range r.Weights {
				angle := func(j int) float64 { return math.Acos(2 * (r.Points.At(i, j) - tight.middle(j)) / tight.Width(j)) }
				for a := range degree + 1 {
					for b := range degree + 1 - a {
						values = append(values, math.Sqrt(w)*math.Cos(float64(a)*angle(0))*math.Cos(float64(b)*angle(1)))
					}
				}
			}
			return mat.NewDense(len(r.Weights), len(values)/len(r.Weights), values)
		}
		coarse := weighted(s.Volume(square, []int{count, count}))
		var fine mat.SVD
		var whitened mat.Dense
		fine.Factorize(weighted(s.Volume(square, []int{3 * count, 3 * count})), mat.SVDThinV) //nolint:misspell // gonum's name
		var v mat.Dense
		fine.VTo(&v)
		whitened.Mul(coarse, &v)
		sizes := fine.Values(nil)
		whitened.Apply(func(_, j int, x float64) float64 { return x / sizes[j] }, &whitened)
		if condition := mat.Cond(&whitened, 2); condition > 2 {
			t.Errorf("%s: norms differ by a factor of %.2g", name, condition)
		}
	}
}

func TestGauss(t *testing.T) {
	for n := 1; n <= 200; n++ {
		nodes, weights := Gauss(n)
		for _, degree := range []int{0, n - 1, 2*n - 2} {
			sum := 0.0
			for k, x := range nodes {
				sum += weights[k] * math.Pow((1+x)/2, float64(degree))
			}
			near(t, fmt.Sprintf("degree %d on %d nodes", degree, n), sum*float64(degree+1), 2, 1e-12)
		}
		if !slices.IsSorted(nodes) {
			t.Errorf("%d nodes are out of order", n)
		}
	}
}
