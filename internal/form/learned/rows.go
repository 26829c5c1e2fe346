package learned

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/scatter"
	"github.com/pounet/pounet/internal/solution"
)

// A probe is a residual, with the stencil that holds its slots.
type probe struct {
	*problem.Residual
	stencil *pursuit.Stencil
	// Slot k is scales[k] times column places[k], as the stencil's coordinates are scaled.
	places []int
	scales []float64
}

func newProbe(p *problem.Problem, r *problem.Residual) *probe {
	pr := &probe{Residual: r}
	pr.stencil, pr.places = pursuit.NewStencil(len(p.Coordinates), cloud.Map(r.Slots, p.AxesOf))
	for _, slot := range r.Slots {
		pr.scales = append(pr.scales, math.Ldexp(1/p.Extent(slot), slot.Order()))
	}
	return pr
}

// slots returns the values of a probe's slots at some scaled points.
func (p *probe) slots(arena *jet.Arena, u pursuit.Expansion, z linalg.Matrix) linalg.Matrix {
	field, slots := u.Derivatives(arena, p.stencil, z), newMatrix(arena, z.Rows, len(p.Slots))
	for k, slot := range p.Slots {
		kernel.Affine(slots.Col(k), field(slot.Field).Col(p.places[k]), p.scales[k], 0)
	}
	return slots
}

func newMatrix(arena *jet.Arena, rows, columns int) linalg.Matrix {
	return linalg.View(rows, columns, arena.Floats(rows*columns))
}

// A law is a residual that should vanish at a place, which is nil for the whole domain.
type law struct {
	*probe
	place *problem.Place
	// given, unless it is nil, is what the residual should equal instead.
	given *problem.Residual
	// wraps says that its place is the end of a period, and that it should equal its value at the start.
	wraps bool
	// share is its fraction of all the rows, and weight multiplies them.
	share, weight float64
}

// A block is a law at a few points. The rule's weights are their shares of its mean square.
type block struct {
	*law
	geom.Rule
	pursuit.Block
	// observed, unless it is nil, is what the residual should equal.
	observed []float64
}

// A system is the rows of some laws.
type system struct {
	*solver
	pursuit.System
	blocks []*block
}

func (s *solver) newSystem() *system {
	return &system{solver: s, System: pursuit.System{Search: &s.search}}
}

// add appends the rows of a law at some points. Their factors may be nil, for ones.
func (sys *system) add(l *law, rule geom.Rule, factors []float64) {
	n, dim := len(rule.Weights), len(sys.Coordinates)
	if factors == nil {
		factors = slices.Repeat([]float64{1}, n)
	}
	z := sys.scaled(rule.Points)
	for lo := 0; lo < n; lo += pursuit.BlockRows {
		hi := min(lo+pursuit.BlockRows, n)
		b := &block{law: l}
		b.Block = pursuit.Block{Stencil: l.stencil, Z: z.Slice(lo, hi, 0, dim), First: sys.Rows + lo, Factors: factors[lo:hi], Shares: rule.Weights[lo:hi]}
		if b.Points, b.Weights = rule.Points.Slice(lo, hi, 0, dim), rule.Weights[lo:hi]; rule.Normals.Cols > 0 {
			b.Normals = rule.Normals.Slice(lo, hi, 0, dim)
		}
		if l.wraps { // its twins are a period back
			b.Twins = b.Z.Clone()
			for axis := range l.place.At {
				kernel.Affine(b.Twins.Col(axis), b.Twins.Col(axis), 0, -1)
			}
		}
		b.Source = slices.Index(sys.laws, l)
		b.Blind = func(row int) [][]float64 { return sys.across(b, row) }
		b.Near = func(u pursuit.Expansion, rows []int, z linalg.Matrix) []float64 { return sys.near(b, u, rows, z) }
		sys.blocks, sys.Blocks = append(sys.blocks, b), append(sys.Blocks, &b.Block)
	}
	sys.Rows += n
}

// near returns a block's law at some of its rows, which are moved to other scaled points.
func (s *solver) near(b *block, u pursuit.Expansion, rows []int, z linalg.Matrix) []float64 {
	rule, moves := b.Pick(rows), linalg.PickRows(b.Z, rows)
	for axis, c := range s.Coordinates { // a coordinate that does not move keeps its digits, and so its place
		kernel.Sub(moves.Col(axis), z.Col(axis), moves.Col(axis))
		kernel.Axpy(rule.Points.Col(axis), (c.High-c.Low)/2, moves.Col(axis))
	}
	return s.plain(b.law, rule).residuals(u)
}

