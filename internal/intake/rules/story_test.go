package rules_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/standard"
	"github.com/hookledger/hookledger/internal/intake/provider/twilio"
	"github.com/hookledger/hookledger/internal/intake/provider/whatsapp"
	"github.com/hookledger/hookledger/internal/intake/rules"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// Every story starts from the same books:
//
//	acme and globex pay in USD, and euro in EUR. acme owns our number, and is the payer cus_acme.
//	The number "moved" went from acme to globex on 1 February. "returned" was acme's until then, and is globex's from April.
//	"noon" went as "moved" did, but at noon, and "evening" is of that day.
//	The source "card" is priced by the rate card and "stated" by its events; "paused" is paused, and "twilio" and "meta" bill as those do.
//	An earlier system settled the message "old" and the payment "old".
const (
	ourNumber address.Address = "+12025550100"
	moved     address.Address = "+12025550102"
	returned  address.Address = "+12025550103"
	noon      address.Address = "+12025550104"
	american  address.Address = "+12025550101"
)

var (
	january  = time.Date(2026, time.January, 15, 0, 0, 0, 0, time.UTC)
	february = time.Date(2026, time.February, 1, 0, 0, 0, 0, time.UTC)
	april    = time.Date(2026, time.April, 1, 0, 0, 0, 0, time.UTC)
	months   = map[string]time.Time{"december": january.AddDate(0, -1, 0), "january": january, "february": february, "evening": february.Add(18 * time.Hour), "april": april}
	numbers  = map[string]address.Address{"": ourNumber, "moved": moved, "returned": returned, "noon": noon, "none": ""}
	accounts = map[ident.Account]account.Account{
		"acme": {ID: "acme", Currency: "USD"}, "globex": {ID: "globex", Currency: "USD"}, "euro": {ID: "euro", Currency: "EUR"},
	}
)

func rateCard() rates.Card {
	card := rates.Card{}
	for _, rate := range []struct {
		channel                 event.Channel
		prefix, price, category string
		account                 ident.Account
		starts                  *time.Time
	}{
		{channel: event.SMS, prefix: "1", price: "0.01"},
		{channel: event.SMS, prefix: "1", price: "0.02", starts: &february},
		{channel: event.SMS, prefix: "1", price: "0.008", account: "globex"},
		{channel: event.SMS, prefix: "44", price: "0.04"},
		{channel: event.SMS, prefix: "44", price: "0.06", category: "otp"},
		{channel: event.MMS, prefix: "1", price: "0.02"},
		{channel: event.MMS, prefix: "1", price: "0.025", starts: new(february.Add(12 * time.Hour))},
		{channel: event.RCS, price: "0.03"},
		{channel: "viber", price: "0"},
		{channel: "viber", price: "0.09", category: "marketing"},
		{channel: event.WhatsApp, price: "0.05"},
		{channel: event.WhatsApp, price: "0.06", starts: &february},
		{channel: event.WhatsApp, price: "0.07", category: "marketing"},
	} {
		card[rate.prefix] = append(card[rate.prefix], rates.Rate{
			Corridor: rates.Corridor{Direction: event.Outbound, Channel: rate.channel, Prefix: rate.prefix},
			Account:  rate.account, Category: rate.category, Currency: "USD", Starts: rate.starts, Price: money.Must(rate.price),
		})
	}
	return card
}

// arrive reads a line such as "sent m1 segments=3" or "reversed r1 amount=40 of=p1". Unless it has an id, the line is its event ID.
func arrive(line string) *rules.Arrival {
	words, says := strings.Fields(line), map[string]string{}
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		says[name] = value
	}
	if words[0] == "link" || words[0] == "release" {
		return order(words, says)
	}
	facts := &event.Facts{OccurredAt: months[cmp.Or(says["in"], "january")], Account: ident.Account(says["account"]), Currency: money.Currency(cmp.Or(says["currency"], "USD"))}
	if says["as"] == "single" {
		facts.ProviderType = words[0]
	}
	if cost := says["cost"]; cost != "" {
		facts.Cost, facts.CostCurrency = new(money.Must(cost)), facts.Currency
	}
	if charge := says["charge"]; charge != "" {
		facts.Amount, facts.Charged = new(money.Must(charge)), true
	}
	if amount := says["amount"]; amount != "" {
		facts.Amount = new(money.Must(amount))
	}
	if status := event.Status(words[0]); slices.Contains(event.Statuses, status) {
		facts.Message = readMessage(words[1], status, says)
	} else {
		facts.Payment = &event.Payment{ID: words[1], Kind: event.PaymentKind(words[0]), TopUp: says["of"], Reversal: says["undoing"], Payer: says["payer"]}
		facts.Payment.Dispute = strings.HasPrefix(cmp.Or(says["undoing"], words[1]), "d")
	}
	source := cmp.Or(says["via"], "card")
	return minted(&rules.Arrival{
		Delivery:  journal.Delivery{Source: ident.Source(source), ProviderEventID: cmp.Or(says["id"], line), SubjectID: words[1], ReceivedAt: facts.OccurredAt},
		Namespace: event.Namespace(source), Facts: facts,
	})
}

