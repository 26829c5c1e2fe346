package atomicfile

import (
	"io"

	"github.com/natefinch/atomic"
)

func replace(path string, fill func(io.Writer) error) error {
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := atomic.WriteFile(path, r)
		_ = r.CloseWithError(err) // always nil
		done <- err
	}()
	// An empty write waits until the temporary file is open, or has failed.
	_, err := w.Write(nil)
	if err == nil {
		err = fill(w)
	}
	_ = w.CloseWithError(err) // always nil
	return <-done
}
