package expr

import "slices"

// BoundedTables are tables whose derivatives can be bounded.
type BoundedTables interface {
	// Bound encloses a derivative of a table, with an order for each input, over a box of its inputs.
	Bound(table int, orders []int, box []Interval) Interval
}

// A Bounder encloses a program's values over boxes of its inputs, by interval
// arithmetic. It allocates nothing once made, and is not safe for concurrent use.
//
// Each use of a value counts as independent, but in a square, abs, min and max. So
// bounds may be too wide, by an amount that shrinks in proportion to the box.
type Bounder struct {
	// Values has the last box, and then the bounds of each step over it.
	Values []Interval
	// Results has the bounds that [Bounder.Over] last returned.
	Results []Interval

	program *Program
	tables  BoundedTables
	args    []Interval
}

// Bounder returns one for p. The tables may be nil if it calls none.
func (p *Program) Bounder(tables BoundedTables) *Bounder {
	return &Bounder{Values: make([]Interval, p.Inputs+len(p.Steps)), program: p, tables: tables, Results: make([]Interval, len(p.Results))}
}

// Over returns bounds on the results, which the next call overwrites.
func (b *Bounder) Over(box []Interval) []Interval {
	p := b.program
	copy(b.Values[:p.Inputs], box)
	for i := range p.Steps {
		b.Values[p.Inputs+i] = b.step(&p.Steps[i])
	}
	for j, result := range p.Results {
		b.Results[j] = b.Values[result]
	}
	return b.Results
}

// IsSmooth reports whether the program was sure to be smooth over the last box: defined, with no table, and with every comparison decided.
func (b *Bounder) IsSmooth() bool {
	for i := range b.program.Steps {
		op, value := b.program.Steps[i].Op, b.Values[b.program.Inputs+i]
		if op == Call || (op == Less || op == Floor) && value.Width() > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(b.Results, func(a Interval) bool { return a.Undefined })
}

func (b *Bounder) step(s *Step) Interval {
	switch s.Op {
	case Const:
		return Between(s.Value, s.Value)
	case Select:
		return b.choice(s.Args[0], s.Args[1], s.Args[2])
	case Call:
		return b.call(s)
	}
	u, v := b.Values[s.Args[0]], b.Values[s.Args[len(s.Args)-1]]
	if s.Op != Less && (u.IsEmpty() || v.IsEmpty()) {
		return Nowhere()
	}
	switch s.Op {
	case Less:
		return u.less(v)
	case Add:
		return u.plus(v)
	case Sub:
		return u.plus(v.negated())
	case Mul:
		if s.Args[0] == s.Args[1] {
			return ends(func(v float64) float64 { return v * v }, u.abs())
		}
		return u.times(v)
	case Div:
		return u.over(v)
	case Pow:
		return u.power(v.Low)
	case Atan2:
		return angle(u, v)
	default:
		return u.function(s.Op)
	}
}

func (b *Bounder) call(s *Step) Interval {
	b.args = b.args[:0]
	for _, arg := range s.Args {
		b.args = append(b.args, b.Values[arg])
	}
	if slices.ContainsFunc(b.args, Interval.IsEmpty) {
		return Nowhere()
	}
	bounds := b.tables.Bound(s.Table, s.Orders, b.args)
	bounds.Undefined = bounds.Undefined || slices.ContainsFunc(b.args, func(a Interval) bool { return a.Undefined })
	return bounds
}

func (b *Bounder) choice(test, yes, no int) Interval {
	truth := b.Values[test]
	switch {
	case !truth.Contains(0):
		return b.Values[yes]
	case truth == Interval{}:
		return b.Values[no]
	}
	if s := b.stepOf(test); s != nil && s.Op == Less {
		left, right := s.Args[0], s.Args[1]
		if !b.Values[left].Undefined && !b.Values[right].Undefined {
			return b.ordered(yes, left, right).Hull(b.ordered(no, right, left))
		}
	}
	return b.Values[yes].Hull(b.Values[no])
}

// ordered bounds a value where one other is at most another. That makes abs, min and max tight.
func (b *Bounder) ordered(value, lesser, greater int) Interval {
	bounds := b.Values[value]
	switch {
	case value == lesser:
		bounds.High = min(bounds.High, b.Values[greater].High)
	case value == greater:
		bounds.Low = max(bounds.Low, b.Values[lesser].Low)
	case b.Values[greater] == Interval{} && b.areOpposite(value, lesser):
		bounds.Low = max(bounds.Low, 0)
	}
	return bounds
}

// areOpposite reports whether two values are multiples of one, with opposite signs.
func (b *Bounder) areOpposite(u, v int) bool {
	multiple := func(value int) (factor float64, rest int) {
		if s := b.stepOf(value); s != nil && s.Op == Mul && b.program.constant(s.Args[0]) {
			return b.Values[s.Args[0]].Low, s.Args[1]
		}
		return 1, value
	}
	p, restU := multiple(u)
	q, restV := multiple(v)
	return restU == restV && p == -q
}

// stepOf returns the step that gives a value, or nil for an input.
func (b *Bounder) stepOf(value int) *Step {
	if value < b.program.Inputs {
		return nil
	}
	return &b.program.Steps[value-b.program.Inputs]
}
