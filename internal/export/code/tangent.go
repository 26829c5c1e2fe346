package code

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/expr"
)

// Tangent returns the name of a routine's tangent of some order.
func Tangent(name string, order int) string {
	if order == 0 {
		return name
	}
	return name + "_" + strings.Repeat("d", order)
}

// origin undoes [Tangent].
func origin(tangent string) (name string, order int) {
	if name = strings.TrimRight(tangent, "d"); strings.HasSuffix(name, "_") {
		return name[:len(name)-1], len(tangent) - len(name)
	}
	return tangent, 0
}

// A direction is what the names of one order's derivatives start with.
type direction string

// tangent differentiates r in forward mode, for the order-th time.
func (r *routine) tangent(order int) *routine {
	d := direction("d")
	if order > 1 {
		d = direction(fmt.Sprintf("d%d_", order))
	}
	name, _ := origin(r.name)
	t := &routine{name: Tangent(name, order), parameters: slices.Clone(r.parameters), body: d.block(r.body)}
	t.doc = fmt.Sprintf("%s is %s with the derivatives along one direction, whose names start with %s.", t.name, r.name, d)
	for _, p := range r.parameters {
		if p.name = string(d) + p.name; p.class == active {
			t.parameters = append(t.parameters, p)
		}
	}
	return t
}

func (d direction) block(body []statement) (both []statement) {
	for _, s := range body {
		twin := s
		switch {
		case s.action == remark:
		case s.action == reserve:
			twin.name = string(d) + s.name
			both = append(both, s, twin)
		case s.action == call:
			name, order := origin(s.name)
			twin.name, twin.args = Tangent(name, order+1), slices.Clone(s.args)
			for _, arg := range s.args {
				if arg.isArray() {
					twin.args = append(twin.args, d.of(arg, nil))
				}
			}
			both = append(both, twin)
		case s.target == nil || s.target.class != active:
			twin.body, twin.otherwise = d.block(s.body), d.block(s.otherwise)
			both = append(both, twin)
		default:
			both = append(both, d.assignment(s)...)
		}
	}
	return both
}

func (d direction) assignment(s statement) []statement {
	overwrites, twin := s.action == add, s
	s.value.names(func(name string) { overwrites = overwrites || name == s.target.name })
	twin.target = d.of(s.target, nil)
	if !overwrites {
		// Coming second, the derivative can use the result: that of exp needs no second exp.
		twin.value = d.of(s.value, s.target)
		return []statement{s, twin}
	}
	if twin.value = d.of(s.value, nil); s.action == add && twin.value.is(0) || s.action == assign && reflect.DeepEqual(twin.value, twin.target) {
		return []statement{s}
	}
	return []statement{twin, s}
}

// of returns the derivative of t. If result is not nil, it holds t's value.
func (d direction) of(t, result *term) *term {
	switch {
	case t.class != active || t.op == "sign":
		return number(0)
	case t.name != "":
		twin := *t
		twin.name = string(d) + t.name
		return &twin
	case result == nil:
		result = t
	}
	a, b := t.args[0], t.args[len(t.args)-1]
	da := d.of(a, nil)
	switch t.op {
	case negate:
		return negative(da)
	case "+":
		return plus(da, d.of(b, nil))
	case "-":
		return minus(da, d.of(b, nil))
	case "*":
		return plus(times(da, b), times(a, d.of(b, nil)))
	case "/":
		return over(minus(da, times(result, d.of(b, nil))), b)
	case "abs":
		return times(apply("sign", a), da)
	case "asinh":
		return over(da, apply("hypot", number(1), a))
	case "hypot":
		return over(plus(times(a, da), times(b, d.of(b, nil))), result)
	}
	return d.chain(t, result)
}

// chain differentiates a function of the equation language, by that language's own rules.
func (d direction) chain(t, result *term) *term {
	g := expr.NewGraph()
	args, terms := make([]expr.Node, len(t.args)), map[expr.Node]*term{}
	for i, arg := range t.args {
		if args[i] = g.Variable(1); arg.op == literal && t.op == "pow" {
			args[i] = g.Const(arg.value)
		}
		terms[args[i]] = arg
	}
	var value expr.Node
	switch op, known := expr.Functions()[t.op]; {
	case t.op == "pow":
		value = g.Pow(args[0], args[1])
	case t.op == "atan2":
		value = g.Atan2(args[0], args[1])
	case known:
		value = g.Apply(op, args[0])
	default:
		panic(t.op + " has no derivative")
	}
	terms[value] = result
	var convert func(expr.Node) *term
	convert = func(n expr.Node) *term {
		if v, constant := g.Value(n); constant {
			return number(v)
		}
		if known := terms[n]; known != nil {
			return known
		}
		var operands []*term
		for _, operand := range g.Operands(n) {
			operands = append(operands, convert(operand))
		}
		return apply(Spelling(g.Op(n)), operands...)
	}
	sum := number(0)
	for i, arg := range t.args {
		if arg.class == active {
			sum = plus(sum, times(convert(g.Partial(args[i])(value)), d.of(arg, nil)))
		}
	}
	return sum
}

// Spelling returns the operator or function that stands for an arithmetic operation.
func Spelling(op expr.Op) string {
	if operator := map[expr.Op]string{expr.Add: "+", expr.Sub: "-", expr.Mul: "*", expr.Div: "/"}[op]; operator != "" {
		return operator
	}
	name, _ := op.MarshalText()
	return string(name)
}

// These leave out what a zero or a one makes needless.

func plus(a, b *term) *term {
	switch {
	case a.is(0):
		return b
	case b.is(0):
		return a
	}
	return apply("+", a, b)
}

func minus(a, b *term) *term {
	switch {
	case b.is(0):
		return a
	case a.is(0):
		return negative(b)
	}
	return apply("-", a, b)
}

func times(a, b *term) *term {
	switch {
	case a.is(0) || b.is(1):
		return a
	case b.is(0) || a.is(1):
		return b
	}
	return apply("*", a, b)
}

func over(a, b *term) *term {
	if a.is(0) {
		return a
	}
	return apply("/", a, b)
}

func negative(a *term) *term {
	if a.op == literal {
		return &term{op: literal, value: 0 - a.value, class: a.class}
	}
	return apply(negate, a)
}
