package hp

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/problem/problemtest"
)

// A known problem is a linear one in the plane, with its solution.
type known struct {
	text  string
	truth func(x, y float64) float64
}

var (
	smooth = known{
		problemtest.File("u", "lap(u) = -8*exp(x)*sin(3*y)", "u = exp(x)*sin(3*y) on boundary", problemtest.WideSquare+`; [outputs]; total = "integral(u*y)"`),
		func(x, y float64) float64 { return math.Exp(x) * math.Sin(3*y) },
	}
	// The gradient is infinite at the L's inner corner, which is the origin.
	singular = known{
		problemtest.File("u", "lap(u) = 0", "u = (x^2 + y^2)^(1/3)*cos(2/3*atan2(-x - y, y - x)) on boundary",
			`shape = "polygon([0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [0, -1])"; `+problemtest.WideSquare),
		func(x, y float64) float64 { return math.Cbrt(x*x+y*y) * math.Cos(2*math.Atan2(-x-y, y-x)/3) },
	}
)

// mesh returns the form on an even mesh, and its pieces.
func (k known) mesh(t *testing.T, parts, degree int) (*galerkin.Form, []Piece) {
	t.Helper()
	p := problemtest.Compile(t, k.text, problem.Options{})
	m := mesh.New(mesh.Domain{Box: geom.Box{Low: []float64{-1, -1}, High: []float64{1, 1}}, Shape: p.Weak.Shape, Materials: p.Materials, Periodic: make([]bool, 2)})
	m.Divide(parts)
	m.Update(nil)
	f, err := galerkin.New(nil, p, m)
	if err != nil {
		t.Fatal(err)
	}
	return f, cloud.Map(m.Elements, func(e *mesh.Element) Piece { return Piece{Box: e.Box, Degree: degree} })
}

func solve(t *testing.T, f *galerkin.Form, pieces []Piece) State {
	t.Helper()
	var degrees []int
	for _, piece := range pieces {
		degrees = append(degrees, piece.Degree)
	}
	system, err := f.Discretise(degrees)
	if err != nil {
		t.Fatal(err)
	}
	s := State{System: system, X: make([]float64, system.Size), Balance: []float64{0}}
	if s.Tangent, err = system.Linearise(t.Context(), s.X); err != nil {
		t.Fatal(err)
	}
	r := make([]float64, s.Size)
	for range 2 {
		system.Residual(r, s.X)
		s.Tangent[galerkin.Fine].Solve(linalg.Plain, r)
		floats.Sub(s.X, r)
	}
	return s
}

func (k known) rmsError(s State) float64 {
	arena, squares := new(jet.Arena), 0.0
	for i := range s.Elements() {
		e, basis := s.Element(i)
		rule := e.Volume(2*basis.Degree + 6)
		values := s.Arguments(arena, i, s.X, nil, []problem.Slot{{Orders: []int{0, 0}}}, rule).Slots
		for j, weight := range rule.Weights {
			miss := values.At(j, 0) - k.truth(rule.Points.At(j, 0), rule.Points.At(j, 1))
			squares += weight * miss * miss
		}
	}
	return math.Sqrt(squares / s.Measure())
}

func touchesOrigin(box geom.Box) bool {
	return box.Low[0]*box.High[0] <= 0 && box.Low[1]*box.High[1] <= 0
}

func TestEstimateIsALittleAboveTheError(t *testing.T) {
	for name, k := range map[string]known{"smooth": smooth, "singular": singular} {
		for _, parts := range []int{4, 16} {
			for _, degree := range []int{4, 5, 7, 10} {
				f, pieces := k.mesh(t, parts, degree)
				s := solve(t, f, pieces)
				ratio := Estimate(s, 1e-12).Outputs[0] / k.rmsError(s)
				if !(ratio > 1 && ratio < 5) {
					t.Errorf("%s, %d parts of degree %d: the estimate is %.2g times the error", name, parts, degree, ratio)
				}
			}
		}
	}
}