// across returns the directions that leave a row's place.
func (s *solver) across(b *block, row int) (directions [][]float64) {
	if b.place == nil {
		return nil
	}
	normal := make([]float64, len(s.Coordinates))
	for axis, c := range s.Coordinates {
		if _, isFixed := b.place.At[axis]; isFixed {
			directions = append(directions, make([]float64, len(normal)))
			directions[len(directions)-1][axis] = 1
		} else if b.Normals.Cols > 0 {
			normal[axis] = b.Normals.At(row, axis) * (c.High - c.Low)
		}
	}
	if linalg.Normalise(normal) > 0 {
		directions = append(directions, normal)
	}
	return directions
}

// plain returns the system of one law at some points, with no factors.
func (s *solver) plain(l *law, rule geom.Rule) *system {
	sys := s.newSystem()
	if rule.Weights == nil {
		rule.Weights = make([]float64, rule.Points.Rows)
	}
	sys.add(l, rule, nil)
	return sys
}

// scaled maps points from the box to [-1, 1].
func (s *solver) scaled(points linalg.Matrix) linalg.Matrix {
	z := linalg.New(points.Rows, points.Cols)
	for axis, c := range s.Coordinates {
		kernel.Affine(z.Col(axis), points.Col(axis), 1, -c.Low)
		kernel.Affine(z.Col(axis), z.Col(axis), 2/(c.High-c.Low), -1)
	}
	return z
}

// eachBlock visits the blocks in parallel.
func (sys *system) eachBlock(visit func(*block, *jet.Arena)) {
	sys.Pool.For(len(sys.blocks), func(i int) {
		jet.WithArena(func(arena *jet.Arena) { visit(sys.blocks[i], arena) })
	})
}

// residuals returns the rows of an expansion.
func (sys *system) residuals(u pursuit.Expansion) []float64 {
	rows := make([]float64, sys.Rows)
	sys.eachBlock(func(b *block, arena *jet.Arena) { b.evaluate(arena, u, b.Own(rows), linalg.Matrix{}) })
	return rows
}

// evaluate sets a block's rows and any partial derivatives by its slots and scalars, which lack the rows' factors. It returns the slots.
func (b *block) evaluate(arena *jet.Arena, u pursuit.Expansion, rows []float64, partials linalg.Matrix) linalg.Matrix {
	slots := b.slots(arena, u, b.Z)
	if b.wraps { // its residual is a slot
		kernel.Sub(slots.Data, slots.Data, b.slots(arena, u, b.Twins).Data)
	}
	at := problem.Arguments{Points: b.Points, Normals: b.Normals, Slots: slots, Scalars: u.Parameters}
	if b.Eval(arena, at, rows, partials); b.given != nil {
		given := arena.Floats(len(rows))
		b.given.Eval(arena, at, given, linalg.Matrix{})
		kernel.Sub(rows, rows, given)
	}
	if b.observed != nil {
		kernel.Sub(rows, rows, b.observed)
	}
	kernel.Mul(rows, rows, b.Factors)
	return slots
}

func (sys *system) linearise(u pursuit.Expansion) {
	sys.Misfit, sys.Image, sys.Origin = make([]float64, sys.Rows), make([]float64, sys.Rows), u.Parameters
	sys.eachBlock(func(b *block, arena *jet.Arena) {
		partials := newMatrix(arena, b.Z.Rows, len(b.Slots)+len(b.Scalars))
		slots := b.evaluate(arena, u, b.Own(sys.Misfit), partials)
		partials.ScaleRows(b.Factors)
		for range len(u.Fields) - len(b.Operators) {
			b.Operators = append(b.Operators, linalg.New(b.Z.Rows, b.Columns()))
		}
		b.ByParameter = linalg.New(b.Z.Rows, len(u.Parameters))
		for j, k := range b.Scalars {
			if !sys.isHolding {
				copy(b.ByParameter.Col(k), partials.Col(len(b.Slots)+j))
			}
		}
		for k, slot := range b.Slots {
			kernel.MulAdd(b.Own(sys.Image), partials.Col(k), slots.Col(k))
			kernel.Affine(b.Operators[slot.Field].Col(b.places[k]), partials.Col(k), b.scales[k], 0)
		}
	})
}

// A survey is a law at more points than it will keep.
type survey struct {
	*law
	geom.Rule
	misfit []float64
	// sizes has a column for each field: how much each row changes if that varies by 1 across the domain.
	sizes linalg.Matrix
}

