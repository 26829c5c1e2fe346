package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/atomicfile"
	"github.com/pounet/pounet/internal/paper"
	"github.com/pounet/pounet/internal/parallel"
)

type paperCommand struct {
	folder  string
	threads uint16
	lab     paper.Lab
}

func newPaperCommand() *cobra.Command {
	var p paperCommand
	cmd := &cobra.Command{
		Use:   "paper [FIGURE...] -o FOLDER",
		Short: "Rerun the figures of the POUnet paper",
		Long: `Paper reruns the experiments of Lee, Trask, Patel, Gulian and Cyr, "Partition of
unity networks: deep hp-approximation" (2021). It writes each figure to FOLDER
as figureN.png and figureN.csv, and prints its main results.

FIGURE is one of these numbers; the default is all five.

  1  a sine on a cross: RBF partitions against MLPs
  2  triangle and quadratic waves: ResNet partitions against plain ResNets
  3  what those fits look like
  4  two-phase LSGD on triangle waves
  5  two-phase LSGD on quadratic waves`,
		Example: `  pounet paper --quick -o figures
  pounet paper 1 4 -o figures`,
		RunE: p.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&p.folder, "output", "o", "", "write the figures to this `folder`")
	flags.BoolVar(&p.lab.Quick, "quick", false, "use smaller networks, and fewer epochs and runs")
	flags.Uint64Var(&p.lab.Seed, "seed", 0, "seed `N` of the random starts")
	flags.Uint16Var(&p.threads, "threads", 0, "use at most `N` threads (default: one for each core)")
	return cmd
}

func (p *paperCommand) run(cmd *cobra.Command, args []string) error {
	numbers, err := figureNumbers(args)
	if err != nil {
		return usageError(cmd, err)
	}
	if p.folder == "" || p.folder == standardStream {
		return usageError(cmd, errors.New("name a folder for the figures, as in -o figures"))
	}
	if err := os.MkdirAll(p.folder, 0o777); err != nil {
		return err
	}
	for _, number := range numbers {
		for _, kind := range []string{"csv", "png"} {
			if err := checkOutput(p.path(number, kind)); err != nil {
				return err
			}
		}
	}

	ctx, stop := interruptible(cmd.Context())
	defer stop()
	progress := newProgress(cmd.ErrOrStderr())
	p.lab.Pool = parallel.NewPool(int(p.threads))
	for _, number := range numbers {
		p.lab.Report = func(done, total int) {
			progress.update(pounet.Progress{Phase: fmt.Sprint("runs of figure ", number), Done: done, Total: total, Error: math.NaN()})
		}
		figure, err := p.lab.Run(ctx, number)
		progress.clear()
		if err == nil {
			err = p.write(cmd.OutOrStdout(), number, figure)
		}
		if err != nil {
			return fmt.Errorf("figure %d: %w", number, err)
		}
	}
	return nil
}

func figureNumbers(args []string) (numbers []int, err error) {
	for _, arg := range args {
		number, err := strconv.Atoi(arg)
		if err != nil || number < 1 || number > paper.Figures {
			return nil, fmt.Errorf("unknown figure %q: the figures are 1 to %d", arg, paper.Figures)
		}
		if !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	if len(args) == 0 {
		for i := range paper.Figures {
			numbers = append(numbers, i+1)
		}
	}
	return numbers, nil
}

func (p *paperCommand) path(number int, kind string) string {
	return filepath.Join(p.folder, fmt.Sprintf("figure%d.%s", number, kind))
}

func (p *paperCommand) write(out io.Writer, number int, figure *paper.Figure) error {
	if err := atomicfile.Write(p.path(number, "csv"), figure.WriteCSV); err != nil {
		return err
	}
	if err := atomicfile.Write(p.path(number, "png"), figure.WritePNG); err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	text := fmt.Sprintf("Figure %d, relative L2 errors: %s\n", number, p.path(number, "png"))
	for _, row := range figure.Summary {
		text += strings.Join(row, "\t") + "\n"
	}
	if _, err := fmt.Fprintln(table, text); err != nil {
		return err
	}
	return table.Flush()
}
