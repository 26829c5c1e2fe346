package separated

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/scatter"
)

// The integral of a product is the product of integrals along the axes. That serves any integrand that separates and is at most
// quadratic in the unknown, at one time. Others are taken at scattered points.

// A piece is an integrand on the box, or where some coordinates are fixed.
type piece struct {
	at       map[int]float64
	products []problem.Product
}

// piecesOf returns the pieces that add up to an integral, or false if it does not separate.
func (f *Form) piecesOf(in problem.Integral) (pieces []piece, ok bool) {
	add := func(at map[int]float64, side int) {
		products, separates := f.products(in.Integrand, at, side)
		_, isTimeFixed := at[f.time]
		ok = ok && separates && (f.time == none || isTimeFixed) && !slices.ContainsFunc(products, func(p problem.Product) bool {
			return len(p.Slots) > 2 || slices.ContainsFunc(p.Slots, func(slot problem.Slot) bool { return slices.Contains(f.AxesOf(slot), f.time) })
		})
		pieces = append(pieces, piece{at, products})
	}
	switch ok = in.Place == nil || in.Place.IsWhole(); {
	case in.Place == nil:
		add(nil, problem.NoSide)
	case !in.Place.OnBoundary:
		add(in.Place.At, problem.NoSide)
	default:
		for _, a := range f.axes {
			_, isFixed := in.Place.At[a.index]
			for end := 0; end < 2 && !a.Periodic; end++ {
				at := map[int]float64{a.index: []float64{a.Low, a.High}[end]}
				maps.Copy(at, in.Place.At)
				ok = ok && !isFixed
				add(at, a.index)
			}
		}
	}
	return pieces, ok
}

// canTake says whether an integral only serves a number, and can be taken in either way.
func (f *Form) canTake(in problem.Integral) bool {
	if in.Constrains || len(in.Integrand.Scalars) > 0 {
		return false
	}
	_, separates := f.piecesOf(in)
	return separates || in.Place == nil || !in.Place.OnBoundary
}

// integrate takes the integrals that separate, and reports whether those are all.
func (s *sum) integrate() (integrals []scatter.Integral, areAll bool) {
	integrals, areAll = make([]scatter.Integral, len(s.Integrals)), true
	for k, in := range s.Integrals {
		pieces, separates := s.piecesOf(in)
		if areAll = areAll && separates; !separates {
			continue
		}
		for _, p := range pieces {
			tables := s.tabulate(p.at)
			for _, product := range p.products {
				value, size := tables.integrate(product)
				integrals[k].Value, integrals[k].Size = integrals[k].Value+value, integrals[k].Size+size
			}
		}
	}
	return integrals, areAll
}

func (j *judge) integrateAtPoints(s *sum, in problem.Integral) scatter.Integral {
	// A number may be made of several integrals, and two rounds differ by the errors of both.
	const share = 0.1
	r := in.Integrand
	slots := s.node(r.Slots)
	return j.points.Integrate(in.Place, func(rule geom.Rule) []float64 {
		values, at := make([]float64, rule.Points.Rows), problem.Arguments{Points: rule.Points, Slots: slots.Values(j.run.Pool, rule.Points, len(r.Slots))}
		jet.WithArena(func(arena *jet.Arena) { r.Eval(arena, at, values, linalg.Matrix{}) })
		return values
	}, func(in scatter.Integral) bool {
		return in.Error <= share*j.tolerance*math.Abs(in.Value) || j.run.Context.Err() != nil
	})
}

// A tabulation has a sum's terms at a rule along each axis. The offset is one more term.
type tabulation struct {
	*sum
	weights []float64
	rules   []geom.Rule
	// known has the factors' values by axis and order, with a column for each term.
	known map[[2]int]linalg.Matrix
}

func (s *sum) tabulate(at map[int]float64) tabulation {
	// The points are enough for a given factor, and change with the round so that their error shows.
	const leastPoints, morePoints = 1000, 5
	nodes, shares := make([]float64, leastPoints+morePoints*s.points), make([]float64, leastPoints+morePoints*s.points)
	quad.Legendre{}.FixedLocations(nodes, shares, -1, 1)
	t := tabulation{sum: s, known: map[[2]int]linalg.Matrix{}}
	pointsOf := func(count int) linalg.Matrix {
		points := linalg.New(count, len(s.inputs))
		for axis, value := range at {
			kernel.Affine(points.Col(axis), points.Col(axis), 0, value)
		}
		return points
	}
	for k, a := range s.axes {
		rule := geom.Rule{Points: pointsOf(1), Weights: []float64{1}}
		if _, isFixed := at[a.index]; !isFixed {
			rule = geom.Rule{Points: pointsOf(len(nodes)), Weights: make([]float64, len(nodes))}
			for i, xi := range nodes {
				x, slope, _ := s.lines[k].at(xi)
				rule.Points.Col(a.index)[i], rule.Weights[i] = x, shares[i]/slope
			}
		}
		t.rules = append(t.rules, rule)
	}
	weights := append(cloud.Map(s.terms, func(own term) expr.Node { return own.weight }), s.graph.Const(s.offset))
	t.weights = s.formula(weights).Values(nil, pointsOf(1), len(weights)).Data
	return t
}

// factors returns the factors of a slot's terms along one axis.
func (t tabulation) factors(k int, slot problem.Slot) linalg.Matrix {
	index := t.axes[k].index
	key, along := [2]int{k, slot.Orders[index]}, slices.Repeat([]int{index}, slot.Orders[index])
	if _, isKnown := t.known[key]; !isKnown {
		results := append(cloud.Map(t.terms, func(own term) expr.Node { return t.derivative(own.factors[k], along) }), t.derivative(expr.One, along))
		t.known[key] = t.formula(results).Values(t.pool, t.rules[k].Points, len(results))
	}
	return t.known[key]
}

// integrate returns the integral of a product, and the sum of its terms' bounds.
func (t tabulation) integrate(p problem.Product) (value, size float64) {
	// Each side of the matrix of terms is a slot, or else the function 1.
	weights := [2][]float64{{p.Scale}, {1}}
	for side := range p.Slots {
		weights[side] = cloud.Map(t.weights, func(w float64) float64 { return w * weights[side][0] })
	}
	terms := linalg.Product(linalg.Plain, linalg.Column(weights[0]), linalg.View(1, len(weights[1]), weights[1]))
	sizes, own := terms.Clone(), terms.Clone()
	for k, rule := range t.rules {
		index := t.axes[k].index
		ones := linalg.Column(slices.Repeat([]float64{1}, len(rule.Weights)))
		sides := [2]linalg.Matrix{ones, ones.Clone()}
		for side, slot := range p.Slots {
			sides[side] = t.factors(k, slot).Clone()
		}
		sides[0].ScaleRows(rule.Weights)
		sides[0].ScaleRows(t.ValuesOf(p.Factors[index], rule.Points.Col(index)))
		for _, whole := range []linalg.Matrix{terms, sizes} {
			linalg.Gemm(t.pool, linalg.Transposed, linalg.Plain, 1, sides[0], sides[1], 0, own)
			kernel.Mul(whole.Data, whole.Data, own.Data)
			kernel.AbsDiff(sides[0].Data, sides[0].Data, 0)
			kernel.AbsDiff(sides[1].Data, sides[1].Data, 0)
		}
	}
	kernel.AbsDiff(sizes.Data, sizes.Data, 0)
	return kernel.Sum(terms.Data), kernel.Sum(sizes.Data)
}
