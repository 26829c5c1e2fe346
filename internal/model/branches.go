package model

// FoldTiles goes up the tree of boxes by which tiles are found, and returns what
// visit makes of its root. Visit gets a box, and either the box's one tile or
// what it made of the two halves. There must be a tile.
func FoldTiles[T any](n *Tiles, visit func(low, high []float64, tile *Tile, halves []T) T) T {
	var fold func(*branch) T
	fold = func(b *branch) T {
		if b.tile != nil {
			return visit(b.low, b.high, b.tile, nil)
		}
		return visit(b.low, b.high, nil, []T{fold(b.halves[0]), fold(b.halves[1])})
	}
	return fold(n.branches())
}
