package pounet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pounet/pounet"
)

func TestResonancesAndPolesAreFittedToRoundOff(t *testing.T) {
	for name, f := range map[string]target{
		"three modes": func(x []float64) float64 {
			s := complex(0, 0.1+10*x[0])
			return real(1/(s*s+0.1*s+4) - 3/(s*s+0.2*s+30) + 2/(s*s+0.3*s+36))
		},
		"a pole past the end": func(x []float64) float64 { return x[0] + 1/(1.002-x[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			model := mustFit(t, gridded(f, 200).data(), pounet.Options{})
			if scattered(2, 2000, 1, f).requireAccuracy(t, model, 1e-11); model.Info().Coefficients > 40 {
				t.Errorf("it takes %d coefficients", model.Info().Coefficients)
			}
		})
	}
}

// No spline can see how high such a peak is, but its flanks fix its poles.
func TestResonancesNarrowerThanAGapAreFound(t *testing.T) {
	modes := func(x []float64) float64 {
		s := complex(0, 0.1+10*x[0])
		return real(1/(s*s+0.05*s+1.5) + 5/(s*s+0.14*s+22))
	}
	for digits, limit := range map[int]float64{6: 1e-3, 17: 1e-11} {
		rows := gridded(modes, 60)
		for i, y := range rows.y {
			rows.y[i], _ = strconv.ParseFloat(strconv.FormatFloat(y, 'g', digits, 64), 64)
		}
		scattered(2, 2000, 1, modes).requireAccuracy(t, mustFit(t, rows.data(), pounet.Options{}), limit)
	}
}

func TestNoisyLinesAreFittedByTheirPoles(t *testing.T) {
	lines := func(x []float64) float64 { return 1/(1+1e4*(x[0]-0.3)*(x[0]-0.3)) + 0.4/(1+2e3*(x[0]-0.7)*(x[0]-0.7)) }
	// Ten parameters in 1000 rows leave a tenth of the noise, which is 0.08 of the spread.
	if got := scattered(2, 4000, 1, lines).errorOf(mustFit(t, gridded(lines, 1000).noisy(1, constantly(0.01)).data(), pounet.Options{})); got > 0.014 {
		t.Errorf("the error is %.3g", got)
	}
}

func TestRoughGroundIsNotTakenForNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var waves [][4]float64
	for k := 3.0; k < 300; k *= 1.05 {
		sin, cos := math.Sincos(7 * random.Float64())
		waves = append(waves, [4]float64{k * cos, k * sin, 7 * random.Float64(), 1 / k})
	}
	ground := func(x []float64) (height float64) {
		for _, w := range waves {
			height += w[3] * math.Cos(w[0]*x[0]+w[1]*x[1]+w[2])
		}
		return height
	}
	model := mustFit(t, scattered(1, 1500, 2, ground).data(), pounet.Options{})
	if scattered(2, 2000, 2, ground).requireAccuracy(t, model, 0.06); !strings.Contains(model.Info().Accuracy[0].Method, "radial") {
		t.Errorf("the model is %s", model.Info().Accuracy[0].Method)
	}
}

func TestSumsOverManyInputsNeedFewRows(t *testing.T) {
	for name, c := range map[string]struct {
		term         func(j int, v float64) float64
		rows, inputs int
		limit        float64
	}{
		"squares": {func(j int, v float64) float64 { return float64(1+j%4) * (v - 0.5) * (v - 0.5) }, 300, 30, 1e-12},
		"waves":   {func(j int, v float64) float64 { return math.Sin(2*v + float64(j)) }, 400, 25, 1e-6},
	} {
		f := func(x []float64) (sum float64) {
			for j, v := range x {
				sum += c.term(j, v)
			}
			return sum
		}
		t.Run(name, func(t *testing.T) {
			scattered(2, 500, c.inputs, f).requireAccuracy(t, mustFit(t, scattered(1, c.rows, c.inputs, f).data(), pounet.Options{}), c.limit)
		})
	}
}

func TestConstantAndTwinInputsChangeNothing(t *testing.T) {
	padded := func(x []float64) []float64 { return []float64{7, x[0], x[1], 32 - 1.8*x[0], x[1]} }
	rows, unseen := gridded(viscosity, 8, 6), scattered(2, 500, 2, viscosity)
	plain, wide := mustFit(t, rows.data(), pounet.Options{}), mustFit(t, rows.moved(padded).data(), pounet.Options{})
	if a, b := unseen.errorOf(plain), unseen.moved(padded).errorOf(wide); math.Abs(a/b-1) > 1e-3 || plain.Info().Coefficients != wide.Info().Coefficients {
		t.Errorf("the error goes from %.4g to %.4g", a, b)
	}
}

// Every reading follows the throttle, so no new row lies between its levels.
func TestReadingsOfAMachineAreNoGrid(t *testing.T) {
	wear := func(x []float64) float64 { return x[1] }
	readings := func(u []float64) []float64 {
		throttle := math.Floor(9*u[0]) / 8
		x := []float64{throttle}
		for j := range 5 {
			x = append(x, math.Exp(throttle*float64(j+1)/3)*(1+0.02*math.Sin(float64(j)+u[1])+0.02*math.Cos(float64(3*j)*u[2])))
		}
		return x
	}
	model := mustFit(t, scattered(1, 900, 3, wear).moved(readings).data(), pounet.Options{})
	got, claim := scattered(2, 1000, 3, wear).moved(readings).errorOf(model), model.Info().EstimatedError
	if claim > 10*got || claim < got/10 {
		t.Errorf("the error is %.2g, and the model claims %.2g", got, claim)
	}
}

func TestALogarithmIsFoundAndCoveredNearZero(t *testing.T) {
	for name, f := range map[string]target{"logarithm": func(x []float64) float64 { return math.Log(x[0]) }, "root": func(x []float64) float64 { return math.Sqrt(x[0]) }} {
		model := mustFit(t, scattered(1, 1000, 1, f).data(), pounet.Options{})
		first := model.Info().Ranges[0][0]
		if worst := slices.Max(sampleAt([][]float64{{first}, {1.5 * first}, {0.5}}, f).misses(model)); worst > 1e-10 {
			t.Errorf("%s: the error is %.2g", name, worst)
		}
		beyond, std := sampleAt([][]float64{{first / 2}, {first / 10}, {first / 1000}}, f), make([]float64, 3)
		model.Std(std, beyond.points())
		for i, miss := range beyond.misses(model) {
			if miss > 1.96*std[i] || model.Outside(beyond.x[i]) != 1 {
				t.Errorf("%s: at %.2g the error is %.2g, and the standard deviation %.2g", name, beyond.x[i], miss, std[i])
			}
		}
	}
}

func TestAFewNearRepeatsDoNoHarm(t *testing.T) {
	rows, unseen := scattered(1, 60, 2, franke), scattered(2, 1000, 2, franke)
	repeats := sample{x: rows.x[:12]}.moved(func(x []float64) []float64 { return []float64{x[0] + 1e-9, x[1] - 1e-9} })
	limit := 1.1 * unseen.errorOf(mustFit(t, rows.data(), pounet.Options{}))
	unseen.requireAccuracy(t, mustFit(t, sampleAt(slices.Concat(rows.x, repeats.x), franke).data(), pounet.Options{}), limit)
}
