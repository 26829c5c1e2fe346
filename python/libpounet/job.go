//go:build cgo

package main

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/pounet/pounet"
)

// A training is a fit or a solve that is ready to run.
type training func(context.Context, func(pounet.Progress)) (*pounet.Model, error)

// A job is a training in the background. Python polls it, and so shows progress
// and handles signals on its own thread, with no callbacks.
type job struct {
	cancel   context.CancelFunc
	progress atomic.Pointer[progress]
	ended    chan struct{}
	model    *pounet.Model
	err      error
}

// progress is [pounet.Progress] with no NaN, which JSON lacks.
type progress struct {
	Phase string   `json:"phase"`
	Done  int      `json:"done"`
	Total int      `json:"total"`
	Error *float64 `json:"error"`
}

func start(train training) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(j.ended)
		j.model, j.err = guard(func() (*pounet.Model, error) { return train(ctx, j.report) })
	}()
	return j
}

func (j *job) report(p pounet.Progress) {
	latest := &progress{Phase: p.Phase, Done: p.Done, Total: p.Total}
	if p.Error <= math.MaxFloat64 {
		latest.Error = &p.Error
	}
	j.progress.Store(latest)
}

// wait returns the job's outcome, or neither a model nor an error if it does not end in time.
func (j *job) wait(patience time.Duration) (*pounet.Model, error) {
	select {
	case <-j.ended:
		return j.model, j.err
	case <-time.After(patience):
		return nil, nil
	}
}
