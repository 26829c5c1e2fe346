package geom

import "slices"

// A formula says, from the signs of a cell's faces, whether a point is in the shape.
type formula struct {
	op    operator
	face  int // of opBelow
	parts []*formula
}

var (
	always = &formula{op: opAnd}
	never  = &formula{op: opOr}
)

func constant(truth bool) *formula { return always.equals(truth) }

// equals returns the formula if truth is set, and otherwise its negation.
func (f *formula) equals(truth bool) *formula {
	switch {
	case truth:
		return f
	case f == always:
		return never
	case f == never:
		return always
	case f.op == opNot:
		return f.parts[0]
	}
	return &formula{op: opNot, parts: []*formula{f}}
}

// combine applies an operator to parts, which it takes over, and folds constants away.
func combine(op operator, parts []*formula) *formula {
	if op == opNot {
		return parts[0].equals(false)
	}
	neutral, kept, even := constant(op == opAnd), parts[:0], true
	for _, part := range parts {
		switch {
		case part == neutral:
		case part != always && part != never:
			kept = append(kept, part)
		case op == opXor:
			even = !even
		default:
			return part
		}
	}
	switch len(kept) {
	case 0:
		return neutral.equals(even)
	case 1:
		return kept[0].equals(even)
	}
	return (&formula{op: op, parts: kept}).equals(even)
}

// replace returns the formula with another in place of each face.
func (f *formula) replace(with func(face int) *formula) *formula {
	if f.op == opBelow {
		return with(f.face)
	}
	parts := make([]*formula, len(f.parts))
	for i, part := range f.parts {
		parts[i] = part.replace(with)
	}
	return combine(f.op, parts)
}

// eval works out 64 cases at once: bit k of negative[i] is set if face i is negative in case k.
func (f *formula) eval(negative []uint64) (truth uint64) {
	switch f.op {
	case opBelow:
		return negative[f.face]
	case opNot:
		return ^f.parts[0].eval(negative)
	case opAnd:
		truth = ^truth
		for _, part := range f.parts {
			truth &= part.eval(negative)
		}
	case opOr:
		for _, part := range f.parts {
			truth |= part.eval(negative)
		}
	default:
		for _, part := range f.parts {
			truth ^= part.eval(negative)
		}
	}
	return truth
}

// truthColumns give six faces every combination of signs over the 64 cases.
var truthColumns = [...]uint64{
	0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
	0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000,
}

// depends reports whether a truth table changes with the face that had the given column.
func depends(table uint64, column int) bool {
	return (table^table<<(1<<column))&truthColumns[column] != 0
}

// allCases returns the 64 cases of a face whose sign is known.
func allCases(negative bool) uint64 {
	if negative {
		return ^uint64(0)
	}
	return 0
}

func (f *formula) uses(face int) bool {
	if f.op == opBelow {
		return f.face == face
	}
	return slices.ContainsFunc(f.parts, func(part *formula) bool { return part.uses(face) })
}
