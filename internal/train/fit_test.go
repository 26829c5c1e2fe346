package train

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/checkpoint"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/testtool"
)

// fit also returns the number of epochs that were run.
func fit(t *testing.T, s Samples, set Settings) (f Fitted, epochs int) {
	t.Helper()
	f, err := Fit(Run{Context: t.Context(), Report: func(p Progress) { epochs = max(epochs, p.Done) }}, s, set)
	if err == nil {
		err = f.Root.Check(s.X.Cols, s.Y.Cols)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f, epochs
}

// reported returns the RMS of the measured misses, and their number.
func reported(f Fitted) (rms float64, count int) {
	for _, miss := range f.Misses.Data {
		if !math.IsNaN(miss) {
			rms, count = rms+miss*miss, count+1
		}
	}
	return math.Sqrt(rms / float64(count)), count
}

func TestDefaultsLearnAndReportTheirErrorHonestly(t *testing.T) {
	s, unseen := scatter(1, 600, 1, ripple, crease), scatter(2, 2000, 1, ripple, crease)
	for _, c := range []struct {
		set   Settings
		limit float64
	}{
		{Settings{}, 5e-3},
		{Settings{Partition: ResNet, Parts: 4, Epochs: 300}, 2e-2},
		{Settings{Optimizer: TwoPhase, Parts: 8}, 1e-2},
		{Settings{Optimizer: Adam, Epochs: 500}, 0.1},
		{Settings{Model: MLP, Epochs: 500}, 0.05},
		{Settings{Model: ResNet, Epochs: 500}, 0.1},
	} {
		f, _ := fit(t, s, c.set)
		claimed, count := reported(f)
		actual := math.Sqrt(sumOfSquares(f.Root, unseen) / float64(len(unseen.Y.Data)))
		if !(actual < c.limit && claimed > actual/4 && claimed < 4*actual) || count != 120 {
			t.Errorf("%s: error %g, reported as %g from %d misses", f.Method, actual, claimed, count)
		}
	}
}

func TestResumedTrainingEndsAsUnbrokenTraining(t *testing.T) {
	all := methods(12)
	all["two phases"] = Settings{Optimizer: TwoPhase, Parts: 3, FirstEpochs: 40, Epochs: 40, Stagnation: 1}
	all["to a tolerance"] = Settings{Model: MLP, Width: 8, Depth: 2, Rate: 0.02, Tolerance: 0.5}
	for inputs := 1; inputs <= 2; inputs++ {
		s := scatter(1, 100, inputs, ripple)
		for name, set := range all {
			t.Run(name, func(t *testing.T) {
				testtool.RequireResumable(t, 6, func(ctx context.Context, book *checkpoint.Book, tick func()) any {
					f, _ := Fit(Run{Context: ctx, Book: book, Report: func(p Progress) {
						if p.Total > 0 {
							tick()
						}
					}}, s, set)
					return f.Root
				})
			})
		}
	}
}

func TestRepeatsDoNotHideAnOverfit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	noise := scatter(3, 100, 2, func([]float64) float64 { return rng.NormFloat64() })
	thrice := make([]int, 300)
	for i := range thrice {
		thrice[i] = i % 100
	}
	f, _ := fit(t, noise.Pick(thrice), Settings{Parts: 12, Degree: new(3), Epochs: 5})
	if claimed, _ := reported(f); claimed < 0.5 {
		t.Errorf("noise of size 1 is said to be predicted to %g", claimed)
	}
}

// between returns random points on the segments that join the rows of x.
func between(x linalg.Matrix) linalg.Matrix {
	rng, points := rand.New(rand.NewPCG(6, 6)), linalg.New(500, x.Cols)
	for i := range points.Rows {
		a, b, share := rng.IntN(x.Rows), rng.IntN(x.Rows), rng.Float64()
		for j := range x.Cols {
			points.Set(i, j, x.At(a, j)+share*(x.At(b, j)-x.At(a, j)))
		}
	}
	return points
}

