package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
)

// A parsedChunk is the rows of one chunk.
type parsedChunk struct {
	block
	census  []census
	skipped Lines  // comments
	filled  int    // the number of rows up to the last that is not bare separators
	last    []byte // that row
	err     error
}

func (l *layout) parseRows(c chunk) parsedChunk {
	// Each row has a byte for each cell, so blank lines cannot inflate this.
	most := min(c.lines, len(c.text)/l.width+1)
	p := parsedChunk{
		block:  block{values: make([]float64, most*l.width), lines: make([]int, 0, most)},
		census: make([]census, l.width),
	}
	spare := make([]float64, l.width)
	for line, record := range c.records {
		if line < l.firstLine || l.isBlank(record) {
			continue
		}
		if isComment(record) {
			p.skipped.add(line)
			continue
		}
		row := spare
		if len(p.lines) < most {
			row = p.values[len(p.lines)*l.width:][:l.width]
		}
		cells, filled := l.parseRow(row, p.census, line, record)
		if filled > l.width || cells < l.width {
			if filled == 0 {
				continue
			}
			p.err = l.raggedError(line, record)
			break
		}
		p.lines = append(p.lines, line)
		if filled > 0 || l.width == 1 {
			p.filled, p.last = len(p.lines), record
		}
	}
	return p
}

// parseRow fills row from a record. It returns the record's number of cells,
// and how many there are up to the last that is not empty.
func (l *layout) parseRow(row []float64, columns []census, line int, record []byte) (cells, filled int) {
	unquoted := l.notation
	if unquoted.mark == byte(l.separator) {
		unquoted.mark = 0 // only a quoted cell can have decimals
	}
	for i := 0; i <= len(record); cells++ {
		i = l.skipPadding(record, i)
		if value, end := unquoted.scan(record, i); end > i && cells < len(row) {
			if next, ok := l.after(record, end); ok {
				row[cells], i, filled = value, next, cells+1
				columns[cells].numbers++
				continue
			}
		}
		var text []byte
		if text, i = l.cell(record, i); len(text) > 0 {
			filled = cells + 1
		}
		if cells < len(row) {
			row[cells] = l.parseUnusual(text, &columns[cells], line)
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

// A body gathers parsed chunks, in order, into a table.
type body struct {
	table   *Table
	layout  *layout
	skipped Lines
	// The last row that is not bare separators, and how many blocks and rows
	// of the last block there are up to it.
	last         []byte
	blocks, rows int
}

func (b *body) add(p parsedChunk) error {
	t := b.table
	for c := range t.Columns {
		t.Columns[c].add(p.census[c])
	}
	b.skipped.extend(p.skipped)
	if len(p.lines) > 0 {
		t.blocks = append(t.blocks, p.block)
	}
	if p.filled > 0 {
		b.last, b.blocks, b.rows = append(b.last[:0], p.last...), len(t.blocks), p.filled
	}
	return p.err
}

var total = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

// finish drops the bare separators that spreadsheets leave under a table, and
// refuses a row of totals.
func (b *body) finish() error {
	t := b.table
	if b.skipped.Count > 0 {
		t.notef("skipped as comment among the rows: %v", b.skipped)
	}
	if t.blocks = t.blocks[:b.blocks]; b.blocks == 0 {
		return nil
	}
	end := &t.blocks[b.blocks-1]
	end.lines = end.lines[:b.rows]
	if span := end.lines[b.rows-1] - t.blocks[0].lines[0] + 1; len(t.Columns) == 1 && span > t.Rows()+b.skipped.Count {
		t.notef(`skipped blank lines among the rows; write "" for an empty cell`)
	}
	for _, cell := range b.layout.split(b.last) {
		if total.Match(cell) {
			return fmt.Errorf("line %d: %s marks a row of totals, which is no sample; remove it, or start it with #",
				end.lines[b.rows-1], excerpt(string(cell)))
		}
	}
	return nil
}
