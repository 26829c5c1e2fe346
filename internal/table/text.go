package table

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pounet/pounet/internal/parallel"
)

const utf8Mark = "\ufeff"

// A text is an open table of text, whose layout is known.
type text struct {
	*layout
	table  *Table
	pool   *parallel.Pool
	stored *io.SectionReader // nil unless the text lies on a disk as it is, and so can be cut

	sampled []chunk // read for the layout, and not yet parsed
	chunks  chunker
	// The bytes of the file that are being read. If they are not its first, their
	// lines count from 1 unless countFromStart is set.
	from, to       int64
	countFromStart bool
}

func (f *file) openText(r *bufio.Reader, stored *io.SectionReader, options Options) error {
	t := &text{table: &f.Table, pool: options.Pool, stored: stored, chunks: chunker{source: r, line: 1}}
	switch {
	case startsWith(r, utf8Mark):
		_, _ = r.Discard(len(utf8Mark)) // it has just been seen
		if stored != nil {
			t.stored = io.NewSectionReader(stored, int64(len(utf8Mark)), stored.Size()-int64(len(utf8Mark)))
		}
	case startsWith(r, "\xff\xfe") || startsWith(r, "\xfe\xff"):
		t.chunks.source, t.stored = transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
	}
	var err error
	sample := sampleOf(func(yield func(chunk) bool) {
		const most = 64 // chunks, which only comments or blank lines can fill
		for err == nil && !t.chunks.done() && len(t.sampled) < most {
			var c chunk
			c, err = t.chunks.next(nil)
			if t.sampled, err = append(t.sampled, c), cmp.Or(err, c.check()); err == nil && !yield(c) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	if t.layout, err = findLayout(sample, options); err != nil {
		return err
	}
	f.Columns, f.Notes = nameColumns(t.names, t.width), append(f.Notes, t.notes...)
	f.headerLine, f.commented, f.title = t.line, t.commented, t.title
	f.text, f.rowsOf = t, t.rows
	return nil
}

func (t *text) rows(s span) iter.Seq2[*block, error] {
	return func(yield func(*block, error) bool) {
		if s != whole {
			if err := t.narrow(s); err != nil {
				yield(nil, err)
				return
			}
		}
		b := body{table: t.table, layout: t.layout}
		for parsed, err := range inRounds(t.pool, t.plan) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !b.add(parsed, yield) {
				return
			}
		}
		if t.stored != nil && s != whole && t.to < t.stored.Size() { // a row follows
			b.release(yield)
		} else if err := b.finish(); err != nil {
			yield(nil, err)
		}
	}
}

// A file's bytes are needed only while they are parsed, so each thread's stay in its cache.
var byteSpace = sync.Pool{New: func() any { return new([]byte) }}

// plan sets up a round whose tasks each read a chunk, in turn, and then parse it.
func (t *text) plan(r *round) {
	if r.tasks = 16; t.pool == nil {
		r.tasks = 1
	}
	if len(t.sampled) == 0 && t.chunks.done() {
		r.tasks = 0
	}
	var turn sync.Mutex
	r.blocks = resized(r.blocks, r.tasks)[:0]
	r.run = func(int) {
		space := byteSpace.Get().(*[]byte)
		defer byteSpace.Put(space)
		turn.Lock()
		if len(t.sampled) == 0 && t.chunks.done() {
			turn.Unlock()
			return
		}
		r.blocks = r.blocks[:len(r.blocks)+1]
		b := &r.blocks[len(r.blocks)-1]
		c, err := t.nextChunk(*space)
		turn.Unlock()

		if *space, err = c.text, cmp.Or(err, c.check()); err == nil {
			err = t.parseRows(b, c)
		}
		b.errs = append(b.errs[:0], err)
	}
}

func (t *text) nextChunk(space []byte) (c chunk, err error) {
	if len(t.sampled) == 0 {
		return t.chunks.next(space)
	}
	c, t.sampled[0], t.sampled = t.sampled[0], chunk{}, t.sampled[1:]
	return c, nil
}

// narrow sets the text to read only the records of a span.
func (t *text) narrow(s span) (err error) {
	if t.stored == nil {
		if !s.holds(0, 1, 1) {
			t.sampled, t.chunks = nil, chunker{ended: true, line: 1}
		}
		return nil
	}
	from, to := s.of(t.stored.Size())
	if t.to, err = t.cut(to); err != nil {
		return err
	}
	line := 1
	if s.from > 0 {
		if t.from, err = t.cut(from); err != nil {
			return err
		}
		if t.firstLine = 0; t.countFromStart {
			line, err = lineAfter(io.NewSectionReader(t.stored, 0, t.from))
		}
	}
	t.sampled, t.chunks = nil, chunker{source: io.NewSectionReader(t.stored, t.from, t.to-t.from), line: line}
	return err
}

// cut finds the first place past an offset, and past the header, where a row
// surely starts: one with a digit, so that no padding or row of totals before it
// is the table's end. The text from there on settles it, so all ranks agree.
func (t *text) cut(offset int64) (int64, error) {
	const step = 1 << 13
	window := make([]byte, step+lookahead)
	for offset = max(offset, t.rowsOffset()); offset < t.stored.Size(); offset += step {
		n, err := t.stored.ReadAt(window, offset)
		if err != nil && offset+int64(n) < t.stored.Size() {
			return 0, err
		}
		text := window[:n]
		mendLineEnds(text, n < len(window))
		for end := lineEnd(text, 0); end < min(n, step); end = lineEnd(text, end+1) {
			row := text[end+1 : min(lineEnd(text, end+1), end+maxQuoted)]
			if bytes.ContainsAny(row, "0123456789") && !isComment(row) && surelyEndsRecord(text[end:]) {
				return offset + int64(end) + 1, nil
			}
		}
	}
	return t.stored.Size(), nil
}

// rowsOffset returns where the line of the first row starts.
func (t *text) rowsOffset() (offset int64) {
	line := 1
	for _, c := range t.sampled {
		for text := range bytes.Lines(c.text) {
			if line >= t.firstLine {
				return offset
			}
			line, offset = line+1, offset+int64(len(text))
		}
	}
	return offset
}

// lineAfter returns the number of the line that follows some text.
func lineAfter(r io.Reader) (line int, err error) {
	chunks := chunker{source: r, line: 1}
	for c := (chunk{}); err == nil && !chunks.done(); {
		c, err = chunks.next(c.text)
	}
	return chunks.line, err
}
