package model

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pounet/pounet/internal/poly"
)

func TestPackingKeepsEveryBitAndEveryString(t *testing.T) {
	type sample struct {
		Names []string
		Whole []int
		Lists [][]float64
	}
	random := rand.New(rand.NewPCG(1, 2))
	want := sample{
		Names: []string{"[0.5,1,2,3,4,5]", `"[0.5,1,2,3,4,5]\`, `{"#":1}`, "a\nb"},
		Whole: []int{1 << 60, 1, 2, 3, 4, 5},
		Lists: [][]float64{{math.MaxFloat64, math.SmallestNonzeroFloat64, 0, math.Copysign(0, -1), 1e21}},
	}
	for length := range 40 {
		list := make([]float64, length)
		for i := range list {
			list[i] = math.Ldexp(random.NormFloat64(), random.IntN(2000)-1000)
		}
		want.Lists = append(want.Lists, list)
	}
	text, _ := json.Marshal(want)
	text, err := unpack(pack(text), newLifted())
	var got sample
	if err != nil || json.Unmarshal(text, &got) != nil || !reflect.DeepEqual(got, want) || !math.Signbit(got.Lists[0][3]) {
		t.Errorf("got %s (%v)", text, err)
	}
}

func TestLiftedPolynomialsComeBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	draw := func(terms, outputs int) *poly.Polynomial {
		p := &poly.Polynomial{Frame: poly.Frame{Centre: []float64{0}, Axes: [][]float64{{1}}}, Coefficients: make([][]float64, outputs)}
		for power := range terms {
			p.Terms = append(p.Terms, poly.Term{power})
			for k := range outputs {
				p.Coefficients[k] = append(p.Coefficients[k], random.NormFloat64())
			}
		}
		return p
	}
	partlyWhole := draw(7, 2)
	clear(partlyWhole.Coefficients[1])
	want := &Model{Inputs: 1}
	for _, p := range []*poly.Polynomial{draw(7, 2), draw(3, 1), partlyWhole, draw(7, 1), draw(9, 3)} {
		want.Fields = append(want.Fields, Field{len(p.Coefficients), Node{Mapped: &Mapped{Inner: Node{Polynomial: p}}}})
	}
	text, _ := json.Marshal(want)
	bulk, got := newLifted(), new(Model)
	outline, err := unpack(pack(text), bulk)
	if err != nil || json.Unmarshal(outline, got) != nil || len(bulk.polynomials) != 3 {
		t.Fatalf("%d are lifted from %s (%v)", len(bulk.polynomials), outline, err)
	}
	if bulk.putBack(reflect.ValueOf(got)); !reflect.DeepEqual(got, want) {
		t.Errorf("the model differs, and came from %s", outline)
	}
}

func TestRoundedNumbersTakeLessRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		draw  func() float64
		bytes float64
	}{
		{random.NormFloat64, 8},
		{func() float64 { return float64(float32(random.NormFloat64())) }, 4},
		{func() float64 { return math.Round(random.NormFloat64()*256) / 256 }, 2},
		{func() float64 { return 0 }, 0.02},
	} {
		list := make([]float64, 10000)
		for i := range list {
			list[i] = c.draw()
		}
		text, _ := json.Marshal(list)
		if each := float64(len(pack(text))) / float64(len(list)); each > c.bytes {
			t.Errorf("a number such as %v takes %.2f bytes, want at most %v", list[0], each, c.bytes)
		}
	}
}

func TestListsThatDoNotSuitTheNumbersAreRefused(t *testing.T) {
	for _, outline := range []string{`{"#":2}`, `{"#":-1}`, `{"#":0}`, `{"#":1`, `{"#":99999999999999999999}`, `[]`, `"\`} {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write([]byte(outline + "\n12345678"))
		_ = w.Close()
		if text, err := unpack(packed.Bytes(), newLifted()); err == nil {
			t.Errorf("%s gives %s", outline, text)
		}
	}
}
