package main

//nolint:revive // avo is made for dot imports
import (
	"go/types"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
)

func elementwiseKernels() []kernel {
	binary := func(name string, instruction func(...Op)) kernel {
		return elementwise(name, "dst, a, b []float64", func(s *step) value {
			return s.apply(instruction, s.arg("a"), s.arg("b"))
		})
	}
	return []kernel{
		binary("add", VADDPD),
		binary("sub", VSUBPD),
		binary("mul", VMULPD),
		binary("div", VDIVPD),
		binary("larger", VMAXPD),
		elementwise("mulAdd", "dst, a, b []float64", func(s *step) value {
			return s.addMul(s.arg("dst"), s.arg("a"), s.arg("b"))
		}),
		elementwise("mulSub", "dst, a, b, c []float64", func(s *step) value {
			return s.fuse(VFMSUB213PD, s.arg("a"), s.arg("b"), s.arg("c"))
		}),
		elementwise("affine", "dst, x []float64, scale, shift float64", func(s *step) value {
			return s.mulAdd(s.arg("x"), s.arg("scale"), s.arg("shift"))
		}),
		elementwise("axpy", "dst []float64, alpha float64, x []float64", func(s *step) value {
			return s.addMul(s.arg("dst"), s.arg("alpha"), s.arg("x"))
		}),
		elementwise("absDiff", "dst, x []float64, c float64", func(s *step) value {
			return s.abs(s.apply(VSUBPD, s.arg("x"), s.arg("c")))
		}),
		elementwise("relu", "dst, x []float64", func(s *step) value {
			return s.apply(VMAXPD, s.number(0), s.arg("x"))
		}),
		elementwise("gate", "dst, a, x []float64", func(s *step) value {
			zero := s.number(0)
			return s.where(s.arg("x"), greater, zero, s.arg("a"), zero)
		}),
		elementwise("exp", "dst, x []float64", exp),
		elementwise("tanh", "dst, x []float64", tanh),
		elementwise("horner", "dst, x, coef []float64", horner),
	}
}

func reductionKernels() []kernel {
	return []kernel{
		reduction("dot", "a, b []float64", func(s *step, sum value) { s.addMul(sum, s.arg("a"), s.arg("b")) }),
		reduction("sum", "a []float64", func(s *step, sum value) {
			for i, a := range s.arg("a") {
				VADDPD(a, sum[i], sum[i])
			}
		}),
	}
}

// coefficients names the one slice that is not read element by element.
const coefficients = "coef"

// elementwise returns the kernel that stores formula in dst.
func elementwise(name, params string, formula func(*step) value) kernel {
	k := kernel{name: name, params: params}
	k.guard = k.checkLengths
	k.body = func(set isa) {
		slices, scalars := k.operands()
		sweep(set, slices, scalars, func(s *step) {
			for i, x := range formula(s) {
				s.store(x, s.mask, s.element("dst", i))
			}
		})
	}
	return k
}

// reduction returns the kernel whose result is the total of what accumulate adds to sum.
func reduction(name, params string, accumulate func(s *step, sum value)) kernel {
	k := kernel{name: name, params: params, result: "float64"}
	k.guard = k.checkLengths
	k.body = func(set isa) {
		sum := make(value, set.unroll())
		for i := range sum {
			sum[i] = set.vector()
			set.zero(sum[i])
		}
		slices, scalars := k.operands()
		sweep(set, slices, scalars, func(s *step) { accumulate(s, sum) })
		for half := len(sum) / 2; half > 0; half /= 2 {
			for i := range half {
				VADDPD(sum[half+i], sum[i], sum[i])
			}
		}
		set.fold(sum[0], set.vector())
		total := sum[0].AsX()
		VHADDPD(total, total, total)
		VMOVSD(total, address(ReturnIndex(0)))
	}
	return k
}

// operands sorts the parameters into slices and scalars.
func (k kernel) operands() (slices, scalars []string) {
	for _, name := range k.names() {
		if p, err := Param(name).Resolve(); err == nil && p.Type.Kind() == types.Float64 {
			scalars = append(scalars, name)
		} else if name != coefficients {
			slices = append(slices, name)
		}
	}
	return slices, scalars
}

// checkLengths leaves short sources to the twin, which panics as any Go code would.
func (k kernel) checkLengths() {
	slices, _ := k.operands()
	for _, name := range slices[1:] {
		CMPQ(address(Param(name).Len()), Load(Param(slices[0]).Len(), GP64()))
		JL(LabelRef(portableLabel))
	}
}

func address(c gotypes.Component) Mem {
	b, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return b.Addr
}

func (s *step) signBit() value { return s.number(math.Copysign(0, -1)) }

func (s *step) abs(x value) value { return s.apply(VANDNPD, s.signBit(), x) }

func horner(s *step) value {
	x, sum := s.arg("x"), s.own(s.number(0))
	coef, left := Load(Param(coefficients).Base(), GP64()), Load(Param(coefficients).Len(), GP64())
	countDown(left, 1, func() { s.mulAdd(sum, x, s.broadcast(Mem{Base: coef, Index: left, Scale: word})) })
	return sum
}
