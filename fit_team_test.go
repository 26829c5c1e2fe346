package pounet_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/team"
)

// A member is one of a team of goroutines. Each pair has a channel.
type member struct {
	rank  int
	links [][]chan []byte // from, to
	sent  *atomic.Int64
}

func (m member) Rank() int { return m.rank }
func (m member) Size() int { return len(m.links) }

func (m member) Gather(root int, message []byte) (messages [][]byte) {
	if m.links[m.rank][root] <- message; m.rank != root {
		m.sent.Add(int64(len(message)))
		return nil
	}
	for _, from := range m.links {
		messages = append(messages, <-from[root])
	}
	return messages
}

func (m member) Broadcast(root int, message []byte) []byte {
	if m.rank == root {
		m.sent.Add(int64(len(message)))
		for _, to := range m.links[root] {
			to <- message
		}
	}
	return <-m.links[root][m.rank]
}

func (m member) Sum(values []float64) {
	all := team.Share(m, values)
	clear(values)
	for _, other := range all {
		floats.Add(values, other)
	}
}

// fitInTeam fits one share on each rank. It returns rank 0's model, and the bytes that were sent.
func fitInTeam(t *testing.T, shares []pounet.Data, options pounet.Options) (model *pounet.Model, sent int64, errs []error) {
	t.Helper()
	links, models, errs := make([][]chan []byte, len(shares)), make([]*pounet.Model, len(shares)), make([]error, len(shares))
	for from := range links {
		for range links {
			links[from] = append(links[from], make(chan []byte, 1))
		}
	}
	var (
		ranks sync.WaitGroup
		total atomic.Int64
	)
	for rank, share := range shares {
		options.Team = member{rank, links, &total}
		own := options
		ranks.Go(func() { models[rank], errs[rank] = pounet.Fit(t.Context(), share, own) })
	}
	ranks.Wait()
	return models[0], total.Load(), errs
}

func TestATeamGivesTheModelOfOneProcess(t *testing.T) {
	data, x := threeOutputs(), scattered(9, 2000, 2, franke).points()
	for _, c := range []struct {
		rows   int
		memory int64
	}{{16000, tiny}, {300, 0}} {
		options := pounet.Options{Memory: c.memory, Tolerance: 1e-10}
		alone := mustFit(t, rowsOf(data, 0, c.rows), options)
		shares := []pounet.Data{rowsOf(data, c.rows/5, c.rows), rowsOf(data, 0, 0), rowsOf(data, 0, c.rows/5)}
		together, _, errs := fitInTeam(t, shares, options)
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
		want, got := make([]float64, 6000), make([]float64, 6000)
		alone.Eval(want, x)
		together.Eval(got, x)
		for i := range want {
			if limit := alone.Info().Accuracy[i%3].RMSError; math.Abs(got[i]-want[i]) > max(limit, 1e-14) || together.Info().Rows != c.rows {
				t.Fatalf("%d rows, output %d: %g and %g differ by more than %g", together.Info().Rows, i%3, got[i], want[i], limit)
			}
		}
	}
}

func TestTrafficDoesNotGrowWithTheRows(t *testing.T) {
	var sent []int64
	for _, rows := range []int{20000, 200000} {
		data := scattered(1, rows, 2, franke).data()
		_, bytes, errs := fitInTeam(t, []pounet.Data{rowsOf(data, 0, rows/2), rowsOf(data, rows/2, rows)}, pounet.Options{Memory: tiny, Tolerance: 1e-4})
		if sent = append(sent, bytes); errors.Join(errs...) != nil {
			t.Fatal(errs)
		}
	}
	if sent[1] > 3*sent[0]/2 {
		t.Errorf("ten times the rows took %d bytes, against %d", sent[1], sent[0])
	}
}

func TestATeamFailsTogether(t *testing.T) {
	good := scattered(1, 50, 2, franke).data()
	ragged, renamed := good, good
	ragged.Weights, renamed.Outputs = []float64{1}, []pounet.Column{{Name: "other", Values: good.Outputs[0].Values}}
	if _, _, errs := fitInTeam(t, []pounet.Data{good, ragged}, pounet.Options{}); !errors.Is(errs[0], pounet.ErrElsewhere) || !errors.Is(errs[1], pounet.ErrInput) {
		t.Errorf("got %v", errs)
	}
	_, _, errs := fitInTeam(t, []pounet.Data{good, renamed}, pounet.Options{})
	if slices.ContainsFunc(errs, func(err error) bool { return err == nil || !strings.Contains(err.Error(), "rank 1 have other columns") }) {
		t.Errorf("got %v", errs)
	}
}
