package fourier

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/pounet/pounet/internal/jet"
	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/kronecker"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/problem"
)

// A multiplier is a derivative with a constant factor, as it acts on a field's coefficients. One of odd order also exchanges sines and cosines.
type multiplier struct {
	problem.Slot
	row     int
	factors []float64
	// sources has the coefficient that each comes from, or is nil if that is itself.
	sources []int32
	// symbol is its factor on the complex wave that takes each coefficient's place: exp(ikx) that of cos k, and exp(-ikx) that of sin k.
	symbol []complex128
}

func (w *waves) multiplier(slot problem.Slot, factor float64) multiplier {
	m := multiplier{Slot: slot, factors: []float64{factor}, sources: []int32{0}, symbol: []complex128{complex(factor, 0)}}
	for axis, order := range slot.Orders {
		c, stride, before := w.Coordinates[axis], len(m.factors), m
		size := stride * (2*w.counts[axis] + 1)
		m.factors, m.sources, m.symbol = make([]float64, 0, size), make([]int32, 0, size), make([]complex128, 0, size)
		for i := range 2*w.counts[axis] + 1 {
			wave, from := 2*math.Pi*float64((i+1)/2)/(c.High-c.Low), i
			if i%2 == 0 {
				wave = -wave
			}
			symbol := complex(1, 0)
			for range order {
				symbol *= complex(0, wave)
			}
			if order%2 == 1 && i > 0 {
				from = i + 2*(i%2) - 1
			}
			for j, f := range before.factors {
				m.factors, m.symbol = append(m.factors, f*(real(symbol)+imag(symbol))), append(m.symbol, before.symbol[j]*symbol)
				m.sources = append(m.sources, before.sources[j]+int32(from*stride))
			}
		}
	}
	if !slices.ContainsFunc(slot.Orders, func(order int) bool { return order%2 == 1 }) {
		m.sources = nil
	}
	return m
}

func (m multiplier) add(dst, c []float64) {
	if m.sources == nil {
		kernel.MulAdd(dst, m.factors, c)
		return
	}
	for i, source := range m.sources {
		dst[i] += m.factors[i] * c[source]
	}
}

func (w *waves) findMultipliers() {
	for _, c := range w.linear {
		m := w.multiplier(c.Trial, c.Value)
		m.row = c.Test.Field
		if i := slices.IndexFunc(w.parts, func(p multiplier) bool {
			return p.row == m.row && p.Field == m.Field && p.Rate == m.Rate && slices.Equal(p.sources, m.sources)
		}); i >= 0 {
			kernel.Add(w.parts[i].factors, w.parts[i].factors, m.factors)
			for k, v := range m.symbol {
				w.parts[i].symbol[k] += v
			}
		} else {
			w.parts = append(w.parts, m)
		}
	}
	for _, slot := range w.rest.Slots {
		w.slots = append(w.slots, w.multiplier(slot, 1))
	}
	w.findBlocks()
}

// A block is some equations, and the fields that their constant terms join.
type block struct{ rows, fields []int }

// An inverse has, for each shift and block, the inverse of a small matrix for each wave.
type inverse struct {
	blocks   []block
	matrices [][][]complex128
	work     [][]complex128
	// isOdd says that some derivative is of odd order, so that sines and cosines are not each left to themselves.
	isOdd bool
}

func (w *waves) findBlocks() {
	n := len(w.Fields)
	groups := make([]int, 2*n) // of the equations, and then of the fields
	for i := range groups {
		groups[i] = i
	}
	for _, part := range w.parts {
		from, to := groups[n+part.Field], groups[part.row]
		for i := range groups {
			if groups[i] == from {
				groups[i] = to
			}
		}
		w.isOdd = w.isOdd || part.sources != nil
	}
	for group := range groups {
		var b block
		for i := range n {
			if groups[i] == group {
				b.rows = append(b.rows, i)
			}
			if groups[n+i] == group {
				b.fields = append(b.fields, i)
			}
		}
		if len(b.rows)+len(b.fields) > 0 {
			w.blocks = append(w.blocks, b)
		}
	}
}

