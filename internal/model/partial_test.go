package model

import (
	"math"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/poly"
)

// productAndConstant has the outputs 7 and Π (2x² - 1). The product calls a table for each factor.
func productAndConstant(inputs int) *Model {
	factor := &poly.Polynomial{
		Frame: poly.Frame{Centre: []float64{0}, Axes: [][]float64{{1}}}, Terms: []poly.Term{{2}}, Coefficients: [][]float64{{1}},
	}
	program := &expr.Program{Inputs: inputs, Steps: []expr.Step{{Op: expr.Const, Value: 1}}}
	for j := range inputs {
		soFar := inputs + len(program.Steps) - 1
		program.Steps = append(program.Steps, expr.Step{Op: expr.Call, Args: []int{j}, Orders: []int{0}}, expr.Step{Op: expr.Mul, Args: []int{soFar, soFar + 1}})
	}
	program.Results = []int{inputs + len(program.Steps) - 1}
	return &Model{Inputs: inputs, Spreads: make([]Spread, 2), Fields: []Field{
		{1, Node{Polynomial: poly.Constant(inputs, 7)}},
		{1, Node{Formula: &Formula{Program: program, Tables: Tables{{1, Node{Polynomial: factor}}}}}},
	}}
}

func TestPartsOfAWideModelAgreeWithTheClosedForm(t *testing.T) {
	const inputs = 12
	m, x, product := productAndConstant(inputs), make([]float64, inputs), 1.0
	for j := range x {
		x[j] = 0.9 + 0.02*float64(j)
		product *= 2*x[j]*x[j] - 1
	}
	logSlope := func(j int) float64 { return 4 * x[j] / (2*x[j]*x[j] - 1) }
	check := func(what string, got []float64, want ...float64) {
		t.Helper()
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	dst := make([]float64, 2*inputs*inputs)
	m.ValuesOf(nil, []int{1}, dst[:2], x)
	check("the second value alone", dst[:2], 0, product)
	m.ValuesAndSlopes(nil, []int{9, 2}, dst[:6], x)
	check("two slopes", dst[:6], 7, 0, 0, product, product*logSlope(9), product*logSlope(2))
	m.Derivatives(nil, 1, dst[:2*inputs], x)
	check("the gradient", dst[inputs:][:2], product*logSlope(0), product*logSlope(1))
	m.Derivatives(nil, 2, dst, x)
	check("the Hessian", dst[inputs*inputs:][:2], product*logSlope(0)/x[0], product*logSlope(0)*logSlope(1))
}
