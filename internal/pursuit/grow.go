package pursuit

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

const (
	// A term is taken if it removes takenGain times the mean square of a row. The best of ten thousand useless ones does about that.
	// It is dropped again if it removes under keptGain times that.
	takenGain, keptGain = 20, 5
	// mostFactors keeps a term within the inputs of a saved table.
	mostFactors = 10
	// mostScreened candidates get a first look, in a pass.
	mostScreened = 6000
)

// neighbours returns the entries that the parts from first up to end could take next: deeper ones raise a degree that a term has, and wider ones give it a new factor.
func (s *Search) neighbours(u Expansion, first, end int, known map[string]bool) (deeper, wider []Entry) {
	seen := map[string]bool{}
	offer := func(list *[]Entry, part int, t Term) {
		if e := (Entry{part, t}); len(t) <= mostFactors && !slices.ContainsFunc(t, func(f factor) bool { return f.Degree > u.mostDegree(f.Variable) }) {
			if key := e.Key(); !known[key] && !seen[key] {
				*list, seen[key] = append(*list, e), true
			}
		}
	}
	for part := first; part < end; part++ {
		variables, isLevel := u.Axes+len(u.Levels), part >= len(u.Fields)
		isProduct := isLevel && u.Levels[part-len(u.Fields)].IsProduct
		if isLevel {
			variables = u.Axes
		}
		parents := u.part(part).byWeight()
		for _, t := range parents {
			for _, f := range t {
				// Half of the degrees may be missing by symmetry, and a profile's come in strides.
				for rise := 1; rise <= 2 || f.Variable >= u.Axes && rise <= 2+f.Degree/3; rise++ {
					offer(&deeper, part, t.with(f.Variable, f.Degree+rise))
				}
				if f.Degree > 1 {
					offer(&deeper, part, t.with(f.Variable, f.Degree-1))
				}
			}
		}
		if isProduct {
			continue
		}
		for variable := range variables {
			offer(&deeper, part, Term{{variable, 1}})
			offer(&deeper, part, Term{{variable, 2}})
			parents = append(parents, Term{{variable, 1}})
		}
		// The largest terms come first, and the rest take turns by chance.
		room := mostScreened / (end - first) / variables
		if len(parents) > room {
			rest := parents[room/2:]
			s.Random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		}
		for _, t := range parents[:min(room, len(parents))] {
			for variable := range variables {
				for degree := 1; degree <= 2 && t.degree(variable) == 0; degree++ {
					offer(&wider, part, t.with(variable, degree))
				}
			}
		}
	}
	return deeper, wider
}

// mostDegree returns the highest power that a variable may have. The powers of a product would only hide the errors of its factors.
func (u Expansion) mostDegree(variable int) int {
	if variable >= u.Axes && u.Levels[variable-u.Axes].IsProduct {
		return 1
	}
	return poly.MaxPower
}

// byWeight returns the terms, with the largest coefficients first.
func (s Series) byWeight() []Term {
	weights := make([]float64, len(s.Terms))
	kernel.AbsDiff(weights, s.Coefficients, 0)
	return largest(s.Terms, weights, len(weights))
}

// largest returns up to n items, by falling score.
func largest[T any](items []T, scores []float64, n int) (top []T) {
	order := cloud.Count(len(items))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	for _, i := range order[:min(n, len(order))] {
		top = append(top, items[i])
	}
	return top
}

// shortlist returns the n entries that would each remove most of the residual. If isExact it allows for what the span has of them already.
func (sp *Span) shortlist(u Expansion, entries []Entry, n int, isExact bool) []Entry {
	// A column of which less than the root of this is new would make the coefficients cancel.
	const width, leastNew = 400, 1e-14
	if len(entries) <= n && !isExact {
		return entries
	}
	gains := make([]float64, 0, len(entries))
	room, release := linalg.Scratch(sp.Rows, width)
	defer release()
	for some := range slices.Chunk(entries, width) {
		columns, squares := room.Columns(0, len(some)), make([]float64, len(some))
		sp.designIn(columns, u, some)
		for j := range squares {
			squares[j] = kernel.SumSquares(columns.Col(j))
		}
		if isExact {
			sp.Project(columns)
		}
		for j, square := range squares {
			left, gain := kernel.SumSquares(columns.Col(j)), 0.0
			if left > leastNew*square {
				gain = math.Pow(kernel.Dot(columns.Col(j), sp.Residual), 2) / left
			}
			gains = append(gains, gain)
		}
	}
	useful := len(slices.DeleteFunc(slices.Clone(gains), func(gain float64) bool { return !(gain > 0) }))
	return largest(entries, gains, min(n, useful))
}

