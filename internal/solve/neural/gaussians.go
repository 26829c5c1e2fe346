package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/solution"
)

// gaussians are the logits of an RBF partition whose parts each have a height, and a width along each axis. With one width, parts
// that meet in a thin front must be as abrupt in every other direction. The parameters are the coefficients of those quadratics.
//
// Parts that start anywhere settle into a poor division of a front, and no step can move one across the domain. So only
// a few start with any weight. The rest sleep, and wake one by one where the residual is large.
type gaussians struct {
	polynomial
	shape partition.RBFShape
}

const (
	firstAwake = 4
	// sleeping is the logit of a part that has no weight yet.
	sleeping = -1e3
	// A part wakes every so many steps of Gauss-Newton.
	wakeSteps = 10
	// A part lies where it has this much weight.
	someWeight = 1e-3
	// A part that wakes reaches over so many standard deviations of the residual, each at least narrowest.
	reach, narrowest = 2, 0.01
	// A step counts a logit in this unit. Those of a front must reach hundreds, while coefficients stay near 1.
	logitUnit = 20
)

func newGaussians(shape partition.RBFShape) gaussians {
	terms := poly.TotalDegree(shape.Inputs, 0)
	for k := range 2 * shape.Inputs {
		terms = append(terms, make(poly.Term, shape.Inputs))
		terms[1+k][k/2] = 1 + k%2
	}
	return gaussians{polynomial{terms, shape.Parts}, shape}
}

func (g gaussians) Start(random *rand.Rand, z linalg.Matrix) []float64 {
	first := g.shape
	first.Parts = min(first.Parts, firstAwake)
	parameters, round := make([]float64, g.Size()), first.Partition(first.Start(random, z)).RBF
	for part := range g.outputs {
		logit := g.coefficients(parameters).Col(part)
		if part >= first.Parts {
			logit[0] = sleeping
			continue
		}
		for axis, centre := range round.Centres[part] {
			subtractSquare(logit, axis, centre, round.Widths[part])
		}
	}
	return parameters
}

// subtractSquare takes ((z - centre)/width)², along an axis, from a logit.
func subtractSquare(logit []float64, axis int, centre, width float64) {
	scale := 1 / (width * width)
	logit[0] -= scale * (centre*centre + 0.5)
	logit[1+2*axis] += 2 * scale * centre
	logit[2+2*axis] -= scale / 2
}

func (g gaussians) Partition(parameters []float64) partition.Partition {
	softmax := new(partition.Softmax)
	for part := range g.outputs {
		own := [][]float64{slices.Clone(g.coefficients(parameters).Col(part))}
		softmax.Logits = append(softmax.Logits, &poly.Polynomial{Frame: poly.Identity(g.shape.Inputs), Terms: g.terms, Coefficients: own})
	}
	return partition.Partition{Softmax: softmax}
}

// wake takes a part of an RBF partition that has no weight, if there is one. It becomes a copy of the part with
// most of the residual, less a quadratic that has that residual's extent. So the function hardly changes.
func (s *solver) wake() {
	t, _ := s.trial.(blend)
	g, isRBF := t.logits.(gaussians)
	if !isRBF {
		return
	}
	var points []linalg.Matrix
	for _, k := range s.rows.blocks {
		points = append(points, k.points)
	}
	b := jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: s.rows.count}
	z, phi := s.enter(b, linalg.Stack(points...)), b.NewMatrix(t.parts)
	g.Trace(b, s.parameters, phi, z)
	partition.Normalise(b, phi)
	part := slices.IndexFunc(cloud.Count(t.parts), func(part int) bool { return slices.Max(phi.Col(part)) < someWeight })
	s.parameters = slices.Clone(s.parameters)
	squares, burdens := s.rows.Residuals(s.parameters), make([]float64, t.parts)
	kernel.Mul(squares, squares, squares)
	linalg.Gemv(linalg.Transposed, 1, phi, squares, 0, burdens)
	parent, logits := slices.Index(burdens, slices.Max(burdens)), g.coefficients(s.parameters)
	if part < 0 || parent < 0 || burdens[parent] == 0 {
		return
	}
	kernel.Mul(squares, squares, phi.Col(parent))
	copy(logits.Col(part), logits.Col(parent))
	for axis := range z.Cols {
		m := solution.MomentsOf(z.Col(axis), squares)
		subtractSquare(logits.Col(part), axis, m.Mean, reach*math.Max(m.Std(), narrowest))
	}
	for output := range t.outputs {
		copy(t.coefficients(s.parameters, output).Col(part), t.coefficients(s.parameters, output).Col(parent))
	}
}

// stepUnits returns units in which all the parameters are of like size.
func (s *solver) stepUnits() []float64 {
	units := slices.Repeat([]float64{1}, len(s.parameters))
	t, _ := s.trial.(blend)
	if g, isRBF := t.logits.(gaussians); isRBF {
		kernel.Affine(units[:g.Size()], units[:g.Size()], logitUnit, 0)
	}
	return units
}
