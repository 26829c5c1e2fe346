package galerkin

import (
	"math"
	"slices"

	"github.com/pounet/pounet/internal/frontal"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// An element is one of the mesh's, with its polynomials and the points of its integrals.
type element struct {
	*interior
	// sides has a site for each of its faces, and then any of its corners. They have so many traces.
	sides  []site
	traces int
	// constraints are its parts of the global equations.
	constraints []constraintSite
	// loads are its shares of the sources at points.
	loads []site
	// leaves are those of the fine and the coarse Jacobian, if a linear problem has found them.
	leaves [2]*frontal.Leaf
	// pencil has its matrices in an initial-value problem, and symmetric says whether they are.
	pencil    []linalg.Matrix
	symmetric bool
}

// An interior is the part of an element that does not depend on its neighbours.
type interior struct {
	*mesh.Element
	*space.Basis
	volume   site
	boundary []site
	measure  float64
	// penalty is γ, over its value for a whole box.
	penalty float64
}

// A site is a rule, and what is integrated with it.
type site struct {
	geom.Rule
	*problem.Integrand
	conditions *problem.Boundary // on the boundary

	// On a face: its number in the system, which of its sides the element is, and the place of its first trace among the element's.
	face                *face
	number, side, first int
}

func (e *element) addSide(at site) {
	at.first, e.traces = e.traces, e.traces+len(at.face.degrees)
	e.sides = append(e.sides, at)
}

// A face is one of the mesh's, with the polynomials of its traces.
type face struct {
	*space.Trace
	of      *mesh.Face
	rules   [2]geom.Rule
	roots   []float64 // of the weights
	sides   [2]int    // the lower and the higher of its elements' degrees
	degrees []int     // of each trace
}

// points returns how many a rule needs along an axis. Gauss's are exact for a linear
// integrand on a box. Any other gets one more, and the estimate checks that with more still.
func points(degree int, in *problem.Integrand, cut bool) int {
	if in.Degree <= 1 && !cut {
		return degree + 1
	}
	return degree + 2
}

func (f *Form) newFace(arena *jet.Arena, of *mesh.Face, lower, higher int) *face {
	count := higher + 1
	if !of.Whole() || !f.Linear || f.Weak.Volume.Degree > 1 {
		count++
	}
	made := &face{of: of, rules: of.Rules(count), sides: [2]int{lower, higher}}
	for _, trace := range f.Weak.Traces {
		// With constant coefficients, a diffusive flux on a flat face has one degree less than either element, and a
		// trace need hold no more (Lehrenfeld and Schöberl, 2016). That leaves the elements' highest terms free.
		degree := lower - 1
		switch {
		case trace.Full:
			degree = higher
		case !of.Flat():
			degree = lower
		}
		made.degrees = append(made.degrees, degree)
	}
	made.Trace = space.NewTrace(arena, made.rules[0], of.Box(), of.Whole(), slices.Max(append(made.degrees, 0)))
	made.roots = slices.Clone(space.Roots(arena, made.rules[0].Weights))
	return made
}

// element returns one of a degree, with as much as can stay of the one before.
func (f *Form) element(arena *jet.Arena, of *mesh.Element, degree int, faces []*face) (e *element, err error) {
	e, old := new(element), f.elements[of]
	for _, shared := range of.Faces {
		at := site{Integrand: f.Weak.Face, face: faces[shared.Index], number: shared.Index, side: slices.Index(shared.Sides[:], of)}
		at.Rule = at.face.rules[at.side]
		e.addSide(at)
	}
	switch {
	case old == nil || old.Degree != degree:
		if e.interior, err = f.newInterior(arena, of, degree, e.sides); err != nil {
			return nil, err
		}
	case !f.Weak.Twists() && slices.EqualFunc(old.sides, e.sides, func(a, b site) bool { return a.face == b.face }): // hinges are made afresh
		e.interior, e.leaves, e.pencil, e.symmetric = old.interior, old.leaves, old.pencil, old.symmetric
		return e, nil
	default:
		e.interior = old.interior
	}
	if (of.Cut || len(f.Materials) > 1 || f.Mesh.Shape != nil) && !f.isClosed(e) {
		return nil, ErrUnsuitable
	}
	return e, nil
}

// isClosed says whether an element's faces and boundary enclose its volume, by the divergence theorem. If
// round-off in the geometry had lost one of them, it would silently act as an insulated wall.
func (f *Form) isClosed(e *element) bool {
	const slack = 1e-4
	box, flux, whole := e.Element.Box, make([]float64, f.dim()), make([]float64, f.dim())
	for _, at := range slices.Concat(e.sides, e.boundary) {
		for axis := range flux {
			// The field is the distance from a plane outside the box or, under a symmetry, from the axis, which has no site.
			from := box.Low[axis] - box.Width(axis)
			if axis == f.Weak.Radius && box.Low[axis] == 0 {
				from = 0
			}
			for i, weight := range at.Weights {
				term := weight * at.Normals.At(i, axis) * (at.Points.At(i, axis) - from)
				flux[axis], whole[axis] = flux[axis]+term, whole[axis]+math.Abs(term)
			}
		}
	}
	for axis, sum := range flux {
		if !(math.Abs(sum-e.measure) <= slack*whole[axis]) {
			return false
		}
	}
	return true
}

func (f *Form) newInterior(arena *jet.Arena, of *mesh.Element, degree int, sides []site) (e *interior, err error) {
	e = &interior{Element: of, penalty: 1}
	if e.volume = f.volumeSite(of, points(degree, f.Weak.Volume, of.Cut)); of.Cut {
		e.Basis = space.NewCut(arena, of.Box, degree, e.volume.Rule, of.Slender)
	} else {
		e.Basis = space.New(of.Box, degree)
	}
	e.measure = kernel.Sum(e.volume.Weights)
	if e.boundary, err = f.boundarySites(arena, e, degree+2); err != nil || !of.Cut {
		return e, err
	}
	e.penalty = f.cutPenalty(arena, e, slices.Concat(sides, e.boundary))
	return e, nil
}

// volumeSite returns one with a count of points along each axis, and one more for each row of a rough table, up to mostRows in the whole domain.
func (f *Form) volumeSite(e *mesh.Element, count int) site {
	const mostRows = 1 << 18
	if f.Grain > 0 {
		share := 0.0
		for axis := range f.dim() {
			share = max(share, e.Box.Width(axis)/f.Mesh.Box.Width(axis))
		}
		count += int(share * min(1/f.Grain, math.Pow(mostRows, 1/float64(f.dim()))))
	}
	return site{Rule: e.Volume(count), Integrand: f.Weak.Volume}
}

// justInside moves a face's points into the element by a few units of round-off, so
// that a coefficient which jumps there has the element's own value.
func (f *Form) justInside(arena *jet.Arena, rule geom.Rule) linalg.Matrix {
	const units = 0x1p-49
	places := space.Matrix(arena, rule.Points.Rows, f.dim())
	places.CopyFrom(rule.Points)
	for axis, c := range f.Coordinates {
		kernel.Axpy(places.Col(axis), -units*max(math.Abs(c.Low), math.Abs(c.High)), rule.Normals.Col(axis))
	}
	return places
}

// The method is stable if the penalties outweigh the fluxes that the polynomials can have on the faces:
//
//	Σ ∫face g²/γ  <  ∫element g²,   for every g of degree p - 1.
//
// Between two ends a width h apart, γ = p(p + 1)/h makes that an equality. Polynomials of a total degree
// cannot be at their largest on all sides at once, so penaltyMargin times as much serves for a box.
const penaltyMargin = 2

// A diffusivity that depends on the solution may be larger on a face than inside, by up to this further margin.
// Past that, the discrete solutions turn back at folds that the problem does not have.
const variationMargin = 8

// boxPenalties sets those of an element's box, at the points of a surface.
func boxPenalties(dst []float64, e *interior, rule geom.Rule) {
	for i := range dst {
		if i > 0 && rule.Counts != nil { // a whole face has one normal
			dst[i] = dst[0]
			continue
		}
		dst[i] = penaltyMargin * float64(e.Degree*(e.Degree+1)) * e.Reciprocal(rule.Normals, i)
	}
}

// cutPenalty returns the factor on its box's penalties that gives a cut element the same margin.
// That is the largest eigenvalue of the inequality above.
func (f *Form) cutPenalty(arena *jet.Arena, e *interior, surfaces []site) float64 {
	const margin, iterations = 1.5, 12
	defer arena.Release(arena.Mark())
	n := space.Size(f.dim(), e.Degree-1)
	gram := space.Matrix(arena, n, n)
	gram.Zero()
	for _, at := range surfaces {
		if at.conditions != nil && !slices.Contains(at.conditions.Given, true) {
			continue
		}
		mark, scale := arena.Mark(), arena.Floats(len(at.Weights))
		boxPenalties(scale, e, at.Rule)
		kernel.Div(scale, at.Weights, scale)
		table := e.Tabulate(arena, at.Points, space.Roots(arena, scale), nil)
		e.Orthonormalise(table)
		linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, table.Columns(0, n), table.Columns(0, n), 1, gram)
		arena.Release(mark)
	}
	v, next, largest := arena.Floats(n), arena.Floats(n), 0.0
	for i := range v {
		v[i] = gram.At(i, i) * (1 + 0.3*math.Sin(float64(i*i)))
	}
	for range iterations {
		linalg.Gemv(linalg.Plain, 1/math.Sqrt(kernel.SumSquares(v)+math.SmallestNonzeroFloat64), gram, v, 0, next)
		v, next, largest = next, v, math.Sqrt(kernel.SumSquares(next))
	}
	return max(margin*largest, 1.0/penaltyMargin)
}

