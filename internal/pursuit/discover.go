package pursuit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// Where the residual is a function of one level, its gradient is parallel to the level's at every point. So a new level starts as
// the one whose gradient best lines up with the residual's (Bigoni, Marzouk, Prieur and Zahm, 2022). A random start would
// see nothing of a thin front or a short wave. On the boundary only the part of the gradient along it is used.

// difference is the step for a gradient, in the scaled coordinates.
const difference = 1e-6

// A slope is the residual's gradient at a point, in the scaled coordinates.
type slope struct {
	z, direction []float64
	size         float64
	// blind lists orthonormal directions along which it is not known.
	blind [][]float64
}

// slopes returns the gradients at some of a system's rows, by differences.
func (sys *System) slopes(u Expansion) (all []slope) {
	const count = 400
	dim := u.Axes
	for _, b := range sys.Blocks {
		if b.Near == nil {
			continue
		}
		picked := sys.Random.Perm(b.Z.Rows)[:min(b.Z.Rows, 1+count*b.Z.Rows/sys.Rows)]
		var rows []int
		for _, i := range picked {
			rows = append(rows, slices.Repeat([]int{i}, 1+dim)...)
		}
		moved := linalg.PickRows(b.Z, rows)
		for k, i := range picked {
			for axis := range dim { // inwards, as a function may have no value outside
				moved.Col(axis)[k*(1+dim)+1+axis] -= math.Copysign(difference, b.Z.At(i, axis))
			}
		}
		values := b.Near(u, rows, moved)
		for k, i := range picked {
			g := slope{z: linalg.PickRows(b.Z, []int{i}).Data[:dim], direction: values[k*(1+dim)+1:][:dim]}
			if b.Blind != nil {
				g.blind = b.Blind(i)
			}
			for axis, v := range g.direction {
				g.direction[axis] = (v - values[k*(1+dim)]) * b.Factors[i] / -math.Copysign(difference, g.z[axis])
			}
			all = append(all, g)
		}
	}
	return all
}

// restricted returns the parts of some slopes that are known, and lie along the axes at which a mask is 1.
func restricted(slopes []slope, mask []float64) (kept []slope) {
	for _, g := range slopes {
		g.direction = slices.Clone(g.direction)
		for _, blind := range g.blind {
			kernel.Axpy(g.direction, -kernel.Dot(g.direction, blind), blind)
		}
		kernel.Mul(g.direction, g.direction, mask)
		if g.size = linalg.Normalise(g.direction); g.size > 0 && kernel.IsFinite(g.size) {
			kept = append(kept, g)
		}
	}
	return kept
}

// A quadric has the gradient linear + curved·z, axis by axis. A ridge is not curved.
type quadric struct {
	linear, curved []float64
	isRidge        bool
}

// align turns a quadric's gradient towards some slopes, by alternating least squares, and returns the weight of each slope.
// Those that it suits count for more each time, so that of several levels it settles on one.
func (q quadric) align(slopes []slope, mask []float64) (weights []float64) {
	const iterations = 25
	dim := len(mask)
	weights = make([]float64, len(slopes))
	own, sums := make([]float64, dim), linalg.New(dim, 4)
	z, squares, wanted, moments := sums.Col(0), sums.Col(1), sums.Col(2), sums.Col(3)
	for iteration := range iterations {
		sums.Zero()
		aim, weighted := make([]float64, dim), make([]float64, dim)
		for i, g := range slopes {
			copy(own, q.linear)
			kernel.MulAdd(own, q.curved, g.z)
			along, known := kernel.Dot(own, g.direction), kernel.SumSquares(own)
			kernel.Affine(aim, g.direction, along, 0)
			for _, blind := range g.blind {
				hidden := kernel.Dot(own, blind)
				kernel.Axpy(aim, hidden, blind)
				known -= hidden * hidden
			}
			weights[i] = g.size * math.Pow(along*along/max(known, along*along, math.SmallestNonzeroFloat32), float64(1+iteration/5))
			kernel.Affine(weighted, g.z, weights[i], 0)
			kernel.Add(z, z, weighted)
			kernel.MulAdd(squares, weighted, g.z)
			kernel.Axpy(wanted, weights[i], aim)
			kernel.MulAdd(moments, weighted, aim)
		}
		kernel.Affine(sums.Data, sums.Data, 1/kernel.Sum(weights), 0)
		for axis, used := range mask {
			if !q.isRidge {
				const leastVariance = 1e-6
				q.curved[axis] = used * (moments[axis] - z[axis]*wanted[axis]) / (squares[axis] - z[axis]*z[axis] + leastVariance)
			}
			q.linear[axis] = used * (wanted[axis] - q.curved[axis]*z[axis])
		}
	}
	return weights
}

