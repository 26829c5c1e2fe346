package train

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A basis is the polynomials that every part shares, tabulated at the samples.
// Its rows are multiplied by the roots of the weights.
type basis struct {
	terms []poly.Term
	// chebyshev is well conditioned. Its columns shrink with their degree, so
	// the least coefficients that fit give a smooth function.
	chebyshev linalg.Matrix
}

func shrinkage(t poly.Term) float64 { return 1 / float64((1+t.Degree())*(1+t.Degree())) }

// newBasis leaves out each term that those before it already give at the
// samples: powers of a constant input, say, or products that vanish on a thin set.
func newBasis(s Samples, degree int) basis {
	terms := poly.TotalDegree(s.X.Cols, degree)
	table := linalg.New(s.X.Rows, len(terms))
	poly.Tabulate(jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: s.X.Rows}, table, s.X, terms)
	var p basis
	for i, j := range independentColumns(table) {
		p.terms = append(p.terms, terms[j])
		kernel.Affine(table.Col(i), table.Col(j), shrinkage(terms[j]), 0)
	}
	p.chebyshev = weigh(s, table.Columns(0, len(p.terms)))
	return p
}

// independentColumns lists the columns that are not combinations of earlier
// ones, by Gram-Schmidt. The elements of a are at most about 1.
func independentColumns(a linalg.Matrix) (kept []int) {
	roundOff := 1e-13 * math.Sqrt(float64(a.Rows))
	q, overlaps := linalg.New(a.Rows, min(a.Rows, a.Cols)), make([]float64, a.Cols)
	for j := 0; j < a.Cols && len(kept) < q.Cols; j++ {
		known, rest := q.Columns(0, len(kept)), q.Col(len(kept))
		copy(rest, a.Col(j))
		for range min(2, 2*known.Cols) { // the second pass removes the round-off of the first
			linalg.Gemv(linalg.Transposed, 1, known, rest, 0, overlaps[:known.Cols])
			linalg.Gemv(linalg.Plain, -1, known, overlaps[:known.Cols], 1, rest)
		}
		if norm := math.Sqrt(kernel.Dot(rest, rest)); norm > roundOff {
			kernel.Affine(rest, rest, 1/norm, 0)
			kept = append(kept, j)
		}
	}
	return kept
}

// monomials tabulates the same terms as plain powers of the columns of z.
func (p basis) monomials(z linalg.Matrix) linalg.Matrix {
	table := linalg.New(z.Rows, len(p.terms))
	for j, term := range p.terms {
		column := table.Col(j)
		kernel.Affine(column, column, 0, 1)
		for axis, power := range term {
			for range power {
				kernel.Mul(column, column, z.Col(axis))
			}
		}
	}
	return table
}

// polynomial returns the function with a column of coefficients for each output.
func (p basis) polynomial(coefficients linalg.Matrix) *poly.Polynomial {
	f := &poly.Polynomial{Frame: poly.Identity(len(p.terms[0])), Terms: p.terms}
	for output := range coefficients.Cols {
		c := slices.Clone(coefficients.Col(output))
		for j, term := range p.terms {
			c[j] *= shrinkage(term)
		}
		f.Coefficients = append(f.Coefficients, c)
	}
	return f
}

// weigh multiplies the rows of m by the roots of the weights, and returns it.
func weigh(s Samples, m linalg.Matrix) linalg.Matrix {
	for i, w := range s.Weights {
		root := math.Sqrt(w)
		for j := range m.Cols {
			m.Set(i, j, root*m.At(i, j))
		}
	}
	return m
}
