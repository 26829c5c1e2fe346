package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// appendNumber is strconv.AppendFloat(text, x, 'g', -1, 64), made quicker for the
// usual numbers, as that would be most of the cost of predict.
func appendNumber(text []byte, x float64) []byte {
	digits, exponent, ok := shortest(x)
	if !ok {
		return strconv.AppendFloat(text, x, 'g', -1, 64)
	}
	start := len(text)
	text = slices.Grow(text, len(window{}))[:start+len(window{})]
	text[start] = '-'
	start += int(math.Float64bits(x) >> 63)
	out := text[start:]

	first, high, low := '0'+byte(digits/1e16), spread(digits/1e8%1e8), spread(digits%1e8)
	size := 17 - bits.LeadingZeros64(low)/8 // less the zeros at the end
	if low == 0 {
		size -= bits.LeadingZeros64(high) / 8
	}
	put := func(at int) {
		out[at] = first
		binary.LittleEndian.PutUint64(out[at+1:], high|'0'*eachByte)
		binary.LittleEndian.PutUint64(out[at+9:], low|'0'*eachByte)
	}
	if -4 <= exponent && exponent < 0 {
		copy(out, "0.000000")
		put(1 - exponent)
		return text[:start+1-exponent+size]
	}
	plain, whole := 0 <= exponent && exponent < 6, 1
	if plain {
		whole += exponent
	}
	put(1)
	for i := range whole {
		out[i] = out[i+1]
	}
	end := start + whole
	if out[whole] = '.'; size > whole {
		end = start + size + 1
	}
	if plain {
		return text[:end]
	}
	sign := byte('+')
	if exponent < 0 {
		sign, exponent = '-', -exponent
	}
	if text = append(text[:end], 'e', sign); exponent >= 100 {
		text = append(text, '0'+byte(exponent/100))
	}
	return append(text, '0'+byte(exponent/10%10), '0'+byte(exponent%10))
}

// shortest returns the 17 digits, with the most zeros at their end, that read back
// as |x|, and the power of ten of the first. It gives up on a close call.
func shortest(x float64) (digits uint64, exponent int, ok bool) {
	mantissa, twos := math.Float64bits(x)&(1<<52-1), int(math.Float64bits(x)>>52&0x7ff)-1075
	tens := -(twos * 78913 >> 18) // 78913/2^18 is log10(2), closely enough
	if mantissa == 0 || tens < leastExponent || tens > greatestExponent || twos == 0x7ff-1075 {
		return 0, 0, false // a power of two has a nearer neighbour below than above
	}
	// Times 10^tens, floats near x are from 1 to 10 apart. So the nearest whole
	// number reads back as x, and at most one multiple of ten does.
	scale := &scales[tens-leastExponent]
	shift := uint(twos+scale.twos-1) & 7
	mantissa = (mantissa | 1<<52) << shift
	whole, fraction := bits.Mul64(mantissa, scale.fraction)
	more, _ := bits.Mul64(mantissa, scale.rest)
	fraction, carry := bits.Add64(fraction, more, 0)
	whole += carry

	const one, doubt = 1 << 60, 1 << 20 // in fixed point
	reach, units := scale.fraction>>((5-shift)&7), whole%10
	down := units*one + fraction>>4
	up := 10*one - down
	nearest := min(down, up)
	if nearest-reach+doubt < 2*doubt || fraction>>4-one/2+doubt < 2*doubt {
		return 0, 0, false
	}
	digits, rounded := whole+fraction>>63, whole-units
	if up < down {
		rounded += 10
	}
	if nearest < reach {
		digits = rounded
	}
	if exponent = 16 - tens; digits < 1e16 {
		digits, exponent = 10*digits, exponent-1
	}
	return digits, exponent, true
}

// spread returns the eight digits of a number, one in each byte, with the first in the lowest.
func spread(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x7f_0000007f // each over 100
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0xf_000f_000f_000f // each over 10
	return high | (twos-10*high)<<8
}
