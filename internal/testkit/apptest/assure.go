package apptest

import (
	"net/http"
	"net/http/httptest"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/assure/verify"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Smoke runs a source's smoke test.
func (a *App) Smoke(name ident.Source) smoke.Run {
	a.t.Helper()
	run, err := smoke.Tester{DB: a.DB, Box: a.Box, Intake: a.Intake, PublicURL: a.PublicURL}.Run(a.t.Context(), Actor, name)
	require.NoError(a.t, err)
	return run
}

// WatchAlerts adds a staff destination for the alerts of smoke tests, incidents and reviews.
// The result lists the types queued for it so far.
func (a *App) WatchAlerts() func() []string {
	a.t.Helper()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	a.t.Cleanup(receiver.Close)
	types := postgres.Array([]outbox.Type{outbox.IncidentOpened, outbox.ReviewOpened, outbox.SmokeRed})
	staff, _, err := destination.Create(a.t.Context(), a.DB, a.Box, Actor, destination.Draft{URL: receiver.URL, Types: types, AllowPrivate: true})
	require.NoError(a.t, err)
	return func() []string {
		queued, err := postgres.Select[string](a.t.Context(), a.DB, `SELECT type FROM notifications WHERE destination = $1 ORDER BY id`, staff.ID)
		require.NoError(a.t, err)
		return queued
	}
}

// RequireVerified checks the books as hookledger verify does.
func (a *App) RequireVerified() {
	a.t.Helper()
	check, err := verify.Run(a.t.Context(), a.DB, Actor)
	require.NoError(a.t, err)
	require.True(a.t, check.Clean(), "%+v", check.Findings)
}
