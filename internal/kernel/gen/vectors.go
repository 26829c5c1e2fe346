package main

//nolint:revive // avo is made for dot imports
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A value is a quantity in one step of a loop: a register for each vector in
// the step, or one register that they share.
type value []vector

func (x value) at(i int) vector { return x[i%len(x)] }

// A step emits one pass through a loop over slices. Each operation is applied
// to all its vectors in turn, so that their latencies overlap.
type step struct {
	isa
	count   int
	mask    Op // nil but in the last, partial vector
	offset  reg.Register
	slices  map[string]reg.Register
	scalars map[string]value
}

// sweep emits a loop that covers the length of the first of the given slices.
// Its tail runs the same body under a mask, so all elements are treated alike.
func sweep(set isa, slices, scalars []string, body func(*step)) {
	s := step{isa: set, offset: GP64(), slices: map[string]reg.Register{}, scalars: map[string]value{}}
	left := Load(Param(slices[0]).Len(), GP64())
	for _, name := range slices {
		s.slices[name] = Load(Param(name).Base(), GP64())
	}
	for _, name := range scalars {
		scalar := XMM()
		VMOVSD(address(Param(name)), scalar)
		s.scalars[name] = value{set.vector()}
		VBROADCASTSD(scalar, s.scalars[name][0])
	}
	XORQ(s.offset, s.offset)
	for _, s.count = range []int{set.unroll(), 1} {
		countDown(left, s.count*set.lanes, func() {
			body(&s)
			ADDQ(U32(s.count*set.bytes()), s.offset)
		})
	}
	unlessZero(left, func() {
		s.mask = set.firstLanes(left, set.vector())
		body(&s)
	})
}

// each returns a new value, whose registers emit fills.
func (s *step) each(emit func(i int, dst vector)) value {
	x := make(value, s.count)
	for i := range x {
		x[i] = s.vector()
		emit(i, x[i])
	}
	return x
}

func (s *step) element(slice string, i int) Mem {
	return Mem{Base: s.slices[slice], Index: s.offset, Scale: 1, Disp: i * s.bytes()}
}

// arg returns the kernel's argument of that name, be it a slice or a scalar.
func (s *step) arg(name string) value {
	if x, ok := s.scalars[name]; ok {
		return x
	}
	return s.each(func(i int, dst vector) { s.load(s.element(name, i), s.mask, dst) })
}

func (s *step) broadcast(from Mem) value {
	x := s.vector()
	VBROADCASTSD(from, x)
	return value{x}
}

func (s *step) number(c float64) value { return s.broadcast(constant(c)) }

// own returns a copy of x that may be overwritten.
func (s *step) own(x value) value {
	return s.each(func(i int, dst vector) { VMOVAPD(x.at(i), dst) })
}

// apply returns the result of a two-operand instruction, as in a - b for VSUBPD.
// VMAXPD and VMINPD give b if either is NaN.
func (s *step) apply(instruction func(...Op), a, b value) value {
	return s.each(func(i int, dst vector) { instruction(b.at(i), a.at(i), dst) })
}

func (s *step) fuse(instruction func(...Op), x, a, b value) value {
	for i := range s.count {
		instruction(b.at(i), a.at(i), x[i])
	}
	return x
}

// mulAdd overwrites x with x*a + b.
func (s *step) mulAdd(x, a, b value) value { return s.fuse(VFMADD213PD, x, a, b) }

// addMul overwrites x with x + a*b.
func (s *step) addMul(x, a, b value) value { return s.fuse(VFMADD231PD, x, a, b) }

// where returns yes where the comparison of a with b holds, and else no.
func (s *step) where(a value, comparison U8, b, yes, no value) value {
	return s.each(func(i int, dst vector) { s.choose(a.at(i), comparison, b.at(i), yes.at(i), no.at(i), dst) })
}
