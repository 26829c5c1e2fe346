package geom

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/linalg"
)

var xy, xyz = []int{0, 1}, []int{0, 1, 2}

func must(s *Shape, err error) *Shape {
	if err != nil {
		panic(err)
	}
	return s
}

func ball(r float64, centre ...float64) *Shape { return must(Ball(xyz[:len(centre)], centre, r)) }

// box takes the low and high ends of each axis in turn.
func box(ends ...float64) (b Box) {
	for i := 0; i < len(ends); i += 2 {
		b.Low, b.High = append(b.Low, ends[i]), append(b.High, ends[i+1])
	}
	return b
}

func rect(ends ...float64) *Shape {
	b := box(ends...)
	return must(Rect(xyz[:len(b.Low)], b.Low, b.High))
}

// pairs takes the coordinates of each vertex in turn.
func pairs(coordinates ...float64) (vertices [][]float64) {
	for i := 0; i < len(coordinates); i += 2 {
		vertices = append(vertices, coordinates[i:i+2])
	}
	return vertices
}

func ell() *Shape { return must(Polygon(xy, pairs(0, 0, 1, 0, 1, 1, -1, 1, -1, -1, 0, -1))) }

// star returns vertices at equal angles, with the given distances from the origin.
func star(n int, radius func(i int) float64) (vertices [][]float64) {
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		r := radius(i)
		vertices = append(vertices, []float64{r * cos, r * sin})
	}
	return vertices
}

func row(m linalg.Matrix, i int) []float64 {
	x := make([]float64, m.Cols)
	for j := range x {
		x[j] = m.At(i, j)
	}
	return x
}

func implicit(axes []int, f func(x []float64) float64) *Shape {
	return LevelSet(axes, func(points linalg.Matrix, values []float64) {
		for i := range values {
			values[i] = f(row(points, i))
		}
	})
}

func uniform(b Box, n int) []int {
	counts := make([]int, len(b.Low))
	for j := range counts {
		counts[j] = n
	}
	return counts
}

func integral(r Rule, f func(x []float64) float64) (sum float64) {
	for i, w := range r.Weights {
		sum += w * f(row(r.Points, i))
	}
	return sum
}

func measure(r Rule) float64 { return integral(r, func([]float64) float64 { return 1 }) }

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.15g, want %.15g: off by %.1e", what, got, want, got-want)
	}
}

// A generator draws shapes and boxes in about [-1, 1] on each axis.
type generator struct {
	*rand.Rand
	dim int
	// onGrid makes every number a multiple of 1/4, so that surfaces often touch or coincide.
	onGrid bool
}

func (g generator) number(low, high float64) float64 {
	x := low + (high-low)*g.Float64()
	if g.onGrid {
		return math.Ceil(4*x) / 4
	}
	return x
}

func (g generator) point() []float64 {
	x := make([]float64, g.dim)
	for j := range x {
		x[j] = g.number(-1, 0.8)
	}
	return x
}

func (g generator) box() Box {
	b := Box{g.point(), make([]float64, g.dim)}
	for j := range b.Low {
		b.Low[j] -= 0.5
		b.High[j] = b.Low[j] + g.number(0.1, 2)
	}
	return b
}

func (g generator) primitive() (*Shape, error) {
	axes := xyz[:g.dim]
	switch g.IntN(5) {
	case 0:
		b := g.box()
		return Rect(axes, b.Low, b.High)
	case 1:
		return Cylinder(axes, g.point(), g.point(), g.number(0.1, 0.6))
	case 2:
		vertices := make([][]float64, 3+g.IntN(4))
		for i := range vertices {
			vertices[i] = g.point()[:2]
		}
		return Polygon(xy, vertices)
	}
	return Ball(axes, g.point(), g.number(0.1, 1))
}

func (g generator) shape(primitives int) *Shape {
	for primitives == 1 {
		if s, err := g.primitive(); err == nil {
			return s
		}
	}
	a, b := g.shape(primitives-primitives/2), g.shape(primitives/2)
	return []*Shape{Union(a, b), Union(a, b), Subtract(a, b), Intersect(a, b)}[g.IntN(4)]
}
