package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// exactWave sums the sine's Taylor series at x/2⁶⁰, and doubles the angle back.
func exactWave(x float64) (sin, cos *big.Float) {
	const halvings = 60
	small, sin, cos := precise(math.Ldexp(x, -halvings)), precise(1), precise(1)
	for k := 12.0; k > 0; k -= 2 {
		sin.Mul(sin, small).Mul(sin, small).Quo(sin, precise(-k*(k+1))).Add(sin, precise(1))
	}
	sin.Mul(sin, small)
	cos.Sub(cos, precise(0).Mul(sin, sin)).Sqrt(cos)
	for range halvings {
		square := precise(0).Mul(sin, sin)
		sin.Mul(sin, cos).Add(sin, sin)
		cos.Mul(cos, cos).Sub(cos, square)
	}
	return sin, cos
}

func TestWavesAgainstExactValues(t *testing.T) {
	const limit = 1.6 // in ulps
	rng, x := rand.New(rand.NewPCG(5, 5)), []float64{0x1.fffffffffffffp39}
	for _, size := range []float64{1e-9, 0.8, 4, 100, 1e6, 1e12} {
		for range 200 {
			v := size * (2*rng.Float64() - 1)
			x = append(x, v, math.Pi/2*(1+math.Round(math.Abs(v)))/2) // the second is often all but a zero of one of them
		}
	}
	want, sines, cosines := make([][2]*big.Float, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for i := range x {
		want[i][0], want[i][1] = exactWave(x[i])
	}
	eachISA(t, func(t *testing.T) {
		Sin(sines, x)
		Cos(cosines, x)
		for i := range x {
			for k, got := range []float64{sines[i], cosines[i]} {
				// The library, which is the twin, is not as exact beside a zero.
				if exact, _ := want[i][k].Float64(); ulps(got, want[i][k]) > limit && (active != portable || math.Abs(got-exact) > 0x1p-52) {
					t.Errorf("%s(%v) is off by %.2f ulp", [2]string{"sin", "cos"}[k], x[i], ulps(got, want[i][k]))
				}
			}
		}
	})
}

func TestSqrtIsTheLibrarys(t *testing.T) {
	x := []float64{0, 5e-324, 0.3, 2, 1e300, math.Inf(1), -1, math.NaN()}
	eachISA(t, func(t *testing.T) {
		got := make([]float64, len(x))
		Sqrt(got, x)
		for i, v := range x {
			if !same(got[i], math.Sqrt(v)) {
				t.Errorf("at %v: got %v", v, got[i])
			}
		}
	})
}
