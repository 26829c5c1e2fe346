package table

import (
	"bytes"
	"fmt"
	"regexp"
)

// A line is one record of the sample from which the layout is found.
type line struct {
	number  int
	text    []byte
	comment bool
	from    int // the first of the empty lines just above, or else number
}

var (
	saysNothing = regexp.MustCompile(`^[",;|#%\s\pZ\x1a]*$`)
	isRule      = regexp.MustCompile(`^[-=+:|,;#%\s]*(---|===)[-=+:|,;\s]*$`)
)

// sampleOf returns the first records, less those that say nothing: blank ones,
// bare separators, and rules such as "-----".
func sampleOf(chunks []chunk) []line {
	const fewest, most, enoughBytes = 20, 1000, 1 << 17
	var sample []line
	count, size, from := 0, 0, 0
	for _, c := range chunks {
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
func findSeparator(lines []line) (best separator, width int) {
	bestScore := 0
	for _, s := range []separator{'\t', ';', '|', ',', blanks} { // the earlier wins a tie
		scores, previous := map[int]int{}, 0
		for i, l := range lines {
			cells := s.split(l.text)
			// Titles come first and vary in width, so later lines and runs count for more.
			weight := i + 1
			if len(cells) == previous {
				weight *= 2
			}
			if previous = len(cells); len(cells) == 1 && s != ',' {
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
	// doubt is the first cell, such as "1,234", in which this mark might as
	// well separate thousands.
	doubt fault
}

// findNotation tells the decimal mark from the rows, or refuses to guess.
func findNotation(rows []line, s separator) (notation, error) {
	var point, comma evidence
	marked, plain := map[int]bool{}, map[int]bool{} // by column
	for _, row := range rows {
		for c, cell := range s.split(row.text) {
			byPoint, isPoint := notation{mark: '.', grouped: true}.parse(cell)
			byComma, isComma := notation{mark: ',', grouped: true}.parse(cell)
			hasPoint, hasComma := bytes.ContainsRune(cell, '.'), bytes.ContainsRune(cell, ',')
			switch {
			case isPoint && !isComma:
				point.votes, point.grouped = point.votes+1, point.grouped || hasComma
			case isComma && !isPoint:
				comma.votes, comma.grouped = comma.votes+1, comma.grouped || hasPoint
			case isPoint && byPoint != byComma && hasPoint:
				point.note(row, cell)
				marked[c] = true
			case isPoint && byPoint != byComma && hasComma:
				comma.note(row, cell)
			case isPoint:
				plain[c] = true
			}
		}
	}
	switch {
	case comma.votes > point.votes:
		return notation{mark: ',', grouped: comma.grouped}, nil
	case point.votes > 0:
		return notation{mark: '.', grouped: point.grouped}, nil
	case comma.doubt.line > 0 && (s != ';' || point.doubt.line > 0):
		return notation{}, comma.ambiguity()
	case s == ';' && point.doubt.line == 0:
		return notation{mark: ','}, nil
	}
	// Between semicolons, 950 above 1.200 may well be whole numbers.
	for c := range marked {
		if s == ';' && plain[c] {
			return notation{}, point.ambiguity()
		}
	}
	return notation{mark: '.'}, nil
}

func (e *evidence) note(row line, cell []byte) {
	if e.doubt.line == 0 {
		e.doubt = fault{line: row.number, text: string(cell)}
	}
}

func (e *evidence) ambiguity() error {
	return fmt.Errorf("line %d: %s may have a decimal mark or a thousands separator; give --decimal point or --decimal comma",
		e.doubt.line, excerpt(e.doubt.text))
}
