//go:build !purego

package kernel

// Go itself needs NEON on arm64.
func detect() isa { return neon }
