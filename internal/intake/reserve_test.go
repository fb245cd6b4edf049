package intake_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// prepaid is a rig in which an SMS costs 0.01, and acme has the given funds.
func prepaid(t *testing.T, funds string, changes ...func(*apptest.Config)) (rig, apptest.Platform) {
	r := start(t, changes...)
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.TopUp(acme, funds)
	return r, r.Platform()
}

// carrying is an event from a number that nobody owns, with no account, text or amount.
func carrying(id ident.Reservation, messageID string, status event.Status) provider.Sample {
	sample := unpriced(message(messageID+string(status), messageID, status))
	sample.Reservation, sample.Account, sample.From, sample.Text = id, "", "+12025550177", ""
	return sample
}

func TestTwoServersGrantNoMoreThanTheFunds(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	other := platform
	other.URL = apptest.Serve(t, apptest.Env(r.DatabaseURL)).URL
	// The second wave asks for the same through the other server.
	var waves [2][200]apptest.Answer
	for wave := range waves {
		var asking sync.WaitGroup
		for n := range waves[wave] {
			asking.Go(func() {
				waves[wave][n] = []apptest.Platform{platform, other}[(n+wave)%2].Reserve(acme, fmt.Sprint("ref-", n))
			})
		}
		asking.Wait()
	}
	counted := map[string]int{}
	for n, answer := range waves[0] {
		counted[fmt.Sprint(answer.Status, " ", answer.State, answer.Reason)]++
		assert.Equal(t, answer.ID, waves[1][n].ID)
	}
	require.Equal(t, map[string]int{"201 open": 100, "402 insufficient_funds": 100}, counted)
	require.Equal(t, 100, r.Count("reservations"))
	require.Equal(t, "balance 1.00, reserved 1.00, available 0.00", r.Funds(acme))
	r.RequireVerified()
}

func TestLinksRaceWithTheirWebhooksOverTwoServers(t *testing.T) {
	t.Parallel()
	// Until its link, a message is both debited and reserved for.
	r, platform := prepaid(t, "4")
	second := apptest.Start(t, apptest.On(r.DatabaseURL))
	var racing sync.WaitGroup
	for n := range 100 {
		id, sample := platform.Reserve(acme, fmt.Sprint(n), `"segments": 3`).ID, carrying("", fmt.Sprint("m", n), event.Sent)
		if n%2 == 0 {
			sample.From = apptest.Own
		}
		racing.Go(func() { assert.Equal(t, http.StatusOK, platform.Link(id, "hooks", sample.SubjectID).Status) })
		racing.Go(func() {
			_, err := r.hooks.Via(second.URL).Send(t.Context(), sample)
			assert.NoError(t, err)
		})
	}
	racing.Wait()
	r.AwaitCount(100, "reservations WHERE state = 'settled'")
	r.requireBooks(100, 100, "1.00")
	r.RequireVerified()
}

func TestEveryProviderCarriesAReservation(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	text := strings.Repeat("Long text. ", 30)
	for _, format := range catalog.All() {
		name := format.Traits().Name
		if !format.Traits().Messages {
			continue
		}
		from := r.Source("via-"+string(name), name)
		granted := platform.Reserve(acme, string(name), `"from": "ACME"`, `"text": "`+text+`"`)
		require.Equal(t, "0.03", granted.Amount)
		for _, pass := range granted.Passes {
			if pass.Source != from.Name() || pass.Value == granted.ID.String() {
				continue
			}
			// A provider that calls the URL which it was given sends just what the sample does.
			called, _, _ := strings.Cut(pass.Value, "#")
			signed := from.Signed(carrying(granted.ID, "m", event.Sent))
			assert.Contains(t, signed.URL+string(signed.Body), called, name)
		}
		for _, status := range []event.Status{event.Sent, event.Delivered, event.Delivered} {
			require.Contains(t, []event.Outcome{event.Accepted, event.Duplicate}, from.Deliver(carrying(granted.ID, "m-"+string(name), status)).Outcome, name)
		}
		filed, err := inbox.List(t.Context(), r.DB, inbox.Filter{Reference: string(name)}, query.First(2))
		require.NoError(t, err)
		require.Len(t, filed.Rows, 1, name)
		m := filed.Rows[0]
		assert.Equal(t, []any{acme, "ACME", text, "0.03", granted.ID}, []any{m.Account, string(m.Own), m.Text, m.Paid().String(), m.Reservation}, name)
	}
	require.Equal(t, 5, r.Count("entries WHERE kind = 'debit' AND segments = 3 AND NOT segments_assumed"))
	require.Equal(t, "balance 0.85, reserved 0.00, available 0.85", r.Funds(acme))
	r.RequireVerified()
}

