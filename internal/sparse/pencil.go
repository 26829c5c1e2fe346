package sparse

import (
	"cmp"
	"math"
	"slices"
)

// A Pencil is the matrices K + σM + σ²N, for any shift σ.
type Pencil struct {
	// Values has one for each entry. The caller sets them before [Pencil.Factor].
	Values []float64
	// Unsymmetric says that M and N do not show good pivots, so each must be the largest in its row.
	Unsymmetric bool
	// MayRelax allows a quotient that is only near the truth. While the pivots far outweigh the rest, as in a
	// step that is not stiff, they alone then stand for the matrix, and nothing is factored.
	MayRelax bool
	// Transformed counts the last entries, whose values are any function of the shift. Transform sets those.
	Transformed int
	Transform   func(shift complex128, values []complex128)

	entries []Entry
	powers  []uint8
	size    int
	// order is nil until pivots are chosen, and retired is one from before a reset, whose memory may be used.
	order, retired *Order
	factors        []Factors
	shifted        []complex128
	// pivots has each row's column, and inverses the reciprocals there, for each shift that is relaxed.
	pivots   []int
	inverses [][]complex128
}

// NewPencil returns one of size n, with no entries.
func NewPencil(n int) *Pencil { return &Pencil{size: n} }

// Reset makes it one of size n with no entries. It keeps its memory.
func (p *Pencil) Reset(n int) {
	p.size, p.entries, p.powers, p.Values = n, p.entries[:0], p.powers[:0], p.Values[:0]
	if p.order != nil {
		p.order, p.retired = nil, p.order
	}
}

// Add appends an entry, whose value goes with a power of the shift.
func (p *Pencil) Add(row, column, power int, value float64) {
	k := len(p.entries)
	p.entries, p.powers, p.Values = resized(p.entries, k+1), resized(p.powers, k+1), resized(p.Values, k+1)
	p.entries[k], p.powers[k], p.Values[k] = Entry{row, column}, uint8(power), value
}

// Each visits the entries.
func (p *Pencil) Each(visit func(e Entry, power int, value float64)) {
	for k, e := range p.entries {
		visit(e, int(p.powers[k]), p.Values[k])
	}
}

// Factor prepares to divide by the matrix of each shift.
func (p *Pencil) Factor(shifts []complex128) {
	if len(p.factors) != len(shifts) {
		p.factors, p.inverses = make([]Factors, len(shifts)), make([][]complex128, len(shifts))
	}
	p.shifted = resized(p.shifted, len(p.Values))
	if p.MayRelax {
		p.pivots = p.leading()
	}
	for k, shift := range shifts {
		powers := [3]complex128{1, shift, shift * shift}
		for at, v := range p.Values {
			power := powers[p.powers[at]]
			p.shifted[at] = complex(v*real(power), v*imag(power))
		}
		if p.Transformed > 0 {
			p.Transform(shift, p.shifted[len(p.shifted)-p.Transformed:])
		}
		if p.inverses[k] = p.relaxed(); p.inverses[k] != nil {
			continue
		}
		if p.order == nil || !p.factors[k].Factor(p.order, p.shifted) {
			p.order, p.retired = cmp.Or(p.retired, new(Order)), nil
			p.order.choose(p.size, p.entries, p.shifted, p.leading())
			p.factors[k].Factor(p.order, p.shifted)
		}
	}
}

// relaxed returns the reciprocals of the pivots, or nil unless those may stand for the shifted matrix.
func (p *Pencil) relaxed() []complex128 {
	// The other entries of a row add up to dominated of its pivot at most. An iteration then leaves far less than that of its error.
	const dominated = 0.5
	if !p.MayRelax || slices.Contains(p.pivots, -1) {
		return nil
	}
	pivots, others, taken := make([]complex128, p.size), make([]float64, p.size), make([]bool, p.size)
	for k, e := range p.entries {
		if e.Column == p.pivots[e.Row] {
			pivots[e.Row] += p.shifted[k]
		} else {
			others[e.Row] += size(p.shifted[k])
		}
	}
	for row, pivot := range pivots {
		if taken[p.pivots[row]] || !(others[row] <= dominated*size(pivot)) {
			return nil
		}
		taken[p.pivots[row]], pivots[row] = true, reciprocal(pivot)
	}
	return pivots
}

// leading returns the column in which each row has its largest entry of M or N, or -1. A short step makes that the row's natural pivot.
func (p *Pencil) leading() []int {
	columns, largest := slices.Repeat([]int{-1}, p.size), make([]float64, p.size)
	p.Each(func(e Entry, power int, value float64) {
		if power > 0 && !p.Unsymmetric && math.Abs(value) > largest[e.Row] {
			columns[e.Row], largest[e.Row] = e.Column, math.Abs(value)
		}
	})
	return columns
}

// Divide overwrites a vector with its quotient by one shift's matrix. Calls for different shifts may run at once.
func (p *Pencil) Divide(shift int, re, im []float64) {
	if p.inverses[shift] == nil {
		p.factors[shift].Divide(re, im)
		return
	}
	quotients := slices.Clone(p.inverses[shift])
	for row := range quotients {
		quotients[row] *= entry(re, im, row)
	}
	for row, quotient := range quotients {
		set(re, im, p.pivots[row], quotient)
	}
}
