package dispersion

import (
	"maps"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Growth returns the greatest real part of λ for ripples of each wavenumber. Here all terms count, and not only those of fine ripples.
// It returns nil if the system is too large.
func Growth(fields int, terms []Term, wavenumbers []float64) (rates []float64) {
	whole := determinant(fields, slices.DeleteFunc(slices.Clone(terms), func(t Term) bool { return t.Value == 0 }))
	if len(whole) == 0 {
		return nil
	}
	powers := slices.SortedFunc(maps.Keys(whole), func(a, b [2]int) int { return slices.Compare(b[:], a[:]) })
	for _, wavenumber := range wavenumbers {
		coefficients := make([]complex128, powers[0][0]+1)
		for _, power := range powers {
			coefficients[power[0]] += complex(whole[power].value*math.Pow(wavenumber, float64(power[1])), 0) * [4]complex128{1, 1i, -1, -1i}[power[1]%4]
		}
		rates = append(rates, rightmostRoot(coefficients))
	}
	return rates
}

// rightmostRoot returns the greatest real part of a polynomial's roots, less its round-off, or -Inf if they cannot be found.
func rightmostRoot(coefficients []complex128) float64 {
	const roundOff = 1e-7 // of the largest, as two may coincide
	degree, rightmost := len(coefficients)-1, math.Inf(-1)
	if degree == 0 {
		return rightmost
	}
	// In real arithmetic the companion matrix has each root and its conjugate.
	companion := mat.NewDense(2*degree, 2*degree, nil)
	for k := range degree {
		entry, column := -coefficients[k]/coefficients[degree], 2*(degree-1-k)
		companion.Set(0, column, real(entry))
		companion.Set(1, column, imag(entry))
		companion.Set(0, column+1, -imag(entry))
		companion.Set(1, column+1, real(entry))
	}
	for i := 2; i < 2*degree; i++ {
		companion.Set(i, i-2, 1)
	}
	var eigen mat.Eigen
	if math.IsNaN(mat.Sum(companion)*0) || !eigen.Factorize(companion, mat.EigenNone) { //nolint:misspell // gonum's name
		return rightmost
	}
	largest := 0.0
	for _, root := range eigen.Values(nil) {
		rightmost, largest = max(rightmost, real(root)), max(largest, cmplx.Abs(root))
	}
	return rightmost - roundOff*largest
}
