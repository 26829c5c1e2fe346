package geom

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var draws = flag.Int("draws", 1, "multiplies the number of random shapes")

// divergenceGap returns the largest error in the divergence theorem over the shape's part of a box, relative to the box,
// for fields along each axis that vanish on the box's sides. Volumes and surfaces are found independently.
func divergenceGap(s *Shape, b Box, count int) (gap float64) {
	volume, surface := s.Volume(b, uniform(b, count)), s.Surface(b, uniform(b, count))
	for axis := range b.Low {
		field := func(x []float64) (value, derivative float64) {
			exponent := 0.0
			for j := range x {
				exponent += (x[j] - b.middle(j)) / b.Width(j)
			}
			u := 2 * (x[axis] - b.middle(axis)) / b.Width(axis)
			return (1 - u*u) * math.Exp(exponent) * b.Width(axis), (1 - u*u - 4*u) * math.Exp(exponent)
		}
		sum := integral(volume, func(x []float64) float64 { _, d := field(x); return d })
		for i, w := range surface.Weights {
			value, _ := field(row(surface.Points, i))
			sum -= w * value * surface.Normals.At(i, axis)
		}
		gap = max(gap, math.Abs(sum)/measure(Tensor(b, uniform(b, 1))))
	}
	return gap
}

// checkPart checks the rules and the fit of a shape in a box against each other and against Contains.
func checkPart(t *testing.T, s *Shape, b Box, count int, tolerance float64) {
	t.Helper()
	counts := uniform(b, count)
	near(t, "the divergence theorem's gap", divergenceGap(s, b, count), 0, tolerance)
	rule, whole := s.Volume(b, counts), measure(Tensor(b, counts))
	near(t, "the share of the shape and its complement", (measure(rule)+measure(Complement(s).Volume(b, counts)))/whole, 1, tolerance)
	stray := 0.0
	for i, inside := range s.Contains(rule.Points) {
		if !inside {
			stray += rule.Weights[i]
		}
	}
	near(t, "the share of points outside", stray/whole, 0, tolerance)
	if slices.ContainsFunc(rule.Weights, func(w float64) bool { return !(w > 0) }) {
		t.Error("a weight is not positive")
	}
	tight, fill := s.Fit(b)
	if fill == Empty {
		near(t, "the share of an empty part", measure(rule)/whole, 0, 1e-14)
		return
	}
	near(t, "the share in the tight box", measure(s.Volume(tight, counts))/whole, measure(rule)/whole, tolerance)
	if filled := measure(rule) / measure(Tensor(tight, counts)); (fill == Full) != (filled > 1-1e-12) {
		t.Errorf("the fill is %v, of a share %v", fill, filled)
	}
	for axis := range b.Low {
		if x := rule.Points.Col(axis); slices.Max(x)-slices.Min(x) < 0.7*tight.Width(axis) {
			t.Errorf("%v is loose on axis %d", tight, axis)
		}
	}
}

func TestRandomShapes(t *testing.T) {
	for _, c := range []struct {
		dim, shapes, count int
		tolerance          float64
	}{{2, 300, 12, 1e-10}, {3, 15, 8, 1e-6}} {
		for seed := range c.shapes * *draws {
			t.Run(fmt.Sprintf("%dD/%d", c.dim, seed), func(t *testing.T) {
				g := generator{rand.New(rand.NewPCG(uint64(seed), 1)), c.dim, seed%2 == 1}
				checkPart(t, g.shape(1+g.IntN(8-c.dim*2+1)), g.box(), c.count, c.tolerance)
			})
		}
	}
}

// Cells graded towards a corner or a point of the surface are good to their own round-off.
func TestTinyAndElongatedBoxes(t *testing.T) {
	for seed := range 150 * *draws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(uint64(seed), 2)), 2, false}
			s, whole := g.shape(1+g.IntN(3)), box(-2, 2, -2, 2)
			var centres [][]float64
			for _, corner := range s.Corners(whole) {
				centres = append(centres, corner.Low)
			}
			if surface := s.Surface(whole, []int{4, 4}); len(surface.Weights) > 0 {
				centres = append(centres, row(surface.Points, g.IntN(len(surface.Weights))))
			}
			for _, centre := range centres {
				b := whole.Clone()
				for axis, x := range centre {
					width := math.Pow(10, -10*g.Float64())
					b.Low[axis] = x - width*g.number(-0.2, 1)
					b.High[axis] = b.Low[axis] + width
				}
				near(t, fmt.Sprint("the gap in ", b), divergenceGap(s, b, 12), 0, 1e-10+2e-13/min(b.Width(0), b.Width(1)))
			}
		})
	}
}

// A fan of thin teeth has too many edges for one sweep.
func TestCrowdedShapes(t *testing.T) {
	for seed := range 4 * *draws {
		g := generator{rand.New(rand.NewPCG(uint64(seed), 4)), 2, seed%2 == 1}
		fan := must(Polygon(xy, star(200, func(int) float64 { return g.number(0.2, 1) })))
		checkPart(t, Subtract(Union(fan, g.shape(20)), g.shape(2)), g.box(), 12, 1e-9)
	}
}

func TestRandomLevelSets(t *testing.T) {
	for seed := range 40 * *draws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(uint64(seed), 3)), 2, false}
			k, level := g.point(), g.number(-0.5, 0.5)
			s := implicit(xy, func(x []float64) float64 { return math.Sin(4*k[0]*x[0]+1)*math.Cos(4*k[1]*x[1]) + 0.3*x[1] - level })
			if seed%2 == 1 {
				s = Subtract(s, g.shape(1))
			}
			checkPart(t, s, g.box(), 12, 1e-9)
		})
	}
}

func TestLevelSetInThreeDimensions(t *testing.T) {
	for seed := range 2 * *draws {
		g := generator{rand.New(rand.NewPCG(uint64(seed), 5)), 3, false}
		k := g.point()
		s := implicit(xyz, func(x []float64) float64 { return x[2] - 0.4*math.Sin(2*k[0]*x[0]+k[1]*x[1]) - k[2]/2 })
		checkPart(t, Subtract(s, g.shape(1)), g.box(), 8, 1e-6)
	}
}
