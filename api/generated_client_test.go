package api_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The generator is pinned in a module of its own, so that it cannot raise the versions of the product's dependencies.
func TestGeneratedClient(t *testing.T) {
	t.Parallel()
	admin := start(t)
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata/generated_client")))
	require.NoError(t, os.WriteFile(filepath.Join(module, "openapi.yaml"), []byte(admin.get("/openapi.yaml").body), 0o600))
	runGo := func(args ...string) string {
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Stderr = module, &complaints
		command.Env = append(command.Environ(), "GOWORK=off", "HOOKLEDGER_URL="+admin.app.URL, "HOOKLEDGER_KEY="+admin.key)
		output, err := command.Output()
		require.NoError(t, err, "go %s: %s", strings.Join(args, " "), &complaints)
		return string(output)
	}

	runGo("tool", "oapi-codegen", "-generate", "types,client", "-package", "hookledger", "-o", "hookledger/client.go", "openapi.yaml")

	require.Equal(t, `opened globex 0.00 USD
topped up to 20.0075
topped up to 20.0075
listed topup 20.0075
refused 422 limit
`, runGo("run", "-trimpath", "."))
	require.Equal(t, "20.0075", admin.app.Balance("globex"))
}
