package neural

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/poly"
)

// A polynomial has the same terms for each output. Its parameters are their coefficients, by output.
type polynomial struct {
	terms   []poly.Term
	outputs int
}

// newPolynomial returns the polynomial of the highest degree that has at most so many coefficients, or else of degree 1.
func newPolynomial(inputs, outputs int, most float64) polynomial {
	// Random points cannot hold a higher degree at the ends of a line.
	const mostDegree = 24
	degree := 1
	for degree < mostDegree && float64(outputs)*poly.CountTotalDegree(inputs, degree+1) <= most {
		degree++
	}
	return polynomial{poly.TotalDegree(inputs, degree), outputs}
}

func (p polynomial) Size() int { return len(p.terms) * p.outputs }

func (p polynomial) coefficients(parameters []float64) linalg.Matrix {
	return linalg.View(len(p.terms), p.outputs, parameters)
}

func (p polynomial) Trace(b jet.Batch, parameters []float64, y, z linalg.Matrix) network.Pullback {
	table := b.NewMatrix(len(p.terms))
	poly.Tabulate(b, table, z, p.terms)
	linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, table, p.coefficients(parameters), 0, y)
	return func(dy, jacobian linalg.Matrix) {
		for k := range p.Size() {
			b.Contract(jacobian.Col(k), dy.Col(k/len(p.terms)), table.Col(k%len(p.terms)))
		}
	}
}

// A corrected function is another plus a polynomial. Its parameters are the polynomial's, and then the other's unless those are fixed.
type corrected struct {
	polynomial
	base  traceable
	fixed []float64
}

func (c corrected) Size() int {
	if c.fixed != nil {
		return c.polynomial.Size()
	}
	return c.polynomial.Size() + c.base.Size()
}

func (c corrected) Trace(b jet.Batch, parameters []float64, y, z linalg.Matrix) network.Pullback {
	first, correction := c.polynomial.Size(), b.NewMatrix(y.Cols)
	own := c.fixed
	if own == nil {
		own = parameters[first:]
	}
	pullBase, pull := c.base.Trace(b, own, y, z), c.polynomial.Trace(b, parameters, correction, z)
	for j := range y.Cols {
		kernel.Add(y.Col(j), y.Col(j), correction.Col(j))
	}
	return func(dy, jacobian linalg.Matrix) {
		if pull(dy, jacobian); c.fixed == nil {
			pullBase(dy, jacobian.Columns(first, jacobian.Cols))
		}
	}
}
