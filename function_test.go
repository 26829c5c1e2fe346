package pounet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pounet/pounet"
)

// inUnitBox returns a function that counts its points, and fails if one is outside.
func inUnitBox(f target, inputs int, calls *int) pounet.Function {
	return pounet.Function{Inputs: slices.Repeat([]pounet.Interval{{High: 1}}, inputs), Eval: func(dst, x []float64) error {
		if *calls += len(dst); slices.Min(x) < 0 || slices.Max(x) > 1 {
			return errors.New("a point is outside the box")
		}
		for i := range dst {
			dst[i] = f(x[i*inputs:][:inputs])
		}
		return nil
	}}
}

func mustFitFunction(t *testing.T, f pounet.Function, options pounet.Options) *pounet.Model {
	t.Helper()
	model, err := pounet.FitFunction(context.Background(), f, options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func narrowPeak(x []float64) float64 {
	return math.Sin(2*x[0]+4*x[1]) + math.Exp(-4000*((x[0]-0.655)*(x[0]-0.655)+(x[1]-0.39)*(x[1]-0.39)))
}

func TestFunctionsMeetTheirTolerance(t *testing.T) {
	for name, c := range map[string]struct {
		f              target
		inputs, points int
		tolerance      float64
	}{
		"kinks":       {func(x []float64) float64 { return math.Abs(math.Sin(10*x[0] + 1)) }, 1, 1000, 1e-10},
		"root":        {func(x []float64) float64 { return math.Sqrt(x[0]) }, 1, 10000, 1e-7},
		"curved kink": {func(x []float64) float64 { return math.Abs(x[0]*x[0]+x[1]*x[1]-0.5) + math.Sin(x[0]) }, 2, 2000, 1e-10},
		"four inputs": {func(x []float64) float64 { return math.Sin(x[0]+x[1]) * math.Exp(x[2]*x[3]) }, 4, 5000, 1e-6},
		// The peak's Chebyshev coefficients fall as exp(-n²/4000), so a grid needs about 280² points.
		"narrow peak": {narrowPeak, 2, 280 * 280 / 2, 1e-10},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			model := mustFitFunction(t, inUnitBox(c.f, c.inputs, &calls), pounet.Options{Tolerance: c.tolerance})
			unseen, info := scattered(2, 20000, c.inputs, c.f), model.Info()
			if got := unseen.errorOf(model); got > 1.5*c.tolerance || info.Status != pounet.Done || calls > c.points || info.Rows != calls {
				t.Errorf("%s, with an error of %g from %d points, of which it counts %d", info.Status, got, calls, info.Rows)
			}
			if outside := model.Outside(unseen.points()); outside > 0 {
				t.Errorf("%d points of the box are outside the data", outside)
			}
		})
	}
}

func TestAFunctionOfDecadesHasTwoOutputsAndTheSameBitsOnAnyThreads(t *testing.T) {
	f := pounet.Function{Inputs: []pounet.Interval{{Name: "p", Low: 1e-3, High: 1e6}}, Outputs: []string{"a", "b"}, Eval: func(dst, x []float64) error {
		for i, p := range x {
			dst[2*i], dst[2*i+1] = p*p/(1+p), 1/math.Sqrt(p+3)
		}
		return nil
	}}
	model := mustFitFunction(t, f, pounet.Options{Tolerance: 1e-8, Relative: true, Threads: 1})
	got, want := make([]float64, 2), make([]float64, 2)
	for p := 1e-3; p < 1e6; p *= 1.7 {
		model.Eval(got, []float64{p})
		if _ = f.Eval(want, []float64{p}); math.Abs(got[0]/want[0]-1) > 1e-7 || math.Abs(got[1]/want[1]-1) > 1e-7 {
			t.Errorf("at %g, got %v, want %v", p, got, want)
		}
	}
	if !bytes.Equal(savedBytes(t, model), savedBytes(t, mustFitFunction(t, f, pounet.Options{Tolerance: 1e-8, Relative: true, Threads: 3}))) {
		t.Error("the model depends on the number of threads")
	}
}

