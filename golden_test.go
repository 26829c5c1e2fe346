package pounet_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pounet/pounet"
	"github.com/pounet/pounet/internal/expr"
	"github.com/pounet/pounet/internal/model"
	"github.com/pounet/pounet/internal/partition"
)

var update = flag.Bool("update", false, "rewrite testdata/models from the JSON in its model files")

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func goldenPaths(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/models/*.pou")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no golden models (%v)", err)
	}
	return paths
}

func TestGoldenModelsKeepTheirMeaning(t *testing.T) {
	for _, path := range goldenPaths(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			resultsPath := strings.TrimSuffix(path, ".pou") + ".txt"
			if *update {
				rewriteGolden(t, path, resultsPath)
			}
			m, err := pounet.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			migrated := savedBytes(t, m)
			if !sameDocument(t, migrated, mustRead(t, path)) {
				t.Error("saving the model again gives another document")
			}
			if m, err = loadBytes(t, migrated); err != nil || !bytes.Equal(savedBytes(t, m), migrated) {
				t.Fatalf("saving the model a third time gives other bytes (%v)", err)
			}
			lines := strings.Split(strings.TrimSpace(string(mustRead(t, resultsPath))), "\n")
			for i, line := range lines {
				var want []float64
				for field := range strings.FieldsSeq(line) {
					v, err := strconv.ParseFloat(field, 64)
					if err != nil {
						t.Fatal(err)
					}
					want = append(want, v)
				}
				if got := goldenRow(m, want[:len(m.Info().Inputs)]); !slices.EqualFunc(got, want, sameToRoundOff) {
					t.Errorf("%s:%d: got %v", resultsPath, i+1, got)
				}
			}
		})
	}
}

// document returns the JSON of a model file, by the manual's recipe and not by the library's reader.
func document(t *testing.T, file []byte) []byte {
	t.Helper()
	header, body, _ := bytes.Cut(file, []byte("\n"))
	if bytes.HasPrefix(header, []byte("pounet model 1 ")) {
		return body
	}
	inflater, err := zlib.NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(inflater)
	}
	if err != nil {
		t.Fatal(err)
	}
	outline, planes, _ := bytes.Cut(body, []byte("\n"))
	next := 0
	return regexp.MustCompile(`\{"#":\d+\}`).ReplaceAllFunc(outline, func(standIn []byte) []byte {
		count, _ := strconv.Atoi(strings.Trim(string(standIn), `{"#:}`))
		list := make([]float64, count)
		for i := range list {
			var bits uint64
			for at := next + i; at < len(planes); at += len(planes) / 8 {
				bits = bits<<8 | uint64(planes[at])
			}
			list[i] = math.Float64frombits(bits)
		}
		next += count
		text, _ := json.Marshal(list)
		return text
	})
}

// sameDocument says whether two model files have the same keys and values.
func sameDocument(t *testing.T, a, b []byte) bool {
	var first, second any
	if err := errors.Join(json.Unmarshal(document(t, a), &first), json.Unmarshal(document(t, b), &second)); err != nil {
		t.Fatal(err)
	}
	return reflect.DeepEqual(first, second)
}

func TestVersionTwoKeepsItsMeaning(t *testing.T) {
	packed := mustRead(t, "testdata/models/version2/march.pou")
	if !bytes.HasPrefix(packed, []byte("pounet model 2 ")) || !sameDocument(t, packed, mustRead(t, "testdata/models/march.pou")) {
		t.Error("the file of version 2 is not the same model as that of version 1")
	}
}

func versionOne(body []byte) []byte {
	return fmt.Appendf(nil, "pounet model 1 %d %x\n%s", len(body), sha256.Sum256(body), body)
}

func sameToRoundOff(got, want float64) bool {
	return math.Abs(got-want) <= 1e-12*max(1, math.Abs(want)) || math.IsNaN(got) && math.IsNaN(want)
}

// goldenRow returns a point, and the values, gradients and standard deviations there.
func goldenRow(m *pounet.Model, x []float64) []float64 {
	outputs := len(m.Info().Outputs)
	values, gradients, std := make([]float64, outputs), make([]float64, outputs*len(x)), make([]float64, outputs)
	m.Eval(values, x)
	m.Gradient(gradients, x)
	m.Std(std, x)
	return slices.Concat(x, values, gradients, std)
}

// rewriteGolden ignores a file's first line, so that its JSON can be edited.
func rewriteGolden(t *testing.T, path, resultsPath string) {
	_, body, _ := bytes.Cut(mustRead(t, path), []byte("\n"))
	file := versionOne(body)
	m, err := loadBytes(t, file)
	if err != nil {
		t.Fatal(err)
	}
	var results []byte
	for i := range 12 {
		var x []float64
		for j, r := range m.Info().Ranges {
			share := math.Mod(float64(i+1)*math.Sqrt(float64(j+2)), 1)*1.2 - 0.1 // some lie outside
			x = append(x, math.Round(1e3*(r[0]+share*(r[1]-r[0])))/1e3)
		}
		results = fmt.Appendln(results, strings.Trim(fmt.Sprint(goldenRow(m, x)), "[]"))
	}
	if err := os.WriteFile(resultsPath, results, 0o666); err != nil {
		t.Fatal(err)
	}
	if saved := savedBytes(t, m); !sameDocument(t, saved, file) {
		file = versionOne(append(document(t, saved), '\n'))
	}
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
}

// collectKeys maps the text that shows a key in a file to the key, for all that a type can hold.
func collectKeys(of reflect.Type, keys map[string]string, seen map[reflect.Type]bool) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || seen[of] {
		return
	}
	seen[of] = true
	opening := "" // a kind is the only key of its object, which tells it from others of that name
	if of == reflect.TypeFor[model.Node]() || of == reflect.TypeFor[partition.Partition]() {
		opening = "{"
	}
	for field := range of.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			keys[opening+`"`+key+`":`] = key
		}
		if field.IsExported() {
			collectKeys(field.Type, keys, seen)
		}
	}
}

func TestGoldenModelsAndTheManualCoverTheFormat(t *testing.T) {
	keys := map[string]string{}
	collectKeys(reflect.TypeFor[model.Model](), keys, map[reflect.Type]bool{})
	for op := range expr.Erf + 1 {
		name, _ := op.MarshalText()
		keys[fmt.Sprintf(`"op":%q`, name)] = string(name)
	}
	var files []byte
	for _, path := range goldenPaths(t) {
		files = append(files, mustRead(t, path)...)
	}
	manual := mustRead(t, "docs/model-file.md")
	for text, key := range keys {
		if !bytes.Contains(files, []byte(text)) {
			t.Errorf("no golden model has %s", text)
		}
		if !bytes.Contains(manual, []byte("`"+key+"`")) {
			t.Errorf("docs/model-file.md does not describe %s", key)
		}
	}
}
