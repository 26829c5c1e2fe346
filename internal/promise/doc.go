// Package promise holds only tests. They draw seeded random problems whose
// solutions are manufactured, solve them through the public API, and fail if one
// is called done with a true error over ten times its tolerance.
//
// A quick subset runs by default. Any range of seeds runs with, for example,
//
//	go test ./internal/promise -v -seeds 1-200
//
// and -show prints each problem as a file for pounet solve.
package promise
