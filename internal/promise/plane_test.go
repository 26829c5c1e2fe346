package promise

import (
	"fmt"
	"math"
	"strings"
)

// surface is smooth in several coordinates, but for a ripple, a peak or a layer.
func (d *draw) surface(thinnest float64, axes ...axis) term {
	width, feature := d.decades(thinnest, 0.3), lift(0)
	switch d.IntN(5) {
	case 0:
		feature = d.wave(min(20, 3/width), axes...)
	case 1:
		feature = exp(product(-1/(width*width), d.squaredDistance(axes...)))
	case 2:
		feature = product(exp(d.across(axes[0], axes[0].high, width)), d.wave(3, axes...))
	}
	return sum(d.smooth(axes...), product(d.strength(), feature))
}

func rectangle(d *draw) {
	x, y := d.space("x", 0, 1), d.space("y", 0, []float64{1, d.decades(1e-4, 1)}[d.IntN(2)])
	u := d.unknown("u", d.surface(3e-3, x, y))
	d.equation(product(-1, d.diffusion(d.positive(x, y), u.term, x, y)), product(d.between(-5, 5), x.diff(u.term, 1)), d.reaction(u.term))
	d.walls(u, x, y)
	if d.chance(0.3) {
		d.output("flux", y.diff(u.term, 1))
	}
}

func anisotropic(d *draw) {
	x, y, turn := d.space("x", 0, 1), d.space("y", 0, 1), d.between(0, math.Pi)
	u := d.unknown("u", d.surface(0.03, x, y))
	along := func(f term) term {
		return sum(product(math.Cos(turn), x.diff(f, 1)), product(math.Sin(turn), y.diff(f, 1)))
	}
	d.equation(along(along(u.term)), product(d.decades(1e-6, 1), d.laplacian(u.term, x, y)))
	d.fix(u, "on boundary")
}

func drum(d *draw) {
	x, y := d.space("x", 0, 1), d.space("y", 0, 1)
	m, n := math.Pi*float64(1+d.IntN(5)), math.Pi*float64(1+d.IntN(5))
	u := d.unknown("u", sum(d.smooth(x, y), product(d.strength(), sin(product(m, x.term)), sin(product(n, y.term)))))
	d.equation(d.laplacian(u.term, x, y), product((m*m+n*n)*(1+d.sign()*d.decades(1e-6, 0.1)), u.term))
	d.fix(u, "on boundary")
}

// hotSpot has a source that is far smaller than the plate that it warms.
func hotSpot(d *draw) {
	d.loosen(1e-7)
	x, y, width := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(3e-4, 0.03)
	u := d.unknown("u", sum(d.smooth(x, y), product(d.strength(), exp(product(-1/(width*width), d.squaredDistance(x, y))))))
	d.equation(d.laplacian(u.term, x, y))
	d.walls(u, x, y)
}

// nearPole is harmonic, with a pole just outside: only its boundary values show it.
func nearPole(d *draw) {
	d.loosen(1e-8)
	x, y, gap := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(1e-4, 0.1)
	place := d.within(x)
	d.mark([]axis{x, y}, place, 0)
	depth := sum(y.term, gap)
	u := d.unknown("u", sum(product(x.term, y.term), product(d.strength()*gap, depth, power(sum(power(minus(x.term, place), 2), power(depth, 2)), -1))))
	d.law(d.laplacian(u.term, x, y))
	d.fix(u, "on boundary")
}

// ball names a ball, and returns the distance from its centre.
func (d *draw) ball(name string, radius float64, centre ...float64) term {
	d.Shapes[name] = fmt.Sprintf("ball(%s, %v)", d.point(centre...), radius*d.length)
	squares := lift(0)
	for j, v := range centre {
		squares = sum(squares, power(minus(d.axes[j].term, v), 2))
	}
	return power(squares, 0.5)
}

// slopeAlong is the derivative of f along the gradient of a distance.
func slopeAlong(distance, f term, axes ...axis) term {
	total := lift(0)
	for _, a := range axes {
		total = sum(total, product(a.diff(distance, 1), a.diff(f, 1)))
	}
	return total
}

func disc(d *draw) {
	x, y := d.space("x", -1, 1), d.space("y", -1, 1)
	r := d.ball("rim", 1, 0, 0)
	d.Shape, d.contains = "rim", func(p []float64) bool { return r.at(p) < 1 }
	u := d.unknown("u", d.surface(0.1, x, y))
	d.equation(product(-1, d.diffusion(d.positive(x, y), u.term, x, y)), d.reaction(u.term))
	d.wall(u, slopeAlong(r, u.term, x, y), "on boundary", false)
}

