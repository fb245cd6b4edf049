// Package installed finds the outside programs that some tests need, such as Chromium and PgBouncer.
package installed

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// InBin is a path in the checkout's bin folder, where .ci/run unpacks what it downloads.
func InBin(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "../../../bin", path)
}

// Find returns the path of the first of the programs that exists, or "".
func Find(programs ...string) string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	return ""
}

// Require is Find for a test. If there is none, it skips the test with the message, or fails it when CI is set.
func Require(t testing.TB, missing string, programs ...string) string {
	t.Helper()
	path := Find(programs...)
	if path == "" {
		if os.Getenv("CI") != "" {
			t.Fatal(missing)
		}
		t.Skip(missing)
	}
	return path
}
