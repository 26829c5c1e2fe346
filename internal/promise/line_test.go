package promise

import (
	"fmt"
	"math"

	"github.com/pounet/pounet"
)

func secondOrder(d *draw) {
	x := d.space("x", 0, 1)
	u := d.unknown("u", d.rough(x, 1e-4, 2))
	k := d.positive(x)
	d.equation(product(-1, d.diffusion(k, u.term, x)), product(d.between(-3, 3), x.diff(u.term, 1)), d.reaction(u.term))
	d.walls(u, x)
	if d.chance(0.4) {
		d.output("flux", product(k, x.diff(u.term, 1)))
	}
}

func higherOrder(d *draw) {
	x, order := d.space("x", 0, 1), 3+d.IntN(2)
	u := d.unknown("u", d.rough(x, 1e-3, order))
	d.start(u, x, 0, 2)
	if order == 3 {
		d.equation(product(d.positive(x), x.diff(u.term, 3)), product(-d.between(0, 2), x.diff(u.term, 1)))
		d.fix(u, x.place(1))
		return
	}
	moment := product(d.positive(x), x.diff(u.term, 2))
	d.equation(x.diff(moment, 2), d.reaction(u.term))
	for _, k := range [][]int{{0, 1}, {0, 2}, {2, 3}}[d.IntN(3)] { // clamped, pinned or free
		d.condition(x.diff(u.term, k), x.place(1))
	}
	if d.chance(0.4) {
		d.output("moment", moment)
	}
}

func initialValue(d *draw) {
	t, order := d.time(d.decades(1, 30)), 1+d.IntN(4)
	u := d.unknown("u", d.rough(t, 1e-3, order))
	// Factors that damp or ring keep the equation stable.
	left := u.term
	for range order / 2 {
		left = sum(t.diff(left, 2), product(d.decades(1e-3, 3), t.diff(left, 1)), product(d.decades(0.3, 100), left))
	}
	if order%2 == 1 {
		left = sum(t.diff(left, 1), product(d.decades(0.01, 1e4), left))
	}
	if order == 1 {
		left = sum(left, d.reaction(u.term))
	}
	d.equation(left)
	d.start(u, t, 0, order)
}

// growth has a bounded solution beside others that grow, and so amplify every error.
func growth(d *draw) {
	t, rate := d.time(1), d.between(3, math.Log(d.tolerance*1e17))
	u, order := d.unknown("u", d.smooth(t)), 1+d.IntN(2)
	profile := []term{lift(1), product(3, cos(product(math.Pi, t.term))), product(-3, cos(product(math.Pi, t.term)))}[d.IntN(3)]
	d.equation(t.diff(u.term, order), product(-math.Pow(rate, float64(order)), profile, u.term))
	d.start(u, t, 0, order)
}

// takeOff is the logistic curve from a tiny start, whose error sets the time of the rise.
func takeOff(d *draw) {
	t, delay := d.time(1), d.between(3, 20)
	rate := delay / d.between(0.4, 0.9)
	u := d.unknown("u", power(sum(1, exp(minus(delay, product(rate, t.term)))), -1))
	d.loosen(min(1e-2, 1e-15*math.Exp(delay)*math.Abs(u.offset/u.amplitude))) // or rounding the start would change the truth
	d.law(t.diff(u.term, 1), product(-rate, u.term, minus(1, u.term)))
	d.start(u, t, 0, 1)
}

func oscillators(d *draw) {
	t := d.time(d.decades(2, 30))
	u, v, w := d.unknown("u", d.smooth(t)), d.unknown("v", d.rough(t, 1e-2, 1)), d.unknown("w", d.smooth(t))
	spin := product(d.decades(0.3, 10), sum(1, product(0.2, w.term)))
	d.equation(t.diff(u.term, 1), product(spin, v.term), d.reaction(u.term))
	d.equation(t.diff(v.term, 1), product(-1, spin, u.term), product(0.3, v.term))
	d.equation(product(d.decades(1e-6, 1), t.diff(w.term, 1)), w.term, product(-0.2, u.term))
	for _, f := range []field{u, v, w} {
		d.start(f, t, 0, 1)
	}
}

