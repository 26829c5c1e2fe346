package table

import (
	"cmp"
	"iter"
	"slices"

	"github.com/pounet/pounet/internal/parallel"
)

// A block is some consecutive rows. Its bounds depend on the file alone.
type block struct {
	values []float64 // column by column; NaN for all but finite numbers
	stride int
	lines  []int // of each row
	census []census
	errs   []error // the first that is not nil voids the block

	// Of text only:
	comments Lines
	filled   int    // the number of rows up to the last that is not bare separators
	last     []byte // that row
}

// reset empties the block, and makes room for some rows.
func (b *block) reset(width, rows int) {
	*b = block{
		values: resized(b.values, width*rows), stride: rows, lines: resized(b.lines, rows)[:0],
		census: resized(b.census, width), errs: b.errs[:0], last: b.last[:0],
	}
	clear(b.census)
}

// resized returns a slice of any contents, in the old one's space if that will do.
func resized[T any](old []T, length int) []T {
	if length > cap(old) {
		return make([]T, length, length+length/16) // the next is often a little longer
	}
	return old[:length]
}

func (b *block) column(c int) []float64 {
	return b.values[c*b.stride:][:len(b.lines):len(b.lines)]
}

// kept returns the rows, safe from the block's reuse.
func (b *block) kept() *block {
	return &block{values: slices.Clone(b.values), stride: b.stride, lines: slices.Clone(b.lines)}
}

// A round is some tasks that together fill the next blocks of a file.
type round struct {
	blocks []block
	tasks  int
	run    func(task int)
}

// inRounds yields the blocks of one round while the pool fills those of the next.
// Plan sets up a round in the space of an old one, with no tasks if none are left.
// A block is valid until the next is asked for.
func inRounds(pool *parallel.Pool, plan func(*round)) iter.Seq2[*block, error] {
	return func(yield func(*block, error) bool) {
		var ready, next round
		for wanted := true; wanted; ready, next = next, ready {
			if plan(&next); next.tasks == 0 {
				ready.deliver(yield)
				return
			}
			pool.For(1+next.tasks, func(i int) {
				if i == 0 { // which For runs on the caller's thread
					wanted = ready.deliver(yield)
				} else {
					next.run(i - 1)
				}
			})
		}
	}
}

func (r *round) deliver(yield func(*block, error) bool) bool {
	for i := range r.blocks {
		b := &r.blocks[i]
		if err := cmp.Or(b.errs...); !yield(b, err) || err != nil {
			return false
		}
	}
	return true
}
