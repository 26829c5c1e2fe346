package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/atomicfile"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

type predictCommand struct {
	output                 string
	gradient, hessian, std bool
	threads                int
	reading                table.Options
}

func newPredictCommand() *cobra.Command {
	var p predictCommand
	cmd := &cobra.Command{
		Use:   "predict MODEL POINTS",
		Short: "Evaluate a model, and its derivatives, at a table of points",
		Long: `Predict prints CSV with one row for each row of POINTS, which is a text table,
or standard input if it is -.

It finds the model's inputs by name, in any order. A table with no header has
exactly the inputs, in order, or the columns of the table that was fitted.`,
		Example: `  pounet predict model.pou points.csv
  pounet predict model.pou points.csv --gradient --std -o results.csv
  echo 0.8,35000,42 | pounet predict engine.pou -`,
		Args: wantArgs("MODEL", "POINTS"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&p.output, "output", "o", standardStream, "write to this `file`; - is standard output")
	flags.BoolVar(&p.gradient, "gradient", false, "add the first derivatives, as dy/dx1")
	flags.BoolVar(&p.hessian, "hessian", false, "add the second derivatives, as d2y/dx1dx2, each pair once")
	flags.BoolVar(&p.std, "std", false, "add the standard deviation of a new observation, as std(y)")
	addTableFlags(flags, &p.reading)
	addThreadsFlag(flags, &p.threads)
	return cmd
}

func (p *predictCommand) run(cmd *cobra.Command, modelPath, pointsPath string) error {
	if err := checkOutput(p.output, modelPath, pointsPath); err != nil {
		return err
	}
	model, err := pounet.Load(modelPath)
	if err != nil {
		return err
	}
	info := model.Info()
	p.reading.Pool = parallel.NewPool(p.threads)
	t, err := table.ReadFile(pointsPath, p.reading)
	if err != nil {
		return err
	}
	points, err := t.Points(table.Signature{
		Inputs: info.Inputs, Outputs: info.Outputs, Width: info.Source.Width, Positions: info.Source.Inputs,
	})
	if err != nil {
		return err
	}

	// The pool shares out whole pieces, so that formatting is parallel too.
	results := results{inputs: len(info.Inputs), quantities: p.quantities(model.WithThreads(1), info), pool: p.reading.Pool}
	if p.output == standardStream {
		err = results.write(cmd.Context(), cmd.OutOrStdout(), points.Values)
	} else {
		ctx, stop := interruptible(cmd.Context()) // so that Ctrl-C leaves no temporary file
		defer stop()
		err = atomicfile.Write(p.output, func(w io.Writer) error { return results.write(ctx, w, points.Values) })
	}
	if err != nil {
		return err
	}

	log := newReport(cmd.ErrOrStderr())
	log.notes(t)
	if gaps := points.Incomplete; gaps.Count > 0 {
		log.line("left empty", "%s with an empty, NaN or infinite cell: %v", table.Count(gaps.Count, "row"), gaps)
	}
	if outside := model.Outside(points.Values); outside > 0 {
		log.line("warning", "%d of %s outside the data, where the estimated error does not hold", outside, table.Count(t.Rows(), "point"))
	}
	if shortfall := outcome(info); shortfall != nil {
		log.line("warning", "%v", shortfall)
	}
	return nil
}

// A quantity is some columns of the results, picked from what one of the model's
// methods gives.
type quantity struct {
	eval  func(dst, x []float64)
	size  int // values that eval gives at a point
	names []string
	picks []int
}

func (q *quantity) add(keep bool, name string) {
	if keep {
		q.names, q.picks = append(q.names, name), append(q.picks, q.size)
	}
	q.size++
}

func (p *predictCommand) quantities(model *pounet.Model, info pounet.Info) []quantity {
	value, gradient := quantity{eval: model.Eval}, quantity{eval: model.Gradient}
	hessian, std := quantity{eval: model.Hessian}, quantity{eval: model.Std}
	for _, y := range info.Outputs {
		value.add(true, y)
		std.add(p.std, "std("+y+")")
		for i, first := range info.Inputs {
			gradient.add(p.gradient, fmt.Sprintf("d%s/d%s", y, first))
			for j := 0; p.hessian && j < len(info.Inputs); j++ {
				hessian.add(i <= j, fmt.Sprintf("d2%s/d%sd%s", y, first, info.Inputs[j]))
			}
		}
	}
	return slices.DeleteFunc([]quantity{value, gradient, hessian, std}, func(q quantity) bool { return q.names == nil })
}

// results turns points into CSV.
type results struct {
	inputs     int
	quantities []quantity
	pool       *parallel.Pool
}

// write works through the points a round of pieces at a time, so that the text
// is never all in memory.
func (r results) write(ctx context.Context, w io.Writer, x []float64) error {
	const cellsInPiece, piecesInRound = 1 << 13, 64
	var names []string
	for _, q := range r.quantities {
		names = append(names, q.names...)
	}
	if _, err := w.Write(table.AppendHeader(nil, names)); err != nil {
		return err
	}
	pieces := slices.Collect(slices.Chunk(x, r.inputs*max(1, cellsInPiece/len(names))))
	texts := make([][]byte, piecesInRound)
	for round := range slices.Chunk(pieces, piecesInRound) {
		r.pool.For(len(round), func(i int) { texts[i] = r.appendRows(texts[i][:0], round[i]) })
		for _, text := range texts[:len(round)] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("interrupted: %w", err)
		}
	}
	return nil
}

func (r results) appendRows(csv []byte, x []float64) []byte {
	n := len(x) / r.inputs
	values := make([][]float64, len(r.quantities))
	for k, q := range r.quantities {
		values[k] = make([]float64, n*q.size)
		q.eval(values[k], x)
	}
	var row []float64
	for i := range n {
		row = row[:0]
		for k, q := range r.quantities {
			for _, pick := range q.picks {
				row = append(row, values[k][i*q.size+pick])
			}
		}
		csv = table.AppendRow(csv, row)
	}
	return csv
}
