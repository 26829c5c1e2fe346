package expr

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
)

// An Interval encloses the values that an expression takes over a box. Rounding
// keeps order, so the ends enclose the computed values with no rounding outwards.
// Only the library's functions may pass them, in their last digits.
type Interval struct {
	// Low is above High if there is no value at all.
	Low, High float64
	// Undefined says that some values may be NaN.
	Undefined bool
}

// Between returns the interval between two numbers, in either order.
func Between(a, b float64) Interval {
	if math.IsNaN(a) || math.IsNaN(b) {
		return Nowhere()
	}
	return Interval{Low: min(a, b), High: max(a, b)}
}

// Everything returns the interval of all numbers.
func Everything() Interval { return Interval{Low: math.Inf(-1), High: math.Inf(1)} }

// Nowhere returns the interval of what is NaN throughout.
func Nowhere() Interval { return Interval{math.Inf(1), math.Inf(-1), true} }

// IsEmpty reports whether there is no value.
func (a Interval) IsEmpty() bool { return a.Low > a.High }

// Contains reports whether v may be one of the values.
func (a Interval) Contains(v float64) bool { return a.Low <= v && v <= a.High }

// Width returns the distance between the ends.
func (a Interval) Width() float64 {
	if a.Low >= a.High {
		return 0
	}
	return a.High - a.Low
}

// Magnitude returns the greatest absolute value.
func (a Interval) Magnitude() float64 { return max(0, -a.Low, a.High) }

// Hull returns the least interval that holds both.
func (a Interval) Hull(b Interval) Interval {
	return Interval{min(a.Low, b.Low), max(a.High, b.High), a.Undefined || b.Undefined}
}

func (a Interval) isUnbounded() bool { return math.IsInf(a.Magnitude(), 1) }

// within returns the part of a from low to high. A function of that domain is undefined on the rest.
func (a Interval) within(low, high float64) Interval {
	if a.High < low || a.Low > high {
		return Nowhere()
	}
	return Interval{max(a.Low, low), min(a.High, high), a.Undefined || a.Low < low || a.High > high}
}

// corners bounds an operation that is monotone in each argument.
func corners(f func(a, b float64) float64, a, b Interval) Interval {
	result := Interval{math.Inf(1), math.Inf(-1), a.Undefined || b.Undefined}
	for _, v := range [4]float64{f(a.Low, b.Low), f(a.Low, b.High), f(a.High, b.Low), f(a.High, b.High)} {
		if math.IsNaN(v) { // as 0·∞, beside which are values of any size down to 0
			v, result.Undefined = 0, true
		}
		result.Low, result.High = min(result.Low, v), max(result.High, v)
	}
	return result
}

// ends bounds a monotone function.
func ends(f func(float64) float64, a Interval) Interval {
	if a.IsEmpty() {
		return a
	}
	low := f(a.Low)
	high := low
	if a.High != a.Low || a.Low == 0 { // zeros may differ in sign
		high = f(a.High)
	}
	return Interval{min(low, high), max(low, high), a.Undefined}
}

func (a Interval) abs() Interval {
	return Interval{max(0, a.Low, -a.High), a.Magnitude(), a.Undefined}
}

func (a Interval) negated() Interval { return Interval{-a.High, -a.Low, a.Undefined} }

func (a Interval) plus(b Interval) Interval {
	sum := Interval{a.Low + b.Low, a.High + b.High, a.Undefined || b.Undefined || math.IsNaN(a.Low+b.High) || math.IsNaN(a.High+b.Low)}
	if math.IsNaN(sum.Low) || math.IsNaN(sum.High) {
		return Interval{math.Inf(-1), math.Inf(1), true}
	}
	return sum
}

func (a Interval) times(b Interval) Interval {
	if p, q, r, s := a.Low*b.Low, a.Low*b.High, a.High*b.Low, a.High*b.High; kernel.IsFinite(p + q + r + s) { // as is usual, and needs no care
		return Interval{min(p, q, r, s), max(p, q, r, s), a.Undefined || b.Undefined}
	}
	product := corners(operations[Mul].binary, a, b)
	product.Undefined = product.Undefined || a.isUnbounded() && b.Contains(0) || b.isUnbounded() && a.Contains(0)
	return product
}

func (a Interval) over(b Interval) Interval {
	if b.Contains(0) { // a zero may have either sign
		return Interval{math.Inf(-1), math.Inf(1), a.Undefined || b.Undefined || a.Contains(0) || a.isUnbounded() && b.isUnbounded()}
	}
	return corners(operations[Div].binary, a, b)
}

func (a Interval) power(exponent float64) Interval {
	switch {
	case exponent != math.Trunc(exponent):
		if math.IsInf(a.Low, -1) { // the one negative number that has such a power
			a = a.Hull(Between(math.Inf(1), math.Inf(1)))
		}
		a = a.within(0, math.Inf(1))
	case math.Mod(exponent, 2) == 0:
		a = a.abs()
	case exponent < 0 && a.Contains(0):
		return Everything().Hull(a)
	}
	return ends(func(v float64) float64 { return math.Pow(v, exponent) }, a)
}

// less bounds the truth of a < b, which is false for NaN.
func (a Interval) less(b Interval) Interval {
	switch {
	case a.Low >= b.High:
		return Interval{}
	case a.High < b.Low && !a.Undefined && !b.Undefined:
		return Between(1, 1)
	}
	return Between(0, 1)
}

// angle bounds atan2(y, x), which jumps across the negative axis of x.
func angle(y, x Interval) Interval {
	if y.Contains(0) && x.Low <= 0 {
		return Interval{-math.Pi, math.Pi, y.Undefined || x.Undefined}
	}
	return corners(math.Atan2, y, x)
}

// passes reports whether a holds phase plus a multiple of the period, or does so within round-off.
func (a Interval) passes(phase, period float64) bool {
	slack := 0x1p-50 * (1 + a.Magnitude()/period)
	return a.isUnbounded() || math.Floor((a.High-phase)/period+slack) >= (a.Low-phase)/period-slack
}

// function bounds a function of one argument.
func (a Interval) function(op Op) Interval {
	f := operations[op].unary
	switch op {
	case Sqrt, Log:
		a = a.within(0, math.Inf(1))
	case Asin, Acos:
		a = a.within(-1, 1)
	case Cosh, Sech:
		a = a.abs()
	case Tan:
		if a.passes(math.Pi/2, math.Pi) {
			return Interval{math.Inf(-1), math.Inf(1), a.Undefined || a.isUnbounded()}
		}
	case Sin, Cos:
		return a.wave(op)
	}
	return ends(f, a)
}

func (a Interval) wave(op Op) Interval {
	if a.isUnbounded() {
		return Interval{-1, 1, true}
	}
	crest, result := 0.0, ends(operations[op].unary, a)
	if op == Sin {
		crest = math.Pi / 2
	}
	if a.passes(crest, 2*math.Pi) {
		result.High = 1
	}
	if a.passes(crest+math.Pi, 2*math.Pi) {
		result.Low = -1
	}
	return result
}
