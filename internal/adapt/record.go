package adapt

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
)

// recordNumbers keeps the record of a wide table small.
const recordNumbers = 12 * model.RecordRows

// record keeps evenly spread rows, from those where every output's miss was measured.
func (j *job) record(findings []finding) *model.Record {
	rows := slices.DeleteFunc(cloud.Count(j.rows.X.Rows), func(i int) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return math.IsNaN(f.misses[i]) })
	})
	if len(rows) == 0 {
		rows, findings = cloud.Count(j.rows.X.Rows), nil
	}
	most := min(model.RecordRows, 1+recordNumbers/(j.rows.X.Cols+2*len(j.outputs)))
	rows = cloud.Choose(rows, cloud.Spread(len(rows), most))

	r := new(model.Record)
	for input := range j.rows.X.Cols {
		r.Points = append(r.Points, model.RoundPlaces(cloud.Choose(j.rows.X.Col(input), rows)))
	}
	for k := range j.outputs {
		r.Observed = append(r.Observed, model.RoundPlaces(cloud.Choose(j.rows.Y.Col(k), rows)))
	}
	for k, found := range findings {
		scale, misses := j.outputs[k], cloud.Choose(found.misses, rows)
		for i, row := range rows {
			miss := misses[i] * scale.Unit
			if observed := j.rows.Y.At(row, k); scale.Knee != 0 {
				u, _ := scale.Apply(observed)
				miss = observed - scale.Invert(u-misses[i])
			}
			misses[i] = model.RoundError(max(-math.MaxFloat64, min(miss, math.MaxFloat64)))
		}
		r.Misses = append(r.Misses, misses)
	}
	return r
}
