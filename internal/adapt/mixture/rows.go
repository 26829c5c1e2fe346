package mixture

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/poly"
	"github.com/pounet/pounet/internal/train"
)

// rows are the residuals of y = Σ φ_α·p_α, with φ = softmax(g). The parameters
// are the coefficients of each g_α in turn, and then those of each p_α. Since
//
//	dy = Σ φ_α·dp_α + Σ φ_α·(p_α - y)·dg_α,
//
// each column of the Jacobian is a column of the design times one of 2·parts factors.
type rows struct {
	jet.Batch
	parts  int
	terms  []poly.Term
	design linalg.Matrix
	// targets are the values, and scale the root of their weights.
	targets, scale []float64

	outputs   linalg.Matrix // φ, then p
	predicted []float64
	jacobian  linalg.Matrix // lent for a round
}

func newRows(s train.Samples, parts int) *rows {
	n := s.X.Rows
	r := &rows{Batch: jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: n}, parts: parts, terms: poly.TotalDegree(s.X.Cols, 1), targets: s.Y.Col(0)}
	r.design, r.outputs = linalg.New(n, len(r.terms)), linalg.New(n, 2*parts)
	poly.Tabulate(r.Batch, r.design, s.X, r.terms)
	r.scale, r.predicted = make([]float64, n), make([]float64, n)
	for i := range r.scale {
		r.scale[i] = math.Sqrt(s.Weight(i))
	}
	return r
}

// start gives each part a soft neighbourhood of a random point, and no value.
func (r *rows) start(random *rand.Rand) []float64 {
	parameters, width := make([]float64, 2*r.parts*r.design.Cols), r.design.Cols
	sharpness := 3 * math.Pow(float64(r.parts), 2/float64(max(2, width-1))) / float64(width-1)
	for part := range r.parts {
		logit, point := parameters[part*width:(part+1)*width], random.IntN(r.N)
		for j := 1; j < width; j++ {
			centre := r.design.At(point, j) + 0.1*random.NormFloat64()
			logit[0], logit[j] = logit[0]-sharpness*centre*centre/2, sharpness*centre
		}
	}
	return parameters
}

// group returns which ridge parameter k has.
func (r *rows) group(k int) int {
	width := r.design.Cols
	return k/(r.parts*width)*width + k%width
}

func (r *rows) Residuals(parameters []float64) []float64 {
	linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, r.design, linalg.View(r.design.Cols, 2*r.parts, parameters), 0, r.outputs)
	partition.Normalise(r.Batch, r.outputs.Columns(0, r.parts))
	clear(r.predicted)
	for part := range r.parts {
		kernel.MulAdd(r.predicted, r.outputs.Col(part), r.outputs.Col(r.parts+part))
	}
	residuals := make([]float64, r.N)
	kernel.Sub(residuals, r.targets, r.predicted)
	kernel.Mul(residuals, residuals, r.scale)
	return residuals
}

func (r *rows) Jacobian() linalg.Matrix {
	defer r.Release(r.Mark())
	weight, pull, width := r.New(), r.New(), r.design.Cols
	for part := range r.parts {
		kernel.Mul(weight, r.outputs.Col(part), r.scale)
		kernel.Sub(pull, r.outputs.Col(r.parts+part), r.predicted)
		kernel.Mul(pull, pull, weight)
		for j := range width {
			kernel.Mul(r.jacobian.Col(part*width+j), pull, r.design.Col(j))
			kernel.Mul(r.jacobian.Col((r.parts+part)*width+j), weight, r.design.Col(j))
		}
	}
	return r.jacobian
}

func (r *rows) node(parameters []float64) model.Node {
	frame, softmax, blend := poly.Identity(r.design.Cols-1), new(partition.Softmax), new(model.Blend)
	for coefficients := range slices.Chunk(parameters, r.design.Cols) {
		p := &poly.Polynomial{Frame: frame, Terms: r.terms, Coefficients: [][]float64{coefficients}}
		if len(softmax.Logits) < r.parts {
			softmax.Logits = append(softmax.Logits, p)
		} else {
			blend.Parts = append(blend.Parts, model.Node{Polynomial: p})
		}
	}
	blend.Partition.Softmax = softmax
	return model.Node{Blend: blend}
}
