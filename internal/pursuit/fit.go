package pursuit

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// A Span is the orthonormal basis of some entries' columns, and what it leaves of a target.
type Span struct {
	*System
	basis linalg.Basis
	// Entries are those that were independent, and coordinates the target's in the basis.
	Entries               []Entry
	Coordinates, Residual []float64
	// outer, unless it is nil, has been taken out of the target, and is taken out of each column.
	outer *Span
	// origin has the system's parameters when the span was made.
	origin []float64
}

// NewSpan returns a span with no entries. The outer span may be nil.
func (sys *System) NewSpan(target []float64, outer *Span) *Span {
	// Rows are projected twice, so the basis need not be orthogonal to the last digit.
	const slack = 1e-9
	sp := &Span{System: sys, Residual: slices.Clone(target), outer: outer, origin: sys.Origin}
	sp.basis.Reset(sys.Rows)
	sp.basis.Slack = slack
	return sp
}

// Cost returns the square of the residual.
func (sp *Span) Cost() float64 { return kernel.SumSquares(sp.Residual) }

// Project removes the span's part from some columns, and returns its coordinates.
func (sp *Span) Project(columns linalg.Matrix) linalg.Matrix {
	if sp.outer != nil {
		sp.outer.Project(columns)
	}
	sp.Flops += 4 * float64(sp.Rows*len(sp.Entries)*columns.Cols)
	return sp.basis.Project(sp.Pool, columns)
}

// Take adds some entries of an expansion.
func (sp *Span) Take(u Expansion, entries []Entry) {
	// Gram-Schmidt is fastest on blocks of about this many columns.
	const width = 48
	columns, release := linalg.Scratch(sp.Rows, len(entries))
	defer release()
	if sp.designIn(columns, u, entries); sp.outer != nil {
		sp.outer.Project(columns)
	}
	sp.basis.Reserve(len(entries))
	for lo := 0; lo < len(entries); lo += width {
		sp.Flops += 8 * float64(sp.Rows*(len(sp.Entries)+width)*min(width, len(entries)-lo))
		for _, j := range sp.basis.Append(sp.Pool, columns.Columns(lo, min(lo+width, len(entries)))) {
			sp.Entries = append(sp.Entries, entries[lo+j])
		}
	}
	sp.Coordinates = append(sp.Coordinates, make([]float64, len(sp.Entries)-len(sp.Coordinates))...)
	for i := 0; i < 2 && len(sp.Entries) > 0; i++ {
		kernel.Add(sp.Coordinates, sp.Coordinates, sp.Project(linalg.View(sp.Rows, 1, sp.Residual)).Col(0))
	}
}

// Coefficients returns the entries' coefficients, given some coordinates in the span's basis.
func (sp *Span) Coefficients(coordinates linalg.Matrix) linalg.Matrix {
	coordinates = coordinates.Clone()
	if coordinates.Rows > 0 {
		sp.basis.Solve(coordinates)
	}
	return coordinates
}

// Leverages returns the share of its own target that each row takes into the span.
func (sp *Span) Leverages() []float64 { return sp.basis.Leverages() }

// A Projection is an expansion whose fields are the best for its levels.
type Projection struct {
	*Span
	U Expansion
}

// SolveLinear returns the fields that come nearest to a target. Their terms are those that were independent.
func (sys *System) SolveLinear(u Expansion, target []float64, outer *Span) Projection {
	p := Projection{Span: sys.NewSpan(target, outer), U: u.Clone()}
	if !sys.FindRanges(p.U) {
		p.Residual[0] = math.Inf(1)
		return p
	}
	p.Take(p.U, u.linearEntries())
	p.U = p.With(p.U, p.Coefficients(linalg.Column(p.Coordinates)).Col(0))
	return p
}

// With returns an expansion that has a coefficient for each of the span's entries, and zero for any other term of a field.
// Those of the parameters are changes since the rows were linearised.
func (sp *Span) With(u Expansion, coefficients []float64) Expansion {
	found := sp.ByKey(coefficients)
	u = u.Clone()
	for part, field := range u.Fields {
		for i, t := range field.Terms {
			field.Coefficients[i] = found[Entry{part, t}.Key()]
		}
	}
	u.Parameters = slices.Clone(u.Parameters)
	for k := range u.Parameters {
		u.Parameters[k] = sp.origin[k] + found[ofParameter(k).Key()]
	}
	return u
}

// ByKey returns a number for each of the span's entries, by their keys.
func (sp *Span) ByKey(numbers []float64) map[string]float64 {
	found := map[string]float64{}
	for j, e := range sp.Entries {
		found[e.Key()] = numbers[j]
	}
	return found
}

