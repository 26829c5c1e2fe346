package kernel

// PanelCols is the most columns that a Panel may have.
const PanelCols = 6

// StripRows returns how many rows Multiply takes at a time. It divides 32.
func StripRows() int { return 1 << stripShift() }

func stripShift() uint8 {
	if active == avx512 {
		return 5
	}
	return 3
}

// A Panel is a few columns of the product C = Alpha A B + Beta C, where C is
// Rows by Cols and A is Rows by Depth. None of these is zero. If Beta is zero,
// C is not read. An element's result does not depend on its place in the panel.
type Panel struct {
	Rows, Cols, Depth int
	Alpha, Beta       float64

	// Each method says how it reads A.
	A               []float64
	AStride, AStrip int
	// B(k, j) is B[j*BStride+k*BStep].
	B              []float64
	BStride, BStep int
	// C(i, j) is C[j*CStride+i].
	C       []float64
	CStride int
}

// Multiply computes the panel from an A that is cut into strips of StripRows rows:
// element (i, k) of strip s is A[s*AStrip+k*AStride+i]. So AStrip is StripRows
// for a column-major matrix, and Depth times that for the result of Pack.
func (p *Panel) Multiply() {
	last := p.Rows - 1
	p.check(last>>stripShift()*p.AStrip+(p.Depth-1)*p.AStride+last&(StripRows()-1), p.BStep)
	multiply(p)
}

// Dots computes the panel by inner products: A(i, k) is A[i*AStride+k], and BStep is taken as 1.
func (p *Panel) Dots() {
	p.check((p.Rows-1)*p.AStride+p.Depth-1, 1)
	dots(p)
}

// check keeps the assembly inside the slices.
func (p *Panel) check(lastOfA, bStep int) {
	negative := (p.Rows - 1) | (p.Cols - 1) | (p.Depth - 1) | (PanelCols - p.Cols) |
		p.AStride | p.AStrip | p.BStride | bStep | p.CStride
	if negative < 0 {
		panic("kernel: malformed panel")
	}
	_ = p.A[lastOfA]
	_ = p.B[(p.Cols-1)*p.BStride+(p.Depth-1)*bStep]
	_ = p.C[(p.Cols-1)*p.CStride+p.Rows-1]
}

func multiplyGo(p *Panel) {
	for i := 0; i < p.Rows; i += 4 {
		strip := p.A[i>>stripShift()*p.AStrip+i&(StripRows()-1):]
		if i+4 <= p.Rows {
			p.fourRows(i, strip, 1, p.AStride, p.BStep)
			continue
		}
		for r := range p.Rows - i {
			p.oneRow(i+r, strip[r:], p.AStride, p.BStep)
		}
	}
}

func dotsGo(p *Panel) {
	i := 0
	for ; i+4 <= p.Rows; i += 4 {
		p.fourRows(i, p.A[i*p.AStride:], p.AStride, 1, 1)
	}
	for ; i < p.Rows; i++ {
		p.oneRow(i, p.A[i*p.AStride:], 1, 1)
	}
}

// fourRows computes rows i to i+3, given A(i+r, k) at a[r*gap+k*aStep].
func (p *Panel) fourRows(i int, a []float64, gap, aStep, bStep int) {
	span := (p.Depth-1)*aStep + 1
	a0, a1, a2, a3 := a[:span], a[gap:][:span], a[2*gap:][:span], a[3*gap:][:span]
	for j := range p.Cols {
		var t0, t1, t2, t3 float64
		b, ka, kb := p.B[j*p.BStride:], 0, 0
		for left := p.Depth; left > 0; left -= run {
			var s0, s1, s2, s3 float64
			for range min(left, run) {
				v := b[kb]
				s0 += a0[ka] * v
				s1 += a1[ka] * v
				s2 += a2[ka] * v
				s3 += a3[ka] * v
				ka, kb = ka+aStep, kb+bStep
			}
			t0, t1, t2, t3 = t0+s0, t1+s1, t2+s2, t3+s3
		}
		for r, total := range [...]float64{t0, t1, t2, t3} {
			p.store(i+r, j, total)
		}
	}
}

func (p *Panel) oneRow(i int, a []float64, aStep, bStep int) {
	for j := range p.Cols {
		p.store(i, j, stridedDot(p.Depth, a, aStep, p.B[j*p.BStride:], bStep))
	}
}

func (p *Panel) store(i, j int, total float64) {
	c := &p.C[j*p.CStride+i]
	total *= p.Alpha
	if p.Beta != 0 {
		total += p.Beta * *c
	}
	*c = total
}
