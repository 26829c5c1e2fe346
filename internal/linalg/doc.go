// Package linalg is dense and block-sparse linear algebra on column-major matrices.
//
// In comments a' is the transpose of a, L is lower and R upper triangular, and
// Q is orthogonal. Nearly all arithmetic goes through [Gemm] or its panels.
//
// Functions that take a pool cut their work by its shape alone, so results have
// the same bits at any thread count. Shapes that do not match are a mistake in
// the caller, and panic. Empty shapes are fine. An output may not overlap an
// input unless that is said.
package linalg
