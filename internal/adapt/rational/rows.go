package rational

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/train"
)

// rows are the samples of one output, and the storage of their least squares.
type rows struct {
	x, y, sorted []float64
	order        []int     // of the points, by place
	scale        []float64 // the roots of the weights

	// The basis spans a line and the fractions of the poles spanned, unless further columns followed them.
	basis   linalg.Basis
	spanned poles
	// kept has, for each column offered to the basis, whether it was independent.
	kept  []bool
	arena jet.Arena
}

func newRows(s train.Samples) *rows {
	r := &rows{x: s.X.Col(0), y: s.Y.Col(0), order: cloud.Count(s.X.Rows)}
	slices.SortFunc(r.order, func(a, b int) int { return cmp.Compare(r.x[a], r.x[b]) })
	r.sorted = cloud.Choose(r.x, r.order)
	for i := range r.x {
		r.scale = append(r.scale, math.Sqrt(s.Weight(i)))
	}
	return r
}

// count returns the number of real coefficients of the poles' fractions.
func (p poles) count() int {
	return len(p) + len(cloud.Where(p, func(pole complex128) bool { return imag(pole) > 0 }))
}

// columns returns a matrix with any contents, which lasts until the arena is released.
func (r *rows) columns(count int) linalg.Matrix {
	return linalg.View(len(r.x), count, r.arena.Floats(len(r.x)*count))
}

// fractions returns, in the arena, the columns (x - p)^-power for a power of 1 or 2: the real
// part and then, for a complex pole, minus the imaginary part.
func (r *rows) fractions(of poles, power int) linalg.Matrix {
	columns, k := r.columns(of.count()), 0
	defer r.arena.Release(r.arena.Mark())
	work := r.columns(2)
	for _, p := range of {
		re, im, norm := columns.Col(k), work.Col(0), work.Col(1)
		if k++; imag(p) > 0 {
			im, k = columns.Col(k), k+1
		}
		kernel.Affine(re, r.x, 1, -real(p))
		kernel.Affine(norm, re, 0, imag(p)*imag(p)+1e-100)
		kernel.MulAdd(norm, re, re)
		kernel.Affine(im, re, 0, -imag(p))
		kernel.Div(re, re, norm)
		kernel.Div(im, im, norm)
		if power == 2 {
			kernel.Mul(norm, im, im)
			kernel.Mul(im, im, re)
			kernel.Add(im, im, im)
			kernel.Mul(re, re, re)
			kernel.Sub(re, re, norm)
		}
	}
	return columns
}

// span makes the basis that of a line and the fractions of some poles.
func (r *rows) span(of poles) {
	if len(r.kept) == 2+of.count() && slices.Equal(r.spanned, of) {
		return
	}
	defer r.arena.Release(r.arena.Mark())
	r.basis.Reset(len(r.x))
	r.spanned, r.kept = of, r.kept[:0]
	line := r.columns(2)
	kernel.Affine(line.Col(0), r.x, 0, 1)
	copy(line.Col(1), r.x)
	r.extend(line)
	r.extend(r.fractions(of, 1))
}

// extend offers the basis some more columns, which it overwrites.
func (r *rows) extend(block linalg.Matrix) {
	first := len(r.kept)
	r.kept = append(r.kept, make([]bool, block.Cols)...)
	block.ScaleRows(r.scale)
	for _, j := range r.basis.Append(nil, block) {
		r.kept[first+j] = true
	}
}

// solve returns the coefficients of the columns offered, 0 for those that depend on earlier ones, and sets the weighted residuals.
func (r *rows) solve(residuals []float64) []float64 {
	kernel.Mul(residuals, r.y, r.scale)
	found, coefficients := r.basis.Project(nil, linalg.View(len(r.x), 1, residuals)), make([]float64, len(r.kept))
	r.basis.Solve(found)
	for k, j := range cloud.Where(r.kept, func(kept bool) bool { return kept }) {
		coefficients[j] = found.At(k, 0)
	}
	return coefficients
}

func (r *rows) fit(with poles) fit {
	r.span(with)
	residuals := make([]float64, len(r.x))
	return fit{with, r.solve(residuals), residuals, math.Sqrt(kernel.SumSquares(residuals) / float64(len(r.x)))}
}

// leaveOneOut returns each value less its prediction without that point. To first
// order the poles' freedom is that of the squared fractions.
func (r *rows) leaveOneOut(f fit) []float64 {
	defer r.arena.Release(r.arena.Mark())
	r.span(f.poles)
	r.extend(r.fractions(f.poles, 2))
	residuals := make([]float64, len(r.x))
	for i, leverage := range r.basis.Leverages() {
		if residuals[i] = f.residuals[i] / r.scale[i] / (1 - leverage); 1-leverage < 1e-12 {
			residuals[i] = 1 // the others say nothing of this point
		}
	}
	return residuals
}

// error returns the RMS of leave-one-out residuals, but for those of the outermost points, which are extrapolated.
func (r *rows) error(residuals []float64) float64 {
	sum := 0.0
	for _, i := range r.order[1 : len(r.order)-1] {
		sum += r.scale[i] * residuals[i] * r.scale[i] * residuals[i]
	}
	return math.Sqrt(sum / float64(len(r.order)-2))
}

// gapAt returns the width of the gap between points that is nearest to a place.
func (r *rows) gapAt(place float64) float64 {
	above, _ := slices.BinarySearch(r.sorted, place)
	above = max(1, min(above, len(r.sorted)-1))
	return r.sorted[above] - r.sorted[above-1]
}

// worstPlace returns a pole over the run of points whose residuals add up to most, beside
// what noise would. So a low, broad peak is found as well as a sharp one.
func (r *rows) worstPlace(residuals []float64) (pole complex128) {
	sums := make([]float64, len(r.x)+1)
	for k, i := range r.order {
		sums[k+1] = sums[k] + residuals[i]
	}
	most := -1.0
	for length := 1; 2*length <= len(r.x); length *= 3 {
		perNoise := 1 / math.Sqrt(float64(length))
		for first := 0; first+length <= len(r.x); first++ {
			if merit := math.Abs(sums[first+length]-sums[first]) * perNoise; merit > most {
				low, high := r.sorted[max(0, first-1)], r.sorted[min(first+length, len(r.x)-1)]
				most, pole = merit, complex((low+high)/2, (high-low)/2)
			}
		}
	}
	return pole
}

// distance returns how far a pole is from the stretch that the points cover.
func (r *rows) distance(p complex128) float64 {
	return math.Hypot(max(0, r.sorted[0]-real(p), real(p)-r.sorted[len(r.x)-1]), imag(p))
}

// isSound says that a fit's terms do not cancel, and that no pole hides between
// two points, unless the data call for it: the fit is exact, or its last poles gained a leap.
func (r *rows) isSound(f fit, gain float64) bool {
	const exact, narrowest = 1e-9, 0.25
	defer r.arena.Release(r.arena.Mark())
	columns, sum := r.fractions(f.poles, 1), 0.0
	for j := range columns.Cols {
		low, high := cloud.Range(columns.Col(j))
		sum += math.Abs(f.coefficients[2+j]) * max(-low, high)
	}
	hides := func(p complex128) bool { return r.distance(p) == imag(p) && imag(p) < narrowest*r.gapAt(real(p)) }
	return sum <= train.MostCancellation && (f.error < exact || gain > leastLeap || !slices.ContainsFunc(f.poles, hides))
}
