package evolve

import (
	"cmp"
	"math"

	"github.com/pounet/pounet/internal/form/galerkin"
	"github.com/pounet/pounet/internal/hp"
)

// A change of a free mesh costs all its factors. It also jolts the solution by the old mesh's error, and an unstable flow can
// amplify that a thousandfold, while errors that vary smoothly leave it alone. So the first pass also serves to find a lasting
// mesh, which holds the solution at all times. Each later pass has that of the one before, with higher degrees.

// An Enveloper is a space that can say which mesh would have held all those that led to it.
type Enveloper interface {
	// Envelope returns the changes that make that mesh of the first, and about how many unknowns it has.
	Envelope() (mesh []Change, size int)
}

// enveloper returns the space as one, or nil.
func (f *fields) enveloper() Enveloper {
	space := f.Space
	if b, hasLumps := space.(*bordered); hasLumps {
		space = b.Space
	}
	enveloper, _ := space.(Enveloper)
	return enveloper
}

// slack returns how many times a step's allowed error the space may leave. A digit costs a free mesh about twice what it
// costs the steps, and the mesh mostly stays at a fifth of its limit. Two more degrees gain about 7 times where the usual gap asks for 20.
func (f *fields) slack() float64 {
	const ofFree = 3
	switch {
	case f.Mesh != nil:
		return ofFree * gap / narrowGap
	case f.enveloper() != nil:
		return ofFree
	}
	return 1
}

// lasting returns such a mesh, unless it would be wasteful, as behind a thin front.
func (f *fields) lasting() (mesh []Change, restless bool) {
	// A mesh may have this many times the unknowns of the mean step. Changes cost about as much as the steps themselves.
	const mostWaste = 2
	enveloper := f.enveloper()
	if enveloper == nil {
		return nil, false
	}
	mesh, size := enveloper.Envelope()
	if f.Mesh == nil && size*f.steps > mostWaste*f.work {
		return nil, false
	}
	return mesh, f.isRestless()
}

// isRestless says whether the system is on a free mesh, and may amplify a tiny wave.
func (f *fields) isRestless() bool {
	return f.enveloper() != nil && !f.Traits().Calm && !f.Traits().Constant
}

// Longest implements [Form]. The first pass of a restless system takes enough steps to let most waves grow, so that its mesh holds them.
func (f *fields) Longest() float64 {
	const leastSteps = 50
	if f.Mesh == nil && f.isRestless() {
		return (f.Time.High - f.Time.Low) / leastSteps
	}
	return cmp.Or(f.Control.Longest, math.Inf(1))
}

// aim returns that of a refinement. A lasting mesh needs little room, as it is already near all that is to come.
func (f *fields) aim() float64 {
	switch {
	case f.Mesh != nil:
		return nearlyCoarse
	case len(f.Coordinates) > 1 && f.enveloper() == nil:
		return snug
	}
	return roomy
}

// onMeshOf returns the control of a pass on another's lasting mesh, if it has one.
//
// A wave that is still far below the goal is damped by long steps, and no error shows that. Once it has grown, it sets the
// pace of most steps. So no step of a restless system may be longer than the other's mean.
func (s *solver) onMeshOf(other *pass, control Control, raise int) Control {
	if control.Mesh = other.Lasting; control.Mesh != nil {
		// Each attempt at a first step costs factors, and the other pass has found how short a clash makes it.
		const shorter = 0.6
		control.Raise, control.Opening = raise, shorter*other.Pieces[0].Box.Width(s.Time.Axis)
	}
	if other.Restless {
		control.Longest = (s.Time.High - s.Time.Low) / float64(other.Counts.Steps)
	}
	return control
}

// hasKeptMesh says whether a pass went through the span on the lasting mesh that it was given.
func (p *pass) hasKeptMesh() bool { return p.Mesh != nil && len(p.Lasting) == len(p.Mesh)+1 }

// steadied returns the two passes to compare. Where changes of mesh and long steps seem to have spoilt the check, it is made
// again on the finer one's mesh, with lower degrees, which costs less than a still finer pass. If the two then still
// disagree, and the finer one has changed its mesh too, that is made again as well.
func (s *solver) steadied(check, fine *pass) (_, _ *pass, err error) {
	const spoilt = 5 // times its goal
	again := func(p *pass, raise int) *pass {
		control := p.Control
		control.Yardsticks = fine.Spreads
		var other *pass
		if other, err = s.next(s.onMeshOf(fine, control, raise)); err != nil || !other.isWhole() {
			return p
		}
		return other
	}
	apart := func() float64 { return s.ofState(s.compare(fine, check, 1)) }
	if check.Mesh != nil || !fine.Restless || !fine.isWhole() || apart() <= max(spoilt*check.Goal, s.Tolerance) {
		return check, fine, nil
	}
	if check = again(check, -galerkin.CoarseGap); check.Mesh != nil && !fine.hasKeptMesh() && apart() > s.Tolerance {
		fine = again(fine, 0)
	}
	return check, fine, err
}

// ofState returns the largest relative error of the fields that have a derivative in time.
func (s *solver) ofState(e hp.Error) (relative float64) {
	for field, order := range s.Time.Orders {
		if order > 0 {
			relative = max(relative, e.Outputs[field]/e.Yardsticks[field])
		}
	}
	return relative
}
