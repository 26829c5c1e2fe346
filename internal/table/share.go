package table

import (
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"slices"
)

// A Share is the rows that one of several processes reads. The zero value is all of them.
type Share struct{ Index, Of int }

// A span is the stretch of a file from from/size to to/size. Each format moves
// these bounds to where it can be cut.
type span struct{ from, to, size int64 }

var whole = span{0, 1, 1}

// of returns the span's part of n things.
func (s span) of(n int64) (from, to int64) {
	return fraction(n, s.from, s.size), fraction(n, s.to, s.size)
}

// holds reports whether the middle of the things from lo to hi, of n, lies in the span.
func (s span) holds(lo, hi, n int64) bool {
	from, to := s.of(2 * n)
	return from <= lo+hi && lo+hi < to
}

// fraction returns n·above/below, for above ≤ below.
func fraction(n, above, below int64) int64 {
	high, low := bits.Mul64(uint64(n), uint64(above))
	quotient, _ := bits.Div64(high, low, uint64(below))
	return int64(quotient)
}

// spans lays files of the given sizes end to end, and returns what falls to the
// share in each. A bound that is near the end of a file moves there.
func (s Share) spans(sizes []int64) []span {
	ends := make([]int64, len(sizes)+1)
	for i, size := range sizes {
		ends[i+1] = ends[i] + max(size, 1)
	}
	total, shares := ends[len(sizes)], int64(max(s.Of, 1))
	bound := func(share int) int64 {
		const nearness = 32 // shares then differ by a sixteenth at most
		at := fraction(total, int64(share), shares)
		i, _ := slices.BinarySearch(ends, at)
		if i > 0 && at-ends[i-1] < ends[i]-at {
			i--
		}
		if max(ends[i]-at, at-ends[i]) <= total/shares/nearness {
			return ends[i]
		}
		return at
	}
	from, to := bound(s.Index), bound(s.Index+1)
	spans := make([]span, len(sizes))
	for i := range spans {
		size := ends[i+1] - ends[i]
		spans[i] = span{min(max(from-ends[i], 0), size), min(max(to-ends[i], 0), size), size}
		if spans[i].to-spans[i].from == size {
			spans[i] = whole
		}
	}
	return spans
}

// sizesOf returns the size of each file. It refuses one that is named twice, and
// one that cannot be shared.
func sizesOf(paths []string, share Share) ([]int64, error) {
	sizes, infos := make([]int64, len(paths)), make([]fs.FileInfo, len(paths))
	alike := map[[2]int64][]int{}
	for i, path := range paths {
		info, err := stat(path)
		if err != nil {
			return nil, err
		}
		if share.Of > 1 && (path == Stdin || !info.Mode().IsRegular() && !info.IsDir()) {
			return nil, fmt.Errorf("%s is a stream, which %d ranks cannot share; save it as a file", nameOf(path), share.Of)
		}
		key := [2]int64{info.Size(), info.ModTime().UnixNano()}
		for _, earlier := range alike[key] {
			if os.SameFile(infos[earlier], info) {
				return nil, fmt.Errorf("%s and %s are the same file, whose rows would count twice; name it once", nameOf(paths[earlier]), nameOf(path))
			}
		}
		sizes[i], infos[i], alike[key] = info.Size(), info, append(alike[key], i)
	}
	return sizes, nil
}

func stat(path string) (fs.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// nameOf returns what messages call a file.
func nameOf(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}
