package patch

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/train"
)

// separate is widestMargin, without the second branch that such a polynomial
// may have between the outermost points and their box. No miss would show that.
func (s *seams) separate(x linalg.Matrix, sides []float64) (*poly.Polynomial, []float64, bool) {
	const mostRepairs = 3
	level, margins, ok := s.widestMargin(x, sides)
	outer, pinned, pinnedSides := cloud.Outwards(x), x, sides
	for repair := 0; ok && repair < mostRepairs; repair++ {
		strays := strays(level, x, outer, sides)
		if len(strays) == 0 {
			break
		}
		more := linalg.New(pinned.Rows+len(strays), x.Cols)
		for j := range x.Cols {
			copy(more.Col(j), slices.Concat(pinned.Col(j), cloud.Choose(outer.Col(j), strays)))
		}
		pinned, pinnedSides = more, slices.Concat(pinnedSides, cloud.Choose(sides, strays))
		repaired, wider, separated := s.widestMargin(pinned, pinnedSides)
		if !separated {
			break
		}
		level, margins = repaired, wider[:x.Rows]
	}
	return level, margins, ok
}

// strays lists the points that change side when moved to their outer places,
// though the other side's points are all far away.
func strays(level *poly.Polynomial, x, outer linalg.Matrix, sides []float64) []int {
	const farther = 2
	values := model.Node{Polynomial: level}.Values(nil, outer, 1).Data
	return cloud.Filter(cloud.Count(x.Rows), func(i int) bool {
		if values[i]*sides[i] > 0 {
			return false
		}
		moved := 0.0
		for j := range x.Cols {
			moved += (outer.At(i, j) - x.At(i, j)) * (outer.At(i, j) - x.At(i, j))
		}
		for other, squared := range cloud.SquaredDistances(x, i) {
			if sides[other] != sides[i] && squared < farther*farther*moved {
				return false
			}
		}
		return true
	})
}

// widestMargin returns the polynomial of lowest degree whose sign is each point's
// side, with about the widest margin, and the points' margins.
func (s *seams) widestMargin(x linalg.Matrix, sides []float64) (*poly.Polynomial, []float64, bool) {
	const highestDegree, mostTerms = 6, 70
	frame := cloud.Box(x)
	r := rows{Batch: jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: x.Rows}, x: x, scale: sides}
	z := r.local(frame)
	var coefficients []float64
	for degree := 1; degree == 1 || degree <= min(highestDegree, 2*z.Cols) && poly.CountTotalDegree(z.Cols, degree) <= mostTerms; degree++ {
		terms := poly.TotalDegree(z.Cols, degree)
		h := &hinge{design: linalg.New(x.Rows, len(terms)), margins: make([]float64, x.Rows)}
		poly.Tabulate(r.Batch, h.design, z, terms)
		h.design.ScaleRows(r.scale)
		coefficients = append(coefficients, make([]float64, len(terms)-len(coefficients))...)
		solver := train.GaussNewton{Pool: s.run.Pool, Rows: h, Parameters: coefficients, Ridge: slices.Repeat([]float64{1e-11}, len(terms))}
		solver.Minimise(s.run, 60, 0.002)
		if coefficients = solver.Parameters; slices.Min(h.margins) > 0 {
			level := &poly.Polynomial{Frame: frame, Terms: terms, Coefficients: [][]float64{coefficients}}
			tame(level, cloud.Overshoot(frame, x))
			return level, h.margins, true
		}
	}
	return nil, nil, false
}

// A hinge is the rows max(0, 1 - margin), whose least squares under a small
// ridge is the widest margin.
type hinge struct {
	design  linalg.Matrix
	margins []float64
	active  []int
}

func (h *hinge) Residuals(coefficients []float64) []float64 {
	linalg.Gemv(linalg.Plain, 1, h.design, coefficients, 0, h.margins)
	h.active = cloud.Where(h.margins, func(margin float64) bool { return margin < 1 })
	residuals := make([]float64, len(h.active))
	for j, i := range h.active {
		residuals[j] = 1 - h.margins[i]
	}
	return residuals
}

func (h *hinge) Jacobian() linalg.Matrix { return linalg.PickRows(h.design, h.active) }
