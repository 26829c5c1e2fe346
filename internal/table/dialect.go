package table

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
)

// A line is one record of the sample from which the layout is found.
type line struct {
	number  int
	text    []byte
	comment bool
	from    int // the first of the empty lines just above, or else number
}

func (l line) excerpt() string { return excerpt(string(bytes.TrimSpace(l.text))) }

var (
	saysNothing = regexp.MustCompile(`^[",;|#%\s\pZ\x1a]*$`)
	isRule      = regexp.MustCompile(`^[-=+:|,;#%\s]*(---|===)[-=+:|,;\s]*$`)
)

// sampleOf returns the first records, less those that say nothing: blank ones,
// bare separators, and rules such as "-----".
func sampleOf(chunks iter.Seq[chunk]) []line {
	const fewest, most, enoughBytes = 20, 1000, 1 << 17
	var sample []line
	count, size, from := 0, 0, 0
	for c := range chunks {
		for number, text := range c.records {
			if from == 0 {
				from = number
			}
			if saysNothing.Match(text) {
				continue
			}
			l := line{number, text, isComment(text), from}
			if from = 0; isRule.Match(text) {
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
	doubtful := s == blanks && t[word] > 0 && bytes.ContainsAny(text, ",;")
	switch {
	case t[number] > 0 && t[garbled] == 0 && !doubtful:
		return 4
	case t[number] > 0:
		return 2
	}
	return min(t[garbled], 1)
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
			_, byPoint := notation{mark: '.', grouped: true}.parse(cell)
			_, byComma := notation{mark: ',', grouped: true}.parse(cell)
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
func (l *layout) findNotation(rows []line, usual notation) error {
	const advice = "; give --decimal point or --decimal comma"
	point, comma, mixed := l.weighMarks(rows)
	semicolons := l.separator == ';'
	l.shown = point.votes+comma.votes > 0
	switch {
	case comma.votes > point.votes:
		l.notation = notation{mark: ',', grouped: comma.grouped}
	case point.votes > 0:
		l.notation = notation{mark: '.', grouped: point.grouped}
	case usual.mark != 0 && (usual.grouped || usual.mark == '.' && comma.doubt == "" || usual.mark == ',' && point.doubt == "" && comma.doubt != ""):
		l.notation = usual
	case comma.doubt != "" && (!semicolons || point.doubt != ""):
		return errors.New(comma.doubt + advice)
	case semicolons && mixed:
		return errors.New(point.doubt + advice)
	case semicolons:
		if point.doubt == "" {
			l.mark = ','
		}
		if doubt := point.doubt + comma.doubt; doubt != "" {
			l.notes = append(l.notes, doubt+"; it is taken for the first, unless --decimal says otherwise")
		}
	}
	return nil
}
