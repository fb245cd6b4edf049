package intake_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/testkit/apptest"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func stating(amount string, sample provider.Sample) provider.Sample {
	sample.Amount = new(money.Must(amount))
	return sample
}

func naming(account ident.Account, sample provider.Sample) provider.Sample {
	sample.Account = account
	return sample
}

func inEuros(sample provider.Sample) provider.Sample {
	sample.Currency = "EUR"
	return sample
}

func TestRules(t *testing.T) {
	t.Parallel()
	type step struct {
		sample provider.Sample
		want   string
	}
	sent, queued := message("e1", "m", event.Sent), message("e0", "m", event.Queued)
	wordy := with(sent, func(s *provider.Sample) { s.Text = strings.Repeat("ж", 100_000) })
	for name, story := range map[string]struct {
		steps            []step
		debits, messages int
		balance          string
		// holds is a condition on the tables that must count exactly one row.
		holds string
	}{
		"a retry is a duplicate, whatever its bytes": {
			[]step{{sent, "accepted"}, {with(sent, func(s *provider.Sample) { s.Attempt = 1 }), "duplicate event_id"}}, 1, 1, "-0.0075", "events"},
		"an amount is compared by value": {
			[]step{{sent, "accepted"}, {stating("0.00750", sent), "duplicate event_id"}}, 1, 1, "-0.0075", "events"},
		"a new event ID for a debited message": {
			[]step{{sent, "accepted"}, {message("e2", "m", event.Sent), "duplicate message_id"}}, 1, 1, "-0.0075",
			"events WHERE provider_event_id = 'e2' AND message IS NOT NULL"},
		"a new event ID for a message with no debit": {
			[]step{{queued, "accepted"}, {message("e2", "m", event.Queued), "duplicate inbox_key"}}, 0, 1, "0.00", "threads"},
		"a late lower status is news, and lowers nothing": {
			[]step{{message("e2", "m", event.Delivered), "accepted"}, {sent, "accepted"}}, 1, 1, "-0.0075", "messages WHERE status = 'delivered'"},
		"a later failure and another amount move nothing": {
			[]step{{sent, "accepted"}, {stating("0.02", message("e2", "m", event.Undelivered)), "accepted"}}, 1, 1, "-0.0075",
			"messages WHERE status = 'undelivered' AND other_amount = 0.02"},
		"a failure alone is not billed": {
			[]step{{message("e1", "m", event.Failed), "accepted"}}, 0, 1, "0.00", "messages WHERE billing = 'unpriced'"},
		"the billed event is named by the row and the debit": {
			[]step{{queued, "accepted"}, {sent, "accepted"}}, 1, 1, "-0.0075",
			"messages WHERE event = (SELECT id FROM events WHERE provider_event_id = 'e1')"},
		"a price of zero settles a message for good": {
			[]step{{stating("0", sent), "accepted"}, {message("e2", "m", event.Delivered), "accepted"}}, 0, 1, "0.00", "messages WHERE billing = 'free'"},
		"a known event with other facts": {
			[]step{{sent, "accepted"}, {stating("9", sent), "conflict event_differs"}}, 1, 1, "-0.0075",
			`deliveries WHERE differences::jsonb = '[{"field": "amount", "first": "0.0075", "later": "9.00"}]'`},
		"a known message under another account uses up no key": {
			[]step{{sent, "accepted"}, {naming("other", message("e2", "m", event.Delivered)), "conflict message_differs"},
				{message("e2", "m", event.Delivered), "accepted"}}, 1, 1, "-0.0075", "messages WHERE account = 'acme'"},
		"a known message in the other direction": {
			[]step{{sent, "accepted"}, {message("e2", "m", event.Received), "conflict message_differs"}}, 1, 1, "-0.0075", "events"},
		"the owner of our address pays where no account is named": {
			[]step{{naming("", message("e1", "m", event.Received)), "accepted"}}, 1, 1, "-0.0075", "messages WHERE account_inferred"},
		"the filed message's account outranks the number's owner": {
			[]step{{naming("other", queued), "accepted"}, {naming("", sent), "accepted"}}, 1, 1, "0.00", "entries WHERE account = 'other'"},
		"an inferred account gives way until the message is priced": {
			[]step{{naming("", queued), "accepted"}, {naming("other", sent), "accepted"}}, 1, 1, "0.00", "threads"},
		"an inferred account stands once the message is priced": {
			[]step{{naming("", sent), "accepted"}, {naming("other", message("e2", "m", event.Read)), "conflict message_differs"}}, 1, 1, "-0.0075", "events"},
		"an unknown account is held, and its retry is a duplicate": {
			[]step{{naming("ghost", sent), "held unknown_account"}, {naming("ghost", sent), "duplicate event_id"}}, 0, 0, "0.00", "holds"},
		"no amount and no rate": {[]step{{unpriced(sent), "held no_rate"}}, 0, 0, "0.00", "holds"},
		"a held status leaves the filed row as it was": {
			[]step{{queued, "accepted"}, {unpriced(sent), "held no_rate"}}, 0, 1, "0.00", "messages WHERE status = 'queued'"},
		"another currency and no rate": {[]step{{inEuros(sent), "held currency_mismatch"}}, 0, 0, "0.00", "holds"},
		"another currency falls back to the card": {
			[]step{{with(inEuros(sent), func(s *provider.Sample) { s.To = "+447700900123" }), "accepted"}}, 1, 1, "-0.04",
			"messages WHERE cost = 0.0075 AND cost_currency = 'EUR'"},
		"no text and no count is one segment, assumed": {
			[]step{{with(unpriced(sent), func(s *provider.Sample) { s.To, s.Text = "+447700900123", "" }), "accepted"}}, 1, 1, "-0.04",
			"entries WHERE segments_assumed AND segments = 1 AND rate = 0.04 AND rate_prefix = '44'"},
		"a stated count outranks the text": {
			[]step{{with(unpriced(sent), func(s *provider.Sample) { s.To, s.Segments = "+447700900123", 3 }), "accepted"}}, 1, 1, "-0.12", "entries WHERE segments = 3"},
		"the billable event's count outranks an earlier one": {
			[]step{{with(queued, func(s *provider.Sample) { s.To, s.Segments = "+447700900123", 1 }), "accepted"},
				{with(unpriced(sent), func(s *provider.Sample) { s.To, s.Segments = "+447700900123", 3 }), "accepted"}}, 1, 1, "-0.12", "messages WHERE segments = 3"},
		"the filed recipient picks the rate": {
			[]step{{with(queued, func(s *provider.Sample) { s.To = "+447700900123" }), "accepted"}, {unpriced(sent), "accepted"}}, 1, 1, "-0.04", "threads"},
		"the last instant of the year 9999": {
			[]step{{with(queued, func(s *provider.Sample) { s.OccurredAt = time.Date(9999, 12, 31, 23, 59, 59, 999999900, time.UTC) }), "accepted"},
				{sent, "accepted"}}, 1, 1, "-0.0075", "threads"},
		"a text past the bound is cut, and its retry is the same": {
			[]step{{wordy, "accepted"}, {wordy, "duplicate event_id"}}, 1, 1, "-0.0075", "messages WHERE octet_length(text) = 128 * 1024"},
		"keys are compared exactly": {
			[]step{{sent, "accepted"}, {message("E1", "M", event.Sent), "accepted"}, {message("m", "e1", event.Sent), "accepted"}}, 3, 3, "-0.0225", "threads"},
		"a payment is credited once": {
			[]step{{payment("p1", "pay", "20"), "accepted"}, {payment("p1", "pay", "20"), "duplicate event_id"},
				{payment("p2", "pay", "20.00"), "duplicate message_id"}}, 0, 0, "20.00", "entries"},
		"a known payment with another amount or account": {
			[]step{{payment("p1", "pay", "20"), "accepted"}, {payment("p2", "pay", "21"), "conflict payment_differs"},
				{naming("other", payment("p3", "pay", "20")), "conflict payment_differs"}}, 0, 0, "20.00", "entries"},
		"a payment in another currency": {[]step{{inEuros(payment("p1", "pay", "20")), "held currency_mismatch"}}, 0, 0, "0.00", "holds"},
		"a payment and a message may share an ID": {
			[]step{{sent, "accepted"}, {payment("p1", "m", "1"), "accepted"}}, 1, 1, "0.9925", "payments"},
		"a type outside the contract": {
			[]step{{with(sent, func(s *provider.Sample) { s.Type = "contact.updated" }), "dropped outside_contract"}, {sent, "accepted"}}, 1, 1, "-0.0075", "events"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			r.Account("other")
			r.Rate(event.Outbound, event.SMS, "44", "0.04")
			for _, step := range story.steps {
				r.expect(step.want, step.sample)
			}
			r.requireBooks(story.debits, story.messages, story.balance)
			require.Equal(t, 1, r.Count(story.holds), story.holds)
		})
	}
}