func TestOnlyAReservationsIDIsReadFromItsField(t *testing.T) {
	const id ident.Reservation = "rsv_01jbxkz5s3m4n6p7q8r9t0v1w2"
	telnyx, _ := catalog.Find("telnyx")
	for members, want := range map[string]ident.Reservation{
		`"tags": ["campaign", 7, " ` + strings.ToUpper(id.String()) + `"]`:                  id,
		`"webhook_url": "https://h.example/webhooks/t?a=1&reservation=` + id.String() + `"`: id,
		`"tags": ["rsv_mine", "msg_01jbxkz5s3m4n6p7q8r9t0v1w2"]`:                            "",
		`"tags": true, "webhook_url": {"a": 1}`:                                             "",
	} {
		// The called URL is not signed, and so not believed.
		item := telnyx.Parse(provider.Request{URL: "https://h.example/?" + url.Values{"reservation": {id.String()}}.Encode(), Body: []byte(
			`{"data": {"id": "e", "event_type": "message.sent", "payload": {"id": "m", "to": [{"phone_number": "+12025550101", "status": "sent"}], ` + members + `}}}`,
		)}, provider.Settings{})[0]
		require.NoError(t, item.Malformed, members)
		assert.Equal(t, want, item.Facts.Message.Reservation, members)
	}
}

func TestAGroupsRecipientsAreEachBilledAtTheLinkedPrice(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	r.Rate(event.Outbound, event.MMS, "", "0.05")
	r.Rate(event.Outbound, event.MMS, "1", "0.02")
	r.Account("rival")
	r.TopUp("rival", "1")
	telnyx := r.Source("telnyx", "telnyx")
	const abroad, ask = "+447700900123", `"channel": "mms", "to": "+447700900123"`
	// One is filed before the link and one after, and neither is the reservation's own recipient.
	r.Post(telnyx.GroupMMS("g1", "delivered", apptest.Outside, "+12025550102", abroad))
	require.Equal(t, http.StatusConflict, platform.Link(platform.Reserve("rival", "group", ask).ID, "telnyx", "g1").Status)
	require.Equal(t, reservation.Settled, platform.Link(platform.Reserve(acme, "group", ask).ID, "telnyx", "g1").State)
	r.Post(telnyx.GroupMMS("g1", "delivered", "+12025550102", apptest.Outside, abroad))
	require.Equal(t, 2, r.Count("threads"))
	require.Equal(t, 2, r.Count("messages WHERE reservation IS NOT NULL"))
	require.Equal(t, "balance 0.90, reserved 0.00, available 0.90", r.Funds(acme))
	r.RequireVerified()
}

func TestALinkDoesNotBillWhatStaffDismissed(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	held := r.hooks.Deliver(carrying("", "m1", event.Sent))
	require.NoError(t, journal.Dismiss(t.Context(), r.DB, apptest.Actor, held.Event, "a test"))
	require.Contains(t, platform.Link(platform.Reserve(acme, "a").ID, "hooks", "m1").Detail, "dismissed")
}

func TestDismissingAMessageLeavesItsReservationForAResend(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	id := platform.Reserve(acme, "a").ID
	require.NoError(t, source.Pause(t.Context(), r.DB, apptest.Actor, "hooks", "a test"))
	held := r.expect("held source_paused", carrying(id, "m1", event.Sent))
	require.NoError(t, journal.Dismiss(t.Context(), r.DB, apptest.Actor, held.Event, "a test"))
	require.Equal(t, "balance 1.00, reserved 0.01, available 0.99", r.Funds(acme))

	require.NoError(t, source.Resume(t.Context(), r.DB, apptest.Actor, "hooks", "a test"))
	r.expect("accepted", carrying(id, "m2", event.Sent))
	require.Equal(t, "balance 0.99, reserved 0.00, available 0.99", r.Funds(acme))
	r.RequireVerified()
}

