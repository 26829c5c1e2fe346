package jet

import "sync"

// An Arena hands out scratch memory like a stack. Once it has grown to what a
// computation needs, repeating that computation allocates nothing.
//
// A function that takes scratch gives it back with
//
//	defer b.Release(b.Mark())
type Arena struct {
	floats  stack[float64]
	indices stack[int32]
}

var arenas = sync.Pool{New: func() any { return new(Arena) }}

// WithArena lends body an empty arena, which keeps its memory for later calls.
func WithArena(body func(*Arena)) {
	arena := arenas.Get().(*Arena)
	body(arena)
	arena.Release(Mark{})
	arenas.Put(arena)
}

// A Mark is a height of an arena's stack.
type Mark struct{ floats, indices int }

// Mark returns the present height.
func (a *Arena) Mark() Mark { return Mark{a.floats.used, a.indices.used} }

// Release takes back all that was handed out since m.
func (a *Arena) Release(m Mark) { a.floats.used, a.indices.used = m.floats, m.indices }

// Floats returns n numbers of arbitrary value.
func (a *Arena) Floats(n int) []float64 { return a.floats.take(n) }

// Indices returns n indices of arbitrary value.
func (a *Arena) Indices(n int) []int32 { return a.indices.take(n) }

type stack[T any] struct {
	memory []T
	used   int
}

func (s *stack[T]) take(n int) []T {
	start := s.used
	s.used += (n + 7) &^ 7 // keeps vectors on cache lines
	if s.used > len(s.memory) {
		// Slices handed out earlier keep the old memory alive, so nothing is copied.
		s.memory = make([]T, 2*s.used)
	}
	return s.memory[start : start+n : start+n]
}
