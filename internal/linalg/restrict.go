package linalg

import "slices"

// Restricted plans the same problem with only the first kept[b] unknowns of each
// block b, and the rest fixed at their entries in x. Blocks beyond kept stay whole,
// and one that is cut short must belong to one strip. s must have been factored, and cannot be again.
//
// The strips' triangles serve again, as their leading columns are triangular too.
func (s *SparseQR) Restricted(kept []int, x []float64) *SparseQR {
	sizes := slices.Clone(kept)
	for block := len(kept); block < len(s.ranks); block++ {
		sizes = append(sizes, s.size(block))
	}
	var strips []*Strip
	for _, f := range s.root.leaves() {
		f.strip.Fill = nil // frees the caller's rows
		fill := func(columns func(int) Matrix) {
			right, column := columns(RightSide).Col(0), 0
			copy(right, f.r.Col(f.r.Cols-1))
			copy(right[f.r.Rows:], f.left.Col(f.borderSize))
			for _, block := range slices.Concat(f.own, f.border) {
				to, end := columns(block), column+s.size(block)
				to.rows(0, f.r.Rows).CopyFrom(f.r.Columns(column, column+to.Cols))
				Gemv(Plain, -1, f.r.Columns(column+to.Cols, end), s.Block(x, block)[to.Cols:], 1, right[:f.r.Rows])
				if column >= f.ownSize {
					to.rows(f.r.Rows, f.r.Rows+f.left.Rows).CopyFrom(f.left.Columns(column-f.ownSize, end-f.ownSize))
				}
				column = end
			}
		}
		strips = append(strips, &Strip{Blocks: f.strip.Blocks, Rows: f.r.Rows + f.left.Rows, Place: f.strip.Place, Fill: fill})
	}
	return NewSparseQR(sizes, strips)
}

func (f *front) leaves() []*front {
	if f.strip != nil {
		return []*front{f}
	}
	return append(f.children[0].leaves(), f.children[1].leaves()...)
}
