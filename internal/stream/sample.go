package stream

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/team"
	"github.com/pounet/pounet/internal/train"
)

// A sieve keeps the rows whose hash is low. So it keeps the same rows whatever
// their order, and however files and processes share them.
type sieve struct {
	layout Layout
	seed   uint64
	// fraction is the share of the rows to keep.
	fraction float64
	// place, if not nil, finds each point that is kept. The hash is then of the inputs
	// alone, and all the rows at one point become their mean. So repeats cannot
	// crowd a sample, and the rows that it leaves out are at new points.
	place map[uint64]int

	Points []point
}

// A point is a row that was kept, or the mean of several.
type point struct {
	Hash   uint64
	Rows   int
	Weight float64
	Values []float64
	// First is the first of several rows.
	First []float64
}

func (s *sieve) add(r rows) {
	tables := []linalg.Matrix{r.X, r.Y}
	if r.Weights != nil {
		tables = append(tables, linalg.View(r.count(), 1, r.Weights))
	}
	tables = append(tables, r.Slopes...)
	hashed, limit := tables, uint64(min(s.fraction, 1)*(1<<63))
	if s.place != nil {
		hashed = tables[:1]
	}
	for i, hash := range hashRows(s.seed, hashed...) {
		if hash>>1 >= limit {
			continue
		}
		values := make([]float64, 0, s.layout.width())
		for _, table := range tables {
			for j := range table.Cols {
				values = append(values, table.At(i, j))
			}
		}
		s.keep(point{Hash: hash, Rows: 1, Weight: r.Weight(i), Values: values})
	}
}

func (s *sieve) keep(p point) {
	if place, seen := s.place[p.Hash]; seen {
		s.Points[place].merge(p)
		return
	}
	if s.place != nil {
		s.place[p.Hash] = len(s.Points)
	}
	s.Points = append(s.Points, p)
}

func (p *point) merge(other point) {
	if p.First == nil {
		p.First = slices.Clone(p.Values)
	}
	p.Rows, p.Weight = p.Rows+other.Rows, p.Weight+other.Weight
	for j, v := range other.Values {
		switch {
		case math.IsNaN(p.Values[j]): // a slope that was not known
			p.Values[j] = v
		case !math.IsNaN(v):
			p.Values[j] += (v/2 - p.Values[j]/2) * (2 * other.Weight / p.Weight)
		}
	}
}

// rows returns how many the points stand for.
func (s *sieve) rows() (count int) {
	for _, p := range s.Points {
		count += p.Rows
	}
	return count
}

// gather moves what all the team's sieves kept to the owner's, in the order of the hashes.
func (s *sieve) gather(t team.Team, owner int) {
	var message []byte
	if t.Rank() != owner {
		message, s.Points = team.Encode(s.Points), nil
	}
	for rank, message := range t.Gather(owner, message) {
		if rank != owner {
			for _, p := range team.Decode[[]point](message) {
				s.keep(p)
			}
		}
	}
	slices.SortFunc(s.Points, func(a, b point) int { return cmp.Compare(a.Hash, b.Hash) })
}

// means returns the points as samples.
func (s *sieve) means() train.Samples {
	return s.samples(func(p point) []float64 { return p.Values })
}

// singles returns one row for each point, with all its scatter.
func (s *sieve) singles() train.Samples {
	return s.samples(func(p point) []float64 {
		if p.First != nil {
			return p.First
		}
		return p.Values
	})
}

func (s *sieve) samples(valuesOf func(point) []float64) train.Samples {
	table, weights := linalg.New(len(s.Points), s.layout.width()), make([]float64, len(s.Points))
	for i, p := range s.Points {
		for j, v := range valuesOf(p) {
			table.Set(i, j, v)
		}
		weights[i] = p.Weight
	}
	samples := s.layout.samples(table)
	if s.layout.Weighted || s.rows() > len(s.Points) {
		kernel.Affine(weights, weights, float64(len(weights))/kernel.Sum(weights), 0)
		samples.Weights = weights
	}
	return samples
}
