package web_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/browsertest"
)

func TestBrowserARestoreLeadsToWhatToCheck(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme, apptest.Own)
	app.Source("twilio", "twilio")
	app.Source("stripe", "stripe").Deliver(apptest.Payment("evt_1", "pi_1", "50"))
	app.Key(auth.Operator)
	app.Key(auth.Customer, apptest.Acme)
	app.Key(auth.Support)
	app.Exec(`UPDATE api_keys SET disabled = true, name = 'revoked earlier' WHERE name = 'support'`)
	app.Exec(`UPDATE sources SET created_at = now() - interval '1 day'`)
	_, _, err := destination.Create(t.Context(), app.DB, app.Box, apptest.Actor, destination.Draft{Name: "Billing", URL: app.URL + "/healthz", AllowPrivate: true})
	require.NoError(t, err)
	admin, b := app.User(auth.Admin), browsertest.New(t, app.URL)
	app.User(auth.Finance)
	b.SignIn(admin, apptest.Password)
	b.Visit("/accounts/acme/topup")
	b.Fill("Amount (USD)", "12.34")
	b.Fill("Reason", "Bank transfer")
	b.Enter("Amount (USD)")
	require.Equal(t, "62.34", app.Balance(apptest.Acme))

	id, err := outage.RecordRestore(t.Context(), app.DB, apptest.Actor, time.Now().Add(-3*time.Hour), "backup")
	require.NoError(t, err)
	b.Visit("/")
	assert.Contains(t, b.Path(), "/login", "the session came back with the backup")
	b.SignIn(admin, apptest.Password)
	b.Audit("restore-overview")
	b.Click("Check the restore")
	page := "/outages/" + id.String()
	require.Equal(t, page, b.Path())
	b.See("The database was restored to", "Signing secret sec_", "customer, for acme", "finance@example.test", "Billing", "Reconcile twilio", "50.00", "12.34")
	b.NotSee("revoked earlier")
	b.Audit("restore")

	b.Click("operator")
	b.ClickIn("operator", "Disable key")
	b.Fill("Reason", "Revoked after the backup")
	b.Enter("Reason")
	b.Visit(page)
	b.NotSee("operator")
	b.Click("Reconcile stripe")
	assert.Equal(t, "stripe", b.Value("Source"))
	b.Visit(page)
	b.Click("Mark as checked")
	b.Fill("Reason", "One key disabled again")
	b.Enter("Reason")
	b.Visit("/")
	b.NotSee("Check the restore")
	b.See("Reconcile stripe")
}

func TestBrowserAnyGapMayHaveBeenARestore(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Key(auth.Operator)
	admin, support := app.User(auth.Admin), app.User(auth.Support)
	app.Exec(`INSERT INTO outages (id, started_at, ended_at) VALUES ('gap_z', now() - interval '9 minutes', now())`)
	b := browsertest.New(t, app.URL)
	b.SignIn(admin, apptest.Password)
	b.Visit("/reconcile")
	b.Click("Outages and restores")
	b.Audit("outages")
	b.ClickIn("9 minutes", "Outage")
	b.Click("Was the database restored? What to check")
	b.See("Webhooks could not be received for 9 minutes.", "operator", support, "Money entered by hand")
	b.Audit("outage")
	b.Click("Mark as a restore")
	b.Fill("Reason", "From last night's snapshot")
	b.Enter("Reason")
	assert.Contains(t, b.Path(), "/login")

	b.SignIn(support, apptest.Password)
	b.Click("Check the restore")
	b.See("An admin checks the signing secrets")
	b.NotSee(admin)
}