func TestASenderWiredToTwoNamespacesBillsOnce(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Account("other")
	second := r.Source("second", standard.Name)
	r.expect("accepted", message("e1", "m", event.Sent))
	r.expect("accepted", payment("p1", "pay", "5"))

	require.Equal(t, "duplicate message_id", verdict(second.Deliver(message("e1", "m", event.Sent))))
	require.Equal(t, "duplicate message_id", verdict(second.Deliver(payment("p1", "pay", "5"))))
	require.Equal(t, "accepted", verdict(second.Deliver(message("e2", "m", event.Delivered))))
	require.Equal(t, "conflict payment_differs", verdict(second.Deliver(payment("p2", "pay", "6"))))
	require.Equal(t, "conflict message_differs", verdict(second.Deliver(naming("other", message("e3", "m", event.Read)))))
	r.requireBooks(1, 1, "4.9925")

	// Another sender's own "m" and "pay" are not the same ones.
	third := r.Source("third", standard.Name)
	require.Equal(t, "accepted", verdict(third.Deliver(with(message("e1", "m", event.Sent), func(s *provider.Sample) { s.To = "+12025550199" }))))
	require.Equal(t, "accepted", verdict(third.Deliver(payment("p1", "pay", "6"))))
	r.requireBooks(2, 2, "10.985")
}

