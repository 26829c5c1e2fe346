package partition

import (
	"errors"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A Softmax is the partition φ = softmax(Logits), with a polynomial logit for
// each part. A Sharp one is its limit: the part with the largest logit has all
// the weight, which makes an exact kink or jump.
type Softmax struct {
	Logits []*poly.Polynomial `json:"logits"`
	Sharp  bool               `json:"sharp,omitempty"`
}

// Check implements kind.
func (s *Softmax) Check(inputs, parts int) error {
	if len(s.Logits) != parts {
		return errors.New("a softmax's logits do not match its parts")
	}
	for _, logit := range s.Logits {
		if err := logit.Check(inputs, 1); err != nil {
			return err
		}
	}
	return nil
}

// Eval implements kind.
func (s *Softmax) Eval(b jet.Batch, phi, x linalg.Matrix) {
	for part, logit := range s.Logits {
		logit.Eval(b, phi.Columns(part, part+1), x)
	}
	if s.Sharp {
		keepLargest(b, phi)
	} else {
		Normalise(b, phi)
	}
}

// Normalise replaces the logits in the columns of phi by their softmax.
func Normalise(b jet.Batch, phi linalg.Matrix) {
	defer b.Release(b.Mark())
	largest, sum := largestValues(b, phi), b.New()
	clear(sum)
	for part := range phi.Cols {
		weight := phi.Col(part)
		kernel.Sub(weight[:b.N], weight, largest)
		b.Exp(weight, weight)
		kernel.Add(sum, sum, weight)
	}
	b.Reciprocal(sum, sum)
	for part := range phi.Cols {
		b.Mul(phi.Col(part), sum, phi.Col(part))
	}
}

func keepLargest(b jet.Batch, phi linalg.Matrix) {
	defer b.Release(b.Mark())
	largest, unclaimed := largestValues(b, phi), b.New()
	b.Constant(unclaimed, 1)
	for part := range phi.Cols {
		weight := phi.Col(part)
		for i, logit := range weight[:b.N] {
			weight[i] = 0
			if logit == largest[i] {
				weight[i], unclaimed[i] = unclaimed[i], 0
			}
		}
		clear(weight[b.N:])
	}
}

func largestValues(b jet.Batch, logits linalg.Matrix) []float64 {
	largest := b.Floats(b.N)
	copy(largest, logits.Col(0))
	for part := 1; part < logits.Cols; part++ {
		kernel.Max(largest, largest, logits.Col(part))
	}
	return largest
}
