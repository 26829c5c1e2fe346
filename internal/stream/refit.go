package stream

import (
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/poly"
)

// A refit solves the polynomials of a node again, each on all the rows that it
// has weight at. The partition stays as it was drafted.
type refit struct {
	// numbers is how many sums it needs.
	numbers int
	// add adds some rows to the sums.
	add func(pool *parallel.Pool, sums []float64, some rows)
	// solve returns the new node, and says whether more terms may pay.
	solve func(sums []float64) (node model.Node, growing bool)
}

// planRefit follows a node down to its polynomials. Extra returns the further terms to offer one.
func planRefit(node model.Node, extra func(*poly.Polynomial) []poly.Term) refit {
	switch {
	case node.Polynomial != nil:
		return newEquations(node.Polynomial, extra(node.Polynomial)).refit()
	case node.Mapped != nil:
		return planRefit(node.Mapped.Inner, extra).behind(
			func(_ *parallel.Pool, b jet.Batch, some rows) rows {
				some.X, some.Y = node.Mapped.InnerInputs(b, some.X), node.Mapped.InnerOutputs(b, some.Y)
				return some
			},
			func(inner model.Node) model.Node {
				mapped := *node.Mapped
				mapped.Inner = inner
				return model.Node{Mapped: &mapped}
			})
	case node.Front != nil:
		return planRefit(model.Node{Polynomial: node.Front.Profile}, extra).behind(
			func(_ *parallel.Pool, b jet.Batch, some rows) rows {
				some.X = node.Front.Lift(b, some.X)
				return some
			},
			func(profile model.Node) model.Node {
				return model.Node{Front: &model.Front{Level: node.Front.Level, Profile: profile.Polynomial}}
			})
	case node.Blend != nil && node.Blend.Partition.Ramp != nil:
		return planHalves(node.Blend, extra)
	case node.Blend != nil && len(node.Blend.Partition.Shares) == 2:
		return planCorrection(node.Blend, extra)
	}
	// Pieces are exact, and a row on the wrong side of their seam would spoil them.
	return refit{add: func(*parallel.Pool, []float64, rows) {}, solve: func([]float64) (model.Node, bool) { return node, false }}
}

// behind returns the refit of a node that wraps r's: enter takes rows to the
// inner node's, and wrap goes back.
func (r refit) behind(enter func(*parallel.Pool, jet.Batch, rows) rows, wrap func(model.Node) model.Node) refit {
	return refit{
		numbers: r.numbers,
		add: func(pool *parallel.Pool, sums []float64, some rows) {
			jet.WithArena(func(arena *jet.Arena) {
				r.add(pool, sums, enter(pool, jet.Batch{Space: jet.Values, Arena: arena, N: some.count()}, some))
			})
		},
		solve: func(sums []float64) (model.Node, bool) {
			inner, growing := r.solve(sums)
			return wrap(inner), growing
		},
	}
}

func planHalves(blend *model.Blend, extra func(*poly.Polynomial) []poly.Term) refit {
	halves := [2]refit{planRefit(blend.Parts[0], extra), planRefit(blend.Parts[1], extra)}
	own := func(sums []float64, side int) []float64 { return sums[side*halves[0].numbers:][:halves[side].numbers] }
	return refit{
		numbers: halves[0].numbers + halves[1].numbers,
		add: func(pool *parallel.Pool, sums []float64, some rows) {
			pool.For(2, func(side int) {
				if some.count() > 0 && halves[side].numbers > 0 {
					jet.WithArena(func(arena *jet.Arena) {
						halves[side].add(pool, own(sums, side), some.side(blend.Partition.Ramp, side, arena))
					})
				}
			})
		},
		solve: func(sums []float64) (model.Node, bool) {
			first, firstGrows := halves[0].solve(own(sums, 0))
			second, secondGrows := halves[1].solve(own(sums, 1))
			return model.Node{Blend: &model.Blend{Partition: blend.Partition, Parts: []model.Node{first, second}}}, firstGrows || secondGrows
		},
	}
}

// planCorrection refits the second of two shares to what the first leaves.
func planCorrection(blend *model.Blend, extra func(*poly.Polynomial) []poly.Term) refit {
	trend, shares, correction := blend.Parts[0], blend.Partition.Shares, planRefit(blend.Parts[1], extra)
	return correction.behind(
		func(pool *parallel.Pool, _ jet.Batch, some rows) rows {
			left := trend.Values(pool, some.X, some.Y.Cols)
			for k := range left.Cols {
				kernel.Affine(left.Col(k), left.Col(k), -shares[0]/shares[1], 0)
				kernel.Axpy(left.Col(k), 1/shares[1], some.Y.Col(k))
			}
			some.Y = left
			return some
		},
		func(second model.Node) model.Node {
			return model.Node{Blend: &model.Blend{Partition: blend.Partition, Parts: []model.Node{trend, second}}}
		})
}
