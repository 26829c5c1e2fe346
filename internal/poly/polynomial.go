package poly

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// MaxPower is the highest power of one coordinate.
const MaxPower = 200

// A Polynomial has one row of coefficients for each output, with one entry for
// each term. It must not change once it has been evaluated.
type Polynomial struct {
	Frame
	Terms        []Term      `json:"terms"`
	Coefficients [][]float64 `json:"coefficients"`

	// Reach, if not zero, keeps the polynomial tame far from its data: each
	// local coordinate saturates between 1 + Reach and 1 + 2·Reach.
	Reach float64 `json:"reach,omitempty"`

	once sync.Once
	plan plan
}

// Constant returns the polynomial in dim inputs with these constant outputs.
func Constant(dim int, values ...float64) *Polynomial {
	p := &Polynomial{Frame: Frame{Centre: make([]float64, dim), Axes: [][]float64{}}, Terms: []Term{{}}}
	for _, v := range values {
		p.Coefficients = append(p.Coefficients, []float64{v})
	}
	return p
}

// Check reports whether p is a sound function with these numbers of inputs and outputs.
func (p *Polynomial) Check(inputs, outputs int) error {
	switch {
	case p == nil:
		return errors.New("a polynomial is missing")
	case len(p.Centre) != inputs || !Rectangular(p.Axes, len(p.Axes), inputs) || p.Reach < 0:
		return errors.New("a polynomial's frame does not suit its inputs")
	case len(p.Terms) == 0 || !Rectangular(p.Coefficients, outputs, len(p.Terms)):
		return errors.New("a polynomial's coefficients do not suit its terms")
	}
	for _, term := range p.Terms {
		if len(term) != len(p.Axes) || slices.ContainsFunc(term, func(power int) bool { return power < 0 || power > MaxPower }) {
			return fmt.Errorf("a polynomial has the impossible term %v", term)
		}
	}
	return nil
}

// Rectangular reports whether table has this many rows, each of this width.
func Rectangular(table [][]float64, rows, width int) bool {
	return len(table) == rows && !slices.ContainsFunc(table, func(row []float64) bool { return len(row) != width })
}

// Size returns the number of coefficients.
func (p *Polynomial) Size() int { return len(p.Terms) * len(p.Coefficients) }

// Degree returns the highest total degree of a term.
func (p *Polynomial) Degree() int {
	return slices.MaxFunc(p.Terms, func(a, b Term) int { return a.Degree() - b.Degree() }).Degree()
}

// Eval sets the columns of y to the outputs at x.
func (p *Polynomial) Eval(b jet.Batch, y, x linalg.Matrix) {
	p.once.Do(p.compile)
	defer b.Release(b.Mark())
	starts := p.plan.starts
	table, z, sum := b.NewMatrix(starts[len(p.Axes)]), b.New(), b.New()
	for k := range p.Axes {
		p.Coordinate(b, z, x, k)
		if p.Reach > 0 {
			b.Saturate(z, 1+p.Reach, p.Reach)
		}
		Chebyshev(b, table.Columns(starts[k], starts[k+1]), z)
	}
	for output := range y.Cols {
		result := y.Col(output)
		b.Constant(result, p.plan.constants[output])
		for i := range p.plan.runs {
			r := &p.plan.runs[i]
			c := r.coefficients[output]
			linalg.Gemv(linalg.Plain, 1, table.Columns(r.start, r.start+len(c)), c, 0, sum)
			if len(r.factors) == 0 {
				kernel.Add(result, result, sum)
				continue
			}
			for _, factor := range r.factors[1:] {
				b.Mul(sum, table.Col(factor), sum)
			}
			b.MulAdd(result, table.Col(r.factors[0]), sum)
		}
	}
}

// A plan evaluates a polynomial from one table of the T_j(z[k]), at about one
// multiply-add for each term.
type plan struct {
	starts    []int // column of T_0 for each axis, and then the table's width
	constants []float64
	runs      []run
}

// A run gathers the terms that differ only in the power of their last axis. It
// is the product of some columns and a combination of consecutive ones.
type run struct {
	factors      []int
	start        int
	coefficients [][]float64
}

func (p *Polynomial) compile() {
	starts := []int{0}
	for axis := range p.Axes {
		starts = append(starts, starts[axis]+highestPower(p.Terms, axis)+1)
	}
	p.plan = plan{starts: starts, constants: make([]float64, len(p.Coefficients))}
	runOf := map[string]int{}
	for j, term := range p.Terms {
		var columns []int
		last := -1
		for axis, power := range term {
			if power > 0 {
				columns, last = append(columns, starts[axis]+power), axis
			}
		}
		if last < 0 {
			for output, c := range p.Coefficients {
				p.plan.constants[output] += c[j]
			}
			continue
		}
		factors := columns[:len(columns)-1]
		key := fmt.Sprint(factors, last)
		if _, known := runOf[key]; !known {
			runOf[key] = len(p.plan.runs)
			p.plan.runs = append(p.plan.runs, run{factors, starts[last] + 1, make([][]float64, len(p.Coefficients))})
		}
		rows := p.plan.runs[runOf[key]].coefficients
		for output, c := range p.Coefficients {
			rows[output] = append(rows[output], make([]float64, max(0, term[last]-len(rows[output])))...)
			rows[output][term[last]-1] += c[j]
		}
	}
}
