package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
)

// A linearisation is all the weighted rows of a slab, to first order in a step.
//
// Each matrix in it has a column for each of an element's coefficients, then one
// for each free scalar, and last the right side: minus the residual.
type linearisation struct {
	// own holds each element's own rows, reduced to a triangle.
	own []linalg.Matrix
	// integrals holds each element's part of each integral, or nothing.
	integrals []linalg.Matrix
	// joints holds each side's rows; the right side is half the jump.
	joints [][2]linalg.Matrix
	// totals has columns for the scalars alone.
	totals linalg.Matrix
	// pulls holds the norm of each free scalar's column.
	pulls []float64
	// start is the coefficients and scalars that the step starts from.
	start step
}

// Ridges on a step, beside a row on the value itself. They only decide what the
// rows leave open: what lies outside a cut element, or is not determined at all.
const (
	fullRidge = 1e-15
	cutRidge  = 1e-13
	// dataRidge keeps noise from driving a level that data leave open, such as a pressure's.
	dataRidge = 3e-8
)

// linearise sets the weights and returns the rows, or says where one is not finite.
func (s *slab) linearise() (*linearisation, error) {
	n := len(s.elements)
	l := &linearisation{own: make([]linalg.Matrix, n), integrals: make([]linalg.Matrix, n), joints: make([][2]linalg.Matrix, len(s.joints)), start: s.state()}
	faults, sizes := make([]error, n), linalg.New(len(s.Integrals), n)
	s.run.Pool.For(n, func(i int) {
		e := s.elements[i]
		if faults[i] = s.patience().Err(); faults[i] != nil {
			return
		}
		l.own[i], faults[i] = s.ownRows(e)
		l.integrals[i] = s.integralRows(e, sizes.Col(i))
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, err
	}
	for k := range s.Integrals {
		s.integralScales[k] = 1e-100
		for i := range n {
			s.integralScales[k] += sizes.At(k, i)
		}
	}
	s.compareMaterials()
	s.run.Pool.For(len(s.joints), func(k int) { l.joints[k] = s.jointRows(s.joints[k]) })
	l.totals = s.totalRows(l)
	return l, nil
}

// split returns views of the three kinds of columns.
func (s *slab) split(a linalg.Matrix) (coefficients, scalars linalg.Matrix, right []float64) {
	n := a.Cols - s.free - 1
	return a.Columns(0, n), a.Columns(n, n+s.free), a.Col(a.Cols - 1)
}

func (s *slab) ownRows(e *element) (top linalg.Matrix, fault error) {
	count := len(e.c)
	for _, at := range e.sites {
		for _, r := range at.rows {
			if isOwn(r) {
				count += len(at.rule.Weights)
			}
		}
	}
	arena := arenas.Get().(*jet.Arena)
	defer arenas.Put(arena)
	defer arena.Release(jet.Mark{})
	stride, width := (count+7)&^7|8, len(e.c)+s.free+1
	a := linalg.Matrix{Rows: count, Cols: width, Stride: stride, Data: arena.Floats(stride * width)}
	clear(a.Data)

	e.strengths, count = s.newStrengths(), 0
	s.eachRow(e, isOwn, func(at *site, r *row, m *sampler) {
		t := m.tangent(r.r, s.scalars)
		fault = cmp.Or(fault, t.fault())
		s.weighRow(at, r, t)
		coefficients, scalars, right := s.split(a.Slice(count, count+m.N, 0, width))
		t.addJacobian(coefficients, scalars, r.weights)
		r.amplify(a.Slice(count, count+m.N, 0, width-1))
		kernel.Affine(right, r.weighted(t.value), -1, 0)
		count += m.N
	})
	s.ridgeRows(e, a.Slice(count, a.Rows, 0, width))
	top, _ = linalg.Reduce(s.patience(), s.run.Pool, a, len(e.c)+s.free)
	return top, fault
}

// ridgeRows fills in a row for each coefficient: a ridge on its step, or the penalty on its roughness.
func (s *slab) ridgeRows(e *element, rows linalg.Matrix) {
	for k, c := range e.c {
		degree, ridge := e.terms[k/len(s.Fields)].Degree(), fullRidge
		if s.noisy && degree < 3 {
			ridge = dataRidge
		} else if e.cut {
			ridge = cutRidge
		}
		ridge *= math.Sqrt(e.volume) * float64(1+degree*degree) / s.scales[k%len(s.Fields)]
		if penalty := s.smoothness * s.dataWeight * s.roughnessOf(e, k); penalty > ridge {
			ridge = penalty
			rows.Set(k, rows.Cols-1, -penalty*c)
		}
		rows.Set(k, k, ridge)
	}
}

// weighted turns the residual's values into the row's weighted misses, and returns them.
func (r *row) weighted(values []float64) []float64 {
	if r.target != nil {
		kernel.Sub(values, values, r.target)
	}
	r.apply(values)
	return values
}

func (t tangent) isFinite() bool {
	sum := kernel.Sum(t.value) + kernel.Sum(t.partials.Data)
	return kernel.IsFinite(sum)
}

// fault returns the error for the first point where the tangent is not finite, if any.
func (t tangent) fault() error {
	for k := -1; k < t.partials.Cols; k++ {
		values := t.value
		if k >= 0 {
			values = t.partials.Col(k)
		}
		if sum := kernel.Sum(values); !kernel.IsFinite(sum) {
			i := max(0, slices.IndexFunc(values, func(v float64) bool { return !kernel.IsFinite(v) }))
			point := make([]float64, t.rule.Points.Cols)
			for j := range point {
				point[j] = t.rule.Points.At(i, j)
			}
			return t.r.NotFinite(point)
		}
	}
	return nil
}

// integralRows returns the element's part of each integral, unweighted, and sets sizes to S of each.
func (s *slab) integralRows(e *element, sizes []float64) linalg.Matrix {
	if !slices.ContainsFunc(e.sites, func(at *site) bool { return at.rows[0].role == integrand }) {
		return linalg.Matrix{}
	}
	rows, gradient := linalg.New(len(s.Integrals), len(e.c)+s.free+1), make([]float64, len(e.c)+s.free+1)
	s.eachRow(e, withRole(integrand), func(at *site, r *row, m *sampler) {
		t := m.tangent(r.r, s.scalars)
		clear(gradient)
		t.pull(gradient, gradient[len(e.c):], at.rule.Weights)
		gradient[len(gradient)-1] = -kernel.Dot(t.value, at.rule.Weights)
		for k, g := range gradient {
			rows.Col(k)[r.index] += g
		}
		sizes[r.index] += kernel.Dot(s.termSizes(t, s.extentAlong), at.rule.Weights)
	})
	return rows
}

func (s *slab) jointRows(j *joint) (sides [2]linalg.Matrix) {
	for side, e := range j.sides {
		sides[side] = linalg.New(j.size()*len(j.rows), len(e.c)+s.free+1)
	}
	x, other := j.sides[0].extent(j.share), j.sides[1].extent(j.share)
	x.volume, x.degrees = min(x.volume, other.volume), slices.Clone(x.degrees)
	for axis, width := range other.widths {
		x.widths[axis], x.degrees[axis] = min(x.widths[axis], width), max(x.degrees[axis], other.degrees[axis])
	}
	s.sampleBoth(j, func(samplers [2]*sampler) {
		for k, r := range j.rows {
			// A jump in a flux matters most on the side that conducts least.
			tangents := [2]tangent{samplers[0].tangent(r.r, s.scalars), samplers[1].tangent(r.r, s.scalars)}
			weaker := tangents[0]
			if j.sides[0].material != j.sides[1].material && mean(s.termSizes(tangents[1], s.extentAlong)) < mean(s.termSizes(weaker, s.extentAlong)) {
				weaker = tangents[1]
			}
			x.share = j.share * max(j.sides[0].strengths.reach(r.r), j.sides[1].strengths.reach(r.r))
			r.weighing = s.weigh(weaker, x)
			for side, t := range tangents {
				rows := sides[side].Slice(k*j.size(), (k+1)*j.size(), 0, sides[side].Cols)
				atPoints := rows
				if j.modes.Cols > 0 {
					atPoints = t.NewMatrix(rows.Cols)
					atPoints.Zero()
				}
				coefficients, scalars, right := s.split(atPoints)
				t.addJacobian(coefficients, scalars, r.weights)
				kernel.Sub(right, tangents[1-side].value, t.value)
				kernel.Mul(right, right, r.weights)
				kernel.Affine(right, right, 0.5, 0)
				r.amplify(atPoints)
				if j.modes.Cols > 0 {
					linalg.Gemm(nil, linalg.Transposed, linalg.Plain, 1, j.modes, atPoints, 0, rows)
				}
			}
		}
	})
	return sides
}

func (s *solver) sampleBoth(j *joint, use func([2]*sampler)) {
	s.sample(j.sides[0], j.rules[0], func(first *sampler) {
		s.sample(j.sides[1], j.rules[1], func(second *sampler) { use([2]*sampler{first, second}) })
	})
}
