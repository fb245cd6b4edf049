package period_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/assure/incident"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/outage"
	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func exported(t *testing.T, app *apptest.App, window query.Window) string {
	t.Helper()
	report, err := period.Read(t.Context(), app.DB, window)
	require.NoError(t, err)
	var file strings.Builder
	require.NoError(t, report.ExportAccounts(&file, sheet.CSV))
	return file.String()
}

func TestAReportShowsMarginAndLatePostingsAndNeverChanges(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	carrier := app.Source("carrier", standard.Name, func(draft *source.Draft) { draft.Pricing = string(event.PricingRates) })
	carrier.Deliver(apptest.Payment("p", "p", "10"))
	from := time.Now().Truncate(time.Microsecond)
	costed, late, inEuros, uncosted := apptest.Message("1", "costed", event.Sent), apptest.Message("2", "late", event.Sent),
		apptest.Message("3", "euros", event.Sent), apptest.Message("4", "uncosted", event.Sent)
	late.OccurredAt, inEuros.Currency, uncosted.Amount = from.Add(-time.Hour), "EUR", nil
	carrier.Deliver(costed)
	carrier.Deliver(late)
	carrier.Deliver(inEuros)
	carrier.Deliver(uncosted)
	window := query.Window{From: from, To: time.Now().Truncate(time.Microsecond)}

	first := exported(t, app, window)
	require.Zero(t, app.Count("period_reports"), "reading keeps nothing")
	_, err := period.Close(t.Context(), app.DB, apptest.Actor, window)
	require.NoError(t, err)
	assert.Contains(t, first, "acme,acme,USD,10.00,0.00,0.00,0.00,-0.04,0.00,0.00,9.96,9.96,0.00,4,2,0.02,0.015,0.005,1,-0.01,")
	postings, err := period.ListLate(t.Context(), app.DB, window, query.First(10))
	require.NoError(t, err)
	require.Len(t, postings.Rows, 1)
	assert.Equal(t, "late", postings.Rows[0].MessageID)

	carrier.Deliver(apptest.Message("5", "uncosted", event.Delivered))
	carrier.Deliver(apptest.Message("6", "next", event.Sent))
	app.Account("newcomer")
	assert.Equal(t, first, exported(t, app, window))
	current, err := period.Current(t.Context(), app.DB, window)
	require.NoError(t, err)
	assert.Equal(t, 3, current.Totals()[0].CostedDebits)

	_, err = period.Close(t.Context(), app.DB, apptest.Actor, query.Window{From: from, To: from.Add(time.Hour)})
	assert.ErrorContains(t, err, "has not ended")
}

func TestTheJournalKeepsCashPromotionsFeesUsageAndTaxApart(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), apptest.Start(t)
	app.Account(apptest.Acme)
	app.Account("globex")
	app.Payer("cus_acme", apptest.Acme)
	app.Source("shop", "stripe").Pay(st.Intent(13000), st.Checkout(10000, 2000, 1000).Naming("globex"), st.Refund("re_1", 1300))
	app.Source("carrier", standard.Name).Deliver(apptest.Message("1", "m", event.Sent))
	for purpose, amount := range map[string]string{"payment": "40", "promotion": "5", "fee": "-1.15", "usage": "-2", "other": "0.5"} {
		post := ledger.PostAdjustment
		if purpose == "payment" || purpose == "promotion" {
			post = ledger.PostTopUp
		}
		_, err := post(ctx, app.DB, ledger.Request{Actor: apptest.Actor, Caller: "finance", Key: purpose}, ledger.Draft{Account: apptest.Acme, Amount: amount, Reason: "why", Purpose: purpose})
		require.NoError(t, err)
	}
	report, err := period.Read(ctx, app.DB, query.Window{From: time.Now().Add(-time.Hour), To: time.Now().Add(time.Hour)})
	require.NoError(t, err)
	var lines []string
	for _, line := range report.Journal() {
		lines = append(lines, fmt.Sprint(line.Account, " ", line.Debit, " ", line.Credit))
	}
	assert.Equal(t, []string{
		"Cash 157.00 0.00", "Tax collected 0.00 18.00", "Shipping collected 0.00 9.00", "Promotions 5.00 0.00", "Usage 0.00 2.0075", "Fees 0.00 1.15",
		"Other adjustments 0.50 0.00", "Customers' prepaid balances 0.00 132.3425",
	}, lines)
}

