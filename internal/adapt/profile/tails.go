package profile

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/pursuit"
	"github.com/pounet/pounet/internal/train"
)

// A level has long tails, in which few points fall. A good model has most of its error there, beyond the outermost points, and its
// misses show that only by luck. So many more points are made up. At the outermost of those the pilot is a faint further row, which
// keeps the profile tame. The error in the tails is that of the degrees that the profile lacks, which are small at the points and large
// beyond them. It is taken as the RMS difference, at all the made-up points, from fits that have a few more.

const madeUp = 60_000

// One richer fit may agree with the model by chance. With more degrees than these, it swings further than the model errs.
var moreDegrees = []int{2, 3, 4}

// finish fits an expansion to some of the points. It returns that as a function of the inputs, and its miss of each point, or nil if it fails.
func (f *fitter) finish(u pursuit.Expansion, points []int, pilot Pilot) (model.Node, []float64) {
	// In the tails a pilot is about worse times as far off as it is elsewhere. A point with over mostLeverage lies there. Its miss
	// would be that of a longer extrapolation than any new point needs, and the made-up points count the true one.
	const worse, mostLeverage = 10, 0.7
	f.search.MostFlops, f.search.Negligible = f.search.Flops+mostFlops, 0
	s := f.Pick(points)
	if u = f.search.OfSamples(u, s, nil).Fit(u).U; !kernel.IsFinite(f.check(u, s, s)) {
		return model.Node{}, nil
	}
	others := likePoints(s.X, f.search.Random)
	outermost, tails := tailsOf(u, s.X, others)
	doubt := min(worse*pilot.Error, stat.PopStdDev(s.Y.Col(0), s.Weights))
	weights := slices.Repeat([]float64{math.Pow(min(1, f.check(u, s, s)/doubt), 2)}, len(tails))
	extra := linalg.PickRows(others, tails)
	all := train.Samples{
		X: linalg.Stack(s.X, extra), Y: linalg.Column(slices.Concat(s.Y.Col(0), pilot.At(f.unscaled(extra)))),
		Weights: append(cloud.Map(cloud.Count(len(points)), s.Weight), weights...),
	}
	p := f.search.OfSamples(u, all, nil).Fit(u)
	if !kernel.IsFinite(p.Cost()) {
		return model.Node{}, nil
	}
	own := f.scaledNode(p.U, all.X)
	misses := residuals(f.run, f.Samples, own)
	p.Take(p.U, p.U.LevelEntries())
	for k, leverage := range p.Leverages()[:len(points)] {
		misses[points[k]] /= 1 - min(leverage, mostLeverage)
	}

	values, square := own.Values(f.run.Pool, others, 1).Data, 0.0
	for _, degrees := range moreDegrees {
		richer := p.U.Deepened(degrees)
		change := f.scaledNode(f.search.OfSamples(richer, all, nil).Fit(richer).U, all.X).Values(f.run.Pool, others, 1).Data
		kernel.Sub(change, change, values)
		square += kernel.SumSquares(change) / float64(madeUp*len(moreDegrees))
	}
	each := math.Sqrt(square * float64(len(misses)) / float64(len(outermost)))
	for _, k := range outermost {
		misses[points[k]] = math.Copysign(math.Hypot(misses[points[k]], each), misses[points[k]])
	}
	return f.node(p.U, all.X, f.low, f.high), misses
}

// tailsOf lists the outermost hundredth of some points at each end of each level, and the first, second, fourth and so on of some others from each end.
func tailsOf(u pursuit.Expansion, z, others linalg.Matrix) (outermost, tails []int) {
	for _, l := range u.Levels {
		own, values := l.Variable(z), l.Variable(others)
		for range 2 {
			kernel.Affine(own, own, -1, 0)
			kernel.Affine(values, values, -1, 0)
			outermost = append(outermost, cloud.Smallest(own, cloud.Count(len(own)), 1+len(own)/100)...)
			order := cloud.Smallest(values, cloud.Count(len(values)), 1+len(values)/len(own))
			slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(values[i], values[j]), i-j) })
			for rank := 1; rank <= len(order); rank *= 2 {
				tails = append(tails, order[rank-1])
			}
		}
	}
	return outermost, tails
}

// likePoints makes up points like some others, in their box. If the inputs seem independent, each is drawn alone. Otherwise
// a point is one of those with a little of another, which keeps their mean and their covariance.
func likePoints(z linalg.Matrix, random *rand.Rand) linalg.Matrix {
	const share = 0.4
	draw := func(from linalg.Matrix) linalg.Matrix {
		return linalg.PickRows(from, cloud.Map(cloud.Count(madeUp), func(int) int { return random.IntN(z.Rows) }))
	}
	points, others, areIndependent := draw(z), draw(z), seemIndependent(z)
	for axis := range z.Cols {
		if areIndependent {
			copy(points.Col(axis), draw(z.Columns(axis, axis+1)).Data)
			continue
		}
		mean := stat.Mean(z.Col(axis), nil)
		for i, v := range points.Col(axis) {
			points.Set(i, axis, max(-1, min(1, mean+math.Sqrt(1-share*share)*(v-mean)+share*(others.At(i, axis)-mean))))
		}
	}
	return points
}

// seemIndependent says whether no two inputs are correlated beyond chance, nor their squares, as those of points in a ball are.
func seemIndependent(z linalg.Matrix) bool {
	const deviations = 4.5
	squares := z.Clone()
	kernel.Mul(squares.Data, squares.Data, squares.Data)
	for _, m := range []linalg.Matrix{z, squares} {
		for j := range m.Cols {
			for k := range j {
				if math.Abs(stat.Correlation(m.Col(j), m.Col(k), nil)) > deviations/math.Sqrt(float64(m.Rows)) {
					return false
				}
			}
		}
	}
	return true
}
