package tensor

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/evolve"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/space"
)

// leastRatio is the least share of the change from the coarse solution that counts as error. Here a
// few more degrees cost little, and a singularity that a smooth part hides is not missed.
const leastRatio = 0.15

// margin is the factor on what the series of a cell's modes leaves out.
const margin = 2

// slowest is the ratio between a cell's modes that stands for any slower one.
const slowest = 0.8

// indicate returns the error of a cell whose modes are the last of some, towards which end its highest gather, and their sum of squares.
// The energies are the sums of squares of each mode's coefficients, and the products those of their products with the next mode's.
func indicate(cell hp.Piece, energies, products []float64) (indicator hp.Indicator, side, top float64) {
	end := len(energies)
	top, next := energies[end-1]+energies[end-2], energies[end-3]+energies[end-4]
	ratio := min(math.Sqrt(top/(next+math.SmallestNonzeroFloat64)), slowest)
	tail := margin * max(ratio, leastRatio) / math.Sqrt(1-ratio*ratio) * math.Sqrt(top)
	// The ratio for a gradient is larger by about the degrees' ratio, and more at an edge.
	ratio = min(ratio*math.Pow(float64(cell.Degree)/float64(cell.Degree-galerkin.CoarseGap), 1.5), slowest)
	return hp.Indicator{Local: tail, Ratio: max(ratio, 1e-3)}, 2 * products[end-2] / (top + math.SmallestNonzeroFloat64), top
}

// Refine returns the cells of a line that meet some needs. Keep returns the least degree that holds the solution on a part of one.
func Refine(cells []hp.Piece, indicators []hp.Indicator, sides []float64, needs []hp.Need, strategy hp.Strategy, keep func(geom.Box) int) (refined []hp.Piece) {
	for k, cell := range cells {
		c := hp.Candidate{Piece: cell, Indicator: indicators[k], Need: needs[k], Sides: []float64{0}, Keep: keep}
		if lean := sides[k]; math.Abs(lean) > hp.Lean {
			c.Concentrated = math.Abs(lean) > hp.Concentrated
			c.Sides[0], c.AtFeature = math.Copysign(1, lean), k == 0 && lean < 0 || k == len(cells)-1 && lean > 0
		}
		if hp.CanSplit(cell.Box, 0, 0.5) {
			c.Axes, c.Active, c.Halved = []int{0}, 1, []float64{math.Ldexp(1, -cell.Degree)}
		}
		cell.Predicted = 0
		change := hp.Change{cell}
		if !c.Need.IsMet() {
			if decided := c.Decide(strategy); decided != nil {
				change = decided
			}
		}
		refined = append(refined, change...)
	}
	slices.SortFunc(refined, func(a, b hp.Piece) int { return cmp.Compare(a.Box.Low[0], b.Box.Low[0]) })
	return refined
}

// inTime is the strategy of a line that changes from step to step. A refinement that falls short costs a step, and so it aims far.
var inTime = hp.Strategy{First: 8, Least: 4, Most: 20, Step: 6, SplitStep: 3, Active: 0.2, Growth: 1}

// A profile is a solution along one axis.
type profile struct {
	line
	// fibres has a column for each mode, with its coefficients in all the rest. They are over the errors that they may have.
	fibres linalg.Matrix
	// first has the cells that the pass started from, which are never joined.
	first []hp.Piece
	// spacing is how far apart points may be and still see the given functions.
	spacing float64
	allowed evolve.Allowance
}

func (p profile) strictness(box geom.Box) float64 {
	return p.allowed.Strictness(box.Width(0) / (p.cells[len(p.cells)-1].Box.High[0] - p.cells[0].Box.Low[0]))
}

// indicate returns each cell's error and side.
func (p profile) indicate() (indicators []hp.Indicator, sides []float64) {
	energies, products := make([]float64, p.fibres.Cols), make([]float64, p.fibres.Cols)
	for k, cell := range p.cells {
		end := p.starts[k+1]
		for j := end - 4; j < end; j++ {
			energies[j] = kernel.SumSquares(p.fibres.Col(j))
		}
		products[end-2] = kernel.Dot(p.fibres.Col(end-2), p.fibres.Col(end-1))
		indicator, side, _ := indicate(cell, energies[:end], products)
		indicator.Local *= p.strictness(cell.Box)
		indicators, sides = append(indicators, indicator), append(sides, side)
	}
	return indicators, sides
}