// level returns the quadric as a level. Its gate is centred on the points whose slopes have most weight.
func (q quadric) level(slopes []slope, weights, mask []float64) Level {
	l, values := Level{Gate: graded}, make([]float64, len(slopes))
	l.Series.Add(nil, 0)
	for axis, used := range mask {
		if used > 0 {
			l.Series.Add(Term{{axis, 1}}, q.linear[axis])
		}
		if used > 0 && !q.isRidge {
			l.Series.Add(Term{{axis, 2}}, q.curved[axis]/4)
		}
		for i, g := range slopes {
			values[i] += q.linear[axis]*g.z[axis] + q.curved[axis]*(g.z[axis]*g.z[axis]/2-0.25)
		}
	}
	// The gate is steep over about this many standard deviations to each side.
	const width = 1.5
	mean, std := stat.PopMeanStdDev(values, weights)
	c := l.Series.Coefficients
	c[0] = -mean
	kernel.Affine(c, c, 1/(width*std), 0)
	return l
}

// quadrics returns starts for ridges and for curved levels.
func (sys *System) quadrics(all []slope) (ridges, curved []Level) {
	const ridgeStarts = 3
	for _, mask := range sys.Masks {
		dim := len(mask)
		slopes := restricted(all, mask)
		if len(slopes) < 2 {
			continue
		}
		sizes := make([]float64, len(slopes))
		for i, g := range slopes {
			sizes[i] = g.size * sys.Random.Float64()
		}
		settle := func(q quadric) Level { return q.level(slopes, q.align(slopes, mask), mask) }
		starts := largest(slopes, sizes, ridgeStarts)
		for _, g := range starts {
			ridges = append(ridges, settle(quadric{slices.Clone(g.direction), make([]float64, dim), true}))
		}
		curved = append(curved, settle(quadric{slices.Clone(starts[0].direction), make([]float64, dim), false}),
			settle(quadric{make([]float64, dim), slices.Clone(mask), false}),
			quadric{make([]float64, dim), mask, false}.level(slopes, sizes, mask)) // a plain radius, in case the slopes mislead
	}
	return ridges, curved
}

// fibres returns the residual at a row, and a column for each axis with the residual where that coordinate alone takes other scaled values.
func (sys *System) fibres(u Expansion, at Row, count int, moved func(z float64, i int) float64) (own float64, others linalg.Matrix) {
	b, rows := sys.Blocks[at.Block], slices.Repeat([]int{at.Index}, 1+u.Axes*count)
	z := linalg.PickRows(b.Z, rows)
	for axis := range u.Axes {
		for i := range count {
			z.Set(1+axis*count+i, axis, moved(z.At(0, axis), i))
		}
	}
	values := b.Near(u, rows, z)
	return values[0], linalg.View(count, u.Axes, values[1:])
}

// product returns a start for a level of that kind: the product of the fibres through a row.
func (sys *System) product(u Expansion, at Row) Level {
	const points = 7
	nodes, _, transform := poly.Interpolation(points)
	own, fibres := sys.fibres(u, at, points, func(_ float64, i int) float64 { return nodes[i] })
	l, coefficients := Level{IsProduct: true}, make([]float64, points)
	for axis := range u.Axes {
		linalg.Gemv(linalg.Plain, 1/own, transform, fibres.Col(axis), 0, coefficients)
		for degree, c := range coefficients {
			l.Series.Add(Term{{axis, degree}}, c)
		}
	}
	return l
}

// peak returns a start that is the Taylor series of the residual's logarithm at a row. It suits a peak that few slopes have met.
func (sys *System) peak(u Expansion, at Row, g gate) Level {
	const step = 0.01
	own, fibres := sys.fibres(u, at, 2, func(z float64, i int) float64 { return z + step*float64(2*i-1) })
	l := Level{Gate: g}
	l.Series.Add(nil, 0)
	for axis := range u.Axes {
		below, above, z := math.Log(fibres.At(0, axis)/own), math.Log(fibres.At(1, axis)/own), sys.Blocks[at.Block].Z.At(at.Index, axis)
		curved := (above + below) / (step * step)
		linear := (above-below)/(2*step) - curved*z
		l.Series.Add(Term{{axis, 1}}, linear)
		l.Series.Add(Term{{axis, 2}}, curved/4)
		l.Series.Coefficients[0] -= linear*z + curved*(z*z/2-0.25)
	}
	return l
}

