// Package neon writes the kernels for arm64, which avo does not know.
package neon

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

const (
	word  = spec.Word
	lanes = 2
	// unroll is how many vectors to work on at once.
	unroll = 4
)

// A file gathers the functions and the constants that they share.
type file struct {
	text      strings.Builder
	kernels   []spec.Signature
	constants []uint64
}

// Assembly returns the text of the kernels, and their signatures.
func Assembly() (string, []spec.Signature) {
	var out file
	out.text.WriteString("#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	for _, e := range spec.ElementwiseKernels[value]() {
		out.add(e.Signature, func(f *function) { f.elementwise(e) })
	}
	for _, r := range spec.Reductions[value]() {
		out.add(r.Signature, func(f *function) { f.reduction(r) })
	}
	out.add(spec.Multiply, multiply)
	out.add(spec.Dots, dots)

	out.text.WriteString("\n")
	for i, bits := range out.constants {
		fmt.Fprintf(&out.text, "DATA constants<>+%d(SB)/8, $%#016x\n", i*word, bits)
	}
	fmt.Fprintf(&out.text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", len(out.constants)*word)
	return out.text.String(), out.kernels
}

// add writes a kernel. It has no stack frame, so that it can jump to its twin.
func (out *file) add(kernel spec.Signature, body func(*function)) {
	f := &function{file: out, Signature: kernel}
	active := general()
	f.emit("MOVBU ·active(SB), R%d", active)
	f.emit("CBZ R%d, portable", active)
	body(f)
	f.emit("RET")
	f.emit("portable:")
	f.emit("JMP ·%sGo(SB)", kernel.Name)

	size := f.offset("ret")
	if kernel.Result != "" {
		size += word
	}
	fmt.Fprintf(&out.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", kernel.Name, kernel.Type(), size)
	f.print(&out.text)
	out.kernels = append(out.kernels, kernel)
}

// constant returns the offset in the table of a vector that has c in each lane.
func (out *file) constant(c float64) int {
	bits := math.Float64bits(c)
	if !slices.Contains(out.constants, bits) {
		out.constants = append(out.constants, bits, bits)
	}
	return word * slices.Index(out.constants, bits)
}
