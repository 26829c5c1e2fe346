package model

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/pounet/pounet/internal/kernel"
)

// A packed document is a zlib stream of
//
//	outline, line feed, plane 0, plane 1, ... plane 7
//
// The outline is the JSON, with {"#":N} in place of each long list of numbers. Plane k has
// byte k of all those numbers, as in HDF5's shuffle filter. Rounding a number to fewer bits makes
// its last bytes zero, and runs of zeros cost next to nothing.
const (
	listOpening  = `{"#":`
	doubleBytes  = 8
	longestCount = len("2147483648}")
	// Shorter lists are mostly corners and frames. Those repeat, which compresses better as text.
	shortestPacked = 5
)

// pack returns the packed form of compact JSON.
func pack(document []byte) []byte {
	var numbers []float64
	outline := rewrite(document, func(text []byte) ([]byte, int) {
		list, length := fractionalList(text)
		if length == 0 {
			return nil, 0
		}
		numbers = append(numbers, list...)
		return fmt.Appendf(nil, "%s%d}", listOpening, len(list)), length
	})
	var packed bytes.Buffer // which cannot fail
	w := zlib.NewWriter(&packed)
	_, _ = w.Write(append(outline, '\n'))
	plane := make([]byte, len(numbers))
	for k := range doubleBytes {
		for i, v := range numbers {
			plane[i] = byte(math.Float64bits(v) >> (8 * (doubleBytes - 1 - k)))
		}
		_ = w.Flush() // so that each plane gets a code of its own
		_, _ = w.Write(plane)
	}
	_ = w.Close()
	return packed.Bytes()
}

// fractionalList reads the list that starts text, if it is long, holds only numbers, and not all are whole.
func fractionalList(text []byte) (list []float64, length int) {
	if text[0] != '[' {
		return nil, 0
	}
	end, count, fractional := 1, 1, false
	for ; end < len(text) && text[end] != ']'; end++ {
		switch text[end] {
		case '[', '{', '"':
			return nil, 0
		case ',':
			count++
		case '.', 'e':
			fractional = true
		}
	}
	if end == len(text) || count < shortestPacked || !fractional {
		return nil, 0
	}
	list = make([]float64, 0, count)
	for word := range bytes.SplitSeq(text[1:end], []byte(",")) {
		v, err := strconv.ParseFloat(string(word), 64)
		if err != nil {
			return nil, 0
		}
		list = append(list, v)
	}
	return list, end + 1
}

// unpack is the inverse of pack, except for the polynomials that go to bulk.
func unpack(packed []byte, bulk *lifted) ([]byte, error) {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(r, largestFile))
	if err != nil {
		return nil, err
	}
	outline, planes, _ := bytes.Cut(content, []byte("\n"))
	numbers, finite := unshuffle(planes)
	if !finite {
		return nil, errors.New("a number is not finite")
	}
	document := rewrite(outline, func(text []byte) ([]byte, int) {
		if text[0] == '"' {
			return bulk.lift(text, &numbers)
		}
		list, length := numbers.take(text) // the decoder refuses one that is malformed
		if length == 0 {
			return nil, 0
		}
		spelled, separator := make([]byte, 0, 20*len(list)), byte('[')
		for _, v := range list {
			spelled, separator = strconv.AppendFloat(append(spelled, separator), v, 'g', -1, 64), ','
		}
		return append(spelled, ']'), length
	})
	if len(numbers) > 0 || len(planes)%doubleBytes != 0 {
		return nil, errors.New("its lists do not suit its numbers")
	}
	return document, nil
}

// doubles are the numbers of a packed document that no list has taken yet.
type doubles []float64

func unshuffle(planes []byte) (numbers doubles, finite bool) {
	numbers = make(doubles, len(planes)/doubleBytes)
	for i := range numbers {
		var bits uint64
		for k := range doubleBytes {
			bits = bits<<8 | uint64(planes[k*len(numbers)+i])
		}
		numbers[i] = math.Float64frombits(bits)
	}
	return numbers, kernel.AllFinite(numbers)
}

// take returns the list for which the start of text stands, and the length of that start, or else 0.
func (d *doubles) take(text []byte) (list []float64, length int) {
	rest, isList := bytes.CutPrefix(text, []byte(listOpening))
	if !isList {
		return nil, 0
	}
	digits, _, closed := bytes.Cut(rest[:min(len(rest), longestCount)], []byte("}"))
	count, err := strconv.Atoi(string(digits))
	if err != nil || !closed || count < 1 || count > len(*d) {
		return nil, 0
	}
	list, *d = (*d)[:count:count], (*d)[count:]
	return list, len(listOpening) + len(digits) + 1
}

// rewrite copies JSON, and calls replace at the start of each list, object and string. That gets the text
// from there on, and returns a replacement for so many of its bytes, which may be none.
func rewrite(text []byte, replace func(text []byte) (replacement []byte, length int)) []byte {
	var copied []byte
	done := 0
	for at, quoted := 0, false; at < len(text); at++ {
		c := text[at]
		if !quoted && (c == '[' || c == '{' || c == '"') {
			if replacement, length := replace(text[at:]); length > 0 {
				copied = append(append(copied, text[done:at]...), replacement...)
				done, at = at+length, at+length-1
				continue
			}
		}
		switch c {
		case '"':
			quoted = !quoted
		case '\\':
			at++
		}
	}
	return append(copied, text[done:]...)
}
