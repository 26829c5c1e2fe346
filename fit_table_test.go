package pounet_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/pounet/pounet"
)

var (
	tableCount = flag.Int("tables", 40, "how many random tables to fit")
	firstTable = flag.Uint64("first-table", 0, "the seed of the first")
)

// A verdict is how a fit to a random table did, at new observations in its cells.
type verdict struct {
	// claimed is its estimate and linear the error of linear interpolation, each over its own error.
	claimed, linear float64
	// covered is the share of the observations within 1.96 of its standard deviations.
	covered float64
}

func (r *randomTable) judge(t *testing.T) verdict {
	const count, roundOff = 2000, 1e-12
	rows := r.rows()
	model := mustFit(t, rows.data(), pounet.Options{})
	unseen, linear := r.unseen(count)
	misses, std, floor := unseen.misses(model), make([]float64, count), roundOff*(slices.Max(rows.y)-slices.Min(rows.y))
	got := max(floats.Norm(misses, 2)/math.Sqrt(count), floor)
	v := verdict{claimed: max(model.Info().Accuracy[0].RMSError, floor) / got, linear: floats.Distance(linear, unseen.y, 2) / math.Sqrt(count) / got}
	model.Std(std, unseen.points())
	for i, miss := range misses {
		if miss <= max(1.96*std[i], floor) {
			v.covered += 1.0 / count
		}
	}
	return v
}

// With -tables 500 -first-table N -v this is the measurement that docs/fit.md reports.
func TestRandomTables(t *testing.T) {
	var all, fine []verdict
	for seed := *firstTable; len(all) < *tableCount; seed++ {
		r := newRandomTable(seed)
		v := r.judge(t)
		if all = append(all, v); !slices.ContainsFunc(r.places, func(levels []float64) bool { return len(levels) < 8 }) {
			fine = append(fine, v)
		}
		t.Logf("seed %d (%s): %+.2g", seed, r.about, v)
	}
	share := func(verdicts []verdict, test func(verdict) bool) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return !test(v) }))) / float64(len(verdicts))
	}
	for _, c := range []struct {
		name  string
		least float64
		test  func(verdict) bool
	}{
		{"the estimate is within 3 times", 0.85, func(v verdict) bool { return v.claimed > 1.0/3 && v.claimed < 3 }},
		{"the estimate is not 10 times too low", 0.95, func(v verdict) bool { return v.claimed >= 0.1 }},
		{"the error is at most 1.25 times linear interpolation's", 0.95, func(v verdict) bool { return v.linear >= 1/1.25 }},
		{"the error is at most half of it", 0.5, func(v verdict) bool { return v.linear >= 2 }},
		{"the 95% intervals cover 80%", 0.8, func(v verdict) bool { return v.covered >= 0.8 }},
	} {
		got := share(all, c.test)
		t.Logf("%s in %.1f%% of %d tables, and %.1f%% of the %d with 8 levels or more", c.name, 100*got, len(all), 100*share(fine, c.test), len(fine))
		if got < c.least {
			t.Errorf("%s in only %.1f%%", c.name, 100*got)
		}
	}
}

// The models that validate best on these tables swing between the levels, by more than a line would miss.
func TestALuckyModelIsRestrained(t *testing.T) {
	for _, seed := range []uint64{1087, 1822, 2480, 313131} {
		r := newRandomTable(seed)
		if v := r.judge(t); v.linear < 1/1.25 {
			t.Errorf("seed %d (%s): %+.2g", seed, r.about, v)
		}
	}
}

// The levels left out of these tables are predicted by luck, up to 30 times better than the gaps are.
func TestALuckyValidationIsNotBelieved(t *testing.T) {
	for _, seed := range []uint64{1032, 1228, 1533, 301752, 302184} {
		r := newRandomTable(seed)
		if v := r.judge(t); v.claimed < 0.1 {
			t.Errorf("seed %d (%s): %+.2g", seed, r.about, v)
		}
	}
}

