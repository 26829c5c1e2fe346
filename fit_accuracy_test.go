package pounet_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/pounet/pounet"
)

func TestFitOfCleanFunctions(t *testing.T) {
	for name, c := range map[string]struct {
		f            target
		rows, inputs int
		limit        float64
	}{
		"triangle wave":    {func(x []float64) float64 { return triangle(16 * x[0]) }, 2000, 1, 1e-13},
		"quadratic wave":   {func(x []float64) float64 { return math.Pow(triangle(32*x[0]), 2) }, 2000, 1, 1e-13},
		"chirp":            {func(x []float64) float64 { return math.Exp(triangle(5 * x[0] * x[0])) }, 2000, 1, 1e-11},
		"touching":         {func(x []float64) float64 { return math.Pow(max(0, math.Sin(12*x[0])), 2) }, 2000, 1, 1e-12},
		"quickening":       {func(x []float64) float64 { return math.Sin(1 / (x[0] + 0.03)) }, 3000, 1, 1e-6},
		"Franke":           {franke, 6000, 2, 1e-8},
		"idle inputs":      {func(x []float64) float64 { return math.Sin(3*x[4]*x[11]) + x[7]*x[7] }, 2000, 20, 1e-11},
		"many idle inputs": {func(x []float64) float64 { return math.Sin(3*x[0]*x[70]) + x[2] }, 1000, 100, 1e-9},
		"weak input":       {func(x []float64) float64 { return math.Sin(3*x[0]*x[1]) + 1e-7*x[3] }, 2000, 5, 1e-10},
		"curved kink":      {func(x []float64) float64 { return math.Abs(x[1]-0.5-0.25*math.Sin(6*x[0])) * math.Exp(x[0]) }, 4000, 2, 1e-12},
		"convex creases": {func(x []float64) float64 {
			return max(x[0]+x[1], 2*x[2]-x[3]+0.4, x[4]-x[0]+1, 1.5-x[1]-x[2])
		}, 4000, 5, 1e-13},
		"non-convex creases": {func(x []float64) float64 {
			return math.Abs(x[0]-0.3) + math.Abs(x[1]-x[0]) - math.Abs(x[2]-0.6)
		}, 5000, 3, 1e-13},
		"front":        {func(x []float64) float64 { return math.Tanh(40 * (x[1] - 0.3 - 0.4*x[0]*x[0])) }, 4000, 2, 1e-7},
		"front of erf": {func(x []float64) float64 { return math.Erf(40 * (x[1] - 0.3 - 0.4*x[0]*x[0])) }, 4000, 2, 3e-6},
	} {
		t.Run(name, func(t *testing.T) {
			model := mustFit(t, scattered(1, c.rows, c.inputs, c.f).data(), pounet.Options{})
			scattered(2, 2000, c.inputs, c.f).requireAccuracy(t, model, c.limit)
		})
	}
}

func TestFitOfAProductOfPowers(t *testing.T) {
	f := func(x []float64) float64 { return math.Pow(x[0], 1.7) * math.Sqrt(x[1]) / (x[2] * math.Cbrt(x[3])) }
	spread := func(seed uint64) sample {
		return sampleAt(scattered(seed, 600, 4, constantly(0)).moved(func(x []float64) []float64 {
			return []float64{1 + 4*x[0], 0.1 + x[1], 100 + 500*x[2], 2 + 9*x[3]}
		}).x, f)
	}
	spread(2).requireAccuracy(t, mustFit(t, spread(1).data(), pounet.Options{}), 1e-9)
}

func TestFitOnThinSets(t *testing.T) {
	curl := func(u []float64) []float64 {
		x := make([]float64, 30)
		for j := range x {
			x[j] = math.Sin(float64(j) + 1.3*math.Cos(float64(7*j))*u[0] + math.Sin(float64(j*j))*u[len(u)-1])
		}
		return x
	}
	for dim := 1; dim <= 2; dim++ {
		model := mustFit(t, scattered(1, 800, dim, ripple).moved(curl).data(), pounet.Options{})
		scattered(2, 2000, dim, ripple).moved(curl).requireAccuracy(t, model, 1e-7)
	}
}

