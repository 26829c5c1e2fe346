package table

import (
	"strconv"
	"strings"
)

// Lines counts lines of a file, and remembers the first few.
type Lines struct {
	Count int
	First []int
	Typed bool // they are called rows
}

// How many of each a message shows.
const linesShown, namesShown = 5, 30

func (l *Lines) add(line int) {
	if l.Count++; len(l.First) < linesShown {
		l.First = append(l.First, line)
	}
}

func (l *Lines) extend(later Lines) {
	for _, line := range later.First {
		l.add(line)
	}
	l.Count += later.Count - len(later.First)
}

// String gives "line 3" or "lines 3, 5, 8, 13, 21, ...".
func (l Lines) String() string {
	var words []string
	for _, line := range l.First {
		words = append(words, strconv.Itoa(line))
	}
	if l.Count > len(l.First) {
		words = append(words, "...")
	}
	noun := "line"
	if l.Typed {
		noun = "row"
	}
	if l.Count != 1 {
		noun += "s"
	}
	return noun + " " + strings.Join(words, ", ")
}

// moved returns the lines as they count with so many others above them.
func (l Lines) moved(above int) Lines {
	first := l.First
	l.First = nil
	for _, line := range first {
		l.First = append(l.First, above+line)
	}
	return l
}

// Count gives "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
