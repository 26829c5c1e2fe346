package chart

import (
	"image"
	"image/color"
	"math"
	"sync"

	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// shades run from dark violet through teal to yellow, with evenly rising lightness.
var shades = sync.OnceValue(func() []color.Color {
	colours, err := moreland.NewLuminance([]color.Color{
		color.NRGBA{0x40, 0x18, 0x60, 0xff}, color.NRGBA{0x38, 0x58, 0x90, 0xff}, color.NRGBA{0x30, 0x90, 0x90, 0xff},
		color.NRGBA{0x68, 0xc8, 0x68, 0xff}, color.NRGBA{0xf8, 0xe8, 0x40, 0xff},
	})
	if err != nil {
		panic(err)
	}
	colours.SetMax(1)
	return colours.Palette(256).Colors() //nolint:misspell // gonum's name
})

// Shade returns the colour of a value on the axis. NaN is clear.
func (a Axis) Shade(v float64) color.Color {
	share := a.Share(v)
	if math.IsNaN(share) {
		return color.Transparent
	}
	return shades()[int(max(0, min(share, 1))*float64(len(shades())-1))]
}

// Pale returns a colour mixed with much white.
func Pale(c color.Color) color.Color {
	r, g, b, _ := c.RGBA()
	mix := func(v uint32) uint8 { return uint8((v>>8 + 2*0xff) / 3) }
	return color.NRGBA{mix(r), mix(g), mix(b), 0xff}
}

const barWidth = 9 // points

// keyWidth returns the room that drawKey takes.
func (a Axis) keyWidth(style draw.TextStyle) vg.Length {
	var widest vg.Length
	for _, tick := range a.ticks() {
		widest = max(widest, style.Width(tick.Label))
	}
	return 3*barWidth + widest
}

// drawKey draws the axis's colours to the right of an area.
func (a Axis) drawKey(c draw.Canvas, style draw.TextStyle) {
	bar := image.NewNRGBA(image.Rect(0, 0, 4, len(shades())))
	for y := range bar.Rect.Dy() {
		for x := range bar.Rect.Dx() {
			bar.Set(x, y, shades()[len(shades())-1-y])
		}
	}
	c.Min.X, c.Max.X = c.Max.X+barWidth, c.Max.X+2*barWidth
	c.DrawImage(c.Rectangle, bar)
	style.XAlign, style.YAlign = draw.XLeft, draw.YCenter
	for _, tick := range a.ticks() {
		c.FillText(style, vg.Point{X: c.Max.X + 3, Y: c.Y(tick.Value)}, tick.Label)
	}
}