// FindRanges sets those of the levels from the system's points. It reports whether each varies, by more than round-off.
func (sys *System) FindRanges(u Expansion) bool {
	const roundOff = 1e-9
	for k := range u.Levels {
		l, values := &u.Levels[k], sys.levelValues(u.Levels[k])
		l.Low, l.High = l.Gate.at(slices.Min(values)), l.Gate.at(slices.Max(values))
		if !(l.High-l.Low > roundOff*math.Abs(l.High)) {
			return false
		}
		if l.IsProduct { // it is not shifted, so that its multiples vanish where it does
			l.High = max(l.High, -l.Low)
			l.Low = -l.High
		}
	}
	return true
}

// levelValues returns one's at each row, before its gate.
func (sys *System) levelValues(l Level) []float64 {
	values := make([]float64, sys.Rows)
	sys.Pool.For(len(sys.Blocks), func(i int) { l.At(sys.Blocks[i].Own(values), sys.Blocks[i].Z) })
	return values
}

// moveLevels improves a projection by at most some steps of variable projection (Golub and Pereyra, 1973), with Kaufman's Jacobian.
func (sys *System) moveLevels(p Projection, target []float64, steps int) Projection {
	// A step that would remove under this share of the cost is not worth a factorisation.
	// Three in a row that each remove under fairGain end the search.
	const leastGain, fairGain = 0.02, 0.1
	damping, entries := train.Damping(0), p.U.LevelEntries()
	for slow := 0; steps > 0 && slow < 3 && len(entries) > 0 && kernel.IsFinite(p.Cost()) && p.Cost() > sys.Negligible && !sys.IsOver(); steps-- {
		jacobian, units := sys.Design(p.U, entries), make([]float64, len(entries))
		for j := range units {
			if square := kernel.SumSquares(jacobian.Col(j)); square > 0 {
				units[j] = 1 / math.Sqrt(square)
			}
			kernel.Affine(jacobian.Col(j), jacobian.Col(j), units[j], 0)
		}
		p.Project(jacobian)
		normal, descent := train.GaussNewton{Pool: sys.Pool, Normal: linalg.New(len(units), len(units))}, make([]float64, len(units))
		linalg.Gram(sys.Pool, jacobian, normal.Normal)
		linalg.Gemv(linalg.Transposed, 1, jacobian, p.Residual, 0, descent)
		solve := func(shift float64) []float64 {
			step := linalg.Column(descent).Clone()
			if factor, ok := normal.Factor(shift); ok {
				factor.Solve(sys.Pool, step)
			}
			return step.Col(0)
		}
		const slightShift = 1e-10
		chance, before, promised := float64(len(units))/float64(sys.Rows), p.Cost(), kernel.Dot(solve(slightShift), descent)
		if !(promised > (leastGain+chance)*before) {
			break
		}
		// The levels' valleys are narrow, so the first step is damped no more than leaves most of its gain.
		for first := 1e-3; damping == 0; first /= 10 {
			if first < slightShift || kernel.Dot(solve(first*train.MeanDiagonal(normal.Normal)), descent) > 0.7*promised {
				damping = train.Damping(first)
			}
		}
		damping.Step(normal.Normal, func(shift float64) bool {
			step := solve(shift)
			if kernel.Dot(step, descent) < leastGain/10*before || sys.IsOver() {
				return true
			}
			kernel.Mul(step, step, units)
			trial := sys.SolveLinear(p.U.moved(step), target, p.outer)
			if trial.Cost() < before {
				p = trial
			}
			return trial.Cost() < before
		})
		if slow++; p.Cost() == before {
			break
		} else if p.Cost() < (1-fairGain)*before {
			slow = 0
		}
	}
	return p
}

// Fit returns the best fields and levels near an expansion's, for the rows as they are linearised.
func (sys *System) Fit(u Expansion) Projection {
	const steps = 24
	return sys.fitWithin(u, steps)
}

func (sys *System) fitWithin(u Expansion, steps int) Projection {
	target := sys.target()
	return sys.moveLevels(sys.SolveLinear(u, target, nil), target, steps)
}

// moved returns the expansion with a change in each of its levels' coefficients.
func (u Expansion) moved(step []float64) Expansion {
	u = u.Clone()
	for _, l := range u.Levels {
		c := l.Series.Coefficients
		kernel.Add(c, c, step[:len(c)])
		step = step[len(c):]
	}
	return u
}
