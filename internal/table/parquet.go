package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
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

func (t *Table) readParquet(contents []byte, options Options) error {
	file, err := parquet.OpenFile(bytes.NewReader(contents), int64(len(contents)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged("Parquet", err)
	}
	leaves := parquetLeaves(file)
	rows, unpacked := 0.0, 0.0
	for _, group := range file.Metadata().RowGroups {
		rows, unpacked = rows+float64(group.NumRows), unpacked+float64(group.TotalByteSize)
	}
	if err := cmp.Or(checkColumns(len(leaves)), checkUnpacked(len(contents), max(unpacked, 8*rows*float64(len(leaves))))); err != nil {
		return err
	}
	columns, errs := make([]series, len(leaves)), make([]error, len(leaves))
	options.Pool.For(len(leaves), func(c int) {
		defer blameFile("Parquet", &errs[c])
		var err error
		for _, group := range file.Metadata().RowGroups {
			err = cmp.Or(err, checkPages(contents, group.Columns[c].MetaData))
		}
		if err == nil {
			columns[c], err = leaves[c].read(int(rows), options.Decimal)
		}
		if err != nil {
			errs[c] = damaged("Parquet", fmt.Errorf("column %s: %w", excerpt(leaves[c].name), err))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return t.gather(indexFirst(columns, file), options.Pool)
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
			s := series{name: name}
			for row := range columns[0].values {
				s.values = append(s.values, start+step*float64(row))
			}
			index = append(index, s)
		}
	}
	for _, s := range columns {
		if !slices.Contains(pandas.Index, any(s.name)) {
			rest = append(rest, s)
			continue
		}
		if strings.HasPrefix(s.name, "__index_level_") {
			s.name = ""
		}
		index = append(index, s)
	}
	return append(index, rest...)
}

func (c parquetColumn) read(rows int, decimal byte) (series, error) {
	if c.MaxRepetitionLevel() > 0 {
		return opaque(c.name, "list", rows), nil
	}
	s := series{name: c.name, values: make([]float64, 0, rows)}
	add := c.adder(&s, decimal)
	if add == nil {
		return opaque(c.name, c.Type().String(), rows), nil
	}
	pages := c.Pages()
	defer pages.Close()
	buffer := make([]parquet.Value, 1024)
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s, err
		}
		if len(s.values)+int(page.NumValues()) > rows {
			return s, fmt.Errorf("it has more than the file's %s", Count(rows, "row"))
		}
		for values := page.Values(); err == nil; {
			var n int
			if n, err = values.ReadValues(buffer); n == 0 && err == nil {
				err = io.ErrNoProgress
			}
			for _, v := range buffer[:n] {
				if v.IsNull() {
					s.values = append(s.values, math.NaN())
				} else {
					add(v)
				}
			}
		}
		if parquet.Release(page); !errors.Is(err, io.EOF) {
			return s, err
		}
	}
	if len(s.values) != rows {
		return s, fmt.Errorf("it has %s, and the file has %s", Count(len(s.values), "value"), Count(rows, "row"))
	}
	return s, nil
}

// adder returns what adds one of the column's values to s, or nil if they are
// neither numbers nor text.
func (c parquetColumn) adder(s *series, decimal byte) func(parquet.Value) {
	if number := c.number(); number != nil {
		return func(v parquet.Value) { s.values = append(s.values, number(v)) }
	}
	if c.Type().Kind() == parquet.ByteArray {
		return func(v parquet.Value) { s.addText(bytes.TrimSpace(v.ByteArray()), decimal) }
	}
	return nil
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
