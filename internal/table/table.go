// Package table reads tables of numbers as people save them, picks columns from
// them, and writes results.
//
// Reading text has two steps. The first lines settle the layout: the separator
// and the decimal mark (dialect.go), and where the header and the rows start
// (layout.go, header.go). The rows are then parsed in parallel (rows.go), with no
// more guessing. Choosing columns (roles.go, match.go) knows only the [Table],
// and nothing of text.
//
// A workbook's sheet is written out as text, and read in the same way (workbook.go,
// sheet.go). NumPy and Parquet files have typed columns, and so need no layout
// (npy.go, npz.go, parquet.go, series.go).
//
// Every format yields blocks of rows (block.go). [ReadFile] keeps them all. [Shards]
// and [PointStream] keep a head, which settles the columns, and pass on the rest.
//
// A cell that is not a number is no error until its column is used.
package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Table is rows of numbers under named columns.
type Table struct {
	// Name is what messages call the file.
	Name    string
	Columns []Column
	// Notes tell what reading passed over or assumed, for the user to check.
	Notes []string

	blocks    []*block
	rows      int  // that have been read, which the blocks may not all hold
	partial   bool // more may follow
	firstLine int  // of the first row
	comments  Lines
	counter
	typed      bool   // the file has rows, and no lines
	headerLine int    // 0 if there is no header
	commented  bool   // the header is a comment, and so may be mere prose
	title      string // the line above the rows, if there is no header
}

// A Column describes one column of a table.
type Column struct {
	// Name is unique in its table.
	Name string

	written     string // the name in the header, which may be empty or repeated
	firstNumber int    // its line
	census
}

// A census sums up a column's cells.
type census struct {
	numbers, texts int
	hasWord        bool  // some text does not even look like a number
	firstText      fault // valid if texts > 0
}

// A fault is a cell that is not a number.
type fault struct {
	line         int
	text, advice string
}

func (c *census) add(later census) {
	if c.texts == 0 {
		c.firstText = later.firstText
	}
	c.numbers += later.numbers
	c.texts += later.texts
	c.hasWord = c.hasWord || later.hasWord
}

// numeric reports whether the column is meant to hold numbers. One number is
// enough, so that no amount of mistyping turns a column into text.
func (c census) numeric() bool { return c.numbers > 0 || c.texts > 0 && !c.hasWord }

func (c census) empty() bool { return c.numbers == 0 && c.texts == 0 }

// Content is what a column holds. Of two stretches of it, the greater counts.
type Content uint8

const (
	nothing  Content = iota
	mistyped         // text that all looks like numbers
	words
	numbers
)

func (c census) content() Content {
	switch {
	case c.numbers > 0:
		return numbers
	case c.hasWord:
		return words
	case c.texts > 0:
		return mistyped
	}
	return nothing
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

// add counts in the next rows.
func (t *Table) add(b *block) {
	for c := range t.Columns {
		col := &t.Columns[c]
		if col.add(b.census[c]); col.firstNumber == 0 && col.numbers > 0 {
			col.firstNumber = b.lines[max(0, slices.IndexFunc(b.column(c), func(v float64) bool { return !math.IsNaN(v) }))]
		}
	}
	if t.rows == 0 {
		t.firstLine, t.firstValue = b.lines[0], b.values[0]
	}
	if t.Columns[0].written == "" {
		t.follow(b, t.rows)
	}
	t.rows += len(b.lines)
}

// withComments returns some notes, and one on the comments among the rows.
func withComments(notes []string, comments Lines) []string {
	if notes = slices.Clip(notes); comments.Count > 0 {
		return append(notes, fmt.Sprintf("skipped as comment among the rows: %v", comments))
	}
	return notes
}

// Names returns the names of the given columns.
func (t *Table) Names(columns []int) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = t.Columns[c].Name
	}
	return names
}

// checkNumbers reports the first cell of the given columns that is not a number.
func (t *Table) checkNumbers(columns []int) error {
	worst := -1
	for _, c := range columns {
		if col := t.Columns[c]; col.texts > 0 && (worst < 0 || col.firstText.line < t.Columns[worst].firstText.line) {
			worst = c
		}
	}
	if worst < 0 {
		return nil
	}
	col := t.Columns[worst]
	advice := col.firstText.advice
	switch {
	case col.firstText.text == col.written:
		advice = "the header is repeated here"
	case col.texts > max(1, col.numbers):
		advice = strings.TrimPrefix(advice+"; if this column is text, leave it out with --inputs and --target", "; ")
	case t.headerLine == 0 && !t.typed && col.firstText.line == t.firstLine && advice == "":
		advice = "if this line is the header, give it no name that is a number"
	}
	if advice != "" {
		advice = "; " + advice
	}
	return t.errorf("%s, %s: %s is not a number%s", t.place(col.firstText.line), t.describe(worst), excerpt(col.firstText.text), advice)
}

func (t *Table) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", t.Name, fmt.Sprintf(format, args...))
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// place names a row as the user's file counts it.
func (t *Table) place(line int) Lines { return Lines{Count: 1, First: []int{line}, Typed: t.typed} }

func (t *Table) describe(column int) string {
	return fmt.Sprintf("column %d (%s)", column+1, t.Columns[column].Name)
}

// excerpt quotes a user's text at a length that suits a message.
func excerpt(text string) string {
	const most = 60
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		text = short + "..."
	}
	return strconv.Quote(text)
}

// excerpts quotes the first of some names.
func excerpts(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), namesShown)] {
		quoted = append(quoted, excerpt(name))
	}
	if len(names) > namesShown {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
