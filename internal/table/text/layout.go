package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/phrase"
	"github.com/pounet/pounet/internal/table/numeral"
	"github.com/pounet/pounet/internal/table/source"
)

// A layout says how to read the rows of one file.
type layout struct {
	separator
	numeral.Notation
	header
	width     int
	firstLine int // where the rows start
	notes     []string
	shown     bool   // some cell shows what the decimal mark is
	measured  []bool // by column: most of its first cells are meant as numbers
	// askOfComments says to refuse a comment that may be a row.
	askOfComments bool
	// fromSheet says that the text was made from a workbook, so the style of its numbers tells nothing.
	fromSheet bool
}

// plainLines are enough to show a layout, if those that follow have nothing but more numbers.
const plainLines = 16

// layoutOf is findLayout, less the cost of weighing a thousand lines that are all alike.
func layoutOf(sample []line, known separator, options source.Options) (*layout, error) {
	if len(sample) > plainLines {
		if l, err := findLayout(sample[:plainLines], known, options); err == nil && l.isBorneOut(sample[plainLines/2:]) {
			return l, nil
		}
	}
	return findLayout(sample, known, options)
}

// isBorneOut reports whether some lines are all rows of plain numbers, which can
// add nothing to a layout that has names and a known decimal mark.
func (l *layout) isBorneOut(lines []line) bool {
	if l.names == nil || !l.shown || l.firstLine > lines[0].number {
		return false
	}
	var occurs [256]bool // noting each byte takes half as long as testing it
	for _, s := range lines {
		for _, c := range s.text {
			occurs[c] = true
		}
	}
	for _, c := range append([]byte("0123456789+-eE \r"), l.Mark, byte(l.separator)) {
		occurs[c] = false
	}
	return occurs == [256]bool{}
}

// findLayout works out a table's layout from its first lines.
//
// It starts from a line that is plainly a row, and goes up. Every line on the way
// that might be a row is one, so that its faults are reported and not skipped.
func findLayout(sample []line, known separator, options source.Options) (*layout, error) {
	for i := range sample {
		sample[i].text = decoded(sample[i].text)
	}
	lines := slices.DeleteFunc(slices.Clone(sample), func(l line) bool { return l.comment })
	if len(lines) == 0 {
		return nil, errors.New("there is no table: the file is empty, or all comments")
	}
	l := &layout{Notation: numeral.Notation{Mark: '.'}, askOfComments: options.Comments == source.Unasked, fromSheet: known != 0}
	if l.separator, l.width = findSeparator(lines, known); l.width == 0 {
		l.separator = cmp.Or(known, widestSeparator(lines[0].text))
		l.header = header{names: withoutEmptyEnd(l.splitNames(lines[0].text)), line: lines[0].number}
		l.width, l.firstLine = max(1, len(l.names)), lines[0].number+1
		if err := l.checkWidth(lines[0]); err != nil {
			return nil, err
		}
		// With no rows to show otherwise, the first column may be of labels.
		l.measured = slices.Repeat([]bool{true}, l.width)
		l.measured[0] = false
		return l, nil
	}
	if err := l.checkWidth(lines[len(lines)-1]); err != nil {
		return nil, err
	}

	l.findMeasured(lines)
	first := l.firstPlainRow(lines)
	used := l.usedWidth(lines[first:])
	for first > 0 && l.mayBeRow(lines[first-1], used) {
		first--
	}
	rows := lines[first:]
	l.firstLine = rows[0].number
	above := sample[:slices.IndexFunc(sample, func(s line) bool { return s.number == l.firstLine })]
	if err := l.findHeader(above, rows, used, options.Header); err != nil {
		return nil, err
	}
	l.noteHeader(lines[:first], used)
	l.width = max(used, len(l.names))
	if l.firstLine == rows[0].number && l.title == "" {
		l.firstLine = rows[0].from // the first rows may be of empty cells
	}
	if err := l.takeComments(above); err != nil {
		return nil, err
	}
	if options.Decimal != 0 {
		l.Notation = numeral.Notation{Mark: options.Decimal, Grouped: true}
		return l, nil
	}
	return l, l.findNotation(rows, options.Usual)
}

