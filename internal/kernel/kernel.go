// Package kernel holds the vector loops that everything else stands on.
package kernel

import "math"

// Exp works element by element.
func Exp(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

// Tanh works element by element.
func Tanh(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

// Add works element by element.
func Add(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub works element by element.
func Sub(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul works element by element.
func Mul(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Div works element by element.
func Div(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Max works element by element.
func Max(dst, a, b []float64) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

// MulAdd works element by element.
func MulAdd(dst, a, b []float64) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

// MulSub works element by element.
func MulSub(dst, a, b, c []float64) {
	for i := range dst {
		dst[i] = a[i]*b[i] - c[i]
	}
}

// Affine works element by element.
func Affine(dst, x []float64, scale, shift float64) {
	for i := range dst {
		dst[i] = scale*x[i] + shift
	}
}

// Axpy works element by element.
func Axpy(dst []float64, alpha float64, x []float64) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// AbsDiff works element by element.
func AbsDiff(dst, x []float64, c float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i] - c)
	}
}

// Horner works element by element.
func Horner(dst, x, coef []float64) {
	for i := range dst {
		s := 0.0
		for k := len(coef) - 1; k >= 0; k-- {
			s = s*x[i] + coef[k]
		}
		dst[i] = s
	}
}

// Relu works element by element.
func Relu(dst, x []float64) {
	for i := range dst {
		dst[i] = max(x[i], 0)
	}
}

// Gate works element by element.
func Gate(dst, a, x []float64) {
	for i := range dst {
		if x[i] > 0 {
			dst[i] = a[i]
		} else {
			dst[i] = 0
		}
	}
}

// Dot returns the inner product.
func Dot(a, b []float64) (s float64) {
	for i, v := range a {
		s += v * b[i]
	}
	return s
}

// Sum returns the sum.
func Sum(a []float64) (s float64) {
	for _, v := range a {
		s += v
	}
	return s
}
