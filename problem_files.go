package pounet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/table"
)

// problemFiles reads the data and the tables that a problem names.
type problemFiles struct {
	Problem
	ctx     context.Context
	fitting Options
	notes   []string
}

func (f *problemFiles) compile(options problem.Options) (*problem.Problem, error) {
	options.ReadData, options.LoadTable = f.readData, f.loadTable
	compiled, err := problem.Compile(f.spec(), options)
	if err != nil {
		if errors.Is(err, context.Canceled) {
			return nil, context.Canceled
		}
		return nil, inputError{err}
	}
	compiled.Notes = f.notes
	return compiled, nil
}

// read returns a table, whose target is the column of this name or else the last.
func (f *problemFiles) read(name, target string) (*table.Table, table.Roles, error) {
	t, err := table.ReadFile(f.path(name), table.Options{})
	if err != nil {
		return nil, table.Roles{}, err
	}
	var request table.Request
	if slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Name == target }) {
		request.Targets = target
	}
	roles, err := t.Assign(request)
	for _, note := range t.Notes {
		f.notes = append(f.notes, name+": "+note)
	}
	for _, ignored := range roles.Ignored {
		f.notes = append(f.notes, fmt.Sprintf("%s: column %q is ignored (%s)", name, t.Columns[ignored.Column].Name, ignored.Reason))
	}
	return t, roles, err
}

func (f *problemFiles) readData(name string) ([]problem.Column, error) {
	t, roles, err := f.read(name, "")
	if err != nil {
		return nil, err
	}
	names := t.Names(slices.Concat(roles.Inputs, roles.Targets))
	rows, err := t.Points(table.Signature{Inputs: names})
	if err != nil {
		return nil, err
	}
	columns := make([]problem.Column, len(names))
	for i, v := range rows.Values {
		column := &columns[i%len(names)]
		column.Name, column.Values = names[i%len(names)], append(column.Values, v)
	}
	return columns, nil
}

// loadTable returns the function in a saved model, or fits one to a table.
func (f *problemFiles) loadTable(function, name string) (problem.Table, error) {
	m, err := Load(f.path(name))
	if errors.Is(err, model.ErrNotModel) {
		m, err = f.fitTable(function, name)
	}
	if err != nil {
		return problem.Table{}, err
	}
	output := max(0, slices.Index(m.info.Outputs, function))
	if len(m.info.Outputs) > 1 && m.info.Outputs[output] != function {
		return problem.Table{}, fmt.Errorf("%s has the outputs %q; give the table the name of the one that is meant", name, m.info.Outputs)
	}
	f.notes = append(f.notes, fmt.Sprintf("table %s has an estimated error of %.1e, which the solution's does not include",
		function, m.info.Accuracy[output].EstimatedError))
	return problem.Table{Function: m.function.Output(output), Inputs: m.info.Inputs, Ranges: m.info.Ranges}, nil
}

func (f *problemFiles) fitTable(function, name string) (*Model, error) {
	t, roles, err := f.read(name, function)
	if err != nil {
		return nil, err
	}
	samples, _, err := t.Samples(roles)
	if err != nil {
		return nil, err
	}
	data := Data{Outputs: []Column{{t.Names(roles.Targets)[0], samples.Targets[0]}}}
	for i, name := range t.Names(roles.Inputs) {
		data.Inputs = append(data.Inputs, Column{name, samples.Inputs[i]})
	}
	m, err := Fit(f.ctx, data, f.fitting)
	if errors.Is(f.ctx.Err(), context.Canceled) {
		return nil, context.Canceled
	}
	return m, err
}
