package scatter

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A full product of Gauss rules has too many points. But if f(x, y) depends on its first few coordinates x through a few quantities, the
// functions f(·, y) for all y span a small space, and a few points x with new weights integrate them all. So the product is built one axis
// at a time, and cut down to such points after each, for some random y. This is cross approximation of a tensor
// train (Oseledets and Tyrtyshnikov, 2010), of which only the integral is kept. Its cost is linear in the dimension.

// fills says whether the domain holds all of a hull, and nothing else.
func (s Sampler) fills(h hull) bool {
	if s.Shape != nil || len(s.Spheres) != min(1, len(h.round)) {
		return false
	}
	return !slices.ContainsFunc(h.round, func(axis int) bool {
		return h.centre[axis]-h.radius < h.box.Low[axis] || h.centre[axis]+h.radius > h.box.High[axis]
	})
}

// integrate improves on a rough integral over the hull, by finer and finer cubatures. Its error is infinite if it could afford too few.
func (h hull) integrate(random *rand.Rand, f func(geom.Rule) []float64, rough Integral, isEnough func(Integral) bool) Integral {
	// Each has so many times the nodes and the points of the last. The error is margin times
	// the last change, but no less than the share luck of that before, as two can agree by chance.
	const firstNodes, firstPoints, growth, margin, luck = 6, 8, 1.45, 3, 0.1
	c := cubature{hull: h, random: random, f: f}
	best, last, change := Integral{Error: math.Inf(1)}, math.Inf(1), math.Inf(1)
	for nodes, points, cost := float64(firstNodes), float64(firstPoints), 0.0; !isEnough(best); nodes, points = growth*nodes, growth*points {
		if c.numbers+growth*growth*growth*cost > 2*mostNumbers {
			break
		}
		now, before := rough, c.numbers
		now.Value = math.Exp(h.logVolume()) * c.mean(int(nodes), int(points))
		now.Error = max(margin*math.Abs(now.Value-last), luck*change)
		if last, change, cost = now.Value, math.Abs(now.Value-last), c.numbers-before; now.Error < best.Error || math.Abs(now.Value-best.Value) > best.Error {
			best = now
		}
		if nodes > mostNodes {
			break
		}
	}
	return best
}

// mostNodes resolve any profile that the points could.
const mostNodes = 100

// A cubature takes means over a hull. It holds a point as a share from -1 to 1 along each free axis. On a round one that is a
// share of the chord which the earlier coordinates leave, so that the shares are independent.
type cubature struct {
	hull
	random *rand.Rand
	f      func(geom.Rule) []float64
	// numbers counts the coordinates of the points that f has had.
	numbers float64
}

// mean returns the mean of f, with some nodes on each axis. After each axis it keeps at most so many points.
func (c *cubature) mean(nodes, most int) float64 {
	const oversampling = 1.5
	heads, weights := [][]float64{nil}, []float64{1}
	for k := range c.free {
		var longer [][]float64
		var products []float64
		shares, own := gegenbauer(nodes, float64(max(0, len(c.round)-1-k))/2)
		for i, head := range heads {
			for j, share := range shares {
				longer, products = append(longer, append(slices.Clip(head), share)), append(products, weights[i]*own[j])
			}
		}
		if k == len(c.free)-1 {
			return kernel.Dot(c.values(longer, [][]float64{nil}).Data, products)
		}
		if heads, weights = longer, products; len(longer) > most {
			tails := int(oversampling*float64(most)) + 2
			kept, changed := reduce(c.values(longer, c.tails(k+1, tails)), products, most)
			heads, weights = cloud.Choose(longer, kept), changed
		}
	}
	return c.values(heads, [][]float64{nil}).Data[0]
}

