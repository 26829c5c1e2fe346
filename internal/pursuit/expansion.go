package pursuit

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/poly"
)

// A factor is a Chebyshev polynomial in one variable. The variables are the coordinates, scaled to [-1, 1], and then the levels.
type factor struct{ Variable, Degree int }

// Power returns the term with one factor.
func Power(variable, degree int) Term { return Term{{variable, degree}} }

// A Term is a product of factors, in the order of their variables. It is never changed.
type Term []factor

func (t Term) degree(variable int) int {
	for _, f := range t {
		if f.Variable == variable {
			return f.Degree
		}
	}
	return 0
}

// with returns the term that has another degree in one variable.
func (t Term) with(variable, degree int) Term {
	at, found := slices.BinarySearchFunc(t, variable, func(f factor, v int) int { return f.Variable - v })
	rest := t[at:]
	if found {
		rest = rest[1:]
	}
	if degree == 0 {
		return slices.Concat(t[:at], rest)
	}
	return slices.Concat(t[:at], Term{{variable, degree}}, rest)
}

// A Series is a sum of terms.
type Series struct {
	Terms        []Term
	Coefficients []float64
}

// Add appends a term.
func (s *Series) Add(t Term, coefficient float64) {
	s.Terms, s.Coefficients = append(s.Terms, t), append(s.Coefficients, coefficient)
}

func (s Series) clone() Series { return Series{slices.Clone(s.Terms), slices.Clone(s.Coefficients)} }

// Spread returns about how much a sum of terms varies.
func (s Series) Spread() float64 {
	square := 0.0
	for i, c := range s.Coefficients {
		if len(s.Terms[i]) > 0 {
			square += c * c
		}
	}
	return math.Sqrt(square)
}

// A Level is a learned function of the coordinates. Its variable is its gate's image, scaled from [Low, High] to [-1, 1].
type Level struct {
	Series Series
	// IsProduct says that each term has one factor, perhaps of degree 0, and that the level is the product over the axes of their terms' sums.
	IsProduct bool
	Gate      gate
	Low, High float64
}

// An Expansion is a trial solution: a series for each field, in the coordinates and some levels.
type Expansion struct {
	Axes   int
	Fields []Series
	Levels []Level
	// Parameters are the problem's. They are never changed in place.
	Parameters []float64
}

// Clone returns a copy whose series may be changed.
func (u Expansion) Clone() Expansion {
	u.Fields, u.Levels = slices.Clone(u.Fields), slices.Clone(u.Levels)
	for k := range u.parts() {
		*u.part(k) = u.part(k).clone()
	}
	return u
}

// The parts of an expansion are the series of its fields, and then those of its levels.
func (u Expansion) parts() int { return len(u.Fields) + len(u.Levels) }

func (u Expansion) part(k int) *Series {
	if k < len(u.Fields) {
		return &u.Fields[k]
	}
	return &u.Levels[k-len(u.Fields)].Series
}

// An Entry is a term of a part, whether or not the part has it yet. Each is a column of the least-squares problem.
type Entry struct {
	Part int
	Term Term
}

// ofParameter returns the entry for a change in one. Its part is negative.
func ofParameter(k int) Entry { return Entry{Part: -1 - k} }

// IsParameter says whether it is a change in one.
func (e Entry) IsParameter() bool { return e.Part < 0 }

// Parameter returns which.
func (e Entry) Parameter() int { return -1 - e.Part }

// Key is the same for equal entries.
func (e Entry) Key() string {
	key := binary.AppendUvarint(make([]byte, 0, 32), uint64(e.Part))
	for _, f := range e.Term {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(f.Variable)), uint64(f.Degree))
	}
	return string(key)
}

// Entries lists those of the parts from first up to end.
func (u Expansion) Entries(first, end int) (all []Entry) {
	for k := first; k < end; k++ {
		for _, t := range u.part(k).Terms {
			all = append(all, Entry{k, t})
		}
	}
	return all
}

// Linearised rows are linear in the coefficients of the fields and in the parameters, and not in the coefficients of the levels.
func (u Expansion) linearEntries() []Entry {
	return append(u.Entries(0, len(u.Fields)), u.ParameterEntries()...)
}

// LevelEntries lists those of the levels.
func (u Expansion) LevelEntries() []Entry { return u.Entries(len(u.Fields), u.parts()) }

