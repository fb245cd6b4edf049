package movein_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/monthend/movein"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/money"
)

func mustImport(t *testing.T, app *apptest.App, kind movein.Kind, file string) movein.Summary {
	t.Helper()
	summary, err := movein.Import(t.Context(), app.DB, apptest.Actor, kind, strings.NewReader(file))
	require.NoError(t, err)
	return summary
}

func TestEachMessageIsPaidOnceAcrossBothSystems(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	carrier := app.Source("carrier", standard.Name)
	const accounts, old, messages, lanes = 200, 2, 4, 40
	number := func(account int) address.Address { return address.Address(fmt.Sprintf("+1202555%04d", 1000+account)) }
	balances, settled := "account,currency,opening_balance,numbers\n", "source,message_id\n"
	for account := range accounts {
		// The old system took 0.0075 for each old message from a balance of the account's number, less 5.
		balance := money.FromMinor(int64(account-5), 0).Sub(money.Must("0.0075").Times(old))
		balances += fmt.Sprintf("c%d,USD,%s,%s\n", account, balance, number(account))
		for message := range old {
			settled += fmt.Sprintf("carrier,m-%d-%d\n", account, message)
		}
	}

	var traffic errgroup.Group
	for lane := range lanes {
		traffic.Go(func() error {
			for _, status := range []event.Status{event.Sent, event.Delivered} {
				for i := lane; i < accounts*messages; i += lanes {
					id := fmt.Sprintf("m-%d-%d", i/messages, i%messages)
					sample := apptest.Message(id+string(status), id, status)
					sample.Account, sample.From = "", number(i/messages)
					if reply, err := carrier.Send(t.Context(), sample); err != nil || reply.Status != 200 {
						return fmt.Errorf("%s got %d: %w", id, reply.Status, err)
					}
				}
			}
			return nil
		})
	}
	apptest.Eventually(t, "webhooks are arriving", func() bool { return app.Count("holds") > 50 })
	assert.Equal(t, accounts*old, mustImport(t, app, movein.Settled, settled).New)
	assert.Equal(t, "18897.00", mustImport(t, app, movein.Accounts, balances).Totals["USD"].String())
	require.NoError(t, traffic.Wait())
	app.AwaitCount(0, "holds")

	assert.Equal(t, accounts*old, app.Count("messages WHERE billing = 'settled' AND status = 'delivered' AND message_id ~ '-[01]$'"))
	assert.Equal(t, accounts*(messages-old), app.Count("entries WHERE kind = 'debit'"))
	assert.Equal(t, accounts, app.Count("accounts WHERE balance = substr(id, 2)::int - 5 - 0.0075 * $1", messages))
	assert.Zero(t, app.Count("incidents"))
	app.RequireBalanced()
}

func TestASettledIDThatWasPostedHereOpensOneIncident(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Account(apptest.Acme)
	carrier := app.Source("carrier", standard.Name)
	carrier.Deliver(apptest.Message("e1", "m1", event.Sent))
	carrier.Deliver(apptest.Payment("e2", "p1", "10"))
	const file = "Source;Message ID;Payment ID\nCARRIER;m1;p1\ncarrier;m2;\ncarrier;m2;\n"

	preview, err := movein.Preview(t.Context(), app.DB, movein.Settled, strings.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, []int{4, 3, 1, 2, 1, 2}, []int{preview.Rows, preview.New, preview.Repeated, preview.Messages, preview.Payments, preview.AlreadyPosted})
	assert.Zero(t, app.Count("settled"))

	assert.Equal(t, 2, mustImport(t, app, movein.Settled, file).Incidents)
	again := mustImport(t, app, movein.Settled, file)
	assert.Equal(t, []int{0, 3, 0}, []int{again.New, again.Unchanged, again.Incidents})
	assert.Equal(t, 2, app.Count("incidents"))
}

func TestTemplatesImportOnceHoweverManyTryAtOnce(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("twilio", "twilio")
	app.Source("stripe", "stripe")
	for _, kind := range []movein.Kind{movein.Settled, movein.Accounts, movein.Adjustments} {
		var people errgroup.Group
		var added [3]int
		for person := range added {
			people.Go(func() error {
				summary, err := movein.Import(t.Context(), app.DB, apptest.Actor, kind, strings.NewReader(movein.Template(kind)))
				added[person] = summary.New
				return err
			})
		}
		require.NoError(t, people.Wait())
		assert.ElementsMatch(t, []int{2, 0, 0}, added, kind)
	}
	assert.Equal(t, "124.35", app.Balance("acme"))
	assert.Equal(t, "1.80", app.Balance("globex"))
	assert.Equal(t, 3, app.Count("numbers"))
	app.RequireBalanced()
}

func TestAnAccountMayHaveARowPerNumberAndItsBalanceLater(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	first := mustImport(t, app, movein.Accounts, "id,currency,balance,number\nacme,usd,,+1 202 555 0100 +1 202 555 0102\nacme,usd,,+12025550103\n")
	assert.Equal(t, []int{1, 1, 3, 1}, []int{first.New, first.Repeated, first.NewNumbers, first.WithoutBalance})
	assert.Zero(t, app.Count("entries"))
	mustImport(t, app, movein.Accounts, "id;currency;balance\nacme;USD;(1.234,50)\n")
	assert.Equal(t, "-1234.50", app.Balance("acme"))
}

