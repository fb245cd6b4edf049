package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/money"
)

// The rate card is in story_test.go. An SMS to America costs 0.01, and 0.02 from February; globex pays 0.008.

func TestWhenAMessageIsDebited(t *testing.T) {
	tellAll(t, map[string]story{
		"once, by its first billable status": {steps: [][2]string{
			{"queued m1", "accepted"},
			{"sent m1", "acme -0.01"},
			{"delivered m1", "accepted"},
			{"read m1", "accepted"},
		}, end: "acme -0.01, 1 filed"},
		"a retry adds nothing, under its own ID or a new one": {steps: [][2]string{
			{"sent m1 id=e1", "acme -0.01"},
			{"sent m1 id=e1", "duplicate"},
			{"sent m1 id=e2", "duplicate"},
		}, end: "acme -0.01, 1 filed"},
		"one that never left is free": {steps: [][2]string{
			{"queued m1", "accepted"},
			{"failed m1", "accepted"},
		}, end: "1 filed"},
		"one that left and failed stays debited": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"failed m1", "accepted"},
			{"undelivered m2", "acme -0.01"},
		}, end: "acme -0.02, 2 filed"},
		"one that reaches two sources is one message": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"sent m1 via=stated", "duplicate"},
		}, end: "acme -0.01, 1 filed"},
		"another sender's message may have the same ID": {steps: [][2]string{
			{"sent m1", "acme -0.01"},
			{"sent m1 via=stated to=+447700900123", "acme -0.04"},
		}, end: "acme -0.05, 2 filed"},
		"not if an earlier system settled it": {steps: [][2]string{
			{"delivered old", "accepted"},
		}, end: "1 filed"},
		"not while its source is paused": {steps: [][2]string{
			{"sent m1 via=paused", "held source_paused"},
		}, end: "1 held"},
		"WhatsApp once it is delivered and its terms are known": {steps: [][2]string{
			{"delivered w1 channel=whatsapp", "accepted"},
			{"sent w1 channel=whatsapp terms=marketing", "acme -0.07"},
			{"read w1 channel=whatsapp", "accepted"},
		}, end: "acme -0.07, 1 filed"},
		"not where the provider says it is free": {steps: [][2]string{
			{"sent w1 channel=whatsapp terms=free", "accepted"},
			{"delivered w1 channel=whatsapp", "accepted"},
			{"received w2 channel=whatsapp", "accepted"},
		}, end: "2 filed"},
	})
}

func TestWhatAMessageCosts(t *testing.T) {
	tellAll(t, map[string]story{
		"segments times the rate": {steps: [][2]string{
			{"sent m1 segments=3", "acme -0.03"},
			{"sent m2 letters=161", "acme -0.02"},
			{"sent m3 letters=161 segments=1", "acme -0.01"},
			{"delivered w1 channel=whatsapp terms=utility letters=500", "acme -0.05"},
		}, end: "acme -0.11, 4 filed"},
		"the rate of its corridor, its time and its account": {steps: [][2]string{
			{"sent m1 to=+447700900123", "acme -0.04"},
			{"sent m2 in=february", "acme -0.02"},
			{"sent m3 in=february account=globex", "globex -0.008"},
		}, end: "acme -0.06, globex -0.008, 3 filed"},
		"a stated amount is the price only where the source says so, and in the account's currency": {steps: [][2]string{
			{"sent m1 amount=0.5 via=stated", "acme -0.50"},
			{"sent m2 amount=0.5", "acme -0.01"},
			{"sent m3 amount=0.5 via=stated currency=EUR", "acme -0.01"},
		}, end: "acme -0.52, 3 filed"},
		"of two stated prices the first stands": {steps: [][2]string{
			{"sent m1 amount=0.5 via=stated", "acme -0.50"},
			{"delivered m1 amount=0.7 via=stated", "accepted"},
		}, end: "acme -0.50, 1 filed", otherEnds: []string{"acme -0.70, 1 filed"}},
		"with no rate it is held": {steps: [][2]string{
			{"sent m1 to=+4915112345678", "held no_rate"},
			{"received m2", "held no_rate"},
			{"sent m3 account=euro", "held currency_mismatch"},
		}, end: "3 held"},
	})
}

func TestWhoPaysForAMessage(t *testing.T) {
	tellAll(t, map[string]story{
		"the account that it names, else the owner of our number": {steps: [][2]string{
			{"sent m1 account=globex", "globex -0.008"},
			{"sent m2", "acme -0.01"},
		}, end: "acme -0.01, globex -0.008, 2 filed"},
		"a named account takes over from the owner until the message is priced": {steps: [][2]string{
			{"queued m1", "accepted"},
			{"sent m1 account=globex", "globex -0.008"},
		}, end: "globex -0.008, 1 filed"},
		"a message from nobody's number waits for an event that names its account": {steps: [][2]string{
			{"sent m1 from=+12025550177", "held unknown_account"},
			{"queued m1 from=+12025550177 account=globex", "accepted"},
		}, end: "globex -0.008, 1 filed"},
		"of two named accounts the first stands": {steps: [][2]string{
			{"sent m1 account=acme", "acme -0.01"},
			{"delivered m1 account=globex", "conflict message_differs"},
		}, end: "acme -0.01, 1 filed", otherEnds: []string{"globex -0.008, 1 filed"}},
		"nobody, while the account does not exist": {steps: [][2]string{
			{"sent m1 account=ghost", "held unknown_account"},
		}, end: "1 held"},
	})
}

