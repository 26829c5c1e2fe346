package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// A window is the text at a number: more than quick can take in.
type window = [48]byte

// scan reads the plain decimal number that starts at text[i], correctly
// rounded, and returns where it ends: at i if there is none.
func (n notation) scan(text []byte, i int) (value float64, end int) {
	text = text[i:]
	if cap(text) >= len(window{}) {
		if value, size := quick((*window)(text[:len(window{})]), n.mark); 0 < size && size <= len(text) {
			return value, i + size
		}
	}
	size := n.measure(text)
	if size == 0 {
		return 0, i
	}
	return convert(text[:size], n.mark), i + size
}

// measure returns the length of the number at the start of text, or 0.
func (n notation) measure(text []byte) int {
	signAt := func(i int) int {
		if i < len(text) && (text[i] == '-' || text[i] == '+') {
			return i + 1
		}
		return i
	}
	digitsAt := func(i int) int {
		for i < len(text) && text[i]-'0' <= 9 {
			i++
		}
		return i
	}
	first := signAt(0)
	i := digitsAt(first)
	if i < len(text) && text[i] == n.mark {
		// "1." is a number, but "1," is a cell and its separator.
		point := i
		if i = digitsAt(point + 1); i == point+1 && (n.mark == ',' || point == first) {
			return 0
		}
	}
	if i == first {
		return 0
	}
	if i < len(text) && isExponent(text[i]) {
		if from := signAt(i + 1); digitsAt(from) > from {
			return digitsAt(from)
		}
	}
	return i
}

func isExponent(c byte) bool { return c|0x21 == 'e' } // or Fortran's d, in either case

// convert hands a number that has been measured to strconv. Overflow gives NaN.
func convert(number []byte, mark byte) float64 {
	plain := append(make([]byte, 0, 32), number...)
	for i, c := range plain {
		switch c {
		case mark:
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

// quick is scan for the usual numbers, eight digits at a time. Its size is 0 for any other text.
func quick(w *window, mark byte) (value float64, size int) {
	var sign uint
	if w[0] == '-' {
		sign = 1
	}
	start, first := sign, digitsAt(w, sign)
	whole := countDigits(first)
	digits, hasMark := whole, w[sign+whole] == mark
	if hasMark { // close the gap that it leaves
		start++
		before := lowBytes[whole]
		first = first&before | digitsAt(w, start)&^before
		digits = countDigits(first)
	}
	mantissa := valueOf(first, digits)
	if digits == 8 {
		second, third := digitsAt(w, start+8), digitsAt(w, start+16)
		middle := countDigits(second)
		last := countDigits(third) & -(middle >> 3)
		digits += middle + last
		// Leading zeros do not count against the 19 digits that a uint64 holds.
		if last == 8 || mantissa >= powersOfTen[19-middle-last] || w[start+digits] == mark {
			return 0, 0
		}
		mantissa = (mantissa*powersOfTen[middle]+valueOf(second, middle))*powersOfTen[last] + valueOf(third, last)
	}
	end, exponent := (start+digits)&31, 0
	if hasMark {
		if exponent = int(whole - digits); exponent == 0 {
			return 0, 0
		}
	} else if digits == 0 {
		return 0, 0
	}
	if isExponent(w[end]) {
		direction := 1
		if end++; w[end] == '-' || w[end] == '+' {
			direction = ',' - int(w[end]) // which lies between the two
			end++
		}
		power := digitsAt(w, end)
		length := countDigits(power)
		if length == 0 || length == 8 {
			return 0, 0
		}
		exponent, end = exponent+direction*int(valueOf(power, length)), end+length
	}
	if mantissa == 0 {
		return math.Float64frombits(uint64(sign) << 63), int(end)
	}
	if exponent < leastExponent || exponent > greatestExponent {
		return 0, 0
	}
	// After Eisel and Lemire, with one product. The true one lies from low to
	// low+2, so if those round alike, so does it.
	scale, zeros := &scales[exponent-leastExponent], bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<(zeros&63), scale.fraction)
	low := int64(high >> 1)
	rounded := math.Float64bits(float64(low))
	if rounded != math.Float64bits(float64(low+2)) {
		return convert(w[:end], mark), int(end)
	}
	return math.Float64frombits(rounded + uint64(scale.twos-zeros)<<52 | uint64(sign)<<63), int(end)
}

const eachByte = 0x0101010101010101

// digitsAt returns eight bytes, in which each digit has become its value.
func digitsAt(w *window, i uint) uint64 {
	return binary.LittleEndian.Uint64(w[i:i+8]) ^ '0'*eachByte
}

// countDigits returns how many bytes come before the first that is over 9.
func countDigits(word uint64) uint {
	return uint(bits.TrailingZeros64((word+0x76*eachByte|word)&(0x80*eachByte))) >> 3
}

// valueOf returns the number that the first few digits of a word make.
func valueOf(word uint64, digits uint) uint64 {
	word *= toTop[digits]
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// By a count: the mask of so many bytes, the factor that moves them to the top of a word, and ten to that power.
var lowBytes, toTop, powersOfTen = func() (low, top [9]uint64, powers [20]uint64) {
	for i := range low {
		low[i], top[i] = 1<<(8*i)-1, 1<<(64-8*i)
	}
	for i := range powers {
		powers[i] = uint64(math.Pow10(i))
	}
	return low, top, powers
}()
