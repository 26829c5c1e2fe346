package pounet_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet"
)

// tiny is a memory limit under which a few thousand rows are already fitted in passes, from a file.
const tiny = 1_000_000

func TestPassesReachWhatTheRowsSupport(t *testing.T) {
	spike := func(x []float64) float64 {
		return x[0] + x[1] + math.Exp(-2e4*((x[0]-0.3)*(x[0]-0.3)+(x[1]-0.6)*(x[1]-0.6)))
	}
	waves := func(x []float64) float64 { return math.Sin(1500 * x[0]) }
	kink := func(x []float64) float64 { return math.Abs(x[0] - x[1]*x[1]) }
	idle := func(x []float64) float64 { return franke([]float64{x[1], x[3]}) }
	steep := func(x []float64) float64 { return math.Exp(12 * franke(x)) }
	for name, c := range map[string]struct {
		fitted  sample
		truth   target
		options pounet.Options
		limit   float64
	}{
		"smooth":                       {scattered(1, 30000, 2, franke), franke, pounet.Options{}, 1e-11},
		"to a tolerance":               {scattered(1, 30000, 2, franke), franke, pounet.Options{Tolerance: 1e-4}, 1e-4},
		"a spike that a sample misses": {scattered(2, 100000, 2, spike), spike, pounet.Options{Tolerance: 1e-3}, 1e-3},
		"waves finer than a sample":    {scattered(3, 30000, 1, waves), waves, pounet.Options{Tolerance: 1e-6}, 1e-6},
		"a kink":                       {scattered(4, 30000, 2, kink), kink, pounet.Options{}, 1e-12},
		"idle inputs":                  {scattered(5, 30000, 5, idle), idle, pounet.Options{Tolerance: 1e-8}, 1e-8},
		"a grid, between its levels":   {gridded(franke, 170, 170), franke, pounet.Options{Tolerance: 1e-9}, 1e-9},
		"few levels, between them":     {gridded(ripple, 9, 4000), ripple, pounet.Options{}, 1e-3},
		"relative":                     {scattered(6, 30000, 2, steep), steep, pounet.Options{Tolerance: 1e-7, Relative: true}, 1e-5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.options.Memory = tiny
			model := mustFit(t, c.fitted.data(), c.options)
			scattered(99, 50000, len(c.fitted.x[0]), c.truth).requireAccuracy(t, model, c.limit)
			if info := model.Info(); info.Rows != len(c.fitted.y) || info.Status != pounet.Done || model.Outside(c.fitted.points()) > len(c.fitted.y)/1000 {
				t.Errorf("%d rows, %d of them outside, and the status %q", info.Rows, model.Outside(c.fitted.points()), info.Status)
			}
			requireSameAfterReload(t, model, c.fitted.points()[:100])
		})
	}
}

// With P coefficients and n rows, least squares leaves σ·√(P/n) of the noise. A sample of 4000 would leave 7 times that.
func TestNoiseIsAveragedOverEveryRow(t *testing.T) {
	const rows, noise = 200000, 0.05
	model := mustFit(t, scattered(1, rows, 2, franke).noisy(2, constantly(noise)).data(), pounet.Options{Memory: tiny})
	clean := scattered(3, 20000, 2, franke)
	left, info := mat.Norm(mat.NewVecDense(len(clean.y), clean.misses(model)), 2)/math.Sqrt(float64(len(clean.y))), model.Info()
	if limit := 1.5 * noise * math.Sqrt(300.0/rows); left > limit {
		t.Errorf("%.2g of the noise is left, and the limit is %.2g", left, limit)
	}
	if a := info.Accuracy[0]; math.Abs(a.Noise/noise-1) > 0.02 || math.Abs(a.RMSError/noise-1) > 0.02 {
		t.Errorf("the noise is %g, and the model says %+v", noise, a)
	}
	fresh, std, held := clean.noisy(4, constantly(noise)), make([]float64, len(clean.y)), 0.0
	model.Std(std, fresh.points())
	for i, miss := range fresh.misses(model) {
		if miss < 1.96*std[i] {
			held += 1 / float64(len(std))
		}
	}
	if math.Abs(held-0.95) > 0.02 {
		t.Errorf("±1.96 std holds %.3f of new rows", held)
	}
}

