package spec

// An Elementwise kernel stores its formula in dst.
type Elementwise[V any] struct {
	Signature
	Formula func(Step[V]) V
}

// ElementwiseKernels returns them all.
func ElementwiseKernels[V any]() []Elementwise[V] {
	elementwise := func(name, params string, formula func(Step[V]) V) Elementwise[V] {
		return Elementwise[V]{Signature{Name: name, Params: params}, formula}
	}
	binary := func(name string, op Operator) Elementwise[V] {
		return elementwise(name, "dst, a, b []float64", func(s Step[V]) V {
			return s.Apply(op, s.Arg("a"), s.Arg("b"))
		})
	}
	return []Elementwise[V]{
		binary("add", Add),
		binary("sub", Sub),
		binary("mul", Mul),
		binary("div", Div),
		binary("larger", Max),
		elementwise("mulAdd", "dst, a, b []float64", func(s Step[V]) V {
			return s.AddMul(s.Arg("dst"), s.Arg("a"), s.Arg("b"))
		}),
		elementwise("mulSub", "dst, a, b, c []float64", func(s Step[V]) V {
			return s.MulSub(s.Arg("a"), s.Arg("b"), s.Arg("c"))
		}),
		elementwise("affine", "dst, x []float64, scale, shift float64", func(s Step[V]) V {
			return s.MulAdd(s.Arg("x"), s.Arg("scale"), s.Arg("shift"))
		}),
		elementwise("axpy", "dst []float64, alpha float64, x []float64", func(s Step[V]) V {
			return s.AddMul(s.Arg("dst"), s.Arg("alpha"), s.Arg("x"))
		}),
		elementwise("absDiff", "dst, x []float64, c float64", func(s Step[V]) V {
			return s.Abs(s.Apply(Sub, s.Arg("x"), s.Arg("c")))
		}),
		elementwise("relu", "dst, x []float64", func(s Step[V]) V {
			return s.Apply(Max, s.Number(0), s.Arg("x"))
		}),
		elementwise("gate", "dst, a, x []float64", func(s Step[V]) V {
			zero := s.Number(0)
			return s.Where(s.Arg("x"), Greater, zero, s.Arg("a"), zero)
		}),
		elementwise("exp", "dst, x []float64", exp),
		elementwise("tanh", "dst, x []float64", tanh),
		elementwise("asinh", "dst, x []float64", asinh),
		elementwise("sin", "dst, x []float64", sine[V](0)),
		elementwise("cos", "dst, x []float64", sine[V](1)),
		elementwise("sqrt", "dst, x []float64", func(s Step[V]) V { return s.Sqrt(s.Arg("x")) }),
		elementwise("horner", "dst, x, coef []float64", func(s Step[V]) V { return s.Horner(s.Arg("x")) }),
	}
}

// A Reduction returns the total of what Accumulate adds to sum.
type Reduction[V any] struct {
	Signature
	Accumulate func(s Step[V], sum V)
}

// Reductions returns them all.
func Reductions[V any]() []Reduction[V] {
	return []Reduction[V]{
		{Signature{"dot", "a, b []float64", "float64"}, func(s Step[V], sum V) { s.AddMul(sum, s.Arg("a"), s.Arg("b")) }},
		{Signature{"sum", "a []float64", "float64"}, func(s Step[V], sum V) { s.Accumulate(sum, s.Arg("a")) }},
	}
}
