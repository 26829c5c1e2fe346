package kernel

import "math"

// Add sets dst = a + b.
func Add(dst, a, b []float64) { add(dst, a, b) }

func addGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst = a - b.
func Sub(dst, a, b []float64) { sub(dst, a, b) }

func subGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul sets dst = a * b.
func Mul(dst, a, b []float64) { mul(dst, a, b) }

func mulGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Div sets dst = a / b.
func Div(dst, a, b []float64) { div(dst, a, b) }

func divGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

// Max sets dst = a where a > b, and else b, as when either is NaN.
func Max(dst, a, b []float64) { larger(dst, a, b) }

func largerGo(dst, a, b []float64) {
	for i := range dst {
		if a[i] > b[i] {
			dst[i] = a[i]
		} else {
			dst[i] = b[i]
		}
	}
}

// MulAdd adds a*b to dst.
func MulAdd(dst, a, b []float64) { mulAdd(dst, a, b) }

func mulAddGo(dst, a, b []float64) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

// MulSub sets dst = a*b - c.
func MulSub(dst, a, b, c []float64) { mulSub(dst, a, b, c) }

func mulSubGo(dst, a, b, c []float64) {
	for i := range dst {
		dst[i] = a[i]*b[i] - c[i]
	}
}

// Affine sets dst = scale*x + shift.
func Affine(dst, x []float64, scale, shift float64) { affine(dst, x, scale, shift) }

func affineGo(dst, x []float64, scale, shift float64) {
	for i := range dst {
		dst[i] = scale*x[i] + shift
	}
}

// Axpy adds alpha*x to dst.
func Axpy(dst []float64, alpha float64, x []float64) { axpy(dst, alpha, x) }

func axpyGo(dst []float64, alpha float64, x []float64) {
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

// AbsDiff sets dst = |x - c|.
func AbsDiff(dst, x []float64, c float64) { absDiff(dst, x, c) }

func absDiffGo(dst, x []float64, c float64) {
	for i := range dst {
		dst[i] = math.Abs(x[i] - c)
	}
}

// Relu sets dst = 0 where x < 0, and else x.
func Relu(dst, x []float64) { relu(dst, x) }

func reluGo(dst, x []float64) {
	for i := range dst {
		if x[i] < 0 {
			dst[i] = 0
		} else {
			dst[i] = x[i]
		}
	}
}

// Gate sets dst = a where x > 0, and else 0.
func Gate(dst, a, x []float64) { gate(dst, a, x) }

func gateGo(dst, a, x []float64) {
	for i := range dst {
		if v := a[i]; x[i] > 0 {
			dst[i] = v
		} else {
			dst[i] = 0
		}
	}
}

// Horner sets dst = coef[0] + coef[1]*x + coef[2]*x² + ...
func Horner(dst, x, coef []float64) { horner(dst, x, coef) }

func hornerGo(dst, x, coef []float64) {
	for i := range dst {
		v, total := x[i], 0.0
		for k := len(coef) - 1; k >= 0; k-- {
			total = total*v + coef[k]
		}
		dst[i] = total
	}
}

// Exp sets dst = e^x. What would be subnormal, and so slow to compute with, becomes 0.
func Exp(dst, x []float64) { exp(dst, x) }

func expGo(dst, x []float64) {
	const lowest, large = -708.3964185322641, 709
	for i := range dst {
		switch v := x[i]; {
		case v < lowest:
			dst[i] = 0
		case v > large: // math.Exp overflows too early on amd64
			dst[i] = math.Exp(v-1) * math.E
		default:
			dst[i] = math.Exp(v)
		}
	}
}

// Tanh sets dst = tanh x.
func Tanh(dst, x []float64) { tanh(dst, x) }

func tanhGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

// Asinh sets dst = asinh x.
func Asinh(dst, x []float64) { asinh(dst, x) }

func asinhGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Asinh(x[i])
	}
}

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { sqrt(dst, x) }

func sqrtGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

// Dot returns the sum of a*b over len(a) elements.
func Dot(a, b []float64) float64 { return dot(a, b) }

// SumSquares returns the sum of a*a.
func SumSquares(a []float64) float64 { return dot(a, a) }

func dotGo(a, b []float64) float64 {
	return stridedDot(len(a), a, 1, b, 1)
}

// run is how many terms the twins sum before they add to the total. Rounding
// errors then grow no faster than in the assembly, whose lanes share the terms.
const run = 32

func stridedDot(n int, a []float64, aStep int, b []float64, bStep int) float64 {
	total := 0.0
	for start := 0; start < n; start += run {
		part := 0.0
		for k := start; k < min(n, start+run); k++ {
			part += a[k*aStep] * b[k*bStep]
		}
		total += part
	}
	return total
}

// Sum returns the sum of a.
func Sum(a []float64) float64 { return sum(a) }

func sumGo(a []float64) float64 {
	total := 0.0
	for _, v := range a {
		total += v
	}
	return total
}
