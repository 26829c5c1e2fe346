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
	// runs says where its border's columns, and last the right side, lie in its parent.
	runs []run

	// The rows of R for own have these columns for own and the border, and this right side.
	triangle, coupling Matrix
	right              []float64
	// left holds the rows for the parent, in the border's columns.
	left      Matrix
	leftRight []float64
	r         Matrix // the storage of those views

	// normal says that it works on products of columns, and leaves those in place of rows. It holds Rᵀ.
	normal   bool
	products Matrix
	release  func() // of the products
}

type run struct{ from, to, length int }

// A planner holds a number for each block, for each step of the planning.
type planner struct {
	*SparseQR
	touches     []int // by all strips
	first, last []int // of the strips in a row that touch it
	ranks       []int // in the order of elimination
	ranked      int
}

func (s *SparseQR) plan(strips []*Strip) {
	n := len(s.offsets)
	p := planner{SparseQR: s, touches: make([]int, n), first: make([]int, n), last: make([]int, n), ranks: make([]int, n)}
	for _, strip := range strips {
		for _, block := range strip.Blocks {
			p.touches[block]++
		}
	}
	root, open := p.dissect(slices.Clone(strips))
	if s.root = root; len(open) > 0 {
		s.root, _ = p.join([]*front{root}, open)
	}
	p.link(s.root)
}

// dissect orders the elimination by nested dissection: it halves the strips
// where the fewest unknowns are shared, and eliminates those last. It also
// returns each block of the border, once for each of the strips that touch it.
func (p *planner) dissect(strips []*Strip) (f *front, open []int) {
	if len(strips) > 1 {
		half := p.arrange(strips)
		low, inLow := p.dissect(strips[:half])
		high, inHigh := p.dissect(strips[half:])
		return p.join([]*front{low, high}, slices.Concat(inLow, inHigh))
	}
	strip := strips[0]
	f = &front{strip: strip, own: strip.Blocks[:1], border: slices.Clone(strip.Blocks[1:])}
	own, border := p.measure(f)
	rows := float64(strip.Rows)
	p.work, p.stored = p.work+rows*(2*own*own+4*own*border+border*border), p.stored+own*(own+border)+rows*border
	return f, strip.Blocks[1:]
}

// join returns the front that eliminates the open blocks that only its children touch, and those that stay open.
func (p *planner) join(children []*front, open []int) (f *front, stay []int) {
	f = &front{children: children}
	open = slices.Sorted(slices.Values(open))
	for len(open) > 0 {
		block := open[0]
		count, _ := slices.BinarySearch(open, block+1)
		if count == p.touches[block] {
			f.own, p.ranks[block], p.ranked = append(f.own, block), p.ranked, p.ranked+1
		} else {
			f.border, stay = append(f.border, block), append(stay, open[:count]...)
		}
		open = open[count:]
	}
	own, border := p.measure(f)
	width := own + border
	if f.normal = width > widestQR || slices.ContainsFunc(children, func(child *front) bool { return child.normal }); f.normal {
		p.work, p.stored = p.work+own*(own*own/3+width*border), p.stored+own*width
	} else {
		p.work, p.stored = p.work+2*(width+own)*width*width, p.stored+width*width
	}
	return f, stay
}

func (p *planner) measure(f *front) (own, border float64) {
	for _, block := range f.own {
		f.ownSize += p.size(block)
	}
	for _, block := range f.border {
		f.borderSize += p.size(block)
	}
	return float64(f.ownSize), float64(f.borderSize)
}

// arrange sorts the strips along the axis with the best cut near the middle, and returns that cut.
func (p *planner) arrange(strips []*Strip) (cut int) {
	n, least := len(strips), math.Inf(1)
	if n == 2 {
		return 1
	}
	sorted := slices.Clone(strips)
	for axis := range strips[0].Place {
		slices.SortStableFunc(sorted, func(a, b *Strip) int { return cmp.Compare(a.Place[axis], b.Place[axis]) })
		for i := range sorted {
			for _, block := range sorted[i].Blocks {
				p.last[block] = i
			}
			for _, block := range sorted[n-1-i].Blocks {
				p.first[block] = n - 1 - i
			}
		}
		shared, best := 0, 0
		for i := 1; i < n; i++ {
			for _, block := range sorted[i-1].Blocks {
				if p.first[block] == i-1 {
					shared += p.size(block)
				}
				if p.last[block] == i-1 {
					shared -= p.size(block)
				}
			}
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

// link puts the borders below a front in the order of elimination, and finds their runs.
func (p *planner) link(f *front) {
	starts, width := p.first, 0
	for _, block := range slices.Concat(f.own, f.border) {
		starts[block], width = width, width+p.size(block)
	}
	for _, child := range f.children {
		slices.SortFunc(child.border, func(a, b int) int { return p.ranks[a] - p.ranks[b] })
		from := 0
		for _, block := range child.border {
			if last := len(child.runs) - 1; last >= 0 && child.runs[last].to+child.runs[last].length == starts[block] {
				child.runs[last].length += p.size(block)
			} else {
				child.runs = append(child.runs, run{from, starts[block], p.size(block)})
			}
			from += p.size(block)
		}
		child.runs = append(child.runs, run{from, width, 1})
	}
	for _, child := range f.children {
		p.link(child)
	}
}
