package kernel

import "math"

// Sin sets dst = sin x.
func Sin(dst, x []float64) { wave(dst, x, false) }

// Cos sets dst = cos x.
func Cos(dst, x []float64) { wave(dst, x, true) }

func wave(dst, x []float64, isCosine bool) {
	// The assembly reduces only angles up to reach.
	const reach = 0x1p40
	x = x[:len(dst):len(x)]
	switch isNear := dot(x, x) < reach*reach; {
	case isNear && isCosine:
		cos(dst, x)
	case isNear:
		sin(dst, x)
	case len(x) > 1:
		half := len(x) / 2
		wave(dst[:half], x, isCosine)
		wave(dst[half:], x[half:], isCosine)
	case isCosine:
		cosGo(dst, x)
	default:
		sinGo(dst, x)
	}
}

func sinGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sin(x[i])
	}
}

func cosGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Cos(x[i])
	}
}
