package linalg

import (
	"slices"

	"github.com/pounet/pounet/internal/kernel"
)

// Restricted plans the problem of making A·x smallest when only the first kept[b]
// unknowns of each block b are free, and the rest are fixed at their entries in x.
// Blocks beyond kept stay whole, and one that is cut short must be a strip's first.
// It shares the factors of s, and is of use until s is factored again.
//
// The strips need no new work, as the leading columns of a triangle are one too.
func (s *SparseQR) Restricted(kept []int, x []float64) *SparseQR {
	sizes := slices.Clone(kept)
	for block := len(kept); block < len(s.offsets)-1; block++ {
		sizes = append(sizes, s.size(block))
	}
	return &SparseQR{offsets: offsetsOf(sizes), storage: s.storage, root: s.restrict(s.root, sizes, x)}
}

func (s *SparseQR) restrict(f *front, sizes []int, x []float64) *front {
	cut := &front{children: make([]*front, len(f.children)), own: f.own, border: f.border, ownSize: f.ownSize, borderSize: f.borderSize, runs: f.runs, normal: f.normal}
	s.eachChild(f, func(i int, child *front) { cut.children[i] = s.restrict(child, sizes, x) })
	if f.strip == nil {
		return cut
	}
	kept, right := sizes[f.own[0]], make([]float64, f.r.Rows)
	for j, v := range s.Block(x, f.own[0])[kept:] {
		kernel.Axpy(right[:kept+j+1], -v, f.triangle.Col(kept+j))
	}
	cut.strip, cut.ownSize, cut.triangle = new(Strip), kept, f.triangle.Slice(0, kept, 0, kept)
	cut.setViews(f.r)
	cut.right, cut.leftRight = right[:kept], right[kept:]
	return cut
}
