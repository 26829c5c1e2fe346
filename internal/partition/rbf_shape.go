package partition

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/network"
)

// An RBFShape is an RBF partition in training. Its parameters are the centres,
// one after another, and then the widths. Its tape gives the logits.
type RBFShape struct {
	Inputs, Parts int
	// Width, if not zero, asks for the paper's start: centres uniform in
	// [-1, 1]^d, all of this width. Otherwise the centres are spread over the
	// data and the widths follow their spacing.
	Width float64
}

// Overlap is a starting width over the spacing of the centres. Wider parts are
// so alike that round-off limits the fit; narrower ones blend too few polynomials.
var Overlap = 1.3

// lloydSteps is enough for nearly even centres; training moves them further.
const lloydSteps = 20

// Size returns the number of parameters.
func (s RBFShape) Size() int { return s.Parts * (s.Inputs + 1) }

// split returns views of the centres, as columns, and of the widths.
func (s RBFShape) split(parameters []float64) (centres linalg.Matrix, widths []float64) {
	return linalg.View(s.Inputs, s.Parts, parameters), parameters[s.Inputs*s.Parts : s.Size()]
}

// Start draws the parameters that training on the rows of x begins with.
func (s RBFShape) Start(rng *rand.Rand, x linalg.Matrix) []float64 {
	parameters := make([]float64, s.Size())
	centres, widths := s.split(parameters)
	width := s.Width
	if width == 0 {
		spreadCentres(rng, centres, x)
		width = Overlap * spacing(centres)
	} else {
		for i := range centres.Data {
			centres.Data[i] = 2*rng.Float64() - 1
		}
	}
	for part := range widths {
		widths[part] = width
	}
	return parameters
}

// spreadCentres puts each centre on the point farthest from those before it,
// and then evens them out by Lloyd's steps.
func spreadCentres(rng *rand.Rand, centres, x linalg.Matrix) {
	b := jet.Batch{Space: jet.Values, Arena: new(jet.Arena), N: x.Rows}
	logit, best, owner := b.New(), b.New(), make([]int, x.Rows)
	claim := func(part int) {
		radialLogit(b, logit, x, centres.Col(part), 1)
		for i, v := range logit {
			if part == 0 || v > best[i] {
				best[i], owner[i] = v, part
			}
		}
	}
	point := rng.IntN(x.Rows)
	for part := range centres.Cols {
		for j := range x.Cols {
			centres.Set(j, part, x.At(point, j))
		}
		claim(part)
		point = max(0, slices.Index(best, slices.Min(best)))
	}
	for range lloydSteps {
		moveToMeans(centres, x, owner)
		for part := range centres.Cols {
			claim(part)
		}
	}
}

// moveToMeans moves each centre that owns any points to their mean.
func moveToMeans(centres, x linalg.Matrix, owner []int) {
	counts := make([]float64, centres.Cols)
	for i, part := range owner {
		counts[part]++
		centre := centres.Col(part)
		for j := range centre {
			centre[j] += (x.At(i, j) - centre[j]) / counts[part]
		}
	}
}

// spacing returns the mean distance from a centre to the nearest that differs
// from it, or 1 if none does.
func spacing(centres linalg.Matrix) float64 {
	sum, offset := 0.0, make([]float64, centres.Rows)
	for part := range centres.Cols {
		nearest := math.Inf(1)
		for other := range centres.Cols {
			kernel.Sub(offset, centres.Col(part), centres.Col(other))
			if squared := kernel.Dot(offset, offset); squared > 1e-24 {
				nearest = min(nearest, squared)
			}
		}
		sum += math.Sqrt(nearest)
	}
	if math.IsInf(sum, 1) {
		return 1
	}
	return sum / float64(centres.Cols)
}

// Partition returns the partition that the parameters stand for.
func (s RBFShape) Partition(parameters []float64) Partition {
	centres, widths := s.split(slices.Clone(parameters))
	r := &RBF{Widths: widths}
	for part := range s.Parts {
		r.Centres = append(r.Centres, centres.Col(part))
	}
	return Partition{RBF: r}
}

// Coordinates returns the points x as the partition sees them.
func (RBFShape) Coordinates(x linalg.Matrix) linalg.Matrix { return x }

// NewTape returns a tape at the rows of x.
func (s RBFShape) NewTape(x linalg.Matrix) network.Tape { return rbfTape{s, x} }

type rbfTape struct {
	RBFShape
	x linalg.Matrix
}

func (t rbfTape) Forward(b jet.Batch, parameters []float64, logits linalg.Matrix) {
	centres, widths := t.split(parameters)
	for part, width := range widths {
		radialLogit(b, logits.Col(part), t.x, centres.Col(part), width)
	}
}

func (t rbfTape) Backward(b jet.Batch, parameters []float64, dLogits linalg.Matrix, gradient []float64) {
	defer b.Release(b.Mark())
	centres, widths := t.split(parameters)
	dCentres, dWidths := t.split(gradient)
	offset, weighted := b.New(), b.New()
	for part, width := range widths {
		scale := 2 / (width * width)
		for j, c := range centres.Col(part) {
			kernel.Affine(offset, t.x.Col(j), 1, -c)
			kernel.Mul(weighted, offset, dLogits.Col(part))
			dCentres.Col(part)[j] += scale * kernel.Sum(weighted)
			dWidths[part] += scale / width * kernel.Dot(weighted, offset)
		}
	}
}
