package linalg

import (
	"math/bits"
	"sync"
)

// Storage is memory that one sparse factorisation after another uses. Fresh pages
// would cost about as much as the arithmetic. The zero value is ready for use.
type Storage struct {
	lock sync.Mutex
	// chunks holds all the memory, and free the end of each that is not in use.
	chunks, free [][]float64
	words        int
}

func (s *Storage) reset() { copy(s.free, s.chunks) }

// matrix returns a matrix with any contents.
func (s *Storage) matrix(rows, cols int) Matrix {
	s.lock.Lock()
	defer s.lock.Unlock()
	n, k := paddedWords(rows, cols), 0
	for k < len(s.free) && len(s.free[k]) < n {
		k++
	}
	if k == len(s.free) {
		chunk := new(buffer)
		chunk.words(max(n, s.words/8))
		s.chunks, s.free, s.words = append(s.chunks, chunk.data), append(s.free, chunk.data), s.words+len(chunk.data)
	}
	room := buffer{s.free[k][:n]}
	s.free[k] = s.free[k][n:]
	return room.matrix(rows, cols)
}

// paddedWords returns the size of a buffer's matrix.
func paddedWords(rows, cols int) int { return (roundUp(rows, lineWords) | lineWords) * cols }

// bySize holds buffers by the logarithm of their size, so that a small matrix never ties up a large one.
var bySize [bits.UintSize]sync.Pool

// Scratch returns a matrix with any contents, and the function that gives it back.
func Scratch(rows, cols int) (m Matrix, release func()) {
	pool := &bySize[bits.Len(uint(paddedWords(rows, cols)))]
	b, found := pool.Get().(*buffer)
	if !found {
		b = new(buffer)
	}
	return b.matrix(rows, cols), func() { pool.Put(b) }
}
