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
	terms     []poly.Term
	chebyshev linalg.Matrix
}

// newBasis leaves out each term that those before it already give at the
// samples: powers of a constant input, say, or products that vanish on a thin set.
func newBasis(s Samples, degree int) basis {
	terms := poly.TotalDegree(s.X.Cols, degree)
	table := linalg.New(s.X.Rows, len(terms))
	poly.Tabulate(jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: s.X.Rows}, table, s.X, terms)
	var p basis
	for i, j := range independentColumns(table) {
		p.terms = append(p.terms, terms[j])
		copy(table.Col(i), table.Col(j))
	}
	p.chebyshev = weigh(s, table.Columns(0, len(p.terms)))
	return p
}

// independentColumns lists the columns that are not combinations of earlier ones.
func independentColumns(a linalg.Matrix) (kept []int) {
	const atOnce = 32
	var span linalg.Basis
	span.Reset(a.Rows)
	for lo := 0; lo < a.Cols && len(kept) < a.Rows; lo += atOnce {
		for _, j := range span.Append(nil, a.Columns(lo, min(lo+atOnce, a.Cols)).Clone()) {
			kept = append(kept, lo+j)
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
		f.Coefficients = append(f.Coefficients, slices.Clone(coefficients.Col(output)))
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
