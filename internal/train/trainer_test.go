package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/parallel"
)

// scatter samples the functions at random points of [-1, 1]^inputs.
func scatter(seed uint64, rows, inputs int, outputs ...func(x []float64) float64) Samples {
	rng, x := rand.New(rand.NewPCG(seed, 99)), make([]float64, inputs)
	s := Samples{X: linalg.New(rows, inputs), Y: linalg.New(rows, len(outputs))}
	for i := range rows {
		for j := range x {
			x[j] = 2*rng.Float64() - 1
			s.X.Set(i, j, x[j])
		}
		for j, f := range outputs {
			s.Y.Set(i, j, f(x))
		}
	}
	return s
}

func ripple(x []float64) float64 { return math.Sqrt2 * math.Sin(3*floats.Sum(x)) }
func crease(x []float64) float64 { return 3*math.Abs(floats.Sum(x)-0.2) - 1.5 }

// methods has one of each kind of model and optimizer.
func methods(epochs int) map[string]Settings {
	return map[string]Settings{
		"rbf":         {Parts: 3, Degree: new(2), Epochs: epochs},
		"resnet":      {Parts: 3, Degree: new(1), Width: 5, Depth: 3, Epochs: epochs},
		"two-phase":   {Parts: 3, Degree: new(1), Width: 5, Depth: 2, Activation: network.Tanh, Optimizer: TwoPhase, Epochs: epochs},
		"adam":        {Parts: 3, Degree: new(1), Optimizer: Adam, Epochs: epochs},
		"mlp":         {Model: MLP, Width: 6, Depth: 2, Activation: network.Sigmoid, Epochs: epochs},
		"plainResNet": {Model: ResNet, Width: 6, Depth: 2, Epochs: epochs},
	}
}

func sumOfSquares(root model.Node, s Samples) float64 {
	m := weigh(s, misses(nil, root, s))
	return floats.Dot(m.Data, m.Data)
}

// At the least-squares c the loss is stationary in c, so the gradient with c
// held fixed is also that of the loss with c solved again.
func TestGradientsAreThoseOfTheSavedModel(t *testing.T) {
	for inputs := 1; inputs <= 2; inputs++ {
		s := scatter(1, blockRows+30, inputs, ripple, crease)
		for i := range s.X.Rows {
			s.Weights = append(s.Weights, 0.5+float64(i%2))
		}
		for name, set := range methods(1) {
			trainer, rng := NewTrainer(nil, 1, s, set), rand.New(rand.NewPCG(1, 1))
			at, gradient := trainer.state.Parameters, make([]float64, len(trainer.state.Parameters))
			for i := range at {
				at[i] += 0.2 * rng.NormFloat64()
			}
			saved := func(at []float64) float64 { return sumOfSquares(trainer.objective.node(at, 0), s) }
			if loss := trainer.objective.evaluate(at, 0, 0, gradient); math.Abs(loss/saved(at)-1) > 1e-8 {
				t.Errorf("%s, %d inputs: loss %g, want %g", name, inputs, loss, saved(at))
			}
			want := fd.Gradient(nil, saved, at, &fd.Settings{Formula: fd.Central})
			if miss := floats.Distance(gradient, want, 2) / floats.Norm(want, 2); !(miss < 1e-4) {
				t.Errorf("%s, %d inputs: the gradient is off by %g", name, inputs, miss)
			}
		}
	}
}

func TestRidgeIsOnMonomialsOfTheUnitInterval(t *testing.T) {
	const parts, terms, ridge = 2, 3, 0.3
	s := scatter(2, 50, 1, crease)
	trainer := NewTrainer(nil, 2, s, Settings{Partition: ResNet, Parts: parts, Degree: new(terms - 1), Ridge: new(ridge), Epochs: 1})
	phi := linalg.New(s.X.Rows, parts)
	trainer.Best().Blend.Partition.Eval(jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: s.X.Rows}, phi, s.X)

	a := mat.NewDense(s.X.Rows+parts*terms, parts*terms, nil)
	for j := range parts * terms {
		a.Set(s.X.Rows+j, j, math.Sqrt(ridge))
		for i, x := range s.X.Data {
			a.Set(i, j, phi.At(i, j/terms)*math.Pow((x+1)/2, float64(j%terms)))
		}
	}
	var c, fit mat.VecDense
	if err := c.SolveVec(a, mat.NewVecDense(s.X.Rows+parts*terms, slices.Concat(s.Y.Data, make([]float64, parts*terms)))); err != nil {
		t.Fatal(err)
	}
	fit.MulVec(a, &c)
	want := math.Pow(floats.Distance(fit.RawVector().Data[:s.X.Rows], s.Y.Data, 2), 2)
	if got := history(trainer)[0].Loss; math.Abs(got/want-1) > 1e-12 {
		t.Errorf("loss %g, want %g", got, want)
	}
}

func history(trainer *Trainer) (epochs []Epoch) {
	trainer.Train(func(e Epoch) bool {
		epochs = append(epochs, e)
		return true
	})
	return epochs
}

func TestRidgeDecaysOnStagnationAndEndsWithTheFirstPhase(t *testing.T) {
	// One part has nothing to learn, so only a smaller ridge lowers its loss.
	set := Settings{Parts: 1, Ridge: new(8.0), RidgeDecay: 0.5, Stagnation: 1, FirstEpochs: 7, Epochs: 2}
	var ridges []float64
	for _, e := range history(NewTrainer(nil, 0, scatter(3, 40, 1, ripple), set)) {
		ridges = append(ridges, e.Ridge)
	}
	if want := []float64{8, 8, 8, 4, 4, 4, 2, 0, 0}; !slices.Equal(ridges, want) {
		t.Errorf("ridges %v, want %v", ridges, want)
	}
}

func TestBestEpochIsKept(t *testing.T) {
	s := scatter(4, 200, 1, crease)
	trainer := NewTrainer(nil, 0, s, Settings{Model: MLP, Width: 8, Rate: 0.5, Epochs: 30})
	last := history(trainer)[29]
	if got := sumOfSquares(trainer.Best(), s); last.Least >= last.Loss || math.Abs(got/last.Least-1) > 1e-10 {
		t.Errorf("the model's loss is %g after %+v", got, last)
	}
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	s := scatter(5, 3*blockRows, 2, ripple)
	for name, set := range methods(4) {
		alone, shared := NewTrainer(nil, 5, s, set), NewTrainer(parallel.NewPool(0), 5, s, set)
		if !slices.Equal(history(alone), history(shared)) || !slices.Equal(alone.state.Best, shared.state.Best) {
			t.Errorf("%s depends on the threads", name)
		}
	}
}

func TestAdamTakesTheTextbookSteps(t *testing.T) {
	x, a := []float64{0}, NewAdam(1, 0.1)
	a.Step(x, []float64{2})
	a.Step(x, []float64{-1})
	want := -0.1 - 0.1*((0.09*2-0.1)/0.19)/math.Sqrt((0.000999*4+0.001)/0.001999)
	if math.Abs(x[0]-want) > 1e-6 {
		t.Errorf("x = %g, want %g", x[0], want)
	}
}
