package export

import (
	"math"

	"github.com/pounet/pounet/internal/model"
)

const valuesRoutine = `
// values sets y to the model's outputs at x.
func values(x in, y out) {
	var point [inputCount]float64
	var inside [1]float64
	admit(x, point, inside)
	for k := range outputCount {
		y[k] = nan()
	}
	if inside[0] > 0 {
		node(root, point, y)
	}
}`

const gradientsRoutine = `
// gradients sets y too, and differentiates along one input after another.
func gradients(x in, y, gradient out) {
	var point, direction [inputCount]float64
	var slope [outputCount]float64
	var inside [1]float64
	admit(x, point, inside)
	for k := range outputCount {
		y[k] = nan()
		slope[k] = nan()
	}
	for j := range inputCount {
		direction[j] = 1
		if inside[0] > 0 {
			node_d(root, point, y, direction, slope)
		}
		direction[j] = 0
		for k := range outputCount {
			gradient[k*inputCount+j] = slope[k]
		}
	}
}`

// domain gives a fit, which has none, the range of all finite numbers.
func (l *lowering) domain(m *model.Model) {
	var ranges []float64
	for j := range m.Inputs {
		if m.Domain == nil {
			ranges = append(ranges, -math.MaxFloat64, math.MaxFloat64, 0, 0)
		} else {
			r := m.Domain.Ranges[j]
			ranges = append(ranges, r.Low, r.High, r.Slack(), float64(flag(r.Periodic))*(r.High-r.Low))
		}
	}
	l.Sizes["ranges"] = l.numbers(ranges)
	shape := ""
	if m.Domain != nil && m.Domain.Shape != nil {
		l.Sizes["shape"] = l.formula(&model.Formula{Program: m.Domain.Shape}, m.Inputs)
		shape = "if inside[0] > 0 { node(shape, point, inside) }"
	}
	l.define(admitRoutine + shape + "}")
}

const admitRoutine = `
// admit wraps or clamps x into the ranges, and sets inside to 1 if it was in the domain, or else to 0.
func admit(x in, point, inside out) {
	inside[0] = 1
	for j := range inputCount {
		const low, high, slack, period = reals[4*j+ranges:]
		v := x[j]
		if period > 0 && (v < low || v > high) {
			v = low + mod(mod(v-low, period)+period, period)
		}
		point[j] = v
		if v < low {
			point[j] = low
		}
		if v > high {
			point[j] = high
		}
		if !(abs(point[j]-v) <= slack) {
			inside[0] = 0
		}
	}
`

func (l *lowering) fields(fields []model.Field, inputs int) int {
	if len(fields) == 1 {
		return l.node(fields[0].Node, inputs, fields[0].Outputs)
	}
	entries, first := []int{len(fields)}, 0
	for _, field := range fields {
		entries, first = append(entries, l.node(field.Node, inputs, field.Outputs), first), first+field.Outputs
	}
	return l.record(fieldsRoutine, entries...)
}

const fieldsRoutine = `
// fields has a node for each run of outputs.
func fields(at int, x in, y out) {
	for i := range ints[at+1] {
		field, first := ints[at+2*i+2:]
		node(field, x, y[first:])
	}
}`
