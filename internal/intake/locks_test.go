package intake_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// lock holds accounts' rows, as a person in psql might.
func (r rig) lock(accounts ...ident.Account) (unlock func()) {
	tx, err := r.DB.BeginTxx(r.t.Context(), nil)
	require.NoError(r.t, err)
	for _, id := range accounts {
		_, err = tx.ExecContext(r.t.Context(), `SELECT FROM accounts WHERE id = $1 FOR UPDATE`, id)
		require.NoError(r.t, err)
	}
	return func() { require.NoError(r.t, tx.Rollback()) }
}

// later posts a request, and gives its reply when there is one.
func (r rig) later(request provider.Request) <-chan sender.Reply {
	replied := make(chan sender.Reply, 1)
	go func() {
		reply, err := sender.Post(r.t.Context(), request)
		assert.NoError(r.t, err)
		replied <- reply
	}()
	return replied
}

func TestLockedAccountsDelayOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.Account("free")
	r.TopUp("free", "1")
	r.TopUp(acme, "1")
	locked, platform := []ident.Account{acme}, r.Platform()
	for n := range 12 {
		locked = append(locked, ident.Account("locked-"+strconv.Itoa(n)))
		r.Account(locked[n+1])
	}
	r.expect("accepted", message("queued", "filed", event.Queued))

	unlock := r.lock(locked...)
	waiting := []<-chan sender.Reply{
		r.later(r.hooks.Signed(naming("", message("by its number", "new", event.Sent)))),
		r.later(r.hooks.Signed(with(message("by its message", "filed", event.Sent), func(s *provider.Sample) { s.Account, s.From = "", "+12025550199" }))),
		r.later(r.hooks.Signed(payment("paid", "paid", "10"))),
	}
	for _, id := range locked {
		waiting = append(waiting, r.later(r.hooks.Signed(naming(id, message(id.String(), id.String(), event.Sent)))))
	}
	reserved := make(chan apptest.Answer, 1)
	go func() { reserved <- platform.Reserve(acme, "waits") }()
	r.AwaitLockWaits(1)

	for n := range 5 {
		r.expect("accepted", naming("free", message(strconv.Itoa(n), strconv.Itoa(n), event.Sent)))
		require.Equal(t, http.StatusCreated, platform.Reserve("free", strconv.Itoa(n)).Status)
		require.LessOrEqual(t, r.Count(`pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`), 2)
	}
	require.Equal(t, 5, r.Count(debits))

	unlock()
	for _, reply := range waiting {
		require.Equal(t, "accepted", verdict(<-reply))
	}
	require.Equal(t, http.StatusCreated, (<-reserved).Status)
	require.Equal(t, 5+2+len(locked), r.Count(debits))
	r.RequireBalanced()
}

func TestAnAccountIsServedWhenItsOwnLockEnds(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Account("other")
	unlockAcme, unlockOther := r.lock(acme), r.lock("other")
	sample := message("e1", "m1", event.Sent)
	long := r.later(r.hooks.Signed(sample))
	r.AwaitLockWaits(1)
	short := r.later(r.hooks.Signed(naming("other", message("e2", "m2", event.Sent))))
	r.AwaitLockWaits(1)
	unlockOther()
	require.Equal(t, "accepted", verdict(<-short))

	require.Equal(t, http.StatusServiceUnavailable, (<-long).Status)
	unlockAcme()
	require.Equal(t, http.StatusOK, r.hooks.Deliver(sample).Status)
	r.requireBooks(2, 2, "-0.0075")
}

const appSecret = "the-secret-of-a-whatsapp-app"

// statuses is one WhatsApp request. Each status is its business number, its message and its word.
func (r rig) statuses(to *apptest.Source, statuses ...[3]string) provider.Request {
	var changes []string
	for _, status := range statuses {
		changes = append(changes, fmt.Sprintf(`{"field": "messages", "value": {"metadata": {"display_phone_number": %q}, "statuses": [
			{"id": %q, "status": %q, "recipient_id": "447700900123", "pricing": {"billable": true, "category": "utility"}}]}}`, status[0], status[1], status[2]))
	}
	body := []byte(`{"object": "whatsapp_business_account", "entry": [{"changes": [` + strings.Join(changes, ",") + `]}]}`)
	mac := hmac.New(sha256.New, []byte(appSecret))
	mac.Write(body)
	return provider.Request{URL: to.Source.Endpoint(r.URL), Header: http.Header{"X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(mac.Sum(nil))}}, Body: body}
}

func TestARequestForALockedAndAFreeAccountWaitsWholeAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	r := start(t)
	const freeNumber = "+12025550188"
	// It sorts before acme, and so is locked first.
	r.Account("a-free", freeNumber)
	r.Rate(event.Outbound, event.WhatsApp, "", "0.01")
	meta := r.Source("meta", whatsapp.Name, func(d *source.Draft) { d.Secret = appSecret })

	unlock := r.lock(acme)
	both := r.later(r.statuses(meta, [3]string{freeNumber, "first", "delivered"}, [3]string{string(apptest.Own), "second", "delivered"}))
	r.AwaitLockWaits(1)
	behind := r.later(r.statuses(meta, [3]string{freeNumber, "first", "read"}))
	for n := range 5 {
		require.Equal(t, "accepted", verdict(r.Post(r.statuses(meta, [3]string{freeNumber, "other" + strconv.Itoa(n), "delivered"}))))
	}
	require.Zero(t, r.Count("events WHERE subject_id IN ('first', 'second')"))

	unlock()
	require.Equal(t, http.StatusOK, (<-both).Status)
	require.Equal(t, "accepted", verdict(<-behind))
	require.Equal(t, 1, r.Count("events WHERE id = (SELECT event FROM messages WHERE message_id = 'first' AND status = 'read') AND type = 'message.delivered'"))
	r.requireBooks(7, 7, "-0.01")
}

func TestBackgroundWorkThatWaitsForOneAccountLeavesItsOthersFree(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Account("a-free")
	unlock := r.lock(acme)
	posted := make(chan error, 1)
	go func() {
		_, err := r.asOneGroup([]provider.Sample{naming("a-free", message("e1", "m1", event.Sent)), message("e2", "m2", event.Sent)})
		posted <- err
	}()
	r.AwaitLockWaits(1)
	r.expect("accepted", naming("a-free", message("e3", "m3", event.Sent)))
	unlock()
	require.NoError(t, <-posted)
	r.requireBooks(3, 3, "-0.0075")
}

func TestALockedAccountsHeldEventsHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.stopSweeps()
	r.Account("free")
	backlog := make([]provider.Sample, 210)
	for n := range backlog {
		backlog[n] = unpriced(message(strconv.Itoa(n), strconv.Itoa(n), event.Sent))
	}
	_, err := r.asOneGroup(append(backlog, naming("free", unpriced(message("last", "last", event.Sent)))))
	require.NoError(t, err)

	unlock := r.lock(acme)
	r.Rate(event.Outbound, event.SMS, "", "0.01")
	r.AwaitCount(1, debits)
	unlock()
	r.AwaitCount(0, "holds")
	r.requireBooks(211, 211, "-2.10")
}
