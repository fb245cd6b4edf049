package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func TestBrowserOperatorRecoversRefusalsAndClearsHeldEvents(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Operator), apptest.Password)
	for _, page := range []string{"sources", "deliveries", "held", "replays"} {
		require.Equal(t, http.StatusOK, b.Visit("/"+page))
		b.Audit(page + "-empty")
	}

	app.Account(apptest.Acme)
	app.Source("carrier", "twilio")
	main := app.Source("main", standard.Name)
	main.Deliver(apptest.Message("e1", "m1", event.Sent))
	for id, named := range map[string]ident.Account{"h1": "חשבון", "h2": "חשבון", "h3": "ร้านค้า"} {
		sample := apptest.Message(id, "m-"+id, event.Sent)
		sample.Account = named
		main.Deliver(sample)
	}
	key := standard.Provider{}.NewKey()
	main.Key = key.Signing
	for _, id := range []string{"r1", "r1", "r2", "r3"} {
		main.Deliver(apptest.Message(id, "m-"+id, event.Sent))
	}

	b.Click("Sources")
	b.See("4 (50.0%)", "Draft")
	b.Audit("sources")
	b.Click("main")
	b.See("4 refused for a bad signature", "Needs the admin role")
	b.Audit("source-operator")
	b.Click("Preview their replay")
	b.See("4 selected: 4 will be refused.")

	_, err := source.AddSecret(t.Context(), app.DB, app.Box, apptest.Actor, "main", source.Rotation{Secret: key.Verifying})
	require.NoError(t, err)
	b.Click("Deliveries")
	b.Audit("deliveries")
	b.Fill("Event", "r1")
	b.Click("Filter")
	b.See("is not one of our event IDs")
	require.Equal(t, "r1", b.Value("Event"))
	b.Fill("Event", "")
	b.Fill("Outcome", "Rejected signature")
	b.Click("Filter")
	b.Click("Preview a bulk replay")
	b.See("4 selected: 1 already applied, 3 will debit USD 0.0225.")
	b.Audit("replay-preview")
	b.Click("Start replay")
	b.Fill("Reason", "The secret was mistyped")
	b.Click("Start replay")
	b.See("Finished", "4 replayed: 1 already applied, 3 debited USD 0.0225.", "4 of 4")
	b.Audit("replay-report")
	require.Equal(t, "-0.03", app.Balance(apptest.Acme))
	b.Click("Bulk replays")
	b.Audit("replays")

	b.Click("Held events")
	b.Audit("held")
	b.See("Add the account Needs the finance or admin role")
	b.ClickIn("חשבון", "Unknown account")
	b.Tick("Choose every event on this page", true)
	b.Fill("Account", "acne")
	b.Click("Assign")
	b.See(`There is no account "acne"`)
	b.Fill("Account", "acme")
	b.Click("Assign")
	b.See("Assigned 2 events to acme")
	app.AwaitCount(1, "holds")
	b.Click("Held events")
	b.Tick("event", true)
	b.Fill("Reason", "Not our customer")
	b.Click("Dismiss")
	b.See("Dismissed 1 event.", "Nothing is held")

	b.Visit("/sources/main")
	b.NotSee("refused for a bad signature")
	b.Click("Pause")
	b.Fill("Reason", "בדיקת תעריפים")
	b.Click("Pause")
	b.See("Paused: בדיקת תעריפים")
	require.Equal(t, event.Held, main.Deliver(apptest.Message("e2", "m2", event.Sent)).Outcome)
	b.Click("Held events")
	b.Click("Resume the source")
	b.Click("Resume")
	b.Fill("Reason", "Checked")
	b.Click("Resume")
	app.AwaitCount(0, "holds")
	require.Equal(t, "-0.0525", app.Balance(apptest.Acme))
	app.RequireBalanced()
}

func TestBrowserAdminAddsSourcesAndRotatesASecret(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	b.Visit("/sources")
	b.Click("Add source")
	b.Fill("Name", "main")
	b.Fill("Replay window (seconds)", "five")
	b.Click("Add source")
	b.See("must be a whole number")
	require.Equal(t, "main", b.Value("Name"))
	b.Audit("source-add")
	b.Fill("Replay window (seconds)", "600")
	b.Click("Add source")
	b.See("Only this machine can reach that URL")
	require.Equal(t, app.URL+"/webhooks/main", b.Text("#endpoint pre"))
	old := b.Text("#secret pre")

	added, err := source.Get(t.Context(), app.DB, "main")
	require.NoError(t, err)
	require.Equal(t, 600, added.WindowSeconds)
	outcome := func(key, id string) event.Outcome {
		reply, err := sender.Sender{Source: added, PublicURL: app.URL, Key: secret.Text(key)}.Send(t.Context(), apptest.Message(id, id, event.Sent))
		require.NoError(t, err)
		return reply.Outcome
	}
	require.Equal(t, event.Accepted, outcome(old, "e1"))

	b.Click("Rotate secret")
	b.Fill("Keep the others for", "1 hour")
	b.Click("Rotate secret")
	rotated := b.Text("#secret pre")
	b.NotSee(old)
	b.Audit("source")
	require.Equal(t, event.Accepted, outcome(old, "e2"))
	require.Equal(t, event.Accepted, outcome(rotated, "e3"))
	b.ClickIn("Expiring", "Revoke")
	b.Click("Revoke")
	b.NotSee(rotated)
	require.Equal(t, event.RejectedSignature, outcome(old, "e4"))
	require.Equal(t, event.Accepted, outcome(rotated, "e4"))

	b.Fill("Is a stated amount the customer’s price?", "No: it is our cost. Debit by the rate card")
	b.Click("Save options")
	require.Equal(t, event.Held, outcome(rotated, "e5"))
	b.Click("Held events")
	b.Click("Add a rate")
	require.Equal(t, "outbound", b.Value("direction"))

	b.Visit("/sources?add=whatsapp")
	b.Fill("Name", "meta")
	b.Click("Add source")
	b.See("no active secret", "A resent request is caught only by its IDs", "verify token")
	b.Audit("source-whatsapp")
	accepts := func(token string) bool {
		_, err := app.Intake.Handshake(t.Context(), "meta", map[string][]string{"hub.mode": {"subscribe"}, "hub.verify_token": {token}, "hub.challenge": {"1"}})
		return err == nil
	}
	token := b.Text("#secret pre")
	require.True(t, accepts(token))
	b.Click("New verify token")
	b.Click("New verify token")
	require.False(t, accepts(token))
	require.True(t, accepts(b.Text("#secret pre")))
	b.Click("Add secret")
	b.Fill("Secret", "0123456789abcdef0123456789abcdef")
	b.Click("Add secret")
	b.See("The new secret is active")
	b.NotSee("no active secret")
}