// A discovery is a new level, which is the last of an expansion of its own. Unless carrier is none, that
// one of the present levels comes before it, and multiplies its profile.
type discovery struct {
	Projection
	carrier int
}

// discover returns the level whose profile removes most of the span's residual for its size.
func (sp *Span) discover(u Expansion) (best discovery, found bool) {
	const steps = 8
	try := func(carrier int, l Level) discovery {
		own := Expansion{Axes: u.Axes, Fields: make([]Series, len(u.Fields))}
		if carrier != none {
			own.Levels = u.Levels[carrier : carrier+1]
		}
		return discovery{sp.SolveLinear(own.withProfile(l, min(0, carrier)), sp.Residual, sp), carrier}
	}
	refine := func(d discovery) discovery {
		return discovery{sp.moveLevels(d.Projection, sp.Residual, steps), d.carrier}
	}
	keep := func(d discovery) {
		if !found || sp.merit(d.Cost(), d.size()) > sp.merit(best.Cost(), best.size()) {
			best, found = d, true
		}
	}
	// tryBest refines the best of some starts. If none is sound, it returns the span as it is.
	tryBest := func(carrier int, starts []Level) discovery {
		first := discovery{Projection: Projection{Span: sp}}
		for _, l := range starts {
			if d := try(carrier, l); d.Cost() < first.Cost() {
				first = d
			}
		}
		if first.Span != sp {
			first = refine(first)
			keep(first)
		}
		return first
	}
	var peaks, bells, products []Level
	for _, worst := range sp.WorstRows() {
		peaks, bells, products = append(peaks, sp.peak(u, worst, graded)), append(bells, sp.peak(u, worst, exponential)), append(products, sp.product(u, worst))
	}
	slopes := sp.slopes(u)
	ridges, curved := sp.quadrics(slopes)
	plain := slices.MinFunc([]discovery{tryBest(none, ridges), tryBest(none, curved), tryBest(none, peaks)}, func(a, b discovery) int { return cmp.Compare(a.Cost(), b.Cost()) })
	for _, d := range []discovery{plain, tryBest(none, bells)} {
		// With enough terms any level can be bent to fit, at great cost. So one must start near the best.
		const near = 3
		if d.Span != sp && d.Cost() <= near*best.Cost() {
			keep(discovery{d.bend(sp.Residual, d.U.parts()-1), none})
		}
	}
	tryBest(none, products)
	if len(u.Levels) > 0 {
		carrier := sp.Random.IntN(len(u.Levels))
		ridges, curved = sp.quadrics(acrossLevel(slopes, u.Levels[carrier]))
		tryBest(carrier, slices.Concat(ridges, curved))
	}
	if !found || best.level().Gate != graded {
		return best, found
	}
	l := best.level()
	for _, l.Gate = range []gate{saturating, exponential} {
		// Those gates suit fewer profiles, so they must be clearly better.
		const clearly = 0.25
		if d := refine(try(best.carrier, l)); d.Cost() < clearly*best.Cost() {
			best = d
		}
	}
	return best, true
}

func (d discovery) level() Level { return d.U.Levels[len(d.U.Levels)-1] }

// size returns the number of new coefficients.
func (d discovery) size() int { return len(d.U.linearEntries()) + len(d.level().Series.Terms) }

// acrossLevel returns some slopes, with their components along a level's gradient marked as unknown.
func acrossLevel(slopes []slope, l Level) (across []slope) {
	for _, g := range slopes {
		dim := len(g.z)
		near, values := linalg.New(1+dim, dim), make([]float64, 1+dim)
		for axis, v := range g.z {
			kernel.Affine(near.Col(axis), near.Col(axis), 0, v)
			near.Set(1+axis, axis, v+difference)
		}
		l.At(values, near)
		own := values[1:]
		kernel.Affine(own, own, 1, -values[0])
		for _, blind := range g.blind {
			kernel.Axpy(own, -kernel.Dot(own, blind), blind)
		}
		if linalg.Normalise(own) > difference*difference*math.Abs(values[0]) {
			g.blind = append(slices.Clip(g.blind), own)
		}
		across = append(across, g)
	}
	return across
}

// merit compares ways to lower the span's cost: the digits that they gain beyond chance, with a slight preference for fewer coefficients.
func (sp *Span) merit(cost float64, size int) float64 {
	return (math.Log(sp.Cost()/max(cost, sp.Negligible)) - 2*float64(size)/float64(sp.Rows)) / math.Pow(float64(size), 0.25)
}
