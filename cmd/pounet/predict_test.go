package main

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/pounet/pounet/internal/table"
)

// More points than are read before the first is written keep their order, in every
// format, and a bad one among the last leaves the output as it was.
func TestPredictStreams(t *testing.T) {
	t.Chdir(t.TempDir())
	run := func(line string) (log string, err error) {
		var messages strings.Builder
		cmd := newRootCommand()
		cmd.SetArgs(strings.Fields(line))
		cmd.SetOut(io.Discard)
		cmd.SetErr(&messages)
		err = cmd.ExecuteContext(t.Context())
		return messages.String(), err
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const rows = 300_000
	points := []byte("note,x\n")
	for i := range rows {
		points = fmt.Appendf(points, ",%d\n", i)
	}
	must(os.WriteFile("line.csv", []byte("x,y\n0,1\n1e5,200001\n2e5,400001\n3e5,600001\n4e5,800001\n"), 0o666))
	must(os.WriteFile("points.csv", append(points, "gap,\n"...), 0o666))
	_, err := run("fit line.csv --parts 1 --degree 1 -o m.pou")
	must(err)

	for _, output := range []string{"out.csv", "out.npy", "out.parquet"} {
		log, err := run("predict m.pou points.csv -o " + output)
		must(err)
		if want := fmt.Sprint("1 row with an empty, NaN or infinite cell: line ", rows+2); !strings.Contains(log, want) {
			t.Errorf("the log is %q, want %q", log, want)
		}
		written, err := table.ReadFile(output, table.Options{})
		must(err)
		y, err := written.Points(table.Signature{Inputs: []string{"y"}})
		if must(err); len(y.Values) != rows+1 || !math.IsNaN(y.Values[rows]) {
			t.Fatalf("%s has %d rows", output, len(y.Values))
		}
		for i, got := range y.Values[:rows] {
			if !(math.Abs(got-float64(2*i+1)) < 0.1) {
				t.Fatalf("%s has %g in row %d", output, got, i)
			}
		}
	}

	before, err := os.ReadFile("out.csv")
	must(err)
	must(os.WriteFile("points.csv", append(points, ",1.O\n"...), 0o666))
	_, err = run("predict m.pou points.csv -o out.csv")
	if want := fmt.Sprintf(`points.csv: line %d, column 2 (x): "1.O"`, rows+2); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	if after, _ := os.ReadFile("out.csv"); !bytes.Equal(after, before) {
		t.Error("the output has changed")
	}
}
