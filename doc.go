// Package pounet turns samples into a small, smooth and very accurate function:
// a partition of unity network, which blends local polynomials.
//
// [Fit] trains a [Model] on [Data]. With the zero [Options] it chooses the
// parts, their shapes and their degrees itself, and estimates its own error at
// unseen points. A model gives values, exact gradients and Hessians, and
// standard deviations, and reloads bit for bit with [Model.Save] and [Load].
//
// The same data, options and seed give the same model on one machine at any
// thread count, unless a time limit or the context ends training.
//
// An error that is the caller's to mend wraps [ErrInput].
package pounet
