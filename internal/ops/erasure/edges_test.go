package erasure_test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

func (w world) erase(typed address.Address, only ident.Account) {
	w.t.Helper()
	_, err := erasure.Erase(w.t.Context(), w.DB, apptest.Actor, erasure.Request{Address: string(typed), Account: only}, "asked")
	require.NoError(w.t, err)
}

func (w world) fromMeta(own address.Address, fields string, args ...any) provider.Request {
	body := fmt.Appendf(nil, `{"object": "whatsapp_business_account", "entry": [{"changes": [{"field": "messages", "value": {
		"metadata": {"display_phone_number": "`+own.Digits()+`"}, `+fields+`}}]}]}`, args...)
	header := http.Header{"X-Hub-Signature-256": {"sha256=" + hex.EncodeToString(provider.MAC([]byte(w.meta.Key.Reveal()), "", body))}}
	return provider.Request{URL: w.meta.Source.Endpoint(w.URL), Header: header, Body: body}
}

func (w world) writes(l life, own address.Address) provider.Request {
	return w.fromMeta(own, `"contacts": [{"wa_id": %q, "user_id": %q}], "messages": [{"id": "wamid.in", "from": %[1]q, "type": "text", "text": {"body": %[3]q}}]`,
		l.number.Digits(), l.userID, l.says())
}

func (w world) deliveredInGroup(field string, to address.Address) provider.Request {
	return w.fromMeta(apptest.Own, `"statuses": [{"id": "wamid.group", "status": "delivered", "recipient_type": "group", "recipient_id": "G", %q: %q,
		"pricing": {"billable": true, "category": "marketing"}}]`, field, to)
}

func TestAKeyThatHoldsTheUserIDIsStillADuplicate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Post(w.writes(ada, apptest.Own))
	status := w.deliveredInGroup("recipient_participant_user_id", ada.userID)
	require.Equal(t, event.Accepted, w.Post(status).Outcome)
	w.settle()
	books := w.books()
	w.erase(ada.number, "")
	require.Equal(t, event.Duplicate, w.Post(status).Outcome)
	w.Post(sender.Tamper(status))
	require.Equal(t, books, w.books())
	require.Empty(t, w.tablesWith(ada))

	w.Post(sender.Tamper(w.deliveredInGroup("recipient_participant_id", bob.number)))
	require.Equal(t, 1, w.Count("requests WHERE refused"), "a bystander's refusal in the same group can be recovered")
}

func TestAPersonIsFoundWhereverTheyAreStored(t *testing.T) {
	t.Parallel()
	national := func(w world) {
		sample := ada.sample("out", event.Sent)
		sample.To = "07911123456"
		w.main.Deliver(sample)
	}
	for name, each := range map[string]struct {
		asked address.Address
		store func(world)
	}{
		"held, and asked for by user ID": {ada.userID, func(w world) { w.Post(w.writes(ada, "+12025550166")) }},
		"filed with no country code":     {ada.number, national},
		"asked for as they were filed":   {"07911 123456", national},
		"after a flaw in a body": {ada.number, func(w world) {
			w.Post(provider.Request{URL: w.main.Source.Endpoint(w.URL), Header: http.Header{}, Body: fmt.Appendf(nil, "{\"text\": \"%s\n\", \"to\": %q}", ada.says(), ada.number)})
		}},
		"in an event of a bystander's message": {ada.number, func(w world) {
			w.main.Deliver(bob.sample("out", event.Sent))
			stray := bob.sample("out", event.Delivered)
			stray.To, stray.Text = ada.number, ada.says()
			w.main.Deliver(stray)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			each.store(w)
			w.settle()
			require.NotEmpty(t, w.tablesWith(ada))
			w.erase(each.asked, "")
			require.Empty(t, w.tablesWith(ada))
		})
	}
}

func TestAnErasedNumberKeepsAsManyDigitsAsItsRateNeeds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Rate(event.Outbound, event.SMS, "44791112", "0.50")
	send := func(status event.Status) {
		sample := ada.sample("out", status)
		sample.Amount, sample.Currency = nil, ""
		w.main.Deliver(sample)
	}
	send(event.Queued)
	w.erase(ada.number, "")
	send(event.Sent)
	require.Equal(t, "-0.50", w.Balance(apptest.Acme))
}

func TestAnErasureForOneAccountSparesTheOthersNotesAndConflicts(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Account("globex")
	theirs := bob.sample("out", event.Sent)
	theirs.Account, theirs.From = "globex", "+12025550199"
	w.main.Deliver(theirs)
	theirs.To = ada.number
	require.Equal(t, event.Conflict, w.main.Deliver(theirs).Outcome)
	debit, err := postgres.Get[ident.Entry](t.Context(), w.DB, `SELECT id FROM entries`)
	require.NoError(t, err)
	_, err = ledger.PostRefund(t.Context(), w.DB, ledger.Request{Actor: apptest.Actor, Caller: "desk", Key: "1"}, debit, "for "+string(ada.number))
	require.NoError(t, err)
	w.erase(ada.number, apptest.Acme)
	require.Subset(t, w.TablesWith(string(ada.number)), []string{"delivery_rows", "entries", "requests"})
}

func TestAReplyThatIsOnItsWayBringsNothingBack(t *testing.T) {
	t.Parallel()
	w, arrived, erased := newWorld(t), make(chan struct{}, 10), make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-erased
		_, _ = io.Copy(out, r.Body)
	}))
	t.Cleanup(slow.Close)
	_, _, err := destination.Create(t.Context(), w.DB, w.Box, apptest.Actor, destination.Draft{URL: slow.URL, AllowPrivate: true})
	require.NoError(t, err)
	w.main.Deliver(ada.sample("in", event.Queued))
	<-arrived
	w.erase(ada.number, "")
	close(erased)
	w.settle()
	require.Empty(t, w.tablesWith(ada))
}

func TestWhatOnlyAReservationTiesToThePersonIsErasedToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.TopUp(apptest.Acme, "1")
	w.Account("rival")
	reserve := func(id string) provider.Sample {
		sample := ada.sample(id, event.Delivered)
		sample.Reservation, sample.To = w.platform.Reserve(apptest.Acme, id, fmt.Sprintf(`"to": %q`, ada.number)).ID, ""
		return sample
	}
	contested, held, late, linked := reserve("contested"), reserve("held"), reserve("late"), reserve("linked")
	contested.Account = "rival"
	require.Equal(t, event.Conflict, w.main.Deliver(contested).Outcome)
	w.platform.Link(linked.Reservation, "main", linked.SubjectID)
	require.NoError(t, source.Pause(t.Context(), w.DB, apptest.Actor, "main", "upkeep"))
	require.Equal(t, event.Held, w.main.Deliver(held).Outcome)

	erased, err := erasure.Erase(t.Context(), w.DB, apptest.Actor, erasure.Request{Address: string(ada.number)}, "asked")
	require.NoError(t, err)
	require.Equal(t, []int{4, 2}, []int{erased.Reservations, erased.RawRequests})
	require.NoError(t, source.Resume(t.Context(), w.DB, apptest.Actor, "main", "done"))
	w.main.Deliver(late)
	w.main.Deliver(ada.sample("linked", event.Sent))
	w.AwaitCount(3, "entries WHERE amount = -0.04")
	w.settle()
	require.Empty(t, w.tablesWith(ada))
	w.RequireVerified()
}