// isRegular says whether the constant terms alone determine every field.
func (w *waves) isRegular() bool {
	if slices.ContainsFunc(w.blocks, func(b block) bool { return len(b.rows) != len(b.fields) }) {
		return false
	}
	w.Factor([]complex128{complex(math.E/(w.Time.High-w.Time.Low), 0)})
	return !slices.ContainsFunc(slices.Concat(w.matrices[0]...), func(v complex128) bool { return cmplx.IsInf(v) || cmplx.IsNaN(v) })
}

func (w *waves) Factor(shifts []complex128) {
	for len(w.matrices) < len(shifts) {
		var own [][]complex128
		for _, b := range w.blocks {
			own = append(own, make([]complex128, w.size*len(b.rows)*len(b.rows)))
		}
		w.matrices, w.work = append(w.matrices, own), append(w.work, make([]complex128, w.size*len(w.Fields)))
	}
	w.pool.For(len(shifts), func(k int) {
		powers := [3]complex128{1, shifts[k], shifts[k] * shifts[k]}
		for j, b := range w.blocks {
			n, matrices := len(b.rows), w.matrices[k][j]
			clear(matrices)
			for _, part := range w.parts {
				if row := slices.Index(b.rows, part.row); row >= 0 {
					entries, power := matrices[row*n+slices.Index(b.fields, part.Field):], powers[part.Rate]
					for i, v := range part.symbol {
						entries[i*n*n] += power * v
					}
				}
			}
			for _, p := range w.pins {
				if row := slices.Index(b.rows, p.row); row >= 0 {
					matrices[row*n+slices.Index(b.fields, p.field)] = 1
				}
			}
			pivots := make([]int, n)
			for matrix := range slices.Chunk(matrices, n*n) {
				invert(matrix, pivots)
			}
		}
	})
}