func TestFitKeepsAJumpSharp(t *testing.T) {
	disc := func(x []float64) float64 {
		if math.Hypot(x[0]-0.5, x[1]-0.45) < 0.3 {
			return math.Sin(3*x[0] + x[1])
		}
		return 2 + math.Exp(x[0]*x[1])
	}
	for noise, limit := range map[float64]float64{0: 1e-11, 0.01: 0.004} {
		model := mustFit(t, scattered(1, 5000, 2, disc).noisy(1, constantly(noise)).data(), pounet.Options{})
		unseen := scattered(2, 20000, 2, disc)
		if most := slices.Sorted(slices.Values(unseen.misses(model)))[19000]; most > limit {
			t.Errorf("with noise %g, 95%% of the errors are under %.2g, want %g", noise, most, limit)
		}
		// The few points on the wrong side are the whole RMS error, and must be owned up to.
		unseen.requireAccuracy(t, model, 0.1)
	}
}

func TestNoiseIsRecognisedAndCovered(t *testing.T) {
	for name, noise := range map[string]target{"even": constantly(0.05), "uneven": func(x []float64) float64 { return 0.01 + 0.1*x[0] }} {
		model := mustFit(t, scattered(1, 1200, 2, franke).noisy(1, noise).data(), pounet.Options{})
		clean := scattered(2, 4000, 2, franke)
		if got := clean.errorOf(model); got > 0.07 {
			t.Errorf("%s: the error from the clean function is %.3g, beside noise of 0.18 or more", name, got)
		}
		if found := model.Info().Accuracy[0].Noise; found < 0.045 || found > 0.075 {
			t.Errorf("%s: the noise found is %.3g", name, found)
		}
		unseen, std, covered := clean.noisy(2, noise), make([]float64, 4000), 0
		model.Std(std, unseen.points())
		for i, miss := range unseen.misses(model) {
			if miss <= 1.96*std[i] {
				covered++
			}
		}
		if share := float64(covered) / 4000; share < 0.9 || share > 0.98 {
			t.Errorf("%s: the 95%% intervals cover %.3g", name, share)
		}
		if ratio := model.Info().EstimatedError / unseen.errorOf(model); ratio < 0.9 || ratio > 1.1 {
			t.Errorf("%s: the estimate is %.3g times the error", name, ratio)
		}
	}
}

func TestPureNoiseIsNotClaimedToBeExplained(t *testing.T) {
	model := mustFit(t, scattered(1, 300, 3, constantly(0)).noisy(1, constantly(1)).data(), pounet.Options{})
	if claim := model.Info().EstimatedError; claim < 0.95 {
		t.Errorf("the estimated error is %.3g", claim)
	}
	if swing := slices.Max(scattered(2, 500, 3, constantly(0)).misses(model)); swing > 0.7 {
		t.Errorf("the model strays %.3g from the mean", swing)
	}
}

func TestGridsAreRightBetweenTheirLevels(t *testing.T) {
	for name, c := range map[string]struct {
		f      target
		levels []int
		limit  float64
	}{
		// The polynomial through these 11 levels is out by seven standard deviations.
		"Runge":  {func(x []float64) float64 { return math.Cos(2*x[1]) / (1 + 25*(2*x[0]-1)*(2*x[0]-1)) }, []int{11, 20}, 0.05},
		"kink":   {func(x []float64) float64 { return math.Abs(x[0]-0.43) + x[1]*x[1] }, []int{9, 20}, 0.05},
		"smooth": {ripple, []int{9, 20}, 1e-3},
		"fine":   {franke, []int{36, 36}, 2e-4},
	} {
		t.Run(name, func(t *testing.T) {
			scattered(2, 2000, 2, c.f).requireAccuracy(t, mustFit(t, gridded(c.f, c.levels...).data(), pounet.Options{}), c.limit)
		})
	}
}

// A bicubic spline through the same grid reaches 4.8e-6.
func TestAFineGridBeatsACubicSpline(t *testing.T) {
	scattered(2, 4000, 2, franke).requireAccuracy(t, mustFit(t, gridded(franke, 50, 50).data(), pounet.Options{}), 2.4e-6)
}

// With N parts of degree m in d dimensions, the error falls as N^(-(m+1)/d).
func TestErrorFallsAtThePapersRate(t *testing.T) {
	for _, c := range []struct{ dim, inputs, degree, parts int }{{1, 1, 1, 8}, {1, 1, 3, 4}, {1, 5, 2, 8}, {2, 2, 1, 16}, {2, 2, 3, 16}} {
		embed := func(u []float64) []float64 {
			x := slices.Clone(u)
			for j := c.dim; j < c.inputs; j++ {
				x = append(x, float64(j)*u[0])
			}
			return x
		}
		seen, unseen := scattered(1, 20000, c.dim, ripple).moved(embed), scattered(2, 2000, c.dim, ripple).moved(embed)
		errorWith := func(parts int) float64 {
			model := mustFit(t, seen.data(), pounet.Options{Parts: parts, Degree: &c.degree})
			if got := model.Info().Parts; got != parts {
				t.Errorf("%+v: asked for %d parts, and got %d", c, parts, got)
			}
			return unseen.errorOf(model)
		}
		rate, want := math.Log(errorWith(c.parts)/errorWith(4*c.parts))/math.Log(4), float64(c.degree+1)/float64(c.dim)
		if rate < 0.8*want || rate > 1.3*want {
			t.Errorf("%+v: the rate is %.2f, want %.2f", c, rate, want)
		}
	}
}

