package examples

import "math"

// A solution is what a problem's answer must be.
type solution struct {
	// at returns the outputs at a point, or nil outside the shape.
	at func(point []float64) []float64
	// numbers holds the parameters, and the outputs that are single numbers.
	numbers map[string]float64
}

var exact = map[string]func() solution{
	"buckling": buckling, "burgers": burgers, "cable": cable, "cantilever": cantilever, "catalyst": catalyst,
	"couette": couette, "fin": fin, "lagged-pipe": laggedPipe, "orbit": orbit, "reactor": reactor,
	"ring-down": ringDown, "tank": tank, "torsion": torsion, "water-hammer": waterHammer,
}

// root finds by bisection where an increasing function is zero.
func root(low, high float64, f func(float64) float64) float64 {
	for range 60 {
		if middle := (low + high) / 2; f(middle) < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

func buckling() solution {
	const length, stiffness = 3, 210e9 * 2e-6
	z := root(math.Pi, 1.5*math.Pi, func(z float64) float64 { return math.Tan(z) - z })
	mean := (1-math.Cos(z))/z - math.Sin(z) + z/2
	return solution{func(p []float64) []float64 {
		s := z * p[0] / length
		return []float64{(math.Sin(s) - z*math.Cos(s) + z - s) / mean}
	}, map[string]float64{"P": stiffness * z * z / (length * length)}}
}

// burgers sums the Cole-Hopf integrals by the trapezoidal rule, which converges
// exponentially for them.
func burgers() solution {
	const nu = 0.01 / math.Pi
	return solution{at: func(p []float64) []float64 {
		var moment, mass float64
		for s := -12.0; s <= 12; s += 0.125 {
			sin, cos := math.Sincos(math.Pi * (p[0] - s*math.Sqrt(4*nu*p[1])))
			weight := math.Exp(-s*s - cos/(2*math.Pi*nu))
			moment, mass = moment-sin*weight, mass+weight
		}
		return []float64{moment / mass}
	}}
}

// cable puts line charges at the two points that are each other's images in both circles.
func cable() solution {
	const shield, core, offset, permittivity = 0.005, 0.002, 0.001, 2.25 * 8.854e-12
	sum := (shield*shield + offset*offset - core*core) / offset
	near := (sum - math.Sqrt(sum*sum-4*shield*shield)) / 2
	potential := func(x, y float64) float64 { return math.Log(math.Hypot(x-(sum-near), y) / math.Hypot(x-near, y)) }
	drop := potential(offset+core, 0) - potential(shield, 0)
	return solution{func(p []float64) []float64 {
		if math.Hypot(p[0], p[1]) > shield || math.Hypot(p[0]-offset, p[1]) < core {
			return nil
		}
		return []float64{1000 * (potential(p[0], p[1]) - potential(shield, 0)) / drop}
	}, map[string]float64{"capacitance": 2 * math.Pi * permittivity / drop}}
}

func cantilever() solution {
	const length, modulus, depth, load, force = 2, 210e9, 0.1, 400, 1500
	const inertia = 0.05 * depth * depth * depth / 12
	return solution{at: func(p []float64) []float64 {
		x, arm := p[0], length-p[0]
		deflection := x * x * (load*(6*length*length-4*length*x+x*x)/24 + force*(3*length-x)/6) / (modulus * inertia)
		return []float64{deflection, (load*arm*arm/2 + force*arm) * depth / 2 / inertia}
	}}
}

func catalyst() solution {
	return solution{at: func(p []float64) []float64 {
		r, phi := p[0], p[1]
		return []float64{math.Sinh(phi*r) / (r * math.Sinh(phi))}
	}}
}

// couette has the speed a·r + b/r about the axis.
func couette() solution {
	const shaft, sleeve, density, viscosity, omega = 0.03, 0.05, 900, 0.3, 10
	const a = -omega * shaft * shaft / (sleeve*sleeve - shaft*shaft)
	const b = -a * sleeve * sleeve
	pressure := func(r float64) float64 { return density * (a*a*r*r/2 + 2*a*b*math.Log(r) - b*b/(2*r*r)) }
	return solution{at: func(p []float64) []float64 {
		r := math.Hypot(p[0], p[1])
		if r < shaft || r > sleeve {
			return nil
		}
		turning := a + b/(r*r)
		return []float64{-turning * p[1], turning * p[0], pressure(r) - pressure(sleeve), viscosity * 2 * b / (r * r)}
	}}
}

// fin is a sum of modes cos(m·y), where m·tan(m·b) = h/k.
func fin() solution {
	const length, b, k, h, air, excess = 0.04, 0.005, 15.0, 200, 293.15, 60
	type mode struct{ m, size, echo float64 }
	modes, heat := make([]mode, 2000), 0.0
	for n := range modes {
		z := root(float64(n)*math.Pi, (float64(n)+0.5)*math.Pi, func(z float64) float64 { return z*math.Tan(z) - h*b/k })
		m := z / b
		echo := (m - h/k) / (m + h/k) * math.Exp(-m*length) // what the tip reflects
		size := excess * 4 * math.Sin(z) / (2*z + math.Sin(2*z)) / (1 + echo*math.Exp(-m*length))
		modes[n] = mode{m, size, echo}
		heat += 2 * k * size * (1 - echo*math.Exp(-m*length)) * math.Sin(z)
	}
	return solution{func(p []float64) []float64 {
		temperature := air
		for _, c := range modes {
			if c.m*p[0] > 40 {
				break
			}
			temperature += c.size * (math.Exp(-c.m*p[0]) + c.echo*math.Exp(c.m*(p[0]-length))) * math.Cos(c.m*p[1])
		}
		return []float64{temperature}
	}, map[string]float64{"heat": heat}}
}

func laggedPipe() solution {
	const bore, steel, wool = 0.05, 0.056, 0.1
	resistance := func(r float64) float64 {
		return (math.Log(min(r, steel)/bore)/45 + math.Log(max(r, steel)/steel)/0.04) / (2 * math.Pi)
	}
	loss := (450 - 290) / (resistance(wool) + 1/(2*math.Pi*wool*10))
	return solution{func(p []float64) []float64 { return []float64{450 - loss*resistance(p[0])} }, map[string]float64{"loss": loss}}
}

func orbit() solution {
	const mu, a, e = 3.986e14, 2.66e7, 0.74
	return solution{at: func(p []float64) []float64 {
		mean := p[0] * math.Sqrt(mu/(a*a*a))
		anomaly := root(mean-1, mean+1, func(z float64) float64 { return z - e*math.Sin(z) - mean })
		return []float64{a * (math.Cos(anomaly) - e), a * math.Sqrt(1-e*e) * math.Sin(anomaly)}
	}}
}

func reactor() solution {
	const start, k1, k2 = 500, 1e-3, 1e3
	return solution{at: func(p []float64) []float64 {
		a := start * math.Exp(-k1*p[0])
		b := k1 / (k2 - k1) * (a - start*math.Exp(-k2*p[0]))
		return []float64{a, b, start - a - b}
	}}
}

func ringDown() solution {
	const mass, damping, stiffness = 12.0, 90, 48000
	const decay = damping / (2 * mass)
	frequency := math.Sqrt(stiffness/mass - decay*decay)
	return solution{func(p []float64) []float64 {
		sin, cos := math.Sincos(frequency * p[0])
		return []float64{0.002 * math.Exp(-decay*p[0]) * (cos + decay/frequency*sin)}
	}, map[string]float64{"c": damping, "k": stiffness}}
}

func tank() solution {
	const diameter, start = 3, 2.5
	timeToEmpty := func(level float64) float64 {
		return math.Pi * math.Pow(level, 1.5) * (2.0*diameter/3 - 2*level/5) / (1.2e-3 * math.Sqrt(2*9.81))
	}
	return solution{at: func(p []float64) []float64 {
		return []float64{root(0, start, func(level float64) float64 { return timeToEmpty(level) + p[0] - timeToEmpty(start) })}
	}}
}

// torsion's stress function is in proportion to the product of the distances from the sides.
func torsion() solution {
	const side, rate = 0.03, 80e9 * 0.02
	root3 := math.Sqrt(3)
	height := side * root3 / 2
	return solution{func(p []float64) []float64 {
		x, y, c := p[0], p[1], rate/(2*height)
		sides := (height-y)*(height-y) - 3*x*x
		if sides < 0 {
			return nil
		}
		return []float64{c * y * sides, c * (sides - 2*y*(height-y)), 6 * c * x * y}
	}, map[string]float64{"torque": rate * root3 * math.Pow(side, 4) / 80}}
}

// waterHammer is the pulse and its image in the valve.
func waterHammer() solution {
	const length, speed = 600, 1200
	pulse := func(x float64) float64 { return 1e5 * math.Exp(-(x-length/2)*(x-length/2)/(60*60)) }
	return solution{at: func(p []float64) []float64 {
		return []float64{4e5 + pulse(p[0]-speed*p[1]) + pulse(2*length-p[0]-speed*p[1])}
	}}
}
