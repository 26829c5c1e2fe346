package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkPanel compares compute with the definition, given A(i, k).
func checkPanel(t *testing.T, p Panel, compute func(*Panel), a func(i, k int) float64) {
	t.Helper()
	p.C = slices.Clone(p.C)
	want := slices.Clone(p.C)
	for j := range p.Cols {
		for i := range p.Rows {
			at := j*p.CStride + i
			want[at] *= p.Beta
			for k := range p.Depth {
				want[at] += p.Alpha * a(i, k) * p.B[j*p.BStride+k*p.BStep]
			}
			if p.Beta == 0 {
				p.C[at] = math.NaN()
			}
		}
	}
	if compute(&p); !slices.EqualFunc(p.C, want, near) {
		t.Fatalf("wrong for %d by %d by %d with beta %v", p.Rows, p.Cols, p.Depth, p.Beta)
	}
}

func TestPanelsOfEveryShape(t *testing.T) {
	const stride = 75
	rng := rand.New(rand.NewPCG(5, 5))
	a, b, c := random(rng, stride*stride), random(rng, stride*stride), random(rng, stride*PanelCols)
	byColumns := func(i, k int) float64 { return a[k*stride+i] }
	eachISA(t, func(t *testing.T) {
		for rows := 1; rows < stride; rows++ {
			for cols := 1; cols <= PanelCols; cols++ {
				for _, beta := range []float64{0, -0.5} {
					p := Panel{
						Rows: rows, Cols: cols, Depth: 1 + rng.IntN(27), Alpha: 1.5, Beta: beta,
						A: a, AStride: stride, AStrip: StripRows(), B: b, BStride: stride, BStep: 1, C: c, CStride: stride,
					}
					checkPanel(t, p, (*Panel).Dots, func(i, k int) float64 { return byColumns(k, i) })
					checkPanel(t, p, (*Panel).Multiply, byColumns)

					p.A, p.AStride, p.AStrip = make([]float64, len(a)), StripRows(), StripRows()*p.Depth
					Pack(p.A, a, stride, rows, p.Depth)
					p.BStride, p.BStep = 1, stride
					checkPanel(t, p, (*Panel).Multiply, byColumns)
				}
			}
		}
	})
}

// Alike columns of B and rows of A must give alike bits, whichever tile they fall in.
func TestPanelsTreatAllPlacesAlike(t *testing.T) {
	const rows, depth = 47, 101
	rng := rand.New(rand.NewPCG(7, 7))
	row, b := random(rng, depth), random(rng, depth)
	var byColumns []float64
	chain := 0.0
	for k, v := range row {
		byColumns = append(byColumns, slices.Repeat([]float64{v}, rows)...)
		chain = math.FMA(v, b[k], chain)
	}
	eachISA(t, func(t *testing.T) {
		var products, inner []float64
		for cols := 1; cols <= PanelCols; cols++ {
			p := Panel{Rows: rows, Cols: cols, Depth: depth, Alpha: 1, A: row, B: b, BStep: 1, C: make([]float64, rows*cols), CStride: rows}
			p.Dots()
			inner = append(inner, p.C...)
			p.A, p.AStride, p.AStrip = byColumns, rows, StripRows()
			p.Multiply()
			products = append(products, p.C...)
		}
		if len(slices.Compact(products)) > 1 || len(slices.Compact(inner)) > 1 {
			t.Error("an element depends on its place")
		}
		// The twin sums in runs, so this shows that the assembly is what runs.
		if active != portable && products[0] != chain {
			t.Errorf("got %v, where fused operations in order give %v", products[0], chain)
		}
	})
}

func TestSpecialValuesStayInTheirRowOrColumn(t *testing.T) {
	const size = 15
	rng := rand.New(rand.NewPCG(8, 8))
	eachISA(t, func(t *testing.T) {
		for _, special := range []float64{math.Inf(1), math.NaN()} {
			for at := range size * size {
				a, b := random(rng, size*size), random(rng, size*PanelCols)
				a[at], b[at%len(b)] = special, -special
				p := Panel{
					Rows: size, Cols: PanelCols, Depth: size, Alpha: 1, Beta: math.Copysign(0, -1),
					A: a, AStride: size, AStrip: StripRows(), B: b, BStride: size, BStep: 1, C: make([]float64, len(b)), CStride: size,
				}
				checkPanel(t, p, (*Panel).Dots, func(i, k int) float64 { return a[i*size+k] })
				checkPanel(t, p, (*Panel).Multiply, func(i, k int) float64 { return a[k*size+i] })
			}
		}
	})
}

func TestTransposeMatchesItsTwin(t *testing.T) {
	const size = 14
	rng := rand.New(rand.NewPCG(6, 6))
	src, old := random(rng, size*size), random(rng, (size+1)*size)
	eachISA(t, func(t *testing.T) {
		for rows := range size {
			for cols := range size {
				got, want := slices.Clone(old), slices.Clone(old)
				Transpose(got, src, size+1, size, rows, cols)
				transposeBlocksGo(want, src, size+1, size, rows, cols)
				if !slices.Equal(got, want) {
					t.Fatalf("wrong for %d by %d", rows, cols)
				}
			}
		}
	})
}

func TestBlocksOutOfRangePanic(t *testing.T) {
	x := make([]float64, 64)
	for name, damage := range map[string]func(*Panel){
		"short A":         func(p *Panel) { p.A = x[:15] },
		"short B":         func(p *Panel) { p.B = x[:15] },
		"short C":         func(p *Panel) { p.C = x[:15] },
		"too wide":        func(p *Panel) { p.Cols = PanelCols + 1 },
		"empty":           func(p *Panel) { p.Cols = 0 },
		"negative stride": func(p *Panel) { p.CStride = -1 },
	} {
		p := Panel{Rows: 4, Cols: 4, Depth: 4, A: x, AStride: 4, B: x, BStride: 4, BStep: 1, C: x, CStride: 4}
		if damage(&p); !panics(p.Multiply) || !panics(p.Dots) {
			t.Errorf("%s is accepted", name)
		}
	}
	if !panics(func() { Transpose(x[:15], x, 4, 4, 4, 4) }) || !panics(func() { Pack(x[:63], x, 32, 32, 2) }) {
		t.Error("a short destination is accepted")
	}
}
