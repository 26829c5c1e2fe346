//go:build unix

package main

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

// read times turning a file into columns that are all in memory, as pandas does.
// It gives the sum of the last column too.
func read(path string) (reply, error) {
	var targets [][]float64
	seconds, err := fastest(func() (err error) {
		_, targets, err = readPieces(path)
		return err
	}, nil)
	return reply{"seconds": seconds, "sum": floats.Sum(slices.Concat(targets...))}, err
}

func readPieces(path string) (inputs, targets [][]float64, err error) {
	shards, err := table.OpenShards([]string{path}, table.Request{}, table.Options{Pool: parallel.NewPool(0)}, table.Share{})
	if err != nil {
		return nil, nil, err
	}
	for piece, err := range shards.Samples() {
		if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, slices.Concat(piece.Inputs...))
		targets = append(targets, slices.Concat(piece.Targets...))
	}
	_, err = shards.Finish(shards.Tally())
	return inputs, targets, err
}
