package avx

//nolint:revive // avo is made for dot imports
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

func productKernels() []kernel {
	product := func(signature spec.Signature, rows func(tile)) kernel {
		return kernel{Signature: signature, body: func(set isa) {
			t := newTile(set)
			cases(t.field("Cols"), spec.PanelCols, 1, func(cols int) {
				t.cols = cols
				rows(t)
			})
		}}
	}
	return []kernel{product(spec.Multiply, tile.outerRows), product(spec.Dots, tile.innerRows)}
}

// A tile is the part of a Panel that is summed in registers: height times cols
// vectors. The low registers hold height vectors of A, one of B and AVX2's mask.
type tile struct {
	isa
	height, cols int
	mask         Op
	panel        reg.Register
	a, c         reg.Register // where the tile starts
	rowsLeft     reg.Register
}

func newTile(set isa) tile {
	t := tile{isa: set, height: set.unroll(), panel: Load(Param("p"), GP64())}
	t.a, t.c, t.rowsLeft = moved(t.field("A")), moved(t.field("C")), moved(t.field("Rows"))
	return t
}

// field returns the address of one of the Panel's fields, by its offset in go_asm.h.
func (t tile) field(name string) Mem {
	return Mem{Symbol: Symbol{Name: "Panel_" + name}, Base: t.panel}
}

// stride returns a field that counts elements, in bytes.
func (t tile) stride(name string) reg.Register {
	r := GP64()
	IMUL3Q(U8(word), t.field(name), r)
	return r
}

func (t tile) fromA(i int) vector { return t.fixed(i) }
func (t tile) fromB() vector      { return t.fixed(t.unroll()) }
func (t tile) spare() vector      { return t.fixed(t.unroll() + 1) }
func (t tile) sum(i, j int) vector {
	return t.fixed(t.registers - 1 - j*t.height - i)
}

func (t tile) eachSum(visit func(i, j int)) {
	for j := range t.cols {
		for i := range t.height {
			visit(i, j)
		}
	}
}

// update adds the products of the loaded vectors of A with those that loadB gives.
func (t tile) update(loadB func(j int)) {
	t.eachSum(func(i, j int) {
		if i == 0 {
			loadB(j)
		}
		VFMADD231PD(t.fromB(), t.fromA(i), t.sum(i, j))
	})
}

// columns addresses evenly spaced columns with one pointer for every three.
type columns struct {
	bases  []reg.Register
	stride reg.Register
}

func newColumns(first Op, stride reg.Register, count int) columns {
	c := columns{[]reg.Register{moved(first)}, stride}
	if count > 3 {
		fourth := GP64()
		LEAQ(c.at(2), fourth)
		ADDQ(stride, fourth)
		c.bases = append(c.bases, fourth)
	}
	return c
}

func (c columns) at(j int) Mem {
	if j%3 == 0 {
		return Mem{Base: c.bases[j/3]}
	}
	return Mem{Base: c.bases[j/3], Index: c.stride, Scale: uint8(j % 3)}
}

func (c columns) advance(by Op) {
	for _, base := range c.bases {
		ADDQ(by, base)
	}
}

// unlessBetaIsZero runs body, which reads C, if C's old contents count.
func (t tile) unlessBetaIsZero(body func()) {
	unsigned := GP64()
	IMUL3Q(U8(2), t.field("Beta"), unsigned)
	unlessZero(unsigned, body)
}

// outerRows covers a panel with whole strips, and then a masked one as high as needed.
func (t tile) outerRows() {
	strip := t.height * t.lanes
	countDown(t.rowsLeft, strip, func() {
		t.outer()
		ADDQ(t.stride("AStrip"), t.a)
		ADDQ(U32(strip*word), t.c)
	})
	unlessZero(t.rowsLeft, func() {
		last := moved(t.rowsLeft)
		DECQ(last)
		ANDQ(U8(t.lanes-1), last)
		INCQ(last)
		t.mask = t.firstLanes(last, t.spare())
		cases(t.rowsLeft, t.height, t.lanes, func(height int) {
			t.height = height
			t.outer()
		})
	})
}

// maskOf returns the mask for vector i of a column.
func (t tile) maskOf(i int) Op {
	if i < t.height-1 {
		return nil
	}
	return t.mask
}

