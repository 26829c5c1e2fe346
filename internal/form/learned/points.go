package learned

import (
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/pursuit"
)

// anchor draws points to the centre, to narrow features, to where the residual was largest, and to the extremes of the levels:
// both ends of each, and of some random blends of two.
func (s *solver) anchor(u pursuit.Expansion) {
	const starts = 100
	s.points.Anchors = nil
	anchors, even := slices.Concat([][]float64{s.points.Box.Centre()}, s.narrows, s.Worst), s.points.At(nil, starts).Points
	bothEnds := func(levels []pursuit.Level, shares []float64) {
		for range 2 {
			kernel.Affine(shares, shares, -1, 0)
			end, _ := s.points.Descend(func(points linalg.Matrix) []float64 {
				values := linalg.New(points.Rows, 2)
				for k, l := range levels {
					l.At(values.Col(1), s.scaled(points))
					kernel.Axpy(values.Col(0), shares[k], values.Col(1))
				}
				return values.Col(0)
			}, even)
			anchors = append(anchors, end)
		}
	}
	for k, l := range u.Levels {
		if bothEnds([]pursuit.Level{l}, []float64{1}); k > 0 {
			other := u.Levels[s.points.Random.IntN(k)]
			for _, sign := range []float64{-1, 1} {
				bothEnds([]pursuit.Level{l, other}, []float64{sign / l.Series.Spread(), (0.5 + s.points.Random.Float64()) / other.Series.Spread()})
			}
		}
	}
	s.points.Anchors = anchors
}

// keptRows are some of a law's rows. The rule's weights hold their factors.
type keptRows struct {
	Law  int
	Rule geom.Rule
}

// pivotalRows returns the rows with a high leverage. They lie where a few points alone determine some term, which new points might leave free.
func (sys *system) pivotalRows(p pursuit.Projection) (kept []keptRows) {
	const pivotal = 0.3
	leverages := p.Leverages()
	byLaw := map[*law][]geom.Rule{}
	for _, b := range sys.blocks {
		rule := b.Rule
		rule.Weights = b.Factors
		if rows := cloud.Where(b.Own(leverages), func(v float64) bool { return v > pivotal }); len(rows) > 0 {
			byLaw[b.law] = append(byLaw[b.law], rule.Pick(rows))
		}
	}
	for k, l := range sys.laws {
		if rules := byLaw[l]; rules != nil {
			kept = append(kept, keptRows{k, geom.Join(rules, p.U.Axes, rules[0].Normals.Cols > 0)})
		}
	}
	return kept
}

// addKept adds the last round's pivotal rows to a system about an expansion.
func (sys *system) addKept(u pursuit.Expansion) {
	for _, kept := range sys.Kept {
		rule, factors := kept.Rule, slices.Clone(kept.Rule.Weights)
		rule.Weights = slices.Repeat([]float64{1}, len(factors))
		sys.add(sys.laws[kept.Law], rule, factors)
	}
	sys.linearise(u)
}
