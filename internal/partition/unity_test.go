package partition

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

func weights(p Partition, parts int, points linalg.Matrix, order int) linalg.Matrix {
	b := jet.Batch{Space: jet.NewSpace(points.Cols, order), Arena: new(jet.Arena), N: points.Rows}
	phi := b.NewMatrix(parts)
	p.Eval(b, phi, b.Coordinates(points))
	return phi
}

func TestWeightsArePositiveAndSumToOne(t *testing.T) {
	plane := func(c ...float64) *poly.Polynomial {
		return &poly.Polynomial{Frame: poly.Identity(2), Terms: poly.TotalDegree(2, 1), Coefficients: [][]float64{c}}
	}
	random, points := rand.New(rand.NewPCG(1, 1)), linalg.New(50, 2)
	for i := 1; i < points.Rows; i++ { // the first is at a tie, and the last are far enough to overflow a careless softmax
		points.Set(i, 0, random.NormFloat64()*math.Pow(1.2, float64(i-10)))
		points.Set(i, 1, random.NormFloat64())
	}
	logits := []*poly.Polynomial{plane(0, 1, 2), plane(0, -3, 1)}
	for name, p := range map[string]Partition{
		"RBF":     {RBF: &RBF{Centres: [][]float64{{0, 1}, {1, 0}}, Widths: []float64{0.5, 1}}},
		"ramp":    {Ramp: &Ramp{Normal: []float64{1, -0.5}, Offset: 0.3}},
		"softmax": {Softmax: &Softmax{Logits: logits}},
		"sharp":   {Softmax: &Softmax{Logits: logits, Sharp: true}},
		"shares":  {Shares: Shares{0.25, 0.75}},
	} {
		if p.Check(2, 2) != nil || p.Check(2, 3) == nil {
			t.Errorf("%s: Check does not tell two parts from three", name)
		}
		phi := weights(p, 2, points, 2)
		for i := range phi.Rows {
			a, b, want := phi.At(i, 0), phi.At(i, 1), 0.0
			if i < points.Rows { // the rest are derivatives
				want = 1
			}
			if !(math.Abs(a+b-want) < 1e-6) || want == 1 && min(a, b) < -1e-13 {
				t.Errorf("%s: entry %d has the weights %g and %g", name, i, a, b)
			}
		}
	}
}

func TestARampEndsFlatToThirdOrder(t *testing.T) {
	const near = 1e-6
	phi := weights(Partition{Ramp: &Ramp{Normal: []float64{1}}}, 2, linalg.View(4, 1, []float64{-1, near, 1 - near, 2}), 3)
	if phi.At(0, 1) != 0 || phi.At(3, 0) != 0 {
		t.Errorf("beyond the ramp, the far parts have the weights %g and %g", phi.At(0, 1), phi.At(3, 0))
	}
	for i, coefficient := range phi.Col(0)[4:] {
		if math.Abs(coefficient) > 200*near {
			t.Errorf("at point %d, the coefficient of order %d is %g", i%4, 1+i/4, coefficient)
		}
	}
}
