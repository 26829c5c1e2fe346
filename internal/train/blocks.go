package train

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/network"
	"github.com/pounet/pounet/internal/parallel"
)

// Rows go in blocks, each of which stays in cache through a layer. Blocks are
// dealt to lanes, each with its own sums. Both depend on the number of rows
// alone, so the result does not depend on the threads.
const (
	blockRows = 512
	maxLanes  = 16
)

// A block is a range of rows and the tape at their points.
type block struct {
	lo, hi int
	tape   network.Tape
}

// of returns the block's rows of m.
func (k block) of(m linalg.Matrix) linalg.Matrix { return m.Slice(k.lo, k.hi, 0, m.Cols) }

type lane struct {
	blocks   []block
	arena    jet.Arena
	gradient []float64
}

// A visitor works on one block. It may add to gradient, and returns its share of a loss.
type visitor func(b jet.Batch, k block, gradient []float64) float64

// A sweep takes a visitor through all the rows.
type sweep struct {
	pool   *parallel.Pool
	lanes  []lane
	losses []float64

	visit visitor
	size  int       // of the gradient in this run
	body  func(int) // runLane, bound once so that a run allocates nothing
}

func newSweep(pool *parallel.Pool, x linalg.Matrix, newTape func(linalg.Matrix) network.Tape) *sweep {
	count := (x.Rows + blockRows - 1) / blockRows
	s := &sweep{pool: pool, lanes: make([]lane, min(count, maxLanes))}
	s.losses, s.body = make([]float64, len(s.lanes)), s.runLane
	for i := range count {
		k := block{lo: i * blockRows, hi: min((i+1)*blockRows, x.Rows)}
		k.tape = newTape(k.of(x))
		l := &s.lanes[i%len(s.lanes)]
		l.blocks = append(l.blocks, k)
	}
	return s
}

// run visits every block, sets gradient to the sum of theirs, and returns the loss.
func (s *sweep) run(visit visitor, gradient []float64) float64 {
	s.visit, s.size = visit, len(gradient)
	s.pool.For(len(s.lanes), s.body)
	copy(gradient, s.lanes[0].gradient)
	for i := 1; i < len(s.lanes); i++ {
		kernel.Add(gradient, gradient, s.lanes[i].gradient[:s.size])
	}
	return kernel.Sum(s.losses)
}

func (s *sweep) runLane(i int) {
	l, loss := &s.lanes[i], 0.0
	if len(l.gradient) < s.size {
		l.gradient = make([]float64, s.size)
	}
	clear(l.gradient[:s.size])
	for _, k := range l.blocks {
		loss += s.visit(jet.Batch{Space: jet.Values, Arena: &l.arena, N: k.hi - k.lo}, k, l.gradient[:s.size])
		l.arena.Release(jet.Mark{})
	}
	s.losses[i] = loss
}
