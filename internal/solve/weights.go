package solve

import (
	"math"

	"github.com/pounet/pounet/internal/geom"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/problem"
)

// Rows are weighted so that a weighted residual stands for the RMS error that it
// causes, in units of the fields' scales. A residual causes error in two ways.
//
// Locally, it bends the element's polynomial by residual/S(h), where S(h) is the
// size of the residual's terms for a field that varies by its scale over the
// element. That error fills the element's share V of the slab, so it counts √V.
//
// Globally, it is a source whose effect spreads over the slab: residual/S(L) for
// the slab's extent L, times the share of the slab that the rows cover.
//
// The weight is the larger. Without the second, least squares could hide a net
// source in a tiny element, and converge to the solution of another problem.

// wavesPerBox is how many lengths of variation fit in a box.
const wavesPerBox = 4

// rootShares returns the roots of a rule's weights, scaled so that their squares sum to 1.
func rootShares(rule geom.Rule) []float64 {
	roots, total := make([]float64, len(rule.Weights)), kernel.Sum(rule.Weights)
	for i, w := range rule.Weights {
		roots[i] = math.Sqrt(w / total)
	}
	return roots
}

// slotSize returns how large a slot is for a field that varies by its scale over a box.
func (s *solver) slotSize(field int, orders []int, box geom.Box) float64 {
	size := s.scales[field]
	for j, order := range orders {
		for range order {
			size *= wavesPerBox / box.Width(j)
		}
	}
	return size
}

// termSizes returns S at each point, for a box.
func (s *solver) termSizes(t tangent, box geom.Box) []float64 {
	sizes, size := t.New(), t.New()
	clear(sizes)
	for k := range t.partials.Cols {
		kernel.AbsDiff(size, t.partials.Col(k), 0)
		if slots := len(t.r.Slots); k < slots {
			kernel.Axpy(sizes, s.slotSize(t.r.Slots[k].Field, t.r.Slots[k].Orders, box), size)
		} else {
			kernel.Axpy(sizes, s.scalarScale(t.r.Scalars[k-slots]), size)
		}
	}
	// Where all terms vanish, the weight must stay finite.
	floor := mean(sizes) / 20
	if floor == 0 {
		kernel.AbsDiff(size, t.value, 0)
		floor = max(mean(size), 1e-100)
	}
	kernel.Affine(sizes, sizes, 1, floor)
	return sizes
}

func mean(values []float64) float64 { return kernel.Sum(values) / float64(len(values)) }

// weigh returns the weights of a residual, for rows that have the given local and global effect.
func (s *slab) weigh(t tangent, volume, share float64) []float64 {
	weights, local, global := rootShares(t.rule), s.termSizes(t, t.box), s.termSizes(t, s.box)
	root := math.Sqrt(volume)
	for i := range weights {
		weights[i] *= max(root/local[i], share/global[i])
	}
	return weights
}

// weighRow sets the weights of one of an element's rows.
func (s *slab) weighRow(at *site, r *row, t tangent) {
	switch r.role {
	case equation:
		r.weights = s.weigh(t, t.volume, at.share*s.contrast(r.index, t.material))
		t.strengths.add(s, t, r.index)
	case handover:
		r.weights = s.weigh(t, t.volume, at.share*t.strengths.reach(r.r))
	case observation:
		r.weights = make([]float64, t.N)
		kernel.Affine(r.weights, r.weights, 0, s.dataWeight*math.Sqrt(at.rule.Weights[0])/s.dataScales[r.index])
	case smoothing:
		r.weights = s.weigh(t, t.volume*smoothingWeight*smoothingWeight, 0)
	default:
		r.weights = s.weigh(t, t.volume, at.share)
	}
}

// contrast returns how much stronger an equation's terms are in a material than
// in the weakest. A source in a good conductor has to leave through the poor one.
func (s *slab) contrast(equation, material int) float64 {
	if s.materialSizes == nil {
		return 1
	}
	own := s.materialSizes[equation][material]
	weakest := own
	for _, size := range s.materialSizes[equation] {
		if size > 0 {
			weakest = min(weakest, size)
		}
	}
	if weakest == 0 {
		return 1
	}
	return own / weakest
}

func (s *slab) compareMaterials() {
	if s.fluxes == nil {
		return
	}
	s.materialSizes = make([][]float64, len(s.Equations))
	for k := range s.materialSizes {
		s.materialSizes[k] = make([]float64, len(s.Materials))
		for _, e := range s.elements {
			s.materialSizes[k][e.material] = max(s.materialSizes[k][e.material], e.strengths.sizes[k])
		}
	}
}

// strengths describe the equations in one element, at the scale of the slab.
type strengths struct {
	// sizes holds S for each equation.
	sizes []float64
	// shares holds the largest share of S that a derivative has, by field, axis and order along it.
	shares [][][highestOrder + 1]float64
}

func (s *solver) newStrengths() strengths {
	st := strengths{make([]float64, len(s.Equations)), make([][][highestOrder + 1]float64, len(s.Fields))}
	for field := range st.shares {
		st.shares[field] = make([][highestOrder + 1]float64, len(s.Coordinates))
	}
	return st
}

func (st *strengths) add(s *slab, t tangent, equation int) {
	st.sizes[equation] = mean(s.termSizes(t, s.box))
	size := t.New()
	for k, slot := range t.r.Slots {
		kernel.AbsDiff(size, t.partials.Col(k), 0)
		share := mean(size) * s.slotSize(slot.Field, slot.Orders, s.box) / st.sizes[equation]
		for j, order := range slot.Orders {
			st.shares[slot.Field][j][order] = max(st.shares[slot.Field][j][order], share)
		}
	}
}

// reach returns how strong a source a jump in a residual is. That in a derivative
// acts through the terms of higher order, which may be weak.
func (st *strengths) reach(r *problem.Residual) float64 {
	if len(r.Slots) != 1 {
		return 1
	}
	slot := r.Slots[0]
	for j, order := range slot.Orders {
		if order > 0 {
			return min(1, 2*kernel.Sum(st.shares[slot.Field][j][order+1:]))
		}
	}
	return 1
}

// isStiff says whether, over a share of the slab along an axis, the highest
// derivative is too weak to shape the solution: it then acts in thin layers.
func (st *strengths) isStiff(axis int, share float64, orders [][]int) bool {
	for field, shares := range st.shares {
		highest, total := orders[field][axis], 0.0
		for order, size := range shares[axis] {
			total += size * math.Pow(share, float64(highest-order))
		}
		if highest > 0 && shares[axis][highest] < 0.03*total {
			return true
		}
	}
	return false
}
