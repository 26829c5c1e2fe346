package bump

import (
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

// A system is (K + R)·heights = values, where K holds the bumps at the centres
// and R is the ridge.
//
// A known slope enters as one more centre, a short step from its point, whose
// value follows from the slope. It shares that point's noise, and adds its own.
type system struct {
	centres linalg.Matrix
	values  []float64
	along   []int // the input that each centre steps along, or -1
	points  []point

	warped  linalg.Matrix
	bumps   linalg.Matrix // K, on and below the diagonal
	inverse linalg.Matrix // of K + R
	factors linalg.Matrix
	heights []float64
	logDet  float64
}

// A point owns the centres from first up to end.
type point struct {
	first, end int
	noise      float64
}

const (
	slopeStep = 1e-3
	// leastRidge keeps the system clear of round-off.
	leastRidge = 2e-13
	// band is the number of columns in one piece of parallel work.
	band = 32
)

func newSystem(s train.Samples) *system {
	sys := new(system)
	var owners []int
	for i, y := range s.Y.Col(0) {
		first := len(owners)
		owners, sys.values, sys.along = append(owners, i), append(sys.values, y), append(sys.along, -1)
		for j := range centresPerPoint(s) - 1 {
			if slope := s.Slopes[0].At(i, j); !math.IsNaN(slope) {
				owners, sys.values, sys.along = append(owners, i), append(sys.values, y+slopeStep*slope), append(sys.along, j)
			}
		}
		sys.points = append(sys.points, point{first, len(owners), 1 / s.Weight(i)})
	}
	sys.centres = train.PickRows(s.X, owners)
	for i, j := range sys.along {
		if j >= 0 {
			sys.centres.Col(j)[i] += slopeStep
		}
	}
	n := len(owners)
	sys.warped, sys.bumps, sys.inverse, sys.factors = linalg.New(n, s.X.Cols), linalg.New(n, n), linalg.New(n, n), linalg.New(n, n)
	return sys
}

var arenas = sync.Pool{New: func() any { return new(jet.Arena) }}

// eachColumn visits the lower triangle by columns, with a batch as long as each.
func (s *system) eachColumn(pool *parallel.Pool, visit func(b jet.Batch, i int)) {
	pool.Ranges(len(s.values), band, func(lo, hi int) {
		arena := arenas.Get().(*jet.Arena)
		defer arenas.Put(arena)
		for i := lo; i < hi; i++ {
			visit(jet.Batch{Space: jet.Values, Arena: arena, N: len(s.values) - i}, i)
			arena.Release(jet.Mark{})
		}
	})
}

// solve finds the heights and the inverse, or returns false if the system is singular.
func (s *system) solve(pool *parallel.Pool, p parameters) bool {
	shapes := p.shapes(s.centres.Cols)
	for j := range shapes {
		warp := p.axis(j).warp()
		for i, v := range s.centres.Col(j) {
			s.warped.Col(j)[i], _ = warp.Apply(v)
		}
	}
	s.eachColumn(pool, func(b jet.Batch, i int) {
		column, r, factor := s.bumps.Col(i)[i:], b.New(), b.New()
		b.Constant(column, 1)
		for j, shape := range shapes {
			kernel.AbsDiff(r, s.warped.Col(j)[i:], s.warped.At(i, j))
			shape.Eval(b, factor, r)
			kernel.Mul(column, column, factor)
		}
		copy(s.factors.Col(i)[i:], column)
		s.factors.Col(i)[i] += leastRidge
	})
	s.eachRidge(p, func(row, column, _ int, ridge float64) { s.factors.Col(column)[row] += ridge })
	var factor linalg.Cholesky
	if !factor.Factor(pool, s.factors) {
		return false
	}
	s.heights, s.logDet = slices.Clone(s.values), factor.LogDet()
	factor.Solve(pool, linalg.View(len(s.heights), 1, s.heights))
	factor.Inverse(pool, s.inverse)
	return !math.IsNaN(s.logDet + kernel.Sum(s.heights))
}

// eachRidge visits the entries of R on and below the diagonal, each with the
// parameter that it depends on.
func (s *system) eachRidge(p parameters, visit func(row, column, parameter int, ridge float64)) {
	ridge := p.ridge()
	for _, pt := range s.points {
		for column := pt.first; column < pt.end; column++ {
			for row := column; row < pt.end; row++ {
				visit(row, column, 0, ridge*pt.noise)
			}
			if j := s.along[column]; j >= 0 {
				visit(column, column, 1+j*axisSize+slopeRidge, slopeStep*slopeStep*p.axis(j).slopeRidge()*pt.noise)
			}
		}
	}
}

// misses returns each point's value less its prediction from the others. For
// its centres G, those misses are (inverse_GG)⁻¹·heights_G.
func (s *system) misses() []float64 {
	misses := make([]float64, len(s.points))
	for i, pt := range s.points {
		own := linalg.View(pt.end-pt.first, 1, s.heights[pt.first:]).Clone()
		var factor linalg.Cholesky
		if misses[i] = 1; factor.Factor(nil, s.inverse.Slice(pt.first, pt.end, pt.first, pt.end).Clone()) {
			factor.Solve(nil, own)
			misses[i] = own.At(0, 0)
		}
	}
	return misses
}
