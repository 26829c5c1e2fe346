package pounet

import (
	"errors"
	"fmt"
)

// ErrInput is wrapped by every error whose cause is the caller's data, options
// or model file, and not the system.
var ErrInput = errors.New("wrong input")

// An inputError is [ErrInput], with a message of its own.
type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{ErrInput, e.error} }

func inputErrorf(format string, args ...any) error { return inputError{fmt.Errorf(format, args...)} }
