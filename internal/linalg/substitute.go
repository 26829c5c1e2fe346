package linalg

import "github.com/pounet/pounet/internal/kernel"

// Solution returns the least-squares solution.
func (s *SparseQR) Solution() []float64 { return s.solution }

// solve finds the unknowns of the wide fronts, corrects them, and then finds the rest.
func (s *SparseQR) solve() (sound bool) {
	s.solution = s.Vector()
	substitute := func(normal bool) {
		s.descend(s.root, func(f *front) {
			if f.normal == normal {
				s.scatter(s.solution, f.own, f.right)
				s.backward(f, s.solution)
			}
		})
	}
	if substitute(true); s.root.normal && !s.correct() {
		return false
	}
	substitute(false)
	return true
}

// SolveNormal overwrites x with (AᵀA)⁻¹x.
func (s *SparseQR) SolveNormal(x []float64) {
	s.forward(s.root, x, nil)
	s.descend(s.root, func(f *front) { s.backward(f, x) })
}

// forward solves with Rᵀ for the unknowns of a front and all below it, and returns
// what that adds to its border's entries. If given, instead stands for the orthogonal fronts.
func (s *SparseQR) forward(f *front, x []float64, instead func(*front) []float64) []float64 {
	if instead != nil && !f.normal {
		return instead(f)
	}
	var added [2][]float64
	s.eachChild(f, func(i int, child *front) { added[i] = s.forward(child, x, instead) })
	all := s.gather(x, f.own, f.ownSize+f.borderSize)
	for i, child := range f.children {
		for _, r := range child.runs[:len(child.runs)-1] {
			kernel.Axpy(all[r.to:r.to+r.length], 1, added[i][r.from:])
		}
	}
	own, border := all[:f.ownSize], all[f.ownSize:]
	f.divide(Transposed, own)
	Gemv(f.op(Transposed), -1, f.coupling, own, 1, border)
	s.scatter(x, f.own, own)
	return border
}

// backward solves with R for a front's own unknowns, given those of its border.
func (s *SparseQR) backward(f *front, x []float64) {
	own := s.gather(x, f.own, f.ownSize)
	Gemv(f.op(Plain), -1, f.coupling, s.gather(x, f.border, f.borderSize), 1, own)
	f.divide(Plain, own)
	s.scatter(x, f.own, own)
}

// op returns how to take a front's triangle or coupling to get op(R).
func (f *front) op(op Op) Op { return op != Op(f.normal) }

func (f *front) divide(op Op, x []float64) {
	if f.normal {
		solveLower(f.op(op), f.triangle, x)
	} else {
		solveUpper(op, f.triangle, x)
	}
}

// Times returns R·x, whose norm is that of A·x. Its entry for an unknown is what
// that one adds to the rows beyond what the unknowns eliminated before it can.
func (s *SparseQR) Times(x []float64) []float64 {
	product := s.Vector()
	s.descend(s.root, func(f *front) {
		rows, own := make([]float64, f.ownSize), s.gather(x, f.own, f.ownSize)
		for j, v := range own {
			if column := f.triangle.Col(j); f.normal {
				rows[j] = kernel.Dot(own[j:], column[j:])
			} else {
				kernel.Axpy(rows[:j+1], v, column)
			}
		}
		Gemv(f.op(Plain), 1, f.coupling, s.gather(x, f.border, f.borderSize), 1, rows)
		s.scatter(product, f.own, rows)
	})
	return product
}

// descend calls do on each front that eliminates something, before its children.
func (s *SparseQR) descend(f *front, do func(*front)) {
	if f.ownSize > 0 {
		do(f)
	}
	if f.strip == nil {
		s.eachChild(f, func(_ int, child *front) { s.descend(child, do) })
	}
}

// gather returns some blocks of x, and then zeros up to a size.
func (s *SparseQR) gather(x []float64, blocks []int, size int) []float64 {
	values := make([]float64, 0, size)
	for _, block := range blocks {
		values = append(values, s.Block(x, block)...)
	}
	return values[:size]
}

func (s *SparseQR) scatter(x []float64, blocks []int, values []float64) {
	for _, block := range blocks {
		values = values[copy(s.Block(x, block), values):]
	}
}
