// Package stream fits more rows than one search can hold, on one process or many.
//
// The rows stay where they were read (store.go), and are visited in passes. Space
// is a tree of overlapping regions (region.go), each of which takes these steps:
//
//  1. Draft: package adapt fits a sample of its rows (draft.go).
//  2. Check: a pass measures the draft on all its rows (check.go).
//  3. Divide, if the draft falls short and more rows would help. Each part goes back to step 1.
//  4. Refit: a pass solves its polynomials again, on all its rows (polish.go, refit.go).
//
// A pass leaves each process with sums whose size is set by the model and not by
// the rows. The team adds them up, one process works out what follows from them,
// and all are told (step.go). Those outcomes are also the checkpoint.
package stream
