package kernel

// Pack copies a column-major matrix into strips of StripRows rows, which lie one
// after another, each column-major. The last takes full room even if it is short.
func Pack(dst, src []float64, stride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	strip := StripRows()
	whole := rows &^ (strip - 1)
	checkBlock(src, stride, rows, cols)
	checkBlock(dst, whole, whole, cols)
	packStrips(dst, src, stride, whole, cols)
	if whole < rows {
		for j := range cols {
			copy(dst[whole*cols+j*strip:][:rows-whole], src[j*stride+whole:])
		}
	}
}

func packStripsGo(dst, src []float64, stride, rows, cols int) {
	strip := StripRows()
	for j := range cols {
		for i := 0; i < rows; i += strip {
			copy(dst[i*cols+j*strip:][:strip], src[j*stride+i:])
		}
	}
}

// Transpose writes the transpose of src, which is column-major and rows by cols, to dst.
func Transpose(dst, src []float64, dstStride, srcStride, rows, cols int) {
	if rows <= 0 || cols <= 0 {
		return
	}
	checkBlock(src, srcStride, rows, cols)
	checkBlock(dst, dstStride, cols, rows)
	r, c := rows&^3, cols&^3
	transposeBlocks(dst, src, dstStride, srcStride, r, c)
	if r < rows {
		transposeBlocksGo(dst[r*dstStride:], src[r:], dstStride, srcStride, rows-r, c)
	}
	if c < cols {
		transposeBlocksGo(dst[c:], src[c*srcStride:], dstStride, srcStride, rows, cols-c)
	}
}

// transposeBlocksGo takes any shape, where its assembly takes only multiples of 4.
func transposeBlocksGo(dst, src []float64, dstStride, srcStride, rows, cols int) {
	for j := range cols {
		for i, v := range src[j*srcStride:][:rows] {
			dst[i*dstStride+j] = v
		}
	}
}

// checkBlock keeps the assembly inside data.
func checkBlock(data []float64, stride, rows, cols int) {
	if stride < 0 || (cols-1)*stride+rows > len(data) {
		panic("kernel: block out of range")
	}
}
