package frontal

import (
	"cmp"
	"math"
	"slices"
)

// A Block is unknowns that elements share.
type Block struct {
	Span
	// Floating marks the level of a pressure in one element. Its row has no pivot until flow can
	// pass to a neighbour, so one such block waits in each connected group of elements.
	Floating bool
	// Global marks a block that is eliminated last, as a Lagrange multiplier must be.
	Global bool
	// Primal counts its first unknowns, which stay shared if an iteration tears it. If that is 0, it is never torn.
	Primal int
}

// An Element says where one element's unknowns are, in the order of its [Leaf].
type Element struct {
	Own    []Span
	Border []int // blocks
	// Centre is nil for an element that has only global blocks. It must come last.
	Centre []float64
}

// A Tree is an order of elimination.
type Tree struct {
	root   *branch
	blocks []Block
	fronts int
	// words is the length of all fronts' vectors together.
	words int
}

// A branch is one front: that of an element, or of the blocks that its halves share.
type branch struct {
	number   int
	element  int // if it has no halves
	halves   []*branch
	own      []Span
	border   []int
	size     struct{ own, border int }
	runs     []run // of the border, in the parent's front
	position int   // of its vector
	below    int   // the length of the vectors of all fronts below it
}

type planner struct {
	*Tree
	elements []Element
	users    [][]int // the elements that list each block
	place    []int   // of each element, in the order that dissection gives them
	order    []int
	placed   int // elements that have a centre
	// group leads from an element towards the one that stands for all that are connected to it.
	group  []int
	rank   []int // of each block, in the order of elimination, from 1
	ranked int
	offset []int // of each block, in the front at hand
}

// Plan orders the elimination.
func Plan(blocks []Block, elements []Element) *Tree {
	n := len(elements)
	p := planner{
		Tree: &Tree{blocks: blocks}, elements: elements, users: make([][]int, len(blocks)), place: make([]int, n), order: make([]int, n),
		group: make([]int, n), rank: make([]int, len(blocks)), offset: make([]int, len(blocks)),
	}
	for e, element := range elements {
		p.order[e], p.place[e], p.group[e] = e, e, e
		for _, b := range element.Border {
			p.users[b] = append(p.users[b], e)
		}
	}
	if p.placed = n; elements[n-1].Centre == nil {
		p.placed--
	}
	whole := p.dissect(0, p.placed)
	for _, slack := range slacks {
		p.rotate(whole, slack)
	}
	p.lineUp(whole, 0)
	if p.root, _ = p.build(whole, 0); p.placed == 1 {
		p.root = p.join(0, 1, p.root)
	}
	p.link(p.root)
	return p.Tree
}

// lineUp gives a cluster's elements the places from lo on, and returns the next.
func (p *planner) lineUp(c *cluster, lo int) (hi int) {
	if c.halves == nil {
		p.place[c.element] = lo
		return lo + 1
	}
	return p.lineUp(c.halves[1], p.lineUp(c.halves[0], lo))
}

// build returns the branch of a cluster whose places start at lo, and the next place.
func (p *planner) build(c *cluster, lo int) (b *branch, hi int) {
	if c.halves == nil {
		return p.leaf(c.element), lo + 1
	}
	first, middle := p.build(c.halves[0], lo)
	second, hi := p.build(c.halves[1], middle)
	return p.join(lo, hi, first, second), hi
}

func (p *planner) leaf(element int) *branch {
	return &branch{element: element, own: p.elements[element].Own, border: p.elements[element].Border}
}

// dissect returns the cluster of the elements at these places.
func (p *planner) dissect(lo, hi int) *cluster {
	if hi-lo == 1 {
		return p.single(p.order[lo])
	}
	bestAxis, bestCut, least := 0, 0, math.Inf(1)
	axes := len(p.elements[0].Centre)
	for axis := range axes {
		p.sortAlong(lo, hi, axis)
		if cut, ratio := p.cheapestCut(lo, hi); ratio < least {
			bestAxis, bestCut, least = axis, cut, ratio
		}
	}
	if bestAxis != axes-1 {
		p.sortAlong(lo, hi, bestAxis)
	}
	return p.pair(p.dissect(lo, bestCut), p.dissect(bestCut, hi))
}

func (p *planner) sortAlong(lo, hi, axis int) {
	slices.SortFunc(p.order[lo:hi], func(a, b int) int {
		return cmp.Or(cmp.Compare(p.elements[a].Centre[axis], p.elements[b].Centre[axis]), a-b)
	})
	for i := lo; i < hi; i++ {
		p.place[p.order[i]] = i
	}
}

