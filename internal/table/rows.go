package table

import (
	"bytes"
	"fmt"
	"math"
)

// parseRows fills a block with the rows of a chunk.
func (l *layout) parseRows(b *block, c chunk) error {
	// Each row has a byte for each cell, so blank lines cannot inflate this.
	b.reset(l.width, min(c.breaks, len(c.text)/l.width+1)+1)
	var last []byte
	for line, record := range c.records {
		if line < l.firstLine || l.isBlank(record) {
			continue
		}
		if isComment(record) {
			b.comments.add(line)
			continue
		}
		cells, filled := l.parseRow(b, line, record)
		if filled > l.width || cells < l.width {
			if filled == 0 {
				continue
			}
			return l.raggedError(line, record)
		}
		b.lines = append(b.lines, line)
		if filled > 0 || l.width == 1 {
			b.filled, last = len(b.lines), record
		}
	}
	b.last = append(b.last, last...)
	return nil
}

// parseRow fills the block's next row from a record. It returns the record's
// number of cells, and how many there are up to the last that is not empty.
func (l *layout) parseRow(b *block, line int, record []byte) (cells, filled int) {
	unquoted := l.notation
	if unquoted.mark == byte(l.separator) {
		unquoted.mark = 0 // only a quoted cell can have decimals
	}
	row := b.values[len(b.lines):]
	for i := 0; i <= len(record); cells++ {
		i = l.skipPadding(record, i)
		if value, end := unquoted.scan(record, i); end > i && cells < l.width {
			if next, ok := l.after(record, end); ok {
				row[cells*b.stride], i, filled = value, next, cells+1
				b.census[cells].numbers++
				continue
			}
		}
		var text []byte
		if text, i = l.cell(record, i); len(text) > 0 {
			filled = cells + 1
		}
		if cells < l.width {
			row[cells*b.stride] = l.parseUnusual(text, &b.census[cells], line)
		}
	}
	return cells, filled
}

// parseUnusual reads a cell that is anything but a plain number.
func (n notation) parseUnusual(text []byte, column *census, line int) float64 {
	if value, ok := n.parse(text); ok {
		column.numbers++
		return value
	}
	if !isMissing(text) {
		if column.texts++; column.texts == 1 {
			column.firstText = fault{line, string(text), n.advice(text)}
		}
		column.hasWord = column.hasWord || !isGarbled(text)
	}
	return math.NaN()
}

func (l *layout) raggedError(line int, record []byte) error {
	cells := len(l.split(record))
	advice := ""
	switch {
	case cells > l.width && l.separator == ',':
		advice = "; a cell with a comma in it needs quotes"
	case cells < l.width && l.separator == blanks:
		advice = "; between spaces, write NaN for an empty cell"
	}
	return fmt.Errorf("line %d, column %d: the row has %s, but the table has %s: %s%s", line, min(cells, l.width)+1,
		Count(cells, "cell"), Count(l.width, "column"), excerpt(string(bytes.TrimSpace(record))), advice)
}
