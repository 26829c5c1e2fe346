package solution

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// A polynomial's derivatives are least accurate at the ends of its box, and its error grows fast beyond them. A ramp
// of width m also turns a jump between two parts into a Hessian of about 7·jump/m². So each part is fitted again, by least
// squares, to the whole piecewise solution on its support: its box and wide margins. The faces then lie well
// inside the fits, which smooth the jumps. docs/solve.md has the measured effect.
const (
	// mostRefitted is the highest degree that is refitted. Refinement chooses none beyond it.
	mostRefitted = 32
	// RefitShare is the most by which a fit may differ from the solution, over the estimated error there. Where the solution is smooth, it is 0.2 to 0.6.
	RefitShare = 0.8
)

// RefitDegrees returns how many degrees a refitted part gains, to hold the solution on its larger box. In a solid a third would cost a quarter more terms, for little.
func RefitDegrees(axes int) int { return min(3, 5-axes) }

// sparePoints is how many more points than degrees a fit has along each axis, by the number of axes. Only those can show a misfit.
var sparePoints = [...]int{1: 8, 2: 4, 3: 2}

// MayRefit says that a problem has a weak form, and no output that reads a derivative. The error of one that does, such as a stress, is known only for
// the parts as they were found. Across a thin element, a fit's slope can be thirty times as far off.
func MayRefit(p *problem.Problem) bool {
	isDerivative := func(slot problem.Slot) bool { return slot.Order() > 0 }
	return p.Weak != nil && !slices.ContainsFunc(p.Weak.Outputs, func(output *problem.Integrand) bool { return slices.ContainsFunc(output.Slots, isDerivative) })
}

// RefitMargin returns that of a refitted part, given the degree and the width that it had. With half as much again, some Hessians were four times as far off.
func RefitMargin(axes, degree int, width float64) float64 {
	reach, widest := 40.0, 0.2
	if axes > 2 { // fewer degrees are gained
		reach, widest = 20, widestMargin
	}
	return margin(reach, widest, degree, width)
}

// refitted returns the parts, refitted. One stays as it is if no polynomial fits its support, as at a kink or a singularity.
func (t Tiling) refitted() []Part {
	refitted := slices.Clone(t.Parts)
	for material, shape := range t.Materials {
		own := cloud.Where(t.Parts, func(part Part) bool { return part.Material == material })
		if len(own) < 2 {
			continue
		}
		r := t.newRefitter(own, shape)
		t.Pool.For(len(own), func(k int) {
			jet.WithArena(func(arena *jet.Arena) { refitted[own[k]] = r.refit(arena, own[k], r.outlines[k], r.neighbours[k]) })
		})
	}
	return refitted
}

// A refitter holds, for each of one material's parts, its outline if all are refitted, and the parts that it touches, itself included.
type refitter struct {
	Tiling
	outlines   []model.Tile
	neighbours [][]int
}

func (t Tiling) newRefitter(own []int, shape *geom.Shape) *refitter {
	const sharp = 1e-9
	r := &refitter{t, make([]model.Tile, len(own)), make([][]int, len(own))}
	tiles, numbers := &model.Tiles{Tiles: r.outlines}, map[*model.Tile]int{}
	for k, i := range own {
		box := t.Parts[i].Box
		r.outlines[k], numbers[&r.outlines[k]] = model.Tile{Low: box.Low, High: box.High}, i
		for axis := range box.Low {
			r.outlines[k].Margin = append(r.outlines[k].Margin, sharp*box.Width(axis))
		}
	}
	tiles.EachTouching(func(k int, other *model.Tile) { r.neighbours[k] = append(r.neighbours[k], numbers[other]) })
	for k, i := range own {
		r.outlines[k].Margin = t.wideMargins(t.Parts[i])
	}
	t.narrow(tiles, shape)
	return r
}

// wideMargins returns those of a part if it is refitted. One that has been narrowed at a kink stays so.
func (t Tiling) wideMargins(part Part) []float64 {
	margins, usual := slices.Clone(part.Margins), Margins(part.Box, part.Terms, nil)
	if margins == nil {
		margins = Margins(part.Box, part.Terms, t.Kinks)
	}
	for axis := range margins {
		if margins[axis] == usual[axis] {
			margins[axis] = RefitMargin(len(margins), highestPower(part.Terms, axis), part.Box.Width(axis))
		}
	}
	return margins
}

// support returns the box in which a tile has weight.
func (t Tiling) support(tile model.Tile) geom.Box {
	box := geom.Box{Low: tile.Low, High: tile.High}.Clone()
	for axis, c := range t.Coordinates {
		box.Low[axis], box.High[axis] = max(c.Low, box.Low[axis]-tile.Margin[axis]), min(c.High, box.High[axis]+tile.Margin[axis])
	}
	return box
}

