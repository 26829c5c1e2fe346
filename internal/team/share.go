package team

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"
)

// Encode returns a value as a message. It must suit [gob].
func Encode[T any](value T) []byte {
	var message bytes.Buffer
	if err := gob.NewEncoder(&message).Encode(struct{ Value T }{value}); err != nil {
		panic(err)
	}
	return message.Bytes()
}

// Decode is the inverse of [Encode].
func Decode[T any](message []byte) T {
	var boxed struct{ Value T }
	if err := gob.NewDecoder(bytes.NewReader(message)).Decode(&boxed); err != nil {
		panic(err)
	}
	return boxed.Value
}

// Share returns every rank's value, in order, to all.
func Share[T any](t Team, value T) []T {
	if t.Size() == 1 {
		return []T{value}
	}
	var values []T
	for _, message := range Decode[[][]byte](t.Broadcast(0, Encode(t.Gather(0, Encode(value))))) {
		values = append(values, Decode[T](message))
	}
	return values
}

// ErrElsewhere stands for an error that another rank met.
var ErrElsewhere = errors.New("another process of the team failed")

// Agree returns err or, if only other ranks have one, [ErrElsewhere]. So all give up together.
func Agree(t Team, err error) error {
	if slices.Contains(Share(t, err != nil), true) && err == nil {
		return ErrElsewhere
	}
	return err
}
