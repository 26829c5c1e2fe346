package galerkin

import (
	"context"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// A block of the Jacobian is Vᵀ·diag(c)·U, where V and U tabulate a test and a trial operand at a site's
// points, with the roots of the weights, and c is a partial derivative of the integrand. If c is
// constant, less will do. In the volume the block is then one of the basis's own products. On a face, the
// modal tables hold the operands' coefficients in the face's orthonormal basis, and have fewer rows.
type tableKind int

const (
	atPoints tableKind = iota
	modal
)

// An assembler builds one element's matrix. Its rows and columns are the element's blocks, and then the global unknowns.
type assembler struct {
	*sampler
	// matrices has one for each rate, and k is the one at hand.
	matrices []linalg.Matrix
	k        linalg.Matrix
	spans    []frontal.Span // of those, in k
	// lower says that the matrix is symmetric, so that the blocks above its diagonal are left out.
	lower    bool
	products space.Products

	// The site at hand, and the tables that it has needed: for each derivative, and then for each trace.
	site   *site
	roots  []float64
	tables [2][]linalg.Matrix
}

// localSpans returns where an element's blocks, and then the global unknowns, lie in its matrix.
func (s *System) localSpans(i int) (spans []frontal.Span, size int) {
	for _, block := range append(slices.Clip(s.blocks[i]), Block{Span: s.shared}) {
		spans, size = append(spans, frontal.Span{Start: size, Size: block.Size}), size+block.Size
	}
	return spans, size
}

// assemble sets the element's part of the Jacobian, and of those by any rates, unless the context ends. If that is symmetric, it sets only the lower triangle.
func (m *sampler) assemble(ctx context.Context, spans []frontal.Span, matrices ...linalg.Matrix) (symmetric bool) {
	a := assembler{sampler: m, matrices: matrices, k: matrices[0], spans: spans, products: m.e.Products()}
	var sites []site
	var results []linalg.Matrix
	sites, results, a.lower = m.partials()
	for _, k := range matrices {
		for j := range k.Cols {
			if column := k.Col(j); a.lower {
				clear(column[j:])
			} else {
				clear(column)
			}
		}
	}
	for i := range sites {
		mark := a.Mark()
		switch a.begin(&sites[i]); {
		case ctx.Err() != nil:
		case i < len(sites)-len(m.e.constraints):
			a.addSite(results[i])
		default:
			a.addConstraint(m.e.constraints[i-len(sites)+len(m.e.constraints)].constraint, results[i])
		}
		a.Release(mark)
	}
	return a.lower
}

// partials returns the element's sites, with its constraints' last, and their results. It says whether those are symmetric.
func (m *sampler) partials() (sites []site, results []linalg.Matrix, symmetric bool) {
	sites, symmetric = slices.Concat([]site{m.e.volume}, m.e.boundary, m.e.sides), true
	for i := range sites {
		if results = append(results, m.linearise(&sites[i])); sites[i].conditions != nil {
			m.dropCancelled(&sites[i], results[i], results[0])
		}
		symmetric = symmetric && m.plan(sites[i].Integrand).isSymmetric(results[i])
	}
	for _, c := range m.e.constraints {
		sites, results = append(sites, c.site), append(results, m.linearise(&c.site))
		symmetric = symmetric && c.multiplier >= 0 && len(c.Scalars) == 0
	}
	return sites, results, symmetric
}

// linearise returns a site's results with their partial derivatives. If those cannot depend on the solution, it is taken as zero.
func (m *sampler) linearise(at *site) linalg.Matrix {
	if !at.Linear {
		results := space.Matrix(m.Arena, len(at.Weights), len(at.Tests)+at.Gauges+len(at.Partials))
		defer m.Release(m.Mark())
		results.CopyFrom(m.eval(m.at(at), true))
		return results
	}
	arguments := m.arguments(m.Arena, m.e.interior, at, m.scalars)
	clear(arguments.Slots.Data)
	return at.Eval(m.Arena, arguments, true)
}

// dropCancelled sets to zero the partial derivatives on the boundary that are only round-off, as where a stated
// flux has cancelled the element's own. Each is judged against the volume's terms with one more derivative.
func (m *sampler) dropCancelled(at *site, results, volume linalg.Matrix) {
	const roundOff = 1e-14
	type kind struct{ test, trial, order int }
	each := func(in *problem.Integrand, results linalg.Matrix, visit func(kind, []float64, float64)) {
		for _, p := range m.plan(in).products {
			for k, other := range p.others {
				test, trial := p.sides(other)
				low, high := cloud.Range(results.Col(p.results[k]))
				visit(kind{test.field, trial.field, test.rank() + trial.rank()}, results.Col(p.results[k]), max(-low, high))
			}
		}
	}
	sizes := map[kind]float64{}
	each(m.Weak.Volume, volume.Slice(volume.Rows/2, volume.Rows/2+1, 0, volume.Cols), func(k kind, _ []float64, size float64) {
		k.order--
		sizes[k] = max(sizes[k], size)
	})
	each(at.Integrand, results, func(k kind, values []float64, size float64) {
		if size < roundOff*sizes[k] {
			clear(values)
		}
	})
}

// begin makes a site the one at hand.
func (a *assembler) begin(at *site) {
	a.site, a.roots = at, space.Roots(a.Arena, at.Weights)
	for kind := range a.tables {
		a.tables[kind] = append(a.tables[kind][:0], make([]linalg.Matrix, space.Size(a.dim(), a.order)+len(a.Weak.Traces))...)
	}
}

func (a *assembler) addSite(results linalg.Matrix) {
	at, plan := a.site, a.plan(a.site.Integrand)
	for _, p := range plan.products {
		a.k = a.matrices[p.rate]
		a.addProduct(p, results)
	}
	a.k = a.matrices[0]
	for k, partial := range at.Partials {
		if scalar := partial.Argument - len(at.Slots); scalar >= 0 && a.Time == nil {
			a.addVector(plan.tests[partial.Term], at.Slope(results, k), a.global(a.globals.index[at.Scalars[scalar]]), true)
		}
	}
}

// global returns the place in the matrix of a global unknown.
func (a *assembler) global(index int) int { return a.spans[len(a.spans)-1].Start + index }

// A weight is a partial derivative: one number, or one for each point.
type weight struct {
	of     operand
	level  float64
	values []float64
}

// addProduct parts a product's weights into those that are constant and those that vary.
func (a *assembler) addProduct(p product, results linalg.Matrix) {
	var room [2][8]weight
	constant, varying := room[0][:0], room[1][:0]
	inVolume := a.site.Normals.Cols == 0
	// A jump's trace lies below the diagonal as a test function, whatever its field.
	if test, trial := p.sides(p.others[0]); a.lower && test.field < trial.field && test.trace < 0 {
		return
	}
	for k, other := range p.others {
		values := results.Col(p.results[k])
		if isConstant(values) {
			if values[0] != 0 {
				constant = append(constant, weight{of: other, level: values[0]})
			}
			continue
		}
		// Only the products have the fictitious part, which keeps a cut element's matrix regular.
		if low, high := cloud.Range(values); inVolume && a.e.Cut && low*high > 0 {
			level := math.Copysign(min(math.Abs(low), math.Abs(high)), low)
			constant = append(constant, weight{of: other, level: level})
			kernel.Affine(values, values, 1, -level)
		}
		varying = append(varying, weight{of: other, values: values})
	}
	switch {
	case inVolume:
		for _, w := range constant {
			a.addConstant(p, w)
		}
		a.multiply(p, atPoints, varying)
	case p.pivot.trace >= 0 && len(varying) == 0:
		a.multiply(p, modal, constant)
	default:
		a.multiply(p, atPoints, append(varying, constant...))
	}
}

// addConstant adds a term of the volume whose weight is constant.
func (a *assembler) addConstant(p product, w weight) {
	test, trial := p.sides(w.of)
	products, factor := a.products.Of(a.Arena, test.orders, trial.orders)
	rows, cols := a.spans[test.field], a.spans[trial.field]
	for j := range cols.Size {
		first := 0
		if a.lower && rows == cols {
			first = j
		}
		kernel.Axpy(rows.Of(a.k.Col(cols.Start + j))[first:], factor*w.level, products.Col(j)[first:])
	}
}

func isConstant(values []float64) bool {
	for _, v := range values {
		if v != values[0] {
			return false
		}
	}
	return true
}

// A part is the columns of a table that belong to one block of the matrix.
type part struct {
	linalg.Matrix
	start int
}

// multiply adds the product of the pivot's table with the weighted sum of the others'.
func (a *assembler) multiply(p product, kind tableKind, weights []weight) {
	if len(weights) == 0 {
		return
	}
	var room [2][3]part
	pivots, rows := a.parts(room[0][:0], p.pivot, kind), 0
	for _, w := range weights { // tables stay for the whole site, so they come before the scratch
		rows = max(rows, a.table(w.of, kind).Rows)
	}
	rows = min(rows, pivots[0].Rows)
	defer a.Release(a.Mark())
	sums := room[1][:0]
	for _, w := range weights {
		var own [2]part
		for _, from := range a.parts(own[:0], w.of, kind) {
			i := slices.IndexFunc(sums, func(sum part) bool { return sum.start == from.start })
			if i < 0 {
				i, sums = len(sums), append(sums, part{space.Matrix(a.Arena, rows, from.Cols), from.start})
				clear(sums[i].Data)
			}
			w.addTo(sums[i].Matrix, from.Matrix)
		}
	}
	for _, pivot := range pivots {
		pivot.Matrix = pivot.Slice(0, rows, 0, pivot.Cols)
		for _, sum := range sums {
			test, trial := pivot, sum
			if !p.isTest {
				test, trial = sum, pivot
			}
			switch block := a.k.Slice(test.start, test.start+test.Cols, trial.start, trial.start+trial.Cols); {
			case a.lower && test.start == trial.start:
				linalg.GemmLower(nil, linalg.Transposed, linalg.Plain, 1, test.Matrix, trial.Matrix, block)
			case !a.lower || test.start > trial.start:
				linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, test.Matrix, trial.Matrix, 1, block)
			}
		}
	}
}

