package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/vonage"
	"github.com/hookledger/hookledger/internal/monthend/reconcile"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func unnamed(name string, from address.Address) string {
	return logLine(sid(name), from, apptest.Outside, ",sent,,,,,")
}

func (d desk) sendAs(sender ident.Account, from address.Address) {
	webhook := callback(string(sender)+string(from), event.Sent)
	webhook.Account, webhook.From = sender, from
	d.twilio.Deliver(webhook)
}

func TestASharedSendersLostMessageIsHeldUntilALogNamesItsAccount(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const private, sharedInLog address.Address = "+12025550188", "+12025550177"
	d.Account("owner", private, sharedInLog)
	d.Account("guest")
	d.sendAs("guest", apptest.Own)

	named := func(name string, from address.Address) string {
		return logLine(sid(name), from, apptest.Outside, ",sent,,,,,guest")
	}
	assert.Equal(t, []string{"debited 2 -0.02", "unknown_account 2 0.00"},
		d.postLog(d.twilio, unnamed("shared", apptest.Own), unnamed("private", private), named("named", sharedInLog), unnamed("beside", sharedInLog)))
	assert.Empty(t, d.postLog(d.twilio, unnamed("shared", apptest.Own)))
	assert.Equal(t, []string{"debited 1 -0.01"}, d.postLog(d.twilio, named("shared", apptest.Own)))
	d.AwaitCount(1, "holds")
	assert.Equal(t, []string{"0.00", "-0.01", "-0.03"}, []string{d.Balance(apptest.Acme), d.Balance("owner"), d.Balance("guest")})
	d.RequireBalanced()
}

func TestASenderIsSharedHoweverItsGuestIsKnown(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const whileHeld, afterPreview, ownerless, guestsOwn address.Address = "+12025550181", "+12025550182", "+12025550183", "+12025550184"
	d.Account("owner", whileHeld, afterPreview)
	d.Account("guest")
	d.sendAs("unopened", whileHeld)
	d.sendAs("guest", ownerless)
	d.sendAs("guest", guestsOwn)
	log := []string{unnamed("a", whileHeld), unnamed("b", afterPreview), unnamed("c", ownerless), unnamed("d", guestsOwn)}
	found := d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: aroundNow()}, logHeader+strings.Join(log, ""))
	d.sendAs("guest", afterPreview)
	assert.ElementsMatch(t, []string{"changed 1 0.00", "unknown_account 3 0.00"}, results(d.post(found.ID)))

	for _, added := range []struct {
		number address.Address
		to     ident.Account
	}{{ownerless, "owner"}, {guestsOwn, "guest"}} {
		_, err := account.AddNumber(t.Context(), d.DB, apptest.Actor, string(added.number), added.to, time.Time{})
		require.NoError(t, err)
	}
	d.AwaitCount(1, "messages WHERE message_id = $1 AND account = 'guest'", sid("d"))
	d.AwaitCount(2, "holds WHERE detail LIKE '%several accounts send from%'")
	assert.Zero(t, d.Count("messages WHERE account = 'owner'"))
}

func TestALateReceiptAssignedToTheLastOwnerSharesNoNumber(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Account("next")
	_, err := account.MoveNumber(t.Context(), d.DB, apptest.Actor, string(apptest.Own), "next", time.Time{})
	require.NoError(t, err)
	d.twilio.Deliver(callback("late", event.Delivered))
	held, err := postgres.Get[ident.Event](t.Context(), d.DB, `SELECT event FROM holds`)
	require.NoError(t, err)
	require.NoError(t, journal.Assign(t.Context(), d.DB, apptest.Actor, held, apptest.Acme))
	d.AwaitCount(0, "holds")
	assert.Equal(t, []string{"debited 1 -0.01"}, d.postLog(d.twilio, unnamed("lost", apptest.Own)))
	assert.Equal(t, []string{"-0.01", "-0.01"}, []string{d.Balance(apptest.Acme), d.Balance("next")})
}

func TestALogShowsADebitToBeAnotherAccounts(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Account("next")
	before := unnamed("late", apptest.Own)
	_, err := account.MoveNumber(t.Context(), d.DB, apptest.Actor, string(apptest.Own), "next", time.Time{})
	require.NoError(t, err)
	for _, name := range []string{"late", "named", "right", "carrier's account"} {
		d.twilio.Deliver(callback(name, event.Sent))
	}
	found := d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: aroundNow()}, logHeader+before+unnamed("right", apptest.Own)+
		logLine(sid("named"), apptest.Own, apptest.Outside, ",sent,3,,,,acme")+logLine(sid("carrier's account"), apptest.Own, apptest.Outside, ",sent,,,,,AC1"))
	assert.Equal(t, map[reconcile.Class]int{reconcile.Differs: 2, reconcile.Matched: 2}, found.Summary.V.Counts)
	assert.Equal(t, 2, d.Count("reconciliation_rows WHERE note = 'account' AND message_id IN ($1, $2)", sid("late"), sid("named")))
	_, err = reconcile.PreviewCorrection(t.Context(), d.DB, apptest.Actor, ledger.Filter{Reconciliation: found.ID.String()})
	require.ErrorContains(t, err, "matches no debit", "the wrong account must not pay for more segments")
}

func TestADateAloneDoesNotPickTheOwnerOnTheDayOfAMove(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.Account("next")
	day := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -2)
	_, err := account.MoveNumber(t.Context(), d.DB, apptest.Actor, string(apptest.Own), "next", day.Add(12*time.Hour))
	require.NoError(t, err)
	log := "id,date,from,to,status\n"
	for offset := -1; offset <= 1; offset++ {
		date := day.AddDate(0, 0, offset).Format(time.DateOnly)
		log += sid(date) + "," + date + ",+12025550100,+12025550101,sent\n"
	}
	found := d.compareAs(reconcile.Request{Source: d.twilio.Source, Window: query.Window{From: day.AddDate(0, 0, -1), To: time.Now()}}, log)
	assert.Equal(t, []string{"debited 2 -0.02", "unknown_account 1 0.00"}, results(d.post(found.ID)))
	assert.Equal(t, []string{"-0.01", "-0.01"}, []string{d.Balance(apptest.Acme), d.Balance("next")})
}

func TestAPunctuatedNumberIsNotTakenForTheProvidersOwnSpelling(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	request := reconcile.Request{Source: d.Source("vonage", vonage.Name).Source, Window: aroundNow()}
	national := d.compareAs(request, logHeader+logLine("m", "12025550100", "646-555-0101", ",submitted,,,,,"))
	require.Contains(t, d.rows(national, reconcile.Unreadable)[0].Detail, "+16465550101")
	found := d.compareAs(request, logHeader+logLine("m", "12025550100", "44 7700 900123", ",submitted,,,,,"))
	assert.Equal(t, []string{"debited 1 -0.01"}, results(found))
}
