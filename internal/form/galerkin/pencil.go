package galerkin

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// A Pencil has each element's part of K, M and N: the derivatives of F by x and by its rates.
type Pencil struct {
	*System
	// matrices has K, M and perhaps N, each by elements. M and N have only the rows and columns of an element's fields.
	matrices  [][]linalg.Matrix
	symmetric []bool
	// doubled is the pattern of a complex matrix, written as a real one with each imaginary part after its real part.
	doubled *pattern
	once    sync.Once
	loads
}

// Pencil returns one with no matrices yet.
func (s *System) Pencil() *Pencil {
	return &Pencil{System: s}
}

// double finds that pattern.
func (p *Pencil) double() {
	plain := p.pattern(Fine)
	p.doubled = new(pattern)
	for _, block := range plain.blocks {
		block.Span, block.Primal = double(block.Span)[0], 2*block.Primal
		p.doubled.blocks = append(p.doubled.blocks, block)
	}
	for _, e := range plain.elements {
		e.Own = double(e.Own...)
		p.doubled.elements = append(p.doubled.elements, e)
	}
	p.doubled.tree = frontal.Plan(p.doubled.blocks, p.doubled.elements)
}

func double(spans ...frontal.Span) (doubled []frontal.Span) {
	for _, span := range spans {
		doubled = append(doubled, frontal.Span{Start: 2 * span.Start, Size: 2 * span.Size})
	}
	return doubled
}

// Words returns about how many numbers it holds, with the factors of one real shift and some complex ones.
func (p *Pencil) Words(pairs int) float64 {
	leaves, rest := p.pattern(Fine).tree.Cost(false)
	return p.words() + 2*leaves.Words + float64(1+4*pairs)*(leaves.Words+rest.Words)
}

// PairCost returns about how many calls of [Pencil.DivideNear] take as long as the factors of a complex shift.
func (p *Pencil) PairCost() float64 {
	// As measured, a call takes 6 ns for each word of the real factors. Complex ones take 30 ns for each of those, and 0.24 ns for each of their operations.
	const ofWords, ofFlops = 5, 0.04
	leaves, rest := p.pattern(Fine).tree.Cost(true)
	return ofWords + ofFlops*(leaves.Flops+rest.Flops)/(leaves.Words+rest.Words)
}

// Linearise finds the matrices at x, in a system at some instant.
func (p *Pencil) Linearise(s *System, x []float64) {
	if p.matrices == nil {
		p.symmetric = make([]bool, len(s.elements))
		for range 1 + len(s.instants.Rates) {
			p.matrices = append(p.matrices, make([]linalg.Matrix, len(s.elements)))
		}
	}
	scalars := s.Scalars(x)
	s.Each(len(s.elements), func(arena *jet.Arena, i int) {
		e := s.elements[i]
		if e.pencil == nil || !s.Constant {
			spans, size := s.localSpans(i)
			m, own := s.sampler(arena, i, x, scalars, max(s.orderOf([]site{e.volume}, e.boundary, e.sides), s.globals.order)), spans[len(s.Fields)].Start
			if e.pencil == nil {
				e.pencil = append(e.pencil, linalg.New(size, size))
				for range s.instants.Rates {
					e.pencil = append(e.pencil, linalg.New(own, own))
				}
			}
			if e.symmetric = m.assemble(context.Background(), spans, e.pencil...); e.symmetric {
				for _, matrix := range e.pencil {
					mirror(matrix)
				}
			}
		}
		for rate, matrix := range e.pencil {
			p.matrices[rate][i] = matrix
		}
		p.symmetric[i] = e.symmetric
	})
}

// A Shifted is the factors of K + σM + σ²N.
type Shifted struct {
	solver *frontal.Factors
	work   []float64
}

// Factor returns those of a shift. If the context ends, their quotients are NaN.
func (p *Pencil) Factor(ctx context.Context, shift complex128) (f Shifted) {
	pattern, leaves, width := p.pattern(Fine), make([]*frontal.Leaf, len(p.elements)), 1
	if imag(shift) != 0 {
		p.once.Do(p.double)
		pattern, f.work, width = p.doubled, make([]float64, 2*p.Size), 2
	}
	p.pool.For(len(leaves), func(i int) {
		if ctx.Err() != nil {
			return
		}
		spans, size := p.localSpans(i)
		own, border := p.split(i, spans, Fine)
		k, release := linalg.Scratch(width*size, width*size)
		defer release()
		symmetry := frontal.Unsymmetric
		switch {
		case p.symmetric[i] && width == 1 && !slices.Contains(p.Weak.Kinds, problem.Pressure):
			symmetry = frontal.Symmetric
		case p.symmetric[i]:
			symmetry = frontal.SaddlePoint
		}
		if width == 1 {
			shiftReal(k, p.elements[i].pencil, real(shift))
		} else {
			shiftComplex(k, p.elements[i].pencil, shift)
			own, border = double(own...), double(border...)
		}
		leaves[i] = frontal.Condense(nil, k, own, border, symmetry)
	})
	if ctx.Err() != nil {
		return f
	}
	if n := width * p.shared.Size; n > 0 {
		leaves = append(leaves, frontal.Condense(nil, linalg.New(n, n), nil, []frontal.Span{{Size: n}}, frontal.Unsymmetric))
	}
	if solver, err := pattern.tree.Factor(ctx, p.pool, leaves); err == nil {
		f.solver = solver
	}
	return f
}

