// Reading_go is the Go side of reading.py. It prints the seconds that it takes to
// turn a file into the columns of a fit, and the sum of the last column.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/table"
)

func main() {
	threads := flag.Int("threads", 1, "the most threads to use")
	flag.Parse()
	start := time.Now()
	samples, err := read(flag.Arg(0), *threads)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds(), floats.Sum(samples.Targets[0]))
}

func read(path string, threads int) (table.Samples, error) {
	t, err := table.ReadFile(path, table.Options{Pool: parallel.NewPool(threads)})
	if err != nil {
		return table.Samples{}, err
	}
	roles, err := t.Assign(table.Request{})
	if err != nil {
		return table.Samples{}, err
	}
	samples, _, err := t.Samples(roles)
	return samples, err
}
