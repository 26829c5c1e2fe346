package linalg

import "sync"

// lineWords is the number of elements in a cache line, and in the widest vector.
const lineWords = 8

// A buffer is storage for a temporary matrix.
type buffer struct{ data []float64 }

var buffers = sync.Pool{New: func() any { return new(buffer) }}

func borrow() *buffer {
	b, _ := buffers.Get().(*buffer)
	return b
}

func (b *buffer) release() { buffers.Put(b) }

// words returns n elements with any contents.
func (b *buffer) words(n int) []float64 {
	// Go starts large objects on a page, and so on a cache line.
	const large = 4096
	if len(b.data) < n {
		b.data = make([]float64, max(n+n/4, large))
	}
	return b.data[:n]
}

// matrix returns a matrix with any contents. Its stride is an odd number of
// cache lines, so columns are aligned and a row spreads over all the cache's sets.
func (b *buffer) matrix(rows, cols int) Matrix {
	stride := roundUp(rows, lineWords) | lineWords
	return Matrix{Rows: rows, Cols: cols, Stride: stride, Data: b.words(stride * cols)}
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

// evenSize returns the size of the fewest nearly equal pieces that cover n > 0
// items. It is a multiple of unit and no more than limit, which is one too.
func evenSize(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	return roundUp(ceilDiv(n, ceilDiv(n, limit)), unit)
}
