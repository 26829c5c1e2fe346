package expr

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
)

// wave is the one table of these tests: exp(a·b) + a.
type wave struct{}

func (wave) Eval(_ int, b jet.Batch, y, x linalg.Matrix) {
	b.Mul(y.Col(0), x.Col(0), x.Col(1))
	b.Exp(y.Col(0), y.Col(0))
	for i, a := range x.Col(0) {
		y.Col(0)[i] += a
	}
}

// A twin is an expression, and the same function in plain Go.
type twin struct {
	node Node
	at   func(x, y float64) float64
}

// randomTwin keeps every value within (0, 1), where all the functions are defined.
func randomTwin(g *Graph, x, y Node, random *rand.Rand, depth int) twin {
	if depth == 0 {
		c := 0.2 + 0.6*random.Float64()
		return []twin{
			{x, func(x, _ float64) float64 { return x }},
			{y, func(_, y float64) float64 { return y }},
			{g.Const(c), func(_, _ float64) float64 { return c }},
		}[random.IntN(3)]
	}
	a, b := randomTwin(g, x, y, random, depth-1), randomTwin(g, x, y, random, depth-1)
	op, power := Sqrt+Op(random.IntN(int(Erf-Sqrt)+1)), []float64{-2, 3, 0.5, 1.7}[random.IntN(4)]
	choices := []twin{
		{g.Add(a.node, b.node), func(a, b float64) float64 { return a + b }},
		{g.Sub(a.node, g.Scale(2, b.node)), func(a, b float64) float64 { return a - 2*b }},
		{g.Mul(a.node, b.node), func(a, b float64) float64 { return a * b }},
		{g.Div(a.node, b.node), func(a, b float64) float64 { return a / b }},
		{g.Pow(a.node, b.node), math.Pow},
		{g.Pow(a.node, g.Const(power)), func(a, _ float64) float64 { return math.Pow(a, power) }},
		{g.Atan2(a.node, g.Scale(-1, b.node)), func(a, b float64) float64 { return math.Atan2(a, -b) }},
		{g.Max(a.node, b.node), math.Max},
		{g.Call(0, []int{0, 0}, []Node{a.node, b.node}), func(a, b float64) float64 { return math.Exp(a*b) + a }},
		{g.Apply(op, a.node), func(a, _ float64) float64 { return operations[op].unary(a) }},
	}
	chosen := choices[min(random.IntN(2*len(choices)), len(choices)-1)]
	return twin{
		g.Add(g.Const(0.5), g.Scale(0.3, g.Apply(Sin, chosen.node))),
		func(x, y float64) float64 { return 0.5 + 0.3*math.Sin(chosen.at(a.at(x, y), b.at(x, y))) },
	}
}

func run(p *Program, order int, points linalg.Matrix) (jet.Batch, linalg.Matrix) {
	b := jet.Batch{Space: jet.NewSpace(points.Cols, order), Arena: new(jet.Arena), N: points.Rows}
	y := b.NewMatrix(len(p.Results))
	p.Eval(b, y, b.Coordinates(points), wave{})
	return b, y
}

// Values are checked against plain Go, first derivatives against differences,
// and higher ones by taking them partly in the graph and partly in jets.
func TestRandomExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	points := linalg.View(3, 2, []float64{0.31, 0.52, 0.77, 0.68, 0.43, 0.24})
	for trial := range 500 {
		g := NewGraph()
		x, y := g.Variable(1), g.Variable(1)
		f, dx, dy := randomTwin(g, x, y, random, 3), g.Partial(x), g.Partial(y)
		saved, err := json.Marshal(g.Compile([]Node{x, y}, []Node{f.node, dx(f.node), dy(dx(f.node)), dx(dy(dy(dx(f.node))))}))
		program := new(Program)
		if err != nil || json.Unmarshal(saved, program) != nil || program.Check(2, 4, []int{2}) != nil {
			t.Fatalf("trial %d: the program does not survive saving: %s", trial, saved)
		}
		_, values := run(program, 0, points)
		b, jets := run(program, 2, points)
		for i := range points.Rows {
			const h = 1e-6
			u, v := points.At(i, 0), points.At(i, 1)
			fromJet := func(result int, axes ...int) float64 {
				monomial, factor := b.Derivative(axes...)
				return factor * b.Part(jets.Col(result), monomial)[i]
			}
			for k, c := range []struct{ got, want, tolerance float64 }{
				{values.At(i, 0), f.at(u, v), 1e-12},
				{values.At(i, 1), (f.at(u+h, v) - f.at(u-h, v)) / (2 * h), 1e-6},
				{fromJet(0), values.At(i, 0), 1e-12},
				{fromJet(0, 0), values.At(i, 1), 1e-10},
				{fromJet(0, 0, 1), values.At(i, 2), 1e-10},
				{fromJet(2, 0, 1), values.At(i, 3), 1e-8},
			} {
				if !(math.Abs(c.got-c.want) <= c.tolerance*max(1, math.Abs(c.want))) {
					t.Fatalf("trial %d, check %d: got %v, want %v", trial, k, c.got, c.want)
				}
			}
		}
	}
}

func TestUntakenBranchDoesNoHarm(t *testing.T) {
	g := NewGraph()
	x := g.Variable(1)
	f := g.Select(g.Less(Zero, x), g.Add(g.Apply(Log, x), g.Apply(Log, Zero)), g.Pow(x, g.Const(3)))
	program := g.Compile([]Node{x}, []Node{f, g.Partial(x)(f)})
	if _, err := json.Marshal(program); err != nil {
		t.Errorf("log(0) cannot be saved: %v", err)
	}
	if _, y := run(program, 1, linalg.View(1, 1, []float64{-2})); [4]float64(y.Data) != [4]float64{-8, 12, 12, -12} {
		t.Errorf("got %v, want the jets of x³ and its slope at -2", y.Data)
	}
}

func TestGraphStopsGrowing(t *testing.T) {
	g := NewGraph()
	x := g.Variable(1)
	f, derive := g.Apply(Tan, g.Apply(Exp, g.Mul(x, x))), g.Partial(x)
	for range 1000 {
		f = derive(f)
	}
	if !g.Full() || len(g.terms) > MaxNodes {
		t.Errorf("a thousand derivatives left %d nodes", len(g.terms))
	}
}

// FuzzProgram shows that a program which passes its check cannot panic.
func FuzzProgram(f *testing.F) {
	f.Add(`{"inputs":2,"steps":[{"op":"const","value":2},{"op":"pow","args":[0,2]},{"op":"call","args":[3,1],"orders":[1,0]},{"op":"select","args":[2,3,4]}],"results":[5]}`)
	f.Add(`{"inputs":2,"steps":[{"op":"const"},{"op":"sub","args":[2,2]},{"op":"atan2","args":[3,3]}],"results":[0]}`)
	f.Add(`{"inputs":2,"steps":[{"op":"add","args":[0,2]}],"results":[2]}`)
	f.Fuzz(func(_ *testing.T, text string) {
		if p := new(Program); json.Unmarshal([]byte(text), p) == nil && p.Check(2, 1, []int{2}) == nil {
			run(p, 2, linalg.New(2, 2))
		}
	})
}
