package jet

import "github.com/pounet/pounet/internal/kernel"

// Reverse-mode differentiation goes through jets as through numbers. The adjoint
// of a jet holds, at each point, the derivatives of one result in its coefficients.

// Pull sets dst to the adjoint of u, given that of u·v. dst is neither argument.
//
// It is also the adjoint of u given that of f(u), if v is the jet of f'(u).
func (b Batch) Pull(dst, adjoint, v []float64) {
	b.Contract(dst[:b.N], adjoint, v)
	clear(dst[b.N:])
	for _, p := range b.products {
		kernel.MulAdd(b.Part(dst, p.left), b.Part(adjoint, p.result), b.Part(v, p.right))
	}
}

// Contract sets dst, one number for each point, to the change in the result when
// the jet with this adjoint changes by v.
func (b Batch) Contract(dst, adjoint, v []float64) {
	kernel.Mul(dst, adjoint, v)
	for m := 1; m < b.Size(); m++ {
		kernel.MulAdd(dst, b.Part(adjoint, m), b.Part(v, m))
	}
}
