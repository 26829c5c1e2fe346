package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/testtool"
)

var (
	fileBlock    = regexp.MustCompile("(?s)Save this as `([^`]+)`:\n\n```\\w+\n(.*?)```")
	consoleBlock = regexp.MustCompile("(?s)```console(\n.*?)\n```")
	numeral      = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]\d+)?`)
)

// TestTutorials runs each command after a "$ ", and compares what it prints with the lines that follow.
func TestTutorials(t *testing.T) {
	testtool.Need(t, "sh", "-c", "true")
	for _, name := range []string{"tutorial-fit.md", "tutorial-solve.md"} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			page, err := os.ReadFile(filepath.Join("../../docs", name))
			err = errors.Join(err, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")))
			for _, file := range fileBlock.FindAllSubmatch(page, -1) {
				err = errors.Join(err, os.WriteFile(filepath.Join(folder, string(file[1])), file[2], 0o666))
			}
			blocks := consoleBlock.FindAllStringSubmatch(string(page), -1)
			if err != nil || len(blocks) == 0 {
				t.Fatalf("there are no commands to run (%v)", err)
			}
			for _, block := range blocks {
				for _, step := range strings.Split(block[1], "\n$ ")[1:] {
					command, want, _ := strings.Cut(step, "\n")
					if got := strings.TrimSuffix(string(testtool.Run(t, folder, "sh", "-c", command)), "\n"); !roundsTo(got, want) {
						t.Errorf("%s prints\n%s\nwant\n%s", command, got, want)
					}
				}
			}
		})
	}
}

// roundsTo says if texts are the same, with numbers right to one in the last place that want shows.
func roundsTo(got, want string) bool {
	near := func(got, want string) bool {
		x, _ := strconv.ParseFloat(got, 64)
		y, _ := strconv.ParseFloat(want, 64)
		_, decimals, _ := strings.Cut(want, ".")
		return math.Abs(x-y) < math.Pow10(-len(decimals))
	}
	return slices.Equal(numeral.Split(got, -1), numeral.Split(want, -1)) &&
		slices.EqualFunc(numeral.FindAllString(got, -1), numeral.FindAllString(want, -1), near)
}
