package linalg

import (
	"cmp"
	"math"
	"slices"
)

// A front is one dense step of a sparse factorisation. It takes the rows of one
// strip, or those that its children leave, and eliminates the blocks that no
// other strip touches.
type front struct {
	strip       *Strip
	children    []*front
	own, border []int // blocks that are eliminated here, and further up
	ownSize     int
	borderSize  int

	r    Matrix // the rows of R for own: its columns are own, border, and the right side
	left Matrix // the rows for the parent, in the columns after own

	// normal says that it works on products of columns, and leaves those in place of rows.
	normal   bool
	products Matrix
	store    *buffer // of the products
}

// dissect orders the elimination by nested dissection: it halves the strips
// where the fewest unknowns are shared, and eliminates those last. It also
// returns how many of the strips touch each block of the border.
func (s *SparseQR) dissect(strips []*Strip, touches []int) (*front, map[int]int) {
	f, counts := new(front), map[int]int{}
	if len(strips) == 1 {
		f.strip = strips[0]
		for _, block := range f.strip.Blocks {
			counts[block]++
		}
	} else {
		half := s.arrange(strips)
		for _, side := range [][]*Strip{strips[:half], strips[half:]} {
			child, inChild := s.dissect(side, touches)
			f.children = append(f.children, child)
			for block, count := range inChild {
				counts[block] += count
			}
		}
	}
	for block, count := range counts {
		if count == touches[block] {
			f.own, f.ownSize = append(f.own, block), f.ownSize+s.size(block)
			delete(counts, block)
		} else {
			f.border, f.borderSize = append(f.border, block), f.borderSize+s.size(block)
		}
	}
	slices.Sort(f.own)
	for _, block := range f.own {
		s.ranks[block], s.ranked = s.ranked, s.ranked+1
	}
	f.normal = f.strip == nil && (f.ownSize+f.borderSize > widestQR || f.children[0].normal || f.children[1].normal)
	width := float64(f.ownSize + f.borderSize)
	if s.stored += float64(f.ownSize) * width; f.normal {
		s.work += float64(f.ownSize) * width * width
	} else {
		s.work, s.stored = s.work+2*width*width*width, s.stored+float64(f.borderSize)*width
	}
	return f, counts
}

// arrange sorts the strips along the axis with the best cut near the middle, and returns that cut.
func (s *SparseQR) arrange(strips []*Strip) (cut int) {
	n, least := len(strips), math.Inf(1)
	if n == 2 {
		return 1
	}
	sorted, spans := slices.Clone(strips), map[int][2]int{}
	for axis := range strips[0].Place {
		slices.SortStableFunc(sorted, func(a, b *Strip) int { return cmp.Compare(a.Place[axis], b.Place[axis]) })
		clear(spans)
		for i, strip := range sorted {
			for _, block := range strip.Blocks {
				span, seen := spans[block]
				if !seen {
					span[0] = i
				}
				spans[block] = [2]int{span[0], i}
			}
		}
		changes := make([]int, n+1)
		for block, span := range spans {
			changes[span[0]+1] += s.size(block)
			changes[span[1]+1] -= s.size(block)
		}
		shared, best := 0, 0
		for i := 1; i < n; i++ {
			shared += changes[i]
			if cost := float64(1+shared) / math.Sqrt(float64(i*(n-i))); 5*min(i, n-i) >= n && cost < least {
				least, best = cost, i
			}
		}
		if best > 0 {
			cut = best
			copy(strips, sorted)
		}
	}
	return cut
}

// sortBorders puts the blocks of each front in the order in which they are eliminated.
func (s *SparseQR) sortBorders(f *front) {
	slices.SortFunc(f.border, func(a, b int) int { return s.ranks[a] - s.ranks[b] })
	for _, child := range f.children {
		s.sortBorders(child)
	}
}
