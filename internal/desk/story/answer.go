package story

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/books/inbox"
	"github.com/hookledger/hookledger/internal/books/ledger"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// State says whether a message or payment needs attention.
type State string

// The states.
const (
	// Wrong is where a customer may have paid, or been credited, twice.
	Wrong State = "wrong"
	// Waiting is where someone has to act.
	Waiting State = "waiting"
	// Closed is where something went wrong, and nothing is left to do.
	Closed State = "closed"
	Fine   State = "fine"
)

// States lists them from the worst.
var States = []State{Wrong, Waiting, Closed, Fine}

// Finding is one thing to know about a message or payment.
type Finding struct {
	State State `json:"state"`
	// Badge is it in a word or two, and Says in a sentence.
	Badge string `json:"label"`
	Says  string `json:"text"`
	// Who acts, and Remedy says how. Both are empty where nobody has to.
	Who    auth.Role `json:"who,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
	// Path is the console's page for it, and Link names that page.
	Path string `json:"path,omitempty"`
	Link string `json:"-"`
	// ForCustomer is fit for a ticket. It is empty where the customer has no need to know.
	ForCustomer string `json:"-"`
}

// Sentence is the finding with its remedy.
func (f Finding) Sentence() string { return sentences(f.Says, f.Remedy) }

// Answer sums up a record.
type Answer struct {
	// Findings has the worst first.
	Findings []Finding
	// Counts is what arrived and what was posted: "Arrived 3 times. Debited once. Filed once."
	Counts string
}

// Answer returns the record's findings and counts.
func (r Record) Answer() Answer {
	findings := slices.Concat(r.postedTwice(), r.held(), r.failed(), r.unbilled(), r.worth(), r.rejected(), r.dismissed(), r.changedSince())
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(States, a.State), slices.Index(States, b.State))
	})
	return Answer{Findings: findings, Counts: r.counts()}
}

// State is that of the worst finding.
func (a Answer) State() State {
	if len(a.Findings) == 0 {
		return Fine
	}
	return a.Findings[0].State
}

// Trouble is the findings that are not Fine.
func (a Answer) Trouble() []Finding {
	return matching(a.Findings, func(found Finding) bool { return found.State != Fine })
}

// Headline is the worst trouble, or where there is none the counts.
func (a Answer) Headline() string {
	if a.State() == Fine {
		return a.Counts
	}
	return a.Findings[0].Sentence()
}

// String starts with the headline, and has all the trouble before the counts.
func (a Answer) String() string {
	var parts []string
	for _, found := range a.Trouble() {
		parts = append(parts, found.Sentence())
	}
	return sentences(append(parts, a.Counts)...)
}

var postings = map[event.PaymentKind]string{
	event.PaymentSucceeded:  "Credited",
	event.PaymentReversed:   "Reversed",
	event.PaymentReinstated: "Reinstated",
}

func (r Record) counts() string {
	switch {
	case r.Payment != nil && len(r.Entries) > 0:
		return postings[r.Payment.Kind] + " " + times(len(r.Entries)) + "."
	case r.Message == nil && len(r.unapplied(event.StateHeld)) > 0:
		return "It has moved no money yet."
	case r.Message == nil:
		return "It moved no money."
	}
	debited := "Not debited."
	if len(r.Entries) > 0 {
		debited = "Debited " + times(len(r.Entries)) + "."
	}
	switch refunds := r.refunds(); {
	case refunds > 0 && len(r.Entries) == 1:
		debited += " Refunded."
	case refunds > 0:
		debited += " Refunded " + times(refunds) + "."
	}
	return debited + " Filed " + times(r.InboxRows) + "."
}

func (r Record) refunds() int {
	return len(matching(r.Later, func(entry ledger.Entry) bool { return entry.Kind == ledger.Refund }))
}

func (r Record) unapplied(state event.State) []Unapplied {
	return matching(r.Unapplied, func(each Unapplied) bool { return each.State == state })
}

// WhyNoEntry says why an applied message or payment has no entry. A customer may read it.
func (r Record) WhyNoEntry() string {
	switch {
	case r.Message == nil:
		return "An earlier system settled this payment, or its worth did not change."
	case r.Message.Billing == inbox.Free:
		return "The price of this message is zero."
	case r.Message.Billing == inbox.Settled:
		return "An earlier system has charged for this message."
	case r.Message.Billing == inbox.AwaitingTerms:
		return "The pricing details for this message have not arrived yet. It will be priced when they do."
	case len(r.unapplied(event.StateHeld)) > 0:
		return "A report about this message is waiting to be processed, and may be charged then."
	case len(r.Unapplied) > 0:
		return "This message will not be charged."
	default:
		return "No billable status has been applied to this message."
	}
}

var statusMeanings = map[event.Status]string{
	event.Queued:    "It is queued: the provider has not reported it as sent.",
	event.Sent:      "It was sent, and no delivery report has arrived.",
	event.Delivered: "It was delivered.",
	event.Read:      "It was delivered and read.",
	event.Received:  "It is an inbound message, and was received.",
}

// Progress explains the message's status. It is empty if a finding does that, or if an unapplied report may have a later status.
func (r Record) Progress() string {
	if r.Message == nil || r.Message.FailedInPart() || !r.complete() {
		return ""
	}
	return statusMeanings[r.Message.Status]
}

// complete reports that no held, dismissed or rejected report could have a later status than the message's row.
func (r Record) complete() bool {
	underWay := r.Message.Status == event.Queued || r.Message.Status == event.Sent
	return len(r.Unapplied) == 0 && !slices.ContainsFunc(r.Rejections, func(rejection Rejection) bool {
		return rejection.Open || (underWay && (rejection.ReviewedAt != nil || rejection.Outcome == event.Dropped))
	})
}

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

// Answers has an Answer for each message of a list.
type Answers map[ident.Message]Answer

// AnswersOf loads the Answer of each message.
func AnswersOf(ctx context.Context, q postgres.Querier, messages []inbox.Message) (Answers, error) {
	of := make([]subject, len(messages))
	for i := range messages {
		of[i] = messageSubject(&messages[i])
	}
	records, err := recordsOf(ctx, q, of...)
	answers := make(Answers, len(records))
	for _, record := range records {
		answers[record.Message.ID] = record.Answer()
	}
	return answers, err
}
