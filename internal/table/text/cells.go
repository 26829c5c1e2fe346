package text

import (
	"bytes"
	"strings"

	"github.com/pounet/pounet/internal/table/numeral"
)

// A separator is the byte between cells.
type separator byte

// blanks stands for any run of spaces and tabs.
const blanks separator = ' '

func (s separator) skipPadding(record []byte, i int) int {
	for i < len(record) && (record[i] == ' ' || record[i] == '\r' || record[i] == '\t' && s != '\t') {
		i++
	}
	return i
}

// after reports whether a cell can end at record[i], and where the next one
// then starts: past len(record) if there is none.
func (s separator) after(record []byte, i int) (next int, ok bool) {
	next = s.skipPadding(record, i)
	switch {
	case next == len(record):
		return next + 1, true
	case s == blanks:
		return next, next > i
	}
	return next + 1, record[next] == byte(s)
}

// cell returns the cell that starts at record[i], less its padding and quotes,
// and where the next one starts.
func (s separator) cell(record []byte, i int) (text []byte, next int) {
	i = s.skipPadding(record, i)
	if i < len(record) && record[i] == '"' {
		if closing := closingQuote(record, i); closing >= 0 {
			if next, ok := s.after(record, closing+1); ok {
				return bytes.TrimSpace(record[i+1 : closing]), next
			}
		}
	}
	end := i
	for end < len(record) && record[end] != byte(s) && (s != blanks || record[end] != '\t') {
		end++
	}
	next, _ = s.after(record, end)
	return bytes.TrimSpace(record[i:end]), next
}

func (s separator) split(record []byte) [][]byte {
	cells := make([][]byte, 0, 1+bytes.Count(record, []byte{byte(s)}))
	for i := 0; i <= len(record); {
		var text []byte
		text, i = s.cell(record, i)
		cells = append(cells, text)
	}
	return cells
}

// SplitList cuts one CSV record, as a flag has it, into names.
func SplitList(record string) []string { return separator(',').splitNames([]byte(record)) }

// splitNames is like split, but keeps "Altitude (ft, input)" in one piece.
func (s separator) splitNames(record []byte) []string {
	var names []string
	for i := 0; i <= len(record); {
		start := s.skipPadding(record, i)
		text, next := s.cell(record, start)
		if start < len(record) && record[start] == '"' {
			text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
		} else if closing := closingBracket(record[start:], len(text)); closing >= len(text) {
			var tail []byte
			tail, next = s.cell(record, start+closing)
			text = record[start : start+closing+len(tail)]
		}
		names, i = append(names, string(text)), next
	}
	return names
}

// closingBracket finds where the brackets that are open at text[from] close,
// if that is nearby, or returns -1.
func closingBracket(text []byte, from int) int {
	const nearby = 80
	depth := 0
	for i, c := range text[:min(len(text), from+nearby)] {
		if i >= from && depth <= 0 {
			break
		}
		if strings.IndexByte("([{", c) >= 0 {
			depth++
		} else if strings.IndexByte(")]}", c) >= 0 {
			if depth--; depth == 0 && i >= from {
				return i
			}
		}
	}
	return -1
}

// A tally counts cells by kind.
type tally [numeral.Word + 1]int

func tallyOf(cells [][]byte) (t tally) {
	for _, cell := range cells {
		t[numeral.KindOf(cell)]++
	}
	return t
}
