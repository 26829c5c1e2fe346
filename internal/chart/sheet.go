// Package chart draws panels of curves, dots and maps with gonum/plot, and sets
// them out as PNG or SVG.
package chart

import (
	"bytes"
	"image/color"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Palette is Okabe and Ito's, which colour-blind readers can tell apart.
var Palette = []color.Color{
	color.RGBA{0xe6, 0x9f, 0x00, 0xff}, color.RGBA{0x00, 0x72, 0xb2, 0xff},
	color.RGBA{0x00, 0x9e, 0x73, 0xff}, color.RGBA{0xd5, 0x5e, 0x00, 0xff},
	color.RGBA{0xcc, 0x79, 0xa7, 0xff}, color.RGBA{0x56, 0xb4, 0xe9, 0xff},
	color.RGBA{0xf0, 0xe4, 0x42, 0xff}, color.Black,
}

// A Sheet is rows of panels, all of one size.
type Sheet[P interface{ Draw(draw.Canvas) }] struct {
	Panels        [][]P
	Width, Height vg.Length
}

func (s Sheet[P]) draw(canvas vg.CanvasSizer) {
	const gap = vg.Inch / 6
	tiles := draw.Tiles{Rows: len(s.Panels), PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	for _, panels := range s.Panels {
		tiles.Cols = max(tiles.Cols, len(panels))
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	for i, panels := range s.Panels {
		for j, panel := range panels {
			panel.Draw(tiles.At(whole, j, i))
		}
	}
}

// WritePNG writes the sheet as a PNG picture.
func (s Sheet[P]) WritePNG(w io.Writer) error {
	image := vgimg.NewWith(vgimg.UseWH(s.Width, s.Height), vgimg.UseDPI(110))
	s.draw(image)
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

// WriteSVG writes the sheet as one svg element, which can stand alone or in a page.
func (s Sheet[P]) WriteSVG(w io.Writer) error {
	var file bytes.Buffer
	canvas := vgsvg.New(s.Width, s.Height)
	s.draw(canvas)
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	// Arial has the same widths. The canvas labels its PNG images as JPEG, and does not let them stretch.
	svg := file.Bytes()[max(0, bytes.Index(file.Bytes(), []byte("<svg"))):]
	svg = bytes.ReplaceAll(svg, []byte(`"font-family:Liberation Sans;`), []byte(`"font-family:Liberation Sans,Arial,sans-serif;`))
	svg = bytes.ReplaceAll(svg, []byte(`<image `), []byte(`<image preserveAspectRatio="none" `))
	_, err := w.Write(bytes.ReplaceAll(svg, []byte(`"data:image/jpg;`), []byte(`"data:image/png;`)))
	return err
}
