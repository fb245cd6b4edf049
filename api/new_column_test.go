package api_test

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// addColumns does what a later release's migration might, to every table.
func addColumns(t *testing.T, app *apptest.App) {
	tables, err := postgres.Select[string](t.Context(), app.DB, `SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'`)
	require.NoError(t, err)
	for _, table := range tables {
		app.Exec(`ALTER TABLE ` + table + ` ADD added_later integer NOT NULL DEFAULT 7`)
	}
}

func TestEveryOperationWorksOnTablesWithANewColumn(t *testing.T) {
	t.Parallel()
	for name, walk := range walks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			admin := start(t)
			addColumns(t, admin.app)
			walk(admin)
		})
	}
}

func TestANewColumnBreaksNoWebhookAndNoPageOfARunningServer(t *testing.T) {
	t.Parallel()
	h := startHostile(t)
	from := h.app.Source("busy", "standard")
	// The first round has intake prepare its statements, which the second then reuses.
	traffic := func(round string) (outcomes []event.Outcome) {
		held := apptest.Message(round+"held", round+"held", event.Sent)
		held.Account = ident.Account(round)
		sent := apptest.Message(round+"sent", round, event.Sent)
		for _, sample := range []provider.Sample{
			sent, sent, apptest.Message(round+"read", round, event.Read), apptest.Payment(round+"paid", round, "5"), held,
		} {
			outcomes = append(outcomes, from.Deliver(sample).Outcome)
		}
		h.app.Account(held.Account)
		h.app.AwaitCount(1, "entries WHERE account = $1", held.Account)
		return append(outcomes, h.app.Post(sender.Tamper(from.Signed(sent))).Outcome)
	}
	session := signIn(h.client, h.app.User(auth.Admin))
	h.real["reconcile"] = h.real["reconciliations"]
	pages := func() map[string]int {
		statuses := map[string]int{}
		for _, route := range h.app.Engine().Routes() {
			if route.Method == http.MethodGet && !strings.HasPrefix(route.Path, "/api/") {
				kind, _, _ := strings.Cut(route.Path[1:], "/")
				path := regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, cmp.Or(h.real[kind], "nothing"))
				statuses[path] = h.send(http.MethodGet, path, "", "Cookie", session).status
			}
		}
		return statuses
	}

	want := []event.Outcome{event.Accepted, event.Duplicate, event.Accepted, event.Accepted, event.Held, event.RejectedSignature}
	require.Equal(t, want, traffic("before"))
	before := pages()
	require.Equal(t, http.StatusOK, before["/ledger"])

	addColumns(t, h.app)
	require.Equal(t, want, traffic("after"))
	require.Equal(t, before, pages())
	h.app.RequireBalanced()
}
