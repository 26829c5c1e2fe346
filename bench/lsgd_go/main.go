// Command lsgd_go times our LSGD epoch for bench/lsgd.py. It prints the seconds
// that an epoch takes, and the relative L2 error reached.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/paper"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

func main() {
	name := flag.String("case", "wave", "wave, sheet or cross")
	epochs := flag.Int("epochs", 100, "epochs in a run")
	repeats := flag.Int("repeats", 3, "runs, of which the fastest counts")
	threads := flag.Int("threads", 1, "threads")
	flag.Parse()

	wave := paper.Wave{Pieces: 16, Degree: 2}
	samples, settings := wave.Samples(), wave.POUnet(*epochs)
	switch *name {
	case "wave":
	case "sheet":
		samples = extrude(samples)
	case "cross":
		samples = paper.Cross()
		settings = train.Settings{Partition: train.RBF, Parts: 16, Degree: new(4), RBFWidth: 1, Rate: 1e-3, Epochs: *epochs}
	default:
		log.Fatalf("unknown case %q", *name)
	}

	fastest, last := math.Inf(1), train.Epoch{}
	for range *repeats {
		start := time.Now()
		train.NewTrainer(parallel.NewPool(*threads), 0, samples, settings).Train(func(e train.Epoch) bool {
			last = e
			return true
		})
		fastest = min(fastest, time.Since(start).Seconds()/float64(last.Index+1))
	}
	fmt.Println(fastest, math.Sqrt(last.Least)/floats.Norm(samples.Y.Data, 2))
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
