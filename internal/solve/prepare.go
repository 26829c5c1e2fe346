package solve

import (
	"fmt"
	"slices"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/form/tensor"
	"github.com/pounet/pounet/internal/hp"
	"github.com/pounet/pounet/internal/mesh"
	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/problem"
	"github.com/pounet/pounet/internal/solution"
	"github.com/pounet/pounet/internal/space"
)

// errNoStart says that the state of rest would tell Newton's method nothing of the parameters.
var errNoStart = fmt.Errorf("%w, with no guess", galerkin.ErrUnsuitable)

// prepare builds the first mesh, and the form on it.
func (s *solver) prepare(p *problem.Problem, seed galerkin.Seed) (err error) {
	s.limits = hp.StrategyFor(len(p.Coordinates))
	// A plate's coarse space needs a moment that varies. Its round-off grows fast as its elements shrink, so it also prefers high degrees.
	if s.limits.KeepMesh = s.Parts > 0; slices.Contains(p.Weak.Kinds, problem.Bending) {
		const most, growth = 20, 1.5
		s.limits.Least, s.limits.Most, s.limits.Growth = s.limits.Least+2, max(s.limits.Most, most), min(s.limits.Growth, growth)
	}
	first := hp.Piece{Degree: max(s.limits.First, s.limits.Least)}
	if s.Degree != nil {
		if *s.Degree < s.limits.Least {
			return galerkin.ErrUnsuitable
		}
		// A high degree gets a round at the usual one first, so that a time limit finds a model.
		s.limits.Least, s.limits.Most, first.Degree = *s.Degree, *s.Degree, min(first.Degree, *s.Degree)
	}
	s.Form = &galerkin.Form{Problem: p}
	if float64(max(1, s.Parts))*s.leastWords(hp.Piece{Degree: s.limits.Least}) > s.words() {
		return solution.ErrNoRoom
	}
	foresees := s.Parts == 0 && s.Degree == nil && s.Tolerance <= hp.Unresolved
	hugs := foresees && len(p.Coordinates) == 2 // in a solid, that cost up to four times as much
	m := meshOf(s.run.Pool, p, s.Parts, hugs)
	if hugs && m.HasHoles() {
		s.limits = s.limits.Bolder()
		first.Degree = s.limits.First
	}
	if s.Form, err = galerkin.New(s.run.Pool, p, m); err != nil {
		return err
	}
	hasGuess := slices.ContainsFunc(p.Guesses, func(guess *problem.Residual) bool { return guess != nil })
	if s.Seed = seed; len(p.Parameters) > 0 && !s.Linear && !hasGuess && seed == nil {
		return errNoStart
	}
	if sides := s.Sides(); len(sides) > 1 && p.Spectrum == nil && len(m.Elements) == 1 && s.Weak.Radius < 0 && s.Parts == 0 && s.Degree == nil && !p.Hard && len(p.Peaks) == 0 && !p.HasTables() && !p.Weak.MayHide() {
		s.separable = tensor.New(s.run.Pool, p, sides)
	}
	// The global unknowns are eliminated together with the last face, so there must be one.
	if len(m.Elements) == 1 && (s.Parts == 0 || len(s.Totals)+len(s.Weak.Pins) > 0) {
		m.Divide(1 << len(s.Coordinates))
		m.Update(s.run.Pool)
	}
	// The first mesh must hold many more functions than the modes that are wanted.
	const forMode = 10
	if size := space.Size(len(s.Coordinates), first.Degree); p.Spectrum != nil && s.Parts == 0 && len(m.Elements)*size < forMode*p.Spectrum.Modes {
		m.Divide(forMode*p.Spectrum.Modes/size + 1)
		m.Update(s.run.Pool)
	}
	// A solid's first mesh that has many elements, or only cut ones, is costly. A degree less halves that.
	const manyElements = 100
	isWhole := func(e *mesh.Element) bool { return !e.Cut }
	if len(s.Coordinates) == 3 && s.Degree == nil && (len(m.Elements) > manyElements || !slices.ContainsFunc(m.Elements, isWhole)) {
		first.Degree = max(first.Degree-1, s.limits.Least)
	}
	s.pieces = cloud.Map(m.Elements, func(e *mesh.Element) hp.Piece { return hp.Piece{Box: e.Box, Degree: first.Degree} })
	if foresees {
		s.gradeIntoWedges()
	}
	return nil
}

// gradeIntoWedges does so if the first round stays small, so that a limit on time or memory still finds a model.
func (s *solver) gradeIntoWedges() {
	const mostWords, mostShare = 4e6, 0.05
	s.FindWedges()
	changes := hp.Foresee(s.pieces, s.Wedges, s.Tolerance)
	if graded := slices.Concat(changes...); len(graded) > len(s.pieces) && s.leastWords(graded...) < min(mostWords, mostShare*s.words()) {
		s.pieces = hp.Apply(s.Mesh, s.run.Pool, s.pieces, changes)
	}
}

// firstMesh returns the coarsest that follows the problem's features.
func firstMesh(pool *parallel.Pool, p *problem.Problem) *mesh.Mesh { return meshOf(pool, p, 0, false) }

// meshOf returns one of some equal parts or, if that is zero, one that follows the problem's features, and may hug its holes.
func meshOf(pool *parallel.Pool, p *problem.Problem, parts int, hug bool) *mesh.Mesh {
	domain := mesh.Domain{Features: p.Features, Materials: p.Materials}
	if p.Weak != nil {
		domain.Shape, domain.Zones = p.Weak.Shape, p.Weak.Zones
	}
	for _, c := range p.Coordinates {
		domain.Box.Low, domain.Box.High = append(domain.Box.Low, c.Low), append(domain.Box.High, c.High)
		domain.Periodic = append(domain.Periodic, c.Periodic)
	}
	m := mesh.New(domain)
	if parts > 0 {
		m.Divide(parts)
	} else {
		var foci []mesh.Focus
		for _, peak := range p.Peaks {
			foci = append(foci, mesh.Focus(peak))
		}
		m.Follow(p.Features, foci, hug)
	}
	m.Update(pool)
	return m
}
