package adapt

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

func TestOnlyTinyClustersWithNoPatternAreMerged(t *testing.T) {
	const rows, sites = 3000, 30
	random := rand.New(rand.NewPCG(1, 2))
	atSite := func(i int) (x, y float64) {
		return math.Sin(float64(i%sites)) + 1e-5*random.Float64(), math.Sin(7*float64(i%sites)) + 1e-5*random.Float64()
	}
	slope := func(x, y float64) float64 { return x + y }
	for name, c := range map[string]struct {
		point func(i int) (x, y float64)
		value func(x, y float64) float64
		want  int
	}{
		"settings":       {atSite, slope, sites},
		"noisy settings": {atSite, func(x, _ float64) float64 { return x + random.NormFloat64() }, sites},
		"bursts":         {atSite, func(x, _ float64) float64 { return math.Sin(4e5 * x) }, rows},
		"scattered":      {func(int) (x, y float64) { return random.Float64(), random.Float64() }, slope, rows},
		"dense lines":    {func(i int) (x, y float64) { return float64(i % 2), float64(i) }, slope, rows},
	} {
		s := train.Samples{X: linalg.New(rows, 2), Y: linalg.New(rows, 1)}
		for i := range rows {
			x, y := c.point(i)
			s.X.Col(0)[i], s.X.Col(1)[i], s.Y.Data[i] = x, y, c.value(x, y)
		}
		if merged, _ := newJob(train.Run{}, s, Settings{}).mergeTwins(); merged.X.Rows != c.want {
			t.Errorf("%s: %d points, want %d", name, merged.X.Rows, c.want)
		}
	}
}
