package patch

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/train"
)

// seams learns the partition that gives each labelled point to its piece.
//
// A kink lies exactly where two pieces are equal, so there the partition picks
// the largest or the smallest piece. A jump lies somewhere in the gap between
// the labels, so there it takes the widest margin. Where neither describes a
// whole region, the region is halved; both halves use the same pieces, so the
// cut leaves no trace.
type seams struct {
	*fitter
	pieces []*poly.Polynomial
	x      linalg.Matrix
	labels []int
	// doubt is the miss that a point would have if a jump, placed without it,
	// fell on its other side.
	doubt []float64
}

const mostPeeledLabels = 4

func (s *seams) arrange(points []int) model.Node {
	x, present := train.PickRows(s.x, points), s.present(points)
	if len(present) == 1 {
		return model.Node{Polynomial: s.pieces[present[0]]}
	}
	values := linalg.New(len(points), len(s.pieces))
	for _, k := range present {
		copy(values.Col(k), model.Node{Polynomial: s.pieces[k]}.Values(s.run.Pool, x, 1).Data)
	}
	for _, sign := range []float64{1, -1} {
		if s.isEnvelope(points, present, values, sign) {
			return s.envelope(present, sign)
		}
	}
	cut, canCut := cloud.Halve(x, nil, max(0.1, 3/float64(len(points))))
	canCut = canCut && len(points) > 8*x.Cols && !s.over()
	if len(present) <= mostPeeledLabels || !canCut {
		for _, k := range present {
			if node, ok := s.peel(points, x, values, k, !canCut); ok {
				return node
			}
			if len(present) == 2 {
				break
			}
		}
	}
	if !canCut {
		return model.Node{Polynomial: s.pieces[s.labels[points[len(points)/2]]]}
	}
	return cut.Join(s.arrange(choose(points, cut.Sides[0].Points)), s.arrange(choose(points, cut.Sides[1].Points)))
}

func choose(values, indices []int) []int {
	chosen := make([]int, len(indices))
	for i, index := range indices {
		chosen[i] = values[index]
	}
	return chosen
}

// present lists the labels that occur at the points.
func (s *seams) present(points []int) []int {
	occurs := make([]bool, len(s.pieces))
	for _, point := range points {
		occurs[s.labels[point]] = true
	}
	return where(occurs, func(b bool) bool { return b })
}

// isEnvelope says whether each point's own piece, times sign, is the largest there.
func (s *seams) isEnvelope(points, present []int, values linalg.Matrix, sign float64) bool {
	for _, k := range present {
		for i, v := range values.Col(k) {
			if sign*v > sign*values.At(i, s.labels[points[i]]) {
				return false
			}
		}
	}
	return true
}

func (s *seams) envelope(present []int, sign float64) model.Node {
	var logits []*poly.Polynomial
	var parts []model.Node
	for _, k := range present {
		p := s.pieces[k]
		signed := make([]float64, len(p.Terms))
		kernel.Affine(signed, p.Coefficients[0], sign, 0)
		logits = append(logits, &poly.Polynomial{Frame: p.Frame, Terms: p.Terms, Coefficients: [][]float64{signed}, Reach: p.Reach})
		parts = append(parts, model.Node{Polynomial: p})
	}
	return sharp(logits, parts)
}

func sharp(logits []*poly.Polynomial, parts []model.Node) model.Node {
	softmax := &partition.Softmax{Logits: logits, Sharp: true}
	return model.Node{Blend: &model.Blend{Partition: partition.Partition{Softmax: softmax}, Parts: parts}}
}

// peel sets piece k apart from the rest by a jump. Unless forced, it declines
// where the pieces cross there, as a smaller region will find that kink exactly.
func (s *seams) peel(points []int, x, values linalg.Matrix, k int, forced bool) (model.Node, bool) {
	sides := make([]float64, len(points))
	for i, point := range points {
		if sides[i] = -1; s.labels[point] == k {
			sides[i] = 1
		}
	}
	level, margins, ok := s.separate(x, sides)
	if !ok {
		return model.Node{}, false
	}
	inside, outside := where(sides, func(v float64) bool { return v > 0 }), where(sides, func(v float64) bool { return v < 0 })
	// step returns the jump at a point beside the seam, from its own piece to the one across.
	step := func(i int) float64 {
		across := k
		if sides[i] > 0 {
			across = s.labels[points[cloud.Smallest(cloud.SquaredDistances(x, i), outside, 1)[0]]]
		}
		return values.At(i, s.labels[points[i]]) - values.At(i, across)
	}
	// Across a kink each side's own piece is the larger, or each the smaller.
	count := len(level.Terms) / 2
	beside := slices.Concat(cloud.Smallest(margins, inside, count), cloud.Smallest(margins, outside, count))
	rises := where(beside, func(i int) bool { return step(i) > 0 })
	if !forced && (len(rises) == 0 || len(rises) == len(beside)) {
		return model.Node{}, false
	}
	// About half of the points that hold a widest margin in place would be
	// misplaced without themselves.
	for _, i := range cloud.Smallest(margins, cloud.Count(len(points)), count) {
		s.doubt[points[i]] = step(i)
	}
	return sharp([]*poly.Polynomial{level, poly.Constant(x.Cols, 0)}, []model.Node{{Polynomial: s.pieces[k]}, s.arrange(choose(points, outside))}), true
}

// separate returns the polynomial of lowest degree whose sign is each point's
// side, with about the widest margin, and the points' margins.
func (s *seams) separate(x linalg.Matrix, sides []float64) (*poly.Polynomial, []float64, bool) {
	const highestDegree, mostTerms = 6, 70
	frame := cloud.Box(x)
	r := rows{Batch: jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: x.Rows}, x: x, scale: sides}
	z := r.local(frame)
	var coefficients []float64
	for degree := 1; degree == 1 || degree <= min(highestDegree, 2*z.Cols) && poly.CountTotalDegree(z.Cols, degree) <= mostTerms; degree++ {
		terms := poly.TotalDegree(z.Cols, degree)
		h := &hinge{design: linalg.New(x.Rows, len(terms)), margins: make([]float64, x.Rows)}
		poly.Tabulate(r.Batch, h.design, z, terms)
		r.weigh(h.design)
		coefficients = append(coefficients, make([]float64, len(terms)-len(coefficients))...)
		solver := train.GaussNewton{Pool: s.run.Pool, Rows: h, Parameters: coefficients, Ridge: slices.Repeat([]float64{1e-11}, len(terms))}
		solver.Minimise(s.run, 60, 0.002)
		if coefficients = solver.Parameters; slices.Min(h.margins) > 0 {
			level := &poly.Polynomial{Frame: frame, Terms: terms, Coefficients: [][]float64{coefficients}}
			tame(level)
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
	h.active = where(h.margins, func(margin float64) bool { return margin < 1 })
	residuals := make([]float64, len(h.active))
	for j, i := range h.active {
		residuals[j] = math.Abs(1 - h.margins[i])
	}
	return residuals
}

func (h *hinge) Jacobian() linalg.Matrix { return train.PickRows(h.design, h.active) }
