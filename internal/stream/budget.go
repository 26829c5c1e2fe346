package stream

import "cmp"

const (
	// defaultMemory is the budget, in bytes, of a fit that was given none.
	defaultMemory = 4 << 30
	// mostWhole is the most rows that one search takes. Past it, passes are faster.
	mostWhole = 200_000
	// A draft's sample has between fewestSampled and mostSampled rows.
	fewestSampled, mostSampled = 4000, 32_000
	// A block has between fewestInBlock and mostInBlock rows.
	fewestInBlock, mostInBlock = 256, 1 << 18
	// A search holds a row about searchCopies times, and searchBytes beside it.
	searchCopies, searchBytes = 6, 300
	// With less than leastSearchMemory, polynomials would be too small to be accurate.
	leastSearchMemory, mostDraftMemory = 24 << 20, 256 << 20
	// coefficientBytes is what one coefficient takes, with its term and its saved form.
	coefficientBytes = 250
	// fewestCoefficients is the size that a model may reach on any budget.
	fewestCoefficients = 50_000
)

// A budget shares out a fit's memory. It does not depend on the threads or the
// processes, so the model does not either.
type budget struct {
	// given is the limit, or 0. A row takes searchRow bytes in a search.
	given, searchRow        int64
	residentRows, blockRows int
	// wholeRows is the most rows that one search can hold, and sampleRows how many a draft gets.
	wholeRows, sampleRows int
	// searchMemory is what a search that runs alone may use, if there is a limit, and
	// draftMemory what each of so many drafts at once may.
	searchMemory, draftMemory int64
	drafts                    int
	// passNumbers bounds what one pass collects.
	passNumbers  int
	coefficients int
}

func newBudget(layout Layout, given int64) budget {
	memory, row := cmp.Or(given, defaultMemory), 8*int64(layout.width())
	searchRow := searchCopies*row + searchBytes
	b := budget{
		given:        given,
		searchRow:    searchRow,
		residentRows: int(memory / 8 / row),
		blockRows:    int(max(fewestInBlock, min(mostInBlock, memory/64/row))),
		wholeRows:    int(max(fewestSampled, memory/3/searchRow)),
		sampleRows:   int(max(fewestSampled, min(mostSampled, memory/10/searchRow))),
		draftMemory:  max(leastSearchMemory, min(memory/4, mostDraftMemory)),
		passNumbers:  int(memory / 16 / 8),
		coefficients: int(max(fewestCoefficients, memory/2/coefficientBytes)),
	}
	b.drafts = int(max(1, memory/2/b.draftMemory))
	if given > 0 {
		b.searchMemory = max(leastSearchMemory, memory/2)
	}
	return b
}
