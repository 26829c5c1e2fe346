package pounet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pounet/pounet"
)

func savedBytes(t *testing.T, model *pounet.Model) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.pou")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func loadBytes(t *testing.T, content []byte) (*pounet.Model, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.pou")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return pounet.Load(path)
}

// allResults returns the values, standard deviations, gradients and Hessians of one output.
func allResults(model *pounet.Model, x []float64) []float64 {
	inputs := len(model.Info().Inputs)
	values, std, gradients, hessians := make([]float64, len(x)/inputs), make([]float64, len(x)/inputs), make([]float64, len(x)), make([]float64, len(x)*inputs)
	model.Eval(values, x)
	model.Std(std, x)
	model.Gradient(gradients, x)
	model.Hessian(hessians, x)
	return slices.Concat(values, std, gradients, hessians)
}

func requireSameAfterReload(t *testing.T, model *pounet.Model, x []float64) {
	t.Helper()
	loaded, err := loadBytes(t, savedBytes(t, model))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(allResults(loaded, x), allResults(model, x)) {
		t.Error("the reloaded model gives other results, or NaNs")
	}
}

// everyLearner holds samples in two inputs that between them use each kind of model.
func everyLearner() map[string]sample {
	return map[string]sample{
		"patches": scattered(1, 2500, 2, franke),
		"pieces":  scattered(1, 1000, 2, func(x []float64) float64 { return math.Abs(x[0]-x[1]) + math.Floor(x[0]+x[1]) }),
		"front":   scattered(1, 1500, 2, func(x []float64) float64 { return math.Tanh(30 * (x[0] - x[1]*x[1])) }),
		"noise":   scattered(1, 400, 2, franke).noisy(1, constantly(0.03)),
		"table":   gridded(func(x []float64) float64 { return math.Exp(2*math.Abs(x[0]-0.4) + x[1]) }, 8, 16),
	}
}

func TestModelsKeepTheirBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	x := scattered(2, 100, 2, franke).points()
	for name, seen := range everyLearner() {
		t.Run(name, func(t *testing.T) {
			model := mustFit(t, seen.data(), pounet.Options{Threads: 1})
			if !bytes.Equal(savedBytes(t, model), savedBytes(t, mustFit(t, seen.data(), pounet.Options{Threads: 5}))) {
				t.Error("the model depends on the number of threads")
			}
			requireSameAfterReload(t, model, x)

			shared, err := loadBytes(t, savedBytes(t, model))
			if err != nil {
				t.Fatal(err)
			}
			want := allResults(model, x)
			var users sync.WaitGroup
			for range 4 {
				users.Go(func() {
					if !slices.Equal(allResults(shared, x), want) {
						t.Error("concurrent use changes the results")
					}
				})
			}
			users.Wait()

			batch, one := make([]float64, 100), make([]float64, 1)
			model.Eval(batch, x)
			for i, want := range batch {
				if model.Eval(one, x[2*i:2*i+2]); one[0] != want {
					t.Fatalf("point %d gives %v alone, and %v in a batch", i, one[0], want)
				}
			}
		})
	}
}

func TestOutputsKeepTheirOrder(t *testing.T) {
	data := scattered(1, 100, 2, func(x []float64) float64 { return x[0] * x[1] }).data()
	data.Outputs = append(data.Outputs, scattered(1, 100, 2, func(x []float64) float64 { return 100 * x[1] * x[1] }).data().Outputs...)
	model := mustFit(t, data, pounet.Options{})
	x, got := []float64{0.5, 0.25}, make([]float64, 14)
	model.Eval(got[:2], x)
	model.Gradient(got[2:6], x)
	model.Hessian(got[6:], x)
	want := []float64{0.125, 6.25, 0.25, 0.5, 0, 50, 0, 1, 1, 0, 0, 0, 0, 200}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if model.Eval(got[:4], []float64{math.Inf(1), 0, 0.5, 0.25}); !math.IsNaN(got[0]) || !math.IsNaN(got[1]) || math.Abs(got[3]-6.25) > 1e-9 {
		t.Errorf("an infinite point and a good one give %v", got[:4])
	}
}

func TestSpoiltModelFilesAreRefused(t *testing.T) {
	good := savedBytes(t, mustFit(t, scattered(1, 30, 1, ripple).data(), pounet.Options{}))
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	for want, content := range map[string][]byte{
		"not a pounet model": []byte("x,y\n1,2\n"),
		"ends after":         good[:len(good)-9],
		"checksum":           flipped,
		"malformed":          good[:15],
		"newer":              append([]byte("pounet model 999"), good[len("pounet model 1"):]...),
	} {
		if _, err := loadBytes(t, content); !errors.Is(err, pounet.ErrInput) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "model.pou") {
			t.Errorf("got the error %v, want one that names the file and says %q", err, want)
		}
	}
}

func ExampleFit() {
	var x, y []float64
	for i := range 200 {
		x = append(x, float64(i)/100)
		y = append(y, math.Abs(math.Sin(3*x[i])))
	}
	data := pounet.Data{Inputs: []pounet.Column{{Name: "x", Values: x}}, Outputs: []pounet.Column{{Name: "y", Values: y}}}
	model, err := pounet.Fit(context.Background(), data, pounet.Options{})
	if err != nil {
		panic(err)
	}
	value := make([]float64, 1)
	model.Eval(value, []float64{1.0471}) // just short of the kink at π/3
	fmt.Printf("%d parts give %.10f for %.10f\n", model.Info().Parts, value[0], math.Sin(3*1.0471))
	// Output: 2 parts give 0.0002926536 for 0.0002926536
}
