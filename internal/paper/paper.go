// Package paper reruns the experiments of Lee, Trask, Patel, Gulian and Cyr,
// "Partition of unity networks: deep hp-approximation" (2021).
//
// Every error here is the paper's: relative L2, on the training points.
package paper

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

// Figures is the number of figures. They count from 1.
const Figures = 5

// A Lab runs experiments.
type Lab struct {
	// Quick cuts the sizes, epochs and runs, to show each figure's trend in seconds.
	Quick bool
	Pool  *parallel.Pool
	// Seed is that of each experiment's first run; further runs count on from it.
	Seed uint64
	// Report, if not nil, hears of each finished run, one call at a time.
	Report func(done, total int)
}

// A Figure is the result of one figure's experiments.
type Figure struct {
	// Summary is a table of the main results, with a header.
	Summary [][]string

	records [][]string
	panels  [][]*plot.Plot
}

// Run makes the figure with the given number. It fails only if there is no
// such figure, if ctx ends, or if a result cannot be drawn.
func (l Lab) Run(ctx context.Context, number int) (*Figure, error) {
	switch number {
	case 1:
		return l.convergence(ctx)
	case 2:
		return l.waveErrors(ctx)
	case 3:
		return l.waveShapes(ctx)
	case 4:
		return l.twoPhases(ctx, triangleCases)
	case 5:
		return l.twoPhases(ctx, quadraticCases)
	}
	return nil, fmt.Errorf("there is no figure %d", number)
}

// WriteCSV writes the numbers behind the picture.
func (f *Figure) WriteCSV(w io.Writer) error { return csv.NewWriter(w).WriteAll(f.records) }

// A trial is one run of one method.
type trial struct {
	samples  train.Samples
	settings train.Settings
	run      int
	// watch, if not nil, sees each epoch.
	watch func(*train.Trainer, train.Epoch)

	model model.Node
	error float64
}

// repeat returns the given number of runs of a method.
func repeat(runs int, s train.Samples, set train.Settings) []*trial {
	trials := make([]*trial, runs)
	for run := range trials {
		trials[run] = &trial{samples: s, settings: set, run: run}
	}
	return trials
}

// conduct fills in the trials' models and errors.
func (l Lab) conduct(ctx context.Context, trials []*trial) error {
	var reporting sync.Mutex
	done := 0
	l.Pool.For(len(trials), func(i int) {
		if ctx.Err() != nil {
			return
		}
		t := trials[len(trials)-1-i] // the longest come last, and should start first
		trainer := train.NewTrainer(l.Pool, l.Seed+uint64(t.run), t.samples, t.settings)
		trainer.Train(func(e train.Epoch) bool {
			if t.watch != nil {
				t.watch(trainer, e)
			}
			return ctx.Err() == nil
		})
		t.model = trainer.Best()
		t.error = relativeError(t.model, t.samples)

		reporting.Lock()
		defer reporting.Unlock()
		if done++; l.Report != nil && ctx.Err() == nil {
			l.Report(done, len(trials))
		}
	})
	return ctx.Err()
}

func relativeError(m model.Node, s train.Samples) float64 {
	return floats.Distance(m.Values(nil, s.X, 1).Data, s.Y.Data, 2) / floats.Norm(s.Y.Data, 2)
}

// logNormal returns the geometric mean of the trials' errors, and the factor
// that one standard deviation of their logarithms amounts to.
func logNormal(trials []*trial) (mean, factor float64) {
	var sum, squares float64
	for _, t := range trials {
		log := math.Log(max(t.error, 1e-17))
		sum, squares = sum+log, squares+log*log
	}
	n := float64(len(trials))
	return math.Exp(sum / n), math.Exp(math.Sqrt(max(0, squares/n-sum*sum/(n*n))))
}

// sized chooses between a full-size value and a quick one.
func sized[T any](l Lab, full, quick T) T {
	if l.Quick {
		return quick
	}
	return full
}

// row prints cells, numbers with digits enough to read back exactly.
func row(cells ...any) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = fmt.Sprint(cell)
	}
	return texts
}

func brief(v float64) string { return fmt.Sprintf("%.1e", v) }
