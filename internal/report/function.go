package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/chart"
	"github.com/pounet/pounet/internal/cloud"
)

var (
	blue, orange = chart.Palette[1], chart.Palette[3]
	grey         = color.Gray{0x90}
)

func always(c color.Color) func(int) color.Color { return func(int) color.Color { return c } }

// function draws a quantity on some slices, with one key. A solution's titles say where those are.
func (v *view) function(k int, planes ...*slice) (panels []*chart.Panel) {
	if v.shown[k].isLump {
		return []*chart.Panel{v.lump(k)}
	}
	key := v.key(k, cloud.Map(planes, func(s *slice) []float64 { return s.onlyTrusted(s.values[k]) })...)
	for _, s := range planes {
		title := v.titleAt(k, s.base, s.inputs)
		if len(s.inputs) == 1 {
			panels = append(panels, v.curve(title, s, k))
		} else {
			panels = append(panels, v.paint(title, s, k, key))
		}
	}
	return panels
}

// titleAt adds where a solution's other inputs are fixed, unless they are many.
func (v *view) titleAt(k int, base []float64, varied []int) string {
	if where := v.fixed(base, varied...); where != "" && v.Domain != nil && v.Inputs <= 4 {
		return v.title(k) + " at " + where
	}
	return v.title(k)
}

func (v *view) paint(title string, s *slice, k int, key chart.Axis) *chart.Panel {
	p, values := v.panel(title, s.inputs), s.values[k]
	p.Key = &key
	p.Map(s.columns, s.rows, func(i int) color.NRGBA {
		if s.trusted[i] || math.IsNaN(values[i]) {
			return key.Shade(values[i])
		}
		return chart.Pale(key.Shade(values[i]))
	})
	if v.shown[k].isVector && p.Aspect() > 0 {
		v.addArrows(p, s, v.shown[k])
	}
	return p
}

// addArrows shows a vector's components in a plane. One at the top of the key reaches to the next.
func (v *view) addArrows(p *chart.Panel, s *slice, vector quantity) {
	const spacing = 26 // in the slice's points
	at := &slice{base: s.base, points: v.grid(s.base, s.inputs, s.columns/spacing, s.rows/spacing)}
	along := v.values(cloud.Map(s.inputs, func(input int) quantity {
		return quantity{outputs: vector.outputs[slices.Index(v.Space(), input):][:1]}
	}), at.points)
	for i, x := range along[0] {
		scale := spacing / float64(s.columns) / max(p.Key.High, math.Hypot(x, along[1][i]))
		along[0][i], along[1][i] = scale*x, scale*along[1][i]
	}
	p.Arrows(color.White, at.along(s.inputs[0]), at.along(s.inputs[1]), along[0], along[1])
}

// curve draws a fit with its band, and with its data if no other input varies.
func (v *view) curve(title string, s *slice, k int) *chart.Panel {
	p, x, y := v.panel(title, s.inputs), s.along(s.inputs[0]), s.values[k]
	shown := [][]float64{s.onlyTrusted(y)}
	if v.Domain == nil {
		spreads, low, high := v.evaluate(v.Std, v.shown[k:k+1], s.points), slices.Clone(y), slices.Clone(y)
		for i, std := range spreads[0] {
			low[i], high[i] = y[i]-1.96*std, y[i]+1.96*std
		}
		p.Band(chart.Pale(chart.Palette[5]), x, low, high)
		shown = append(shown, s.onlyTrusted(low), s.onlyTrusted(high))
		p.Line("", grey, x, y)
	}
	if o := v.observations[k]; len(v.ranked) == 1 && len(o.observed) > 0 {
		p.Dots(always(chart.Palette[0]), o.points[s.inputs[0]], o.observed)
		shown = append(shown, o.observed)
	}
	p.Line("", blue, x, shown[0])
	p.Y = v.outputAxis(k, shown...).Padded()
	return p
}

func (v *view) functions() section {
	s, planes := section{Title: "Fields", Text: "The solution over its domain."}, []*slice{v.main}
	switch {
	case v.Domain == nil && len(v.ranked) == 1:
		s.Title, s.Text = "Function", "The model, any rows that were given, and the band that should hold 95% of new observations."
	case v.Domain == nil:
		s.Title, s.Text = "Function", "The model over the inputs that matter most. It is pale outside the data."
	case len(v.ranked) > 2 && v.ranked[2] != v.Clock() && len(v.Eigenvalues) == 0:
		planes = append(planes, v.slice(v.base, v.ranked[0], v.ranked[2]), v.slice(v.base, v.ranked[1], v.ranked[2]))
	}
	if v.Domain == nil && len(v.ranked) > 2 {
		s.Text += " The other inputs are as under Slices."
	} else if len(v.main.inputs) < v.Inputs {
		s.Text += fmt.Sprintf(" The pictures pass through %s.", v.fixed(v.base))
	}
	if len(v.Eigenvalues) > 0 {
		s.Title, s.Text = "Modes", s.Text+" A mode's sign and size are arbitrary."
	}
	for k := range v.shown {
		s.Panels = append(s.Panels, v.function(k, planes...)...)
	}
	return s
}

// profiles shows a fit along each input in turn.
func (v *view) profiles() section {
	const mostPanels = 24
	s := section{Title: "Slices", Text: fmt.Sprintf("The model along one input at a time, through %s. "+
		"The band should hold 95%% of new observations, and the line is grey outside the data.", v.fixed(v.base))}
	if len(v.ranked) == 1 {
		return s
	}
	var lines []*slice
	for _, input := range v.ranked[:min(len(v.ranked), max(1, mostPanels/len(v.shown)))] {
		lines = append(lines, v.slice(v.base, input))
	}
	for k := range v.shown {
		var ends []float64
		for _, p := range v.function(k, lines...) {
			s.Panels, ends = append(s.Panels, p), append(ends, p.Y.Low, p.Y.High)
		}
		// On a common axis, an idle input looks flat.
		for _, p := range s.Panels[k*len(lines):] {
			p.Y = p.Y.Over(ends)
		}
	}
	return s
}
