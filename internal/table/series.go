package table

import (
	"fmt"
	"iter"
	"math"
	"strconv"

	"github.com/pounet/pounet/internal/parallel"
	"gonum.org/v1/gonum/floats"
)

// A series is some adjacent columns of a format that stores them with their types.
type series struct {
	names []string
	// read fills the block's columns from the given one on, and counts their text.
	// Each call is for the rows that follow the last's.
	read func(b *block, column int) error
}

// rowsAt returns the rows of the file, from 0, that a typed block is for.
func (b *block) rowsAt() (lo, hi int) { return b.lines[0] - 1, b.lines[len(b.lines)-1] }

// setOpaque fills a column with something other than numbers or text, such as dates.
func (b *block) setOpaque(column int, kind string) {
	setMissing(b.column(column))
	b.census[column] = census{texts: len(b.lines), hasWord: true, firstText: fault{line: b.lines[0], text: "<" + kind + ">"}}
}

// setText sets a cell from text, which counts as it would in a CSV file.
func (b *block) setText(column, row int, text []byte, decimal byte) {
	n := notation{mark: '.'}
	if decimal != 0 {
		n = notation{mark: decimal, grouped: true}
	}
	b.values[column*b.stride+row] = n.parseUnusual(text, &b.census[column], b.lines[row])
}

// countFinite counts a column's finite numbers, and makes NaN of the others.
func (b *block) countFinite(column int) {
	values := b.column(column)
	b.census[column].numbers = len(values)
	if math.Abs(floats.Sum(values)) <= math.MaxFloat64 {
		return
	}
	for i, value := range values {
		if !(math.Abs(value) <= math.MaxFloat64) {
			values[i] = math.NaN()
			b.census[column].numbers--
		}
	}
}

// gather makes a table of series with so many rows. Cut gives those of a span.
func (f *file) gather(all []series, rows int, cut func(span) (lo, hi int64), pool *parallel.Pool) error {
	var names []string
	starts, named := make([]int, len(all)), false
	for i, s := range all {
		starts[i], names = len(names), append(names, s.names...)
	}
	width := len(names)
	if err := checkColumns(width); err != nil {
		return err
	}
	for c, name := range names {
		named = named || name != "" && name != strconv.Itoa(c) // pandas numbers unnamed columns
	}
	if f.typed, f.length = true, rows; named {
		f.headerLine = 1
	} else {
		names = nil
	}
	f.Columns = nameColumns(names, width)
	f.rowsOf = func(s span) iter.Seq2[*block, error] {
		next, end := cut(s)
		return inRounds(pool, func(r *round) {
			const cellsInBlock = 125_000 // no power of two, or the columns would collide in the cache
			r.blocks = resized(r.blocks, 1)
			b := &r.blocks[0]
			b.reset(width, int(min(end-next, int64(cellsInBlock/width))))
			if r.tasks = len(all); next == end {
				r.tasks = 0
			}
			b.lines, b.errs = b.lines[:b.stride], make([]error, len(all))
			for i := range b.lines {
				b.lines[i] = int(next) + i + 1
			}
			next += int64(b.stride)
			r.run = func(i int) {
				b.errs[i] = all[i].read(b, starts[i])
				for c := range all[i].names {
					b.countFinite(starts[i] + c)
				}
			}
		})
	}
	return nil
}

func checkColumns(width int) error {
	if width == 0 || width > maxColumns {
		return fmt.Errorf("there are %d columns, and a table has from 1 to %d; each sample must be a row", width, maxColumns)
	}
	return nil
}

// half converts an IEEE 754 number of 16 bits. What is not finite becomes NaN.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 0x1f:
		return math.NaN()
	}
	return sign * math.Ldexp(0x400+fraction, exponent-25)
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
