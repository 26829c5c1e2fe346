package neon

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/kernel/gen/spec"
)

// A function is a kernel being written. Its registers get their numbers when it is printed.
type function struct {
	*file
	spec.Signature
	lines  []line
	labels int
}

// A line is an instruction or a label.
type line struct {
	registers []*register
	text      func() string
}

// A register is taken from the first line that uses it to the last.
type register struct {
	isVector    bool
	used        bool
	first, last int
	number      int
}

func general() *register { return new(register) }
func vector() *register  { return &register{isVector: true} }

func vectors(n int) []*register {
	all := make([]*register, n)
	for i := range all {
		all[i] = vector()
	}
	return all
}

// free returns the numbers of the registers that a kernel may use. The linker
// has R16 and R17, Darwin and Windows R18, the assembler R27, and Go those above.
func free(isVector bool) []int {
	var numbers []int
	for n := range 32 {
		if isVector || n < 16 || 18 < n && n < 27 {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func (f *function) append(registers []*register, text func() string) {
	for _, r := range registers {
		if !r.used {
			r.used, r.first = true, len(f.lines)
		}
		r.last = len(f.lines)
	}
	f.lines = append(f.lines, line{registers, text})
}

// emit adds a line, in whose format a register is a number.
func (f *function) emit(format string, operands ...any) {
	var registers []*register
	for _, operand := range operands {
		if r, ok := operand.(*register); ok {
			registers = append(registers, r)
		}
	}
	f.append(registers, func() string { return fmt.Sprintf(format, operands...) })
}

// Format prints the register's number.
func (r *register) Format(out fmt.State, _ rune) { _, _ = fmt.Fprint(out, r.number) }

// print numbers the registers by a linear scan, and writes the lines.
func (f *function) print(out *strings.Builder) {
	var taken []*register
	for i, l := range f.lines {
		taken = slices.DeleteFunc(taken, func(r *register) bool { return r.last < i })
		for _, r := range l.registers {
			if !slices.Contains(taken, r) {
				r.number = f.spare(r.isVector, taken)
				taken = append(taken, r)
			}
		}
		text := l.text()
		if !strings.HasSuffix(text, ":") {
			text = "\t" + text
		}
		out.WriteString(text + "\n")
	}
}

func (f *function) spare(isVector bool, taken []*register) int {
	numbers := slices.DeleteFunc(free(isVector), func(n int) bool {
		return slices.ContainsFunc(taken, func(r *register) bool { return r.isVector == isVector && r.number == n })
	})
	if len(numbers) == 0 {
		log.Fatalf("%s ran out of registers", f.Name)
	}
	return numbers[0]
}

func (f *function) newLabel() string {
	f.labels++
	return fmt.Sprint("l", f.labels)
}

// countDown repeats body while count is at least step, taking step off each time.
func (f *function) countDown(count *register, step int, body func()) {
	again, done := f.newLabel(), f.newLabel()
	f.emit("CMP $%d, R%d", step, count)
	f.emit("BLT %s", done)
	start := len(f.lines)
	f.emit("%s:", again)
	body()
	f.emit("SUB $%d, R%d", step, count)
	f.emit("CMP $%d, R%d", step, count)
	f.emit("BGE %s", again)
	// What the loop takes from before it is needed again on the next pass.
	for _, l := range f.lines[start:] {
		for _, r := range l.registers {
			if r.first < start {
				r.last = len(f.lines)
			}
		}
	}
	f.emit("%s:", done)
}

// unlessZero runs body if n is not zero.
func (f *function) unlessZero(n *register, body func()) {
	done := f.newLabel()
	f.emit("CBZ R%d, %s", n, done)
	body()
	f.emit("%s:", done)
}

// offset returns the place of a parameter among the arguments. Any other name is the result's.
func (f *function) offset(name string) int {
	offset := 0
	for _, p := range f.Parameters() {
		switch {
		case p.Name == name:
			return offset
		case p.IsSlice:
			offset += 3 * word
		default:
			offset += word
		}
	}
	return offset
}

// moved returns a new register that holds the operand, which is given as for emit.
func (f *function) moved(format string, operands ...any) *register {
	r := general()
	f.emit("MOVD "+format+", R%d", append(operands, r)...)
	return r
}

func (f *function) base(slice string) *register {
	return f.moved("%s_base+%d(FP)", slice, f.offset(slice))
}

func (f *function) length(slice string) *register {
	return f.moved("%s_len+%d(FP)", slice, f.offset(slice)+word)
}
