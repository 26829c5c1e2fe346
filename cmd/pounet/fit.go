package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

type fitCommand struct {
	trainer
	columns table.Request
	reading table.Options
	options pounet.Options
}

func newFitCommand() *cobra.Command {
	var f fitCommand
	cmd := &cobra.Command{
		Use:   "fit DATA -o MODEL",
		Short: "Fit a model to a table of samples",
		Long: `Fit reads a table (text, .npy, .npz, Parquet or .xlsx), or standard input if
DATA is -, and saves the most accurate model that the data support or, with
--tol, a small one that meets it.

The target is the last column of numbers, and the inputs are the other ones,
unless flags say otherwise. COLS is a list of names, numbers from 1 or ranges,
with commas between them.

Fit chooses everything itself. --parts and --degree constrain that choice, and
the flags from --model on select the methods of the POUnet paper instead.

Ctrl-C saves the best model so far, marked as unfinished.`,
		Example: `  pounet fit data.csv -o model.pou
  pounet fit engine.csv --inputs 1-3 --target "Thrust,Fuel Flow" --tol 1e-3 -o engine.pou
  pounet fit wave.csv --partition resnet --parts 8 --degree 1 --epochs 2000 -o wave.pou`,
		Args: wantArgs("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.addOutputFlag(cmd)
	flags := cmd.Flags()
	addColumnFlag(cmd, &f.columns.Targets, "target", "the `COLS` to fit")
	addColumnFlag(cmd, &f.columns.Inputs, "inputs", "the `COLS` that the targets depend on")
	addColumnFlag(cmd, &f.columns.Weights, "weights", "the `COL` that multiplies each row's squared error")
	addColumnFlag(cmd, &f.columns.Derivatives, "derivatives", "the `COLS` of known derivatives: for each target, along each input")
	addTableFlags(flags, &f.reading)
	addOptionFlags(flags, &f.options)
	return cmd
}

// addColumnFlag adds a flag whose repeats add to its list of columns.
func addColumnFlag(cmd *cobra.Command, list *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(columns string) error {
		if columns == "" {
			return errors.New("must name a column")
		}
		if *list != "" {
			*list += ","
		}
		*list += columns
		return nil
	})
}

func (f *fitCommand) run(cmd *cobra.Command, path string) error {
	if err := f.begin(cmd, path); err != nil {
		return err
	}
	data, source, err := f.read(path, f.log)
	if err != nil {
		return err
	}
	return f.train(cmd, &f.options, func(ctx context.Context) (*pounet.Model, error) {
		model, err := pounet.Fit(ctx, data, f.options)
		if err != nil {
			return nil, err
		}
		return model.WithSource(source), nil
	})
}

// read returns the samples and their table's layout, and opens the summary.
func (f *fitCommand) read(path string, log *report) (data pounet.Data, source pounet.Source, err error) {
	f.reading.Pool = parallel.NewPool(f.options.Threads)
	t, err := table.ReadFile(path, f.reading)
	if err != nil {
		return data, source, err
	}
	roles, err := t.Assign(f.columns)
	if err != nil {
		return data, source, err
	}
	samples, leftOut, err := t.Samples(roles)
	if err != nil {
		return data, source, err
	}
	log.table(t, roles, leftOut)

	named := func(columns []int, values [][]float64) (list []pounet.Column) {
		for i, name := range t.Names(columns) {
			list = append(list, pounet.Column{Name: name, Values: values[i]})
		}
		return list
	}
	return pounet.Data{
		Inputs:      named(roles.Inputs, samples.Inputs),
		Outputs:     named(roles.Targets, samples.Targets),
		Weights:     samples.Weights,
		Derivatives: samples.Derivatives,
	}, pounet.Source{Width: len(t.Columns), Inputs: roles.Inputs}, nil
}
