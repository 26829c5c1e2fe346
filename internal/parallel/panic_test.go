package parallel

import (
	"fmt"
	"strings"
	"testing"
)

func TestPanicReachesCaller(t *testing.T) {
	pool := new(Pool)
	pool.spare.Store(3)
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "no good") || pool.spare.Load() != 3 {
			t.Errorf("got %q and %d spare threads, want the body's panic and all 3", got, pool.spare.Load())
		}
	}()
	pool.For(100, func(i int) {
		if i > 0 {
			panic("no good")
		}
	})
}
