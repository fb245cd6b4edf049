package intake_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func (r rig) requireUnavailable(signed provider.Request) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, signed.URL, bytes.NewReader(signed.Body))
	require.NoError(r.t, err)
	request.Header = signed.Header
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	require.NoError(r.t, err)
	require.NoError(r.t, response.Body.Close())
	require.Equal(r.t, http.StatusServiceUnavailable, response.StatusCode)
	require.NotEmpty(r.t, response.Header.Get("Retry-After"))
}

func TestWithTheDatabaseDownTheAnswerIs503UntilItIsBack(t *testing.T) {
	t.Parallel()
	database := pgtest.Private(t)
	r := start(t, apptest.On(database.URL()))
	r.expect("accepted", message("e1", "m1", event.Sent))
	never := r.Source("never-used", "standard")

	database.Crash()
	second := message("e2", "m2", event.Sent)
	r.requireUnavailable(r.hooks.Signed(second))
	r.requireUnavailable(sender.Tamper(r.hooks.Signed(second)))
	r.requireUnavailable(never.Signed(second))
	require.Error(t, r.Intake.Ready(t.Context()))

	database.Start()
	r.expect("accepted", second)
	r.expect("duplicate event_id", message("e1", "m1", event.Sent))
	require.NoError(t, r.Intake.Ready(t.Context()))
	postgres.DropIdle(r.DB)
	r.requireBooks(2, 2, "-0.015")
}

func TestASilentDatabaseGets503(t *testing.T) {
	t.Parallel()
	link := pgtest.Proxy(t, pgtest.URL(t))
	r := start(t, apptest.On(link.URL()))
	r.expect("accepted", message("e1", "m1", event.Sent))

	link.Silence()
	second := message("e2", "m2", event.Sent)
	r.requireUnavailable(r.hooks.Signed(second))
	link.Heal()
	link.Cut()
	apptest.Eventually(t, "intake has recovered", func() bool { return r.hooks.Deliver(second).Status == http.StatusOK })
	postgres.DropIdle(r.DB)
	r.requireBooks(2, 2, "-0.015")
}

func TestACommitWhoseReplyIsLostIsCountedOnce(t *testing.T) {
	t.Parallel()
	r := start(t)
	link := pgtest.Proxy(t, r.DatabaseURL)
	// Intake alone goes through the link, so the commit that is cut is its own.
	in := r.intakeOn(link.URL())
	for _, request := range []provider.Request{
		r.hooks.Signed(message("e1", "m1", event.Sent)),
		sender.Tamper(r.hooks.Signed(message("e2", "m2", event.Sent))),
	} {
		// Reading the source may commit too.
		_, err := in.TakesGET(t.Context(), "hooks")
		require.NoError(t, err)
		cut := link.CutAfterCommit()
		receipt, err := in.Receive(inbound(request))
		require.NoError(t, err)
		<-cut
		require.Equal(t, 1, r.counted(event.OriginProvider, receipt.Results[0].Outcome))
	}
	require.Equal(t, 2, r.Count("deliveries WHERE outcome IN ('accepted', 'rejected_signature')"))
	r.requireBooks(1, 1, "-0.0075")
}

func (r rig) intakeOn(databaseURL string) *intake.Intake {
	db, err := intake.Pool.Open(databaseURL)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, db.Close()) })
	in := intake.New(intake.Config{DB: db, General: r.DB, Box: r.Box, PublicURL: r.PublicURL, Log: r.Log})
	go in.Run(r.t.Context())
	return in
}

func inbound(request provider.Request) intake.Inbound {
	return intake.Inbound{Source: "hooks", Target: "/webhooks/hooks", Header: request.Header, Body: request.Body}
}

func TestIntakeDoesNotNeedTheConsolesConnections(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.DB.SetMaxOpenConns(1)
	only, err := r.DB.Conn(t.Context())
	require.NoError(t, err)
	r.expect("accepted", message("e1", "m1", event.Sent))
	require.NoError(t, only.Close())
}
