// Kernels_go is the Go side of kernels.py. Each line of its input is a thread
// count, a time to spend in seconds, an operation and its sizes. It answers
// with the least time that the operation took, in seconds.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/pounet/pounet/internal/kernel"
	"github.com/pounet/pounet/internal/linalg"
	"github.com/pounet/pounet/internal/parallel"
)

// A job is an operation on prepared operands. If run overwrites them, reset restores them, untimed.
type job struct{ run, reset func() }

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var (
			threads, m, n, k int
			seconds          float64
			operation        string
		)
		if _, err := fmt.Sscan(lines.Text(), &threads, &seconds, &operation, &m, &n, &k); err != nil {
			log.Fatalf("%q: %v", lines.Text(), err)
		}
		fmt.Println(prepare(parallel.NewPool(threads), operation, m, n, k).best(seconds))
	}
}

func (j job) best(seconds float64) float64 {
	const shortest = 1e-4 // a timing that the clock resolves well
	best, calls := math.Inf(1), 1
	for begun, tries := time.Now(), 0; tries < 3 || time.Since(begun).Seconds() < seconds; tries++ {
		if j.reset != nil {
			j.reset()
		}
		start := time.Now()
		for range calls {
			j.run()
		}
		took := time.Since(start).Seconds()
		best = min(best, took/float64(calls))
		if j.reset == nil && took < shortest {
			calls *= 2
		}
	}
	return best
}

func prepare(pool *parallel.Pool, operation string, m, n, k int) job {
	switch operation {
	case "NN", "NT", "TN":
		opA, opB := linalg.Op(operation[0] == 'T'), linalg.Op(operation[1] == 'T')
		a, b, c := operand(opA, m, k), operand(opB, k, n), linalg.New(m, n)
		return job{run: func() { linalg.Gemm(pool, opA, opB, 1, a, b, 0, c) }}
	case "gram":
		a, c := random(m, n), linalg.New(n, n)
		return job{run: func() { linalg.Gram(pool, a, c) }}
	case "cholesky":
		var c linalg.Cholesky
		return onCopy(positiveDefinite(m), func(a linalg.Matrix) { c.Factor(pool, a) })
	case "inverse":
		c, dst := factored(m), linalg.New(m, m)
		return job{run: func() { c.Inverse(pool, dst) }}
	case "whiten":
		c := factored(n)
		return onCopy(random(m, n), func(b linalg.Matrix) { c.Whiten(pool, b) })
	case "qr":
		var qr linalg.QR
		return onCopy(random(m, n), func(a linalg.Matrix) { qr.Factor(pool, a) })
	case "lstsq":
		var solver linalg.LeastSquares
		a, b, x := linalg.New(m, n), random(m, 1), linalg.New(n, 1)
		linalg.Gemm(nil, linalg.Plain, linalg.Plain, 1, random(m, k), random(k, n), 0, a)
		return job{run: func() { solver.Solve(pool, a, b, 0, x) }}
	case "exp":
		x, dst := random(m, 1).Data, make([]float64, m)
		return job{run: func() { kernel.Exp(dst, x) }}
	case "tanh":
		x, dst := random(m, 1).Data, make([]float64, m)
		return job{run: func() { kernel.Tanh(dst, x) }}
	}
	log.Fatalf("unknown operation %q", operation)
	return job{}
}

func onCopy(original linalg.Matrix, run func(linalg.Matrix)) job {
	work := original.Clone()
	return job{run: func() { run(work) }, reset: func() { work.CopyFrom(original) }}
}

var rng = rand.New(rand.NewPCG(1, 1))

func random(rows, cols int) linalg.Matrix {
	m := linalg.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

func operand(op linalg.Op, rows, cols int) linalg.Matrix {
	if op == linalg.Transposed {
		rows, cols = cols, rows
	}
	return random(rows, cols)
}

// positiveDefinite returns a matrix whose lower triangle stands for a diagonally dominant one.
func positiveDefinite(n int) linalg.Matrix {
	a := random(n, n)
	for i := range n {
		a.Set(i, i, float64(2*n))
	}
	return a
}

func factored(n int) *linalg.Cholesky {
	c := new(linalg.Cholesky)
	if !c.Factor(nil, positiveDefinite(n)) {
		log.Fatal("the test matrix is not positive definite")
	}
	return c
}
