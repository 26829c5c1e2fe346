// Reading_go is the Go side of reading.py. It prints the seconds that it takes to
// turn a file into the columns of a fit, all in memory, and the sum of the last.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

func main() {
	threads := flag.Int("threads", 1, "the most threads to use")
	keep := flag.Bool("keep", true, "keep a copy of each piece, as pandas does")
	flag.Parse()
	start := time.Now()
	_, sum, err := read(flag.Args(), *threads, *keep)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds(), sum)
}

func read(paths []string, threads int, keep bool) (pieces [][]float64, sum float64, err error) {
	shards, err := table.OpenShards(paths, table.Request{}, table.Options{Pool: parallel.NewPool(threads)}, table.Share{})
	if err != nil {
		return nil, 0, err
	}
	for piece, err := range shards.Samples() {
		if err != nil {
			return nil, 0, err
		}
		if sum += floats.Sum(piece.Targets[0]); keep {
			pieces = append(pieces, slices.Concat(slices.Concat(piece.Inputs, piece.Targets)...))
		}
	}
	_, err = shards.Finish(shards.Tally())
	return pieces, sum, err
}
