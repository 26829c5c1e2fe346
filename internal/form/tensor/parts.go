package tensor

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/kronecker"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/space"
)

// The saved parts are refitted on their supports, as on any mesh (solution/refit.go). Here that separates too, into a matrix for each axis.

// A window is the polynomials that a cell of a line is saved in.
type window struct {
	*space.Basis
	cell   geom.Box
	margin float64
	// fit takes the line's modes to those of the basis, which start at first among those of all the line's windows.
	fit   linalg.Matrix
	first int
}

// windows returns those of an axis, given its cells' indicators.
func (s *Solution) windows(axis int, indicators []hp.Indicator) (windows []window) {
	// What a fit leaves out is measured by this many further modes.
	const further = 4
	l, first := s.lines[axis], 0
	for k, cell := range l.cells {
		margin := solution.RefitMargin(len(s.lines), cell.Degree, cell.Box.Width(0))
		for _, other := range l.cells[max(0, k-1):min(k+2, len(l.cells))] {
			margin = min(margin, model.MarginRatio*solution.RefitMargin(len(s.lines), other.Degree, other.Box.Width(0)))
		}
		support := geom.Box{Low: []float64{max(cell.Box.Low[0]-margin, s.Coordinates[axis].Low)}, High: []float64{min(cell.Box.High[0]+margin, s.Coordinates[axis].High)}}
		w := window{Basis: space.New(support, cell.Degree+solution.RefitDegrees(len(s.lines))), cell: cell.Box, margin: margin, first: first}
		fit, allowed := l.projection(support, w.Degree+further), 0.0
		for j, other := range l.cells {
			share := solution.RefitShare * indicators[j].Local / s.Relative * s.Outputs[0]
			allowed += share * share * max(0, support.Common(other.Box).Width(0)) / other.Box.Width(0)
		}
		if w.fit = fit.Slice(0, w.Size(), 0, fit.Cols); !solution.MayRefit(s.Problem) || !(s.meanSquare(axis, fit.Slice(w.Size(), fit.Rows, 0, fit.Cols)) <= allowed) {
			w.Basis, w.fit = space.New(cell.Box, cell.Degree), linalg.Identity(fit.Cols).Slice(l.starts[k], l.starts[k+1], 0, fit.Cols)
			w.margin = solution.Margins(cell.Box, space.Terms(1, cell.Degree), nil)[0]
		}
		windows, first = append(windows, w), first+w.Size()
	}
	return windows
}

// projection returns the matrix that takes the modes to the orthonormal polynomials of a degree on a range.
func (l line) projection(on geom.Box, degree int) linalg.Matrix {
	own, whole := nodes{line: l}, nodes{line: newLine([]hp.Piece{{Box: on, Degree: degree}}, 0)}
	for k, cell := range l.cells {
		if common := on.Common(cell.Box); common.Width(0) > 0 {
			own.add(k, common, (degree+cell.Degree)/2+1)
		}
	}
	whole.at, whole.cells = own.at, make([]int, len(own.at))
	weighted := whole.table(0)
	weighted.ScaleRows(own.weights)
	return linalg.Product(linalg.Transposed, weighted, own.table(0))
}

// meanSquare returns that over the domain of the solution, with a matrix applied along one axis.
func (s *Solution) meanSquare(axis int, m linalg.Matrix) (sum float64) {
	before := s.stride(axis)
	if before == 1 {
		sum = kernel.SumSquares(linalg.Product(linalg.Plain, m, linalg.View(m.Cols, len(s.modes)/m.Cols, s.modes)).Data)
	} else {
		applied := linalg.New(before, m.Rows)
		for block := range slices.Chunk(s.modes, before*m.Cols) {
			linalg.Gemm(nil, linalg.Plain, linalg.Transposed, 1, linalg.View(before, m.Cols, block), m, 0, applied)
			sum += kernel.SumSquares(applied.Data)
		}
	}
	return sum / s.measure()
}

// toWindows returns the matrix that takes a line's modes to those of a derivative, in each window's Chebyshev polynomials.
func toWindows(windows []window, order int) linalg.Matrix {
	last := windows[len(windows)-1]
	m := linalg.New(last.first+last.Size(), last.fit.Cols)
	for _, w := range windows {
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, toChebyshev(w.Basis, order), w.fit, 0, m.Slice(w.first, w.first+w.Size(), 0, m.Cols))
	}
	return m
}

