package pursuit

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// BlockRows is how many rows are best evaluated at once.
const BlockRows = 128

// A Block is a few rows of one kind. Each is a linear operator on the fields at a point.
type Block struct {
	*Stencil
	// Z holds the points, scaled to [-1, 1]. Unless Twins is empty, each row is a difference from its value at a twin point.
	Z, Twins linalg.Matrix
	// First is the index of its first row. Factors have multiplied the rows, whose Shares of a mean square are part of them.
	First           int
	Factors, Shares []float64
	// Operators are the rows' linearisation in each field.
	Operators []linalg.Matrix
	// ByParameter has a column for each: the rows' derivative.
	ByParameter linalg.Matrix
	// Source numbers the equation or the table that the rows come from. The blocks of one source are consecutive.
	Source int
	// Blind, unless it is nil, returns orthonormal directions along which a row cannot move, such as the normal of a boundary.
	Blind func(row int) [][]float64
	// Near, unless it is nil, returns the misfits of some rows, without their factors, if they were at other points.
	Near func(u Expansion, rows []int, z linalg.Matrix) []float64
}

// Own returns the block's part of a vector with a number for each row.
func (b *Block) Own(all []float64) []float64 { return all[b.First:][:b.Z.Rows] }

// A System is weighted rows, linearised about some expansion.
type System struct {
	*Search
	Blocks []*Block
	Rows   int
	// Misfit holds the rows there, and Image the linearised operator times that expansion.
	Misfit, Image []float64
	// Origin has that expansion's parameters.
	Origin []float64
}

// OfSamples returns the system whose rows are one field's values less some samples, about an expansion. Its norm is an
// RMS. The points are scaled. Unless no level is to be sought, between gives about a multiple of the rows at any points.
func (s *Search) OfSamples(u Expansion, samples train.Samples, between func(z linalg.Matrix) []float64) *System {
	n := samples.X.Rows
	sys := &System{Search: s, Rows: n, Misfit: make([]float64, n), Image: make([]float64, n)}
	shares, factors := make([]float64, n), make([]float64, n)
	for i := range n {
		shares[i] = samples.Weight(i) / float64(n)
		factors[i] = math.Sqrt(shares[i])
	}
	values, _ := NewStencil(u.Axes, nil)
	for lo := 0; lo < n; lo += BlockRows {
		hi := min(lo+BlockRows, n)
		b := &Block{
			Stencil: values, Z: samples.X.Slice(lo, hi, 0, u.Axes), First: lo, Factors: factors[lo:hi], Shares: shares[lo:hi],
			Operators: []linalg.Matrix{linalg.Column(factors[lo:hi])},
			Near:      func(_ Expansion, _ []int, z linalg.Matrix) []float64 { return between(z) },
		}
		jet.WithArena(func(arena *jet.Arena) {
			kernel.Mul(b.Own(sys.Image), u.Derivatives(arena, values, b.Z)(0).Col(0), b.Factors)
		})
		sys.Blocks = append(sys.Blocks, b)
	}
	kernel.Mul(sys.Misfit, samples.Y.Col(0), factors)
	kernel.Sub(sys.Misfit, sys.Image, sys.Misfit)
	return sys
}

// target returns what the linearised operator should make of a solution.
func (sys *System) target() []float64 {
	target := make([]float64, sys.Rows)
	kernel.Sub(target, sys.Image, sys.Misfit)
	return target
}

// Design returns the rows' changes for a unit of each entry.
func (sys *System) Design(u Expansion, entries []Entry) linalg.Matrix {
	columns := linalg.New(sys.Rows, len(entries))
	sys.designIn(columns, u, entries)
	return columns
}

func (sys *System) designIn(columns linalg.Matrix, u Expansion, entries []Entry) {
	// A column takes about as long as so many operations a row in a matrix product.
	const columnWork = 300
	sys.Flops += columnWork * float64(sys.Rows*(len(entries)+u.Size()))
	sys.Pool.For(len(sys.Blocks), func(i int) {
		b := sys.Blocks[i]
		own := columns.Slice(b.First, b.First+b.Z.Rows, 0, len(entries))
		jet.WithArena(func(arena *jet.Arena) {
			if newSite(arena, b.Stencil, b.Z, u).design(own, b.Operators, entries); b.Twins.Rows > 0 {
				twin := newSite(arena, b.Stencil, b.Twins, u)
				back := twin.zeros(len(entries))
				twin.design(back, b.Operators, entries)
				for j := range entries {
					kernel.Sub(own.Col(j), own.Col(j), back.Col(j))
				}
			}
		})
		for j, e := range entries {
			if e.IsParameter() {
				copy(own.Col(j), b.ByParameter.Col(e.Parameter()))
			}
		}
	})
}

// A Row is one row of a block.
type Row struct {
	Block, Index int
}

// worstSources is how many sources have their worst row looked at.
const worstSources = 2

// WorstRows returns the row with the largest misfit for each of the few sources in which that is largest.
func (sys *System) WorstRows() []Row {
	var rows []Row
	var misses []float64
	for k, b := range sys.Blocks {
		if b.Near == nil {
			continue
		}
		if len(rows) == 0 || b.Source != sys.Blocks[rows[len(rows)-1].Block].Source {
			rows, misses = append(rows, Row{k, 0}), append(misses, 0)
		}
		for i, miss := range b.Own(sys.Misfit) {
			if miss = math.Abs(miss) / math.Sqrt(b.Shares[i]); miss > misses[len(rows)-1] {
				rows[len(rows)-1], misses[len(rows)-1] = Row{k, i}, miss
			}
		}
	}
	return largest(rows, misses, worstSources)
}
