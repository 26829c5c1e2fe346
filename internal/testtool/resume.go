package testtool

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/pounet/pounet/internal/checkpoint"
)

// A Resumable is some work that keeps its steps in a book, and calls tick as it goes on.
type Resumable func(ctx context.Context, book *checkpoint.Book, tick func()) (result any)

// RequireResumable cancels the work at about so many of its ticks, and resumes it
// from its file. The result must have the JSON of an unbroken run with no book,
// and the last resumption must have less than half of the ticks left.
func RequireResumable(t *testing.T, breaks int, work Resumable) {
	t.Helper()
	want, ticks := work.until(t, nil, math.MaxInt)
	for last := ticks; last > 0; last -= 1 + ticks/breaks {
		path := filepath.Join(t.TempDir(), "checkpoint")
		work.until(t, open(t, path), last)
		got, left := work.until(t, open(t, path), math.MaxInt)
		if !bytes.Equal(got, want) {
			t.Errorf("cancelled at tick %d of %d, it resumes to another result", last, ticks)
		}
		if last == ticks && 2*left > ticks {
			t.Errorf("cancelled at the last of %d ticks, it takes %d again", ticks, left)
		}
	}
}

func open(t *testing.T, path string) *checkpoint.Book {
	t.Helper()
	book := checkpoint.New(checkpoint.Settings{Path: path, Every: time.Hour, Origin: func() checkpoint.Origin { return checkpoint.Origin{} }, Fail: func(err error) { t.Error(err) }})
	if err := book.Resume(); err != nil {
		t.Fatal(err)
	}
	return book
}

func (work Resumable) until(t *testing.T, book *checkpoint.Book, last int) (result []byte, ticks int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := json.Marshal(work(ctx, book, func() {
		if ticks++; ticks == last {
			cancel()
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	book.Save()
	return result, ticks
}
