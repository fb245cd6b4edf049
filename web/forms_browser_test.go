package web_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestADoubleClickOnASlowLineActsOnceAndShowsItsResult(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	line := browsertest.NewSlowLine(t, app.URL)
	b := browsertest.New(t, line.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	shown := func() string { return b.Text("#secret pre") }

	b.Visit("/destinations")
	b.Click("Add destination")
	b.Fill("url", app.URL+"/healthz")
	b.DoubleClick(line, "Add destination")
	require.True(t, strings.HasPrefix(shown(), "whsec_"))
	require.Equal(t, 1, app.Count("destinations"))
	b.Click("Rotate secret")
	b.DoubleClick(line, "Rotate secret")
	require.NotEmpty(t, shown())
	require.Equal(t, 1, app.Count(`audit_log WHERE action = 'destination.rotate'`))

	b.Visit("/keys")
	b.Click("Create key")
	b.Fill("Name", "reports")
	b.Tick("Finance", true)
	b.DoubleClick(line, "Create key")
	require.True(t, fromAPI(t, app, shown(), "/accounts").Get("data").IsArray())
	require.Empty(t, app.TablesWith(shown()))
	require.Equal(t, 1, app.Count("api_keys"))

	b.Visit("/sources?add=standard")
	b.Fill("Name", "shop")
	b.DoubleClick(line, "Add source")
	keys, err := source.Keys(t.Context(), app.DB, app.Box, "shop", time.Now())
	require.NoError(t, err)
	require.Equal(t, keys[0].Text.Reveal(), shown())

	file := filepath.Join(t.TempDir(), "rates.csv")
	require.NoError(t, os.WriteFile(file, []byte("direction,channel,prefix,price,currency\noutbound,sms,44,0.04,USD\n"), 0o600))
	b.Visit("/rates/import")
	b.Upload("file", file)
	b.DoubleClick(line, "Preview")
	b.DoubleClick(line, "Confirm import")
	b.See("1 new")

	b.Visit("/password")
	b.Fill("Current password", apptest.Password)
	b.Fill("New password", "another good one")
	b.DoubleClick(line, "Change password")
	b.See("Your password is changed")

	b.Visit("/users")
	b.Click("Add user")
	b.Fill("Email", "new@example.test")
	b.Tick("Support", true)
	b.DoubleClick(line, "Add user")
	invited := browsertest.New(t, line.URL)
	invited.Visit(strings.TrimPrefix(shown(), app.URL))
	invited.Fill("New password", "a first password")
	invited.DoubleClick(line, "Set password")
	invited.See("new@example.test", "Overview")
}

func TestEnterDoesWhatItsFieldIsFor(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	from, b := app.Source("main", "standard"), deskOf(t, app, auth.Operator)
	fillIn := func(id, account, reason string) {
		sample := apptest.Message(id, id, event.Sent)
		sample.Account = "acmee"
		from.Deliver(sample)
		b.Visit("/held")
		b.Tick("Choose every event on this page", true)
		b.Fill("Account", account)
		b.Fill("Reason", reason)
	}
	fillIn("m1", "acme", "not ours")
	b.Enter("Reason")
	b.See("Dismissed 1 event.")
	fillIn("m2", "acme", "not ours")
	b.Enter("Account")
	b.See("Assigned 1 event to acme.")
	app.AwaitCount(0, "holds")

	b.WithoutScripts()
	fillIn("m3", "acme", "not ours")
	b.Enter("Reason")
	b.See("press Assign or Dismiss")
	require.Equal(t, "not ours", b.Value("Reason"))
	b.Fill("Account", "")
	b.Enter("Reason")
	b.See("Dismissed 1 event.")
	require.Equal(t, 1, app.Count("entries"))
}

func TestARefusedFormKeepsItsSecret(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	b, key := deskOf(t, app, auth.Admin), standard.Provider{}.NewKey()
	b.Visit("/sources?add=standard")
	b.Fill("Name", "my shop")
	b.Fill("Secret", key.Verifying.Reveal())
	for range 2 {
		b.Click("Add source")
		b.See("What you typed is kept.")
		require.Empty(t, b.Value("Secret"))
	}
	b.Audit("source-refused")
	b.Fill("Name", "shop")
	b.Click("Add source")
	keys, err := source.Keys(t.Context(), app.DB, app.Box, "shop", time.Now())
	require.NoError(t, err)
	require.Equal(t, []secret.Text{key.Verifying}, []secret.Text{keys[0].Text})
}

func TestErasingAPersonFromTheirThread(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Source("main", "standard").Deliver(apptest.Message("e1", "m1", event.Received))
	b := deskOf(t, app, auth.Admin)
	b.Search("202 555 0101")
	b.Click("Erase this person")
	b.See("1 message in 1 thread of acme", "Raw requests 1")
	b.Audit("erasure")
	b.Click("Erase permanently")
	b.Fill("Reason", "(202) 555-0101 asked")
	b.Click("Erase permanently")
	b.See("Erased the person from 1 message and 1 raw request.")
	require.Empty(t, append(app.TablesWith("2025550101"), app.TablesWith("555-0101")...))
	b.Search("m1")
	b.See("Debited once.", "The text has been erased")
	b.Audit("message-erased")
	b.Visit("/erasures?address=%2B12025550101")
	b.See("Nothing is stored about this person")
}
