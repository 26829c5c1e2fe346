package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

func (wave) Bound(_ int, _ []int, box []Interval) Interval {
	return box[0].times(box[1]).function(Exp).plus(box[0])
}

// wild returns an expression that uses any operation, with no care for poles or domains.
func wild(g *Graph, x, y Node, random *rand.Rand, depth int) Node {
	if depth == 0 {
		return []Node{x, y, x, y, g.Const(float64(random.IntN(5) - 2)), g.Const(random.NormFloat64())}[random.IntN(6)]
	}
	a, b := wild(g, x, y, random, depth-1), wild(g, x, y, random, random.IntN(depth))
	if random.IntN(3) == 0 {
		return g.Apply(Sqrt+Op(random.IntN(int(Erf-Sqrt)+1)), a)
	}
	power := []float64{2, 3, -1, -2, 1.5, -0.3, 65, 66, -65}[random.IntN(9)]
	choices := []Node{
		g.Add(a, b), g.Sub(a, b), g.Mul(a, b), g.Div(a, b), g.Pow(a, b), g.Pow(a, g.Const(power)), g.Atan2(a, b), g.Less(a, b),
		g.Abs(a), g.Abs(g.Scale(3, a)), g.Min(a, b), g.Max(a, b), g.Select(g.Less(a, y), b, x), g.Call(0, []int{0, 0}, []Node{a, b}),
	}
	return choices[random.IntN(len(choices))]
}

func TestBoundsEncloseEveryValue(t *testing.T) {
	const points = 64
	random, arena := rand.New(rand.NewPCG(1, 2)), new(jet.Arena)
	for trial := range 20000 {
		g := NewGraph()
		x, y := g.Variable(1), g.Variable(1)
		p := g.Compile([]Node{x, y}, []Node{wild(g, x, y, random, 1+trial%3)})
		box, at, values := make([]Interval, 2), linalg.New(points, 2), linalg.New(points, 1)
		for j := range box {
			low := []float64{0, -1, 4 * random.NormFloat64()}[random.IntN(3)]
			box[j] = Between(low, low+math.Pow(4, float64(random.IntN(7)-4)))
			for i := range points {
				at.Set(i, j, low+box[j].Width()*min(1, max(0, 1.4*random.Float64()-0.2)))
			}
		}
		p.Eval(jet.Batch{Space: jet.Values, Arena: arena, N: points}, values, at, wave{})
		bounds := p.Bounder(wave{}).Over(box)[0]
		for i, v := range values.Data[:points] {
			slack := 1e-9 * min(1+math.Abs(v), math.MaxFloat64)
			if math.IsNaN(v) && !bounds.Undefined || v < bounds.Low-slack || v > bounds.High+slack {
				t.Fatalf("trial %d: %v at (%v, %v) is outside %v, for %v", trial, v, at.At(i, 0), at.At(i, 1), bounds, p.Steps)
			}
		}
	}
}

func TestBoundsAreTightWhereEachVariableOccursOnce(t *testing.T) {
	g := NewGraph()
	x := g.Variable(1)
	shifted := g.Sub(x, One)
	for i, c := range []struct {
		n         Node
		low, high float64
	}{
		{g.Mul(shifted, shifted), 0, 4},
		{g.Abs(shifted), 0, 2},
		{g.Abs(g.Scale(2, x)), 0, 4},
		{g.Max(x, Zero), 0, 2},
		{g.Min(x, One), -1, 1},
		{g.Apply(Exp, g.Scale(-1e12, g.Mul(x, x))), 0, 1},
		{g.Apply(Sin, x), math.Sin(-1), 1},
		{g.Apply(Cos, x), math.Cos(2), 1},
		{g.Apply(Sqrt, x), 0, math.Sqrt2},
		{g.Div(One, g.Add(x, g.Const(2))), 0.25, 1},
		{g.Select(g.Less(x, g.Const(3)), x, g.Const(9)), -1, 2},
	} {
		got := g.Compile([]Node{x}, []Node{c.n}).Bounder(nil).Over([]Interval{Between(-1, 2)})[0]
		if math.Abs(got.Low-c.low) > 1e-15 || math.Abs(got.High-c.high) > 1e-15 {
			t.Errorf("expression %d: got %v, want %v to %v", i, got, c.low, c.high)
		}
	}
}

func TestSlopesAreThoseOfDifferences(t *testing.T) {
	const step = 1e-6
	g := NewGraph()
	x, y := g.Variable(1), g.Variable(2)
	inputs, results := []Node{x, y}, []Node{g.Apply(Exp, g.Sub(g.Apply(Sin, x), y)), g.Div(x, y)}
	values, slopes := g.Compile(inputs, results).Bounder(nil), g.CompileSlopes(inputs, results).Bounder(nil)
	at := func(values ...float64) (box []Interval) {
		for _, v := range values {
			box = append(box, Between(v, v))
		}
		return box
	}
	before := slices.Clone(values.Over(at(0.3-2*step, 1.5+step)))
	after := values.Over(at(0.3+2*step, 1.5-step))
	for k, slope := range slopes.Over(at(0.3, 1.5, 2, -1)) {
		if want := (after[k].Low - before[k].Low) / (2 * step); math.Abs(slope.Low-want) > 1e-8 {
			t.Errorf("result %d has the slope %v, want %v", k, slope, want)
		}
	}
}
