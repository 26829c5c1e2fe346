package patch

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
)

// A stretch is consecutive points on a line that share a polynomial.
type stretch struct {
	label  int
	points []int
	node   model.Node
}

// arrangeLine does what arrange does, for one input. There each seam is a single
// number, so it can also find where pieces only touch, and fill in pieces too
// short to have been found.
func (s *seams) arrangeLine(c cell, tolerance float64) model.Node {
	x := s.x.Col(0)
	points := cloud.Where(s.labels, func(label int) bool { return label != shared })
	slices.SortFunc(points, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	var stretches []stretch
	for _, i := range points {
		if len(stretches) == 0 || stretches[len(stretches)-1].label != s.labels[i] {
			stretches = append(stretches, stretch{label: s.labels[i]})
		}
		last := &stretches[len(stretches)-1]
		last.points = append(last.points, i)
	}
	for k, st := range stretches {
		if st.label != unclaimed {
			stretches[k].node = s.pieces[st.label]
		}
	}
	for k, st := range stretches {
		if st.label == unclaimed {
			stretches[k].node = s.fillIn(c, st.points, slices.Concat(stretches[max(0, k-1):k], stretches[k+1:min(k+2, len(stretches))]))
		}
	}
	return s.joinStretches(stretches, tolerance)
}

// fillIn fits a few points that no piece claims, with its neighbours' degree.
func (s *seams) fillIn(c cell, points []int, neighbours []stretch) model.Node {
	own, degree := wholeCell(c.Pick(points)), 0
	misses := slices.Repeat([]float64{unknowable}, len(points))
	for _, neighbour := range neighbours {
		degree = max(degree, neighbour.node.Size()-1)
		for j, residual := range s.residuals(own, neighbour.node).Data {
			misses[j] = min(misses[j], math.Abs(residual))
		}
	}
	const safeDegree = 3
	fixed := fitter{Settings: Settings{Degree: new(min(degree, safeDegree))}, run: s.run, space: s.space}
	l := fixed.leaf(own, 0)
	for j, i := range points {
		s.doubt[i] = min(misses[j], math.Abs(l.misses[j]))
	}
	return l.node
}

func (s *seams) joinStretches(stretches []stretch, tolerance float64) model.Node {
	if len(stretches) == 1 {
		return stretches[0].node
	}
	half := len(stretches) / 2
	left, right := stretches[half-1], stretches[half]
	last, first := left.points[len(left.points)-1], right.points[0]
	low, high := s.x.At(last, 0), s.x.At(first, 0)
	seam, step := closestApproach(left.node, right.node, low, high)
	if step > tolerance { // a jump, somewhere in the gap
		seam, s.doubt[last] = (low+high)/2, max(s.doubt[last], step/math.Sqrt2)
	}
	beyond := &poly.Polynomial{Frame: poly.Frame{Centre: []float64{seam}, Axes: [][]float64{{1}}}, Terms: []poly.Term{{1}}, Coefficients: [][]float64{{1}}}
	return split(beyond, s.joinStretches(stretches[half:], tolerance), s.joinStretches(stretches[:half], tolerance))
}

// closestApproach returns where two nodes differ least in a range, and by how much.
func closestApproach(a, b model.Node, low, high float64) (at, difference float64) {
	const intervals, zooms = 63, 10
	x := linalg.New(intervals+1, 1)
	for range zooms {
		for i := range x.Data {
			x.Data[i] = low + (high-low)*float64(i)/intervals
		}
		differences := a.Values(nil, x, 1).Data
		kernel.Sub(differences, differences, b.Values(nil, x, 1).Data)
		kernel.AbsDiff(differences, differences, 0)
		difference = slices.Min(differences)
		i := max(0, slices.Index(differences, difference))
		at, low, high = x.Data[i], x.Data[max(0, i-1)], x.Data[min(intervals, i+1)]
	}
	return at, difference
}
