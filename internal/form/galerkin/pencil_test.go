package galerkin

import (
	"testing"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/linalg"
)

func TestResidualsAtSeveralInstantsAreThoseOfEach(t *testing.T) {
	const span = "; t = [0, 1]"
	const flow = "u_t + u*u_x + v*u_y + p_x = lap(u); v_t + u*v_x + v*v_y + p_y = lap(v); u_x + v_y = 0"
	const walls = "u = 0 at t = 0; v = 0 at t = 0; u = t*y on boundary; v = 0 on boundary; "
	const affine = 3 // of these, which come first
	for k, text := range []string{
		file("u", "(1 + x)*u_t = lap(u) + sin(x + 3*t)", "u = 0 at t = 0; u_n = y - u on boundary", holed+span),
		file("u", "u_t + y*u_x = lap(u) + 1", "u = 0 at t = 0; u = t*x on boundary", unitSquare+span),
		file("u; v", "u_tt + u_t = lap(u) + v; v_tt = lap(v) - t", "u = 0 at t = 0; v = 0 at t = 0; u_t = 0 at t = 0; v_t = 0 at t = 0; u = t on boundary; v_n = 1 on boundary", slanted+span),
		file("u", "u_t + u*u_x = div((1 + u^2)*grad(u)) + t*y", "u = 0 at t = 0; u_n = t - u^3 on boundary", holed+span),
		file("u", "u_t + lap(lap(u)) = u^3", "u = 0 at t = 0; u = t on boundary; u_n = 0 on boundary", unitSquare+span),
		file("u; v; p", flow, walls+"p = t at x = 0, y = 0", unitSquare+span),
	} {
		s, times := uneven(t, mustForm(t, text), 4, 3), []float64{0.2, 0.7}
		var jets []linalg.Matrix
		for rate := range uint64(1 + s.Time.Order()) {
			jets = append(jets, linalg.View(s.Size, len(times), noise(s.Size*len(times), rate)))
		}
		at := func(j int) *System {
			return s.At(times[j:j+1], cloud.Map(jets, func(all linalg.Matrix) linalg.Matrix { return all.Columns(j, j+1) }))
		}
		p, got, want := s.Pencil(), linalg.New(s.Size, len(times)), make([]float64, s.Size)
		if p.Linearise(at(0), jets[0].Col(0)); p.isAffine() != (k < affine) {
			t.Fatalf("%s: affine is %v", text, p.isAffine())
		}
		p.Residuals(got, times, jets)
		for j := range times {
			if at(j).Residual(want, jets[0].Col(j)); !(relativeError(got.Col(j), want) < 1e-9) {
				t.Errorf("%s: off by %.1e at time %g", text, relativeError(got.Col(j), want), times[j])
			}
		}
	}
}
