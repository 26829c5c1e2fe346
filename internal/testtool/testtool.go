// Package testtool runs other programs for tests. A test that needs a missing
// one is skipped, unless the environment has CI=true.
package testtool

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Need makes sure that a command succeeds.
func Need(t *testing.T, command ...string) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), command[0], command[1:]...).Run(); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("%q is needed: %v", command, err)
		}
		t.Skipf("%q is needed: %v", command, err)
	}
}

// Run runs a command in a folder, and returns its standard output.
func Run(t *testing.T, folder string, command ...string) []byte {
	t.Helper()
	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = folder, &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%.4000s%.4000s", command, err, out, &messages)
	}
	return out
}
