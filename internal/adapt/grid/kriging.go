package grid

import (
	"math"
	"slices"
)

// krigingPoints is the most points of a line that a [kriging] takes. More made its doubts no truer on random tables.
const krigingPoints = 8

// A kriging predicts a line at one place from a few points around it, by the mean of several Gaussian processes.
//
// The processes range from analytic to rough, and some are in the logarithm of the distance from an end. Each is
// weighted by its likelihood on the line's values, which is Bayesian model averaging. So the doubt is small only
// if smooth processes explain the values far better than rough ones do.
type kriging struct{ processes []process }

// A process is the Cholesky factor of a covariance: that of the other points' values less the first one's, and then
// of the value sought. Such differences do not depend on the process's mean.
type process struct {
	factor [krigingPoints][krigingPoints]float64
	// cost is the part of minus its log-likelihood that does not depend on the values.
	cost float64
	// logDoubt is the logarithm of its prediction's standard deviation, over its own.
	logDoubt float64
}

func gaussian(r float64) float64    { return math.Exp(-r * r / 2) }
func matern(r float64) float64      { return (1 + r) * math.Exp(-r) }
func exponential(r float64) float64 { return math.Exp(-r) }

// kernels have their lengths in gaps. Matérn's function of order 3/2 suits a kink, and the exponential a jump.
var kernels = []struct {
	of     func(r float64) float64
	length float64
}{{gaussian, 1}, {gaussian, 1.6}, {gaussian, 2.5}, {gaussian, 4}, {gaussian, 6.5}, {matern, 1.2}, {matern, 6}, {exponential, 8}}

// newKriging prepares to predict at a place from the values at some others, which ascend. Low and high are the ends of their axis.
func newKriging(places []float64, at, low, high float64) (k kriging) {
	// A logarithm's singularity lies pastEnd of a gap beyond an end, and its prior weight is exp(-warpCost).
	const pastEnd, warpCost = 0.5, 0.7
	gaps := float64(len(places) - 1)
	k.processes = make([]process, 0, 3*len(kernels))
	past := pastEnd * (places[len(places)-1] - places[0]) / gaps
	for kind, warp := range []func(float64) float64{
		func(x float64) float64 { return x },
		func(x float64) float64 { return math.Log(x - low + past) },
		func(x float64) float64 { return math.Log(high - x + past) },
	} {
		first, gap := warp(places[0]), (warp(places[len(places)-1])-warp(places[0]))/gaps
		others := append(slices.Clone(places[1:]), at)
		for i, x := range others {
			others[i] = (warp(x) - first) / gap
		}
		for _, kernel := range kernels {
			p := newProcess(others, func(distance float64) float64 { return kernel.of(math.Abs(distance) / kernel.length) })
			if p.cost += warpCost * float64(min(kind, 1)); !math.IsNaN(p.logDoubt) {
				k.processes = append(k.processes, p)
			}
		}
	}
	return k
}

// newProcess takes places that are measured from the first point. Its doubt is NaN if round-off spoils it.
func newProcess(places []float64, kernel func(distance float64) float64) (p process) {
	const ridge = 2e-14 // just above round-off
	var toFirst [krigingPoints]float64
	for i, x := range places {
		row := &p.factor[i]
		toFirst[i] = kernel(x)
		for j := range i + 1 {
			rest := kernel(x-places[j]) - toFirst[i] - toFirst[j] + 1
			for k := range j {
				rest -= row[k] * p.factor[j][k]
			}
			if j < i {
				row[j] = rest / p.factor[j][j]
			} else {
				row[i] = math.Sqrt(rest + ridge)
			}
		}
		p.cost, p.logDoubt = p.cost+p.logDoubt, math.Log(row[i])
	}
	return p
}

// predict returns the mean of the processes' predictions, and the geometric mean of their standard deviations.
func (k kriging) predict(values []float64) (value, doubt float64) {
	// The likelihoods are raised to this power, as the true function is smoother than a random one that fits as well.
	const sharpness = 2
	const negligible = 20 // the excess of cost at which a weight no longer counts
	last := len(values) - 1
	least, total, logVariance := math.Inf(1), 0.0, 0.0
	for i := range k.processes {
		p := &k.processes[i]
		mean, variance := p.condition(values)
		logScale := math.Log(variance + 1e-300)
		cost := sharpness * (p.cost + float64(last)/2*logScale)
		if cost > least+negligible {
			continue
		}
		if cost < least { // the weights are kept over the greatest so far
			fade := math.Exp(cost - least)
			least, total, value, logVariance = cost, fade*total, fade*value, fade*logVariance
		}
		weight := math.Exp(least - cost)
		total, value, logVariance = total+weight, value+weight*mean, logVariance+weight*(logScale+2*p.logDoubt)
	}
	return value / total, math.Exp(logVariance / total / 2)
}

// condition returns the process's prediction, and the variance of the process that makes the values likeliest.
func (p *process) condition(values []float64) (mean, variance float64) {
	var whitened [krigingPoints]float64
	last := len(values) - 1
	mean = values[0]
	for i, v := range values[1:] {
		v -= values[0]
		for j, factor := range p.factor[i][:i] {
			v -= factor * whitened[j]
		}
		whitened[i] = v / p.factor[i][i]
		mean, variance = mean+p.factor[last][i]*whitened[i], variance+whitened[i]*whitened[i]/float64(last)
	}
	return mean, variance
}
