package period_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/platform/sheet"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

func exported(t *testing.T, app *apptest.App, window query.Window) string {
	t.Helper()
	report, err := period.Make(t.Context(), app.DB, apptest.Actor, window)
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

	exported(t, app, query.Window{From: from, To: from.Add(time.Hour)})
	assert.Equal(t, 1, app.Count("period_reports"), "a period that has not ended is not kept")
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
			report, err := period.Make(t.Context(), app.DB, apptest.Actor, query.Window{From: end.Add(-time.Hour), To: end})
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
