package avx

//nolint:revive // avo is made for dot imports
import (
	"fmt"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

const (
	word      = spec.Word
	cacheLine = 64
)

// A vector is a vector register.
type vector interface {
	reg.Register
	reg.Vec
}

// An isa hides all that differs between instruction sets.
type isa struct {
	name      string
	id        uint8 // the value of package kernel's variable active
	lanes     int
	registers int
}

var instructionSets = []isa{
	{name: "AVX-512", id: 2, lanes: 8, registers: 32},
	{name: "AVX2", id: 1, lanes: 4, registers: 16},
}

// wide reports whether this is AVX-512, whose masks have registers of their own.
func (s isa) wide() bool { return s.lanes == 8 }

func (s isa) bytes() int { return s.lanes * word }

// unroll is how many vectors to work on at once, given the registers.
func (s isa) unroll() int { return s.registers / 8 }

// vector returns a register for avo to allocate.
func (s isa) vector() vector {
	if s.wide() {
		return ZMM()
	}
	return YMM()
}

// fixed returns vector register i.
func (s isa) fixed(i int) vector {
	size := reg.S256
	if s.wide() {
		size = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), size).(vector)
}

func (s isa) zero(v vector) { VXORPD(v, v, v) }

// firstLanes returns a mask of the first n lanes. AVX2 keeps it in spare.
func (s isa) firstLanes(n reg.Register, spare vector) Op {
	table := GP64()
	if s.wide() {
		LEAQ(bitMasks, table)
		KMOVB(Mem{Base: table, Index: n, Scale: 1}, reg.K1)
		return reg.K1
	}
	skip := GP64()
	LEAQ(laneMasks.Offset(s.bytes()), table)
	MOVQ(n, skip)
	NEGQ(skip)
	VMOVUPD(Mem{Base: table, Index: skip, Scale: word}, spare)
	return spare
}

// load reads the lanes in mask, or all if it is nil, and zeroes the others.
func (s isa) load(from Mem, mask Op, to vector) {
	switch {
	case mask == nil:
		VMOVUPD(from, to)
	case s.wide():
		VMOVUPD_Z(from, mask, to)
	default:
		VMASKMOVPD(from, mask, to)
	}
}

// store writes the lanes in mask, or all if it is nil.
func (s isa) store(from vector, mask Op, to Mem) {
	switch {
	case mask == nil:
		VMOVUPD(from, to)
	case s.wide():
		VMOVUPD(from, mask, to)
	default:
		VMASKMOVPD(from, mask, to)
	}
}

// choose sets dst to yes where the comparison of a with b holds, and else to no.
func (s isa) choose(a vector, comparison U8, b, yes, no, dst vector) {
	if s.wide() {
		VCMPPD(comparison, b, a, reg.K2)
		VBLENDMPD(yes, no, reg.K2, dst)
		return
	}
	VCMPPD(comparison, b, a, dst)
	VBLENDVPD(dst, yes, no, dst)
}

// fold adds the even lanes of v into its lane 0 and the odd ones into lane 1.
func (s isa) fold(v, spare vector) {
	if s.wide() {
		VEXTRACTF64X4(U8(1), v, spare.AsY())
		VADDPD(spare.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), spare.AsX())
	VADDPD(spare.AsX(), v.AsX(), v.AsX())
}

var (
	bitMasks      = NewDataAddr(NewStaticSymbol("bitMasks"), 0)
	laneMasks     = NewDataAddr(NewStaticSymbol("laneMasks"), 0)
	constantTable = NewDataAddr(NewStaticSymbol("constants"), 0)
	constants     []uint64
)

// constant returns the address of a read-only copy of c.
func constant(c float64) Mem {
	bits := math.Float64bits(c)
	if !slices.Contains(constants, bits) {
		constants = append(constants, bits)
	}
	return constantTable.Offset(word * slices.Index(constants, bits))
}

func emitTables() {
	GLOBL(bitMasks.Symbol.Name, RODATA|NOPTR)
	for n := range 9 {
		DATA(n, U8(1<<n-1))
	}
	const on = math.MaxUint64
	emitWords(laneMasks, []uint64{on, on, on, on, 0, 0, 0, 0})
	emitWords(constantTable, constants)
}

func emitWords(table Mem, words []uint64) {
	GLOBL(table.Symbol.Name, RODATA|NOPTR)
	for i, w := range words {
		DATA(i*word, U64(w))
	}
}

var labels int

func newLabel() LabelRef {
	labels++
	return LabelRef(fmt.Sprint("l", labels))
}

func place(l LabelRef) { Label(string(l)) }

// countDown repeats body while count is at least step, taking step off each time.
func countDown(count reg.Register, step int, body func()) {
	again, done := newLabel(), newLabel()
	SUBQ(U32(step), count)
	JL(done)
	place(again)
	body()
	SUBQ(U32(step), count)
	JGE(again)
	place(done)
	ADDQ(U32(step), count)
}

// unlessZero runs body if n is not zero.
func unlessZero(n Op, body func()) {
	done := newLabel()
	CMPQ(n, U8(0))
	JE(done)
	body()
	place(done)
}

// cases runs body(i) for the least i in 1..n with value at most i*step.
func cases(value Op, n, step int, body func(i int)) {
	done := newLabel()
	for i := n; i > 1; i-- {
		smaller := newLabel()
		CMPQ(value, U8((i-1)*step))
		JLE(smaller)
		body(i)
		JMP(done)
		place(smaller)
	}
	body(1)
	place(done)
}

// moved returns a new register that holds src.
func moved(src Op) reg.Register {
	r := GP64()
	MOVQ(src, r)
	return r
}
