package adapt

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
)

const (
	// shareSteps is the number of equal steps that the shares are made of.
	shareSteps = 10
	// memberCost is the share of the error that one more member must remove,
	// and sizeCost that which e times the coefficients must.
	memberCost = 0.002
	sizeCost   = 0.0003
	// Beyond surePoints, those costs fall with the luck in a comparison.
	surePoints = 5000
	// betweenWeight is how much the error between levels counts, beside that on them.
	betweenWeight = 0.5
	// clearlyWorse is a ratio of errors between levels that is beyond luck.
	clearlyWorse = 3
	// The luck in a comparison of errors falls with the number of points. That
	// between levels rests on a few levels, however many points they hold.
	pointDoubt = 20
	levelDoubt = 2.5
)

// stack returns the mean of candidates with the least error. Fixed shares are a
// partition of unity too, so that is still one model. It may go by the errors
// between levels as well as those on them.
func (s *search) stack(betweenLevels bool) candidate {
	negligible, inGaps := 0.0, func(candidate) [][]float64 { return nil }
	if betweenLevels {
		s.dropHopeless()
		// On the levels, errors far below those between them are all alike.
		negligible, inGaps = math.Inf(1), func(c candidate) [][]float64 { return c.between() }
		for _, c := range s.candidates {
			negligible = min(negligible, withGaps(0, s.gaps(c))/20)
		}
	}
	candidates := s.withoutCoarse(negligible)
	if betweenLevels {
		candidates = s.withoutSwinging(candidates)
	}
	onLevels := s.products(candidates, func(c candidate) [][]float64 { return [][]float64{c.misses} })
	for k, c := range candidates {
		onLevels.Col(k)[k] *= 1 - c.excess
	}
	between, price := s.products(candidates, inGaps), s.pricing(candidates)
	var best []float64
	lowest := math.Inf(1)
	eachMix(make([]float64, len(candidates)), 0, shareSteps, func(shares []float64) {
		// In logarithms, so that neither kind of error drowns the other.
		cost := math.Log(math.Hypot(size(onLevels, shares), negligible)) + betweenWeight*math.Log(size(between, shares)) + price(shares)
		if cost < lowest || best == nil {
			best, lowest = slices.Clone(shares), cost
		}
	})
	if k := slices.Index(best, 1); k >= 0 {
		return candidates[k]
	}
	return s.mix(candidates, best)
}

// pricing returns what some shares cost beside their error. The less sure the
// comparison of errors, the more it pays to be small, and to spread the shares
// or, on a table, to keep near the usual ones.
func (s *search) pricing(candidates []candidate) func(shares []float64) float64 {
	points := float64(s.points.X.Rows)
	doubt, thrift := pointDoubt/points, min(1, surePoints/points)
	usual, sizes := make([]float64, len(candidates)), make([]float64, len(candidates))
	for k, c := range candidates {
		if sizes[k] = float64(c.node.Size()); s.isTable() {
			doubt, usual[k] = levelDoubt, c.tableShare
		}
	}
	return func(shares []float64) float64 {
		members, coefficients, distance := 0.0, 0.0, 0.0
		for k, share := range shares {
			members, coefficients = members+math.Ceil(share), coefficients+sizes[k]*math.Ceil(share)
			distance += (share - usual[k]) * (share - usual[k])
		}
		return thrift*(memberCost*members+sizeCost*math.Log(coefficients)) + doubt*distance
	}
}

// dropHopeless saves refitting the candidates that are clearly worse on the levels than the closest is between them.
func (s *search) dropHopeless() {
	limit := clearlyWorse * s.error(s.closest())
	s.candidates = slices.DeleteFunc(s.candidates, func(c candidate) bool { return c.onLevels > limit })
}

// withoutSwinging drops the candidates that are clearly worse between levels than the best.
func (s *search) withoutSwinging(candidates []candidate) []candidate {
	least := math.Inf(1)
	for _, c := range candidates {
		least = min(least, s.error(c))
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool { return s.error(c) > clearlyWorse*least })
}

// withoutCoarse drops the candidates that are far worse than another at most
// points, and not far better overall. Near a jump a few points hold all the
// squared error, and shaving those is not worth the digits everywhere else.
func (s *search) withoutCoarse(negligible float64) []candidate {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool {
		return slices.ContainsFunc(s.candidates, func(other candidate) bool {
			return cloud.Typical(c.misses) > 8*max(negligible, cloud.Typical(other.misses)) && c.onLevels > other.onLevels/2
		})
	})
}

// products returns the weighted inner products of the candidates' misses, over
// the points where all were measured.
func (s *search) products(candidates []candidate, misses func(candidate) [][]float64) linalg.Matrix {
	products, at := linalg.New(len(candidates), len(candidates)), make([]float64, len(candidates))
	for set := range misses(candidates[0]) {
		columns := make([][]float64, len(candidates))
		for k, c := range candidates {
			columns[k] = misses(c)[set]
		}
		for i := range columns[0] {
			for k := range at {
				at[k] = columns[k][i]
			}
			if !slices.ContainsFunc(at, math.IsNaN) {
				for k, miss := range at {
					kernel.Axpy(products.Col(k), s.usual.Weight(i)*miss/float64(len(columns[0])), at)
				}
			}
		}
	}
	return products
}

// size returns the RMS of a mix of misses.
func size(products linalg.Matrix, shares []float64) float64 {
	square := 1e-300
	for k, share := range shares {
		square += share * kernel.Dot(products.Col(k), shares)
	}
	return math.Sqrt(math.Abs(square))
}

// eachMix visits every way to deal the steps left among the shares from index on.
func eachMix(shares []float64, index, left int, visit func([]float64)) {
	if index == len(shares)-1 {
		shares[index] = float64(left) / shareSteps
		visit(shares)
		return
	}
	for steps := range left + 1 {
		shares[index] = float64(steps) / shareSteps
		eachMix(shares, index+1, left-steps, visit)
	}
}

func (s *search) mix(all []candidate, allShares []float64) candidate {
	members := cloud.Where(allShares, func(share float64) bool { return share > 0 })
	candidates, shares := cloud.Choose(all, members), cloud.Choose(allShares, members)
	mean := func(misses func(candidate) []float64) []float64 {
		mixed := make([]float64, len(candidates[0].misses))
		for k, c := range candidates {
			kernel.Axpy(mixed, shares[k], misses(c))
		}
		return mixed
	}
	blend := &model.Blend{Partition: partition.Partition{Shares: shares}}
	var methods []string
	for k, c := range candidates {
		blend.Parts, methods = append(blend.Parts, c.node), append(methods, fmt.Sprintf("%.0f%% %s", 100*shares[k], c.method))
	}
	mixed := candidate{method: strings.Join(methods, ", "), node: model.Node{Blend: blend}, misses: mean(func(c candidate) []float64 { return c.misses })}
	mixed.onLevels = rms(s.points, mixed.misses)
	mixed.between = sync.OnceValue(func() (between [][]float64) {
		for a := range s.grid {
			between = append(between, mean(func(c candidate) []float64 { return c.between()[a] }))
		}
		return between
	})
	return mixed
}
