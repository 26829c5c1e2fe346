// Package text reads and writes tables of text, such as CSV.
//
// Reading has two steps. The first lines settle the layout: the separator and the
// decimal mark (dialect.go), and where the header and the rows start (layout.go,
// header.go). The rows are then parsed in parallel (rows.go), with no more guessing.
package text

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table/source"
)

const utf8Mark = "\ufeff"

// A reader is an open table of text, whose layout is known.
type reader struct {
	*layout
	trailer source.Trailer
	pool    *parallel.Pool
	syntax  syntax
	stored  *io.SectionReader // nil unless the text lies on a disk as it is, and so can be cut

	sampled []chunk // read for the layout, and not yet parsed
	chunks  chunker
	end     int64 // of the bytes that are being read, if they are a span
}

// Open finds the layout of a text. Stored has the same bytes, if they can be read in any order.
func Open(r *bufio.Reader, stored *io.SectionReader, options source.Options) (source.Reader, error) {
	return open(r, stored, 0, options)
}

// OpenSheet is [Open] for a workbook's sheet, written out with tabs between its cells.
func OpenSheet(text []byte, options source.Options) (source.Reader, error) {
	return open(bufio.NewReader(bytes.NewReader(text)), nil, '\t', options)
}

func open(r *bufio.Reader, stored *io.SectionReader, known separator, options source.Options) (source.Reader, error) {
	t := &reader{pool: options.Pool, stored: stored, syntax: syntax{noComments: options.Comments == source.No}}
	t.chunks = t.chunker(r, 1)
	start, _ := r.Peek(len(utf8Mark)) // the next read repeats any error
	switch start := string(start); {
	case start == utf8Mark:
		_, _ = r.Discard(len(utf8Mark)) // it has just been seen
		if stored != nil {
			t.stored = io.NewSectionReader(stored, int64(len(utf8Mark)), stored.Size()-int64(len(utf8Mark)))
		}
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		t.chunks.input, t.stored = transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
	}
	var err error
	sample := sampleOf(func(yield func(chunk) bool) {
		const most = 64 // chunks, which only comments or blank lines can fill
		for err == nil && !t.chunks.done() && len(t.sampled) < most {
			var c chunk
			c, err = t.chunks.next(*source.ByteSpace.Get().(*[]byte)) // which goes back once it is parsed
			if t.sampled, err = append(t.sampled, c), cmp.Or(err, c.check()); err == nil && !yield(c) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if t.layout, err = layoutOf(sample, known, options); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *reader) chunker(input io.Reader, line int) chunker {
	return chunker{input: input, line: line, syntax: t.syntax}
}

func (t *reader) Header() source.Header {
	h := source.Header{Names: make([]string, t.width), Line: t.line, Indexed: t.indexed, Commented: t.commented, Title: t.title, Notes: t.notes}
	if copy(h.Names, t.names); t.shown {
		h.Notation = t.Notation
	}
	return h
}

func (t *reader) Trailer() source.Trailer {
	t.trailer.Lines = t.chunks.line - 1
	return t.trailer
}

func (t *reader) Blocks(s source.Span) iter.Seq2[*source.Block, error] {
	return func(yield func(*source.Block, error) bool) {
		if s != source.Whole {
			if err := t.narrow(s); err != nil {
				yield(nil, err)
				return
			}
		}
		b := body{trailer: &t.trailer, layout: t.layout}
		for parsed, err := range source.InRounds(t.pool, t.plan) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !b.add(parsed, yield) {
				return
			}
		}
		if t.stored != nil && s != source.Whole && t.end < t.stored.Size() { // a row follows
			b.release(yield)
		} else if err := b.finish(); err != nil {
			yield(nil, err)
		}
	}
}

// chunksInRound keep the threads busy while the last round is delivered.
const chunksInRound = 16

// plan sets up a round whose tasks each read a chunk, in turn, and then parse it.
func (t *reader) plan(r *source.Round[parsed]) {
	switch {
	case t.chunks.done():
		r.Tasks = len(t.sampled)
	case t.pool == nil:
		r.Tasks = 1
	default:
		r.Tasks = chunksInRound
	}
	var turn sync.Mutex
	r.Blocks, r.Errs = source.Resized(r.Blocks, r.Tasks)[:0], make([][]error, r.Tasks)
	r.Run = func(int) {
		space := source.ByteSpace.Get().(*[]byte)
		defer source.ByteSpace.Put(space)
		turn.Lock()
		if len(t.sampled) == 0 && t.chunks.done() {
			turn.Unlock()
			return
		}
		i := len(r.Blocks)
		r.Blocks = r.Blocks[:i+1]
		b := &r.Blocks[i]
		c, err := t.nextChunk(*space)
		turn.Unlock()

		if *space, err = c.text, cmp.Or(err, c.check()); err == nil {
			err = t.parseRows(b, c)
		}
		r.Errs[i] = []error{err}
	}
}

func (t *reader) nextChunk(space []byte) (c chunk, err error) {
	if len(t.sampled) == 0 {
		return t.chunks.next(space)
	}
	c, t.sampled[0], t.sampled = t.sampled[0], chunk{}, t.sampled[1:]
	return c, nil
}
