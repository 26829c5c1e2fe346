package paper

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/train"
)

// A phaseCase is one row of Figure 4 or 5.
type phaseCase struct {
	wave              Wave
	depth             int
	firstRate, rate   float64
	ridge, ridgeDecay float64
	// shown are the epochs of phase 1 that the paper draws. The phase ends with the last.
	shown []int
	runs  int
}

var (
	triangleCases = []phaseCase{
		{Wave{2, 1}, 8, 0.1, 0.05, 0.1, 0.9, []int{0, 15, 30, 60}, 5},
		{Wave{8, 1}, 10, 0.05, 0.01, 0.1, 0.999, []int{0, 30_000, 60_000, 90_000}, 5},
	}
	quadraticCases = []phaseCase{
		{Wave{2, 2}, 8, 0.5, 0.25, 0.1, 0.9, []int{0, 3000, 6000, 9000}, 5},
		{Wave{8, 2}, 10, 0.05, 0.01, 1, 0.999, []int{0, 100_000, 300_000, 500_000}, 2},
	}
)

// A history is a trial and its models along the way.
type history struct {
	*trial
	snapshots []snapshot
	// The leaders of the last snapshot of phase 1.
	leading int
	weight  float64
}

type snapshot struct {
	stage string
	model model.Node
}

// record returns the case's runs, ready to take their snapshots.
func (l Lab) record(c phaseCase) []*history {
	const quickEpochs, shownOfSecond = 3000, 1000
	shown := slices.Clone(c.shown)
	if last := shown[len(shown)-1]; l.Quick && last > quickEpochs {
		for i := range shown {
			shown[i] = shown[i] * quickEpochs / last
		}
	}
	_, grid := c.wave.grid(gridPoints)
	var histories []*history
	for _, t := range repeat(sized(l, c.runs, 2), c.wave.Samples(), train.Settings{
		Partition: train.ResNet, Parts: c.wave.Pieces, Degree: &c.wave.Degree, Width: 8, Depth: c.depth,
		Optimizer: train.TwoPhase, Ridge: &c.ridge, RidgeDecay: c.ridgeDecay, Stagnation: 1000,
		FirstRate: c.firstRate, FirstEpochs: shown[len(shown)-1] + 1, Rate: c.rate, Epochs: sized(l, 12_000, 1500),
	}) {
		h := &history{trial: t}
		t.watch = func(trainer *train.Trainer, e train.Epoch) {
			if e.Phase == 1 && slices.Contains(shown, e.Index) || e.Phase == 2 && e.Index == shownOfSecond {
				h.snapshots = append(h.snapshots, snapshot{fmt.Sprintf("phase %d epoch %d", e.Phase, e.Index), trainer.Latest()})
				if e.Phase == 1 {
					h.leading, h.weight = leaders(parts(h.snapshots[len(h.snapshots)-1].model, grid.X))
				}
			}
		}
		histories = append(histories, h)
	}
	return histories
}

// twoPhases is Figure 4 or 5. The picture shows, for each case, the run that
// ends phase 1 with the most leading parts, and of those the most accurate.
func (l Lab) twoPhases(ctx context.Context, cases []phaseCase) (*Figure, error) {
	var trials []*trial
	histories := make([][]*history, len(cases))
	for i, c := range cases {
		histories[i] = l.record(c)
		for _, h := range histories[i] {
			trials = append(trials, h.trial)
		}
	}
	if err := l.conduct(ctx, trials); err != nil {
		return nil, err
	}

	f := &Figure{
		Summary: [][]string{row("wave", "pieces", "run", "error", "leading parts after phase 1", "their mean weight")},
		records: [][]string{row("wave", "pieces", "run", "stage", "x", "truth", "pounet")},
	}
	for part := range cases[len(cases)-1].wave.Pieces {
		f.records[0] = append(f.records[0], fmt.Sprint("phi", part+1))
	}
	for i, c := range cases {
		for _, h := range histories[i] {
			h.tabulate(f, c.wave)
		}
		best := slices.MinFunc(histories[i], func(a, b *history) int {
			return cmp.Or(b.leading-a.leading, cmp.Compare(a.error, b.error))
		})
		panels, err := best.draw(c.wave)
		if err != nil {
			return nil, err
		}
		f.panels = append(f.panels, panels)
	}
	return f, nil
}

const gridPoints = 401

func (h *history) tabulate(f *Figure, w Wave) {
	xs, s := w.grid(gridPoints)
	f.Summary = append(f.Summary, row(w.name(), w.Pieces, h.run, brief(h.error), h.leading, fmt.Sprintf("%.2f", h.weight)))
	for _, shot := range append(h.snapshots, snapshot{"end", h.model}) {
		ys, phi := shot.model.Values(nil, s.X, 1).Data, parts(shot.model, s.X)
		for k, x := range xs {
			record := row(w.name(), w.Pieces, h.run, shot.stage, x, s.Y.Data[k], ys[k])
			for _, weights := range phi {
				record = append(record, fmt.Sprint(weights[k]))
			}
			f.records = append(f.records, append(record, make([]string, len(f.records[0])-len(record))...))
		}
	}
}

func (h *history) draw(w Wave) ([]*plot.Plot, error) {
	xs, s := w.grid(gridPoints)
	var panels []*plot.Plot
	for _, shot := range h.snapshots {
		panel, _, err := drawParts(shot.stage, xs, parts(shot.model, s.X))
		if err != nil {
			return nil, err
		}
		panels = append(panels, panel)
	}
	ys := [][]float64{s.Y.Data, h.model.Values(nil, s.X, 1).Data}
	panel, err := drawFits(fmt.Sprintf("run %d: error %s", h.run, brief(h.error)), xs, ys, "truth", "POUnet")
	return append(panels, panel), err
}

// parts returns the values of each part of a POUnet's partition at the rows of x.
func parts(m model.Node, x linalg.Matrix) [][]float64 {
	phi := linalg.New(x.Rows, len(m.Blend.Parts))
	m.Blend.Partition.Eval(jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: x.Rows}, phi, x)
	return slices.Collect(slices.Chunk(phi.Data, x.Rows))
}

// leaders counts the parts that have the largest weight somewhere, and returns
// the mean of that weight over the points, which is 1 for disjoint parts.
func leaders(phi [][]float64) (count int, mean float64) {
	leads := map[int]bool{}
	for k := range phi[0] {
		leader := 0
		for part, weights := range phi {
			if weights[k] > phi[leader][k] {
				leader = part
			}
		}
		leads[leader] = true
		mean += phi[leader][k] / float64(len(phi[0]))
	}
	return len(leads), mean
}
