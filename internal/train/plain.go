package train

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/parallel"
)

// plainLoss is the objective of the paper's baselines: a network alone.
type plainLoss struct {
	shape   network.Shape
	samples Samples
	sweep   *sweep
	visit   visitor

	parameters []float64 // those being evaluated
}

func newPlainLoss(pool *parallel.Pool, s Samples, shape network.Shape) *plainLoss {
	o := &plainLoss{shape: shape, samples: s, sweep: newSweep(pool, s.X, shape.NewTape)}
	o.visit = o.differentiate
	return o
}

func (o *plainLoss) evaluate(parameters []float64, _, _ float64, gradient []float64) float64 {
	o.parameters = parameters
	return o.sweep.run(o.visit, gradient)
}

func (o *plainLoss) differentiate(b jet.Batch, k block, gradient []float64) (loss float64) {
	dy, miss := b.NewMatrix(o.shape.Outputs), b.New()
	k.tape.Forward(b, o.parameters, dy)
	for j := range dy.Cols {
		d := dy.Col(j)
		kernel.Sub(miss, d, k.of(o.samples.Y).Col(j))
		kernel.Affine(d, miss, 2, 0)
		if o.samples.Weights != nil {
			kernel.Mul(d, d, o.samples.Weights[k.lo:k.hi])
		}
		loss += kernel.Dot(d, miss) / 2
	}
	k.tape.Backward(b, o.parameters, dy, gradient)
	return loss
}

func (o *plainLoss) node(parameters []float64, _ float64) model.Node {
	return model.Node{Network: o.shape.Network(parameters)}
}
