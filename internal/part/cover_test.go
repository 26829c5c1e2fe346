package part

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/mesh"
)

// domainOf returns a part's, with a material for each of its regions.
func domainOf(p *Part) mesh.Domain {
	axes := cloud.Count(p.Dim())
	domain := mesh.Domain{Box: p.Bounds(), Shape: p.Solid(axes, p.Whole), Periodic: make([]bool, p.Dim())}
	for region := 1; region < len(p.Whole); region++ {
		own := p.Solid(axes, append(make([]bool, region), true))
		if _, fill := own.Fit(domain.Box); fill != geom.Empty {
			domain.Materials = append(domain.Materials, geom.Intersect(domain.Shape, own))
		}
	}
	return domain
}

// splitAtRandom returns a first mesh of a domain, after so many more splits.
func splitAtRandom(domain mesh.Domain, splits int, seed uint64) *mesh.Mesh {
	m, random := mesh.New(domain), rand.New(rand.NewPCG(seed, 1))
	m.Follow(domain.Shape.Corners(domain.Box), nil, false)
	m.Update(nil)
	for range splits {
		e, axis := m.Elements[random.IntN(len(m.Elements))], random.IntN(len(domain.Periodic))
		m.Split(e, axis, e.Box.Low[axis]+[]float64{0.25, 0.5, 0.6}[random.IntN(3)]*e.Box.Width(axis))
		m.Update(nil)
	}
	return m
}

// checkCover holds each element to the divergence theorem, for a quintic on its box, and returns the measure of them all.
func checkCover(t *testing.T, m *mesh.Mesh, tolerance float64) (measure float64) {
	t.Helper()
	const count = 6
	for _, e := range m.Elements {
		lean := func(r geom.Rule, i int) (sum float64) {
			for axis, low := range e.Box.Low {
				sum += (r.Points.At(i, axis) - low) / e.Box.Width(axis) / float64(1+axis)
			}
			return 0.3 + sum
		}
		surfaces, volume := e.Boundary(count), e.Volume(count)
		for _, f := range e.Faces {
			if rules := f.Rules(count); f.Sides[0] == e {
				surfaces = append(surfaces, rules[0])
			} else {
				surfaces = append(surfaces, rules[1])
			}
		}
		for i, isInside := range m.Materials[e.Material].Contains(volume.Points) {
			if measure += volume.Weights[i]; !(volume.Weights[i] > 0) || !isInside && volume.Weights[i] > tolerance*e.Box.Measure() {
				t.Fatalf("the element in %v has a point outside it, or the weight %g", e.Box, volume.Weights[i])
			}
		}
		for axis := range e.Box.Low {
			gap, size := 0.0, 0.0
			for i, weight := range volume.Weights {
				gap -= weight * 5 * math.Pow(lean(volume, i), 4) / e.Box.Width(axis) / float64(1+axis)
			}
			for _, r := range surfaces {
				for i, weight := range r.Weights {
					term := weight * math.Pow(lean(r, i), 5)
					gap, size = gap+term*r.Normals.At(i, axis), size+term
				}
			}
			if !(math.Abs(gap) <= tolerance*size) {
				t.Errorf("the element of material %d in %v is open along axis %d, by %.1e", e.Material, e.Box, axis, gap/size)
				break
			}
		}
	}
	return measure
}
