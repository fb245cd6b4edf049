package readiness_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/desk/overview"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// answers spells the six as Y and n, and checks that the summary agrees with them.
func answers(t *testing.T, app *apptest.App, publicURL string, name ident.Source) string {
	t.Helper()
	report, err := readiness.Of(t.Context(), app.DB, publicURL, name)
	require.NoError(t, err)
	spelled := ""
	for _, answer := range report.Answers {
		spelled += map[bool]string{true: "Y", false: "n"}[answer.Yes]
	}
	require.Equal(t, spelled == "YYYYYY", report.Ready(), spelled)
	return spelled
}

func replay(t *testing.T, app *apptest.App, id ident.Event) {
	t.Helper()
	_, err := app.Intake.ReplayEvent(t.Context(), apptest.Actor, id, "readiness")
	require.NoError(t, err)
}

func TestASourceIsADraftUntilAllSixAreYes(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	hook := app.Source("hook", "standard")
	now := func() string { return answers(t, app, app.URL, hook.Name()) }
	assert.Equal(t, "nnnnnn", now())

	debited := hook.Deliver(apptest.Message("e1", "m1", event.Sent)).Event
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	assert.Equal(t, "YYnnnn", now(), "real traffic is evidence")

	app.Smoke(hook.Name())
	assert.Equal(t, "YYYYYn", now(), "the smoke run's own replay does not count")
	replay(t, app, hook.Deliver(apptest.Message("e2", "m2", event.Queued)).Event)
	replay(t, app, hook.Deliver(apptest.Payment("e3", "p1", "5")).Event)
	assert.Equal(t, "YYYYYn", now(), "neither of those was debited")
	replay(t, app, debited)
	assert.Equal(t, "YYYYYY", now())

	assert.Equal(t, "YYnYnn", answers(t, app, "https://moved.example", hook.Name()))
	require.NoError(t, source.Pause(t.Context(), app.DB, apptest.Actor, hook.Name(), "a moment"))
	require.NoError(t, source.Resume(t.Context(), app.DB, apptest.Actor, hook.Name(), "done"))
	assert.Equal(t, "YYYYYY", now(), "a pause changes no setting")
	_, err := source.AddSecret(t.Context(), app.DB, app.Box, apptest.Actor, hook.Name(), source.Rotation{})
	require.NoError(t, err)
	assert.Equal(t, "YYnYnn", now(), "a new secret makes the run stale")

	app.Smoke(hook.Name())
	hook.Deliver(apptest.Message("e1", "m1", event.Sent))
	app.PostAgain("m1")
	_, err = incident.Detect(t.Context(), app.DB)
	require.NoError(t, err)
	assert.Equal(t, "nYnYYY", now(), "a missing constraint and an open incident")
}

func TestAPaymentSourceNeedsACreditedEventReplayed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	stripe := app.Source("cards", "stripe")
	app.Smoke(stripe.Name())
	credited := stripe.Deliver(apptest.Payment("e1", "p1", "5")).Event
	assert.Equal(t, "YYYYYn", answers(t, app, app.URL, stripe.Name()))
	replay(t, app, credited)
	assert.Equal(t, "YYYYYY", answers(t, app, app.URL, stripe.Name()))
}

func TestReadyMeansUnderAPresentSecret(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t), t.Context()
	app.Account(apptest.Acme)
	hook := app.Source("hook", "standard")
	sixth := func() bool {
		app.Smoke(hook.Name())
		return answers(t, app, app.URL, hook.Name()) == "YYYYYY"
	}
	rotate := func(to secret.Text, overlap time.Duration) {
		_, err := source.AddSecret(ctx, app.DB, app.Box, apptest.Actor, hook.Name(), source.Rotation{Secret: to, Overlap: &overlap})
		require.NoError(t, err)
	}
	debited := hook.Deliver(apptest.Message("e1", "m1", event.Sent)).Event
	replay(t, app, debited)
	require.True(t, sixth())

	for i := range 5 {
		require.True(t, sixth(), "a few strangers")
		app.Post(sender.Tamper(hook.Signed(apptest.Message(fmt.Sprint("forged", i), "m9", event.Sent))))
	}
	require.False(t, sixth(), "every signature is refused")
	attention, err := overview.LoadAttention(ctx, app.DB, 10)
	require.NoError(t, err)
	require.Equal(t, []ident.Source{hook.Name()}, attention.Refusing.V)
	require.Equal(t, 1, attention.StalledSources)
	hook.Deliver(apptest.Message("e1-delivered", "m1", event.Delivered))
	require.True(t, sixth())

	_, err = source.AddSecret(ctx, app.DB, app.Box, apptest.Actor, hook.Name(), source.Rotation{})
	require.NoError(t, err)
	replay(t, app, debited)
	require.False(t, sixth(), "a mistyped secret, and an old request that passes under the old one")
	rotate("", time.Hour)
	require.Equal(t, event.Accepted, hook.Deliver(apptest.Message("e1-read", "m1", event.Read)).Outcome)
	require.False(t, sixth(), "a live request under a secret that is on its way out")
	rotate("", 0)
	require.Equal(t, event.RejectedSignature, hook.Deliver(apptest.Message("e2", "m2", event.Sent)).Outcome)
	rotate(secret.Text(hook.Verifying), 0)
	require.False(t, sixth())
	hook.Deliver(apptest.Message("e2", "m2", event.Sent))
	require.True(t, sixth())

	secrets, err := source.Secrets(ctx, app.DB, hook.Name())
	require.NoError(t, err)
	require.NoError(t, source.RevokeSecret(ctx, app.DB, apptest.Actor, hook.Name(), secrets[0].ID))
	require.False(t, sixth(), "no secret is active")
}

func TestReleasedAndRecoveredEventsCount(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t), t.Context()
	released, recovered := app.Source("released", "standard"), app.Source("recovered", "standard")
	released.Deliver(apptest.Message("e1", "m1", event.Sent))
	right := standard.Provider{}.NewKey()
	recovered.Key = right.Signing
	refused := recovered.Deliver(apptest.Message("e2", "m2", event.Sent))
	app.Account(apptest.Acme)
	_, err := source.AddSecret(ctx, app.DB, app.Box, apptest.Actor, recovered.Name(), source.Rotation{Secret: right.Verifying})
	require.NoError(t, err)
	_, err = app.Intake.ReplayDelivery(ctx, apptest.Actor, refused.Delivery, "the secret is right now")
	require.NoError(t, err)
	app.AwaitCount(2, "entries")

	health, err := journal.SourceHealth(ctx, app.DB)
	require.NoError(t, err)
	for _, name := range []ident.Source{released.Name(), recovered.Name()} {
		require.NotNil(t, health[name].LastAccepted, name)
		require.Equal(t, 1, health[name].Recovered, name)
		report, err := readiness.Of(ctx, app.DB, app.URL, name)
		require.NoError(t, err)
		require.True(t, report.Answers[0].Yes, name)
		replay(t, app, report.Replayable)
		app.Smoke(name)
		require.Equal(t, "YYYYYY", answers(t, app, app.URL, name))
	}
}
