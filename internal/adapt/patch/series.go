package patch

import (
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/poly"
)

// A workspace is the memory of one least-squares problem.
type workspace struct {
	arena jet.Arena
	basis linalg.Basis
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrow() *workspace { return workspaces.Get().(*workspace) }

func (w *workspace) giveBack() {
	w.arena.Release(jet.Mark{})
	workspaces.Put(w)
}

// A series is a least-squares fit to some rows that gains columns a block at a
// time, and knows its leave-one-out misses after each.
//
// With A = QR, residual r and H = QQᵀ, leaving out the rows G of one point
// changes their residual to (I - H_GG)⁻¹ r_G. For values alone that is r/(1 - h).
type series struct {
	rows
	pool        *parallel.Pool
	basis       *linalg.Basis
	terms       []poly.Term
	norms       []float64 // of the terms' columns
	offers      []int     // each term's place among all that were offered
	offered     int
	projections []float64 // of the targets on the columns of Q
	residual    []float64 // of the rows, and then of the ridge's
	ridge       float64
	leverage    linalg.Matrix // entry (a, b) of each point's H_GG, in column a·Size() + b, for b ≤ a
}

func newSeries(pool *parallel.Pool, r rows, basis *linalg.Basis) *series {
	basis.Reset(r.Len())
	return &series{rows: r, pool: pool, basis: basis, residual: slices.Clone(r.y), leverage: linalg.New(r.N, r.Size()*r.Size())}
}

// withRidge gives each of up to count terms one more row, which draws its
// coefficient to zero in proportion to ridge and to its degree.
func (s *series) withRidge(ridge float64, count int) *series {
	s.ridge, s.residual = ridge, append(s.residual, make([]float64, count)...)
	s.basis.Reset(len(s.residual))
	return s
}

// addTerms adds terms in the coordinates z, less those that depend on earlier ones.
func (s *series) addTerms(z linalg.Matrix, terms []poly.Term) {
	defer s.Release(s.Mark())
	block := linalg.View(len(s.residual), len(terms), s.Floats(len(s.residual)*len(terms)))
	values := block.Slice(0, s.Len(), 0, len(terms))
	poly.Tabulate(s.Batch, values, z, terms)
	s.weigh(values)
	if s.ridge > 0 {
		for j, term := range terms {
			penalties := block.Col(j)[s.Len():]
			clear(penalties)
			penalties[len(s.terms)+j] = s.ridge * float64(term.Degree())
		}
	}
	norms := make([]float64, len(terms))
	for j := range norms {
		norms[j] = math.Sqrt(kernel.Dot(block.Col(j), block.Col(j)))
	}
	for _, j := range s.addColumns(block) {
		s.terms, s.norms, s.offers = append(s.terms, terms[j]), append(s.norms, norms[j]), append(s.offers, s.offered+j)
	}
	s.offered += len(terms)
}

// effects returns how much of the targets each term that was offered explains,
// or NaN for one that was left out. A term's projection also holds chance
// likeness to what later terms explain, and its coefficient is swollen where the
// terms are nearly dependent, so the smaller of the two counts.
func (s *series) effects() []float64 {
	effects := slices.Repeat([]float64{math.NaN()}, s.offered)
	for j, c := range s.coefficients(len(s.terms)) {
		effects[s.offers[j]] = min(math.Abs(s.projections[j]), math.Abs(c)*s.norms[j])
	}
	return effects
}

// addColumns adds weighted columns, which it overwrites, and lists those that it kept.
func (s *series) addColumns(block linalg.Matrix) []int {
	kept := s.basis.Append(s.pool, block)
	all := s.basis.Q()
	for j := all.Cols - len(kept); j < all.Cols; j++ {
		q := all.Col(j)
		projection := kernel.Dot(q, s.residual)
		kernel.Axpy(s.residual, -projection, q)
		s.projections = append(s.projections, projection)
		for a := range s.Size() {
			for b := range a + 1 {
				kernel.MulAdd(s.leverage.Col(a*s.Size()+b), s.Part(q, a), s.Part(q, b))
			}
		}
	}
	return kept
}

// coefficients returns those of the best fit with the first count columns.
func (s *series) coefficients(count int) []float64 {
	c := slices.Clone(s.projections[:count])
	s.basis.Solve(c)
	return c
}

// misses returns each value less its prediction from the other points.
func (s *series) misses() []float64 {
	defer s.Release(s.Mark())
	size, r, factor := s.Size(), s.New(), s.Floats(s.N)
	copy(r, s.residual)
	system := linalg.View(s.N, size*size, s.Floats(s.N*size*size))
	entry := func(a, b int) []float64 { return system.Col(a*size + b) }
	for a := range size {
		for b := range a {
			kernel.Affine(entry(a, b), s.leverage.Col(a*size+b), -1, 0)
		}
		kernel.Affine(entry(a, a), s.leverage.Col(a*size+a), -1, 1+1e-13)
	}
	for pivot := size - 1; pivot > 0; pivot-- { // eliminate the slopes, at all points at once
		for a := range pivot {
			kernel.Div(factor, entry(pivot, a), entry(pivot, pivot))
			kernel.Affine(factor, factor, -1, 0)
			kernel.MulAdd(s.Part(r, a), factor, s.Part(r, pivot))
			for b := range a + 1 {
				kernel.MulAdd(entry(a, b), factor, entry(pivot, b))
			}
		}
	}
	misses := make([]float64, s.N)
	for i, free := range entry(0, 0) {
		if misses[i] = r[i] / (free * s.scale[i]); free < 1e-9 {
			misses[i] = unknowable
		}
	}
	return misses
}

// unknowable is the miss at a point that the others say nothing about: the
// spread of the scaled targets.
const unknowable = 1.0
