package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Panel is layers drawn over two axes. What falls outside them is cut off.
type Panel struct {
	Title string
	X, Y  Axis
	// Key, if not nil, says what the colours mean.
	Key *Axis
	// ToScale makes a unit as long on one axis as on the other, unless that leaves a sliver.
	ToScale bool

	// bare leaves out the axes.
	bare   bool
	layers []layer
	legend []entry
}

type layer func(draw.Canvas)

// Plot implements [plot.Plotter].
func (l layer) Plot(c draw.Canvas, _ *plot.Plot) { l(c) }

type entry struct {
	name string
	line *plotter.Line
}

// Aspect returns the height over the width of a panel that is drawn to scale, and otherwise 0.
func (p *Panel) Aspect() float64 {
	if aspect := (p.Y.High - p.Y.Low) / (p.X.High - p.X.Low); p.ToScale && aspect > 1.0/12 && aspect < 3 {
		return aspect
	}
	return 0
}

// IsWide says whether the panel needs more than the usual width.
func (p *Panel) IsWide() bool { return p.Aspect() > 0 && p.Aspect() < 0.45 }

// Draw draws the panel.
func (p *Panel) Draw(c draw.Canvas) {
	frame := plot.New()
	frame.BackgroundColor, frame.Title.Text, frame.Title.Padding = nil, printable(p.Title), 8
	frame.Title.TextStyle.Font, frame.Legend.TextStyle.Font = sans(12), sans(9)
	for to, from := range map[*plot.Axis]Axis{&frame.X: p.X, &frame.Y: p.Y} {
		to.Min, to.Max, to.Padding, to.Tick.Marker, to.Tick.Length = 0, 1, 0, from.ticks(), 4
		to.Label.Text, to.Label.Padding, to.Label.TextStyle.Font, to.Tick.Label.Font = printable(from.Name), 4, sans(11), sans(9)
	}
	if p.bare {
		frame.X.Tick.Marker, frame.Y.Tick.Marker = plot.ConstantTicks{}, plot.ConstantTicks{}
		frame.X.Color, frame.Y.Color = color.Transparent, color.Transparent
	}
	if p.Key != nil {
		c.Max.X -= p.Key.keyWidth(frame.Y.Tick.Label)
		frame.Add(layer(func(c draw.Canvas) { p.Key.drawKey(c, frame.Y.Tick.Label) }))
	}
	if len(p.legend) > 0 {
		const legendWidth = 70
		c.Max.X, frame.Legend.Padding = c.Max.X-legendWidth, 5
		frame.Legend.Top, frame.Legend.XOffs, frame.Legend.YOffs, frame.Legend.ThumbnailWidth = true, legendWidth, -4, 12
	}
	for _, e := range p.legend {
		frame.Legend.Add(printable(e.name)+"\u00a0\u00a0", e.line) // a browser's font may be wider
	}
	for _, l := range p.layers {
		frame.Add(l)
	}
	if aspect := vg.Length(p.Aspect()); aspect > 0 {
		room := frame.DataCanvas(c).Size()
		spareX, spareY := max(0, room.X-room.Y/aspect)/2, max(0, room.Y-room.X*aspect)/2
		c = draw.Crop(c, spareX, -spareX, spareY, -spareY)
	}
	frame.Draw(c)
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func caption() draw.TextStyle {
	return draw.TextStyle{Color: color.Black, Font: sans(9), XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// printable makes any text one short line that XML can hold.
func printable(text string) string {
	const longest = 52
	letters := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
	if len(letters) > longest {
		letters = append(letters[:longest-1], '…')
	}
	return string(letters)
}

// at returns where a point falls, or near it if that is very far away.
func (p *Panel) at(c draw.Canvas, x, y float64) vg.Point {
	near := func(share float64) float64 { return max(-100, min(share, 100)) }
	return vg.Point{X: c.X(near(p.X.Share(x))), Y: c.Y(near(p.Y.Share(y)))}
}

// stretches returns the runs of points between NaNs.
func (p *Panel) stretches(c draw.Canvas, x, y []float64) (lines [][]vg.Point) {
	for i := range x {
		if math.IsNaN(y[i]) {
			continue
		}
		if i == 0 || math.IsNaN(y[i-1]) {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], p.at(c, x[i], y[i]))
	}
	return lines
}

// Line adds a curve, which a NaN breaks. One with a name enters the legend.
func (p *Panel) Line(name string, colour color.Color, x, y []float64) {
	style := draw.LineStyle{Color: colour, Width: 1.4}
	if name != "" {
		p.legend = append(p.legend, entry{name, &plotter.Line{LineStyle: style}})
	}
	p.layers = append(p.layers, func(c draw.Canvas) {
		// The rasteriser's time grows as the square of a path's swings, so a long one is drawn in pieces.
		const segments = 100
		for _, line := range c.ClipLinesXY(p.stretches(c, x, y)...) {
			for start := 0; start < len(line)-1; start += segments {
				c.StrokeLines(style, line[start:min(start+segments+1, len(line))])
			}
		}
	})
}

// Band fills the space between two curves.
func (p *Panel) Band(colour color.Color, x, low, high []float64) {
	p.layers = append(p.layers, func(c draw.Canvas) {
		var outline, back []vg.Point
		for i := range x {
			if !math.IsNaN(low[i]) && !math.IsNaN(high[i]) {
				outline, back = append(outline, p.at(c, x[i], low[i])), append(back, p.at(c, x[i], high[i]))
			}
		}
		slices.Reverse(back)
		c.FillPolygon(colour, c.ClipPolygonXY(append(outline, back...)))
	})
}

// Dots adds points, each in its own colour. The more there are, the smaller.
func (p *Panel) Dots(colour func(i int) color.Color, x, y []float64) {
	p.layers = append(p.layers, func(c draw.Canvas) {
		radius := vg.Length(3 - min(1.4, float64(len(x))/200))
		if p.Key != nil {
			radius++
		}
		for i := range x {
			c.DrawGlyph(draw.GlyphStyle{Color: colour(i), Radius: radius, Shape: draw.CircleGlyph{}}, p.at(c, x[i], y[i]))
		}
	})
}

// Arrows adds one about each point. A length of 1 is that of the X axis, on a panel that is to scale.
func (p *Panel) Arrows(colour color.Color, x, y, alongX, alongY []float64) {
	p.layers = append(p.layers, func(c draw.Canvas) {
		for i := range x {
			half := vg.Point{X: vg.Length(alongX[i]), Y: vg.Length(alongY[i])}.Scale(c.Size().X / 2)
			if half.Dot(half) > 1 { // a shorter one would be a speck
				middle, across := p.at(c, x[i], y[i]), vg.Point{X: -half.Y, Y: half.X}.Scale(0.3)
				tip, neck := middle.Add(half), middle.Add(half.Scale(0.35))
				c.StrokeLines(draw.LineStyle{Color: colour, Width: 0.6}, []vg.Point{middle.Sub(half), tip, neck.Add(across), tip, neck.Sub(across)})
			}
		}
	})
}

// Map covers the panel with pixels, which count from the lower left, along X first.
func (p *Panel) Map(columns, rows int, colour func(pixel int) color.NRGBA) {
	bounds := image.Rect(0, 0, columns, rows)
	full, listed, places := image.NewNRGBA(bounds), image.NewPaletted(bounds, nil), map[color.NRGBA]uint8{}
	for pixel := range columns * rows {
		x, y, shade := pixel%columns, rows-1-pixel/columns, colour(pixel)
		place, known := places[shade]
		if !known {
			place = uint8(len(places))
			places[shade], listed.Palette = place, append(listed.Palette, shade)
		}
		full.SetNRGBA(x, y, shade)
		listed.SetColorIndex(x, y, place)
	}
	var picture image.Image = full
	if len(places) <= 1<<8 { // which takes far less room
		picture = listed
	}
	p.layers = append(p.layers, func(c draw.Canvas) { c.DrawImage(c.Rectangle, picture) })
}
