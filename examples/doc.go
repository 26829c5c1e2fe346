// Package examples holds problem files and data to start from. Its test solves
// each problem and compares the result with the exact solution.
package examples
