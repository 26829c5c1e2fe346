package pounet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/stream"
)

// Data are the samples to fit, as columns of equal length.
//
// A row with a NaN or an infinity in an input, an output or its weight is left
// out, as is one of weight 0.
type Data struct {
	Inputs, Outputs []Column
	// Weights, if not nil, multiply the rows' squared errors.
	Weights []float64
	// Derivatives, if not nil, holds the known derivatives of each output in
	// turn along each input: len(Outputs)·len(Inputs) columns. A nil column or
	// a NaN stands for one that is not known.
	Derivatives [][]float64
}

// A Column is one named quantity. Unnamed inputs become x1, x2, ..., and
// unnamed outputs y, or y1, y2, ...
type Column struct {
	Name   string
	Values []float64
}

// Limits on the number of columns.
const (
	maxInputs  = 500
	maxOutputs = 10000
)

// names returns the names of the inputs and of the outputs.
func (d Data) names() (inputs, outputs []string, err error) {
	for j, column := range d.Inputs {
		inputs = append(inputs, cmp.Or(column.Name, fmt.Sprint("x", j+1)))
	}
	for j, column := range d.Outputs {
		outputs = append(outputs, cmp.Or(column.Name, fmt.Sprint("y", j+1)))
	}
	if len(outputs) == 1 {
		outputs[0] = cmp.Or(d.Outputs[0].Name, "y")
	}
	seen := map[string]bool{}
	for _, name := range slices.Concat(inputs, outputs) {
		if seen[name] {
			return nil, nil, inputErrorf("two columns are named %q", name)
		}
		if seen[name] = true; !utf8.ValidString(name) {
			return nil, nil, inputErrorf("the column name %q is not valid UTF-8", name)
		}
	}
	return inputs, outputs, nil
}

// checkShape checks a batch that so many rows came before.
func (d Data) checkShape(before int) error {
	switch {
	case len(d.Inputs) == 0 || len(d.Outputs) == 0:
		return inputErrorf("a fit needs at least one input and one output")
	case len(d.Inputs) > maxInputs || len(d.Outputs) > maxOutputs:
		return inputErrorf("there are %d inputs and %d outputs, and the limits are %d and %d", len(d.Inputs), len(d.Outputs), maxInputs, maxOutputs)
	case d.Derivatives != nil && len(d.Derivatives) != len(d.Inputs)*len(d.Outputs):
		return inputErrorf("there are %d columns of derivatives, but %d outputs of %d inputs need %d",
			len(d.Derivatives), len(d.Outputs), len(d.Inputs), len(d.Inputs)*len(d.Outputs))
	}
	rows := len(d.Inputs[0].Values)
	for j, column := range slices.Concat(d.Inputs, d.Outputs) {
		if len(column.Values) != rows {
			return inputErrorf("column %d (%q) has %d values, and the first has %d", j+1, column.Name, len(column.Values), rows)
		}
	}
	for _, values := range append([][]float64{d.Weights}, d.Derivatives...) {
		if values != nil && len(values) != rows {
			return inputErrorf("a column of weights or derivatives has %d values, and the inputs have %d", len(values), rows)
		}
	}
	if i := slices.IndexFunc(d.Weights, func(w float64) bool { return w < 0 && kernel.IsFinite(w) }); i >= 0 {
		return inputErrorf("row %d has the negative weight %g", before+i+1, d.Weights[i])
	}
	return nil
}

func (d Data) layout() stream.Layout {
	return stream.Layout{Inputs: len(d.Inputs), Outputs: len(d.Outputs), Weighted: d.Weights != nil, Sloped: d.Derivatives != nil}
}

// usable returns the rows that can be used, as the columns of the layout.
func (d Data) usable() (columns [][]float64) {
	for _, column := range slices.Concat(d.Inputs, d.Outputs) {
		columns = append(columns, column.Values)
	}
	if d.Weights != nil {
		columns = append(columns, d.Weights)
	}
	// A sum is finite only if all its terms are, which settles most batches at once.
	if d.Derivatives == nil && !slices.Contains(d.Weights, 0) &&
		!slices.ContainsFunc(columns, func(values []float64) bool { return !kernel.IsFinite(kernel.Sum(values)) }) {
		return columns
	}
	rows := slices.DeleteFunc(cloud.Count(len(columns[0])), func(i int) bool {
		return slices.ContainsFunc(columns, func(values []float64) bool { return !kernel.IsFinite(values[i]) }) || d.Weights != nil && d.Weights[i] == 0
	})
	columns = append(columns, d.Derivatives...)
	for j, from := range columns {
		columns[j] = make([]float64, len(rows))
		for i, row := range rows {
			if columns[j][i] = math.NaN(); from != nil && kernel.IsFinite(from[row]) {
				columns[j][i] = from[row]
			}
		}
	}
	return columns
}