// A peak or a step of these tables lies in an end gap, or is as narrow as a gap. The levels left out say little of it.
func TestLocalInterpolantsCorrectTheEstimate(t *testing.T) {
	for _, seed := range []uint64{200011, 200024, 200197, 200212} {
		r := newRandomTable(seed)
		if v := r.judge(t); v.claimed < 1.0/3 || v.claimed > 3 {
			t.Errorf("seed %d (%s): %+.2g", seed, r.about, v)
		}
	}
}

// These have under ten points and a kink or a jump, so that no difference of theirs is small.
func TestAFewPointsAreNotTakenForNoise(t *testing.T) {
	for _, seed := range []uint64{1111, 1391, 1461, 1509} {
		r := newRandomTable(seed)
		if v := r.judge(t); v.linear < 1/1.25 {
			t.Errorf("seed %d (%s): %+.2g", seed, r.about, v)
		}
	}
}

// viscosity follows Vogel's law, from 275 to 450 K, and rises a little with pressure.
func viscosity(x []float64) float64 {
	return 2.4e-5 * math.Exp(570/(135+175*x[0])) * (1 + 0.1*x[1]*x[0])
}

func TestACoarseSmoothTableIsRightToItsEnds(t *testing.T) {
	scattered(2, 2000, 2, viscosity).requireAccuracy(t, mustFit(t, gridded(viscosity, 8, 6).data(), pounet.Options{}), 2e-4)
}

func TestLastDigitsDoNotChangeATablesModel(t *testing.T) {
	f := func(x []float64) float64 { return viscosity(x) * (1 + (x[2]-0.5)*(x[2]-0.5)) }
	exact := gridded(f, 6, 9, 11)
	rounded := exact.moved(func(x []float64) []float64 {
		return []float64{printed(x[0], 12), printed(x[1], 12), printed(x[2], 12)}
	})
	rounded.y = slices.Clone(exact.y)
	for i, y := range exact.y {
		rounded.y[i] = printed(y, 12)
	}
	first, second := mustFit(t, exact.data(), pounet.Options{}), mustFit(t, rounded.data(), pounet.Options{})
	unseen := scattered(2, 1000, 3, f)
	unseen.requireAccuracy(t, second, 2e-3)
	if a, b := unseen.errorOf(first), unseen.errorOf(second); math.Abs(a/b-1) > 0.1 {
		t.Errorf("the error goes from %.3g to %.3g", a, b)
	}
}

func TestASplineAsGoodAsALargeTablesDigitsEndsTheSearch(t *testing.T) {
	table := gridded(viscosity, 120, 50)
	for i, y := range table.y {
		table.y[i] = printed(y, 10)
	}
	model := mustFit(t, table.data(), pounet.Options{})
	scattered(2, 1000, 2, viscosity).requireAccuracy(t, model, 1e-9)
	if slices.ContainsFunc(model.Info().Phases, func(p pounet.Phase) bool { return p.Name == "growing patches" }) {
		t.Error("patches were grown")
	}
}

func printed(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(fmt.Sprintf("%.*g", digits, v), 64)
	return v
}

func boiling(x []float64) float64 {
	if past := x[1] - 0.2 - 0.5*math.Sqrt(x[0]); past > 0 {
		return 2.7 + past
	}
	return 0.1 + 2*x[1]
}

func TestAPhaseChangeKeepsItsShape(t *testing.T) {
	rows, unseen := gridded(boiling, 7, 60), scattered(2, 5000, 2, boiling)
	model, values := mustFit(t, rows.data(), pounet.Options{}), make([]float64, 5000)
	model.Eval(values, unseen.points())
	if low, high := slices.Min(values), slices.Max(values); low < slices.Min(rows.y)-0.05 || high > slices.Max(rows.y)+0.05 {
		t.Errorf("rows from %.3g to %.3g are interpolated by %.3g to %.3g", slices.Min(rows.y), slices.Max(rows.y), low, high)
	}
	unseen.requireAccuracy(t, model, 0.25)
}

