package table

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A parquetColumn is a leaf of a Parquet file's schema.
type parquetColumn struct {
	*parquet.Column
	name   string
	isHalf bool // which the library's types do not tell
}

func (f *file) openParquet(stored *io.SectionReader, options Options) error {
	if err := checkFooter(stored); err != nil {
		return damaged("Parquet", err)
	}
	opened, err := parquet.OpenFile(stored, stored.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged("Parquet", err)
	}
	leaves := parquetLeaves(opened)
	rows, unpacked := 0.0, 0.0
	starts := []int64{0} // each row group's first row, and then the number of rows
	for i, group := range opened.Metadata().RowGroups {
		if group.NumRows < 0 {
			return damaged("Parquet", fmt.Errorf("row group %d has %d rows", i+1, group.NumRows))
		}
		rows, unpacked = rows+float64(group.NumRows), unpacked+float64(group.TotalByteSize)
		starts = append(starts, starts[i]+group.NumRows)
	}
	if err := cmp.Or(checkColumns(len(leaves)), checkUnpacked(stored.Size(), max(unpacked, 8*rows*float64(len(leaves))))); err != nil {
		return err
	}
	columns := make([]series, len(leaves))
	for c, leaf := range leaves {
		columns[c] = leaf.series(&pageReader{file: opened, starts: starts, decimal: options.Decimal})
	}
	return f.gather(indexFirst(columns, opened), int(rows), func(s span) (lo, hi int64) {
		for i, end := range starts[1:] {
			if s.holds(starts[i], end, int64(rows)) {
				if lo == hi {
					lo = starts[i]
				}
				hi = end
			}
		}
		return lo, hi
	}, options.Pool)
}

func parquetLeaves(file *parquet.File) []parquetColumn {
	var leaves []parquetColumn
	elements := file.Metadata().Schema // in the order of the walk
	var walk func(*parquet.Column)
	walk = func(c *parquet.Column) {
		_, isHalf := elements[0].LogicalType.Value.(*format.Float16Type)
		if elements = elements[1:]; c.Leaf() {
			leaves = append(leaves, parquetColumn{c, strings.Join(c.Path(), "."), isHalf})
		}
		for _, child := range c.Columns() {
			walk(child)
		}
	}
	walk(file.Root())
	return leaves
}

// indexFirst puts a DataFrame's index where it stands in a CSV file. Pandas stores
// it last, where it would be taken for the target, or as a mere range.
func indexFirst(columns []series, file *parquet.File) []series {
	var pandas struct {
		Index []any `json:"index_columns"`
	}
	if text, ok := file.Lookup("pandas"); !ok || json.Unmarshal([]byte(text), &pandas) != nil {
		return columns
	}
	var index, rest []series
	for _, level := range pandas.Index {
		span, _ := level.(map[string]any)
		name, _ := span["name"].(string)
		start, _ := span["start"].(float64)
		if step, _ := span["step"].(float64); name != "" {
			index = append(index, series{[]string{name}, func(b *block, column int) error {
				for i, line := range b.lines {
					b.column(column)[i] = start + step*float64(line-1)
				}
				return nil
			}})
		}
	}
	for _, s := range columns {
		if !slices.Contains(pandas.Index, any(s.names[0])) {
			rest = append(rest, s)
			continue
		}
		if strings.HasPrefix(s.names[0], "__index_level_") {
			s.names[0] = ""
		}
		index = append(index, s)
	}
	return append(index, rest...)
}

func (c parquetColumn) series(r *pageReader) series {
	r.column, r.number = c, c.number()
	opaque := ""
	if c.MaxRepetitionLevel() > 0 {
		opaque = "list"
	} else if r.number == nil && c.Type().Kind() != parquet.ByteArray {
		opaque = c.Type().String()
	}
	return series{[]string{c.name}, func(b *block, column int) (err error) {
		if opaque != "" {
			b.setOpaque(column, opaque)
			return nil
		}
		defer blameFile("Parquet", &err)
		if err := r.read(b, column); err != nil {
			return damaged("Parquet", fmt.Errorf("column %s: %w", excerpt(c.name), err))
		}
		return nil
	}}
}

// number returns what converts the column's values, or nil if they are not numbers.
func (c parquetColumn) number() func(parquet.Value) float64 {
	unsigned := false
	if logical := c.Type().LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.DecimalType:
			return func(v parquet.Value) float64 { return unscale(v, int(logical.Scale)) }
		case *format.IntType:
			unsigned = !logical.IsSigned
		case *format.NullType:
			return func(parquet.Value) float64 { return math.NaN() }
		case *format.DateType, *format.TimeType, *format.TimestampType:
			return nil
		}
	}
	switch kind := c.Type().Kind(); {
	case c.isHalf:
		return func(v parquet.Value) float64 { return half(binary.LittleEndian.Uint16(v.ByteArray())) }
	case kind == parquet.Boolean:
		return func(v parquet.Value) float64 { return indicator(v.Boolean()) }
	case kind == parquet.Int32 && unsigned:
		return func(v parquet.Value) float64 { return float64(v.Uint32()) }
	case kind == parquet.Int32:
		return func(v parquet.Value) float64 { return float64(v.Int32()) }
	case kind == parquet.Int64 && unsigned:
		return func(v parquet.Value) float64 { return float64(v.Uint64()) }
	case kind == parquet.Int64:
		return func(v parquet.Value) float64 { return float64(v.Int64()) }
	case kind == parquet.Float:
		return func(v parquet.Value) float64 { return float64(v.Float()) }
	case kind == parquet.Double:
		return parquet.Value.Double
	}
	return nil
}

// unscale returns the float64 nearest to a decimal, which is a whole number over 10^scale.
func unscale(v parquet.Value, scale int) float64 {
	var digits []byte
	switch v.Kind() {
	case parquet.Int32:
		digits = strconv.AppendInt(nil, int64(v.Int32()), 10)
	case parquet.Int64:
		digits = strconv.AppendInt(nil, v.Int64(), 10)
	default: // big-endian two's complement
		raw := v.ByteArray()
		whole := new(big.Int).SetBytes(raw)
		if len(raw) > 0 && raw[0] >= 0x80 {
			whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		digits = whole.Append(nil, 10)
	}
	value, _ := notation{mark: '.'}.scan(fmt.Appendf(digits, "e%d", -scale), 0)
	return value
}