func coupledLines(d *draw) {
	x, coupling := d.space("x", 0, 1), d.decades(0.1, 1e3)
	u, v := d.unknown("u", d.rough(x, 1e-3, 2)), d.unknown("v", d.smooth(x))
	d.equation(product(-d.decades(1e-4, 1), x.diff(u.term, 2)), product(coupling, v.term), d.reaction(u.term))
	d.equation(product(-1, x.diff(v.term, 2)), product(-coupling, u.term))
	d.walls(u, x)
	d.walls(v, x)
}

func resonance(d *draw) {
	x := d.space("x", 0, 1)
	k := math.Pi * math.Floor(d.decades(1, 40)) * (1 + d.sign()*d.decades(1e-7, 1e-2))
	u := d.unknown("u", sum(d.smooth(x), product(d.strength(), sin(product(k, x.term)))))
	d.equation(x.diff(u.term, 2), product(k*k, u.term))
	d.fix(u, "on boundary")
}

// weakAnchor is nearly insulated, so that its level rests on a slight term.
func weakAnchor(d *draw) {
	x, slight := d.space("x", 0, 1), d.decades(1e-8, 1e-2)
	u := d.unknown("u", d.rough(x, 1e-2, 2))
	d.equation(product(-1, d.diffusion(d.positive(x), u.term, x)), product(slight, u.term))
	d.condition(x.diff(u.term, 1), x.place(0))
	d.condition(x.diff(u.term, 1), x.place(1))
}

// thinLayer has no source to show where its layers are.
func thinLayer(d *draw) {
	x, width := d.space("x", 0, 1), d.decades(1e-7, 1e-2)
	layer := product(d.strength(), exp(d.across(x, 1, width)))
	var u field
	switch d.IntN(3) {
	case 0:
		u = d.unknown("u", sum(x.term, layer))
		d.law(product(-width, x.diff(u.term, 2)), x.diff(u.term, 1), -1)
	case 1:
		u = d.unknown("u", sum(x.term, layer, exp(d.across(x, 0, -width))))
		d.law(product(-width*width, x.diff(u.term, 2)), u.term, product(-1, x.term))
	default: // at a turning point
		z := d.across(x, d.within(x), math.Sqrt(width)/10)
		u = d.unknown("u", erf(z))
		d.law(product(math.Sqrt(width)/10, x.diff(u.term, 2)), product(2, z, x.diff(u.term, 1)))
	}
	d.fix(u, "on boundary")
}

// pointLoad has a narrow source whose whole effect is felt far away.
func pointLoad(d *draw) {
	x, width := d.space("x", 0, 1), d.decades(1e-6, 1e-2)
	z, strength := d.across(x, d.within(x), width), d.strength()
	background := d.smooth(x)
	u := d.unknown("u", sum(background, product(strength, ramp(z, width))))
	d.law(x.diff(u.term, 2), product(-1, x.diff(background, 2)), product(-strength/width/math.SqrtPi, bell(z)))
	d.walls(u, x)
}

// kick is a brief pulse that sets a store to a new level.
func kick(d *draw) {
	t := d.time(1)
	u := d.unknown("u", sum(d.smooth(t), product(d.strength(), erf(d.across(t, d.within(t), d.decades(1e-6, 1e-2))))))
	d.equation(t.diff(u.term, 1))
	d.start(u, t, 0, 1)
}

func laminate(d *draw) {
	x, first, rate := d.space("x", 0, 1), d.between(0.1, 0.6), d.between(0.5, 4)
	second := first + d.decades(1e-5, 0.3)
	k, truth := d.layers(x.term, func(v operand) term { return sin(product(rate, v)) }, first, second)
	d.mark([]axis{x}, first)
	u := d.unknown("u", truth)
	d.equation(d.diffusion(k, u.term, x))
	d.walls(u, x)
	if d.chance(0.5) {
		d.output("flux", product(k, x.diff(u.term, 1)))
	}
}

