package intake_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// holdForARate holds so many messages of acme's, whose number says whose they are.
func (r rig) holdForARate(count int, text string) {
	samples := make([]provider.Sample, count)
	for n := range samples {
		samples[n] = with(unpriced(message(strconv.Itoa(n), strconv.Itoa(n), event.Sent)), func(s *provider.Sample) { s.Account, s.Text = "", text })
	}
	_, err := r.asOneGroup(samples)
	require.NoError(r.t, err)
	require.Equal(r.t, count, r.Count("holds WHERE reason = 'no_rate'"))
}

func TestAnEditWakesOnlyWhatItCanMend(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.stopSweeps()
	r.holdForARate(5, "Hello")
	r.expect("held unknown_account", naming("ghost", message("ghost", "ghost", event.Sent)))
	r.expect("held unknown_account", with(message("stray", "stray", event.Sent), func(s *provider.Sample) { s.Account, s.From = "", "+12025550177" }))
	r.expect("held unknown_account", naming("late", message("late", "late", event.Sent)))

	r.Account("gho", "+12025550178")
	r.Payer("cus_other", acme)
	r.Rate(event.Inbound, event.SMS, "", "0.01")
	r.Rate(event.Outbound, event.MMS, "", "0.01")
	r.Rate(event.Outbound, event.SMS, "44", "0.01")
	for _, elsewhere := range []rates.Form{{Currency: "EUR"}, {Currency: "USD", Account: "gho"}, {Currency: "USD", Category: "marketing"}} {
		elsewhere.Direction, elsewhere.Channel, elsewhere.Prefix, elsewhere.Price = "outbound", "sms", "1", "0.01"
		_, err := rates.Set(t.Context(), r.DB, apptest.Actor, elsewhere)
		require.NoError(t, err)
	}
	other := r.Source("other", standard.Name).Name()
	require.NoError(t, source.Pause(t.Context(), r.DB, apptest.Actor, other, "looking"))
	require.NoError(t, source.Resume(t.Context(), r.DB, apptest.Actor, other, "fine"))
	r.Account("late")
	r.AwaitCount(7, "holds")
	require.Zero(t, r.Count("holds WHERE tries > 1"))

	// The number's new owner has a rate.
	_, err := account.MoveNumber(t.Context(), r.DB, apptest.Actor, string(apptest.Own), "gho", account.Beginning)
	require.NoError(t, err)
	r.AwaitCount(2, "holds")
	require.Equal(t, "-0.05", r.Balance("gho"))
	require.Zero(t, r.Count("holds WHERE tries > 1"))
}

func TestAnImportTooLargeToListWakesWhatItMends(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.stopSweeps()
	r.expect("held unknown_account", naming("imported-1500", message("e", "m", event.Sent)))
	r.Exec(`INSERT INTO accounts (id, name, currency) SELECT 'imported-' || n, 'Imported', 'USD' FROM generate_series(1, 1500) n`)
	r.AwaitCount(1, debits)
}

func TestANewlyMendedEventPassesABacklog(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.stopSweeps()
	r.holdForARate(450, "Hello")
	late := r.expect("held unknown_account", naming("late", message("late", "late", event.Sent)))
	assigned := r.expect("held unknown_account", naming("ghost", message("ghost", "ghost", event.Sent)))

	r.Stop()
	r.Exec(`UPDATE holds SET retry_at = now() - interval '1 minute' WHERE reason = 'no_rate'`)
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.Account("late")
	require.NoError(t, journal.Assign(t.Context(), r.DB, apptest.Actor, assigned.Event, acme))
	r.intakeOn(r.DatabaseURL)
	r.AwaitCount(0, "holds")

	inFirstStep, err := postgres.Select[ident.Event](t.Context(), r.DB,
		`SELECT event FROM deliveries WHERE received_at = (SELECT min(received_at) FROM deliveries WHERE origin = 'worker')`)
	require.NoError(t, err)
	require.Subset(t, inFirstStep, []ident.Event{late.Event, assigned.Event})
	r.requireBooks(452, 452, "-4.5075")
}

func TestAReleaseStepIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.holdForARate(20, strings.Repeat("a", event.MaxTextBytes))
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.AwaitCount(0, "holds")
	require.Zero(t, r.Count(`(SELECT 1 FROM deliveries WHERE origin = 'worker' GROUP BY received_at HAVING count(*) > 8) steps`))
	require.Equal(t, 20, r.Count(debits))
}

func TestAStepOfRequestsToReadAgainIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	r := start(t)
	for n := range 5 {
		r.Post(r.raw(strconv.Itoa(n), sentBody(`"amount": 1`)+strings.Repeat(" ", 100_000)))
	}
	require.NoError(t, postgres.InTx(t.Context(), r.DB, "testing", func(tx *postgres.Tx) error {
		tx.MustExec(`INSERT INTO rereads SELECT id FROM requests`)
		for _, want := range []int{2, 2, 1, 0} {
			requests, _, err := journal.TakeRereads(t.Context(), tx, journal.Step{Events: 100, Bytes: 150_000})
			require.NoError(t, err)
			require.Len(t, requests, want)
		}
		return nil
	}))
}
