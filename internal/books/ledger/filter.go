package ledger

import (
	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// View is a predefined filter for debits that finance may want to look at again.
type View string

// The views.
const (
	// DebitedButFailed is debits whose message was reported as failed or undelivered, in whole or in part.
	DebitedButFailed View = "debited_but_failed"
	// AmountDiffers is debits whose message had another amount stated by a later event, until a correction has brought them to it.
	AmountDiffers View = "amount_differs"
	// SegmentsAssumed is debits priced as one segment for want of a count or a text, until one of those confirms or corrects them.
	SegmentsAssumed View = "segments_assumed"
	// BelowCost is debits that took less, net of their corrections, than their message cost us.
	BelowCost View = "below_cost"
)

// Views lists every view.
var Views = []View{DebitedButFailed, AmountDiffers, SegmentsAssumed, BelowCost}

// Finding is why a reconciliation lists a debit.
type Finding string

// The findings. The first is the default.
const (
	OtherSegments Finding = "segments"
	OtherCost     Finding = "cost"
	OtherAccount  Finding = "account"
	NotBillable   Finding = "not_billable_in_log"
	NotInLog      Finding = "not_in_log"
)

// Findings lists every finding.
var Findings = []Finding{OtherSegments, OtherCost, OtherAccount, NotBillable, NotInLog}

func (f Finding) rows() string {
	switch f {
	case NotInLog:
		return `class = 'not_in_log'`
	case OtherAccount, NotBillable:
		return `class = 'differs' AND note = '` + string(f) + `'`
	case OtherCost:
		return `class = 'differs' AND note IN ('cost', 'segments_and_cost')`
	}
	return `class = 'differs' AND note IN ('segments', 'segments_and_cost')`
}

// Filter narrows the ledger. An empty field matches all. A sandbox's entries match only where Account names it.
type Filter struct {
	Account ident.Account `json:"account,omitempty"`
	// Event is our ID or the provider's. Any event of a payment finds its entry, and
	// any event of a message finds its debit, with that debit's refund and corrections.
	Event string `json:"event,omitempty"`
	// MessageID is the provider's ID or ours.
	MessageID string       `json:"message_id,omitempty"`
	Kind      Kind         `json:"kind,omitempty"`
	Status    event.Status `json:"status,omitempty"`
	View      View         `json:"view,omitempty"`
	// Reconciliation keeps only the debits that one lists for Finding.
	Reconciliation string  `json:"reconciliation,omitempty"`
	Finding        Finding `json:"finding,omitempty"`
	// Refunded keeps only the debits that have a refund, or only those that have none.
	Refunded *bool        `json:"refunded,omitempty"`
	Window   query.Window `json:"window"`
	// OurIDsOnly keeps Event and MessageID from matching a provider's ID, which a customer must not be able to probe for.
	OurIDsOnly bool `json:"our_ids_only,omitempty"`
}

// ParseFilter reads account, event, message_id, kind, status, view, reconciliation, finding, refunded, from and to.
func ParseFilter(r *query.Reader) Filter {
	filter := Filter{
		Account:   ident.Account(r.Text("account")),
		Event:     r.Text("event"),
		MessageID: r.Text("message_id"),
		Kind:      query.OneOf(r, "kind", Kinds),
		Status:    query.OneOf(r, "status", event.Statuses),
		View:      query.OneOf(r, "view", Views),
		Window:    r.Window(),

		Reconciliation: r.Text("reconciliation"),
		Finding:        query.OneOf(r, "finding", Findings),
	}
	if filter.Finding != "" && filter.Reconciliation == "" {
		r.Fail(fault.Invalid("finding", "needs a reconciliation"))
	}
	if refunded := query.OneOf(r, "refunded", []string{"true", "false"}); refunded != "" {
		filter.Refunded = new(refunded == "true")
	}
	return filter
}

// Where is the conditions on "entries e" that need no message or event: all but Event, MessageID, Status and View.
// List, Totals and SelectDebits take the whole filter.
func (f Filter) Where() *postgres.Where {
	var where postgres.Where
	where.AndIf(f.Account != "", "e.account = ANY (?)", postgres.Array([]ident.Account{f.Account}))
	where.AndIf(f.Account == "", account.OutsideSandboxes("e.account"))
	where.AndIf(f.Kind != "", "e.kind = ?", f.Kind)
	f.Window.Narrow(&where, "e.posted_at")
	where.AndIf(f.debitsOnly(), "e.kind = 'debit'")
	where.AndIf(f.Reconciliation != "", "e.message IN (SELECT message FROM reconciliation_rows WHERE reconciliation = ? AND "+f.Finding.rows()+")", f.Reconciliation)
	if f.Refunded != nil {
		where.And("((SELECT refunded_by FROM "+StandingSQL("e.id")+" s) IS NOT NULL) = ?", *f.Refunded)
		// This rules out nothing more, but lets the planner start from the refunds while they are few.
		where.AndIf(*f.Refunded, "e.id IN (SELECT linked FROM entries WHERE kind = ?)", Refund)
	}
	return &where
}

// byTime begins an order that only the filter's own index gives. With a plain "=" and no account in the order, the planner
// may look for a large account's entries among everyone's by time, though it has long been quiet.
func (f Filter) byTime(direction string) string {
	if f.Account == "" {
		return ` ORDER BY e.posted_at ` + direction
	}
	return ` ORDER BY e.account ` + direction + `, e.posted_at ` + direction
}

func (f Filter) debitsOnly() bool { return f.View != "" || f.Refunded != nil || f.Reconciliation != "" }