// Parts returns the solution's polynomials. Unless there are derived outputs, it leaves out the smallest terms, and counts that as error.
func (s *Solution) Parts(tolerance float64) (parts []solution.Part) {
	// What is left out makes jumps between the parts, so it stays well below the error that there is.
	const share = 0.1
	var windows [][]window
	cells, indicators, converted := 1, s.Indicators, map[[3]int][]float64{}
	for axis, l := range s.lines {
		windows, cells, indicators = append(windows, s.windows(axis, indicators)), cells*len(l.cells), indicators[len(l.cells):]
	}
	chebyshev := func(orders []int) []float64 {
		var key [3]int
		if copy(key[:], orders); converted[key] == nil {
			var matrices []linalg.Matrix
			for axis, own := range windows {
				matrices = append(matrices, toWindows(own, orders[axis]))
			}
			converted[key] = kronecker.Apply(s.pool, linalg.Plain, matrices, s.modes)
		}
		return converted[key]
	}
	values, dropped := chebyshev(make([]int, len(s.lines))), 0.0
	room := min(share*share*s.Relative*s.Relative, max(0, tolerance*tolerance-s.Relative*s.Relative)/4)
	if len(s.Weak.Outputs) > 1 {
		room = 0
	}
	for number := range cells {
		c := newCell(windows, number)
		// Few terms are anywhere near the bound, so each may have the room of a cell over this many.
		const nearBound = 30
		fraction := c.Box.Measure() / s.measure()
		kept, squares := c.keep(values, min(math.Sqrt(room/float64(cells*nearBound)/fraction), 100*s.Relative)*s.Yardsticks[0])
		c.Coefficients = func(slot problem.Slot) []float64 { return cloud.Choose(chebyshev(slot.Orders), kept) }
		parts, dropped = append(parts, c.Part), dropped+fraction*squares/2
	}
	s.Outputs[0] = math.Hypot(s.Outputs[0], math.Sqrt(dropped))
	s.Relative = max(s.Relative, s.Outputs[0]/s.Yardsticks[0])
	return parts
}

// A cell is a product of windows.
type cell struct {
	solution.Part
	// Its coefficients are a block of the whole tensor, with this first place, and these sizes and strides.
	first          int
	sizes, strides [3]int
}

func newCell(windows [][]window, number int) cell {
	c, stride := cell{Part: solution.Part{Frame: poly.Identity(len(windows))}, sizes: [3]int{1, 1, 1}}, 1
	for axis, own := range windows {
		w, last := own[number%len(own)], own[len(own)-1]
		c.Box.Low, c.Box.High, c.Margins = append(c.Box.Low, w.cell.Low[0]), append(c.Box.High, w.cell.High[0]), append(c.Margins, w.margin)
		c.Frame.Centre[axis], c.Frame.Axes[axis][axis] = w.Box.Centre()[0], 2/w.Box.Width(0)
		c.first, c.sizes[axis], c.strides[axis] = c.first+w.first*stride, w.Size(), stride
		number, stride = number/len(own), stride*(last.first+last.Size())
	}
	return c
}

// keep sets the cell's terms: the constant, and those whose coefficients have at least some size. It returns their places, and the sum of the others' squares.
func (c *cell) keep(values []float64, least float64) (places []int, dropped float64) {
	var powers []int
	dim := len(c.Margins)
	for i := range c.sizes[0] {
		for j := range c.sizes[1] {
			for k := range c.sizes[2] {
				place := c.first + i*c.strides[0] + j*c.strides[1] + k*c.strides[2]
				if v := values[place]; math.Abs(v) >= least || place == c.first {
					places, powers = append(places, place), append(powers, []int{i, j, k}[:dim]...)
				} else {
					dropped += v * v
				}
			}
		}
	}
	c.Terms = make([]poly.Term, 0, len(places))
	for term := range slices.Chunk(powers, dim) {
		c.Terms = append(c.Terms, term)
	}
	return places, dropped
}
