package main

//nolint:revive // avo is made for dot imports
import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// Both functions write their argument as n ln 2 + r, with n whole and |r| at
// most ln(2)/2, and take e^r = 1 + r + r² q(r) for a polynomial q.

const (
	ln2High = 0x1.62e42fefa39efp-1
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder to a small number rounds it to a whole one, held in the low bits.
	rounder = 0x1.8p52
	// Between these, e^x is a normal number.
	expLowest, expHighest = -708.3964185322641, 709.782712893384
	// From here on, tanh rounds to 1.
	tanhFlat = 20
)

func exp(s *step) value {
	x := s.arg("x")
	n, exponent, r := s.reduce(x)
	s.addMul(r, n, s.number(-ln2Low))
	y := s.polynomial(r, append([]float64{1, 1}, expRemainder(9)...))
	y = s.apply(VPADDQ, y, exponent)
	// Out of range y is garbage, but no floating-point operation has made a subnormal.
	y = s.where(x, less, s.number(expLowest), s.number(0), y)
	infOrNaN := s.apply(VADDPD, x, s.number(math.Inf(1)))
	return s.where(x, notAtMost, s.number(expHighest), infOrNaN, y)
}

// tanh is e/(e + 2) for e = exp(2|x|) - 1, which is summed so that nothing is lost near 0:
// e = (2^n - 1 + 2^n r) + 2^n r² q(r).
func tanh(s *step) value {
	size := s.apply(VMINPD, s.number(tanhFlat), s.abs(s.arg("x")))
	n, exponent, r := s.reduce(s.apply(VADDPD, size, size))
	rest := s.apply(VMULPD, n, s.number(-ln2Low))
	s.addMul(rest, s.polynomial(r, expRemainder(10)), s.apply(VMULPD, r, r))
	one := s.number(1)
	power := s.apply(VPADDQ, exponent, one)
	e := s.addMul(s.addMul(s.apply(VSUBPD, power, one), power, r), power, rest)
	y := s.apply(VDIVPD, e, s.apply(VADDPD, e, s.number(2)))
	return s.apply(VORPD, y, s.apply(VANDPD, s.arg("x"), s.signBit()))
}

// reduce returns n, n shifted into a float64's exponent, and x - n ln2High, which is exact.
func (s *step) reduce(x value) (n, exponent, r value) {
	shift := s.number(rounder)
	rounded := s.mulAdd(s.own(x), s.number(math.Log2E), shift)
	n = s.apply(VSUBPD, rounded, shift)
	exponent = s.each(func(i int, dst vector) { VPSLLQ(U8(52), rounded[i], dst) })
	return n, exponent, s.addMul(s.own(x), n, s.number(-ln2High))
}

func (s *step) polynomial(x value, coef []float64) value {
	sum := s.own(s.number(coef[len(coef)-1]))
	for i := len(coef) - 2; i >= 0; i-- {
		s.mulAdd(sum, x, s.number(coef[i]))
	}
	return sum
}

// expRemainder returns a nearly best q of the given degree. It takes a longer
// Taylor series and cancels each top term with a Chebyshev polynomial.
func expRemainder(degree int) []float64 {
	const terms, radius = 16, math.Ln2 / 2
	var q [terms]float64
	factorial := 1.0
	for i := range q {
		factorial *= float64(i + 2)
		q[i] = 1 / factorial
	}
	// The conversions forbid fused operations, so every machine generates the same file.
	chebyshev := [terms][terms]float64{{1}, {0, 1 / radius}}
	for n := 2; n < terms; n++ {
		for i := range n {
			chebyshev[n][i+1] += float64(2 / radius * chebyshev[n-1][i])
			chebyshev[n][i] -= chebyshev[n-2][i]
		}
	}
	for n := terms - 1; n > degree; n-- {
		for i := range n {
			q[i] -= float64(q[n] / chebyshev[n][n] * chebyshev[n][i])
		}
	}
	return q[:degree+1]
}