func (s *solver) survey(l *law, u pursuit.Expansion, n int) (survey, error) {
	v := survey{law: l, Rule: s.points.At(l.place, n)}
	if len(v.Weights) == 0 {
		if l.place != nil {
			return v, l.place.Empty()
		}
		return v, scatter.ErrTooSmall
	}
	sys := s.plain(l, v.Rule)
	sys.linearise(u)
	v.misfit, v.sizes = sys.Misfit, linalg.New(sys.Rows, len(u.Fields))
	for _, b := range sys.blocks {
		for field, operator := range b.Operators {
			b.measure(b.Own(v.sizes.Col(field)), operator)
		}
	}
	for i, miss := range v.misfit {
		for field := range u.Fields {
			miss += v.sizes.At(i, field)
		}
		if !kernel.IsFinite(miss) {
			return v, l.Failure(linalg.PickRows(v.Points, []int{i}).Data[:u.Axes])
		}
	}
	return v, nil
}

// measure estimates sizes, from the effect of each derivative on the box's lowest mode.
func (b *block) measure(sizes []float64, operator linalg.Matrix) {
	const curvature = math.Pi * math.Pi / 4
	room := make([]float64, len(sizes))
	for k := range b.Axes {
		kernel.MulAdd(room, operator.Col(1+k), operator.Col(1+k))
	}
	for i, square := range room {
		sizes[i] = math.Abs(operator.At(i, 0)) + math.Sqrt(square)
	}
	for column := 1 + len(b.Axes); column < operator.Cols; column++ {
		kernel.AbsDiff(room, operator.Col(column), 0)
		kernel.Axpy(sizes, curvature, room)
	}
}

// draw returns a system with about n rows at new points, linearised about an expansion. No point counts
// for less than floor times an even one, so that the solution is held also where it hardly adds to a mean.
func (s *solver) draw(laws []*law, u pursuit.Expansion, n int, floor float64) (*system, error) {
	const oversampling, leastRows = 2, 24
	surveys := make([]survey, len(laws))
	for k, l := range laws {
		var err error
		if surveys[k], err = s.survey(l, u, oversampling*max(leastRows, int(l.share*float64(n)))); err != nil {
			return nil, err
		}
	}
	sys, units := s.newSystem(), s.units(u, surveys)
	for _, v := range surveys {
		count := len(v.Weights)
		sizes, interest := make([]float64, count), make([]float64, count)
		linalg.Gemv(linalg.Plain, 1, v.sizes, units, 0, sizes)
		kernel.Affine(sizes, sizes, 0.5, 0.5*cmp.Or(solution.MomentsOf(sizes, v.Weights).RMS(), 1))
		for i, share := range v.Weights {
			v.Weights[i] = max(share, floor/float64(count))
			interest[i] = math.Abs(v.misfit[i]) * math.Sqrt(v.Weights[i]) / sizes[i]
		}
		// Half of the points that are kept follow the residual.
		kernel.Affine(interest, interest, float64(count)/cmp.Or(kernel.Sum(interest), 1), 1)
		rows, factors := s.points.Choose(slices.Repeat([]float64{1}, count), interest, (count+1)/oversampling)
		rule := v.Pick(rows)
		kernel.Mul(rule.Weights, rule.Weights, factors)
		for k, i := range rows {
			factors[k] = v.weight * math.Sqrt(rule.Weights[k]) / sizes[i]
		}
		sys.add(v.law, rule, factors)
	}
	sys.linearise(u)
	return sys, nil
}

// units returns how much each field varies or, while that is less, how far it may be from the solution.
func (s *solver) units(u pursuit.Expansion, surveys []survey) []float64 {
	const points = 1000
	doubts, units, moments := make([]float64, len(u.Fields)), make([]float64, len(u.Fields)), make([]solution.Moments, len(u.Fields))
	for field := range u.Fields {
		// Under hard constraints a field N is as large as the unknown G + D·N, over D.
		m, factors := s.meter(s.outputs[field], u, points), []float64(nil)
		for _, b := range m.blocks {
			factors = append(factors, b.Operators[field].Col(0)...)
		}
		kernel.Affine(m.Misfit, m.Misfit, 1/linalg.Norm(factors), 0)
		moments[field], s.terms[field] = solution.MomentsOf(m.unweighted(m.Misfit)), 0
	}
	for _, v := range surveys {
		sizes, terms := make([]float64, len(u.Fields)), 0.0
		for field := range sizes {
			sizes[field] = solution.MomentsOf(v.sizes.Col(field), v.Weights).RMS()
			terms += sizes[field] * moments[field].Std()
		}
		for _, slot := range v.Slots {
			if field := slot.Field; slot.Order() == v.stencil.Order && sizes[field] > 0 {
				doubts[field] = max(doubts[field], solution.MomentsOf(v.misfit, v.Weights).RMS()/sizes[field])
				s.terms[field] = max(s.terms[field], terms/sizes[field])
			}
		}
	}
	for field, m := range moments {
		if units[field] = 1; m.RMS()+doubts[field]+s.terms[field] > 0 {
			units[field] = max(doubts[field], m.FieldYardstick(doubts[field], s.terms[field]))
		}
	}
	s.scales = units
	return units
}