// ParameterEntries lists those of the parameters.
func (u Expansion) ParameterEntries() []Entry {
	return cloud.Map(cloud.Count(len(u.Parameters)), ofParameter)
}

// Size counts the coefficients of the fields and the levels.
func (u Expansion) Size() (coefficients int) {
	for k := range u.parts() {
		coefficients += len(u.part(k).Terms)
	}
	return coefficients
}

func (u Expansion) keys() map[string]bool {
	keys := map[string]bool{}
	for _, e := range u.Entries(0, u.parts()) {
		keys[e.Key()] = true
	}
	return keys
}

// below returns the entries that are one degree lower in a level. A field has all of those for each of its own,
// so that its span does not depend on the levels' ranges.
func (u Expansion) below(e Entry) (lower []Entry) {
	for _, f := range e.Term {
		if f.Variable >= u.Axes {
			lower = append(lower, Entry{e.Part, e.Term.with(f.Variable, f.Degree-1)})
		}
	}
	return lower
}

// include adds an entry with a coefficient of zero, after any below it, unless it is among the keys. It returns those that it added.
func (u Expansion) include(e Entry, keys map[string]bool) (added []Entry) {
	if keys[e.Key()] {
		return nil
	}
	for _, lower := range u.below(e) {
		added = append(added, u.include(lower, keys)...)
	}
	keys[e.Key()] = true
	u.part(e.Part).Add(e.Term, 0)
	return append(added, e)
}

// withProfile returns the expansion with one more level, and each field's first terms in that: alone and, unless it is none, times another level.
func (u Expansion) withProfile(l Level, carrier int) Expansion {
	degree := 10
	if l.IsProduct || l.Gate == exponential { // each is a profile already
		degree = 1
	}
	u = u.Clone()
	for field := range u.Fields {
		for k := 1; k <= degree; k++ {
			t := Term{{u.Axes + len(u.Levels), k}}
			if u.Fields[field].Add(t, 0); carrier != none {
				u.Fields[field].Add(t.with(u.Axes+carrier, 1), 0)
			}
		}
	}
	u.Levels = append(u.Levels, l)
	return u
}

// Deepened returns the expansion with each field's next few degrees in each level alone.
func (u Expansion) Deepened(degrees int) Expansion {
	deeper, keys := u.Clone(), u.keys()
	for field := range u.Fields {
		for variable := u.Axes; variable < u.Axes+len(u.Levels); variable++ {
			deeper.include(Entry{field, Power(variable, min(u.highest(variable)+degrees, u.mostDegree(variable)))}, keys)
		}
	}
	return deeper
}

// InDirections returns an expansion of one field, which has every term up to some degree in levels along some directions.
func InDirections(directions [][]float64, degree int) Expansion {
	u := Expansion{Axes: len(directions[0]), Fields: make([]Series, 1), Levels: make([]Level, len(directions))}
	for k, direction := range directions {
		for axis, c := range direction {
			u.Levels[k].Series.Add(Power(axis, 1), c)
		}
		u.Levels[k].Low, u.Levels[k].High = -1, 1
	}
	for _, degrees := range poly.TotalDegree(len(directions), degree) {
		var t Term
		for k, own := range degrees {
			t = t.with(u.Axes+k, own)
		}
		u.Fields[0].Add(t, 0)
	}
	return u
}

// Degrees returns a term's degree in each level.
func (u Expansion) Degrees(t Term) poly.Term {
	return cloud.Map(cloud.Count(len(u.Levels)), func(k int) int { return t.degree(u.Axes + k) })
}

// highest returns the greatest degree of a variable in any field.
func (u Expansion) highest(variable int) (degree int) {
	for _, e := range u.linearEntries() {
		degree = max(degree, e.Term.degree(variable))
	}
	return degree
}

// withoutIdleLevels drops those that no field uses.
func (u Expansion) withoutIdleLevels() Expansion {
	u = u.Clone()
	for k := len(u.Levels) - 1; k >= 0; k-- {
		if u.highest(u.Axes+k) > 0 {
			continue
		}
		u.Levels = slices.Delete(u.Levels, k, k+1)
		for _, field := range u.Fields {
			for i, t := range field.Terms {
				field.Terms[i] = slices.Clone(t)
				for j, f := range t {
					if f.Variable > u.Axes+k {
						field.Terms[i][j].Variable--
					}
				}
			}
		}
	}
	return u
}
