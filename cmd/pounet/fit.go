package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

type fitCommand struct {
	output  string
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
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", "save the model to this `file`")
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
	if f.output == "" || f.output == standardStream {
		return usageError(cmd, errors.New("name a file for the model, as in -o model.pou"))
	}
	if err := checkOutput(f.output, path); err != nil {
		return err
	}
	start, log := time.Now(), newReport(cmd.ErrOrStderr())
	data, source, err := f.read(path, log)
	if err != nil {
		return err
	}
	reading := pounet.Phase{Name: "reading", Time: time.Since(start)}

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	progress := newProgress(cmd.ErrOrStderr())
	f.options.Progress = progress.update
	model, err := pounet.Fit(ctx, data, f.options)
	progress.clear()
	if err != nil {
		if errors.Is(err, pounet.ErrInput) || ctx.Err() != nil {
			return err
		}
		return statusError{err, systemFailed}
	}

	info := model.Info()
	log.model(info)
	log.times(time.Since(start), append([]pounet.Phase{reading}, info.Phases...))
	if err := model.WithSource(source).Save(f.output); err != nil {
		return err
	}
	log.line("saved", "%s", f.output)
	return outcome(info)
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
	samples, err := t.Samples(roles)
	if err != nil {
		return data, source, err
	}
	log.table(t, roles, samples.LeftOut)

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

// outcome is the error that ends a run whose model falls short of what was asked.
func outcome(info pounet.Info) error {
	switch info.Status {
	case pounet.ToleranceMissed:
		return statusError{fmt.Errorf("the model missed its tolerance: its estimated error is %.3g, and %g was asked for",
			info.EstimatedError, info.Tolerance), toleranceMissed}
	case pounet.Unfinished:
		return statusError{fmt.Errorf("the model is unfinished: training was interrupted at an estimated error of %.3g",
			info.EstimatedError), interrupted}
	}
	return nil
}
