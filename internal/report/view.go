package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/chart"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/tessellate"
)

// A view is a model, and the choice of where to look at it.
type view struct {
	model.Named
	Options
	pool   *parallel.Pool
	record model.Record
	// shown are the quantities that are drawn, and more says that there was no room for others.
	shown []quantity
	more  bool
	// observations has an entry for each of those, and aboutRows says what they are.
	observations []observations
	aboutRows    string
	// ranked lists the inputs that vary, those most worth an axis first.
	ranked []int
	// base is the point that slices pass through.
	base []float64
	main *slice
	// anchor is a point in the domain, at which lumps are read.
	anchor []float64
	// solid is nil unless the domain is one.
	solid *tessellate.Surface
}

func newView(pool *parallel.Pool, m model.Named, options Options) (_ *view, err error) {
	v := &view{Named: m, Options: options, pool: pool, record: model.Record{Points: make([][]float64, m.Inputs)}}
	if v.shown, v.more, err = options.choose(m); err != nil {
		return nil, err
	}
	if m.Record != nil {
		v.record = *m.Record
	}
	v.observe()
	for j, r := range m.Ranges {
		if v.base = append(v.base, v.axis(j).At(0.5)); r[0] < r[1] && !m.IsLabel(j) {
			v.ranked = append(v.ranked, j)
		}
	}
	if len(v.ranked) == 0 {
		v.ranked = []int{0}
	}
	if m.Domain == nil {
		v.moveIntoData()
		v.rankByEffect()
	} else {
		v.rankByRole()
		v.moveIntoSolid()
		v.findLumps()
	}
	axes := v.ranked[:min(2, len(v.ranked))]
	if v.main = v.slice(v.atLastTime(), axes...); !slices.Contains(v.main.trusted, true) {
		v.moveIntoData()
		v.main = v.slice(v.atLastTime(), axes...)
	}
	v.base = v.main.base
	v.solid = v.newSolid()
	return v, nil
}

func (v *view) atLastTime() []float64 {
	if len(v.Times) == 0 {
		return v.base
	}
	return v.atTime(slices.Max(v.Times))
}

// rankByRole puts a solution's space first, then its sweeps, and its time last.
func (v *view) rankByRole() {
	role := func(input int) int {
		return slices.Index([]bool{slices.Contains(v.Space(), input), input != v.Clock(), true}, true)
	}
	slices.SortStableFunc(v.ranked, func(a, b int) int { return role(a) - role(b) })
}

// evaluate returns a list for each quantity, of a function of the outputs at some points.
// A model may have thousands of outputs, so it takes a few points at a time.
func (v *view) evaluate(function func(pool *parallel.Pool, dst, x []float64), quantities []quantity, points []float64) [][]float64 {
	const mostAtOnce = 1 << 20 // values
	outputs, count := len(v.OutputNames), len(points)/v.Inputs
	step := max(1, min(mostAtOnce/outputs, count))
	all, lists := make([]float64, step*outputs), cloud.Map(quantities, func(quantity) []float64 { return make([]float64, 0, count) })
	for some := range slices.Chunk(points, step*v.Inputs) {
		values := all[:len(some)/v.Inputs*outputs]
		function(v.pool, values, some)
		for row := range slices.Chunk(values, outputs) {
			for k, q := range quantities {
				lists[k] = append(lists[k], q.of(row))
			}
		}
	}
	return lists
}

// values returns a list for each quantity, of its values at some points.
func (v *view) values(quantities []quantity, points []float64) [][]float64 {
	outputs := slices.Concat(cloud.Map(quantities, func(q quantity) []int { return q.outputs })...)
	return v.evaluate(func(pool *parallel.Pool, dst, x []float64) { v.ValuesOf(pool, outputs, dst, x) }, quantities, points)
}

// moveIntoData puts the base at the landmark that is nearest the middle,
// as the middle itself may be far from all data, or in a hole.
func (v *view) moveIntoData() {
	landmarks := v.landmarks()
	distances := make([]float64, len(landmarks))
	for j := range v.Inputs {
		axis := v.axis(j)
		for i, point := range landmarks {
			distances[i] += math.Pow(axis.Share(point[j])-0.5, 2)
		}
	}
	if nearest := cloud.Smallest(distances, cloud.Count(len(distances)), min(1, len(distances))); len(nearest) > 0 {
		v.base = landmarks[nearest[0]]
	}
}

// rankByEffect orders more than two inputs by their share in the outputs' slopes over the data.
func (v *view) rankByEffect() {
	const rows = 60
	if len(v.ranked) <= 2 {
		return
	}
	effects, gradient := make([]float64, v.Inputs), make([]float64, v.Inputs*len(v.OutputNames))
	landmarks := v.landmarks()
	for _, point := range cloud.Choose(landmarks, cloud.Spread(len(landmarks), rows)) {
		v.Derivatives(v.pool, 1, gradient, point)
		for slopes := range slices.Chunk(gradient, v.Inputs) {
			total := math.SmallestNonzeroFloat64
			for j, x := range point {
				axis := v.axis(j)
				slopes[j] = math.Abs(slopes[j] * (axis.At(axis.Share(x)+0.01) - x))
				total += slopes[j]
			}
			for j, slope := range slopes {
				effects[j] += slope / total
			}
		}
	}
	slices.SortStableFunc(v.ranked, func(a, b int) int { return cmp.Compare(effects[b], effects[a]) })
}