// invert does so in place, by Gauss and Jordan's elimination with exchanges of rows.
func invert(a []complex128, pivots []int) {
	n := len(pivots)
	square := func(v complex128) float64 { return real(v)*real(v) + imag(v)*imag(v) }
	for k := range n {
		pivots[k] = k
		for i := k + 1; i < n; i++ {
			if square(a[i*n+k]) > square(a[pivots[k]*n+k]) {
				pivots[k] = i
			}
		}
		row := a[k*n:][:n]
		for j := range row {
			row[j], a[pivots[k]*n+j] = a[pivots[k]*n+j], row[j]
		}
		scale := 1 / square(row[k])
		reciprocal := complex(real(row[k])*scale, -imag(row[k])*scale)
		row[k] = 1
		for j := range row {
			row[j] *= reciprocal
		}
		for i := range n {
			if other := a[i*n:][:n]; i != k {
				multiple := other[k]
				other[k] = 0
				for j, v := range row {
					other[j] -= multiple * v
				}
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		for i := 0; i < n && pivots[k] != k; i++ {
			a[i*n+k], a[i*n+pivots[k]] = a[i*n+pivots[k]], a[i*n+k]
		}
	}
}

func (w *waves) Divide(shift int, re, im []float64) {
	z := w.work[shift]
	for i, v := range re {
		z[i] = complex(v, 0)
	}
	for i, v := range im {
		z[i] += complex(0, v)
	}
	w.exchange(z, func(cos, sin complex128) (up, down complex128) {
		sin = complex(-imag(sin), real(sin))
		return cos - sin, cos + sin
	})
	w.multiply(shift, z)
	w.exchange(z, func(up, down complex128) (cos, sin complex128) {
		cos, sin = up+down, up-down
		return complex(real(cos)/2, imag(cos)/2), complex(-imag(sin)/2, real(sin)/2)
	})
	for i := range re {
		re[i] = real(z[i])
	}
	for i := range im {
		im[i] = imag(z[i])
	}
	for _, p := range w.pins {
		for _, x := range [][]float64{re, im} {
			if x != nil {
				c := w.field(x, p.field)
				c[0] += c[0] - w.valueAt(p, c)
			}
		}
	}
}

// exchange goes between sines and cosines and complex waves, if that is needed.
func (w *waves) exchange(z []complex128, pair func(a, b complex128) (complex128, complex128)) {
	stride := 1
	for _, count := range w.counts {
		for start := 0; start < len(z) && w.isOdd; start += stride * (2*count + 1) {
			for k := range count {
				first := z[start+(2*k+1)*stride:][:2*stride]
				for i := range stride {
					first[i], first[stride+i] = pair(first[i], first[stride+i])
				}
			}
		}
		stride *= 2*count + 1
	}
}

// multiply takes each wave from the equations to the fields.
func (w *waves) multiply(shift int, z []complex128) {
	if n := len(w.Fields); len(w.blocks) == n && !slices.ContainsFunc(w.blocks, func(b block) bool { return b.rows[0] != b.fields[0] }) {
		for j, b := range w.blocks {
			own := z[b.rows[0]*w.size:][:w.size]
			for i, v := range w.matrices[shift][j] {
				own[i] *= v
			}
		}
		return
	}
	given := make([]complex128, len(w.Fields))
	for i := range w.size {
		for row := range given {
			given[row] = z[row*w.size+i]
		}
		for j, b := range w.blocks {
			n := len(b.rows)
			matrix := w.matrices[shift][j][i*n*n:][:n*n]
			for k, field := range b.fields {
				sum := complex(0, 0)
				for l, row := range b.rows {
					sum += matrix[k*n+l] * given[row]
				}
				z[field*w.size+i] = sum
			}
		}
	}
}

// A pin is a condition at a point, which sets the level of a field such as a pressure. It takes
// the place of the mean of an equation that has no other.
type pin struct {
	problem.Condition
	field, row int
}

func (f *Form) findPins() bool {
	for _, condition := range f.Conditions {
		r := condition.Residual
		if len(condition.Place.At) != len(f.Coordinates) || len(r.Slots) != 1 || !r.Linear || r.Slots[0].Order()+r.Slots[0].Rate > 0 {
			return false
		}
		p := pin{Condition: condition, field: r.Slots[0].Field}
		hasMean := func(row int) bool {
			return slices.ContainsFunc(f.linear, func(c problem.Coefficient) bool { return c.Test.Field == row && c.Trial.Order() == 0 }) ||
				slices.ContainsFunc(f.rest.Tests, func(s problem.Slot) bool { return s.Field == row }) ||
				slices.ContainsFunc(f.pins, func(other pin) bool { return other.row == row })
		}
		for p.row < len(f.Fields) && hasMean(p.row) {
			p.row++
		}
		if f.pins = append(f.pins, p); p.row == len(f.Fields) {
			return false
		}
	}
	return true
}

// valueAt returns a field's at a pin.
func (w *waves) valueAt(p pin, c []float64) float64 {
	var tables []linalg.Matrix
	for axis := range w.Coordinates {
		tables = append(tables, w.table(axis, []float64{p.Place.At[axis]}))
	}
	value := []float64{0}
	kronecker.ApplyEach(nil, linalg.Plain, tables, value, c)
	return value[0]
}

// pin sets the rows of the pins, in units of their fields.
func (w *waves) pin(r, y []float64, time float64) {
	for _, p := range w.pins {
		at := problem.Arguments{Points: linalg.New(1, len(w.Coordinates)), Slots: linalg.New(1, 1), Scalars: w.scalars, Times: []float64{time}}
		for axis, x := range p.Place.At {
			at.Points.Data[axis] = x
		}
		at.Slots.Data[0] = w.valueAt(p, w.field(y, p.field))
		miss, slope := []float64{0}, linalg.New(1, 1+len(p.Residual.Scalars))
		jet.WithArena(func(arena *jet.Arena) { p.Residual.Eval(arena, at, miss, slope) })
		w.field(r, p.row)[0] = miss[0] / slope.Data[0]
	}
}
