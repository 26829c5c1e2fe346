package stream

import (
	"math"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/partition"
	"github.com/pounet/pounet/internal/train"
)

// rows are some of a block's, on their way down a tree.
type rows struct {
	train.Samples
	// share is the weight that the subtree has in the whole model, or nil for all 1.
	share []float64
}

func (r rows) count() int { return r.X.Rows }

func (r rows) shareOf(i int) float64 {
	if r.share == nil {
		return 1
	}
	return r.share[i]
}

func (r rows) slice(lo, hi int) rows {
	r.X, r.Y, r.Slopes = r.X.Slice(lo, hi, 0, r.X.Cols), r.Y.Slice(lo, hi, 0, r.Y.Cols), nil
	if r.Weights != nil {
		r.Weights = r.Weights[lo:hi]
	}
	if r.share != nil {
		r.share = r.share[lo:hi]
	}
	return r
}

// side returns the rows that one side of a ramp must fit. They include those
// at the ramp's far end, where a grid has a level.
func (r rows) side(ramp *partition.Ramp, side int, arena *jet.Arena) rows {
	const slack = 0.01
	b := jet.Batch{Space: jet.Values, Arena: arena, N: r.count()}
	t, points, count := b.New(), b.Indices(b.N), 0
	if ramp.Position(b, t, r.X); side == 1 {
		kernel.Affine(t, t, -1, 1)
	}
	for i, v := range t {
		points[count] = int32(i)
		count += int(math.Float64bits(v-1-slack) >> 63) // no branch to mispredict
	}
	points = points[:count]
	pick := func(values []float64) []float64 {
		if values == nil {
			return nil
		}
		return b.Gather(linalg.View(b.N, 1, values), points).Data
	}
	picked := rows{train.Samples{X: b.Gather(r.X, points), Y: b.Gather(r.Y, points), Weights: pick(r.Weights)}, pick(t)}
	for _, slopes := range r.Slopes {
		picked.Slopes = append(picked.Slopes, b.Gather(slopes, points))
	}
	if partition.Fade(b.WithPoints(count), picked.share); r.share != nil {
		kernel.Mul(picked.share, picked.share, pick(r.share))
	}
	return picked
}

// chunkRows is how many rows a thread takes at a time.
const chunkRows = 4096

// addUp adds to sums what add makes of the rows, a chunk at a time. The chunks are
// dealt to lanes by their sizes alone, so the sums have the same bits on any threads.
func (r rows) addUp(pool *parallel.Pool, sums []float64, add func(sums []float64, chunk rows, arena *jet.Arena)) {
	const laneNumbers = 1 << 19
	chunks := (r.count() + chunkRows - 1) / chunkRows
	lanes := make([][]float64, min(chunks, max(2, laneNumbers/len(sums))))
	pool.For(len(lanes), func(lane int) {
		if lanes[lane] = sums; lane > 0 {
			lanes[lane] = make([]float64, len(sums))
		}
		for chunk := lane; chunk < chunks; chunk += len(lanes) {
			jet.WithArena(func(arena *jet.Arena) {
				add(lanes[lane], r.slice(chunk*r.count()/chunks, (chunk+1)*r.count()/chunks), arena)
			})
		}
	})
	for lane := 1; lane < len(lanes); lane++ {
		kernel.Add(sums, sums, lanes[lane])
	}
}

// stir is a bijection whose every bit depends on all of its argument's.
func stir(h uint64) uint64 {
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}

// hashRows returns a number for each row that depends on its values and the seed alone.
func hashRows(seed uint64, tables ...linalg.Matrix) []uint64 {
	const step = 0x9e3779b97f4a7c15 // keeps rows of zeros from hashing to zero
	hashes := make([]uint64, tables[0].Rows)
	for _, table := range tables {
		for j := range table.Cols {
			for i, v := range table.Col(j) {
				hashes[i] = stir((hashes[i] + seed + step) ^ math.Float64bits(v+0)) // -0 is 0
			}
		}
	}
	return hashes
}
