package paper

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"image/png"
	"math"
	"strconv"
	"testing"

	"github.com/pounet/pounet/internal/parallel"
	"github.com/pounet/pounet/internal/train"
)

func TestWavesHaveTheirPieces(t *testing.T) {
	for _, w := range []Wave{{2, 1}, {8, 1}, {32, 2}} {
		_, s := w.grid(2*w.Pieces + 1)
		for i, y := range s.Y.Data {
			if want := math.Pow([]float64{-1, 0, 1, 0}[i%4], float64(w.Degree)); y != want {
				t.Errorf("%+v is %g at half-piece %d, want %g", w, y, i, want)
			}
		}
	}
}

func TestDefaultStartTakesTheCrossToRoundOff(t *testing.T) {
	trials := repeat(3, Cross(), train.Settings{Parts: 16, Degree: new(4), Epochs: 10})
	if err := (Lab{}).conduct(t.Context(), trials); err != nil {
		t.Fatal(err)
	}
	for _, trial := range trials {
		if !(trial.error < 1e-11) {
			t.Errorf("run %d stalls at %g", trial.run, trial.error)
		}
	}
}

// written checks that the picture decodes, and returns the CSV's records.
func written(t *testing.T, f *Figure, err error) [][]string {
	t.Helper()
	var picture, table bytes.Buffer
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(f.WritePNG(&picture), f.WriteCSV(&table)); err != nil {
		t.Fatal(err)
	}
	_, pictureErr := png.Decode(&picture)
	records, tableErr := csv.NewReader(&table).ReadAll()
	if err := errors.Join(pictureErr, tableErr); err != nil {
		t.Fatal(err)
	}
	return records
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestErrorsFallWithParts(t *testing.T) {
	s := study{title: "cross", axis: "parts", sizes: []int{2, 4, 8}}
	s.add("cubic", func(parts int) []*trial {
		return repeat(1, Cross(), train.Settings{Parts: parts, Degree: new(3), Epochs: 5})
	})
	f, err := Lab{}.compare(t.Context(), 1e-9, s)
	records := written(t, f, err)
	if len(records) != 4 || number(t, records[3][5]) > number(t, records[1][5])/256 {
		t.Errorf("four times the parts should gain 4⁴ or more: %v", records)
	}
}

func TestTwoPhasesFitATent(t *testing.T) {
	f, err := Lab{Quick: true, Pool: parallel.NewPool(0)}.twoPhases(t.Context(), triangleCases[:1])
	records := written(t, f, err)
	for _, r := range records[1:] {
		if sum := number(t, r[7]) + number(t, r[8]); math.Abs(sum-1) > 1e-14 {
			t.Fatalf("the parts sum to %g in %v", sum, r)
		}
		if r[3] == "end" && math.Abs(number(t, r[5])-number(t, r[6])) > 0.02 {
			t.Fatalf("the fit misses in %v", r)
		}
	}
	if want := 1 + 2*6*gridPoints; len(records) != want {
		t.Errorf("%d records, want %d", len(records), want)
	}
}

func TestCancellingEndsEveryFigure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for figure := 1; figure <= Figures; figure++ {
		if _, err := (Lab{}).Run(ctx, figure); !errors.Is(err, context.Canceled) {
			t.Errorf("figure %d: got %v", figure, err)
		}
	}
}
