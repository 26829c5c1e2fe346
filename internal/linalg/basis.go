package linalg

import (
	"math"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/parallel"
)

// A Basis is a factorisation A = QR that grows by blocks of columns and leaves
// out those that depend on earlier ones. Q is explicit, so the least-squares
// residual and the leverages of every leading set of columns come cheaply.
//
// The method is block Gram-Schmidt, done twice where once would lose
// orthogonality: if B = Q·S₁ + Q₁·T₁ and Q₁ = Q·S₂ + Q₂·T₂, then
// B = Q·(S₁ + S₂·T₁) + Q₂·T₂·T₁.
type Basis struct {
	// Slack is how far from orthogonal new columns may be left, which often saves
	// the second round. A = QR holds to round-off whatever it is.
	Slack float64

	loose bool // some slack has been taken
	rows  int
	q     []float64
	l     Matrix // has Rᵀ in the lower triangle of its first count rows
	count int
}

// dependent is the share of a column's norm below which what is new in it is
// taken for round-off.
const dependent = 2e-13

// safeShare is the share of its norm that a column must keep for one pass to do.
const safeShare = 0.2

// leastSlack is about what round-off leaves in any case.
const leastSlack = 1e-14

// Reset empties the basis, for columns of the given length.
func (b *Basis) Reset(rows int) { *b = Basis{rows: rows, q: b.q[:0], l: b.l} }

// Reserve makes room for so many more columns, so that adding them copies none.
func (b *Basis) Reserve(columns int) {
	if need := len(b.q) + columns*b.rows; need > cap(b.q) {
		b.q = append(make([]float64, 0, need), b.q...)
	}
}

// Q returns a view of the orthonormal columns.
func (b *Basis) Q() Matrix { return View(b.rows, b.count, b.q) }

// Leverages returns the diagonal of QQᵀ: the share of its own target that each row keeps in a least-squares fit.
func (b *Basis) Leverages() []float64 {
	leverages, q := make([]float64, b.rows), b.Q()
	for j := range q.Cols {
		kernel.MulAdd(leverages, q.Col(j), q.Col(j))
	}
	return leverages
}

// Project removes from the columns of m their parts in the span of Q, and
// returns the coordinates of those parts.
func (b *Basis) Project(pool *parallel.Pool, m Matrix) Matrix {
	s := sumOverRows(pool, m.Rows, b.count, m.Cols, func(lo, hi int, part Matrix) {
		Gemm(pool, Transposed, Plain, 1, b.Q().rows(lo, hi), m.rows(lo, hi), 0, part)
	})
	Gemm(pool, Plain, Plain, -1, b.Q(), s, 1, m)
	return s
}

// sumOverRows returns inner products of long columns. They are too few to share
// among threads, so it sums those of two ranges of rows.
func sumOverRows(pool *parallel.Pool, length, rows, cols int, products func(lo, hi int, part Matrix)) Matrix {
	sum := New(rows, cols)
	if length*rows*cols < parallelWork {
		products(0, length, sum)
		return sum
	}
	parts, ends := [2]Matrix{sum, New(rows, cols)}, [3]int{0, length / 2 &^ (lineWords - 1), length}
	pool.For(2, func(k int) { products(ends[k], ends[k+1], parts[k]) })
	kernel.Add(sum.Data, sum.Data, parts[1].Data)
	return sum
}

// Append adds the independent columns of block, which it overwrites, and
// returns their indices.
func (b *Basis) Append(pool *parallel.Pool, block Matrix) []int {
	norms := make([]float64, block.Cols)
	for j := range norms {
		norms[j] = norm(block.Col(j))
	}
	s := b.Project(pool, block)
	kept, t, leastLeft := b.orthonormalise(pool, block, norms)
	block = block.Columns(0, len(kept))
	if b.count > 0 && (leastLeft < safeShare || b.loose) && !b.allows(block) {
		Gemm(pool, Plain, Plain, 1, b.Project(pool, block), t, 1, s)
		for j := range norms {
			norms[j] = 0.5 / dependent // a unit column that shrinks again was round-off
		}
		again, t2, _ := b.orthonormalise(pool, block, norms)
		for i, j := range again {
			again[i] = kept[j]
		}
		product := New(len(again), t.Cols)
		Gemm(nil, Plain, Plain, 1, t2, t, 0, product)
		kept, t = again, product
	}
	b.store(block, s, t, kept)
	return kept
}

// store takes in the first columns of q, whose coordinates in the old and the
// new columns of Q are the kept columns of s and of t.
func (b *Basis) store(q, s, t Matrix, kept []int) {
	old, count := b.count, b.count+len(kept)
	if count*b.rows > cap(b.q) {
		b.Reserve(count)
	}
	if count > b.l.Cols {
		larger := New(roundUp(count+count/2, lineWords)|lineWords, count+count/2)
		larger.Slice(0, old, 0, old).CopyFrom(b.l.Slice(0, old, 0, old))
		b.l = larger
	}
	for i, j := range kept {
		b.q = append(b.q, q.Col(i)...)
		copy(s.Col(i), s.Col(j))
		copy(t.Col(i), t.Col(j))
	}
	if b.count = count; count > old {
		b.l.Slice(old, count, old, count).transposeFrom(t.Columns(0, len(kept)))
	}
	if count > old && old > 0 {
		b.l.Slice(old, count, 0, old).transposeFrom(s.Columns(0, len(kept)))
	}
}

