package model

import (
	"fmt"
	"strings"
	"testing"
)

func zeros(count int) string { return "0" + strings.Repeat(",0", count-1) }

func constantNode(inputs int) string {
	return fmt.Sprintf(`{"polynomial":{"centre":[%s],"axes":[],"terms":[[]],"coefficients":[[1]]}}`, zeros(inputs))
}

// calling returns a node of one input that takes a derivative of a table along its first.
func calling(table string, inputs, order int) string {
	return fmt.Sprintf(`{"formula":{"program":{"inputs":1,"steps":[{"op":"call","args":[%s],"orders":[%d%s]}],"results":[1]},"tables":[{"inputs":%d,"node":%s}]}}`,
		zeros(inputs), order, zeros(inputs)[1:], inputs, table)
}

func TestUnsoundFilesAreRefused(t *testing.T) {
	file := func(inputs int, node string) string {
		return fmt.Sprintf(`{"model":{"inputs":%d,"fields":[{"outputs":1,"node":%s}],"spreads":[{"local":%s}],"domain":{"ranges":[{"low":0,"high":1}]}}}`,
			inputs, node, constantNode(1))
	}
	sound := file(1, calling(calling(constantNode(2), 2, 4), 1, 4))
	m, err := readSealed([]byte(sound))
	if err != nil {
		t.Fatal(err)
	}
	exercise(m)
	for _, c := range []struct{ body, want string }{
		{sound + "{}", "text follows"},
		{file(0, `{"tiles":{"tiles":[{}]}}`), "no inputs"},
		{file(1, `{"tiles":{},"mapped":{"inner":{"front":{}}}}`), "one kind"},
		{file(1, `{"blend":{"partition":{"shares":[1],"softmax":{"logits":[null]}},"parts":[{"tiles":{}}]}}`), "one kind"},
		{file(1, calling(constantNode(12), 12, 12)), "too costly"},
		{file(1, calling(`{"mapped":{"inner":`+calling(constantNode(1), 1, 12)+`}}`, 1, 12)), "too costly"},
	} {
		if _, err := readSealed([]byte(c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want an error with %q", c.body, err, c.want)
		}
	}
}
