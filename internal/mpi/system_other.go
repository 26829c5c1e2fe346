//go:build !linux || !(amd64 || arm64) || nompi

package mpi

import (
	"errors"
	"time"
)

// supported is false, so Join refuses a launch, and calls none of these functions.
const supported = false

func open(string) (func(name string) uintptr, error) { return nil, errors.ErrUnsupported }
func register(any, uintptr)                          {}
func yield()                                         {}
func nap(time.Duration)                              {}
func allowedCores() []int                            { return nil }
func protectSignals() (repair func())                { return func() {} }
