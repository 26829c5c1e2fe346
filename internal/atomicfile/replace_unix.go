//go:build !windows

package atomicfile

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replace(path string, fill func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }() // a leftover is not worth hiding the first error for
	if err := fill(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