func TestPassesSolveTheWeightedLeastSquaresOfAllRows(t *testing.T) {
	s := scattered(1, 20000, 1, ripple).noisy(2, constantly(0.3))
	data := s.data()
	data.Weights = sampleAt(s.x, func(x []float64) float64 { return 1e6 * (0.1 + x[0]*x[0]) }).y
	design, values := mat.NewDense(len(s.y), 4, nil), mat.NewVecDense(len(s.y), nil)
	for i, x := range s.x {
		root := math.Sqrt(data.Weights[i])
		design.SetRow(i, []float64{root, root * x[0], root * x[0] * x[0], root * x[0] * x[0] * x[0]})
		values.SetVec(i, root*s.y[i])
	}
	var c mat.VecDense
	if err := c.SolveVec(design, values); err != nil {
		t.Fatal(err)
	}
	cubic := func(x []float64) float64 { return c.AtVec(0) + x[0]*(c.AtVec(1)+x[0]*(c.AtVec(2)+x[0]*c.AtVec(3))) }
	model := mustFit(t, data, pounet.Options{Memory: tiny, Parts: 1, Degree: new(3)})
	if e := scattered(3, 100, 1, cubic).errorOf(model); e > 1e-8 {
		t.Errorf("the model is %.2g from the regression", e)
	}
}

func TestRepeatedRowsDoNotVouchForTheGapsBetweenThem(t *testing.T) {
	few := scattered(1, 150, 2, franke)
	many := sampleAt(slices.Repeat(few.x, 200), franke)
	for _, s := range []sample{many, many.noisy(2, constantly(1e-6))} {
		scattered(3, 5000, 2, franke).requireAccuracy(t, mustFit(t, s.data(), pounet.Options{Memory: tiny}), 0.1)
	}
}

func TestRepeatsDoNotCrowdNewPointsOutOfASample(t *testing.T) {
	const noise = 0.01
	waves := func(x []float64) float64 { return math.Sin(30 * x[0] * x[1]) }
	s := sampleAt(slices.Repeat(scattered(1, 6000, 2, waves).x, 20), waves).noisy(2, constantly(noise))
	model := mustFit(t, s.data(), pounet.Options{Memory: tiny})
	if e, a := scattered(3, 5000, 2, waves).errorOf(model), model.Info().Accuracy[0]; e > noise || math.Abs(a.Noise/noise-1) > 0.1 {
		t.Errorf("the error is %.2g, and the model says %+v", e, a)
	}
}

func TestAFewBadRowsAreNotSpreadOverTheRest(t *testing.T) {
	s := scattered(1, 60000, 2, ripple)
	s.y[100], s.y[20000], s.y[50000] = -999, -999, -999
	model := mustFit(t, s.data(), pounet.Options{Memory: tiny})
	if e := scattered(2, 5000, 2, ripple).errorOf(model); e > 1e-9 || model.Info().EstimatedError < 0.9 {
		t.Errorf("the error is %.2g at good rows, and the estimate for all is %.2g", e, model.Info().EstimatedError)
	}
}

func TestWhatTheMemoryCannotHoldIsRefused(t *testing.T) {
	narrow := scattered(1, 5000, 2, franke).data()
	wide := pounet.Data{Inputs: narrow.Inputs, Outputs: slices.Repeat(narrow.Outputs, 1000)}
	_, tooWide := pounet.Fit(t.Context(), wide, pounet.Options{Memory: 100e6})
	_, paper := pounet.Fit(t.Context(), narrow, pounet.Options{Memory: tiny, Partition: "rbf"})
	for cause, err := range map[string]error{"at least 194 MB": tooWide, "all 5000 rows": paper} {
		if !errors.Is(err, pounet.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a refusal with %q", err, cause)
		}
	}
}

// threeOutputs has work for every step: one output to divide, one to grow, and one with a kink.
func threeOutputs() pounet.Data {
	s := scattered(1, 16000, 2, franke)
	data := s.data()
	kink := func(x []float64) float64 { return math.Abs(x[0] - 0.4) }
	data.Outputs = append(data.Outputs, pounet.Column{Values: s.noisy(2, constantly(0.01)).y}, pounet.Column{Values: sampleAt(s.x, kink).y})
	return data
}

