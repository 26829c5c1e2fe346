package adapt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/adapt/grid"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
)

const (
	// weightSteps is the number of equal steps that the stacking weights are made of.
	weightSteps = 10
	// mostMembers bounds the candidates in a mean, as every division of those steps among them is tried.
	mostMembers = 6
	// memberCost is the share of the error that one more member must remove. sizeCost is the share
	// that a model must remove for having e times as many coefficients.
	memberCost = 0.002
	sizeCost   = 0.0003
	// Beyond surePoints, a small gain is less likely to be chance, so those costs fall as one over the points.
	surePoints = 5000
	// clearlyWorse is a ratio of errors between levels that is beyond luck.
	clearlyWorse = 3
	// coarser is the ratio of errors at most points from which a model is far worse there.
	coarser = 8
	// pointDoubt, over the number of points, is the penalty on the sum of the squared weights. It favours even
	// weights where the points are too few to tell the candidates apart.
	pointDoubt = 20

	// On a table, a member must remove tableMemberCost of the error, and levelDoubt weights the penalty of [search.tableDoubt].
	tableMemberCost, levelDoubt = 0.07, 2
	// New points are taken to fall on a table's holes holeInterest times as often as its nodes are holes.
	holeInterest = 2
)

// stack returns the weighted mean of candidates with the least error. Fixed
// weights are a partition of unity too, so that is still one model. It may go by the
// errors between levels as well as those at the points.
func (s *search) stack(betweenLevels bool) *candidate {
	candidates := s.shortlist(betweenLevels)
	cost, penalty := s.stackingCost(candidates, betweenLevels), s.penalty(candidates, betweenLevels)
	var best []float64
	lowest := math.Inf(1)
	eachMix(make([]float64, len(candidates)), 0, weightSteps, func(weights []float64) {
		if sum := cost(weights) + penalty(weights); sum < lowest || best == nil {
			best, lowest = slices.Clone(weights), sum
		}
	})
	if k := slices.Index(best, 1); k >= 0 {
		return candidates[k]
	}
	return s.mix(candidates, best)
}

// shortlist returns the candidates that may be members of the mean, the best first.
func (s *search) shortlist(betweenLevels bool) []*candidate {
	errorOf, candidates := func(c *candidate) float64 { return c.pointError }, slices.Clone(s.candidates)
	if betweenLevels {
		// Those that are worse at the points than another is between them need no refit.
		errorOf = s.error
		if s.reference == nil {
			candidates = slices.DeleteFunc(candidates, s.hasBetterView)
		}
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return !s.mayReach(c, s.admission(c)) })
	}
	errors := map[*candidate]float64{}
	for _, c := range candidates {
		errors[c] = errorOf(c)
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(-errors[b], -errors[a]) }) // NaN last
	if betweenLevels {
		candidates = cloud.Filter(candidates, func(c *candidate) bool { return !(errors[c] > clearlyWorse*errors[candidates[0]]) })
	}
	candidates = s.withoutCoarse(candidates, errors, betweenLevels)
	return candidates[:min(len(candidates), mostMembers)]
}

// admission returns the error between levels that a candidate must be able to reach, to be a member. Off a table, one
// that is well behind at the points must lead between the levels. If it does neither, its share in a mean would be luck.
func (s *search) admission(c *candidate) float64 {
	const behind = 1.5
	switch closest := s.closest(); {
	case s.reference != nil:
		return s.error(s.reference)
	case c.pointError > behind*closest.pointError:
		return s.error(closest)
	default:
		return clearlyWorse * s.error(closest)
	}
}

// hasBetterView says whether a candidate would have to be refitted, and its learner misses single points less in other scales.
func (s *search) hasBetterView(c *candidate) bool {
	return !c.steady && slices.ContainsFunc(s.candidates, func(other *candidate) bool { return other.learner == c.learner && other.pointError < c.pointError })
}

// withoutCoarse drops the candidates that are far worse than another at most
// points, and not far better overall. Near a jump a few points hold all the
// squared error, and shaving those is not worth the digits everywhere else.
func (s *search) withoutCoarse(candidates []*candidate, errors map[*candidate]float64, betweenLevels bool) []*candidate {
	const tableDigits = 1e-3
	negligible, typical := 0.0, map[*candidate]float64{}
	onTable := betweenLevels && s.grid.Table != nil
	if onTable {
		negligible = tableDigits * errors[candidates[0]]
	} else if betweenLevels {
		negligible = errors[candidates[0]] / negligibleShare
	}
	for _, c := range candidates {
		size := typicalSize(c.misses)
		if onTable {
			size = slices.Max(cloud.Map(c.levelMisses(), typicalSize))
		}
		typical[c] = max(negligible, size)
	}
	return cloud.Filter(candidates, func(c *candidate) bool {
		return !slices.ContainsFunc(candidates, func(other *candidate) bool {
			ratio, worth := typical[c]/typical[other], 2.0
			if onTable { // each digit at most points is worth a quarter of a digit overall
				worth = math.Pow(ratio, 0.25)
			}
			return ratio > coarser && worth*errors[c] > errors[other]
		})
	})
}