func minted(a *rules.Arrival) *rules.Arrival {
	a.NewEvent, a.NewMessage, a.NewEntry = ident.New[ident.Event](), ident.New[ident.Message](), ident.New[ident.Entry]()
	a.NewPayment, a.NewPart = ident.New[ident.Payment](), ident.New[ident.Payment]()
	return a
}

func readMessage(id string, status event.Status, says map[string]string) *event.Message {
	message := &event.Message{
		ID: id, Status: status, Channel: cmp.Or(event.Channel(says["channel"]), event.SMS),
		ChannelAssumed: says["channel"] == "", From: address.Address(says["from"]), To: cmp.Or(address.Address(says["to"]), american),
		BeganAt: months[says["began"]], DayOnly: says["as"] == "day", Reservation: ident.Reservation(says["for"]),
	}
	// "w1:+1…" is a group's message for one recipient. as=single is an event that does not say whether it is a group's.
	if group, recipient, keyed := strings.Cut(id, ":"); keyed {
		message.Alias, message.To, message.UserID = group, address.Address(recipient), address.Address(says["user"])
	} else if says["as"] == "single" {
		message.Alias = id + ":" + string(message.To)
	}
	if guest := says["guest"]; guest != "" {
		message.Guests = []ident.Account{ident.Account(guest)}
	}
	if number, named := numbers[says["from"]]; named {
		message.From = number
	}
	if says["to"] == "none" {
		message.To = ""
	}
	if status == event.Received {
		message.From, message.To = message.To, message.From
	}
	format := standard.Provider{}.Traits()
	if message.Channel == event.WhatsApp {
		format = whatsapp.Provider{}.Traits()
	}
	message.Charge = format.Messaging.ChargeOf(message.Channel, status)
	if says["as"] == "log" {
		message.Charge = event.ChargeDue
	}
	message.Segments, _ = strconv.Atoi(says["segments"])
	letters, _ := strconv.Atoi(says["letters"])
	message.Text = strings.Repeat("a", letters)
	if terms := says["terms"]; terms != "" {
		message.Terms = &event.Terms{Free: terms == "free" || terms == "assumed", Assumed: terms == "assumed", Category: terms}
	}
	return message
}

// world stands in for the database: it keeps what each decision asks to be written.
type world struct {
	known     rules.Known
	adoptions []rules.Adoption
	entries   []*ledger.Entry
	card      rates.Card
}

func newWorld() *world {
	return &world{card: rateCard(), known: rules.Known{
		Sources: map[ident.Source]rules.Source{
			"twilio": {Pricing: event.PricingRates, Messaging: twilio.Provider{}.Traits().Messaging},
			"meta":   {Pricing: event.PricingRates, Messaging: whatsapp.Provider{}.Traits().Messaging},
			"card":   {Pricing: event.PricingRates}, "stated": {Pricing: event.PricingEvent}, "paused": {Pricing: event.PricingRates, Paused: true},
		},
		Tenures: []account.Tenure{
			{Address: ourNumber, Account: "acme"},
			{Address: moved, Account: "acme", Until: &february}, {Address: moved, Account: "globex", Since: &february},
			{Address: returned, Account: "acme", Until: &february}, {Address: returned, Account: "globex", Since: &april},
			{Address: noon, Account: "acme", Until: new(february.Add(12 * time.Hour))}, {Address: noon, Account: "globex", Since: new(february.Add(12 * time.Hour))},
		},
		Reserved: reserved(),
		Payers:   map[string]ident.Account{"cus_acme": "acme"},
		Settled:  []rules.Settled{{SubjectID: "old", Namespace: "card", Kind: "message"}, {SubjectID: "old", Namespace: "card", Kind: "payment"}},
	}}
}

func (w *world) open() *rules.Books {
	w.known.Waiting = slices.DeleteFunc(slices.Clone(w.known.Events), func(e *journal.Event) bool { return e.State == event.StateApplied })
	books := rules.Open(w.known, accounts)
	books.Card = w.card
	books.Adopt(w.adoptions)
	return books
}

// debit gives what a message's price depends on, as the database would.
func (w *world) debit(id ident.Message) (debit rules.Debit) {
	filed := w.known.Messages[slices.IndexFunc(w.known.Messages, func(m *inbox.Message) bool { return m.ID == id })]
	billed := w.known.Events[slices.IndexFunc(w.known.Events, func(e *journal.Event) bool { return e.ID == filed.Event })]
	debit.Billed, debit.Source = *billed.Facts.V, w.known.Sources[billed.Source]
	for _, entry := range w.entries {
		switch {
		case entry.Message != id:
			continue
		case entry.Kind == ledger.Debit:
			debit.Entry = *entry
		default:
			debit.Corrected = debit.Corrected.Add(entry.Amount)
		}
		debit.PaidFor, debit.Currency = entry.Pricing, "USD"
	}
	return debit.Repriced(filed.Repriced.V)
}

