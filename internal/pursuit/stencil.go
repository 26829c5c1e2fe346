package pursuit

import (
	"slices"
)

// none stands for no variable, where a derivative names up to two.
const none = -1

// A Stencil is the derivatives that a residual takes. A function is held as a matrix with a row for each point and a
// column for each of them: the value, the slopes along the axes, and the second derivatives along the pairs. A linear
// operator is a matrix of the same shape. A Laplacian has d pairs, so all work on it is linear in the dimension.
type Stencil struct {
	Order int
	Axes  []int
	// Pairs holds the columns of the two slopes.
	Pairs [][2]int
	// slopes has the column of each coordinate, or 0, and seconds that of each pair of such columns.
	slopes  []int
	seconds map[[2]int]int
}

// Columns returns how many there are.
func (st *Stencil) Columns() int { return 1 + len(st.Axes) + len(st.Pairs) }

// NewStencil returns the stencil of some derivatives, each a list of up to two axes, and the column of each.
func NewStencil(dim int, derivatives [][]int) (st *Stencil, places []int) {
	st = &Stencil{slopes: make([]int, dim), seconds: map[[2]int]int{}}
	for _, axes := range derivatives {
		st.Axes, st.Order = append(st.Axes, axes...), max(st.Order, len(axes))
	}
	slices.Sort(st.Axes)
	st.Axes = slices.Compact(st.Axes)
	for k, axis := range st.Axes {
		st.slopes[axis] = 1 + k
	}
	for _, axes := range derivatives {
		place := 0
		switch len(axes) {
		case 1:
			place = st.slopes[axes[0]]
		case 2:
			pair := [2]int{st.slopes[axes[0]], st.slopes[axes[1]]}
			if st.seconds[pair] == 0 {
				st.seconds[pair], st.Pairs = st.Columns(), append(st.Pairs, pair)
			}
			place = st.seconds[pair]
		}
		places = append(places, place)
	}
	return st, places
}

// A series in the levels has further partial derivatives. They follow the stencil's own columns: for level k, the
// derivative by it alone, those by it and each axis, and those by it and each level up to k.

// lifted returns the number of columns before those of a level.
func (st *Stencil) lifted(level int) int {
	return st.Columns() + level*(1+len(st.Axes)) + level*(level+1)/2
}

// column returns the column of the derivative by two variables a ≤ b, of which a or both may be none. It is none if the stencil lacks it.
func (st *Stencil) column(a, b int) int {
	dim := len(st.slopes)
	switch {
	case b == none:
		return 0
	case st.Order == 0, a != none && st.Order == 1, b < dim && st.slopes[b] == 0, a != none && a < dim && st.slopes[a] == 0:
		return none
	case a == none && b < dim:
		return st.slopes[b]
	case a == none:
		return st.lifted(b - dim)
	case a >= dim:
		return st.lifted(b-dim) + 1 + len(st.Axes) + a - dim
	case b >= dim:
		return st.lifted(b-dim) + st.slopes[a]
	}
	if column := st.seconds[[2]int{st.slopes[a], st.slopes[b]}]; column > 0 {
		return column
	}
	return none
}

// eachPartial visits the partial derivatives of a term that the stencil needs.
func (st *Stencil) eachPartial(t Term, visit func(column, a, b int)) {
	visit(0, none, none)
	for i, f := range t {
		first := st.column(none, f.Variable)
		if first == none {
			continue
		}
		visit(first, none, f.Variable)
		for _, earlier := range t[:i+1] {
			if second := st.column(earlier.Variable, f.Variable); second != none {
				visit(second, earlier.Variable, f.Variable)
			}
		}
	}
}
