package galerkin

import (
	"context"
	"slices"

	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
)

// A Level is the whole space, or the coarse one.
type Level int

// The levels.
const (
	Fine Level = iota
	Coarse
)

func (l Level) size(b Block) int {
	if l == Coarse {
		return b.Coarse
	}
	return b.Size
}

// A pattern is the sparse structure of a level's Jacobian.
type pattern struct {
	blocks   []frontal.Block
	elements []frontal.Element
	tree     *frontal.Tree
	// tearing is nil unless an iteration is to take the place of the tree's factors.
	tearing *frontal.Tearing
}

// split returns the parts of an element's blocks that condensation eliminates, and those that it leaves,
// given where the blocks and then the global unknowns are. It leaves the level of each pressure, and eliminates the coarse space first.
func (s *System) split(i int, spans []frontal.Span, level Level) (own, border []frontal.Span) {
	for k, block := range s.blocks[i] {
		switch span := (frontal.Span{Start: spans[k].Start, Size: block.Coarse}); {
		case block.Face != nil:
			border = append(border, frontal.Span{Start: span.Start, Size: level.size(block)})
		case s.Weak.Kinds[block.Field] == problem.Pressure:
			own, border = append(own, frontal.Span{Start: span.Start + 1, Size: span.Size - 1}), append(border, frontal.Span{Start: span.Start, Size: 1})
		default:
			own = append(own, span)
		}
	}
	for k, block := range s.blocks[i][:len(s.Fields)] {
		if level == Fine {
			own = append(own, frontal.Span{Start: spans[k].Start + block.Coarse, Size: block.Size - block.Coarse})
		}
	}
	if s.shared.Size > 0 {
		border = append(border, spans[len(spans)-1])
	}
	return own, border
}

func (s *System) pattern(level Level) *pattern {
	if s.patterns[level] != nil {
		return s.patterns[level]
	}
	p, numbers := new(pattern), map[int]int{}
	// Faces that an iteration tears keep their means, and their slopes too if a part could turn about them.
	primal := 1
	if len(s.Weak.Traces) > 1 {
		primal = s.dim()
	}
	number := func(span frontal.Span) int {
		if _, known := numbers[span.Start]; !known {
			numbers[span.Start] = len(p.blocks)
			block := frontal.Block{Span: span, Floating: span.Start < s.traces.Start, Global: span.Start == s.shared.Start}
			if !block.Floating && !block.Global {
				block.Primal = primal
			}
			p.blocks = append(p.blocks, block)
		}
		return numbers[span.Start]
	}
	for i, e := range s.elements {
		var spans []frontal.Span
		for _, block := range s.blocks[i] {
			spans = append(spans, block.Span)
		}
		own, border := s.split(i, append(spans, s.shared), level)
		element := frontal.Element{Own: own, Centre: e.Element.Box.Centre()}
		for _, span := range border {
			element.Border = append(element.Border, number(span))
		}
		p.elements = append(p.elements, element)
	}
	if s.shared.Size > 0 {
		p.elements = append(p.elements, frontal.Element{Border: []int{number(s.shared)}})
	}
	p.tree, s.patterns[level] = frontal.Plan(p.blocks, p.elements), p
	return p
}

func (p *pattern) factor(ctx context.Context, pool *parallel.Pool, leaves []*frontal.Leaf) (frontal.Solver, error) {
	if p.tearing != nil {
		return p.tearing.Factor(ctx, pool, leaves)
	}
	return p.tree.Factor(ctx, pool, leaves)
}

// Plan chooses for each level between factors and, if it may, an iteration: by their time, and so as to fit
// in some number of words if it can. It returns the cost of a call of [System.Linearise].
func (s *System) Plan(words float64, mayIterate bool) (total frontal.Cost) {
	symmetric := s.seemsSymmetric()
	total.Words = s.words()
	var leaves, direct [2]frontal.Cost
	s.pool.For(len(direct), func(level int) { leaves[level], direct[level] = s.pattern(Level(level)).tree.Cost(symmetric) })
	for level := range direct {
		total.Flops += direct[level].Flops
		total.Words += leaves[level].Words + direct[level].Words
	}
	total.Flops += leaves[Fine].Flops // which give the coarse ones too
	// A round takes about this many iterations on each level, which read each number at the price of so many operations.
	iterations := [2]float64{Fine: 100, Coarse: 30}
	const flopsForWord = 30
	reading := func(level int, c frontal.Cost) float64 {
		return iterations[level] * flopsForWord * (leaves[level].Words/3 + 2*c.Words)
	}
	var tearings [2]*frontal.Tearing
	s.pool.For(len(tearings), func(level int) {
		if p := s.patterns[level]; mayIterate && (total.Words > words || direct[level].Flops > reading(level, frontal.Cost{})) {
			tearings[level] = p.tree.Tear(p.elements)
		}
	})
	for level, tearing := range tearings {
		if tearing == nil {
			continue
		}
		p, torn, fits := s.patterns[level], tearing.Cost(symmetric), total.Words <= words
		if torn.Flops += reading(level, torn); torn.Words < direct[level].Words && (!fits || torn.Flops < direct[level].Flops) {
			p.tearing = tearing
			total.Flops += torn.Flops - direct[level].Flops
			total.Words += torn.Words - direct[level].Words
		}
	}
	return total
}

