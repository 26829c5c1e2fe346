package jet

import "github.com/pounet/pounet/internal/kernel"

// Constant sets dst to the constant c.
func (b Batch) Constant(dst []float64, c float64) {
	fill(dst[:b.N], c)
	clear(dst[b.N:])
}

// Affine sets dst to scale·a + shift. They may be the same jet.
func (b Batch) Affine(dst, a []float64, scale, shift float64) {
	kernel.Affine(dst[:b.N], a, scale, shift)
	if b.order > 0 {
		kernel.Affine(dst[b.N:], a[b.N:], scale, 0)
	}
}

// Mul sets dst to u·v. dst may be either.
func (b Batch) Mul(dst, u, v []float64) {
	if b.order == 0 {
		kernel.Mul(dst, u, v)
		return
	}
	defer b.Release(b.Mark())
	result := b.New()
	clear(result)
	b.MulAdd(result, u, v)
	copy(dst, result)
}

// MulAdd adds u·v to dst, which is neither.
func (b Batch) MulAdd(dst, u, v []float64) {
	if b.order == 0 {
		kernel.MulAdd(dst[:b.N], u, v)
		return
	}
	for m := range b.Size() {
		kernel.MulAdd(b.Part(dst, m), u, b.Part(v, m))
	}
	b.addProducts(dst, u, v)
}

// MulSub sets dst to u·v - w. dst is neither u nor v.
func (b Batch) MulSub(dst, u, v, w []float64) {
	if b.order == 0 {
		kernel.MulSub(dst[:b.N], u, v, w)
		return
	}
	for m := range b.Size() {
		kernel.MulSub(b.Part(dst, m), u, b.Part(v, m), b.Part(w, m))
	}
	b.addProducts(dst, u, v)
}

// addProducts adds (u - u₀)·v to dst, where u₀ is the value of u.
func (b Batch) addProducts(dst, u, v []float64) {
	for _, p := range b.products {
		kernel.MulAdd(b.Part(dst, p.result), b.Part(u, p.left), b.Part(v, p.right))
	}
}

// Series returns room for the Taylor coefficients of a function of one variable
// at each point: Part(series, k) is for f⁽ᵏ⁾/k!, with k up to the order.
func (b Batch) Series() []float64 { return b.Floats((b.order + 1) * b.N) }

// Compose sets dst to f(a), given the series of f about the values of a. They
// may be the same jet.
func (b Batch) Compose(dst, a, series []float64) {
	defer b.Release(b.Mark())
	sum, next := b.New(), b.New()
	clear(sum)
	copy(sum, b.Part(series, b.order))
	for k := b.order - 1; k >= 0; k-- { // Horner's rule in a - a₀
		clear(next)
		copy(next, b.Part(series, k))
		b.addProducts(next, a, sum)
		sum, next = next, sum
	}
	copy(dst, sum)
}