// cheapestCut returns the place that parts the elements with the fewest unknowns
// between them, for the balance that it keeps.
func (p *planner) cheapestCut(lo, hi int) (cut int, ratio float64) {
	ratio, between := math.Inf(1), 0
	for i := lo; i < hi-1; i++ {
		for _, b := range p.elements[p.order[i]].Border {
			if users := p.users[b]; len(users) == 2 {
				switch other := p.place[users[0]] + p.place[users[1]] - i; {
				case other > i && other < hi:
					between += p.blocks[b].Size
				case other < i && other >= lo:
					between -= p.blocks[b].Size
				}
			}
		}
		if own := float64(between+1) / float64((i+1-lo)*(hi-i-1)); own < ratio {
			cut, ratio = i+1, own
		}
	}
	return cut, ratio
}

// join returns the branch that eliminates the blocks which only the elements at these places use.
func (p *planner) join(lo, hi int, halves ...*branch) *branch {
	isRoot := hi-lo == p.placed
	if isRoot && hi < len(p.elements) {
		halves = append(halves, p.leaf(hi))
	}
	var open []int
	for _, half := range halves {
		open = append(open, half.border...)
	}
	slices.Sort(open)
	open = slices.Compact(open)
	isInner := func(b int) bool {
		return !p.blocks[b].Global && !slices.ContainsFunc(p.users[b], func(e int) bool { return p.place[e] < lo || p.place[e] >= hi })
	}
	for _, b := range open {
		if users := p.users[b]; isInner(b) {
			p.group[p.leader(users[0])] = p.leader(users[len(users)-1])
		}
	}
	joined := &branch{halves: halves}
	for _, b := range open {
		if waits := p.blocks[b].Floating && p.leader(p.users[b][0]) == p.users[b][0]; isRoot || isInner(b) && !waits {
			p.ranked++
			p.rank[b], joined.own = p.ranked, append(joined.own, Span{Start: b})
		} else {
			joined.border = append(joined.border, b)
		}
	}
	return joined
}

func (p *planner) leader(e int) int {
	for p.group[e] != e {
		p.group[e], e = p.group[p.group[e]], p.group[p.group[e]]
	}
	return e
}

// link lays out each front, with its blocks in the order of elimination, and finds where its halves' borders lie in it.
func (p *planner) link(b *branch) {
	if b.halves != nil {
		slices.SortFunc(b.border, func(x, y int) int { return p.rank[x] - p.rank[y] })
	}
	start := p.words
	for _, half := range b.halves {
		p.link(half)
	}
	for i, span := range b.own {
		if b.halves != nil {
			p.offset[span.Start], b.own[i] = b.size.own, p.blocks[span.Start].Span
		}
		b.size.own += b.own[i].Size
	}
	for _, block := range b.border {
		p.offset[block] = b.size.own + b.size.border
		b.size.border += p.blocks[block].Size
	}
	for _, half := range b.halves {
		from := 0
		for _, block := range half.border {
			half.runs = extend(half.runs, run{from, p.offset[block], p.blocks[block].Size}, b.size.own)
			from += p.blocks[block].Size
		}
	}
	b.number, b.position, b.below = p.fronts, p.words, p.words-start
	p.fronts, p.words = p.fronts+1, p.words+b.size.own+b.size.border
}

// extend appends a run, or lengthens the last. None passes from a front's own rows to its border.
func extend(runs []run, next run, own int) []run {
	if next.length == 0 {
		return runs
	}
	if n := len(runs) - 1; n >= 0 && runs[n].from+runs[n].length == next.from && runs[n].to+runs[n].length == next.to && next.to != own {
		runs[n].length += next.length
		return runs
	}
	return append(runs, next)
}

// A Cost is what a factorisation takes.
type Cost struct {
	// Flops counts floating-point operations, and Words the numbers held at the peak.
	Flops, Words float64
}

// Cost returns that of the leaves, and that of the rest of the factorisation.
func (t *Tree) Cost(symmetric bool) (leaves, branches Cost) {
	// Threads take the halves of the top branches at once, down to about this depth. Below it they go in turn.
	const sharedDepth = 3
	// visit returns the most that the Schur complements in and below a branch take at once.
	var visit func(b *branch, depth int) float64
	visit = func(b *branch, depth int) float64 {
		flops, words := cost(b.size.own, b.size.border, symmetric)
		square := float64(b.size.border) * float64(b.size.border)
		if b.halves == nil {
			if symmetric {
				square /= 2
			}
			leaves.Flops, leaves.Words = leaves.Flops+flops, leaves.Words+words+square
			return 0
		}
		branches.Flops, branches.Words = branches.Flops+flops, branches.Words+words
		below := 0.0
		for _, half := range b.halves {
			if peak := visit(half, depth+1); depth < sharedDepth {
				below += peak
			} else {
				below = max(below, peak)
			}
			square += float64(half.size.border) * float64(half.size.border)
		}
		return max(below, square)
	}
	peak := visit(t.root, 0)
	branches.Words += peak
	return leaves, branches
}
