package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/value/event"
)

// Answer is the event's story in a line: "Arrived 3 times. Debited once. Filed once."
func (e Event) Answer() string {
	var became string
	switch e.Event.State {
	case event.StateApplied:
		became = e.Books.answer()
	case event.StateHeld:
		became = "Held. It has moved no money yet."
		if paid := e.Event.Facts.V.Payment; paid != nil && paid.Kind == event.PaymentSucceeded {
			became = "Held. It has credited nobody yet."
		}
	default:
		became = "Dismissed. It moved no money."
	}
	return sentences(e.Arrivals.answer(), became, e.Arrivals.replayed())
}

// Answer is the message's story in a line: "Arrived 3 times, as 2 events. Debited once. Filed once."
func (m Message) Answer() string {
	arrived := m.Arrivals.answer()
	if m.EventCount > 1 && m.Arrivals.Sent >= m.EventCount {
		arrived = fmt.Sprintf("Arrived %s, as %d events.", times(m.Arrivals.Sent), m.EventCount)
	}
	return sentences(arrived, m.Books.answer(), m.Arrivals.replayed())
}

func (a Arrivals) answer() string {
	switch {
	case a.Sent > 0:
		return "Arrived " + times(a.Sent) + "."
	case a.Reconciled > 0:
		return "Added by a reconciliation."
	case a.Replays > 0:
		return "Recovered by a replay."
	default:
		return ""
	}
}

func (a Arrivals) replayed() string {
	if a.Replays == 0 || (a.Replays == 1 && a.Sent+a.Reconciled == 0) {
		return ""
	}
	return "Replayed " + times(a.Replays) + " by staff."
}

var postings = map[event.PaymentKind]string{
	event.PaymentSucceeded:  "Credited",
	event.PaymentReversed:   "Reversed",
	event.PaymentReinstated: "Reinstated",
}

func (b Books) answer() string {
	var refunded string
	if b.Refunded {
		refunded = "Refunded."
	}
	switch {
	case b.Payment != nil && b.Entries > 0:
		return postings[b.Payment.Kind] + " " + times(b.Entries) + "."
	case b.Payment != nil:
		return "It moved no money."
	case b.Entries > 0:
		return sentences("Debited "+times(b.Entries)+".", refunded, "Filed "+times(b.InboxRows)+".")
	default:
		return "Not debited. Filed " + times(b.InboxRows) + "."
	}
}

// WhyNoEntry says why an applied message or payment has no entry.
func (b Books) WhyNoEntry() string {
	switch {
	case b.Message == nil:
		return "An earlier system settled this payment, or its worth did not change."
	case b.Message.Billing == inbox.Free:
		return "The price of this message is zero."
	case b.Message.Billing == inbox.Settled:
		return "An earlier system has charged for this message."
	case b.Message.Billing == inbox.AwaitingTerms:
		return "The terms for this message have not arrived yet. It is priced when they do."
	default:
		return "No billable status has arrived for this message."
	}
}

// Ticket is a summary to paste to the customer. Like all that a customer sees it is
// an allow-list: our own IDs, and no provider's name, ID, error code or cost, and no staff note.
func (e Event) Ticket() string {
	var t ticket
	t.line("Event", "%s", e.Event.ID)
	t.line("First received", "%s", stamp(e.Event.ReceivedAt))
	switch e.Event.State {
	case event.StateApplied:
		t.books(e.Books, e.Arrivals)
	case event.StateHeld:
		t.line("Result", "received and waiting to be processed; this event has not changed the balance")
	default:
		t.line("Result", "received but not processed; this event has not changed the balance")
	}
	return t.String()
}

// Ticket is Event.Ticket for the whole message.
func (m Message) Ticket() string {
	var t ticket
	t.books(m.Books, m.Arrivals)
	return t.String()
}

type ticket struct{ strings.Builder }

func (t *ticket) line(name, format string, args ...any) {
	if t.Len() > 0 {
		t.WriteByte('\n')
	}
	fmt.Fprintf(t, name+": "+format, args...)
}

var ticketWords = map[ledger.Kind]string{
	ledger.Debit: "Charge", ledger.TopUp: "Top-up", ledger.Refund: "Refund", ledger.Reversal: "Reversal", ledger.Adjustment: "Adjustment",
}

func (t *ticket) books(b Books, arrivals Arrivals) {
	if m := b.Message; m != nil {
		t.line("Account", "%s", m.Account)
		t.line("Message", "%s (%s %s)", m.ID, m.Direction, m.Channel)
		t.line("Time", "%s", stamp(m.OccurredAt))
		if m.From() != "" {
			t.line("From", "%s", m.From())
		}
		if m.To() != "" {
			t.line("To", "%s", m.To())
		}
		t.line("Status", "%s", m.Status)
	} else if b.Payment != nil {
		t.line("Account", "%s", b.Payment.Account)
	}
	if b.Entry == nil {
		t.line("Result", "the balance was not changed. %s", b.WhyNoEntry())
		return
	}
	for _, entry := range append([]ledger.Entry{b.Entry.Entry}, b.Corrections...) {
		t.line(ticketWords[entry.Kind], "%s %s at %s", entry.Currency, entry.Amount, stamp(entry.PostedAt))
		t.line("Ledger entry", "%s", entry.ID)
	}
	result := "posted " + times(b.Entries)
	if b.Message != nil {
		result = "charged " + times(b.Entries)
	}
	if b.Incident != "" {
		result = "under review as a possible duplicate"
	}
	if arrivals.Sent > 1 {
		result = "reported to us " + times(arrivals.Sent) + ", " + result
	}
	if b.Refunded {
		result += ", refunded"
	}
	t.line("Result", "%s", result)
}

func stamp(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	default:
		return fmt.Sprintf("%d times", n)
	}
}

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}
