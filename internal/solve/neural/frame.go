package neural

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
)

// A frame stands between the user's units and a trial's. Each coordinate is
// scaled to [-1, 1]. A periodic one becomes its cosine and sine, so that every
// trial is periodic, with all its derivatives.
type frame struct {
	coordinates []problem.Coordinate
	// features takes the coordinates to the trial's inputs.
	features *expr.Program
	// fields takes the trial's outputs to the fields.
	fields []model.Scale
}

const coordinateClass expr.Class = 1

func newFrame(coordinates []problem.Coordinate) frame {
	f, g := frame{coordinates: coordinates}, expr.NewGraph()
	f.features = g.Compile(f.express(g))
	return f
}

func (f frame) inputs() int { return len(f.features.Results) }

// express returns new variables for the coordinates, and the trial's inputs in terms of them.
func (f frame) express(g *expr.Graph) (x, z []expr.Node) {
	for j, c := range f.coordinates {
		x = append(x, g.Variable(coordinateClass))
		half := (c.High - c.Low) / 2
		offset := g.Sub(x[j], g.Const(c.Low+half))
		if angle := g.Scale(math.Pi/half, offset); c.Periodic {
			z = append(z, g.Apply(expr.Cos, angle), g.Apply(expr.Sin, angle))
		} else {
			z = append(z, g.Scale(1/half, offset))
		}
	}
	return x, z
}

// enter returns the jets of the trial's inputs at some points.
func (f frame) enter(b jet.Batch, points linalg.Matrix) linalg.Matrix {
	z := b.NewMatrix(f.inputs())
	f.features.Eval(b, z, b.Coordinates(points), nil)
	return z
}

// node returns the function of the coordinates whose outputs are the given slots.
// It calls the trial's outputs as tables, since a formula can differentiate those.
func (f frame) node(trial model.Node, slots []problem.Slot) model.Node {
	mapped := model.Node{Mapped: &model.Mapped{Outputs: f.fields, Inner: trial}}
	if f.isAffine(slots) {
		for _, c := range f.coordinates {
			half := (c.High - c.Low) / 2
			mapped.Mapped.Inputs = append(mapped.Mapped.Inputs, model.Scale{Centre: c.Low + half, Unit: half})
		}
		return mapped
	}
	formula, all := new(model.Formula), model.Model{Inputs: f.inputs(), Fields: []model.Field{{Outputs: len(f.fields), Node: mapped}}}
	for field := range f.fields {
		formula.Tables = append(formula.Tables, model.Table{Inputs: f.inputs(), Node: all.Output(field)})
	}
	g := expr.NewGraph()
	x, z := f.express(g)
	results := make([]expr.Node, len(slots))
	for k, slot := range slots {
		results[k] = g.Call(slot.Field, make([]int, len(z)), z)
		for _, axis := range axesOf(slot) {
			results[k] = g.Partial(x[axis])(results[k])
		}
	}
	formula.Program = g.Compile(x, results)
	return model.Node{Formula: formula}
}

// isAffine reports whether the slots are just the trial's outputs, at scaled coordinates.
func (f frame) isAffine(slots []problem.Slot) bool {
	for field, slot := range slots {
		if slot.Field != field || len(axesOf(slot)) > 0 {
			return false
		}
	}
	return len(slots) == len(f.fields) && f.inputs() == len(f.coordinates)
}

// axesOf lists the axes of a slot's derivative, with repeats.
func axesOf(slot problem.Slot) (axes []int) {
	for axis, order := range slot.Orders {
		axes = append(axes, slices.Repeat([]int{axis}, order)...)
	}
	return axes
}
