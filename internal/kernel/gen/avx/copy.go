package avx

//nolint:revive // avo is made for dot imports
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

func copyKernels() []kernel {
	return []kernel{
		{Signature: spec.Signature{Name: "packStrips", Params: "dst, src []float64, stride, rows, cols int"}, body: packStrips},
		{Signature: spec.Signature{Name: "transposeBlocks", Params: "dst, src []float64, dstStride, srcStride, rows, cols int"}, body: transposeBlocks},
	}
}

// scaled returns an integer parameter times a factor.
func scaled(name string, factor int) reg.Register {
	r := Load(Param(name), GP64())
	IMUL3Q(U32(factor), r, r)
	return r
}

// packStrips reads down each column, which the processor prefetches best.
func packStrips(set isa) {
	strip := set.unroll() * set.lanes
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	stride, stripSize := scaled("stride", word), scaled("cols", strip*word)
	countDown(Load(Param("cols"), GP64()), 1, func() {
		to, from := moved(dst), moved(src)
		countDown(Load(Param("rows"), GP64()), strip, func() {
			for i := range set.unroll() {
				v := set.vector()
				VMOVUPD(Mem{Base: from, Disp: i * set.bytes()}, v)
				PREFETCHT0(Mem{Base: from, Index: stride, Scale: 4, Disp: i * set.bytes()})
				VMOVUPD(v, Mem{Base: to, Disp: i * set.bytes()})
			}
			ADDQ(U32(strip*word), from)
			ADDQ(stripSize, to)
		})
		ADDQ(stride, src)
		ADDQ(U32(strip*word), dst)
	})
}

// transposeBlocks moves blocks of 4 by 4. Memory bounds it, so wider vectors would not help.
func transposeBlocks(isa) {
	const side = 4
	dst, src := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	dstStride, srcStride := scaled("dstStride", word), scaled("srcStride", word)
	dstStep := scaled("dstStride", side*word)
	countDown(Load(Param("cols"), GP64()), side, func() {
		to, from := newColumns(dst, dstStride, side), newColumns(src, srcStride, side)
		countDown(Load(Param("rows"), GP64()), side, func() {
			for i := 0; i < side; i += 2 {
				// Rows i and i+1 of columns 0 and 2, and of columns 1 and 3.
				halves, row := [2]vector{YMM(), YMM()}, YMM()
				for j, v := range halves {
					VMOVUPD(from.at(j).Offset(i*word), v.AsX())
					VINSERTF128(U8(1), from.at(j+2).Offset(i*word), v, v)
				}
				VUNPCKLPD(halves[1], halves[0], row)
				VMOVUPD(row, to.at(i))
				VUNPCKHPD(halves[1], halves[0], row)
				VMOVUPD(row, to.at(i+1))
			}
			from.advance(U8(side * word))
			to.advance(dstStep)
		})
		LEAQ(Mem{Base: src, Index: srcStride, Scale: side}, src)
		ADDQ(U8(side*word), dst)
	})
}
