package spec

import "math"

// π/2 is the sum of these, to 160 bits.
const (
	quarterHigh   = 0x1.921fb54442d18p0
	quarterMiddle = 0x1.1a62633145c07p-54
	quarterLow    = math.Pi/2 - quarterHigh - quarterMiddle
)

// sine returns the formula for sin(x + quarters·π/2), where |x| is under 2⁴⁰. It writes x as nπ/2 + r, with n whole and |r| at most
// π/4. The two lowest bits of n + quarters then choose among sin r, cos r, -sin r and -cos r.
func sine[V any](quarters float64) func(Step[V]) V {
	// This factor moves those bits to the top of a float64: the sign, and the highest of the exponent.
	const toTop = 1 << 10
	return func(s Step[V]) V {
		n := s.Apply(Sub, s.MulAdd(s.Own(s.Arg("x")), s.Number(2/math.Pi), s.Number(rounder)), s.Number(rounder))
		r := s.Own(s.Arg("x"))
		for _, part := range []float64{quarterHigh, quarterMiddle, quarterLow} {
			s.AddMul(r, n, s.Number(-part))
		}
		top := s.ToExponent(s.MulAdd(n, s.Number(toTop), s.Number(rounder+quarters*toTop)))
		square := s.Apply(Mul, r, r)
		s.AddMul(r, r, s.Apply(Mul, square, polynomial(s, square, alternating(3, 17))))
		y := s.Where(s.Abs(top), Greater, s.Number(0), polynomial(s, square, alternating(0, 16)), r)
		return s.Apply(AddBits, y, s.Apply(And, top, s.Number(math.Copysign(0, -1))))
	}
}

// alternating returns the Taylor coefficients of the sine or the cosine, for every second power from first to last.
func alternating(first, last int) (coefficients []float64) {
	factorial := 1.0
	for power := range last + 1 {
		if factorial *= float64(max(1, power)); power >= first && (power-first)%2 == 0 {
			coefficients = append(coefficients, float64(1-power&2)/factorial)
		}
	}
	return coefficients
}
