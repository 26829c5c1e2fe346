// Command solve_go times Solve for bench/versus.py. It takes a problem file, and
// points on standard input as raw float64. It writes, in the same form, the
// seconds of the fastest solve and then the solution at the points.
package main

import (
	"context"
	"encoding/binary"
	"flag"
	"io"
	"log"
	"math"
	"os"
	"time"

	"github.com/pounet/pounet"
)

func main() {
	var options pounet.SolveOptions
	flag.Float64Var(&options.Tolerance, "tol", 0, "tolerance")
	flag.DurationVar(&options.TimeLimit, "time-limit", 0, "limit on one solve")
	budget := flag.Duration("budget", time.Second, "solve again until this much time has passed")
	flag.Parse()
	if err := run(flag.Arg(0), options, *budget); err != nil {
		log.Fatal(err)
	}
}

func run(path string, options pounet.SolveOptions, budget time.Duration) error {
	raw, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	points := make([]float64, len(raw)/8)
	if _, err := binary.Decode(raw, binary.NativeEndian, points); err != nil {
		return err
	}
	problem, err := pounet.LoadProblem(path)
	if err != nil {
		return err
	}
	var model *pounet.Model
	seconds := math.Inf(1)
	for begun := time.Now(); model == nil || time.Since(begun) < budget; {
		start := time.Now()
		if model, err = pounet.Solve(context.Background(), problem, options); err != nil {
			return err
		}
		seconds = min(seconds, time.Since(start).Seconds())
	}
	info := model.Info()
	reply := make([]float64, 1+len(points)/len(info.Inputs)*len(info.Outputs))
	reply[0] = seconds
	model.Eval(reply[1:], points)
	return binary.Write(os.Stdout, binary.NativeEndian, reply)
}
