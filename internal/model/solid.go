package model

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/pounet/pounet/internal/bvh"
	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/poly"
)

// A Solid is -1 inside a closed surface of triangles, or in the plane of lines, 0 on it, and 1 outside.
type Solid struct {
	// Vertices has a row for each input.
	Vertices [][]float64 `json:"vertices"`
	// Corners has those of each facet in turn, and Skins how far from each a point counts as on it.
	Corners []int     `json:"corners"`
	Skins   []float64 `json:"skins"`

	once   sync.Once
	turned TurnedSolid
}

// A TurnedSolid is a solid in a frame whose first axis is parallel to no likely edge, so that rays along it pass through none.
// A line in the plane has become a triangle that meets the plane in it.
type TurnedSolid struct {
	// Axes has a row for each axis of the frame.
	Axes      [3][3]float64
	Points    [][3]float64
	Triangles [][3]int
	Tree      *bvh.Tree
	// boxes has one round each facet and its skin.
	boxes []bvh.Box
}

// Check implements kind.
func (n *Solid) Check(inputs, outputs int) error {
	if outputs != 1 || inputs < 2 || inputs > 3 || len(n.Vertices) != inputs || !poly.Rectangular(n.Vertices, inputs, len(n.Vertices[0])) ||
		len(n.Skins) == 0 || len(n.Corners) != inputs*len(n.Skins) || slices.Min(n.Skins) < 0 ||
		slices.Min(n.Corners) < 0 || slices.Max(n.Corners) >= len(n.Vertices[0]) {
		return errors.New("a solid does not suit its inputs, or its facets do not suit its vertices")
	}
	return nil
}

// Size implements kind. A solid is given, and has no coefficients.
func (*Solid) Size() int { return 0 }

// Turned returns the form in which the solid is evaluated.
func (n *Solid) Turned() *TurnedSolid {
	n.once.Do(func() {
		t, dim, pivot := &n.turned, len(n.Vertices), vector{0, 0, 1}
		if dim == 3 {
			pivot = vector{0.3719504283, 0.5381724619, 0.7563180947}
		}
		t.Axes = rotation(pivot, 0.9128709292)
		for i := range n.Vertices[0] {
			t.Points = append(t.Points, t.turn(dim, func(j int) float64 { return n.Vertices[j][i] }))
		}
		var boxes []bvh.Box
		for corners := range slices.Chunk(n.Corners, dim) {
			box := bvh.Empty
			for _, corner := range corners {
				box.Add(t.Points[corner])
			}
			if boxes = append(boxes, box.Grown(n.Skins[len(boxes)])); dim == 2 {
				a, b, first := t.Points[corners[0]], t.Points[corners[1]], len(t.Points)
				depth := math.Hypot(b[0]-a[0], b[1]-a[1])
				t.Points = append(t.Points, [3]float64{a[0], a[1], -depth}, [3]float64{2*b[0] - a[0], 2*b[1] - a[1], -depth}, [3]float64{a[0], a[1], depth})
				corners = []int{first, first + 1, first + 2}
			}
			t.Triangles = append(t.Triangles, [3]int(corners))
		}
		t.Tree, t.boxes = bvh.New(boxes), boxes
	})
	return &n.turned
}

func (t *TurnedSolid) turn(dim int, coordinate func(j int) float64) (p [3]float64) {
	for k := range dim {
		for j := range dim {
			p[k] += t.Axes[k][j] * coordinate(j)
		}
	}
	return p
}

// Eval implements kind. It counts how often a ray from the point leaves the solid, less how often it enters.
func (n *Solid) Eval(b jet.Batch, y, x linalg.Matrix) {
	y.Zero()
	t := n.Turned()
	for i := range b.N {
		p := t.turn(x.Cols, func(j int) float64 { return x.At(i, j) })
		ray, winding, isOn := bvh.Box{Low: p, High: p}, 0.0, false
		ray.High[0] = math.Inf(1)
		t.Tree.Near(&ray, func(facet int32) {
			if !t.boxes[facet].Meets(&ray) {
				return
			}
			var corners [3]vector
			for k, corner := range t.Triangles[facet] {
				at := &t.Points[corner]
				corners[k] = vector(*at).minus(p)
			}
			crossing, touches := meet(&corners, n.Skins[facet])
			winding, isOn = winding+crossing, isOn || touches
		})
		switch {
		case isOn:
		case winding > 0:
			y.Set(i, 0, -1)
		default:
			y.Set(i, 0, 1)
		}
	}
}

// meet returns 1 or -1 if the ray from the origin along the first axis leaves or enters through a triangle, and whether the origin is on its skin.
func meet(corners *[3]vector, skin float64) (crossing float64, touches bool) {
	normal := corners[1].minus(corners[0]).cross(corners[2].minus(corners[0]))
	height, square := normal.dot(corners[0]), normal.dot(normal)
	crosses, touches := height*normal[0] > 0, square > 0 && height*height <= skin*skin*square
	for k := 0; k < 3 && (crosses || touches); k++ {
		from, edge := corners[k], corners[(k+1)%3].minus(corners[k])
		// Over the square, share is the barycentric coordinate of the opposite corner.
		area := from.cross(edge)
		if crosses = crosses && area[0]*normal[0] >= 0; touches {
			share, margin := area.dot(normal), skin*math.Sqrt(square*edge.dot(edge))
			touches = share >= -margin && share <= square+margin
		}
	}
	if crosses {
		crossing = math.Copysign(1, normal[0])
	}
	return crossing, touches
}