func TestDegenerateSamplesGiveTameModels(t *testing.T) {
	zero := func([]float64) float64 { return 0 }
	constantInput, twinInputs := scatter(4, 40, 2, ripple), scatter(5, 40, 2, ripple)
	clear(constantInput.X.Col(1))
	copy(twinInputs.X.Col(1), twinInputs.X.Col(0))
	onePoint := Samples{X: linalg.New(4, 2), Y: linalg.View(4, 1, []float64{-1, 1, 1, -1})}
	all := methods(30)
	all["large rbf"] = Settings{Parts: 8, Degree: new(4), Epochs: 3}
	all["large resnet"] = Settings{Partition: ResNet, Parts: 8, Degree: new(4), Epochs: 3}
	for name, c := range map[string]struct {
		s     Samples
		bound float64
	}{
		"one row":         {scatter(7, 1, 2, zero), 0},
		"constant target": {scatter(8, 30, 2, zero), 0},
		"one point":       {onePoint, 1e-6},
		"two rows":        {scatter(9, 2, 2, crease), 6},
		"few rows":        {scatter(10, 14, 2, ripple), 6},
		"constant input":  {constantInput, 6},
		"twin inputs":     {twinInputs, 6},
	} {
		for method, set := range all {
			f, _ := fit(t, c.s, set)
			y := f.Root.Values(nil, between(c.s.X), 1).Data
			if largest := floats.Norm(y, math.Inf(1)); floats.HasNaN(y) || largest > c.bound {
				t.Errorf("%s by %s reaches %g", name, method, largest)
			}
		}
	}
}

func TestOnePartIsWeightedRegression(t *testing.T) {
	s := Samples{
		X:       linalg.View(6, 1, []float64{-1, -1, 0, 0, 1, 1}),
		Y:       linalg.View(6, 1, []float64{0, 4, 0, 4, 0, 4}),
		Weights: []float64{1.5, 0.5, 1.5, 0.5, 1.5, 0.5},
	}
	f, _ := fit(t, s, Settings{Parts: 1, Degree: new(1)})
	if y := f.Root.Values(nil, s.X, 1).Data; !floats.EqualApprox(y, []float64{1, 1, 1, 1, 1, 1}, 1e-14) {
		t.Errorf("the fit is %v, and the weighted mean is 1", y)
	}
}

func TestToleranceEndsTraining(t *testing.T) {
	f, epochs := fit(t, scatter(11, 400, 1, ripple), Settings{Model: MLP, Epochs: 5000, Tolerance: 0.1})
	if claimed, _ := reported(f); epochs > 1000 || claimed > 0.1 {
		t.Errorf("error %g after %d epochs", claimed, epochs)
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	s := scatter(12, 300, 1, ripple)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f, err := Fit(Run{Context: ctx, Report: func(Progress) { cancel() }}, s, Settings{Optimizer: TwoPhase, Epochs: 1e9})
	if err != nil {
		t.Fatal(err)
	}
	if miss := worstError(nil, f.Root, s); !(miss < 0.01) {
		t.Errorf("error %g", miss)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	s := scatter(13, 1000, 30, ripple)
	for want, set := range map[string]Settings{
		`unknown model "gp"`:       {Model: "gp"},
		`unknown activation "elu"`: {Activation: "elu"},
		"parts must be":            {Parts: -1},
		"rate must be":             {Rate: math.NaN()},
		"ridge decay must be":      {RidgeDecay: 2},
		"no partition":             {Model: MLP, Degree: new(0)},
		"optimizer is adam":        {Model: ResNet, Optimizer: LSGD},
		"rbf partition has none":   {Partition: RBF, Depth: 3},
		"needs an rbf":             {Partition: ResNet, RBFWidth: 1},
		"need the optimizer lsgd":  {Optimizer: Adam, Ridge: new(1.0)},
		"optimizer two-phase":      {Optimizer: LSGD, FirstRate: 1},
		"GiB":                      {Degree: new(200)},
		"memory":                   {Parts: 1e9},
		"limit":                    {Model: MLP, Width: 1e9},
	} {
		if _, err := Fit(Run{}, s, set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", set, err, want)
		}
	}
	s.Slopes = []linalg.Matrix{s.X}
	if err := (Settings{}).Validate(s); err == nil || !strings.Contains(err.Error(), "derivatives") {
		t.Errorf("known derivatives: got %v", err)
	}
}