// levelTrust discounts the gain from changing a level, beside that from a field's new term. A level that absorbs what a term could have stays distorted.
const levelTrust = 0.3

// choose returns up to n of some entries, by forward selection: each removes the most of what the earlier ones leave.
// It takes none that removes less than least.
func (sp *Span) choose(u Expansion, entries []Entry, n int, least float64) (chosen []Entry) {
	// The Gram matrix knows no smaller share of a column's square. And a term may be this much weaker than the first, beyond which
	// there may be better ones among the first's own neighbours.
	const leastNew, weakest = 1e-8, 1e-3
	columns, count := sp.Design(u, entries), len(entries)
	sp.Project(columns)
	gram, overlaps, left := linalg.New(count, count), make([]float64, count), make([]float64, count)
	linalg.Gram(sp.Pool, columns, gram)
	linalg.Gemv(linalg.Transposed, 1, columns, sp.Residual, 0, overlaps)
	for j := range left {
		left[j] = gram.At(j, j)
	}
	trusts, hasFields := slices.Repeat([]float64{1}, count), slices.ContainsFunc(entries, func(e Entry) bool { return e.Part < len(u.Fields) })
	for j, e := range entries {
		if hasFields && e.Part >= len(u.Fields) {
			trusts[j] = levelTrust
		}
	}
	factor, row, cost := linalg.New(count, min(n, count)), make([]float64, n), sp.Cost()
	for len(chosen) < factor.Cols {
		best, most := none, max(least, takenGain*cost/float64(sp.Rows))
		for j, overlap := range overlaps {
			if gain := trusts[j] * overlap * overlap / left[j]; left[j] > leastNew*gram.At(j, j) && gain > most {
				best, most = j, gain
			}
		}
		if best == none {
			break
		}
		k := len(chosen)
		next := factor.Col(k)
		for j := range next {
			next[j] = gram.At(max(j, best), min(j, best))
		}
		for i := range k {
			row[i] = factor.At(best, i)
		}
		linalg.Gemv(linalg.Plain, -1, factor.Columns(0, k), row[:k], 1, next)
		pivot := math.Sqrt(left[best])
		kernel.Affine(next, next, 1/pivot, 0)
		kernel.Axpy(overlaps, -overlaps[best]/pivot, next)
		for j, v := range next {
			left[j] -= v * v
		}
		chosen, cost, least = append(chosen, entries[best]), cost-most, max(least, weakest*most)
	}
	return chosen
}

// grow returns an expansion with up to about n more terms in its parts from first on, whose coefficients are zero. The span takes them too.
func (sp *Span) grow(u Expansion, first, n int) Expansion {
	const passes, leastListed = 6, 200
	u = u.Clone()
	known, end := u.keys(), u.Size()+n
	for pass := 0; pass < passes && u.Size() < end && sp.Cost() > sp.Negligible && !sp.IsOver(); pass++ {
		deeper, wider := sp.neighbours(u, first, u.parts(), known)
		listed := max(leastListed, 2*n)
		candidates := slices.Concat(sp.shortlist(u, deeper, 2*listed, false), sp.shortlist(u, wider, listed, false))
		if candidates = sp.shortlist(u, candidates, listed/2+n/2, true); len(candidates) == 0 {
			break
		}
		var added []Entry
		for _, e := range sp.choose(u, candidates, end-u.Size(), sp.Negligible/float64(end)) {
			if u.Size() < end {
				added = append(added, u.include(e, known)...)
			}
		}
		if len(added) == 0 {
			break
		}
		sp.Take(u, added)
	}
	return u
}

