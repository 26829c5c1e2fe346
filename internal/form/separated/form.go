package separated

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/problem"
)

// A Form is a problem that separates. Its unknown is offset + v, where v has the same operator and other data.
type Form struct {
	*problem.Problem
	// axes has one for each coordinate of space. time is the other coordinate, or none.
	axes []axis
	time int
	// sources and starts are the terms of f and of the initial values.
	sources, starts []problem.Product
	offset          float64
}

const none = -1

// An axis has a part of the operator, and the conditions at its ends.
type axis struct {
	problem.Coordinate
	index int
	// coefficients has the terms that multiply the unknown, its slope and its second derivative.
	coefficients [3][]problem.Product
	walls        [2]wall
}

// A wall has the condition value·u + slope·u′ + data = 0.
type wall struct {
	value, slope float64
	data         []problem.Product
}

// New returns the form, or nil if the problem does not separate.
func New(p *problem.Problem) *Form {
	region, f := p.Region(), &Form{Problem: p, time: none}
	switch {
	case len(p.Fields) != 1 || len(p.Equations) != 1 || !p.Equations[0].Linear || p.Hard || p.Recalls || p.NeedsWeakForm != nil,
		len(p.Parameters)+len(p.Totals)+len(p.Data)+len(p.Sweeps()) > 0 || len(p.Materials) > 1 || region.Shape != nil || len(region.Spheres) > 0,
		slices.ContainsFunc(p.Outputs, func(o problem.Output) bool { return len(o.Value.Scalars) > 0 }):
		return nil
	}
	for k, c := range p.Coordinates {
		if c.Role == problem.Space {
			f.axes = append(f.axes, axis{Coordinate: c, index: k})
		} else if f.time = k; c.Periodic {
			return nil
		}
	}
	if !f.readEquation() || !f.readConditions() || slices.ContainsFunc(p.Integrals, func(in problem.Integral) bool { return !f.canTake(in) }) {
		return nil
	}
	f.removeOffset()
	if f.time != none && f.hasWallData() {
		return nil
	}
	return f
}

// wantsSlopes says whether an output or an integral has a derivative.
func (f *Form) wantsSlopes() bool {
	hasSlope := func(r *problem.Residual) bool {
		return slices.ContainsFunc(r.Slots, func(slot problem.Slot) bool { return slot.Order() > 0 })
	}
	return slices.ContainsFunc(f.Outputs, func(o problem.Output) bool { return hasSlope(o.Value) }) ||
		slices.ContainsFunc(f.Integrals, func(in problem.Integral) bool { return hasSlope(in.Integrand) })
}

// IsPlain says whether the data have so few terms that the solution is small.
func (f *Form) IsPlain() bool {
	const few = 4
	count := len(f.sources) + len(f.starts)
	for _, a := range f.axes {
		count += len(a.walls[0].data) + len(a.walls[1].data)
	}
	return count <= few
}

func (f *Form) hasWallData() bool {
	return slices.ContainsFunc(f.axes, func(a axis) bool { return len(a.walls[0].data)+len(a.walls[1].data) > 0 })
}

// products is [problem.Problem.Products], but fails for a factor that depends on the time or that points could miss.
func (f *Form) products(r *problem.Residual, at map[int]float64, side int) ([]problem.Product, bool) {
	const points = 1025
	products, ok := f.Products(r, at, side)
	seen := map[problem.Factor]bool{}
	for _, product := range products {
		for k, factor := range product.Factors {
			c := f.Coordinates[k]
			ok = ok && k != f.time && (seen[factor] || f.ShowsAt(factor, floats.Span(make([]float64, points), c.Low, c.High)))
			seen[factor] = true
		}
	}
	return products, ok
}

// readEquation writes the equation as L u + f = 0, or = u_t, where L diffuses along every axis.
func (f *Form) readEquation() bool {
	products, ok := f.products(f.Equations[0], nil, problem.NoSide)
	isRate := func(p problem.Product) bool {
		return len(p.Slots) == 1 && slices.Equal(f.AxesOf(p.Slots[0]), []int{f.time})
	}
	leading := slices.IndexFunc(products, isRate)
	if f.time == none {
		leading = slices.IndexFunc(products, func(p problem.Product) bool { return len(p.Slots) == 1 && p.Slots[0].Order() == 2 })
	}
	if !ok || leading < 0 {
		return false
	}
	unit := -products[leading].Scale
	if f.time == none {
		unit = f.atCentre(products[leading])
	}
	for k, product := range products {
		product.Scale /= unit
		switch {
		case len(product.Slots) == 0:
			f.sources = append(f.sources, product)
		case isRate(product):
			ok = ok && k == leading && len(product.Factors) == 0
		default:
			ok = ok && len(product.Slots) == 1 && f.addToOperator(product)
		}
	}
	return ok && !slices.ContainsFunc(f.axes, func(a axis) bool { return !f.diffuses(a) })
}