// An error on the levels does not matter if it is negligibleShare times less than the error between them.
const negligibleShare = 20

// stackingCost returns the logarithm of a mean's error as a function of its weights.
// On a grid, new points may lie between the levels or at missing nodes, and both count.
func (s *search) stackingCost(candidates []*candidate, betweenLevels bool) func(weights []float64) float64 {
	leftOut := products(cloud.Map(candidates, func(c *candidate) []float64 { return c.misses }), s.points.Weight)
	for k, c := range candidates {
		leftOut.Col(k)[k] *= 1 - c.excess
	}
	if !betweenLevels {
		return func(weights []float64) float64 { return math.Log(size(leftOut, weights)) }
	}
	inGaps, gapWeight := linalg.New(len(candidates), len(candidates)), 0.0
	for a, axis := range s.grid.Axes {
		weights, counts := axis.LevelWeights(axis.Narrowing), make([]float64, len(axis.Levels))
		for i, level := range axis.LevelOf {
			counts[level] += s.points.Weight(i)
		}
		share := grid.AcrossGap * grid.AcrossGap * kernel.Sum(weights)
		own := products(cloud.Map(candidates, func(c *candidate) []float64 { return c.levelMisses()[a] }), func(i int) float64 {
			return s.points.Weight(i) * weights[axis.LevelOf[i]] / counts[axis.LevelOf[i]]
		})
		kernel.Axpy(inGaps.Data, share, own.Data)
		gapWeight += share
	}
	onNodes := 2.0 / 3 // the share of new points taken to lie on the levels
	var fitted linalg.Matrix
	if table := s.grid.Table; table != nil {
		onNodes, fitted = min(onNodes, holeInterest*table.HoleShare), products(cloud.Map(candidates, func(c *candidate) []float64 { return c.residuals() }), s.sampledPoints().Weight)
	}
	straying, negligible, alone := cloud.Map(candidates, s.straying), s.error(candidates[0])/negligibleShare, make([]float64, len(candidates))
	for k := range alone {
		alone[k] = math.Sqrt(inGaps.At(k, k))
	}
	return func(weights []float64) float64 {
		// At a few levels, the members' errors can cancel by luck. So a mean is credited with no more gain than that
		// of two independent models.
		const independent = math.Sqrt2 / 2
		single, between := size(leftOut, weights), max(size(inGaps, weights), independent*kernel.Dot(alone, weights))
		atPoints := s.atPoints(single, func() float64 { return size(fitted, weights) })
		further := math.Sqrt(max(0, between*between-gapWeight*atPoints*atPoints))
		overall := math.Hypot(math.Hypot(atPoints, further), kernel.Dot(straying, weights))
		// In logarithms, so that neither kind of error drowns the other.
		return onNodes*math.Log(math.Hypot(single, negligible)) + (1-onNodes)*math.Log(overall)
	}
}

// penalty returns what some weights cost beside their error. The less sure the
// comparison of errors, the more it pays to be small, and to spread the weights.
func (s *search) penalty(candidates []*candidate, betweenLevels bool) func(weights []float64) float64 {
	points := float64(s.points.X.Rows)
	thrift := min(1, surePoints/points)
	perMember, doubt := thrift*memberCost, func(weights []float64) float64 { return pointDoubt / points * kernel.SumSquares(weights) }
	if betweenLevels && s.grid.Table != nil {
		perMember, doubt = tableMemberCost, s.tableDoubt(candidates)
		if len(s.outputs) > 1 { // a mean may also cost them their shared basis
			perMember *= 2
		}
	}
	sizes := cloud.Map(candidates, func(c *candidate) float64 { return float64(c.node.Size()) })
	return func(weights []float64) float64 {
		members, coefficients := 0.0, 0.0
		for k, weight := range weights {
			members, coefficients = members+math.Ceil(weight), coefficients+sizes[k]*math.Ceil(weight)
		}
		return perMember*members + thrift*sizeCost*math.Log(coefficients) + doubt(weights)
	}
}

