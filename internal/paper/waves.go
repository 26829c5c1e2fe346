package paper

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot"

	"github.com/pounet/pounet/internal/train"
)

// POUnet returns the settings of Figures 2 and 3 for this wave.
func (w Wave) POUnet(epochs int) train.Settings {
	return train.Settings{
		Partition: train.ResNet, Parts: w.Pieces, Degree: &w.Degree, Width: 4 * w.Pieces, Depth: 8, Rate: rate, Epochs: epochs,
	}
}

// baseline returns the same network with one linear output.
func (w Wave) baseline(epochs int) train.Settings {
	set := w.POUnet(epochs)
	set.Model, set.Partition, set.Parts, set.Degree = train.ResNet, "", 0, nil
	return set
}

func (l Lab) waveEpochs() int { return sized(l, 2000, 500) }

// waveErrors is Figure 2.
func (l Lab) waveErrors(ctx context.Context) (*Figure, error) {
	var studies []study
	for degree := 1; degree <= 2; degree++ {
		s := study{title: Wave{Degree: degree}.name() + " waves", axis: "pieces", sizes: sized(l, []int{2, 4, 8, 16, 32}, []int{2, 4, 8})}
		add := func(name string, settings func(Wave, int) train.Settings) {
			s.add(name, func(pieces int) []*trial {
				w := Wave{pieces, degree}
				return repeat(sized(l, 5, 2), w.Samples(), settings(w, l.waveEpochs()))
			})
		}
		add("POUnet", Wave.POUnet)
		add("ResNet", Wave.baseline)
		studies = append(studies, s)
	}
	return l.compare(ctx, 1e-5, studies...)
}

// waveShapes is Figure 3: the first of Figure 2's runs on its two hardest waves.
func (l Lab) waveShapes(ctx context.Context) (*Figure, error) {
	few, many := sized(l, 16, 4), sized(l, 32, 8)
	waves := []Wave{{few, 1}, {few, 2}, {many, 1}, {many, 2}}
	var trials []*trial
	for _, w := range waves {
		trials = append(trials,
			&trial{samples: w.Samples(), settings: w.baseline(l.waveEpochs())},
			&trial{samples: w.Samples(), settings: w.POUnet(l.waveEpochs())})
	}
	if err := l.conduct(ctx, trials); err != nil {
		return nil, err
	}

	f := &Figure{
		Summary: [][]string{row("wave", "pieces", "ResNet", "POUnet")},
		records: [][]string{row("wave", "pieces", "x", "truth", "resnet", "pounet")},
	}
	var whole, zoomed []*plot.Plot
	for i, w := range waves {
		baseline, pounet := trials[2*i], trials[2*i+1]
		f.Summary = append(f.Summary, row(w.name(), w.Pieces, brief(baseline.error), brief(pounet.error)))
		xs, s := w.grid(2049)
		ys := [][]float64{s.Y.Data, baseline.model.Values(nil, s.X, 1).Data, pounet.model.Values(nil, s.X, 1).Data}
		for k, x := range xs {
			f.records = append(f.records, row(w.name(), w.Pieces, x, ys[0][k], ys[1][k], ys[2][k]))
		}
		title := fmt.Sprintf("%s wave, %d pieces", w.name(), w.Pieces)
		panel, err := drawFits(title, xs, ys, "truth", "ResNet", "POUnet")
		if err != nil {
			return nil, err
		}
		if whole = append(whole, panel); w.Pieces == many {
			zoom := *panel
			zoom.Title.Text += ", enlarged"
			zoom.X.Min, zoom.X.Max = 0.5, 0.5+4/float64(many)
			zoomed = append(zoomed, &zoom)
		}
	}
	f.panels = slices.Collect(slices.Chunk(append(whole, zoomed...), 2))
	return f, nil
}