// outer sums outer products: a column of A times a row of B, broadcast.
func (t tile) outer() {
	t.eachSum(func(i, j int) { t.zero(t.sum(i, j)) })
	if t.mask == nil {
		c := newColumns(t.c, t.stride("CStride"), t.cols)
		t.eachSum(func(i, j int) {
			if i*t.bytes()%cacheLine == 0 {
				PREFETCHT0(c.at(j).Offset(i * t.bytes()))
			}
		})
	}
	a, aStep := moved(t.a), t.stride("AStride")
	b, bStep := newColumns(t.field("B"), t.stride("BStride"), t.cols), t.stride("BStep")
	countDown(moved(t.field("Depth")), 1, func() {
		for i := range t.height {
			t.load(Mem{Base: a, Disp: i * t.bytes()}, t.maskOf(i), t.fromA(i))
		}
		t.update(func(j int) { VBROADCASTSD(b.at(j), t.fromB()) })
		ADDQ(aStep, a)
		b.advance(bStep)
	})

	c, factor, old := newColumns(t.c, t.stride("CStride"), t.cols), t.fromB(), t.fromA(0)
	VBROADCASTSD(t.field("Alpha"), factor)
	t.eachSum(func(i, j int) { VMULPD(factor, t.sum(i, j), t.sum(i, j)) })
	t.unlessBetaIsZero(func() {
		VBROADCASTSD(t.field("Beta"), factor)
		t.eachSum(func(i, j int) {
			t.load(c.at(j).Offset(i*t.bytes()), t.maskOf(i), old)
			VFMADD231PD(factor, old, t.sum(i, j))
		})
	})
	t.eachSum(func(i, j int) { t.store(t.sum(i, j), t.maskOf(i), c.at(j).Offset(i*t.bytes())) })
}

// innerRows covers a panel with tiles of full height, and then of half that, down to one row.
func (t tile) innerRows() {
	for ; t.height > 0; t.height /= 2 {
		countDown(t.rowsLeft, t.height, func() {
			t.inner()
			next := GP64()
			IMUL3Q(U8(t.height*word), t.field("AStride"), next)
			ADDQ(next, t.a)
			ADDQ(U8(t.height*word), t.c)
		})
	}
}

// inner sums inner products: each vector of sums belongs to one element of C.
func (t tile) inner() {
	t.eachSum(func(i, j int) { t.zero(t.sum(i, j)) })
	a := newColumns(t.a, t.stride("AStride"), t.height)
	b := newColumns(t.field("B"), t.stride("BStride"), t.cols)
	accumulate := func(mask Op) {
		for i := range t.height {
			t.load(a.at(i), mask, t.fromA(i))
		}
		t.update(func(j int) { t.load(b.at(j), mask, t.fromB()) })
	}
	left := moved(t.field("Depth"))
	countDown(left, t.lanes, func() {
		accumulate(nil)
		a.advance(U8(t.bytes()))
		b.advance(U8(t.bytes()))
	})
	unlessZero(left, func() { accumulate(t.firstLanes(left, t.spare())) })
	t.storeTotals()
}

// storeTotals adds up the lanes of each sum, for two rows of C at a time.
func (t tile) storeTotals() {
	c := newColumns(t.c, t.stride("CStride"), t.cols)
	pair, other, alpha, beta := t.fixed(0), t.fixed(1), t.fixed(2).AsX(), t.fixed(3).AsX()
	move := VMOVUPD
	if t.height == 1 {
		move = VMOVSD
	}
	VMOVDDUP(t.field("Alpha"), alpha)
	VMOVDDUP(t.field("Beta"), beta)
	t.eachSum(func(i, j int) {
		if i%2 == 1 {
			return
		}
		upper, lower, target := t.sum(i, j), t.sum(min(i+1, t.height-1), j), c.at(j).Offset(i*word)
		VUNPCKLPD(lower, upper, pair)
		VUNPCKHPD(lower, upper, other)
		VADDPD(other, pair, pair)
		t.fold(pair, other)
		VMULPD(alpha, pair.AsX(), pair.AsX())
		t.unlessBetaIsZero(func() {
			move(target, other.AsX())
			VFMADD231PD(beta, other.AsX(), pair.AsX())
		})
		move(pair.AsX(), target)
	})
}