func TestEstimateBoundsTheErrorOfANumber(t *testing.T) {
	want := 2 * math.Sinh(1) * 2 * (math.Sin(3)/9 - math.Cos(3)/3)
	for degree, most := range map[int]float64{4: 1e-1, 6: 1e-4, 8: 1e-7} {
		f, pieces := smooth.mesh(t, 4, degree)
		if got := Estimate(solve(t, f, pieces), 1e-12).Numbers[0]; !(math.Abs(got.Value-want) < got.Error && got.Error < most) {
			t.Errorf("degree %d: %+v, want %v", degree, got, want)
		}
	}
}

func TestSmoothPartsAreRaisedAndSingularOnesCut(t *testing.T) {
	const degree = 7
	for name, k := range map[string]known{"smooth": smooth, "singular": singular} {
		f, pieces := k.mesh(t, 16, degree)
		s := solve(t, f, pieces)
		e := Estimate(s, 1e-12)
		for i, change := range Choose(s, e, Mark(e.Indicators, 1e-4*e.Relative), pieces, StrategyFor(2)) {
			box := f.Mesh.Elements[i].Box
			if name == "smooth" || !touchesOrigin(box) {
				// Near the corner, halving may be cheaper than a much higher degree. Grading never is.
				isLow := func(piece Piece) bool { return piece.Degree <= degree || piece.Layers > 0 }
				if slices.ContainsFunc(change, isLow) || name == "smooth" && len(change) != 1 {
					t.Errorf("%s: %v becomes %+v", name, box, change)
				}
				continue
			}
			area, tip := 0.0, math.Inf(1)
			for _, piece := range change {
				if area += piece.Box.Measure(); touchesOrigin(piece.Box) {
					tip = piece.Box.Measure()
				}
			}
			if !(math.Abs(area/box.Measure()-1) < 1e-14 && tip < 1e-3*area) {
				t.Errorf("%v becomes pieces of area %g, with %g at the corner", box, area, tip)
			}
		}
	}
}

// On an even mesh, the error at such a corner falls only as a low power of the size.
func TestRoundsResolveACornerWithFewCoefficients(t *testing.T) {
	const goal, rounds, coefficients = 1e-7, 3, 6000
	strategy := StrategyFor(2)
	f, pieces := singular.mesh(t, 4, strategy.First)
	f.FindWedges()
	pieces = Apply(f.Mesh, nil, pieces, Foresee(pieces, f.Wedges, goal))
	for range rounds {
		s := solve(t, f, pieces)
		e := Estimate(s, goal)
		if e.Relative <= goal {
			if miss := singular.rmsError(s) / e.Yardsticks[0]; !(miss < goal) || s.Coefficients() > coefficients {
				t.Errorf("the error is %.1e, with %d coefficients", miss, s.Coefficients())
			}
			return
		}
		pieces = Apply(f.Mesh, nil, pieces, Choose(s, e, Mark(e.Indicators, strategy.Aim(goal, e.Relative)), pieces, strategy))
	}
	t.Errorf("%d rounds are not enough", rounds)
}

func TestKeepMeshOnlyRaisesDegreesUpToTheLimit(t *testing.T) {
	strategy := StrategyFor(2)
	strategy.KeepMesh, strategy.Most = true, 8
	for degree, want := range map[int]int{6: 1, 8: 0} {
		f, pieces := singular.mesh(t, 4, degree)
		s := solve(t, f, pieces)
		e := Estimate(s, 1e-12)
		for _, change := range slices.Concat(Choose(s, e, Mark(e.Indicators, 1e-9), pieces, strategy), Raise(pieces, 3, strategy.Most)) {
			if len(change) != want || want == 1 && change[0].Degree != strategy.Most {
				t.Errorf("degree %d becomes %+v", degree, change)
			}
		}
	}
}
