package expr

import (
	"math"
	"slices"
)

// A Map takes expressions to others, and remembers what it has done.
type Map func(Node) Node

// newMap returns the map that takes what uses none of the classes through
// constant, their variables through leaf, and all else through inner, which is
// given the operands' images.
func (g *Graph) newMap(class Class, constant, leaf Map, inner func(n Node, images []Node) Node) Map {
	done := map[Node]Node{}
	var apply Map
	apply = func(n Node) Node {
		if !g.Uses(n, class) || g.Full() {
			return constant(n)
		}
		image, known := done[n]
		if known {
			return image
		}
		if g.visits++; g.Op(n) == variable {
			image = leaf(n)
		} else {
			images := slices.Clone(g.Operands(n))
			for i, arg := range images {
				images[i] = apply(arg)
			}
			image = inner(n, images)
		}
		done[n] = image
		return image
	}
	return apply
}

// Substitution returns the map that replaces all variables of these classes at once.
func (g *Graph) Substitution(class Class, replace Map) Map {
	return g.newMap(class, func(n Node) Node { return n }, replace, g.rebuild)
}

// Derivation returns the map that differentiates by the chain rule, given the
// derivatives of the variables of these classes. All others are constant.
func (g *Graph) Derivation(class Class, derivative Map) Map {
	return g.newMap(class, func(Node) Node { return Zero }, derivative, g.chain)
}

// Partial returns the map that differentiates with respect to one variable.
func (g *Graph) Partial(by Node) Map {
	return g.Derivation(g.classes[by], func(v Node) Node {
		if v == by {
			return One
		}
		return Zero
	})
}

// Replacement returns the map that puts an expression in the place of one variable.
func (g *Graph) Replacement(old, replacement Node) Map {
	return g.Substitution(g.classes[old], func(v Node) Node {
		if v == old {
			return replacement
		}
		return v
	})
}

// chain returns the derivative of n, given those of its operands.
func (g *Graph) chain(n Node, d []Node) Node {
	if !slices.ContainsFunc(d, func(slope Node) bool { return slope != Zero }) {
		return Zero
	}
	t := g.terms[n]
	a, b := t.args[0], t.args[1]
	switch t.op {
	case Add, Sub:
		return g.rebuild(n, d)
	case Mul:
		return g.Add(g.Mul(d[0], b), g.Mul(a, d[1]))
	case Div:
		return g.Div(g.Sub(d[0], g.Mul(n, d[1])), b)
	case Pow:
		return g.Mul(g.Mul(b, g.binary(Pow, a, g.Sub(b, One))), d[0])
	case Less:
		return Zero
	case Select:
		return g.Select(a, d[1], d[2])
	case Atan2:
		return g.Div(g.Sub(g.Mul(b, d[0]), g.Mul(a, d[1])), g.Add(g.Mul(a, a), g.Mul(b, b)))
	case Call:
		c, sum := g.calls[t.id], Zero
		for i, slope := range d {
			orders := slices.Clone(c.orders)
			orders[i]++
			sum = g.Add(sum, g.Mul(g.Call(c.table, orders, c.args), slope))
		}
		return sum
	}
	return g.Mul(g.slope(n, a), d[0])
}

// slope returns f'(a), where n is f(a).
func (g *Graph) slope(n, a Node) Node {
	cosine := func() Node { return g.Apply(Sqrt, g.Mul(g.Sub(One, a), g.Add(One, a))) }
	switch g.Op(n) {
	case Sqrt:
		return g.Div(g.Const(0.5), n)
	case Exp:
		return n
	case Log:
		return g.Div(One, a)
	case Sin:
		return g.Apply(Cos, a)
	case Cos:
		return g.Scale(-1, g.Apply(Sin, a))
	case Tan:
		return g.Add(One, g.Mul(n, n))
	case Asin:
		return g.Div(One, cosine())
	case Acos:
		return g.Div(g.Const(-1), cosine())
	case Atan:
		return g.Div(One, g.Add(One, g.Mul(a, a)))
	case Sinh:
		return g.Apply(Cosh, a)
	case Cosh:
		return g.Apply(Sinh, a)
	case Tanh:
		return g.Sub(One, g.Mul(n, n))
	case Sech:
		return g.Scale(-1, g.Mul(n, g.Apply(Tanh, a)))
	case Floor:
		return Zero
	case Erfc:
		return g.Scale(-1, g.slope(g.Apply(Erf, a), a))
	default: // Erf
		return g.Scale(2/math.SqrtPi, g.Apply(Exp, g.Scale(-1, g.Mul(a, a))))
	}
}

// Rewrite returns root with another expression in the place of one of its parts.
func (g *Graph) Rewrite(root, part, replacement Node) Node {
	images := map[Node]Node{}
	g.Walk([]Node{root}, 0, func(n Node) {
		args := slices.Clone(g.Operands(n))
		for i, arg := range args {
			args[i] = images[arg]
		}
		switch {
		case n == part:
			images[n] = replacement
		case slices.Equal(args, g.Operands(n)):
			images[n] = n
		default:
			images[n] = g.rebuild(n, args)
		}
	})
	return images[root]
}

// CompileSlopes returns the program for the derivatives of some results along a direction. Its inputs are theirs, and then the direction.
func (g *Graph) CompileSlopes(inputs, results []Node) *Program {
	all, along, class := slices.Clone(inputs), map[Node]Node{}, Class(0)
	for _, input := range inputs {
		along[input], class = g.Variable(g.classes[input]), class|g.classes[input]
		all = append(all, along[input])
	}
	slopes, derive := slices.Clone(results), g.Derivation(class, func(v Node) Node { return along[v] })
	for k, result := range results {
		slopes[k] = derive(result)
	}
	return g.Compile(all, slopes)
}