// commit decides the arrivals as one group.
func (w *world) commit(arrivals ...*rules.Arrival) (results []rules.Result) {
	books := w.open()
	for _, a := range arrivals {
		for _, id := range books.NeedDebits(a) {
			books.Debits[id] = w.debit(id)
		}
	}
	for _, a := range arrivals {
		if a.Order != nil {
			results = append(results, fulfil(books, a))
		} else {
			results = append(results, books.Decide(a))
		}
	}
	changes := books.Changes()
	w.entries = append(w.entries, changes.Entries...)
	w.known.Events = append(w.known.Events, changes.Journal.Events...)
	w.known.Messages = append(w.known.Messages, changes.Inbox.Filed...)
	w.known.Contacts = append(w.known.Contacts, changes.Inbox.Contacts...)
	w.known.Links = append(w.known.Links, changes.Reservations.Links...)
	w.known.Invoices = append(w.known.Invoices, changes.Payments.Invoices...)
	for _, paid := range changes.Payments.Keys {
		if !slices.Contains(w.known.Payments, paid) {
			w.known.Payments = append(w.known.Payments, paid)
		}
	}
	for _, retried := range changes.Journal.Retried {
		w.known.Holds = slices.DeleteFunc(w.known.Holds, func(held *journal.Hold) bool { return held.Event == retried.Event })
	}
	w.known.Holds = append(w.known.Holds, changes.Journal.Holds...)
	for _, record := range slices.Concat(changes.Journal.Events, changes.Journal.Revised) {
		w.adoptions = append(w.adoptions, rules.Adoption{Namespace: record.Namespace, ID: cmp.Or(record.Message.String(), record.Payment.String())})
	}
	return results
}

// release retries what is held until nothing more comes of that, as the worker does.
func (w *world) release() {
	for held := -1; held != len(w.known.Holds); {
		held = len(w.known.Holds)
		for _, record := range w.known.Events {
			if record.State == event.StateHeld {
				w.commit(minted(&rules.Arrival{
					Delivery:  journal.Delivery{Source: record.Source, ProviderEventID: record.ProviderEventID},
					Namespace: record.Namespace, Facts: record.Facts.V, Retries: true, ByWorker: true,
				}))
			}
		}
	}
}

// balances words those that are not zero: "acme -0.03".
func (w *world) balances() string { return cmp.Or(strings.Join(w.nonZero(), ", "), "nothing") }

func (w *world) nonZero() (parts []string) {
	for _, owner := range slices.Sorted(maps.Keys(accounts)) {
		var balance money.Amount
		for _, entry := range w.entries {
			if entry.Account == owner {
				balance = balance.Add(entry.Amount)
			}
		}
		if balance.Sign() != 0 {
			parts = append(parts, fmt.Sprint(owner, " ", balance))
		}
	}
	return parts
}

// end adds the inbox rows and the holds: "acme -0.03, 1 filed, 1 held".
func (w *world) end() string {
	parts := w.nonZero()
	if filed := len(w.known.Messages); filed > 0 {
		parts = append(parts, fmt.Sprint(filed, " filed"))
	}
	if held := len(w.known.Holds); held > 0 {
		parts = append(parts, fmt.Sprint(held, " held"))
	}
	return cmp.Or(strings.Join(append(parts, w.ended()...), ", "), "nothing")
}

// word is a result in a few words: "acme -0.01", "accepted", "held no_rate".
func word(result rules.Result) string {
	switch {
	case result.PassedOver:
		return "passed over"
	case result.Posted != nil:
		return fmt.Sprint(result.Posted.Account, " ", result.Posted.Amount)
	}
	return strings.TrimSpace(fmt.Sprint(result.Outcome, " ", result.Reason))
}

// story is events as they come, each with its result, and the books at the end.
type story struct {
	steps [][2]string
	end   string
	// otherEnds are what other orders give, where the first event to come decides.
	otherEnds []string
}

// tell checks a story as it is written, and then its end in every order: event by event, and as one group with each event twice.
func (s story) tell(t *testing.T) {
	var lines []string
	w := newWorld()
	for _, step := range s.steps {
		lines = append(lines, step[0])
		assert.Equal(t, step[1], word(w.commit(arrive(step[0]))[0]), step[0])
		w.release()
	}
	assert.Equal(t, s.end, w.end())

	ends := map[string][]string{}
	for _, order := range everyOrder(lines) {
		apart, together := newWorld(), newWorld()
		var group []*rules.Arrival
		for _, line := range order {
			apart.commit(arrive(line))
			apart.release()
			group = append(group, arrive(line), arrive(line))
		}
		together.commit(group...)
		together.release()
		ends[apart.end()], ends[together.end()] = order, order
	}
	assert.ElementsMatch(t, append(s.otherEnds, s.end), slices.Collect(maps.Keys(ends)), "an order for each end: %q", ends)
}

func everyOrder[Step any](steps []Step) (orders [][]Step) {
	if len(steps) <= 1 {
		return [][]Step{steps}
	}
	for i, first := range steps {
		for _, rest := range everyOrder(slices.Concat(steps[:i], steps[i+1:])) {
			orders = append(orders, append([]Step{first}, rest...))
		}
	}
	return orders
}

func tellAll(t *testing.T, stories map[string]story) {
	for name, story := range stories {
		t.Run(name, story.tell)
	}
}