func TestTablesNeedNotBeWhole(t *testing.T) {
	without := func(s sample, missing func(i int, x []float64) bool) sample {
		var kept [][]float64
		for i, x := range s.x {
			if !missing(i, x) {
				kept = append(kept, x)
			}
		}
		return sampleAt(kept, ripple)
	}
	inside := without(scattered(2, 2000, 2, ripple), func(_ int, x []float64) bool { return x[0]+x[1] > 1.3 })
	for name, rows := range map[string]sample{
		"holes":  without(gridded(ripple, 14, 12), func(i int, _ []float64) bool { return i%7 == 3 }),
		"ragged": without(gridded(ripple, 14, 12), func(_ int, x []float64) bool { return x[0]+x[1] > 1.45 }),
		"curves": sampleAt(gridded(ripple, 30, 8).moved(func(x []float64) []float64 { return []float64{math.Pow(x[0], 1+x[1]/3), x[1]} }).x, ripple),
	} {
		t.Run(name, func(t *testing.T) { inside.requireAccuracy(t, mustFit(t, rows.data(), pounet.Options{}), 2e-5) })
	}
}

func TestANoisyTableIsSmoothedUnlessExact(t *testing.T) {
	rows, clean := gridded(ripple, 20, 20).noisy(1, constantly(0.05)), scattered(2, 1000, 2, ripple)
	if got := floats.Norm(clean.misses(mustFit(t, rows.data(), pounet.Options{})), 2) / math.Sqrt(1000); got > 0.02 {
		t.Errorf("the error is %.3g, beside noise of 0.05", got)
	}
	for name, rows := range map[string]sample{
		"table": rows, "line": scattered(1, 200, 1, ripple).noisy(1, constantly(0.05)), "five inputs": scattered(1, 900, 5, ripple).noisy(1, constantly(0.05)),
	} {
		model := mustFit(t, rows.data(), pounet.Options{Exact: true})
		if worst := slices.Max(rows.misses(model)); worst > 1e-9 {
			t.Errorf("%s: an exact model misses a row by %.3g", name, worst)
		}
		scattered(2, 2000, len(rows.x[0]), ripple).noisy(2, constantly(0.05)).requireAccuracy(t, model, 0.12)
	}
}

func TestAnExactFitRefusesRowsThatDisagree(t *testing.T) {
	rows := sample{x: [][]float64{{0}, {1}, {2}, {1}}, y: []float64{0, 3, 1, 4}}
	if _, err := pounet.Fit(t.Context(), rows.data(), pounet.Options{Exact: true}); err == nil || !strings.Contains(err.Error(), "at the point [1]") {
		t.Errorf("the error is %v", err)
	}
}

func TestNothingIsClaimedBetweenTwoLevels(t *testing.T) {
	f := func(x []float64) float64 { return math.Sin(3*x[0]) + x[1]*(1-x[1]) }
	model, std := mustFit(t, gridded(f, 50, 2).data(), pounet.Options{}), make([]float64, 2)
	if model.Std(std, []float64{0.3, 1, 0.3, 0.5}); std[0] > 1e-5 || std[1] < 0.25/1.96 {
		t.Errorf("the standard deviations on a level and between are %.3g", std)
	}
	if notes := model.Info().Notes; len(notes) != 1 || !strings.Contains(notes[0], "nothing is known between") {
		t.Errorf("the notes are %q", notes)
	}
}

// Steps so small move the function itself by less than 1e-14.
func TestRoundOffDoesNotShow(t *testing.T) {
	creased := func(x []float64) float64 { return min(x[1]*(2+x[0]), 0.8+0.5*math.Sqrt(x[0]+0.05)) }
	for name, rows := range map[string]sample{
		"table": gridded(creased, 30, 30), "sparse": scattered(1, 150, 3, ripple), "Franke": scattered(1, 300, 2, franke),
	} {
		model, inputs := mustFit(t, rows.data(), pounet.Options{}), len(rows.x[0])
		here := scattered(2, 300, inputs, constantly(0))
		model.Eval(here.y, here.points())
		beside := here.moved(func(x []float64) []float64 { return append([]float64{x[0] + 4e-16}, x[1:]...) })
		if worst := slices.Max(beside.misses(model)) / (slices.Max(rows.y) - slices.Min(rows.y)); worst > 1e-12 {
			t.Errorf("%s: round-off is %.2g of the range, in %s", name, worst, model.Info().Accuracy[0].Method)
		}
	}
}
