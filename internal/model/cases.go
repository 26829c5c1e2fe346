package model

import (
	"errors"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// Cases has a model for each combination of the inputs that are labels, and is NaN for any other.
// Where it is a model's one field, the cases' spreads and covers stand for the model's.
type Cases struct {
	Inputs []int `json:"inputs"`
	// Cases ascend by their labels.
	Cases []Case `json:"cases"`
}

// A Case is the model of the rows with some labels. It has all the inputs, and one field.
type Case struct {
	Labels []float64 `json:"labels"`
	Model  *Model    `json:"model"`
}

// Cases returns the cases of a model with labels among its inputs, or nil.
func (m *Model) Cases() *Cases {
	if len(m.Fields) != 1 {
		return nil
	}
	return m.Fields[0].Node.Cases
}

// Check implements kind.
func (n *Cases) Check(inputs, outputs int) error {
	if len(n.Inputs) == 0 || len(n.Cases) == 0 || slices.Min(n.Inputs) < 0 || slices.Max(n.Inputs) >= inputs {
		return errors.New("the inputs that are labels do not suit their node")
	}
	for k, c := range n.Cases {
		if len(c.Labels) != len(n.Inputs) || k > 0 && slices.Compare(n.Cases[k-1].Labels, c.Labels) >= 0 ||
			c.Model == nil || c.Model.Inputs != inputs || len(c.Model.Fields) != 1 || len(c.Model.Spreads) != outputs {
			return errors.New("a case does not suit its node")
		}
		if err := c.Model.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Size implements kind.
func (n *Cases) Size() int { return n.sum(Node.Size) }

func (n *Cases) sum(count func(Node) int) (sum int) {
	for _, c := range n.Cases {
		sum += count(c.Model.Fields[0].Node)
	}
	return sum
}

// Find returns the case of a point, whose input j is x[j*stride], or -1.
func (n *Cases) Find(x []float64, stride int) int {
	for low, high := 0, len(n.Cases); low < high; {
		middle, order := (low+high)/2, 0.0
		for k := 0; k < len(n.Inputs) && order == 0; k++ {
			order = x[n.Inputs[k]*stride] - n.Cases[middle].Labels[k]
		}
		switch {
		case order == 0:
			return middle
		case order < 0:
			high = middle
		default:
			low = middle + 1
		}
	}
	return -1
}

// Eval implements kind.
func (n *Cases) Eval(b jet.Batch, y, x linalg.Matrix) {
	defer b.Release(b.Mark())
	const done = -1
	caseOf, room := b.Indices(b.N), b.Indices(b.N)
	y.Zero()
	for i := range caseOf {
		caseOf[i] = int32(n.Find(x.Data[i:], x.Stride))
		for k := 0; k < y.Cols && caseOf[i] == done; k++ {
			setPoint(b, y.Col(k), i, math.NaN(), math.NaN())
		}
	}
	for first, own := range caseOf {
		if own == done {
			continue
		}
		points := room[:0]
		for i := first; i < b.N; i++ {
			if caseOf[i] == own {
				points, caseOf[i] = append(points, int32(i)), done
			}
		}
		mark, sub := b.Mark(), b.WithPoints(len(points))
		at, values := b.Gather(x, points), sub.NewMatrix(y.Cols)
		for k, j := range n.Inputs { // a label has no derivatives
			sub.Constant(at.Col(j), n.Cases[own].Labels[k])
		}
		n.Cases[own].Model.Fields[0].Node.Eval(sub, values, at)
		for k := range y.Cols {
			b.ScatterAdd(y.Col(k), values.Col(k), points)
		}
		b.Release(mark)
	}
}

// each visits the points of each case with their places in x, and those of no case with a nil model.
func (n *Cases) each(x []float64, inputs int, visit func(m *Model, places []int, points []float64)) {
	places, points := make([][]int, len(n.Cases)+1), make([][]float64, len(n.Cases)+1)
	for i := range len(x) / inputs {
		point := x[i*inputs:][:inputs]
		k := n.Find(point, 1) + 1
		places[k], points[k] = append(places[k], i), append(points[k], point...)
	}
	visit(nil, places[0], points[0])
	for k, c := range n.Cases {
		if places[k+1] != nil {
			visit(c.Model, places[k+1], points[k+1])
		}
	}
}

func (n *Cases) std(pool *parallel.Pool, dst, x []float64, inputs, outputs int) {
	n.each(x, inputs, func(m *Model, places []int, points []float64) {
		own := slices.Repeat([]float64{math.NaN()}, len(places)*outputs)
		if m != nil {
			m.Std(pool, own, points)
		}
		for i, place := range places {
			copy(dst[place*outputs:][:outputs], own[i*outputs:])
		}
	})
}

func (n *Cases) eachOutside(x []float64, inputs int, visit func(point int)) {
	n.each(x, inputs, func(m *Model, places []int, points []float64) {
		if m != nil {
			m.eachOutside(points, func(i int) { visit(places[i]) })
			return
		}
		for i, place := range places {
			if kernel.AllFinite(points[i*inputs:][:inputs]) {
				visit(place)
			}
		}
	})
}
