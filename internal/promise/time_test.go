package promise

import "math"

func heat(d *draw) {
	d.loosen(1e-9)
	x, t := d.space("x", 0, 1), d.time(d.decades(0.3, 5))
	u := d.unknown("u", d.surface(0.01, x, t))
	d.equation(t.diff(u.term, 1), product(-d.decades(1e-3, 10), d.diffusion(d.positive(x), u.term, x)), d.reaction(u.term))
	d.start(u, t, 0, 1)
	d.walls(u, x)
}

// spreading starts from a narrow peak, with no source.
func spreading(d *draw) {
	d.loosen(1e-7)
	x, t, width := d.space("x", 0, 1), d.time(d.decades(1e-3, 0.1)), d.decades(1e-4, 0.1)
	spread := power(sum(width*width, product(4, t.term)), -0.5)
	u := d.unknown("u", sum(product(0.1, x.term), product(width, spread, bell(product(spread, d.across(x, d.within(x), 1))))))
	d.mark([]axis{t}, 0)
	d.law(t.diff(u.term, 1), product(-1, x.diff(u.term, 2)))
	d.start(u, t, 0, 1)
	d.fix(u, "on boundary")
}

// flash heats a rod for a moment.
func flash(d *draw) {
	d.loosen(1e-8)
	x, t := d.space("x", 0, 1), d.time(1)
	step := product(d.strength(), erf(d.across(t, d.within(t), d.decades(1e-5, 0.03))))
	u := d.unknown("u", sum(d.smooth(x, t), product(step, sum(1, x.term))))
	d.equation(t.diff(u.term, 1), product(-1, x.diff(u.term, 2)))
	d.start(u, t, 0, 1)
	d.condition(x.diff(u.term, 1), x.place(0))
	d.condition(x.diff(u.term, 1), x.place(1))
}

// unstable has modes that grow from any error, as in a reactor past its critical size.
func unstable(d *draw) {
	d.loosen(1e-8)
	x, t := d.space("x", 0, 1), d.time(1)
	u := d.unknown("u", d.smooth(x, t))
	d.equation(t.diff(u.term, 1), product(-d.decades(0.01, 0.3), x.diff(u.term, 2)), product(-d.between(3, 16), u.term))
	d.start(u, t, 0, 1)
	d.walls(u, x)
}

func advection(d *draw) {
	d.loosen(1e-7)
	x, t := d.space("x", 0, 2*math.Pi), d.time(d.decades(1, 15))
	u := d.unknown("u", exp(product(d.decades(0.5, 10), minus(cos(minus(x.term, t.term)), 1))))
	d.law(t.diff(u.term, 1), x.diff(u.term, 1))
	d.start(u, t, 0, 1)
	if d.chance(0.5) {
		d.Periodic = []string{"x"}
	} else {
		d.fix(u, x.place(0))
	}
}

func waves(d *draw) {
	d.loosen(1e-8)
	x, t := d.space("x", 0, 1), d.time(d.decades(0.5, 4))
	pulse := bell(product(1/d.decades(0.08, 0.5), sum(x.term, t.term, -1)))
	u := d.unknown("u", sum(sin(product(d.decades(2, 15), minus(x.term, t.term))), product(d.strength(), pulse)))
	d.law(t.diff(u.term, 2), product(-1, x.diff(u.term, 2)))
	d.start(u, t, 0, 2)
	d.walls(u, x)
}

// front is the travelling wave of Burgers' equation.
func front(d *draw) {
	d.loosen(1e-7)
	x, t, viscosity, speed := d.space("x", 0, 1), d.time(1), d.decades(0.01, 0.2), d.between(0.1, 0.4)
	u := d.unknown("u", minus(speed, tanh(product(0.5/viscosity, sum(x.term, product(-speed, t.term), -0.3)))))
	d.law(t.diff(u.term, 1), product(u.term, x.diff(u.term, 1)), product(-viscosity, x.diff(u.term, 2)))
	d.start(u, t, 0, 1)
	d.fix(u, "on boundary")
}

// dispersion is of the third or fourth order, on a ring.
func dispersion(d *draw) {
	d.loosen(1e-7)
	x, t := d.space("x", 0, 2*math.Pi), d.time(d.decades(0.3, 2))
	d.Periodic = []string{"x"}
	u := d.unknown("u", sum(sin(minus(x.term, t.term)), product(d.strength(), cos(product(2+d.IntN(2), x.term)), d.wave(3, t))))
	d.equation(t.diff(u.term, 1), product(d.IntN(2), u.term, x.diff(u.term, 1)), product(d.decades(0.01, 1), x.diff(u.term, 3+d.IntN(2))))
	d.start(u, t, 0, 1)
}

func coolingPlate(d *draw) {
	d.loosen(1e-5)
	x, y, t := d.space("x", 0, 1), d.space("y", 0, 1), d.time(0.5)
	u := d.unknown("u", d.smooth(x, y, t))
	d.equation(t.diff(u.term, 1), product(-d.decades(0.01, 1), d.laplacian(u.term, x, y)))
	d.start(u, t, 0, 1)
	d.walls(u, x, y)
}

// diffusivity finds a coefficient from readings, which may also stand in for the start.
func diffusivity(d *draw) {
	d.loosen(1e-7)
	x, t, k := d.space("x", 0, 1), d.time(1), d.decades(0.02, 0.3)
	mode := func(n float64) term {
		return product(sin(product(n*math.Pi, x.term)), exp(product(-k*n*n*math.Pi*math.Pi, t.term)))
	}
	u := d.unknown("u", sum(mode(1), product(d.strength(), mode(2))))
	d.law(t.diff(u.term, 1), product(-1, d.parameter("k", k, 3), x.diff(u.term, 2)))
	d.fix(u, "on boundary")
	if d.chance(0.5) {
		d.start(u, t, 0, 1)
	}
	d.observe(u, 20+d.IntN(100))
}
