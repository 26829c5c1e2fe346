package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runPaper(args ...string) (string, error) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append([]string{"paper"}, args...))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	err := root.Execute()
	return out.String(), err
}

func TestPaperWritesOnlyTheFigureAskedFor(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "figures")
	out, err := runPaper("3", "--quick", "-o", folder)
	if err != nil || !strings.Contains(out, "quadratic") {
		t.Fatalf("printed %q, with error %v", out, err)
	}
	files, err := os.ReadDir(folder)
	if err != nil || len(files) != 2 || files[0].Name() != "figure3.csv" || files[1].Name() != "figure3.png" {
		t.Errorf("wrote %v, with error %v", files, err)
	}
}

func TestPaperRefusesWrongArguments(t *testing.T) {
	for want, args := range map[string][]string{
		`unknown figure "6"`: {"6", "-o", t.TempDir()},
		"name a folder":      {"1"},
	} {
		if _, err := runPaper(args...); err == nil || !strings.Contains(err.Error(), want) || exitStatus(err) != wrongInput {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}