func radial(d *draw) {
	curved := 1 + d.IntN(2)
	d.Geometry = []string{"cylindrical", "spherical"}[curved-1]
	r := d.newAxis("r", []float64{0, d.decades(1e-5, 0.5)}[d.IntN(2)], 1, 0, d.length)
	truth := sum(cos(product(d.decades(1, 30), r.term)), product(d.strength(), bell(d.across(r, 0, d.decades(1e-3, 1)))))
	core := lift(0)
	if r.low > 0 { // harmonic, so left out of the source
		core = []term{product(0.2, log(r.term)), product(r.low, power(r.term, -1))}[curved-1]
	}
	u := d.unknown("u", sum(truth, core))
	lap := sum(r.diff(truth, 2), product(curved, power(r.term, -1), r.diff(truth, 1)))
	d.equation(lap.spelt("%v*lap(%s)", d.length*d.length, u.stated), product(-1, d.reaction(u.term)))
	d.wall(u, r.diff(u.term, 1), r.place(1), false)
	if r.low > 0 {
		d.wall(u, product(-1, r.diff(u.term, 1)), r.place(r.low), true)
	}
}

func ring(d *draw) {
	x := d.space("x", 0, 2*math.Pi)
	d.Periodic = []string{"x"}
	centre := d.within(x)
	d.mark([]axis{x}, centre)
	peak := exp(product(-d.decades(1, 1e6), power(sin(product(0.5, minus(x.term, centre))), 2)))
	u := d.unknown("u", sum(sin(product(1+d.IntN(20), x.term)), product(d.strength(), peak)))
	d.equation(product(-1, x.diff(u.term, 2)), product(d.between(-5, 5), x.diff(u.term, 1)), product(d.decades(1e-4, 10), u.term), d.reaction(u.term))
}

func eigenvalue(d *draw) {
	x, k := d.space("x", 0, 1), math.Pi*float64(1+d.IntN(6))
	u := d.unknown("u", sin(product(k, x.term)))
	d.law(x.diff(u.term, 2), product(d.parameter("E", k*k, 1.05), u.term))
	d.fix(u, "on boundary")
	d.Conditions = append(d.Conditions, fmt.Sprintf("integral(%s^2) = %v", u.stated, d.length/2))
	d.guess(u)
}

// calibration finds a coefficient from exact observations, or from a spare condition.
func calibration(d *draw) {
	x := d.space("x", 0, 1)
	u := d.unknown("u", sum(3, d.rough(x, 1e-2, 2)))
	d.equation(product(-1, x.diff(u.term, 2)), product(d.parameter("c", d.decades(1e-3, 100), 3), u.term))
	d.fix(u, "on boundary")
	if d.chance(0.5) {
		d.condition(x.diff(u.term, 1), x.place(1))
		return
	}
	d.observe(u, 3+d.IntN(20))
}

// observe adds exact readings of a field at random points.
func (d *draw) observe(f field, count int) {
	columns := make([]pounet.Column, len(d.axes)+1)
	for range count {
		actual, unit := d.pointIn(d.bounds())
		for j, v := range append(actual, d.outputs[f.name].at(unit)) {
			columns[j].Values = append(columns[j].Values, v)
		}
	}
	for j, a := range d.axes {
		columns[j].Name = a.name
	}
	columns[len(d.axes)].Name = f.name
	d.Observations = append(d.Observations, columns)
}

// totals has outputs that are numbers, whose integrands are positive derivatives.
func totals(d *draw) {
	x := d.space("x", 0, 1)
	u := d.unknown("u", sum(product(6, x.term), d.smooth(x)))
	d.equation(product(-1, x.diff(u.term, 2)), d.reaction(product(0.2, u.term)))
	d.walls(u, x)
	primitive := sum(power(sum(u.term, 3), 2), product(30, erf(d.across(x, d.within(x), d.decades(1e-5, 0.1)))))
	d.Outputs = append(d.Outputs, pounet.Output{Name: "total", Expression: "integral(" + x.diff(primitive, 1).stated + ")"})
	d.numbers["total"] = d.length * (primitive.at([]float64{1}) - primitive.at([]float64{0}))
}
