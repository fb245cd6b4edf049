package web_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestBrowserAdminAddsADestinationAndResends(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	gateway := app.Source("gateway", standard.Name)
	var fixed atomic.Bool
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !fixed.Load() {
			w.Header().Set("Retry-After", "3600")
			http.Error(w, "<b>Down for maintenance</b>", http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(crm.Close)

	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	b.Visit("/destinations")
	b.See("No destinations yet")
	b.Audit("destinations-empty")
	b.Click("Add destination")
	b.Fill("URL", crm.URL)
	b.Fill("Name", "Acme CRM")
	b.Fill("Account", "nobody")
	b.Click("Add destination")
	b.See(`no account "nobody"`)
	b.Audit("destinations-refused")
	b.Fill("Account", "acme")
	b.Click("Add destination")
	key, page := b.Text("#secret pre"), b.Path()
	require.Contains(t, key, "whsec_")
	b.Audit("destination-new")

	sample := apptest.Message("e1", "m1", event.Received)
	sample.Text = "שלום สวัสดี"
	reply := gateway.Deliver(sample)
	app.AwaitCount(3, `notifications WHERE tries = 1`)
	b.Visit(page)
	b.NotSee(key)
	b.See("sending is paused until", "3 attempts have failed in a row", "HTTP 503 Service Unavailable", "Waiting (3)")
	b.Audit("destination-failing")

	b.Visit("/events/" + reply.Event.String())
	b.See("Acme CRM", "HTTP 503 Service Unavailable")
	b.Audit("event-notifications")
	fixed.Store(true)
	b.ClickIn("message.received", "Resend")
	b.See("The destination accepted it.", "<b>Down for maintenance</b>", "HTTP 200", sample.Text)
	b.Audit("notification")

	b.Click("Acme CRM")
	b.Click("Rotate secret")
	b.Click("Rotate secret")
	require.NotEqual(t, key, b.Text("#secret pre"))
	b.See("Old secret signs until")
	app.AwaitCount(0, `notifications WHERE state = 'waiting'`)
	app.Exec(`UPDATE destinations SET disabled = true, gone = true`)
	b.Visit(page)
	b.See("answered 410 Gone", "Notifications are still queued")
	b.Audit("destination-gone")
	for _, action := range []string{"Disable", "Enable"} {
		b.Click(action)
		b.Fill("Reason", "maintenance")
		b.Click(action)
	}
	b.See("The destination is enabled.")
	b.Click("Send a test")
	b.See("destination.test", "The destination accepted it.")
	b.Visit("/destinations")
	b.See("Healthy")
	b.Audit("destinations")

	b.Visit(page)
	b.Click("Change")
	b.Fill("URL", "ftp://example.com")
	b.Click("Change")
	b.See("must be an http or https URL")
	b.Audit("destination-change-refused")
	b.Fill("URL", crm.URL+"/v2")
	b.Click("Change")
	b.See("Saved the destination.", crm.URL+"/v2", "message.received")
	b.Click("Delete")
	b.Fill("Reason", "retired")
	b.Click("Delete")
	b.See("Deleted the destination.", "No destinations yet")
	require.Equal(t, 8, app.Count(`audit_log WHERE action ~ '^(destination|notification)\.'`))
}

func TestBrowserAdminChangesAKey(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	app.Key(auth.Sender)
	b := browsertest.New(t, app.URL)
	b.SignIn(app.User(auth.Admin), apptest.Password)
	b.Visit("/keys")
	b.Click("Change key")
	b.Fill("Account", "acme")
	b.Click("Change key")
	b.See("Saved the key.")
	b.Audit("keys-changed")
	require.Equal(t, 1, app.Count(`api_keys WHERE roles = '{sender}' AND account = 'acme'`))
}