func TestABadRowIsNamedAndNothingIsPosted(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t)
	app.Source("carrier", standard.Name)
	mustImport(t, app, movein.Accounts, "account,currency,opening_balance,numbers\nacme,USD,0,+12025550100\n")
	mustImport(t, app, movein.Adjustments, "account,amount,reference\nacme,-1,rent-1\n")
	goodRows := map[movein.Kind]string{
		movein.Accounts:    "account,currency,opening_balance,numbers\ngood,USD,5,+12025550111\n",
		movein.Adjustments: "account,amount,reference,currency\nacme,-2,rent-2,\n",
		movein.Settled:     "source,message_id,payment_id\ncarrier,m1,\n",
	}
	for _, test := range []struct {
		kind       movein.Kind
		row, cause string
	}{
		{movein.Accounts, "new,USD,ten,", `"ten" is not a number`},
		{movein.Accounts, "new,USD,0.123456789,", "more than 8 decimal places"},
		{movein.Accounts, "new,USD,€5,", "is not in USD"},
		{movein.Accounts, "new,dollars,5,", `column "currency"`},
		{movein.Accounts, "a/b,USD,5,", "cannot contain a slash"},
		{movein.Accounts, "new,USD,5,1.20256E+10", "what a spreadsheet has left"},
		{movein.Accounts, "new,USD,5,646-555-0101", "+16465550101 (United States) or +6465550101 (New Zealand)"},
		{movein.Accounts, "new,USD,5,07700900555", "has no country code"},
		{movein.Accounts, "new,USD,5,TBD", "is a placeholder"},
		{movein.Accounts, "new,USD,5,+12025550100", `belongs to the account "acme"`},
		{movein.Accounts, "new,USD,5,+12025550111", `row 2 gives +12025550111 to the account "good"`},
		{movein.Accounts, "good,USD,6,", `row 2 opens the account "good" with 5.00`},
		{movein.Accounts, "acme,USD,1,", "was opened with 0.00"},
		{movein.Accounts, "acme,EUR,0,", "exists in USD"},
		{movein.Adjustments, "nobody,-1,r,", `there is no account "nobody"`},
		{movein.Adjustments, "acme,0,r,", "is zero"},
		{movein.Adjustments, "acme,-1,,", "is empty"},
		{movein.Adjustments, "acme,-1,r,EUR", "is in USD"},
		{movein.Adjustments, "acme,-2,rent-2,", "give each adjustment its own"},
		{movein.Adjustments, "acme,-3,rent-1,", `has -1.00 under the reference "rent-1"`},
		{movein.Settled, "other,m2,", `there is no source "other"`},
		{movein.Settled, "carrier,,", "has no message_id or payment_id"},
	} {
		_, err := movein.Import(t.Context(), app.DB, apptest.Actor, test.kind, strings.NewReader(goodRows[test.kind]+test.row+"\n"))
		assert.True(t, fault.Is(err, fault.KindInvalid), test.row)
		assert.ErrorContains(t, err, "row 3", test.row)
		assert.ErrorContains(t, err, test.cause, test.row)
	}
	assert.Equal(t, []int{1, 1, 2, 0}, []int{app.Count("accounts"), app.Count("numbers"), app.Count("entries"), app.Count("settled")})
}

// BenchmarkAMillionSettledIDs also times webhooks that arrive, one after another, before and during the import.
func BenchmarkAMillionSettledIDs(b *testing.B) {
	var file strings.Builder
	file.WriteString("source,message_id\n")
	for i := range 1_000_000 {
		fmt.Fprintf(&file, "carrier,SM%s\n", provider.HexID(fmt.Sprint(i)))
	}
	for b.Loop() {
		app := apptest.Start(b)
		app.Account(apptest.Acme)
		carrier := app.Source("carrier", standard.Name)
		send := func(id string) time.Duration {
			started := time.Now()
			require.Equal(b, event.Accepted, carrier.Deliver(apptest.Message(id, id, event.Sent)).Outcome)
			return time.Since(started)
		}
		var before, during []time.Duration
		for i := range 200 {
			before = append(before, send(fmt.Sprint("before", i)))
		}
		done := make(chan error, 1)
		go func() {
			_, err := movein.Import(b.Context(), app.DB, apptest.Actor, movein.Settled, strings.NewReader(file.String()))
			done <- err
		}()
		for ; len(done) == 0; time.Sleep(20 * time.Millisecond) {
			during = append(during, send(fmt.Sprint("during", len(during))))
		}
		require.NoError(b, <-done)
		for name, took := range map[string][]time.Duration{"before": before, "during": during} {
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms-"+name)
			b.ReportMetric(took[len(took)-1].Seconds()*1000, "slowest-ms-"+name)
		}
	}
}