func TestWhatAPaymentIsWorth(t *testing.T) {
	tellAll(t, map[string]story{
		"it is credited once, to the account that it names or to its payer's": {steps: [][2]string{
			{"succeeded p1 amount=100 account=globex", "globex 100.00"},
			{"succeeded p1 amount=100 account=globex id=again", "duplicate"},
			{"succeeded p2 amount=5 payer=cus_acme", "acme 5.00"},
		}, end: "acme 5.00, globex 100.00"},
		"a refund waits for its payment": {steps: [][2]string{
			{"reversed r1 amount=40 of=p1", "held unknown_payment"},
			{"succeeded p1 amount=100 account=acme", "acme 100.00"},
		}, end: "acme 60.00"},
		"refunds never take more than was paid": {steps: [][2]string{
			{"succeeded p1 amount=100 account=acme", "acme 100.00"},
			{"reversed r1 amount=70 of=p1", "acme -70.00"},
			{"reversed r2 amount=70 of=p1", "acme -30.00"},
		}, end: "nothing"},
		"a dispute that is won gives the money back": {steps: [][2]string{
			{"succeeded p1 amount=100 account=acme", "acme 100.00"},
			{"reversed d1 amount=100 of=p1", "acme -100.00"},
			{"reinstated w1 amount=100 of=p1 undoing=d1", "acme 100.00"},
		}, end: "acme 100.00"},
		"nothing, in another currency, from a stranger, or if an earlier system settled it": {steps: [][2]string{
			{"succeeded p1 amount=100 account=euro", "held currency_mismatch"},
			{"succeeded p2 amount=100 payer=cus_stranger", "held unknown_account"},
			{"succeeded old amount=100 account=acme", "accepted"},
		}, end: "2 held"},
	})
}

func TestAPreviewedMessageCostsWhatWasAgreedOrIsPassedOver(t *testing.T) {
	cent, held := rules.Agreed{Account: "acme", Price: money.Must("0.01")}, rules.Agreed{Held: true}
	for _, row := range []struct {
		agreed      rules.Agreed
		event, want string
	}{
		{cent, "sent m1", "acme -0.01"},
		{cent, "sent m1 segments=2", "passed over"},
		{cent, "sent m1 amount=0 via=stated", "passed over"},
		{cent, "sent m1 amount=0.01 via=stated account=globex", "passed over"},
		{cent, "sent m1 to=+4915112345678", "passed over"},
		{held, "sent m1 to=+4915112345678", "held no_rate"},
		{held, "sent m1", "passed over"},
		{rules.Agreed{}, "failed m1", "accepted"},
		{rules.Agreed{}, "sent m1", "passed over"},
	} {
		w, a := newWorld(), arrive(row.event)
		a.Agreed = &row.agreed
		assert.Equal(t, row.want, word(w.commit(a)[0]), row)
		assert.Equal(t, row.want == "passed over", len(w.known.Events) == 0, "only what is passed over leaves no trace: %v", row)
	}
}

func TestHowADebitIsCorrected(t *testing.T) {
	type change func(*rules.Debit, *inbox.Message)
	logged := func(debit *rules.Debit, _ *inbox.Message) { debit.LoggedSegments = 3 }
	pricedBy := func(pricing event.Pricing) change {
		return func(d *rules.Debit, _ *inbox.Message) { d.Source.Pricing = pricing }
	}
	for name, row := range map[string]struct {
		event           string
		since           change
		want, countOnly string
	}{
		"what intake priced is right":        {"sent m1 letters=161 account=globex in=february", pricedBy(event.PricingRates), "already_right", "already_right"},
		"a log's count outranks a webhook's": {"sent m1 segments=2", logged, "-0.01", "-0.01"},
		"a count is no part of an MMS":       {"sent m1 channel=mms", logged, "already_right", "already_right"},
		"a late text replaces a guess":       {"sent m1", func(_ *rules.Debit, m *inbox.Message) { m.Text = strings.Repeat("a", 161) }, "-0.01", "-0.01"},
		"an erased text changes nothing": {"sent m1 letters=161", func(_ *rules.Debit, m *inbox.Message) { m.Text, m.TextErased = "", true },
			"already_right", "already_right"},
		"an earlier correction counts": {"sent m1", func(d *rules.Debit, _ *inbox.Message) { d.LoggedSegments, d.Corrected = 2, money.Must("-0.02") }, "0.01", "0.01"},
		"a refund ends it":             {"sent m1", func(d *rules.Debit, _ *inbox.Message) { d.LoggedSegments, d.RefundedBy = 3, "ent_refund" }, "refunded", "refunded"},
		"a count keeps the debit's own rate": {"sent m1", func(d *rules.Debit, m *inbox.Message) {
			d.LoggedSegments, d.Billed.OccurredAt, m.SentAt = 3, february, &february
		}, "-0.05", "-0.02"},
		"a stated price stands":            {"sent m1 amount=0.5 via=stated", logged, "priced_by_event", "priced_by_event"},
		"unless it was our cost after all": {"sent m1 amount=0.5 via=stated", pricedBy(event.PricingRates), "0.49", "priced_by_event"},
		"or the other way round":           {"sent m1 amount=0.5", pricedBy(event.PricingEvent), "-0.49", "already_right"},
		"a log's charge is never our cost": {"sent m1 charge=0.5", pricedBy(event.PricingRates), "priced_by_event", "priced_by_event"},
		"it needs a rate":                  {"sent m1", func(_ *rules.Debit, m *inbox.Message) { m.Channel = "fax" }, "no_rate", "already_right"},
	} {
		w := newWorld()
		w.commit(arrive(row.event))
		message := w.known.Messages[0]
		debit := w.debit(message.ID)
		row.since(&debit, message)
		assert.Equal(t, row.want, correction(rules.Correct(debit, *message, w.card)), name)
		assert.Equal(t, row.countOnly, correction(rules.CorrectCount(debit, *message)), name)
	}
}

