// Package kernel holds the vector loops that all the arithmetic stands on.
//
// Each kernel f is assembly, for AVX-512, AVX2 or NEON, and has a portable twin
// fGo for other processors and for the purego build tag. They round differently,
// but each is deterministic.
//
// Elementwise kernels cover len(dst) elements and panic if a source is shorter.
// dst may be one of the sources, but may not otherwise overlap one. An element's
// result depends neither on its position nor on the length. No kernel allocates
// or lets an argument escape.
package kernel

//go:generate go run -C gen . -out ../bind_amd64.s