// seemsSymmetric says whether the Jacobian of a linear problem is, on a sample of the elements.
func (s *System) seemsSymmetric() (symmetric bool) {
	const samples = 16
	symmetric = s.Linear
	for i := 0; i < len(s.elements) && symmetric; i += 1 + len(s.elements)/samples {
		jet.WithArena(func(arena *jet.Arena) {
			_, _, symmetric = (&sampler{System: s, Arena: arena, e: s.elements[i], scalars: s.startingScalars()}).partials()
		})
	}
	return symmetric
}

// words returns about how many numbers the system holds without its factors: its rules and bases, and the vectors of a round.
func (s *System) words() float64 {
	const vectors, forElement = 14, 600
	words := vectors * s.Size
	for _, e := range s.elements {
		if words += forElement; e.Cut {
			words += e.Size() * e.Size()
		}
		for _, at := range slices.Concat([]site{e.volume}, e.boundary, e.sides) {
			words += len(at.Weights) * (1 + at.Points.Cols + at.Normals.Cols)
		}
	}
	return float64(words)
}

// A Tangent solves with the Jacobian at one x, on each level.
type Tangent [2]frontal.Solver

// HasFailed says that an iteration fell short, so that nothing found with the tangent can be trusted.
func (t Tangent) HasFailed() bool {
	return slices.ContainsFunc(t[:], func(s frontal.Solver) bool {
		it, iterates := s.(*frontal.Iteration)
		return iterates && it.Failed
	})
}

// Linearise returns the tangent at x. It fails only if the context ends.
func (s *System) Linearise(ctx context.Context, x []float64) (t Tangent, err error) {
	scalars := s.Scalars(x)
	leaves := [2][]*frontal.Leaf{make([]*frontal.Leaf, len(s.elements)), make([]*frontal.Leaf, len(s.elements))}
	s.Each(len(s.elements), func(arena *jet.Arena, i int) {
		e := s.elements[i]
		own := e.leaves
		if own[Fine] == nil && ctx.Err() == nil {
			own = s.condense(ctx, s.sampler(arena, i, x, scalars, max(s.orderOf([]site{e.volume}, e.boundary, e.sides), s.globals.order)), i)
		}
		if leaves[Fine][i], leaves[Coarse][i] = own[Fine], own[Coarse]; s.Linear && s.shared.Size == 0 {
			e.leaves = own
		}
	})
	for level := range t {
		if ctx.Err() != nil {
			return t, ctx.Err()
		}
		if n := s.shared.Size; n > 0 {
			k := linalg.New(n, n)
			s.addTotals(make([]float64, n), k, scalars)
			leaves[level] = append(leaves[level], frontal.Condense(nil, k, nil, []frontal.Span{{Size: n}}, frontal.Unsymmetric))
		}
		if t[level], err = s.pattern(Level(level)).factor(ctx, s.pool, leaves[level]); err != nil {
			return t, err
		}
	}
	return t, nil
}

func (s *System) condense(ctx context.Context, m *sampler, i int) (leaves [2]*frontal.Leaf) {
	spans, size := s.localSpans(i)
	k, release := linalg.Scratch(size, size)
	defer release()
	symmetry := frontal.Unsymmetric
	if m.assemble(ctx, spans, k) {
		if symmetry = frontal.Symmetric; slices.Contains(s.Weak.Kinds, problem.Pressure) {
			symmetry = frontal.SaddlePoint
		}
	}
	if ctx.Err() != nil {
		return leaves
	}
	own, border := s.split(i, spans, Fine)
	coarseOwn, coarseBorder := s.split(i, spans, Coarse)
	leaves[Fine], leaves[Coarse] = frontal.CondenseNested(s.pool, k, coarseOwn, own[len(coarseOwn):], coarseBorder, border, symmetry)
	return leaves
}
