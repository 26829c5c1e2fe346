package geom

import (
	"iter"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// maxTerms is the most terms that a series has along a slot.
const maxTerms = 21

// A series is a polynomial in a frame. Its terms start as values on a grid, become
// Chebyshev coefficients, which show how good it is, and end as coefficients of powers.
type series struct {
	size      [maxSlots]int
	terms     []float64 // the first slot varies fastest
	curvature float64   // a bound on its second derivatives
}

// A basis is the Chebyshev polynomials up to some degree, with matrices that act on one slot's terms.
type basis struct {
	nodes                 []float64
	toChebyshev, toPowers *[maxTerms][maxTerms]float64
}

var (
	fineBasis   = sync.OnceValue(func() basis { return newBasis(maxTerms) })
	coarseBasis = sync.OnceValue(func() basis { return newBasis(15) })
)

func newBasis(n int) basis {
	var chebyshev, powers [maxTerms][maxTerms]float64
	nodes := make([]float64, n)
	powers[0][0], powers[1][1] = 1, 1
	for k := range n {
		nodes[k] = math.Cos(math.Pi * float64(2*k+1) / float64(2*n))
		for i := range n {
			chebyshev[k][i] = float64(min(k+1, 2)) / float64(n) * math.Cos(math.Pi*float64(k*(2*i+1)%(4*n))/float64(2*n))
			if k >= 2 {
				powers[i][k] = -powers[i][k-2]
				if i > 0 {
					powers[i][k] += 2 * powers[i-1][k-1]
				}
			}
		}
	}
	return basis{nodes, &chebyshev, &powers}
}

func (s *series) stride(slot int) int {
	stride := 1
	for _, n := range s.size[:slot] {
		stride *= n
	}
	return stride
}

// all yields each term with its degrees.
func (s *series) all() iter.Seq2[[maxSlots]int, float64] {
	return func(yield func([maxSlots]int, float64) bool) {
		at := 0
		for k := range s.size[2] {
			for j := range s.size[1] {
				for i := range s.size[0] {
					if !yield([maxSlots]int{i, j, k}, s.terms[at]) {
						return
					}
					at++
				}
			}
		}
	}
}

func (s *series) set(degrees [maxSlots]int, term float64) {
	s.terms[degrees[0]+s.size[0]*(degrees[1]+s.size[1]*degrees[2])] = term
}

// transform applies a matrix along each slot that has several terms.
func (s *series) transform(matrix *[maxTerms][maxTerms]float64) {
	var buffer [maxTerms]float64
	for slot, n := range s.size {
		stride, line := s.stride(slot), buffer[:n]
		for block := 0; n > 1 && block < len(s.terms); block += n * stride {
			for first := block; first < block+stride; first++ {
				for i := range line {
					line[i] = s.terms[first+i*stride]
				}
				for k := range line {
					s.terms[first+k*stride] = floats.Dot(matrix[k][:n], line)
				}
			}
		}
	}
}

// tail returns the largest of the last Chebyshev terms, the largest of some earlier ones, and their slot.
func (s *series) tail() (tail, before float64, slot int) {
	var largest [maxSlots][maxTerms]float64
	for degrees, term := range s.all() {
		for j, degree := range degrees {
			if math.Abs(term) > largest[j][degree] {
				largest[j][degree] = math.Abs(term)
			}
		}
	}
	for j, n := range s.size {
		if n > 1 && floats.Max(largest[j][n-2:n]) > tail {
			tail, before, slot = floats.Max(largest[j][n-2:n]), floats.Max(largest[j][n-8:n-6]), j
		}
	}
	return tail, before, slot
}

// trim drops the terms that are no more than noise.
func (s *series) trim(noise float64) {
	trimmed := series{size: [maxSlots]int{1, 1, 1}}
	for degrees, term := range s.all() {
		if math.Abs(term) > noise {
			for slot, degree := range degrees {
				trimmed.size[slot] = max(trimmed.size[slot], degree+1)
			}
		}
	}
	trimmed.terms = make([]float64, trimmed.stride(maxSlots))
	trimmed.terms[0] = s.terms[0]
	for degrees, term := range s.all() {
		if math.Abs(term) > noise {
			trimmed.set(degrees, term)
		}
	}
	*s = trimmed
}

func (s *series) toPowers(b basis) {
	for degrees, term := range s.all() {
		// Away from the ends, a Chebyshev polynomial's slope is about its degree.
		degree := float64(degrees[0] + degrees[1] + degrees[2])
		s.curvature += 2 * degree * (degree - 1) * math.Abs(term)
	}
	s.transform(b.toPowers)
}

// permuted returns the series whose slot j is this one's slot from[j].
func (s *series) permuted(from [maxSlots]int) *series {
	pick := func(a [maxSlots]int) [maxSlots]int { return [maxSlots]int{a[from[0]], a[from[1]], a[from[2]]} }
	p := &series{size: pick(s.size), terms: make([]float64, len(s.terms)), curvature: s.curvature}
	for degrees, term := range s.all() {
		p.set(pick(degrees), term)
	}
	return p
}

// wall returns the series as a wall: a plane or quadric if it is one, as those are solved exactly.
func (s *series) wall() wall {
	var w wall
	for degrees, term := range s.all() {
		if term == 0 {
			continue
		}
		var slots []int
		for slot, degree := range degrees {
			for range degree {
				slots = append(slots, slot)
			}
		}
		switch len(slots) {
		case 0:
			w.constant = term
		case 1:
			w.slope[slots[0]] = term
		case 2:
			w.curved = true
			w.square[slots[0]][slots[1]] += term / 2
			w.square[slots[1]][slots[0]] += term / 2
		default:
			return wall{series: s, curved: true}
		}
	}
	return w
}

func horner(terms []float64, t float64) (value, slope float64) {
	for i := len(terms) - 1; i >= 0; i-- {
		value, slope = value*t+terms[i], slope*t+value
	}
	return value, slope
}

func (s *series) eval(u vec) (value float64, gradient vec) {
	n := s.size[0]
	for k := s.size[2] - 1; k >= 0; k-- {
		var sheet, dx, dy float64
		for j := s.size[1] - 1; j >= 0; j-- {
			row, slope := horner(s.terms[n*(j+s.size[1]*k):][:n], u[0])
			sheet, dx, dy = sheet*u[1]+row, dx*u[1]+slope, dy*u[1]+sheet
		}
		value, gradient = value*u[2]+sheet, vec{gradient[0]*u[2] + dx, gradient[1]*u[2] + dy, gradient[2]*u[2] + value}
	}
	return value, gradient
}

// overhang is how far a series is trusted, in a frame's units: a little beyond the box.
const overhang = 1.001

// roots is as for a wall, within the box.
func (s *series) roots(roots []float64, from, along vec, slack float64) []float64 {
	low, high := math.Inf(-1), math.Inf(1)
	for slot, step := range along {
		if step != 0 {
			a, b := (-overhang-from[slot])/step, (overhang-from[slot])/step
			low, high = max(low, min(a, b)), min(high, max(a, b))
		}
	}
	if low >= high {
		return roots
	}
	return scanRoots(roots, func(t float64) (float64, float64) {
		value, gradient := s.eval(from.plus(t, along))
		return value, gradient.dot(along)
	}, low, high, s.size[0]+s.size[1]+s.size[2], slack)
}

// crossings is as for a wall, within the box.
func (s *series) crossings(roots []float64, u vec, slot int, slack float64) []float64 {
	var buffer [maxTerms]float64
	line, a, b := buffer[:s.size[slot]], (slot+1)%maxSlots, (slot+2)%maxSlots
	step, stepA, stepB := s.stride(slot), s.stride(a), s.stride(b)
	for j, outer := 0, 1.0; j < s.size[b]; j, outer = j+1, outer*u[b] {
		for i, power := 0, outer; i < s.size[a]; i, power = i+1, power*u[a] {
			for k := range line {
				line[k] += power * s.terms[k*step+i*stepA+j*stepB]
			}
		}
	}
	steps, bend := 1, 0.0 // one step is enough if the slope cannot change sign
	for k := 2; k < len(line); k++ {
		if bend += float64(k) * math.Abs(line[k]); bend >= math.Abs(line[1]) {
			steps = 2 * len(line)
		}
	}
	return scanRoots(roots, func(t float64) (float64, float64) { return horner(line, t) }, -overhang, overhang, steps, slack)
}
