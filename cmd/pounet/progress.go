package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pounet/pounet"
)

// A progress shows how training goes.
type progress interface {
	update(pounet.Progress)
	// clear makes way for other output.
	clear()
}

func newProgress(w io.Writer) progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &progressBar{w: w}
	}
	return &progressLines{log: newReport(w), start: time.Now()}
}

func errorSoFar(p pounet.Progress) string {
	if math.IsNaN(p.Error) {
		return ""
	}
	return fmt.Sprintf(", error %.2e", p.Error)
}

// progressLines suits a log: its lines come ever more rarely, down to one a minute.
type progressLines struct {
	log   *report
	start time.Time
	due   time.Duration
}

func (l *progressLines) update(p pounet.Progress) {
	elapsed := time.Since(l.start)
	if elapsed < l.due {
		return
	}
	l.due = elapsed + min(max(elapsed, 2*time.Second), time.Minute)
	steps := ""
	if p.Total > 0 {
		steps = fmt.Sprintf(" %d/%d", p.Done, p.Total)
	}
	l.log.line("progress", "%.0f s: %s%s%s", elapsed.Seconds(), p.Phase, steps, errorSoFar(p))
}

func (*progressLines) clear() {}

// A progressBar suits a terminal. A failure to draw it is no reason to stop training.
type progressBar struct {
	w     io.Writer
	bar   *progressbar.ProgressBar
	shown pounet.Progress
	drawn time.Time
}

func (b *progressBar) update(p pounet.Progress) {
	if time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	if b.bar == nil || p.Phase != b.shown.Phase || p.Total != b.shown.Total || p.Done < b.shown.Done {
		b.clear()
		total := p.Total
		if total == 0 {
			total = -1 // a spinner
		}
		b.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(b.w), progressbar.OptionSetWidth(20),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
	}
	b.bar.Describe(p.Phase + errorSoFar(p))
	_ = b.bar.Set(p.Done)
	b.shown, b.drawn = p, time.Now()
}

func (b *progressBar) clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