func (f *Form) atCentre(p problem.Product) float64 {
	for k, factor := range p.Factors {
		p.Scale *= f.ValuesOf(factor, []float64{(f.Coordinates[k].Low + f.Coordinates[k].High) / 2})[0]
	}
	return p.Scale
}

// addToOperator adds a term to the operator of the one axis that it involves. A constant multiple of the unknown is shared among all axes.
func (f *Form) addToOperator(term problem.Product) bool {
	along := f.AxesOf(term.Slots[0])
	own := slices.Compact(slices.AppendSeq(slices.Clone(along), maps.Keys(term.Factors)))
	if len(own) > 1 || len(along) > 2 || slices.Contains(own, f.time) {
		return false
	}
	if len(own) == 0 {
		term.Scale /= float64(len(f.axes))
	}
	for k := range f.axes {
		if a := &f.axes[k]; len(own) == 0 || a.index == own[0] {
			a.coefficients[len(along)] = append(a.coefficients[len(along)], term)
		}
	}
	return true
}

// coefficient returns the factor of a derivative along an axis, at some values of its coordinate.
func (f *Form) coefficient(a axis, order int, at []float64) []float64 {
	values := make([]float64, len(at))
	for _, term := range a.coefficients[order] {
		floats.AddScaled(values, term.Scale, f.ValuesOf(term.Factors[a.index], at))
	}
	return values
}

// diffuses says whether an axis's second derivative has a coefficient that is nowhere near zero, so that each end takes a condition.
func (f *Form) diffuses(a axis) bool {
	const points, least = 1025, 1e-4
	values := f.coefficient(a, 2, floats.Span(make([]float64, points), a.Low, a.High))
	return slices.Min(values) > least*slices.Max(values)
}

// readConditions reports whether there is just one for each side and for the start, and no other.
func (f *Form) readConditions() bool {
	used := make([]bool, len(f.Conditions))
	read := func(axis int, at float64, side int) (w wall, ok bool) {
		covering, known := f.covering(axis, at)
		if !known || len(covering) != 1 {
			return w, false
		}
		used[covering[0]] = true
		return f.readWall(f.Conditions[covering[0]].Residual, axis, at, side)
	}
	for k, a := range f.axes {
		for end := 0; end < 2 && !a.Periodic; end++ {
			var ok bool
			if f.axes[k].walls[end], ok = read(a.index, []float64{a.Low, a.High}[end], a.index); !ok {
				return false
			}
		}
	}
	if f.time != none {
		start, ok := read(f.time, f.Coordinates[f.time].Low, problem.NoSide)
		if !ok || start.slope != 0 {
			return false
		}
		f.starts = scaled(start.data, -1/start.value)
	}
	return !slices.Contains(used, false)
}

// covering lists the conditions that hold on a side. It reports whether the others are sure to hold nowhere on it.
func (f *Form) covering(axis int, at float64) (conditions []int, known bool) {
	known = true
	for k, c := range f.Conditions {
		covers, isKnown := c.Place.Covers(axis, at)
		if known = known && isKnown; covers {
			conditions = append(conditions, k)
		}
	}
	return conditions, known
}

func (f *Form) readWall(r *problem.Residual, axis int, at float64, side int) (w wall, ok bool) {
	products, ok := f.products(r, map[int]float64{axis: at}, side)
	for _, p := range products {
		switch {
		case len(p.Slots) == 0:
			w.data = append(w.data, p)
		case len(p.Slots) > 1 || len(p.Factors) > 0:
			ok = false
		case p.Slots[0].Order() == 0:
			w.value += p.Scale
		default:
			w.slope, ok = w.slope+p.Scale, ok && slices.Equal(f.AxesOf(p.Slots[0]), []int{axis})
		}
	}
	return w, ok && (w.value != 0 || w.slope != 0)
}

// scaled returns some products without their slots, times a number.
func scaled(products []problem.Product, by float64) []problem.Product {
	return cloud.Map(products, func(p problem.Product) problem.Product {
		return problem.Product{Scale: by * p.Scale, Factors: p.Factors}
	})
}

// removeOffset takes out the constant that meets most of the conditions, as each side with data costs as much as a source.
func (f *Form) removeOffset() {
	votes := map[float64]int{}
	for _, a := range f.axes {
		for _, w := range a.walls {
			if w.value == 0 || len(w.data) > 1 || len(w.data) == 1 && len(w.data[0].Factors) > 0 {
				continue
			}
			own := 0.0
			if len(w.data) == 1 {
				own = -w.data[0].Scale / w.value
			}
			if votes[own]++; votes[own] > votes[f.offset] {
				f.offset = own
			}
		}
	}
	for k, a := range f.axes {
		f.sources = append(f.sources, scaled(a.coefficients[0], f.offset)...)
		for end, w := range a.walls {
			f.axes[k].walls[end].data = problem.Collected(append(w.data, problem.Product{Scale: w.value * f.offset}))
		}
	}
	if f.sources = problem.Collected(f.sources); f.time != none {
		f.starts = problem.Collected(append(f.starts, problem.Product{Scale: -f.offset}))
	}
}
