package mpi

import (
	"errors"
	"slices"
	"time"
	"unsafe"
)

// Sum implements [team.Team]. It adds up a binomial tree, in an order that
// depends on the team's size alone; MPI's own sums promise no order.
func (w *World) Sum(values []float64) {
	w.do(func() {
		w.meet(summing, len(values), 0)
		var theirs []float64
		for step := 1; step < w.size; step *= 2 {
			if w.rank&step != 0 {
				w.complete(w.post(w.send, bytesOf(values), w.rank-step)...)
				break
			}
			if w.rank+step < w.size {
				if theirs == nil {
					theirs = make([]float64, len(values))
				}
				w.complete(w.post(w.receive, bytesOf(theirs), w.rank+step)...)
				for i, value := range theirs {
					values[i] += value
				}
			}
		}
		w.complete(w.post(w.lib.broadcast, bytesOf(values), 0)...)
	})
}

// Gather implements [team.Team].
func (w *World) Gather(root int, message []byte) (messages [][]byte) {
	w.do(func() {
		w.meet(gathering, root, 0)
		lengths := make([]int, w.size)
		w.complete(w.begun(w.lib.gather(bytesOf([]int{len(message)}), bytesOf(lengths), root)))
		if w.rank != root {
			w.complete(w.post(w.send, message, root)...)
			return
		}
		var requests []*request
		messages = make([][]byte, w.size)
		messages[root] = message
		for rank, length := range lengths {
			if rank != root {
				messages[rank] = make([]byte, length)
				requests = append(requests, w.post(w.receive, messages[rank], rank)...)
			}
		}
		w.complete(requests...)
	})
	return messages
}

// Broadcast implements [team.Team].
func (w *World) Broadcast(root int, message []byte) []byte {
	w.do(func() {
		if w.rank == root {
			w.meet(broadcasting, root, len(message))
		} else {
			message = make([]byte, w.meet(broadcasting, root, 0))
		}
		w.complete(w.post(w.lib.broadcast, message, root)...)
	})
	return message
}

// A purpose is what the ranks meet for.
type purpose int

const (
	summing purpose = iota
	gathering
	broadcasting
	closing
)

// meet waits for all ranks, and returns the news that one of them brings. They must
// agree on the purpose and its argument: ranks out of step would hang, or mix up messages.
//
// All long waits are here. MPI would spin through them, on a core that a slower
// rank could use, so this one sleeps, in naps that are short beside the wait so far.
func (w *World) meet(p purpose, argument, news int) int {
	const (
		alert      = 200 * time.Microsecond
		longestNap = time.Millisecond
	)
	call := argument<<2 | int(p)
	mine, all := []int{call, ^call, news}, make([]int, 3)
	meeting := w.begun(w.lib.or(bytesOf(mine), bytesOf(all)))
	for start := time.Now(); !w.isDone(meeting); {
		if waited := time.Since(start); waited > alert {
			nap(min(waited/16, longestNap))
		} else {
			yield()
		}
	}
	if all[0] != call || all[1] != ^call {
		w.must(errors.New("the ranks are out of step: all must run the same program, with the same arguments"))
	}
	return all[2]
}

// post starts a transfer to or from a rank, in pieces that MPI can count.
func (w *World) post(transfer func([]byte, int) (*request, error), message []byte, rank int) (requests []*request) {
	for piece := range slices.Chunk(message, w.piece) {
		requests = append(requests, w.begun(transfer(piece, rank)))
	}
	return requests
}

func (w *World) send(piece []byte, to int) (*request, error) {
	return w.lib.send(piece, to, dataTag)
}

func (w *World) receive(piece []byte, from int) (*request, error) {
	return w.lib.receive(piece, from, dataTag)
}

func (w *World) begun(r *request, err error) *request {
	w.must(err)
	return r
}

// complete does not sleep, as a transfer moves only while MPI is asked about it.
func (w *World) complete(requests ...*request) {
	for _, r := range requests {
		for !w.isDone(r) {
			yield()
		}
	}
}

// isDone attends to what cannot wait for a transfer, and then tests it.
func (w *World) isDone(r *request) bool {
	select {
	case status := <-w.aborts:
		w.abort(status)
	case <-w.pulse.ticks:
		w.beat()
	default:
	}
	return w.test(r)
}

func (w *World) test(r *request) bool {
	done, err := w.lib.test(r)
	w.must(err)
	return done
}

func bytesOf[T int | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
