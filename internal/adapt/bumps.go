package adapt

import (
	"slices"

	"github.com/pounet/pounet/internal/adapt/bump"
	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/train"
)

const (
	// mostForLogBumps is the most points on which a second set of bumps is worth its cost.
	mostForLogBumps = 4000
	// leastLogRatio is that of an output's greatest value to its least, for such a set.
	leastLogRatio = 3
)

// searchBumps adds bumps as a candidate where they may help, and then bumps in the logarithm.
func (b *batch) searchBumps(open []*search) {
	wanting := func(searches []*search) []view {
		return slices.DeleteFunc(cloud.Map(searches, func(s *search) view { return s.usual }), func(v view) bool { return !v.of.wantsBetterThan(bumpsAbove) })
	}
	b.tryBumps(wanting(open), func(v view, c candidate, design bump.Design) { v.of.bumps, v.of.design = &c, design })
	open = slices.DeleteFunc(slices.Clone(open), func(s *search) bool {
		return s.bumps == nil || s.points.X.Rows > mostForLogBumps || len(b.grid) == 0 && s.bumps.onLevels > clearlyWorse*s.closest().onLevels
	})
	b.designs = tally{}
	b.tryBumps(inLogarithm(wanting(open), leastLogRatio), func(v view, c candidate, _ bump.Design) {
		if c.onLevels < v.of.bumps.onLevels {
			v.of.smoothest = v
		}
	})
}

// tryBumps learns a design for the first view, fits all the views that it suits
// with one factorisation, and goes on with the rest. It tells added of each candidate.
func (b *batch) tryBumps(views []view, added func(view, candidate, bump.Design)) {
	for len(views) > 0 && b.run.Context.Err() == nil {
		teacher, before := views[0].of, views[0].of.closest()
		lesson := b.learnBumps(b.run, views, teacher.design)
		suited := cloud.Choose(views, lesson.Suits)
		fits := step(b, b.run, 1, func(run train.Run) []train.Fitted { return lesson.Design.Fit(run, samplesOf(suited), b.innerLevels()) })
		for k, fitted := range fits {
			misses := slices.Collect(slices.Chunk(fitted.Misses.Data, fitted.Misses.Rows))
			added(suited[k], suited[k].add(fitted.Method, fitted.Root, misses[0], bumpsShare, func() [][]float64 { return misses[1:] }), lesson.Design)
		}
		b.designs.count(teacher.closest().onLevels, before.onLevels)
		views = slices.DeleteFunc(views, func(v view) bool {
			return slices.ContainsFunc(suited, func(done view) bool { return done.of == v.of }) || b.designs.spares(v.of)
		})
	}
}

func (b *batch) learnBumps(run train.Run, views []view, from bump.Design) bump.Lesson {
	const fewDesigns = 4 // that many outputs are taken to need
	return step(b, run, 0.5/float64(min(len(views), fewDesigns)), func(run train.Run) bump.Lesson {
		return bump.Learn(run, samplesOf(views), from, "learning bumps")
	})
}