// With the degree free, each further digit costs no more coefficients than the last.
func TestErrorFallsExponentially(t *testing.T) {
	f := func(x []float64) float64 { return 1 / (1.3 - x[0]) }
	seen, unseen := scattered(1, 1000, 1, f), scattered(2, 1000, 1, f)
	// The pole limits the gain of each degree to the size of its Bernstein ellipse.
	perDegree := math.Log(1.6 + math.Sqrt(1.6*1.6-1))
	for _, tolerance := range []float64{1e-3, 1e-6, 1e-9, 1e-12} {
		model := mustFit(t, seen.data(), pounet.Options{Tolerance: tolerance})
		unseen.requireAccuracy(t, model, tolerance)
		if got, need := model.Info().Coefficients, 1-math.Log(tolerance)/perDegree; float64(got) > 1.3*need+2 {
			t.Errorf("%g takes %d coefficients, and needs %.0f", tolerance, got, need)
		}
	}
}

func TestPartsMeetWithNoSeam(t *testing.T) {
	// A loose fit leaves its parts far apart, where a seam would show most.
	model := mustFit(t, scattered(1, 3000, 2, franke).data(), pounet.Options{Parts: 12, Degree: new(2)})
	largestSteps := func(count int) (value, slope float64) {
		var line []float64
		for i := range count {
			line = append(line, float64(i)/float64(count), 0.1+0.8*float64(i)/float64(count))
		}
		values, slopes := make([]float64, count), make([]float64, 2*count)
		model.Eval(values, line)
		model.Gradient(slopes, line)
		for i := 1; i < count; i++ {
			value, slope = max(value, math.Abs(values[i]-values[i-1])), max(slope, math.Abs(slopes[2*i]-slopes[2*i-2]))
		}
		return value, slope
	}
	// A step across a seam would not shrink with the spacing.
	coarseValue, coarseSlope := largestSteps(5000)
	if value, slope := largestSteps(50000); value > coarseValue/8 || slope > coarseSlope/8 {
		t.Errorf("at a tenth of the spacing, steps in value go from %.2g to %.2g, and in slope from %.2g to %.2g", coarseValue, value, coarseSlope, slope)
	}
}

func TestASmoothPeakIsNotTakenForPieces(t *testing.T) {
	peak := func(x []float64) float64 { return 1 / (1 + 400*(x[0]-0.5)*(x[0]-0.5)) }
	for seed := range uint64(10) {
		model := mustFit(t, scattered(seed, 500, 1, peak).data(), pounet.Options{})
		if content := savedBytes(t, model); bytes.Contains(content, []byte(`"sharp"`)) {
			t.Errorf("with seed %d the model has a sharp seam", seed)
		}
	}
}

func TestModelsAreTameOutsideTheData(t *testing.T) {
	for name, seen := range map[string]sample{
		"clean": scattered(1, 1500, 2, franke),
		"noisy": scattered(1, 300, 2, franke).noisy(1, constantly(0.05)),
	} {
		model := mustFit(t, seen.data(), pounet.Options{})
		points := []float64{0.5, 0.5, 1.2, 0.5, -3, 4, 1e9, -1e300}
		values, std := make([]float64, 4), make([]float64, 4)
		model.Eval(values, points)
		model.Std(std, points)
		if !(slices.Min(values) > -10 && slices.Max(values) < 10) {
			t.Errorf("%s: values of 0 to 1.2 are continued as %v", name, values)
		}
		if !(std[1] > 2*std[0] && std[2] > std[1]) {
			t.Errorf("%s: the standard deviations %v do not grow outside", name, std)
		}
		ranges := model.Info().Ranges
		within := scattered(2, 1000, 2, franke).moved(func(x []float64) []float64 {
			return []float64{ranges[0][0] + x[0]*(ranges[0][1]-ranges[0][0]), ranges[1][0] + x[1]*(ranges[1][1]-ranges[1][0])}
		})
		if far, like := model.Outside(points), model.Outside(within.points()); far != 3 || like > 25 {
			t.Errorf("%s: outside are %d of 3 far points, and %d of 1000 like the data", name, far, like)
		}
	}
}