func TestClosingListsWhatIsStillOpenAndKeepsThatList(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), apptest.Start(t)
	app.AwaitFirstCheck()
	app.Account(apptest.Acme, apptest.Own)
	app.Rate(event.Outbound, event.SMS, "", "0.01")
	carrier, from := app.Source("carrier", standard.Name), time.Now().Add(-time.Hour)
	app.Source("unused", "telnyx")
	assumed, held := apptest.Message("1", "assumed", event.Sent), apptest.Message("2", "held", event.Sent)
	assumed.Text, assumed.Amount, held.Account = "", nil, "nobody"
	carrier.Deliver(assumed)
	carrier.Deliver(held)
	app.PostAgain("assumed")
	_, err := incident.Detect(ctx, app.DB)
	require.NoError(t, err)
	app.Exec(`UPDATE sources SET created_at = now() - interval '1 day'`)
	app.Exec(`INSERT INTO outages VALUES ('gap_1', now() - interval '9 minutes', now() - interval '8 minutes'), ('gap_0', now() - interval '9 hours', now() - interval '8 hours')`)
	window := query.Window{From: from.Truncate(time.Second), To: time.Now().Truncate(time.Microsecond)}
	open := func(report period.Report, err error) (items []string) {
		require.NoError(t, err)
		for _, item := range report.Open.V {
			items = append(items, strings.TrimSpace(fmt.Sprint(item.Count, " ", item.Kind, " ", item.Source)))
		}
		return items
	}
	assert.Equal(t, []string{"1 held_events", "2 assumed_counts", "1 incidents", "1 outages", "1 not_reconciled carrier"}, open(period.Review(ctx, app.DB, window)))

	row := "," + assumed.OccurredAt.Format(time.RFC3339) + ",+12025550100,+12025550101,sent,1\n"
	_, err = reconcile.Compare(ctx, app.DB, apptest.Actor, reconcile.Request{Source: carrier.Source, Window: window}, "",
		strings.NewReader("id,time,from,to,status,segments\nassumed"+row+"held"+row))
	require.NoError(t, err)
	left := []string{"1 held_events", "1 incidents", "1 outages", "1 findings carrier"}
	assert.Equal(t, left, open(period.Close(ctx, app.DB, apptest.Actor, window)))
	require.NoError(t, outage.Dismiss(ctx, app.DB, apptest.Actor, "gap_1", "quiet then"))
	assert.Equal(t, left, open(period.Review(ctx, app.DB, window)))

	earlier := query.Window{From: window.From.Add(-time.Hour), To: window.From}
	assert.NotContains(t, open(period.Review(ctx, app.DB, earlier)), "1 overlapping_periods", "it ends where the closed one starts")
	earlier.To = earlier.To.Add(time.Second)
	assert.Contains(t, open(period.Review(ctx, app.DB, earlier)), "1 overlapping_periods", "both journals would book that second")
}

func TestAReportWaitsForAPostingThatCommitsAfterThePeriodEnds(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	reported := make(chan period.Report, 1)
	require.NoError(t, postgres.InTx(t.Context(), app.DB, "testing", func(tx *postgres.Tx) error {
		locked, err := ledger.Lock(t.Context(), tx, apptest.Acme)
		require.NoError(t, err)
		end := locked[apptest.Acme].PostsAt.Add(time.Microsecond)
		go func() {
			report, err := period.Close(t.Context(), app.DB, apptest.Actor, query.Window{From: end.Add(-time.Hour), To: end})
			assert.NoError(t, err)
			reported <- report
		}()
		apptest.Eventually(t, "the report waits, or is made", func() bool {
			return len(reported) > 0 ||
				app.Count("pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND query LIKE '%virtualtransaction = ANY%'") > 0
		})
		return ledger.Post(t.Context(), tx, locked, &ledger.Entry{Account: apptest.Acme, Kind: ledger.TopUp, Amount: money.Must("5")})
	}))
	assert.Equal(t, "5.00", (<-reported).Totals()[0].Liability.String())
}

func TestParseWindow(t *testing.T) {
	t.Parallel()
	for parameters, want := range map[string]string{
		"month=2026-12":                 "2026-12-01 2027-01-01 <nil>",
		"from=2026-01-05&to=2026-01-06": "2026-01-05 2026-01-06 <nil>",
		"month=January":                 "is not a month",
		"month=2026-01&to=2026-01-06":   "cannot be given together",
		"from=2026-01-05":               "to: is required",
		"from=2026-01-05&to=2026-01-05": "must be after from",
	} {
		values, err := url.ParseQuery(parameters)
		require.NoError(t, err)
		reader := query.NewReader(values)
		window := period.ParseWindow(reader)
		assert.Contains(t, fmt.Sprintln(window.From.Format(time.DateOnly), window.To.Format(time.DateOnly), reader.Done()), want)
	}
}