func errorOf(profiles []profile) (size float64) {
	for _, p := range profiles {
		indicators, _ := p.indicate()
		for _, indicator := range indicators {
			size = math.Hypot(size, indicator.Local)
		}
	}
	return size
}

// adapt returns the cells of each axis with which the error would be about an aim, or nil if no change is worth making.
func adapt(profiles []profile, aim float64, mayCoarsen bool) (lines evolve.Change) {
	// A cell is made coarser only if that leaves this share of what it may have, so that it is not soon refined again.
	// With no need to refine, a change must save worthSaving of the unknowns.
	const spare, worthSaving = 0.3, 0.2
	var indicators []hp.Indicator
	var sides []float64
	for _, p := range profiles {
		own, leans := p.indicate()
		indicators, sides = append(indicators, own...), append(sides, leans...)
	}
	needs, level := hp.Mark(indicators, math.Sqrt2*aim), spare*min(aim, 0.2)/math.Sqrt(float64(len(indicators)))
	refines, share := false, 1.0
	for _, p := range profiles {
		n := len(p.cells)
		cells := Refine(p.cells, indicators, sides, needs, inTime, func(box geom.Box) int { return min(p.degreeFor(box, level), p.degreeAt(box)) })
		isRefined := !slices.EqualFunc(cells, p.cells, isSameCell)
		if mayCoarsen {
			cells = p.coarsen(cells, level)
		}
		// An axis that need not change keeps its eigenvectors, unless it gains much.
		if ratio := float64(modeCount(cells)) / float64(p.fibres.Cols); isRefined || ratio < 1-worthSaving/2 {
			refines, share = refines || isRefined, share*ratio
		} else {
			cells = p.cells
		}
		lines, indicators, sides, needs = append(lines, cells), indicators[n:], sides[n:], needs[n:]
	}
	if !refines && share > 1-worthSaving {
		return nil
	}
	return lines
}

func isSameCell(a, b hp.Piece) bool {
	return a.Degree == b.Degree && a.Box.Low[0] == b.Box.Low[0] && a.Box.High[0] == b.Box.High[0]
}

func modeCount(cells []hp.Piece) (count int) {
	for _, cell := range cells {
		count += cell.Degree + 1
	}
	return count
}

func (p profile) degreeAt(box geom.Box) int { return p.cells[p.point(box.Centre()[0]).cells[0]].Degree }

// coarsen lowers the degrees of those cells that have not changed, and joins neighbours, while each one's error stays below a level.
func (p profile) coarsen(cells []hp.Piece, level float64) (coarse []hp.Piece) {
	mayJoin := false
	for _, cell := range cells {
		if cell.Predicted = 0; !slices.ContainsFunc(p.cells, func(old hp.Piece) bool { return isSameCell(old, cell) }) {
			coarse, mayJoin = append(coarse, cell), false
			continue
		}
		cell.Degree = min(cell.Degree, p.degreeFor(cell.Box, level))
		if last := len(coarse) - 1; mayJoin && !slices.ContainsFunc(p.first, func(c hp.Piece) bool { return c.Box.Low[0] == cell.Box.Low[0] }) {
			both := hp.Piece{Box: geom.Box{Low: coarse[last].Box.Low, High: cell.Box.High}}
			// A high degree is kept in hand for what the solution may do next.
			if both.Degree = p.degreeFor(both.Box, level); both.Degree <= min(inTime.Most-inTime.Least, coarse[last].Degree+cell.Degree-2) {
				coarse[last] = both
				continue
			}
		}
		coarse, mayJoin = append(coarse, cell), true
	}
	return coarse
}

