package table

import (
	"fmt"
	"math"
	"regexp"
)

// A body passes on the parsed blocks of a text, in order. It holds back rows of
// bare separators, which spreadsheets leave under a table, until another follows.
type body struct {
	table  *Table
	layout *layout
	bare   [][2]int // the first and last line of each run of such rows
	// The last row that is not one.
	last     []byte
	lastLine int
}

func (b *body) add(parsed *block, yield func(*block, error) bool) bool {
	b.table.comments.extend(parsed.comments)
	bare := parsed.lines[parsed.filled:]
	if parsed.filled > 0 {
		parsed.lines = parsed.lines[:parsed.filled]
		b.last, b.lastLine = append(b.last[:0], parsed.last...), parsed.lines[parsed.filled-1]
		if !b.release(yield) || !yield(parsed, nil) {
			return false
		}
	}
	for _, line := range bare {
		if n := len(b.bare); n > 0 && b.bare[n-1][1] == line-1 {
			b.bare[n-1][1] = line
		} else {
			b.bare = append(b.bare, [2]int{line, line})
		}
	}
	return true
}

// release passes on the rows that were held back.
func (b *body) release(yield func(*block, error) bool) bool {
	var empty block
	for _, run := range b.bare {
		for line := run[0]; line <= run[1]; {
			empty.reset(b.layout.width, min(run[1]+1-line, chunkSize/b.layout.width))
			for ; len(empty.lines) < empty.stride; line++ {
				empty.lines = append(empty.lines, line)
			}
			if setMissing(empty.values); !yield(&empty, nil) {
				return false
			}
		}
	}
	b.bare = b.bare[:0]
	return true
}

func setMissing(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}

var total = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

// finish refuses a row of totals at the table's end.
func (b *body) finish() error {
	t := b.table
	if t.Rows() == 0 {
		return nil
	}
	if span := b.lastLine - t.firstLine + 1; len(t.Columns) == 1 && span > t.Rows()+t.comments.Count {
		t.notef(`skipped blank lines among the rows; write "" for an empty cell`)
	}
	for _, cell := range b.layout.split(b.last) {
		if total.Match(cell) {
			return fmt.Errorf("line %d: %s marks a row of totals, which is no sample; remove it, or start it with #",
				b.lastLine, excerpt(string(cell)))
		}
	}
	return nil
}