// TakeBest adds to the span the n terms of the fields, among their neighbours, that would each remove most of its residual.
func (sp *Span) TakeBest(u Expansion, n int) {
	const screened = 10
	deeper, wider := sp.neighbours(u, 0, len(u.Fields), u.keys())
	sp.Take(u, sp.shortlist(u, sp.shortlist(u, slices.Concat(deeper, wider), screened*n, false), n, true))
}

// Pruned returns the expansion without its useless terms.
func (p Projection) Pruned() Expansion { return p.pruneLevels(p.prune()) }

// prune returns the expansion without the terms that the others can stand in for, by backward elimination.
//
// With A = QR, the coefficients are c = R⁻¹y, and dropping term j adds c_j²/|v_j|² to the cost, where v_j is row j of R⁻¹.
// It also takes the part along v_j out of every other row.
func (p Projection) prune() Expansion {
	count := len(p.Entries)
	inverse, rows := p.Coefficients(linalg.Identity(count)), linalg.New(count, count)
	above := map[string]int{}
	for _, e := range p.Entries {
		for _, lower := range p.U.below(e) {
			above[lower.Key()]++
		}
	}
	kernel.Transpose(rows.Data, inverse.Data, rows.Stride, inverse.Stride, count, count)
	c, squares, keys := p.Coefficients(linalg.Column(p.Coordinates)).Col(0), make([]float64, count), make([]string, count)
	for j, e := range p.Entries {
		squares[j], keys[j] = kernel.SumSquares(rows.Col(j)), e.Key()
	}
	for least := max(keptGain*p.Cost()/float64(p.Rows), p.Negligible/float64(1+count)); ; {
		weakest, loss := none, least
		for j, square := range squares {
			if own := c[j] * c[j] / square; square > 0 && own < loss && above[keys[j]] == 0 && len(p.Entries[j].Term) > 0 {
				weakest, loss = j, own
			}
		}
		if weakest == none {
			break
		}
		along, square := rows.Col(weakest), squares[weakest]
		squares[weakest] = 0
		for j := range squares {
			if squares[j] > 0 {
				share := kernel.Dot(rows.Col(j), along) / square
				kernel.Axpy(rows.Col(j), -share, along)
				c[j], squares[j] = c[j]-share*c[weakest], kernel.SumSquares(rows.Col(j))
			}
		}
		for _, lower := range p.U.below(p.Entries[weakest]) {
			above[lower.Key()]--
		}
	}
	u := p.U.Clone()
	clear(u.Fields)
	known := map[string]bool{}
	for field := range u.Fields {
		u.include(Entry{field, nil}, known)
	}
	for j, e := range p.Entries {
		if squares[j] == 0 {
			c[j] = 0
		} else if !e.IsParameter() {
			u.include(e, known)
		}
	}
	return p.With(u, c).withoutIdleLevels()
}

// pruneLevels returns an expansion without the terms of its levels that change the rows by far less than their residual.
func (p Projection) pruneLevels(u Expansion) Expansion {
	const share = 0.1
	entries := u.LevelEntries()
	columns, effects, weak := p.Design(u, entries), []float64(nil), map[string]bool{}
	for _, l := range u.Levels {
		for i, c := range l.Series.Coefficients {
			// A level keeps its offset, and a product all its factors.
			if t := l.Series.Terms[i]; len(t) == 0 || l.IsProduct {
				effects = append(effects, math.Inf(-1))
			} else {
				effects = append(effects, -math.Pow(c*linalg.Norm(columns.Col(len(effects))), 2))
			}
		}
	}
	room := share * max(p.Cost(), p.Negligible)
	for _, j := range largest(cloud.Count(len(entries)), effects, len(entries)) {
		if room += effects[j]; room > 0 {
			weak[entries[j].Key()] = true
		}
	}
	for part := len(u.Fields); part < u.parts(); part++ {
		var kept Series
		for i, t := range u.part(part).Terms {
			if !weak[Entry{part, t}.Key()] {
				kept.Add(t, u.part(part).Coefficients[i])
			}
		}
		if len(kept.Terms) > 1 {
			*u.part(part) = kept
		}
	}
	return u
}
