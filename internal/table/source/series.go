package source

import (
	"iter"
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table/numeral"
)

// A Series is some adjacent columns of a format that stores them with their types.
type Series struct {
	Names []string
	// Read fills the block's columns from the given one on, and counts their text.
	// Each call is for the rows that follow those of the last call.
	Read func(b *Block, column int) error
}

// RowsAt returns the rows of the file, from 0, that a typed block is for.
func (b *Block) RowsAt() (lo, hi int) { return b.Lines[0] - 1, b.Lines[len(b.Lines)-1] }

// SetOpaque fills a column with something other than numbers or text, such as dates.
func (b *Block) SetOpaque(column int, kind string) {
	SetMissing(b.Column(column))
	b.Census[column] = Census{Texts: len(b.Lines), HasWord: true, FirstText: Fault{Line: b.Lines[0], Text: "<" + kind + ">"}}
}

// SetText sets a cell from text, which counts as it would in a CSV file.
func (b *Block) SetText(column, row int, text []byte, decimal byte) {
	n := numeral.Notation{Mark: '.'}
	if decimal != 0 {
		n = numeral.Notation{Mark: decimal, Grouped: true}
	}
	b.Values[column*b.Stride+row] = b.Census[column].Read(n, text, b.Lines[row])
}

// countFinite counts a column's finite numbers, and makes NaN of the others.
func (b *Block) countFinite(column int) {
	values := b.Column(column)
	b.Census[column].Numbers = len(values)
	if math.Abs(floats.Sum(values)) <= math.MaxFloat64 {
		return
	}
	for i, value := range values {
		if !(math.Abs(value) <= math.MaxFloat64) {
			b.Census[column].Numbers--
			if _, isWord := Word(value); !isWord {
				values[i] = math.NaN()
			}
		}
	}
}

// A Typed is a [Reader] of series, which stand side by side.
type Typed struct {
	Series []Series
	Rows   int
	// Cut returns the rows of a span. If it is nil, the file can be cut at any row.
	Cut func(Span) (lo, hi int64)
	// Indexed and Notes are the header's.
	Indexed bool
	Notes   []string
	Pool    *parallel.Pool
}

// Header lists the series' names, unless they only number the columns, as pandas does with unnamed ones.
func (t *Typed) Header() Header {
	h := Header{Typed: true, Rows: t.Rows, Indexed: t.Indexed, Notes: t.Notes}
	for _, s := range t.Series {
		h.Names = append(h.Names, s.Names...)
	}
	number := 0
	for _, name := range h.Names {
		if name == strconv.Itoa(number) {
			number++
		} else if name != "" {
			h.Line = 1
			return h
		}
	}
	clear(h.Names)
	return h
}

// cellsInBlock is no power of two, or the columns would collide in the cache.
const cellsInBlock = 125_000

// Blocks reads the series of each block in parallel.
func (t *Typed) Blocks(s Span) iter.Seq2[*Block, error] {
	starts, width := make([]int, len(t.Series)), 0
	for i, series := range t.Series {
		starts[i], width = width, width+len(series.Names)
	}
	next, end := s.Of(int64(t.Rows))
	if t.Cut != nil {
		next, end = t.Cut(s)
	}
	return InRounds(t.Pool, func(r *Round[Block]) {
		r.Blocks, r.Errs = Resized(r.Blocks, 1), [][]error{make([]error, len(t.Series))}
		if r.Tasks = len(t.Series); next == end {
			r.Tasks = 0
		}
		b := &r.Blocks[0]
		b.Reset(width, int(min(end-next, int64(cellsInBlock/width))))
		b.Number(int(next) + 1)
		next += int64(b.Stride)
		r.Run = func(i int) {
			r.Errs[0][i] = t.Series[i].Read(b, starts[i])
			for c := range t.Series[i].Names {
				b.countFinite(starts[i] + c)
			}
		}
	})
}

// Trailer is empty, as there are no lines.
func (*Typed) Trailer() Trailer { return Trailer{} }

// Half converts an IEEE 754 number of 16 bits. What is not finite becomes NaN.
func Half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 0x1f:
		return math.NaN()
	}
	return sign * math.Ldexp(0x400+fraction, exponent-25)
}

// Indicator is the number that a Boolean stands for.
func Indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
