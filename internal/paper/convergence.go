package paper

import (
	"context"
	"fmt"

	"gonum.org/v1/plot"

	"github.com/pounet/pounet/internal/train"
)

// rate is Adam's step in Figures 1 to 3.
const rate = 1e-3

// A study is one panel of errors against a size, with a curve for each method.
type study struct {
	title, axis string
	sizes       []int
	curves      []curve
}

// A curve holds the runs of one method at each size.
type curve struct {
	name   string
	trials [][]*trial
}

func (s *study) add(name string, runsAt func(size int) []*trial) {
	c := curve{name: name}
	for _, size := range s.sizes {
		c.trials = append(c.trials, runsAt(size))
	}
	s.curves = append(s.curves, c)
}

// convergence is Figure 1, with a further panel for our own start.
func (l Lab) convergence(ctx context.Context) (*Figure, error) {
	cross := Cross()
	rbf := func(title string, width float64) study {
		s := study{title: title, axis: "parts", sizes: []int{1, 2, 4, 8, 16}}
		for degree := range 5 {
			s.add(fmt.Sprint("degree ", degree), func(parts int) []*trial {
				return repeat(sized(l, 10, 2), cross, train.Settings{
					Partition: train.RBF, Parts: parts, Degree: &degree, RBFWidth: width, Rate: rate, Epochs: sized(l, 100, 30),
				})
			})
		}
		return s
	}
	mlp := study{title: "MLP", axis: "width", sizes: sized(l, []int{8, 16, 32, 64, 128}, []int{8, 16, 32})}
	for _, depth := range sized(l, []int{4, 8, 12, 16, 20}, []int{4, 8}) {
		mlp.add(fmt.Sprint("depth ", depth), func(width int) []*trial {
			return repeat(sized(l, 3, 1), cross, train.Settings{
				Model: train.MLP, Width: width, Depth: depth, Rate: rate, Epochs: sized(l, 1000, 500),
			})
		})
	}
	return l.compare(ctx, 1e-14, rbf("POUnet from width 1", 1), rbf("POUnet from the default start", 0), mlp)
}

// compare runs the studies and draws them side by side, down to the error floor.
func (l Lab) compare(ctx context.Context, floor float64, studies ...study) (*Figure, error) {
	var trials []*trial
	for _, s := range studies {
		for i := range s.sizes {
			for _, c := range s.curves {
				trials = append(trials, c.trials[i]...)
			}
		}
	}
	if err := l.conduct(ctx, trials); err != nil {
		return nil, err
	}
	f := &Figure{records: [][]string{row("panel", "curve", "axis", "size", "run", "error")}, panels: make([][]*plot.Plot, 1)}
	for _, s := range studies {
		panel, err := s.draw(floor)
		if err != nil {
			return nil, err
		}
		f.panels[0] = append(f.panels[0], panel)
		s.tabulate(f)
	}
	return f, nil
}

func (s study) tabulate(f *Figure) {
	header := row(s.title + ", by " + s.axis)
	for _, size := range s.sizes {
		header = append(header, fmt.Sprint(size))
	}
	f.Summary = append(f.Summary, header)
	for _, c := range s.curves {
		means := row("  " + c.name)
		for i, trials := range c.trials {
			mean, _ := logNormal(trials)
			means = append(means, brief(mean))
			for _, t := range trials {
				f.records = append(f.records, row(s.title, c.name, s.axis, s.sizes[i], t.run, t.error))
			}
		}
		f.Summary = append(f.Summary, means)
	}
}
