package promise

import (
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pounet/pounet"
)

var (
	seeds = flag.String("seeds", "1-67", "the `range` of seeds to draw problems from")
	limit = flag.Duration("limit", 30*time.Second, "the time limit for each problem")
	show  = flag.Bool("show", false, "print each problem as a file")
)

// Successive seeds take these kinds in turn.
var kinds = []func(*draw){
	secondOrder, higherOrder, initialValue, growth, takeOff, oscillators, coupledLines, resonance, weakAnchor, thinLayer,
	pointLoad, kick, laminate, radial, ring, eigenvalue, calibration, totals,
	rectangle, anisotropic, drum, hotSpot, nearPole, disc, hole, thinRing, notch, sliver, coating, plate, elastic, flow,
	axisymmetric, family, solid,
	heat, spreading, flash, unstable, advection, waves, front, dispersion, coolingPlate, diffusivity,
	shiver, metastable, fold, separatrix, blowUp, orbit, constrained, transient, difference, degenerate, barrier,
	heater, seam, channel, wind, floating, backwards, surge, store, rates, source, pinholes,
}

const (
	// allowed is the true error, in tolerances, that no solve called done may pass.
	allowed = 10
	// leastDone is the share that must be done, as giving up is no way to keep a promise.
	leastDone = 0.85
)

// A trial is how one problem ended: with the command's exit status, and its true error in tolerances.
type trial struct {
	status int
	excess float64
}

func TestNoSolveIsConfidentlyWrong(t *testing.T) {
	var first, last int
	if _, err := fmt.Sscanf(*seeds, "%d-%d", &first, &last); err != nil || first < 1 || last < first {
		t.Fatalf("-seeds takes a range such as 1-200, not %q", *seeds)
	}
	var trials []trial
	for seed := first; seed <= last; seed++ {
		kind := kinds[(seed-1)%len(kinds)]
		name := runtime.FuncForPC(reflect.ValueOf(kind).Pointer()).Name()
		t.Run(fmt.Sprintf("%s-%d", name[strings.LastIndex(name, ".")+1:], seed), func(t *testing.T) {
			d := newDraw(uint64(seed))
			kind(d)
			trials = append(trials, d.try(t))
		})
	}
	tally(t, trials)
}

func (d *draw) try(t *testing.T) trial {
	options := pounet.SolveOptions{Options: pounet.Options{Tolerance: d.tolerance, TimeLimit: *limit}, Constraints: "soft"}
	if d.hard {
		options.Constraints = "hard"
	}
	flags := fmt.Sprintf("--tol %g --constraints %s", d.tolerance, options.Constraints)
	if *show {
		fmt.Printf("# %s\n%s", flags, d.file())
	}
	m, err := pounet.Solve(t.Context(), d.Problem, options)
	if err != nil {
		t.Logf("%s: status 2: %.300s", flags, err)
		return trial{status: 2}
	}
	info, result := m.Info(), trial{excess: d.trueError(m) / d.tolerance}
	if info.Status != pounet.Done {
		result.status = 3
	}
	t.Logf("%s: status %d, true error %.2g and estimate %.2g tolerances, %d coefficients", flags, result.status, result.excess, info.EstimatedError/d.tolerance, info.Coefficients)
	if result.status == 0 && !(result.excess <= allowed) {
		t.Errorf("called done with a true error of %.3g tolerances", result.excess)
	}
	return result
}

func tally(t *testing.T, trials []trial) {
	var excesses []float64
	ended := map[int]int{}
	for _, trial := range trials {
		if ended[trial.status]++; trial.status == 0 {
			excesses = append(excesses, trial.excess)
		}
	}
	t.Logf("%d problems: %d with status 0, %d with status 3, %d with status 2", len(trials), ended[0], ended[3], ended[2])
	if slices.Sort(excesses); len(excesses) > 0 {
		t.Logf("true error over tolerance with status 0: worst %.2g, median %.2g", slices.Max(excesses), excesses[len(excesses)/2])
	}
	if float64(ended[0]) < leastDone*float64(len(trials)) {
		t.Errorf("fewer than %.0f%% were done", 100*leastDone)
	}
}