func hole(d *draw) {
	d.loosen(1e-8)
	x, y, radius := d.space("x", -1, 1), d.space("y", -1, 1), d.decades(1e-4, 0.4)
	centre := []float64{d.between(-0.5, 0.5), d.between(-0.5, 0.5)}
	r := d.ball("hole", radius, centre...)
	d.mark(d.axes, centre...)
	d.Shape, d.contains = "box - hole", func(p []float64) bool { return r.at(p) > radius }
	dipole := product(radius, minus(x.term, centre[0]), power(r, -2))
	u := d.unknown("u", sum(product(exp(x.term), sin(y.term)), product(d.strength()/4, log(r)), product(d.strength(), dipole)))
	d.law(d.laplacian(u.term, x, y))
	d.fix(u, "on box")
	d.wall(u, product(-1, slopeAlong(r, u.term, x, y)), "on hole", true)
}

// thinRing is a curved gap, across which the solution changes as much as along it.
func thinRing(d *draw) {
	d.loosen(1e-7)
	x, y, gap := d.space("x", -1, 1), d.space("y", -1, 1), d.decades(2e-3, 0.3)
	r := d.ball("outer", 1, 0, 0)
	d.ball("inner", 1-gap, 0, 0)
	d.Shape, d.contains = "outer - inner", func(p []float64) bool { return r.at(p) < 1 && r.at(p) > 1-gap }
	u := d.unknown("u", sum(product(x.term, y.term), product(d.strength()/gap, log(r))))
	d.law(d.laplacian(u.term, x, y))
	d.fix(u, "on inner")
	d.wall(u, slopeAlong(r, u.term, x, y), "on outer", true)
}

// polygon makes the domain one with these corners.
func (d *draw) polygon(corners ...[2]float64) {
	var points []string
	for _, c := range corners {
		points = append(points, d.point(c[:]...))
	}
	d.Shape = "polygon(" + strings.Join(points, ", ") + ")"
	d.contains = func(p []float64) (inside bool) {
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			if (a[1] > p[1]) != (b[1] > p[1]) && p[0] < a[0]+(p[1]-a[1])/(b[1]-a[1])*(b[0]-a[0]) {
				inside = !inside
			}
		}
		return inside
	}
}

// notch has a re-entrant corner, and the singular solution that belongs to it.
func notch(d *draw) {
	d.loosen(1e-6)
	x, y := d.space("x", -1, 1), d.space("y", -1, 1)
	half := d.between(0.6, 0.98) * math.Pi
	lip := [2]float64{math.Cos(half), math.Sin(half)}
	d.polygon([2]float64{0, 0}, [2]float64{lip[0], -lip[1]}, [2]float64{-0.2, -1}, [2]float64{1, -0.7}, [2]float64{0.8, 1}, [2]float64{-0.2, 1}, lip)
	d.mark(d.axes, 0, 0)
	order := math.Pi / 2 / half
	singular := product(power(sum(power(x.term, 2), power(y.term, 2)), order/2), cos(product(order, angle(y.term, x.term))))
	u := d.unknown("u", sum(product(d.strength(), singular), product(0.3, exp(x.term), cos(y.term))))
	d.law(d.laplacian(u.term, x, y))
	d.fix(u, "on boundary")
}

func sliver(d *draw) {
	d.loosen(1e-8)
	x, y, thickness, rise := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(2e-3, 0.2), d.between(0.1, 0.8)
	d.polygon([2]float64{0, 0}, [2]float64{1, rise}, [2]float64{1, rise + thickness}, [2]float64{0, thickness * d.between(0.1, 1)})
	height := product(1/thickness, minus(y.term, product(rise, x.term)))
	u := d.unknown("u", sum(d.smooth(x, y), product(d.strength(), sin(height))))
	d.equation(d.laplacian(u.term, x, y))
	d.fix(u, "on boundary")
}

// coating is a round inclusion in a shell of a third material.
func coating(d *draw) {
	d.loosen(1e-7)
	x, y, radius := d.space("x", -1, 1), d.space("y", -1, 1), d.between(0.2, 0.6)
	level := sum(power(minus(x.term, d.between(-0.2, 0.2)), 2), power(y.term, 2))
	k, truth := d.layers(level, sin, radius*radius, math.Pow(radius*(1+d.decades(3e-3, 0.3)), 2))
	u := d.unknown("u", truth)
	d.equation(d.diffusion(k, u.term, x, y))
	d.fix(u, "on boundary")
}

