package avx

//nolint:revive // avo is made for dot imports
import (
	"log"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

func elementwiseKernels() []kernel {
	var kernels []kernel
	for _, e := range spec.ElementwiseKernels[value]() {
		kernels = append(kernels, elementwise(e))
	}
	for _, r := range spec.Reductions[value]() {
		kernels = append(kernels, reduction(r))
	}
	return kernels
}

func elementwise(e spec.Elementwise[value]) kernel {
	k := kernel{Signature: e.Signature}
	k.guard = k.checkLengths
	k.body = func(set isa) {
		sweep(set, k.Signature, func(s *step) {
			for i, x := range e.Formula(s) {
				s.store(x, s.mask, s.element("dst", i))
			}
		})
	}
	return k
}

func reduction(r spec.Reduction[value]) kernel {
	k := kernel{Signature: r.Signature}
	k.guard = k.checkLengths
	k.body = func(set isa) {
		sum := make(value, set.unroll())
		for i := range sum {
			sum[i] = set.vector()
			set.zero(sum[i])
		}
		sweep(set, k.Signature, func(s *step) { r.Accumulate(s, sum) })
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

// checkLengths leaves short sources to the twin, which panics as any Go code would.
func (k kernel) checkLengths() {
	slices, _ := k.Operands()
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
