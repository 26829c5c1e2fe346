package promise

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// A term is a function of the unit coordinates. Its values and derivatives come
// from this file alone, so that the truth owes nothing to the code under test.
type term struct {
	// stated may name unknowns, and known has their true functions in their place.
	stated, known string
	at            func(point []float64) float64
	slope         func(axis int) term
	constant      bool
}

// An operand is a term, a float64 or an int.
type operand = any

func lift(v operand) term {
	switch v := v.(type) {
	case int:
		return lift(float64(v))
	case float64:
		text := fmt.Sprintf("(%v)", v)
		return term{text, text, func([]float64) float64 { return v }, func(int) term { return lift(0) }, true}
	}
	return v.(term)
}

func (t term) is(v float64) bool { return t.constant && t.at(nil) == v }

// spelt returns the term as a problem states it in other words.
func (t term) spelt(format string, args ...any) term {
	t.stated, t.constant = fmt.Sprintf(format, args...), false
	return t
}

// combine writes its parts into a format, or folds them if all are constant.
func combine(format string, at func([]float64) float64, slope func(int) term, parts ...term) term {
	if !slices.ContainsFunc(parts, func(t term) bool { return !t.constant }) {
		return lift(at(nil))
	}
	var stated, known []any
	for _, part := range parts {
		stated, known = append(stated, part.stated), append(known, part.known)
	}
	return term{fmt.Sprintf(format, stated...), fmt.Sprintf(format, known...), at, slope, false}
}

func sum(operands ...operand) term {
	var parts []term
	for _, v := range operands {
		if t := lift(v); !t.is(0) {
			parts = append(parts, t)
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	at := func(x []float64) (total float64) {
		for _, part := range parts {
			total += part.at(x)
		}
		return total
	}
	slope := func(j int) term {
		var slopes []operand
		for _, part := range parts {
			slopes = append(slopes, part.slope(j))
		}
		return sum(slopes...)
	}
	return combine("("+strings.TrimSuffix(strings.Repeat("%s + ", len(parts)), " + ")+")", at, slope, parts...)
}

func product(first operand, rest ...operand) term {
	a := lift(first)
	if len(rest) == 0 {
		return a
	}
	switch b := product(rest[0], rest[1:]...); {
	case a.is(0), b.is(1):
		return a
	case b.is(0), a.is(1):
		return b
	default:
		return combine("%s*%s", func(x []float64) float64 { return a.at(x) * b.at(x) },
			func(j int) term { return sum(product(a.slope(j), b), product(a, b.slope(j))) }, a, b)
	}
}

func minus(a, b operand) term { return sum(a, product(-1, b)) }

// chain applies a function, given with its derivative.
func chain(format string, v operand, f func(float64) float64, derivative func(operand) term) term {
	a := lift(v)
	return combine(format, func(x []float64) float64 { return f(a.at(x)) }, func(j int) term { return product(derivative(a), a.slope(j)) }, a)
}

func power(v operand, p float64) term {
	if p == 1 {
		return lift(v)
	}
	return chain(fmt.Sprintf("(%%s)^(%v)", p), v, func(a float64) float64 { return math.Pow(a, p) }, func(a operand) term { return product(p, power(a, p-1)) })
}

func exp(v operand) term { return chain("exp(%s)", v, math.Exp, exp) }

func sin(v operand) term { return chain("sin(%s)", v, math.Sin, cos) }

func cos(v operand) term {
	return chain("cos(%s)", v, math.Cos, func(a operand) term { return product(-1, sin(a)) })
}

func log(v operand) term {
	return chain("log(%s)", v, math.Log, func(a operand) term { return power(a, -1) })
}

func tanh(v operand) term {
	return chain("tanh(%s)", v, math.Tanh, func(a operand) term { return minus(1, power(tanh(a), 2)) })
}

func erf(v operand) term {
	return chain("erf(%s)", v, math.Erf, func(a operand) term { return product(2/math.SqrtPi, bell(a)) })
}

func bell(v operand) term { return exp(product(-1, power(v, 2))) }

func angle(y, x term) term {
	slope := func(j int) term {
		return product(minus(product(x, y.slope(j)), product(y, x.slope(j))), power(sum(power(x, 2), power(y, 2)), -1))
	}
	return combine("atan2(%s, %s)", func(p []float64) float64 { return math.Atan2(y.at(p), x.at(p)) }, slope, y, x)
}

// below is one operand where a level is under a limit, and the other elsewhere.
func below(level term, limit float64, under, over operand) term {
	a, b := lift(under), lift(over)
	at := func(x []float64) float64 {
		if level.at(x) < limit {
			return a.at(x)
		}
		return b.at(x)
	}
	return combine("if(%s < %s, %s, %s)", at, func(j int) term { return below(level, limit, a.slope(j), b.slope(j)) }, level, lift(limit), a, b)
}

func TestTermsHaveTheSlopesOfTheirValues(t *testing.T) {
	d := newDraw(1)
	x, y := d.space("x", 0, 1).term, d.space("y", 0, 1).term
	f := sum(product(sin(x), cos(y), exp(x)), log(sum(1, power(y, 2.5))), tanh(minus(x, y)), erf(product(x, y)), below(x, 0.5, angle(y, x), 0))
	for order := range 4 {
		const h = 1e-5
		axis := order % 2
		before, after := []float64{0.3, 0.7}, []float64{0.3, 0.7}
		before[axis], after[axis] = before[axis]-h, after[axis]+h
		want := (f.at(after) - f.at(before)) / (2 * h)
		if f = f.slope(axis); math.Abs(f.at([]float64{0.3, 0.7})-want) > 1e-7*math.Abs(want) {
			t.Errorf("derivative %d is %g, and differences give %g", order+1, f.at([]float64{0.3, 0.7}), want)
		}
	}
}
