package geom

import "math"

// scanRoots appends the roots of a function that turns at most once in each of some equal steps.
func scanRoots(roots []float64, f func(t float64) (value, slope float64), low, high float64, steps int, slack float64) []float64 {
	value := func(t float64) float64 { v, _ := f(t); return v }
	slope := func(t float64) float64 { _, s := f(t); return s }
	a := low
	valueA, slopeA := f(a)
	advance := func(b, valueB float64) {
		if min(valueA, valueB) < 0 && max(valueA, valueB) > 0 {
			roots = append(roots, bracketedRoot(value, a, b, valueA, valueB))
		} else if valueB == 0 && valueA != 0 {
			roots = append(roots, b)
		}
		a, valueA = b, valueB
	}
	for i := 1; i <= steps; i++ {
		b := low + (high-low)*float64(i)/float64(steps)
		valueB, slopeB := f(b)
		if (slopeA < 0) != (slopeB < 0) {
			turn := bracketedRoot(slope, a, b, slopeA, slopeB)
			extreme := value(turn)
			if math.Abs(extreme) <= slack {
				extreme = 0
			}
			advance(turn, extreme)
		}
		advance(b, valueB)
		slopeA = slopeB
	}
	return roots
}

// bracketedRoot finds a root between places where f has opposite signs, by the Anderson-Björck method.
func bracketedRoot(f func(float64) float64, a, b, atA, atB float64) float64 {
	for range 60 {
		t := b - atB*(b-a)/(atB-atA)
		atT := f(t)
		if atT == 0 || math.Abs(t-b) < roundOff/4 {
			return t
		}
		switch shrink := 1 - atT/atB; {
		case (atT < 0) != (atB < 0):
			a, atA = b, atB
		case shrink > 0:
			atA *= shrink
		default:
			atA /= 2
		}
		b, atB = t, atT
	}
	return b
}
