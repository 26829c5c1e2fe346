package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// agreeWithStrconv checks that what is read as a plain number has strconv's bits.
func agreeWithStrconv(t *testing.T, text string) (read bool) {
	t.Helper()
	// Digits past the text's end give the quick way room, and must not count.
	n, padded := notation{mark: '.'}, []byte(text+",7"[len(text)%2:]+strings.Repeat("7", len(window{})))
	got, end := n.scan(padded[:len(text)], 0)
	if want := n.measure([]byte(text)); end != want {
		t.Fatalf("%q: the number ends at %d, want %d", text, end, want)
	}
	if end == 0 {
		return false
	}
	want, err := strconv.ParseFloat(strings.NewReplacer("d", "e", "D", "e").Replace(text[:end]), 64)
	if math.IsInf(want, 0) && math.IsNaN(got) {
		return true
	}
	if err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v, %v", text, got, want, err)
	}
	return end == len(text)
}

func TestNumbersAreRoundedCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(60)-30)
		odd := 1<<53 | random.Uint64N(1<<53) | 1 // halfway between two floats, as is any 2^-k of it
		for _, text := range []string{
			fmt.Sprint(x), fmt.Sprintf("%.*e", random.IntN(22), x), fmt.Sprintf("%.*f", random.IntN(30), x),
			fmt.Sprint(math.Float64frombits(random.Uint64N(2047 << 52))),
			fmt.Sprintf("%de%d", random.Uint64()>>random.IntN(64), random.IntN(60)-35),
			fmt.Sprintf("%.18e", math.Float64frombits(random.Uint64N(2047<<52))), fmt.Sprintf("%.*g", 1+random.IntN(8), x),
			fmt.Sprintf("%de-3", odd*125-1+random.Uint64N(3)),
		} {
			if !agreeWithStrconv(t, text) {
				t.Fatalf("%q is not read", text)
			}
		}
	}
}

func checkWritten(t *testing.T, x float64) {
	t.Helper()
	if got, want := string(appendNumber([]byte("x"), x)), "x"+strconv.FormatFloat(x, 'g', -1, 64); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestNumbersAreWrittenAsStrconvDoes(t *testing.T) {
	for exponent := -324; exponent <= 309; exponent++ {
		for _, x := range []float64{math.Pow10(exponent), math.Ldexp(1, 3*exponent)} {
			checkWritten(t, x)
			checkWritten(t, math.Nextafter(x, 0))
			checkWritten(t, -math.Nextafter(x, math.Inf(1)))
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		whole := float64(random.Int64() >> random.IntN(63))
		checkWritten(t, math.Float64frombits(random.Uint64()))
		checkWritten(t, random.NormFloat64()*math.Pow10(random.IntN(16)-8))
		checkWritten(t, whole/math.Pow10(random.IntN(22)))
		checkWritten(t, math.Ldexp(whole, -random.IntN(30)))
	}
}

func FuzzWrittenNumber(f *testing.F) {
	f.Add(math.Float64bits(0.3))
	f.Fuzz(func(t *testing.T, bits uint64) { checkWritten(t, math.Float64frombits(bits)) })
}

func TestThousandsComeInThrees(t *testing.T) {
	n := notation{mark: '.', grouped: true}
	if got, ok := n.parse([]byte("-1,234,567.5")); !ok || got != -1234567.5 {
		t.Errorf("got %v, %v", got, ok)
	}
	for _, text := range []string{"1,23", "1,2345", "1234,567", "0,123", ",123", "1,", "1,23,456", "1.234,567", "1,23.5", "1_000"} {
		if got, ok := n.parse([]byte(text)); ok {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0", "1e999", "1e-999", "4.9e-324", "0.000000000000000000000123", "1D+3", "1e18446744073709551617"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { agreeWithStrconv(t, text) })
}
