//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/paper"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

// epoch times an LSGD epoch, as the mean over a run with its setting up.
func epoch(name string) (reply, error) {
	wave := paper.Wave{Pieces: 16, Degree: 2}
	samples, settings := wave.Samples(), wave.POUnet(100)
	switch name {
	case "wave":
		settings = wave.POUnet(2000) // the whole run, as the cost varies with the network's kinks
	case "sheet":
		samples = extrude(samples)
	case "cross":
		samples = paper.Cross()
		settings = train.Settings{Partition: train.RBF, Parts: 16, Degree: new(4), RBFWidth: 1, Rate: 1e-3, Epochs: 100}
	default:
		return nil, fmt.Errorf("no case is named %q", name)
	}
	epochs := 0
	seconds, err := fastest(func() error {
		train.NewTrainer(parallel.NewPool(0), 0, samples, settings).Train(func(e train.Epoch) bool {
			epochs = e.Index + 1
			return true
		})
		return nil
	}, nil)
	return reply{"seconds": seconds / float64(epochs)}, err
}

// extrude adds a second, random input that the target does not depend on.
func extrude(s train.Samples) train.Samples {
	x, rng := linalg.New(s.X.Rows, 2), rand.New(rand.NewPCG(1, 0))
	copy(x.Col(0), s.X.Col(0))
	for i := range x.Rows {
		x.Set(i, 1, 2*rng.Float64()-1)
	}
	return train.Samples{X: x, Y: s.Y}
}