// tails returns some random shares for the axes from first on.
func (c *cubature) tails(first, count int) (tails [][]float64) {
	x := make([]float64, len(c.box.Low))
	for range count {
		c.even(c.random, x)
		shares, square := make([]float64, len(c.free)), c.radius*c.radius
		for k, axis := range c.free {
			if shares[k] = 2*(x[axis]-c.box.Low[axis])/c.box.Width(axis) - 1; k < len(c.round) {
				offset := x[axis] - c.centre[axis]
				shares[k], square = min(1, max(-1, offset/math.Sqrt(square))), max(square-offset*offset, math.SmallestNonzeroFloat64)
			}
		}
		tails = append(tails, shares[first:])
	}
	return tails
}

// values returns f with a column for each head, and a row for each tail.
func (c *cubature) values(heads, tails [][]float64) linalg.Matrix {
	all := linalg.New(len(tails), len(heads))
	for lo := 0; lo < len(all.Data); lo += batch {
		count := min(batch, len(all.Data)-lo)
		rule := geom.Rule{Points: linalg.New(count, len(c.box.Low)), Weights: make([]float64, count)}
		for axis, low := range c.box.Low {
			kernel.Affine(rule.Points.Col(axis), rule.Points.Col(axis), 0, low)
		}
		chords := slices.Repeat([]float64{c.radius}, count)
		for k, axis := range c.free {
			x := rule.Points.Col(axis)
			for i := range x {
				if head := heads[(lo+i)/len(tails)]; k < len(head) {
					x[i] = head[k]
				} else {
					x[i] = tails[(lo+i)%len(tails)][k-len(head)]
				}
				if k < len(c.round) {
					x[i], chords[i] = c.centre[axis]+chords[i]*x[i], chords[i]*math.Sqrt(1-x[i]*x[i])
				} else {
					x[i] = c.box.Low[axis] + c.box.Width(axis)*(1+x[i])/2
				}
			}
		}
		copy(all.Data[lo:], c.f(rule))
	}
	c.numbers += float64(len(all.Data) * len(c.box.Low))
	return all
}

// reduce returns at most so many columns of a matrix, and weights with which they have about the same sum as all have with theirs.
// Each is the one that those before it leave most of.
func reduce(columns linalg.Matrix, weights []float64, most int) (kept []int, changed []float64) {
	const roundOff = 1e-28
	sum, left, squares := make([]float64, columns.Rows), columns.Clone(), make([]float64, columns.Cols)
	linalg.Gemv(linalg.Plain, 1, columns, weights, 0, sum)
	var basis linalg.Basis
	basis.Reset(columns.Rows)
	for first := 0.0; len(kept) < most; {
		for j, w := range weights {
			squares[j] = math.Abs(w) * kernel.SumSquares(left.Col(j))
		}
		best := max(0, slices.Index(squares, slices.Max(squares)))
		if first = max(first, squares[best]); !(squares[best] > roundOff*first) || len(basis.Append(nil, columns.Columns(best, best+1).Clone())) == 0 {
			break
		}
		kept = append(kept, best)
		q := basis.Q().Col(len(kept) - 1)
		for j := range weights {
			kernel.Axpy(left.Col(j), -kernel.Dot(q, left.Col(j)), q)
		}
	}
	if len(kept) == 0 { // the function is zero, or not finite
		return []int{0}, []float64{kernel.Sum(weights)}
	}
	coordinates := basis.Project(nil, linalg.Column(sum))
	basis.Solve(coordinates)
	return kept, coordinates.Col(0)
}

// gegenbauer returns Gauss's rule for the mean with a density in proportion to (1 - t²)^power, by Golub and Welsch's method.
func gegenbauer(count int, power float64) (nodes, weights []float64) {
	jacobi := mat.NewSymDense(count, nil)
	for k := 1; k < count; k++ {
		n := float64(k)
		jacobi.SetSym(k-1, k, math.Sqrt(n*(n+2*power)/(4*(n+power)*(n+power)-1)))
	}
	var eigen mat.EigenSym
	eigen.Factorize(jacobi, true) //nolint:misspell // gonum's name
	weights = mat.Row(nil, 0, eigen.RawQ())
	kernel.Mul(weights, weights, weights)
	return eigen.Values(nil), weights
}