// addTo adds the weight times a table to a sum, in the rows that both have.
func (w weight) addTo(sum, table linalg.Matrix) {
	rows := min(sum.Rows, table.Rows)
	if w.values == nil && rows == sum.Stride && rows == table.Stride {
		kernel.Axpy(sum.Data, w.level, table.Data)
		return
	}
	for j := range sum.Cols {
		if w.values == nil {
			kernel.Axpy(sum.Col(j)[:rows], w.level, table.Col(j))
		} else {
			kernel.MulAdd(sum.Col(j), w.values, table.Col(j))
		}
	}
}

// parts appends an operand's table for the element's polynomials and, for a jump, that for the trace's.
func (a *assembler) parts(parts []part, o operand, kind tableKind) []part {
	own, table := a.spans[o.field], a.table(o, kind)
	parts = append(parts, part{table.Columns(0, own.Size), own.Start})
	if o.trace >= 0 {
		parts = append(parts, part{table.Columns(a.e.Size(), table.Cols), a.spans[len(a.Fields)+a.site.first+o.trace].Start})
	}
	return parts
}

// table returns that of an operand. A jump's has the trace's columns after the element's.
func (a *assembler) table(o operand, kind tableKind) linalg.Matrix {
	index := o.derivative
	if o.trace >= 0 {
		index = len(a.tables[kind]) - 1 - o.trace
	}
	if a.tables[kind][index].Cols == 0 {
		if o.trace >= 0 {
			a.tables[kind][index] = a.jumpTable(o.trace, kind)
		} else {
			a.tables[kind][index] = a.derivativeTable(o, kind)
		}
	}
	return a.tables[kind][index]
}

