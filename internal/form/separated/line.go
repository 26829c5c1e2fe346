package separated

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/poly"
)

// A stretch maps a coordinate to ξ in [-1, 1], which is a logarithm of the distance near each end:
//
//	2·strength·ξ = log((s + gap)/(1 - s + gap)),  where s is the share of the range.
//
// Polynomials in ξ resolve layers of all widths down to gap, and stay smooth.
type stretch struct{ low, high, strength float64 }

func (m stretch) gap() float64 { return 1 / math.Expm1(2*m.strength) }

// at returns the coordinate at ξ, and the first two derivatives of ξ by it.
func (m stretch) at(xi float64) (x, slope, bend float64) {
	width, ratio := m.high-m.low, math.Exp(2*m.strength*xi)
	far := width * (1 + 2*m.gap()) / (1 + ratio)
	near := far * ratio
	return min(max(m.low+(near-width*m.gap()), m.low), m.high), (1/near + 1/far) / (2 * m.strength), (1/(far*far) - 1/(near*near)) / (2 * m.strength)
}

// express returns ξ as an expression, which is constant beyond the ends.
func (m stretch) express(g *expr.Graph, x expr.Node) expr.Node {
	gap := g.Const((m.high - m.low) * m.gap())
	near, far := g.Max(g.Sub(x, g.Const(m.low)), expr.Zero), g.Max(g.Sub(g.Const(m.high), x), expr.Zero)
	return g.Scale(1/(2*m.strength), g.Apply(expr.Log, g.Div(g.Add(near, gap), g.Add(far, gap))))
}

// A grid is the Chebyshev points of all lines in a round. A function on a line is held as its values there.
type grid struct {
	nodes []float64
	// transform takes values to coefficients. Each of tables takes two more coefficients to a derivative at the nodes, and then at both ends.
	transform linalg.Matrix
	tables    [3]linalg.Matrix
	// projection takes values at the samples to those of the nearest polynomial, so that a given function counts between the nodes too.
	samples    []float64
	projection linalg.Matrix
}

func newGrid(n int) *grid {
	// The samples' number changes with the round, so that their error at a jump shows.
	const leastSamples, samplesPerNode = 3000, 7
	g := &grid{samples: make([]float64, leastSamples+samplesPerNode*n)}
	var table linalg.Matrix
	g.nodes, table, g.transform = poly.Interpolation(n)
	values := chebyshev(append(slices.Clone(g.nodes), -1, 1), n+2)
	for order := range g.tables {
		g.tables[order] = linalg.Product(linalg.Plain, values, poly.Differentiation(n+2, order, 2))
	}
	for i := range g.samples {
		g.samples[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(len(g.samples)))
	}
	kernel.Affine(table.Col(0), table.Col(0), 0.5, 0)
	g.projection = linalg.New(n, len(g.samples))
	linalg.Gemm(nil, linalg.Plain, linalg.Transposed, 2/float64(len(g.samples)), table, chebyshev(g.samples, n), 0, g.projection)
	return g
}

// chebyshev returns the first few polynomials, with a row for each point.
func chebyshev(points []float64, count int) linalg.Matrix {
	table := linalg.New(len(points), count)
	jet.WithArena(func(arena *jet.Arena) {
		poly.Chebyshev(jet.Batch{Space: jet.Values, Arena: arena, N: len(points)}, table, points)
	})
	return table
}

func (g *grid) project(values []float64) []float64 {
	if slices.Min(values) == slices.Max(values) {
		return slices.Repeat(values[:1], len(g.nodes))
	}
	return linalg.Product(linalg.Plain, g.projection, linalg.Column(values)).Data
}

// A line is an axis's part of the operator, by collocation. The values at n nodes and the two conditions fix a polynomial of n + 2 terms.
// Axes that are alike share one.
type line struct {
	stretch
	// places has the coordinate at the grid's samples, and shares each node's part of the range.
	places, shares []float64
	// operator takes the values to L of that polynomial, for no data. fromWalls has a column for each end: what a unit of data adds.
	operator, fromWalls linalg.Matrix
	// series takes the values to the coefficients that are saved.
	series linalg.Matrix
	// orbits has an orbit for each distinct function that starts on this line.
	orbits []*orbit
}

