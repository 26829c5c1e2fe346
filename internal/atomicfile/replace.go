package atomicfile

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// replace fills a draft beside path, and renames it. A process that is killed
// leaves its draft, so each write first clears away those of earlier ones.
func replace(path string, fill func(io.Writer) error) (err error) {
	sweep(path)
	draft, err := newDraft(path)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil { // which matters more than any from tidying up
			_ = draft.Close()
			_ = os.Remove(draft.Name())
		}
	}()
	if err := fill(draft); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	return publish(draft, path)
}

// draftPrefix starts the names of path's drafts, and leaves room for the rest.
func draftPrefix(path string) string {
	name := filepath.Base(path)
	return "." + strings.ToValidUTF8(name[:min(len(name), 100)], "") + ".pounet-draft-"
}

// newDraft makes an empty file with path's permissions, and claims it against sweeps.
func newDraft(path string) (*os.File, error) {
	mode := os.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		mode = old.Mode().Perm()
	}
	folder, _ := filepath.Split(path)
	for {
		draft, err := os.OpenFile(folder+draftPrefix(path)+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return nil, err
		}
		if old != nil {
			_ = draft.Chmod(mode) // undoes the umask, on file systems that have permissions
		}
		if claim(draft) {
			return draft, nil
		}
		_ = draft.Close() // a sweep came between its making and its claim
	}
}

// sweep removes the drafts of path that nobody is writing, as far as it can.
func sweep(path string) {
	folder, prefix := filepath.Dir(path), draftPrefix(path)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Type().IsRegular() {
			removeUnclaimed(filepath.Join(folder, entry.Name()))
		}
	}
}
