package mpi

import (
	"fmt"
	"time"
)

// A pulse finds out that a rank has died, where the launcher lets the rest wait
// for ever, as srun --mpi=pmi2 does. The ranks form a ring, and the thread that
// talks to MPI sends a beat to the next one, however busy the others are.
type pulse struct {
	ticker  *time.Ticker
	ticks   <-chan time.Time // nil while there is no pulse
	sent    *request
	awaited *request
	heard   []byte
	// missed counts ticks and not time, so a job may be suspended as a whole.
	missed int
}

const (
	beatEvery  = time.Second
	mostMissed = 60
)

// What a beat says.
const (
	alive byte = iota
	leaving
)

func (w *World) startPulse() {
	ticker := time.NewTicker(beatEvery)
	w.pulse = pulse{ticker: ticker, ticks: ticker.C, heard: make([]byte, 1)}
	w.listen()
	w.say(alive)
}

func (w *World) previous() int { return (w.rank + w.size - 1) % w.size }

func (w *World) listen() {
	w.pulse.awaited = w.begun(w.lib.receive(w.pulse.heard, w.previous(), beatTag))
}

func (w *World) say(word byte) {
	w.pulse.sent = w.begun(w.lib.send([]byte{word}, (w.rank+1)%w.size, beatTag))
}

func (w *World) beat() {
	p := &w.pulse
	if w.test(p.sent) {
		w.say(alive)
	}
	if p.missed++; p.missed > mostMissed {
		w.must(fmt.Errorf("rank %d has given no sign of life for %v; it may have been killed, or run out of memory", w.previous(), mostMissed*beatEvery))
	}
	for p.awaited != nil && w.test(p.awaited) {
		if p.missed, p.awaited = 0, nil; p.heard[0] == alive {
			w.listen()
		}
	}
}

// stopPulse leaves no beat on its way, as MPI requires at the end.
func (w *World) stopPulse() {
	p := &w.pulse
	p.ticker.Stop()
	last := p.sent
	w.say(leaving)
	for p.awaited != nil {
		w.complete(p.awaited)
		if p.awaited = nil; p.heard[0] == alive {
			w.listen()
		}
	}
	w.complete(last, p.sent)
}
