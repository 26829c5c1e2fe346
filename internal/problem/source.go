package problem

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pounet/pounet/internal/expr"
)

// A File is the text of a problem file, and where each thing stands in it.
type File struct {
	name string
	text []byte
	// spans holds values and keys by their path, as in equations[0] or define.nu.
	spans map[located]expr.Span
}

type located struct{ path, text string }

// A site is a part of one string of a problem, for an error to point at.
type site struct {
	file *File
	located
	expr.Span
}

// site returns the whole of the string at a path. The file may be nil.
func (f *File) site(path, text string) site {
	return site{f, located{path, text}, expr.Span{End: len(text)}}
}

func item(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

func (s site) at(span expr.Span) site {
	s.Span = span
	return s
}

// A position is a site as the user sees it.
type position struct {
	label      string // file:line, or else the path
	line       []byte
	start, end int
}

// position finds the site in the file, unless its string has been changed since.
func (s site) position() position {
	if s.file != nil {
		if raw, found := s.file.spans[s.located]; found {
			quoted := s.file.text[raw.Start:raw.End]
			return s.file.position(raw.Start+rawOffset(quoted, s.text, s.Start), raw.Start+rawOffset(quoted, s.text, s.End))
		}
	}
	return position{s.path, []byte(s.text), s.Start, s.End}
}

func (f *File) position(start, end int) position {
	first := bytes.LastIndexByte(f.text[:start], '\n') + 1
	line, _, _ := bytes.Cut(f.text[first:], []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	label := fmt.Sprintf("%s:%d", f.name, 1+bytes.Count(f.text[:start], []byte("\n")))
	return position{label, line, min(start-first, len(line)), min(max(start, end)-first, len(line))}
}

// rawOffset takes an offset in a string's value to one in its TOML spelling.
func rawOffset(raw []byte, value string, offset int) int {
	if len(raw) == 0 || raw[0] != '"' && raw[0] != '\'' { // a number or a bare key
		if offset == len(value) {
			return len(raw)
		}
		return min(offset, len(raw))
	}
	rest := raw[1:]
	if len(raw) >= 6 && raw[1] == raw[0] {
		rest = bytes.TrimPrefix(bytes.TrimPrefix(raw[3:], []byte("\r")), []byte("\n"))
	}
	for i := 0; len(rest) > 1; {
		escape := raw[0] == '"' && rest[0] == '\\'
		switch {
		case escape && unicode.IsSpace(rune(rest[1])):
			rest = bytes.TrimLeft(rest[1:], " \t\r\n")
		case i >= offset:
			return len(raw) - len(rest)
		case escape:
			_, size := utf8.DecodeRuneInString(value[i:])
			i, rest = i+size, rest[min(len(rest), 2+map[byte]int{'x': 2, 'u': 4, 'U': 8}[rest[1]]):]
		default:
			i, rest = i+1, rest[1:]
		}
	}
	return len(raw) - len(rest)
}

// errorf returns an error that shows the line, with carets under the site.
func (s site) errorf(format string, args ...any) error {
	return s.position().wrap(fmt.Errorf(format, args...))
}

func (p position) wrap(err error) error {
	const context = 60 // characters shown on each side
	before, marked, after := printable(p.line[:p.start]), printable(p.line[p.start:p.end]), printable(p.line[p.start:])
	if len(before) > context {
		before = append([]rune("..."), before[len(before)-context:]...)
	}
	if len(after) > 2*context {
		after = append(after[:2*context], []rune("...")...)
	}
	return fmt.Errorf("%s: %w\n    %s%s\n    %s%s", p.label, err, string(before), string(after),
		strings.Repeat(" ", len(before)), strings.Repeat("^", max(1, min(len(marked), len(after)))))
}

func printable(text []byte) []rune {
	runes := bytes.Runes(text)
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = ' '
		}
	}
	return runes
}

// source names the site's string in a message of one line.
func (s site) source() string {
	const longest = 100
	text := []rune(strings.Join(strings.Fields(s.text), " "))
	if len(text) > longest {
		text = append(text[:longest], []rune("...")...)
	}
	return s.position().label + ": " + strconv.Quote(string(text))
}

// A refusal unwinds the compiler from the first error to its entry point.
type refusal struct{ error }

func (s site) fail(format string, args ...any) { panic(refusal{s.errorf(format, args...)}) }

// catch is deferred by an entry point, and turns a refusal into its error.
func catch(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case refusal:
		*err = thrown.error
	default:
		panic(thrown)
	}
}