func plate(d *draw) {
	d.loosen(1e-8)
	x, y := d.space("x", 0, 1), d.space("y", 0, d.decades(0.1, 1))
	u := d.unknown("u", d.surface(0.1, x, y))
	d.equation(d.laplacian(d.laplacian(u.term, x, y), x, y))
	d.fix(u, "on boundary")
	for _, a := range d.axes {
		d.condition(a.diff(u.term, 1+d.IntN(2)), a.place(a.low))
		d.condition(a.diff(u.term, 1), a.place(a.high))
	}
}

// elastic may be all but incompressible, and is held along one side only.
func elastic(d *draw) {
	d.loosen(1e-8)
	x, y, lambda := d.space("x", 0, 1), d.space("y", 0, d.decades(0.03, 1)), d.decades(0.3, 1e4)
	u, v := d.unknown("u", d.smooth(x, y)), d.unknown("v", d.smooth(x, y))
	pressure, shear := product(lambda, sum(x.diff(u.term, 1), y.diff(v.term, 1))), sum(y.diff(u.term, 1), x.diff(v.term, 1))
	xx, yy := sum(pressure, product(2, x.diff(u.term, 1))), sum(pressure, product(2, y.diff(v.term, 1)))
	d.equation(x.diff(xx, 1), y.diff(shear, 1))
	d.equation(x.diff(shear, 1), y.diff(yy, 1))
	d.fix(u, x.place(0))
	d.fix(v, x.place(0))
	d.condition(xx, x.place(1))
	d.condition(shear, x.place(1))
	for _, end := range []float64{y.low, y.high} {
		d.condition(yy, y.place(end))
		d.condition(shear, y.place(end))
	}
	d.output("shear", shear)
}

func flow(d *draw) {
	d.loosen(1e-8)
	x, y, viscosity := d.space("x", 0, 1), d.space("y", 0, 1), d.decades(0.1, 10)
	stream := product(0.3, d.smooth(x, y))
	u, v, p := d.unknown("u", y.diff(stream, 1)), d.unknown("v", product(-1, x.diff(stream, 1))), d.unknown("p", d.smooth(x, y))
	for j, f := range []field{u, v} {
		carried := sum(product(u.term, x.diff(f.term, 1)), product(v.term, y.diff(f.term, 1)))
		d.equation(carried, d.axes[j].diff(p.term, 1), product(-viscosity, d.laplacian(f.term, x, y)))
		d.fix(f, "on boundary")
	}
	d.law(x.diff(u.term, 1), y.diff(v.term, 1))
	d.fix(p, fmt.Sprintf("%s, y = %v", x.place(0), y.actual(0)))
}

func axisymmetric(d *draw) {
	d.Geometry = "cylindrical"
	r, z := d.newAxis("r", 0, 1, 0, d.length), d.space("z", 0, d.decades(0.1, 10))
	u := d.unknown("u", sum(product(cos(product(d.between(1, 8), r.term)), d.smooth(z)), power(r.term, 2)))
	lap := d.laplacian(u.term, r, z)
	d.equation(sum(lap, product(power(r.term, -1), r.diff(u.term, 1))).spelt("%s", lap.stated))
	d.wall(u, r.diff(u.term, 1), r.place(1), true)
	d.walls(u, z)
}

// family is a line's problem for a whole range of its coefficient.
func family(d *draw) {
	d.loosen(1e-8)
	x, s := d.space("x", 0, 1), d.newAxis("s", 1, d.decades(2, 100), 0, d.scale())
	d.Sweep = []string{"s"}
	u := d.unknown("u", sum(x.term, exp(product(s.term, d.across(x, 1, 1)))))
	d.law(x.diff(u.term, 2), product(-1, s.term, minus(x.diff(u.term, 1), 1)))
	d.fix(u, "on boundary")
}

func solid(d *draw) {
	d.loosen(1e-5)
	x, y, z := d.space("x", -0.5, 0.5), d.space("y", -0.5, 0.5), d.space("z", -0.5, 0.5)
	u := d.unknown("u", d.smooth(x, y, z))
	d.equation(product(-1, d.laplacian(u.term, x, y, z)), u.term)
	if d.chance(0.5) {
		d.walls(u, x, y, z)
		return
	}
	r := d.ball("skin", 0.5, 0, 0, 0)
	d.Shape, d.contains = "skin", func(p []float64) bool { return r.at(p) < 0.5 }
	d.wall(u, slopeAlong(r, u.term, x, y, z), "on boundary", true)
}
