package table

import (
	"encoding/binary"
	"math/big"
)

// With these powers of ten, any uint64 but 0 makes a normal float64.
const leastExponent, greatestExponent = -307, 288

// A scale is a power of ten, rounded down to (fraction + rest/2^64)·2^(twos-65).
// The fraction's top bit is set, and rest's last ten are rounding errors.
type scale struct {
	fraction, rest uint64
	twos           int
}

var scales = func() (scales [greatestExponent - leastExponent + 1]scale) {
	ten, power := big.NewFloat(10), new(big.Float).SetPrec(128).SetMode(big.ToZero)
	var fraction big.Float
	var whole big.Int
	set := func(exponent int) {
		var bytes [16]byte
		twos := power.MantExp(&fraction)
		fraction.SetMantExp(&fraction, 128).Int(&whole)
		whole.FillBytes(bytes[:])
		scales[exponent-leastExponent] = scale{binary.BigEndian.Uint64(bytes[:]), binary.BigEndian.Uint64(bytes[8:]), twos + 1}
	}
	power.SetInt64(1)
	for exponent := 0; exponent <= greatestExponent; exponent++ {
		set(exponent)
		power.Mul(power, ten)
	}
	power.SetInt64(1)
	for exponent := -1; exponent >= leastExponent; exponent-- {
		power.Quo(power, ten)
		set(exponent)
	}
	return scales
}()
