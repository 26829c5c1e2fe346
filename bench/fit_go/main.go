// Command fit_go times the automatic fit for bench/fit.py. It reads samples and
// points from a folder, as raw float64, and writes its predictions there. It
// prints the seconds of the fit and of the prediction, and the model's size.
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pounet/pounet"
)

func main() {
	var options pounet.Options
	inputs := flag.Int("inputs", 1, "number of inputs")
	repeats := flag.Int("repeats", 3, "runs, of which the fastest counts")
	flag.Float64Var(&options.Tolerance, "tol", 0, "tolerance")
	flag.Parse()
	if err := run(flag.Arg(0), *inputs, *repeats, options); err != nil {
		log.Fatal(err)
	}
}

func run(folder string, inputs, repeats int, options pounet.Options) error {
	x, errX := read(filepath.Join(folder, "x")) // by columns
	y, errY := read(filepath.Join(folder, "y"))
	points, errPoints := read(filepath.Join(folder, "points")) // by rows
	if err := errors.Join(errX, errY, errPoints); err != nil {
		return err
	}
	rows := len(x) / inputs
	data := pounet.Data{Inputs: columns(x, rows), Outputs: columns(y, rows)}
	predicted := make([]float64, len(points)/inputs*len(data.Outputs))
	fitting, predicting, size := math.Inf(1), math.Inf(1), 0
	for range repeats {
		start := time.Now()
		model, err := pounet.Fit(context.Background(), data, options)
		if err != nil {
			return err
		}
		fitting, start = min(fitting, time.Since(start).Seconds()), time.Now()
		model.Eval(predicted, points)
		predicting, size = min(predicting, time.Since(start).Seconds()), model.Info().Coefficients
	}
	fmt.Println(fitting, predicting, size)
	raw, err := binary.Append(nil, binary.NativeEndian, predicted)
	return errors.Join(err, os.WriteFile(filepath.Join(folder, "predicted"), raw, 0o600))
}

func read(path string) ([]float64, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(raw)/8)
	_, err = binary.Decode(raw, binary.NativeEndian, values)
	return values, err
}

func columns(values []float64, rows int) (list []pounet.Column) {
	for column := range slices.Chunk(values, rows) {
		list = append(list, pounet.Column{Values: column})
	}
	return list
}