func (a *assembler) derivativeTable(o operand, kind tableKind) linalg.Matrix {
	if kind == atPoints {
		table := a.e.Tabulate(a.Arena, a.site.Points, a.roots, o.orders)
		a.e.Orthonormalise(table)
		return table
	}
	modes := space.Matrix(a.Arena, a.site.face.Table.Cols, a.e.Size())
	defer a.Release(a.Mark())
	linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, a.site.face.Table, a.e.Tabulate(a.Arena, a.site.Points, a.roots, o.orders), 0, modes)
	a.e.Orthonormalise(modes)
	return modes
}

func (a *assembler) jumpTable(t int, kind tableKind) linalg.Matrix {
	block, polynomials, sign := a.trace(a.site, t)
	n, field := a.e.Size(), a.Weak.Traces[t].Field
	if kind == atPoints {
		modes := a.table(operand{field: field, trace: t}, modal)
		table := space.Matrix(a.Arena, polynomials.Rows, modes.Cols)
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, polynomials, modes, 0, table)
		return table
	}
	modes := space.Matrix(a.Arena, block.Size, n+block.Size)
	modes.Zero()
	defer a.Release(a.Mark())
	a.eachPart(a.site, a.site.face.roots, t, func(column int, factors []float64) {
		table := a.e.Tabulate(a.Arena, a.site.Points, factors, space.Terms(a.dim(), 1)[column/len(a.Fields)])
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, polynomials, table, 1, modes.Columns(0, n))
	})
	a.e.Orthonormalise(modes.Columns(0, n))
	for i := range block.Size {
		modes.Set(i, n+i, -sign)
	}
	return modes
}

// addVector adds the integrals of some values against an operand to a column of the matrix, or else to a row.
func (a *assembler) addVector(o operand, values []float64, line int, isColumn bool) {
	parts := a.parts(nil, o, atPoints)
	weighted := a.Floats(len(values))
	kernel.Mul(weighted, values, a.roots)
	for _, p := range parts {
		for j := range p.Cols {
			row, column := line, p.start+j
			if isColumn {
				row, column = column, row
			}
			if !a.lower || row >= column {
				a.k.Col(column)[row] += kernel.Dot(p.Col(j), weighted)
			}
		}
	}
}
