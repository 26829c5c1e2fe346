package table

import (
	"math"
	"strings"
)

// AppendHeader appends a CSV header. A name that a spreadsheet would run as a
// formula gets an apostrophe before it, which reading removes.
func AppendHeader(csv []byte, names []string) []byte {
	for i, name := range names {
		if i > 0 {
			csv = append(csv, ',')
		}
		if isFormula(name) {
			name = "'" + name
		}
		if name == "" || strings.ContainsAny(name, ",;|\"\t\r\n") || isComment([]byte(name)) {
			name = quote(name)
		}
		csv = append(csv, name...)
	}
	return append(csv, '\n')
}

func quote(cell string) string { return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"` }

func isFormula(name string) bool {
	name = strings.TrimLeft(name, " \t\r\n")
	return name != "" && strings.IndexByte("=+-@", name[0]) >= 0
}

// AppendRow appends a CSV row, with the fewest digits that read back exactly,
// and an empty cell for NaN.
func AppendRow(csv []byte, values []float64) []byte {
	if len(values) == 1 && math.IsNaN(values[0]) {
		return append(csv, "\"\"\n"...) // CSV readers skip a blank line
	}
	for i, value := range values {
		if i > 0 {
			csv = append(csv, ',')
		}
		if !math.IsNaN(value) {
			csv = appendNumber(csv, value)
		}
	}
	return append(csv, '\n')
}
