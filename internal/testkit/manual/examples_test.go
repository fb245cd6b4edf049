package manual_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/installed"
)

const (
	firstPage = "docs/get-started.md"
	manualURL = "http://127.0.0.1:8080"
	// endOfExample is printed after each example, to tell their outputs apart.
	endOfExample = "<end of example>"
)

// Each page has an installation of its own, as a reader goes from the first page to any other.
func TestEachPagesExamplesRunAfterGetStarted(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"bash", "curl", "jq", "openssl", "psql", "pg_dump"} {
		installed.Require(t, "the manual's examples need "+tool, tool)
	}
	pages := readManual(t)
	start := runnable(pages[firstPage])
	require.NotEmpty(t, start)
	for name, page := range pages {
		if own := runnable(page); name != firstPage && len(own) > 0 {
			t.Run(filepath.Base(name), func(t *testing.T) {
				t.Parallel()
				follow(t, slices.Concat(start, own))
			})
		}
	}
}

func runnable(p page) []example {
	return slices.DeleteFunc(slices.Clone(p.examples), func(e example) bool { return e.skip })
}

// follow types the examples into one shell, beside a server on an empty embedded database.
func follow(t *testing.T, examples []example) {
	t.Helper()
	// Not t.TempDir, whose path is too long for psql's socket.
	home, err := os.MkdirTemp("/tmp", "manual")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	dataDir := "HOOKLEDGER_DATA_DIR=" + filepath.Join(home, "data")
	server := apptest.Serve(t, []string{dataDir})
	program := apptest.Command(t, []string{dataDir, "HOOKLEDGER_PUBLIC_URL=" + server.URL, "PATH=" + home + ":" + os.Getenv("PATH")})
	require.NoError(t, os.Symlink(program.Path, filepath.Join(home, "hookledger")))

	var script strings.Builder
	for _, e := range examples {
		script.WriteString(e.script + "echo '" + endOfExample + "'\n")
	}
	var stdout, stderr bytes.Buffer
	shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", strings.ReplaceAll(script.String(), manualURL, server.URL))
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = home, program.Env, &stdout, &stderr
	err = shell.Run()
	outputs := strings.Split(strings.ReplaceAll(stdout.String(), server.URL, manualURL), endOfExample)
	if last := len(outputs) - 1; err != nil {
		t.Fatalf("this example failed with %v:\n%s\n%s\n%s", err, examples[last].script, outputs[last], &stderr)
	}
	for i, e := range examples {
		assert.Regexp(t, linesInOrder(e.output), outputs[i], e.script)
	}
}

// linesInOrder matches output that has these whole lines among others. An ellipsis stands for any text.
func linesInOrder(lines []string) *regexp.Regexp {
	patterns := make([]string, len(lines))
	for i, line := range lines {
		patterns[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$"
	}
	return regexp.MustCompile("(?m)" + strings.Join(patterns, "(?s:.*)"))
}
