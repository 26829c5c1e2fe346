package promise

import "math"

// wave is a plane wave, with up to so many radians in a unit along each axis.
func (d *draw) wave(radians float64, axes ...axis) term {
	phase := lift(d.between(0, 2*math.Pi))
	for _, a := range axes {
		phase = sum(phase, product(d.sign()*d.between(0.3, 1)*radians, a.term))
	}
	return sin(phase)
}

// smooth is of size 1, and varies slowly.
func (d *draw) smooth(axes ...axis) term {
	return sum(d.wave(4, axes...), product(d.between(0.1, 0.4), exp(d.wave(2, axes...))))
}

// positive is a coefficient that varies by a factor of up to e², or not at all.
func (d *draw) positive(axes ...axis) term {
	if d.chance(0.4) {
		return lift(1)
	}
	return exp(product(d.between(0.1, 1), d.wave(4, axes...)))
}

// mark notes a spot, given by its place along some axes.
func (d *draw) mark(axes []axis, place ...float64) {
	spot := []float64{math.NaN(), math.NaN(), math.NaN()}
	for k, a := range axes {
		spot[a.index] = place[k]
	}
	d.spots = append(d.spots, spot)
}

// across is the distance from a marked place on an axis, in widths.
func (d *draw) across(a axis, place, width float64) term {
	d.mark([]axis{a}, place)
	return product(1/width, minus(a.term, place))
}

func (d *draw) within(a axis) float64 { return a.low + d.between(0.1, 0.9)*(a.high-a.low) }

// squaredDistance is that from a random marked point.
func (d *draw) squaredDistance(axes ...axis) term {
	squares, centre := lift(0), []float64{}
	for k, a := range axes {
		centre = append(centre, d.within(a))
		squares = sum(squares, power(minus(a.term, centre[k]), 2))
	}
	d.mark(axes, centre...)
	return squares
}

// strength is mostly near 1, and at times so slight that a feature only just matters.
func (d *draw) strength() float64 {
	if d.chance(0.3) {
		return d.sign() * d.decades(min(0.3, 100*d.tolerance), 1)
	}
	return d.sign() * d.between(0.3, 1)
}

// rough is smooth but for one difficulty along an axis, no thinner than a width,
// that suits an equation of the given order.
func (d *draw) rough(a axis, thinnest float64, order int) term {
	width, feature := d.decades(thinnest, 0.1), lift(0)
	switch d.IntN(8) {
	case 0: // oscillation
		feature = d.wave(min(300, 1/width), a)
	case 1: // a boundary layer
		feature = exp(d.across(a, a.high, width))
	case 2: // a front
		feature = tanh(d.across(a, d.within(a), width))
	case 3: // a peak without tails
		feature = bell(d.across(a, d.within(a), width))
	case 4: // and one with
		feature = power(sum(1, power(d.across(a, d.within(a), width), 2)), -1)
	case 5: // a singular end
		feature = power(d.across(a, a.low, a.high-a.low), float64(order)+d.between(-0.4, 0.9))
	case 6: // a singular point
		feature = power(power(d.across(a, d.within(a), a.high-a.low), 2), (float64(order)+d.between(0.1, 0.9))/2)
	}
	return sum(d.smooth(a), product(d.strength(), feature))
}

// reaction never falls as u rises, which keeps the solution unique.
func (d *draw) reaction(u term) term {
	return product(d.decades(0.1, 10), []term{lift(0), lift(0), u, power(u, 3), exp(u), tanh(u)}[d.IntN(6)])
}

// ramp has a bell of unit area as its second derivative.
func ramp(z term, width float64) term {
	return product(width/2, sum(product(z, erf(z)), product(1/math.SqrtPi, bell(z))))
}

// layers returns a coefficient that jumps at rising values of a level, and a
// continuous function whose flux is that of the potential.
func (d *draw) layers(level term, potential func(operand) term, limits ...float64) (k, u term) {
	conductivity := 1.0
	k, u = lift(conductivity), potential(level)
	shift := 0.0
	for _, limit := range limits {
		at, next := potential(limit).at(nil), d.decades(1e-3, 1e3)
		shift, conductivity = shift+at/conductivity-at/next, next
		k, u = below(level, limit, k, conductivity), below(level, limit, u, sum(shift, product(1/conductivity, potential(level))))
	}
	return k, u
}
