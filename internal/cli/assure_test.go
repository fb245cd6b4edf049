package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/testkit/apptest"
)

// exits runs a command, checks its exit code, and returns what it printed.
func exits(t *testing.T, code int, env []string, args ...string) string {
	t.Helper()
	stdout, stderr, got := run(t, apptest.Command(t, env, args...))
	require.Equal(t, code, got, stdout+stderr)
	return stdout + stderr
}

func TestSmokeAndVerifyExitByWhatTheyFind(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("carrier", "telnyx")
	env := append(apptest.Env(app.Database.URL), "HOOKLEDGER_PUBLIC_URL="+app.URL)
	assert.Contains(t, exits(t, 0, env, "smoke", "--source", "carrier"), "carrier is green")
	assert.Contains(t, exits(t, 0, env, "verify"), "The books are clean. Checked 5 entries and 4 messages.")
	assert.Contains(t, exits(t, 2, env, "smoke", "--source", "carier"), `there is no source "carier"`)

	app.Exec(`DROP INDEX entries_one_debit_per_message`)
	assert.Contains(t, exits(t, 1, env, "smoke", "--source", "carrier"), "carrier is red. The database no longer enforces one debit per message")
	assert.Contains(t, exits(t, 1, env, "verify"), "constraint entries_one_debit_per_message:")
	assert.Contains(t, exits(t, 0, env, "verify", "--restore-constraints"), "Restored entries_one_debit_per_message.")
}