// rowsOf returns some of the data's rows.
func rowsOf(data pounet.Data, lo, hi int) pounet.Data {
	cut := func(columns []pounet.Column) (some []pounet.Column) {
		for _, c := range columns {
			some = append(some, pounet.Column{Name: c.Name, Values: c.Values[lo:hi]})
		}
		return some
	}
	return pounet.Data{Inputs: cut(data.Inputs), Outputs: cut(data.Outputs)}
}

func TestPassesGiveTheSameBitsOnAnyThreadsAndBatches(t *testing.T) {
	data := threeOutputs()
	want := savedBytes(t, mustFit(t, data, pounet.Options{Memory: tiny, Threads: 1}))
	model, err := pounet.FitBatches(t.Context(), func(yield func(pounet.Data, error) bool) {
		for lo := 0; lo < 16000 && yield(rowsOf(data, lo, min(16000, lo+777)), nil); {
			lo += 777
		}
	}, pounet.Options{Memory: tiny})
	if err != nil || !bytes.Equal(savedBytes(t, model), want) {
		t.Errorf("the models differ, or %v", err)
	}
}

func TestAResumedFitIsAnUnbrokenOne(t *testing.T) {
	data, reports := threeOutputs(), 0
	options := pounet.Options{Memory: tiny, Tolerance: 1e-10, Progress: func(pounet.Progress) { reports++ }}
	want := savedBytes(t, mustFit(t, data, options))

	// Each run is stopped a little later than the last would have been.
	options.Checkpoint, options.Resume = filepath.Join(t.TempDir(), "checkpoint"), true
	for run, allowed := 0, reports/4; ; run++ {
		ctx, cancel := context.WithCancel(t.Context())
		left := allowed
		options.Progress = func(pounet.Progress) {
			if left--; left == 0 {
				cancel()
			}
		}
		model, err := pounet.Fit(ctx, data, options)
		cancel()
		if err != nil {
			t.Fatal(err)
		}
		if info := model.Info(); info.CutShort {
			if allowed += reports / 16; info.Status != pounet.Unfinished || !(info.EstimatedError > 0.01) {
				t.Fatalf("a fit that was stopped says %q, and %g", info.Status, info.EstimatedError)
			}
			continue
		}
		if run < 2 || allowed >= reports || !bytes.Equal(savedBytes(t, model), want) {
			t.Errorf("after %d runs, the last with %d of %d reports, the model is not the unbroken one", run, allowed, reports)
		}
		break
	}

	options.Progress = nil
	other, otherOptions := rowsOf(data, 1, 16000), options
	otherOptions.Seed = 7
	_, otherData := pounet.Fit(t.Context(), other, options)
	_, otherSeed := pounet.Fit(t.Context(), data, otherOptions)
	for cause, err := range map[string]error{"other data": otherData, "Seed=7": otherSeed} {
		if !errors.Is(err, pounet.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a refusal for %s", err, cause)
		}
	}
}

func TestAFitOutOfTimeSaysThatItRestsOnASample(t *testing.T) {
	info := mustFit(t, threeOutputs(), pounet.Options{Memory: tiny, TimeLimit: time.Nanosecond}).Info()
	if info.Status != pounet.OutOfTime || len(info.Notes) != 1 || !(info.EstimatedError > 0.5) {
		t.Errorf("got %q, %q and %g", info.Status, info.Notes, info.EstimatedError)
	}
}

// The trainer gets only a share of the time, so it stops before the limit itself.
func TestAFitThatHurriedKeepsItsCheckpoint(t *testing.T) {
	options := pounet.Options{Partition: "rbf", Epochs: 1e7, TimeLimit: time.Second, Checkpoint: filepath.Join(t.TempDir(), "c")}
	info := mustFit(t, scattered(1, 100, 1, ripple).data(), options).Info()
	if _, err := os.Stat(options.Checkpoint); err != nil || !info.CutShort {
		t.Errorf("the status is %q, cut short is %v, and the checkpoint: %v", info.Status, info.CutShort, err)
	}
}

func TestFilesThatCannotBeWrittenEndAFit(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	_, err := pounet.Fit(t.Context(), threeOutputs(), pounet.Options{Memory: tiny, Checkpoint: filepath.Join(absent, "c"), CheckpointEvery: time.Nanosecond})
	if !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), "checkpoint") {
		t.Errorf("got %v", err)
	}
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, absent)
	}
	if _, err = pounet.Fit(t.Context(), threeOutputs(), pounet.Options{Memory: tiny}); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}