func correction(adjustment *ledger.Entry, skip rules.Skip) string {
	if adjustment == nil {
		return string(skip)
	}
	return adjustment.Amount.String()
}

func TestWhatALogsRowComesTo(t *testing.T) {
	for _, row := range []struct{ webhook, logged, want string }{
		{"sent m1", "delivered m1", "matched"},
		{"sent m1", "delivered m2", "lost"},
		{"sent m1", "delivered old", "matched settled"},
		{"queued m1", "delivered m1", "lost never_billed"},
		{"queued m1", "failed m1", "matched"},
		{"sent m1", "failed m1", "differs not_billable_in_log"},
		{"sent m1", "sent m1 segments=3", "differs segments"},
		{"sent m1 channel=mms", "sent m1 channel=mms segments=3", "matched"},
		{"sent m1 amount=0.004", "sent m1 cost=0.005", "differs cost"},
		{"sent m1 amount=0.004", "sent m1 cost=0.004 currency=EUR segments=2", "differs segments_and_cost"},
		{"sent m1 amount=0.5 via=stated", "sent m1 cost=0.1 via=stated", "matched"},
		{"sent m1 amount=0.5 via=stated", "sent m1 charge=0.5 via=stated", "matched"},
		{"sent m1 amount=0.5 via=stated", "sent m1 charge=0.6 via=stated", "differs cost"},
		{"sent m1 amount=0.5 via=stated currency=EUR", "sent m1 cost=0.5 via=stated currency=EUR", "matched"},
		{"delivered w1 channel=whatsapp", "delivered w1 channel=whatsapp", "lost never_billed"},
		{"sent m1 to=+4915112345678", "sent m1 to=+4915112345678", "differs held"},
		{"sent m1 from=+12025550177", "sent m1 from=+12025550177", "differs held"},
		{"sent m1 from=+12025550177", "sent m1 from=+12025550177 account=globex", "lost"},
		{"sent m1 to=none", "sent m1", "lost"},
		{"sent m1 channel=rcs", "sent m1 channel=sms segments=2", "lost channel"},
		{"sent m1 channel=viber", "sent m1 channel=sms", "lost channel"},
		{"sent m1 channel=rcs amount=0.5 via=stated", "sent m1 channel=sms via=stated", "matched"},
		{"sent m1 channel=rcs to=+447700900123", "sent m1 segments=3 to=+447700900123", "matched"},
		{"sent m1 channel=viber", "sent m1 channel=viber terms=marketing", "lost terms"},
		{"sent m1 channel=viber", "sent m1 channel=viber terms=marketing account=AC1", "matched"},
		{"delivered w1 channel=whatsapp as=log", "delivered w1 channel=whatsapp terms=free", "matched"},
		{"delivered m1 in=february", "delivered m1", "lost time"},
		{"delivered m1 in=april", "delivered m1 in=february", "matched"},
		{"delivered m1 in=evening", "delivered m1 in=february as=day", "matched"},
		{"sent m1 from=moved in=february", "sent m1 from=moved", "differs account"},
		{"sent m1 via=stated", "sent m1", "matched"},
		{"sent m1 via=stated", "sent m1 to=+447700900123", "lost"},
	} {
		w := newWorld()
		w.commit(arrive(row.webhook))
		books := w.open()
		for _, filed := range w.known.Messages {
			books.Debits[filed.ID] = w.debit(filed.ID)
		}
		found := books.Compare(arrive(row.logged))
		class := "matched"
		if found.Lost {
			class = "lost"
		} else if found.Differs {
			class = "differs"
		}
		assert.Equal(t, row.want, strings.TrimSpace(class+" "+string(found.Note)), row)
	}
}
