package patch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// chainErrors returns the RMS of a chain's misses, and of its errors between the outermost points.
func chainErrors(x []float64, f func(float64) float64) (claimed, actual float64) {
	column := func(v []float64) linalg.Matrix { return linalg.View(len(v), 1, v) }
	rms := func(v []float64) float64 { return math.Sqrt(kernel.Dot(v, v) / float64(len(v))) }
	tree := Chain(train.Run{}, train.Samples{X: column(x), Y: column(cloud.Map(x, f))}, 1e-16)
	low, high := slices.Min(x), slices.Max(x)
	fresh := cloud.Map(cloud.Count(1000), func(i int) float64 { return low + (high-low)*float64(i)/999 })
	errors := tree.Root.Values(nil, column(fresh), 1).Data
	kernel.Sub(errors, errors, cloud.Map(fresh, f))
	return rms(tree.Misses), rms(errors)
}

func TestAChainReproducesAPolynomial(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{FewestForChain, FewestForChain + 1} {
		x := cloud.Map(random.Perm(n), func(i int) float64 { return (float64(i) + random.Float64()/2) / float64(n) })
		if claimed, actual := chainErrors(x, func(x float64) float64 { return math.Pow(2*x-1, 7) }); !(max(claimed, actual) < 1e-11) {
			t.Errorf("%d points: the misses are %.2g and the errors %.2g", n, claimed, actual)
		}
	}
}

func TestAChainOwnsUpToTheGapsBetweenBunches(t *testing.T) {
	x := cloud.Map(cloud.Count(300), func(i int) float64 { return float64(i/10)/30 + 1e-5*float64(i%10) })
	if claimed, actual := chainErrors(x, func(x float64) float64 { return math.Sin(200 * x) }); !(actual < 10*claimed) {
		t.Errorf("the misses are %.2g and the errors %.2g", claimed, actual)
	}
}
