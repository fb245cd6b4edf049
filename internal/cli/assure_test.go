package cli_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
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

func TestAnEventFromSendDoesNotProveTheSecret(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	hook := app.Source("hook", "standard")
	proved := func() bool {
		report, err := readiness.Of(t.Context(), app.DB, app.URL, hook.Name())
		require.NoError(t, err)
		return report.SecretProved
	}
	sent := succeed(t, apptest.Env(app.DatabaseURL), "send", "--public-url", app.URL, "--source", "hook", "--account", "acme", "--amount", "0.01")
	require.Contains(t, sent, "200 accepted")
	assert.False(t, proved(), "it would pass under a mistyped secret too")
	_, err := app.Intake.ReplayEvent(t.Context(), apptest.Actor, ident.Event(regexp.MustCompile(`evt_\w+`).FindString(sent)), "readiness")
	require.NoError(t, err)
	assert.False(t, proved(), "and so would its replay")
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	assert.True(t, proved())
}
