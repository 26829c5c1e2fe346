package paper

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/pounet/pounet/internal/chart"
)

// WritePNG draws the figure.
func (f *Figure) WritePNG(w io.Writer) error {
	height := max(4.5*vg.Inch, 2.5*vg.Inch*vg.Length(len(f.panels)))
	return chart.Sheet[*plot.Plot]{Panels: f.panels, Width: 12 * vg.Inch, Height: height}.WritePNG(w)
}

// draw plots each curve's geometric mean, with bars of one log-normal standard deviation.
func (s study) draw(floor float64) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = s.title, s.axis, "relative L2 error"
	p.X.Scale, p.Y.Scale, p.Legend.Left = plot.LogScale{}, plot.LogScale{}, true
	p.Y.Label.Position, p.Legend.Padding, p.Legend.XOffs = draw.PosTop, vg.Points(2), vg.Points(4)
	p.Add(plotter.NewGrid())
	for i, c := range s.curves {
		var points struct {
			plotter.XYs
			plotter.YErrors
		}
		for k, trials := range c.trials {
			mean, factor := logNormal(trials)
			points.XYs = append(points.XYs, plotter.XY{X: float64(s.sizes[k]), Y: mean})
			points.YErrors = append(points.YErrors, struct{ Low, High float64 }{mean - mean/factor, mean*factor - mean})
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		bars, err := plotter.NewYErrorBars(points)
		if err != nil {
			return nil, err
		}
		line.Color, marks.Color, bars.Color = chart.Palette[i], chart.Palette[i], chart.Palette[i]
		line.Width, marks.Shape = vg.Points(1.5), draw.CircleGlyph{}
		p.Add(line, marks, bars)
		p.Legend.Add(c.name, line, marks)
	}
	p.Y.Min, p.Y.Max = min(p.Y.Min, floor), max(p.Y.Max, 2)
	p.X.Min, p.X.Max = p.X.Min/1.1, p.X.Max*1.1

	var sizes, decades plot.ConstantTicks
	for _, size := range s.sizes {
		sizes = append(sizes, plot.Tick{Value: float64(size), Label: fmt.Sprint(size)})
	}
	for power := 0; math.Pow10(power) >= p.Y.Min; power-- {
		decades = append(decades, plot.Tick{Value: math.Pow10(power), Label: fmt.Sprintf("1e%d", power)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = sizes, decades
	return p, nil
}

// drawFits plots the truth, which comes first, and the models over it. Ours comes last.
func drawFits(title string, xs []float64, ys [][]float64, names ...string) (*plot.Plot, error) {
	p, lines, err := drawParts(title, xs, ys)
	if err != nil {
		return nil, err
	}
	lines[0].Color, lines[0].Width = color.Black, vg.Points(2.5)
	lines[len(lines)-1].Color = chart.Palette[0]
	for i, line := range lines {
		p.Legend.Add(names[i], line)
	}
	// The legend gets a band of its own above the curves.
	lo, hi := slices.Min(ys[0]), slices.Max(ys[0])
	p.Y.Min, p.Y.Max = lo-0.1*(hi-lo), hi+(0.05+0.14*float64(len(names)))*(hi-lo)
	p.Legend.Top, p.Legend.TextStyle.Font.Size = true, vg.Points(9)
	return p, nil
}

// drawParts plots curves over a range that includes [0, 1].
func drawParts(title string, xs []float64, ys [][]float64) (*plot.Plot, []*plotter.Line, error) {
	p := plot.New()
	p.Title.Text, p.Y.Min, p.Y.Max = title, 0, 1
	var lines []*plotter.Line
	for i, values := range ys {
		points := make(plotter.XYs, len(xs))
		for k, x := range xs {
			points[k] = plotter.XY{X: x, Y: values[k]}
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return nil, nil, err
		}
		line.Color, line.Width = chart.Palette[i%len(chart.Palette)], vg.Points(1.2)
		p.Add(line)
		lines = append(lines, line)
	}
	return p, lines, nil
}