// noteHeader tells the user what became of the lines above the rows.
func (l *layout) noteHeader(above []line, used int) {
	var titles phrase.Lines
	for _, s := range above {
		if s.number != l.line && s.number != l.unitsLine {
			titles.Add(s.number)
		}
	}
	if titles.Count > 0 {
		l.notes = append(l.notes, fmt.Sprintf("skipped as title: %v", titles))
	}
	if l.unitsLine > 0 {
		l.notes = append(l.notes, fmt.Sprintf("read as units: line %d", l.unitsLine))
	}
	if l.names == nil && used < l.width {
		l.notes = append(l.notes, fmt.Sprintf("column %d is empty, and taken for a trailing separator", used+1))
	}
}

func (l *layout) checkWidth(at line) error {
	if l.width > source.MostColumns {
		return fmt.Errorf("line %d has more than the limit of %d columns; each sample must be a row", at.number, source.MostColumns)
	}
	return nil
}

func (l *layout) findMeasured(lines []line) {
	lead := make([]int, l.width)
	for i, s := range lines {
		cells := l.split(s.text)
		if t := tallyOf(cells); len(cells) != l.width || t[numeral.Number]+t[numeral.Garbled] == 0 {
			continue
		}
		for c, cell := range cells {
			switch numeral.KindOf(cell) {
			case numeral.Number, numeral.Garbled:
				lead[c] += i + 1
			case numeral.Word:
				lead[c] -= i + 1
			}
		}
	}
	l.measured = make([]bool, l.width)
	for c := range lead {
		l.measured[c] = lead[c] >= 0
	}
}

// tallyMeasured tallies the cells that stand where numbers belong.
func (l *layout) tallyMeasured(cells [][]byte) (t tally) {
	for c, cell := range cells {
		if c >= len(l.measured) || l.measured[c] {
			t[numeral.KindOf(cell)]++
		}
	}
	return t
}

// firstPlainRow finds the first line of the usual width with no word among its
// numbers or, failing that, the first with any number.
func (l *layout) firstPlainRow(lines []line) int {
	fallback := -1
	for i, s := range lines {
		cells := l.split(s.text)
		if len(cells) != l.width {
			continue
		}
		if t := l.tallyMeasured(cells); t[numeral.Word] == 0 && t[numeral.Number]+t[numeral.Garbled] > 0 {
			return i
		}
		if t := tallyOf(cells); fallback < 0 && t[numeral.Number]+t[numeral.Garbled] > 0 {
			fallback = i
		}
	}
	return fallback
}

// usedWidth is the usual width, less the columns that trailing separators make.
func (l *layout) usedWidth(rows []line) int {
	used := 0
	for _, row := range rows {
		if cells := l.split(row.text); len(cells) == l.width {
			used = max(used, len(withoutEmptyEnd(cells)))
		}
	}
	return used
}

func withoutEmptyEnd[Text string | []byte](cells []Text) []Text {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// mayBeRow reports whether a line just above the rows may be one of them.
func (l *layout) mayBeRow(s line, used int) bool {
	if l.namesIn(s, used) != nil {
		return false
	}
	cells := l.split(s.text)
	if len(cells) >= used && len(withoutEmptyEnd(cells)) <= l.width {
		t := l.tallyMeasured(cells)
		return t[numeral.Number] > 0 || t[numeral.Word] == 0
	}
	// Either a ragged row, or a title such as "Run 5 of the tests" or "version, 2".
	t := tallyOf(withoutEmptyEnd(cells))
	return t[numeral.Word] == 0 || t[numeral.Number]+t[numeral.Garbled] > t[numeral.Word]
}

// isBlank reports whether a record is white space alone, and no row of empty cells.
func (l *layout) isBlank(record []byte) bool {
	start := l.skipPadding(record, 0)
	if start < len(record) && (record[start] == '\t' || ' ' < record[start] && record[start] <= '~') {
		return false
	}
	return len(bytes.TrimSpace(bytes.TrimRight(record, "\x1a"))) == 0 // DOS ends a file with this byte
}
