package story

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/ledger"
)

// Ticket is a summary to paste to the customer. Like all that a customer sees it is
// an allow-list: our own IDs, and no provider's name, ID, error code or cost, and no staff note.
func (e Event) Ticket() string {
	var t ticket
	t.line("Event", "%s", e.Event.ID)
	t.line("First received", "%s", stamp(e.Event.ReceivedAt))
	t.record(e.Record, e.Arrivals)
	return t.String()
}

// Ticket is Event.Ticket for the whole message.
func (m Message) Ticket() string {
	var t ticket
	t.record(m.Record, m.Arrivals)
	return t.String()
}

type ticket struct{ strings.Builder }

func (t *ticket) line(name, format string, args ...any) {
	if t.Len() > 0 {
		t.WriteByte('\n')
	}
	fmt.Fprintf(t, name+": "+format, args...)
}

func (t *ticket) record(r Record, arrivals Arrivals) {
	answer := r.Answer()
	var notes []string
	for _, found := range answer.Findings {
		if found.ForCustomer != "" && !slices.Contains(notes, found.ForCustomer) {
			notes = append(notes, found.ForCustomer)
			t.line("Note", "%s", found.ForCustomer)
		}
	}
	t.subject(r)
	entries := r.customersEntries()
	for _, entry := range entries {
		t.line(ticketWord(entry), "%s %s at %s", entry.Currency, entry.Amount.Abs(), stamp(entry.PostedAt))
		t.line("Ledger entry", "%s", entry.ID)
	}
	switch {
	case answer.State() == Wrong:
		t.line("Result", "under review as a possible duplicate")
	case len(entries) > 0:
		t.line("Result", "%s", r.result(arrivals))
	case r.Message == nil && r.Payment == nil:
		t.line("Result", "the balance was not changed.")
	default:
		t.line("Result", "the balance was not changed. %s", r.WhyNoEntry())
	}
}

func (t *ticket) subject(r Record) {
	if r.Payment != nil {
		t.line("Account", "%s", r.Payment.Account)
	}
	m := r.Message
	if m == nil {
		return
	}
	t.line("Account", "%s", m.Account)
	t.line("Message", "%s (%s %s)", m.ID, m.Direction, m.Channel)
	if m.Reference != "" {
		t.line("Reference", "%s", m.Reference)
	}
	t.line("Time", "%s", stamp(m.OccurredAt))
	if m.From() != "" {
		t.line("From", "%s", m.From())
	}
	if m.To() != "" {
		t.line("To", "%s", m.To())
	}
	if r.complete() {
		t.line("Status", "%s", m.Status)
	} else {
		t.line("Last confirmed status", "%s", m.Status)
	}
}

// customersEntries leaves out those of another account, which a payment that has moved has too.
func (r Record) customersEntries() []ledger.Entry {
	entries := matching(slices.Concat(r.Entries, r.Later), func(entry ledger.Entry) bool {
		return (r.Message != nil && entry.Account == r.Message.Account) || (r.Payment != nil && entry.Account == r.Payment.Account)
	})
	slices.SortFunc(entries, func(a, b ledger.Entry) int { return a.PostedAt.Compare(b.PostedAt) })
	return entries
}

// ticketWord says which way the money went, as the amount beside it has no sign.
func ticketWord(entry ledger.Entry) string {
	switch {
	case entry.Kind == ledger.Debit:
		return "Charge"
	case entry.Kind == ledger.TopUp:
		return "Top-up"
	case entry.Kind == ledger.Refund:
		return "Refund"
	case entry.Amount.Sign() > 0:
		return "Credit"
	case entry.Message != "":
		return "Further charge"
	default:
		return "Taken back"
	}
}

func (r Record) result(arrivals Arrivals) string {
	result := "posted " + times(len(r.Entries))
	if r.Message != nil {
		result = "charged " + times(len(r.Entries))
	}
	switch refunds := r.refunds(); {
	case refunds > 0 && len(r.Entries) == 1:
		result += ", refunded"
	case refunds > 0:
		result += ", refunded " + times(refunds)
	}
	if arrivals.Duplicates > 0 {
		result += "; a report was repeated " + times(arrivals.Duplicates) + ", which changed nothing"
	}
	return result
}

func stamp(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }
