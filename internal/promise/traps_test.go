package promise

import (
	"fmt"
	"math"

	"github.com/pounet/pounet"
)

// shiver adds a fast ripple that is slight in the solution and large in its derivatives.
func shiver(d *draw) {
	x, radians := d.space("x", 0, 1), d.decades(50, 3000)
	u := d.unknown("u", sum(d.smooth(x), product(d.strength()/math.Pow(radians, d.between(0, 2)), d.wave(radians, x))))
	d.equation(x.diff(u.term, 2))
	d.walls(u, x)
	if d.chance(0.5) {
		d.output("derived", x.diff(u.term, 1+d.IntN(3)))
	}
}

// metastable has a level between its layers that is set by exponentially small terms.
func metastable(d *draw) {
	x, stiffness := d.space("x", -1, 1), d.between(3, 25)
	u := d.unknown("u", sum(d.between(-1, 1), product(x.term, exp(product(stiffness, minus(power(x.term, 2), 1))))))
	d.equation(x.diff(u.term, 2), product(-2*stiffness, x.term, x.diff(u.term, 1)))
	d.fix(u, "on boundary")
}

// fold is Bratu's problem, just short of where its two solutions meet.
func fold(d *draw) {
	x, rate := d.space("x", -1, 1), 1.19967864-d.decades(1e-3, 0.5)
	cosh := func(v operand) term { return product(0.5, sum(exp(v), exp(product(-1, v)))) }
	u := d.unknown("u", product(2, minus(log(cosh(rate)), log(cosh(product(rate, x.term))))))
	d.law(x.diff(u.term, 2), product(2*math.Pow(rate/math.Cosh(rate), 2), exp(u.term)))
	d.fix(u, "on boundary")
}

// separatrix leaves a saddle and creeps back to it.
func separatrix(d *draw) {
	t, delay := d.time(d.between(4, 14)), d.between(1, 5)
	u := d.unknown("u", product(2, power(sum(exp(minus(t.term, delay)), exp(minus(delay, t.term))), -1)))
	d.loosen(min(1e-2, 1e-15*math.Exp(t.high)*math.Abs(u.offset/u.amplitude)))
	d.law(t.diff(u.term, 2), product(-1, u.term), product(2, power(u.term, 3)))
	d.start(u, t, 0, 2)
}

func blowUp(d *draw) {
	t, gap := d.time(1), d.decades(1e-5, 0.1)
	u := d.unknown("u", power(product(-gap, d.across(t, 1+gap, gap)), -1))
	d.spots[0][0] = 1
	d.loosen(min(1e-2, 1e-15/gap*max(1, math.Abs(u.offset/u.amplitude), math.Abs(t.origin/t.unit))))
	d.law(t.diff(u.term, 1), product(-1, power(u.term, 2)))
	d.start(u, t, 0, 1)
}

// orbit drifts in phase by any error in its energy.
func orbit(d *draw) {
	t := d.time(d.decades(5, 200))
	u, v := d.unknown("u", cos(t.term)), d.unknown("v", sin(t.term))
	d.loosen(1e-8)
	pull := power(sum(power(u.term, 2), power(v.term, 2)), -1.5)
	for _, f := range []field{u, v} {
		d.law(t.diff(f.term, 2), product(pull, f.term))
		d.start(f, t, 0, 2)
	}
}

// constrained has an unknown with no derivative, which follows from that of another.
func constrained(d *draw) {
	t := d.time(d.decades(1, 10))
	u, v, w := d.unknown("u", d.smooth(t)), d.unknown("v", d.rough(t, 1e-2, 1)), d.unknown("w", d.smooth(t))
	d.equation(t.diff(u.term, 1), product(-1, w.term), v.term)
	d.equation(t.diff(v.term, 1), v.term, product(-1, u.term))
	d.equation(u.term, product(d.IntN(2), w.term, -1))
	d.start(u, t, 0, 1)
	d.start(v, t, 0, 1)
}

// transient is over in an instant of a long span, and nothing given shows it.
func transient(d *draw) {
	t, brief := d.time(1), d.decades(1e-8, 1e-2)
	decay := product(d.strength(), exp(d.across(t, 0, -brief)))
	u, v := d.unknown("u", sum(t.term, decay)), d.unknown("v", minus(product(0.5, power(t.term, 2)), decay))
	d.law(product(brief, minus(t.diff(u.term, 1), 1)), u.term, product(-1, t.term))
	d.law(t.diff(v.term, 1), product(-1/brief, minus(u.term, t.term)), product(-1, t.term))
	d.Conditions = []string{fmt.Sprintf("u = %v %s", d.outputs["u"].at([]float64{0}), t.place(0)), fmt.Sprintf("v = %v %s", d.outputs["v"].at([]float64{0}), t.place(0))}
}

// difference reports the small gap between two large unknowns.
func difference(d *draw) {
	x, gap := d.space("x", 0, 1), d.decades(max(1e-6, 1e-12/d.tolerance), 0.1)
	common := d.rough(x, 1e-2, 2)
	u, v := d.unknown("u", common), d.unknown("v", sum(common, product(gap, d.smooth(x))))
	d.equation(x.diff(u.term, 2))
	d.equation(x.diff(v.term, 2), product(-1, v.term))
	d.walls(u, x)
	d.walls(v, x)
	d.output("gap", minus(u.term, v.term))
}

// degenerate has no condition at the end where its coefficient vanishes.
func degenerate(d *draw) {
	x := d.space("x", 0, 1)
	u := d.unknown("u", d.smooth(x))
	d.equation(product(-1, d.diffusion(power(x.term, d.between(1, 2)), u.term, x)), product(d.decades(0.1, 10), u.term))
	d.wall(u, x.diff(u.term, 1), x.place(1), true)
}

// barrier has a coefficient that dips smoothly, over a tiny width, to almost nothing.
func barrier(d *draw) {
	x, width := d.space("x", 0, 1), d.decades(1e-6, 1e-2)
	z, strength := d.across(x, d.within(x), width), math.Abs(d.strength())
	truth := sum(x.term, product(strength, erf(z)))
	u := d.unknown("u", truth)
	d.law(d.diffusion(power(x.diff(truth, 1), -1), u.term, x))
	d.fix(u, "on boundary")
}

// heater is a small source with a sharp edge.
func heater(d *draw) {
	d.loosen(1e-7)
	x, y, radius := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(1e-4, 0.05)
	squares := product(1/(radius*radius), d.squaredDistance(x, y))
	u := d.unknown("u", sum(product(x.term, y.term), product(d.strength()/10, below(squares, 1, minus(squares, 1), log(squares)))))
	d.equation(d.laplacian(u.term, x, y))
	d.fix(u, "on boundary")
}

// pinholes has two tiny holes, far apart, of which the solution shows little until they are resolved.
func pinholes(d *draw) {
	d.loosen(1e-4)
	x, y, radius := d.space("x", -1, 1), d.space("y", -1, 1), d.decades(1e-5, 1e-2)
	truth, distances := product(x.term, y.term), []term{}
	for k, name := range []string{"a", "b"} {
		centre := []float64{float64(2*k-1) * d.between(0.2, 0.8), d.between(-0.8, 0.8)}
		d.mark(d.axes, centre...)
		distances = append(distances, d.ball(name, radius, centre...))
		truth = sum(truth, product(d.sign()*d.decades(10*d.tolerance, 0.1), log(distances[k])))
	}
	d.Shape, d.contains = "box - a - b", func(p []float64) bool { return min(distances[0].at(p), distances[1].at(p)) > radius }
	u := d.unknown("u", truth)
	d.law(d.laplacian(u.term, x, y))
	d.fix(u, "on box")
	for k, name := range []string{"a", "b"} {
		d.wall(u, product(-1, slopeAlong(distances[k], u.term, x, y)), "on "+name, true)
	}
}

// seam is a thin step along a slanted line or a circle.
func seam(d *draw) {
	d.loosen(1e-3)
	x, y, width := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(0.01, 0.05)
	level := []term{sum(x.term, product(d.between(-0.3, 0.3), y.term), -0.5), minus(d.squaredDistance(x, y), 0.04)}[d.IntN(2)]
	u := d.unknown("u", sum(d.smooth(x, y), product(d.strength(), erf(product(1/width, level)))))
	d.equation(d.laplacian(u.term, x, y))
	d.walls(u, x, y)
}

// channel is long and insulated, so that its ends alone hold its level.
func channel(d *draw) {
	d.loosen(1e-8)
	x, y := d.space("x", 0, 1), d.space("y", 0, d.decades(1e-4, 0.1))
	u := d.unknown("u", sum(d.rough(x, 1e-2, 3), product(d.strength(), y.high, d.wave(4/y.high, y), d.smooth(x))))
	d.equation(d.laplacian(u.term, x, y))
	d.condition(y.diff(u.term, 1), y.place(0))
	d.condition(y.diff(u.term, 1), y.place(y.high))
	d.walls(u, x)
}

// wind carries a layer to the outflow, with no source to show it.
func wind(d *draw) {
	d.loosen(1e-7)
	x, y, width := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(1e-5, 0.03)
	background := d.smooth(x, y)
	u := d.unknown("u", sum(background, product(d.strength(), sum(1, y.term), exp(d.across(x, 1, width)))))
	operator := func(f term) term {
		return sum(x.diff(f, 1), product(-width, sum(x.diff(f, 2), y.diff(f, 2))))
	}
	d.law(operator(u.term), product(-1, operator(background)))
	d.fix(u, "on boundary")
}

// floating is insulated all round, and an integral gives its level.
func floating(d *draw) {
	d.loosen(1e-8)
	x, y := d.space("x", 0, 1), d.space("y", 0, 1)
	primitive := product(0.2, d.smooth(x, y))
	u := d.unknown("u", x.diff(y.diff(primitive, 1), 1))
	d.equation(d.diffusion(d.positive(x, y), u.term, x, y))
	for _, a := range d.axes {
		d.condition(a.diff(u.term, 1), a.place(0))
		d.condition(a.diff(u.term, 1), a.place(1))
	}
	total := primitive.at([]float64{1, 1}) - primitive.at([]float64{0, 1}) - primitive.at([]float64{1, 0}) + primitive.at([]float64{0, 0})
	d.Conditions = append(d.Conditions, fmt.Sprintf("integral(%s) = %v", u.stated, total*d.length*d.length))
}

// backwards is given at its end, or repeats in time.
func backwards(d *draw) {
	d.loosen(1e-8)
	x, t := d.space("x", 0, 1), d.time(2*math.Pi)
	u := d.unknown("u", sum(d.smooth(x), product(d.wave(5, x), exp(sin(t.term)))))
	d.equation(t.diff(u.term, 1), product(d.decades(1e-3, 1), x.diff(u.term, 2)))
	d.walls(u, x)
	if d.chance(0.5) {
		d.Periodic = []string{"t"}
	} else {
		d.start(u, t, t.high, 1)
	}
}

// surge is a brief pulse, in the sources and conditions of two unknowns.
func surge(d *draw) {
	d.loosen(1e-7)
	x, t := d.space("x", 0, 1), d.time(1)
	z := d.across(t, d.within(t), d.decades(1e-5, 0.01))
	u := d.unknown("u", sum(product(0.5, power(x.term, 2)), t.term, product(d.strength(), erf(z))))
	v := d.unknown("v", sum(d.smooth(t), x.term, product(d.strength(), bell(z), x.term)))
	d.equation(t.diff(u.term, 1), product(-1, x.diff(u.term, 2)))
	d.equation(x.diff(v.term, 2), product(-1, u.term))
	d.start(u, t, 0, 1)
	d.walls(u, x)
	d.walls(v, x)
}

// store reports how much a rod holds at some time.
func store(d *draw) {
	d.loosen(1e-9)
	x, t := d.space("x", 0, 1), d.time(d.decades(0.5, 5))
	primitive := sum(product(6, x.term), d.smooth(x, t))
	u := d.unknown("u", x.diff(primitive, 1))
	d.equation(t.diff(u.term, 1), product(-d.decades(0.01, 1), x.diff(u.term, 2)), d.reaction(product(0.2, u.term)))
	d.start(u, t, 0, 1)
	d.walls(u, x)
	when := t.high * []float64{1, 0.5, d.Float64()}[d.IntN(3)]
	d.Outputs = append(d.Outputs, pounet.Output{Name: "held", Expression: fmt.Sprintf("integral(%s, %s)", u.stated, t.place(when))})
	d.numbers["held"] = d.length * (primitive.at([]float64{1, when}) - primitive.at([]float64{0, when}))
}

// rates finds the constants of a forced oscillator from its readings alone.
func rates(d *draw) {
	d.loosen(1e-9)
	t := d.time(d.decades(2, 8))
	u := d.unknown("u", d.smooth(t))
	d.equation(t.diff(u.term, 2), product(d.parameter("c", d.decades(1e-3, 1), 3), t.diff(u.term, 1)), product(d.parameter("k", d.decades(0.3, 10), 1.5), u.term))
	d.observe(u, 10+d.IntN(100))
}

// source finds a whole unknown function from readings of another.
func source(d *draw) {
	d.loosen(1e-6)
	x := d.space("x", 0, 1)
	truth := d.rough(x, 0.03, 4)
	u, f := d.unknown("u", truth), d.unknown("f", product(0.1, x.diff(truth, 2)))
	d.law(product(0.1, x.diff(u.term, 2)), product(-1, f.term))
	d.fix(u, "on boundary")
	d.observe(u, int(d.decades(100, 2000)))
}
