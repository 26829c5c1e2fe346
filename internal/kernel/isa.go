package kernel

// An isa is an instruction set. Each implies those before it, and the generator knows their values.
type isa uint8

const (
	portable isa = iota
	avx2
	avx512
)

// active is the instruction set in use. Only tests change it.
var active = detect()