func TestTheRateIsChosenByCardThenPrefixThenStart(t *testing.T) {
	t.Parallel()
	r := start(t)
	for _, form := range []rates.Form{
		{Prefix: "", Price: "0.5"},
		{Prefix: "1", Price: "0.01"},
		{Prefix: "1202", Price: "0.02"},
		{Prefix: "1202", Price: "0.03", Starts: "2026-02-01"},
		{Prefix: "447", Price: "0.07"},
		{Prefix: "4", Price: "0.04", Account: "acme"},
	} {
		form.Direction, form.Channel, form.Currency = "outbound", "sms", "USD"
		_, err := rates.Set(t.Context(), r.DB, apptest.Actor, form)
		require.NoError(t, err)
	}
	february := time.Date(2026, time.February, 1, 0, 0, 0, 0, time.UTC)
	for id, usage := range map[string]struct {
		sample provider.Sample
		price  string
	}{
		"longest prefix":  {provider.Sample{To: "+12025550101", OccurredAt: february.Add(-time.Second)}, "0.02"},
		"from its start":  {provider.Sample{To: "+12025550101", OccurredAt: february}, "0.03"},
		"shorter prefix":  {provider.Sample{To: "+13035550101"}, "0.01"},
		"own card first":  {provider.Sample{To: "+447700900123"}, "0.04"},
		"short code 1202": {provider.Sample{To: "12025"}, "0.5"},
	} {
		sample := unpriced(message(id, id, event.Sent))
		sample.To, sample.OccurredAt = usage.sample.To, usage.sample.OccurredAt
		reply := r.expect("accepted", sample)
		require.Equal(t, 1, r.Count("entries WHERE event = $1 AND -amount = $2", reply.Event, usage.price), id)
	}
}

func TestSegmentsAreCountedFromTheText(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.Rate(event.Outbound, event.SMS, "1", "0.01")
	for text, segments := range map[string]int{
		strings.Repeat("a", 160): 1, strings.Repeat("a", 161): 2, strings.Repeat("ж", 70): 1, strings.Repeat("ж", 71): 2,
	} {
		id := provider.HexID(text)
		reply := r.expect("accepted", with(unpriced(message(id, id, event.Sent)), func(s *provider.Sample) { s.Text = text }))
		require.Equal(t, 1, r.Count("entries WHERE event = $1 AND segments = $2 AND NOT segments_assumed", reply.Event, segments))
	}
	r.requireBooks(4, 4, "-0.06")
}

func TestTheDatabaseItselfRefusesASecondRow(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.expect("accepted", message("e1", "m", event.Sent))
	copyOf := func(table, changes string) string {
		return "INSERT INTO " + table + " SELECT (jsonb_populate_record(original, '{" + changes + "}')).* FROM " + table + " original"
	}
	other := ident.New[ident.Event]().Stored()
	for statement, complaint := range map[string]string{
		copyOf("entries", `"id": "`+other+`", "posted_at": "2001-01-01"`): "entries_one_debit_per_message",
		copyOf("messages", `"id": "`+other+`", "thread": "`+other+`"`):    "messages_key",
		copyOf("messages", `"id": "`+other+`", "namespace": "x"`):         "messages_across_namespaces",
		copyOf("events", `"id": "`+other+`"`):                             "events_key",
		"UPDATE accounts SET balance = 0.123456789":                       "amount_places",
		"UPDATE entries SET amount = -1":                                  "only grows",
		"DELETE FROM entries":                                             "only grows",
		"TRUNCATE entries CASCADE":                                        "only grows",
	} {
		_, err := r.DB.ExecContext(t.Context(), statement)
		require.ErrorContains(t, err, complaint, statement)
	}
}