func TestAFunctionThatCannotBeMetStops(t *testing.T) {
	rounded := func(x []float64) float64 { return math.Round(1e5*ripple(x)) / 1e5 }
	for _, c := range []struct {
		f           target
		limit, most int
	}{{rounded, 0, 10000}, {franke, 300, 300}, {franke, 1, 1}} {
		calls := 0
		f := inUnitBox(c.f, 2, &calls)
		f.MaxPoints = c.limit
		if info := mustFitFunction(t, f, pounet.Options{Tolerance: 1e-12}).Info(); info.Status != pounet.ToleranceMissed || calls > c.most {
			t.Errorf("%s after %d points, want a miss within %d", info.Status, calls, c.most)
		}
	}
}

func TestBadFunctionsAreRefused(t *testing.T) {
	failure := errors.New("the licence has run out")
	with := func(change func(*pounet.Function)) pounet.Function {
		f := inUnitBox(ripple, 1, new(int))
		change(&f)
		return f
	}
	for want, f := range map[string]pounet.Function{
		"y = -Inf at [0]":    inUnitBox(func(x []float64) float64 { return math.Log(x[0]) }, 1, new(int)),
		"at least one input": with(func(f *pounet.Function) { f.Inputs = nil }),
		"from 2 to 1":        with(func(f *pounet.Function) { f.Inputs[0].Low = 2 }),
		"no Eval":            with(func(f *pounet.Function) { f.Eval = nil }),
		failure.Error():      with(func(f *pounet.Function) { f.Eval = func(_, _ []float64) error { return failure } }),
	} {
		_, err := pounet.FitFunction(context.Background(), f, pounet.Options{})
		if !errors.Is(err, pounet.ErrInput) && !errors.Is(err, failure) || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestSuggestedPointsBeatRandomOnes(t *testing.T) {
	const first, rounds, each = 200, 4, 100
	f := func(x []float64) float64 { return x[0] + 1/(1+300*((x[0]-0.7)*(x[0]-0.7)+(x[1]-0.3)*(x[1]-0.3))) }
	seen, unseen := scattered(1, first, 2, f), scattered(2, 5000, 2, f)
	for range rounds {
		next, err := mustFit(t, seen.data(), pounet.Options{}).Suggest(seen.points(), each)
		if err != nil || len(next) != 2*each || slices.Min(next) < 0 || slices.Max(next) > 1 {
			t.Fatalf("got %v (%v)", next, err)
		}
		seen = sampleAt(slices.AppendSeq(seen.x, slices.Chunk(next, 2)), f)
	}
	// Suggestions stay inside the data, so they can do nothing for a point beyond it.
	led, blind := mustFit(t, seen.data(), pounet.Options{}), mustFit(t, scattered(1, first+rounds*each, 2, f).data(), pounet.Options{})
	unseen = sampleAt(slices.DeleteFunc(unseen.x, func(x []float64) bool { return led.Outside(x)+blind.Outside(x) > 0 }), f)
	got, random := unseen.errorOf(led), unseen.errorOf(blind)
	if t.Logf("the error is %.2g, and %.2g from random points", got, random); got > random/2 {
		t.Fail()
	}
}

func ExampleFitFunction() {
	model, err := pounet.FitFunction(context.Background(), pounet.Function{
		Inputs: []pounet.Interval{{Name: "x", Low: 0, High: 2}},
		Eval: func(dst, x []float64) error {
			for i, v := range x {
				dst[i] = math.Abs(math.Sin(3 * v))
			}
			return nil
		},
	}, pounet.Options{Tolerance: 1e-10})
	if err != nil {
		panic(err)
	}
	value := make([]float64, 1)
	model.Eval(value, []float64{1.0471}) // just short of the kink at π/3
	fmt.Printf("%.8f for %.8f\n", value[0], math.Sin(3*1.0471))
	// Output: 0.00029265 for 0.00029265
}
