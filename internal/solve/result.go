package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
)

// A Result is a solution, and what is known of its error.
type Result struct {
	Model *model.Model
	// Method describes the model in a short phrase.
	Method string
	// Error is the relative error of the worst output or parameter.
	Error float64
	// Relative and RMS hold each output's error: over its yardstick, and in its units.
	Relative, RMS []float64
	// Parameters, their StandardErrors and Numbers are in the problem's order. A
	// standard error is infinite if nothing determines the parameter.
	Parameters, StandardErrors, Numbers []float64
	// Scatter holds the standard deviation of each table of observations about the solution.
	Scatter []float64
}

// result builds the model from all elements, of which s holds the last.
func (s *slab) result(elements []*element, o outcome, rms []float64, least float64) (Result, error) {
	if err := s.checkTables(elements); err != nil {
		return Result{}, err
	}
	r := Result{Method: "adaptive polynomial tiles", Error: least, RMS: rms, Scatter: o.noise.scatter}
	r.Model = s.Model(func(material int, slots []problem.Slot) model.Node { return s.node(elements, material, slots) }, s.scalars)
	r.Model.Spreads, r.Model.Record = nil, s.record(elements)
	for k, e := range rms {
		relative := min(1e30, e/s.yardstick(o.survey, k, e/margin))
		if math.IsNaN(relative) {
			return Result{}, s.Outputs[k].Value.NotFinite(elements[0].centre())
		}
		r.Relative, r.Error = append(r.Relative, relative), max(r.Error, relative)
		r.Model.Spreads = append(r.Model.Spreads, model.Spread{Local: model.Node{Polynomial: poly.Constant(len(s.Coordinates), e)}})
	}
	for k := range s.Parameters {
		r.Parameters = append(r.Parameters, s.scalars[k])
		r.StandardErrors = append(r.StandardErrors, math.Hypot(o.noise.parameters[k], o.shape.scalars[k]))
		if math.IsInf(r.StandardErrors[k], 0) {
			r.Error = max(r.Error, 1)
		}
	}
	for _, number := range s.Numbers {
		value, _ := s.evaluateTotal(number.Value)
		r.Numbers = append(r.Numbers, value)
	}
	return r, nil
}

func (s *slab) checkTables(elements []*element) (err error) {
	for _, e := range elements {
		s.eachRow(e, isStated, func(_ *site, r *row, m *sampler) {
			err = cmp.Or(err, s.CheckTables(m.Arena, r.r, m.arguments(r.r, s.scalars)))
		})
	}
	return err
}

// node returns the function whose outputs are the given slots in one material.
func (s *solver) node(elements []*element, material int, slots []problem.Slot) model.Node {
	tiles := new(model.Tiles)
	for _, e := range elements {
		if e.material != material {
			continue
		}
		p := &poly.Polynomial{Frame: poly.Identity(len(e.degrees)), Terms: e.terms}
		p.Centre = e.centre()
		tile := model.Tile{Low: e.box.Low, High: e.box.High, Polynomial: p}
		for j, degree := range e.degrees {
			p.Axes[j][j] = 2 / e.box.Width(j)
			// Within this margin the polynomial is as good as inside its box.
			tile.Margin = append(tile.Margin, e.box.Width(j)/float64(4*(1+degree*degree)))
		}
		for _, slot := range slots {
			all, own := e.derivative(e.c, slot.Orders), make([]float64, len(e.terms))
			for t := range own {
				own[t] = all[t*len(s.Fields)+slot.Field]
			}
			p.Coefficients = append(p.Coefficients, own)
		}
		tiles.Tiles = append(tiles.Tiles, tile)
	}
	if s.Materials[material] != nil && len(tiles.Tiles) > 0 {
		keepGaps(tiles.Tiles, max(0, s.clock))
	}
	tiles.NarrowMargins()
	return model.Node{Tiles: tiles}
}

// keepGaps narrows the margins that would reach across a slit or a thin layer, to
// a tile with other values. The tiles should be spread along the given axis.
func keepGaps(tiles []model.Tile, axis int) {
	sorted := slices.SortedStableFunc(slices.Values(tiles), func(a, b model.Tile) int { return cmp.Compare(a.Low[axis], b.Low[axis]) })
	widest := slices.MaxFunc(tiles, func(a, b model.Tile) int { return cmp.Compare(a.Margin[axis], b.Margin[axis]) }).Margin[axis]
	for i, a := range sorted {
		for _, b := range sorted[i+1:] {
			if b.Low[axis] > a.High[axis]+widest {
				break
			}
			// They are parted best along the axis where the gap is the largest share of a margin.
			across, share, gap := -1, 0.0, 0.0
			for j := range a.Low {
				if g := max(a.Low[j]-b.High[j], b.Low[j]-a.High[j]); g > share*max(a.Margin[j], b.Margin[j]) {
					across, share, gap = j, g/max(a.Margin[j], b.Margin[j]), g
				}
			}
			if across >= 0 && share < 1 {
				a.Margin[across], b.Margin[across] = min(a.Margin[across], gap), min(b.Margin[across], gap)
			}
		}
	}
}
