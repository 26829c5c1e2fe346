package report

import (
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/chart"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/tessellate"
)

// The first view of a solid has x to the right, y away and z up. The others go round it, above and then below.
const (
	firstAzimuth, elevation = -60, 28 // degrees
	viewsAbove, viewsBelow  = 8, 4
)

// newSolid returns the surface of a domain in three coordinates of space, or else nil.
func (v *view) newSolid() *tessellate.Surface {
	space, at := v.Space(), map[string]float64{}
	if len(space) != 3 || len(v.fields()) == 0 {
		return nil
	}
	for j, name := range v.InputNames {
		if !slices.Contains(space, j) {
			at[name] = v.base[j]
		}
	}
	surface, err := tessellate.NewSurface(v.pool, v.Named, at)
	if err != nil || len(surface.Triangles) == 0 || len(surface.Axes) != 3 {
		return nil
	}
	return &surface
}

// moveIntoSolid takes each plane through the base to a fuller section, if it shows less than half of that.
func (v *view) moveIntoSolid() {
	const steps, side = 20, 32
	space := v.Space()
	for k := 0; len(space) == 3 && k < 3; k++ {
		point, across := slices.Clone(v.base), slices.Delete(slices.Clone(space), k, k+1)
		area := func(level float64) float64 {
			point[space[k]] = level
			return float64(side*side - v.Outside(v.grid(point, across, side, side)))
		}
		levels := cloud.Map(cloud.Count(steps-1), func(i int) float64 { return v.Along(space[k], float64(i+1)/steps) })
		if fullest := cloud.Greatest(levels, area); area(fullest) > 2*area(v.base[space[k]]) {
			v.base[space[k]] = fullest
		}
	}
}

func (v *view) viewFrom(azimuth, elevation int) *chart.View {
	return chart.NewView(v.solid.Vertices, v.solid.Triangles, float64(azimuth), float64(elevation))
}

// onSurface returns each quantity at the solid's vertices, with the other inputs as at a point.
func (v *view) onSurface(base []float64) [][]float64 {
	there := *v.solid.Mesh
	there.Fixed = base
	return v.values(v.shown, there.Points(there.Vertices))
}

func (v *view) solidPanel(title string, from *chart.View, key chart.Axis, values []float64) *chart.Panel {
	axes := v.solid.Axes
	return chart.Solid(title, from, [3]string{v.InputNames[axes[0]], v.InputNames[axes[1]], v.InputNames[axes[2]]}, key, values)
}

// surfacePainter returns a function that draws each quantity on the solid, from any direction.
func (v *view) surfacePainter() func(azimuth, elevation int) []*chart.Panel {
	values := v.onSurface(v.base)
	keys := make([]chart.Axis, len(values))
	for k := range keys {
		keys[k] = v.key(k, values[k])
	}
	return func(azimuth, elevation int) (panels []*chart.Panel) {
		from := v.viewFrom(azimuth, elevation)
		for _, k := range v.fields() {
			panels = append(panels, v.solidPanel(v.titleAt(k, v.base, v.solid.Axes), from, keys[k], values[k]))
		}
		return panels
	}
}

func (v *view) surface() section {
	s := section{Title: "Surface", Text: "The solution on the outside of its domain. The slider turns it."}
	if v.solid == nil {
		return s
	}
	paint := v.surfacePainter()
	s.Frames = v.film(viewsAbove+viewsBelow, func(i int) (string, []*chart.Panel) {
		turn, height, side := 360*i/viewsAbove, elevation, "above"
		if i >= viewsAbove {
			turn, height, side = 360*(i-viewsAbove)/viewsBelow, -elevation, "below"
		}
		return fmt.Sprintf("from %s, turned by %d°", side, turn), paint(firstAzimuth+turn, height)
	})
	return s
}