func TestStaffCanReleaseOnlyAnOpenReservation(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	id := platform.Reserve(acme, "a").ID
	release := func() error { return intake.ReleaseByHand(t.Context(), r.DB, apptest.Actor, id, "not sent") }
	require.NoError(t, release())
	require.ErrorContains(t, release(), "is released already")
	r.expect("accepted", carrying(id, "m1", event.Sent))
	require.ErrorContains(t, release(), "is settled already")
	require.Equal(t, 1, r.Count("audit_log WHERE action = 'reservation.release'"))
}

func TestAnotherCountMovesNothingAndIsListedForFinance(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "1")
	for id, segments := range map[string]int{"same": 2, "other": 3} {
		granted := platform.Reserve(acme, id, `"segments": 2`)
		r.expect("accepted", carrying(granted.ID, id, event.Sent))
		r.expect("accepted", with(carrying(granted.ID, id, event.Delivered), func(s *provider.Sample) { s.Segments = segments }))
	}
	listed, err := ledger.List(t.Context(), r.DB, ledger.Filter{View: ledger.AmountDiffers}, query.First(9))
	require.NoError(t, err)
	require.Len(t, listed.Rows, 1)
	require.Equal(t, "other 0.03", fmt.Sprint(listed.Rows[0].MessageID, " ", listed.Rows[0].OtherAmount))
	r.requireBooks(2, 2, "0.96")
}

func TestExpiryFreesTheMoneyWithNoSweep(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "0.01")
	brief := platform.Reserve(acme, "brief", `"expires_in_seconds": 1`)
	require.Equal(t, reservation.Open, brief.State)
	apptest.Eventually(t, "it has expired", func() bool { return platform.Reserve(acme, "next").Status == http.StatusCreated })
	require.Equal(t, reservation.Expired, platform.Reserve(acme, "brief", `"expires_in_seconds": 1`).State)
	require.Equal(t, reservation.Expired, platform.Release(brief.ID).State)
	r.expect("accepted", carrying(brief.ID, "m1", event.Sent))
	require.Equal(t, "balance 0.00, reserved 0.01, available -0.01", r.Funds(acme))

	r.PassSeconds(acme, 900)
	require.Equal(t, "balance 0.00, reserved 0.00, available 0.00", r.Funds(acme))
	r.RequireVerified()
	require.NoError(t, reservation.RefreshTotals(t.Context(), r.DB))
	require.Equal(t, 1, r.Count("reserved_totals WHERE amount = 0"))
	r.RequireVerified()
}

