//go:build unix

package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func wantFile(t *testing.T, path, want string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(got) != want || len(entries) != files {
		t.Errorf("got %q among %d files, want %q among %d", got, len(entries), want, files)
	}
}

func TestFailureKeepsOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, text("old")))
	failure := errors.New("failure")
	err := Write(path, func(w io.Writer) error {
		must(t, text(strings.Repeat("new", 1<<16))(w))
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v, want fill's error", err)
	}
	wantFile(t, path, "old", 1)
}

func TestPermissions(t *testing.T) {
	mode := func(path string) fs.FileMode {
		info, err := os.Stat(path)
		must(t, err)
		return info.Mode()
	}
	plain, path := filepath.Join(t.TempDir(), "plain"), filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(plain, nil, 0o666))
	must(t, Write(path, text("a")))
	if mode(path) != mode(plain) {
		t.Errorf("a new file has mode %v, want %v", mode(path), mode(plain))
	}
	must(t, os.Chmod(path, 0o640))
	must(t, Write(path, text("b")))
	if mode(path) != 0o640 {
		t.Errorf("a replaced file has mode %v, want it kept", mode(path))
	}
}

func TestFollowsLinks(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	must(t, os.Symlink("target", link))
	for _, contents := range []string{"dangling", "existing"} {
		must(t, Write(link, text(contents)))
		wantFile(t, filepath.Join(dir, "target"), contents, 2)
	}
}

func TestDeviceIsNotReplaced(t *testing.T) {
	must(t, Check(os.DevNull))
	must(t, Write(os.DevNull, text("a")))
	info, err := os.Stat(os.DevNull)
	must(t, err)
	if info.Mode().IsRegular() {
		t.Error("the null device became a file")
	}
}

func TestStandardOutputIsAppendedTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	must(t, Write(path, text("first ")))
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	saved := os.Stdout
	os.Stdout = log
	err = Write(path, text("second"))
	os.Stdout = saved
	must(t, errors.Join(err, log.Close()))
	wantFile(t, path, "first second", 1)
}

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	must(t, Write(path, text("old")))
	must(t, Check(path))
	must(t, Check(filepath.Join(dir, "new")))
	for _, bad := range []string{"", dir, dir + "/missing/", dir + "/missing/out", path + "/out"} {
		if err := Check(bad); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+bad+": ") {
			t.Errorf("Check(%q) = %v, want an error that names it", bad, err)
		}
	}
	wantFile(t, path, "old", 1)
}
