package pounet

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/model"
)

func TestRecordOfAFitHoldsItsRowsAndTheirNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var x, y []float64
	for range 2500 {
		v := random.Float64()
		x, y = append(x, 101325+v), append(y, 50+v+0.01*random.NormFloat64())
	}
	for _, relative := range []bool{false, true} {
		m, err := Fit(t.Context(), Data{Inputs: []Column{{Values: x}}, Outputs: []Column{{Values: y}}}, Options{Relative: relative})
		if err != nil {
			t.Fatal(err)
		}
		r := m.function.Record
		if r.Rows() != model.RecordRows {
			t.Fatalf("the record has %d rows", r.Rows())
		}
		for i, miss := range r.Misses[0] {
			if noise := r.Observed[0][i] - 50 - (r.Points[0][i] - 101325); math.Abs(miss-noise) > 0.003 {
				t.Fatalf("row %d has the miss %g and the noise %g", i, miss, noise)
			}
		}
	}
}

func TestRecordOfASolutionHoldsItsResidual(t *testing.T) {
	degree := 6
	p := Problem{Unknowns: []string{"u"}, Equations: []string{"u'' = -25*sin(5*x)"}, Conditions: []string{"u = sin(5*x) on boundary"}, Domain: []Range{{"x", 0, 1}}}
	m, err := Solve(t.Context(), p, SolveOptions{Options: Options{Parts: 1, Degree: &degree}})
	if err != nil {
		t.Fatal(err)
	}
	r := m.function.Record
	curvature, typical := make([]float64, r.Rows()), 0.0
	m.Hessian(curvature, r.Points[0])
	for _, v := range curvature {
		typical += math.Abs(v) / float64(r.Rows())
	}
	for i, x := range r.Points[0] {
		if want := math.Abs(curvature[i]+25*math.Sin(5*x)) / typical; math.Abs(r.Residuals[i]-want) > 0.01*slices.Max(r.Residuals) {
			t.Fatalf("at %g the residual is %g, want %g", x, r.Residuals[i], want)
		}
	}
	if last := r.History[len(r.History)-1]; last.Coefficients != m.Info().Coefficients || last.Error <= 0 {
		t.Errorf("the history ends with %+v", last)
	}
}