func (f *Form) newLine(g *grid, a axis, m stretch) *line {
	n := len(g.nodes)
	l := &line{stretch: m, places: make([]float64, len(g.samples)), shares: make([]float64, n)}
	for i, xi := range g.samples {
		l.places[i], _, _ = m.at(xi)
	}
	var c [3][]float64
	for order := range c {
		c[order] = g.project(f.coefficient(a, order, l.places))
	}
	rows := linalg.New(n, n+2)
	for i, xi := range g.nodes {
		_, slope, bend := m.at(xi)
		l.shares[i] = math.Pi / float64(n) * math.Sqrt(1-xi*xi) / slope / (m.high - m.low)
		for j := range rows.Cols {
			rows.Set(i, j, c[0][i]*g.tables[0].At(i, j)+(c[1][i]*slope+c[2][i]*bend)*g.tables[1].At(i, j)+c[2][i]*slope*slope*g.tables[2].At(i, j))
		}
	}
	extension := g.extension(a, m)
	whole := linalg.Product(linalg.Plain, rows, extension)
	l.operator, l.fromWalls, l.series = whole.Columns(0, n), whole.Columns(n, n+2), extension.Columns(0, n)
	if f.hasWallData() { // a term's own conditions are then not those of the solution
		l.series = g.transform
	}
	return l
}

// extension returns the matrix that takes the values at the nodes, and then the data of an axis's walls, to Chebyshev coefficients.
func (g *grid) extension(a axis, m stretch) linalg.Matrix {
	n := len(g.nodes)
	_, slope, _ := m.at(1)
	rows, inverse := g.tables[0].Clone(), linalg.Identity(n+2)
	for end, w := range a.walls {
		for j := range rows.Cols {
			if a.Periodic { // the two rows match the values and the slopes
				rows.Set(n+end, j, g.tables[end].At(n, j)-g.tables[end].At(n+1, j))
			} else {
				rows.Set(n+end, j, -w.value*g.tables[0].At(n+end, j)-w.slope*slope*g.tables[1].At(n+end, j))
			}
		}
	}
	var factors linalg.LU
	factors.Factor(nil, rows)
	factors.Divide(nil, inverse)
	return inverse
}

func (l *line) isLike(other *line) bool {
	return l.stretch == other.stretch && slices.Equal(l.operator.Data, other.operator.Data) && slices.Equal(l.fromWalls.Data, other.fromWalls.Data)
}

// norm returns the RMS of a function.
func (l *line) norm(values []float64) (rms float64) {
	for i, v := range values {
		rms += l.shares[i] * v * v
	}
	return math.Sqrt(rms)
}

// instant returns a time in which exp(tL) changes nothing by over a millionth.
func (l *line) instant() float64 {
	_, exponent := math.Frexp(linalg.Norm(l.operator.Data[:l.operator.Rows*l.operator.Cols]))
	return math.Ldexp(1, -exponent-20)
}

// evolve returns exp(tL) times some columns, for each of some times.
//
// It squares exp(tL) - 1, which keeps the slow modes' digits however stiff L is, and gives each time the powers that its binary digits name.
func (l *line) evolve(pool *parallel.Pool, starts linalg.Matrix, ts []float64) []linalg.Matrix {
	step, all := l.instant(), make([]linalg.Matrix, len(ts))
	for j, t := range ts {
		all[j] = starts.Clone()
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, math.Mod(t, step), l.operator, starts, 1, all[j])
	}
	change := l.operator.Clone()
	linalg.Gemm(pool, linalg.Plain, linalg.Plain, step*step/2, l.operator, l.operator, step, change)
	for ; step <= slices.Max(ts); step *= 2 {
		for j, t := range ts {
			if math.Mod(t, 2*step) >= step {
				kernel.Add(all[j].Data, all[j].Data, linalg.Product(linalg.Plain, change, all[j]).Data)
			}
		}
		half := change.Clone()
		linalg.Gemm(pool, linalg.Plain, linalg.Plain, 1, half, half, 2, change)
	}
	return all
}

// An orbit is exp(tL) of one function on a line.
type orbit struct {
	*line
	start []float64
	// states has it at each of the round's times, and norms their RMS.
	states [][]float64
	norms  []float64
}

// orbitOf returns the orbit of a function, which has no states yet.
func (l *line) orbitOf(start []float64) *orbit {
	k := slices.IndexFunc(l.orbits, func(o *orbit) bool { return slices.Equal(o.start, start) })
	if k < 0 {
		k, l.orbits = len(l.orbits), append(l.orbits, &orbit{line: l, start: start})
	}
	return l.orbits[k]
}

// follow gives all its orbits their states at some times.
func (l *line) follow(pool *parallel.Pool, ts []float64) {
	starts := linalg.New(l.operator.Rows, len(l.orbits))
	for k, o := range l.orbits {
		copy(starts.Col(k), o.start)
	}
	for _, states := range l.evolve(pool, starts, ts) {
		for k, o := range l.orbits {
			o.states, o.norms = append(o.states, states.Col(k)), append(o.norms, l.norm(states.Col(k)))
		}
	}
}
