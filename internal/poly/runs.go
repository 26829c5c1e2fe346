package poly

// A Run is some terms of one output: the product of the Factors and of
// Σ Coefficients[i]·table[Start+i]. The table holds T_0, T_1, ... of each axis in turn.
type Run struct {
	Output       int
	Factors      []int
	Start        int
	Coefficients []float64
}

// Runs returns p in the form that is evaluated: each output is its constant and
// the sum of its runs. Starts holds where each axis begins in the table, and
// then the table's length. The caller must not change any of them.
func (p *Polynomial) Runs() (starts []int, constants []float64, runs []Run) {
	p.once.Do(p.compile)
	for _, b := range p.plan.bundles {
		for _, r := range b.runs {
			runs = append(runs, Run{r.output, r.factors, r.start, r.coefficients})
		}
	}
	return p.plan.starts, p.plan.constants, runs
}
