// Package code is a tiny language for numerical routines, which it differentiates
// and prints as C, Fortran, Go or NumPy.
//
// A routine is written as a Go function with no result, from these pieces:
//
//	func f(at int, c float64, x in, y out)  an index, a constant, and arrays to read and to write
//	var room [size]float64                  an array, which starts as zeros
//	v := e, v = e, y[i] += e                numbers that carry derivatives, or indices
//	const c = e                             a number that carries none
//	first, second := ints[at:]              consecutive entries of a table
//	const low, high = reals[at:]
//	for i := range n                        n must not depend on the point
//	if test { } else { }                    if the test depends on the point, no index changes within
//	g(at, c, x, y[k:])                      a call
//
// The tables ints and reals are constant. Expressions have Go's operators and the
// functions of [expr.Functions], with abs, sign, asinh, hypot, atan2, pow, mod and nan.
// And reaches(a, b) is the index 1 if a ≥ b, or else 0. An index that comes of it may only pick from reals, in the same routine.
// The limits on loops and tests let NumPy run a routine on many points at once.
//
// Every routine f has a tangent f_d, which takes f's arguments and then, for each
// array, its derivative along one direction. That has a tangent f_dd, and so on.
package code

import (
	"slices"
	"strconv"
	"strings"
)

// A class says what a value is. An operation has the greatest class of its operands.
type class int

const (
	index   class = iota
	passive       // a number with no derivative
	active        // a number with one
)

// Operations other than Go's operators and the named functions.
const (
	literal  = "literal"
	variable = "variable"
	element  = "element" // name[args[0]]
	tail     = "tail"    // name[args[0]:]
	array    = "array"
	negate   = "negate"
)

// A term is an expression. It never changes.
type term struct {
	op    string
	name  string
	value float64
	args  []*term
	class class
}

func number(v float64) *term { return &term{op: literal, value: v, class: passive} }

func whole(n int) *term { return &term{op: literal, value: float64(n)} }

func (t *term) is(v float64) bool { return t.op == literal && t.value == v }

func (t *term) isArray() bool { return t.op == array || t.op == tail }

// apply returns an operation. A whole literal beside a number becomes a number.
func apply(op string, args ...*term) *term {
	t := &term{op: op, args: slices.Clone(args)}
	for _, arg := range args {
		t.class = max(t.class, arg.class)
	}
	if _, operator := precedence[op]; !operator {
		t.class = max(t.class, passive)
	}
	for i, arg := range args {
		t.args[i] = arg.as(t.class)
	}
	if op == "reaches" {
		t.class = index
	}
	return t
}

func (t *term) as(c class) *term {
	if t.op == literal && c != index {
		return number(t.value)
	}
	return t
}

// names visits the variables and arrays that t reads.
func (t *term) names(visit func(string)) {
	if t.name != "" {
		visit(t.name)
	}
	for _, arg := range t.args {
		arg.names(visit)
	}
}

// digits returns the shortest text that reads back as the number v, and not as an integer.
func digits(v float64) string {
	text := strconv.FormatFloat(v, 'g', -1, 64)
	if strings.Trim(text, "-0123456789") == "" {
		text += ".0"
	}
	return text
}

type action int

const (
	remark  action = iota // name
	reserve               // var name [size]float64
	define                // target := value
	assign                // target = value
	add                   // target += value
	loop                  // for name := range value { body }
	branch                // if value { body } else { otherwise }
	call                  // name(args)
)

type statement struct {
	action
	name            string
	size            int
	target, value   *term
	args            []*term
	body, otherwise []statement
}

// walk visits all statements, with those within them.
func walk(body []statement, visit func(statement)) {
	for _, s := range body {
		visit(s)
		walk(s.body, visit)
		walk(s.otherwise, visit)
	}
}

// A parameter has the class active if it is an array.
type parameter struct {
	name    string
	class   class
	written bool
}

type routine struct {
	name, doc  string
	parameters []parameter
	body       []statement
}

// reads returns the names that a routine's statements use, other than as targets.
func (r *routine) reads() map[string]bool {
	read := map[string]bool{}
	note := func(name string) { read[name] = true }
	walk(r.body, func(s statement) {
		for _, t := range s.args {
			t.names(note)
		}
		if s.value != nil {
			s.value.names(note)
		}
		if s.target != nil && s.target.op == element {
			s.target.args[0].names(note)
		}
	})
	return read
}

// unused lists the parameters that a routine neither reads nor writes.
func (r *routine) unused() (idle []parameter) {
	read := r.reads()
	for _, p := range r.parameters {
		if !read[p.name] && !p.written {
			idle = append(idle, p)
		}
	}
	return idle
}

// prune removes the variables that nothing reads, of which compilers warn.
func (r *routine) prune() {
	for changed := true; changed; {
		changed = false
		live := r.reads()
		for _, p := range r.parameters {
			live[p.name] = true
		}
		var sweep func([]statement) []statement
		sweep = func(body []statement) (kept []statement) {
			for _, s := range body {
				s.body, s.otherwise = sweep(s.body), sweep(s.otherwise)
				empty := (s.action == loop || s.action == branch) && len(s.body)+len(s.otherwise) == 0
				if empty || s.action == reserve && !live[s.name] || s.target != nil && !live[s.target.name] {
					changed = true
				} else {
					kept = append(kept, s)
				}
			}
			return kept
		}
		r.body = sweep(r.body)
	}
}