func TestRunningOutIsToldOnceUntilThereAreFundsAgain(t *testing.T) {
	t.Parallel()
	r, platform := prepaid(t, "0.02")
	_, _, err := destination.Create(t.Context(), r.DB, r.Box, apptest.Actor,
		destination.Draft{URL: r.URL + "/nowhere", Account: "acme", Types: []string{string(outbox.Exhausted)}, AllowPrivate: true})
	require.NoError(t, err)
	told := func(want ...string) {
		t.Helper()
		got, err := postgres.Select[string](t.Context(), r.DB,
			`SELECT concat_ws(' ', data ->> 'balance', data ->> 'reserved', data ->> 'available') FROM notifications ORDER BY id`)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	r.TopUp(acme, "1")
	platform.Reserve(acme, "far too long", `"segments": 1000`)
	told()
	hoard := platform.Reserve(acme, "hoard", `"segments": 100`)
	r.expect("accepted", carrying(hoard.ID, "m0", event.Sent))
	first := platform.Reserve(acme, "a")
	told()
	platform.Reserve(acme, "b")
	told("0.02 0.02 0.00")
	platform.Reserve(acme, "refused")
	platform.Release(first.ID)
	r.expect("accepted", carrying(platform.Reserve(acme, "c").ID, "m1", event.Sent))
	told("0.02 0.02 0.00")

	r.TopUp(acme, "0.02")
	platform.Reserve(acme, "too long", `"segments": 3`)
	told("0.02 0.02 0.00", "0.03 0.01 0.02")

	_, err = account.Edit(t.Context(), r.DB, apptest.Actor, acme, account.Changes{CreditLimit: new("0.01")})
	require.NoError(t, err)
	r.expect("accepted", with(unpriced(message("e2", "m2", event.Sent)), func(s *provider.Sample) { s.Segments = 5 }))
	told("0.02 0.02 0.00", "0.03 0.01 0.02", "-0.02 0.01 -0.02")

	r.TopUp(acme, "0.03")
	platform.Reserve(acme, "d")
	r.PassSeconds(acme, 7200)
	r.Exec(`UPDATE accounts SET told_exhausted_at = told_exhausted_at - interval '2 hours'`)
	platform.Reserve(acme, "e", `"segments": 2`)
	require.Equal(t, 5, r.Count("notifications"), "funds that expiry gave back can run out again")
}

func TestWithTheDatabaseDownNothingIsGranted(t *testing.T) {
	t.Parallel()
	link := pgtest.Proxy(t, pgtest.URL(t))
	r, platform := prepaid(t, "1", apptest.On(link.URL()))
	first := platform.Reserve(acme, "before")

	link.Silence()
	var asking sync.WaitGroup
	for _, ask := range []func() apptest.Answer{
		func() apptest.Answer { return platform.Reserve(acme, "during") },
		func() apptest.Answer { return platform.Reserve(acme, "before") },
		func() apptest.Answer { return platform.Release(first.ID) },
	} {
		asking.Go(func() { assert.Equal(t, http.StatusServiceUnavailable, ask().Status) })
	}
	asking.Wait()
	link.Heal()
	link.Cut()
	apptest.Eventually(t, "it grants again", func() bool { return platform.Reserve(acme, "during").Status == http.StatusCreated })
	postgres.DropIdle(r.DB)
	require.Equal(t, "balance 1.00, reserved 0.02, available 0.98", r.Funds(acme))
}

func TestAGrantWhoseCommitIsUnconfirmedIsMadeOnce(t *testing.T) {
	t.Parallel()
	r, _ := prepaid(t, "1")
	link := pgtest.Proxy(t, r.DatabaseURL)
	in := r.intakeOn(link.URL())
	ask, err := reservation.Draft{Account: acme, To: string(apptest.Outside)}.ForReservation("once", nil)
	require.NoError(t, err)
	cut := link.CutAfterCommit()
	granted, err := in.Reserve(ask)
	require.NoError(t, err)
	<-cut
	require.Equal(t, 1, r.Count("reservations WHERE id = $1", granted.ID))
	require.Equal(t, "balance 1.00, reserved 0.01, available 0.99", r.Funds(acme))
}

func TestPlansMadeOnAnEmptyTableReadNoOtherReservations(t *testing.T) {
	t.Parallel()
	db, err := intake.Pool.Open(pgtest.URL(t))
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, postgres.NewPrepared(db).InTx(t.Context(), func(tx *postgres.Tx) error {
		load := func() reservation.Standing {
			found, err := reservation.Load(t.Context(), tx, nil, []ident.Reservation{"rsv_7"}, []reservation.Key{{Account: acme, Reference: "8"}, {Account: acme, Reference: "new"}})
			require.NoError(t, err)
			return found
		}
		load()
		// Half expired before their total was written, and half are open.
		tx.MustExec(`
			INSERT INTO reserved_totals VALUES ('acme', 1000, now());
			INSERT INTO reservations SELECT 'rsv_' || n, 'acme', n, '', '', 'sms', '', '', false, 1, 'USD', 1, false, 1, '', '', 'open', NULL, '', NULL, NULL,
				now() + (n % 2 - 0.5) * interval '1 day', now() FROM generate_series(1, 2000) n`)
		require.Len(t, load().Reservations, 2)
		read, err := postgres.Get[int](t.Context(), tx, `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'reservations'`)
		require.Less(t, read, 10)
		return err
	}))
}