// axis returns an input's axis, which is logarithmic if the fit took it so.
func (v *view) axis(input int) chart.Axis {
	log := v.Domain == nil && v.Cover.Scales[input].Knee != 0 && v.Ranges[input][0] > 0
	return chart.Axis{Name: v.InputNames[input], Log: log}.Over(v.Ranges[input][:])
}

// outputAxis holds some values of a quantity. It is logarithmic for a relative fit to positive data.
func (v *view) outputAxis(k int, values ...[]float64) chart.Axis {
	log := v.Spreads[v.shown[k].outputs[0]].Knee != 0 &&
		!slices.ContainsFunc(slices.Concat(v.observations[k].observed, v.main.onlyTrusted(v.main.values[k])), func(y float64) bool { return y <= 0 })
	return chart.Axis{Name: v.shown[k].name, Log: log}.Over(values...)
}

// A slice is the model on a line or a grid, along which one or two inputs vary.
type slice struct {
	inputs []int
	// columns and rows are the numbers of points along them.
	columns, rows int
	base, points  []float64
	// values has a list for each quantity.
	values [][]float64
	// trusted marks the points in the domain, or among the data.
	trusted []bool
}

// slice has about a point for each pixel of its panel.
func (v *view) slice(base []float64, inputs ...int) *slice {
	const onLine, onMap, onWideMap = 1200, 400, 700
	// With many inputs a value costs microseconds, and a fit of more than two also has less detail.
	const manyInputs = 16
	costly := v.Inputs > manyInputs || v.Domain == nil && len(v.ranked) > 2
	p := v.panel("", inputs)
	switch aspect := p.Aspect(); {
	case len(inputs) == 1 && costly:
		return v.sample(base, inputs, 200, 1)
	case len(inputs) == 1:
		return v.sample(base, inputs, onLine, 1)
	case costly:
		return v.sample(base, inputs, 128, 128)
	case p.IsWide():
		return v.sample(base, inputs, onWideMap, int(onWideMap*aspect))
	case aspect > 0:
		return v.sample(base, inputs, int(onMap/max(1, aspect)), int(onMap*min(1, aspect)))
	}
	return v.sample(base, inputs, onMap, onMap)
}

// grid returns the middles of so many columns and rows, over one or two inputs.
func (v *view) grid(base []float64, inputs []int, columns, rows int) []float64 {
	points := slices.Repeat(base, columns*rows)
	for k, j := range inputs {
		axis, count, stride := v.axis(j), []int{columns, rows}[k], []int{1, columns}[k]
		levels := cloud.Map(cloud.Count(count), func(i int) float64 { return axis.At((float64(i) + 0.5) / float64(count)) })
		for i := range columns * rows {
			points[i*v.Inputs+j] = levels[i/stride%count]
		}
	}
	return points
}

func (v *view) sample(base []float64, inputs []int, columns, rows int) *slice {
	s := &slice{inputs: inputs, columns: columns, rows: rows, base: base, points: v.grid(base, inputs, columns, rows)}
	s.values = v.values(v.shown, s.points)
	s.trusted = cloud.Map(s.values[0], math.IsNaN)
	if v.Domain == nil {
		v.MarkOutside(s.trusted, s.points)
	}
	for i, outside := range s.trusted {
		s.trusted[i] = !outside
	}
	return s
}

// along returns one input at each of the slice's points.
func (s *slice) along(input int) (column []float64) {
	for point := range slices.Chunk(s.points, len(s.base)) {
		column = append(column, point[input])
	}
	return column
}

// onlyTrusted returns the values with NaN at the other points, if that leaves any.
func (s *slice) onlyTrusted(values []float64) []float64 {
	values = slices.Clone(values)
	if slices.Contains(s.trusted, true) {
		for i, trusted := range s.trusted {
			if !trusted {
				values[i] = math.NaN()
			}
		}
	}
	return values
}

// panel returns an empty panel over a slice's inputs.
func (v *view) panel(title string, inputs []int) *chart.Panel {
	p := &chart.Panel{Title: title, X: v.axis(inputs[0])}
	if len(inputs) > 1 {
		p.Y, p.ToScale = v.axis(inputs[1]), slices.Contains(v.Space(), inputs[0]) && slices.Contains(v.Space(), inputs[1])
	}
	return p
}

// fixed says where a point holds the inputs other than these.
func (v *view) fixed(point []float64, except ...int) string {
	var list []string
	for j, name := range v.InputNames {
		if !slices.Contains(except, j) {
			list = append(list, fmt.Sprintf("%s = %.6g", name, point[j]))
		}
	}
	return strings.Join(list, ", ")
}
