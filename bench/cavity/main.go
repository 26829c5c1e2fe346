// Cavity solves the lid-driven cavity from no guess, and prints the largest
// difference from each published table of its centre-line velocities. It fails
// if the nearest table is more than 1% of the lid's speed away. The pressure is
// singular, so the solver may miss its tolerance and use all of its time.
//
//	go run ./bench/cavity -re 1000 -tol 1e-3 -time-limit 60s
package main

import (
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pounet/pounet"
)

const agreement = 0.01

// A reading is one published velocity.
type reading struct {
	component      string
	x, y, velocity float64
}

func main() {
	log.SetFlags(0)
	var options pounet.SolveOptions
	reynolds := flag.String("re", "100", "the Reynolds number: 100 or 1000")
	folder := flag.String("folder", "bench/cavity", "where the problem and the tables are")
	flag.Float64Var(&options.Tolerance, "tol", 1e-3, "the solver's tolerance")
	flag.DurationVar(&options.TimeLimit, "time-limit", time.Minute, "the solver's time limit")
	flag.Parse()
	options.Set = map[string]string{"Re": *reynolds}

	tables, err := readTables(filepath.Join(*folder, "published.csv"), *reynolds)
	if err != nil {
		log.Fatal(err)
	}
	problem, err := pounet.LoadProblem(filepath.Join(*folder, "cavity.toml"))
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	model, err := pounet.Solve(context.Background(), problem, options)
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Printf("Re = %s: %s after %.1f s, with %d parts and %d coefficients\n",
		*reynolds, info.Status, time.Since(start).Seconds(), info.Parts, info.Coefficients)
	for j, name := range info.Outputs {
		fmt.Printf("estimated error of %s: %.1e\n", name, info.Accuracy[j].EstimatedError)
	}
	nearest := math.Inf(1)
	for _, source := range slices.Sorted(maps.Keys(tables)) {
		difference, at := largestDifference(model, tables[source])
		fmt.Printf("largest difference from %s: %.5f, in %s at (%g, %g)\n", source, difference, at.component, at.x, at.y)
		nearest = min(nearest, difference)
	}
	if !(nearest <= agreement) {
		log.Fatalf("no table is within %g", agreement)
	}
}

// readTables returns each source's readings at one Reynolds number.
func readTables(path, reynolds string) (map[string][]reading, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comment, reader.FieldsPerRecord = '#', 6
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	tables := map[string][]reading{}
	for _, row := range rows {
		if row[1] != reynolds {
			continue
		}
		r := reading{component: row[2]}
		for i, number := range []*float64{&r.x, &r.y, &r.velocity} {
			if *number, err = strconv.ParseFloat(row[3+i], 64); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		tables[row[0]] = append(tables[row[0]], r)
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s has no table for Re = %s", path, reynolds)
	}
	return tables, nil
}

func largestDifference(model *pounet.Model, readings []reading) (largest float64, at reading) {
	outputs := model.Info().Outputs
	values := make([]float64, len(outputs))
	for _, r := range readings {
		model.Eval(values, []float64{r.x, r.y})
		if difference := math.Abs(values[slices.Index(outputs, r.component)] - r.velocity); difference > largest || math.IsNaN(difference) {
			largest, at = difference, r
		}
	}
	return largest, at
}
