package kernel

// IsFinite says whether v is neither NaN nor infinite.
func IsFinite(v float64) bool { return v-v == 0 }