func shiftReal(dst linalg.Matrix, matrices []linalg.Matrix, shift float64) {
	dst.CopyFrom(matrices[0])
	factor := 1.0
	for _, m := range matrices[1:] {
		factor *= shift
		for j := range m.Cols {
			kernel.Axpy(dst.Col(j)[:m.Rows], factor, m.Col(j))
		}
	}
}

// shiftComplex writes each entry a + ib as [a b; b -a], which acts on the conjugate of a vector, and is symmetric if the complex matrix is.
func shiftComplex(dst linalg.Matrix, matrices []linalg.Matrix, shift complex128) {
	for j := range matrices[0].Cols {
		first, second, factor := dst.Col(2*j), dst.Col(2*j+1), complex(1, 0)
		for i, v := range matrices[0].Col(j) {
			first[2*i], first[2*i+1], second[2*i], second[2*i+1] = v, 0, 0, -v
		}
		for _, m := range matrices[1:] {
			if factor *= shift; j >= m.Cols {
				break
			}
			for i, v := range m.Col(j) {
				a, b := v*real(factor), v*imag(factor)
				first[2*i], first[2*i+1], second[2*i], second[2*i+1] = first[2*i]+a, first[2*i+1]+b, second[2*i]+b, second[2*i+1]-a
			}
		}
	}
}

// Divide overwrites a vector with its quotient. For a real shift, im is nil.
func (f Shifted) Divide(re, im []float64) {
	if im == nil || f.solver == nil {
		f.DivideColumns(linalg.View(len(re), 1, re))
		return
	}
	for i := range re {
		f.work[2*i], f.work[2*i+1] = re[i], im[i]
	}
	f.solver.Solve(linalg.Plain, f.work)
	for i := range re {
		re[i], im[i] = f.work[2*i], -f.work[2*i+1]
	}
}

// Invert makes the quotients of several columns faster, and less accurate where the matrix is ill-conditioned.
func (f Shifted) Invert() {
	if f.solver != nil {
		f.solver.Invert()
	}
}

// DivideColumns overwrites each column with its quotient by the matrix of a real shift. A few cost little more than one.
func (f Shifted) DivideColumns(x linalg.Matrix) {
	if f.solver == nil {
		for j := range x.Cols {
			kernel.Affine(x.Col(j), x.Col(j), math.NaN(), 0)
		}
		return
	}
	f.solver.SolveColumns(linalg.Plain, x)
}

// DivideNear overwrites some vectors with about their quotients by K + σM, given the factors of K + γM for a real γ.
// A real σ has one column of r, and a complex one has two.
//
// The first matrix is the second times 1 + (σ/γ - 1)·z, where z = γ·(K + γM)⁻¹M lies in the disc between 0 and 1, for modes
// that do not grow. Each sweep of Richardson's iteration is exact at one z: first for the stiffest modes, and last for the slowest.
func (p *Pencil) DivideNear(f Shifted, gamma float64, sigmas []complex128, r linalg.Matrix) {
	room, release := linalg.Scratch(r.Rows, 2*r.Cols)
	defer release()
	x, y := room.Columns(0, r.Cols), room.Columns(r.Cols, 2*r.Cols)
	x.CopyFrom(r)
	f.DivideColumns(x)
	for _, z := range []complex128{0.5, 1} {
		y.CopyFrom(r)
		p.addMass(y, blockFactors(sigmas, func(sigma complex128) complex128 { return complex(gamma, 0) - sigma }), x)
		f.DivideColumns(y)
		for j := range y.Cols {
			kernel.Sub(y.Col(j), y.Col(j), x.Col(j))
		}
		weights := blockFactors(sigmas, func(sigma complex128) complex128 { return 1 / (1 + (sigma/complex(gamma, 0)-1)*z) })
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, y, weights, 1, x)
	}
	r.CopyFrom(x)
}

// blockFactors returns the matrix that multiplies each shift's columns, a real part and perhaps an imaginary one, by a function of that shift.
func blockFactors(shifts []complex128, of func(complex128) complex128) linalg.Matrix {
	m, j := linalg.New(2*len(shifts), 2*len(shifts)), 0
	for _, shift := range shifts {
		v := of(shift)
		if m.Set(j, j, real(v)); imag(shift) != 0 {
			m.Set(j+1, j, -imag(v))
			m.Set(j, j+1, imag(v))
			m.Set(j+1, j+1, real(v))
			j++
		}
		j++
	}
	return m.Slice(0, j, 0, j)
}

// addMass adds M·x·factor to dst.
func (p *Pencil) addMass(dst, factor, x linalg.Matrix) {
	scaled, release := linalg.Scratch(x.Rows, x.Cols)
	defer release()
	linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, x, factor, 0, scaled)
	p.addProduct(dst, 1, p.matrices[1], scaled)
}
