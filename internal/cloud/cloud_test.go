package cloud

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/linalg"
)

// cloudOf returns points that are a function of two uniform numbers.
func cloudOf(rows, inputs int, coordinate func(j int, u, v float64) float64) linalg.Matrix {
	random, x := rand.New(rand.NewPCG(1, 1)), linalg.New(rows, inputs)
	for i := range rows {
		u, v := random.Float64(), random.Float64()
		for j := range inputs {
			x.Set(i, j, coordinate(j, u, v))
		}
	}
	return x
}

func square(j int, u, v float64) float64 { return []float64{u, v}[j] }

func TestQuantileAgreesWithSorting(t *testing.T) {
	for _, rows := range []int{1, 2, 7, 500} {
		values := cloudOf(rows, 1, func(_ int, u, _ float64) float64 { return math.Round(40 * u) }).Data
		sorted := slices.Sorted(slices.Values(values))
		for k, want := range sorted {
			if got := Quantile(values, (float64(k)+0.5)/float64(rows)); got != want {
				t.Fatalf("value %d of %d is %g, want %g", k, rows, got, want)
			}
		}
	}
}

func TestOrderPutsNeighboursTogether(t *testing.T) {
	x := cloudOf(1000, 2, func(j int, u, v float64) float64 { return square(j, u, v) - 0.5 })
	order := Order(x)
	if !slices.Equal(slices.Sorted(slices.Values(order)), Count(1000)) {
		t.Fatal("the order is no permutation")
	}
	if before, after := Likeness(x.Col(1)), Likeness(Choose(x.Col(1), order)); math.Abs(before) > 0.1 || after < 0.95 {
		t.Errorf("the likeness goes from %.2g to %.2g", before, after)
	}
}

func TestSidesOfACutShareEachPointOut(t *testing.T) {
	for name, x := range map[string]linalg.Matrix{
		"scattered": cloudOf(1000, 2, square),
		"gridded":   cloudOf(1000, 2, func(j int, u, v float64) float64 { return math.Floor(7 * square(j, u, v)) }),
	} {
		cut, ok := Halve(x, nil, 0.1)
		if !ok || max(len(cut.Sides[0].Points), len(cut.Sides[1].Points)) > 800 {
			t.Fatalf("%s: the sides are not smaller", name)
		}
		mixed := cut.Mix(1000, Choose(x.Col(0), cut.Sides[0].Points), Choose(x.Col(0), cut.Sides[1].Points))
		if !slices.EqualFunc(mixed, x.Col(0), func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%s: the weights do not sum to 1", name)
		}
	}
}

func TestTheFirstFrameHasTheSetsOwnDimension(t *testing.T) {
	for want, x := range []linalg.Matrix{
		cloudOf(2000, 3, func(int, float64, float64) float64 { return 1 }),
		cloudOf(2000, 20, func(j int, u, _ float64) float64 { return math.Sin(float64(j) * (u + 1) / 3) }),
		cloudOf(2000, 20, func(j int, u, v float64) float64 {
			return math.Sin(2*u*math.Cos(float64(j)) + 2*v*math.Sin(float64(j)) + float64(j*j))
		}),
	} {
		if got := len(Frames(x)[0].Axes); got != want {
			t.Errorf("got %d axes, want %d", got, want)
		}
	}
}

func TestLevelsAllowForJitter(t *testing.T) {
	x := cloudOf(200, 1, func(_ int, u, v float64) float64 { return math.Floor(5*u) + 1e-5*v })
	if got, scattered := Levels(x.Data), Levels(cloudOf(200, 2, square).Col(0)); len(got) != 5 || scattered != nil {
		t.Errorf("five levels give %v, and scattered values %v", got, scattered)
	}
}
