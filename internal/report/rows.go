package report

import (
	"fmt"
	"math/rand/v2"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/phrase"
)

// Rows are a table to show a model against, with a list for each input and each output.
type Rows struct{ Inputs, Outputs [][]float64 }

// Observations are the rows that are drawn for one output.
type observations struct {
	points              [][]float64 // a list for each input
	observed, predicted []float64
}

// observe sets a sample of the rows beside the model. With no rows, an older fit has its own record of some.
func (v *view) observe() {
	rows := v.Rows
	v.observations = make([]observations, len(v.shown))
	if rows == nil {
		v.observeRecord()
		return
	}
	const seed = 1 // evenly spaced rows of a grid might all lie in one line
	sample := rand.New(rand.NewPCG(seed, seed)).Perm(len(rows.Inputs[0]))
	sample = sample[:min(len(sample), model.RecordRows)]
	var points []float64
	for _, i := range sample {
		for _, column := range rows.Inputs {
			points = append(points, column[i])
		}
	}
	predicted := v.values(v.shown, points)
	for k, q := range v.shown {
		if q.isSize() {
			continue
		}
		o := &v.observations[k]
		o.points = make([][]float64, v.Inputs)
		for n, i := range sample {
			if observed, value := rows.Outputs[q.outputs[0]][i], predicted[k][n]; kernel.IsFinite(observed - value) {
				o.observed, o.predicted = append(o.observed, observed), append(o.predicted, value)
				for j, column := range rows.Inputs {
					o.points[j] = append(o.points[j], column[i])
				}
			}
		}
	}
	v.aboutRows = phrase.Count(len(sample), "row") + " of the table, beside the model's values there. Rows that were fitted lie closer than new ones would."
}

func (v *view) observeRecord() {
	for i, q := range v.shown {
		o, k := &v.observations[i], q.outputs[0]
		if q.isSize() || k >= len(v.record.Observed) {
			continue
		}
		if o.points, o.observed = v.record.Points, v.record.Observed[k]; k < len(v.record.Misses) {
			o.predicted = make([]float64, len(o.observed))
			kernel.Sub(o.predicted, o.observed, v.record.Misses[k])
		}
	}
	v.aboutRows = fmt.Sprintf("A sample of %d of the rows, each predicted as if it had been left out of the fit.", v.record.Rows())
}

// landmarks returns points that lie among the data or in the domain: those that
// are shown or recorded, or else the middles of the boxes that cover the data.
func (v *view) landmarks() (points [][]float64) {
	columns := v.record.Points
	if first := v.observations[0]; len(first.observed) > 0 {
		columns = first.points
	}
	for i := range columns[0] {
		point := make([]float64, v.Inputs)
		for j, column := range columns {
			point[j] = column[i]
		}
		points = append(points, point)
	}
	if points != nil || v.Domain != nil {
		return points
	}
	for box, low := range v.Cover.Lows {
		point := make([]float64, v.Inputs)
		for j, scale := range v.Cover.Scales {
			point[j] = min(max(scale.Invert((low[j]+v.Cover.Highs[box][j])/2), v.Ranges[j][0]), v.Ranges[j][1])
		}
		points = append(points, point)
	}
	return points
}
