package tessellate

import (
	"math"
	"slices"
	"sort"

	"github.com/pounet/pounet/internal/cloud"
	"github.com/pounet/pounet/internal/model"
)

// usualCells is the least number along a whole range, by the number of axes.
var usualCells = [...]float64{1: 1000, 2: 200, 3: 40}

// cellsPerDegree lie across a part, by the number of axes, and never fewer than fewestAcross.
// They show what its polynomial does, and any hole that made it small.
var cellsPerDegree = [...]int{1: 4, 2: 2, 3: 1}

const fewestAcross = 4

// A box has its bounds along the mesh's axes.
type box struct{ low, high Place }

func (b box) width(k int) float64 { return b.high[k] - b.low[k] }

// A tile is where a part meets the mesh, with the number of cells that it needs along each axis.
type tile struct {
	box
	Part
	needs [3]int
}

// A block is a box with an even grid, and the tiles that overlap it.
type block struct {
	box
	counts [3]int
	tiles  []*tile
}

// tiles returns the tiles of a solution that the mesh passes through.
func (m *Mesh) tiles() (crossed []*tile) {
	number := 0
	var search func(n model.Node, material int)
	search = func(n model.Node, material int) {
		switch n = n.Core(m.Inputs); {
		case n.Formula != nil:
			for k, field := range n.Formula.Fields {
				search(field.Node, material+k)
			}
		case n.Tiles != nil:
			for _, t := range n.Tiles.Tiles {
				if m.crosses(t) {
					crossed = append(crossed, m.newTile(t, Part{number, material, t.Polynomial.Degree()}))
				}
				number++
			}
		}
	}
	for k := 0; m.Domain != nil && k < len(m.Fields); k++ {
		search(m.Fields[k].Node, 0)
	}
	return crossed
}

// crosses says whether a tile overlaps the ranges of the axes, and holds the fixed inputs.
// The end of a step in time is not also the start of the next.
func (m *Mesh) crosses(t model.Tile) bool {
	for j, r := range m.Domain.Ranges {
		v, _ := r.Admit(m.Fixed[j])
		beside := v < t.Low[j]-m.slack(j) || v > t.High[j]+m.slack(j) || j == m.Clock() && v <= t.Low[j] && t.Low[j] > r.Low+m.slack(j)
		if slices.Contains(m.Axes, j) {
			beside = t.High[j] <= m.Ranges[j][0] || t.Low[j] >= m.Ranges[j][1]
		}
		if beside {
			return false
		}
	}
	return true
}

// slack is the distance at which a point counts as on a boundary. Of an infinite range, the mesh has only a window.
func (m *Mesh) slack(input int) float64 {
	return model.Range{Low: m.Ranges[input][0], High: m.Ranges[input][1]}.Slack()
}

func (m *Mesh) newTile(from model.Tile, part Part) *tile {
	t := &tile{Part: part}
	for k, input := range m.Axes {
		t.low[k], t.high[k], t.needs[k] = from.Low[input], from.High[input], fewestAcross
		for _, own := range cloud.Where(from.Polynomial.Axes, func(axis []float64) bool { return axis[input] != 0 }) {
			for _, term := range from.Polynomial.Terms {
				t.needs[k] = max(t.needs[k], cellsPerDegree[len(m.Axes)]*term[own])
			}
		}
	}
	return t
}

// divide cuts a block at its tiles' faces until none is left inside a piece, or there are so many pieces.
func (m *Mesh) divide(whole block, most int) (done []block) {
	for queue := []block{whole}; len(queue) > 0; queue = queue[1:] {
		b := queue[0]
		k, at, found := b.bestFace(len(m.Axes))
		if !found || len(done)+len(queue) >= most {
			done = append(done, b)
			continue
		}
		lower, upper := b, b
		lower.high[k], lower.tiles = at, cloud.Filter(b.tiles, func(t *tile) bool { return t.low[k] < at-b.roundOff(k) })
		upper.low[k], upper.tiles = at, cloud.Filter(b.tiles, func(t *tile) bool { return t.high[k] > at+b.roundOff(k) })
		queue = append(queue, lower, upper)
	}
	return done
}

// roundOff is how far apart two faces may be, and count as one.
func (b box) roundOff(k int) float64 {
	return max(1e-10*b.width(k), 1e-14*max(math.Abs(b.low[k]), math.Abs(b.high[k])))
}

// bestFace returns the face inside the block that cuts the fewest tiles, and then parts the rest most evenly.
func (b block) bestFace(axes int) (axis int, at float64, found bool) {
	count, least := len(b.tiles), math.MaxInt
	for k := range axes {
		lows, highs := cloud.Map(b.tiles, func(t *tile) float64 { return t.low[k] }), cloud.Map(b.tiles, func(t *tile) float64 { return t.high[k] })
		slices.Sort(lows)
		slices.Sort(highs)
		slack := b.roundOff(k)
		for _, face := range slices.Compact(slices.Concat(lows, highs)) {
			if face <= b.low[k]+slack || face >= b.high[k]-slack {
				continue
			}
			below, above := sort.SearchFloat64s(highs, face+slack), count-sort.SearchFloat64s(lows, face-slack)
			if cost := (count-below-above)*(count+1) + max(below, above); cost < least {
				axis, at, least = k, face, cost
			}
		}
	}
	return axis, at, least < math.MaxInt
}

// chooseCounts gives each block the cells that its tiles need, or a share of them if that would make too many.
func (m *Mesh) chooseCounts(blocks []block, most int) {
	wanted := make([][3]float64, len(blocks))
	for i, b := range blocks {
		for k, axis := range m.Axes {
			wanted[i][k] = usualCells[len(m.Axes)] * (b.width(k) / (m.Ranges[axis][1] - m.Ranges[axis][0]))
			for _, t := range b.tiles {
				wanted[i][k] = max(wanted[i][k], float64(t.needs[k])*b.width(k)/max(t.width(k), b.width(k)))
			}
		}
	}
	const fewer, roundOff = 0.95, 1e-6
	for share, total := 1.0, math.MaxInt; total > max(most, len(blocks)); share *= fewer {
		total = 0
		for i := range blocks {
			cells := 1
			for k := range m.Axes {
				blocks[i].counts[k] = max(1, int(math.Ceil(share*wanted[i][k]-roundOff)))
				cells *= blocks[i].counts[k]
			}
			total += cells
		}
	}
}

// partOf returns the part that fills a material's share of the block, or nil.
func (b block) partOf(material int) *Part {
	if len(b.tiles) == 0 {
		return nil
	}
	return &b.tiles[max(0, slices.IndexFunc(b.tiles, func(t *tile) bool { return t.Material == material }))].Part
}
