package table

import (
	"bytes"
	"regexp"
	"unicode/utf8"
)

// A notation is a way to write numbers.
type notation struct {
	mark    byte // the decimal mark
	grouped bool // the other of '.' and ',' may stand between thousands
}

func (n notation) otherMark() byte { return '.' + ',' - n.mark }

// parse reads a whole cell, which may also have a typographic minus, or
// separators between its thousands.
func (n notation) parse(cell []byte) (float64, bool) {
	if value, end := n.scan(cell, 0); end == len(cell) {
		return value, end > 0
	}
	plain := make([]byte, 0, 32)
	digits, groups, whole := 0, 0, true // digits since the last separator; still before the mark
	for len(cell) > 0 {
		r, size := utf8.DecodeRune(cell)
		cell = cell[size:]
		switch {
		case '0' <= r && r <= '9':
			digits++
		case r == '\u00a0' || r == '\u202f' || r == '\u2009' || r == '\'' || n.grouped && r == rune(n.otherMark()):
			if !whole || digits == 0 || digits > 3 || groups > 0 && digits < 3 || groups == 0 && plain[len(plain)-digits] == '0' {
				return 0, false
			}
			digits, groups = 0, groups+1
			continue
		case r == '\u2212':
			r = '-'
		case r == rune(n.mark) || r == 'e' || r == 'E':
			if whole && groups > 0 && digits != 3 {
				return 0, false
			}
			whole = false
		case r != '-' && r != '+':
			return 0, false
		}
		plain = append(plain, byte(r))
	}
	value, end := n.scan(plain, 0)
	return value, end == len(plain) && (!whole || groups == 0 || digits == 3)
}

// isMissing reports whether a cell is one of the ways to say that there is no
// finite value.
func isMissing(cell []byte) bool {
	var lower [12]byte
	if len(cell) > len(lower) {
		return false
	}
	for i, c := range cell {
		if lower[i] = c; 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(bytes.TrimLeft(lower[:len(cell)], "+-")) {
	case "", "–", "—", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "nan(ind)", "null", "none", "missing", `\n`,
		"inf", "infinity", "∞", "1.#inf", "1.#ind", "1.#qnan",
		"#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

var (
	startsLikeNumber = regexp.MustCompile(`^[-+−–(<>~=≈"'\p{Sc} ]*[.,]?\p{Nd}`)
	dateOrTime       = regexp.MustCompile(`(?i)^(\d+:\d|\d+[-/]\d+[-/]\d|\d{4}-\d\d|\d\d?\.\d\d?\.\d\d|\d{4}\.\d\d\.\d|\d+T\d|` +
		`\d\d?\.?[- /]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))`)
)

// isGarbled reports whether text that is no number was meant as one, as are
// "1.O", "12 kg" and "(3.5)".
func isGarbled(text []byte) bool { return startsLikeNumber.Match(text) && !dateOrTime.Match(text) }

// advice says how to mend text that is no number, if there is a likely way.
func (n notation) advice(text []byte) string {
	if _, ok := (notation{mark: n.mark, grouped: true}).parse(text); ok {
		return "if it has a thousands separator, give --decimal " + markName(n.mark) + "; if not, use one decimal mark throughout"
	}
	if _, ok := (notation{mark: n.otherMark(), grouped: true}).parse(text); ok {
		return "the decimal mark was taken to be a " + markName(n.mark) + ", which --decimal can change"
	}
	if isGarbled(text) {
		return "write it plainly, as in -1234.5, with no unit"
	}
	return ""
}

func markName(mark byte) string {
	if mark == ',' {
		return "comma"
	}
	return "point"
}
