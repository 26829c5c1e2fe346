package text

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/pounet/pounet/internal/phrase"
	"github.com/pounet/pounet/internal/table/numeral"
)

// A line is one record of the sample from which the layout is found.
type line struct {
	number  int
	text    []byte
	comment bool
	from    int // the first of the empty lines just above, or else number
}

func (l line) excerpt() string { return phrase.Quote(string(bytes.TrimSpace(l.text))) }

var (
	saysNothing = regexp.MustCompile(`^[",;|#%\s\pZ\x1a]*$`)
	isRule      = regexp.MustCompile(`^[-=+:|,;#%\s]*(---|===)[-=+:|,;\s]*$`)
)

// decoded returns a line in UTF-8. It was in that already, or else in Windows-1252,
// as Excel's plain CSV is. Numbers are the same in both, so rows need no decoding.
func decoded(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	first := slices.IndexFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
	// The library looks at the first kilobyte, less a last character that may be cut short.
	encoding, _, _ := charset.DetermineEncoding(slices.Concat(text[first:], []byte{'\n'}), "")
	text, _ = encoding.NewDecoder().Bytes(text) // every byte has a meaning in both
	return text
}

// sampleOf returns the first records, less those that say nothing: blank ones,
// bare separators, and rules such as "-----".
func sampleOf(chunks iter.Seq[chunk]) []line {
	const fewest, most, enoughBytes = 20, 1000, 1 << 17
	sample := make([]line, 0, most)
	count, size, from := 0, 0, 0
	for c := range chunks {
		for number, text := range c.records {
			if from == 0 {
				from = number
			}
			hasDigit := slices.ContainsFunc(text, func(c byte) bool { return c-'0' <= 9 }) // which spares rows the patterns
			if !hasDigit && saysNothing.Match(text) {
				continue
			}
			l := line{number, text, c.isComment(text), from}
			if from = 0; !hasDigit && isRule.Match(text) {
				continue
			}
			sample = append(sample, l)
			if !l.comment {
				count, size = count+1, size+len(text)
			}
			if count == most || count >= fewest && size > enoughBytes {
				return sample
			}
		}
	}
	return sample
}

// findSeparator returns the separator that best cuts the lines into rows of
// numbers, and their usual number of cells: 0 if no line has a number.
func findSeparator(lines []line, known separator) (best separator, width int) {
	candidates := []separator{'\t', ';', '|', ',', blanks} // the earlier wins a tie
	if known != 0 {
		candidates = []separator{known}
	}
	bestScore := 0
	for _, s := range candidates {
		scores, previous := map[int]int{}, 0
		for i, l := range lines {
			cells := s.split(l.text)
			// Titles come first and vary in width, so later lines and runs count for more.
			weight := i + 1
			if len(cells) == previous {
				weight *= 2
			}
			if previous = len(cells); len(cells) == 1 && s != ',' && s != known {
				continue
			}
			scores[len(cells)] += weight * s.plausibility(l.text, tallyOf(cells))
			if scores[len(cells)] > bestScore {
				best, width, bestScore = s, len(cells), scores[len(cells)]
			}
		}
	}
	return best, width
}

// plausibility scores a line, cut into the tallied cells, as a row of numbers.
func (s separator) plausibility(text []byte, t tally) int {
	// Blanks would cut "1,2 kg" into the number 1,2 and a word.
	doubtful := s == blanks && t[numeral.Word] > 0 && bytes.ContainsAny(text, ",;")
	switch {
	case t[numeral.Number] > 0 && t[numeral.Garbled] == 0 && !doubtful:
		return 4
	case t[numeral.Number] > 0:
		return 2
	}
	return min(t[numeral.Garbled], 1)
}

// widestSeparator is the separator of a header that has no numbers under it.
func widestSeparator(header []byte) separator {
	best, width := blanks, 1
	for _, s := range []separator{'\t', ';', '|', ','} {
		if n := len(s.splitNames(header)); n > width {
			best, width = s, n
		}
	}
	return best
}

// evidence is what some cells say for one decimal mark.
type evidence struct {
	votes   int  // cells that are numbers with this mark only
	grouped bool // one of them has thousands separators
	// doubt describes the first cell, such as "1,234", in which the mark might as
	// well separate thousands.
	doubt string
}

func (e *evidence) vote(grouped bool) { e.votes, e.grouped = e.votes+1, e.grouped || grouped }

func (e *evidence) hesitate(row line, cell []byte) {
	if e.doubt == "" {
		e.doubt = fmt.Sprintf("line %d: %q may have a decimal mark or a thousands separator", row.number, cell)
	}
}

// weighMarks gathers the evidence for each mark. It also reports whether doubtful
// points share a column with whole numbers, as 1.200 might with 950.
func (s separator) weighMarks(rows []line) (point, comma evidence, mixed bool) {
	pointed, whole := map[int]bool{}, map[int]bool{} // by column
	for _, row := range rows {
		for c, cell := range s.split(row.text) {
			_, byPoint := numeral.Notation{Mark: '.', Grouped: true}.Parse(cell)
			_, byComma := numeral.Notation{Mark: ',', Grouped: true}.Parse(cell)
			hasPoint, hasComma := bytes.ContainsRune(cell, '.'), bytes.ContainsRune(cell, ',')
			switch {
			case !byPoint && !byComma:
			case !byComma:
				point.vote(hasComma)
			case !byPoint:
				comma.vote(hasPoint)
			case hasPoint:
				point.hesitate(row, cell)
				pointed[c] = true
			case hasComma:
				comma.hesitate(row, cell)
			default:
				whole[c] = true
			}
			mixed = mixed || pointed[c] && whole[c]
		}
	}
	return point, comma, mixed
}

// findNotation tells the decimal mark from the rows, or refuses to guess.
// Semicolons suggest decimal commas.
func (l *layout) findNotation(rows []line, usual numeral.Notation) error {
	const advice = "; give --decimal point or --decimal comma"
	point, comma, mixed := l.weighMarks(rows)
	semicolons := l.separator == ';'
	l.shown = point.votes+comma.votes > 0
	switch {
	case comma.votes > point.votes:
		l.Notation = numeral.Notation{Mark: ',', Grouped: comma.grouped}
	case point.votes > 0:
		l.Notation = numeral.Notation{Mark: '.', Grouped: point.grouped}
	case usual.Mark != 0 && (usual.Grouped || usual.Mark == '.' && comma.doubt == "" || usual.Mark == ',' && point.doubt == "" && comma.doubt != ""):
		l.Notation = usual
	case comma.doubt != "" && (!semicolons || point.doubt != ""):
		return errors.New(comma.doubt + advice)
	case semicolons && mixed:
		return errors.New(point.doubt + advice)
	case semicolons:
		if point.doubt == "" {
			l.Mark = ','
		}
		if doubt := point.doubt + comma.doubt; doubt != "" {
			l.notes = append(l.notes, doubt+"; it is taken for the first, unless --decimal says otherwise")
		}
	}
	return nil
}
