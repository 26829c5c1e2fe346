package stream

import (
	"fmt"

	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/poly"
)

// A noisy region's polynomials take on more terms at most mostGrowths times, for as
// long as that removes the share leastGrowthGain of the error, noise included.
const mostGrowths, leastGrowthGain = 4, 3e-4

// refit refits some regions on all their rows. If they may grow, it goes on for
// as long as further terms stand out of the noise.
func (f *fitter) refit(regions []*region, mayGrow bool) {
	type solved struct {
		Node    model.Node
		Growing bool
	}
	for round := 0; len(regions) > 0 && round < mostGrowths; round++ {
		plan := func(r *region) refit {
			return planRefit(r.Node, func(p *poly.Polynomial) []poly.Term {
				if !mayGrow {
					return nil
				}
				return furtherTerms(p, len(r.Verdicts[0].Gaps) > 0)
			})
		}
		// Plans are large, so only their sizes are kept from one wave to the next.
		sizes := map[*region]int{}
		for _, r := range regions {
			sizes[r] = plan(r).numbers
		}
		numbers := func(r *region) int { return sizes[r] }
		outcomes := step[solved]{key: fmt.Sprint("refit", round), phase: "solving", numbers: numbers, take: func(wave []*region) func(int) solved {
			plans := make([]refit, len(wave))
			f.run.Pool.For(len(wave), func(i int) { plans[i] = plan(wave[i]) })
			sums, ok := f.sumPass("refitting to every row", wave, numbers, func(index int, sums []float64, some rows) { plans[index].add(f.run.Pool, sums, some) })
			if !ok {
				return nil
			}
			return func(index int) solved {
				node, growing := plans[index].solve(sums[index])
				return solved{node, growing}
			}
		}}.run(f, regions)

		var changed, growing []*region
		drafts, grows := map[*region]draft{}, map[*region]bool{}
		for i, outcome := range outcomes {
			if r := regions[i]; outcome != nil {
				d := r.draft
				d.Node = outcome.Node
				changed, drafts[r], grows[r] = append(changed, r), d, outcome.Growing
			}
		}
		for i, measured := range f.measure(fmt.Sprint("recheck", round), changed, drafts) {
			r := changed[i]
			before := score([]*region{r})
			if measured != nil && r.adopt(drafts[r].Node, *measured) && grows[r] && score([]*region{r}) < before-leastGrowthGain {
				growing = append(growing, r)
			}
		}
		regions = growing
	}
}

// adopt takes a refitted node, unless it is worse: in all, from round-off, or
// at most rows, as least squares spreads an outlier over them.
func (r *region) adopt(node model.Node, measured report) bool {
	const luck = 1.01
	r.refitted = true
	for k, fitted := range measured.Fitted {
		if !(fitted <= luck*r.Fitted[k]) || isSmeared(fitted/r.Fitted[k], measured.Bits[k]-r.Bits[k]) {
			return false
		}
	}
	r.Node = node
	r.report = newFit(r.draft, measured, float64(node.Size())/float64(r.Coefficients)).report
	return true
}
