package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachISA runs test under every instruction set that this processor has.
func eachISA(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func() { active = detect() }()
	for set, name := range []string{"portable", "AVX2", "AVX-512", "NEON"} {
		t.Run(name, func(t *testing.T) {
			active = isa(set)
			if best := detect(); active != portable && active != best && (active != avx2 || best != avx512) {
				t.Skip("not in this processor or build")
			}
			test(t)
		})
	}
}

func random(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func near(a, b float64) bool { return same(a, b) || math.Abs(a-b)/(1+math.Abs(b)) < 1e-13 }

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

// An operation gives every elementwise kernel one signature.
type operation struct {
	sources int
	run     func(dst, a, b, c []float64)
	formula func(dst, a, b, c float64) float64
}

func unary(run func(dst, x []float64), formula func(float64) float64) operation {
	return operation{1, func(dst, a, _, _ []float64) { run(dst, a) }, func(_, a, _, _ float64) float64 { return formula(a) }}
}

func binary(run func(dst, a, b []float64), formula func(dst, a, b float64) float64) operation {
	return operation{2, func(dst, a, b, _ []float64) { run(dst, a, b) }, func(d, a, b, _ float64) float64 { return formula(d, a, b) }}
}

var operations = map[string]operation{
	"Add":      binary(Add, func(_, a, b float64) float64 { return a + b }),
	"Sub":      binary(Sub, func(_, a, b float64) float64 { return a - b }),
	"Mul":      binary(Mul, func(_, a, b float64) float64 { return a * b }),
	"Div":      binary(Div, func(_, a, b float64) float64 { return a / b }),
	"Max":      binary(Max, func(_, a, b float64) float64 { return max(a, b) }),
	"MulAdd":   binary(MulAdd, func(d, a, b float64) float64 { return d + a*b }),
	"Gate":     binary(Gate, func(_, a, x float64) float64 { return a * max(x, 0) / x }),
	"MulSub":   {3, MulSub, func(_, a, b, c float64) float64 { return a*b - c }},
	"Axpy":     {1, func(d, x, _, _ []float64) { Axpy(d, 3, x) }, func(d, x, _, _ float64) float64 { return d + 3*x }},
	"Affine":   unary(func(d, x []float64) { Affine(d, x, 2, -3) }, func(x float64) float64 { return 2*x - 3 }),
	"AbsDiff":  unary(func(d, x []float64) { AbsDiff(d, x, 0.5) }, func(x float64) float64 { return math.Abs(x - 0.5) }),
	"Horner":   unary(func(d, x []float64) { Horner(d, x, []float64{1, 2, 3}) }, func(x float64) float64 { return 1 + 2*x + 3*x*x }),
	"NoHorner": unary(func(d, x []float64) { Horner(d, x, nil) }, func(float64) float64 { return 0 }),
	"Relu":     unary(Relu, func(x float64) float64 { return max(x, 0) }),
	"Exp":      unary(Exp, math.Exp),
	"Tanh":     unary(Tanh, math.Tanh),
	"Asinh":    unary(Asinh, math.Asinh),
	"Sin":      unary(Sin, math.Sin),
	"Cos":      unary(Cos, math.Cos),
}

func TestElementwiseAtEveryLength(t *testing.T) {
	const longest = 75
	rng := rand.New(rand.NewPCG(1, 1))
	old, a, b, c := random(rng, longest), random(rng, longest), random(rng, longest), random(rng, longest)
	eachISA(t, func(t *testing.T) {
		for name, op := range operations {
			whole := slices.Clone(old)
			op.run(whole, a, b, c)
			for i, got := range whole {
				if want := op.formula(old[i], a[i], b[i], c[i]); !near(got, want) {
					t.Fatalf("%s: element %d is %v, want %v", name, i, got, want)
				}
			}
			for lo := range 3 {
				for hi := lo; hi <= longest; hi++ {
					got := slices.Clone(old)
					op.run(got[lo:hi], a[lo:], b[lo:], c[lo:])
					if !slices.Equal(got, slices.Concat(old[:lo], whole[lo:hi], old[hi:])) {
						t.Fatalf("%s on [%d, %d) differs from the whole, or writes outside", name, lo, hi)
					}
				}
			}
		}
	})
}

func TestDstMayBeASource(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	eachISA(t, func(t *testing.T) {
		for name, op := range operations {
			for i := range op.sources {
				src := [][]float64{random(rng, 45), random(rng, 45), random(rng, 45)}
				want := slices.Clone(src[i])
				op.run(want, src[0], src[1], src[2])
				if op.run(src[i], src[0], src[1], src[2]); !slices.Equal(src[i], want) {
					t.Errorf("%s is wrong when dst is source %d", name, i)
				}
			}
		}
	})
}

func TestSpecialValuesMatchTheTwin(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), 1, -1, 800, -800, 1e100, -1e100, math.Inf(1), math.Inf(-1), math.NaN()}
	var a, b []float64
	for _, x := range special {
		a, b = append(a, slices.Repeat([]float64{x}, len(special))...), append(b, special...)
	}
	eachISA(t, func(t *testing.T) {
		set := active
		for name, op := range operations {
			got, want := make([]float64, len(a)), make([]float64, len(a))
			op.run(got, a, b, b)
			active = portable
			op.run(want, a, b, b)
			active = set
			for i := range got {
				if !near(got[i], want[i]) {
					t.Errorf("%s(%v, %v) = %v, want %v", name, a[i], b[i], got[i], want[i])
				}
			}
		}
	})
}

func TestShortSourcesPanic(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		x := make([]float64, 9)
		for name, op := range operations {
			for i := range op.sources {
				src := [][]float64{x, x, x}
				src[i] = x[:8]
				if !panics(func() { op.run(x, src[0], src[1], src[2]) }) {
					t.Errorf("%s accepts a short source %d", name, i)
				}
			}
		}
		if !panics(func() { Dot(x, x[:8]) }) {
			t.Error("Dot accepts a short source")
		}
	})
}

func TestReductionsMatchTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	a, b := random(rng, 140), random(rng, 140)
	eachISA(t, func(t *testing.T) {
		for n := range a {
			if got, want := Dot(a[:n], b), dotGo(a[:n], b); !near(got, want) {
				t.Errorf("Dot of %d = %v, want %v", n, got, want)
			}
			if got, want := Sum(a[:n]), sumGo(a[:n]); !near(got, want) {
				t.Errorf("Sum of %d = %v, want %v", n, got, want)
			}
		}
	})
}

func TestArgumentsStayOnTheStack(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var x [9]float64
		Exp(x[:], x[:])
		Horner(x[:], x[:], []float64{Dot(x[:], x[:]), Sum(x[:])})
		p := Panel{Rows: 1, Cols: 1, Depth: 1, A: x[:], B: x[:], C: x[1:]}
		p.Multiply()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
