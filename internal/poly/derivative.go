package poly

import "slices"

// Derivative returns the derivative of p along local coordinate axis, without saturation.
func (p *Polynomial) Derivative(axis int) *Polynomial {
	d := &Polynomial{Frame: p.Frame, Coefficients: make([][]float64, len(p.Coefficients))}
	for j, term := range p.Terms {
		// T_n' = 2n·(T_{n-1} + T_{n-3} + ...), where T_0 counts half.
		n := term[axis]
		for power := n - 1; power >= 0; power -= 2 {
			lowered := slices.Clone(term)
			lowered[axis] = power
			d.Terms = append(d.Terms, lowered)
			for output, c := range p.Coefficients {
				d.Coefficients[output] = append(d.Coefficients[output], c[j]*float64(n*min(2, 1+power)))
			}
		}
	}
	return d
}
