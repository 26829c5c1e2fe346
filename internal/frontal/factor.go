package frontal

import (
	"context"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// A Solver solves systems with one matrix K.
type Solver interface {
	// Solve overwrites the unknowns' entries of x with op(K)⁻¹ times them, and leaves the others.
	Solve(op linalg.Op, x []float64)
}

// Factors are those of a whole system.
type Factors struct {
	*Tree
	pool   *parallel.Pool
	fronts []chain
}

// parallelWords is the size of a subtree's vectors below which it is solved before a second thread has woken.
const parallelWords = 10000

// Factor completes the factorisation, given each element's leaf. It fails only if the context ends.
func (t *Tree) Factor(ctx context.Context, pool *parallel.Pool, leaves []*Leaf) (*Factors, error) {
	f := &Factors{Tree: t, pool: pool, fronts: make([]chain, t.fronts)}
	var factor func(b *branch) (s schur, release func())
	factor = func(b *branch) (schur, func()) {
		if b.halves == nil {
			f.fronts[b.number] = leaves[b.element].chain
			return leaves[b.element].schur, func() {}
		}
		var parts [3]schur
		var releases [3]func()
		pool.For(len(b.halves), func(i int) { parts[i], releases[i] = factor(b.halves[i]) })
		if ctx.Err() != nil {
			return schur{}, func() {}
		}
		symmetric, definite := true, true
		for _, half := range b.halves {
			symmetric, definite = symmetric && f.fronts[half.number].last().symmetric, definite && f.fronts[half.number].last().definite
		}
		joined := newFront(b.size.own, b.size.border, symmetric, definite)
		joined.panel.Zero() // a fresh page that is read before it is written is mapped twice
		joined.right.Zero()
		d, release := linalg.Scratch(joined.border, joined.border)
		for j := range d.Cols {
			if column := d.Col(j); symmetric {
				clear(column[j:])
			} else {
				clear(column)
			}
		}
		for i, half := range b.halves {
			parts[i].addTo(joined, d, half.runs)
			releases[i]()
		}
		joined.eliminate(pool, d)
		f.fronts[b.number] = chain{joined}
		return schur{Matrix: d, symmetric: symmetric}, release
	}
	_, release := factor(t.root)
	release()
	return f, ctx.Err()
}

// Symmetric says whether the matrix is.
func (f *Factors) Symmetric() bool { return f.fronts[f.root.number].last().symmetric }

// Definite says whether the matrix proved to be symmetric and positive definite.
func (f *Factors) Definite() bool { return f.fronts[f.root.number].last().definite }

// Solve implements [Solver].
func (f *Factors) Solve(op linalg.Op, x []float64) { f.SolveColumns(op, linalg.View(len(x), 1, x)) }

// SolveColumns does so for each column. A few cost little more than one, as the time goes in reading the factors.
func (f *Factors) SolveColumns(op linalg.Op, x linalg.Matrix) {
	work, release := linalg.Scratch(f.words, x.Cols)
	defer release()
	s := &sweep{f, op, x, work}
	s.forward(f.root)
	s.backward(f.root)
}

// Invert replaces each front's triangular factors with an inverse, so that several columns are solved by matrix products alone.
// That loses digits as the fronts' condition does, and changes the leaves too, so they may not be nested ones.
func (f *Factors) Invert() { f.pool.For(len(f.fronts), func(i int) { f.fronts[i][0].invert() }) }

// rows returns a branch's part of the work: its own entries, and then its border's.
func (b *branch) rows(work linalg.Matrix) linalg.Matrix {
	return work.Slice(b.position, b.position+b.size.own+b.size.border, 0, work.Cols)
}

// A sweep is one solve, with the fronts' vectors.
type sweep struct {
	*Factors
	op      linalg.Op
	x, work linalg.Matrix
}

func (s *sweep) eachHalf(b *branch, step func(*sweep, *branch)) {
	if b.below > parallelWords {
		s.pool.For(len(b.halves), func(i int) { step(s, b.halves[i]) })
		return
	}
	for _, half := range b.halves {
		step(s, half)
	}
}

func (s *sweep) forward(b *branch) {
	s.eachHalf(b, (*sweep).forward)
	all := b.rows(s.work)
	for j := range s.x.Cols {
		v := all.Col(j)
		gather(v, s.x.Col(j), b.own)
		clear(v[b.size.own:])
		for _, half := range b.halves {
			below := s.work.Col(j)[half.position+half.size.own:]
			for _, r := range half.runs {
				kernel.Add(v[r.to:][:r.length], v[r.to:], below[r.from:])
			}
		}
	}
	s.fronts[b.number].forward(s.op, all)
}

func (s *sweep) backward(b *branch) {
	all := b.rows(s.work)
	s.fronts[b.number].backward(s.op, all)
	for j := range s.x.Cols {
		v := all.Col(j)
		scatter(s.x.Col(j), v, b.own)
		for _, half := range b.halves {
			below := s.work.Col(j)[half.position+half.size.own:]
			for _, r := range half.runs {
				copy(below[r.from:][:r.length], v[r.to:])
			}
		}
	}
	s.eachHalf(b, (*sweep).backward)
}