// refit returns a part, refitted if that is close enough to the solution. A slender one, whose polynomials lie along other axes than its box, never is.
func (r *refitter) refit(arena *jet.Arena, i int, outline model.Tile, neighbours []int) Part {
	part, support := r.Parts[i], r.support(outline)
	if part.basis.Axes != nil || part.basis.Degree > mostRefitted {
		return part
	}
	shape, fill := r.Materials[part.Material], geom.Full
	if shape != nil {
		support, fill = shape.Fit(support)
	}
	if fill == geom.Empty || r.surroundsCorner(support) {
		return part
	}
	dim := len(support.Low)
	degree := part.basis.Degree + RefitDegrees(dim)
	rule, box := geom.Tensor(support, slices.Repeat([]int{degree + sparePoints[dim]}, dim)), space.New(support, degree)
	basis, modes := box, linalg.New(box.Size(), len(r.Fields))
	if fill == geom.Cut { // the part's own polynomial decides what the material leaves open
		values := space.Matrix(arena, len(rule.Weights), len(r.Fields))
		part.basis.At(arena, rule).Evaluate(arena, values, part.modes)
		fit(arena, basis, rule, values, modes)
		rule = shape.Volume(support, slices.Repeat([]int{degree + 1}, dim))
		basis = space.NewCut(arena, support, degree, rule, false)
	}
	for field, misfit := range fit(arena, basis, rule, r.sample(arena, neighbours, rule), modes) {
		if !(misfit <= RefitShare*RefitShare*r.squaredError(neighbours, support, field)) {
			return part
		}
	}
	refitted := InBasis(part.Box, part.Material, box, modes)
	refitted.Margins = r.wideMargins(part)
	return refitted
}

// sample returns the solution, with no blending, at points that lie in some parts.
func (r *refitter) sample(arena *jet.Arena, parts []int, rule geom.Rule) linalg.Matrix {
	values := space.Matrix(arena, len(rule.Weights), len(r.Fields))
	values.Zero()
	for _, i := range parts {
		mark, part := arena.Mark(), r.Parts[i]
		if table, rows := part.basis.Within(arena, rule, part.Box); len(rows) > 0 {
			own := space.Matrix(arena, len(rows), values.Cols)
			table.Evaluate(arena, own, part.modes)
			for field := range values.Cols {
				column := values.Col(field)
				for k, v := range own.Col(field) {
					column[rows[k]] = v
				}
			}
		}
		arena.Release(mark)
	}
	return values
}

// surroundsCorner says whether a box has an edge or a vertex of the domain or its data well inside it. Few solutions are smooth there.
func (r *refitter) surroundsCorner(box geom.Box) bool {
	return slices.ContainsFunc(r.Features, func(feature geom.Box) bool {
		for axis, low := range feature.Low {
			if feature.High[axis] <= box.Low[axis] || low >= box.High[axis] {
				return false
			}
		}
		return feature.Flats() > 1
	})
}

// squaredError returns the integral of the square of a field's error, over what some parts have of a box.
func (r *refitter) squaredError(parts []int, box geom.Box, field int) (sum float64) {
	for _, i := range parts {
		square, own := r.Local.At(i, field)*r.Local.At(i, field), r.Parts[i].Box
		for axis, low := range own.Low {
			square *= max(0, min(box.High[axis], own.High[axis])-max(box.Low[axis], low)) / own.Width(axis)
		}
		sum += square
	}
	return sum
}

// fit corrects some coefficients in the box basis, by least squares on a rule's points. It overwrites
// the values, and returns for each column the integral of the square of what is left of them.
func fit(arena *jet.Arena, basis *space.Basis, rule geom.Rule, values, coefficients linalg.Matrix) (misfits []float64) {
	defer arena.Release(arena.Mark())
	table, rest, change := basis.At(arena, rule), space.Matrix(arena, values.Rows, values.Cols), space.Matrix(arena, coefficients.Rows, values.Cols)
	table.Evaluate(arena, rest, coefficients)
	kernel.Sub(values.Data, values.Data, rest.Data)
	rest.CopyFrom(values)
	rest.ScaleRows(rule.Weights)
	change.Zero()
	table.Integrate(arena, change, rest)
	for j := range values.Cols {
		basis.FromBoxMoments(change.Col(j))
		basis.ToBox(change.Col(j))
	}
	kernel.Add(coefficients.Data, coefficients.Data, change.Data)
	table.Evaluate(arena, rest, change)
	kernel.Sub(rest.Data, rest.Data, values.Data)
	kernel.Mul(rest.Data, rest.Data, rest.Data)
	for j := range values.Cols {
		misfits = append(misfits, kernel.Dot(rest.Col(j), rule.Weights))
	}
	return misfits
}
