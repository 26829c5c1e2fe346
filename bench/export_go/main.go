// Command export_go times single-point calls of a model for bench/export.py. It
// reads raw float64 points from standard input, and prints the nanoseconds of a
// value and of a gradient.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"time"

	"github.com/pounet/pounet"
)

const passes = 15

func main() {
	model, err := pounet.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	raw, err := io.ReadAll(os.Stdin)
	points := make([]float64, len(raw)/8)
	if err == nil {
		_, err = binary.Decode(raw, binary.NativeEndian, points)
	}
	if err != nil {
		log.Fatal(err)
	}
	inputs, outputs := len(model.Info().Inputs), len(model.Info().Outputs)
	fastest := func(call func(dst, x []float64), dst []float64) float64 {
		least := math.Inf(1)
		for range passes {
			start := time.Now()
			for x := range slices.Chunk(points, inputs) {
				call(dst, x)
			}
			least = min(least, float64(time.Since(start)))
		}
		return least / float64(len(points)/inputs)
	}
	fmt.Println(fastest(model.Eval, make([]float64, outputs)), fastest(model.Gradient, make([]float64, outputs*inputs)))
}
