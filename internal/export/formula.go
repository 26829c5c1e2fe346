package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/export/code"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/model"
)

// highestTangent bounds the derivatives of tables, as each order doubles the code.
const highestTangent = 5

// A formula is the text of a routine that is being written for one program.
type formula struct {
	*lowering
	of   *model.Formula
	body strings.Builder
	// texts holds the text of each value so far.
	texts []string
	// tables holds the place of each table, by the order of its derivative.
	tables map[[2]int]int
}

// formula gives each program a routine of its own, which reads like the user's expressions.
func (l *lowering) formula(n *model.Formula, inputs int) int {
	f := &formula{lowering: l, of: n, tables: map[[2]int]int{}}
	for j := range inputs {
		f.texts = append(f.texts, fmt.Sprintf("x[%d]", j))
	}
	for i, field := range n.Fields {
		f.printf("var field%[1]d [%d]float64; node(%d, x, field%[1]d)", i, field.Outputs, l.node(field.Node, inputs, field.Outputs))
		for k := range field.Outputs {
			f.texts = append(f.texts, fmt.Sprintf("field%d[%d]", i, k))
		}
	}
	for _, step := range n.Program.Steps {
		f.texts = append(f.texts, f.step(fmt.Sprint("v", len(f.texts)), step))
	}
	for k, result := range n.Program.Results {
		f.printf("y[%d] = %s", k, f.texts[result])
	}
	return l.record(fmt.Sprintf("// formula%[1]d is written out from the problem.\nfunc formula%[1]d(at int, x in, y out) {\n%s}", len(l.kinds), &f.body))
}

func (f *formula) printf(format string, args ...any) { fmt.Fprintf(&f.body, format+"\n", args...) }

// step writes a step that sets the variable v, and returns the text of its value.
func (f *formula) step(v string, s expr.Step) string {
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = f.texts[arg]
	}
	// Compilers refuse a constant expression with no value, such as 1/0 or log(0).
	varies := func(arg int) bool { _, constant := f.constant(arg); return !constant }
	for i, arg := range s.Args {
		value, constant := f.constant(arg)
		if constant && (s.Op == expr.Div && value == 0 || !slices.ContainsFunc(s.Args, varies)) {
			args[i] = fmt.Sprint(v, "c", i)
			f.printf("%s := reals[%d]", args[i], f.numbers([]float64{value}))
		}
	}
	switch s.Op {
	case expr.Const:
		return fmt.Sprintf("(%.17e)", s.Value)
	case expr.Add, expr.Sub, expr.Mul, expr.Div:
		f.printf("%s := %s %s %s", v, args[0], code.Spelling(s.Op), args[1])
	case expr.Less:
		f.printf("%[1]s := 0.0; if %s < %s { %[1]s = 1 }", v, args[0], args[1])
	case expr.Select:
		f.printf("%[1]s := %s; if abs(%s) <= 0 { %[1]s = %[4]s }", v, args[1], args[0], args[2])
	case expr.Call:
		return f.call(v, s, args)
	default:
		f.printf("%s := %s(%s)", v, code.Spelling(s.Op), strings.Join(args, ", "))
	}
	return v
}

func (f *formula) constant(value int) (float64, bool) {
	if value < f.of.Program.Inputs {
		return 0, false
	}
	s := f.of.Program.Steps[value-f.of.Program.Inputs]
	return s.Value, s.Op == expr.Const
}

// call takes a derivative of order n from a table's nth tangent. That has 2ⁿ
// pairs of arrays, where bit k of a pair's number says that it is a derivative
// along the kth direction.
func (f *formula) call(v string, s expr.Step, args []string) string {
	var axes []int
	for axis, order := range s.Orders {
		axes = append(axes, slices.Repeat([]int{axis}, order)...)
	}
	if f.order+len(axes) > highestTangent {
		f.fail("an output's gradient needs a table's derivative of order %d, and the limit is %d", f.order+len(axes), highestTangent)
		return "0.0"
	}
	key := [2]int{s.Table, len(axes)}
	if _, known := f.tables[key]; !known {
		f.order += len(axes)
		f.tables[key] = f.node(f.of.Tables[s.Table].Node, len(args), 1)
		f.order -= len(axes)
	}
	var arrays []string
	for pair := range 1 << len(axes) {
		in, out := fmt.Sprint(v, "x", pair), fmt.Sprint(v, "y", pair)
		f.printf("var %s [%d]float64; var %s [1]float64", in, len(args), out)
		arrays = append(arrays, in, out)
	}
	for j, arg := range args {
		f.printf("%sx0[%d] = %s", v, j, arg)
	}
	for k, axis := range axes {
		f.printf("%sx%d[%d] = 1", v, 1<<k, axis)
	}
	f.printf("%s(%d, %s)", code.Tangent("node", len(axes)), f.tables[key], strings.Join(arrays, ", "))
	return arrays[len(arrays)-1] + "[0]"
}
