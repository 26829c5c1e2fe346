package patch

import (
	"math/bits"
	"slices"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/model"
)

// A set holds up to 64 pieces, one in each bit.
type set = uint64

// A ranking is a point's own piece, and the others that lie above it there.
type ranking struct{ own, above set }

// creases returns the node for pieces that meet only at kinks, or false if they
// do not. The columns of values are the pieces' at some points, of which each
// belongs to the piece that own gives.
//
// A continuous function of linear pieces is the greatest of the least of some
// sets of them, convex or not (Ovchinnikov's max-min form), and many functions of
// curved pieces are too. The same holds upside down; the shorter form is kept.
func creases(pieces []model.Node, values linalg.Matrix, own []int) (node model.Node, ok bool) {
	if len(pieces) > 64 {
		return node, false
	}
	for _, sign := range []float64{1, -1} {
		sets, found := leastSets(rankings(values, own, sign))
		if !found {
			continue
		}
		var parts []model.Node
		for _, s := range sets {
			var members []model.Node
			for ; s != 0; s &= s - 1 {
				members = append(members, pieces[bits.TrailingZeros64(s)])
			}
			parts = append(parts, envelope(members, sign > 0))
		}
		if form := envelope(parts, sign < 0); !ok || form.Size() < node.Size() {
			node, ok = form, true
		}
	}
	return node, ok
}

func envelope(parts []model.Node, least bool) model.Node {
	if len(parts) == 1 {
		return parts[0]
	}
	return model.Node{Envelope: &model.Envelope{Least: least, Parts: parts}}
}

// rankings lists those that occur, with the values multiplied by sign.
func rankings(values linalg.Matrix, own []int, sign float64) (distinct []ranking) {
	seen := map[ranking]bool{}
	for i, piece := range own {
		r := ranking{own: 1 << piece}
		for k := range values.Cols {
			if sign*values.At(i, k) > sign*values.At(i, piece) {
				r.above |= 1 << k
			}
		}
		if !seen[r] {
			seen[r], distinct = true, append(distinct, r)
		}
	}
	return distinct
}

// leastSets returns small sets whose least is nowhere above the function, such
// that at each point one of them equals it.
func leastSets(all []ranking) (sets []set, ok bool) {
	for _, r := range all {
		if slices.ContainsFunc(sets, func(s set) bool { return s&^r.above == r.own }) {
			continue
		}
		s, tooHigh := r.own, slices.Clone(all)
		for {
			if tooHigh = slices.DeleteFunc(tooHigh, func(other ranking) bool { return s&^other.above != 0 }); len(tooHigh) == 0 {
				break
			}
			// Add the piece that pulls the set down at the most places, but not here.
			var cures [64]int
			for _, other := range tooHigh {
				for lower := r.above &^ other.above; lower != 0; lower &= lower - 1 {
					cures[bits.TrailingZeros64(lower)]++
				}
			}
			most := slices.Max(cures[:])
			if most == 0 {
				return nil, false
			}
			s |= 1 << slices.Index(cures[:], most)
		}
		sets = append(sets, s)
	}
	return sets, true
}
