package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// A spool stores streams, so that they can be read in any order: the first few
// megabytes in memory, and the rest in a temporary file.
type spool struct {
	inMemory int64
	disk     *os.File
	onDisk   int64
}

func (s *spool) add(r io.Reader) (*io.SectionReader, error) {
	const mostInMemory = 1 << 22
	var start bytes.Buffer
	size, err := start.ReadFrom(io.LimitReader(r, mostInMemory-s.inMemory))
	if err != nil {
		return nil, err
	}
	if s.inMemory+size < mostInMemory {
		s.inMemory += size
		return sectionOf(start.Bytes()), nil
	}
	if err := s.openDisk(); err != nil {
		return nil, err
	}
	size, err = io.Copy(s.disk, io.MultiReader(&start, r))
	s.onDisk += size
	return io.NewSectionReader(s.disk, s.onDisk-size, size), err
}

func (s *spool) openDisk() (err error) {
	if s.disk != nil {
		return nil
	}
	if s.disk, err = os.CreateTemp("", "pounet-"); err != nil {
		return fmt.Errorf("no temporary file can be made; set TMPDIR to a folder with room: %w", err)
	}
	os.Remove(s.disk.Name()) // where an open file can be, so that no crash leaves it behind
	return nil
}

func (s *spool) close() {
	if s.disk != nil && s.disk.Close() == nil {
		os.Remove(s.disk.Name())
	}
}

func sectionOf(contents []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents)))
}
