package cli_test

import (
	"bytes"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// run returns a command's standard output, standard error and exit code.
func run(t *testing.T, command *exec.Cmd) (stdout, stderr string, code int) {
	t.Helper()
	var out, errs bytes.Buffer
	command.Stdout, command.Stderr = &out, &errs
	_ = command.Run() // The exit code tells.
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func succeed(t *testing.T, env []string, args ...string) string {
	t.Helper()
	stdout, stderr, code := run(t, apptest.Command(t, env, args...))
	require.Zero(t, code, stderr)
	return stdout
}

func TestTheMainJobOnTheEmbeddedDatabase(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	env := []string{"HOOKLEDGER_DATA_DIR=" + dataDir}
	require.Regexp(t, `^\S+\n$`, succeed(t, env, "key", "create", "--name", "before", "--role", "finance"), "with no server running")

	server := apptest.Serve(t, env, "--demo")
	require.Contains(t, server.Output(), server.URL+"/setup?token=")
	require.Contains(t, server.Output(), dataDir)
	require.Contains(t, exits(t, 2, env, "send", "--source", "absent"), "in the data folder "+dataDir)
	send := func(server *apptest.Process, more ...string) []string {
		args := append([]string{"send", "--public-url", server.URL, "--source", "demo-standard", "--account", "demo-bakery", "--event-id", "e1"}, more...)
		return regexp.MustCompile(`\d{3} [a-z_]+`).FindAllString(succeed(t, env, args...), -1)
	}
	require.Equal(t, []string{"401 rejected_signature"}, send(server, "--tamper"))
	require.Equal(t, []string{"403 rejected_window"}, send(server, "--age", "1h"))
	require.Equal(t, []string{"200 accepted", "200 duplicate"}, send(server, "--repeat", "2"))

	addUser := apptest.Command(t, env, "user", "create", "--email", "admin@example.test", "--role", "admin")
	addUser.Stdin = strings.NewReader(apptest.Password + "\n")
	_, stderr, code := run(t, addUser)
	require.Zero(t, code, stderr)

	server.Kill()
	server = apptest.Serve(t, env, "--demo")
	require.Contains(t, server.Output(), server.URL+"/login")
	require.Equal(t, []string{"200 duplicate"}, send(server))
	require.Zero(t, server.Stop())
}

func TestSendWritesByAMappingOrSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	token := app.Source("jasmin", "jasmin").Key.Reveal()
	app.Source("bandwidth", "bandwidth")
	for flags, want := range map[string]string{
		"jasmin --segments 2 --repeat 2": "200 duplicate",
		"jasmin --key wrong":             "401 rejected_signature",
		"jasmin --tamper":                "does not cover the body",
		"jasmin --type message.read":     "sends no such event",
		"bandwidth --account acme":       "no field that could carry --account",
	} {
		args := strings.Fields("send --public-url " + app.URL + " --source " + flags)
		stdout, stderr, _ := run(t, apptest.Command(t, apptest.Env(app.DatabaseURL), args...))
		require.Contains(t, stdout+stderr, want, flags)
		require.NotContains(t, stdout+stderr, token)
	}
	require.Equal(t, "-0.02", app.Balance(apptest.Acme))
}

func TestServersThatStartTogetherMigrateAndPostTheDemoOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.EmptyURL(t)
	t.Run("together", func(t *testing.T) {
		for range 3 {
			t.Run("server", func(t *testing.T) {
				t.Parallel()
				require.Zero(t, apptest.Serve(t, apptest.Env(url), "--demo").Stop())
			})
		}
	})
	db := pgtest.Open(t, url)
	outcomes, err := postgres.Select[event.Outcome](t.Context(), db, "SELECT DISTINCT outcome FROM deliveries")
	require.NoError(t, err)
	require.ElementsMatch(t, event.Outcomes, outcomes)
	arrivals, err := postgres.Get[int](t.Context(), db, "SELECT count(*) FROM deliveries WHERE provider_event_id = 'demo-ticket'")
	require.NoError(t, err)
	require.Equal(t, 3, arrivals)
}

func TestAPasswordFromStandardInputSignsIn(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	command := apptest.Command(t, apptest.Env(url), "user", "create", "--email", "desk@example.test", "--role", "support,finance")
	command.Stdin = strings.NewReader(" spaces count \r\n")
	_, stderr, code := run(t, command)
	require.Zero(t, code, stderr)
	_, err := auth.SignIn(t.Context(), pgtest.Open(t, url), auth.Attempt{Email: "desk@example.test", Password: " spaces count "})
	require.NoError(t, err)
}

func TestAWrongSettingGetsOneClearSentence(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("hooks", "standard")
	app.Source("carrier", "telnyx")
	closed, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	nowhere := closed.Addr().String()

	for _, wrong := range []struct{ setting, args, want string }{
		{"HOOKLEDGER_ADDR=" + strings.TrimPrefix(app.URL, "http://"), "serve", "is in use already"},
		{"HOOKLEDGER_ADDR=8080", "serve", "not a host and port"},
		{"HOOKLEDGER_PUBLIC_URL=hooks.example.test", "serve", "HOOKLEDGER_PUBLIC_URL must be"},
		{"HOOKLEDGER_SECRET_KEY=", "serve", "is required with DATABASE_URL"},
		{"HOOKLEDGER_SECRET_KEY=hunter2", "serve", "32 bytes in base64"},
		{"HOOKLEDGER_SECRET_KEY=" + secret.Random().Reveal(), "serve", "is not the key"},
		{"DATABASE_URL=postgres://user:hunter2@" + nowhere + "/db", "serve", "cannot reach the database"},
		{"DATABASE_URL=postgres://user:hunter2@[/db", "serve", "is not a PostgreSQL URL"},
		{"HOOKLEDGER_ALLOW_PRIVATE_DESTINATIONS=perhaps", "serve", "perhaps"},
		{"HOOKLEDGER_PUBLIC_URL=http://" + nowhere, "send --source hooks", "is hookledger serve running"},
		{"", "send --source nobody", `there is no source "nobody"`},
		{"", "send --source carrier", "only Telnyx can sign"},
		{"", "key create --name n --role owner", "owner"},
	} {
		env := append(apptest.Env(app.DatabaseURL), "HOOKLEDGER_ADDR=127.0.0.1:0", wrong.setting)
		stdout, stderr, code := run(t, apptest.Command(t, env, strings.Fields(wrong.args)...))
		require.Equal(t, 2, code, wrong)
		require.Empty(t, stdout)
		require.Contains(t, stderr, wrong.want)
		require.NotContains(t, stderr, "hunter2")
		require.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	require.Regexp(t, `^hookledger \S+\n$`, succeed(t, nil, "--version"))
	help := succeed(t, nil)
	for _, word := range []string{"serve", "key create", "user create", "send", "DATABASE_URL"} {
		require.Contains(t, help, word)
	}
}