// tableDoubt returns a penalty that shrinks the stacking weights towards a consensus, because a table's errors
// are compared at only a few levels. The consensus has the weights that would be best for independent models,
// which go inversely as their squared errors. The penalty rises with the distance from it in the gaps.
//
// A spline is the quickest model to evaluate, so the others must also beat it by one standard error (Breiman's rule).
func (s *search) tableDoubt(candidates []*candidate) func(weights []float64) float64 {
	least, luck := s.error(candidates[0])+1e-300, s.standardError(candidates[0])
	handicaps := cloud.Map(candidates, func(c *candidate) float64 {
		if c.isSpline {
			return 0
		}
		return luck
	})
	consensus := make([]float64, len(candidates))
	for k, c := range candidates {
		consensus[k] = least / (s.error(c) + 1e-300) / math.Exp(handicaps[k])
		consensus[k] *= consensus[k]
	}
	kernel.Affine(consensus, consensus, 1/kernel.Sum(consensus), 0)
	distances := linalg.New(len(candidates), len(candidates))
	for a, p := range s.probes() {
		own := products(cloud.Map(candidates, func(c *candidate) []float64 {
			difference := slices.Clone(c.probed()[a])
			kernel.Sub(difference, difference, candidates[0].probed()[a])
			return difference
		}), func(i int) float64 { return p.Widths[p.LevelOf[i]] })
		kernel.Axpy(distances.Data, grid.AcrossGap*grid.AcrossGap, own.Data)
	}
	offsets := make([]float64, len(candidates))
	return func(weights []float64) float64 {
		kernel.Sub(offsets, weights, consensus)
		return levelDoubt*math.Log(math.Hypot(1, size(distances, offsets)/least)) + kernel.Dot(weights, handicaps)
	}
}

// standardError returns that of the logarithm of a candidate's error. It is 1/√(2k) if in effect k levels hold that error.
func (s *search) standardError(c *candidate) float64 {
	squares := slices.Concat(s.levelSquares(c)...)
	return math.Sqrt(kernel.SumSquares(squares)/2) / (kernel.Sum(squares) + 1e-300)
}

// products returns the weighted mean products of some columns, over the rows where none is NaN.
func products(columns [][]float64, weight func(row int) float64) linalg.Matrix {
	products, at, total := linalg.New(len(columns), len(columns)), make([]float64, len(columns)), math.SmallestNonzeroFloat64
	for i := range columns[0] {
		for k := range at {
			at[k] = columns[k][i]
		}
		if w := weight(i); !slices.ContainsFunc(at, math.IsNaN) {
			for k, v := range at {
				kernel.Axpy(products.Col(k), w*v, at)
			}
			total += w
		}
	}
	for k, sum := range products.Data {
		products.Data[k] = sum / total
	}
	return products
}

// size returns the RMS of a weighted mean of columns, given their products.
func size(products linalg.Matrix, weights []float64) float64 {
	square := 1e-300
	for k, weight := range weights {
		square += weight * kernel.Dot(products.Col(k), weights)
	}
	return math.Sqrt(math.Abs(square))
}

// eachMix visits every way to divide the steps left among the weights from index on.
func eachMix(weights []float64, index, left int, visit func([]float64)) {
	if index == len(weights)-1 {
		weights[index] = float64(left) / weightSteps
		visit(weights)
		return
	}
	for steps := range left + 1 {
		weights[index] = float64(steps) / weightSteps
		eachMix(weights, index+1, left-steps, visit)
	}
}

func (s *search) mix(all []*candidate, allWeights []float64) *candidate {
	members := cloud.Where(allWeights, func(weight float64) bool { return weight > 0 })
	candidates, weights := cloud.Choose(all, members), cloud.Choose(allWeights, members)
	mean := func(misses func(*candidate) []float64) []float64 {
		mixed := make([]float64, s.points.X.Rows)
		for k, c := range candidates {
			kernel.Axpy(mixed, weights[k], misses(c))
		}
		return mixed
	}
	blend := &model.Blend{Partition: partition.Partition{Shares: weights}}
	var methods []string
	for k, c := range candidates {
		blend.Parts, methods = append(blend.Parts, c.node), append(methods, fmt.Sprintf("%.0f%% %s", 100*weights[k], c.method))
	}
	mixed := s.newCandidate(strings.Join(methods, ", "), model.Node{Blend: blend}, mean(func(c *candidate) []float64 { return c.misses }), func() (levelMisses [][]float64) {
		for a := range s.grid.Axes {
			levelMisses = append(levelMisses, mean(func(c *candidate) []float64 { return c.levelMisses()[a] }))
		}
		return levelMisses
	})
	mixed.hasLogarithm = !slices.ContainsFunc(candidates, func(c *candidate) bool { return !c.hasLogarithm })
	mixed.steady = true // its members have been checked
	if k := slices.IndexFunc(candidates, func(c *candidate) bool { return c.disagreement != nil }); k >= 0 {
		mixed.disagreement = candidates[k].disagreement
	}
	return mixed
}
