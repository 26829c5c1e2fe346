package galerkin

import (
	"errors"
	"math"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/space"
)

// A piece is a part of the boundary on which one set of conditions holds.
type piece struct {
	geom.Rule
	conditions []int
}

// pieces divides an element's boundary by the conditions that hold on it, and at the surfaces of any shapes.
func (f *Form) pieces(arena *jet.Arena, e *mesh.Element, count int, shapes ...*geom.Shape) (pieces []piece) {
	for _, rule := range f.Mesh.DividedBoundary(e, count, shapes...) {
		parts := []piece{{Rule: rule}}
		for k, condition := range f.Weak.Conditions {
			for i, part := range parts {
				in := f.onPlace(arena, condition.Place, part.Rule)
				if len(in) == 0 {
					continue
				}
				if len(in) < len(part.Weights) {
					parts = append(parts, piece{part.Pick(complement(in, len(part.Weights))), part.conditions})
					parts[i].Rule = part.Pick(in)
				}
				parts[i].conditions = append(slices.Clone(part.conditions), k)
			}
		}
		pieces = append(pieces, parts...)
	}
	return pieces
}

// complement returns the numbers below n that a rising list lacks.
func complement(list []int, n int) (rest []int) {
	for i := range n {
		if _, has := slices.BinarySearch(list, i); !has {
			rest = append(rest, i)
		}
	}
	return rest
}

// onPlace returns the points of a rule on the boundary that belong to a place, which fixes at most one coordinate.
func (f *Form) onPlace(arena *jet.Arena, place *problem.Place, rule geom.Rule) []int {
	for axis, at := range place.At {
		c := f.Coordinates[axis]
		slack := model.Range{Low: c.Low, High: c.High}.Slack()
		lies := func(i int) bool {
			return math.Abs(rule.Points.At(i, axis)-at) <= slack && math.Abs(rule.Normals.At(i, axis)) == 1
		}
		if !slices.ContainsFunc(rule.Normals.Col(axis), func(n float64) bool { return math.Abs(n) == 1 }) {
			return nil
		}
		return slices.DeleteFunc(place.Select(arena, rule.Points), func(i int) bool { return !lies(i) })
	}
	return place.Select(arena, rule.Points)
}

// onAxis says whether a rule lies on the axis of symmetry, which has no area and needs no condition.
func (f *Form) onAxis(rule geom.Rule) bool {
	return f.Weak.Radius >= 0 && slices.Max(rule.Points.Col(f.Weak.Radius)) == 0
}

func (f *Form) boundarySites(arena *jet.Arena, e *interior, count int, shapes ...*geom.Shape) (sites []site, err error) {
	for _, p := range f.pieces(arena, e.Element, count, shapes...) {
		if f.onAxis(p.Rule) {
			continue
		}
		conditions, err := f.Weak.Boundary(p.conditions)
		if err != nil {
			return nil, f.explain(err, p.Rule)
		}
		sites = append(sites, site{Rule: p.Rule, Integrand: conditions.Integrand, conditions: conditions})
	}
	return sites, nil
}

func (f *Form) explain(err error, rule geom.Rule) error {
	missing, isMissing := errors.AsType[*problem.MissingCondition](err)
	if !isMissing {
		return ErrUnsuitable
	}
	point := make([]float64, f.dim())
	for axis := range point {
		point[axis] = rule.Points.At(rule.Points.Rows/2, axis)
	}
	return problem.MissingOnBoundary(f.Fields[missing.Field], f.Describe(point))
}

// Sides returns the conditions at the low and the high end of each axis, if the domain is the whole box and each side has one set.
// Otherwise it returns nil. A side that is periodic, or an axis of symmetry, has nil.
func (f *Form) Sides() (sides [][2]*problem.Boundary) {
	if f.Mesh.Shape != nil {
		return nil
	}
	sides, agree := make([][2]*problem.Boundary, f.dim()), true
	jet.WithArena(func(arena *jet.Arena) {
		for _, e := range f.Mesh.Elements {
			for _, p := range f.pieces(arena, e, 3) {
				axis := slices.IndexFunc(cloud.Count(f.dim()), func(axis int) bool { return p.Normals.At(0, axis) != 0 })
				if side := &sides[axis][int(p.Normals.At(0, axis)+1)/2]; !f.onAxis(p.Rule) {
					conditions, _ := f.Weak.Boundary(p.conditions)
					agree, *side = agree && (*side == nil || *side == conditions), conditions
				}
			}
		}
	})
	if !agree {
		return nil
	}
	return sides
}

