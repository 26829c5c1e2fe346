package model

import (
	"errors"
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/partition"
)

// A Blend is Σ φ_α·Parts[α]. A part may be a blend itself: the product of
// partitions of unity is another.
type Blend struct {
	Partition partition.Partition `json:"partition"`
	Parts     []Node              `json:"parts"`
}

// Check implements kind.
func (n *Blend) Check(inputs, outputs int) error {
	if !oneKind(n.Partition) {
		return errors.New("a partition is not of exactly one kind")
	}
	for _, part := range n.Parts {
		if err := part.Check(inputs, outputs); err != nil {
			return err
		}
	}
	return n.Partition.Check(inputs, len(n.Parts))
}

// Size implements kind.
func (n *Blend) Size() int { return total(n.Parts, Node.Size) }

// Eval implements kind. Each part is evaluated only where it has weight.
func (n *Blend) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	phi, points := b.NewMatrix(len(n.Parts)), b.Indices(b.N)
	n.Partition.Eval(b, phi, x)
	y.Zero()
	for i, part := range n.Parts {
		weight := phi.Columns(i, i+1)
		active, chunk := support(points, weight.Col(0)[:b.N]), part.chunk(b.Space)
		for ; len(active) > 0; active = active[min(chunk, len(active)):] {
			addWeighted(b, y, x, weight, part, active[:min(chunk, len(active))])
		}
	}
}

// support lists the points whose weight is not zero, in room. It has no branch
// to mispredict on scattered points.
func support(room []int32, weights []float64) []int32 {
	count := 0
	for i, w := range weights {
		room[count] = int32(i)
		bits := math.Float64bits(w) << 1
		count += int((bits | -bits) >> 63)
	}
	return room[:count]
}

func addWeighted(b jet.Batch, y, x, weight linalg.Matrix, part Node, points []int32) {
	defer b.Release(b.Mark())
	if len(points) == b.N { // as under a softmax
		values := b.NewMatrix(y.Cols)
		part.Eval(b, values, x)
		for j := range y.Cols {
			b.Mul(values.Col(j), weight.Col(0), values.Col(j)) // not fused, to give the same bits as below
			kernel.Add(y.Col(j), y.Col(j), values.Col(j))
		}
		return
	}
	sub := b.WithPoints(len(points))
	values, phi := sub.NewMatrix(y.Cols), b.Gather(weight, points).Col(0)
	part.Eval(sub, values, b.Gather(x, points))
	for j := range y.Cols {
		sub.Mul(values.Col(j), phi, values.Col(j))
		b.ScatterAdd(y.Col(j), values.Col(j), points)
	}
}
