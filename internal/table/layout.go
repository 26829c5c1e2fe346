package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A layout says how to read the rows of one file.
type layout struct {
	separator
	notation
	header
	width     int
	firstLine int // where the rows start
	notes     []string
	shown     bool   // some cell shows what the decimal mark is
	measured  []bool // by column: most of its first cells are meant as numbers
}

// findLayout works out a table's layout from its first lines.
//
// It starts from a line that is plainly a row, and goes up. Every line on the way
// that might be a row is one, so that its faults are reported and not skipped.
func findLayout(sample []line, options Options) (*layout, error) {
	lines := slices.DeleteFunc(slices.Clone(sample), func(l line) bool { return l.comment })
	if len(lines) == 0 {
		return nil, errors.New("there is no table: the file is empty, or all comments")
	}
	l := &layout{notation: notation{mark: '.'}}
	if l.separator, l.width = findSeparator(lines, options.separator); l.width == 0 {
		l.separator = cmp.Or(options.separator, widestSeparator(lines[0].text))
		l.header = header{names: withoutEmptyEnd(l.splitNames(lines[0].text)), line: lines[0].number}
		l.width, l.firstLine = max(1, len(l.names)), lines[0].number+1
		return l, l.checkWidth(lines[0])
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
	if err := l.findHeader(above, rows, used); err != nil {
		return nil, err
	}
	l.noteHeader(lines[:first], used)
	l.width = max(used, len(l.names))
	if l.firstLine == rows[0].number && l.title == "" {
		l.firstLine = rows[0].from // the first rows may be of empty cells
	}
	if options.Decimal != 0 {
		l.notation = notation{mark: options.Decimal, grouped: true}
		return l, nil
	}
	return l, l.findNotation(rows, options.usual)
}

// noteHeader tells the user what became of the lines above the rows.
func (l *layout) noteHeader(above []line, used int) {
	var titles Lines
	for _, s := range above {
		if s.number != l.line && s.number != l.unitsLine {
			titles.add(s.number)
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
	if l.width > maxColumns {
		return fmt.Errorf("line %d has more than the limit of %d columns; each sample must be a row", at.number, maxColumns)
	}
	return nil
}

func (l *layout) findMeasured(lines []line) {
	lead := make([]int, l.width)
	for i, s := range lines {
		cells := l.split(s.text)
		if t := tallyOf(cells); len(cells) != l.width || t[number]+t[garbled] == 0 {
			continue
		}
		for c, cell := range cells {
			switch kindOf(cell) {
			case number, garbled:
				lead[c] += i + 1
			case word:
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
			t[kindOf(cell)]++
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
		if t := l.tallyMeasured(cells); t[word] == 0 && t[number]+t[garbled] > 0 {
			return i
		}
		if t := tallyOf(cells); fallback < 0 && t[number]+t[garbled] > 0 {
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
		return t[number] > 0 || t[word] == 0
	}
	// Either a ragged row, or a title such as "Run 5 of the tests" or "version, 2".
	t := tallyOf(withoutEmptyEnd(cells))
	return t[word] == 0 || t[number]+t[garbled] > t[word]
}

// isBlank reports whether a record is white space alone, and no row of empty cells.
func (l *layout) isBlank(record []byte) bool {
	start := l.skipPadding(record, 0)
	if start < len(record) && (record[start] == '\t' || ' ' < record[start] && record[start] <= '~') {
		return false
	}
	return len(bytes.TrimSpace(bytes.TrimRight(record, "\x1a"))) == 0 // DOS ends a file with this byte
}
