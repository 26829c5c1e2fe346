package table

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

const (
	chunkSize = 1 << 18 // text that one thread parses at a time
	batchSize = 1 << 23 // text that is in memory at a time
	maxQuoted = 1 << 12 // how far a quoted cell may run on past its first line
)

// A chunk is a run of whole records. A record is a line, or several if a quoted
// cell holds line breaks.
type chunk struct {
	text  []byte
	line  int // the number of its first line
	lines int // a bound on its number of lines
}

// records yields each record with the number of its first line.
func (c chunk) records(yield func(line int, record []byte) bool) {
	quoted := bytes.IndexByte(c.text, '"') >= 0
	for text, line := c.text, c.line; len(text) > 0; line++ {
		first, end := line, lineEnd(text, 0)
		if quoted {
			end = recordEnd(text)
			line += bytes.Count(text[:end], []byte{'\n'})
		}
		if !yield(first, text[:end]) {
			return
		}
		text = text[min(end+1, len(text)):]
	}
}

func lineEnd(text []byte, from int) int {
	if n := bytes.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

// recordEnd finds the end of the first record. So that a stray quote swallows no
// rows, only a well-formed quoted cell may span lines, and a lone ditto mark not.
func recordEnd(text []byte) int {
	const separators = ",;\t|"
	end := lineEnd(text, 0)
	if isComment(text[:end]) {
		return end
	}
	for i := 0; ; {
		n := bytes.IndexByte(text[i:end], '"')
		if n < 0 {
			return end
		}
		open := i + n
		i = open + 1
		if before := bytes.TrimRight(text[:open], " "); len(before) > 0 && strings.IndexByte(separators, before[len(before)-1]) < 0 {
			continue
		}
		closing := closingQuote(text[:min(len(text), end+maxQuoted)], open)
		switch {
		case closing < 0:
			return end
		case closing > end:
			const ends = separators + "\r\n"
			if strings.IndexByte(ends, text[i]) >= 0 || closing+1 < len(text) && strings.IndexByte(ends, text[closing+1]) < 0 {
				return end
			}
			end = lineEnd(text, closing)
		}
		i = closing + 1
	}
}

// closingQuote finds the match of the quote at text[open], or returns -1.
func closingQuote(text []byte, open int) int {
	for i := open + 1; ; i += 2 {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n; i+1 == len(text) || text[i+1] != '"' {
			return i
		}
	}
}

// A batcher cuts a stream of text into chunks, whose bounds depend on the text alone.
type batcher struct {
	source io.Reader
	buffer bytes.Buffer
	line   int
	ended  bool
}

// next returns some chunks, valid until the next call, or none at the end.
func (b *batcher) next() ([]chunk, error) {
	// With this much text ahead, a chunk's last record is whole or too long.
	const ahead = chunkSize + maxLine + maxQuoted + 1
	if err := b.fill(); err != nil {
		return nil, err
	}
	var chunks []chunk
	for b.buffer.Len() > ahead || b.ended && b.buffer.Len() > 0 {
		text := b.buffer.Bytes()
		text = b.buffer.Next(chunkEnd(text[:min(len(text), ahead)]))
		breaks := bytes.Count(text, []byte{'\n'})
		if nul := bytes.IndexByte(text, 0); nul >= 0 {
			return nil, fmt.Errorf("line %d has a zero byte, so this is not a text table; save it as CSV in UTF-8, or as .npy, .npz, Parquet or .xlsx",
				b.line+bytes.Count(text[:nul], []byte{'\n'}))
		}
		c := chunk{text: text, line: b.line, lines: breaks + 1}
		if len(text) > maxLine {
			for line, record := range c.records {
				if len(record) > maxLine {
					return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", line, maxLine>>20)
				}
			}
		}
		chunks = append(chunks, c)
		b.line += breaks
	}
	return chunks, nil
}

func (b *batcher) fill() error {
	if b.ended {
		return nil
	}
	want := int64(batchSize - b.buffer.Len())
	n, err := b.buffer.ReadFrom(io.LimitReader(b.source, want))
	if err != nil {
		return err
	}
	b.ended = n < want
	// A carriage return alone ends a line. One before a line feed counts as padding.
	for text := b.buffer.Bytes(); ; {
		i := bytes.IndexByte(text, '\r')
		if i < 0 || i+1 == len(text) {
			return nil
		}
		if text[i+1] != '\n' && text[i+1] != '\r' || text[i+1] == '\r' && !bytes.HasPrefix(text[i+2:], []byte{'\n'}) {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// chunkEnd finds the first record boundary past chunkSize.
func chunkEnd(text []byte) int {
	if len(text) <= chunkSize {
		return len(text)
	}
	end := lineEnd(text, chunkSize)
	if bytes.IndexByte(text[:end], '"') >= 0 {
		for end = -1; end < chunkSize; {
			end += 1 + recordEnd(text[end+1:])
		}
	}
	return min(end+1, len(text))
}

// isComment reports whether a line is a comment, or a Markdown code fence.
// A spreadsheet's #N/A at the start of a row is not.
func isComment(line []byte) bool {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	if len(line) == 0 {
		return false
	}
	switch line[0] {
	case '#':
		if end := bytes.IndexAny(line, ",;| \t\r"); end >= 0 {
			line = line[:end]
		}
		return !isMissing(line)
	case '%', '!':
		return true
	case '/':
		return bytes.HasPrefix(line, []byte("//"))
	case '`':
		return bytes.HasPrefix(line, []byte("```"))
	}
	return false
}