// degreeFor returns the least degree of a cell whose two highest modes, and all that it leaves out, are below a level.
func (p profile) degreeFor(box geom.Box, level float64) int {
	first, last := p.point(math.Nextafter(box.Low[0], box.High[0])).cells[0], p.point(box.High[0]).cells[0]
	old, left := p.fibres.Columns(p.starts[first], p.starts[last+1]), 0.0
	c := old
	if cell := (hp.Piece{Box: box, Degree: p.cells[first].Degree}); !isSameCell(cell, p.cells[first]) {
		if first < last {
			cell.Degree = inTime.Most
		}
		transfer := overlaps([]hp.Piece{cell}, p.cells[first:last+1])
		c = linalg.New(old.Rows, cell.Degree+1)
		if linalg.Gemm(nil, linalg.Plain, linalg.Transposed, 1, old, transfer, 0, c); first < last {
			rest := old.Clone()
			linalg.Gemm(nil, linalg.Plain, linalg.Plain, -1, c, transfer, 1, rest)
			left = kernel.SumSquares(rest.Data)
		}
	}
	level /= p.strictness(box)
	least := min(max(inTime.Least, int(math.Ceil(box.Width(0)/p.spacing))), inTime.First)
	for degree := c.Cols - 1; degree >= least-1; degree-- {
		if left += kernel.SumSquares(c.Col(degree)); left > level*level {
			return max(least, degree+2)
		}
	}
	return least
}

// overlaps returns the integrals of the products of two lines' modes, with a row for each of the first.
func overlaps(to, from []hp.Piece) linalg.Matrix {
	m, row := linalg.New(modeCount(to), modeCount(from)), 0
	jet.WithArena(func(arena *jet.Arena) {
		for _, a := range to {
			column := 0
			for _, b := range from {
				common := a.Box.Common(b.Box)
				switch block := m.Slice(row, row+a.Degree+1, column, column+b.Degree+1); {
				case a.Box.Low[0] == b.Box.Low[0] && a.Box.High[0] == b.Box.High[0]:
					for k := range min(block.Rows, block.Cols) {
						block.Set(k, k, 1)
					}
				case common.Width(0) > 0:
					rule := geom.Tensor(common, []int{(a.Degree+b.Degree)/2 + 1})
					linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, space.New(a.Box, a.Degree).Tabulate(arena, rule.Points, rule.Weights, nil),
						space.New(b.Box, b.Degree).Tabulate(arena, rule.Points, nil, nil), 0, block)
				}
				column += b.Degree + 1
			}
			row += a.Degree + 1
		}
	})
	return m
}

// carrier returns the product with those, at a cost that is linear in the number of cells.
func carrier(to, from []hp.Piece) func(modes []float64) []float64 {
	blocks, starts, start := make([]linalg.Matrix, len(to)), make([]int, len(to)), 0
	for k, cell := range to {
		for len(from) > 1 && from[0].Box.High[0] <= cell.Box.Low[0] {
			start, from = start+from[0].Degree+1, from[1:]
		}
		count := 1
		for count < len(from) && from[count].Box.Low[0] < cell.Box.High[0] {
			count++
		}
		blocks[k], starts[k] = overlaps(to[k:k+1], from[:count]), start
	}
	return func(modes []float64) []float64 {
		moved, row := make([]float64, modeCount(to)), 0
		for k, block := range blocks {
			linalg.Gemv(linalg.Plain, 1, block, modes[starts[k]:][:block.Cols], 0, moved[row:][:block.Rows])
			row += block.Rows
		}
		return moved
	}
}

// firstCells returns a line between some vertices, fine enough to show the given functions.
func firstCells(vertices []float64, spacing float64, finer bool) (cells []hp.Piece) {
	degree, width := inTime.First, vertices[len(vertices)-1]-vertices[0]
	if finer {
		degree += galerkin.CoarseGap
	}
	for k, low := range vertices[:len(vertices)-1] {
		box := geom.Box{Low: []float64{low}, High: []float64{vertices[k+1]}}
		count := math.Ceil(box.Width(0) / min(spacing*float64(inTime.First), width/2) * (1 - 1e-9))
		for _, part := range mesh.Evenly(box, int(count)) {
			cells = append(cells, hp.Piece{Box: part, Degree: degree})
		}
	}
	slices.SortFunc(cells, func(a, b hp.Piece) int { return cmp.Compare(a.Box.Low[0], b.Box.Low[0]) })
	return cells
}

// vertices returns where a mesh's elements end along an axis.
func vertices(m *mesh.Mesh, axis int) (places []float64) {
	for _, e := range m.Elements {
		places = append(places, e.Box.Low[axis], e.Box.High[axis])
	}
	slices.Sort(places)
	return slices.Compact(places)
}
