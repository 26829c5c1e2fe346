package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsVisitAllOnceWithinTheirThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, threads := range []int{1, 2, 5} {
		pool, visits := NewPool(threads), make([]int, 30*40)
		var running atomic.Int32
		pool.For(30, func(i int) {
			pool.Ranges(40, 7, func(lo, hi int) {
				if now := running.Add(1); int(now) > threads {
					t.Errorf("%d bodies run at once on %d threads", now, threads)
				}
				runtime.Gosched()
				for j := lo; j < hi; j++ {
					visits[40*i+j]++
				}
				running.Add(-1)
			})
		})
		if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("on %d threads, the visits range from %d to %d", threads, slices.Min(visits), slices.Max(visits))
		}
		if pool != nil && int(pool.spare.Load()) != threads-1 {
			t.Errorf("of %d threads, %d are spare afterwards", threads, pool.spare.Load())
		}
	}
}

// Each body waits for all the others, so this hangs unless they run at once.
func TestAllThreadsAreUsed(_ *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var arrived sync.WaitGroup
	arrived.Add(4)
	NewPool(0).For(4, func(int) {
		arrived.Done()
		arrived.Wait()
	})
}
