package problem

import (
	"fmt"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// Taps are part of how a value depends on the solution elsewhere: it changes by the sum of the Weights times the changes of a slot at the Points.
type Taps struct {
	Slot    Slot
	Points  linalg.Matrix
	Weights []float64

	of *recalled
	// isGiven says that the coordinates alone decide the points.
	isGiven bool
}

// A formula is a compiled expression that may recall.
type formula struct {
	*system
	node  expr.Node
	value *expr.Program
	// slopes gives its derivative by each of the calls, and then the arguments of one after another.
	slopes *expr.Program
	calls  []tapped
	// isLinear says that those are the same for any solution.
	isLinear bool
}

type tapped struct {
	*recalled
	orders  []int
	isGiven bool
}

func (s *system) newFormula(n expr.Node, inputs []expr.Node) *formula {
	g, f := s.g, &formula{system: s, node: n, value: s.g.Compile(inputs, []expr.Node{n}), isLinear: true}
	var slopes, arguments []expr.Node
	for _, call := range s.calls(n) {
		r, args, v := s.callee(call), g.Operands(call), g.Variable(recalledClass)
		slope := g.Replacement(v, call)(g.Partial(v)(g.Rewrite(n, call, v)))
		slopes, arguments = append(slopes, slope), append(arguments, args...)
		if f.isLinear = f.isLinear && !g.Uses(slope, solvedClass) && !g.Uses(s.sum(args), solvedClass); r.sum != nil {
			f.isLinear, args = f.isLinear && r.sum.values.isLinear && total(g.Orders(call)) == 0, args[:2]
		}
		f.calls = append(f.calls, tapped{r, g.Orders(call), !slices.ContainsFunc(args, func(arg expr.Node) bool { return g.Uses(arg, solvedClass) })})
	}
	f.isLinear = f.isLinear && len(s.find(expr.Less, solvedClass, n)) == 0
	f.slopes = g.Compile(inputs, append(slopes, arguments...))
	return f
}

// follow visits the taps of the sum of some rows of the slopes' results. Their points are the calls' arguments.
func (f *formula) follow(results linalg.Matrix, isGiven bool, visit func(Taps)) {
	next := len(f.calls)
	for k, call := range f.calls {
		weights, args := results.Col(k), results.Columns(next, next+len(call.orders))
		if next += args.Cols; call.sum == nil {
			visit(Taps{f.slotOf(call.recalled, call.orders), args, weights, call.recalled, isGiven && call.isGiven})
			continue
		}
		for i, weight := range weights {
			if weight != 0 {
				call.sum.tap(call.orders, args.Slice(i, i+1, 0, args.Cols), weight, isGiven && call.isGiven, visit)
			}
		}
	}
}

// tap visits those of a multiple of the sum or a derivative, at one row of its inputs.
func (u *sum) tap(orders []int, x linalg.Matrix, factor float64, isGiven bool, visit func(Taps)) {
	if f := u.values; total(orders) == 0 && len(f.calls) > 0 {
		u.integrate(f.slopes, len(f.calls), x, factor, func(weighted linalg.Matrix) { f.follow(weighted, isGiven, visit) })
	} else if f = u.derivatives[fmt.Sprint(orders)]; f != nil {
		jet.WithArena(func(arena *jet.Arena) {
			results := u.run(arena, f.slopes, x)
			kernel.Affine(results.Data[:len(f.calls)], results.Data, factor, 0)
			f.follow(results, isGiven, visit)
		})
	}
}

// Reaches says whether a residual has taps.
func (r *Residual) Reaches() bool { return r.system != nil && len(r.formulas) > 0 }

// Tap visits those at each of the points. A tap whose weight is zero may have no point.
func (r *Residual) Tap(arena *jet.Arena, at Arguments, visit func(point int, taps Taps)) {
	f := r.formulas[min(at.Material, len(r.formulas)-1)]
	r.run(arena, f.slopes, at, at.Points.Rows, func(lo int, results linalg.Matrix) {
		for i := range results.Rows {
			f.follow(results.Slice(i, i+1, 0, results.Cols), true, func(taps Taps) {
				taps.Points = f.admitted(taps.of, taps.Points)
				visit(lo+i, taps)
			})
		}
	})
}

// survey looks at where the statements reach, from some points. It refuses one that leaves the domain. It returns the shortest
// delay, which is negative if one looks ahead, and zero if the solution decides it.
func (c *compiler) survey() (lag float64) {
	lag = math.Inf(1)
	statements := slices.Concat(c.equations, c.conditions, c.totals, c.lumped)
	for _, v := range c.g.Variables(integralClass, c.used(statements, c.outputs)...) {
		statements = append(statements, *c.integrals[v])
	}
	for i := 0; i < len(statements) && c.Recalls; i++ {
		if n := c.resolve(c.expand(statements[i].node)); c.g.Uses(n, recalledClass) {
			lag = min(lag, c.surveyOne(n, statements[i]))
		}
	}
	return lag
}

func (c *compiler) surveyOne(n expr.Node, s statement) (lag float64) {
	inputs, variables, past := c.Inputs(), c.inputNodes(), c.pastInput()
	variables = append(variables, c.g.Variables(anyClass&^(coordinateClass|timeClass), n)...)
	f := c.newFormula(n, variables)
	c.deriveSums()
	c.checkSize(s.site)
	lag = math.Inf(1)
	for _, point := range c.surveyPoints(s.place) {
		x := linalg.View(1, len(variables), append(slices.Clone(point), slices.Repeat([]float64{unknowable}, len(variables)-len(point))...))
		f.follow(c.run(new(jet.Arena), f.slopes, x), true, func(taps Taps) {
			for i, weight := range taps.Weights {
				if math.IsInf(weight, 0) && taps.Points.Rows > 1 {
					s.site.fail("an integral here does not exist at %s: its kernel must be weaker than 1/|s - a| at any point a, and fall faster than 1/s at infinity", c.Describe(point))
				}
				for k := range taps.Points.Cols {
					input, v := c.inputOfArgument(taps.of, k), taps.Points.At(i, k)
					if weight == 0 {
						if input == past && v < point[input] { // a kernel that has faded to zero still multiplies a value, and a test reads one
							lag = min(lag, point[input]-v)
						}
						continue
					}
					c.checkReach(taps, input, v, point, s.site)
					switch isPresent := taps.of.lump != nil && v == point[input] && taps.Points.Rows == 1; {
					case input != past || isPresent && taps.isGiven:
					case !taps.isGiven || math.Abs(point[input]-v) <= inputs[input].extent().Slack():
						lag = min(lag, 0)
					default:
						lag = min(lag, point[input]-v)
					}
				}
			}
		})
	}
	return lag
}

// checkReach refuses a value that an input of some taps has, when they are seen from a point.
func (c *compiler) checkReach(taps Taps, input int, v float64, point []float64, at site) {
	axis, name := c.Inputs()[input], "a lump"
	if taps.of.lump == nil {
		name, _ = c.spec.wholeName(c.spec.Unknowns[taps.of.field])
	}
	_, isInside := axis.extent().Admit(v)
	switch {
	case c.domain != nil && axis.Role == Space && v != point[input]:
		at.fail("in a shape, an unknown can be taken at another time or at one fixed point, but not at a point that moves")
	case isInside || math.IsNaN(v):
	case input == c.pastInput() && v < axis.Low && !taps.of.hasHistory:
		at.fail("at %s this needs %s at %s = %.6g, before its range. Give its history among the conditions, as in %[2]s = 1 before %[3]s = %[5]v", c.Describe(point), name, axis.Name, v, axis.Low)
	case taps.isGiven:
		at.fail("at %s this needs %s at %s = %.6g, and %[3]s runs only from %[5]v to %v", c.Describe(point), name, axis.Name, v, axis.Low, axis.High)
	}
}

// surveyPoints returns some of the model's, at a place or, for nil, anywhere. They come close to the ends of each range.
func (c *compiler) surveyPoints(place *Place) (points [][]float64) {
	const count, inset = 24, 1e-6
	for i := range count {
		var point []float64
		for j, input := range c.Inputs() {
			_, share := math.Modf(float64(i) * math.Sqrt(float64(2+j*(j+1)/2)))
			if i < 4 {
				share = math.Abs(float64((i>>(j%2))&1) - inset)
			}
			point = append(point, input.Low+share*(input.High-input.Low))
		}
		if place != nil {
			if place.OnBoundary && c.domain == nil {
				side := c.boxFaces()[i%len(c.boxFaces())]
				point[c.InputOf(side.axis)] = side.at
			}
			for axis, at := range place.At {
				point[c.InputOf(axis)] = at
			}
			if place.instant != nil {
				point[c.time.Axis] = *place.instant
			}
		}
		if place == nil || len(place.Select(new(jet.Arena), c.InSpace(linalg.View(1, len(point), point)))) > 0 {
			points = append(points, point)
		}
	}
	return points
}
