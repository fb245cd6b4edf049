package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
)

func TestBrowserFromARefusedReservationThroughATopUpToTheSettledMessage(t *testing.T) {
	app, b := financeDesk(t)
	b.Visit("/reservations")
	b.See("No reservations yet")
	b.Audit("reservations-empty")
	app.Account(apptest.Acme)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	twilio, platform := app.Source("main", "twilio"), app.Platform()
	const reference = "order <b>17</b>"
	text := `"text": "` + strings.Repeat("Your parcel is on its way. ", 7) + `"`
	require.Equal(t, "insufficient_funds", platform.Reserve(apptest.Acme, reference, text).Reason)

	b.Visit("/accounts/acme")
	b.See("Available USD 0.00")
	b.Click("Top up")
	b.Fill("amount", "5")
	b.Click("Top up")
	b.See("Posted USD 5.00.")
	granted := platform.Reserve(apptest.Acme, reference, text)
	require.Equal(t, http.StatusCreated, granted.Status)
	b.Visit("/accounts/acme")
	b.See("Reserved USD 0.02", "Available USD 4.98", "Open reservations")
	b.Audit("account-reserved")
	b.Click(reference)
	b.See("Open: USD 0.02 is set aside until", "2 segments × 0.01")
	b.Audit("reservation-open")

	sent := provider.Sample{SubjectID: "m1", Type: "message.sent", From: "+12025550177", To: apptest.Outside, Reservation: granted.ID}
	twilio.Deliver(sent)
	sent.Type, sent.Segments = "message.delivered", 3
	twilio.Deliver(sent)
	b.Search(reference)
	b.See("Settled: its message was billed.", "Its messages")
	b.Audit("reservation-settled")
	b.Visit("/events")
	b.Click("SM" + provider.HexID("m1") + ":sent")
	b.See("Arrived once. Debited once. Filed once.", "USD 0.02 was set aside", "Its message was billed", "USD -0.02", "Your parcel is on its way.",
		"with a segment count of 3, comes to 0.03, which was not posted", "Reference: "+reference)
	b.Audit("event-reserved")
	b.Visit("/accounts")
	assert.Contains(t, b.Text("tbody"), "USD 4.98 0.00 4.98")
	b.Audit("accounts-available")
	app.RequireVerified()
}

func TestBrowserFinanceSetsACreditLimitSuspendsAndReleases(t *testing.T) {
	app, b := financeDesk(t)
	app.Account(apptest.Acme)
	app.Rate(event.Outbound, event.SMS, "1", "0.01")
	hooks, platform := app.Source("hooks", "standard"), app.Platform()
	b.Visit("/accounts/acme")
	b.Click("Edit")
	b.Fill("Credit limit", "2")
	b.Click("Edit")
	b.See("Available USD 2.00")
	stuck := platform.Reserve(apptest.Acme, "stuck").ID

	b.Click("Suspend")
	b.Fill("Reason", "Unpaid invoice")
	b.Click("Suspend")
	b.See("Suspended: new reservations are refused. The reason: “Unpaid invoice”")
	b.Audit("account-suspended")
	require.Equal(t, "suspended", platform.Reserve(apptest.Acme, "next").Reason)
	b.Click("Resume")
	b.Fill("Reason", "Paid")
	b.Click("Resume")
	b.NotSee("Unpaid invoice")
	next := platform.Reserve(apptest.Acme, "next")
	require.Equal(t, http.StatusCreated, next.Status)

	b.Search(stuck.String())
	b.Click("Release")
	b.Fill("Reason", "The campaign was cancelled")
	b.Click("Release")
	b.See("Released: it holds no money", "released it")
	require.Equal(t, 3, app.Count(`audit_log WHERE (action, detail) IN (
		('account.suspend', 'Unpaid invoice'), ('account.resume', 'Paid'), ('reservation.release', 'The campaign was cancelled'))`))
	platform.Link(stuck, "hooks", "m1")
	late := hooks.Deliver(apptest.Message("e1", "m1", event.Sent))
	b.Visit("/events/" + late.Event.String())
	b.See("Released", "it is for the message m1 of hooks", "Its message was sent anyway")
	b.Audit("event-reserved-late")

	other := apptest.Message("e2", "m2", event.Sent)
	other.Account, other.Reservation = "globex", next.ID
	b.Visit("/deliveries/" + hooks.Deliver(other).Delivery.String())
	b.See(`reservation `+next.ID.String()+` is for "acme"`, "No account was charged for this delivery.")
	b.NotSee("Unverified")
	b.Audit("conflict-reservation")
	b.Visit("/reservations")
	b.Audit("reservations")

	app.Account("globex")
	app.TopUp("globex", "1")
	platform.Reserve("globex", "stuck")
	b.Search("stuck")
	b.See("acme", "globex")
	b.Audit("search-reference")
}
