// Python_go is the Go side of python_overhead.py. Given a model and a file of
// little-endian float64 points, it reads lines of "QUANTITY POINTS CALLS", and
// prints for each the seconds of the fastest call.
package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"github.com/pounet/pounet"
)

func main() {
	model, err := pounet.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	x := make([]float64, len(file)/8)
	if _, err := binary.Decode(file, binary.LittleEndian, x); err != nil {
		log.Fatal(err)
	}
	inputs, outputs := len(model.Info().Inputs), len(model.Info().Outputs)
	dst := make([]float64, len(x)*outputs)
	for {
		var quantity string
		var points, calls int
		if _, err := fmt.Scan(&quantity, &points, &calls); err != nil {
			return
		}
		evaluate, size := model.Eval, points*outputs
		if quantity == "gradient" {
			evaluate, size = model.Gradient, size*inputs
		}
		best := math.Inf(1)
		for range calls {
			start := time.Now()
			evaluate(dst[:size], x[:points*inputs])
			best = min(best, time.Since(start).Seconds())
		}
		fmt.Println(best)
	}
}
