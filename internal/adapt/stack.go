package adapt

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

const (
	// shareSteps is the number of equal steps that the shares are made of.
	shareSteps = 10
	// memberCost is the share of the error that one more member must remove.
	memberCost = 0.002
	// betweenWeight is how much the error between levels counts, beside that on them.
	betweenWeight = 0.5
	// The luck in a comparison of errors falls with the number of points. That
	// between levels rests on a few levels, however many points they hold.
	pointDoubt = 20
	levelDoubt = 0.5
)

// stack returns the mean of candidates with the least error. Fixed shares are a
// partition of unity too, so that is still one model.
func (s *search) stack() candidate {
	// On the levels of a grid, errors far below those between them are all alike.
	negligible := math.Inf(1)
	for _, c := range s.candidates {
		negligible = min(negligible, withGaps(0, s.gaps(c))/20)
	}
	candidates := s.withoutCoarse(negligible)
	onLevels := s.products(candidates, func(c candidate) [][]float64 { return [][]float64{c.misses} })
	between := s.products(candidates, func(c candidate) [][]float64 { return c.between })
	// The less sure the comparison, the more it pays to spread the shares.
	doubt := pointDoubt / float64(len(candidates[0].misses))
	if s.isTable() {
		doubt = levelDoubt
	}
	var best []float64
	lowest := math.Inf(1)
	eachMix(make([]float64, len(candidates)), 0, shareSteps, func(shares []float64) {
		// In logarithms, so that neither kind of error drowns the other.
		cost := math.Log(math.Hypot(size(onLevels, shares), negligible)) + betweenWeight*math.Log(size(between, shares))
		for _, share := range shares {
			cost += memberCost*math.Ceil(share) + doubt*share*share
		}
		if cost < lowest || best == nil {
			best, lowest = slices.Clone(shares), cost
		}
	})
	if k := slices.Index(best, 1); k >= 0 {
		return candidates[k]
	}
	return mix(candidates, best)
}

// withoutCoarse drops the candidates that are far worse than another at most
// points, and not far better overall. Near a jump a few points hold all the
// squared error, and shaving those is not worth the digits everywhere else.
func (s *search) withoutCoarse(negligible float64) []candidate {
	return slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool {
		return slices.ContainsFunc(s.candidates, func(other candidate) bool {
			return cloud.Typical(c.misses) > 8*max(negligible, cloud.Typical(other.misses)) && s.error(c) > s.error(other)/2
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
					kernel.Axpy(products.Col(k), s.views[0].Weight(i)*miss/float64(len(columns[0])), at)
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

func mix(candidates []candidate, shares []float64) candidate {
	n := len(candidates[0].misses)
	mixed, blend := candidate{misses: make([]float64, n)}, new(model.Blend)
	for range candidates[0].between {
		mixed.between = append(mixed.between, make([]float64, n))
	}
	var methods []string
	for k, c := range candidates {
		if shares[k] == 0 {
			continue
		}
		blend.Parts, blend.Partition.Shares = append(blend.Parts, c.node), append(blend.Partition.Shares, shares[k])
		methods = append(methods, fmt.Sprintf("%.0f%% %s", 100*shares[k], c.method))
		kernel.Axpy(mixed.misses, shares[k], c.misses)
		for a, misses := range c.between {
			kernel.Axpy(mixed.between[a], shares[k], misses)
		}
	}
	mixed.node, mixed.method = model.Node{Blend: blend}, strings.Join(methods, ", ")
	return mixed
}
