package solution

import (
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// A Part is a polynomial for each field, on a material's part of a box.
type Part struct {
	Box      geom.Box
	Material int
	// Frame gives the coordinates of the polynomials. If it has no axes, they are those of the box.
	Frame poly.Frame
	// Terms are products of Chebyshev polynomials, and Coefficients returns those of a field's derivative.
	Terms        []poly.Term
	Coefficients func(problem.Slot) []float64
	// Margins are the widths of its ramps, or nil for the usual ones.
	Margins []float64

	// basis and modes are those of [InBasis], which a part needs to be refitted.
	basis *space.Basis
	modes linalg.Matrix
}

// InBasis returns the part whose modes are the coefficients of each field, as a column, in a box basis.
func InBasis(box geom.Box, material int, basis *space.Basis, modes linalg.Matrix) Part {
	return Part{
		Box: box, Material: material, Frame: basis.Frame(), Terms: space.Terms(len(box.Low), basis.Degree), basis: basis, modes: modes,
		Coefficients: func(slot problem.Slot) []float64 {
			return basis.Chebyshev(basis.Derivative(slices.Clone(modes.Col(slot.Field)), slot.Orders))
		},
	}
}

// A Tiling is a solution, piece by piece.
type Tiling struct {
	*problem.Problem
	Parts   []Part
	Scalars []float64
	// Local, unless it is empty, has a row for each part and a column for each field, with the L² norm of the error that
	// arises in the part. The parts must then come from [InBasis], and are refitted on the threads of the Pool.
	Local linalg.Matrix
	Pool  *parallel.Pool

	nodes map[string]model.Node
}

// Model blends the parts into a smooth function, whose outputs have these errors.
func (t Tiling) Model(errors []float64, history []model.Step, seed uint64) *model.Model {
	t = t.Cached()
	if t.KeepKinks(errors); t.Local.Rows > 0 {
		t.Parts = t.refitted()
	}
	m := t.Function()
	t.Annotate(m, errors, history, seed)
	return m
}

// Cached returns a tiling that makes each of its nodes only once.
func (t Tiling) Cached() Tiling {
	if t.nodes == nil {
		t.nodes = map[string]model.Node{}
	}
	return t
}

// Function returns the model, with nothing about its error.
func (t Tiling) Function() *model.Model { return t.Problem.Model(t.node, t.Scalars) }

// Annotate gives that its outputs' errors, and a record.
func (t Tiling) Annotate(m *model.Model, errors []float64, history []model.Step, seed uint64) {
	for _, e := range errors {
		m.Spreads = append(m.Spreads, model.Spread{Local: model.Node{Polynomial: poly.Constant(m.Inputs, e)}})
	}
	m.Record = t.record(m.Domain.Ranges, history, seed)
}

// AtKink is the share of a margin that is left where blending would round off a kink.
const AtKink = 1e-7

// A polynomial of degree p is about as good as inside its box up to reach/p² of the box's width outside, and at most widestMargin.
// A ramp of width m turns a jump into a Hessian of jump/m², so the margins take all of that.
const reach, widestMargin = 4, 0.15

// Margins returns the usual ones of a box with some terms.
func Margins(box geom.Box, terms []poly.Term, kinks []geom.Box) (margins []float64) {
	for axis := range box.Low {
		margins = append(margins, margin(reach, widestMargin, highestPower(terms, axis), box.Width(axis)))
		if slices.ContainsFunc(kinks, func(kink geom.Box) bool { return kink.Width(axis) == 0 && kink.Meets(box) }) {
			margins[axis] *= AtKink
		}
	}
	return margins
}

func margin(reach, widest float64, degree int, width float64) float64 {
	return min(widest, reach/float64(1+degree*degree)) * width
}

func highestPower(terms []poly.Term, axis int) (power int) {
	for _, term := range terms {
		power = max(power, term[axis])
	}
	return power
}

// node returns the function whose outputs are the given slots in one material.
func (t Tiling) node(material int, slots []problem.Slot) model.Node {
	key := fmt.Sprint(material, slots)
	node, known := t.nodes[key]
	if !known {
		if node = t.blend(material, slots); t.nodes != nil {
			t.nodes[key] = node
		}
	}
	return node
}

func (t Tiling) blend(material int, slots []problem.Slot) model.Node {
	tiles := new(model.Tiles)
	for _, part := range t.Parts {
		if part.Material == material {
			tiles.Tiles = append(tiles.Tiles, t.tile(part, slots))
		}
	}
	t.narrow(tiles, t.Materials[material])
	return model.Node{Tiles: tiles}
}

// narrow keeps the margins of a material's tiles from crossing its gaps, and from blurring smaller tiles.
func (t Tiling) narrow(tiles *model.Tiles, shape *geom.Shape) {
	if shape != nil {
		keepGaps(tiles)
	}
	tiles.NarrowMargins()
}

func (t Tiling) tile(part Part, slots []problem.Slot) model.Tile {
	tile := model.Tile{Low: part.Box.Low, High: part.Box.High, Margin: slices.Clone(part.Margins), Centred: t.Time == nil, Polynomial: part.Polynomial()}
	if tile.Margin == nil {
		tile.Margin = Margins(part.Box, part.Terms, t.Kinks)
	}
	for _, slot := range slots {
		tile.Polynomial.Coefficients = append(tile.Polynomial.Coefficients, part.Coefficients(slot))
	}
	return tile
}

// Polynomial returns one in the part's terms, with some coefficients for each output.
func (part Part) Polynomial(coefficients ...[]float64) *poly.Polynomial {
	p := &poly.Polynomial{Frame: poly.Identity(len(part.Box.Low)), Terms: part.Terms, Coefficients: coefficients}
	for axis, low := range part.Box.Low {
		width := part.Box.Width(axis)
		p.Centre[axis], p.Axes[axis][axis] = low+width/2, 2/width
	}
	if part.Frame.Axes != nil {
		p.Frame = part.Frame
	}
	return p
}

// values returns the slot of each field itself.
func (t Tiling) values() []problem.Slot {
	fields := make([]problem.Slot, len(t.Fields))
	for field := range fields {
		fields[field] = problem.Slot{Field: field, Orders: make([]int, len(t.Coordinates))}
	}
	return fields
}

// keepGaps narrows the margins that would reach across a slit or a thin layer, to a tile with other values.
func keepGaps(tiles *model.Tiles) {
	tiles.EachTouching(func(i int, b *model.Tile) {
		// They are parted best along the axis where the gap is the largest share of a margin.
		a, across, share, gap := &tiles.Tiles[i], -1, 0.0, 0.0
		for j := range a.Low {
			if g := max(a.Low[j]-b.High[j], b.Low[j]-a.High[j]); g > share*max(a.Margin[j], b.Margin[j]) {
				across, share, gap = j, g/max(a.Margin[j], b.Margin[j]), g
			}
		}
		if across >= 0 && share < 1 {
			a.Margin[across], b.Margin[across] = min(a.Margin[across], gap), min(b.Margin[across], gap)
		}
	})
}
