package table

import (
	"bytes"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// A notation is a way to write numbers.
type notation struct {
	mark    byte // the decimal mark
	grouped bool // the other of '.' and ',' may stand between thousands
}

func (n notation) otherMark() byte { return '.' + ',' - n.mark }

// scan reads the plain decimal number that starts at text[i], correctly
// rounded, and returns where it ends: at i if there is none.
func (n notation) scan(text []byte, i int) (value float64, end int) {
	start, sign := i, 1.0
	if i < len(text) && (text[i] == '-' || text[i] == '+') {
		sign = float64(',' - int(text[i])) // ',' lies between '+' and '-'
		i++
	}
	first := i
	mantissa, i := scanDigits(0, text, i)
	digits, exponent := i-first, 0
	if i < len(text) && text[i] == n.mark {
		point := i + 1
		mantissa, i = scanDigits(mantissa, text, point)
		digits, exponent = digits+i-point, point-i
		if i == point && n.mark == ',' { // "1." is a number, but "1," is a cell and its separator
			return 0, start
		}
	}
	if digits == 0 {
		return 0, start
	}
	exact := true
	if i+1 < len(text) && (text[i]|0x20 == 'e' || text[i]|0x20 == 'd') {
		from := i + 1
		if text[from] == '-' || text[from] == '+' {
			from++
		}
		if power, to := scanDigits(0, text, from); to > from {
			if exact = to-from < 5; text[from-1] == '-' {
				power = -power
			}
			exponent, i = exponent+int(power), to
		}
	}
	// Leading zeros do not count against the 19 digits that a uint64 holds.
	for j := first; digits > 19 && (text[j] == '0' || text[j] == n.mark); j++ {
		if text[j] == '0' {
			digits--
		}
	}
	if exact && digits <= 19 {
		if value, ok := scale(mantissa, exponent); ok {
			return sign * value, i
		}
	}
	return n.convert(text[start:i]), i
}

func scanDigits(value uint64, text []byte, i int) (uint64, int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		value = 10*value + uint64(text[i]-'0')
	}
	return value, i
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// scale returns mantissa·10^exponent if it can do so with a single rounding.
func scale(mantissa uint64, exponent int) (float64, bool) {
	const exactPower = 22 // the largest power of ten that is a float64
	switch {
	case mantissa == 0:
		return 0, true
	case mantissa < 1<<53 && 0 <= exponent && exponent <= exactPower:
		return float64(mantissa) * math.Pow10(exponent), true
	case mantissa < 1<<53 && -exactPower <= exponent && exponent < 0:
		return float64(mantissa) / math.Pow10(-exponent), true
	case exponent > 0 || -exponent >= len(powersOfFive):
		return 0, false
	}
	// Divide by 5^k in integers, to 62 bits or more. Setting the last bit for a
	// remainder makes the conversion round as the exact quotient would.
	divisor := powersOfFive[-exponent]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	twos := exponent + down - up - 62
	return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023+twos)<<52), true
}

// convert hands a number that scan has checked to strconv. Overflow gives NaN.
func (n notation) convert(number []byte) float64 {
	plain := append(make([]byte, 0, 32), number...)
	for i, c := range plain {
		switch c {
		case n.mark:
			plain[i] = '.'
		case 'd', 'D':
			plain[i] = 'e'
		}
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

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
