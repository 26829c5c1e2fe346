package neural

import (
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
)

// blockPoints is how many points are evaluated at once.
const blockPoints = 128

// A candidate is a solution in training. Its parameters are the trial's, and then
// the problem's own over their units.
type candidate struct {
	frame
	trial traceable
	units []float64
}

// scalars returns the problem's parameters.
func (c *candidate) scalars(parameters []float64) []float64 {
	scalars := make([]float64, len(c.units))
	kernel.Mul(scalars, c.units, parameters[c.trial.Size():])
	return scalars
}

// A probe is a residual, with the jets that hold its slots.
type probe struct {
	*problem.Residual
	space *jet.Space
	// Slot k is factors[k] times the coefficient of monomials[k].
	monomials []int
	factors   []float64
}

func newProbe(r *problem.Residual, dim int) *probe {
	var derivatives [][]int
	for _, slot := range r.Slots {
		derivatives = append(derivatives, axesOf(slot))
	}
	p := &probe{Residual: r, space: jet.NewSpaceFor(dim, derivatives)}
	for _, axes := range derivatives {
		monomial, factor := p.space.Derivative(axes...)
		p.monomials, p.factors = append(p.monomials, monomial), append(p.factors, factor)
	}
	return p
}

// A block is a residual at a few points, less any targets.
type block struct {
	*probe
	points, normals linalg.Matrix
	targets         []float64
	// first is the index of its first row, and weights multiply the rows.
	first   int
	weights []float64
}

// blocks cuts a rule into blocks, whose rows are numbered from first on.
func (p *probe) blocks(rule geom.Rule, targets []float64, first int) (blocks []block) {
	for lo, n := 0, len(rule.Weights); lo < n; lo += blockPoints {
		hi := min(lo+blockPoints, n)
		k := block{probe: p, points: rule.Points.Slice(lo, hi, 0, rule.Points.Cols), first: first + lo, weights: rule.Weights[lo:hi]}
		if rule.Normals.Cols > 0 {
			k.normals = rule.Normals.Slice(lo, hi, 0, rule.Normals.Cols)
		}
		if targets != nil {
			k.targets = targets[lo:hi]
		}
		blocks = append(blocks, k)
	}
	return blocks
}

// own returns the block's part of a vector with a number for each row.
func (k block) own(all []float64) []float64 { return all[k.first:][:k.points.Rows] }

// eachBlock visits the blocks in parallel, each with a batch at its points.
func eachBlock(pool *parallel.Pool, blocks []block, visit func(i int, b jet.Batch, k block)) {
	pool.For(len(blocks), func(i int) {
		jet.WithArena(func(arena *jet.Arena) {
			visit(i, jet.Batch{Space: blocks[i].space, Arena: arena, N: blocks[i].points.Rows}, blocks[i])
		})
	})
}

// A tangent is a block's unweighted rows, and their partial derivatives in the slots and scalars.
type tangent struct {
	values   []float64
	partials linalg.Matrix
	pull     network.Pullback
}

// evaluate returns a block's rows, with their partial derivatives if asked.
func (c *candidate) evaluate(b jet.Batch, k block, parameters []float64, withPartials bool) tangent {
	table := func(columns int) linalg.Matrix { return linalg.View(b.N, columns, b.Floats(b.N*columns)) }
	y, slots := b.NewMatrix(len(c.fields)), table(len(k.Slots))
	t := tangent{values: b.Floats(b.N), pull: c.trial.Trace(b, parameters, y, c.enter(b, k.points))}
	for i, slot := range k.Slots {
		scale := c.fields[slot.Field]
		if k.monomials[i] > 0 {
			scale.Centre = 0
		}
		kernel.Affine(slots.Col(i), b.Part(y.Col(slot.Field), k.monomials[i]), k.factors[i]*scale.Unit, scale.Centre)
	}
	if withPartials {
		t.partials = table(len(k.Slots) + len(k.Scalars))
	}
	k.Eval(b.Arena, problem.Arguments{Points: k.points, Normals: k.normals, Slots: slots, Scalars: c.scalars(parameters)}, t.values, t.partials)
	if k.targets != nil {
		kernel.Sub(t.values, t.values, k.targets)
	}
	return t
}

