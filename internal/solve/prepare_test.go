package solve

import (
	"math"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
)

func prepared(t *testing.T, text string, tolerance float64) *solver {
	t.Helper()
	s := &solver{Settings: solution.Settings{Tolerance: tolerance, Memory: 1 << 30}, run: newRun(t.Context(), 1)}
	if err := s.prepare(compile(t, text, problem.Options{}), nil); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWedgesAreKnownBeforeAnySolve(t *testing.T) {
	const poisson, elastic = "lap(u) = -1", "sxx_x + sxy_y = 0; sxy_x + syy_y = -1"
	const stresses = unitSquare + "; [define]; sxx = '3*u_x + v_y'; syy = 'u_x + 3*v_y'; sxy = 'u_y + v_x'"
	inclusion := func(k string) string {
		return file("u", "div(if(inside(core), "+k+", 1)*grad(u)) = -1", grounded, unitSquare+"; [shapes]; core = 'rect([0.5, 0.5], [1, 1])'")
	}
	for _, c := range []struct {
		name, text string
		// There are count wedges, all with one exponent, and one has the point.
		count  int
		lambda float64
		point  []float64
	}{
		{"an L", file("u", poisson, grounded, "shape = 'box - rect([0.5, 0.5], [1, 1])'; "+unitSquare), 1, 2.0 / 3, []float64{0.5, 0.5}},
		{"a step", file("u", poisson, grounded, "shape = 'box - rect([0.5, 0, 0.5], [1, 1, 1])'; "+unitCube), 1, 2.0 / 3, []float64{0.5, 0.3, 0.5}},
		{"a change of condition", file("u", poisson, "u = 0 at y = 0 where x < 0.3; u_n = 0 elsewhere", unitSquare), 1, 0.5, []float64{0.3, 0}},
		{"a conductor's corner", inclusion("1e6"), 1, 2.0 / 3, []float64{0.5, 0.5}},
		{"a weak contrast", inclusion("2"), 0, 0, nil},
		{"a hole", file("u", poisson, grounded, "shape = 'box - ball([0.5, 0.5], 0.2)'; "+unitSquare), 0, 0, nil},
		{"a clamped side", file("u; v", elastic, "u = 0 at x = 0; v = 0 at x = 0; sxx = 0 at x = 1; sxy = 0 on boundary where x > 0; syy = 0 on boundary where 0 < x < 1", stresses), 2, 0.7, []float64{0, 1}},
		{"planes of symmetry", file("u; v", elastic, "u = 0 at x = 0; v = 0 at y = 0; sxx = 0 at x = 1; syy = 0 at y = 1; sxy = 0 on boundary", stresses), 0, 0, nil},
	} {
		wedges := prepared(t, c.text, 1e-3).Wedges
		isOff := func(w galerkin.Wedge) bool { return math.Abs(w.Lambda-c.lambda) > 1e-3 }
		has := func(w galerkin.Wedge) bool { return w.Meets(geom.Box{Low: c.point, High: c.point}) }
		if len(wedges) != c.count || slices.ContainsFunc(wedges, isOff) || c.count > 0 && !slices.ContainsFunc(wedges, has) {
			t.Errorf("%s has the wedges %v", c.name, wedges)
		}
	}
}

// The equation is Laplace's in x and y/100, and in those the tips must be about square.
func TestAFirstMeshIsGradedAsDeepAsTheToleranceAsks(t *testing.T) {
	text := file("u", "u_xx + 1e4*u_yy = -1", grounded, "shape = 'box - rect([0.9, 50], [1, 100])'; domain = {x = [0, 1], y = [0, 100]}")
	corner, last := geom.Box{Low: []float64{0.9, 50}, High: []float64{0.9, 50}}, math.Inf(1)
	for _, tolerance := range []float64{1e-6, 1e-9, 1e-12} {
		s, widest := prepared(t, text, tolerance), 0.0
		for i, e := range s.Mesh.Elements {
			if aspect := e.Box.Width(1) / 100 / e.Box.Width(0); e.Box.Meets(corner) {
				if widest = max(widest, e.Box.Width(0)); aspect < 0.4 || aspect > 2.5 || s.pieces[i].Degree >= s.limits.First {
					t.Errorf("at %g, a tip is %v, with degree %d", tolerance, e.Box, s.pieces[i].Degree)
				}
			}
		}
		if !(widest < min(last/3, 0.1)) {
			t.Errorf("at %g, a tip is %g wide, after %g", tolerance, widest, last)
		}
		last = widest
	}
}
