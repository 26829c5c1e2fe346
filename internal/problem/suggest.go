package problem

import (
	"fmt"
	"slices"
	"strings"
)

// suggest returns the end of a message that offers the nearest of the names, or
// nothing if none is near.
func suggest(word string, names []string) string {
	const longest = 40
	wanted := []rune(strings.ToLower(word))
	best, least := "", (len(wanted)+1)/3+1
	for _, name := range slices.Sorted(slices.Values(names)) {
		if len(wanted) > longest || len(name) > longest || name == word {
			continue
		}
		if edits := editDistance(wanted, []rune(strings.ToLower(name))); edits < least {
			best, least = name, edits
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// offer is suggest, but lists the names if none is near.
func offer(word string, names []string) string {
	if near := suggest(word, names); near != "" || len(names) == 0 {
		return near
	}
	return "; the choices are " + strings.Join(names[:min(len(names), 20)], ", ")
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for i := range len(a) + 1 {
		older, old, row = old, row, older
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = old[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(old[j], row[j-1], old[j-1], older[j-2])
			default:
				row[j] = 1 + min(old[j], row[j-1], old[j-1])
			}
		}
	}
	return row[len(b)]
}