// differentiate sets jacobian to the derivatives of a block's weighted rows, and returns those rows.
func (c *candidate) differentiate(b jet.Batch, k block, parameters []float64, jacobian linalg.Matrix) []float64 {
	t, adjoints := c.evaluate(b, k, parameters, true), b.NewMatrix(len(c.fields))
	adjoints.Zero()
	for i := range t.partials.Cols {
		kernel.Mul(t.partials.Col(i), t.partials.Col(i), k.weights)
	}
	for i, slot := range k.Slots {
		kernel.Axpy(b.Part(adjoints.Col(slot.Field), k.monomials[i]), k.factors[i]*c.fields[slot.Field].Unit, t.partials.Col(i))
	}
	t.pull(adjoints, jacobian)
	scalars := jacobian.Columns(c.trial.Size(), jacobian.Cols)
	scalars.Zero()
	for i, scalar := range k.Scalars {
		kernel.Axpy(scalars.Col(scalar), c.units[scalar], t.partials.Col(len(k.Slots)+i))
	}
	kernel.Mul(t.values, t.values, k.weights)
	return t.values
}

// rows are the weighted residuals at the present points. They implement [train.Rows].
type rows struct {
	*candidate
	pool   *parallel.Pool
	blocks []block
	// The first exact of the count rows are not observations.
	count, exact int

	parameters, room []float64
}

func (r *rows) Residuals(parameters []float64) []float64 {
	r.parameters = parameters
	residuals := make([]float64, r.count)
	eachBlock(r.pool, r.blocks, func(_ int, b jet.Batch, k block) {
		kernel.Mul(k.own(residuals), r.evaluate(b, k, parameters, false).values, k.weights)
	})
	kernel.Affine(residuals, residuals, -1, 0)
	return residuals
}

// Jacobian returns a matrix that lasts until the next call.
func (r *rows) Jacobian() linalg.Matrix {
	stride, columns := (r.count+7)&^7|8, len(r.parameters) // an odd number of cache lines
	if len(r.room) < stride*columns {
		r.room = make([]float64, (stride+blockPoints)*columns)
	}
	jacobian := linalg.Matrix{Rows: r.count, Cols: columns, Stride: stride, Data: r.room}
	eachBlock(r.pool, r.blocks, func(_ int, b jet.Batch, k block) {
		r.differentiate(b, k, r.parameters, jacobian.Slice(k.first, k.first+b.N, 0, columns))
	})
	return jacobian
}

// gradient returns the gradient of the sum of squares, without storing the whole Jacobian.
func (r *rows) gradient(parameters []float64) []float64 {
	parts, sum := linalg.New(len(parameters), len(r.blocks)), make([]float64, len(parameters))
	eachBlock(r.pool, r.blocks, func(i int, b jet.Batch, k block) {
		jacobian := linalg.View(b.N, len(parameters), b.Floats(b.N*len(parameters)))
		linalg.Gemv(linalg.Transposed, 2, jacobian, r.differentiate(b, k, parameters, jacobian), 0, parts.Col(i))
	})
	for i := range r.blocks {
		kernel.Add(sum, sum, parts.Col(i))
	}
	return sum
}

// scaled are the same rows, for parameters that are counted in some units.
type scaled struct {
	*rows
	units []float64
}

func (s scaled) Residuals(parameters []float64) []float64 {
	own := make([]float64, len(parameters))
	kernel.Mul(own, parameters, s.units)
	return s.rows.Residuals(own)
}

func (s scaled) Jacobian() linalg.Matrix {
	jacobian := s.rows.Jacobian()
	for k, unit := range s.units {
		kernel.Affine(jacobian.Col(k), jacobian.Col(k), unit, 0)
	}
	return jacobian
}
