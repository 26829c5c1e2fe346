package table

import (
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/pounet/pounet/internal/phrase"
	"github.com/pounet/pounet/internal/table/source"
)

// A lexicon numbers the labels of one input.
type lexicon struct {
	labels []string
	// fixed says that the labels are those of a model, so that any other is an error.
	fixed bool
	// known has the number of each cell that has been seen, by its bits.
	known map[uint64]float64
}

func newLexicon(labels []string) *lexicon {
	return &lexicon{labels: append([]string{}, labels...), fixed: labels != nil, known: map[uint64]float64{}}
}

// hasLabels says whether a column is text that could be read as labels, as dates in a typed file cannot.
func (c Column) hasLabels() bool { return len(c.Words) > 0 }

// translate replaces the cells of a column by the numbers of their labels. An empty one stays NaN.
func (x *lexicon) translate(t *Table, b *source.Block, column int) error {
	values := b.Column(column)
	for row, v := range values {
		if _, isWord := source.Word(v); math.IsNaN(v) && !isWord {
			continue
		}
		number, known := x.known[math.Float64bits(v)]
		if !known {
			label, remembered := t.Columns[column].label(v)
			place := slices.Index(x.labels, label)
			switch {
			case place >= 0:
			case x.fixed && remembered:
				return t.errorf("%s, %s: the model has no label %s; it has %s", t.place(b.Lines[row]), t.describe(column), phrase.Quote(label), phrase.QuoteAll(x.labels))
			case !remembered || len(x.labels) == source.MostWords:
				return t.errorf("%s has over %d different texts, which is too many for labels", t.describe(column), source.MostWords)
			default:
				place, x.labels = len(x.labels), append(x.labels, label)
			}
			number = float64(place)
			x.known[math.Float64bits(v)] = number
		}
		values[row] = number
	}
	return nil
}

// label returns the text of a cell. A number among labels has its shortest form.
func (c Column) label(v float64) (_ string, remembered bool) {
	hash, isWord := source.Word(v)
	if !isWord {
		return numberAsLabel(v), true
	}
	text, remembered := c.Words[hash]
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // which takes any bytes
	}
	return cleanName(text), remembered
}

func numberAsLabel(v float64) string { return strconv.FormatFloat(v+0, 'f', -1, 64) }

// lexicons has one for each input that is text, and nil for the rest.
type lexicons []*lexicon

func (all lexicons) translate(t *Table, b *source.Block, inputs []int) error {
	for i, x := range all {
		if x == nil {
			continue
		}
		if err := x.translate(t, b, inputs[i]); err != nil {
			return err
		}
	}
	return nil
}

// numeric returns the columns that must hold numbers, of some that start with the inputs.
func (all lexicons) numeric(columns []int) (numeric []int) {
	for i, c := range columns {
		if i >= len(all) || all[i] == nil {
			numeric = append(numeric, c)
		}
	}
	return numeric
}

func (all lexicons) labels() [][]string {
	labels := make([][]string, len(all))
	for i, x := range all {
		if x != nil {
			labels[i] = x.labels
		}
	}
	return labels
}

// lexicons returns the lexicons of a fit: for the categories that hold text, and for inputs that hold nothing else.
func (t *Table) lexicons(r Roles) lexicons {
	all := make(lexicons, len(r.Inputs))
	for i, c := range r.Inputs {
		if col := t.Columns[c]; col.hasLabels() && (!col.numeric() || slices.Contains(r.Categories, c)) {
			all[i] = newLexicon(nil)
		}
	}
	return all
}

func (s Signature) lexicons() lexicons {
	all := make(lexicons, len(s.Inputs))
	for i, name := range s.Inputs {
		if labels := s.Labels[name]; labels != nil {
			all[i] = newLexicon(labels)
		}
	}
	return all
}

// A blendWatch looks for rows that a fit would take for repeats of one point, though an ignored column of text tells them apart.
type blendWatch struct {
	seed maphash.Seed
	// seen has the first row at each point, for each column that is still watched.
	seen map[int]map[uint64]sighting
}

type sighting struct {
	text, targets uint64
	label         string
}

// mostWatched bounds the points that are remembered, over all the columns.
const mostWatched = 200_000

func newBlendWatch(t *Table, r Roles) *blendWatch {
	w := &blendWatch{seed: maphash.MakeSeed(), seen: map[int]map[uint64]sighting{}}
	for _, ignored := range r.Ignored {
		// A column with a text of its own for each of many rows only names them.
		if col := t.Columns[ignored.Column]; col.hasLabels() && len(col.Words) <= source.MostWords {
			w.seen[ignored.Column] = map[uint64]sighting{}
		}
	}
	return w
}

// look adds a note to a file's table, the first time that a column parts two rows that were picked.
// Order has, for each column of the head, its number in this file.
func (w *blendWatch) look(p *picker, b *source.Block, order []int) {
	t, r := p.table, p.roles
	hash := func(columns []int, row int) (sum uint64) {
		for _, c := range columns {
			sum = maphash.Comparable(w.seed, [2]uint64{sum, math.Float64bits(b.Column(c)[row])})
		}
		return sum
	}
	for own, c := range order {
		seen := w.seen[own]
		for row := 0; seen != nil && c != unknown && row < len(b.Lines); row++ {
			cell := b.Column(c)[row]
			_, leftOut := slices.BinarySearch(p.gaps, row)
			if _, isWord := source.Word(cell); leftOut || math.IsNaN(cell) && !isWord {
				continue
			}
			point, here := hash(r.Inputs, row), sighting{text: math.Float64bits(cell), targets: hash(r.Targets, row)}
			first, known := seen[point]
			if !known && len(seen)*len(w.seen) < mostWatched {
				here.label, _ = t.Columns[c].label(cell)
				seen[point] = here
			} else if known && first.text != here.text && first.targets != here.targets {
				label, _ := t.Columns[c].label(cell)
				t.notef("%s is ignored, but %s has %s where an earlier row with the same inputs has %s, so the model blends them; to keep them apart, give --categories %d",
					t.describe(c), t.place(b.Lines[row]), phrase.Quote(label), phrase.Quote(first.label), own+1)
				delete(w.seen, own)
				break
			}
		}
	}
}