// allows says whether some unit columns are orthogonal to Q within the slack. It
// asks that of one mix of them, whose weights follow no pattern.
func (b *Basis) allows(block Matrix) bool {
	if b.Slack < leastSlack {
		return false
	}
	weights, mix, overlaps := make([]float64, block.Cols), make([]float64, b.rows), make([]float64, b.count)
	for j := range weights {
		weights[j] = math.Copysign(1, math.Sin(float64(j*j)))
	}
	Gemv(Plain, 1, block, weights, 0, mix)
	Gemv(Transposed, 1, b.Q(), mix, 0, overlaps)
	allowed := norm(overlaps) < b.Slack
	b.loose = b.loose || allowed
	return allowed
}

// orthonormalise factors block as Q·t, packing Q into its first columns. It
// skips columns that shrink to round-off of their entry in norms, and returns
// the least share of that which any other kept.
func (b *Basis) orthonormalise(pool *parallel.Pool, block Matrix, norms []float64) (kept []int, t Matrix, leastLeft float64) {
	t, loss, ok := byCholesky(pool, block, norms)
	if !ok {
		return byColumns(block, norms)
	}
	if loss > max(b.Slack, leastSlack) {
		second, _, _ := byCholesky(pool, block, make([]float64, block.Cols))
		Gemm(nil, Plain, Plain, 1, second, t.Clone(), 0, t)
	} else if loss > leastSlack {
		b.loose = true
	}
	leastLeft = 1
	for j, before := range norms {
		kept, leastLeft = append(kept, j), min(leastLeft, t.At(j, j)/before)
	}
	return kept, t, leastLeft
}

// byCholesky factors block as Q·t from its Gram matrix, by matrix products alone,
// and bounds how far Q is from orthogonal. It declines, and leaves block as it is,
// if that is far, or if a column may be dependent.
func byCholesky(pool *parallel.Pool, block Matrix, norms []float64) (t Matrix, loss float64, ok bool) {
	const mostLoss = 1e-4
	var factor Cholesky
	inverse := New(block.Cols, block.Cols)
	l := sumOverRows(pool, block.Rows, block.Cols, block.Cols, func(lo, hi int, part Matrix) { Gram(nil, block.rows(lo, hi), part) })
	for j := range l.Cols {
		inverse.Set(j, j, math.Sqrt(l.At(j, j)))
	}
	if !factor.Factor(nil, l) {
		return t, 0, false
	}
	// The loss is round-off times the squared condition number, for columns of one length.
	factor.Whiten(nil, inverse)
	for j, before := range norms {
		if loss = max(loss, 0x1p-52*kernel.SumSquares(inverse.Col(j))); !(loss < mostLoss) || l.At(j, j) < 10*dependent*before {
			return t, 0, false
		}
	}
	factor.Whiten(pool, block)
	t = New(l.Rows, l.Cols)
	t.transposeFrom(l)
	return t, loss, true
}

// byColumns is orthonormalise for any block, by Gram-Schmidt.
func byColumns(block Matrix, norms []float64) (kept []int, t Matrix, leastLeft float64) {
	t, leastLeft = New(block.Cols, block.Cols), 1
	step := make([]float64, block.Cols)
	for j := range block.Cols {
		column, done := block.Col(j), block.Columns(0, len(kept))
		left := norm(column)
		for pass := 0; pass < 2 && done.Cols > 0; pass++ {
			Gemv(Transposed, 1, done, column, 0, step[:done.Cols])
			Gemv(Plain, -1, done, step[:done.Cols], 1, column)
			kernel.Axpy(t.Col(j)[:done.Cols], 1, step)
			before := left
			if left = norm(column); left > safeShare*before {
				break
			}
		}
		if left > dependent*norms[j] {
			leastLeft = min(leastLeft, left/norms[j])
			t.Set(len(kept), j, left)
			kernel.Affine(block.Col(len(kept)), column, 1/left, 0)
			kept = append(kept, j)
		}
	}
	return kept, t.Slice(0, len(kept), 0, t.Cols), leastLeft
}

// Solve overwrites each column of c, the coordinates of a vector in the leading
// columns of Q, with its coordinates in the same columns of A.
func (b *Basis) Solve(c Matrix) {
	l := b.l.Slice(0, c.Rows, 0, c.Rows)
	if c.Cols < fewSides {
		for j := range c.Cols {
			solveLower(Transposed, l, c.Col(j))
		}
		return
	}
	store := borrow()
	defer store.release()
	x := store.matrix(c.Cols, c.Rows)
	x.transposeFrom(c)
	divide(x, Plain, l)
	c.transposeFrom(x)
}

func norm(x []float64) float64 { return math.Sqrt(kernel.SumSquares(x)) }
