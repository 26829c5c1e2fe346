package stream

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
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

	Hashes []uint64
	Values []float64 // row by row
	// Copies counts the rows that each stands for, if place is not nil. Without
	// that, a row that is repeated a million times would flood the sample.
	Copies []float64
	place  map[uint64]int
}

func (s *sieve) add(r rows) {
	tables := []linalg.Matrix{r.X, r.Y}
	if r.Weights != nil {
		tables = append(tables, linalg.View(r.count(), 1, r.Weights))
	}
	tables = append(tables, r.Slopes...)
	limit := uint64(min(s.fraction, 1) * (1 << 63))
	var row []float64
	for i, hash := range hashRows(s.seed, tables...) {
		if hash>>1 >= limit {
			continue
		}
		row = row[:0]
		for _, table := range tables {
			for j := range table.Cols {
				row = append(row, table.At(i, j))
			}
		}
		s.keep(hash, row, 1)
	}
}

func (s *sieve) keep(hash uint64, row []float64, copies float64) {
	if place, seen := s.place[hash]; seen {
		s.Copies[place] += copies
		return
	}
	if s.place != nil {
		s.place[hash] = len(s.Hashes)
	}
	s.Hashes, s.Values, s.Copies = append(s.Hashes, hash), append(s.Values, row...), append(s.Copies, copies)
}

// gather moves what all the team's sieves kept to the owner's.
func (s *sieve) gather(t team.Team, owner int) {
	var message []byte
	if t.Rank() != owner {
		message, s.Hashes, s.Values, s.Copies = team.Encode(s), nil, nil, nil
	}
	for rank, message := range t.Gather(owner, message) {
		if rank != owner {
			other, width := team.Decode[sieve](message), s.layout.width()
			for i, hash := range other.Hashes {
				s.keep(hash, other.Values[i*width:][:width], other.Copies[i])
			}
		}
	}
}

// samples returns the rows in the order of their hashes, with weights of mean 1.
func (s *sieve) samples() train.Samples {
	order, width := cloud.Count(len(s.Hashes)), s.layout.width()
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(s.Hashes[a], s.Hashes[b]), a-b) })
	table := linalg.New(len(order), width)
	for i, row := range order {
		for j, v := range s.Values[row*width:][:width] {
			table.Set(i, j, v)
		}
	}
	samples := s.layout.samples(table)
	if copies := cloud.Choose(s.Copies, order); kernel.Sum(copies) > float64(len(copies)) {
		for i := range copies {
			copies[i] *= samples.Weight(i)
		}
		samples.Weights = copies
	}
	if samples.Weights != nil {
		kernel.Affine(samples.Weights, samples.Weights, float64(len(order))/math.Max(kernel.Sum(samples.Weights), 1e-300), 0)
	}
	return samples
}
