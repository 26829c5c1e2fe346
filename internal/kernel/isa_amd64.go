//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func detect() isa {
	switch x86 := &cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return portable
	case !x86.HasAVX512F || !x86.HasAVX512DQ:
		return avx2
	}
	return avx512
}
