//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// large is more than Write buffers.
var large = strings.Repeat("new", 1<<16)

func TestKilledWritesDoNotPileUp(t *testing.T) {
	const variable = "ATOMICFILE_DIE_WRITING"
	if path := os.Getenv(variable); path != "" {
		must(t, Write(path, func(w io.Writer) error {
			must(t, text(large)(w))
			must(t, syscall.Kill(os.Getpid(), syscall.SIGKILL))
			select {}
		}))
	}
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, text("old")))
	for range 3 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+path)
		if err := cmd.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("the writer ended with %v, want it killed", err)
		}
		wantFile(t, path, "old", 2)
	}
	must(t, Write(path, text("new")))
	wantFile(t, path, "new", 1)
}

// A limit on the size of files stands in for the end of the disk.
func TestFullDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, text("old")))
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	for _, contents := range []string{large, large[:2000]} { // fails in fill, and in the flush after it
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1000, Max: limit.Max}))
		err := Write(path, text(contents))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		if !errors.Is(err, syscall.EFBIG) || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") {
			t.Errorf("got %v, want an error that names the file and the cause", err)
		}
		wantFile(t, path, "old", 1)
	}
}

func TestWritersSpareEachOthersDrafts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, func(w io.Writer) error {
		must(t, Write(path, text("inner")))
		return text("outer")(w)
	}))
	wantFile(t, path, "outer", 1)

	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 20 {
				if err := Write(path, text(large)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantFile(t, path, large, 1)
}

func TestSweepSparesOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("é", 125)) // nearly the longest name
	for _, name := range []string{"." + filepath.Base(path) + "1", draftPrefix("other") + "A"} {
		must(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), nil, 0o666))
	}
	must(t, Write(path, text("new")))
	wantFile(t, path, "new", 3)
}
