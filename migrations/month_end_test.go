package migrations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/payment"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/monthend/period"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	st "github.com/hookledger/hookledger/internal/testkit/stripetest"
)

// monthEndDump is the first release's database after it took these from the Stripe source "shop", all from acme's payer:
//
//	pi_plain     100, and 25 refunded               pi_failed    100, and a refund of 40 that failed
//	pi_won       100, disputed and won              pi_captured  60 of 100 captured, in API 2024-12-18
//	pi_tax       50 and 10 tax                      pi_named     20, whose Checkout names globex
//	pi_mended    the same, adjusted by hand         pi_plan      9 for a subscription
//	pi_lost      100, 30 refunded, a lost dispute   pi_held      50 and 10 tax, held for the account initech
//	pi_settled   settled earlier; a dispute of 7 was assigned to globex
//
// It also has a closed period, and a log that was taken to agree although one row had failed and one was held.
const monthEndDump = "testdata/month-end-in-release-1.sql.gz"

func TestTheUpgradeMovesNoMoneyAndListsThePaymentsWhoseWorthDiffers(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), upgrade(t, restore(t, monthEndDump))
	entries := app.Count("entries")
	app.AwaitCount(0, "payments WHERE review = 'unread'")
	differing := func() (lines []string) {
		list, err := payment.List(ctx, app.DB, payment.Filter{View: payment.WorthDiffers}, query.First(20))
		require.NoError(t, err)
		for _, paid := range list.Rows {
			figures := paid.Figures.V
			lines = append(lines, fmt.Sprintf("%s: %s %s, not %s %s", paid.PaymentID, figures.DueTo, figures.Worth, paid.Account, figures.Posted.Credit))
		}
		return lines
	}
	balances := func() []string { return []string{app.Balance("acme"), app.Balance("globex")} }
	require.Equal(t, []string{
		"pi_plan:  0.00, not acme 9.00", "pi_named: globex 20.00, not acme 20.00", "pi_captured: acme 60.00, not acme 20.00",
		"pi_failed: acme 100.00, not acme 60.00", "pi_lost: acme 0.00, not acme 70.00", "pi_mended: acme 50.00, not acme 60.00", "pi_tax: acme 50.00, not acme 60.00",
	}, differing())
	require.Equal(t, []string{"463.98", "-7.00"}, balances())
	require.Equal(t, entries, app.Count("entries"))
	app.RequireVerified()

	// What is told again moves nothing, and what is new moves only its own share.
	stripe := func(events ...st.Event) {
		for _, sent := range events {
			require.Equal(t, 200, app.Post(sent.Signed(app.URL+"/webhooks/shop", "whsec_thesecretofthedumpsstripesource")).Status)
		}
	}
	stripe(st.Checkout(5000, 1000, 0).Of("pi_tax"), st.FailedRefund("re_failed", 4000).Of("pi_failed"), st.Checkout(2000, 0, 0).Of("pi_named").Naming("globex"))
	require.Equal(t, []string{"463.98", "-7.00"}, balances())
	stripe(st.Refund("re_new", 3000).Of("pi_tax"), st.Reinstated("dp_settled", 700, 700, "won").Of("pi_settled"))
	require.Equal(t, []string{"438.98", "0.00"}, balances())

	for _, id := range []string{"pi_plan", "pi_named", "pi_captured", "pi_failed", "pi_lost", "pi_tax", "pi_mended"} {
		paid, err := payment.Describe(ctx, app.DB, id)
		require.NoError(t, err)
		decide := intake.PostDifference
		if id == "pi_mended" {
			decide = intake.LeaveDifference
		}
		require.NoError(t, decide(ctx, app.DB, apptest.Actor, paid.ID, "reviewed"))
		assert.ErrorContains(t, intake.PostDifference(ctx, app.DB, apptest.Actor, paid.ID, "again"), "no difference")
	}
	assert.Empty(t, differing())
	assert.Equal(t, []string{"409.98", "20.00"}, balances())
	stripe(st.Checkout(5000, 1000, 0).Of("pi_mended"))
	assert.Equal(t, "409.98", app.Balance("acme"), "what finance left stays left")

	app.Account("initech")
	app.AwaitCount(1, "entries WHERE account = 'initech'")
	assert.Equal(t, "50.00", app.Balance("initech"), "a held Checkout's tax is read again too")
	app.RequireVerified()
}

func TestAnEarlierCloseGainsItsPurposesAndAnEarlierLogItsFindings(t *testing.T) {
	t.Parallel()
	ctx, app := t.Context(), upgrade(t, restore(t, monthEndDump))
	closed, err := period.Latest(ctx, app.DB)
	require.NoError(t, err)
	report, err := period.Read(ctx, app.DB, closed[0].Window())
	require.NoError(t, err)
	total := report.Totals()[0]
	assert.Equal(t, "true 609.00 456.98: 467.00 -0.02 -10.00", fmt.Sprintf("%t %s %s: %s %s %s", report.Final(), total.TopUps, total.Closing, total.Cash(), total.NetUsage, total.Other))
	current, err := period.Current(ctx, app.DB, report.Window())
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprint(current.Journal()), fmt.Sprint(report.Journal()))

	compared, err := reconcile.List(ctx, app.DB, query.First(1))
	require.NoError(t, err)
	assert.Equal(t, map[reconcile.Class]int{reconcile.Matched: 1, reconcile.Differs: 2}, compared.Rows[0].Summary.V.Counts)
}
