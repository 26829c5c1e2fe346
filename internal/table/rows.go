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
	wait := 0 // records to read before trying for plain rows again
	for len(c.text) > 0 {
		if wait--; wait < 0 && c.line >= l.firstLine {
			if row := l.parsePlainRows(b, &c); row != nil {
				b.filled, last = len(b.lines), row
			} else {
				wait = 8
			}
		}
		line, record := c.nextRecord()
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

// parsePlainRows takes the rows of nothing but usual numbers off the start of a
// chunk, and returns the last. It is parseRow's short cut, and leaves a record at least.
func (l *layout) parsePlainRows(b *block, c *chunk) (last []byte) {
	text, rows := c.text, len(b.lines)
	between, mark := byte(l.separator), l.unquoted().mark
	taken, lastStart := 0, 0
	for ; rows < b.stride; rows++ {
		size := parsePlainRow(b.values[rows:], b.stride, text[taken:], between, mark)
		if size == 0 {
			break
		}
		lastStart, taken = taken, taken+size
	}
	if taken == 0 {
		return nil
	}
	for column := range b.census {
		b.census[column].numbers += rows - len(b.lines)
	}
	for ; len(b.lines) < rows; c.line++ {
		b.lines = append(b.lines, c.line)
	}
	c.text = text[taken:]
	return text[lastStart : taken-1]
}

// parsePlainRow sets every stride-th value, and returns the length of the line, or 0.
func parsePlainRow(values []float64, stride int, text []byte, between, mark byte) int {
	for at, i := 0, 0; i+len(window{}) < len(text); i++ {
		if text[i] == ' ' {
			continue
		}
		value, size := quick((*window)(text[i:]), mark)
		if values[at], i = value, i+size; size == 0 {
			return 0
		}
		if at += stride; at < len(values) {
			if text[i] != between {
				return 0
			}
			continue
		}
		for ; i+1 < len(text); i++ {
			if c := text[i]; c == '\n' {
				return i + 1
			} else if c != '\r' && c != ' ' && c != between {
				break
			}
		}
		break
	}
	return 0
}

// unquoted is the notation outside quotes, where the separator cannot be a decimal mark.
func (l *layout) unquoted() notation {
	if l.mark == byte(l.separator) {
		return notation{grouped: l.grouped}
	}
	return l.notation
}

// parseRow fills the block's next row from a record. It returns the record's
// number of cells, and how many there are up to the last that is not empty.
func (l *layout) parseRow(b *block, line int, record []byte) (cells, filled int) {
	unquoted, row := l.unquoted(), b.values[len(b.lines):]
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
