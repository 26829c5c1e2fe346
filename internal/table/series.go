package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pounet/pounet/internal/parallel"
)

// A series is one column of a format that stores columns with their types.
type series struct {
	name   string
	values []float64
	census // of its text; gather counts the numbers
}

// opaque returns a column of something other than numbers or text, such as dates.
func opaque(name, kind string, rows int) series {
	s := series{name: name, values: slices.Repeat([]float64{math.NaN()}, rows)}
	s.census = census{texts: rows, hasWord: true, firstText: fault{line: 1, text: "<" + kind + ">"}}
	return s
}

// addText adds a cell of text, which counts as it would in a CSV file.
func (s *series) addText(text []byte, decimal byte) {
	n := notation{mark: '.'}
	if decimal != 0 {
		n = notation{mark: decimal, grouped: true}
	}
	s.values = append(s.values, n.parseUnusual(text, &s.census, len(s.values)+1))
}

// gather makes a table of columns of equal length.
func (t *Table) gather(columns []series, pool *parallel.Pool) error {
	width := len(columns)
	if err := checkColumns(width); err != nil {
		return err
	}
	names, named := make([]string, width), false
	for c, s := range columns {
		names[c] = s.name
		named = named || s.name != "" && s.name != strconv.Itoa(c) // pandas numbers unnamed columns
	}
	if t.typed = true; named {
		t.headerLine = 1
	} else {
		names = nil
	}
	t.Columns = nameColumns(names, width)

	rows, size := len(columns[0].values), max(1, chunkSize/8/width)
	t.blocks = make([]block, (rows+size-1)/size)
	numbers := make([]int, len(t.blocks)*width)
	pool.Ranges(rows, size, func(lo, hi int) {
		t.blocks[lo/size] = transpose(columns, lo, hi, numbers[lo/size*width:])
	})
	for c, s := range columns {
		t.Columns[c].census, t.Columns[c].numbers = s.census, 0
	}
	for i, count := range numbers {
		t.Columns[i%width].numbers += count
	}
	return nil
}

// transpose returns some rows of the columns, and counts the finite numbers in each.
func transpose(columns []series, lo, hi int, numbers []int) block {
	b := block{values: make([]float64, (hi-lo)*len(columns)), lines: make([]int, hi-lo)}
	for i := range b.lines {
		b.lines[i] = lo + i + 1
	}
	for c, s := range columns {
		finite := 0
		for i, value := range s.values[lo:hi] {
			if math.Abs(value) <= math.MaxFloat64 {
				finite++
			} else {
				value = math.NaN()
			}
			b.values[i*len(columns)+c] = value
		}
		numbers[c] = finite
	}
	return b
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
