package table

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pounet/pounet/internal/parallel"
)

// Limits on a text table; docs/tables.md states them.
const (
	maxColumns = 10_000
	maxLine    = 1 << 20
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options steer reading. The zero value works everything out, on one thread.
type Options struct {
	// Decimal is the decimal mark, '.' or ',', or 0 to tell it from the file.
	Decimal byte
	Pool    *parallel.Pool
}

// ReadFile reads a text table, which may be gzipped. Its errors name the file.
func ReadFile(path string, options Options) (*Table, error) {
	if path == Stdin {
		return read(os.Stdin, "standard input", options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, path, options)
}

func read(r io.Reader, name string, options Options) (*Table, error) {
	t := &Table{Name: name}
	text, err := decode(r)
	if err == nil {
		err = t.parse(&batcher{source: text, line: 1}, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // the next read repeats any error
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("the gzip file is damaged: %w", err)
		}
		r = unzipped
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

func (t *Table) parse(batches *batcher, options Options) error {
	chunks, err := batches.next()
	if err != nil {
		return err
	}
	l, err := findLayout(sampleOf(chunks), options.Decimal)
	if err != nil {
		return err
	}
	t.Columns, t.Notes = nameColumns(l.names, l.width), l.notes
	t.headerLine, t.commented, t.title = l.line, l.commented, l.title
	body := body{table: t, layout: l}
	for len(chunks) > 0 {
		parsed := make([]parsedChunk, len(chunks))
		options.Pool.For(len(chunks), func(i int) { parsed[i] = l.parseRows(chunks[i]) })
		for _, p := range parsed {
			if err := body.add(p); err != nil {
				return err
			}
		}
		if chunks, err = batches.next(); err != nil {
			return err
		}
	}
	return body.finish()
}
