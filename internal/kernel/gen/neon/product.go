package neon

import "github.com/pounet/pounet/internal/kernel/gen/spec"

// stripRows is what package kernel's StripRows returns.
const stripRows = unroll * lanes

// A tile is the part of a Panel that is summed in registers.
type tile struct {
	*function
	panel      *register
	rows, cols int
	a, b, c    *register // where the tile starts
}

func multiply(f *function) {
	cover(f, stripRows, func(t tile) {
		t.finish(t.outer())
		if t.rows == stripRows {
			f.emit("ADD R%d, R%d", t.stride("AStrip"), t.a)
		} else {
			f.advance(t.a, t.rows)
		}
	})
}

func dots(f *function) {
	cover(f, unroll, func(t tile) {
		t.finish(t.inner())
		t.skip(t.a, t.rows, "AStride")
	})
}

// cover cuts the panel into tiles of a few widths, each at full height and then
// at half that, down to one row. compute does a tile, and moves its a on to the next.
func cover(f *function, height int, compute func(tile)) {
	t := tile{function: f, panel: f.moved("p+0(FP)")}
	t.b = t.field("B")
	top, colsLeft := t.field("C"), t.field("Cols")
	for _, t.cols = range []int{spec.PanelCols, 2, 1} {
		f.countDown(colsLeft, t.cols, func() {
			t.a, t.c = t.field("A"), f.moved("R%d", top)
			rowsLeft := t.field("Rows")
			for t.rows = height; t.rows > 0; t.rows /= 2 {
				f.countDown(rowsLeft, t.rows, func() {
					compute(t)
					f.advance(t.c, t.rows)
				})
			}
			t.skip(t.b, t.cols, "BStride")
			t.skip(top, t.cols, "CStride")
		})
	}
}

// field returns one of the Panel's fields, by its offset in go_asm.h.
func (t tile) field(name string) *register { return t.moved("Panel_%s(R%d)", name, t.panel) }

// stride returns a field that counts elements, in bytes.
func (t tile) stride(name string) *register {
	r := t.field(name)
	t.emit("LSL $3, R%d", r)
	return r
}

// skip moves a pointer on by n strides.
func (t tile) skip(pointer *register, n int, stride string) {
	t.emit("MADD R%d, R%d, R%d, R%d", t.field(stride), pointer, t.moved("$%d", n*word), pointer)
}

// columns returns new pointers to n evenly spaced columns.
func (t tile) columns(first *register, n int, stride string) []*register {
	pointers := []*register{t.moved("R%d", first)}
	if n > 1 {
		gap := t.stride(stride)
		for j := 1; j < n; j++ {
			pointers = append(pointers, general())
			t.emit("ADD R%d, R%d, R%d", gap, pointers[j-1], pointers[j])
		}
	}
	return pointers
}

// newSums returns n vectors of zeros for each column.
func (t tile) newSums(n int) []value {
	sums := make([]value, t.cols)
	for j := range sums {
		sums[j] = t.zeros(n)
	}
	return sums
}

// update adds the products of the vectors of A with those that loadB gives.
func (t tile) update(sums []value, a value, loadB func(j int) *register) {
	for j, column := range sums {
		b := loadB(j)
		for i, sum := range column {
			fmla(t.function, sum, a[i], b)
		}
	}
}

// outer sums outer products: a column of A times a row of B, broadcast.
func (t tile) outer() []value {
	sums := t.newSums(vectorsFor(t.rows))
	a, aStep := t.moved("R%d", t.a), t.stride("AStride")
	b, bStep := t.columns(t.b, t.cols, "BStride"), t.stride("BStep")
	t.countDown(t.field("Depth"), 1, func() {
		t.update(sums, t.load(a, t.rows), func(j int) *register {
			v := vector()
			t.emit("VLD1R.P (R%d)(R%d), [V%d.D2]", b[j], bStep, v)
			return v
		})
		t.emit("ADD R%d, R%d", aStep, a)
	})
	return sums
}

// inner sums inner products, in a vector for each element of C, and then adds up the lanes.
func (t tile) inner() []value {
	sums := t.newSums(t.rows)
	a, b := t.columns(t.a, t.rows, "AStride"), t.columns(t.b, t.cols, "BStride")
	accumulate := func(load string) {
		next := func(pointer *register) *register {
			v := vector()
			t.emit(load, pointer, v)
			return v
		}
		var fromA value
		for _, pointer := range a {
			fromA = append(fromA, next(pointer))
		}
		t.update(sums, fromA, func(j int) *register { return next(b[j]) })
	}
	left := t.field("Depth")
	t.countDown(left, lanes, func() { accumulate("FMOVQ.P 16(R%d), F%d") })
	t.unlessZero(left, func() { accumulate("FMOVD (R%d), F%d") })
	for j, column := range sums {
		sums[j] = vectors(vectorsFor(t.rows))
		for i, total := range sums[j] {
			faddp(t.function, total, column[lanes*i], column.at(lanes*i+1))
		}
	}
	return sums
}

// finish sets the tile of C to Alpha times the sums, plus Beta times what it held unless Beta is zero.
func (t tile) finish(sums []value) {
	alpha := t.broadcast(t.field("Alpha"))
	for _, column := range sums {
		for _, sum := range column {
			fmul(t.function, sum, sum, alpha)
		}
	}
	c, bits := t.columns(t.c, t.cols, "CStride"), t.field("Beta")
	beta := t.broadcast(bits)
	t.emit("LSL $1, R%d", bits) // drops the sign
	t.unlessZero(bits, func() {
		for j, column := range sums {
			for i, old := range t.load(c[j], t.rows) {
				fmla(t.function, column[i], old, beta)
			}
		}
	})
	for j, column := range sums {
		t.store(c[j], t.rows, column)
	}
}