// A census is what the conditions on the whole boundary come to.
type census struct {
	used       []bool // by condition
	missing    error
	unsuitable bool
	// anchored says that a condition gives a value on the axis of symmetry.
	anchored bool
	// given and free say, for each transported field, whether its speed is ever
	// inward or outward where it has a condition, and where it has none.
	given, free [][2]bool
}

// checkConditions counts the conditions on each piece of the boundary, and finds which way each transported field flows.
func (f *Form) checkConditions() error {
	c := census{used: make([]bool, len(f.Weak.Conditions)), given: make([][2]bool, len(f.Fields)), free: make([][2]bool, len(f.Fields))}
	jet.WithArena(func(arena *jet.Arena) {
		for _, e := range f.Mesh.Elements {
			c.unsuitable = c.unsuitable || e.Cut && f.Weak.Twists()
			for _, p := range f.pieces(arena, e, 3) {
				f.count(arena, &c, e, p)
			}
			for _, condition := range f.Weak.Conditions {
				for axis, at := range condition.Place.At {
					c.unsuitable = c.unsuitable || !condition.Place.OnBoundary && len(f.Mesh.InnerSlice(e, axis, at, 1)) > 0
				}
			}
		}
	})
	for field, kind := range f.Weak.Kinds {
		if given, free := c.given[field], c.free[field]; kind == problem.Transported {
			if given[1] { // the equation was typed with the other sign
				f.orientations[field], free[0] = -1, free[1]
			}
			c.unsuitable = c.unsuitable || given[0] == given[1] || free[0]
		}
	}
	if c.missing != nil && f.dim() > 1 {
		return c.missing
	}
	// On a line, a condition elsewhere or on an integral may stand in for the missing one.
	if c.unsuitable || slices.Contains(c.used, false) || c.missing != nil && (c.anchored || len(f.Totals)+len(f.Weak.Pins) > len(f.Parameters)) {
		return ErrUnsuitable
	}
	return c.missing
}

func (f *Form) count(arena *jet.Arena, c *census, e *mesh.Element, p piece) {
	for _, k := range p.conditions {
		c.used[k] = true
		c.anchored = c.anchored || f.onAxis(p.Rule) && slices.ContainsFunc(f.Weak.Conditions[k].Slots, func(slot problem.Slot) bool { return slot.Order() == 0 })
	}
	if f.onAxis(p.Rule) {
		return
	}
	defer arena.Release(arena.Mark())
	drift := f.drift(arena, e, p.Rule)
	conditions, err := f.Weak.Boundary(p.conditions)
	if missing, isMissing := errors.AsType[*problem.MissingCondition](err); isMissing && diffuses(drift, missing.Field) {
		if c.missing == nil {
			c.missing = f.explain(err, p.Rule)
		}
		return
	}
	if c.unsuitable = c.unsuitable || err != nil; err != nil {
		return
	}
	for field, given := range conditions.Given {
		flows := &c.free[field]
		if given {
			flows = &c.given[field]
		}
		speeds := drift.Col(2*field + 1)
		flows[0], flows[1] = flows[0] || slices.Min(speeds) < 0, flows[1] || slices.Max(speeds) > 0
	}
}

// drift returns each field's diffusivity and outward speed on a piece, where all the fields and their derivatives are 1.
func (f *Form) drift(arena *jet.Arena, e *mesh.Element, rule geom.Rule) linalg.Matrix {
	ones := space.Matrix(arena, len(rule.Weights), len(f.Weak.Drift.Slots))
	for i := range ones.Data {
		ones.Data[i] = 1
	}
	at := problem.Arguments{Points: rule.Points, Normals: rule.Normals, Material: e.Material, Slots: ones, Scalars: f.startingScalars()}
	if t := f.Time; t != nil {
		at.Times = []float64{t.Low + (t.High-t.Low)/math.E}
	}
	return f.Weak.Drift.Eval(arena, at, false)
}

// diffuses says whether a field diffuses across a piece of the boundary. Where its equation degenerates it does not, and may need no condition.
func diffuses(drift linalg.Matrix, field int) bool {
	for i, diffusivity := range drift.Col(2 * field) {
		if diffusivity == 0 || !kernel.IsFinite(diffusivity+drift.At(i, 2*field+1)) {
			return false
		}
	}
	return true
}