// faceData returns the normals of a surface, with the further columns that the weak form reads.
func (f *Form) faceData(arena *jet.Arena, e *interior, rule geom.Rule) linalg.Matrix {
	dim := f.dim()
	data := space.Matrix(arena, len(rule.Weights), f.Weak.FaceColumns())
	data.Columns(0, dim).CopyFrom(rule.Normals)
	boxPenalties(data.Col(dim), e, rule)
	factor := e.penalty
	if f.Weak.MayDegenerate {
		factor *= variationMargin
	}
	kernel.Affine(data.Col(dim), data.Col(dim), factor, 0)
	for field, sign := range f.orientations {
		kernel.Affine(data.Col(dim+1+field), data.Col(dim), 0, sign)
	}
	if f.Weak.Twists() { // the normals, turned along the face
		rule.Normals = linalg.View(data.Rows, dim, slices.Concat(data.Col(1), data.Col(0)))
		boxPenalties(data.Col(data.Cols-1), e, rule)
	}
	return data
}

// arguments returns those of a site's integrand, with room for its slots.
func (s *System) arguments(arena *jet.Arena, e *interior, at *site, scalars []float64) problem.Arguments {
	arguments := problem.Arguments{Points: at.Points, Material: e.Material, Scalars: scalars, Times: s.instants.times(arena, at.Points.Rows)}
	if at.Normals.Cols > 0 {
		arguments.Normals = s.instants.stack(arena, s.faceData(arena, e, at.Rule))
	}
	if at.face != nil && len(s.Kinks) > 0 {
		arguments.Points = s.justInside(arena, at.Rule)
	}
	arguments.Points = s.instants.stack(arena, arguments.Points)
	arguments.Slots = space.Matrix(arena, arguments.Points.Rows, len(at.Slots))
	return arguments
}
