package train

import (
	"math"
	"sync/atomic"
)

// laneBytes is the least memory that is worth a lane of its own.
const laneBytes = 32 << 20

// A Room is a bound on a fit's working memory. It is divided into a few lanes,
// each for one large piece of work at a time. They do not depend on the thread
// count, so neither does the size that a piece of work takes. A nil Room is boundless.
type Room struct {
	numbers, lanes int
	spare          atomic.Int64
}

// NewRoom returns a room of so many bytes.
func NewRoom(bytes int64) *Room {
	r := &Room{numbers: int(bytes / 8), lanes: max(1, int(math.Sqrt(float64(2*bytes/laneBytes))))}
	r.spare.Store(int64(r.lanes - 1))
	return r
}

// Lane returns how many float64 values one piece of work may hold.
func (r *Room) Lane() int {
	if r == nil {
		return math.MaxInt
	}
	return r.numbers / r.lanes
}

func (r *Room) takeLane() bool {
	if r.spare.Add(-1) < 0 {
		r.spare.Add(1)
		return false
	}
	return true
}

// InLanes is [parallel.Pool.For] for bodies that each take a lane of the room.
// The caller lends its own, so it must hold little meanwhile.
func (r Run) InLanes(n int, body func(i int)) {
	if r.Room == nil {
		r.Pool.For(n, body)
		return
	}
	lanes := 1
	for lanes < n && r.Room.takeLane() {
		lanes++
	}
	var next, ended atomic.Int64
	r.Pool.For(lanes, func(int) {
		for i := next.Add(1); i <= int64(n); i = next.Add(1) {
			body(int(i - 1))
		}
		if ended.Add(1) < int64(lanes) {
			r.Room.spare.Add(1)
		}
	})
}
