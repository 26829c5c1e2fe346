package scatter

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/stat"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// An Integral is what is known of one.
type Integral struct {
	Value, Error float64
	// Size is the integral of the integrand's magnitude, and Measure that of 1.
	Size, Measure float64
}

// mostNumbers bounds the coordinates of all the points at which one method takes an integrand, which it gets in batches.
const mostNumbers, batch = 1e8, 4096

// Integrate takes a function over the domain, or over a place that is no part of a curved boundary, until that is good enough or
// too costly. It begins with Kronecker's sequence, whose error falls about as one over the number of points, and several random shifts
// of it show that error. If a few points are not enough, it tries the cubature for a function of few quantities before it takes more.
func (s Sampler) Integrate(place *problem.Place, f func(geom.Rule) []float64, isEnough func(Integral) bool) (whole Integral) {
	// The error is so many standard errors of the shifts' mean.
	const shifts, margin = 8, 4
	box := s.boxOf(place)
	h, exists := s.hullOf(box)
	if !exists {
		return whole
	}
	values := func(rule geom.Rule) (kept geom.Rule, terms []float64) {
		if kept = rule.Keep(s.contains(rule.Points, box), true); place != nil {
			kept = kept.Pick(place.Select(new(jet.Arena), kept.Points))
		}
		terms = f(kept)
		kernel.Mul(terms, terms, kept.Weights)
		return kept, terms
	}
	offsets, sums, volume := linalg.New(len(box.Low)+1, shifts), make([]float64, shifts), math.Exp(h.logVolume())
	for i := range offsets.Data {
		offsets.Data[i] = s.Random.Float64()
	}
	fitted := Integral{Error: math.Inf(1)}
	for done, size, measure := 0, 0.0, 0.0; ; {
		for end := max(batch, 2*done); done < end; done += batch {
			for k := range sums {
				rule, terms := values(h.sequence(done, batch, offsets.Col(k)))
				sums[k] += kernel.Sum(terms)
				kernel.AbsDiff(terms, terms, 0)
				size, measure = size+kernel.Sum(terms), measure+kernel.Sum(rule.Weights)
			}
		}
		mean, spread := stat.MeanStdDev(sums, nil)
		each := volume / float64(done)
		whole = Integral{mean * each, margin * spread / math.Sqrt(shifts) * each, size * each / shifts, measure * each / shifts}
		if done == batch && !isEnough(whole) && s.fills(h) && (place == nil || place.IsWhole()) {
			fitted = h.integrate(s.Random, f, whole, isEnough)
		}
		// The sequence vouches for the cubature, unless it has missed most of the integrand.
		if fitted.Error < whole.Error && (math.Abs(fitted.Value-whole.Value) < 2*whole.Error || math.Abs(fitted.Value) > whole.Size) {
			// The sequence cannot gain more than the factor by which its points may grow.
			reach := whole.Error * float64(shifts*done*len(box.Low)) / mostNumbers
			whole.Value, whole.Error, whole.Size = fitted.Value, fitted.Error, max(whole.Size, math.Abs(fitted.Value))
			if whole.Error < reach {
				break
			}
		}
		if isEnough(whole) || 2*shifts*done*len(box.Low) > mostNumbers {
			break
		}
	}
	// Even points can all miss a narrow peak, which anchored ones do not.
	_, terms := values(s.draw(h, shifts*batch))
	value, noise := volume*kernel.Sum(terms), margin*volume*math.Sqrt(kernel.SumSquares(terms))
	if math.Abs(value-whole.Value) > noise+whole.Error {
		whole.Value, whole.Error, whole.Size = value, noise, max(whole.Size, math.Abs(value))
	}
	return whole
}

// sequence returns some points of Kronecker's sequence, moved by an offset along each axis and one for the radius. Their weights are 1.
func (h hull) sequence(first, count int, offsets []float64) geom.Rule {
	rule, x := geom.Rule{Points: linalg.New(count, len(h.box.Low)), Weights: make([]float64, count)}, make([]float64, len(h.box.Low))
	strides := rootsOfPrimes(len(offsets))
	for i := range count {
		// The tent makes any smooth function periodic, which suits the sequence.
		even := func(k int) float64 {
			const inside = 1 - 0x1p-50
			_, share := math.Modf(offsets[k] + float64(first+i)*strides[k])
			return inside * (1 - math.Abs(4*share-2))
		}
		copy(x, h.box.Low)
		for _, axis := range h.straight {
			x[axis] += h.box.Width(axis) * (1 + even(axis)) / 2
		}
		for _, axis := range h.round {
			x[axis] = h.centre[axis] + math.Erfinv(even(axis))
		}
		if len(h.round) > 0 {
			h.moveTo(x, h.radius*math.Pow((1+even(len(x)))/2, 1/float64(len(h.round))))
		}
		for axis, v := range x {
			rule.Points.Set(i, axis, v)
		}
		rule.Weights[i] = 1
	}
	return rule
}

// rootsOfPrimes returns the fractional parts of the first few.
func rootsOfPrimes(count int) (roots []float64) {
	for n := int64(2); len(roots) < count; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			_, root := math.Modf(math.Sqrt(float64(n)))
			roots = append(roots, root)
		}
	}
	return roots
}
