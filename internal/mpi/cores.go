package mpi

import (
	"encoding/json"
	"os"
	"runtime"
)

// Threads is this rank's fair share of the cores that it may run on.
func (w *World) Threads() int { return w.threads }

// Advice says how the launch could use more cores, or is empty.
func (w *World) Advice() string { return w.advice }

// A seat is where a rank may run.
type seat struct {
	Host  string
	Cores []int
}

func (w *World) shareCores(l *launch) {
	host, _ := os.Hostname() // ranks with no name count as neighbours, which is the safe side
	mine := seat{host, allowedCores()}
	message, _ := json.Marshal(mine) // cannot fail
	threads := make([]float64, w.size)
	if messages := w.Gather(0, message); messages != nil {
		seats := make([]seat, w.size)
		for rank, message := range messages {
			_ = json.Unmarshal(message, &seats[rank]) // it was written just above
		}
		threads = fairShares(seats)
	}
	w.Sum(threads)
	w.threads = min(int(threads[w.rank]), runtime.GOMAXPROCS(0))
	// Open MPI binds one or two ranks to a core each, which may be two hardware threads.
	if l.spareCore && len(mine.Cores) <= 2 && w.size <= 2 {
		w.advice = "mpirun has bound each rank to one core; with --bind-to none they use all cores"
	}
}

// fairShares splits each core equally among the ranks that may run on it, and
// returns each rank's whole number of cores, or 1.
func fairShares(seats []seat) []float64 {
	type core struct {
		host   string
		number int
	}
	users := map[core]float64{}
	for _, s := range seats {
		for _, number := range s.Cores {
			users[core{s.Host, number}]++
		}
	}
	shares := make([]float64, len(seats))
	for rank, s := range seats {
		share := 1e-9 // three thirds make a whole
		for _, number := range s.Cores {
			share += 1 / users[core{s.Host, number}]
		}
		shares[rank] = float64(max(1, int(share)))
	}
	return shares
}
