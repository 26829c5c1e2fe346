package pursuit

import (
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// factors are those of a level that is a product of one function of each axis. Its derivatives are
// the product times ratios such as f′/f, which takes no more work than there are derivatives.
type factors struct {
	*site
	product []float64
	// values has a column for each axis, and ratios one for each of the stencil's.
	values, ratios linalg.Matrix
}

// nearZero replaces a factor that vanishes. Products and ratios keep their relative accuracy however small it is.
const nearZero = 1e-30

func (s *site) factorsOf(of Series) factors {
	f := factors{site: s, product: s.zeros(1).Data, values: s.zeros(s.u.Axes), ratios: s.zeros(s.Columns())}
	for i, t := range of.Terms {
		s.eachPartial(t, func(column, a, b int) {
			dst := f.ratios.Col(column)
			if column == 0 {
				dst = f.values.Col(t[0].Variable)
			}
			s.add(dst, of.Coefficients[i], nil, t, [3]int{a, b, none})
		})
	}
	kernel.Affine(f.product, f.product, 0, 1)
	for axis := range f.values.Cols {
		values := f.values.Col(axis)
		for i, v := range values {
			if v == 0 {
				values[i] = nearZero
			}
		}
		kernel.Mul(f.product, f.product, values)
	}
	for k, axis := range s.Axes {
		kernel.Div(f.ratios.Col(1+k), f.ratios.Col(1+k), f.values.Col(axis))
	}
	for p, pair := range s.Pairs {
		if second := f.ratios.Col(1 + len(s.Axes) + p); pair[0] == pair[1] {
			kernel.Div(second, second, f.values.Col(s.Axes[pair[0]-1]))
		} else {
			kernel.Mul(second, f.ratios.Col(pair[0]), f.ratios.Col(pair[1]))
		}
	}
	return f
}

// multiply sets dst to the derivatives of the product of all factors but that of one axis, which may be none.
func (f factors) multiply(dst linalg.Matrix, without int) {
	skipped := none
	if copy(dst.Col(0), f.product); without != none {
		kernel.Div(dst.Col(0), f.product, f.values.Col(without))
		skipped = f.slopes[without]
	}
	for column := 1; column < dst.Cols; column++ {
		if p := column - 1 - len(f.Axes); column == skipped || p >= 0 && (f.Pairs[p][0] == skipped || f.Pairs[p][1] == skipped) {
			clear(dst.Col(column))
		} else {
			kernel.Mul(dst.Col(column), dst.Col(0), f.ratios.Col(column))
		}
	}
}

// operators returns the operator on each axis's factor, given the one on the whole product.
func (f factors) operators(whole linalg.Matrix) []linalg.Matrix {
	all, others := make([]linalg.Matrix, f.u.Axes), f.zeros(f.Columns())
	for axis := range all {
		f.multiply(others, axis)
		all[axis] = f.zeros(f.Columns())
		f.addProduct(all[axis], whole, others)
	}
	return all
}
